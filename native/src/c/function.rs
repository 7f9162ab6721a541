//! One function as C: flat statements and `goto`s.

use super::expression::{self, MAX_DEPTH, pointer};
use super::globals::{Globals, c_type, foreign_type, parameter_list, result_type};
use super::names::{self, Names};
use super::{UnitFacts, literal, sites};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_ir::Role;
use sspur_ir::code::{
    CType, Call, Check, Export, FunctionId, Global, GlobalId, Kind, Label, Named, Returns, Site,
    Stmt, Value, Var, walk,
};
use sspur_ir::primitive::{CheckedOp, Code, Function, Op, Part, Usage};
use std::fmt::{Arguments, Write};

pub(super) struct Writer<'w, 'a> {
    pub unit: &'w UnitFacts<'w>,
    pub code: &'w Code,
    /// That of the definition's own sites.
    pub origin: u64,
    function: &'w Function,
    pub globals: &'w mut Globals<'a>,
    usage: Vec<Usage>,
    names: Names,
    /// How many `#line` directives the body has had.
    lines: u32,
    declared: Vec<bool>,
    /// The variables that stand for a fixed address, each with its expression.
    addresses: FxHashMap<Var, String>,
    /// The expressions that wait for their one use, each with its depth.
    waiting: Vec<Option<(String, u32)>>,
    waiting_order: Vec<Var>,
    /// The depth of the expression being put together.
    depth: u32,
    used_labels: FxHashSet<Label>,
    own_labels: u32,
    scratch_words: usize,
    /// Whether it needs `Q`, which holds the pending value and status.
    has_pending: bool,
    has_loop: bool,
    text: String,
}

pub(super) fn define(
    part: &Part,
    unit: &UnitFacts,
    id: FunctionId,
    globals: &mut Globals,
    out: &mut String,
) {
    let Part { role, code, .. } = part;
    let function = &code.functions[id.0 as usize];
    let name = globals.local_function(id);
    let prefix = match (role, code.export.function() == Some(id)) {
        (Role::Member, true) if matches!(code.export, Export::Once(_)) => "UNOPTIMISED ",
        (Role::Member, true) if part.is_worth_inlining => "",
        (Role::Member, true) => "__attribute__((noinline))",
        // There to be inlined; a call that is not goes to the original.
        (Role::Copy, true) => "extern inline __attribute__((gnu_inline))",
        (_, false) if sites::is_helper(code, id) => "static __attribute__((noinline))",
        (_, false) => "static ",
    };
    let vars = function.vars.len();
    let mut writer = Writer {
        unit,
        code,
        origin: sspur_library::abi::sites::origin(&code.symbol),
        function,
        globals,
        usage: usage(function),
        names: Names::for_debugger(function),
        lines: 0,
        declared: vec![false; vars],
        addresses: FxHashMap::default(),
        waiting: std::iter::repeat_with(|| None).take(vars).collect(),
        waiting_order: Vec::new(),
        depth: 0,
        used_labels: FxHashSet::default(),
        own_labels: 0,
        scratch_words: 0,
        has_pending: false,
        has_loop: false,
        text: String::new(),
    };
    writer.body(&function.body);
    writer.exits();
    writer.header(prefix, &name, out);
    *out += &writer.text;
    *out += "}\n";
}

/// Counts the reads of each variable in the C, which spells some operands twice.
fn usage(function: &Function) -> Vec<Usage> {
    let mut usage = Usage::of(function);
    let mut read = |value| {
        if let Value::Var(var) = value {
            usage[var.0 as usize].reads += 2;
        }
    };
    for var in function.names.iter().flat_map(Named::variables) {
        read(Value::Var(var));
    }
    walk(&function.body, &mut |stmt| {
        if let Stmt::Let(_, op @ Op::LoadThrough { .. }) = stmt {
            op.operands(&mut read);
        }
    });
    usage
}

impl Writer<'_, '_> {
    /// In a debug build only `#line` starts a new line, so that each statement is on its source's.
    fn put(&mut self, statement: Arguments) {
        let _ = self.text.write_fmt(statement);
        self.text
            .push(if self.code.file.is_some() { ' ' } else { '\n' });
    }

    fn line_directive(&self, line: u32) -> String {
        let file = self.code.file.as_deref().unwrap_or_default();
        format!("\n#line {line} {}\n", literal::string(file.as_bytes()))
    }

    fn header(&mut self, prefix: &str, name: &str, out: &mut String) {
        let mut first_line = None;
        if self.code.file.is_some() {
            walk(&self.function.body, &mut |stmt| {
                if let Stmt::Line(line) = stmt {
                    first_line.get_or_insert(*line);
                }
            });
        }
        out.extend(first_line.map(|line| self.line_directive(line)));
        let (params, vars) = (self.function.params, self.function.vars.len() as u32);
        let declaration =
            |var: u32| format!("{} {}", c_type(self.kind(Var(var))), self.name(Var(var)));
        let result = result_type(self.function.returns);
        let _ = write!(
            out,
            "{prefix}{result} {name}{}{{",
            parameter_list((0..params).map(declaration))
        );
        out.extend(
            (params..vars)
                .filter(|var| self.declared[*var as usize] && !self.names.declares(Var(*var)))
                .map(|var| declaration(var) + ";"),
        );
        if !self.names.declarations.is_empty() {
            self.globals
                .declarations
                .declare("struct Value", || names::TYPES.into());
            self.globals
                .declarations
                .declare(names::SHOW, || format!("W {}(W,W)", names::SHOW));
            *out += &self.names.declarations;
        }
        if self.has_pending {
            *out += "R Q;";
        }
        if self.scratch_words > 0 {
            let _ = write!(out, "W A[{}];", self.scratch_words);
        }
        // The optimiser may put off making the frame, and a profile of a loop would miss its caller.
        if self.has_loop {
            *out += "FRAME;";
        }
    }

    fn exits(&mut self) {
        if self.used_labels.contains(&Label::EXIT) {
            self.put(format_args!("L{}:return Q;", Label::EXIT.0));
        }
    }

    fn kind(&self, var: Var) -> Kind {
        self.function.vars[var.0 as usize]
    }

    fn name(&self, var: Var) -> String {
        self.names.of(var)
    }

    /// The C variable that holds `var`.
    fn variable(&mut self, var: Var) -> String {
        self.declared[var.0 as usize] = true;
        self.name(var)
    }

    pub fn read(&mut self, var: Var) -> String {
        if let Some(address) = self.addresses.get(&var) {
            return address.clone();
        }
        let Some((expression, depth)) = self.waiting[var.0 as usize].take() else {
            return self.variable(var);
        };
        self.depth = self.depth.max(depth);
        expression
    }

    /// Evaluates the waiting expressions, before something changes what they read or where control is.
    fn settle(&mut self) {
        for var in std::mem::take(&mut self.waiting_order) {
            if let Some((expression, _)) = self.waiting[var.0 as usize].take() {
                let name = self.variable(var);
                self.put(format_args!("{name}={expression};"));
            }
        }
    }

    /// How many values `var` takes, counting the one that a parameter starts with.
    fn writes(&self, var: Var) -> u32 {
        self.usage[var.0 as usize].writes + u32::from(var.0 < self.function.params)
    }

    /// The C variable to assign `var` through, once nothing that waits can depend on its old value.
    fn target(&mut self, var: Var) -> String {
        if self.writes(var) > 1 {
            self.settle();
        }
        self.variable(var)
    }

    fn assign(&mut self, var: Var, expression: &str) {
        let name = self.target(var);
        self.put(format_args!("{name}={expression};"));
    }

    fn goto(&mut self, label: Label) -> String {
        self.used_labels.insert(label);
        format!("goto L{};", label.0)
    }

    fn own_label(&mut self) -> String {
        self.own_labels += 1;
        format!("M{}", self.own_labels)
    }

    fn body(&mut self, body: &[Stmt<Op>]) {
        for stmt in body {
            self.statement(stmt);
            if let Stmt::Call(call) = stmt
                && self.code.never_returns(call)
            {
                break;
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt<Op>) {
        self.depth = 0;
        match stmt {
            Stmt::Let(var, op) => self.assignment(*var, op),
            Stmt::Store { base, index, value } => {
                let place = [self.value(*base), self.value(*index)];
                let store = self.store(&place[0], &place[1], *value);
                self.settle();
                self.put(format_args!("{store}"));
            }
            Stmt::Call(call) => self.call(call),
            Stmt::If(condition, then, otherwise) => self.branch(*condition, then, otherwise),
            Stmt::Switch(key, cases) => self.switch(*key, cases),
            Stmt::Block(label, body) => self.block(*label, body),
            Stmt::Loop(body) => {
                self.has_loop = true;
                self.settle();
                let top = self.own_label();
                self.put(format_args!("{top}:;"));
                self.body(body);
                self.settle();
                self.put(format_args!("goto {top};"));
            }
            Stmt::Break(label) => {
                self.settle();
                let jump = self.goto(*label);
                self.put(format_args!("{jump}"));
            }
            Stmt::Return(value) => {
                let value = self.value(*value);
                match self.function.returns {
                    Returns::Status => self.put(format_args!("return (R){{{value},0}};")),
                    _ => self.put(format_args!("return {value};")),
                }
            }
            Stmt::Unwind { value, status, to } => {
                let (value, status, jump) =
                    (self.value(*value), self.value(*status), self.goto(*to));
                self.settle();
                self.has_pending = true;
                self.put(format_args!("Q=(R){{{value},{status}}};{jump}"));
            }
            Stmt::Check(check) => self.check(check),
            Stmt::Unreachable => self.put(format_args!("__builtin_unreachable();")),
            Stmt::Line(line) => {
                self.settle();
                self.text += &self.line_directive(*line);
                self.lines += 1;
                // By now the parameters have their names, so `sspur debug` stops here.
                if self.lines == 2 {
                    self.text += "Body:;";
                }
            }
            Stmt::Assume(_) => {}
        }
    }

    fn assignment(&mut self, var: Var, op: &Op) {
        self.has_pending |= matches!(op, Op::PendingValue | Op::PendingStatus);
        match op {
            &Op::Checked {
                op,
                left,
                right,
                trap,
                site,
            } => self.checked(var, op, [left, right], trap, site),
            Op::Slot => {
                let address = format!("(W)&{}", self.variable(var));
                self.addresses.insert(var, address);
            }
            Op::ThreadLocal(symbol) => {
                self.globals.declarations.declare(symbol, || {
                    format!(
                        "extern __thread W {symbol} __attribute__((tls_model(\"initial-exec\")))"
                    )
                });
                self.addresses.insert(var, format!("(W)&{symbol}"));
            }
            Op::Allocate {
                allocator,
                arguments,
                fill,
            } => self.allocate(var, *allocator, arguments, fill),
            Op::Scratch(words) => {
                let stores = self.fill("A", words);
                self.settle();
                self.put(format_args!("{stores}"));
                self.scratch_words = self.scratch_words.max(words.len());
                self.define(var, "(W)A".into());
            }
            _ => {
                let expression = expression::of(self, op, self.kind(var));
                self.define(var, expression);
            }
        }
    }

    fn define(&mut self, var: Var, expression: String) {
        let can_wait = self.usage[var.0 as usize].reads == 1 && self.writes(var) == 1;
        if can_wait && self.depth < MAX_DEPTH {
            self.waiting[var.0 as usize] = Some((expression, self.depth + 1));
            self.waiting_order.push(var);
        } else {
            self.assign(var, &expression);
        }
    }

    fn store(&mut self, base: &str, index: &str, value: Value) -> String {
        let pointer = pointer(self.function.kind(value));
        format!("{pointer}({base})[{index}]={};", self.value(value))
    }

    fn fill(&mut self, base: &str, words: &[Value]) -> String {
        let store = |(at, word): (i64, &Value)| self.store(base, &literal::int(at), *word);
        (0..).zip(words).map(store).collect()
    }

    fn checked(
        &mut self,
        var: Var,
        op: CheckedOp,
        operands: [Value; 2],
        trap: GlobalId,
        site: Site,
    ) {
        let op = match op {
            CheckedOp::Add => "saddl",
            CheckedOp::Sub => "ssubl",
            CheckedOp::Mul => "smull",
        };
        let ([a, b], result) = (operands.map(|it| self.value(it)), self.target(var));
        // This declares the function that the macro calls.
        self.globals.name(trap);
        let trap = self.overflow(site);
        self.put(format_args!(
            "if(__builtin_{op}_overflow({a},{b},&{result})){trap}"
        ));
    }

    fn allocate(&mut self, var: Var, allocator: GlobalId, arguments: &[Value], fill: &[Value]) {
        let arguments: Vec<String> = arguments.iter().map(|it| self.value(*it)).collect();
        let call = format!("{}({})", self.globals.name(allocator), arguments.join(","));
        if fill.is_empty() {
            return self.assign(var, &call);
        }
        let (stores, object) = (self.fill("T", fill), self.target(var));
        self.put(format_args!("{{W T={call};{stores}{object}=T;}}"));
    }

    fn call(&mut self, call: &Call) {
        let invocation = self.invocation(call);
        self.settle();
        let returns = self.code.callee(call).map(|callee| callee.returns);
        let (before, after) = self.marks_around(call);
        match (returns, call.result) {
            (Some(Returns::Status), result) => {
                let test = call
                    .unwind
                    .map(|label| format!("if(Q.s){}", self.goto(label)))
                    .unwrap_or_default();
                self.has_pending = true;
                self.put(format_args!("{before}Q={invocation};{after}{test}"));
                if let Some(var) = result {
                    self.assignment(var, &Op::PendingValue);
                }
            }
            (Some(Returns::Never), _) => {
                self.put(format_args!("{invocation};{after}__builtin_unreachable();"));
            }
            (_, Some(var)) => {
                let name = self.target(var);
                self.put(format_args!("{before}{name}={invocation};{after}"));
            }
            (_, None) => self.put(format_args!("{before}{invocation};{after}")),
        }
    }

    fn invocation(&mut self, call: &Call) -> String {
        let mut args: Vec<String> = call.args.iter().map(|arg| self.value(*arg)).collect();
        let Value::Global(id) = call.target else {
            let params = parameter_list(args.iter().map(|_| "W"));
            let target = self.value(call.target);
            return format!("((R(*){params}){target})({})", args.join(","));
        };
        let mut callee = self.globals.name(id).to_owned();
        if let Global::Foreign { params, result, .. } = &self.code.globals[id.0 as usize] {
            for (arg, ty) in args.iter_mut().zip(params) {
                *arg = format!("({}){arg}", foreign_type(*ty));
            }
            if *result != CType::Void {
                callee = format!("({}){callee}", c_type(result.kind()));
            }
        }
        format!("{callee}({})", args.join(","))
    }

    fn check(&mut self, check: &Check<Op>) {
        let holds = self.value(check.holds);
        self.put(format_args!("if(!{holds}){{"));
        // The trap does not come back, so what waits outside it can go on waiting.
        let outer = std::mem::take(&mut self.waiting_order);
        self.body(&check.trap);
        self.waiting_order = outer;
        self.put(format_args!("}}"));
    }

    fn branch(&mut self, condition: Value, then: &[Stmt<Op>], otherwise: &[Stmt<Op>]) {
        let condition = self.value(condition);
        self.settle();
        let (negation, first, second) = if then.is_empty() {
            ("!", otherwise, then)
        } else {
            ("", then, otherwise)
        };
        if let [Stmt::Break(label)] = first {
            let jump = self.goto(*label);
            self.put(format_args!("if({negation}{condition}){jump}"));
            return self.body(second);
        }
        let mut end = self.own_label();
        self.put(format_args!("if(!{negation}{condition})goto {end};"));
        self.body(first);
        if !second.is_empty() {
            self.settle();
            let start = std::mem::replace(&mut end, self.own_label());
            self.put(format_args!("goto {end};{start}:;"));
            self.body(second);
        }
        self.settle();
        self.put(format_args!("{end}:;"));
    }

    fn switch(&mut self, key: Value, cases: &[(Vec<i64>, Vec<Stmt<Op>>)]) {
        let key = self.value(key);
        self.settle();
        let labels: Vec<String> = cases.iter().map(|_| self.own_label()).collect();
        let end = self.own_label();
        self.put(format_args!("switch({key}){{"));
        for ((keys, _), label) in cases.iter().zip(&labels) {
            keys.iter().for_each(|key| {
                self.put(format_args!("case {}:goto {label};", literal::int(*key)))
            });
        }
        self.put(format_args!("}}goto {end};"));
        for ((_, case), label) in cases.iter().zip(&labels) {
            self.put(format_args!("{label}:;"));
            self.body(case);
            self.settle();
            if !matches!(
                case.last(),
                Some(Stmt::Break(_) | Stmt::Return(_) | Stmt::Unwind { .. })
            ) {
                self.put(format_args!("goto {end};"));
            }
        }
        self.put(format_args!("{end}:;"));
    }

    fn block(&mut self, label: Label, body: &[Stmt<Op>]) {
        match body {
            [rest @ .., Stmt::Break(last)] if *last == label => self.body(rest),
            _ => self.body(body),
        }
        if self.used_labels.contains(&label) {
            self.settle();
            self.put(format_args!("L{}:;", label.0));
        }
    }
}
