//! `sspur insights` on real builds.

use crate::sandbox::{HELLO, Ran, Sandbox, has_tool};
use serde_json::Value;

/// A program with one function, on line 7, that is far bigger than the rest.
pub fn lopsided(arms: usize) -> String {
    let arms: String = (0..arms)
        .map(|n| format!("| {n} => (x * {} + y) / {} - {n}\n", n + 2, n % 7 + 2))
        .collect();
    format!(
        "fn twice(n: Int) -> Int\n= n * 2\n\nfn caller(n: Int) -> Int\n= twice(n) + twice(n + 1)\n\n\
         fn table(n: Int, x: Int, y: Int) -> Int\n= match n\n{arms}| _ => 0\n\n\
         fn main() -> Unit ! log\n= log(\"{{table(3, caller(2), 5)}}\")\n"
    )
}

fn json(sandbox: &Sandbox, words: &str) -> Value {
    serde_json::from_str(&sandbox.sspur(words).ok().stdout).unwrap()
}

fn rows<'a>(report: &'a Value, list: &str) -> &'a [Value] {
    report[list].as_array().unwrap()
}

fn named<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    rows.iter()
        .find(|row| row["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {rows:?}"))
}

#[test]
fn functions_are_timed_under_their_source_names_and_the_program_is_the_same() {
    if !has_tool("clang") {
        return;
    }
    for sandbox in Sandbox::each_generator(&[("a.ssp", &lopsided(150))]) {
        let table_node = format!("{}:main/table", sandbox.object_kind());
        for mode in ["--debug", "--huge-threshold 100", ""] {
            // In the fast tier an isolated function has the same node as any other.
            if mode.is_empty() {
                sandbox.empty_store();
            }
            sandbox.sspur(&format!("build a.ssp -o plain {mode}")).ok();
            assert_eq!(
                sandbox
                    .sspur(&format!("build a.ssp -o timed --insights {mode}"))
                    .ok()
                    .stderr,
                ""
            );
            assert!(sandbox.read("plain") == sandbox.read("timed"), "{mode}");
        }

        let report = json(&sandbox, "insights a.ssp --json");
        let table = named(rows(&report, "functions"), "table");
        assert_eq!(
            (&table["source"], &table["unit"], &table["cached"]),
            (&"a.ssp:7".into(), &"main/table".into(), &false.into())
        );
        let share = report["nodes"][table["node"].as_u64().unwrap() as usize]["function_share"]
            .as_f64()
            .unwrap();
        assert!(0.0 < share && share < 1.0 && table["size"].as_u64() > Some(450));
        let caller = rows(&report, "functions")
            .iter()
            .find(|row| row["unit"] == "main/caller" && row["name"] == "caller")
            .unwrap();
        assert_eq!(named(rows(caller, "inlinees"), "main.twice")["count"], 2);
        let text = sandbox.sspur("insights a.ssp").ok().stdout;
        for part in [
            "Critical path: ",
            table_node.as_str(),
            "main.table",
            "of compile time; the other",
            "Inlinees",
        ] {
            assert!(text.contains(part), "no {part} in {text}");
        }

        sandbox.sspur("insights a.ssp --trace t.json").ok();
        let trace: Value = serde_json::from_slice(&sandbox.read("t.json")).unwrap();
        let [unit, function] = [table_node.as_str(), "main.table"]
            .map(|name| named(rows(&trace, "traceEvents"), name));
        let [outer, inner] = [unit, function]
            .map(|bar| [&bar["ts"], &bar["dur"]].map(|time| time.as_u64().unwrap()));
        assert!(
            unit["tid"] == function["tid"]
                && outer[0] < inner[0]
                && inner[0] + inner[1] <= outer[0] + outer[1]
        );

        let lax = "insights a.ssp --min-seconds 0 --min-percent 0 --min-inlined 1";
        let listed = sandbox
            .sspur(&format!("{lax} --fail-on-bottleneck"))
            .fails(1, "bottlenecks")
            .stdout;
        assert!(
            listed.contains("main.caller *") && listed.contains("main.table  "),
            "{listed}"
        );
        let found = json(&sandbox, &format!("{lax} --bottlenecks --json"));
        assert!(
            rows(&found, "bottlenecks")
                .is_sorted_by(|a, b| a["seconds"].as_f64() >= b["seconds"].as_f64())
        );
        assert_eq!(
            named(rows(&found, "bottlenecks"), "table")["starred"],
            false
        );
        for strict in [
            "--min-seconds 9999 --min-percent 0",
            "--min-seconds 0 --min-percent 100",
        ] {
            assert!(
                sandbox
                    .sspur(&format!("insights a.ssp --fail-on-bottleneck {strict}"))
                    .ok()
                    .stdout
                    .starts_with("No function took")
            );
        }

        // A cached unit keeps the times of the build that made it.
        sandbox.sspur("build a.ssp --insights").ok();
        let again = json(&sandbox, "insights a.ssp --json");
        let cached = named(rows(&again, "functions"), "table");
        assert_eq!(
            (&cached["seconds"], &cached["cached"]),
            (&table["seconds"], &true.into())
        );
        let node = named(rows(&again, "nodes"), table_node.as_str());
        assert!(
            node["state"] == "cached"
                && node["seconds"].as_f64() > Some(0.0)
                && node["start"].is_null()
        );
    }
}

#[test]
fn an_isolated_function_is_named_and_gives_the_same_output() {
    let sandbox = Sandbox::with(&[("a.ssp", &lopsided(40))]).in_tier("full");
    let usual = sandbox.sspur("run a.ssp").ok().stdout;
    assert!(
        !sandbox
            .sspur("insights a.ssp")
            .ok()
            .stdout
            .contains("Isolated")
    );
    assert_eq!(
        sandbox.sspur("run a.ssp --huge-threshold 100").ok().stdout,
        usual
    );
    let commands = sandbox
        .sspur("graph dump a.ssp --huge-threshold 100")
        .ok()
        .stdout;
    let fast: Vec<_> = commands
        .lines()
        .filter(|line| line.contains("sspur codegen "))
        .collect();
    assert!(
        matches!(fast[..], [only] if only.contains("table.ir")),
        "{commands}"
    );
    let report = json(&sandbox, "insights a.ssp --json");
    assert!(
        matches!(rows(&report, "isolated"), [only] if only["name"] == "table" && only["source"] == "a.ssp:7")
    );
    assert!(
        sandbox
            .sspur("insights a.ssp")
            .ok()
            .stdout
            .contains("main.table  a.ssp:7")
    );
}

#[test]
fn what_is_missing_is_said_and_the_rest_is_shown() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]).in_tier("full");
    sandbox
        .sspur("insights")
        .fails(1, "no build has been recorded");
    sandbox
        .sspur("insights a.ssp")
        .fails(1, "no build has been recorded for a.ssp");
    sandbox.sspur("insights absent.ssp").fails(2, "absent.ssp");
    sandbox
        .sspur("insights --min-seconds nan")
        .fails(2, "expected a number");
    sandbox.sspur("build a.ssp").ok();
    let text = sandbox.sspur("insights a.ssp").ok().stdout;
    assert!(
        text.contains("compile:main/main") && text.contains("with --insights"),
        "{text}"
    );
    sandbox
        .sspur("insights a.ssp --fail-on-bottleneck")
        .fails(1, "cannot tell");
    sandbox
        .sspur("insights a.ssp --html a.ssp")
        .fails(2, "is an input");
    if has_tool("gcc") {
        Ran::of(
            sandbox
                .command("", "build a.ssp --insights")
                .env("CC", "gcc"),
        )
        .ok();
        let text = sandbox.sspur("insights a.ssp").ok().stdout;
        assert!(
            text.contains("compile:main/main") && text.contains("writes no time traces"),
            "{text}"
        );
    }
}

#[test]
fn any_graph_gets_its_critical_path_and_the_budget_that_idled_its_cores() {
    let graph = r#"{"version": 1, "nodes": [
        {"name": "last", "command": ["cp", "b", "c"], "inputs": ["a", "b"], "outputs": ["c"]},
        {"name": "first", "command": ["touch", "a"], "outputs": ["a"], "memory": 900000000},
        {"name": "second", "command": ["touch", "b"], "outputs": ["b"], "memory": 900000000}]}"#;
    let sandbox = Sandbox::with(&[("g.json", graph)]);
    Ran::of(
        sandbox
            .program(env!("CARGO_BIN_EXE_sspur-exec"))
            .args("-f g.json -j 2 --memory 1G".split(' ')),
    )
    .ok();
    let report = json(&sandbox, "insights --json");
    assert!(
        matches!(rows(&report, "critical_path"), [_, last] if *last == 0),
        "{report}"
    );
    assert!(
        rows(&report, "idle")
            .iter()
            .any(|idle| idle["cause"] == "memory"),
        "{report}"
    );
    assert_eq!(report["kinds"][0]["ran"], 3);
    sandbox.write(".sspur-exec/last-build", "cut short");
    sandbox
        .sspur("insights .")
        .fails(1, "cannot read the build record");
}

/// Two C++ compiles and an archive, built from a Ninja file that keeps its state in `state`.
pub fn ninja_build(flags: &str) -> Sandbox {
    let text = format!(
        "builddir = state\nrule cxx\n  command = clang++ -O1 {flags} -c $in -o $out\nrule ar\n  command = ar rc $out $in\n\
         build a.o: cxx a.cc\nbuild b.o: cxx b.cc\nbuild objects: phony a.o b.o\nbuild all.a: ar a.o b.o || objects\n"
    );
    let sandbox = Sandbox::with(&[
        ("build.ninja", &text),
        (
            "inner.h",
            "template <int N> struct Box { static int get(int x) { return x * N; } };\n",
        ),
        ("outer.h", "#include \"inner.h\"\n"),
        (
            "a.cc",
            "#include \"outer.h\"\nint first(int x) { return Box<3>::get(x); }\n",
        ),
        (
            "b.cc",
            "#include \"outer.h\"\nint second(int x) { return Box<3>::get(x); }\n",
        ),
    ]);
    Ran::of(&mut sandbox.program(env!("CARGO_BIN_EXE_sspur-exec"))).ok();
    sandbox
}

#[test]
fn a_ninja_build_ranks_headers_templates_and_functions_over_all_its_compiles() {
    if !has_tool("clang++") {
        return;
    }
    let flags = "-ftime-trace -ftime-trace-granularity=0";
    let sandbox = ninja_build(flags);
    let build = || Ran::of(&mut sandbox.program(env!("CARGO_BIN_EXE_sspur-exec"))).ok();
    sandbox.edit("a.cc", "first", "edited");
    build();
    let report = json(&sandbox, "insights . --json");
    let path = rows(&report, "critical_path").iter();
    let path = path.map(|place| &report["nodes"][place.as_u64().unwrap() as usize]["name"]);
    assert!(path.eq(["a.o", "all.a"]), "{report}");
    assert_eq!(named(rows(&report, "nodes"), "b.o")["state"], "cached");

    let traces = &report["time_traces"];
    let header = |name| {
        let path = sandbox.path(name).canonicalize().unwrap();
        named(rows(traces, "headers"), path.to_str().unwrap())
    };
    let (outer, inner) = (header("outer.h"), header("inner.h"));
    let seconds = |row: &Value, field: &str| row[field].as_f64().unwrap();
    let included = seconds(outer, "seconds") - seconds(outer, "own_seconds");
    assert!((included - seconds(inner, "seconds")).abs() < 1e-7 && included > 0.0);
    assert_eq!(outer["compiles"], 2);
    assert_eq!(named(rows(traces, "templates"), "Box<3>")["compiles"], 2);
    assert_eq!(
        named(rows(traces, "functions"), "edited(int)")["compiles"],
        1
    );
    let text = sandbox.sspur("insights").ok().stdout;
    assert!(
        text.contains("outer.h") && text.contains("Box<3>::get"),
        "{text}"
    );

    sandbox.edit("build.ninja", flags, "");
    Ran::of(
        sandbox
            .program("touch")
            .args(["-d", "2020-01-01", "a.json", "b.json"]),
    )
    .ok();
    build();
    let text = sandbox.sspur("insights").ok().stdout;
    assert!(text.contains("compile with clang's -ftime-trace"), "{text}");
}
