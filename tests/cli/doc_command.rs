//! `sspur doc`.

use crate::sandbox::Sandbox;

const UNITS: &str = "\
// A length.
pub type Len = {
  // In millimetres.
  mm: Int,
}

pub type LenErr = Blank | NotNumber{text: Str}

/// So many centimetres.
///
/// It is exact.
pub fn cm(n: Int) -> Len
  pre n >= 0
= {mm: scale(n)}

// Not for others.
fn scale(n: Int) -> Int = n * 10

pub trait Weighed
  // How heavy it is.
  fn grams(x: Self) -> Int

pub impl Weighed for Len
  fn grams(l: Len) -> Int = l.mm
";

/// `app` has the module `core`, and depends on `units`.
fn packages() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("units", "units", "", UNITS);
    sandbox.package(
        "app/core",
        "core",
        "",
        "// Inside.\nfn inner() -> Int = 1\n",
    );
    let source = "// Twice as much.\nfn double(n: Int) -> Int = n * wrong\n\neffect tick() -> Int\n\ntest t = true\n";
    sandbox.package("app", "app", "core = 'core'\nunits = '../units'", source);
    sandbox
}

fn doc(sandbox: &Sandbox, folder: &str, words: &str) -> String {
    let top = sandbox.path("").canonicalize().unwrap();
    let ran = sandbox.sspur_in(folder, &format!("doc {words}")).ok();
    ran.stdout.replace(&format!("{}/", top.display()), "")
}

#[test]
fn a_built_in_is_found_with_or_without_its_type_and_outside_any_package() {
    let sandbox = Sandbox::with(&[]);
    let doc = |words| doc(&sandbox, "", words);
    let take = "fn Str.take(n: Int) -> Str\n    The first `n` characters, or all of them if there are fewer.\n";
    assert_eq!(doc("Str.take"), take);
    assert!(doc("take").contains(take) && doc(".take").contains("fn List[A].take("));
    assert!(doc("Str").starts_with("type Str\n    Text") && doc("Str").contains(take));
    assert!(doc("json").contains("namespace json\n") && doc("json").contains(&doc("json.decode")));
    assert!(doc("log").starts_with("fn log(") && doc("log").contains("effect log\n"));
    assert!(doc("Ratio").contains("Ratio.num: BigInt") && doc("Int.str") == doc("str"));
    assert!(
        doc("Response").contains("Response.status: Int")
            && doc("HttpErr").contains(&doc("Timeout"))
    );
    assert!(doc("").contains("read_file") && doc("").starts_with("Built-in types:\n    Int F64"));
}

#[test]
fn definitions_of_the_package_and_its_dependencies_come_with_their_comments() {
    let sandbox = packages();
    let doc = |words| doc(&sandbox, "app", words);
    let names = "double tick cm core.inner Len Len.mm units.NotNumber Weighed units".split(' ');
    let shown = names.map(|name| format!("$ sspur doc {name}\n{}\n", doc(name)));
    insta::assert_snapshot!(String::from_iter(shown));
    assert_eq!(doc("units.cm"), doc("cm"));
    let overview = doc("");
    let (own, _) = overview.split_once("Built-in types").unwrap();
    assert_eq!(
        own,
        "package app 0.0.0\n\nfn double(n: Int) -> Int\n    Twice as much.\n\neffect tick() -> Int\n\nDependencies:\n    core units\n\n"
    );
}

#[test]
fn a_lone_file_may_be_named_before_or_after_the_name() {
    let sandbox = Sandbox::with(&[("a.ssp", "\u{feff}// Unity.\r\nfn unity() -> Int\r\n= 1")]);
    for words in ["unity a.ssp", "a.ssp unity"] {
        assert_eq!(
            doc(&sandbox, "", words),
            "fn unity() -> Int\n    Unity.\n    (a.ssp:2)\n"
        );
    }
    assert!(doc(&sandbox, "", "a.ssp").starts_with("file a.ssp\n\nfn unity"));
    sandbox.sspur("doc unity b.ssp").fails(2, "b.ssp");
}

#[test]
fn a_name_that_is_not_found_is_an_error_with_advice() {
    let sandbox = packages();
    for (name, message) in [
        ("duoble", "did you mean 'double'?"),
        ("Str.spilt", "did you mean 'Str.split'?"),
        ("units.LenEr", "did you mean 'units.LenErr'?"),
        (
            "Int.split",
            "nothing is named 'Int.split'; 'sspur doc' lists",
        ),
        ("units.scale", "'units.scale' is private to units"),
    ] {
        sandbox
            .sspur_in("app", &format!("doc {name}"))
            .fails(1, message);
    }
}

#[test]
fn a_broken_package_is_reported_and_the_built_ins_are_still_shown() {
    let sandbox = packages();
    sandbox.write("app/lib.ssp", "fn take(\n");
    let doc = |words| sandbox.sspur_in("app", words);
    let ran = doc("doc take").ok();
    assert!(ran.stdout.contains("Str.take") && ran.stderr.contains("E_PARSE"));
    doc("doc").fails(1, "E_PARSE");
    sandbox.write("app/sspur.toml", "[package");
    assert!(doc("doc take").ok().stderr.contains("was not searched"));
    doc("doc cm").fails(1, "sspur.toml");
}
