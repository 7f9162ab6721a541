//! The layout rules, each as an input and its formatted text.

use sspur_fmt::format;

#[track_caller]
fn becomes(input: &str, expected: &str) {
    let expected = format!("{}\n", expected.trim_start_matches('\n'));
    assert_eq!(format(input).unwrap(), expected);
    assert_eq!(format(&expected).unwrap(), expected);
}

/// Here `~` stands for a name of 40 letters.
#[track_caller]
fn breaks(one_line: &str, text: &str) {
    let name = "n".repeat(40);
    becomes(&one_line.replace('~', &name), &text.replace('~', &name));
}

#[test]
fn every_kind_of_definition_has_its_shape() {
    becomes(
        "profile app\nuse a.b.{ X,y, }\npub type P[T]={x:T where _>0,}derive Eq,Show\n\
         type One=|Only\ntype N=new Str\neffect tick\n tick()->Int\neffect two\n a()\n b(n:Int)\n\
         extern fn j0(x:F64)->F64 ! ffi from 'm' as 'j0'\n\
         trait S\n fn m(x:Self)->Int\n fn n(x:Self)->Int=1\nimpl[T:S+Eq]S for P[T]\n fn m(x:Self)->Int=2\n\
         fn f(n:Int)->Int ! fail[A,B],log post r>0 pre n>0=n\nrule r(n:Int)->Int |n<0=>0 |_=>1",
        r#"
profile app

use a.b.{X, y}

pub type P[T] = {x: T where _ > 0} derive Eq, Show

type One = | Only

type N = new Str

effect tick() -> Int

effect two
  a()
  b(n: Int)

extern fn j0(x: F64) -> F64 ! ffi from "m" as "j0"

trait S
  fn m(x: Self) -> Int
  fn n(x: Self) -> Int
  = 1

impl[T: S + Eq] S for P[T]
  fn m(x: Self) -> Int
  = 2

fn f(n: Int) -> Int ! fail[A | B], log
  post r > 0
  pre n > 0
= n

rule r(n: Int) -> Int
  | n < 0 => 0
  | _ => 1"#,
    );
}

#[test]
fn borrowed_spellings_become_the_usual_ones() {
    becomes(
        "test t = do\n let mut n = 0x10\n n += 1_000 - 1\n guard let v = o else { return 2.50 }\n \
         if let [h, ...t] = v then f({h: h}, 1.0e21, ?a) elif !a && b then 'it\\'s {' else \"{ (2) }{-x}\\u{7}\"",
        r#"
test t = do
  var n = 16
  n := n + (1000 - 1)
  some(v) = o else return 2.5
  if v is [h, ..t] then f({h}, 1e21, ?a) else if not a and b then "it's \{" else "{(2)}{-x}\u{7}""#,
    );
}

#[test]
fn parentheses_stay_only_where_they_matter() {
    for (input, expected) in [
        ("((a * b)) + (c)", "a * b + c"),
        ("a - (b - c)", "a - (b - c)"),
        ("(x.f)(1)", "(x.f)(1)"),
        ("1 + if c then 2 else 3", "1 + (if c then 2 else 3)"),
        ("(a is p) or b or c", "(a is p) or b or c"),
        ("a is p or b is q", "a is p or (b is q)"),
        (
            "if a then (if b then c) else d",
            "if a then (if b then c) else d",
        ),
        (
            "p with a := (q with b := 1), c := 2",
            "p with a := (q with b := 1), c := 2",
        ),
        (
            "\"{ ({a: 1}) } {match b | true => 1 | _ => 0}\"",
            "\"{({a: 1})} {match b | true => 1 | _ => 0}\"",
        ),
    ] {
        becomes(
            &format!("test  t = {input}"),
            &format!("test t = {expected}"),
        );
    }
}

#[test]
fn an_inner_list_of_arms_never_takes_the_outer_ones() {
    becomes(
        "fn  f() = match a | 0 => (match b | 0 => 1 | _ => 2) | _ => match c | _ => g(match d | 0 => (match e | _ => 3) | _ => 4)",
        "
fn f()
= match a
| 0 => do
  match b
  | 0 => 1
  | _ => 2
| _ => match c
  | _ => g(match d
  | 0 => (match e
  | _ => 3)
  | _ => 4)",
    );
}

#[test]
fn a_line_of_a_hundred_characters_stays_whole_however_many_bytes_they_take() {
    let line = |count| format!("test t = f(\"{}\")", "é".repeat(count));
    becomes(&line(86), &line(86));
    assert_eq!(format(&line(87)).unwrap().lines().count(), 3);
}

#[test]
fn long_lines_take_the_first_break_that_applies() {
    breaks(
        "test t = if ~ then ~ else if b then ~ else c",
        "test t = if ~ then ~\n  else if b then ~\n  else c",
    );
    breaks("test t = ~ or ~ and ~", "test t = ~ or\n  ~ and ~");
    breaks(
        "test t = ~ == [~, 1234567890]",
        "test t = ~ ==\n  [~, 1234567890]",
    );
    breaks(
        "test t = a == [~, ~, ~]",
        "test t = a == [\n  ~,\n  ~,\n  ~,\n]",
    );
    breaks(
        "test t = a.b.f(~).0.g(~).some_more",
        "test t = a.b\n  .f(~).0\n  .g(~)\n  .some_more",
    );
    breaks(
        "test t = p with a := ~, b := ~",
        "test t = p with\n  a := ~,\n  b := ~",
    );
    breaks(
        "type T = A{~: Int} | B{~: Int} derive Eq",
        "type T =\n  | A{~: Int}\n  | B{~: Int} derive Eq",
    );
    breaks(
        "fn f(~: Int, ~: Int) -> Int = 1",
        "fn f(\n  ~: Int,\n  ~: Int,\n) -> Int\n= 1",
    );
    breaks("test t = a[f(~, ~, ~)]", "test t = a[f(~, ~, ~)]");
}

#[test]
fn a_block_moves_with_the_line_that_starts_it() {
    breaks(
        "test t = xs.filter(~).filter(~).map(x => do\n y = x\n y).sum",
        "test t = xs\n  .filter(~)\n  .filter(~)\n  .map(x => do\n    y = x\n    y).sum",
    );
}

#[test]
fn comments_between_definitions_keep_their_places() {
    becomes(
        "\n\n// header\n\n\n/// about a  \ntest a = 1   // after\n    // below\n// about b\ntest b = 2\n\n// alone\n\ntest c = 3\n// last",
        "
// header

/// about a
test a = 1 // after
  // below

// about b
test b = 2

// alone

test c = 3
// last",
    );
    becomes("// only this", "// only this");
    assert_eq!(format(" \n").unwrap(), "");
}

#[test]
fn a_comment_in_the_middle_of_a_line_breaks_it_there() {
    becomes(
        "test t = f([a, // first\n b], c)",
        "test t = f(\n  [\n    a, // first\n    b,\n  ],\n  c,\n)",
    );
    becomes(
        "test t = a // one\n  && b\n  // three\n  && c",
        "test t = a and // one\n  b and\n  // three\n  c",
    );
    becomes(
        "type T =\n  // the first\n  A // a\n  | B // b",
        "type T =\n  // the first\n  | A // a\n  | B // b",
    );
    becomes(
        "test t = match p\n| (a, // left\n b) => a",
        "test t = match p\n| (\n  a, // left\n  b,\n) => a",
    );
}

#[test]
fn comments_stay_with_the_steps_of_any_chain_and_in_empty_brackets() {
    let chain = "test t = xs\n  // big ones\n  .filter(_ > 9) // only\n  .len // how many";
    becomes(chain, chain);
    becomes("test t = [\n  // 1,\n]", "test t = [\n// 1,\n]");
}

#[test]
fn two_comments_never_share_the_last_line_of_a_definition() {
    becomes(
        "test t = // why\n 1 == 1 // how",
        "// why\ntest t = 1 == 1 // how",
    );
}

#[test]
fn a_comment_where_no_line_can_break_goes_above_or_after() {
    becomes(
        "test t = xs[ // one\n  // two\n  i // three\n] + 1",
        "// one\n// two\ntest t = xs[i] + 1 // three",
    );
    becomes(
        "fn f() =\n  // first\n  let x = 1 // x\n  if x then // why\n    g()\n  x",
        "fn f()\n= do\n  // first\n  x = 1 // x\n  if x then do // why\n    g()\n  x",
    );
}

#[test]
fn a_definition_that_no_layout_keeps_stays_as_it_was_written() {
    becomes(
        "test  a = (row).ID // kept  \r\ntest  b = 1",
        "test  a = (row).ID // kept\n\ntest b = 1",
    );
    becomes(
        "  trait T\n  test  a = do\n    (row).ID",
        "trait T\n\ntest  a = do\n  (row).ID",
    );
}

#[test]
fn the_way_that_a_file_was_saved_makes_no_difference() {
    let clean = "// é\nfn f()\n= do\n  // c\n  g() // d\n  h()";
    becomes(
        &format!(
            "\u{feff}{}",
            clean.replace('\n', "\r\n").replace("  ", "\t")
        ),
        clean,
    );
}

#[test]
fn a_definition_that_allows_a_warning_keeps_its_long_lines() {
    let text = "fn f() -> Unit\n= do\n  ~ = g(~, ~) // allow W_UNUSED\n  ()";
    breaks(text, text);
}
