//! Graph files, validation, keys and views, through the public interface.

use sspur_graph::diff::{Difference, diff};
use sspur_graph::key::{Change, planned_keys};
use sspur_graph::{Batch, Digest, Graph, Index, Node, NodeId, Tool, binary, dump, file, normalize};

fn node(name: &str, inputs: &[&str]) -> Node {
    Node {
        name: name.into(),
        command: vec!["tool".into(), name.into()],
        inputs: inputs.iter().map(|&input| input.into()).collect(),
        outputs: vec![name.into()],
        ..Node::default()
    }
}

fn sample() -> Graph {
    let full = Node {
        env: [("A".into(), "é \"".into())].into(),
        depfile: Some("a.d".into()),
        vouched: true,
        observe: Some(false),
        size: 3,
        memory: 4,
        memory_per_input_byte: 5,
        batch: Some(Batch {
            shared: 1,
            worthwhile_size: 6,
        }),
        kind: "compile".into(),
        package: "p".into(),
        members: vec!["f".into()],
        ..node("a", &["source"])
    };
    Graph {
        nodes: vec![full, node("b", &["a"]), node("c", &[])],
        tools: [(
            "tool".into(),
            Tool {
                path: Some("/bin/tool".into()),
                ..Tool::default()
            },
        )]
        .into(),
        targets: vec!["b".into()],
        digests: [("source".into(), Digest::of(b"one"))].into(),
    }
}

#[test]
fn both_formats_hold_the_whole_graph() {
    assert_eq!(file::parse(&file::to_binary(&sample())).unwrap(), sample());
    assert_eq!(
        file::parse(file::to_json(&sample()).as_bytes()).unwrap(),
        sample()
    );
}

#[test]
fn a_binary_file_cut_or_changed_anywhere_is_refused() {
    let bytes = file::to_binary(&sample());
    for position in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[position] ^= 0x10;
        assert!(file::parse(&bytes[..position]).is_err() && file::parse(&changed).is_err());
    }
}

/// Mutates what is behind the checksum, which would otherwise stop every case. Runs of 0xfd read
/// as lengths that no machine could allocate.
#[test]
fn the_readers_survive_fuzzing() {
    let mut rng = fastrand::Rng::with_seed(4);
    let (encoded, json) = (
        binary::encode(&sample()),
        file::to_json(&sample()).into_bytes(),
    );
    let (mut accepted, mut refused) = (0, 0);
    for round in 0..10_000 {
        let mut bytes = if round % 2 == 0 {
            encoded.clone()
        } else {
            json.clone()
        };
        for _ in 0..rng.usize(1..4) {
            let start = rng.usize(..bytes.len());
            let end = bytes.len().min(start + rng.usize(..3));
            let filler = if rng.bool() {
                vec![rng.u8(..)]
            } else {
                vec![0xfd; rng.usize(..10)]
            };
            bytes.splice(start..end, filler);
        }
        let graph = if round % 2 == 0 {
            binary::decode(&bytes).ok()
        } else {
            file::parse(&bytes).ok()
        };
        match graph.as_ref().map(Index::new) {
            Some(Ok(index)) => accepted += usize::from(!dump::text(&index, &[]).is_empty()),
            _ => refused += 1,
        }
    }
    assert!(accepted > 50 && refused > 50, "{accepted} {refused}");
}

#[test]
fn a_chain_of_a_million_nodes_is_sorted_without_recursion() {
    let link = |number: u32| node(&number.to_string(), &[&(number + 1).to_string()]);
    let graph = Graph {
        nodes: (0..1_000_000).map(link).collect(),
        ..Graph::default()
    };
    assert_eq!(Index::new(&graph).unwrap().order()[0], NodeId(999_999));
}

#[test]
fn paths_are_compared_without_dots_and_doubled_slashes() {
    for (path, normal) in [
        ("./a//b/./c", "a/b/c"),
        ("//a/", "/a"),
        ("a/../b", "a/../b"),
        ("./", "."),
    ] {
        assert_eq!(normalize(path), normal);
    }
}

#[test]
fn keys_hold_neither_hints_nor_a_tools_path() {
    let mut moved = sample();
    moved.tools.get_mut("tool").unwrap().path = Some("/opt/tool".into());
    moved.nodes[0] = Node {
        name: "renamed".into(),
        size: 9,
        batch: None,
        ..moved.nodes[0].clone()
    };
    assert_eq!(
        planned_keys(&Index::new(&moved).unwrap()),
        planned_keys(&Index::new(&sample()).unwrap())
    );
}

#[test]
fn diff_names_what_changed_and_follows_it_downstream() {
    let (old, mut new) = (sample(), sample());
    new.digests.insert("source".into(), Digest::of(b"two"));
    new.nodes[0].env.clear();
    new.nodes[2] = node("d", &[]);
    let expected = [
        Difference::Changed(
            "a".into(),
            vec![Change::Variable("A".into()), Change::Input("source".into())],
        ),
        Difference::Changed("b".into(), vec![Change::Input("a".into())]),
        Difference::Added("d".into()),
        Difference::Removed("c".into()),
    ];
    assert_eq!(
        diff(&Index::new(&old).unwrap(), &Index::new(&new).unwrap()),
        expected
    );
}

#[test]
fn names_stay_text_in_dot() {
    let graph = Graph {
        nodes: vec![node("a\"];\\N&lt;", &[])],
        ..Graph::default()
    };
    assert!(dump::dot(&Index::new(&graph).unwrap(), &[]).contains(r#"[label="a\"];\\N&amp;lt;"]"#));
}
