//! What the server makes of the bytes that clients send, well formed or not.

use super::{SITE, built, request, site};

#[test]
fn a_connection_carries_many_requests_in_any_framing() {
    let sandbox = built(SITE);
    let server = site(&sandbox, &[]);
    let chunked =
        request("PUT /echo", "Transfer-Encoding: chunked\r\n") + "2\r\nte\r\n1\r\na\r\n0\r\n\r\n";
    let sized = request(
        "POST /echo?x=1",
        "Content-Length: 2\r\nContent-Length: 2\r\n",
    ) + "é";
    let mut peer = server.send([chunked, request("HEAD /echo", ""), sized].concat());
    assert_eq!(peer.message().text(), "PUT /echo tea");
    assert_eq!(peer.head().header("content-length"), Some("11"));
    let last = peer.message();
    assert_eq!(
        (last.summary(), last.header("server")),
        ((200, "POST /echo?x=1 é"), None)
    );

    peer.send(request(
        "POST /echo",
        "Expect: 100-continue\r\nContent-Length: 1\r\n",
    ));
    assert_eq!(peer.head().status(), 100);
    peer.send("!");
    assert_eq!(peer.message().text(), "POST /echo !");

    for count in 5..=1000 {
        peer.send(request("GET /empty", ""));
        let answer = peer.message();
        assert_eq!(
            (answer.summary(), answer.header("connection").is_some()),
            ((204, ""), count == 1000)
        );
    }
    assert!(peer.is_closed());

    let mut old = server
        .send("GET /echo HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET /echo HTTP/1.0\r\n\r\n");
    assert_eq!(old.message().header("connection"), Some("keep-alive"));
    assert!(old.message().status() == 200 && old.is_closed());
    assert_eq!(server.get("http://test/echo?a").text(), "GET /echo?a ");
}

#[test]
fn bad_and_oversized_requests_are_refused_and_the_server_carries_on() {
    let sandbox = built(SITE);
    let server = site(&sandbox, &[]);
    let post =
        |headers: &str, body: &[u8]| [request("POST /echo", headers).as_bytes(), body].concat();
    let chunked = "Transfer-Encoding: chunked\r\n";
    let cases = [
        (400, post("Content-Length: 1\r\n", b"\xff")),
        (400, b"GET /echo HTTP/1.1\r\nHost: \xff\r\n\r\n".into()),
        (400, b"GET /echo HTTP/1.1\r\n\r\n".into()),
        (400, b"GET /echo HTTP/1.1\nHost: a\n\n".into()),
        (400, b"\x16\x03\x01 no HTTP".into()),
        (400, post("Host: second\r\n", b"")),
        (400, post("A: b\r\n folded\r\n", b"")),
        (
            400,
            post("Content-Length: 1\r\nTransfer-Encoding: chunked\r\n", b""),
        ),
        (
            400,
            post("Content-Length: 1\r\nContent-Length: 2\r\n", b"ab"),
        ),
        (400, post("Content-Length: +1\r\n", b"a")),
        (400, post(chunked, b"1\r\nab\r\n")),
        (400, post(chunked, b"\r\n\r\n")),
        (
            413,
            post("Content-Length: 101\r\nExpect: 100-continue\r\n", b""),
        ),
        (
            413,
            post("Content-Length: 99999999999999999999999\r\n", b""),
        ),
        (413, post("Content-Length: 200000\r\n", &[b'a'; 200_000])),
        (413, post(chunked, &b"a\r\n0123456789\r\n".repeat(11))),
        (
            414,
            request(&format!("GET /{}", "a".repeat(8192)), "").into(),
        ),
        (414, format!("GET /{}", "a".repeat(50_000)).into()),
        (417, post("Expect: more\r\n", b"")),
        (431, post(&format!("A: {}\r\n", "a".repeat(33_000)), b"")),
        (431, post(&"A: b\r\n".repeat(100), b"")),
        (501, post("Transfer-Encoding: gzip, chunked\r\n", b"")),
        (505, b"GET /echo HTTP/2.0\r\nHost: a\r\n\r\n".into()),
    ];
    for (index, (status, bytes)) in cases.into_iter().enumerate() {
        let mut peer = server.send(bytes);
        assert_eq!(peer.message().status(), status, "case {index}");
        assert!(peer.is_closed(), "case {index}");
    }
    let at_the_limits = post(
        &("A: b\r\n".repeat(98) + "Content-Length: 100\r\n"),
        &[b'a'; 100],
    );
    assert_eq!(server.send(at_the_limits).message().status(), 200);
}

#[test]
fn slow_clients_hold_up_nobody_else() {
    let sandbox = built(SITE);
    let server = site(&sandbox, &[("WORKERS", "1")]);
    let mut writers: Vec<_> = (0..100).map(|_| server.send("GET /echo HT")).collect();
    let mut reader = server.send(request("GET /long?n=8000000", ""));
    drop(server.send(request("GET /long?n=8000000", "")));
    assert_eq!(server.get("/echo").status(), 200);
    for writer in &mut writers {
        writer.send("TP/1.1\r\nHost: a\r\n\r\n");
        assert_eq!(writer.message().status(), 200);
    }
    assert_eq!(reader.message().body.len(), 32_000_000);
}

#[test]
fn a_request_or_a_handler_that_takes_too_long_is_cut_off() {
    let sandbox = built(SITE);
    let mut server = site(&sandbox, &[("TIMEOUT", "1500"), ("WORKERS", "1")]);
    let mut stuck = server.send(request("GET /wait", ""));
    assert_eq!(server.line(), "waiting");
    let queued = server.send(request("GET /echo", ""));
    let unfinished = [
        "",
        "GET /ec",
        &request("POST /echo", "Content-Length: 5\r\n"),
    ]
    .map(|it| server.send(it));
    let mut idle = server.send(request("GET /health", ""));
    assert_eq!(idle.message().summary(), (200, "ok"));
    for mut peer in unfinished {
        assert!(peer.message().status() == 408 && peer.is_closed());
    }
    assert_eq!(
        [stuck.message().status(), { queued }.message().status()],
        [503, 503]
    );
    assert!(stuck.is_closed() && idle.is_closed());
    server.signal("TERM");
    let (code, log) = server.finish();
    assert!(code == Some(0) && log.contains("stopped\n"), "{log}");
}
