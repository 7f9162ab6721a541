//! The graph page of a package with a module.

use super::browser::{Key, Page};
use super::{pages_of, shop};
use crate::sandbox::Sandbox;
use serde_json::json;

const TOTALS: &str = "#packages .totals";
const UNITS: &str = "details details > summary .name";

fn open(sandbox: &Sandbox) -> Option<Page> {
    sandbox
        .sspur("graph dump --group function --format html -o graph.html")
        .ok();
    Page::open(sandbox, "graph.html")
}

#[test]
fn every_dependency_is_a_link_and_every_node_says_what_needs_it() {
    let sandbox = shop().in_tier("full");
    let Some(mut page) = open(&sandbox) else {
        return;
    };
    let compiles: Vec<String> =
        page.eval("data.nodes.filter((node) => node.kind === 'compile').map((node) => node.name)");
    assert!(compiles.len() > 19, "{compiles:?}");
    page.click("#critical a", "link:");
    assert_eq!(page.texts(":focus .needs a"), compiles);
    assert_eq!(page.text(":focus .needed-by"), "needed bynothing");
    assert!(page.text(":focus .reads").contains(".a"));

    page.click(":focus .needs a", "compile:money/rate9");
    assert_eq!(page.text(":focus > .chip"), "compile:money/rate9");
    assert_eq!(page.texts(":focus .needs a"), ["emit:money/rate9"]);
    assert_eq!(page.texts(":focus .needed-by a"), ["link:shop"]);
    assert_eq!(
        page.texts(".node .needed-by").len(),
        page.texts(".node").len()
    );

    // A link leads out of a search that hides its target.
    page.search("money.rate9");
    page.click("summary", "money/rate9");
    page.click(".node .needed-by a", "link:shop");
    assert_eq!(page.text(":focus > .chip"), "link:shop");
}

#[test]
fn edges_between_packages_are_counted_and_can_be_followed() {
    let node = |package: &str, name: &str, inputs: &[&str]| json!({"name": name, "package": package, "command": ["touch", name], "inputs": inputs, "outputs": [name]});
    let nodes = vec![
        node("base", "b1", &[]),
        node("base", "b2", &["b1"]),
        node("link", "l", &["b1", "b2"]),
        json!({"name": "all", "kind": "link", "command": ["touch", "all"], "inputs": ["l"], "outputs": ["all"]}),
    ];
    let sandbox = pages_of(nodes, "", 0);
    let Some(mut page) = Page::open(&sandbox, "graph.html") else {
        return;
    };
    // The package called `link` stays apart from the node of that kind.
    assert_eq!(
        page.texts("#edges td"),
        ["2", "link", "base", "1", "link", "link"]
    );
    page.click("#edges a", "base");
    assert_eq!(
        page.text("details[open] > .facts .needed-by li"),
        "link (2 edges)"
    );
    page.click(".facts .needed-by a", "link");
    assert_eq!(page.texts(".facts .needs li"), ["base (2 edges)"]);
}

#[test]
fn a_search_finds_whole_units_and_keeps_the_totals_of_their_package() {
    let sandbox = shop().in_tier("full");
    sandbox.sspur("build --group function").ok();
    sandbox.edit("lib.ssp", "_ * 15", "_ * 16");
    let Some(mut page) = open(&sandbox) else {
        return;
    };
    let place = page
        .texts("summary .name")
        .iter()
        .position(|name| name == "money");
    let totals = page.texts(TOTALS).remove(place.unwrap());
    assert!(
        totals.starts_with("15 units, ") && !totals.ends_with(" 0 cached"),
        "{totals}"
    );
    let bar = "[...document.querySelectorAll('summary')].find((row) => row.textContent.startsWith('money')).lastChild.innerHTML";
    let full_bar: String = page.eval(bar);

    for words in [
        "money.rate9",
        "money.rate9 ",
        " MONEY rate9",
        "emit:money/rate9",
    ] {
        page.search(words);
        assert_eq!(page.texts(UNITS), ["money/rate9"], "{words}");
        assert_eq!(page.text(TOTALS), totals);
        assert_eq!(page.eval::<String>(bar), full_bar);
        let steps = page.texts("details details > summary .chip.cached");
        assert_eq!(steps[steps.len() - 2..], ["emit", "compile"]);
        assert_eq!(page.text("#found"), "Found 1 unit in 1 package.");
    }
    page.search("shop.step15");
    assert!(
        page.texts("details details > summary .chip:not(.cached)")
            .contains(&"compile".into())
    );
    page.search("money.absent");
    assert_eq!(page.text("#found"), "Nothing matches “money.absent”.");
}

#[test]
fn the_keyboard_opens_and_follows_in_a_narrow_window() {
    let sandbox = shop().in_tier("full");
    let Some(mut page) = open(&sandbox) else {
        return;
    };
    page.resize(760);
    page.search("absent");
    page.press(Key::Escape);
    assert_eq!(page.texts("summary").len(), 3);
    for (selector, label) in [
        ("summary", "link"),
        ("summary", "shop"),
        (".node a", "compile:"),
    ] {
        page.tab_to(selector, label);
        page.press(Key::Enter);
    }
    assert!(page.text(":focus > .chip").starts_with("compile:"));
    assert!(!page.scrolls_sideways());
}
