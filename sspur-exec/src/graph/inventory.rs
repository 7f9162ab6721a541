//! Tells whether a file is one that a graph reads or makes, so that nothing else is written over it.

use super::last_result::LastResult;
use super::open_journal;
use crate::folder::depfile::path_of;
use crate::folder::stamp::find_same_file;
use crate::folder::{STATE_DIR, depfile, table};
use crate::footprint::Fact;
use crate::tool::Identity;
use sspur_graph::{Index, binary};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

fn read_files(facts: Vec<Fact>) -> impl Iterator<Item = PathBuf> {
    let read = facts.into_iter().filter(|fact| fact.opened);
    read.map(|fact| path_of(&fact.path).into_owned())
}

/// The name under which a build in the current folder uses the file that `path` leads to, if it does.
pub fn find_file(index: &Index, path: &Path) -> Option<PathBuf> {
    find_same_file(path, || {
        let journal = open_journal(STATE_DIR.as_ref());
        let mut files = Vec::new();
        for id in index.node_ids() {
            let node = index.node(id);
            let declared = node.inputs.iter().chain(&node.outputs).chain(&node.depfile);
            let program = node.command.first().filter(|program| program.contains('/'));
            files.extend(declared.chain(program).map(PathBuf::from));
            if let Some(depfile) = &node.depfile {
                let listed = depfile::read(depfile.as_ref()).unwrap_or_default();
                files.extend(
                    listed
                        .into_iter()
                        .map(|path| OsString::from_vec(path).into()),
                );
                let saved = LastResult::load(&journal, index, id).into_iter();
                let discovered = saved.flat_map(|saved| saved.kept.result.discovered);
                files.extend(discovered.map(|(path, _)| path_of(&path).into_owned()));
            }
        }
        for (_, page) in journal.entries(table::PAGES) {
            files.extend(read_files(binary::decode(page).unwrap_or_default()));
        }
        for (_, entry) in journal.entries(table::NODES) {
            if let Some(footprint) = LastResult::decode(entry)
                .as_ref()
                .and_then(|last| last.kept.footprint())
            {
                files.extend(read_files(footprint.facts.loose.clone()));
            }
        }
        for tool in index.graph.tools.values() {
            files.extend(tool.path.iter().chain(&tool.helpers).map(PathBuf::from));
        }
        for (_, saved) in journal.entries(table::TOOLS) {
            files.extend(
                binary::decode(saved).map_or(Vec::new(), |tool: Identity| tool.observed.files()),
            );
        }
        files
    })
}
