//! Finds out which of a graph's paths lead to one file, and which file an observed path is.

use super::Host;
use crate::folder::Folder;
use crate::footprint::Roots;
use rustc_hash::FxHashMap;
use sspur_graph::{FileId, GraphError, Index, Text};
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;

pub(super) struct Spellings {
    /// The ways in which facts spell a file, where they differ from the graph's.
    others: FxHashMap<Text, FileId>,
    /// Inputs that are an output under another name, each with that output.
    pub aliases: FxHashMap<FileId, FileId>,
}

/// Resolves links and `..` in `path` from `folder`, as far as they exist yet. The last name stays as it is.
fn resolve(folder: &Path, path: &Path, links_left: &mut usize) -> PathBuf {
    let mut resolved = folder.to_owned();
    for component in path.components() {
        resolved = follow(resolved, links_left);
        match component {
            Component::ParentDir => drop(resolved.pop()),
            Component::CurDir => {}
            name => resolved.push(name),
        }
    }
    resolved
}

/// Where `path` leads if it is a link, through any further ones.
fn follow(mut path: PathBuf, links_left: &mut usize) -> PathBuf {
    while let Some(next) = step(&path, links_left) {
        path = next;
    }
    path
}

fn step(link: &Path, links_left: &mut usize) -> Option<PathBuf> {
    let target = std::fs::read_link(link).ok()?;
    *links_left = links_left.checked_sub(1)?;
    Some(resolve(link.parent()?, &target, links_left))
}

/// Where `path` leads from `folder`, through all the links that exist yet.
pub(super) fn real_path(folder: &Path, path: &Path) -> PathBuf {
    let links_left = &mut { MAX_LINKS };
    follow(resolve(folder, path, links_left), links_left)
}

impl Spellings {
    pub fn new(
        index: &Index,
        folder: &Folder,
        roots: &Roots,
        host: &dyn Host,
    ) -> Result<Self, GraphError> {
        let mut spellings = Self {
            others: FxHashMap::default(),
            aliases: FxHashMap::default(),
        };
        // For each folder as the graph spells it, where it leads, unless facts spell it the same way.
        let mut folders: FxHashMap<&str, Option<PathBuf>> = FxHashMap::default();
        // Outputs come first.
        for file in (0..index.file_count() as u32).map(FileId) {
            let (path, producer) = (index.path(file), index.producer(file));
            if producer.is_none() && host.provides(path) {
                continue;
            }
            let (parent, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            let real = folders.entry(parent).or_insert_with(|| {
                let real = real_path(folder.path(), parent.as_ref());
                (real.strip_prefix(folder.path()) != Ok(parent.as_ref())).then_some(real)
            });
            let mut real = real.as_ref().map(|real| real.join(name));
            if real.is_none() && producer.is_none() && crate::folder::outputs::is_link(folder, path)
            {
                real = step(&folder.path().join(path), &mut { MAX_LINKS });
            }
            for _ in 0..MAX_LINKS {
                let Some(place) = real.take() else { break };
                let names = roots.spellings(&place);
                let same = names.iter().find_map(|name| spellings.built(index, name));
                match (same.filter(|&same| same != file), producer) {
                    (Some(output), None) => drop(spellings.aliases.insert(file, output)),
                    (Some(output), Some(second)) => {
                        let name = |id| index.node(id).name.clone();
                        let first = index.producer(output).map(name).unwrap_or_default();
                        let (path, second) = (path.into(), name(second));
                        return Err(GraphError::TwoProducers {
                            path,
                            first,
                            second,
                        });
                    }
                    (None, _) => {
                        spellings
                            .others
                            .extend(names.into_iter().map(|name| (name, file)));
                        real = producer
                            .is_none()
                            .then(|| step(&place, &mut { MAX_LINKS }))
                            .flatten();
                    }
                }
            }
        }
        Ok(spellings)
    }

    /// The graph's file that a fact's path names.
    pub fn file(&self, index: &Index, path: &str) -> Option<FileId> {
        self.others.get(path).copied().or_else(|| index.file(path))
    }

    pub fn built(&self, index: &Index, path: &str) -> Option<FileId> {
        self.file(index, path)
            .filter(|&file| index.producer(file).is_some())
    }

    /// The outputs by the folders that hold them, as facts spell those.
    pub fn outputs_by_folder(&self, index: &Index) -> FxHashMap<Text, Vec<FileId>> {
        let own =
            (0..index.file_count() as u32).map(|file| (index.path(FileId(file)), FileId(file)));
        let others = self
            .others
            .iter()
            .map(|(path, &file)| (path.as_str(), file));
        let mut folders: FxHashMap<Text, Vec<_>> = FxHashMap::default();
        for (path, file) in own
            .chain(others)
            .filter(|&(_, file)| index.producer(file).is_some())
        {
            folders.entry(parent(path).into()).or_default().push(file);
        }
        folders
    }
}

/// The folder of a fact's path.
pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(parent, _)| parent)
}
