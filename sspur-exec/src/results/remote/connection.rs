//! A connection to a server, and the limits and digest function that follow from its capabilities.

use super::api;
use super::hashing::Function;
use std::sync::atomic::{AtomicU64, Ordering};
use tonic::transport::Channel;

/// For a server that states no limit, which may still have one.
const DEFAULT_BATCH: u64 = 1 << 20;
/// Under the 4 MiB that gRPC servers accept in a message by default.
const MAX_BATCH: u64 = 3 << 20;
/// A blob is held in memory while it travels.
pub(super) const MAX_BLOB: u64 = 1 << 30;

/// A size in bytes, which falls as the server refuses what it is sent.
pub(super) struct Limit(AtomicU64);

pub(super) struct Connection {
    pub channel: Channel,
    /// Where blobs go: `channel`, or the cache's if this server only executes.
    pub storage: Channel,
    /// It only executes, and its blobs have the same names as the cache's.
    pub shares_cache_blobs: bool,
    pub function: Function,
    pub max_batch: Limit,
    pub max_upload: Limit,
    pub accepts_results: bool,
    pub executes: bool,
}

impl Limit {
    fn new(stated: i64, default: u64, most: u64) -> Self {
        Self(AtomicU64::new(match stated {
            ..=0 => default,
            stated => most.min(stated as u64),
        }))
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn lower_to(&self, bytes: u64) {
        self.0.fetch_min(bytes, Ordering::Relaxed);
    }
}

pub(super) fn has_storage(capabilities: &api::ServerCapabilities) -> bool {
    (capabilities.cache_capabilities.as_ref())
        .is_some_and(|cache| !cache.digest_functions.is_empty())
}

impl Connection {
    pub fn new(
        channel: Channel,
        capabilities: api::ServerCapabilities,
    ) -> Result<Self, &'static str> {
        if !has_storage(&capabilities) {
            return Err("it has no storage, so --remote-cache must name a server that has");
        }
        let oldest = (capabilities.deprecated_api_version).or(capabilities.low_api_version);
        if oldest.is_some_and(|version| version.major > 2) {
            return Err("it no longer speaks version 2 of the Remote Execution API");
        }
        let cache = capabilities.cache_capabilities.unwrap_or_default();
        let execution = capabilities.execution_capabilities.unwrap_or_default();
        let stores = |function| cache.digest_functions.contains(&function);
        let executes = |function| match &execution.digest_functions[..] {
            [] => execution.digest_function == function,
            functions => functions.contains(&function),
        };
        let for_both = Function::choose(|function| stores(function) && executes(function));
        Ok(Self {
            storage: channel.clone(),
            channel,
            shares_cache_blobs: false,
            function: for_both
                .or_else(|| Function::choose(stores))
                .ok_or("it has no storage that takes SHA-256, SHA-384, SHA-512, SHA-1 or BLAKE3")?,
            max_batch: Limit::new(cache.max_batch_total_size_bytes, DEFAULT_BATCH, MAX_BATCH),
            max_upload: Limit::new(cache.max_cas_blob_size_bytes, MAX_BLOB, MAX_BLOB),
            accepts_results: cache
                .action_cache_update_capabilities
                .is_none_or(|capabilities| capabilities.update_enabled),
            executes: execution.exec_enabled && for_both.is_some(),
        })
    }

    /// For a server that only executes, and whose workers use the cache's storage.
    pub fn with_storage(
        channel: Channel,
        mut capabilities: api::ServerCapabilities,
        storage: Channel,
        of_storage: api::ServerCapabilities,
    ) -> Result<Self, &'static str> {
        capabilities.cache_capabilities = of_storage.cache_capabilities.clone();
        let own = Self::new(channel, capabilities)?;
        let cache = Self::new(storage, of_storage)?;
        Ok(Self {
            storage: cache.storage,
            shares_cache_blobs: own.function == cache.function,
            ..own
        })
    }
}
