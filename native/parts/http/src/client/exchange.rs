//! One request and its response, over a connection that later requests may use again.

use std::io::{self, ErrorKind};
use std::sync::LazyLock;
use std::time::Duration;

use sspur_parts::http::{Error, Request, Response};
use ureq::config::Config;
use ureq::http::{self, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, AsSendBody, Body, Proxy, ProxyProtocol};

/// A program that never speaks TLS does not read the system's certificates.
static PLAIN: LazyLock<Agent> = LazyLock::new(|| agent(Vec::new()));
static SECURE: LazyLock<Agent> = LazyLock::new(|| {
    let roots = rustls_native_certs::load_native_certs().certs;
    agent(
        roots
            .iter()
            .map(|root| Certificate::from_der(root).to_owned())
            .collect(),
    )
});

fn agent(roots: Vec<Certificate<'static>>) -> Agent {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(crate::tls_provider())
        .root_certs(RootCerts::Specific(roots.into()));
    let config = Config::builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .max_redirects(0)
        .user_agent("sspur")
        .accept_encoding("gzip, deflate");
    Agent::with_parts(config.build(), DefaultConnector::new(), Lookup)
}

/// The system's resolver, with failures that can be told from those of a connection.
#[derive(Debug)]
struct Lookup;

impl Resolver for Lookup {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        match DefaultResolver::default().resolve(uri, config, timeout) {
            Err(ureq::Error::Io(_)) => Err(ureq::Error::HostNotFound),
            other => other,
        }
    }
}

pub fn run(request: &Request, uri: &Uri, timeout: Duration) -> Result<(Response, Body), Error> {
    let mut builder = http::Request::builder()
        .method(request.method.as_str())
        .uri(uri);
    for (name, value) in &request.headers {
        // The body decides these.
        if !["content-length", "transfer-encoding"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
        {
            builder = builder.header(name, value.as_bytes());
        }
    }
    let proxy = super::proxy::for_uri(uri)?;
    let takes_body = matches!(request.method.as_str(), "POST" | "PUT" | "PATCH");
    let response = match takes_body || !request.body.is_empty() {
        true => transmit(builder.body(request.body.as_bytes()), proxy, timeout),
        false => transmit(builder.body(()), proxy, timeout),
    };
    let (head, body) = response.map_err(failure)?.into_parts();
    let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let headers = head
        .headers
        .iter()
        .map(|(name, value)| (name.to_string(), text(value)));
    let head = Response {
        status: head.status.as_u16().into(),
        headers: headers.collect(),
        body: Vec::new(),
    };
    Ok((head, body))
}

fn transmit(
    request: http::Result<http::Request<impl AsSendBody>>,
    proxy: Option<Proxy>,
    timeout: Duration,
) -> Result<http::Response<Body>, ureq::Error> {
    let request = request?;
    let is_secure = request.uri().scheme_str() == Some("https")
        || proxy
            .as_ref()
            .is_some_and(|it| it.protocol() == ProxyProtocol::Https);
    let agent = if is_secure { &SECURE } else { &PLAIN };
    let request = agent.configure_request(request).proxy(proxy);
    agent.run(request.timeout_global(Some(timeout)).build())
}

/// Sorts a failure by its cause. The text never repeats the URL, which may hold a secret.
pub fn failure(error: ureq::Error) -> Error {
    use ureq::Error::*;
    match error {
        HostNotFound => Error::Dns("the host's name was not found".into()),
        Timeout(_) => Error::Timeout("there was no whole response within timeout_ms".into()),
        ConnectionFailed | ConnectProxyFailed(_) => Error::Connect(error.to_string()),
        Tls(_) | Rustls(_) | Pem(_) | TlsRequired => Error::Tls(error.to_string()),
        Io(error) => io_failure(&error),
        other => Error::Io(other.to_string()),
    }
}

fn io_failure(error: &io::Error) -> Error {
    let variant = match error.kind() {
        _ if error.get_ref().is_some_and(|it| it.is::<rustls::Error>()) => Error::Tls,
        ErrorKind::ConnectionRefused
        | ErrorKind::HostUnreachable
        | ErrorKind::NetworkUnreachable
        | ErrorKind::NetworkDown
        | ErrorKind::AddrNotAvailable => Error::Connect,
        ErrorKind::TimedOut => Error::Timeout,
        _ => Error::Io,
    };
    variant(error.to_string())
}
