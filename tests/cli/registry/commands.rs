//! `add`, `search`, `source`, `init` and `new`.

use super::{app, manifest};
use crate::deps::commit;
use crate::sandbox::{Sandbox, has_tool};
use serde_json::json;

#[test]
fn add_writes_one_line_and_leaves_the_rest_as_it_was_saved() {
    let sandbox = app("", "");
    sandbox.package("old", "old", "", "");
    for (name, version) in [
        ("units", "0.3.1"),
        ("units", "0.3.4"),
        ("north/units", "1.0.2"),
    ] {
        sandbox.publish(name, version, &[]);
    }
    let (head, tail) = (
        "\u{feff}# Mine\r\n[dependencies]\r\nold   = '../old' # kept\r\n",
        "\r\n[package]\nname\t= 'app'",
    );
    sandbox.write("app/sspur.toml", format!("{head}{tail}"));
    for (spec, version, requirement) in [
        ("units", "0.3.4", "^0.3.4"),
        ("units@0.3.1", "0.3.1", "=0.3.1"),
        ("units@~0.3", "0.3.4", "~0.3"),
    ] {
        let said = format!("added units {version} #hhhhhhhhhhhh (registry {requirement}): id\n");
        assert_eq!(sandbox.says(&format!("add {spec}")), said);
        let line = format!("units = {{ version = \"{requirement}\" }}\r\n");
        assert_eq!(
            sandbox.text("app/sspur.toml"),
            format!("{head}{line}{tail}")
        );
    }
    sandbox.sspur_in("app", "add north/units").fails(
        1,
        "the key units is taken (by units); add north/units under",
    );
    assert_eq!(
        sandbox.says("add north/units --as len"),
        "added len 1.0.2 #hhhhhhhhhhhh (registry north/units ^1.0.2): id\n"
    );
    assert!(
        sandbox
            .text("app/sspur.toml")
            .contains("len = { package = \"north/units\", version = \"^1.0.2\" }\r\n")
    );
}

#[test]
fn an_add_that_fails_changes_nothing() {
    let sandbox = app("units = { version = '1' }", "");
    sandbox.publish("units", "1.0.0", &[]);
    sandbox.says("deps fetch");
    sandbox.publish("units", "1.1.0", &[]);
    sandbox.publish("charts", "1.0.0", &[("units", "1.1")]);
    sandbox.publish_files(
        "broken",
        "1.0.0",
        &[
            ("lib.ssp", "pub fn f() -> Int = \"\"\n"),
            ("sspur.toml", &manifest("broken", "")),
        ],
    );
    let files = || ["app/sspur.toml", "app/sspur.pins"].map(|file| sandbox.text(file));
    let before = files();
    for (spec, message) in [
        ("absent", "E_DEP no package absent"),
        ("units@new", "is no version requirement"),
        ("units@9", "E_DEP_CONFLICT"),
        (
            "charts",
            "units is pinned at 1.0.0, but app needs units 1, charts 1.0.0 needs units 1.1",
        ),
        ("broken", "E_TYPE_MISMATCH"),
        ("units --as len", "already a dependency under another name"),
    ] {
        sandbox
            .sspur_in("app", &format!("add {spec}"))
            .fails(1, message);
        assert_eq!(files(), before);
    }
}

#[test]
fn after_init_a_path_or_a_repository_is_added_as_the_manifest_must_spell_it() {
    let sandbox = Sandbox::with(&[("app/notes/empty", "")]);
    sandbox.says("init --pkg app");
    sandbox
        .sspur_in("app", "init --pkg other")
        .fails(1, "already");
    sandbox.sspur("new --lib words").ok();
    sandbox.sspur_in("app/notes", "add ../../words").ok();
    let text = "[package]\nname = \"app\"\nversion = \"0.1.0\"\n\n[deps]\nwords = { path = \"../words\" }\n";
    assert_eq!(sandbox.text("app/sspur.toml"), text);
    if has_tool("git") {
        let first = commit(&sandbox, "pub fn first() -> Int = 1\n");
        commit(&sandbox, "pub fn second() -> Int = 2\n");
        assert!(
            sandbox
                .says(&format!("add ../units@{first}"))
                .ends_with("): first\n")
        );
        let url = format!("file://{}", sandbox.path("units").display());
        let added = crate::sandbox::Ran::of(sandbox.command("app", "add").arg(&url)).ok();
        assert!(added.stdout.ends_with("): second\n"));
        assert_eq!(
            sandbox.text("app/sspur.toml"),
            format!("{text}units = {{ git = \"{url}\" }}\n")
        );
    }
}

#[test]
fn a_new_module_is_listed_and_can_be_called_at_once() {
    let sandbox = app("", "{words.greeting(1.str)}");
    sandbox.edit(
        "app/lib.ssp",
        "\"{words.greeting(1.str)}\"",
        "words.greeting(\"Bo\")",
    );
    sandbox.says("new --module parts/words");
    assert_eq!(sandbox.says("run"), "Hello, Bo!\n");
    sandbox.sspur_in("app/parts/words", "test").ok();
    sandbox
        .sspur_in("app", "new --module words")
        .fails(1, "is a dependency already");
    sandbox
        .sspur_in("app", "new --module ../away")
        .fails(1, "inside its package");
    assert!(!sandbox.path("app/words").exists() && !sandbox.path("away").exists());
}

#[test]
fn search_puts_an_exact_name_first_and_source_keeps_to_an_empty_folder() {
    let sandbox = app("", "");
    sandbox.publish("north/units", "1.0.2", &[]);
    let packages = json!([
        {"name": "charts", "description": "With UNITS\u{1b}", "latest": null},
        {"name": "digits", "description": "Numbers", "latest": "1.0.0"},
        {"name": "north/units", "description": "Metric", "latest": "1.0.2"},
        {"name": "units", "description": "Lengths", "latest": "0.3.4"},
    ]);
    sandbox.write(
        "index/index.json",
        json!({"schema": 1, "packages": packages}).to_string(),
    );
    assert_eq!(
        sandbox.says("search Units"),
        "units                    0.3.4      Lengths\nnorth/units              1.0.2      Metric\ncharts                   yanked     With UNITS \n"
    );
    assert_eq!(sandbox.says("search --json"), format!("{packages}\n"));
    sandbox.sspur("source north/units@^1").ok();
    assert!(sandbox.text("north-units-1.0.2/lib.ssp").contains("1.0.2"));
    sandbox
        .sspur("source north/units app")
        .fails(1, "exists already");
    sandbox.edit("index/index.json", "\"schema\":1", "\"schema\":2");
    sandbox.sspur("search").fails(1, "schema 2");
}
