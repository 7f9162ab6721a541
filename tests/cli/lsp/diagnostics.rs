//! The diagnostics that the server publishes, and its life from start to exit.

use super::*;

#[test]
fn an_unsaved_edit_gives_errors_to_the_modules_that_it_breaks_until_the_file_is_closed() {
    let mut editor = Editor::new(studio(), &[SHAPES_FILE]);
    assert_eq!(editor.problems(), [""; 0]);
    editor.replace(SHAPES_FILE, "scale: Int)", "scale: Int, more: Int)");
    assert_eq!(
        editor.problems(),
        ["studio/paint/lib.ssp:4 shapes.area(shape, 2) E_ARITY"]
    );
    let published = &editor.client.published[&uri(&editor.sandbox.path(PAINT_FILE))];
    let label = &published["diagnostics"][0]["relatedInformation"][0]["location"];
    assert_eq!(editor.shown(label), "studio/shapes/lib.ssp:17 area");
    editor.open(MAIN_FILE, MAIN);
    editor.close(SHAPES_FILE);
    assert_eq!(editor.problems(), [""; 0]);
}

#[test]
fn editing_a_body_rechecks_one_package_and_so_does_mending_a_syntax_error() {
    let mut editor = Editor::new(studio(), &[SHAPES_FILE]);
    let mut checked = editor.settle();
    for (old, new, packages) in [
        ("Dot => 0", "Dot => 1", 1),
        ("Dot => 1", "Dot => (", 1),
        ("Dot => (", "Dot => 2", 1),
        ("fn hidden", "pub fn hidden", 3),
    ] {
        editor.replace(SHAPES_FILE, old, new);
        let before = std::mem::replace(&mut checked, editor.settle());
        assert_eq!(checked - before, packages, "{new}");
    }
    editor.sandbox.write(SHAPES_FILE, editor.text(SHAPES_FILE));
    assert_eq!(editor.settle(), checked, "saving rechecks nothing");
}

#[test]
fn diagnostics_come_unasked_with_the_version_and_in_utf16_columns() {
    let mut editor = Editor::lone("fn f() -> Str\r\n= \"é🦀\" + nope\r\n");
    let found = editor
        .client
        .diagnostics(&editor.sandbox.path("a.ssp"), 1)
        .unwrap();
    assert_eq!(
        found[0]["range"]["start"],
        json!({ "line": 1, "character": 10 })
    );
    editor.replace("a.ssp", "nope", "\"\"");
    let found = editor
        .client
        .diagnostics(&editor.sandbox.path("a.ssp"), 2)
        .unwrap();
    assert_eq!(*found, json!([]));
}

#[test]
fn a_saved_byte_order_mark_moves_no_position() {
    let sandbox = studio();
    sandbox.write(PAINT_FILE, "\u{feff}pub fn cost() -> Int = nope\r\n");
    let mut editor = Editor::new(sandbox, &[MAIN_FILE]);
    assert_eq!(
        editor.problems(),
        ["studio/paint/lib.ssp:1 nope E_UNKNOWN_NAME"]
    );
    let found = editor.ask("definition", MAIN_FILE, "paint.^cost");
    assert_eq!(editor.shown(&found), "studio/paint/lib.ssp:1 cost");
}

#[test]
fn changes_on_disk_to_sources_and_manifests_are_noticed() {
    let mut editor = Editor::new(studio(), &[PAINT_FILE]);
    editor.settle();
    editor.sandbox.edit(SHAPES_FILE, "pub fn area", "fn area");
    assert_eq!(
        editor.problems()[0],
        "studio/paint/lib.ssp:4 shapes.area(shape, 2) E_PKG_PRIVATE"
    );
    editor.sandbox.write(SHAPES_FILE, SHAPES);
    editor
        .sandbox
        .edit("studio/paint/sspur.toml", "../shapes", "../gone");
    assert_eq!(editor.problems(), ["studio/paint/lib.ssp:1  E_PACKAGE"]);
    editor
        .sandbox
        .edit("studio/paint/sspur.toml", "../gone", "../shapes");
    assert_eq!(editor.problems(), [""; 0]);
}

#[test]
fn a_file_that_was_never_saved_has_the_dependencies_of_the_manifest_above_it() {
    let mut editor = Editor::new(studio(), &[]);
    editor.open("studio/new/try.ssp", "fn f() -> Str\n= shapes.origin().x\n");
    assert_eq!(
        editor.problems(),
        ["studio/new/try.ssp:2 shapes.origin().x E_TYPE_MISMATCH"]
    );
}

#[test]
fn a_file_opened_through_a_link_is_answered_under_that_name() {
    let sandbox = studio();
    std::os::unix::fs::symlink("studio", sandbox.path("link")).unwrap();
    let mut editor = Editor::new(sandbox, &["link/paint/lib.ssp"]);
    editor.replace("link/paint/lib.ssp", "2))", "true))");
    assert_eq!(
        editor.problems(),
        ["link/paint/lib.ssp:4 true E_TYPE_MISMATCH"]
    );
}

#[test]
fn a_conversion_is_reported_until_z3_can_show_that_it_is_safe() {
    let mut editor = Editor::lone("fn f(x: F64) -> Int\n= x.round\n");
    assert_eq!(editor.problems(), ["a.ssp:2 x.round W_CONVERSION_MAY_TRAP"]);
    editor.replace(
        "a.ssp",
        "x.round",
        "if x > 0.0 and x < 9.0 then x.round else 0",
    );
    assert_eq!(editor.problems(), [""; 0]);
}

#[test]
fn bad_requests_are_refused_and_the_exit_status_tells_whether_there_was_a_shutdown() {
    let mut editor = Editor::lone("");
    assert!(
        editor
            .send("codeLens", editor.about("a.ssp"))
            .unwrap_err()
            .contains("not offered")
    );
    assert!(
        editor
            .send("hover", editor.about("a.ssp"))
            .unwrap_err()
            .contains("position")
    );
    assert_eq!(
        editor.send("documentSymbol", editor.about("other.ssp")),
        Ok(Value::Null)
    );
    editor.client.request("shutdown", Value::Null).unwrap();
    assert_eq!(editor.client.exit().unwrap().code(), Some(0));
    assert_eq!(Editor::lone("").client.exit().unwrap().code(), Some(1));
}
