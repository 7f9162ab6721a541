//! A client of the Remote Execution API v2: a cache that a team shares, and a cluster that runs nodes.
//!
//! Nothing here can fail a build. Whatever a server cannot give is a miss, and is made locally.

mod action;
mod batches;
mod blobs;
mod cache;
mod cluster;
mod config;
mod connection;
mod hashing;
mod operation;
mod retry;
mod server;
mod summary;
mod warnings;
mod worker;

use crate::results::observed::Portable;
use crate::results::{Artifact, NodeResult};
use crate::tool::Identity;
use batches::in_groups;
use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use blobs::Blob;
use cache::Entry;
use cluster::Cluster;
use server::{Client, Server};
use sspur_graph::{Content, Digest, Key};
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use summary::Summary;
use tokio::runtime::{self, Runtime};
use warnings::{Topic, Warnings};

pub(crate) use action::is_inside;
pub(crate) use cluster::Task;
pub use config::{Config, ConfigError, RemoteFlags};
pub(crate) use summary::{RemoteResult, shareable_text};
pub use worker::act_as_worker;

/// How many bytes of files are in memory at once, unless one file has more.
const BYTES_AT_ONCE: u64 = 128 << 20;
/// How soon a wait for a server notices that the build was interrupted.
const INTERRUPT_POLL: Duration = Duration::from_millis(50);

/// Which server holds a blob. A cluster that uses the cache's storage goes by `Cache`.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Cache,
    Cluster,
}

/// A node, as the cache knows it.
pub(crate) struct CacheQuery<'a> {
    pub key: Key,
    pub outputs: Vec<&'a str>,
}

/// One output of a result that a server holds, by its position.
#[derive(Clone)]
pub(crate) struct RemoteFile(pub Arc<RemoteResult>, pub usize);

/// A file to send.
pub(crate) struct Input<'a> {
    pub path: &'a str,
    pub content: Content,
    /// Absent if it is on this machine.
    pub held: Option<RemoteFile>,
}

/// A result to upload.
pub(crate) struct Upload<'a> {
    pub query: CacheQuery<'a>,
    pub result: NodeResult,
    pub footprint: Option<Portable>,
    pub printed: Vec<u8>,
    /// An earlier build gave it to this cache, or found it there.
    pub was_cached: bool,
    /// Present if a server made it.
    pub found: Option<Arc<RemoteResult>>,
}

/// The build's side of a transfer.
#[derive(Clone, Copy)]
pub(crate) struct LocalSide<'a> {
    /// The bytes of a file on this machine, which need not be the right ones.
    pub read: &'a dyn Fn(&Input) -> Option<Vec<u8>>,
    pub interrupted: &'a dyn Fn() -> bool,
}

/// One build's use of its servers. It starts no thread and opens no socket until it is first asked.
pub(crate) struct Remote {
    pub config: Arc<Config>,
    runtime: OnceLock<Option<Runtime>>,
    cache: Arc<Server>,
    /// Present if the cluster is another server than the cache.
    separate_cluster: Option<Server>,
    cluster: Cluster,
    warnings: Arc<Warnings>,
}

impl CacheQuery<'_> {
    /// The protocol has no name for a file outside the build folder.
    pub fn is_cacheable(&self) -> bool {
        self.outputs.iter().all(|path| action::is_inside(path))
    }
}

impl RemoteFile {
    fn blob(&self) -> &api::Digest {
        &self.0.blobs[self.1]
    }

    pub fn output(&self) -> &Artifact {
        &self.0.result.outputs[self.1]
    }
}

impl Remote {
    pub fn new(config: &Config) -> Self {
        let (config, warnings) = (Arc::new(config.clone()), Arc::default());
        let separate_cluster =
            (config.cluster.as_ref()).filter(|&cluster| *cluster != config.cache);
        let cache = Arc::new(Server::new(&config.cache, &config, &warnings));
        Self {
            runtime: OnceLock::new(),
            separate_cluster: separate_cluster.map(|address| Server::beside(&cache, address)),
            cache,
            cluster: Cluster::default(),
            warnings,
            config,
        }
    }

    fn server(&self, storage: Storage) -> &Server {
        match (storage, &self.separate_cluster) {
            (Storage::Cluster, Some(server)) => server,
            _ => &self.cache,
        }
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    pub fn has_cache(&self) -> bool {
        !self.cache.is_abandoned()
    }

    pub fn may_run(&self, tool: &Identity) -> bool {
        self.config.cluster.is_some()
            && !self.server(Storage::Cluster).is_abandoned()
            && self.cluster.may_run(tool)
    }

    /// Where the local store notes that this cache has had the result of `key`.
    pub fn upload_mark(&self, key: Key) -> Digest {
        let (address, instance) = (self.config.cache.to_string(), &self.config.instance);
        let parts = [summary::FORMAT, &address, instance].map(str::as_bytes);
        Digest::of_parts(parts.into_iter().chain([&key.0.0[..]]))
    }

    fn wait<T>(&self, local: LocalSide, work: impl Future<Output = Option<T>>) -> Option<T> {
        let runtime = self.runtime.get_or_init(|| {
            let mut builder = runtime::Builder::new_multi_thread();
            let built = builder.worker_threads(1).enable_all().build();
            let warn = |cause: &_| {
                self.cache
                    .warn(Topic::Service, &format!("cannot connect: {cause}"))
            };
            built.inspect_err(warn).ok()
        });
        runtime.as_ref()?.block_on(async {
            let mut work = pin!(work);
            while !(local.interrupted)() {
                if let Ok(value) = tokio::time::timeout(INTERRUPT_POLL, &mut work).await {
                    return value;
                }
            }
            None
        })
    }

    /// Makes all the queries at once. If the server fails, there are no answers.
    pub fn look_up(&self, queries: &[CacheQuery], local: LocalSide) -> Vec<Option<RemoteResult>> {
        let work = self
            .cache
            .with(async |client| client.look_up(queries).await);
        self.wait(local, work).unwrap_or_default()
    }

    /// Gives `take` the position and the verified bytes of each of `files` that can be had.
    pub fn download(
        &self,
        files: &[RemoteFile],
        local: LocalSide,
        mut take: impl FnMut(usize, &[u8]),
    ) {
        self.wait(local, async {
            self.fetch(files, &mut take).await;
            Some(())
        });
    }

    async fn fetch(&self, files: &[RemoteFile], take: &mut dyn FnMut(usize, &[u8])) {
        for storage in [Storage::Cache, Storage::Cluster] {
            let there = (files.iter().enumerate()).filter(|(_, file)| file.0.storage == storage);
            for group in in_groups(there, BYTES_AT_ONCE, |(_, file)| file.output().size) {
                let work = async |client: Client| {
                    let blobs = client
                        .download(group.iter().map(|(_, file)| file.blob()))
                        .await?;
                    for &(position, file) in &group {
                        match blobs.get(file.blob()) {
                            Some(bytes) if Digest::of(bytes) == file.output().content.digest => {
                                take(position, bytes)
                            }
                            Some(_) => client.warn_of_damage("a result names the wrong blob"),
                            None => {}
                        }
                    }
                    Ok(())
                };
                self.server(storage).with(work).await;
            }
        }
    }

    /// The files as blobs for the server at `place`. One that it holds already is only named.
    async fn blobs(
        &self,
        client: Client<'_>,
        storage: Storage,
        inputs: &[Input<'_>],
        local: LocalSide<'_>,
    ) -> Vec<Option<Blob>> {
        let (mut blobs, mut elsewhere, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        for input in inputs {
            let bytes =
                (local.read)(input).filter(|bytes| Digest::of(bytes) == input.content.digest);
            let blob = match (bytes, &input.held) {
                (Some(bytes), _) => Some(client.blob(bytes)),
                (None, Some(held)) if held.0.storage == storage => Some(Blob {
                    digest: held.blob().clone(),
                    bytes: None,
                }),
                (None, Some(held)) => {
                    elsewhere.push(held.clone());
                    positions.push(blobs.len());
                    None
                }
                (None, None) => None,
            };
            blobs.push(blob);
        }
        let mut take = |number: usize, bytes: &[u8]| {
            blobs[positions[number]] = Some(client.blob(bytes.into()))
        };
        self.fetch(&elsewhere, &mut take).await;
        blobs
    }

    /// The node's result, or `None` if it is to run here.
    pub fn execute(&self, task: &Task, local: LocalSide) -> Option<RemoteResult> {
        let work = async |client: Client| {
            let storage =
                match self.separate_cluster.is_none() || client.connection.shares_cache_blobs {
                    true => Storage::Cache,
                    false => Storage::Cluster,
                };
            let blobs = self.blobs(client, storage, &task.inputs, local).await;
            match blobs.into_iter().collect() {
                Some(blobs) if self.may_run(&task.tool) => {
                    self.cluster.run(client, storage, task, blobs).await
                }
                _ => Ok(None),
            }
        };
        self.wait(local, self.server(Storage::Cluster).with(work))?
    }

    /// Returns the keys of the results that the cache took.
    pub fn upload(&self, uploads: &[Upload], local: LocalSide) -> Vec<Key> {
        let size = |upload: &&Upload| {
            let sizes = upload.result.outputs.iter().map(|output| output.size);
            sizes.fold(0, u64::saturating_add)
        };
        let (earlier, mut uploads): (Vec<_>, Vec<_>) =
            uploads.iter().partition(|upload| upload.was_cached);
        if !earlier.is_empty() {
            let work = async |client: Client| client.evicted(earlier).await;
            uploads.extend(self.wait(local, self.cache.with(work)).unwrap_or_default());
        }
        let mut keys = Vec::new();
        for group in in_groups(uploads, BYTES_AT_ONCE, size) {
            let work = async |client: Client| {
                let inputs: Vec<_> = group.iter().flat_map(|upload| upload.files()).collect();
                let mut blobs =
                    (self.blobs(client, Storage::Cache, &inputs, local).await).into_iter();
                let mut entries = Vec::new();
                for upload in &group {
                    let outputs: Vec<_> =
                        blobs.by_ref().take(upload.result.outputs.len()).collect();
                    let outputs: Option<_> = outputs.into_iter().collect();
                    entries.extend(outputs.map(|outputs| Entry {
                        query: &upload.query,
                        summary: Summary::of(upload),
                        outputs,
                    }));
                }
                let taken = client.publish(&entries).await?;
                keys.extend(taken.iter().map(|query| query.key));
                Ok(())
            };
            self.wait(local, self.cache.with(work));
        }
        keys
    }
}

impl Upload<'_> {
    fn files(&self) -> impl Iterator<Item = Input<'_>> {
        let paths = summary::all_paths(&self.query.outputs, self.footprint.as_ref());
        let outputs = paths.into_iter().zip(&self.result.outputs);
        outputs.enumerate().map(|(position, (path, output))| Input {
            path,
            content: output.content,
            held: (self.found.clone()).map(|found| RemoteFile(found, position)),
        })
    }
}

impl Drop for Remote {
    /// A name that is still being resolved must not hold up the end of the build.
    fn drop(&mut self) {
        if let Some(Some(runtime)) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
