//! Translates a function's statements to Cranelift's blocks.

use crate::elf::Symbol;
use crate::operand::{Operand, machine_type};
use crate::places::{self, Place};
use crate::unit::{PartId, Unit};
use crate::{Error, calls, inline};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, Block, FuncRef, InstBuilder, StackSlot, TrapCode};
use cranelift_frontend::{FunctionBuilder, Switch, Variable};
use rustc_hash::FxHashMap;
use sspur_ir::code::{Check, FunctionId, GlobalId, Label, Returns, Site, Unary, Value, Var};
use sspur_ir::primitive::{Function, Op, Stmt, Usage};

const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);

/// How often the code being translated is likely to run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Frequency {
    Cold,
    Unknown,
    Often,
}

/// The function being translated, or a callee that is being inlined in it.
pub(crate) struct Frame<'a> {
    pub part: PartId,
    pub function: &'a Function,
    usage: Vec<Usage>,
    pub places: Vec<Place>,
    /// The block after each enclosing one that something has left.
    labels: FxHashMap<Label, Block>,
    /// The pending value and status.
    pending: Option<[Variable; 2]>,
    pub scratch: Option<StackSlot>,
    /// Of an inlined callee: where its result goes, as the block's parameter.
    pub continuation: Option<Block>,
}

pub(crate) struct Translator<'t, 'a, 'b> {
    pub unit: &'t mut Unit<'a>,
    pub builder: &'t mut FunctionBuilder<'b>,
    pub frame: Frame<'a>,
    /// Whether there is a block to add to. Statements that nothing reaches are skipped.
    pub is_reachable: bool,
    pub frequency: Frequency,
    pub inlining_depth: usize,
    pub inlining_budget: u32,
    pub callees: FxHashMap<(Symbol, ir::Signature), FuncRef>,
    /// The blocks that overflows jump to, each with its site and the function that it calls.
    pub overflows: Vec<(Block, Site, Symbol)>,
    /// Where a preserving call leaves its result.
    pub result_slot: Option<StackSlot>,
}

pub(crate) fn define(
    unit: &mut Unit,
    builder: &mut FunctionBuilder,
    part: PartId,
    id: FunctionId,
) -> Result<(), Error> {
    let code = &unit.parts[part].code;
    let function = &code.functions[id.0 as usize];
    let signature = calls::machine_signature(&function.signature());
    let params = calls::begin(builder, signature);
    let is_lambda = code.export.function() != Some(id);
    let mut translator = Translator {
        unit,
        frame: Frame::new(part, function, builder),
        builder,
        is_reachable: true,
        frequency: match is_lambda || inline::counts_calls(&function.body) {
            true => Frequency::Often,
            false => Frequency::Unknown,
        },
        inlining_depth: 0,
        inlining_budget: inline::BUDGET,
        callees: FxHashMap::default(),
        overflows: Vec::new(),
        result_slot: None,
    };
    if let Some(pending) = translator.run(params.into_iter().map(Operand::Value))? {
        translator.builder.ins().return_(&pending);
    }
    for (block, site, trap) in std::mem::take(&mut translator.overflows) {
        translator.enter(block);
        translator.at(site, |it| {
            it.call_symbol(trap, calls::words(0, Returns::Never), &[]);
        });
        translator.end_unreachable();
    }
    Ok(())
}

impl<'a> Frame<'a> {
    pub fn new(part: PartId, function: &'a Function, builder: &mut FunctionBuilder) -> Self {
        let usage = Usage::of(function);
        Frame {
            part,
            function,
            places: places::choose(function, &usage, builder),
            usage,
            labels: FxHashMap::default(),
            pending: None,
            scratch: None,
            continuation: None,
        }
    }
}

impl Translator<'_, '_, '_> {
    /// Translates the frame's function. If that can unwind, it goes on from there and gives the
    /// pending value and status.
    pub fn run(
        &mut self,
        args: impl Iterator<Item = Operand>,
    ) -> Result<Option<[ir::Value; 2]>, Error> {
        for (var, arg) in (0..).zip(args) {
            self.assign(Var(var), arg);
        }
        self.body(&self.frame.function.body)?;
        self.end_unreachable();
        let Some(exit) = self.frame.labels.remove(&Label::EXIT) else {
            return Ok(None);
        };
        self.enter(exit);
        Ok(Some(self.pending()))
    }

    /// Gives `site` to the calls that `emit` adds.
    pub fn at<T>(&mut self, site: Site, emit: impl FnOnce(&mut Self) -> T) -> T {
        let place = ir::SourceLoc::new(self.unit.sites.len() as u32);
        self.unit.sites.push(site);
        self.builder.set_srcloc(place);
        let result = emit(self);
        self.builder.set_srcloc(ir::SourceLoc::default());
        result
    }

    pub fn address(&mut self, id: GlobalId) -> Result<crate::elf::Address, Error> {
        self.unit.address(self.frame.part, id)
    }

    pub fn operand(&mut self, value: Value) -> Result<Operand, Error> {
        Ok(match value {
            Value::Int(number) => Operand::Int(number),
            Value::Float(bits) => Operand::Float(bits),
            Value::Global(id) => Operand::Address(self.address(id)?),
            Value::Var(var) => match self.frame.places[var.0 as usize] {
                Place::Fixed(operand) => operand,
                Place::Variable(variable) => Operand::Value(self.builder.use_var(variable)),
                Place::Stack(slot, offset) => {
                    let ty = machine_type(self.frame.function.kind(value));
                    Operand::Value(self.builder.ins().stack_load(I64, ty, slot, offset))
                }
            },
        })
    }

    pub fn value(&mut self, value: Value) -> Result<ir::Value, Error> {
        Ok(self.operand(value)?.value(self.builder))
    }

    pub fn values(&mut self, values: &[Value]) -> Result<Vec<ir::Value>, Error> {
        values.iter().map(|value| self.value(*value)).collect()
    }

    pub fn assign(&mut self, var: Var, operand: Operand) {
        match &mut self.frame.places[var.0 as usize] {
            Place::Fixed(fixed) => *fixed = operand,
            Place::Variable(variable) => {
                let value = operand.value(self.builder);
                self.builder.def_var(*variable, value);
            }
            Place::Stack(slot, offset) => {
                let value = operand.value(self.builder);
                self.builder.ins().stack_store(I64, value, *slot, *offset);
            }
        }
    }

    pub fn pending_variables(&mut self) -> [Variable; 2] {
        let declare = || [(); 2].map(|()| self.builder.declare_var(I64));
        *self.frame.pending.get_or_insert_with(declare)
    }

    fn pending(&mut self) -> [ir::Value; 2] {
        self.pending_variables()
            .map(|variable| self.builder.use_var(variable))
    }

    pub fn set_pending(&mut self, value: ir::Value, status: ir::Value) {
        for (variable, value) in self.pending_variables().into_iter().zip([value, status]) {
            self.builder.def_var(variable, value);
        }
    }

    pub fn label(&mut self, label: Label) -> Block {
        let create = || self.builder.create_block();
        *self.frame.labels.entry(label).or_insert_with(create)
    }

    /// Goes on in `block`, to which everything that will jump has jumped.
    pub fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
        self.is_reachable = true;
    }

    pub fn jump(&mut self, block: Block, args: &[ir::BlockArg]) {
        self.builder.ins().jump(block, args);
        self.is_reachable = false;
    }

    /// Goes on if `condition` holds, and jumps to `otherwise` if not. Cranelift lays out a branch's
    /// first target first, so the code that goes on needs no jump.
    pub fn go_on_if(&mut self, condition: Operand, otherwise: Block) {
        let (condition, next) = (
            condition.condition(self.builder),
            self.builder.create_block(),
        );
        self.builder
            .ins()
            .brif(condition, next, &[], otherwise, &[]);
        self.enter(next);
    }

    pub fn end_unreachable(&mut self) {
        if std::mem::take(&mut self.is_reachable) {
            self.builder.ins().trap(UNREACHABLE);
        }
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// Jumps to `join`, which is made when something first does.
    fn leave_for(&mut self, join: &mut Option<Block>) {
        if self.is_reachable {
            let block = *join.get_or_insert_with(|| self.builder.create_block());
            self.jump(block, &[]);
        }
    }

    fn go_on_at(&mut self, mut join: Option<Block>) {
        if let Some(block) = join {
            self.leave_for(&mut join);
            self.enter(block);
        }
    }

    fn body(&mut self, body: &[Stmt]) -> Result<(), Error> {
        for stmt in body {
            if !self.is_reachable {
                break;
            }
            sspur_counters::count!("codegen.instructions");
            self.statement(stmt)?;
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<(), Error> {
        match stmt {
            Stmt::Let(var, op) => self.assignment(*var, op)?,
            Stmt::Store { base, index, value } => self.store(*base, *index, *value)?,
            Stmt::Call(call) => self.call(call)?,
            Stmt::If(condition, then, otherwise) => self.branch(*condition, then, otherwise)?,
            Stmt::Switch(key, cases) => self.switch(*key, cases)?,
            Stmt::Block(label, body) => {
                self.body(body)?;
                let after = self.frame.labels.remove(label);
                self.go_on_at(after);
            }
            Stmt::Loop(body) => self.repeat(body)?,
            Stmt::Break(label) => {
                let block = self.label(*label);
                self.jump(block, &[]);
            }
            Stmt::Return(value) => self.give(*value)?,
            Stmt::Unwind { value, status, to } => {
                let (value, status, block) =
                    (self.value(*value)?, self.value(*status)?, self.label(*to));
                self.set_pending(value, status);
                self.jump(block, &[]);
            }
            Stmt::Check(check) => self.check(check)?,
            Stmt::Unreachable => self.end_unreachable(),
            Stmt::Assume(_) | Stmt::Line(_) => {}
        }
        Ok(())
    }

    fn give(&mut self, value: Value) -> Result<(), Error> {
        let mut results = vec![self.value(value)?];
        match self.frame.function.returns {
            Returns::Status => results.push(self.builder.ins().iconst(I64, 0)),
            Returns::Plain(_) => {}
            Returns::Never => unreachable!("such a function has no return"),
        }
        if let Some(block) = self.frame.continuation {
            let args: Vec<_> = results.into_iter().map(Into::into).collect();
            self.builder.ins().jump(block, &args);
        } else {
            self.builder.ins().return_(&results);
        }
        self.is_reachable = false;
        Ok(())
    }

    /// A test at the head of the loop is translated twice, before it and at its foot, so that a round
    /// takes one jump and not two.
    fn repeat(&mut self, body: &[Stmt]) -> Result<(), Error> {
        let (copies, test) = leading_test(body, &self.frame.usage);
        let (copies, (test, rest)) = (&body[..copies], body.split_at(test));
        self.body(test)?;
        if !self.is_reachable {
            return Ok(());
        }
        let top = self.builder.create_block();
        self.builder.ins().jump(top, &[]);
        self.builder.switch_to_block(top);
        let outer = std::mem::replace(&mut self.frequency, Frequency::Often);
        self.body(copies)?;
        self.body(rest)?;
        self.body(test)?;
        self.frequency = outer;
        self.leave_for(&mut Some(top));
        self.builder.seal_block(top);
        Ok(())
    }

    fn check(&mut self, check: &Check<Op>) -> Result<(), Error> {
        let holds = self.operand(check.holds)?;
        if matches!(holds, Operand::Int(number) if number != 0) {
            return Ok(());
        }
        let (holds, next, trap) = (
            holds.condition(self.builder),
            self.builder.create_block(),
            self.cold_block(),
        );
        self.builder.ins().brif(holds, next, &[], trap, &[]);
        self.enter(trap);
        let outer = std::mem::replace(&mut self.frequency, Frequency::Cold);
        self.body(&check.trap)?;
        self.frequency = outer;
        self.end_unreachable();
        self.enter(next);
        Ok(())
    }

    fn branch(&mut self, condition: Value, then: &[Stmt], otherwise: &[Stmt]) -> Result<(), Error> {
        let condition = match self.operand(condition)? {
            Operand::Int(0) => return self.body(otherwise),
            Operand::Int(_) => return self.body(then),
            operand => operand,
        };
        // As in `go_on_if`, a branch with code of its own comes first. A loop's body then comes
        // before its exit, and the register allocator sees how deep in loops each block is.
        let (condition, then, otherwise) = match then {
            [] | [Stmt::Break(_)] => (condition.not(self.builder), otherwise, then),
            _ => (condition, then, otherwise),
        };
        let condition = condition.condition(self.builder);
        let mut join = None;
        let [then, otherwise] = [then, otherwise].map(|body| match body {
            [] => (
                *join.get_or_insert_with(|| self.builder.create_block()),
                None,
            ),
            [Stmt::Break(label)] => (self.label(*label), None),
            _ => (self.builder.create_block(), Some(body)),
        });
        self.builder
            .ins()
            .brif(condition, then.0, &[], otherwise.0, &[]);
        self.is_reachable = false;
        for (block, body) in [then, otherwise] {
            if let Some(body) = body {
                self.leave_for(&mut join);
                self.enter(block);
                self.body(body)?;
            }
        }
        self.go_on_at(join);
        Ok(())
    }

    fn switch(&mut self, key: Value, cases: &[(Vec<i64>, Vec<Stmt>)]) -> Result<(), Error> {
        let (key, after) = (self.value(key)?, self.builder.create_block());
        let mut switch = Switch::new();
        let mut targets = Vec::with_capacity(cases.len());
        for (keys, case) in cases.iter().filter(|(keys, _)| !keys.is_empty()) {
            let block = self.builder.create_block();
            keys.iter()
                .for_each(|key| switch.set_entry(u128::from(*key as u64), block));
            targets.push((block, case));
        }
        switch.emit(self.builder, key, after);
        for (block, case) in targets {
            self.enter(block);
            self.body(case)?;
            self.leave_for(&mut Some(after));
        }
        self.enter(after);
        Ok(())
    }
}

/// The lengths of two starts of a loop's body. The first only copies variables that it does not
/// assign, so it can run again. The second goes on to do nothing but decide whether to leave the loop.
fn leading_test(whole: &[Stmt], usage: &[Usage]) -> (usize, usize) {
    let is_copy = |stmt: &&Stmt| match **stmt {
        Stmt::Let(to, Op::Copy(Value::Var(from))) => {
            usage[to.0 as usize].writes == 1 && usage[from.0 as usize].writes > 1
        }
        _ => false,
    };
    let copies = whole.iter().take_while(is_copy).count();
    let body = &whole[copies..];
    let is_cheap = |stmt: &&Stmt| {
        matches!(
            stmt,
            Stmt::Let(_, Op::Compare(..) | Op::Unary(Unary::Not, _) | Op::Load(..))
        )
    };
    let lets = body.iter().take_while(is_cheap).count();
    let ends_with_test = |(place, stmt): (usize, &Stmt)| {
        let usage = stmt.assigned().map(|var| usage[var.0 as usize]);
        usage.is_some_and(|it| {
            it.writes == 1 && !it.escapes && (it.last - it.first) as usize <= lets - place
        })
    };
    let is_test = matches!(body.get(lets), Some(Stmt::If(_, then, otherwise))
        if matches!((&then[..], &otherwise[..]), ([Stmt::Break(_)], []) | ([], [Stmt::Break(_)])));
    if is_test && body[..lets].iter().enumerate().all(ends_with_test) {
        (copies, copies + lets + 1)
    } else {
        (0, 0)
    }
}
