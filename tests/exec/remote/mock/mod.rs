//! A strict little server in this process, which can be told to misbehave.

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use bazel_remote_apis::google::{bytestream, longrunning, protobuf, rpc};
use prost::Message;
use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll};
use std::time::Duration;
use std::{fs, process};
use tonic::body::Body;
use tonic::codegen::tokio_stream::{self, StreamExt};
use tonic::codegen::{BoxFuture, BoxStream, Service, http};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};
use tonic::{Code, Request, Response, Status, Streaming};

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

fn any(message: &impl Message) -> protobuf::Any {
    protobuf::Any {
        value: message.encode_to_vec(),
        ..Default::default()
    }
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
            cache_capabilities: Some(api::CacheCapabilities {
                digest_functions: vec![api::digest_function::Value::Md5 as i32, BLAKE3],
                max_batch_total_size_bytes: MAX_BATCH as i64,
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
        require(total <= MAX_BATCH, "the batch is too big")?;
        let responses = blobs
            .iter()
            .map(|blob| api::batch_update_blobs_response::Response {
                digest: blob.digest.clone(),
                status: status(self.blob_status.unwrap_or_else(|| {
                    let is_right = Some(self.put(blob.data.clone())) == blob.digest;
                    if is_right {
                        Code::Ok
                    } else {
                        Code::InvalidArgument
                    }
                })),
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
        require(total <= MAX_BATCH as i64, "the batch is too big")?;
        let responses = digests.iter().map(|digest| {
            let blob = self.blobs.get(digest);
            api::batch_read_blobs_response::Response {
                digest: Some(digest.clone()),
                data: blob.cloned().unwrap_or_default(),
                status: status(
                    self.blob_status
                        .unwrap_or(blob.map_or(Code::NotFound, |_| Code::Ok)),
                ),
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

    fn unpack(&self, digest: &Option<api::Digest>, folder: &Path) -> Result<(), Status> {
        let directory: api::Directory = self.decode(digest)?;
        let sorted = directory.files.is_sorted_by_key(|file| &file.name)
            && directory
                .directories
                .is_sorted_by_key(|folder| &folder.name);
        require(sorted, "sort a directory")?;
        fs::create_dir_all(folder)?;
        for file in directory.files {
            // Through a child, since a program that this process has open for writing while
            // another test's thread forks cannot be executed.
            fs::write(folder.join(".next"), self.get(&file.digest)?)?;
            let mode = if file.is_executable { "-m755" } else { "-m644" };
            let mut install = process::Command::new("install");
            install
                .args([mode, ".next", &file.name])
                .current_dir(folder)
                .status()?;
        }
        let mut folders = directory.directories.iter();
        folders.try_for_each(|inner| self.unpack(&inner.digest, &folder.join(&inner.name)))
    }

    fn run(&mut self, action: &Option<api::Digest>) -> Result<api::ActionResult, Status> {
        let action: api::Action = self.decode(action)?;
        let command: api::Command = self.decode(&action.command_digest)?;
        let variables = &command.environment_variables;
        require(
            variables.is_sorted_by_key(|variable| &variable.name),
            "sort the variables",
        )?;
        require(command.output_paths.is_sorted(), "sort the outputs")?;
        self.platforms.extend(action.platform);
        let folder = tempfile::tempdir()?;
        self.unpack(&action.input_root_digest, folder.path())?;
        let output = process::Command::new(folder.path().join(&command.arguments[0]))
            .args(&command.arguments[1..])
            .current_dir(&folder)
            .output()?;
        let file = |path: String| {
            let on_disk = folder.path().join(&path);
            Some(api::OutputFile {
                path,
                digest: Some(self.put(fs::read(&on_disk).ok()?)),
                is_executable: on_disk.metadata().ok()?.permissions().mode() & 0o100 != 0,
                ..Default::default()
            })
        };
        Ok(api::ActionResult {
            output_files: command.output_paths.into_iter().filter_map(file).collect(),
            exit_code: output.status.code().unwrap(),
            stdout_raw: output.stdout,
            stderr_raw: output.stderr,
            ..Default::default()
        })
    }

    fn execute(&mut self, asked: Vec<api::ExecuteRequest>) -> Replies<longrunning::Operation> {
        if std::mem::take(&mut self.evict_before_execution) {
            self.blobs.clear();
        }
        let queued = longrunning::Operation {
            name: self.operations.len().to_string(),
            metadata: Some(any(&api::ExecuteOperationMetadata {
                stage: api::execution_stage::Value::Queued as i32,
                ..Default::default()
            })),
            ..Default::default()
        };
        if self.has_no_workers {
            return one(queued);
        }
        let response = api::ExecuteResponse {
            result: Some(self.run(&asked[0].action_digest)?),
            ..Default::default()
        };
        let done = longrunning::Operation {
            done: true,
            result: Some(longrunning::operation::Result::Response(any(&response))),
            ..queued.clone()
        };
        self.operations.push(done.clone());
        let last = if self.break_streams {
            Err(Status::unavailable(""))
        } else {
            Ok(done)
        };
        Ok(vec![Ok(queued), last])
    }

    fn wait(&mut self, asked: Vec<api::WaitExecutionRequest>) -> Replies<longrunning::Operation> {
        one(self.operations[asked[0].name.parse::<usize>().unwrap()].clone())
    }
}

#[derive(Clone)]
struct Router(Arc<Mutex<State>>);

/// On the wire every method is a stream of requests and a stream of replies.
struct Method<Q, A>(Router, fn(&mut State, Vec<Q>) -> Replies<A>);

impl<Q: Send + 'static, A: Send + 'static> tonic::server::StreamingService<Q> for Method<Q, A> {
    type Response = A;
    type ResponseStream = BoxStream<A>;
    type Future = BoxFuture<Response<BoxStream<A>>, Status>;

    fn call(&mut self, request: Request<Streaming<Q>>) -> Self::Future {
        let (Router(state), handle) = (self.0.clone(), self.1);
        Box::pin(async move {
            let requests = request.into_inner().collect::<Result<_, _>>().await?;
            let mut state = state.lock().unwrap();
            let replies = tokio_stream::iter(handle(&mut state, requests)?);
            // The pause lets a message leave before the error after it.
            let replies = replies.then(|reply| async {
                if reply.is_err() {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                reply
            });
            let stays_open = state.has_no_workers && state.calls.last().unwrap().0 == "Execute";
            let end = tokio_stream::pending().take(usize::from(stays_open));
            Ok(Response::new(Box::pin(replies.chain(end)) as BoxStream<A>))
        })
    }
}

impl Router {
    async fn answer<Q, A>(
        self,
        request: http::Request<Body>,
        handle: fn(&mut State, Vec<Q>) -> Replies<A>,
    ) -> http::Response<Body>
    where
        Q: Message + Default + 'static,
        A: Message + 'static,
    {
        let mut grpc = tonic::server::Grpc::new(tonic_prost::ProstCodec::<A, Q>::default());
        grpc.streaming(Method(self, handle), request).await
    }

    fn gathers_look_ups(&self) -> bool {
        let state = self.0.lock().unwrap();
        state.count("GetActionResult") < state.look_ups_at_once
    }

    async fn route(self, request: http::Request<Body>) -> http::Response<Body> {
        let method = request.uri().path().rsplit('/').next().unwrap().to_owned();
        let call = (method.clone(), request.headers().clone());
        self.0.lock().unwrap().calls.push(call);
        let fault = self.0.lock().unwrap().faults.get(method.as_str()).cloned();
        match fault {
            Some(Some(status)) => return status.into_http(),
            Some(None) => return std::future::pending().await,
            None => {}
        }
        while method == "GetActionResult" && self.gathers_look_ups() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        match method.as_str() {
            "GetCapabilities" => self.answer(request, State::capabilities).await,
            "GetActionResult" => self.answer(request, State::get_result).await,
            "UpdateActionResult" => self.answer(request, State::put_result).await,
            "FindMissingBlobs" => self.answer(request, State::find_missing).await,
            "BatchUpdateBlobs" => self.answer(request, State::write_batch).await,
            "BatchReadBlobs" => self.answer(request, State::read_batch).await,
            "Write" => self.answer(request, State::write).await,
            "Read" => self.answer(request, State::read).await,
            "Execute" => self.answer(request, State::execute).await,
            "WaitExecution" => self.answer(request, State::wait).await,
            _ => Status::unimplemented(method).into_http(),
        }
    }
}

impl Service<http::Request<Body>> for Router {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let router = self.clone();
        Box::pin(async { Ok(router.route(request).await) })
    }
}
