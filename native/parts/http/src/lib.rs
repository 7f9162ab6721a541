//! The HTTP client and server, an optional part of the runtime.

#![deny(clippy::undocumented_unsafe_blocks)]

mod client;
mod server;

use std::sync::Arc;

use client::send;
use server::listen;

fn form_value(form: &str, name: &str) -> Option<String> {
    let decode = |text: &str| {
        let text = text.replace('+', " ");
        let bytes = percent_encoding::percent_decode_str(&text);
        bytes.decode_utf8_lossy().into_owned()
    };
    let pairs = form.split('&').filter(|pair| !pair.is_empty());
    let mut pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.find_map(|(key, value)| (decode(key) == name).then(|| decode(value)))
}

sspur_parts::export_http!();

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but the provider that has it takes minutes to build"
)]
fn tls_provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
