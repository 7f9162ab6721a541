//! Runs the programs of `tests/language`, with each code generator and with `--debug`.
//!
//! Every test in them must pass, except one below a line `// FAIL reason`, which must fail for
//! just that reason.

use crate::sandbox::{GENERATORS, Ran, Sandbox};

fn expected_report(source: &str) -> String {
    let lines: Vec<_> = source.lines().collect();
    let failures: Vec<_> = lines
        .windows(2)
        .filter_map(|pair| {
            let reason = pair[0].strip_prefix("// FAIL ")?;
            let name = pair[1].split(' ').nth(1)?;
            Some(format!("FAIL  {name}: {reason}\n"))
        })
        .collect();
    let is_test = |line: &&&str| line.starts_with("test ") || line.trim_start().starts_with("ex ");
    let passed = lines.iter().filter(is_test).count() - failures.len();
    format!(
        "{}{passed} passed, {} failed\n",
        failures.concat(),
        failures.len()
    )
}

fn run(source: &str) {
    run_in(&Sandbox::with(&[]), source);
}

fn run_in(sandbox: &Sandbox, source: &str) {
    sandbox.write("program.ssp", source);
    let [fast, full] = GENERATORS.map(|tier| {
        (
            tier,
            sandbox.sspur(&format!("test program.ssp --tier {tier}")),
        )
    });
    let plain = Ran::of(
        sandbox
            .command("", "test program.ssp --debug")
            .env("SSPUR_SMT", "off"),
    );
    for (mode, ran) in [fast, full, ("debug", plain)] {
        assert_eq!(
            ran.stdout,
            expected_report(source),
            "{mode}: {}",
            ran.stderr
        );
    }
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run(include_str!(concat!("../language/", stringify!($name), ".ssp")));
        }
    )*};
}

programs!(spelling expressions traps in_place effects traits corners arithmetic);
programs!(refinements descriptors aliases);
programs!(streams long_text);
programs!(instances small_objects);
programs!(std_values std_numbers std_text std_collections std_json std_exact);
programs!(std_time std_random std_system std_traps);
programs!(std_crypto std_compression std_csv std_calendar std_children std_containers std_names);

#[test]
fn packages() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(
        "units",
        "units",
        "",
        include_str!("../language/packages/units.ssp"),
    );
    sandbox.package(".", "app", "units = \"units\"", "");
    run_in(&sandbox, include_str!("../language/packages/app.ssp"));
}

#[test]
fn a_file_as_editors_save_it_runs_alike() {
    let source = include_str!("../language/spelling.ssp").trim_end();
    run(&format!(
        "\u{feff}{}",
        source.replace("\n  ", "\n\t").replace('\n', "\r\n")
    ));
}

#[test]
fn long_sums_chains_and_lists_compile() {
    let each = |count, separator, part: fn(usize) -> String| {
        (0..count).map(part).collect::<Vec<_>>().join(separator)
    };
    let source = format!(
        "fn sum(x: Int) -> Int = {}\n\
         fn chain(x: Int) -> Int = {} else -1\n\
         fn list() -> List[Int] = [{}]\n\
         test all = (sum(2), chain(1999), list()[99999]) == (40000, 3998, 99999)\n",
        each(20_000, " + ", |_| "x".into()),
        each(2_000, " else ", |n| format!("if x == {n} then {}", n * 2)),
        each(100_000, ", ", |n| n.to_string()),
    );
    let sandbox = Sandbox::with(&[("program.ssp", &source)]);
    assert_eq!(
        sandbox.sspur("test program.ssp").ok().stdout,
        "1 passed, 0 failed\n"
    );
}

#[test]
fn a_wide_record_is_copied_and_checked_by_with() {
    let each = |part: fn(usize) -> String| (0..100).map(part).collect::<Vec<_>>().join(", ");
    run(&format!(
        "type Wide = {{{}, last: F64}}\n\
         fn wide() -> Wide = {{{}, last: 0.5}}\n\
         test changes_one_field = do\n  \
           before = wide()\n  \
           after = before with f0 := 7, f99 := 8, last := 1.5\n  \
           (before.f0, after.f0, after.f50, after.f99, after.last) == (0, 7, 50, 8, 1.5)\n\
         // FAIL contract violated: field 'f70' of Wide where _ >= 0 (value = -1)\n\
         test checks_it = (wide() with f70 := -1).f0 == 0\n",
        each(|n| format!("f{n}: Int where _ >= 0")),
        each(|n| format!("f{n}: {n}")),
    ));
}

#[test]
fn nesting_past_the_limit_is_a_diagnostic() {
    let source = format!(
        "test deep = {}true{}\n",
        "(".repeat(200_000),
        ")".repeat(200_000)
    );
    Sandbox::with(&[("program.ssp", &source)])
        .sspur("check program.ssp")
        .fails(1, "program.ssp:1:");
}

#[test]
fn examples_run_first_unless_their_function_has_bounds() {
    let source = "test a = true\n\
                  fn bounded[T: Ord](x: T)\n  ex true\n= ()\n\
                  test b = true\n\
                  fn plain[T](x: T)\n  ex true\n= ()\n";
    let sandbox = Sandbox::with(&[("program.ssp", source)]);
    assert_eq!(
        sandbox.sspur("test program.ssp --full").ok().stdout,
        "pass  plain.ex1\npass  a\npass  bounded.ex1\npass  b\n4 passed, 0 failed\n"
    );
}
