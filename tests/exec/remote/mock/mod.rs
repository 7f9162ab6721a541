//! A strict little server in this process, which can be told to misbehave.

mod execution;
mod router;

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use bazel_remote_apis::google::{bytestream, longrunning, protobuf, rpc};
use prost::Message;
use router::Router;
use std::collections::{HashMap, HashSet};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tonic::codegen::http;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};
use tonic::{Code, Status};

/// So small that most tests move blobs both ways.
pub const MAX_BATCH: usize = 2000;
const BLAKE3: i32 = api::digest_function::Value::Blake3 as i32;

#[derive(Default)]
pub struct State {
    pub blobs: HashMap<api::Digest, Vec<u8>>,
    pub results: HashMap<api::Digest, api::ActionResult>,
    /// The method and the headers of each call.
    pub calls: Vec<(String, http::HeaderMap)>,
    /// Methods that end with this status, or that never answer.
    pub faults: HashMap<&'static str, Option<Status>>,
    /// No look-up is answered before this many calls of the method have come.
    pub look_ups_at_once: usize,
    /// The status of each blob that is read or written in a batch.
    pub blob_status: Option<Code>,
    /// The next execution finds every blob evicted.
    pub evict_before_execution: bool,
    /// An execution's stream breaks after its first message.
    pub break_streams: bool,
    /// No action ever leaves the queue.
    pub has_no_workers: bool,
    /// It states no limit for batches, and refuses those over this size.
    pub unstated_batch_limit: Option<usize>,
    /// The size of each batch, refused or not.
    pub batches: Vec<usize>,
    /// Errors for the next transfers of a blob, last first.
    pub blob_faults: HashMap<api::Digest, Vec<rpc::Status>>,
    /// Each blob that was sent to it, whatever became of it.
    pub received: Vec<api::Digest>,
    /// Errors for the next calls of a method, last first.
    pub next_faults: HashMap<&'static str, Vec<Status>>,
    /// Errors for the next executions, inside their responses.
    pub execution_faults: Vec<rpc::Status>,
    /// The method and the time of each call.
    pub arrivals: Vec<(String, Instant)>,
    /// It is overloaded by more look-ups at once than this.
    pub max_look_ups: Option<usize>,
    /// It only executes, on the blobs of this other server.
    storage: Option<Arc<Mutex<State>>>,
    look_ups_in_flight: usize,
    upload_names: HashSet<String>,
    pub platforms: Vec<api::Platform>,
    operations: Vec<longrunning::Operation>,
}

pub struct Mock {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
    _runtime: tokio::runtime::Runtime,
}

type Replies<T> = Result<Vec<Result<T, Status>>, Status>;

pub fn digest(bytes: &[u8]) -> api::Digest {
    api::Digest {
        hash: blake3::hash(bytes).to_string(),
        size_bytes: bytes.len() as i64,
    }
}

fn require(condition: bool, rule: &str) -> Result<(), Status> {
    condition
        .then_some(())
        .ok_or_else(|| Status::invalid_argument(rule))
}

fn one<T>(reply: T) -> Replies<T> {
    Ok(vec![Ok(reply)])
}

fn status(code: Code) -> Option<rpc::Status> {
    Some(rpc::Status {
        code: code as i32,
        ..Default::default()
    })
}

/// An error, with a `RetryInfo` if there is a `delay`.
pub fn error(code: Code, delay: Option<Duration>) -> rpc::Status {
    let retry_info = |delay: Duration| {
        let delay = protobuf::Duration {
            seconds: delay.as_secs() as i64,
            nanos: delay.subsec_nanos() as i32,
        };
        let mut value = Vec::new();
        prost::encoding::message::encode(1, &delay, &mut value);
        protobuf::Any {
            type_url: "type.googleapis.com/google.rpc.RetryInfo".into(),
            value,
        }
    };
    rpc::Status {
        code: code as i32,
        message: "as arranged".into(),
        details: delay.map(retry_info).into_iter().collect(),
    }
}

/// The same error, for a whole call.
pub fn for_call(error: rpc::Status) -> Status {
    Status::with_details(
        error.code.into(),
        &error.message,
        error.encode_to_vec().into(),
    )
}

fn named_blob(resource: &str) -> Result<api::Digest, Status> {
    let parts = resource
        .split_once("blobs/blake3/")
        .and_then(|(_, end)| end.split_once('/'));
    let (hash, size) = parts.ok_or_else(|| Status::invalid_argument("a bad resource name"))?;
    Ok(api::Digest {
        hash: hash.into(),
        size_bytes: size.parse().unwrap(),
    })
}

impl Mock {
    pub fn start() -> Self {
        Self::serve(Server::builder())
    }

    /// A server with no storage or action cache, whose workers use the blobs of `storage`.
    pub fn only_executing(storage: &Mock) -> Self {
        let mock = Self::start();
        mock.state().storage = Some(storage.state.clone());
        mock
    }

    pub fn secure(tls: ServerTlsConfig) -> Self {
        Self::serve(Server::builder().tls_config(tls).unwrap())
    }

    fn serve(server: Server) -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let state = Arc::<Mutex<State>>::default();
        let listen = async { TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap() };
        let incoming = runtime.block_on(listen).with_nodelay(Some(true));
        let address = incoming.local_addr().unwrap();
        runtime.spawn(server.serve_with_incoming(Router(state.clone()), incoming));
        Self {
            address,
            state,
            _runtime: runtime,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn as_cache(&self) -> String {
        format!("--remote-cache grpc://{}", self.address)
    }

    pub fn as_cluster(&self) -> String {
        format!("--remote-exec grpc://{}", self.address)
    }
}

impl State {
    pub fn count(&self, method: &str) -> usize {
        self.calls.iter().filter(|(name, _)| name == method).count()
    }

    /// The time between each call of `method` and the next.
    pub fn gaps(&self, method: &str) -> Vec<Duration> {
        let arrivals = self.arrivals.iter().filter(|(name, _)| name == method);
        let times: Vec<_> = arrivals.map(|&(_, time)| time).collect();
        times.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }

    pub fn times_received(&self, blob: &api::Digest) -> usize {
        self.received.iter().filter(|&name| name == blob).count()
    }

    fn blob_fault(&mut self, blob: &api::Digest) -> Option<rpc::Status> {
        self.blob_faults.get_mut(blob)?.pop()
    }

    fn admit_batch(&mut self, size: usize) -> Result<(), Status> {
        self.batches.push(size);
        require(
            size <= self.unstated_batch_limit.unwrap_or(MAX_BATCH),
            "the batch is too big",
        )
    }

    pub fn put(&mut self, bytes: Vec<u8>) -> api::Digest {
        let name = digest(&bytes);
        self.blobs.insert(name.clone(), bytes);
        name
    }

    fn get(&self, digest: &Option<api::Digest>) -> Result<&[u8], Status> {
        let digest = digest.as_ref().unwrap();
        let blob = self.blobs.get(digest).map(Vec::as_slice);
        blob.or((digest.size_bytes == 0).then_some(&[]))
            .ok_or_else(|| Status::failed_precondition("a blob is missing"))
    }

    fn decode<M: Message + Default>(&self, digest: &Option<api::Digest>) -> Result<M, Status> {
        Ok(M::decode(self.get(digest)?).unwrap())
    }

    fn capabilities(
        &mut self,
        _: Vec<api::GetCapabilitiesRequest>,
    ) -> Replies<api::ServerCapabilities> {
        one(api::ServerCapabilities {
            cache_capabilities: self.storage.is_none().then(|| api::CacheCapabilities {
                digest_functions: vec![api::digest_function::Value::Md5 as i32, BLAKE3],
                max_batch_total_size_bytes: self
                    .unstated_batch_limit
                    .map_or(MAX_BATCH as i64, |_| 0),
                ..Default::default()
            }),
            execution_capabilities: Some(api::ExecutionCapabilities {
                digest_function: BLAKE3,
                exec_enabled: true,
                ..Default::default()
            }),
            ..Default::default()
        })
    }

    fn get_result(
        &mut self,
        asked: Vec<api::GetActionResultRequest>,
    ) -> Replies<api::ActionResult> {
        require(
            asked[0].digest_function == BLAKE3,
            "name the digest function",
        )?;
        let result = self.results.get(asked[0].action_digest.as_ref().unwrap());
        one(result.cloned().ok_or_else(|| Status::not_found(""))?)
    }

    fn put_result(
        &mut self,
        asked: Vec<api::UpdateActionResultRequest>,
    ) -> Replies<api::ActionResult> {
        let action: api::Action = self.decode(&asked[0].action_digest)?;
        self.get(&action.command_digest)?;
        let result = asked[0].action_result.clone().unwrap();
        for file in &result.output_files {
            self.get(&file.digest)?;
        }
        self.results
            .insert(asked[0].action_digest.clone().unwrap(), result.clone());
        one(result)
    }

    fn find_missing(
        &mut self,
        asked: Vec<api::FindMissingBlobsRequest>,
    ) -> Replies<api::FindMissingBlobsResponse> {
        let mut missing_blob_digests = asked[0].blob_digests.clone();
        missing_blob_digests.retain(|digest| !self.blobs.contains_key(digest));
        one(api::FindMissingBlobsResponse {
            missing_blob_digests,
        })
    }

    fn write_batch(
        &mut self,
        asked: Vec<api::BatchUpdateBlobsRequest>,
    ) -> Replies<api::BatchUpdateBlobsResponse> {
        let blobs = &asked[0].requests;
        let total: usize = blobs.iter().map(|blob| blob.data.len()).sum();
        self.admit_batch(total)?;
        let responses = blobs.iter().map(|blob| {
            let name = digest(&blob.data);
            self.received.push(name.clone());
            let is_wrong = Some(&name) != blob.digest.as_ref();
            let code = self
                .blob_status
                .or(is_wrong.then_some(Code::InvalidArgument));
            let fault = code.and_then(status).or_else(|| self.blob_fault(&name));
            if fault.is_none() {
                self.put(blob.data.clone());
            }
            api::batch_update_blobs_response::Response {
                digest: blob.digest.clone(),
                status: fault.or(status(Code::Ok)),
            }
        });
        one(api::BatchUpdateBlobsResponse {
            responses: responses.collect(),
        })
    }

    fn read_batch(
        &mut self,
        asked: Vec<api::BatchReadBlobsRequest>,
    ) -> Replies<api::BatchReadBlobsResponse> {
        let digests = &asked[0].digests;
        let total: i64 = digests.iter().map(|digest| digest.size_bytes).sum();
        self.admit_batch(total as usize)?;
        let responses = digests.iter().map(|digest| {
            let fault = self.blob_fault(digest);
            let blob = self.blobs.get(digest).filter(|_| fault.is_none());
            api::batch_read_blobs_response::Response {
                digest: Some(digest.clone()),
                data: blob.cloned().unwrap_or_default(),
                status: fault.or(status(
                    self.blob_status
                        .unwrap_or(blob.map_or(Code::NotFound, |_| Code::Ok)),
                )),
                compressor: 0,
            }
        });
        one(api::BatchReadBlobsResponse {
            responses: responses.collect(),
        })
    }

    fn write(
        &mut self,
        chunks: Vec<bytestream::WriteRequest>,
    ) -> Replies<bytestream::WriteResponse> {
        let mut bytes = Vec::new();
        for (number, chunk) in chunks.iter().enumerate() {
            require(chunk.write_offset == bytes.len() as i64, "a wrong offset")?;
            require(
                chunk.finish_write == (number + 1 == chunks.len()),
                "a wrong end",
            )?;
            bytes.extend_from_slice(&chunk.data);
        }
        let name = named_blob(&chunks[0].resource_name)?;
        self.received.push(name.clone());
        // What a failed write left under a name is committed, so its offset is no longer 0.
        let is_new = self.upload_names.insert(chunks[0].resource_name.clone());
        require(is_new, "resume this upload from its committed size")?;
        if let Some(fault) = self.blob_fault(&name) {
            return Err(for_call(fault));
        }
        require(self.put(bytes) == name, "a wrong digest")?;
        one(bytestream::WriteResponse {
            committed_size: name.size_bytes,
        })
    }

    fn read(&mut self, asked: Vec<bytestream::ReadRequest>) -> Replies<bytestream::ReadResponse> {
        let blob = self.blobs.get(&named_blob(&asked[0].resource_name)?);
        let chunks = blob.ok_or_else(|| Status::not_found(""))?.chunks(1 << 16);
        Ok(chunks
            .map(|data| Ok(bytestream::ReadResponse { data: data.into() }))
            .collect())
    }
}
