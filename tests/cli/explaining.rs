//! `graph why`, `graph diff` and `cache`.

use crate::sandbox::{HELLO, Ran, Sandbox};

const MAIN: &str = "fn main() -> Unit ! log\n= log(\"{shop.total(2)}\")\n";

fn workspace() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(
        "shop",
        "shop",
        "",
        "pub fn total(n: Int) -> Int = n * 3\npub fn tax(n: Int) -> Int = n / 5\n",
    );
    sandbox.package(".", "app", "shop = 'shop'", MAIN);
    sandbox
}

#[track_caller]
fn prints(ran: Ran, text: &str) {
    let stdout = ran.ok().stdout;
    assert!(stdout.contains(text), "no `{text}` in:\n{stdout}");
}

#[test]
fn why_names_the_input_or_argument_that_changed_and_a_regrouping() {
    for (tier, input) in [("fast", "ir"), ("full", "c")] {
        let sandbox = workspace().in_tier(tier);
        sandbox
            .sspur("graph why")
            .fails(1, "no build has been recorded");
        sandbox.sspur("build").ok();
        sandbox.edit("shop/lib.ssp", "n * 3", "n * 4");
        sandbox.sspur("build").ok();
        for name in ["", "total", "shop", "shop.total"] {
            prints(
                sandbox.sspur(&format!("graph why {name}")),
                &format!("total.{input}` changed"),
            );
        }
        sandbox.sspur("graph why nonesuch").fails(1, "`nonesuch`");
        sandbox.sspur("build").ok();
        prints(sandbox.sspur("graph why"), "the last build ran nothing");
        Ran::of(
            sandbox
                .command("", "build")
                .env("SSPUR_CFLAGS", "-DSURPRISE -Wl,--defsym=SURPRISE=0"),
        )
        .ok();
        let reader = if tier == "full" { "total" } else { "link:app" };
        prints(sandbox.sspur(&format!("graph why {reader}")), "SURPRISE");
        sandbox.sspur("build --group package").ok();
        prints(sandbox.sspur("graph why total"), "regrouped: ");
    }
}

#[test]
fn why_explains_a_lone_file_and_a_graph_that_the_executor_ran() {
    let graph = r#"{"version": 1, "nodes": [{"name": "copy", "command": ["cp", "a.ssp", "b"], "inputs": ["a.ssp"], "outputs": ["b"]}]}"#;
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("g.json", graph)]);
    sandbox.sspur("run a.ssp").ok();
    prints(sandbox.sspur("graph why a.ssp"), "link:");
    prints(sandbox.sspur("graph why"), "link:");
    Ran::of(
        sandbox
            .program(env!("CARGO_BIN_EXE_sspur-exec"))
            .args(["-f", "g.json"]),
    )
    .ok();
    prints(sandbox.sspur("graph why b"), "copy: ran");
}

#[test]
fn diff_compares_two_graphs_in_either_format() {
    let sandbox = workspace();
    sandbox.sspur("graph emit -o old").ok();
    sandbox.sspur("graph emit -o same.json").ok();
    prints(sandbox.sspur("graph diff old same.json"), "no differences");
    sandbox.edit("shop/lib.ssp", "n * 3", "n * 4");
    sandbox.sspur("graph emit -o new").ok();
    prints(sandbox.sspur("graph diff old new"), "total.ir` changed");
    sandbox
        .sspur("graph diff old sspur.toml")
        .fails(1, "sspur.toml: not a graph file");
}

#[test]
fn gc_and_clean_remove_results_and_nothing_else() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    let compiles = || sandbox.stats("", "run a.ssp").objects() > 0;
    assert!(compiles());
    let foreign = [
        "notes",
        "sspur-store-1/notes",
        "sspur-store-1/work/mine/lock",
        "sspur-store-1/shortcuts/notes",
    ];
    let foreign = foreign.map(|name| format!("../cache/{name}"));
    foreign.iter().for_each(|path| sandbox.write(path, "mine"));
    sandbox.sspur("cache gc").ok();
    assert!(!compiles());
    prints(
        Ran::of(sandbox.command("", "cache gc").env("SSPUR_CACHE_SIZE", "1")),
        "; 0 B left",
    );
    assert!(compiles());
    sandbox.sspur("cache clean").ok();
    prints(sandbox.sspur("cache stats"), "entries  0 in 0 packs");
    assert!(compiles());
    assert!(foreign.iter().all(|path| sandbox.text(path) == "mine"));
}
