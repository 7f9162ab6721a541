//! Moves blobs to and from a server: small ones in batches, large ones as byte streams.

use super::api::{self, content_addressable_storage_client::ContentAddressableStorageClient};
use super::batches::{Answers, FRAMING, framed};
use super::connection::MAX_BLOB;
use super::retry::check;
use super::server::{Client, MAX_MESSAGE, describe, random_uuid};
use super::warnings::Topic;
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use bazel_remote_apis::google::bytestream::{ReadRequest, WriteRequest};
use futures_util::future::try_join_all;
use futures_util::stream;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use tonic::transport::Channel;
use tonic::{Code, Response, Status};

const DIGESTS_PER_QUERY: usize = 10_000;
const CHUNK: usize = 256 << 10;

#[derive(Clone)]
pub(super) struct Blob {
    pub digest: api::Digest,
    /// Absent if only the server has them.
    pub bytes: Option<Arc<Vec<u8>>>,
}

impl Client<'_> {
    pub fn blob(&self, bytes: Vec<u8>) -> Blob {
        Blob {
            digest: self.connection.function.digest(&bytes),
            bytes: Some(Arc::new(bytes)),
        }
    }

    pub fn message_blob(&self, message: &impl prost::Message) -> Blob {
        self.blob(message.encode_to_vec())
    }

    fn storage(&self) -> ContentAddressableStorageClient<Channel> {
        ContentAddressableStorageClient::new(self.connection.storage.clone())
            .max_decoding_message_size(MAX_MESSAGE)
    }

    fn streams(&self) -> ByteStreamClient<Channel> {
        ByteStreamClient::new(self.connection.storage.clone())
            .max_decoding_message_size(MAX_MESSAGE)
    }

    fn resource(&self, name: String) -> String {
        match self.instance().as_str() {
            "" => name,
            instance => format!("{instance}/{name}"),
        }
    }

    /// Sends the blobs that the server lacks, and returns those that it still lacks, because their
    /// bytes are not here, are too many, or were refused.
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
        let mut lacking: FxHashSet<_> = missing.into_iter().flatten().collect();
        let bytes = |digest: &api::Digest| unique.get(digest).copied().flatten();
        let sendable =
            (lacking.iter()).filter(|digest| bytes(digest).is_some() && self.may_upload(digest));
        let sendable: Vec<_> = sendable.cloned().collect();
        let batch = async |batch: &[&api::Digest]| {
            let blobs = batch
                .iter()
                .filter_map(|&digest| Some((digest, &bytes(digest)?[..])));
            self.write_batch(&blobs.collect::<Vec<_>>()).await
        };
        let stream = async |digest: &api::Digest| {
            self.write_stream(digest, bytes(digest).cloned().unwrap_or_default())
                .await
        };
        for (digest, answer) in self
            .transfer(sendable.iter().collect(), batch, stream)
            .await?
        {
            match answer {
                Ok(()) => drop(lacking.remove(&digest)),
                Err(status) => self.warn_of_refusal("take a blob", &status),
            }
        }
        Ok(lacking)
    }

    fn may_upload(&self, digest: &api::Digest) -> bool {
        digest.size_bytes as u64 <= self.connection.max_upload.get()
    }

    async fn find_missing(&self, digests: &[api::Digest]) -> Result<Vec<api::Digest>, Status> {
        let request = || api::FindMissingBlobsRequest {
            instance_name: self.instance(),
            blob_digests: digests.to_vec(),
            digest_function: self.connection.function.number(),
        };
        let send = async |request| self.storage().find_missing_blobs(request).await;
        let bytes = digests.len() as u64 * FRAMING;
        let response = self.call(bytes, request, send).await?;
        Ok(response.missing_blob_digests)
    }

    async fn write_batch(&self, batch: &[(&api::Digest, &[u8])]) -> Result<Answers<()>, Status> {
        let entry =
            |&(digest, bytes): &(&api::Digest, &[u8])| api::batch_update_blobs_request::Request {
                digest: Some(digest.clone()),
                data: bytes.to_vec(),
                ..Default::default()
            };
        let request = || api::BatchUpdateBlobsRequest {
            instance_name: self.instance(),
            requests: batch.iter().map(entry).collect(),
            digest_function: self.connection.function.number(),
        };
        let send = async |request| self.storage().batch_update_blobs(request).await;
        let bytes = batch.iter().map(|(digest, _)| framed(digest)).sum();
        let blobs = self.call(bytes, request, send).await?.responses.into_iter();
        Ok(blobs
            .map(|blob| (blob.digest.unwrap_or_default(), check(blob.status)))
            .collect())
    }

    /// The outer error is the server's, and the inner one this blob's.
    async fn write_stream(
        &self,
        digest: &api::Digest,
        bytes: Arc<Vec<u8>>,
    ) -> Result<Result<(), Status>, Status> {
        let blob = self.connection.function.resource(digest);
        // A name that was partly written may only be resumed, so each try has its own.
        let requests = || {
            let mut name = self.resource(format!("uploads/{}/{blob}", random_uuid()));
            let bytes = bytes.clone();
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
        let send = async |requests| match self.may_upload(digest) {
            true => self.streams().write(requests).await,
            false => Err(Status::invalid_argument("it had no room for a smaller one")),
        };
        match self.call(framed(digest), requests, send).await {
            Ok(written) if written.committed_size == digest.size_bytes => Ok(Ok(())),
            Ok(_) => Ok(Err(Status::data_loss("it kept only part of it"))),
            Err(status) if status.code() == Code::ResourceExhausted => {
                self.connection
                    .max_upload
                    .lower_to(digest.size_bytes as u64 - 1);
                Ok(Err(status))
            }
            Err(status) if status.code() == Code::InvalidArgument => Ok(Err(status)),
            Err(status) => Err(status),
        }
    }

    /// The blobs that the server has whole. Any that is evicted, damaged or refused is left out.
    pub async fn download<'d>(
        &self,
        digests: impl IntoIterator<Item = &'d api::Digest>,
    ) -> Result<FxHashMap<api::Digest, Vec<u8>>, Status> {
        let fits = |digest: &&api::Digest| (1..=MAX_BLOB as i64).contains(&digest.size_bytes);
        let unique: FxHashSet<_> = digests.into_iter().filter(fits).collect();
        let batch = async |batch: &[&api::Digest]| self.read_batch(batch).await;
        let stream = async |digest: &api::Digest| self.read_stream(digest).await;
        let mut blobs = FxHashMap::default();
        blobs.insert(self.connection.function.digest(&[]), Vec::new());
        for (digest, answer) in self
            .transfer(unique.into_iter().collect(), batch, stream)
            .await?
        {
            match answer {
                Ok(bytes) if self.connection.function.digest(&bytes) == digest => {
                    blobs.insert(digest, bytes);
                }
                Ok(_) => self.warn_of_damage("a blob does not match its digest"),
                Err(status) => match status.code() {
                    Code::NotFound => {}
                    Code::DataLoss => self.warn_of_damage("it has a damaged blob"),
                    _ => self.warn_of_refusal("give a blob", &status),
                },
            }
        }
        Ok(blobs)
    }

    pub fn warn_of_damage(&self, what: &str) {
        let message = format!("{what}; building that result again");
        self.server.warn(Topic::Damage, &message);
    }

    pub fn warn_of_refusal(&self, to: &str, status: &Status) {
        let cause = describe(status);
        let message = format!("it would not {to}: {cause}; going on with the others");
        self.server.warn(Topic::Refusal, &message);
    }

    async fn read_batch(&self, batch: &[&api::Digest]) -> Result<Answers<Vec<u8>>, Status> {
        let request = || api::BatchReadBlobsRequest {
            instance_name: self.instance(),
            digests: batch.iter().copied().cloned().collect(),
            digest_function: self.connection.function.number(),
            ..Default::default()
        };
        let send = async |request| self.storage().batch_read_blobs(request).await;
        let bytes = batch.iter().map(|digest| framed(digest)).sum();
        let blobs = self.call(bytes, request, send).await?.responses.into_iter();
        Ok(blobs
            .map(|blob| {
                (
                    blob.digest.unwrap_or_default(),
                    check(blob.status).map(|()| blob.data),
                )
            })
            .collect())
    }

    /// The outer error is the server's, and the inner one this blob's.
    async fn read_stream(&self, digest: &api::Digest) -> Result<Result<Vec<u8>, Status>, Status> {
        let request = || ReadRequest {
            resource_name: self.resource(self.connection.function.resource(digest)),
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
        match self.call(framed(digest), request, send).await {
            Err(status) if !matches!(status.code(), Code::NotFound | Code::DataLoss) => Err(status),
            answer => Ok(answer),
        }
    }
}
