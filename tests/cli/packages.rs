//! What packages and modules see of each other, and whose diagnostics are shown.

use crate::sandbox::{HELLO, Sandbox};

#[test]
fn a_dependent_reaches_a_public_module_and_no_other() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(
        "geo",
        "geo",
        "core = 'core'\nshapes = { path = 'shapes', public = true }",
        "",
    );
    sandbox.package("geo/core", "core", "", "pub fn two() -> Int = 2\n");
    sandbox.package(
        "geo/shapes",
        "shapes",
        "core = '../core'",
        "pub fn side(n: Int) -> Int = n * core.two()\n",
    );
    sandbox.package(
        "app",
        "app",
        "geo = '../geo'",
        "use geo.shapes.{side}\nfn main() -> Unit ! log\n= log(\"{side(4)}\")\n",
    );
    assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "8\n");
    sandbox.edit("geo/sspur.toml", ", public = true", "");
    sandbox.sspur_in("app", "run").fails(1, "E_PKG_");
}

#[test]
fn a_file_takes_the_dependencies_of_the_nearest_manifest() {
    let sandbox = Sandbox::with(&[(
        "app/tools/x.ssp",
        "fn main() -> Unit ! log\n= log(\"{lib.f()}\")\n",
    )]);
    sandbox.package("lib", "lib", "", "pub fn f() -> Int = 5\n");
    sandbox.package("app", "app", "lib = '../lib'", HELLO);
    assert_eq!(sandbox.sspur("run app/tools/x.ssp").ok().stdout, "5\n");
    assert_eq!(sandbox.sspur_in("app/tools", "run").ok().stdout, "hello\n");
}

#[test]
fn a_modules_errors_are_all_shown_by_path_and_a_dependencys_first_eight_by_name() {
    let errors: String = (0..10)
        .map(|n| format!("fn f{n}() -> Int = nothing\n"))
        .collect();
    let sandbox = Sandbox::with(&[]);
    sandbox.package("outside", "outside", "", &errors);
    sandbox.package("app/inside", "inside", "", &errors);
    sandbox.package(
        "app",
        "app",
        "inside = 'inside'\noutside = '../outside'",
        HELLO,
    );
    let stderr = sandbox
        .sspur_in("app", "check")
        .fails(1, "\noutside:8:18 E_UNKNOWN_NAME")
        .stderr;
    assert_eq!(
        [
            stderr.matches("inside/lib.ssp:").count(),
            stderr.matches("\noutside:").count()
        ],
        [10, 8]
    );
    let json = sandbox.sspur_in("app", "check --json").stdout;
    assert!(
        json.lines().next().unwrap().ends_with("inside/lib.ssp\"}"),
        "{json}"
    );
}

#[test]
fn check_all_adds_the_warnings_and_definitions_of_modules() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("outside", "outside", "", "fn f() -> Int ! log\n= 1\n");
    sandbox.package("app/inside", "inside", "", "fn f() -> Int ! log\n= 1\n");
    sandbox.package(
        "app",
        "app",
        "inside = 'inside'\noutside = '../outside'",
        HELLO,
    );
    let own = sandbox.sspur_in("app", "check").ok();
    assert_eq!((&*own.stdout, &*own.stderr), ("ok 1 definitions\n", ""));
    let all = sandbox.sspur_in("app", "check --all").ok();
    assert_eq!(
        (&*all.stdout, all.stderr.matches("W_EFFECT_UNUSED").count()),
        ("ok 2 definitions\n", 1)
    );
}

#[test]
fn sixty_layers_of_diamonds_visit_each_package_once() {
    let sandbox = Sandbox::with(&[]);
    let deps = |layer: usize| format!("a{layer} = '../a{layer}'\nb{layer} = '../b{layer}'");
    for name in ["a0", "b0"] {
        sandbox.package(name, name, "", "pub fn f() -> Int = 1\n");
    }
    for layer in 1..=60 {
        for name in [format!("a{layer}"), format!("b{layer}")] {
            sandbox.package(
                &name,
                &name,
                &deps(layer - 1),
                &format!("pub fn f() -> Int = a{0}.f() - b{0}.f()\n", layer - 1),
            );
        }
    }
    let ran = sandbox.stats("a60", "graph dump --after reach");
    assert_eq!(
        ["packages.manifests", "packages.checked", "packages.edges"].map(|name| ran.count(name)),
        [121, 121, 238]
    );
}
