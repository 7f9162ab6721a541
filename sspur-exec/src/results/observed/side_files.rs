//! Restores the files that a command made without declaring them, and only where that can lose nothing.

use super::{Footprint, ObservedCache};
use crate::folder::STATE_DIR;
use crate::footprint::{Declared, Fact, Findings, Sharing, State};
use crate::results::Artifact;
use crate::results::remote::is_inside;
use sspur_graph::{Content, Digest, Text};

impl ObservedCache<'_> {
    pub fn put_side_files(&self, findings: &Findings) {
        for (path, file) in &findings.side_files {
            self.results.put_file(path, &file.into());
        }
    }

    /// Whether some command made this, so that the store can give it back.
    fn is_built(&self, content: Content) -> bool {
        content.digest == Digest::of(b"") || self.results.store.has_blob(content.digest)
    }

    /// A command may look for a side file, or list a folder, before it makes it. Its own result then
    /// counts as nothing being there, as in a clean build.
    pub(super) fn is_as_good(footprint: &Footprint, fact: &Fact, state: &State) -> bool {
        match (&fact.state, state) {
            (State::Present, State::File(_)) => true,
            (State::Missing, &State::File(content)) => (footprint.side_files.iter())
                .any(|(path, file)| *path == fact.path && file.content == content),
            (State::Listed(names), State::Missing) => {
                *names == Digest::default() && footprint.folders.contains(&fact.path)
            }
            _ => false,
        }
    }

    pub fn state(&self, path: &Text) -> State {
        self.shared()
            .present
            .state(path, &self.contents, None)
            .clone()
    }

    /// Whether `path` is in the build folder, with no link on the way, and belongs to nobody else.
    pub(super) fn may_make(&self, path: &str, declared: &Declared) -> bool {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        is_inside(path)
            && !path.contains('\0')
            && !path
                .split('/')
                .any(|name| name == STATE_DIR || name == ".git")
            && !(declared.is_claimed)(path)
            && !declared.outputs.contains(&path)
            && folders
                .all(|folder| matches!(self.state(&folder.into()), State::Folder | State::Missing))
    }

    /// The side files that are not in place, or else the first path that may not be written.
    pub fn lacking_side_files<'f>(
        &self,
        footprint: &'f Footprint,
        declared: &Declared,
    ) -> Result<Vec<(&'f Text, Option<&'f Artifact>)>, &'f Text> {
        let folders = footprint.folders.iter().map(|path| (path, None));
        let files = footprint
            .side_files
            .iter()
            .map(|(path, file)| (path, Some(file)));
        let mut lacking = Vec::new();
        let is_stored = !matches!(footprint.sharing, Sharing::Never(_));
        for (path, file) in folders.chain(files) {
            let is_free = match (self.state(path), file) {
                (State::Folder, None) => continue,
                (State::File(content), Some(file)) if content == file.content => continue,
                // Another command may write the same file, and the two would run in turn for ever.
                (State::File(_), Some(_)) if !is_stored => continue,
                (State::File(content), Some(_)) => self.is_built(content),
                (state, _) => state == State::Missing && is_stored,
            };
            if !is_free || !self.may_make(path, declared) {
                return Err(path);
            }
            lacking.push((path, file));
        }
        Ok(lacking)
    }

    /// Puts back what [`Self::lacking_side_files`] gave, or names a file that it could not.
    pub fn restore_side_files<'f>(
        &self,
        lacking: &[(&'f Text, Option<&Artifact>)],
    ) -> Result<(), &'f Text> {
        let failed = lacking.iter().find(|(path, file)| match file {
            Some(file) => self.results.restore(path, file).is_none(),
            None => std::fs::create_dir_all(self.results.folder.path().join(path)).is_err(),
        });
        if !lacking.is_empty() {
            self.shared().present.note_change(true);
        }
        failed.map_or(Ok(()), |(path, _)| Err(path))
    }
}
