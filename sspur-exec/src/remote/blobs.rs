//! Moves blobs to and from a server: small ones in batches, large ones as byte streams.

use super::api::{self, content_addressable_storage_client::ContentAddressableStorageClient};
use super::server::{Client, MAX_MESSAGE, check};
use super::warnings::Topic;
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use bazel_remote_apis::google::bytestream::{ReadRequest, WriteRequest};
use futures_util::future::{try_join, try_join_all};
use futures_util::stream;
use ring::rand::{SystemRandom, generate};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use tonic::transport::Channel;
use tonic::{Code, Response, Status};

/// What a blob adds to a batch's message besides its bytes, at most.
const FRAMING: u64 = 192;
const DIGESTS_PER_QUERY: usize = 10_000;
const CHUNK: usize = 256 << 10;

#[derive(Clone)]
pub(super) struct Blob {
    pub digest: api::Digest,
    /// Absent if only the server has them.
    pub bytes: Option<Arc<Vec<u8>>>,
}

type Held<'a> = (&'a api::Digest, &'a Arc<Vec<u8>>);

/// Splits `items`, in order, into groups whose sizes add up to at most `limit`, or of one item.
pub(super) fn in_groups<T>(
    items: impl IntoIterator<Item = T>,
    limit: u64,
    size: impl Fn(&T) -> u64,
) -> Vec<Vec<T>> {
    let (mut groups, mut total) = (Vec::<Vec<T>>::new(), 0u64);
    for item in items {
        total = total.saturating_add(size(&item));
        match groups.last_mut() {
            Some(group) if total <= limit => group.push(item),
            _ => {
                total = size(&item);
                groups.push(vec![item]);
            }
        }
    }
    groups
}

fn framed(digest: &api::Digest) -> u64 {
    digest.size_bytes as u64 + FRAMING
}

fn random_uuid() -> Result<String, Status> {
    let random = generate(&SystemRandom::new());
    let mut bytes: [u8; 16] = random
        .map_err(|_| Status::internal("this machine gives no random numbers"))?
        .expose();
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    Ok([0..4, 4..6, 6..8, 8..10, 10..16]
        .map(|part| hex::encode(&bytes[part]))
        .join("-"))
}

impl Client<'_> {
    pub fn blob(&self, bytes: Vec<u8>) -> Blob {
        Blob {
            digest: self.link.function.digest(&bytes),
            bytes: Some(Arc::new(bytes)),
        }
    }

    pub fn message_blob(&self, message: &impl prost::Message) -> Blob {
        self.blob(message.encode_to_vec())
    }

    fn storage(&self) -> ContentAddressableStorageClient<Channel> {
        ContentAddressableStorageClient::new(self.link.channel.clone())
            .max_decoding_message_size(MAX_MESSAGE)
    }

    fn streams(&self) -> ByteStreamClient<Channel> {
        ByteStreamClient::new(self.link.channel.clone()).max_decoding_message_size(MAX_MESSAGE)
    }

    fn resource(&self, name: String) -> String {
        match self.instance().as_str() {
            "" => name,
            instance => format!("{instance}/{name}"),
        }
    }

    /// Sends the blobs that the server lacks, and returns those that it still lacks, because their
    /// bytes are not here or are too many.
    pub async fn upload<'b>(
        &self,
        blobs: impl IntoIterator<Item = &'b Blob>,
    ) -> Result<FxHashSet<api::Digest>, Status> {
        let mut unique = FxHashMap::default();
        for blob in blobs.into_iter().filter(|blob| blob.digest.size_bytes > 0) {
            let bytes: &mut Option<_> = unique.entry(&blob.digest).or_default();
            *bytes = bytes.or(blob.bytes.as_ref());
        }
        let digests: Vec<_> = unique.keys().copied().cloned().collect();
        let queries = digests.chunks(DIGESTS_PER_QUERY);
        let missing = try_join_all(queries.map(|digests| self.find_missing(digests))).await?;
        let (mut lacking, mut small, mut large) = (FxHashSet::default(), Vec::new(), Vec::new());
        for digest in missing.iter().flatten() {
            let bytes = unique.get(digest).copied().flatten();
            match bytes.filter(|bytes| bytes.len() as u64 <= self.link.max_blob) {
                None => drop(lacking.insert(digest.clone())),
                Some(bytes) if framed(digest) <= self.link.max_batch => small.push((digest, bytes)),
                Some(bytes) => large.push((digest, bytes)),
            }
        }
        let batches = in_groups(small, self.link.max_batch, |(digest, _)| framed(digest));
        try_join(
            try_join_all(batches.iter().map(|batch| self.write_batch(batch))),
            try_join_all(large.into_iter().map(|blob| self.write_stream(blob))),
        )
        .await?;
        Ok(lacking)
    }

    async fn find_missing(&self, digests: &[api::Digest]) -> Result<Vec<api::Digest>, Status> {
        let request = || api::FindMissingBlobsRequest {
            instance_name: self.instance(),
            blob_digests: digests.to_vec(),
            digest_function: self.link.function.number(),
        };
        let send = async |request| self.storage().find_missing_blobs(request).await;
        let bytes = digests.len() as u64 * FRAMING;
        let response = self.server.call(bytes, request, send).await?;
        Ok(response.missing_blob_digests)
    }

    async fn write_batch(&self, batch: &[Held<'_>]) -> Result<(), Status> {
        let entry = |&(digest, bytes): &Held| api::batch_update_blobs_request::Request {
            digest: Some(digest.clone()),
            data: bytes.to_vec(),
            ..Default::default()
        };
        let request = || api::BatchUpdateBlobsRequest {
            instance_name: self.instance(),
            requests: batch.iter().map(entry).collect(),
            digest_function: self.link.function.number(),
        };
        let send = async |request| {
            let response = self.storage().batch_update_blobs(request).await?;
            let mut blobs = response.into_inner().responses.into_iter();
            blobs.try_for_each(|blob| check(blob.status))?;
            Ok(Response::new(()))
        };
        let bytes = batch.iter().map(|(digest, _)| framed(digest)).sum();
        self.server.call(bytes, request, send).await
    }

    async fn write_stream(&self, (digest, bytes): Held<'_>) -> Result<(), Status> {
        let blob = self.link.function.resource(digest);
        let name = self.resource(format!("uploads/{}/{blob}", random_uuid()?));
        let requests = || {
            let (bytes, mut name) = (bytes.clone(), name.clone());
            stream::iter((0..bytes.len()).step_by(CHUNK).map(move |start| {
                let end = bytes.len().min(start + CHUNK);
                WriteRequest {
                    resource_name: std::mem::take(&mut name),
                    write_offset: start as i64,
                    finish_write: end == bytes.len(),
                    data: bytes[start..end].to_vec(),
                }
            }))
        };
        let send = async |requests| self.streams().write(requests).await;
        let written = self.server.call(framed(digest), requests, send).await?;
        match written.committed_size == digest.size_bytes {
            true => Ok(()),
            false => Err(Status::data_loss("it kept only part of a blob")),
        }
    }

    /// The blobs that the server has whole. Any that is evicted or damaged is left out.
    pub async fn download<'d>(
        &self,
        digests: impl IntoIterator<Item = &'d api::Digest>,
    ) -> Result<FxHashMap<api::Digest, Vec<u8>>, Status> {
        let fits =
            |digest: &&api::Digest| (1..=self.link.max_blob as i64).contains(&digest.size_bytes);
        let unique: FxHashSet<_> = digests.into_iter().filter(fits).collect();
        let (small, large): (Vec<_>, Vec<_>) = unique
            .into_iter()
            .partition(|digest| framed(digest) <= self.link.max_batch);
        let batches = in_groups(small, self.link.max_batch, |digest| framed(digest));
        let (batched, streamed) = try_join(
            try_join_all(batches.iter().map(|batch| self.read_batch(batch))),
            try_join_all(large.into_iter().map(|digest| self.read_stream(digest))),
        )
        .await?;
        let received = (batched.into_iter().flatten()).chain(streamed.into_iter().flatten());
        let mut blobs = FxHashMap::default();
        blobs.insert(self.link.function.digest(&[]), Vec::new());
        for (digest, bytes) in received {
            if self.link.function.digest(&bytes) == digest {
                blobs.insert(digest, bytes);
            } else {
                self.warn_of_damage("a blob does not match its digest");
            }
        }
        Ok(blobs)
    }

    pub fn warn_of_damage(&self, what: &str) {
        let message = format!("{what}; building that result again");
        self.server.warn(Topic::Damage, &message);
    }

    /// Tells one blob's trouble from the server's.
    fn is_miss(&self, status: &Status) -> bool {
        if status.code() == Code::DataLoss {
            self.warn_of_damage("it has a damaged blob");
        }
        matches!(status.code(), Code::NotFound | Code::DataLoss)
    }

    async fn read_batch(
        &self,
        batch: &[&api::Digest],
    ) -> Result<Vec<(api::Digest, Vec<u8>)>, Status> {
        let request = || api::BatchReadBlobsRequest {
            instance_name: self.instance(),
            digests: batch.iter().copied().cloned().collect(),
            digest_function: self.link.function.number(),
            ..Default::default()
        };
        let send = async |request| {
            let response = self.storage().batch_read_blobs(request).await?;
            let mut blobs = Vec::new();
            for blob in response.into_inner().responses {
                match check(blob.status) {
                    Ok(()) => blobs.push((blob.digest.unwrap_or_default(), blob.data)),
                    Err(status) if self.is_miss(&status) => {}
                    Err(status) => return Err(status),
                }
            }
            Ok(Response::new(blobs))
        };
        let bytes = batch.iter().map(|digest| framed(digest)).sum();
        self.server.call(bytes, request, send).await
    }

    async fn read_stream(
        &self,
        digest: &api::Digest,
    ) -> Result<Option<(api::Digest, Vec<u8>)>, Status> {
        let request = || ReadRequest {
            resource_name: self.resource(self.link.function.resource(digest)),
            ..Default::default()
        };
        let send = async |request| {
            let mut chunks = self.streams().read(request).await?.into_inner();
            let mut bytes = Vec::new();
            while bytes.len() as i64 <= digest.size_bytes
                && let Some(chunk) = chunks.message().await?
            {
                bytes.extend(chunk.data);
            }
            Ok(Response::new(bytes))
        };
        match self.server.call(framed(digest), request, send).await {
            Ok(bytes) => Ok(Some((digest.clone(), bytes))),
            Err(status) if self.is_miss(&status) => Ok(None),
            Err(status) => Err(status),
        }
    }
}
