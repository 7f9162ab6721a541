//! The pages of `insights --html` and `graph dump --format html`, driven in headless Chromium.

use crate::insights::lopsided;
use crate::sandbox::{Ran, Sandbox, has_tool};
use serde_json::json;

const HOSTILE: &str = "</script><!--<img src=x onerror=document.title='run'>&amp;\"";

/// What the scripts of the tests have at hand.
const PRELUDE: &str = r#"
const all = (selector) => [...document.querySelectorAll(selector)];
const click = (selector, label) => all(selector).find((each) => each.textContent.startsWith(label)).click();
const cells = (index) => all("tbody tr").map((row) => row.cells[index].textContent);
const search = (words) => Object.assign(byId("search"), { value: words }).dispatchEvent(new Event("input"));
const expect = (holds, what) => { if (!holds) throw new Error(what); };
const point = (type, seconds, y) => {
  const box = byId("timeline").getBoundingClientRect();
  const at = { clientX: box.left + timeline.x(seconds), clientY: box.top + y, bubbles: true };
  byId("timeline").dispatchEvent(new PointerEvent(type, at));
};
"#;

/// Opens a page and runs a script in it, which throws if something is wrong.
fn drive(sandbox: &Sandbox, page: &str, script: &str) {
    let verdict = "document.body.textContent = 'verdict: ' + verdict";
    let test = format!(
        "<script>{PRELUDE} let verdict = 'passed'; try {{ {script} }} catch (error) {{ verdict = error.stack }} {verdict}</script>"
    );
    sandbox.write("driven.html", sandbox.text(page) + &test);
    let mut chromium = sandbox.program("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
    ]);
    // Chromium refuses to start its sandbox as root.
    chromium.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    chromium.args([
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1300,900",
        "--user-data-dir=browser",
        "--dump-dom",
    ]);
    let shown = Ran::of(chromium.env("HOME", sandbox.path("")).arg("driven.html"))
        .ok()
        .stdout;
    let body = shown.split("<body>").nth(1).unwrap_or(&shown);
    assert!(body.starts_with("verdict: passed"), "{body:.2000}");
}

#[test]
fn the_report_hovers_selects_sorts_and_searches() {
    if !has_tool("clang") || !has_tool("chromium") {
        return;
    }
    let sandbox = Sandbox::with(&[("a.ssp", &lopsided(150))]);
    sandbox.sspur("build a.ssp --insights -j 1").ok();
    sandbox.sspur("insights a.ssp --html page.html").ok();
    let script = r#"
        const [from, to] = data.functions.find((fn) => fn.name === "table").spans.toSorted((a, b) => a[0] - a[1] - b[0] + b[1])[0];
        point("pointermove", (from + to) / 2, AXIS + 45);
        expect(!byId("tip").hidden && byId("tip").textContent.startsWith("main.table  a.ssp:7"), "a function's tip");
        point("pointermove", (from + to) / 2, AXIS + 5);
        expect(byId("tip").textContent.startsWith("compile:main/table"), "a unit's tip");

        const everything = cells(2).length;
        timeline.show([from, to], null);
        ["pointerdown", "pointermove", "pointerup"].forEach((type, step) => point(type, from + ((to - from) * (step + 1)) / 4, 40));
        expect(everything > 2 && cells(2).join() === "table", "the table follows the selection");
        click("button", "Zoom");
        expect(timeline.view[0] > from && timeline.view[1] < to, "zooming");
        click("button", "Show all");
        expect(cells(2).length === everything, "showing all");

        click("th", "Function");
        expect(cells(2).join() === cells(2).toSorted().join(), "sorting");
        click("th", "Size");
        expect(cells(2)[0] === "table", "sorting numbers");
        search("A.SSP:7");
        expect(cells(2).join() === "table", "searching");
        search("main/caller");
        click("button", "Inlinees");
        expect(cells(2).join() === "main.twice" && cells(1).join() === "2", "inlinees");
    "#;
    drive(&sandbox, "page.html", script);
}

#[test]
fn ten_thousand_nodes_stay_a_short_page_and_names_stay_text() {
    let node = |n: usize| {
        let (name, package) = (format!("compile:unit{n}"), format!("package{}", n % 20));
        json!({"name": name, "kind": "compile", "package": package, "command": ["false"], "inputs": ["first"], "outputs": [format!("o{n}")], "size": n})
    };
    let first = json!({"name": HOSTILE, "kind": HOSTILE, "package": HOSTILE, "members": [HOSTILE], "command": ["false", HOSTILE], "outputs": ["first"]});
    let graph =
        json!({"version": 1, "nodes": (1..10_000).map(node).chain([first]).collect::<Vec<_>>()});
    let sandbox = Sandbox::with(&[("g.json", &graph.to_string())]);
    Ran::of(
        sandbox
            .program(env!("CARGO_BIN_EXE_sspur-exec"))
            .args(["-f", "g.json"]),
    )
    .fails(1, "");
    sandbox
        .sspur("insights --html report.html --trace trace.json")
        .ok();
    sandbox
        .sspur("graph dump g.json --format html -o graph.html")
        .ok();
    let trace: serde_json::Value = serde_json::from_slice(&sandbox.read("trace.json")).unwrap();
    assert!(
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .any(|event| event["name"] == HOSTILE)
    );
    if !has_tool("chromium") {
        return;
    }
    let name = format!(
        "const name = {};",
        json!(HOSTILE).to_string().replace('<', "\\u003c")
    );
    let report = r#"
        expect(cells(2)[0] === name && cells(3)[0] === "failed, critical path" && !all("img").length, "the name as text");
        expect(cells(2).length === 200, "one page of rows");
        click("button", "Show more (9,800");
        expect(cells(2).length === 400, "the next page");
    "#;
    drive(&sandbox, "report.html", &(name.clone() + report));
    let graph = r##"
        expect(all("summary").length === 21 && all("#critical .chip").map((chip) => chip.textContent).join() === `${name},compile:unit9999`, "packages");
        click("summary", "package19");
        expect(all("summary").length === 221 && all("details details .critical")[0].textContent === "unit9999", "units");
        search("<img");
        click("summary", name);
        all("summary")[1].click();
        expect(all("code")[0].textContent.includes(name.slice(0, 30)) && !all("img").length, "the command as text");
    "##;
    drive(&sandbox, "graph.html", &(name + graph));
}
