//! The answers to requests, on finished code and on half-written code.

use super::*;

fn labels(list: &Value) -> Vec<&str> {
    items(list)
        .iter()
        .map(|it| it["label"].as_str().unwrap())
        .collect()
}

#[test]
fn each_kind_of_name_leads_to_its_definition() {
    let mut editor = Editor::new(studio(), &[MAIN_FILE, SHAPES_FILE]);
    for (file, place, expected) in [
        (MAIN_FILE, "Sized, ^area", "shapes/lib.ssp:17 area"),
        (MAIN_FILE, "-> ^Point", "shapes/lib.ssp:2 Point"),
        (MAIN_FILE, "with ^y", "shapes/lib.ssp:2 y"),
        (MAIN_FILE, "{^x, y", "lib.ssp:3 x"),
        (MAIN_FILE, "[^Ring", "shapes/lib.ssp:4 Ring"),
        (MAIN_FILE, ".size^", "shapes/lib.ssp:10 size"),
        (MAIN_FILE, "ring.^area", "shapes/lib.ssp:17 area"),
        (MAIN_FILE, "^paint.", "paint/lib.ssp:1 "),
        (MAIN_FILE, "| ^dip", "shapes/lib.ssp:7 dip"),
        (MAIN_FILE, "🦀 {^total", "lib.ssp:9 total"),
        (MAIN_FILE, "origin().^x", "shapes/lib.ssp:2 x"),
        (SHAPES_FILE, "pre ^scale", "shapes/lib.ssp:17 scale"),
        (SHAPES_FILE, "fn ^size(p", "shapes/lib.ssp:10 size"),
        (SHAPES_FILE, "Opt[^T]", "shapes/lib.ssp:27 T"),
    ] {
        let found = editor.ask("definition", file, place);
        assert!(!found.is_null(), "{place}");
        assert_eq!(
            editor.shown(&found),
            format!("studio/{expected}"),
            "{place}"
        );
    }
}

#[test]
fn references_are_found_in_closed_modules_and_in_a_package_beside_this_one() {
    let sandbox = studio();
    let user = "fn area() -> Int\n= shapes.area(shapes.Dot, 1)\n";
    sandbox.package(
        "app",
        "app",
        "shapes = { path = \"../studio/shapes\" }",
        user,
    );
    let mut editor = Editor::new(sandbox, &[SHAPES_FILE]);
    let found = editor.ask("references", SHAPES_FILE, "fn ^area");
    let found = Vec::from_iter(
        items(&found)
            .iter()
            .map(|it| editor.shown(it).replace("lib.ssp", "")),
    );
    let expected = [
        "studio/shapes/:17",
        "studio/paint/:4",
        "studio/:1",
        "studio/:11",
        "studio/:14",
        "app/:2",
    ];
    assert_eq!(found, expected.map(|it| format!("{it} area")));
    assert_eq!(
        items(&editor.ask("documentHighlight", SHAPES_FILE, "* ^scale")).len(),
        3
    );
}

#[test]
fn hover_gives_signatures_and_comments_even_where_this_file_and_its_dependency_do_not_parse() {
    let mut editor = Editor::new(studio(), &[MAIN_FILE, SHAPES_FILE]);
    for _ in 0..2 {
        for (place, expected) in [
            ("ring.^area", "post r >= 0\n```\n\nThe square around it."),
            ("in ^rings", "rings: List[shapes.Shape]"),
            ("^total :=", "var total: Int"),
            ("rings.^map", "fn List[A].map"),
            ("! ^log", "effect log"),
            ("x: ^Int", "type Int\n```\n\nA signed"),
        ] {
            let shown = editor.ask("hover", MAIN_FILE, place)["contents"]["value"].clone();
            assert!(
                shown.as_str().is_some_and(|it| it.contains(expected)),
                "{place}: {shown}"
            );
        }
        editor.replace(MAIN_FILE, "  for ring", "  soon = max(rings.\n  for ring");
        editor.replace(SHAPES_FILE, "Dot => ", "Dot => (( ");
    }
}

#[test]
fn half_written_code_is_completed_with_what_fits_there() {
    let mut editor = Editor::new(studio(), &[MAIN_FILE]);
    for (line, offered, left_out) in [
        ("  n = rings.^", "map", "upper"),
        ("  log(\"{moved(1).^", "y", "map"),
        ("  moved(1).si^", "size", "radius"),
        ("  if Dot.^", "area", "size"),
        ("  rings.map(r => r.^", "area", "len"),
        ("  ) $ rings.first.^ $", "or", "sum"),
        ("  n = shapes.^", "origin", "hidden"),
        ("  n = json.^", "encode", "map"),
        ("  n = max(1, to^", "total", "spent"),
        ("  ^", "guard", "ring"),
        ("  p = Point{x: 1, ^", "y", "total"),
        ("  p = moved(1) with ^", "y", "total"),
        ("  rings.map(r => if r.^", "area", "len"),
        ("  n = json.decode[^", "Map", "upper"),
        ("  p: ^", "Point", "total"),
        ("  fn inner() -> Int ! log, ^", "ink", "Point"),
        ("  // rings.^", "", "map"),
        ("  log(\"rings.^", "", "map"),
    ] {
        let typed = format!("{}\n  for ring", line.replace('^', ""));
        editor.replace(MAIN_FILE, "  for ring", &typed);
        let list = editor.ask("completion", MAIN_FILE, &format!("{line}\n  for ring"));
        let labels = labels(&list);
        assert_eq!(
            labels.contains(&offered),
            !offered.is_empty(),
            "{line}: {labels:?}"
        );
        assert!(!labels.contains(&left_out), "{line}: {labels:?}");
        editor.replace(MAIN_FILE, &typed, "  for ring");
    }
    editor.replace(MAIN_FILE, "area, ink}", "");
    let list = editor.ask("completion", MAIN_FILE, "Sized, ^");
    let area = items(&list)
        .iter()
        .find(|it| it["label"] == "area")
        .unwrap();
    assert_eq!(
        area["detail"],
        "pub fn area(shape: Shape, scale: Int) -> Int"
    );
    assert_eq!(area["documentation"]["value"], "The square around it.");
}

#[test]
fn signature_help_marks_the_argument_of_an_unfinished_call() {
    let mut editor = Editor::new(studio(), &[MAIN_FILE]);
    for (call, expected) in [
        ("area(", "shape: Shape"),
        ("shapes.area([1, 2].len, ", "scale: Int"),
        ("Dot.area(", "scale: Int"),
        ("rings.take((1 + ", "n: Int"),
    ] {
        let typed = format!("  n = {call}\n  for ring");
        editor.replace(MAIN_FILE, "  for ring", &typed);
        let help = editor.ask("signatureHelp", MAIN_FILE, &format!("n = {call}^"));
        let active = help["activeParameter"].as_u64().expect(call) as usize;
        assert_eq!(
            help["signatures"][0]["parameters"][active]["label"],
            expected
        );
        editor.replace(MAIN_FILE, &typed, "  for ring");
    }
}

#[test]
fn each_kind_of_inlay_hint_can_be_turned_off() {
    let source = "fn f(n: Int) -> Int\n= do\n  a: Int = n\n  b = [a].map(x => f(1))\n  b.len\n";
    let mut editor = Editor::lone(source);
    let mut params = editor.about("a.ssp");
    params["range"] =
        json!({ "start": position(source, 0), "end": position(source, source.len()) });
    let hints = editor.send("inlayHint", params.clone()).unwrap();
    assert_eq!(labels(&hints), [": List[Int]", ": Int", "n:"]);
    let settings = json!({ "settings": { "sspur": { "inlayHints": { "lambdas": false } } } });
    editor
        .client
        .notify("workspace/didChangeConfiguration", settings)
        .unwrap();
    assert_eq!(
        labels(&editor.send("inlayHint", params).unwrap()),
        [": List[Int]", "n:"]
    );
}

#[test]
fn quick_fixes_make_these_edits() {
    let mut editor = Editor::lone("");
    for (before, after) in [
        (
            "fn f()\n= ^log(\"a\")",
            "fn f() -> Unit ! log\n= log(\"a\")",
        ),
        (
            "fn f() -> Unit ! io\n= ^log(\"{eprint(\"\")}\")",
            "fn f() -> Unit ! io, log\n= log(\"{eprint(\"\")}\")",
        ),
        ("fn ^f() -> Int ! log\n= 1", "fn f() -> Int\n= 1"),
        (
            "type A = X\ntype B = Y\nfn ^f() -> Int ! fail[A | B]\n= raise X",
            "type A = X\ntype B = Y\nfn f() -> Int ! fail[A]\n= raise X",
        ),
        (
            "fn f(o: Opt[Int]) -> Int\n= ^match o\n| none => 0 // a\n",
            "fn f(o: Opt[Int]) -> Int\n= match o\n| none => 0 // a\n| some(_) => ?\n",
        ),
        (
            "fn f(n: Int) -> Int\n= match n\n| _ => 0 // a\n| ^1 => (2) // b\n",
            "fn f(n: Int) -> Int\n= match n\n| _ => 0 // a\n",
        ),
        (
            "fn f(total: Int) -> Int\n= ^totl",
            "fn f(total: Int) -> Int\n= total",
        ),
        (
            "fn f(s: Str) -> Int\n= s.^length",
            "fn f(s: Str) -> Int\n= s.len",
        ),
        (
            "fn f() -> Opt[Int]\n= ^Some(1)",
            "fn f() -> Opt[Int]\n= some(1)",
        ),
        (
            "fn f(a: Bool) -> Bool\n= a ^&& a",
            "fn f(a: Bool) -> Bool\n= a and a",
        ),
        (
            "fn f() -> Int\n= do\n  ^let mut a = 1\n  a",
            "fn f() -> Int\n= do\n  var a = 1\n  a",
        ),
    ] {
        editor.change(
            "a.ssp",
            0..editor.text("a.ssp").len(),
            &before.replace('^', ""),
        );
        let actions = editor.ask("codeAction", "a.ssp", before);
        let edits = &actions[0]["edit"]["changes"][uri(&editor.sandbox.path("a.ssp"))];
        assert_eq!(edited(&editor.text("a.ssp"), edits), after);
    }
    // `not` binds less tightly than `!`.
    let mut editor = Editor::lone("fn f(a: Bool) -> Bool\n= !a == a");
    assert_eq!(editor.ask("codeAction", "a.ssp", "^!a"), json!([]));
}

#[test]
fn formatting_keeps_the_line_endings_and_leaves_broken_text_alone() {
    let source = "// é\r\nfn f( n:Int )->Int = n+1\r\n\r\nfn g() -> Int\r\n= 1\r\n";
    let mut editor = Editor::lone(source);
    let edits = editor.ask("formatting", "a.ssp", "^");
    assert_eq!(
        edited(source, &edits),
        "// é\r\nfn f(n: Int) -> Int\r\n= n + 1\r\n\r\nfn g() -> Int\r\n= 1\r\n"
    );
    editor.replace("a.ssp", "= 1\r\n", "= do\r\n");
    assert_eq!(editor.ask("formatting", "a.ssp", "^"), Value::Null);
    let mut params = editor.at("a.ssp", "do\r\n^");
    params["ch"] = json!("\n");
    assert_eq!(
        editor.send("onTypeFormatting", params).unwrap()[0]["newText"],
        "  "
    );
}

#[test]
fn symbols_are_listed_for_a_file_and_searched_for_in_all_packages() {
    let mut editor = Editor::new(studio(), &[PAINT_FILE, SHAPES_FILE]);
    let outline = editor.ask("documentSymbol", SHAPES_FILE, "^");
    let names = Vec::from_iter(items(&outline).iter().map(|it| &it["name"]));
    assert_eq!(
        names,
        [
            "Point",
            "Shape",
            "ink",
            "Sized",
            "pub impl Sized for Point",
            "area",
            "origin",
            "hidden"
        ]
    );
    assert_eq!(outline[1]["children"][1]["name"], "Ring");
    let found = editor
        .client
        .request("workspace/symbol", json!({ "query": "mvd" }))
        .unwrap();
    assert_eq!(
        editor.shown(&found[0]["location"]),
        "studio/lib.ssp:3 moved"
    );
}
