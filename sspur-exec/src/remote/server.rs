//! One server: its connection and capabilities, and the retries and deadlines of every call.

use super::api::{self, capabilities_client::CapabilitiesClient};
use super::config::{Address, Config};
use super::hashing::Function;
use super::warnings::{Topic, Warnings};
use futures_util::future::{Either, select};
use std::error::Error;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use tokio::sync::{OnceCell, Semaphore, watch};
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
const RETRY_PAUSES: [Duration; 3] = [
    Duration::from_millis(20),
    Duration::from_millis(100),
    Duration::from_millis(400),
];
/// Under the 4 MiB that gRPC servers accept in a message by default.
const MAX_BATCH: u64 = 3 << 20;
/// A blob is held in memory while it travels.
const MAX_BLOB: u64 = 1 << 30;
pub(super) const MAX_MESSAGE: usize = 64 << 20;

pub(super) struct Server {
    pub address: Address,
    pub config: Arc<Config>,
    pub warnings: Arc<Warnings>,
    link: OnceCell<Link>,
    abandoned: watch::Sender<bool>,
    window: Semaphore,
    width: AtomicUsize,
    bulk: Semaphore,
}

/// A connection, and what the server can do.
pub(super) struct Link {
    pub channel: Channel,
    pub function: Function,
    pub max_batch: u64,
    pub max_blob: u64,
    pub accepts_results: bool,
    pub executes: bool,
}

/// A server that has answered.
#[derive(Clone, Copy)]
pub(super) struct Client<'a> {
    pub server: &'a Server,
    pub link: &'a Link,
}

/// Whether the same call may well succeed a moment later. Tonic reports a broken connection as any of these.
pub(super) fn is_transient(status: &Status) -> bool {
    use Code::{Aborted, Cancelled, Internal, ResourceExhausted, Unavailable, Unknown};
    matches!(
        status.code(),
        Unavailable | Unknown | Internal | Aborted | Cancelled | ResourceExhausted
    )
}

/// The status of one blob or one execution. An absent one is a success.
pub(super) fn check(status: Option<bazel_remote_apis::google::rpc::Status>) -> Result<(), Status> {
    match status {
        Some(status) if status.code != 0 => Err(Status::new(status.code.into(), status.message)),
        _ => Ok(()),
    }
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

impl Server {
    pub fn new(address: &Address, config: &Arc<Config>, warnings: &Arc<Warnings>) -> Self {
        Self {
            address: address.clone(),
            config: config.clone(),
            warnings: warnings.clone(),
            link: OnceCell::new(),
            abandoned: watch::Sender::new(false),
            window: Semaphore::new(WIDEST_WINDOW),
            width: AtomicUsize::new(WIDEST_WINDOW),
            bulk: Semaphore::new(BULK_CALLS),
        }
    }

    pub fn is_abandoned(&self) -> bool {
        *self.abandoned.borrow()
    }

    pub fn warn(&self, topic: Topic, message: &str) {
        let message = format!("{}: {}", self.address, self.config.censor(message));
        self.warnings.add(&self.address, topic, message);
    }

    /// Does `work`. Its error ends this build's use of the server, and all other work on it.
    pub async fn with<T>(&self, work: impl AsyncFnOnce(Client) -> Result<T, Status>) -> Option<T> {
        let mut abandoned = self.abandoned.subscribe();
        let abandoned = pin!(abandoned.wait_for(|abandoned| *abandoned));
        let work = pin!(async {
            let link = self.link.get_or_try_init(|| self.connect()).await?;
            work(Client { server: self, link }).await
        });
        let status = match select(abandoned, work).await {
            Either::Left(_) => return None,
            Either::Right((Ok(value), _)) => return Some(value),
            Either::Right((Err(status), _)) => status,
        };
        let cause = match status.source() {
            Some(source) => root_cause(source),
            None => format!("{} ({:?})", status.message(), status.code()),
        };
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

    async fn connect(&self) -> Result<Link, Status> {
        let endpoint = self
            .endpoint()
            .map_err(|error| Status::invalid_argument(root_cause(&error)))?;
        let channel = endpoint.connect_lazy();
        let capabilities = self.capabilities(&channel).await?;
        Link::new(channel, capabilities).map_err(Status::failed_precondition)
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
        self.call(0, request, ask).await
    }

    /// Sends `message()`, which moves about `bytes` either way, and again after a passing fault.
    pub async fn call<M, T>(
        &self,
        bytes: u64,
        message: impl Fn() -> M,
        send: impl AsyncFn(Request<M>) -> Result<Response<T>, Status>,
    ) -> Result<T, Status> {
        let _share = match bytes > BULK {
            true => self.bulk.acquire().await.ok(),
            false => None,
        };
        let allowance = self.config.timeout * (1 + (bytes / BYTES_PER_TIMEOUT) as u32);
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            let mut request = Request::new(message());
            for (name, value) in &self.config.headers {
                request.metadata_mut().append(name.clone(), value.clone());
            }
            let place = self.window.acquire().await;
            let status = match within(allowance, send(request)).await {
                Ok(response) => return Ok(response.into_inner()),
                Err(status) => status,
            };
            if status.code() == Code::ResourceExhausted && self.narrow_window() {
                place.into_iter().for_each(|place| place.forget());
                continue;
            }
            match pauses.next() {
                Some(pause) if is_transient(&status) => tokio::time::sleep(pause).await,
                _ => return Err(status),
            }
        }
    }

    fn narrow_window(&self) -> bool {
        let narrower = |width| (width > NARROWEST_WINDOW).then(|| width - 1);
        self.width
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, narrower)
            .is_ok()
    }
}

impl Link {
    fn new(channel: Channel, capabilities: api::ServerCapabilities) -> Result<Self, &'static str> {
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
        let limit = |stated: i64, own: u64| match stated {
            ..=0 => own,
            stated => own.min(stated as u64),
        };
        Ok(Self {
            channel,
            function: for_both
                .or_else(|| Function::choose(stores))
                .ok_or("it has no storage that takes SHA-256, SHA-384, SHA-512, SHA-1 or BLAKE3")?,
            max_batch: limit(cache.max_batch_total_size_bytes, MAX_BATCH),
            max_blob: limit(cache.max_cas_blob_size_bytes, MAX_BLOB),
            accepts_results: cache
                .action_cache_update_capabilities
                .is_none_or(|capabilities| capabilities.update_enabled),
            executes: execution.exec_enabled && for_both.is_some(),
        })
    }
}

impl Client<'_> {
    pub fn instance(&self) -> String {
        self.server.config.instance.clone()
    }
}
