//! Work grows in step with the input, and inputs past a limit are refused.

use crate::{check, codes};

fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(1 << 30)
            .spawn_scoped(scope, work)
            .unwrap()
            .join()
            .unwrap()
    })
}

fn codes_of(source: &str) -> String {
    on_large_stack(|| codes(&check(source)))
}

fn each(count: usize, separator: &str, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(separator)
}

fn assert_accepted(source: &str) {
    assert_eq!(codes_of(source), "");
}

#[test]
fn long_expressions_are_accepted() {
    assert_accepted(&format!(
        "fn f(x: Int) -> Int = {}",
        each(20_000, " + ", |_| "x".into())
    ));
    assert_accepted(&format!(
        "fn f(x: Int) -> Int = {} else 0",
        each(2_000, " else ", |n| format!("if x == {n} then {n}"))
    ));
    assert_accepted(&format!(
        "fn f() -> Int = [{}].len",
        each(100_000, ", ", |_| "none".into())
    ));
    assert_accepted(&format!(
        "fn f(x0: Int) -> Int = do\n{}\n  x0",
        each(20_000, "\n", |n| format!("  x{} = x{n}", n + 1))
    ));
}

#[test]
fn wide_declarations_are_accepted() {
    let fields = each(5_000, ", ", |n| format!("f{n}: Int"));
    let values = each(5_000, ", ", |n| format!("f{n}: r.f{n}"));
    assert_accepted(&format!(
        "type R = {{{fields}}}\nfn f(r: R) -> R = {{{values}}}"
    ));
    assert_accepted(&each(5_000, "\n", |n| {
        format!(
            "type T{n} = {{next: Opt[T{}], f: Int -> Int}}",
            (n + 1) % 5_000
        )
    }));
    assert_accepted(&format!(
        "{}\ntype A5000 = Int",
        each(5_000, "\n", |n| format!("type A{n} = A{}", n + 1))
    ));
}

/// Each of these would pass the limit on steps if its analysis were quadratic or worse.
#[test]
fn large_matches_are_analysed_within_the_limit() {
    let arms = |count, arm: &dyn Fn(usize) -> String| {
        each(count, "\n", |n| format!("| {} => {n}", arm(n)))
    };
    let variants = each(10_000, " | ", |n| format!("V{n}"));
    assert_accepted(&format!(
        "type S = {variants}\nfn f(s: S) -> Int = match s\n{}",
        arms(10_000, &|n| format!("V{n}"))
    ));
    let pairs = arms(10_000, &|n| format!("(V{n}, V{n})"));
    assert_accepted(&format!(
        "type S = {variants}\nfn f(s: S) -> Int = match (s, s)\n{pairs}\n| (_, _) => 0"
    ));
    let guarded = each(5_000, "\n", |n| format!("| other if c => 0\n| V{n} => 1"));
    let variants = each(5_000, " | ", |n| format!("V{n}"));
    assert_accepted(&format!(
        "type S = {variants}\nfn f(s: S, c: Bool) -> Int = match s\n{guarded}"
    ));
    let flags = each(80, ", ", |_| "Bool".into());
    let rest = each(80, ", ", |_| "_".into());
    let two_set = arms(40, &|n| {
        format!(
            "({})",
            each(80, ", ", |at| if at / 2 == n { "true" } else { "_" }.into())
        )
    });
    assert_accepted(&format!(
        "fn f(p: ({flags})) -> Int = match p\n{two_set}\n| ({rest}) => 0"
    ));
}

#[test]
fn types_that_double_are_refused() {
    let lets = each(100, "\n", |n| format!("  x{} = (x{n}, x{n})", n + 1));
    assert_eq!(
        codes_of(&format!(
            "fn f(x0: Int) -> Bool = do\n{lets}\n  x100 == x100"
        )),
        "E_LIMIT"
    );
    let vars = each(101, "\n", |n| format!("  var x{n} = none"));
    let later = each(100, "\n", |n| {
        format!("  x{n} := some((x{0}, x{0}))", n + 1)
    });
    assert_eq!(
        codes_of(&format!("fn f() -> Str = do\n{vars}\n{later}\n  x0.str")),
        "E_LIMIT"
    );
    let aliases = each(20, "\n", |n| format!("type A{} = (A{n}, A{n})", n + 1));
    assert_eq!(codes_of(&format!("type A0 = Int\n{aliases}")), "E_LIMIT");
}

#[test]
fn types_that_double_through_calls_are_refused() {
    let doubled = |times: usize| {
        let lets = each(times, "\n", |n| format!("  x{} = twin(x{n})", n + 1));
        let twin = "fn twin[T](x: T) -> (T, T) = (x, x)";
        format!("{twin}\nfn f(x0: Int) -> Str = do\n{lets}\n  x{times}.str")
    };
    assert_accepted(&doubled(11));
    assert_eq!(codes_of(&doubled(14)), "E_LIMIT");
    assert_eq!(codes_of(&doubled(100)), "E_LIMIT");
}

#[test]
fn a_deep_type_with_an_unknown_at_the_bottom_is_still_inferred() {
    let lets = each(30, "\n", |n| format!("  x{} = some(x{n})", n + 1));
    let assigning = |value: &str| {
        format!("fn f() -> Str = do\n  var x0 = none\n{lets}\n  x0 := {value}\n  x30.str")
    };
    assert_accepted(&assigning("some(1)"));
    assert_eq!(codes_of(&assigning("x30")), "E_TYPE_MISMATCH");
}
