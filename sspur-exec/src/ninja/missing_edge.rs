//! Finds discovered inputs that are generated, with nothing in the build file to make them first.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::files::FileId;
use super::manifest::{Manifest, StepId};
use super::variables::Variable;

/// A sentence for each of `discovered` whose producer `step` does not depend on.
pub fn missing_edges(manifest: &Manifest, step: StepId, discovered: &[FileId]) -> Vec<String> {
    // What a generator writes exists before any build starts.
    let is_built = |producer: &StepId| {
        let other = manifest.step(*producer);
        *producer != step
            && !other.is_phony()
            && matches!(manifest.is_set(other, Variable::GENERATOR), Ok(false))
    };
    let producer = |file: &FileId| manifest.files.producer(*file);
    let producers = discovered.iter().filter_map(producer);
    let mut unreached: FxHashSet<StepId> = producers.filter(is_built).collect();

    let mut seen = FxHashSet::default();
    let mut queue = VecDeque::from([step]);
    while !unreached.is_empty()
        && let Some(next) = queue.pop_front()
    {
        for earlier in manifest.step(next).inputs().iter().filter_map(producer) {
            if seen.insert(earlier) {
                unreached.remove(&earlier);
                queue.push_back(earlier);
            }
        }
    }

    let is_unreached = |file: &&FileId| producer(file).is_some_and(|p| unreached.contains(&p));
    let describe = |&file: &FileId| {
        let (reader, file) = (manifest.name(step), manifest.files.name(file));
        format!(
            "missing edge: '{reader}' reads the generated file '{file}' but does not depend on \
             it; add '|| {file}' to its build statement"
        )
    };
    let files = discovered.iter().filter(is_unreached);
    files.map(describe).collect()
}
