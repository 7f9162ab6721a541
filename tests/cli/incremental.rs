//! How little a build does again, by its counters, on a small version of the benchmark's package.

use crate::sandbox::{Ran, Sandbox, has_tool};
use sspur_bench::big::{BigPackage, Options};

pub fn big_package(sandbox: &Sandbox) -> BigPackage {
    let package = BigPackage::generate(Options {
        modules: 3,
        ..Options::default()
    })
    .unwrap();
    package.write(&sandbox.path("")).unwrap();
    package
}

/// A library of two hashed units, where only `caller` uses `tiny`, and a program that uses it.
fn library(sandbox: &Sandbox) {
    let mut source = String::from(
        "pub fn tiny(x: Int) -> Int = x + 1\npub fn caller(x: Int) -> Int = tiny(x) * 2\n",
    );
    source.extend((0..40).map(|n| format!("pub fn f{n}(x: Int) -> Int = x * {n}\n")));
    sandbox.package("lib", "lib", "", &source);
    sandbox.package(
        "app",
        "app",
        "lib = '../lib'",
        "fn other() -> Int = lib.f7(1)\nfn main() -> Unit ! log\n= log(\"{lib.tiny(other())}\")\n",
    );
}

#[test]
fn the_big_package_passes_its_tests_and_its_dependent_prints_the_models_value() {
    for sandbox in Sandbox::each_generator(&[]) {
        let package = big_package(&sandbox);
        let passed = format!("{} passed, 0 failed\n", package.tests());
        let cold = sandbox.stats("big", "test --all");
        assert_eq!(cold.stdout, passed);
        assert!(
            cold.count("functions.compiled") < cold.count("functions.total") / 2,
            "narrowing leaves most out"
        );
        assert_eq!(
            sandbox.sspur_in("app", "run").ok().stdout,
            package.expected_output()
        );

        package.edit(&sandbox.path(""), 1).unwrap();
        let edited = sandbox.stats("big", "test --all");
        assert_eq!(
            (edited.count("packages.checked"), &edited.stdout),
            (1, &passed)
        );
        assert!((1..cold.objects()).contains(&edited.objects()));
    }
}

#[test]
fn a_second_build_runs_no_node_and_a_new_comment_only_links() {
    for sandbox in Sandbox::each_generator(&[]) {
        library(&sandbox);
        assert!(sandbox.stats("app", "build").count("nodes.run") > 0);
        let second = sandbox.stats("app", "build");
        assert_eq!(
            [
                second.count("nodes.run"),
                second.count("packages.checked"),
                second.count("processes")
            ],
            [0; 3]
        );
        sandbox.edit("lib/lib.ssp", "pub fn", "// A comment.\npub fn");
        let commented = sandbox.stats("app", "build");
        assert_eq!(
            [
                commented.count("nodes.run"),
                commented.count("nodes.run.link"),
                commented.count("packages.checked")
            ],
            [1, 1, 1]
        );
    }
}

#[test]
fn a_body_edit_compiles_only_the_units_that_hold_or_copy_the_function() {
    for sandbox in Sandbox::each_generator(&[]) {
        library(&sandbox);
        sandbox.sspur_in("app", "build").ok();
        let plan: serde_json::Value = serde_json::from_str(
            &sandbox
                .sspur_in("app", "graph dump --after reach --format json")
                .stdout,
        )
        .unwrap();
        let units = plan["nodes"].as_array().unwrap();
        let has_tiny = |list: &serde_json::Value| {
            list.as_array()
                .is_some_and(|list| list.contains(&"lib.tiny".into()))
        };
        let affected = units
            .iter()
            .filter(|unit| has_tiny(&unit["members"]) || has_tiny(&unit["copies"]))
            .count();
        assert!((2..units.len()).contains(&affected));

        sandbox.edit("lib/lib.ssp", "x + 1", "x + 2");
        let edited = sandbox.stats("app", "build");
        assert_eq!(
            [edited.count("packages.checked"), edited.objects()],
            [1, affected]
        );
        assert_eq!(
            Ran::of(&mut sandbox.program(sandbox.path("app/app"))).stdout,
            "9\n"
        );
    }
}

#[test]
fn a_changed_signature_rechecks_every_package_that_reaches_it() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(
        "a",
        "a",
        "",
        "pub type P = {x: Int}\npub fn make() -> P = {x: 1}\n",
    );
    sandbox.package("b", "b", "a = '../a'", "pub fn get() -> a.P = a.make()\n");
    sandbox.package(
        "c",
        "c",
        "b = '../b'",
        "fn main() -> Unit ! log\n= log(\"{b.get().x}\")\n",
    );
    assert_eq!(sandbox.sspur_in("c", "run").ok().stdout, "1\n");
    sandbox.write(
        "a/lib.ssp",
        "pub type P = {w: Int, x: Int}\npub fn make() -> P = {w: 5, x: 2}\n",
    );
    let edited = sandbox.stats("c", "run");
    assert_eq!(
        (&*edited.stdout, edited.count("packages.checked")),
        ("2\n", 3)
    );
}

#[test]
fn after_a_library_is_built_its_dependent_compiles_only_its_own_functions() {
    for sandbox in Sandbox::each_generator(&[]) {
        library(&sandbox);
        assert_eq!(
            sandbox.stats("lib", "build").count("functions.compiled"),
            42
        );
        let run = sandbox.stats("app", "run");
        assert_eq!(
            (
                &*run.stdout,
                run.count("functions.compiled"),
                run.count("packages.checked")
            ),
            ("8\n", 2, 1)
        );

        sandbox.empty_store();
        assert_eq!(sandbox.stats("app", "run").count("functions.compiled"), 4);
        assert_eq!(
            sandbox.stats("lib", "build").count("functions.compiled"),
            42
        );
    }
}

#[test]
fn the_counters_agree_with_a_compiler_that_logs_its_calls() {
    let sandbox = Sandbox::with(&[]).in_tier("full");
    library(&sandbox);
    let real = if has_tool("clang") { "clang" } else { "cc" };
    let wrapper = sandbox.script(
        "logging-cc",
        &format!("echo \"$@\" >> \"$0.log\"\nexec {real} \"$@\""),
    );
    let build = || {
        sandbox.write("logging-cc.log", "");
        let counted = sandbox
            .counted(sandbox.command("app", "build").env("CC", &wrapper))
            .ok()
            .count("nodes.run.compile");
        let logged = sandbox
            .text("logging-cc.log")
            .split_whitespace()
            .filter(|word| word.ends_with(".c"))
            .count();
        assert_eq!(counted, logged);
        logged
    };
    let cold = build();
    assert_eq!(build(), 0);
    sandbox.edit("app/lib.ssp", "{lib", "={lib");
    assert!(cold >= 4 && build() == 1);
}
