//! Makes one graph of a package's graphs in the tiers `fast` and `full`, taking each unit from either at random.

use crate::Error;
use crate::random::Random;
use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The `codegen` nodes that were drawn, by their object, and the files that they read.
pub struct Draw {
    nodes: HashMap<String, Value>,
    inputs: Vec<(PathBuf, Vec<u8>)>,
}

/// The name is the seed, so a function keeps its generator while its program is reduced.
fn is_drawn(name: &str) -> bool {
    let mix = |seed: u64, byte| Random::new(seed ^ u64::from(byte)).below(usize::MAX) as u64;
    Random::new(name.bytes().fold(0, mix)).percent(50)
}

fn read(path: &Path) -> Result<Value, Error> {
    let graph = fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    graph.map_err(Error::at(path))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Draw {
    /// Draws from the graph of `fast`, before another graph's files replace its own.
    pub fn from_fast(graph: &Path) -> Result<Draw, Error> {
        let (mut nodes, mut inputs) = (HashMap::new(), Vec::new());
        for node in read(graph)?["nodes"].as_array().into_iter().flatten() {
            if node["kind"] == "codegen" && is_drawn(text(&node["name"])) {
                for input in node["inputs"].as_array().into_iter().flatten() {
                    let path = graph.with_file_name(text(input));
                    inputs.push((path.clone(), fs::read(&path).map_err(Error::at(path))?));
                }
                nodes.insert(text(&node["outputs"][0]).into(), node.clone());
            }
        }
        Ok(Draw { nodes, inputs })
    }

    /// Puts the drawn nodes in the graph of `full`, and gives the path of its program.
    pub fn merge_into(mut self, graph: &Path) -> Result<PathBuf, Error> {
        let mut merged = read(graph)?;
        // The nodes that led to a replaced one stay, but no target needs them.
        for node in merged["nodes"].as_array_mut().into_iter().flatten() {
            if let Some(drawn) = self.nodes.remove(text(&node["outputs"][0])) {
                *node = drawn;
            }
        }
        if let Some(object) = self.nodes.keys().next() {
            let problem = format!("only the fast tier makes {object}");
            return Err(Error::at(graph)(io::Error::other(problem)));
        }
        for (path, bytes) in self.inputs {
            fs::write(&path, bytes).map_err(Error::at(path))?;
        }
        fs::write(graph, merged.to_string()).map_err(Error::at(graph))?;
        Ok(graph.with_file_name(text(&merged["targets"][0])))
    }
}
