//! One function as C: flat statements and `goto`s.

use super::expression::{Expression, MAX_DEPTH, pointer};
use super::globals::{Globals, c_type, parameter_list, result_type};
use super::uses::{self, Count};
use super::{literal, names, slots};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_ir::Role;
use sspur_ir::code::{
    Binary, Call, Check, Code, Export, Function, FunctionId, Global, Kind, Label, Op, Returns,
    Stmt, Value, Var, walk,
};
use sspur_library::abi;
use std::fmt::{Arguments, Write};

/// The runtime allocates and fills an object of up to this many words in one call.
const MAX_FILLED: usize = 6;

pub(super) struct Writer<'w, 'a> {
    code: &'w Code,
    function: &'w Function,
    is_proved: &'w [bool],
    pub globals: &'w mut Globals<'a>,
    counts: Vec<Count>,
    /// The variable whose place each takes, where they share.
    slots: Option<Vec<Var>>,
    names: FxHashMap<Var, String>,
    declared: Vec<bool>,
    /// Whether each variable stands for its own address.
    is_slot: Vec<bool>,
    /// The expressions that wait for their one use, each with its depth.
    waiting: Vec<Option<(Expression, u32)>>,
    waiting_order: Vec<Var>,
    /// The depth of the expression being put together.
    depth: u32,
    used_labels: FxHashSet<Label>,
    own_labels: u32,
    scratch_words: usize,
    can_overflow: bool,
    /// Whether it needs `Q`, which holds the pending value and status.
    has_pending: bool,
    text: String,
}

pub(super) fn define(
    code: &Code,
    id: FunctionId,
    role: Role,
    is_proved: &[bool],
    globals: &mut Globals,
    out: &mut String,
) {
    let function = &code.functions[id.0 as usize];
    let name = globals.local_function(id);
    let prefix = match (role, globals.is_exported(id)) {
        (Role::Member, true) if matches!(code.export, Export::Once(_)) => "UNOPTIMISED ",
        (Role::Member, true) if code.is_worth_inlining(function) => "",
        (Role::Member, true) => "__attribute__((noinline))",
        (Role::Huge, true) => "UNOPTIMISED ",
        (Role::Huge, false) => "UNOPTIMISED static ",
        // There to be inlined; a call that is not goes to the original.
        (Role::Copy, true) => "extern inline __attribute__((gnu_inline))",
        (_, false) => "static ",
    };
    let vars = function.vars.len();
    let mut writer = Writer {
        code,
        function,
        is_proved,
        globals,
        counts: uses::counts(function, is_proved),
        slots: (role == Role::Huge && code.file.is_none()).then(|| slots::shared(function)),
        names: names::for_debugger(function),
        declared: vec![false; vars],
        is_slot: vec![false; vars],
        waiting: std::iter::repeat_with(|| None).take(vars).collect(),
        waiting_order: Vec::new(),
        depth: 0,
        used_labels: FxHashSet::default(),
        own_labels: 0,
        scratch_words: 0,
        can_overflow: false,
        has_pending: false,
        text: String::new(),
    };
    writer.count_call();
    writer.body(&function.body);
    writer.exits();
    writer.header(prefix, &name, out);
    *out += &writer.text;
    *out += "}\n";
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
                .filter(|var| self.declared[*var as usize])
                .map(|var| declaration(var) + ";"),
        );
        if self.has_pending {
            *out += "R Q;";
        }
        if self.scratch_words > 0 {
            let _ = write!(out, "W A[{}];", self.scratch_words);
        }
    }

    fn count_call(&mut self) {
        let Some(message) = self.function.overflow else {
            return;
        };
        let declaration =
            || "extern __thread W ss_depth __attribute__((tls_model(\"initial-exec\")))".into();
        self.globals.declarations.declare("ss_depth", declaration);
        self.globals
            .declarations
            .runtime("ss_trap", 2, Returns::Never);
        let message = self.word(message);
        self.put(format_args!(
            "W N=ss_depth;if(N>={})ss_trap({message},0);ss_depth=N+1;",
            abi::MAX_DEPTH
        ));
    }

    /// Restoring the count also keeps a call from becoming a jump, so runaway recursion always ends.
    fn leave(&mut self, result: &str) {
        let restore = if self.function.overflow.is_some() {
            "ss_depth=N;"
        } else {
            ""
        };
        self.put(format_args!("{restore}return {result};"));
    }

    fn exits(&mut self) {
        if self.used_labels.contains(&Label::EXIT) {
            self.put(format_args!("L{}:", Label::EXIT.0));
            self.leave("Q");
        }
        if self.can_overflow {
            self.put(format_args!("O:ss_trap_overflow();"));
        }
    }

    fn kind(&self, var: Var) -> Kind {
        self.function.vars[var.0 as usize]
    }

    fn name(&self, var: Var) -> String {
        self.names
            .get(&var)
            .cloned()
            .unwrap_or_else(|| format!("V{}", var.0))
    }

    /// The C variable that holds `var`.
    fn variable(&mut self, var: Var) -> String {
        let slot = self
            .slots
            .as_ref()
            .map_or(var, |slots| slots[var.0 as usize]);
        self.declared[slot.0 as usize] = true;
        self.name(slot)
    }

    pub fn read(&mut self, var: Var) -> Expression {
        if self.is_slot[var.0 as usize] {
            return Expression::word(format!("(W)&{}", self.variable(var)));
        }
        let Some((expression, depth)) = self.waiting[var.0 as usize].take() else {
            return Expression {
                text: self.variable(var),
                kind: self.kind(var),
            };
        };
        self.depth = self.depth.max(depth);
        expression
    }

    /// Evaluates the waiting expressions, before something changes what they read or where control is.
    fn settle(&mut self) {
        for var in std::mem::take(&mut self.waiting_order) {
            if let Some((expression, _)) = self.waiting[var.0 as usize].take() {
                let (name, value) = (self.variable(var), expression.cast(self.kind(var)));
                self.put(format_args!("{name}={value};"));
            }
        }
    }

    /// The C variable to assign `var` through, once nothing that waits can depend on its old value.
    fn target(&mut self, var: Var) -> String {
        if self.counts[var.0 as usize].writes > 1 || self.slots.is_some() {
            self.settle();
        }
        self.variable(var)
    }

    fn assign(&mut self, var: Var, expression: Expression) {
        let (name, value) = (self.target(var), expression.cast(self.kind(var)));
        self.put(format_args!("{name}={value};"));
    }

    fn goto(&mut self, label: Label) -> String {
        self.used_labels.insert(label);
        format!("goto L{};", label.0)
    }

    fn own_label(&mut self) -> String {
        self.own_labels += 1;
        format!("M{}", self.own_labels)
    }

    fn body(&mut self, body: &[Stmt]) {
        body.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        self.depth = 0;
        match stmt {
            Stmt::Let(var, op) => self.assignment(*var, op),
            Stmt::Store { base, index, value } => {
                let place = [self.word(*base), self.word(*index)];
                let store = self.store(&place[0], &place[1], *value);
                self.settle();
                self.put(format_args!("{store}"));
            }
            Stmt::Call(call) => self.call(call),
            Stmt::If(condition, then, otherwise) => self.branch(*condition, then, otherwise),
            Stmt::Switch(key, cases) => self.switch(*key, cases),
            Stmt::Block(label, body) => self.block(*label, body),
            Stmt::Loop(body) => {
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
                let result = match self.function.returns {
                    Returns::Plain(kind) => self.value(*value, kind),
                    _ => format!("(R){{{},0}}", self.word(*value)),
                };
                self.leave(&result);
            }
            Stmt::Unwind { value, status, to } => {
                let (value, status, jump) = (self.word(*value), self.word(*status), self.goto(*to));
                self.settle();
                self.has_pending = true;
                self.put(format_args!("Q=(R){{{value},{status}}};{jump}"));
            }
            Stmt::Check(check) => self.check(check),
            Stmt::Unreachable => self.put(format_args!("__builtin_unreachable();")),
            Stmt::Line(line) => {
                self.settle();
                self.text += &self.line_directive(*line);
            }
            Stmt::Assume(_) => {}
        }
    }

    fn assignment(&mut self, var: Var, op: &Op) {
        self.has_pending |= matches!(op, Op::PendingValue | Op::PendingStatus);
        let Count { reads, writes } = self.counts[var.0 as usize];
        match op {
            Op::Checked(_, operation, a, b) if uses::may_trap(op, self.is_proved) => {
                self.checked(var, *operation, *a, *b)
            }
            _ if reads == 0 => {}
            Op::Slot => self.is_slot[var.0 as usize] = true,
            Op::New(words) => self.allocate(var, words),
            Op::Scratch(words) => {
                let stores: String = (0..)
                    .zip(words)
                    .map(|(at, word)| self.store("A", &literal::int(at), *word))
                    .collect();
                self.settle();
                self.put(format_args!("{stores}"));
                self.scratch_words = self.scratch_words.max(words.len());
                self.define(
                    var,
                    Expression::word("(W)A".into()),
                    reads == 1 && writes == 1,
                );
            }
            _ => {
                let expression = self.expression(op, self.kind(var));
                self.define(var, expression, reads == 1 && writes == 1);
            }
        }
    }

    fn define(&mut self, var: Var, expression: Expression, can_wait: bool) {
        if can_wait && self.depth < MAX_DEPTH {
            self.waiting[var.0 as usize] = Some((expression, self.depth + 1));
            self.waiting_order.push(var);
        } else {
            self.assign(var, expression);
        }
    }

    fn store(&mut self, base: &str, index: &str, value: Value) -> String {
        let kind = if let Value::Var(var) = value {
            self.kind(var)
        } else {
            Kind::Word
        };
        format!(
            "{}({base})[{index}]={};",
            pointer(kind),
            self.value(value, kind)
        )
    }

    fn checked(&mut self, var: Var, operation: Binary, a: Value, b: Value) {
        let operation = match operation {
            Binary::Add => "saddl",
            Binary::Sub => "ssubl",
            _ => "smull",
        };
        let (a, b, result) = (self.word(a), self.word(b), self.target(var));
        self.globals
            .declarations
            .runtime("ss_trap_overflow", 0, Returns::Never);
        // One call serves the whole function, unless a debugger is to say which line it was.
        self.can_overflow = self.code.file.is_none();
        let trap = if self.can_overflow {
            "goto O"
        } else {
            "ss_trap_overflow()"
        };
        self.put(format_args!(
            "if(__builtin_{operation}_overflow({a},{b},&{result})){trap};"
        ));
    }

    fn allocate(&mut self, var: Var, words: &[Value]) {
        let returns = Returns::Plain(Kind::Word);
        if words.len() <= MAX_FILLED {
            let symbol = format!("ss_new{}", words.len());
            self.globals
                .declarations
                .runtime(&symbol, words.len(), returns);
            let words: Vec<String> = words.iter().map(|word| self.word(*word)).collect();
            return self.assign(
                var,
                Expression::word(format!("{symbol}({})", words.join(","))),
            );
        }
        self.globals.declarations.runtime("ss_alloc", 1, returns);
        let stores: String = (0..)
            .zip(words)
            .map(|(at, word)| self.store("T", &literal::int(at), *word))
            .collect();
        let object = self.target(var);
        self.put(format_args!(
            "{{W T=ss_alloc({});{stores}{object}=T;}}",
            words.len()
        ));
    }

    fn call(&mut self, call: &Call) {
        let (callee, casts, returns) = self.callee(call);
        let args: Vec<String> = call
            .args
            .iter()
            .zip(casts)
            .map(|(arg, (cast, kind))| cast + &self.value(*arg, kind))
            .collect();
        let invocation = format!("{callee}({})", args.join(","));
        self.settle();
        let result = call
            .result
            .filter(|var| self.counts[var.0 as usize].reads > 0);
        match (returns, result) {
            (Returns::Status, _) => {
                let test = call
                    .unwind
                    .map(|label| format!("if(Q.s){}", self.goto(label)))
                    .unwrap_or_default();
                self.has_pending = true;
                self.put(format_args!("Q={invocation};{test}"));
                result
                    .into_iter()
                    .for_each(|var| self.assignment(var, &Op::PendingValue));
            }
            (Returns::Plain(kind), Some(var)) => self.assign(
                var,
                Expression {
                    text: invocation,
                    kind,
                },
            ),
            _ => self.put(format_args!("{invocation};")),
        }
    }

    /// What to call, the cast and kind of each argument, and what comes back.
    fn callee(&mut self, call: &Call) -> (String, Vec<(String, Kind)>, Returns) {
        let plain = |kinds: &[Kind]| kinds.iter().map(|kind| (String::new(), *kind)).collect();
        let words = plain(&vec![Kind::Word; call.args.len()]);
        let Value::Global(id) = call.target else {
            let params = parameter_list(call.args.iter().map(|_| "W"));
            return (
                format!("((R(*){params}){})", self.word(call.target)),
                words,
                Returns::Status,
            );
        };
        let name = self.globals.name(id).to_owned();
        match &self.code.globals[id.0 as usize] {
            Global::Function {
                params, returns, ..
            } => (name, plain(params), *returns),
            Global::Runtime { returns, .. } => (name, words, *returns),
            Global::Local(local) => (name, words, self.code.functions[local.0 as usize].returns),
            Global::Foreign { params, result, .. } => {
                let kind = |ty: &str| {
                    if matches!(ty, "float" | "double") {
                        Kind::Float
                    } else {
                        Kind::Word
                    }
                };
                let cast = if result == "void" {
                    String::new()
                } else {
                    format!("({})", c_type(kind(result)))
                };
                (
                    cast + &name,
                    params
                        .iter()
                        .map(|ty| (format!("({ty})"), kind(ty)))
                        .collect(),
                    Returns::Plain(kind(result)),
                )
            }
            _ => unreachable!("only functions are called"),
        }
    }

    fn check(&mut self, check: &Check) {
        if self.is_proved[check.id.0 as usize] {
            return;
        }
        let holds = self.word(check.holds);
        self.put(format_args!("if(!{holds}){{"));
        // The trap does not come back, so what waits outside it can go on waiting.
        let outer = std::mem::take(&mut self.waiting_order);
        self.body(&check.trap);
        self.waiting_order = outer;
        self.put(format_args!("}}"));
    }

    fn branch(&mut self, condition: Value, then: &[Stmt], otherwise: &[Stmt]) {
        let condition = self.word(condition);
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

    fn switch(&mut self, key: Value, cases: &[(Vec<i64>, Vec<Stmt>)]) {
        let key = self.word(key);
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

    fn block(&mut self, label: Label, body: &[Stmt]) {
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
