//! The calls that send a request.

use sspur_parts::http::{self as wire, Error, Patience};

use super::messages::{JSON, Pairs, Request, Response, ss_http_req};
use crate::control::tasks;
use crate::system::output;
use crate::values::{R, Str, W, object};

/// The variant of `HttpErr` that the protocol does not make.
const HTTP_STATUS: W = 4;

/// The response, or an `HttpErr`.
fn send(request: &Request, file: Option<&str>) -> Result<&'static Response, W> {
    let message = wire::Request {
        method: request.method.as_str().into(),
        url: request.url.as_str().into(),
        headers: request.headers.to_vec(),
        body: request.body.as_str().into(),
    };
    let patience = Patience {
        timeout: super::timeout(request.timeout_ms),
        retries: request.retries.max(0) as u64,
        redirects: request.redirects.max(0) as u64,
    };
    output::flush();
    let response = tasks::blocking(|| wire::send(&message, &patience, file)).map_err(error)?;
    let body = str::from_utf8(&response.body)
        .map_err(|_| error(Error::Io("the body is not UTF-8; use http.download".into())))?;
    Ok(Response::new(
        response.status,
        Pairs::new(&response.headers),
        Str::new(body),
    ))
}

fn error(error: Error) -> W {
    let (variant, text) = match error {
        Error::Dns(text) => (0, text),
        Error::Connect(text) => (1, text),
        Error::Tls(text) => (2, text),
        Error::Timeout(text) => (3, text),
        Error::Io(text) => (5, text),
    };
    object([variant, Str::new(&text).word()])
}

fn res(outcome: Result<&Response, W>) -> W {
    match outcome {
        Ok(response) => object([0, std::ptr::from_ref(response) as W]),
        Err(error) => object([1, error]),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_send(request: &Request) -> W {
    res(send(request, None))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_get(url: Str) -> W {
    ss_http_send(ss_http_req(Str::new("GET"), url))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_post(url: Str, body: Str) -> W {
    let request = ss_http_req(Str::new("POST"), url);
    (request.headers, request.body) = (Pairs::new(&[("content-type", JSON)]), body);
    ss_http_send(request)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_fetch(url: Str, error_type: W) -> R {
    let value = match send(ss_http_req(Str::new("GET"), url), None) {
        Ok(Response {
            status: 200..300,
            body,
            ..
        }) => return R::normal(body.word()),
        Ok(response) => object([HTTP_STATUS, response.status, response.body.word()]),
        Err(error) => error,
    };
    R {
        value,
        status: error_type,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_download(request: &Request, path: Str) -> W {
    res(send(request, Some(path.as_str())))
}
