//! Checks that code keeps the rules that the prover and the generators rely on.

use crate::code::{self, Call, CheckId, Code, Export, Function, Global, GlobalId, Kind, Label};
use crate::code::{Returns, Stmt, Value, Var};
use crate::primitive;
use rustc_hash::FxHashMap;
use sspur_library::abi;

/// A rule that some code breaks. It is a fault of the compiler.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("invalid IR in {symbol}: {rule}")]
pub struct Invalid {
    pub symbol: String,
    pub rule: String,
}

type Checked<T = ()> = Result<T, String>;

fn require(holds: bool, rule: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(rule()) }
}

/// The operations of one form of the IR.
pub trait Operation {
    /// Whether every operand must have the kind that its user expects.
    const IS_PRIMITIVE: bool;

    /// Each value that this reads, with the kind that it must have, if its variable is of `result`.
    fn typed_operands(&self, result: Kind) -> Vec<(Value, Option<Kind>)>;

    fn result_kind(&self) -> Option<Kind>;

    fn check(&self) -> Option<CheckId>;
}

impl Operation for code::Op {
    const IS_PRIMITIVE: bool = false;

    fn typed_operands(&self, _: Kind) -> Vec<(Value, Option<Kind>)> {
        let mut operands = Vec::new();
        self.operands(|value| operands.push((value, None)));
        operands
    }

    fn result_kind(&self) -> Option<Kind> {
        None
    }

    fn check(&self) -> Option<CheckId> {
        match self {
            code::Op::Checked(id, ..) => Some(*id),
            _ => None,
        }
    }
}

impl Operation for primitive::Op {
    const IS_PRIMITIVE: bool = true;

    fn typed_operands(&self, result: Kind) -> Vec<(Value, Option<Kind>)> {
        use primitive::Op;
        let expected = |position: usize| match self {
            Op::Copy(_) => Some(result),
            Op::Select(..) if position > 0 => Some(result),
            Op::Reinterpret(_) if result == Kind::Word => Some(Kind::Float),
            Op::Unary(op, _) => Some(op.kinds().0),
            Op::Float(..) => Some(Kind::Float),
            Op::Compare(comparison, ..) => Some(comparison.operand_kind()),
            Op::Allocate { arguments, .. } if position >= arguments.len() => None,
            Op::Scratch(_) => None,
            _ => Some(Kind::Word),
        };
        let mut operands = Vec::new();
        self.operands(|value| operands.push((value, expected(operands.len()))));
        operands
    }

    fn result_kind(&self) -> Option<Kind> {
        primitive::Op::result_kind(self)
    }

    fn check(&self) -> Option<CheckId> {
        None
    }
}

/// The first rule that `code` breaks, if any. It recurses as deeply as the source nests.
pub fn validate<O: Operation>(code: &Code<O>) -> Result<(), Invalid> {
    let invalid = |symbol: &str, rule| Invalid {
        symbol: symbol.into(),
        rule,
    };
    data(code).map_err(|rule| invalid(&code.symbol, rule))?;
    for (id, function) in (0..).zip(&code.functions) {
        let symbol = || code.function_symbol(code::FunctionId(id));
        Validator::check(code, function).map_err(|rule| invalid(&symbol(), rule))?;
    }
    Ok(())
}

fn data<O>(code: &Code<O>) -> Checked {
    let constants = |words: &[Value], limit: usize| {
        words.iter().try_for_each(|word| match word {
            Value::Var(_) => Err("data holds a variable".into()),
            Value::Global(id) => require((id.0 as usize) < limit, || {
                format!("data refers to g{}, which does not come before it", id.0)
            }),
            _ => Ok(()),
        })
    };
    let function = |id: code::FunctionId| {
        require((id.0 as usize) < code.functions.len(), || {
            format!("there is no function {}", id.0)
        })
    };
    for (place, global) in code.globals.iter().enumerate() {
        match global {
            Global::Words(words) => constants(words, place)?,
            Global::Local(id) => function(*id)?,
            Global::Runtime {
                symbol,
                params,
                returns,
            } => runtime_function(symbol, *params, *returns)?,
            _ => {}
        }
    }
    match &code.export {
        Export::Data(words) => constants(words, code.globals.len()),
        Export::Function(id) | Export::Once(id) | Export::Main(id) => function(*id),
    }
}

/// Holds a declaration of a function of the runtime to the signature in `abi`.
fn runtime_function(symbol: &str, params: u32, returns: Returns) -> Checked {
    let declared = abi::signature(symbol).ok_or_else(|| format!("the runtime has no {symbol}"))?;
    let expected = match declared.returns {
        abi::Returns::Word(_) => Returns::Plain(Kind::Word),
        abi::Returns::Status => Returns::Status,
        abi::Returns::Never => Returns::Never,
    };
    let count = declared.params.len();
    require((params as usize, returns) == (count, expected), || {
        format!("{symbol} takes {count} words and returns {expected:?}")
    })
}

struct Validator<'a, O> {
    code: &'a Code<O>,
    function: &'a Function<O>,
    is_assigned: Vec<bool>,
    /// After a `raise`, lowering goes on with a variable that nothing assigns.
    is_reachable: bool,
    /// The enclosing blocks, and whether anything breaks out of each.
    labels: FxHashMap<Label, bool>,
}

impl<'a, O: Operation> Validator<'a, O> {
    fn check(code: &'a Code<O>, function: &'a Function<O>) -> Checked {
        let vars = 0..function.vars.len() as u32;
        require(function.params <= vars.end, || {
            "there are more parameters than variables".into()
        })?;
        require(!O::IS_PRIMITIVE || function.overflow.is_none(), || {
            "the depth counter is not spelled out".into()
        })?;
        let exit = (function.returns == Returns::Status).then_some((Label::EXIT, false));
        let mut validator = Validator {
            code,
            function,
            is_assigned: vars.map(|var| var < function.params).collect(),
            is_reachable: true,
            labels: exit.into_iter().collect(),
        };
        let falls_through = validator.body(&function.body)?;
        require(!falls_through, || "the function runs off its end".into())
    }

    fn read(&self, value: Value, expected: Option<Kind>) -> Checked {
        match value {
            Value::Var(var) => {
                self.kind(var)?;
                require(
                    self.is_assigned[var.0 as usize] || !self.is_reachable,
                    || format!("v{} is read before any assignment", var.0),
                )?;
            }
            Value::Global(GlobalId(id)) => {
                require((id as usize) < self.code.globals.len(), || {
                    format!("there is no global g{id}")
                })?
            }
            Value::Int(_) | Value::Float(_) => {}
        }
        self.agree(value, expected)
    }

    fn agree(&self, value: Value, expected: Option<Kind>) -> Checked {
        let kind = self.function.kind(value);
        require(
            !O::IS_PRIMITIVE || expected.is_none_or(|it| it == kind),
            || format!("{value} is of the wrong kind, {kind:?}"),
        )
    }

    fn kind(&self, var: Var) -> Checked<Kind> {
        let kind = self.function.vars.get(var.0 as usize).copied();
        kind.ok_or_else(|| format!("there is no variable v{}", var.0))
    }

    fn assign(&mut self, var: Var, kind: Option<Kind>) -> Checked {
        self.kind(var)?;
        self.is_assigned[var.0 as usize] = true;
        self.agree(Value::Var(var), kind)
    }

    fn obligation(&self, id: CheckId) -> Checked {
        require(id.0 < self.code.checks, || {
            format!("there is no check #{}", id.0)
        })
    }

    /// Whether control can reach the end of `body`.
    fn body(&mut self, body: &[Stmt<O>]) -> Checked<bool> {
        let was_reachable = self.is_reachable;
        for stmt in body {
            self.is_reachable &= self.statement(stmt)?;
        }
        Ok(std::mem::replace(&mut self.is_reachable, was_reachable))
    }

    fn statement(&mut self, stmt: &Stmt<O>) -> Checked<bool> {
        const WORD: Option<Kind> = Some(Kind::Word);
        if let Some(label) = stmt.break_label() {
            let is_left = self.labels.get_mut(&label);
            *is_left.ok_or_else(|| format!("L{} is no enclosing block", label.0))? |=
                self.is_reachable;
        }
        match stmt {
            Stmt::Let(var, op) => {
                for (value, kind) in op.typed_operands(self.kind(*var)?) {
                    self.read(value, kind)?;
                }
                op.check().map_or(Ok(()), |id| self.obligation(id))?;
                self.assign(*var, op.result_kind())?;
            }
            Stmt::Store { base, index, value } => {
                self.read(*base, WORD)?;
                self.read(*index, WORD)?;
                self.read(*value, None)?;
            }
            Stmt::Call(call) => return self.call(call),
            Stmt::If(condition, then, otherwise) => {
                self.read(*condition, WORD)?;
                return Ok(self.body(then)? | self.body(otherwise)?);
            }
            Stmt::Switch(key, cases) => {
                self.read(*key, WORD)?;
                let mut keys: Vec<_> = cases.iter().flat_map(|(keys, _)| keys).collect();
                keys.sort_unstable();
                require(keys.is_sorted_by(|a, b| a < b), || {
                    "a switch lists a value twice".into()
                })?;
                for (_, case) in cases {
                    self.body(case)?;
                }
            }
            Stmt::Block(label, body) => {
                require(self.labels.insert(*label, false).is_none(), || {
                    format!("L{} is inside itself", label.0)
                })?;
                return Ok(self.body(body)? | (self.labels.remove(label) == Some(true)));
            }
            Stmt::Loop(body) => return self.body(body).map(|_| false),
            Stmt::Break(_) | Stmt::Unreachable => return Ok(false),
            Stmt::Return(value) => {
                self.read(*value, Some(self.function.returns.kind()))?;
                return Ok(false);
            }
            Stmt::Unwind { value, status, .. } => {
                self.read(*value, WORD)?;
                self.read(*status, WORD)?;
                return Ok(false);
            }
            Stmt::Check(check) => {
                self.obligation(check.id)?;
                self.read(check.holds, WORD)?;
                require(!self.body(&check.trap)?, || {
                    format!("the trap of check #{} comes back", check.id.0)
                })?;
            }
            Stmt::Assume(value) => {
                require(!O::IS_PRIMITIVE, || "an assumption is left".into())?;
                self.read(*value, WORD)?;
            }
            Stmt::Line(_) => {}
        }
        Ok(true)
    }

    fn call(&mut self, call: &Call) -> Checked<bool> {
        let target = call.target;
        self.read(target, Some(Kind::Word))?;
        let callee = self.code.callee(call);
        let callee = callee.ok_or_else(|| format!("{target} is called, but is data"))?;
        require(call.args.len() == callee.params.len(), || {
            format!("{target} takes {} arguments", callee.params.len())
        })?;
        require(
            call.unwind.is_none() || callee.returns == Returns::Status,
            || format!("{target} has no status to unwind on"),
        )?;
        for (arg, kind) in call.args.iter().zip(&callee.params) {
            self.read(*arg, Some(*kind))?;
        }
        if let Some(var) = call.result {
            self.assign(var, Some(callee.returns.kind()))?;
        }
        Ok(callee.returns != Returns::Never)
    }
}
