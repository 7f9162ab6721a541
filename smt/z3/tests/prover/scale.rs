//! The prover's work grows in step with the size of a function.

use crate::build::{Builder, function, int, unit};
use sspur_ir::code::Binary::{Add, Eq, Le, Mul};
use sspur_ir::code::{Op, Stmt, Value};

type Shape = fn(&mut Builder, [Value; 2], i64);

fn long_sum(b: &mut Builder, [x, y]: [Value; 2], size: i64) {
    (0..size).fold(x, |sum, _| b.checked(Add, sum, y));
}

fn wide_switch(b: &mut Builder, [x, y]: [Value; 2], size: i64) {
    let result = b.value(Op::Copy(int(0)));
    let arm = |b: &mut Builder, n| {
        let product = b.checked(Mul, y, int(n));
        b.set(result, product);
    };
    let cases = (0..size)
        .map(|n| (vec![n], b.nested(|b| arm(b, n))))
        .collect();
    b.push(Stmt::Switch(x, cases));
}

fn guarded_arms(b: &mut Builder, [x, y]: [Value; 2], size: i64) {
    let result = b.value(Op::Copy(int(0)));
    b.block(|b, end| {
        for n in 0..size {
            let sum = b.checked(Add, y, int(n));
            let guard = b.op(Le, x, sum);
            b.when(guard, |b| {
                b.set(result, sum);
                b.push(Stmt::Break(end));
            });
        }
    });
}

fn else_ifs(b: &mut Builder, [x, y]: [Value; 2], size: i64) {
    if size > 0 {
        let condition = b.op(Eq, x, int(size * 2));
        let then = b.nested(|b| {
            let sum = b.checked(Add, y, int(size));
            b.set(y, sum);
        });
        let otherwise = b.nested(|b| else_ifs(b, [x, y], size - 1));
        b.push(Stmt::If(condition, then, otherwise));
    }
}

fn early_returns(b: &mut Builder, [x, y]: [Value; 2], size: i64) {
    if size > 0 {
        let sum = b.checked(Add, y, int(size));
        let condition = b.op(Eq, x, sum);
        let then = b.nested(|b| early_returns(b, [x, y], size - 1));
        b.push(Stmt::If(condition, then, vec![Stmt::Return(y)]));
    }
}

fn nested_loops(b: &mut Builder, [x, y]: [Value; 2], size: i64) {
    let index = b.value(Op::Copy(int(0)));
    b.until(index, x, |b| {
        let sum = b.checked(Add, y, index);
        b.set(y, sum);
        if size > 0 {
            nested_loops(b, [x, y], size - 1);
        }
        let next = b.op(Add, index, int(1));
        b.set(index, next);
    });
}

/// Counters belong to the process, so the measuring is done in one that runs no other test.
#[test]
fn work_is_linear_in_the_size_of_a_function() {
    const ALONE: &str = "SSPUR_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let ran = again
            .arg("work_is_linear")
            .env(ALONE, "1")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&ran.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    sspur_counters::enable();
    let work = |shape: Shape, size| {
        let total = || sspur_counters::totals().values().sum::<u64>();
        let before = total();
        sspur_smt::prove_by_intervals(&unit(function(|b, params| shape(b, params, size))));
        total() - before
    };
    let shapes: [Shape; 6] = [
        long_sum,
        wide_switch,
        guarded_arms,
        else_ifs,
        early_returns,
        nested_loops,
    ];
    let measure = move || shapes.map(|shape| (work(shape, 1_000), work(shape, 10_000)));
    let works = sspur_smt_z3::on_large_stack(measure).unwrap();
    for (shape, (small, large)) in works.iter().enumerate() {
        assert!(
            *small > 1_000 && *large <= small * 11,
            "shape {shape}: {small}, then {large}"
        );
    }
}
