//! Seeded random edits: the diagnostics stay those of `check`, and every request is answered.

use super::*;
use fastrand::Rng;

const FILES: [&str; 3] = [MAIN_FILE, SHAPES_FILE, PAINT_FILE];

#[rustfmt::skip]
const PIECES: [&str; 26] = [
    "(", ")", "{", "}", "[", "\"", "\\", ".", ",", "\n", "\n  ", "\r\n", "é🦀", "//", "?", "_", " do", "|",
    "fn ", "pub ", "1.5", "Str", "shapes.", " ! log", "x", "\nuse paint.{",
];

#[rustfmt::skip]
const REQUESTS: [&str; 14] = [
    "completion", "hover", "definition", "references", "documentHighlight", "signatureHelp", "inlayHint",
    "codeAction", "formatting", "onTypeFormatting", "prepareRename", "rename", "documentSymbol",
    "semanticTokens/full",
];

/// An offset that an editor could name.
fn any_offset(random: &mut Rng, text: &str) -> usize {
    let at = text.floor_char_boundary(random.usize(..=text.len()));
    at - usize::from(text[..at].ends_with('\r'))
}

/// Half of the edits put one word in place of another, which mostly leaves text that parses.
fn any_edit(random: &mut Rng, text: &str) -> (std::ops::Range<usize>, String) {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric());
    let words = Vec::from_iter(words.filter(|it| !it.is_empty()));
    if let (true, Some(old), Some(new)) =
        (random.bool(), random.choice(&words), random.choice(&words))
    {
        let start = old.as_ptr() as usize - text.as_ptr() as usize;
        return (start..start + old.len(), new.to_string());
    }
    let start = any_offset(random, text);
    let end = start + any_offset(random, &text[start..text.ceil_char_boundary(start + 6)]);
    (
        start..end,
        random
            .choice(PIECES)
            .filter(|_| random.bool())
            .unwrap_or_default()
            .into(),
    )
}

/// What `check` reports once the buffers are saved, in the form of [`Editor::problems`].
fn checked(editor: &Editor, copy: &Sandbox) -> Vec<String> {
    FILES
        .iter()
        .for_each(|file| copy.write(file, editor.text(file)));
    let printed = copy.sspur_in("studio", "check --all --json").stdout;
    let problems = printed.lines().map(|line| {
        let found: Value = serde_json::from_str(line).unwrap();
        let path = found["file"].as_str().unwrap_or(MAIN_FILE);
        let file = FILES.iter().find(|it| path.ends_with(*it)).unwrap();
        let text = editor.text(file);
        let [start, end] = [0, 1].map(|at| found["span"][at].as_u64().unwrap() as usize);
        let range = json!({ "start": position(&text, start), "end": position(&text, end) });
        let place =
            editor.shown(&json!({ "uri": uri(&editor.sandbox.path(file)), "range": range }));
        format!(
            "{place} {} {}",
            found["code"].as_str().unwrap(),
            found["msg"].as_str().unwrap()
        )
    });
    problems.collect()
}

#[test]
fn after_random_edits_the_diagnostics_are_those_of_check() {
    let (mut editor, copy) = (Editor::new(studio(), &FILES), studio());
    let (mut random, mut codes) = (Rng::with_seed(21), std::collections::BTreeSet::new());
    let mut undo = Vec::new();
    for step in 0..200 {
        if undo.len() > random.usize(..3) {
            let (file, part, old): (&str, _, String) = undo.pop().unwrap();
            editor.change(file, part, &old);
        } else {
            let file = random.choice(FILES).unwrap();
            let (part, new) = any_edit(&mut random, &editor.text(file));
            undo.push((
                file,
                part.start..part.start + new.len(),
                editor.text(file)[part.clone()].into(),
            ));
            editor.change(file, part, &new);
        }
        // Some edits come in a burst, which breaks checking off.
        if random.u8(..4) == 0 {
            continue;
        }
        let places = editor.problems();
        let all = editor
            .client
            .published
            .values()
            .flat_map(|it| items(&it["diagnostics"]));
        let mut found = Vec::from_iter(places.iter().zip(all).map(|(place, it)| {
            codes.insert(it["code"].to_string());
            format!(
                "{place} {}",
                it["message"]
                    .as_str()
                    .unwrap()
                    .split("\nhint: ")
                    .next()
                    .unwrap()
            )
        }));
        let mut expected = checked(&editor, &copy);
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "step {step}: {:#?}", editor.texts);
    }
    assert!(codes.len() >= 10, "{codes:?}");
}

#[test]
fn no_request_fails_on_broken_text() {
    let mut editor = Editor::new(studio(), &FILES);
    let mut random = Rng::with_seed(22);
    for step in 0..150 {
        let at = random.usize(..FILES.len());
        let (file, original) = (FILES[at], [MAIN, SHAPES, PAINT][at]);
        if random.u8(..4) == 0 {
            editor.change(file, 0..editor.text(file).len(), original);
        }
        let (part, new) = any_edit(&mut random, &editor.text(file));
        editor.change(file, part.clone(), &new);
        for method in REQUESTS {
            let anywhere = any_offset(&mut random, &editor.text(file));
            let mut params = editor.at_offset(
                file,
                if random.bool() {
                    part.start + new.len()
                } else {
                    anywhere
                },
            );
            params["range"]["end"] = json!({ "line": 999, "character": 999 });
            params["ch"] = json!(random.choice(["\n", ")"]));
            params["newName"] = json!(random.choice(["x", "Other"]));
            let answer = editor.send(method, params);
            let may_refuse = method.ends_with("ename");
            assert!(
                answer.is_ok() || may_refuse,
                "step {step}, {method}: {answer:?}\n{}",
                editor.text(file)
            );
        }
    }
    editor.settle();
    let failures = editor
        .client
        .messages
        .iter()
        .filter(|it| !it.contains("may show"));
    assert_eq!(Vec::from_iter(failures), [""; 0]);
}

#[test]
fn text_at_the_limits_of_the_language_is_answered() {
    let deep = format!(
        "fn f() -> Int = {}1{}",
        "(".repeat(5_000),
        ")".repeat(5_000)
    );
    let long = format!(
        "fn f(é: Int) -> Int = 1\nfn g(n: Int) -> Int = n{}",
        " + n".repeat(20_000)
    );
    for source in [deep, long] {
        let mut editor = Editor::lone(&source);
        for method in [
            "completion",
            "hover",
            "semanticTokens/full",
            "signatureHelp",
        ] {
            editor
                .send(method, editor.at_offset("a.ssp", source.len()))
                .unwrap();
        }
        assert_eq!(editor.problems().len(), 1);
    }
}
