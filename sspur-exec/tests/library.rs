//! What the library offers a program that generates its graph and runs it in one process.

use sspur_exec::{Executor, Host, Options, Outcome, Report, Status, Store, why};
use sspur_graph::{Digest, Graph, Node, Text};
use std::borrow::Cow;
use std::path::Path;
use std::{fs, io};

/// Provides the file `given`, and runs nodes of the kind `hosted` as `cp` would.
struct Copier(&'static [u8]);

impl Host for Copier {
    fn provides(&self, path: &str) -> bool {
        path == "given"
    }

    fn provide(&self, _: &str) -> io::Result<Cow<'_, [u8]>> {
        Ok(self.0.into())
    }

    fn runs(&self, node: &Node) -> bool {
        node.kind == "hosted"
    }

    fn run(&self, node: &Node, dir: &Path) -> Result<(), String> {
        fs::write(dir.join(&node.outputs[0]), self.0).map_err(|error| error.to_string())
    }
}

fn copy(output: &str, input: &str, kind: &str) -> Node {
    Node {
        name: output.into(),
        kind: kind.into(),
        command: ["cp", input, output].map(Text::new).into(),
        inputs: vec![input.into()],
        outputs: vec![output.into()],
        vouched: kind == "hosted",
        ..Node::default()
    }
}

fn graph(kind: &str, host: &Copier) -> Graph {
    let nodes = vec![copy("mid", "given", kind), copy("out", "mid", "plain")];
    Graph {
        nodes,
        digests: [("given".into(), Digest::of(host.0))].into(),
        ..Graph::default()
    }
}

struct Setting {
    root: tempfile::TempDir,
    store: Store,
}

impl Setting {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        Self {
            store: Store::new(root.path(), 1 << 30),
            root,
        }
    }

    fn executor(&self, folder: &str) -> Executor<'_> {
        fs::create_dir_all(self.path(folder)).unwrap();
        Executor::open(&self.path(folder), &self.store, Options::default(), &mut ()).unwrap()
    }

    fn run(&self, folder: &str, graph: &Graph, host: &dyn Host) -> Report {
        self.executor(folder)
            .run(graph, &[], host, &mut ())
            .unwrap()
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.root.path().join(name)
    }
}

#[test]
fn a_provided_input_is_written_only_for_a_process_that_runs() {
    let (setting, host) = (Setting::new(), Copier(b"bytes"));
    assert_eq!(
        setting
            .run("first", &graph("plain", &host), &host)
            .count(Status::Ran),
        2
    );
    assert_eq!(
        setting
            .run("second", &graph("plain", &host), &host)
            .count(Status::Cached),
        2
    );
    assert_eq!(fs::read(setting.path("second/out")).unwrap(), b"bytes");
    assert!(setting.path("first/given").exists() && !setting.path("second/given").exists());
}

#[test]
fn provided_bytes_that_belie_their_digest_fail_the_node() {
    let report = Setting::new().run(
        "folder",
        &graph("plain", &Copier(b"stated")),
        &Copier(b"actual"),
    );
    assert_eq!(report.outcome, Outcome::Failed);
}

#[test]
fn a_hosted_node_has_the_key_of_its_command() {
    let (setting, host) = (Setting::new(), Copier(b"bytes"));
    let counters = setting
        .run("hosted", &graph("hosted", &host), &host)
        .counters();
    assert_eq!(
        (
            counters["nodes.run"],
            counters["nodes.run.hosted"],
            counters["processes"]
        ),
        (2.0, 1.0, 1.0)
    );
    fs::create_dir(setting.path("alone")).unwrap();
    fs::write(setting.path("alone/given"), host.0).unwrap();
    assert_eq!(
        setting
            .run("alone", &graph("hosted", &host), &())
            .count(Status::Cached),
        2
    );
}

#[test]
fn a_probe_tells_which_chains_the_store_serves() {
    let (setting, host) = (Setting::new(), Copier(b"bytes"));
    let mut graph = graph("plain", &host);
    setting.run("first", &graph, &host);
    graph
        .nodes
        .extend([copy("new", "mid", "plain"), copy("newer", "new", "plain")]);
    assert_eq!(
        setting.executor("second").probe(&graph, &host).unwrap(),
        [true, true, false, false]
    );
    setting.store.trim(0).unwrap();
    assert_eq!(
        setting.executor("second").probe(&graph, &host).unwrap(),
        [false; 4]
    );
}

#[test]
fn observations_cover_tools_sources_and_targets() {
    let setting = Setting::new();
    let graph = Graph {
        nodes: vec![copy("out", "source", "plain")],
        ..Graph::default()
    };
    fs::write(setting.path("source"), "one").unwrap();
    for changed in ["source", "out"] {
        let report = setting.run("", &graph, &());
        assert!(report.repeatable && report.observed.holds());
        assert!(
            report
                .observed
                .files()
                .iter()
                .any(|path| path.ends_with("cp"))
        );
        fs::write(setting.path(changed), "two").unwrap();
        assert!(!report.observed.holds());
    }
}

#[test]
fn why_finds_a_member_and_says_when_it_was_regrouped() {
    let (setting, host) = (Setting::new(), Copier(b"bytes"));
    for unit in ["unit-a", "unit-b"] {
        let node = Node {
            package: "shop".into(),
            members: vec!["total".into()],
            ..copy(unit, "given", "plain")
        };
        setting.run(
            "",
            &Graph {
                nodes: vec![node],
                ..graph("plain", &host)
            },
            &host,
        );
    }
    for name in ["total", "shop", "shop.total", "unit-b"] {
        let text = why::last_build(&setting.path(sspur_exec::STATE_DIR), Some(name)).unwrap();
        assert!(
            text.starts_with("unit-b: ran\n  regrouped: `total` moved here from `unit-a`"),
            "{text}"
        );
    }
    assert!(why::last_build(&setting.path(sspur_exec::STATE_DIR), Some("otal")).is_err());
}

#[test]
fn a_keyed_value_is_replaced_shared_and_counted_against_the_cap() {
    let root = tempfile::tempdir().unwrap();
    let (store, key) = (Store::new(root.path(), 10_000), Digest::of(b"key"));
    store.put(key, b"old");
    store.put(key, b"new");
    assert_eq!(Store::new(root.path(), 0).get(key).unwrap(), b"new");
    (0..20).for_each(|number| store.put(Digest::of(&[number]), &[number; 1000]));
    store.trim_if_full();
    assert!((5_000..=10_000).contains(&store.usage().bytes));
}

#[test]
fn the_executor_depends_on_the_graph_and_on_no_other_crate_of_ours() {
    let ours = |manifest: &'static str| -> Vec<_> {
        let lines = manifest
            .lines()
            .filter(|line| line.starts_with("sspur") || line.contains("path ="));
        lines
            .filter_map(|line| line.split(['.', ' ']).next())
            .collect()
    };
    assert_eq!(ours(include_str!("../Cargo.toml")), ["sspur-graph"]);
    assert!(ours(include_str!("../../graph/Cargo.toml")).is_empty());
}
