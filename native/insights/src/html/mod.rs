//! Self-contained pages: the report, and a graph. Data goes in as JSON, and their scripts only
//! ever put it into text nodes.

use crate::model::Insights;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;
use sspur_exec::{NodeReport, Report};
use sspur_graph::{Index, NodeId, Text};

const STYLE: &str = include_str!("page.css");
const COMMON: &str = include_str!("common.js");
const TABLE: &str = include_str!("table.js");

/// The timeline, statistics and inlinees of a build.
pub fn report(insights: &Insights) -> String {
    let scripts = [
        COMMON,
        TABLE,
        include_str!("timeline.js"),
        include_str!("summary.js"),
        include_str!("report.js"),
    ];
    page(
        "Build insights",
        include_str!("report.html"),
        insights,
        &scripts,
    )
}

/// A graph by package and unit. `cached` is empty, or says of each node whether the store holds it.
pub fn graph(index: &Index, cached: &[bool]) -> String {
    let is_cached = |place: usize| cached.get(place) == Some(&true);
    let dependencies = |id| {
        let mut before: Vec<_> = index.dependencies(id).map(|other| other.index()).collect();
        before.sort_unstable();
        before.dedup();
        before
    };
    let dependencies: Vec<_> = index.node_ids().map(dependencies).collect();
    // Thousands of commands differ only in their last words, so each word is written once.
    let mut words = FxHashMap::default();
    let mut quoted = Vec::new();
    let mut nodes = Vec::new();
    for id in index.node_ids() {
        let node = index.node(id);
        let mut number = |word| {
            *words.entry(word).or_insert_with_key(|word: &&Text| {
                quoted.push(sspur_graph::shell_quote(word).into_owned());
                quoted.len() - 1
            })
        };
        let command: Vec<_> = node.command.iter().map(&mut number).collect();
        let is_source = |path: &&Text| {
            index
                .file(path)
                .and_then(|file| index.producer(file))
                .is_none()
        };
        let sources = node.inputs.iter().filter(is_source);
        let sources: Vec<_> = sources.map(number).collect();
        nodes.push(json!({
            "name": node.name, "kind": node.kind, "package": node.package, "members": node.members,
            "size": node.size, "outputs": node.outputs, "command": command, "sources": sources,
            "after": dependencies[id.index()], "cached": is_cached(id.index()),
        }));
    }
    let critical_path = critical_path(index, cached);
    let data = json!({"nodes": nodes, "words": quoted, "critical_path": critical_path, "knows_cache": !cached.is_empty()});
    page(
        "Build graph",
        include_str!("graph.html"),
        &data,
        &[
            COMMON,
            TABLE,
            include_str!("packages.js"),
            include_str!("graph.js"),
        ],
    )
}

/// The critical path of the work that is left, by estimated size. If everything is cached, that of
/// a build with nothing cached.
fn critical_path(index: &Index, cached: &[bool]) -> Vec<usize> {
    let has_work = cached.contains(&false);
    let estimate = |id: NodeId| NodeReport {
        size: if has_work && cached[id.index()] {
            0
        } else {
            index.node(id).size.max(1)
        },
        dependencies: index
            .dependencies(id)
            .map(|other| other.index() as u32)
            .collect(),
        ..NodeReport::default()
    };
    let expected = Report {
        nodes: index.node_ids().map(estimate).collect(),
        ..Report::default()
    };
    expected.critical_path(|node| node.size)
}

fn page(title: &str, body: &str, data: &impl Serialize, scripts: &[&str]) -> String {
    // Without `<`, nothing in the data can end its script element or open a comment.
    let data = serde_json::to_string(data)
        .expect("pages have only strings for keys")
        .replace('<', "\\u003c");
    let script = scripts.concat();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n\
         <style>\n{STYLE}</style>\n<h1>{title}</h1>\n{body}\
         <script id=\"data\" type=\"application/json\">{data}</script>\n\
         <script>\n\"use strict\";\n{script}</script>\n"
    )
}
