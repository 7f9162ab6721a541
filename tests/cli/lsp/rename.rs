//! Renames either keep what a program means, or say why they cannot.

use super::*;

impl Editor {
    /// The files that the rename changes, with their new texts.
    fn rename(&mut self, mut at: Value, new: &str) -> Result<Vec<(String, String)>, String> {
        at["newName"] = json!(new);
        let edit = self.send("rename", at)?;
        let changes = edit["changes"].as_object().unwrap().iter();
        let files = changes.map(|(uri, edits)| (self.file(uri), edits));
        Ok(files
            .map(|(file, edits)| (file.clone(), edited(&self.text(&file), edits)))
            .collect())
    }
}

#[test]
fn renaming_every_name_in_turn_leaves_a_program_that_prints_the_same() {
    let mut editor = Editor::new(studio(), &[MAIN_FILE]);
    let printed = editor.sandbox.sspur_in("studio", "run").ok().stdout;
    let mut kept = std::collections::BTreeSet::new();
    for file in [MAIN_FILE, PAINT_FILE, SHAPES_FILE] {
        editor.open(file, &editor.text(file));
        let mut end = 0;
        while let Some(start) = editor.text(file)[end..].find(|it: char| it.is_ascii_alphabetic()) {
            let (text, start) = (editor.text(file), end + start);
            let word = text[start..]
                .split(|it: char| !it.is_ascii_alphanumeric())
                .next()
                .unwrap();
            end = start + word.len();
            let at = editor.at_offset(file, start);
            if word.ends_with('2') || editor.send("prepareRename", at.clone()) == Ok(Value::Null) {
                continue;
            }
            let Ok(changed) = editor.rename(at, &format!("{word}2")) else {
                kept.insert(word.to_string());
                continue;
            };
            for (file, text) in changed {
                editor.sandbox.write(&file, &text);
                if editor.texts.contains_key(&file) {
                    editor.change(&file, 0..editor.text(&file).len(), &text);
                }
            }
            end = start;
        }
    }
    let expected = "Int List Opt Unit first log main map paint r resume shapes sum";
    assert_eq!(Vec::from_iter(kept).join(" "), expected);
    assert!(
        editor
            .text(SHAPES_FILE)
            .contains("Ring2{radius2: radius2} | Disc2{radius2: radius2}")
    );
    assert_eq!(
        editor.sandbox.sspur_in("studio", "run").ok().stdout,
        printed
    );
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused_with_its_reason() {
    let mut editor = Editor::lone("");
    for (source, new, reason) in [
        (
            "fn f(a: Int) -> Int\n= [1].map(^b => a + b).sum",
            "a",
            "mean something else",
        ),
        (
            "fn f(^a: Int) -> Int\n  post r > a\n= a + 1",
            "r",
            "mean something else",
        ),
        (
            "fn ^f(s: Str) -> Int = 1\nfn g() -> Int = \"\".len",
            "len",
            "mean something else",
        ),
        (
            "fn ^f(n: Int) -> Str = \"\"\nfn g() -> Str = 1.str",
            "str",
            "mean something else",
        ),
        (
            "fn f[^T](a: T, n: Int) -> T = a",
            "Int",
            "mean something else",
        ),
        (
            "type ^A = {n: Int}\nfn f(t: Time) = ()",
            "Time",
            "mean something else",
        ),
        ("type A = {^a: Int, b: Int}", "b", "would have an error"),
        ("fn ^f() = ()\nfn g() = ()", "g", "already the name"),
        ("fn ^f() = ()", "F", "small letter"),
        ("fn ^f() = ()", "match", "reserved"),
        ("fn ^f() = ()", "a b", "not a name"),
        ("fn ^f() = ()", "main", "starts at"),
        ("extern fn ^labs(n: Int) -> Int ! ffi", "size", "C function"),
        (
            "type A = {^a: Int}\nfn f() -> Int = nope.a",
            "b",
            "may hide",
        ),
        ("fn ^f() = ()\nfn g() = f(", "h", "may hide"),
        (
            "type A = {^a: Int}\ntype B = {all: List[A]}\nfn f(b: B) -> Str = json.encode(b)",
            "c",
            "JSON",
        ),
        (
            "type A = ^On | Off\nfn read[T](s: Str) -> Res[T, Str] = json.decode[T](s)\nfn f() -> Res[A, Str] = read(\"\")",
            "Up",
            "JSON",
        ),
    ] {
        editor.change(
            "a.ssp",
            0..editor.text("a.ssp").len(),
            &source.replace('^', ""),
        );
        let result = editor.rename(editor.at("a.ssp", source), new);
        assert!(
            result.as_ref().is_err_and(|it| it.contains(reason)),
            "{source}: {result:?}"
        );
    }
}

#[test]
fn a_capture_in_a_closed_module_is_found_and_the_trial_leaves_no_trace() {
    let mut editor = Editor::new(studio(), &[SHAPES_FILE]);
    let refusal = editor
        .rename(editor.at(SHAPES_FILE, "fn ^area"), "moved")
        .unwrap_err();
    assert!(refusal.contains("studio/lib.ssp"), "{refusal}");
    assert_eq!(editor.problems(), [""; 0]);
}

#[test]
fn a_user_whose_manifest_is_broken_is_not_passed_over() {
    let sandbox = studio();
    sandbox.edit("studio/sspur.toml", "\"paint\" }", "\"gone\" }");
    let mut editor = Editor::new(sandbox, &[SHAPES_FILE]);
    let refusal = editor.rename(editor.at(SHAPES_FILE, "fn ^area"), "extent");
    assert!(refusal.unwrap_err().contains("studio/lib.ssp may use"));
}

#[test]
fn renaming_a_field_of_a_value_that_is_shown_gives_a_warning() {
    let mut editor =
        Editor::lone("type A = {a: Int}\ntype B = {b: Int}\nfn f(x: A) -> Str = \"{[x]}\"");
    editor.rename(editor.at("a.ssp", "{^b"), "c").unwrap();
    assert_eq!(editor.client.messages, [""; 0]);
    editor.rename(editor.at("a.ssp", "{^a"), "c").unwrap();
    assert!(editor.client.messages[0].contains("may show values"));
}

#[test]
fn names_beside_escaped_quotes_are_renamed_and_the_quoted_text_is_not() {
    let mut editor = Editor::lone(r#"fn f(a: Str) -> Str = "{a + \"a\" + a} {a: T}""#);
    let changed = editor.rename(editor.at("a.ssp", "(^a"), "b").unwrap();
    assert_eq!(
        changed[0].1,
        r#"fn f(b: Str) -> Str = "{b + \"a\" + b} {a: T}""#
    );
}

#[test]
fn an_effect_that_is_its_one_operation_is_renamed_as_both() {
    let source = "effect tick()\nfn f() -> Unit ! tick\n= tick()\n";
    let mut editor = Editor::lone(source);
    let changed = editor
        .rename(editor.at("a.ssp", "! ^tick"), "tock")
        .unwrap();
    assert_eq!(changed[0].1, source.replace("tick", "tock"));
}

#[test]
fn a_git_dependency_can_be_entered_but_not_renamed() {
    if !crate::sandbox::has_tool("git") {
        return;
    }
    let sandbox = Sandbox::with(&[]);
    sandbox.package("units", "units", "", "pub fn inch() -> Int = 1\n");
    let commit =
        "git init -q . && git add . && git -c user.name=A -c user.email=a@b commit -qm one";
    crate::sandbox::Ran::of(
        sandbox
            .program("sh")
            .current_dir(sandbox.path("units"))
            .args(["-c", commit]),
    )
    .ok();
    let dependency = format!(
        "units = {{ git = \"{}\" }}",
        sandbox.path("units").display()
    );
    sandbox.package("app", "app", &dependency, "fn f() -> Int = units.inch()\n");
    let mut editor = Editor::new(sandbox, &["app/lib.ssp"]);
    let found = editor.ask("definition", "app/lib.ssp", ".^inch");
    assert!(found["uri"].as_str().unwrap().contains("/git/"), "{found}");
    let refusal = editor
        .rename(editor.at("app/lib.ssp", ".^inch"), "foot")
        .unwrap_err();
    assert!(refusal.contains("fetched"), "{refusal}");
}
