//! One server, and what every call to it gets: headers, a deadline, retries, and a limit on calls in flight.

use super::api::{self, capabilities_client::CapabilitiesClient};
use super::config::{Address, Config};
use super::connection::{Connection, has_storage};
use super::retry::{Backoff, is_transient};
use super::warnings::{Topic, Warnings};
use futures_util::future::{Either, select};
use prost::Message;
use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit, watch};
use tonic::metadata::MetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Response, Status};

/// Calls in flight. The window narrows for a server that says that it is overloaded.
const WIDEST_WINDOW: usize = 1024;
const NARROWEST_WINDOW: usize = 4;
/// Calls that carry more than this share the bandwidth, so few run at once.
const BULK: u64 = 64 << 10;
const BULK_CALLS: usize = 8;
/// A call gets one more timeout for each so many bytes.
const BYTES_PER_TIMEOUT: u64 = 1 << 20;
const METADATA_HEADER: &str = "build.bazel.remote.execution.v2.requestmetadata-bin";
pub(super) const MAX_MESSAGE: usize = 64 << 20;

pub(super) struct Server {
    pub address: Address,
    pub config: Arc<Config>,
    pub warnings: Arc<Warnings>,
    /// Names this build to the server.
    invocation_id: String,
    /// The server that holds the blobs if this one turns out only to execute.
    cache: Option<Arc<Server>>,
    connection: OnceCell<Connection>,
    abandoned: watch::Sender<bool>,
    window: Semaphore,
    /// The permits of `window`, taken or free.
    width: Mutex<usize>,
    bulk: Semaphore,
}

/// A server that has answered.
#[derive(Clone, Copy)]
pub(super) struct Client<'a> {
    pub server: &'a Server,
    pub connection: &'a Connection,
    /// The hash of the action that the calls are for, or empty if they serve several.
    action_id: &'a str,
}

/// A version 4 UUID.
pub(super) fn random_uuid() -> String {
    let random = RandomState::new();
    let halves = [0, 1].map(|half| random.hash_one(half).to_le_bytes());
    let mut bytes = halves.concat();
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    [0..4, 4..6, 6..8, 8..10, 10..16]
        .map(|part| hex::encode(&bytes[part]))
        .join("-")
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Status>>,
) -> Result<T, Status> {
    let late = |_| {
        let seconds = limit.as_secs_f64();
        Status::deadline_exceeded(format!("no answer in {seconds} s"))
    };
    tokio::time::timeout(limit, work).await.map_err(late)?
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// An error in words for the user.
pub(super) fn describe(status: &Status) -> String {
    match status.source() {
        Some(source) => root_cause(source),
        None => format!("{} ({:?})", status.message(), status.code()),
    }
}

impl Server {
    pub fn new(address: &Address, config: &Arc<Config>, warnings: &Arc<Warnings>) -> Self {
        Self {
            address: address.clone(),
            config: config.clone(),
            warnings: warnings.clone(),
            invocation_id: random_uuid(),
            cache: None,
            connection: OnceCell::new(),
            abandoned: watch::Sender::new(false),
            window: Semaphore::new(WIDEST_WINDOW),
            width: Mutex::new(WIDEST_WINDOW),
            bulk: Semaphore::new(BULK_CALLS),
        }
    }

    /// The cluster of a build whose cache is another server.
    pub fn beside(cache: &Arc<Server>, address: &Address) -> Self {
        Self {
            invocation_id: cache.invocation_id.clone(),
            cache: Some(cache.clone()),
            ..Self::new(address, &cache.config, &cache.warnings)
        }
    }

    pub fn is_abandoned(&self) -> bool {
        *self.abandoned.borrow()
    }

    pub fn warn(&self, topic: Topic, message: &str) {
        let message = format!("{}: {}", self.address, self.config.redact(message));
        self.warnings.add(&self.address, topic, message);
    }

    /// Does `work`. Its error ends this build's use of the server, and all other work on it.
    pub async fn with<T>(&self, work: impl AsyncFnOnce(Client) -> Result<T, Status>) -> Option<T> {
        let mut abandoned = self.abandoned.subscribe();
        let abandoned = pin!(abandoned.wait_for(|abandoned| *abandoned));
        let work = pin!(async {
            let connection = self.connection.get_or_try_init(|| self.connect()).await?;
            work(Client {
                server: self,
                connection,
                action_id: "",
            })
            .await
        });
        let status = match select(abandoned, work).await {
            Either::Left(_) => return None,
            Either::Right((Ok(value), _)) => return Some(value),
            Either::Right((Err(status), _)) => status,
        };
        let cause = describe(&status);
        self.warn(Topic::Service, &format!("{cause}; going on without it"));
        self.abandoned.send_replace(true);
        None
    }

    fn endpoint(&self) -> Result<Endpoint, tonic::transport::Error> {
        let endpoint = Endpoint::from(self.address.uri.clone())
            .user_agent(concat!("sspur-exec/", env!("CARGO_PKG_VERSION")))?
            .initial_stream_window_size(4 << 20)
            .initial_connection_window_size(32 << 20);
        if !self.address.is_secure() {
            return Ok(endpoint);
        }
        endpoint.tls_config(match &self.config.certificates {
            Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
            None => ClientTlsConfig::new().with_native_roots(),
        })
    }

    async fn open(&self) -> Result<(Channel, api::ServerCapabilities), Status> {
        let endpoint = self
            .endpoint()
            .map_err(|error| Status::invalid_argument(root_cause(&error)))?;
        let channel = endpoint.connect_lazy();
        let capabilities = self.capabilities(&channel).await?;
        Ok((channel, capabilities))
    }

    async fn connect(&self) -> Result<Connection, Status> {
        let (channel, capabilities) = self.open().await?;
        let connection = match &self.cache {
            Some(cache) if !has_storage(&capabilities) => {
                let (storage, of_storage) = cache.open().await.map_err(|_| {
                    let message = format!("it has no storage, and {} is unusable", cache.address);
                    Status::failed_precondition(message)
                })?;
                Connection::with_storage(channel, capabilities, storage, of_storage)
            }
            _ => Connection::new(channel, capabilities),
        };
        connection.map_err(Status::failed_precondition)
    }

    pub async fn capabilities(&self, channel: &Channel) -> Result<api::ServerCapabilities, Status> {
        let request = || api::GetCapabilitiesRequest {
            instance_name: self.config.instance.clone(),
        };
        let ask = async |request| {
            CapabilitiesClient::new(channel.clone())
                .get_capabilities(request)
                .await
        };
        self.call("", 0, request, ask).await
    }

    fn request<M>(&self, message: M, action_id: &str) -> Request<M> {
        let mut request = Request::new(message);
        for (name, value) in &self.config.headers {
            request.metadata_mut().append(name.clone(), value.clone());
        }
        let metadata = api::RequestMetadata {
            tool_details: Some(api::ToolDetails {
                tool_name: env!("CARGO_PKG_NAME").into(),
                tool_version: env!("CARGO_PKG_VERSION").into(),
            }),
            action_id: action_id.into(),
            tool_invocation_id: self.invocation_id.clone(),
            ..Default::default()
        };
        let metadata = MetadataValue::from_bytes(&metadata.encode_to_vec());
        request.metadata_mut().insert_bin(METADATA_HEADER, metadata);
        request
    }

    async fn call<M, T>(
        &self,
        action_id: &str,
        bytes: u64,
        message: impl Fn() -> M,
        send: impl AsyncFn(Request<M>) -> Result<Response<T>, Status>,
    ) -> Result<T, Status> {
        let _share = match bytes > BULK {
            true => self.bulk.acquire().await.ok(),
            false => None,
        };
        let allowance = self.config.timeout * (1 + (bytes / BYTES_PER_TIMEOUT) as u32);
        let mut backoff = Backoff::new(self.config.timeout);
        loop {
            let permit = self.window.acquire().await.ok();
            let status = match within(allowance, send(self.request(message(), action_id))).await {
                Ok(response) => return Ok(response.into_inner()),
                Err(status) if is_transient(&status) => status,
                Err(status) => return Err(status),
            };
            let overloaded = status.code() == Code::ResourceExhausted;
            if let Some(permit) = permit.filter(|_| overloaded) {
                self.narrow_window(permit);
            }
            backoff.pause(status).await?;
        }
    }

    /// Leaves room only for the calls that are in flight besides the one that was `refused`.
    fn narrow_window(&self, refused: SemaphorePermit) {
        let mut width = self.width.lock().unwrap_or_else(PoisonError::into_inner);
        let in_flight = *width - self.window.available_permits();
        if in_flight > NARROWEST_WINDOW {
            refused.forget();
            *width -= 1 + self.window.forget_permits(*width - in_flight);
        }
    }
}

impl Client<'_> {
    pub fn instance(&self) -> String {
        self.server.config.instance.clone()
    }

    /// A client whose calls tell the server that they are for `action`.
    pub fn for_action<'a>(&'a self, action: &'a api::Digest) -> Client<'a> {
        Client {
            action_id: &action.hash,
            ..*self
        }
    }

    pub fn backoff(&self) -> Backoff {
        Backoff::new(self.server.config.timeout)
    }

    /// Sends `message()`, which moves about `bytes` either way, and a new one after a transient error.
    pub async fn call<M, T>(
        &self,
        bytes: u64,
        message: impl Fn() -> M,
        send: impl AsyncFn(Request<M>) -> Result<Response<T>, Status>,
    ) -> Result<T, Status> {
        self.server.call(self.action_id, bytes, message, send).await
    }
}
