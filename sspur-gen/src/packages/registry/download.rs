//! Gets one file over HTTP or HTTPS, whole or not at all.

use std::io::Read;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

const CONNECTING: Duration = Duration::from_secs(30);
const IN_ALL: Duration = Duration::from_secs(600);

pub(super) fn is_web_address(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

/// Whether the address names this machine, so that nobody between can alter the answer.
pub(super) fn is_loopback(address: &str) -> bool {
    let address = address.parse::<ureq::http::Uri>().ok();
    let host = address.as_ref().and_then(|it| it.host()).unwrap_or("");
    let number = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || number.is_ok_and(|number| number.is_loopback())
}

/// Made by the first download, since reading the system's certificates takes a while.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but the provider that has it is slow to build"
)]
fn agent() -> &'static ureq::Agent {
    static AGENT: OnceLock<ureq::Agent> = OnceLock::new();
    AGENT.get_or_init(|| {
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = roots.iter().map(|it| Certificate::from_der(it).to_owned());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::Specific(Arc::new(roots.collect())))
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("sspur/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECTING))
            .timeout_recv_response(Some(2 * CONNECTING))
            .timeout_global(Some(IN_ALL));
        config.build().into()
    })
}

/// The file at `url`, or `None` if the server says that there is none. The error is a reason.
pub(super) fn get(url: &str, limit: u64, https_only: bool) -> Result<Option<Vec<u8>>, String> {
    if super::is_offline() {
        return Err("it is not in the cache, and SSPUR_OFFLINE is set".into());
    }
    let request = agent().get(url).config().https_only(https_only).build();
    match request.call() {
        Ok(response) => read_at_most(response.into_body().into_reader(), limit).map(Some),
        Err(ureq::Error::StatusCode(404 | 410)) => Ok(None),
        Err(error) => Err(error.to_string()),
    }
}

pub(super) fn read_at_most(reader: impl Read, limit: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match reader.take(limit + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 > limit => Err(format!("it is over {} MiB", limit >> 20)),
        Ok(_) => Ok(bytes),
        Err(error) => Err(error.to_string()),
    }
}
