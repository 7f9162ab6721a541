//! The HTTP client and server.

use std::sync::Arc;
use std::time::Duration;

pub type Headers = Vec<(String, String)>;

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Headers,
    pub body: String,
}

pub struct Response {
    pub status: i64,
    pub headers: Headers,
    pub body: Vec<u8>,
}

/// How long and how often a client tries.
pub struct Patience {
    /// For each try, with its redirects and its body.
    pub timeout: Duration,
    pub retries: u64,
    pub redirects: u64,
}

/// Why there is no response.
pub enum Error {
    Dns(String),
    Connect(String),
    Tls(String),
    Timeout(String),
    Io(String),
}

/// The language's `Server`.
pub struct Settings {
    pub port: u16,
    pub host: String,
    pub workers: usize,
    pub max_body: usize,
    pub timeout: Duration,
    /// 0 for no limit.
    pub max_requests: u64,
    pub cors: Vec<String>,
    pub gzip: bool,
    pub files: Vec<(String, String)>,
    pub health: String,
    pub cert: String,
    pub key: String,
    pub access_log: Option<fn(&Access)>,
}

/// A request that has been answered.
pub struct Access<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub status: u16,
    pub took: Duration,
    pub id: &'a str,
}

/// Takes a request and the address of its client.
pub type Handler<'a> = &'a mut dyn FnMut(&Request, &str) -> Response;

/// A server that is listening. It starts no thread.
pub trait Server: Send + Sync {
    /// With the real port.
    fn url(&self) -> String;
    /// How many threads must call `work`.
    fn threads(&self) -> usize;
    /// Serves until the server has stopped.
    fn work(&self, handler: Handler);
    /// Waits a moment and enforces the time limits. Call it until it gives `false`, which means
    /// that the server has stopped.
    fn supervise(&self) -> bool;
    /// Stops accepting connections. The requests under way are finished.
    fn stop(&self);
}

/// The value of the first header of that name.
pub fn header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|it| it.0.eq_ignore_ascii_case(name));
    found.map(|it| it.1.as_str())
}

part! {
    http, export_http;
    /// With a `file`, the body goes there and not into the response.
    fn send(request: &Request, patience: &Patience, file: Option<&str>) -> Result<Response, Error>;
    fn listen(settings: Settings) -> Result<Arc<dyn Server>, String>;
    /// The first value of that name in a query or a form, decoded.
    fn form_value(form: &str, name: &str) -> Option<String>;
}
