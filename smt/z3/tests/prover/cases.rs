//! What is proved, by what, and what must not be.

use crate::build::{float, function, int, unit};
use sspur_ir::code::Binary::*;
use sspur_ir::code::{CheckId, CheckKind, Code, Op, Stmt, Unary};
use sspur_ir::{Proofs, Role, Unit};
use sspur_smt::{Outcome, Verdict, prove_by_intervals};

pub fn has_z3() -> bool {
    let found = sspur_smt_z3::version().is_some();
    if !found {
        sspur_skip::skip("built without libz3: what only Z3 proves is expected to stay");
    }
    found
}

/// One letter a check: proved by `i`ntervals, by `z`3, or `-` not at all.
#[track_caller]
fn expect(expected: &str, code: Code) -> Outcome {
    let checks = code.checks;
    let unit = unit(code);
    let (intervals, all) = (prove_by_intervals(&unit), crate::prove(&unit));
    let has = |outcome: &Outcome, id| outcome.proofs.parts[0].contains(&CheckId(id));
    let letter = |id| match (has(&intervals, id), has(&all, id)) {
        (true, true) => 'i',
        (false, true) => 'z',
        (false, false) => '-',
        (true, false) => '?',
    };
    let expected = expected.replace('z', if has_z3() { "z" } else { "-" });
    assert_eq!((0..checks).map(letter).collect::<String>(), expected);
    all
}

fn difference() -> Code {
    function(|b, [x, y]| {
        b.assume(Le, int(0), y);
        b.assume(Le, y, x);
        let rest = b.checked(Sub, x, y);
        b.check(Le, int(0), rest);
    })
}

#[test]
fn a_passed_check_is_a_fact() {
    expect(
        "-i-i",
        function(|b, [x, y]| {
            b.checked(Add, x, y);
            b.checked(Add, y, x);
            b.check(Lt, x, int(10));
            b.checked(Add, x, int(1));
        }),
    );
}

#[test]
fn relations_go_to_z3() {
    expect("iz", difference());
}

#[test]
fn what_plainly_can_fail_is_not_asked() {
    let outcome = expect(
        "-----",
        function(|b, [x, y, xs, z]| {
            b.assume(Lt, x, y);
            b.checked(Add, x, y);
            b.checked(Mul, x, y);
            let length = b.value(Op::Length(xs));
            b.check(Below, y, length);
            b.check(Ne, z, int(0));
            let below = b.op(Le, x, y);
            b.check_kind(CheckKind::Entry, below);
        }),
    );
    assert_eq!(outcome.tally.asked, 0);
}

#[test]
fn a_counting_loop_indexes_safely_but_not_one_further() {
    expect(
        "zi-",
        function(|b, [xs]| {
            let (index, length) = (b.value(Op::Copy(int(0))), b.value(Op::Length(xs)));
            b.until(index, length, |b| {
                let length = b.value(Op::Length(xs));
                let reversed = b.op(Sub, length, index);
                let reversed = b.op(Sub, reversed, int(1));
                b.check(Below, reversed, length);
                let next = b.checked(Add, index, int(1));
                b.set(index, next);
                b.check(Below, index, length);
            });
        }),
    );
}

#[test]
fn a_loop_forgets_what_it_assigns() {
    expect(
        "-i-",
        function(|b, [n]| {
            let [index, x, kept] = [0, 1, 1].map(|first| b.value(Op::Copy(int(first))));
            b.until(index, n, |b| {
                b.check(Eq, x, int(1));
                b.check(Eq, kept, int(1));
                b.check(Le, int(0), index);
                let next = b.op(WrappingAdd, index, n);
                b.set(index, next);
                b.set(x, int(0));
            });
        }),
    );
}

#[test]
fn a_loop_forgets_what_the_loops_inside_it_assign() {
    expect(
        "-i-i",
        function(|b, [i, n]| {
            let x = b.value(Op::Copy(int(1)));
            b.until(i, n, |b| {
                let y = b.value(Op::Copy(int(1)));
                b.check(Eq, x, int(1));
                b.check(Eq, y, int(1));
                b.until(i, n, |b| {
                    b.check(Eq, y, int(1));
                    b.until(i, n, |b| [x, y].iter().for_each(|&v| b.set(v, int(0))));
                });
                b.check(Lt, i, int(i64::MAX));
            });
        }),
    );
}

#[test]
fn a_loop_forgets_a_variable_that_was_only_read_before_it() {
    expect(
        "--",
        function(|b, [i, n]| {
            let x = b.unassigned();
            b.check(Eq, x, int(0));
            b.until(i, n, |b| {
                b.check(Eq, x, int(0));
                b.set(x, int(1));
            });
        }),
    );
}

#[test]
fn the_last_of_many_breaks_counts_as_much_as_the_first() {
    expect(
        "i--i",
        function(|b, [n]| {
            let [result, late, kept] = [0; 3].map(|first| b.value(Op::Copy(int(first))));
            b.block(|b, end| {
                for arm in 0..500 {
                    let taken = b.op(Eq, n, int(arm * 2));
                    b.when(taken, |b| {
                        b.set(result, int(arm));
                        if arm == 499 {
                            b.set(late, int(1));
                        }
                        b.push(Stmt::Break(end));
                    });
                }
            });
            b.check(Le, result, int(499));
            b.check(Le, result, int(498));
            b.check(Eq, late, int(0));
            b.check(Eq, kept, int(0));
        }),
    );
}

#[test]
fn a_variable_assigned_between_unwinding_calls_keeps_its_bounds() {
    let steps = |calls: i64| {
        function(|b, []| {
            let step = b.value(Op::Copy(int(0)));
            b.block(|b, caught| {
                for n in 1..=calls {
                    b.call(None, Some(caught));
                    b.set(step, int(n));
                }
            });
            b.check(Le, step, int(calls));
            b.check(Lt, step, int(calls));
        })
    };
    expect("i-", steps(20));
    let verdicts = crate::verify(&steps(300));
    assert!(verdicts[0] == Verdict::Proved && verdicts[1] != Verdict::Proved);
}

#[test]
fn an_unwinding_call_reaches_the_end_of_its_block() {
    expect(
        "i-",
        function(|b, []| {
            let x = b.value(Op::Copy(int(0)));
            b.block(|b, caught| {
                b.call(None, Some(caught));
                b.set(x, int(5));
            });
            b.check(Le, x, int(5));
            b.check(Ne, x, int(0));
        }),
    );
}

#[test]
fn branches_keep_their_conditions_where_they_meet() {
    expect(
        "zz-",
        function(|b, [x, y]| {
            let most = b.value(Op::Copy(x));
            let less = b.op(Lt, x, y);
            b.when(less, |b| b.set(most, y));
            b.check(Le, x, most);
            b.check(Le, y, most);
            b.check(Lt, y, most);
        }),
    );
}

#[test]
fn division_rounds_toward_zero() {
    expect(
        "z--",
        function(|b, [x, y, z]| {
            b.assume(Lt, x, int(0));
            let half = b.op(Div, x, int(2));
            let twice = b.op(Mul, half, int(2));
            b.check(Le, x, twice);
            let half = b.op(Div, y, int(2));
            let twice = b.op(Mul, half, int(2));
            b.check(Le, twice, y);
            let rest = b.op(Rem, z, int(3));
            b.check(Le, int(0), rest);
        }),
    );
}

#[test]
fn a_remainder_by_the_length_is_an_index() {
    expect(
        "-i",
        function(|b, [xs, hash]| {
            let length = b.value(Op::Length(xs));
            let natural = b.op(Shr, hash, int(1));
            b.check(Ne, length, int(0));
            let index = b.op(Rem, natural, length);
            b.check(Below, index, length);
        }),
    );
}

#[test]
fn fields_are_stable_until_a_store_fills_one_in() {
    expect(
        "ii-",
        function(|b, [record]| {
            let first = b.value(Op::Field(record, 1));
            b.assume(Lt, int(0), first);
            let again = b.value(Op::Field(record, 1));
            b.check(Ne, again, int(0));
            let made = b.value(Op::New(vec![int(7), int(7)]));
            let seven = b.value(Op::Field(made, 0));
            b.check(Eq, seven, int(7));
            b.push(Stmt::Store {
                base: made,
                index: int(1),
                value: int(0),
            });
            let filled = b.value(Op::Field(made, 1));
            b.check(Eq, filled, int(7));
        }),
    );
}

#[test]
fn floats_have_bounds_of_their_own_with_nan_on_top() {
    expect(
        "i---",
        function(|b, [x, y, z]| {
            b.assume(FloatLe, float(0.0), x);
            b.assume(FloatLe, x, float(1.0));
            let percent = b.op(FloatMul, x, float(100.0));
            let percent = b.value(Op::Unary(Unary::Round, percent));
            b.check(FloatLt, percent, float(101.0));
            b.assume(FloatLe, float(0.0), y);
            b.check(FloatLe, y, float(f64::INFINITY));
            // Minus zero is a negative word, and a small word is a float above zero.
            b.check(Le, int(0), x);
            b.assume(Below, z, int(2));
            b.check(FloatEq, z, float(0.0));
        }),
    );
}

#[test]
fn a_question_is_asked_once_and_copies_are_proved_but_not_counted() {
    let unit = Unit {
        parts: vec![(Role::Member, difference()), (Role::Copy, difference())],
        keeps_frames: false,
    };
    let outcome = crate::prove(&unit);
    let z3 = u64::from(has_z3());
    assert_eq!(outcome.proofs.parts[0], outcome.proofs.parts[1]);
    assert_eq!(
        outcome.tally.counters().map(|counter| counter.1),
        [2, 1 + z3, 1, z3, 1 - z3, z3]
    );
    let file = outcome.encode();
    assert_eq!(Proofs::decode(&file).unwrap(), outcome.proofs);
    assert_eq!(Outcome::decode(&file).unwrap(), outcome);
}

#[test]
fn verifying_multiplies_unknowns_and_finds_arguments() {
    let code = function(|b, [x, y]| {
        b.assume(Below, x, int(100));
        b.assume(Below, y, int(100));
        let product = b.op(Mul, x, y);
        let next = b.op(Add, y, int(1));
        let larger = b.op(Mul, x, next);
        b.check(Le, product, larger);
        b.assume(Lt, x, y);
        b.assume(Lt, int(1), x);
        b.check(Ne, product, int(35));
    });
    let suspect = Verdict::Suspect {
        arguments: vec![5, 7],
        opaque: false,
    };
    let expected = if has_z3() {
        [Verdict::Proved, suspect]
    } else {
        [Verdict::NotAsked, Verdict::NotAsked]
    };
    assert_eq!(crate::verify(&code), expected);
}

#[test]
fn a_question_too_hard_for_the_step_limit_is_given_up() {
    let code = function(|b, sides: [_; 3]| {
        let [x, y, z] = sides.map(|side| {
            b.assume(Lt, int(0), side);
            b.assume(Lt, side, int(1_000_000));
            let square = b.op(Mul, side, side);
            b.op(Mul, square, side)
        });
        let sum = b.op(Add, x, y);
        b.check(Ne, sum, z);
    });
    let expected = if has_z3() {
        Verdict::GaveUp
    } else {
        Verdict::NotAsked
    };
    assert_eq!(crate::verify(&code), [expected]);
}
