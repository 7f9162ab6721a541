//! A result as it travels, and the checks that it must pass when it arrives.
//!
//! Keys are made of BLAKE3 digests, which a server need not know. So an action's standard output
//! is a summary that has them, and a chain of results is followed without downloading any file.

use super::server::Client;
use super::{Storage, Upload, api};
use crate::results::observed::Portable;
use crate::results::{Artifact, Cost, NodeResult, Printed};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sspur_graph::{Content, Text};
use std::io::{self, Read};
use tonic::Status;

/// Salts every action. It changes whenever a summary or a worker's request would be read differently.
pub(super) const FORMAT: &str = "sspur-exec remote 2";

/// A summary is held in memory, so the result of a command that prints more is not shared.
const MAX_PRINTED: u64 = 1 << 20;

/// Reads what a command printed, unless it is too long for a summary.
pub(crate) fn shareable_text(printed: impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    match printed.take(MAX_PRINTED + 1).read_to_end(&mut text)? as u64 {
        ..=MAX_PRINTED => Ok(text),
        _ => Err(io::Error::other(
            "it printed too much for its result to be shared",
        )),
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    /// In the order of the node's outputs.
    pub outputs: Vec<Item>,
    pub printed: Vec<u8>,
    pub discovered: Vec<(Text, Content)>,
    pub micros: u64,
    /// The node's `size`, for which it took that time.
    pub size: u64,
    /// Present if the command was observed.
    pub footprint: Option<Portable>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    pub content: Content,
    pub size: u64,
    /// Only its owner may read it.
    pub private: bool,
}

/// A result whose outputs are on a server.
pub(crate) struct RemoteResult {
    pub result: NodeResult,
    pub footprint: Option<Portable>,
    pub(super) storage: Storage,
    /// The server's names for the outputs.
    pub(super) blobs: Vec<api::Digest>,
}

impl Summary {
    pub fn of(upload: &Upload) -> Self {
        let result = &upload.result;
        let item = |output: &Artifact| Item {
            content: output.content,
            size: output.size,
            private: output.mode & 0o044 == 0,
        };
        Self {
            outputs: result.outputs.iter().map(item).collect(),
            printed: upload.printed.clone(),
            footprint: upload.footprint.clone(),
            discovered: result.discovered.clone(),
            micros: result.cost.micros,
            size: result.cost.size,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a summary is plain data")
    }

    fn into_result(self) -> NodeResult {
        let output = |item: &Item| Artifact {
            content: item.content,
            size: item.size,
            mode: (if item.content.executable {
                0o777
            } else {
                0o666
            }) & (if item.private { 0o700 } else { 0o777 }),
        };
        NodeResult {
            cost: Cost {
                // No sum of such times can overflow.
                micros: self.micros.min(u32::MAX.into()),
                size: self.size,
                peak: None,
            },
            outputs: self.outputs.iter().map(output).collect(),
            printed: Printed::Short(self.printed),
            discovered: self.discovered,
            restorable: true,
        }
    }
}

/// The paths of a result's files: its outputs, and then its side files.
pub(super) fn all_paths<'p>(outputs: &[&'p str], footprint: Option<&'p Portable>) -> Vec<&'p str> {
    let side_files = footprint.iter().flat_map(|footprint| &footprint.side_files);
    outputs
        .iter()
        .copied()
        .chain(side_files.map(Text::as_str))
        .collect()
}

/// The blobs of `paths`, if the result has those files and nothing else.
#[expect(deprecated, reason = "older servers list links in the older fields")]
fn output_blobs(result: &api::ActionResult, paths: &[&str]) -> Option<Vec<api::Digest>> {
    let exact = result.output_files.len() == paths.len()
        && result.output_directories.is_empty()
        && result.output_symlinks.is_empty()
        && result.output_file_symlinks.is_empty()
        && result.output_directory_symlinks.is_empty();
    let files: FxHashMap<_, _> = (result.output_files.iter())
        .filter(|_| exact)
        .map(|file| (file.path.as_str(), &file.digest))
        .collect();
    paths
        .iter()
        .map(|path| (*files.get(path)?).clone())
        .collect()
}

/// The blob that holds the summary, unless it came inside the result.
fn summary_blob(result: &api::ActionResult) -> Option<&api::Digest> {
    (result.stdout_digest.as_ref()).filter(|_| result.stdout_raw.is_empty())
}

impl Client<'_> {
    /// Checks successful results, each against the output paths of its node.
    pub async fn accept(
        &self,
        storage: Storage,
        results: &[(Option<api::ActionResult>, &[&str])],
    ) -> Result<Vec<Option<RemoteResult>>, Status> {
        let digests = results
            .iter()
            .filter_map(|(result, _)| summary_blob(result.as_ref()?));
        let summaries = self.download(digests).await?;
        let accept = |(result, paths): &(Option<api::ActionResult>, &[&str])| {
            let result = result.as_ref()?;
            let summary = match summary_blob(result) {
                Some(digest) => summaries.get(digest)?,
                None => &result.stdout_raw,
            };
            self.verify(storage, result, summary, paths)
                .inspect_err(|flaw| {
                    self.warn_of_damage(&format!("its result for `{}` {flaw}", paths[0]))
                })
                .ok()
        };
        Ok(results.iter().map(accept).collect())
    }

    fn verify(
        &self,
        storage: Storage,
        result: &api::ActionResult,
        summary: &[u8],
        paths: &[&str],
    ) -> Result<RemoteResult, &'static str> {
        let is_whole = (result.stdout_digest.as_ref())
            .is_none_or(|digest| *digest == self.connection.function.digest(summary));
        let summary = serde_json::from_slice::<Summary>(summary).ok();
        let footprint = summary
            .as_ref()
            .and_then(|summary| summary.footprint.as_ref());
        let blobs = output_blobs(result, &all_paths(paths, footprint));
        let blobs = blobs.ok_or("names other files than the outputs")?;
        let sizes = blobs.iter().map(|blob| blob.size_bytes as u64);
        let mut summary = summary
            .filter(|summary| is_whole && summary.outputs.iter().map(|item| item.size).eq(sizes))
            .ok_or("is damaged")?;
        Ok(RemoteResult {
            footprint: summary.footprint.take(),
            result: summary.into_result(),
            storage,
            blobs,
        })
    }
}
