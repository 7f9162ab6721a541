//! The HTTP client, against servers that follow a script and against our own.

use super::{Message, Peer, SITE, built, direct, site, write_certificate};
use crate::sandbox::{Ran, Sandbox, has_tool};
use std::io::{BufReader, Read};
use std::net::TcpListener;
use std::thread::JoinHandle;

/// Makes the call that its first argument names, and prints what came of it.
const CLIENT: &str = r#"
fn shown(outcome: Res[Response, HttpErr]) -> Str
= match outcome
  | ok(r) => "{r.status} {r.body}{r.header("X-Note").or("")}"
  | err(e) => e.str

fn number(name: Str, default: Int) -> Int ! env
= env_var(name).and_then(_.to_int).or(default)

fn main() -> Unit ! net, log, env, fs
= do
  url = args()[1]
  r = Request{
    method: env_var("METHOD").or("GET"),
    url: url,
    headers: [("Authorization", env_var("TOKEN").or("key"))],
    body: env_var("BODY").or(""),
    timeout_ms: number("TIMEOUT", 200000),
    retries: number("RETRIES", 0),
    redirects: number("REDIRECTS", 10),
  }
  line = match args()[0]
    | "get" => shown(http.get(url))
    | "post" => shown(http.post(url, "[1]"))
    | "download" => shown(http.download(r, "saved"))
    | "fetch" => catch http.fetch(url)
      | e => e.str
    | _ => shown(http.send(r))
  log(line)
"#;

fn call(sandbox: &Sandbox, what: &str, url: &str, variables: &[(&str, &str)]) -> String {
    let mut command = direct(sandbox.program(sandbox.path("program")));
    let ran = Ran::of(command.args([what, url]).envs(variables.iter().copied()));
    ran.ok().stdout.trim_end().into()
}

/// A server that gives each answer on a connection of its own, and keeps the requests.
struct Scripted {
    url: String,
    requests: JoinHandle<Vec<Message>>,
}

/// `head` is the status and any headers. An empty one stands for never answering.
fn scripted(answers: &[(&str, &[u8])]) -> Scripted {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answers: Vec<_> = answers
        .iter()
        .map(|(head, body)| (head.to_string(), body.to_vec()))
        .collect();
    let serve = move |(head, body): (String, Vec<u8>)| {
        let mut peer = Peer(BufReader::new(listener.accept().unwrap().0));
        let request = peer.message();
        if head.is_empty() {
            let _ = peer.0.read(&mut [0]);
        } else {
            peer.send(
                [
                    format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").into_bytes(),
                    body,
                ]
                .concat(),
            );
        }
        request
    };
    let requests = std::thread::spawn(move || answers.into_iter().map(serve).collect());
    Scripted { url, requests }
}

impl Scripted {
    /// For each request, its method, its target, the value of `header` and its body.
    fn seen(self, header: &str) -> Vec<String> {
        let line = |request: &Message| {
            let start = request.head.split(" HTTP/").next().unwrap();
            format!(
                "{start} {} {}",
                request.header(header).unwrap_or("-"),
                request.text()
            )
        };
        self.requests
            .join()
            .unwrap()
            .iter()
            .map(|it| line(it).trim_end().into())
            .collect()
    }
}

#[test]
fn any_status_is_a_response_and_each_failure_has_its_variant() {
    let sandbox = built(CLIENT);
    let server = scripted(&[
        ("404 No\r\nx-NOTE: !", b"gone"),
        (
            "201 Made\r\nTransfer-Encoding: chunked",
            b"2\r\nok\r\n0\r\n\r\n",
        ),
        ("200 OK", b"tea"),
        ("418 Teapot", b"no"),
        ("200 OK", b""),
        ("200 OK", b"\xff"),
        ("200 OK\r\nContent-Length: 9", b"short"),
    ]);
    let url = server.url.clone();
    assert_eq!(
        call(&sandbox, "get", &format!("{url}/a é?b#c"), &[]),
        "404 gone!"
    );
    assert_eq!(call(&sandbox, "post", &url, &[]), "201 ok");
    assert_eq!(call(&sandbox, "fetch", &url, &[]), "tea");
    assert_eq!(
        call(&sandbox, "fetch", &url, &[]),
        r#"HttpStatus{code: 418, body: "no"}"#
    );
    assert_eq!(
        call(
            &sandbox,
            "send",
            &url,
            &[("METHOD", "DELETE"), ("BODY", "it")]
        ),
        "200"
    );
    let variant = |url: &str, variables: &[(&str, &str)]| {
        call(&sandbox, "send", url, variables)
            .split('{')
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(variant(&url, &[("TOKEN", "a\r\nInjected: b")]), "Io");
    assert_eq!([variant(&url, &[]), variant(&url, &[])], ["Io", "Io"]);
    let seen = server.seen("content-type");
    assert_eq!(
        [&seen[0], &seen[1], &seen[4]],
        [
            "GET /a%20%C3%A9?b -",
            "POST / application/json [1]",
            "DELETE / - it"
        ]
    );

    assert_eq!(variant(&url, &[]), "Connect");
    assert_eq!(
        variant(&scripted(&[("", b"")]).url, &[("TIMEOUT", "300")]),
        "Timeout"
    );
    // The resolver refuses an empty label without asking any server.
    assert_eq!(variant("http://a..b/", &[]), "Dns");
    for bad in [
        "file:///etc/hostname",
        "ftp://127.0.0.1/",
        "127.0.0.1",
        "",
        "http://127.0.0.1:99999/",
    ] {
        assert_eq!(variant(bad, &[]), "Io", "{bad}");
    }
}

#[test]
fn redirects_are_followed_and_credentials_stay_with_their_origin() {
    let sandbox = built(CLIENT);
    let other = scripted(&[("200 OK", b"end")]);
    let away = format!("302 Found\r\nLocation: {}/c", other.url);
    let first = scripted(&[("307 Again\r\nLocation: ../b?x", b""), (&away, b"")]);
    let post = [("METHOD", "POST"), ("BODY", "tea")];
    assert_eq!(
        call(&sandbox, "send", &format!("{}/x/a", first.url), &post),
        "200 end"
    );
    assert_eq!(
        first.seen("authorization"),
        ["POST /x/a key tea", "POST /b?x key tea"]
    );
    assert_eq!(other.seen("authorization"), ["GET /c -"]);

    let circle = ("301 Moved\r\nLocation: /", &b"moved"[..]);
    let server = scripted(&[
        circle,
        circle,
        circle,
        ("302 Found\r\nLocation: file:///etc/hostname", b""),
    ]);
    assert_eq!(
        call(&sandbox, "send", &server.url, &[("REDIRECTS", "0")]),
        "301 moved"
    );
    assert!(call(&sandbox, "send", &server.url, &[("REDIRECTS", "1")]).contains("redirects"));
    assert!(call(&sandbox, "get", &server.url, &[]).contains("http and https"));
    assert_eq!(server.seen("host").len(), 4);
}

#[test]
fn it_tries_again_only_as_often_as_asked_and_only_if_that_may_help() {
    let sandbox = built(CLIENT);
    let later = |status| (status, &b""[..]);
    let server = scripted(&[
        later("503 Busy"),
        later("429 Slow\r\nRetry-After: 0"),
        later("200 OK"),
        later("500 Broken\r\nRetry-After: 0"),
        later("502 Broken"),
        later("404 No"),
        later(""),
        later("200 OK"),
    ]);
    for (retries, timeout, status) in [
        ("5", "0", "200"),
        ("1", "0", "502"),
        ("5", "0", "404"),
        ("1", "2000", "200"),
    ] {
        assert_eq!(
            call(
                &sandbox,
                "send",
                &server.url,
                &[("RETRIES", retries), ("TIMEOUT", timeout)]
            ),
            status
        );
    }
    assert_eq!(server.seen("host").len(), 8);
}

#[test]
fn bodies_are_decoded_and_a_broken_download_leaves_the_old_file() {
    let sandbox = built(CLIENT);
    let deflated = b"\x2b\x49\x4d\x04\x00";
    let zlib = [&b"\x78\x9c"[..], deflated, b"\x02\x8a\x01\x3b"].concat();
    sandbox.write("body", "tea");
    Ran::of(sandbox.program("gzip").arg("body")).ok();
    let server = scripted(&[
        ("200 OK\r\nContent-Encoding: gzip", &sandbox.read("body.gz")),
        ("200 OK\r\nContent-Encoding: deflate", &zlib),
        ("200 OK\r\nContent-Encoding: deflate", deflated),
        ("200 OK", b"\0\xff"),
        ("200 OK\r\nContent-Length: 9", b"short"),
    ]);
    for _ in 0..3 {
        assert_eq!(call(&sandbox, "get", &server.url, &[]), "200 tea");
    }
    assert_eq!(call(&sandbox, "download", &server.url, &[]), "200");
    assert!(call(&sandbox, "download", &server.url, &[]).starts_with("Io"));
    assert!(sandbox.read("saved") == b"\0\xff" && !sandbox.path("saved.part").exists());
}

#[test]
fn the_proxy_is_chosen_by_the_scheme_unless_the_host_is_exempt() {
    let sandbox = built(CLIENT);
    let proxy = scripted(&[
        ("200 OK", b"proxied"),
        ("200 OK", b"proxied"),
        ("403 No", b""),
    ]);
    let origin = scripted(&[("200 OK", b"direct"), ("200 OK", b"direct")]);
    let (via, url) = (proxy.url.clone(), format!("{}/a", origin.url));
    let get = |variables: &[(&str, &str)]| call(&sandbox, "get", &url, variables);
    assert_eq!(
        [get(&[("HTTP_PROXY", &via)]), get(&[("all_proxy", &via)])],
        ["200 proxied"; 2]
    );
    assert_eq!(get(&[("HTTPS_PROXY", &via)]), "200 direct");
    assert_eq!(
        get(&[("http_proxy", &via), ("NO_PROXY", "a.test, 127.0.0.1")]),
        "200 direct"
    );
    let secure = url.replace("http:", "https:");
    assert!(call(&sandbox, "get", &secure, &[("https_proxy", &via)]).starts_with("Connect"));
    let seen = proxy.seen("none");
    assert!(
        seen[0] == format!("GET {url} -") && seen[2].starts_with("CONNECT 127.0.0.1:"),
        "{seen:?}"
    );
}

#[test]
fn a_certificate_is_trusted_only_if_the_roots_hold_it() {
    if !has_tool("openssl") {
        return;
    }
    let (client, sandbox) = (built(CLIENT), built(SITE));
    write_certificate(&sandbox);
    let server = site(&sandbox, &[("CERT", "cert.pem"), ("KEY", "key.pem")]);
    let (url, roots) = (format!("{}/echo", server.url), sandbox.path("cert.pem"));
    let trusting = [("SSL_CERT_FILE", roots.to_str().unwrap())];
    assert_eq!(call(&client, "post", &url, &trusting), "200 POST /echo [1]");
    assert!(call(&client, "get", &url, &[]).starts_with("Tls"));
    let other_name = url.replace("127.0.0.1", "localhost");
    assert!(call(&client, "get", &other_name, &trusting).starts_with("Tls"));
}
