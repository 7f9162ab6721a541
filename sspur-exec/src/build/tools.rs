//! The identities of one build's tools, each worked out once and kept in the journal.

use crate::error::Error;
use crate::journal::{Journal, table};
use crate::stamp::Witness;
use crate::store::Store;
use crate::tool::{Identity, Request, Search};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_graph::{Graph, Node, binary};
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

pub(super) struct Tools<'a> {
    graph: &'a Graph,
    dir: &'a Path,
    store: &'a Store,
    known: FxHashMap<(&'a str, Search<'a>), Arc<Identity>>,
    /// The last component of every witness's path.
    file_names: FxHashSet<OsString>,
    /// Every identity that this build has used.
    pub used: Vec<Arc<Identity>>,
}

impl<'a> Tools<'a> {
    pub fn new(graph: &'a Graph, dir: &'a Path, store: &'a Store) -> Self {
        Self {
            graph,
            dir,
            store,
            known: FxHashMap::default(),
            file_names: FxHashSet::default(),
            used: Vec::new(),
        }
    }

    pub fn identity(
        &mut self,
        node: &'a Node,
        journal: &mut Journal,
    ) -> Result<Arc<Identity>, Error> {
        let key = (node.command[0].as_str(), Search::of(node));
        if let Some(identity) = self.known.get(&key) {
            return Ok(identity.clone());
        }
        let (name, search) = key.clone();
        let request = Request {
            name,
            tool: self.graph.tools.get(name),
            search,
            dir: self.dir,
        };
        let fingerprint = request.fingerprint().0;
        let saved = journal
            .get(table::TOOLS, &fingerprint)
            .and_then(|bytes| binary::decode::<Identity>(bytes).ok());
        let identity = match saved
            .filter(|saved| saved.settled && saved.witnesses.iter().all(Witness::holds))
        {
            Some(saved) => saved,
            None => {
                let identity = request.identify(self.store)?;
                // Serde cannot encode a path that is not UTF-8; such a tool is surveyed each time.
                if identity
                    .witnesses
                    .iter()
                    .all(|witness| witness.path.to_str().is_some())
                {
                    journal.put(table::TOOLS, &fingerprint, &binary::encode(&identity));
                }
                identity
            }
        };
        self.file_names.extend(
            identity
                .witnesses
                .iter()
                .filter_map(|witness| Some(witness.path.file_name()?.into())),
        );
        let identity = Arc::new(identity);
        self.known.insert(key, identity.clone());
        self.used.push(identity.clone());
        Ok(identity)
    }

    /// The build wrote `path`, which may be a library or program that some tool uses.
    pub fn note_written(&mut self, path: &str) {
        if Path::new(path)
            .file_name()
            .is_some_and(|name| self.file_names.contains(name))
        {
            self.known
                .retain(|_, identity| identity.witnesses.iter().all(Witness::holds));
        }
    }
}
