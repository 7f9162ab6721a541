//! The rows of `http`, `Request` and `Response`.

use crate::builtin::{Builtin, GLOBAL, call, typed};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "http.req(method: Str, url: Str) -> Request", "ss_http_req")
        .doc("A request with no headers or body, which waits 30 seconds and follows 10 redirects."),
    call(GLOBAL, "http.text(status: Int, s: Str) -> Response", "ss_http_text")
        .doc("A response of plain text."),
    call(GLOBAL, "http.html(status: Int, s: Str) -> Response", "ss_http_html")
        .doc("A response of HTML, which is sent as it is."),
    typed(GLOBAL, "http.json[T](status: Int, v: T) -> Response", "ss_http_json", &["T"])
        .doc("A response whose body is `v` as JSON."),
    call(GLOBAL, "http.bytes(status: Int, b: Bytes) -> Response", "ss_http_bytes")
        .doc("A response of binary data."),

    call("Request", "header(name: Str) -> Opt[Str]", "ss_request_header")
        .doc("The first header of that name, in upper or lower case."),
    typed("Request", "json[T]() -> Res[T, Str]", "ss_request_json", &["T"]).decodes()
        .doc("The body, decoded from JSON."),
    call("Request", "path() -> Str", "ss_request_path")
        .doc("The URL without its query, and not decoded."),
    call("Request", "query(name: Str) -> Opt[Str]", "ss_request_query")
        .doc("The first parameter of that name in the URL's query, decoded."),
    call("Request", "form(name: Str) -> Opt[Str]", "ss_request_form")
        .doc("The first field of that name in a body that an HTML form sent, decoded."),
    call("Request", "cookie(name: Str) -> Opt[Str]", "ss_request_cookie")
        .doc("The value of the first cookie of that name."),
    call("Response", "header(name: Str) -> Opt[Str]", "ss_response_header")
        .doc("The first header of that name, in upper or lower case."),
    typed("Response", "json[T]() -> Res[T, Str]", "ss_response_json", &["T"]).decodes()
        .doc("The body, decoded from JSON."),

    call(GLOBAL, "http.send(r: Request) -> Res[Response, HttpErr] ! net", "ss_http_send")
        .doc("Sends a request, and gives the response whatever its status."),
    call(GLOBAL, "http.get(url: Str) -> Res[Response, HttpErr] ! net", "ss_http_get")
        .doc("Sends a GET request, and gives the response whatever its status."),
    call(GLOBAL, "http.post(url: Str, body: Str) -> Res[Response, HttpErr] ! net", "ss_http_post")
        .doc("Sends JSON text in a POST request, and gives the response whatever its status."),
    typed(GLOBAL, "http.fetch(url: Str) -> Str ! net, fail[HttpErr]", "ss_http_fetch", &["HttpErr"])
        .doc("The body at a URL; it raises `HttpStatus` unless the status is from 200 to 299."),
    call(GLOBAL, "http.download(r: Request, path: Str) -> Res[Response, HttpErr] ! net, fs", "ss_http_download")
        .doc("Sends a request and saves the response's body, so that the file appears only once it is whole."),

    call(GLOBAL, "http.server(port: Int) -> Server", "ss_http_server")
        .doc("The default settings of a server, which listens on 127.0.0.1; port 0 takes any free one."),
    typed(GLOBAL, "http.serve[e](port: Int, h: Request -> Response ! e) -> Unit ! net, log, e", "ss_http_serve", &["DbErr"])
        .doc("Answers requests with `h` until it is stopped; an error that `h` raises becomes a response."),
    typed(GLOBAL, "http.serve_with[e](s: Server, h: Request -> Response ! e) -> Unit ! net, log, e", "ss_http_serve_with", &["DbErr"])
        .doc("As `http.serve`, with these settings."),
];
