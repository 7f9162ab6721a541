//! The pages of `insights --html` and `graph dump --format html`, driven in headless Chromium.

mod browser;
mod graph;
mod report;

use crate::sandbox::{Ran, Sandbox};
use serde_json::{Value, json};

const HOSTILE: &str = "</script><!--<img src=x onerror=document.title='run'>&amp;\"";

/// Runs these nodes with `sspur-exec` and its `flags`, and writes `report.html` and `graph.html`.
fn pages_of(nodes: Vec<Value>, flags: &str, exit_code: i32) -> Sandbox {
    let graph = json!({"version": 1, "nodes": nodes});
    let sandbox = Sandbox::with(&[("g.json", &graph.to_string())]);
    let mut executor = sandbox.program(env!("CARGO_BIN_EXE_sspur-exec"));
    Ran::of(
        executor
            .args(["-f", "g.json"])
            .args(flags.split_whitespace()),
    )
    .fails(exit_code, "");
    sandbox.sspur("insights --html report.html").ok();
    sandbox
        .sspur("graph dump g.json --format html -o graph.html")
        .ok();
    sandbox
}

/// A package with functions on lines 1, 15 and 103, and a module `money` with 15 functions.
fn shop() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let rates: String = (1..=14)
        .map(|n| format!("pub fn rate{n}(x: Int) -> Int = x * {n} + x / 7\n"))
        .collect();
    let total: Vec<_> = (1..=14).map(|n| format!("rate{n}(x)")).collect();
    let money = format!(
        "{rates}pub fn total(x: Int) -> Int = {}\n",
        total.join(" + ")
    );
    sandbox.package("accounting_rules/money", "money", "", &money);
    let step = |line: usize| format!("fn step{line}(x: Int) -> Int = (0..x).map(_ * {line}).sum\n");
    let main =
        "fn main() -> Unit ! log = log(\"{money.total(step1(2) + step15(3) + step103(4))}\")\n";
    let source = [
        step(1),
        "\n".repeat(13),
        step(15),
        "\n".repeat(87),
        step(103),
        main.into(),
    ];
    let deps = "money = { path = \"accounting_rules/money\" }";
    sandbox.package(".", "shop", deps, &source.concat());
    sandbox
}

#[test]
fn ten_thousand_nodes_stay_a_short_page_and_names_stay_text() {
    let node = |n: usize| {
        let (name, package) = (format!("compile:unit{n}"), format!("package{}", n % 20));
        json!({"name": name, "kind": "compile", "package": package, "command": ["false"], "inputs": ["first"], "outputs": [format!("o{n}")], "size": n})
    };
    let first = json!({"name": HOSTILE, "kind": HOSTILE, "package": HOSTILE, "members": [HOSTILE], "command": ["false", HOSTILE], "outputs": ["first"]});
    let sandbox = pages_of((1..10_000).map(node).chain([first]).collect(), "", 1);
    sandbox.sspur("insights --trace trace.json").ok();
    let trace: Value = serde_json::from_slice(&sandbox.read("trace.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert!(events.iter().any(|event| event["name"] == HOSTILE));

    let Some(mut page) = browser::Page::open(&sandbox, "report.html") else {
        return;
    };
    assert_eq!(page.column("Node")[0], HOSTILE);
    assert!(page.text("#failed").contains(HOSTILE) && page.texts("img").is_empty());
    assert_eq!(page.column("Node").len(), 200);
    page.click("button", "Show more (9,800");
    assert_eq!(page.column("Node").len(), 400);

    page.go_to("graph.html");
    assert_eq!(page.texts("summary").len(), 21);
    assert_eq!(page.texts("#critical a"), [HOSTILE, "compile:unit9999"]);
    page.click("summary", "package19");
    assert_eq!(page.texts("summary").len(), 221);
    page.click("#critical a", HOSTILE);
    assert!(page.text(":focus .runs").contains(&HOSTILE[..30]) && page.texts("img").is_empty());
    assert_eq!(page.texts(":focus .needed-by a").len(), 200);
    // The smallest unit of its package is on that package's last page.
    page.click(":focus .needed-by a", "compile:unit1");
    assert_eq!(page.text(":focus > .chip"), "compile:unit1");
}
