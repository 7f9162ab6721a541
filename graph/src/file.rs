//! Reads and writes graph files, in bincode and in JSON.

use crate::{Digest, Graph, Node, Text, Tool, binary, version_1};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub const VERSION: u32 = 2;
const MAGIC: &[u8] = b"\x89SSPURG\n";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("graph version {0} is unknown; this program reads versions 1 to {VERSION}")]
    Version(u64),
    #[error("the graph file is truncated or damaged: {0}")]
    Damaged(String),
    #[error("invalid JSON graph: {0}")]
    Json(#[from] serde_json::Error),
    #[error("not a graph file: it is neither JSON nor the binary format")]
    Unrecognized,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct LoadError {
    pub path: PathBuf,
    pub cause: FormatError,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonGraph {
    version: u64,
    nodes: Vec<Node>,
    #[serde(default)]
    tools: BTreeMap<Text, Tool>,
    #[serde(default)]
    targets: Vec<Text>,
    #[serde(default)]
    digests: BTreeMap<Text, Digest>,
}

/// Reads a graph or source file of at most 1 GiB, so that a wrong path cannot use up the memory.
pub fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    use std::io::{Error, ErrorKind, Read};
    const LIMIT: u64 = 1 << 30;
    let too_large = || Error::new(ErrorKind::FileTooLarge, "it is larger than 1 GiB");
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size > LIMIT {
        return Err(too_large());
    }
    // A pipe or a device has no size to go by.
    let mut bytes = Vec::with_capacity(size as usize);
    let length = file.take(LIMIT + 1).read_to_end(&mut bytes)? as u64;
    (length <= LIMIT).then_some(bytes).ok_or_else(too_large)
}

/// Reads a file in either format. [`crate::Index::new`] checks what it says.
pub fn load(path: &Path) -> Result<Graph, LoadError> {
    let graph = read(path)
        .map_err(FormatError::from)
        .and_then(|bytes| parse(&bytes));
    graph.map_err(|cause| LoadError {
        path: path.into(),
        cause,
    })
}

/// Whether `bytes` begin as a graph does, in either format.
pub fn is_graph(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || json_text(bytes).is_some()
}

fn json_text(bytes: &[u8]) -> Option<&[u8]> {
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    text.trim_ascii_start().starts_with(b"{").then_some(text)
}

pub fn parse(bytes: &[u8]) -> Result<Graph, FormatError> {
    if let Some(text) = json_text(bytes) {
        return parse_json(text);
    }
    let rest = bytes.strip_prefix(MAGIC).ok_or(FormatError::Unrecognized)?;
    match rest
        .first_chunk()
        .map(|version| u32::from_le_bytes(*version))
    {
        Some(1) => binary::unseal::<version_1::Graph>(&header(1), bytes)
            .map(Graph::from)
            .map_err(|error| FormatError::Damaged(error.to_string())),
        Some(version) if version != VERSION => Err(FormatError::Version(version.into())),
        _ => binary::unseal(&header(VERSION), bytes)
            .map_err(|error| FormatError::Damaged(error.to_string())),
    }
}

fn parse_json(text: &[u8]) -> Result<Graph, FormatError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    // Later versions have only added fields.
    let is_known = |version| (1..=u64::from(VERSION)).contains(&version);
    // Checking the encoding once is faster than checking each string.
    match str::from_utf8(text).map_or_else(|_| serde_json::from_slice(text), serde_json::from_str) {
        Ok(JsonGraph {
            version,
            nodes,
            tools,
            targets,
            digests,
        }) if is_known(version) => Ok(Graph {
            nodes,
            tools,
            targets,
            digests,
        }),
        Ok(graph) => Err(FormatError::Version(graph.version)),
        // If the file has another version, report that and not the fields that differ because of it.
        Err(error) => match serde_json::from_slice(text) {
            Ok(Versioned { version }) if !is_known(version) => Err(FormatError::Version(version)),
            _ => Err(error.into()),
        },
    }
}

fn header(version: u32) -> Vec<u8> {
    [MAGIC, &version.to_le_bytes()].concat()
}

pub fn to_binary(graph: &Graph) -> Vec<u8> {
    binary::seal(&header(VERSION), graph)
}

/// JSON with a line for each node, less the fields that have their default value.
pub fn to_json(graph: &Graph) -> String {
    let mut text = format!("{{\"version\": {VERSION},\n");
    let tools: BTreeMap<_, _> = graph
        .tools
        .iter()
        .map(|(name, tool)| (name, terse(json!(tool))))
        .collect();
    let sections = [
        ("tools", json!(tools)),
        ("targets", json!(graph.targets)),
        ("digests", json!(graph.digests)),
    ];
    for (name, value) in sections.iter().filter(|(_, value)| !is_default(value)) {
        text += &format!(" \"{name}\": {value},\n");
    }
    let lines: Vec<_> = graph
        .nodes
        .iter()
        .map(|node| format!("\n  {}", terse(json!(node))))
        .collect();
    text + " \"nodes\": [" + &lines.join(",") + "]}\n"
}

fn terse(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        let always = ["name", "command", "inputs", "outputs"];
        fields.retain(|name, value| always.contains(&name.as_str()) || !is_default(value));
        fields.retain(|name, value| name != "vouched" || value == true);
    }
    object
}

fn is_default(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => value.is_null() || value == "" || value == 0,
    }
}
