//! Tells whether a file is one that a graph reads or makes, so that nothing else is written over it.

use super::last_result::LastResult;
use super::open_journal;
use crate::folder::depfile::path_of;
use crate::folder::stamp::find_same_file;
use crate::folder::{STATE_DIR, depfile, table};
use crate::tool::Identity;
use sspur_graph::{Index, binary};
use std::path::{Path, PathBuf};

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
                files.extend(depfile::listed_inputs(depfile.as_ref()));
                let saved = LastResult::load(&journal, index, id).into_iter();
                let discovered = saved.flat_map(|saved| saved.result.discovered);
                files.extend(discovered.map(|(path, _)| path_of(&path).into_owned()));
            }
        }
        let tools = index.graph.tools.values();
        files.extend(
            tools
                .flat_map(|tool| tool.path.iter().chain(&tool.helpers))
                .map(PathBuf::from),
        );
        let tools = journal
            .keys(table::TOOLS)
            .filter_map(|key| binary::decode::<Identity>(journal.get(table::TOOLS, key)?).ok());
        tools.for_each(|tool| files.extend(tool.observed.files()));
        files
    })
}
