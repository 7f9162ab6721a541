//! The inputs of a graph that exist only in this process, and the nodes that run inside it.

use super::NodeKind;
use super::generate::{Generator, Job, ProofSource};
use super::profiling::PROFILE_FLAG;
use crate::plan::Definitions;
use rustc_hash::FxHashMap;
use sspur_exec::Host;
use sspur_graph::plan::{ItemId, Unit};
use sspur_graph::{Node, Text};
use sspur_smt::{Outcome, Tally};
use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// Puts a file together only when a node that reads it has to run.
pub(crate) struct Inputs<'a> {
    definitions: &'a Definitions<'a>,
    files: FxHashMap<Text, Provided<'a>>,
    /// Of the nodes that ran with intervals alone.
    tally: Mutex<Tally>,
}

pub(super) enum Provided<'a> {
    Unit(UnitInput<'a>),
    Bytes(Cow<'static, [u8]>),
}

pub(super) struct UnitInput<'a> {
    pub unit: &'a Unit,
    pub copies: Vec<ItemId>,
    pub job: Job,
    pub functions: usize,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(definitions: &'a Definitions<'a>) -> Inputs<'a> {
        Inputs {
            definitions,
            files: FxHashMap::default(),
            tally: Mutex::default(),
        }
    }

    pub(super) fn add(&mut self, path: Text, provided: Provided<'a>) {
        self.files.insert(path, provided);
    }

    pub fn paths(&self) -> impl Iterator<Item = &Text> {
        self.files.keys()
    }

    fn unit(&self, path: &str) -> Option<&UnitInput<'a>> {
        match self.files.get(path)? {
            Provided::Unit(unit) => Some(unit),
            Provided::Bytes(_) => None,
        }
    }

    /// The functions compiled and the obligations settled by `ran`, which ran in `folder`.
    pub fn counters<'n>(
        &self,
        ran: impl Iterator<Item = &'n Node>,
        folder: &Path,
    ) -> Vec<(String, f64)> {
        let mut tally = *self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        let mut functions = 0;
        for node in ran {
            if NodeKind::of(node).is_some_and(NodeKind::makes_object) {
                let ir = Path::new(node.inputs[0].as_str()).with_extension("ir");
                functions += self
                    .unit(&ir.to_string_lossy())
                    .map_or(0, |unit| unit.functions as u64);
            } else if NodeKind::Prove.is(node)
                && let Ok(bytes) = std::fs::read(folder.join(&node.outputs[0]))
                && let Ok(outcome) = Outcome::decode(&bytes)
            {
                tally += outcome.tally;
            }
        }
        let counters = tally
            .counters()
            .into_iter()
            .chain([("functions.compiled", functions)]);
        counters
            .map(|(name, count)| (name.into(), count as f64))
            .collect()
    }
}

impl Host for Inputs<'_> {
    fn provides(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    fn provide(&self, path: &str) -> io::Result<Cow<'_, [u8]>> {
        Ok(match self.files.get(path).ok_or(io::ErrorKind::NotFound)? {
            Provided::Unit(input) => self
                .definitions
                .unit_file(&input.unit.members, &input.copies)
                .into(),
            Provided::Bytes(bytes) => Cow::Borrowed(bytes),
        })
    }

    fn runs(&self, node: &Node) -> bool {
        NodeKind::Emit.is(node) || NodeKind::Codegen.is(node)
    }

    fn run(&self, node: &Node, folder: &Path) -> Result<(), String> {
        let path = node.inputs[0].as_str();
        let ir = self
            .provide(path)
            .map_err(|error| format!("{path}: {error}"))?;
        let unit = self
            .unit(path)
            .ok_or_else(|| format!("{path} is no unit"))?;
        let mut job = unit.job.clone();
        if let ProofSource::File(file) = &mut job.proofs {
            *file = folder.join(&file);
        }
        if let Generator::Cranelift { profile, .. } = &mut job.generator {
            *profile = node.command.last().is_some_and(|word| word == PROFILE_FLAG);
        }
        let tally = job.run(Path::new(path), &ir, &folder.join(&node.outputs[0]));
        *self.tally.lock().unwrap_or_else(PoisonError::into_inner) +=
            tally.map_err(|error| error.to_string())?;
        Ok(())
    }
}
