//! `sspur debug`, with the real gdb, and profiles, with the real perf.

use crate::sandbox::{Ran, Sandbox, has_tool, skip};

const SHOP: &str = r#"type Item = {name: Str, price: Int}
type Paid = Cash | Card{last: Int}

fn first[T](all: List[T]) -> T
= all[0]

fn average(items: List[Item], count: Int) -> Int
= do
  title = "a \"b\""
  stock = empty_map().put("tea", 2)
  paid = Card{last: 42}
  is_open = true
  rate = 0.5
  total = items.map(_.price).sum
  later = [total / count]
  later[0]

fn main() -> Unit ! log, env
= do
  items = [first([Item{name: "tea", price: 3}])]
  log(average(items, 1).str)
  log(average(items, args().len - 1).str)
"#;

fn session(commands: &[&str]) -> Option<String> {
    if !has_tool("gdb") {
        return None;
    }
    let sandbox = Sandbox::with(&[("a shop/shop.ssp", SHOP)]);
    let mut debug = sandbox.command("", "debug --batch");
    debug.arg("a shop/shop.ssp").env("HOME", sandbox.path(""));
    debug.args(commands.iter().flat_map(|command| ["--ex", command]));
    let ran = Ran::of(debug.args(["--", "one"]));
    assert!(!ran.stderr.contains("Python"), "{ran:?}");
    Some(ran.stdout + &ran.stderr)
}

fn assert_shows(printed: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(printed.contains(piece), "no {piece:?} in:\n{printed}");
    }
}

#[test]
fn a_trap_stops_in_the_users_frame_and_values_print_as_in_the_language() {
    let Some(printed) = session(&["run", "info locals", "print paid", "backtrace"]) else {
        return;
    };
    let locals = r#"title = "a \"b\""
stock = {"tea": 2}
paid = Card{last: 42}
is_open = true
rate = 0.5
total = 3
$1 = Card{last: 42}
"#;
    let frames = [
        "average () at a shop/shop.ssp:15\n",
        "main () at a shop/shop.ssp:22\n",
    ];
    assert_shows(
        &printed,
        &["runtime error: division by zero\n", "total / count", locals],
    );
    assert_shows(&printed, &frames);
    assert!(
        !printed.contains("V1") && !printed.contains("ss_trap"),
        "{printed}"
    );
}

#[test]
fn break_takes_the_name_in_the_source() {
    let commands = [
        "break nowhere",
        "b main",
        "break first",
        "break average if count == 0",
        "run",
        "continue",
        "print all",
        "continue",
        "info args",
    ];
    let Some(printed) = session(&commands) else {
        return;
    };
    let items = "[Item{name: \"tea\", price: 3}]";
    let shown = [
        format!("$1 = {items}\n"),
        format!("items = {items}\ncount = 0\n"),
    ];
    assert_shows(
        &printed,
        &[
            "no function 'nowhere'",
            "shop.ssp:20\n",
            &shown[0],
            &shown[1],
        ],
    );
}

#[test]
fn a_profile_has_the_callers_of_generated_code_and_of_the_runtime() {
    let source = "fn spin(n: Int) -> Int\n= (0..n).map(i => i * i % 7).sum\n\n\
        fn spell(n: Int) -> Int\n= (0..n).map(i => \"{i}\".len).sum\n\n\
        fn both(n: Int) -> Int\n= (0..2).map(i => spin(n * 20 + i) + spell(n + i)).sum\n\n\
        fn main() -> Unit ! log = log(both(500000).str)\n";
    if !has_tool("perf") {
        return;
    }
    for sandbox in Sandbox::each_generator(&[("a.ssp", source)]) {
        sandbox.sspur("build a.ssp").ok();
        let perf = |words: &str| Ran::of(sandbox.program("perf").args(words.split(' ')));
        if perf("record -N -o perf.data -g -e cpu-clock:u ./a").code != Some(0) {
            return skip("this machine does not let perf record");
        }
        let script = perf("script -i perf.data -F ip,sym").ok().stdout;
        let symbols = |sample: &str| {
            let names = sample.lines().filter_map(|it| it.split_whitespace().nth(1));
            names.collect::<Vec<_>>().join(" ").replace("S_main__", "")
        };
        let stacks: Vec<_> = script.split("\n\n").map(symbols).collect();
        for chain in ["spin both main", " spell both main"] {
            assert!(
                stacks.iter().any(|it| it.contains(chain)),
                "no {chain} in {:?}",
                stacks.get(stacks.len() / 2)
            );
        }
    }
}
