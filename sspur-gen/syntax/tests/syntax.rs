//! Source text in; the tree in normal form, or a diagnostic, out.

use sspur_syntax::ast::*;
use sspur_syntax::{LineIndex, MAX_CHAIN, MAX_NESTING, parse, parse_header, parse_type};

fn only_item(source: &str) -> ItemKind {
    let mut file = parse(source).unwrap_or_else(|error| panic!("{source}\n{error:?}"));
    assert_eq!(file.items.len(), 1, "{source}");
    file.items.remove(0).kind
}

fn body(text: &str) -> Expr {
    match only_item(&format!("fn f()\n= {text}")) {
        ItemKind::Function(function) => function.body,
        other => panic!("{other:?}"),
    }
}

fn assert_normal_forms(cases: &[(&str, &str)]) {
    for (text, normal) in cases {
        assert_eq!(body(text).to_string(), *normal, "{text}");
    }
}

fn code(source: &str) -> String {
    parse(source).map_or_else(|error| error.code.into(), |_| "ok".into())
}

fn on_a_large_stack(test: fn()) {
    let thread = std::thread::Builder::new().stack_size(1 << 30).spawn(test);
    thread.unwrap().join().unwrap();
}

#[test]
fn operators_group_by_precedence() {
    assert_normal_forms(&[
        ("(n>0x0F) && !(n==99)", "n > 15 and not n == 99"),
        ("!a == b", "(not a) == b"),
        ("((a - b) - c) - (d - e)", "a - b - c - (d - e)"),
        ("(-3) ** (2 ** 1_0)", "-3 ** 2 ** 10"),
        ("(a ** b) ** -(c ** d)", "(a ** b) ** -(c ** d)"),
        ("0 .. (n + 1)", "0..n + 1"),
        ("-(3.abs) + (-3).abs", "-3.abs + (-3).abs"),
        ("1 + if c then 2 else 3 * 4", "1 + (if c then 2 else 3 * 4)"),
        ("a == b with x := 1 == a", "a == (b with x := 1 == a)"),
        (
            "f(p with x := 1, y[0].z := 2, 9)",
            "f(p with x := 1, y[0].z := 2, 9)",
        ),
        ("xs with [0] := v", "xs with [0] := v"),
        ("v is ok(n) and (a || b)", "v is ok(n) and a or b"),
        ("(v is none) or (w is none)", "v is none or (w is none)"),
        ("t.1.0 + 1e16 + 4E-3", "t.1.0 + 1e16 + 0.004"),
        ("Leg {to: to, km: 1,}", "Leg{to, km: 1}"),
        ("?rest + ?", "? + ?"),
        ("o.or(0).type", "o.or(0).type"),
    ]);
}

#[test]
fn other_spellings_become_their_meanings() {
    assert_normal_forms(&[
        (
            "if a then 1 elif b then 2 else 3",
            "if a then 1 else if b then 2 else 3",
        ),
        (
            "if let some(x) = o then x else 0",
            "if o is some(x) then x else 0",
        ),
        (
            "do\n  let a = 1\n  const b: Int = 2\n  val (c, d) = p\n  val",
            "do { a = 1; b: Int = 2; (c, d) = p; val }",
        ),
        (
            "do\n  let mut x = 1; x *= 2 + 3\n  x.f[0] := 1",
            "do { var x = 1; x := x * (2 + 3); x.f[0] := 1 }",
        ),
        (
            "do\n  guard let x = o else { y }\n  x",
            "do { some(x) = o else y; x }",
        ),
        (
            "do\n  ok(x) = r else {\n    log(1)\n    return 2\n  }\n  x",
            "do { ok(x) = r else do { log(1); return 2 }; x }",
        ),
        ("m(x => {\n  y = x\n  y\n})", "m(x => do { y = x; y })"),
        ("m(x => {\n  a: x,\n  b\n})", "m(x => {a: x, b})"),
        (
            "match v | [h, ...t] | [*t, h] => 1 | C{..} | D{_} => 2",
            "match v | [h, ..t] | [..t, h] => 1 | C | D => 2",
        ),
        ("\n  a = 1\n  a", "do { a = 1; a }"),
    ]);
}

#[test]
fn columns_decide_what_a_line_belongs_to() {
    assert_normal_forms(&[
        (
            "crates\n  .map(_.kg)\n // why\n\n  .sum >\n  500",
            "crates.map(_.kg).sum > 500",
        ),
        ("do\n  a\n  -1\n    - 2", "do { a; -1 - 2 }"),
        (
            "if a then\n  if b then x\nelse y",
            "if a then do { if b then x } else y",
        ),
        (
            "do\n  if a then if b then x\n  else y",
            "do { if a then if b then x else y }",
        ),
        (
            "match s\n| some(r) => match r\n  | ok(v) => v\n  | _ => 1\n| none => 0",
            "match s | some(r) => (match r | ok(v) => v | _ => 1) | none => 0",
        ),
        (
            "catch handle g()\n| op(x) => resume(x)\n| return(v) => v\n| Bad => 0",
            "catch (handle g() | op(x) => resume(x) | return(v) => v) | Bad => 0",
        ),
        (
            "m(n => do\n  t = g(1,\n2)\n  t\n  )",
            "m(n => do { t = g(1, 2); t })",
        ),
        (
            "m(x => match x\n  | A =>\n    1\n  | B =>\n    2)",
            "m(x => match x | A => do { 1 } | B => do { 2 })",
        ),
        (
            "do\n  some(x) = o\n    else 0\n  for y in x\n    log(y)",
            "do { some(x) = o else 0; for y in x do { log(y) } }",
        ),
        ("match p | q if flag => e", "match p | q if flag => e"),
        (
            "match p | q if q.any(x => x) and (b) => e",
            "match p | q if q.any(x => x) and b => e",
        ),
    ]);
}

#[test]
fn braces_in_strings_interpolate_only_around_expressions() {
    assert_normal_forms(&[
        (r#""n+1={n+1}""#, r#""n+1={n + 1}""#),
        (r#""{["p", 'q'].join("/")}""#, r#""{["p", "q"].join("/")}""#),
        (r#""{[\"p\"].join(\"/\")}""#, r#""{["p"].join("/")}""#),
        (
            r#""z{2}{-1.5}{1,3}{}{{n}}{color:red}{a=1}""#,
            r#""z\{2}\{-1.5}\{1,3}\{}\{\{n}}\{color:red}\{a=1}""#,
        ),
        (r#""z{(2)}{true}""#, r#""z{2}{true}""#),
        (r#""{" + s + "}""#, r#""\{" + s + "}""#),
        (r#""{\"k\": {n}}""#, r#""\{\"k\": \{n}}""#),
        (r#""\{\"k\": {n}}""#, r#""\{\"k\": {n}}""#),
        (r#""\\{n}\u{e9}{"a"}{a//b}""#, r#""\\{n}é{"a"}\{a//b}""#),
        (r#""{\d}""#, r#""\{\\d}""#),
        (r#""{f("{x}")}""#, r#""{f("{x}")}""#),
    ]);
}

#[test]
fn the_innermost_argument_claims_a_placeholder() {
    let counts = |tree: String| {
        [
            "Section(",
            "kind: Placeholder",
            "StrayPlaceholder",
            "Subject",
        ]
        .map(|node| tree.matches(node).count())
    };
    let of_body = |text| counts(format!("{:?}", body(text)));
    assert_eq!(of_body("m((_.a, -_.b))"), [1, 2, 0, 0]);
    assert_eq!(of_body("m(_.filter(_ > 0))"), [2, 2, 0, 0]);
    assert_eq!(of_body("m(\"{names[_]}\")"), [1, 1, 0, 0]);
    assert_eq!(of_body("[_ - 1, _ is some(_)]"), [2, 2, 0, 0]);
    assert_eq!(of_body("m(x => x + _) + _"), [0, 0, 2, 0]);
    let refined = only_item("type T = Str where f(_, n => \"{g(_)}\")");
    assert_eq!(counts(format!("{refined:?}")), [0, 0, 0, 2]);
}

#[test]
fn a_row_attaches_to_the_nearest_arrow() {
    for header in [
        "or[B: Eq + Ord, e](f: () -> Int ! log, e, n: Int where _ > 0) -> (A -> B) ! e",
        "mk(p: ((A, B)) -> geo.C) -> Int -> Int ! dep.tick",
    ] {
        assert_eq!(parse_header(header).unwrap().to_string(), header);
    }
    assert!(
        parse_header("mk() -> Int -> Int ! log")
            .unwrap()
            .row
            .is_empty()
    );
    assert_eq!(
        parse_type("(A,) -> () ! fail[A | B] ! log")
            .unwrap()
            .to_string(),
        "A -> () ! fail[A | B], log"
    );
}

#[test]
fn brackets_before_a_call_keep_both_readings() {
    let ExprKind::Call { callee, .. } = body("table[Red](1)").kind else {
        panic!()
    };
    let ExprKind::Instantiate {
        as_index: Some(index),
        ..
    } = callee.kind
    else {
        panic!()
    };
    assert!(matches!(index.kind, ExprKind::Index { .. }));
    assert!(matches!(
        body("r.cells[(x, y)]").kind,
        ExprKind::Index { .. }
    ));
    assert!(
        matches!(body("json.decode[(A, B)](s)").kind, ExprKind::Member(member) if member.types.len() == 1)
    );
}

#[test]
fn every_kind_of_definition_parses() {
    let source = "profile app\nuse geo.shapes.{Ring,\n  area}\nuse units.cm\npub type A = B\ntype S[T] =\n  | X\n  | Y{a: T where _ > 0} derive Eq, Ord\n\
        type N = new Str\nextern fn j0(x: F64) -> F64 ! ffi from \"m\" as \"j0\"\neffect shelf\n  peek(k: Str) -> Int\n  put(k: Str)\n\
        rule toll(a: Int, n: Bool) -> Int\n  pre a > 0\n  | 2 > a, true => 1\n  | _, n => 3\n\
        trait W\n  fn g(x: Self) -> Int\n  fn b(x: Self) -> Bool = x.g > 5\nimpl[T: W] W for S[T]\n  fn g(s: Self) -> Int\n  = 1\ntest t = true";
    let file = parse(source).unwrap();
    assert_eq!(file.items.len(), 11);
    assert!(matches!(
        &file.items[2].kind,
        ItemKind::Type(TypeDef {
            body: TypeBody::BareName(_),
            ..
        })
    ));
    let ItemKind::Rule(rule) = &file.items[7].kind else {
        panic!()
    };
    let patterns: Vec<_> = rule
        .rows
        .iter()
        .flat_map(|row| &row.cells)
        .map(|cell| matches!(cell, Cell::Pattern(_)))
        .collect();
    assert_eq!(patterns, [false, true, true, false]);
}

#[test]
fn features_out_of_scope_are_refused_by_name() {
    for (source, name) in [
        ("profile sys", "systems profile"),
        ("profile bare", "bare-metal"),
        ("res type F = {fd: Int}", "res type"),
        ("type F = {fd: Int} drop close", "drop"),
        ("fn f(x: &mut Int) = 1", "reference"),
        ("fn f(x: own T) = 1", "own"),
        ("fn f(x: Array[Int, 4]) = 1", "Array"),
        ("fn f() = [0; 4]", "[v; N]"),
        ("fn f() = asm \"nop\"", "asm"),
        ("fn f()\n  unsafe \"why\"\n= 1", "unsafe"),
        ("static N: Int = 1", "static"),
        ("kernel fn k(xs: &[F32]) @grid = 1", "GPU"),
        ("store Users", "stores"),
        ("fn f() = #a1", "reserved"),
        ("fn f[N: Int]() = 1", "integer generics"),
    ] {
        let error = parse(source).unwrap_err();
        assert!(error.msg.contains(name), "{source}: {error:?}");
        assert!(matches!(error.code.as_str(), "E_PROFILE" | "E_UNSUPPORTED"));
    }
}

#[test]
fn files_as_editors_save_them_parse_alike() {
    let ItemKind::Function(function) =
        only_item("\u{feff}fn f()\r\n= do\r\n\tx = 1 // é\r\n\r\n    x")
    else {
        panic!()
    };
    assert_eq!(function.body.to_string(), "do { x = 1; x }");

    let source = "\u{feff}test a = 1\r\ntest b = \"é\" $\r\n";
    let lines = LineIndex::new(source);
    assert_eq!(
        lines.position(parse(source).unwrap_err().span.start),
        (2, 14)
    );
    assert_eq!(lines.position(3), (1, 1));
}

#[test]
fn nesting_is_limited() {
    on_a_large_stack(|| {
        let shapes = [
            ("(", ")"),
            ("[", "]"),
            ("f(", ")"),
            ("x => ", ""),
            ("- ", ""),
            ("2 ** ", ""),
            ("if a then ", ""),
            ("for a in b ", ""),
            ("\"{", "}\""),
        ];
        for (open, close) in shapes {
            let nest = |depth: usize| {
                code(&format!(
                    "test t = {}x{}",
                    open.repeat(depth),
                    close.repeat(depth)
                ))
            };
            assert_eq!(nest(MAX_NESTING as usize), "ok", "{open}");
            assert_eq!(nest(MAX_NESTING as usize + 2), "E_LIMIT", "{open}");
            assert_eq!(nest(50_000), "E_LIMIT", "{open}");
        }
        assert_eq!(
            code(&format!("type T = {}", "List[".repeat(50_000))),
            "E_LIMIT"
        );
        assert_eq!(
            code(&format!("test t = x is {}", "some(".repeat(50_000))),
            "E_LIMIT"
        );
    });
}

#[test]
fn chains_have_a_far_higher_limit_that_adds_up_along_a_path() {
    on_a_large_stack(|| {
        let most = MAX_CHAIN as usize;
        for link in ["x + ", "x.", "if a then b else "] {
            assert_eq!(
                code(&format!("test t = {}x", link.repeat(most))),
                "ok",
                "{link}"
            );
            assert_eq!(
                code(&format!("test t = {}x", link.repeat(most + 1))),
                "E_LIMIT",
                "{link}"
            );
        }
        let half = " + 1".repeat(most / 2 + 1);
        assert_eq!(code(&format!("test t = [1{half}, 1{half}]")), "ok");
        assert_eq!(code(&format!("test t = (1{half}){half}")), "E_LIMIT");
        assert_eq!(
            code(&format!("test t = [{}]", "\"{\", ".repeat(2 * most))),
            "ok"
        );
    });
}

#[test]
fn damaged_source_never_panics() {
    let source = "type T = A | B{x: Int where _ > 0}\nfn f[T: Eq](x: T) -> Int ! log\n  pre x is some(_)\n= do\n  let [a, ..b] = g(\"é{h(\\\"{x}\\\")}\\u{1}\", y => {\n    1.5e3\n  }) else 0\n  handle p with a[0] := t.0\n  | op(v) => if v then 1 elif w then 2\n";
    let original: Vec<char> = source.chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut pick = |bound: usize| random.usize(..bound);
    assert_eq!(code(source), "ok");
    for _ in 0..10_000 {
        let mut chars = original.clone();
        for _ in 0..=pick(4) {
            chars[pick(original.len())] = original[pick(original.len())];
        }
        chars.truncate(pick(2 * original.len()));
        let damaged = String::from_iter(chars);
        if let Err(error) = parse(&damaged) {
            assert!(
                damaged.get(error.span.range()).is_some(),
                "{damaged}\n{error:?}"
            );
        }
    }
}
