//! `Request` and `Response`, which are plain records.

use sspur_parts::http as wire;

use crate::collections::list::List;
use crate::formats::json::{ss_json_decode, ss_json_encode};
use crate::memory;
use crate::values::{Bytes, Str, Type, W, object, opt};

pub(super) const JSON: &str = "application/json";

/// A `List[(Str, Str)]`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Pairs(List);

impl Pairs {
    pub fn new(pairs: &[(impl AsRef<str>, impl AsRef<str>)]) -> Pairs {
        let text = |text: &str| Str::new(text).word();
        let words = pairs
            .iter()
            .map(|(a, b)| object([text(a.as_ref()), text(b.as_ref())]));
        Pairs(List::exactly(pairs.len(), words))
    }

    pub fn empty() -> Pairs {
        Pairs(List::empty())
    }

    fn as_slice(self) -> &'static [&'static [Str; 2]] {
        // SAFETY: each element points to two strings.
        unsafe { self.0.as_slice_of() }
    }

    pub fn to_vec(self) -> Vec<(String, String)> {
        let pairs = self.as_slice().iter();
        pairs
            .map(|[a, b]| (a.as_str().into(), b.as_str().into()))
            .collect()
    }

    /// The values of the headers of that name.
    fn values(self, name: &str) -> impl Iterator<Item = Str> {
        let pairs = self.as_slice().iter();
        pairs.filter_map(move |[key, value]| {
            key.as_str().eq_ignore_ascii_case(name).then_some(*value)
        })
    }
}

#[repr(C)]
pub struct Request {
    pub(super) method: Str,
    pub(super) url: Str,
    pub(super) headers: Pairs,
    pub(super) body: Str,
    pub(super) timeout_ms: W,
    pub(super) retries: W,
    pub(super) redirects: W,
    pub(super) peer: Str,
}

#[repr(C)]
pub struct Response {
    pub(super) status: W,
    pub(super) headers: Pairs,
    pub(super) body: Str,
    pub(super) data: Bytes,
}

impl Response {
    pub(super) fn new(status: W, headers: Pairs, body: Str) -> &'static mut Response {
        memory::boxed(Response {
            status,
            headers,
            body,
            data: Bytes::new(&[]),
        })
    }

    fn of_type(status: W, content_type: &str, body: Str) -> &'static mut Response {
        Response::new(status, Pairs::new(&[("content-type", content_type)]), body)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_req(method: Str, url: Str) -> &'static mut Request {
    memory::boxed(Request {
        method,
        url,
        headers: Pairs::empty(),
        body: Str::new(""),
        timeout_ms: super::DEFAULT_TIMEOUT_MS,
        retries: 0,
        redirects: 10,
        peer: Str::new(""),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_text(status: W, text: Str) -> &'static Response {
    Response::of_type(status, "text/plain; charset=utf-8", text)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_html(status: W, text: Str) -> &'static Response {
    Response::of_type(status, "text/html; charset=utf-8", text)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_http_json(status: W, value: W, ty: Type) -> &'static Response {
    // SAFETY: the value has the type `ty`, and encoding gives a string.
    Response::of_type(status, JSON, unsafe {
        Str::from_word(ss_json_encode(value, ty))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_bytes(status: W, data: Bytes) -> &'static Response {
    let response = Response::of_type(status, "application/octet-stream", Str::new(""));
    response.data = data;
    response
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_request_header(request: &Request, name: Str) -> W {
    opt(request.headers.values(name.as_str()).next().map(Str::word))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_response_header(response: &Response, name: Str) -> W {
    opt(response.headers.values(name.as_str()).next().map(Str::word))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_request_json(request: &Request, ty: Type) -> W {
    ss_json_decode(request.body, ty)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_response_json(response: &Response, ty: Type) -> W {
    ss_json_decode(response.body, ty)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_request_path(request: &Request) -> Str {
    let url = request.url;
    url.as_str()
        .split_once('?')
        .map_or(url, |(path, _)| url.part(path))
}

fn form_value(form: &str, name: Str) -> W {
    opt(wire::form_value(form, name.as_str()).map(|value| Str::new(&value).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_request_query(request: &Request, name: Str) -> W {
    let url = request.url.as_str().split('#').next().unwrap_or_default();
    form_value(url.split_once('?').unwrap_or_default().1, name)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_request_form(request: &Request, name: Str) -> W {
    form_value(request.body.as_str(), name)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_request_cookie(request: &Request, name: Str) -> W {
    let cookies = request
        .headers
        .values("cookie")
        .flat_map(|header| header.as_str().split(';'));
    let mut cookies = cookies.filter_map(|cookie| cookie.split_once('='));
    let found = cookies.find(|(key, _)| key.trim() == name.as_str());
    opt(found.map(|(_, value)| Str::new(value.trim()).word()))
}
