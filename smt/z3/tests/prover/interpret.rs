//! Runs IR directly, as the judge of what the prover says about it.

use sspur_ir::code::*;
use std::cmp::Ordering;

pub enum Stop {
    Break(Label),
    Failed(CheckId),
    /// It returned, ran too long, or did what the IR promises never happens.
    Ended,
}

pub struct Machine<'a> {
    vars: Vec<i64>,
    steps: u32,
    /// Gives whatever a call returns.
    outside: &'a mut dyn FnMut() -> i64,
}

/// The check that fails on these arguments, if one does.
pub fn failing(
    code: &Code,
    arguments: &[i64],
    outside: &mut dyn FnMut() -> i64,
) -> Option<CheckId> {
    let function = &code.functions[0];
    let mut vars = arguments.to_vec();
    vars.resize(function.vars.len(), 0);
    match (Machine {
        vars,
        steps: 0,
        outside,
    })
    .run(&function.body)
    {
        Err(Stop::Failed(check)) => Some(check),
        _ => None,
    }
}

impl Machine<'_> {
    fn run(&mut self, body: &[Stmt]) -> Result<(), Stop> {
        self.steps += 1;
        if self.steps > 100 {
            return Err(Stop::Ended);
        }
        body.iter().try_for_each(|stmt| self.step(stmt))
    }

    fn read(&self, value: Value) -> i64 {
        match value {
            Value::Var(var) => self.vars[var.0 as usize],
            Value::Int(int) => int,
            Value::Float(bits) => bits as i64,
            Value::Global(_) => 1 << 20,
        }
    }

    fn step(&mut self, stmt: &Stmt) -> Result<(), Stop> {
        match stmt {
            Stmt::Let(var, op) => self.vars[var.0 as usize] = self.evaluate(op)?,
            Stmt::Call(call) => {
                let result = (self.outside)();
                if let Some(label) = call.unwind.filter(|_| result % 2 == 0) {
                    return Err(Stop::Break(label));
                }
                call.result
                    .inspect(|var| self.vars[var.0 as usize] = result);
            }
            Stmt::If(value, then, _) if self.read(*value) != 0 => self.run(then)?,
            Stmt::If(_, _, otherwise) => self.run(otherwise)?,
            Stmt::Switch(value, cases) => {
                let value = self.read(*value);
                let case = cases.iter().find(|case| case.0.contains(&value));
                case.map_or(Ok(()), |case| self.run(&case.1))?;
            }
            Stmt::Block(label, body) => match self.run(body) {
                Err(Stop::Break(to)) if to == *label => {}
                other => other?,
            },
            Stmt::Loop(body) => loop {
                self.run(body)?;
            },
            Stmt::Break(to) | Stmt::Unwind { to, .. } => return Err(Stop::Break(*to)),
            Stmt::Check(check) if self.read(check.holds) == 0 => {
                return Err(Stop::Failed(check.id));
            }
            Stmt::Assume(value) if self.read(*value) == 0 => return Err(Stop::Ended),
            Stmt::Return(_) | Stmt::Unreachable => return Err(Stop::Ended),
            Stmt::Check(_) | Stmt::Assume(_) | Stmt::Store { .. } | Stmt::Line(_) => {}
        }
        Ok(())
    }

    fn evaluate(&mut self, op: &Op) -> Result<i64, Stop> {
        match *op {
            Op::Copy(a) => Ok(self.read(a)),
            Op::Unary(op, a) => unary(op, self.read(a)).ok_or(Stop::Ended),
            Op::Binary(op, a, b) => binary(op, self.read(a), self.read(b)).ok_or(Stop::Ended),
            Op::Checked(id, op, a, b, _) => {
                binary(op, self.read(a), self.read(b)).ok_or(Stop::Failed(id))
            }
            Op::Select(condition, a, b) => {
                Ok(self.read(if self.read(condition) != 0 { a } else { b }))
            }
            // Any function of the word stands for the object at that address.
            Op::Length(a) => Ok(self.read(a).clamp(0, MAX_LENGTH)),
            Op::Field(a, index) => Ok(self.read(a) ^ i64::from(index)),
            Op::Byte(..) => Ok((self.outside)() & 255),
            _ => Ok((self.outside)()),
        }
    }
}

fn unary(op: Unary, a: i64) -> Option<i64> {
    let x = f64::from_bits(a as u64);
    let result = match op {
        Unary::Not => return Some((a == 0).into()),
        Unary::FloatToInt => {
            return (i64::MIN as f64..-(i64::MIN as f64))
                .contains(&x)
                .then_some(x as i64);
        }
        Unary::IntToFloat => a as f64,
        Unary::FloatNegate => -x,
        Unary::FloatAbs => x.abs(),
        Unary::Sqrt => x.sqrt(),
        Unary::Floor => x.floor(),
        Unary::Ceil => x.ceil(),
        Unary::Round => x.round(),
    };
    Some(result.to_bits() as i64)
}

fn binary(op: Binary, a: i64, b: i64) -> Option<i64> {
    let (x, y) = (f64::from_bits(a as u64), f64::from_bits(b as u64));
    let order = x
        .partial_cmp(&y)
        .unwrap_or_else(|| x.is_nan().cmp(&y.is_nan()));
    let count = u32::try_from(b).unwrap_or(u32::MAX);
    Some(match op {
        Binary::Add => a.checked_add(b)?,
        Binary::Sub => a.checked_sub(b)?,
        Binary::Mul => a.checked_mul(b)?,
        Binary::Div => a.checked_div(b)?,
        Binary::Rem => a.checked_rem(b)?,
        Binary::WrappingAdd => a.wrapping_add(b),
        Binary::WrappingSub => a.wrapping_sub(b),
        Binary::WrappingMul => a.wrapping_mul(b),
        Binary::BitAnd | Binary::And => a & b,
        Binary::BitOr | Binary::Or => a | b,
        Binary::BitXor => a ^ b,
        Binary::Shl => (a as u64).checked_shl(count).unwrap_or(0) as i64,
        Binary::Shr => (a as u64).checked_shr(count).unwrap_or(0) as i64,
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::Lt => (a < b).into(),
        Binary::Le => (a <= b).into(),
        Binary::Below => ((a as u64) < b as u64).into(),
        Binary::FloatAdd => (x + y).to_bits() as i64,
        Binary::FloatSub => (x - y).to_bits() as i64,
        Binary::FloatMul => (x * y).to_bits() as i64,
        Binary::FloatDiv => (x / y).to_bits() as i64,
        Binary::FloatEq => (order == Ordering::Equal).into(),
        Binary::FloatLt => (order == Ordering::Less).into(),
        Binary::FloatLe => (order != Ordering::Greater).into(),
    })
}
