//! The report page of builds that ran, failed, were cached, and were held back by memory.

use super::browser::{Key, Page};
use super::{pages_of, shop};
use crate::insights::{lopsided, ninja_build};
use crate::sandbox::{Ran, Sandbox, has_tool};
use serde_json::{Value, json};

/// Heights in the timeline of a build with one job.
const UNIT_BAR: u32 = 27;
const FUNCTION_BAR: u32 = 67;

/// The report of a build with function times.
fn profiled(sandbox: &Sandbox, file: &str) -> Option<Page> {
    if !has_tool("clang") {
        return None;
    }
    sandbox.sspur(&format!("build {file} --insights -j 1")).ok();
    sandbox
        .sspur(&format!("insights {file} --html report.html"))
        .ok();
    Page::open(sandbox, "report.html")
}

/// Where a time is in the window, `y` pixels below the top of the timeline.
fn point(page: &mut Page, seconds: f64, y: u32) -> [f64; 2] {
    page.eval(&format!(
        "{{ timeline.canvas.scrollIntoView({{ block: 'nearest' }});
           const box = timeline.canvas.getBoundingClientRect();
           [box.left + timeline.x({seconds}), box.top + {y}] }}"
    ))
}

fn select(page: &mut Page, from: f64, to: f64) {
    let [from, to] = [from, to].map(|seconds| point(page, seconds, UNIT_BAR));
    page.drag(from, to);
}

fn select_everything(page: &mut Page) {
    let [x, y] = point(page, 0.0, UNIT_BAR);
    page.drag([x - 10.0, y], [1295.0, y]);
    assert!(page.eval::<bool>("timeline.selection !== null"));
}

fn colour_at(page: &mut Page, seconds: f64, y: f64) -> [u8; 3] {
    page.eval(&format!(
        "[...timeline.canvas.getContext('2d').getImageData(timeline.x({seconds}), {y}, 1, 1).data.slice(0, 3)]"
    ))
}

fn is_red([red, green, blue]: [u8; 3]) -> bool {
    red > 150 && green < 100 && blue < 100
}

#[test]
fn the_tables_follow_the_selection_and_the_zoom() {
    let sandbox = Sandbox::with(&[("a.ssp", &lopsided(150))]).in_tier("full");
    let Some(mut page) = profiled(&sandbox, "a.ssp") else {
        return;
    };
    let everything = page.texts("td");
    select_everything(&mut page);
    assert_eq!(page.texts("td"), everything);
    // The last moment of the build is the linker's, so every function is inside this span too.
    let end: f64 = page.eval("data.nodes.find((node) => node.kind === 'link').start");
    page.eval::<Value>(&format!("timeline.show(timeline.whole, [0, {end}])"));
    let timed = |cells: Vec<String>| -> Vec<_> {
        cells.into_iter().filter(|time| time != "0.0 ms").collect()
    };
    let selected = timed(page.column("Time"));
    page.click("button", "Show all");
    assert_eq!(selected, timed(page.column("Time")));

    let [from, to]: [f64; 2] = page.eval(
        "data.functions.find((fn) => fn.name === 'table').spans.toSorted((a, b) => a[0] - a[1] - b[0] + b[1])[0]",
    );
    let at = |share: f64| from + (to - from) * share;
    page.eval::<Value>(&format!("timeline.show([{}, {}], null)", at(-1.0), at(2.0)));
    select(&mut page, at(0.25), at(0.75));
    assert_eq!(page.column("Function"), ["table"]);
    let (rows, caption) = (page.texts("td"), page.text("#selection"));
    page.click("button", "Zoom");
    let view: [f64; 2] = page.eval("timeline.view");
    assert!(from < view[0] && view[1] < to);
    let bar = point(&mut page, at(0.5), FUNCTION_BAR);
    page.drag(bar, bar);
    assert_eq!(page.eval::<[f64; 2]>("timeline.view"), view);
    assert_eq!((page.texts("td"), page.text("#selection")), (rows, caption));

    // The first line of a tooltip finds its row.
    for (y, start) in [
        (FUNCTION_BAR, "main.table  a.ssp:7"),
        (UNIT_BAR, "compile:main/table"),
    ] {
        let bar = point(&mut page, at(0.5), y);
        page.hover(bar);
        assert_eq!(page.text("#tip").lines().next(), Some(start));
        page.search(start);
        assert_eq!(page.column("Function"), ["table"]);
    }
    page.press(Key::Escape);
    page.click("button", "Show all");
    assert_eq!(page.texts("td"), everything);

    page.click("th", "Size");
    assert_eq!(page.column("Function")[0], "table");
    page.search("main/caller");
    page.click("button", "Inlinees");
    assert_eq!(page.column("Inlined"), ["main.twice"]);
    assert_eq!(page.column("Times"), ["2"]);
}

#[test]
fn names_are_found_as_they_are_written_and_sorted_by_their_numbers() {
    let sandbox = shop().in_tier("full");
    let Some(mut page) = profiled(&sandbox, "") else {
        return;
    };
    for words in ["shop.step15", "step15 ", " SHOP.Step15  lib.ssp:15 "] {
        page.search(words);
        assert_eq!(page.column("Function"), ["step15"], "{words}");
    }
    page.search("shop.step");
    page.click("th", "Source");
    assert_eq!(
        page.column("Source"),
        ["lib.ssp:1", "lib.ssp:15", "lib.ssp:103"]
    );
    page.click("th", "Function");
    assert_eq!(page.column("Function"), ["step1", "step15", "step103"]);
    page.click("th", "Function");
    assert_eq!(page.column("Function"), ["step103", "step15", "step1"]);

    page.search("link:shop");
    assert_eq!(page.text(".empty"), "Nothing matches “link:shop”.");
    page.click("button", "Nodes (1)");
    page.search("shop.step15");
    assert!(page.column("Node").contains(&"compile:shop/step15".into()));
}

#[test]
fn each_function_has_its_tier_and_the_reason() {
    let sandbox = Sandbox::with(&[("a.ssp", crate::tiers::BOTH)]);
    let Some(mut page) = profiled(&sandbox, "a.ssp") else {
        return;
    };
    for (name, tier) in [("grid", "full"), ("label", "fast")] {
        let reason = crate::tiers::reason(&sandbox, name);
        page.search(&format!("main.{name}"));
        assert_eq!(page.column("Tier")[0], format!("{tier}: {reason}"));
    }
}

#[test]
fn a_narrow_window_is_readable_and_the_keyboard_does_everything() {
    let sandbox = shop();
    let Some(mut page) = profiled(&sandbox, "") else {
        return;
    };
    page.resize(760);
    let broken_numbers = "[...document.querySelectorAll('td .line')].map((line) => line.getClientRects().length - 1)";
    let breaks: Vec<u32> = page.eval(broken_numbers);
    assert!(breaks.len() > 3 && breaks.iter().all(|&count| count == 0));
    for tab in ["Inlinees", "Nodes", "Statistics"] {
        page.click("button", tab);
        assert!(!page.scrolls_sideways(), "{tab}");
    }

    page.tab_to("th button", "Source");
    for direction in ["ascending", "descending"] {
        page.press(Key::Enter);
        assert_eq!(page.text(&format!("th[aria-sort={direction}]")), "Source");
    }
    page.tab_to("#tabs button", "Nodes");
    page.press(Key::Enter);
    let all = page.column("Node");
    page.search("absent");
    page.press(Key::Escape);
    assert_eq!(page.column("Node"), all);

    page.tab_to("canvas", "");
    page.press(Key::ArrowRight);
    let first = page.text("#tip").lines().next().unwrap().to_owned();
    page.press(Key::Enter);
    assert!(page.eval::<bool>("timeline.view[1] < timeline.whole[1]"));
    assert!(page.column("Node").contains(&first) && page.column("Node").len() < all.len());
    page.press(Key::Escape);
    assert_eq!(page.column("Node"), all);
}

#[test]
fn a_failed_build_names_what_failed_and_only_that_is_red() {
    let sandbox = shop().in_tier("full");
    let refuse = "case \"$*\" in *step15.c*) sleep 0.3; echo no >&2; exit 1;; esac\nexec cc \"$@\"";
    let compiler = sandbox.script("picky-cc", refuse);
    let mut build = sandbox.command("", "build -j 1 --no-batch");
    Ran::of(build.env("CC", compiler)).fails(1, "step15");
    let text = sandbox.sspur("insights").ok().stdout;
    let failures = text
        .split("\n\n")
        .find(|part| part.starts_with("What failed"));
    assert!(
        failures.unwrap().ends_with("  compile:shop/step15"),
        "{text}"
    );

    sandbox.sspur("insights --html report.html").ok();
    let Some(mut page) = Page::open(&sandbox, "report.html") else {
        return;
    };
    let summary = page.text("#summary");
    assert!(
        summary.starts_with("The build failed") && summary.contains(", 1 failed, "),
        "{summary}"
    );
    assert!(page.text("#failed li").starts_with("compile:shop/step15 "));
    assert_eq!(
        page.texts("#legend > span")
            .iter()
            .filter(|key| *key == "failed")
            .count(),
        1
    );
    let middles = "data.nodes.filter((node) => node.start !== null).map((node) => [node.name, node.start, node.seconds])";
    for (name, start, seconds) in page.eval::<Vec<(String, f64, f64)>>(middles) {
        page.eval::<Value>(&format!(
            "timeline.show([{start}, {start} + {seconds} + 1e-6], null)"
        ));
        let [outline, fill] = [22.0, 70.0].map(|y| colour_at(&mut page, start + seconds / 2.0, y));
        let failed = name == "compile:shop/step15";
        assert!(
            is_red(fill) == failed && (failed || !is_red(outline)),
            "{name}"
        );
    }
    page.click("#failed button", "compile:");
    assert_eq!(page.column("Node")[0], "compile:shop/step15");
}

#[test]
fn a_cached_build_keeps_its_times_and_has_no_critical_path() {
    let sandbox = shop();
    let Some(mut page) = profiled(&sandbox, "") else {
        return;
    };
    let times = page.column("Time");
    sandbox.edit(
        "lib.ssp",
        "step103(4))}\")\n",
        "step103(4))}\")\n// A comment.\n",
    );
    sandbox.sspur("build --insights -j 1").ok();
    sandbox.sspur("insights --html cached.html").ok();
    page.go_to("cached.html");
    assert!(page.text("#summary").contains(", 0 ran, "));
    assert_eq!(page.text("#critical"), "No node ran.");
    select_everything(&mut page);
    assert_eq!(page.column("Time"), times);
    assert!(
        page.column("Remark")
            .iter()
            .all(|remark| remark.starts_with("cached"))
    );
}

#[test]
fn a_build_held_back_by_memory_says_so_and_lists_its_critical_path_in_order() {
    let node = |name: &str, seconds: f64, inputs: &[&str]| {
        let command = ["sh", "-c", &format!("sleep {seconds}; touch {name}")].map(String::from);
        json!({"name": name, "command": command, "inputs": inputs, "outputs": [name], "memory": 900_000_000})
    };
    let nodes = vec![
        node("last", 0.0, &["middle", "aside"]),
        node("middle", 0.2, &["first", "aside"]),
        node("aside", 0.1, &["start"]),
        node("first", 0.1, &["start"]),
        node("start", 0.0, &[]),
    ];
    let sandbox = pages_of(nodes, "-j 2 --memory 1G", 0);
    let Some(mut page) = Page::open(&sandbox, "report.html") else {
        return;
    };
    let path = page.texts("#critical li");
    let path: Vec<_> = path
        .iter()
        .filter_map(|step| step.split(' ').next())
        .collect();
    assert!(
        matches!(path[..], ["start", "first" | "aside", "middle", "last"]),
        "{path:?}"
    );

    let summary = page.text("#summary");
    assert!(
        summary.contains("budget of 1,024 MB") && summary.contains("(--memory)"),
        "{summary}"
    );
    let (from, to, _): (f64, f64, u32) = page.eval(
        "data.idle.find((idle) => idle.cause === 'memory').spans.toSorted((a, b) => a[0] - a[1] - b[0] + b[1])[0]",
    );
    let y = page.eval("timeline.height - 10");
    let idle = point(&mut page, (from + to) / 2.0, y);
    page.hover(idle);
    assert!(
        page.text("#tip")
            .starts_with("1 core idle: the next node did not fit")
    );
    page.click("#critical button", "middle");
    assert_eq!(page.column("Node")[0], "middle");
}

#[test]
fn a_ninja_build_has_tables_of_its_headers_templates_and_functions() {
    if !has_tool("clang++") {
        return;
    }
    let sandbox = ninja_build("-ftime-trace -ftime-trace-granularity=0");
    sandbox
        .sspur("insights . --html report.html --trace trace.json")
        .ok();
    assert!(sandbox.text("trace.json").contains("\"all.a\""));
    let Some(mut page) = Page::open(&sandbox, "report.html") else {
        return;
    };
    assert_eq!(
        page.texts("#tabs button"),
        ["Nodes", "Headers", "Templates", "Functions"]
    );
    assert_eq!(page.column("Node").len(), 3);
    page.click("#tabs button", "Headers");
    assert!(page.column("Header")[0].ends_with("outer.h"));
    page.click("#tabs button", "Functions");
    page.search("second");
    assert_eq!(page.column("Function"), ["second(int)"]);
}
