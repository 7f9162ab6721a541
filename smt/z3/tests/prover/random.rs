//! Random functions, run on boundary values: no check that fails may have been proved.
//!
//! `SSPUR_TEST_SEEDS` sets how many are tried.

use crate::build::{Builder, float, function, int};
use crate::cases::has_z3;
use crate::interpret::failing;
use fastrand::Rng;
use sspur_ir::code::Binary::{self, *};
use sspur_ir::code::{CheckKind, Code, Label, Op, Stmt, Unary, Value, Var};
use sspur_ir::{Role, Unit};
use sspur_smt::{Tally, Verdict};

const EDGES: [i64; 12] = [
    i64::MIN,
    i64::MIN + 1,
    i64::MAX,
    i64::MAX - 1,
    1 << 62,
    1 << 48,
    1 << 32,
    3037000500,
    255,
    63,
    64,
    -64,
];
const FLOATS: [f64; 12] = [
    0.0,
    -0.0,
    0.5,
    -0.5,
    1.0,
    -1.5,
    2.0,
    9223372036854775808.0,
    f64::MAX,
    f64::NAN,
    f64::INFINITY,
    f64::NEG_INFINITY,
];
const INTEGER: [Binary; 13] = [
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
];
const UNARY: [Unary; 9] = {
    use Unary::*;
    [
        Not,
        IntToFloat,
        FloatToInt,
        FloatNegate,
        FloatAbs,
        Sqrt,
        Floor,
        Ceil,
        Round,
    ]
};
const VARS: u32 = 3;

fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

fn boundary(rng: &mut Rng, floats: bool) -> i64 {
    match rng.u8(..8) {
        0..6 if floats => pick(rng, &FLOATS).to_bits() as i64,
        0..2 => pick(rng, &EDGES),
        _ => rng.i64(-3..=3),
    }
}

struct Generator {
    rng: Rng,
    floats: bool,
    labels: Vec<Label>,
    /// The variables in use: at first the parameters.
    vars: [Value; VARS as usize],
}

impl Generator {
    fn var(&mut self) -> Value {
        pick(&mut self.rng, &self.vars)
    }

    fn operand(&mut self) -> Value {
        match self.rng.bool() {
            true => self.var(),
            false if self.floats => float(f64::from_bits(boundary(&mut self.rng, true) as u64)),
            false => int(boundary(&mut self.rng, false)),
        }
    }

    fn operands(&mut self) -> (Value, Value) {
        let (a, b) = (self.var(), self.operand());
        if self.rng.u8(..3) == 0 {
            (b, a)
        } else {
            (a, b)
        }
    }

    fn condition(&mut self, b: &mut Builder) -> Value {
        let (x, y) = self.operands();
        match self.rng.u8(..14) {
            0 | 1 => {
                let (x, y) = (self.condition(b), self.condition(b));
                b.op(pick(&mut self.rng, &[And, Or]), x, y)
            }
            2 => {
                let x = if self.rng.bool() {
                    self.condition(b)
                } else {
                    x
                };
                b.value(Op::Unary(Unary::Not, x))
            }
            3..12 if self.floats => b.op(pick(&mut self.rng, &[FloatLt, FloatLe, FloatEq]), x, y),
            _ => b.op(pick(&mut self.rng, &[Lt, Lt, Le, Le, Eq, Ne, Below]), x, y),
        }
    }

    fn expression(&mut self, b: &mut Builder) -> Value {
        let (x, y) = self.operands();
        match self.rng.u8(..16) {
            0 => y,
            1 => self.condition(b),
            2 => {
                let condition = if self.rng.bool() {
                    self.condition(b)
                } else {
                    self.var()
                };
                b.value(Op::Select(condition, x, y))
            }
            3 => b.value(
                [Op::Length(x), Op::Field(x, 1), Op::Byte(x, y)][self.rng.usize(..3)].clone(),
            ),
            4..9 if self.floats => b.value(Op::Unary(pick(&mut self.rng, &UNARY), x)),
            9..15 if self.floats => b.op(
                pick(&mut self.rng, &[FloatAdd, FloatSub, FloatMul, FloatDiv]),
                x,
                y,
            ),
            4..8 => b.checked(pick(&mut self.rng, &[Add, Sub, Mul]), x, y),
            _ => b.op(pick(&mut self.rng, &INTEGER), x, y),
        }
    }

    fn body(&mut self, b: &mut Builder, depth: u32) {
        for _ in 0..self.rng.u32(1..=2 + depth * 2) {
            self.statement(b, depth);
        }
    }

    fn nested(&mut self, b: &mut Builder, depth: u32) -> Vec<Stmt> {
        b.nested(|b| self.body(b, depth - 1))
    }

    fn statement(&mut self, b: &mut Builder, depth: u32) {
        let label = self.rng.choice(&self.labels).copied();
        match self.rng.u8(..if depth == 0 { 14 } else { 20 }) {
            0 if self.rng.u8(..3) == 0 => {
                let first = self.rng.bool().then(|| Op::Copy(self.operand()));
                let local = first.map_or(b.unassigned(), |first| b.value(first));
                self.vars[self.rng.usize(..self.vars.len())] = local;
            }
            0..4 => {
                let value = self.expression(b);
                b.set(self.var(), value);
            }
            4 => {
                let var = self.var();
                let next = b.checked(
                    pick(&mut self.rng, &[Add, Sub]),
                    var,
                    int(self.rng.i64(-1..=2)),
                );
                b.set(var, next);
            }
            5..9 => {
                let holds = if self.rng.u8(..10) == 0 {
                    self.var()
                } else {
                    self.condition(b)
                };
                b.check_kind(CheckKind::Other, holds);
            }
            9 | 10 => {
                let holds = self.condition(b);
                b.push(Stmt::Assume(holds));
            }
            11 => b.call(self.rng.bool().then(|| Var(self.rng.u32(..VARS))), label),
            12 | 13 => {
                let condition = self.condition(b);
                let leave = vec![label.map_or(Stmt::Return(int(0)), Stmt::Break)];
                let (then, otherwise) = if self.rng.bool() {
                    (leave, vec![])
                } else {
                    (vec![], leave)
                };
                b.push(Stmt::If(condition, then, otherwise));
            }
            14..17 => {
                let condition = if self.rng.u8(..5) == 0 {
                    self.var()
                } else {
                    self.condition(b)
                };
                let (then, otherwise) = (self.nested(b, depth), self.nested(b, depth));
                b.push(Stmt::If(condition, then, otherwise));
            }
            17 => {
                let mut lists = vec![vec![0], vec![-1, 2], vec![1]];
                lists.extend((3..self.rng.i64(0..12)).map(|value| vec![value]));
                let cases = lists
                    .into_iter()
                    .map(|list| (list, self.nested(b, 1)))
                    .collect();
                b.push(Stmt::Switch(self.var(), cases));
            }
            _ => b.block(|b, label| self.block(b, label, depth)),
        }
    }

    fn block(&mut self, b: &mut Builder, label: Label, depth: u32) {
        self.labels.push(label);
        // Some blocks are too long for their breaks to carry what changed.
        for _ in 0..if self.rng.u8(..20) == 0 { 400 } else { 0 } {
            b.value(Op::Copy(int(0)));
        }
        // Others have too many breaks for each to carry it.
        let padding = self.rng.u8(..12);
        for _ in 0..if self.rng.u8(..6) == 0 { 14 } else { 0 } {
            for _ in 0..padding {
                b.value(Op::Copy(int(0)));
            }
            let (var, value) = (self.var(), self.operand());
            let (tested, wanted) = (self.var(), int(boundary(&mut self.rng, self.floats)));
            let condition = b.op(Eq, tested, wanted);
            b.when(condition, |b| {
                b.set(var, value);
                b.push(Stmt::Break(label));
            });
        }
        let body = self.nested(b, depth);
        if self.rng.bool() {
            b.push(Stmt::Loop(body))
        } else {
            body.into_iter().for_each(|stmt| b.push(stmt))
        }
        self.labels.pop();
    }
}

fn generate(seed: u64) -> (Code, bool) {
    let floats = seed.is_multiple_of(4);
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        floats,
        labels: Vec::new(),
        vars: std::array::from_fn(|index| Value::Var(Var(index as u32))),
    };
    (
        function::<{ VARS as usize }>(|b, _| generator.body(b, 1 + seed as u32 % 3)),
        floats,
    )
}

/// Runs the function many times, and counts the runs in which a check failed.
fn judge(seed: u64, proved: impl Fn(usize) -> bool) -> usize {
    let (code, floats) = generate(seed);
    let mut rng = Rng::with_seed(!seed);
    let run = |_: &u32| {
        let arguments = [(); VARS as usize].map(|()| boundary(&mut rng, floats));
        let failed = failing(&code, &arguments, &mut || boundary(&mut rng, floats));
        let wrong = failed.filter(|check| proved(check.0 as usize));
        assert!(
            wrong.is_none(),
            "seed {seed}: {wrong:?} fails on {arguments:?}\n{code:?}"
        );
        failed.is_some()
    };
    (0..200).filter(run).count()
}

fn seeds() -> u64 {
    std::env::var("SSPUR_TEST_SEEDS").map_or(3_000, |count| count.parse().unwrap())
}

fn unit_of(seeds: std::ops::Range<u64>) -> Unit {
    Unit {
        parts: seeds.map(|seed| (Role::Member, generate(seed).0)).collect(),
        keeps_frames: false,
    }
}

#[test]
fn no_check_that_a_build_removes_can_fail() {
    let (mut tally, mut failures) = (Tally::default(), 0);
    for first in (0..seeds()).step_by(50) {
        let outcome = crate::prove(&unit_of(first..first + 50));
        tally += outcome.tally;
        for (seed, proved) in (first..).zip(&outcome.proofs.parts) {
            failures += judge(seed, |id| proved.iter().any(|check| check.0 as usize == id));
        }
    }
    println!("{tally:?}, {failures} runs failed a check");
    assert!(failures as u64 > seeds() * 20 && tally.by_intervals > seeds());
    assert!(!has_z3() || tally.by_z3 > seeds() / 30);
}

#[test]
fn no_check_that_is_verified_can_fail() {
    for seed in 0..seeds() / 40 {
        let verdicts = crate::verify(&generate(seed).0);
        judge(seed, |id| verdicts[id] == Verdict::Proved);
    }
}

#[test]
fn a_unit_is_proved_the_same_whatever_came_before_it() {
    let first = crate::prove(&unit_of(0..100));
    crate::prove(&unit_of(100..200));
    assert_eq!(crate::prove(&unit_of(0..100)), first);
}
