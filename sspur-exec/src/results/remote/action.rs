//! Spells a command and its inputs in the protocol's one canonical way.

use super::api;
use super::blobs::Blob;
use super::server::Client;
use super::summary::FORMAT;
use std::collections::BTreeMap;

/// A folder of inputs. Maps keep the names in the order that the protocol asks for.
#[derive(Default)]
pub(super) struct Tree<'a> {
    files: BTreeMap<&'a str, (api::Digest, bool)>,
    folders: BTreeMap<&'a str, Tree<'a>>,
}

/// An action, and the blobs that describe it.
pub(super) struct Action {
    pub digest: api::Digest,
    pub blobs: Vec<Blob>,
}

/// Whether `path` stays inside the folder that it is relative to, and has one spelling.
pub(crate) fn is_inside(path: &str) -> bool {
    path.split('/').all(|name| !matches!(name, "" | "." | ".."))
}

impl<'a> Tree<'a> {
    pub fn add(&mut self, path: &'a str, blob: &Blob, executable: bool) {
        match path.split_once('/') {
            Some((name, rest)) => {
                (self.folders.entry(name).or_default()).add(rest, blob, executable)
            }
            None => drop(self.files.insert(path, (blob.digest.clone(), executable))),
        }
    }

    fn encode(self, client: Client, blobs: &mut Vec<Blob>) -> api::Digest {
        let file = |(name, (digest, is_executable)): (&str, _)| api::FileNode {
            name: name.into(),
            digest: Some(digest),
            is_executable,
            node_properties: None,
        };
        let folder = |(name, tree): (&str, Self)| api::DirectoryNode {
            name: name.into(),
            digest: Some(tree.encode(client, blobs)),
        };
        let directory = api::Directory {
            files: self.files.into_iter().map(file).collect(),
            directories: self.folders.into_iter().map(folder).collect(),
            ..Default::default()
        };
        push(blobs, client.message_blob(&directory))
    }
}

fn push(blobs: &mut Vec<Blob>, blob: Blob) -> api::Digest {
    let digest = blob.digest.clone();
    blobs.push(blob);
    digest
}

/// A command with no variables, for no platform in particular.
#[expect(deprecated, reason = "servers of version 2.0 read `output_files`")]
pub(super) fn command(arguments: &[&str], outputs: &[&str]) -> api::Command {
    let mut outputs: Vec<String> = outputs.iter().map(|&path| path.into()).collect();
    outputs.sort();
    api::Command {
        arguments: arguments.iter().map(|&word| word.into()).collect(),
        output_files: outputs.clone(),
        output_paths: outputs,
        ..Default::default()
    }
}

impl Client<'_> {
    /// Completes `action` with its command and inputs.
    pub fn action(&self, action: api::Action, command: &api::Command, inputs: Tree) -> Action {
        let mut blobs = Vec::new();
        let action = api::Action {
            input_root_digest: Some(inputs.encode(*self, &mut blobs)),
            command_digest: Some(push(&mut blobs, self.message_blob(command))),
            salt: FORMAT.into(),
            ..action
        };
        Action {
            digest: push(&mut blobs, self.message_blob(&action)),
            blobs,
        }
    }
}
