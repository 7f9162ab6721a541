//! Compares what each node declares with what it was observed to do.

use super::last_result::Basis;
use super::spellings::real_path;
use super::workspace::Workspace;
use crate::footprint::{Decline, Sharing, State};
use rustc_hash::FxHashSet;
use sspur_graph::{NodeId, Text};
use std::fmt;
use std::path::Path;

/// No graph is expected to list the files in these.
const SYSTEM_FOLDERS: [&str; 9] = [
    "/usr",
    "/lib",
    "/lib32",
    "/lib64",
    "/bin",
    "/sbin",
    "/etc",
    "/run",
    "/nix/store",
];

/// How one node's declaration differs from its last run.
#[derive(Debug, Default)]
pub struct Audit {
    pub node: Text,
    pub undeclared_reads: Vec<Text>,
    pub undeclared_writes: Vec<Text>,
    pub unread_inputs: Vec<Text>,
    /// Why it may have used more than was seen.
    pub gap: Option<String>,
}

impl Audit {
    pub fn is_faulty(&self) -> bool {
        !self.undeclared_reads.is_empty() || !self.undeclared_writes.is_empty()
    }
}

/// A line for each finding.
impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let node = &self.node;
        for path in &self.undeclared_reads {
            writeln!(f, "{node}: read `{path}` without declaring it")?;
        }
        for path in &self.undeclared_writes {
            writeln!(f, "{node}: wrote `{path}` without declaring it")?;
        }
        for path in &self.unread_inputs {
            writeln!(f, "{node}: declares `{path}` and never read it")?;
        }
        self.gap
            .iter()
            .try_for_each(|gap| writeln!(f, "{node}: {gap}"))
    }
}

impl Workspace<'_> {
    pub fn audit(&mut self, id: NodeId) -> Audit {
        let (index, folder) = (self.index, self.folder.path());
        let mut audit = Audit {
            node: index.node(id).name.clone(),
            ..Audit::default()
        };
        let observed = match self.last_result(id).map(|last| last.kept.basis) {
            Some(Basis::Observed(footprint)) => {
                (self.observed.facts(&footprint, Some(self.journal))).zip(Some(footprint))
            }
            _ => None,
        };
        let Some((facts, footprint)) = observed else {
            audit.gap = Some("it was not observed".into());
            return audit;
        };
        if let Sharing::Never(
            why @ (Decline::Unseen(_) | Decline::Server(_) | Decline::LeftRunning),
        ) = &footprint.sharing
        {
            audit.gap = Some(why.to_string());
        }
        let real = |path: &Path| real_path(folder, path);
        let inputs = index.inputs(id).iter().map(|&file| index.path(file));
        let inputs: Vec<_> = inputs.map(|path| (path, real(path.as_ref()))).collect();
        let tool = self.tools.identity(index.node(id), self.journal).ok();
        let mut declared: FxHashSet<_> = inputs.iter().map(|(_, real)| real.clone()).collect();
        declared.extend(tool.iter().flat_map(|tool| tool.observed.paths()).map(real));
        // A tool in `PREFIX/bin` has its own files under `PREFIX`.
        let program = tool.map(|tool| real(&tool.path));
        let bin = program
            .as_deref()
            .and_then(Path::parent)
            .filter(|bin| bin.ends_with("bin"));
        let prefix = bin
            .and_then(Path::parent)
            .filter(|prefix| !folder.starts_with(prefix) && !prefix.starts_with(folder));
        let mut used = FxHashSet::default();
        for fact in facts
            .iter()
            .filter(|fact| matches!(fact.state, State::File(_)))
        {
            let path = match fact.path.starts_with("..") {
                true => real(&self.observed.roots().locate(&fact.path)),
                false => folder.join(self.observed.roots().locate(&fact.path)),
            };
            let installed = SYSTEM_FOLDERS.iter().map(Path::new).chain(prefix);
            let is_installed = fact.path.starts_with('/')
                && self.spellings.built(index, &fact.path).is_none()
                && { installed }.any(|installed| path.starts_with(installed));
            if fact.opened && !fact.in_depfile && !is_installed && !declared.contains(&path) {
                audit
                    .undeclared_reads
                    .push(fact.path.replace('\0', "").into());
            }
            used.extend(fact.opened.then_some(path));
        }
        let side_files = footprint.side_files.into_iter().map(|(path, _)| path);
        audit.undeclared_writes = side_files.chain(footprint.writes).collect();
        let unread = inputs.into_iter().filter(|(_, real)| !used.contains(real));
        audit.unread_inputs = unread.map(|(path, _)| path.into()).collect();
        audit
    }
}
