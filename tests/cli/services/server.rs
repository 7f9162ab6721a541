//! Handlers, the settings of a server, its log, and how it stops.

use super::{Running, SITE, built, direct, request, site, write_certificate};
use crate::sandbox::{Ran, has_tool};
use std::net::TcpStream;
use std::os::unix::fs::symlink;

#[test]
fn what_a_handler_gives_or_raises_becomes_the_response() {
    let sandbox = built(SITE);
    let server = site(&sandbox, &[]);
    let constraint = r#"{"tag":"Constraint","msg":"UNIQUE constraint failed: t.x"}"#;
    for (target, status, error) in [
        ("/tea", 404, r#"{"tag":"NotFound","what":"/tea"}"#),
        ("/conflict", 409, r#""Conflict""#),
        ("/forbidden", 403, r#""Forbidden""#),
        ("/unauthorized", 401, r#""Unauthorized""#),
        ("/invalid", 400, r#""Invalid""#),
        ("/bad", 400, r#""BadRequest""#),
        ("/teapot", 422, r#""Teapot""#),
        ("/busy", 503, r#""the database is busy""#),
        ("/sql?q=insert+into+t+values+(1)", 409, constraint),
        ("/sql?q=select+1+where+0", 404, r#""not found""#),
        ("/sql?q=select+secret", 500, r#""internal error""#),
        ("/sql?q=select+null", 500, r#""internal error""#),
    ] {
        assert_eq!(
            server.get(target).summary(),
            (status, &*format!(r#"{{"error":{error}}}"#))
        );
    }
    assert_eq!(server.get("/both").body, b"a\0\xff");
    let order = |body: &str| {
        server
            .send(request("POST /order", "Content-Length: 10\r\n") + body)
            .message()
    };
    assert_eq!(
        [order(r#"{"cups":2}"#).text(), order(r#"{"cups":0}"#).text()],
        ["2", "0"]
    );

    let facts = server.ask("GET /facts", "X-Request-Id: mine\r\n");
    assert_eq!(facts.text(), r#"["127.0.0.1",200000,0,0,"mine"]"#);
    assert_eq!(facts.header("x-request-id"), Some("mine"));
    let [first, second] = [(); 2].map(|()| server.get("/facts"));
    assert!(
        first.text().contains(first.header("x-request-id").unwrap())
            && first.text() != second.text()
    );

    assert_eq!(server.get("/headers?a=b").header("a"), Some("b"));
    let split = server.get("/headers?a=b%0d%0aSet-Cookie:+x");
    assert_eq!(
        ["a", "set-cookie", "c", "content-length"].map(|it| split.header(it)),
        [None, None, None, Some("0")]
    );
}

#[test]
fn a_trap_is_logged_and_rolled_back_and_the_server_carries_on() {
    let sandbox = built(SITE);
    let mut server = site(&sandbox, &[]);
    let mut peer = server.send("");
    for _ in 0..3 {
        for (path, cause) in [
            ("/divide", "division by zero"),
            ("/recurse", "stack overflow in forever"),
            ("/tx", "division by zero"),
            ("/begin", "division by zero"),
        ] {
            peer.send(request(&format!("GET {path}"), "X-Request-Id: 7\r\n"));
            assert_eq!(
                peer.message().summary(),
                (500, r#"{"error":"internal error"}"#)
            );
            assert_eq!(
                server.line(),
                format!("error: GET {path} 7: runtime error: {cause}")
            );
        }
    }
    assert_eq!(server.get("/sql?q=select+count(*)+from+t").text(), "1");
}

#[test]
fn handlers_run_side_by_side_through_collections_in_flat_memory() {
    let sandbox = built(SITE);
    let mut server = site(&sandbox, &[("WORKERS", "4")]);
    let mut waiting = server.send(request("GET /wait", ""));
    assert_eq!(server.line(), "waiting");
    let client = |number: usize| {
        let mut peer = server.send("");
        for round in 0..900 {
            let count = 2000 + number * 900 + round;
            peer.send(request(&format!("GET /long?n={count}"), ""));
            assert!(peer.message().text() == "tea ".repeat(count));
        }
    };
    let peak_after_load = || {
        std::thread::scope(|scope| {
            (0..4).for_each(|number| drop(scope.spawn(move || client(number))))
        });
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
        let mut words = status
            .split_whitespace()
            .skip_while(|&word| word != "VmHWM:");
        words.nth(1).unwrap().parse::<usize>().unwrap()
    };
    // Each load makes over 50 MB of responses.
    let peaks = [(); 3].map(|()| peak_after_load());
    assert!(peaks[2] < peaks[0] + 10_000, "{peaks:?} KB");
    server.get("/release");
    assert_eq!(waiting.message().text(), "7");
}

#[test]
fn files_come_only_from_inside_their_directory() {
    let sandbox = built(SITE);
    let large: Vec<_> = (0..3_000_000u32).map(|n| (n % 251) as u8).collect();
    sandbox.write("public/index.html", "home");
    sandbox.write("public/a é.bin", &large);
    sandbox.write("private.txt", "secret");
    symlink("../private.txt", sandbox.path("public/link")).unwrap();
    let server = site(&sandbox, &[]);

    let home = server.get("/static/?v=1");
    assert_eq!(
        (home.text(), home.header("content-type")),
        ("home", Some("text/html; charset=utf-8"))
    );
    assert!(server.get("/static/a%20%C3%A9.bin").body == large);
    let since = |date: &str| {
        server
            .ask("GET /static", &format!("If-Modified-Since: {date}\r\n"))
            .status()
    };
    assert_eq!(since(home.header("last-modified").unwrap()), 304);
    assert_eq!(since("Sun, 06 Nov 1994 08:49:37 GMT"), 200);
    for path in ["/../private.txt", "/%2e%2e%2fprivate.txt", "/a\\b", "/a%00"] {
        assert_eq!(
            server.get(&format!("/static{path}")).status(),
            400,
            "{path}"
        );
    }
    for path in ["/static/link", "/static/missing", "/staticindex.html"] {
        assert!(server.get(path).text().contains("NotFound"), "{path}");
    }
}

#[test]
fn only_listed_origins_are_allowed_and_only_long_text_is_compressed() {
    let sandbox = built(SITE);
    let server = site(&sandbox, &[]);
    let asking = "Access-Control-Request-Method: PUT\r\nAccess-Control-Request-Headers: x-tea\r\n";
    let preflight = server.ask(
        "OPTIONS /echo",
        &format!("Origin: https://a.test\r\n{asking}"),
    );
    let allowed = ["origin", "methods", "headers"]
        .map(|it| preflight.header(&format!("access-control-allow-{it}")));
    assert_eq!(
        (preflight.status(), allowed),
        (204, ["https://a.test", "PUT", "x-tea"].map(Some))
    );
    for (origin, is_allowed) in [("https://a.test", true), ("https://b.test", false)] {
        for method in ["GET", "OPTIONS"] {
            let answer = server.ask(
                &format!("{method} /echo"),
                &format!("Origin: {origin}\r\n{asking}"),
            );
            assert_eq!(
                answer.header("access-control-allow-origin").is_some(),
                is_allowed
            );
        }
    }

    let long = |count, accepted| {
        server.ask(
            &format!("GET /long?n={count}"),
            &format!("Accept-Encoding: {accepted}\r\n"),
        )
    };
    for plain in [long(255, "gzip"), long(256, "br"), long(256, "gzip;q=0")] {
        assert_eq!(plain.header("content-encoding"), None);
    }
    sandbox.write("body.gz", long(256, "br, gzip").body);
    assert_eq!(
        Ran::of(sandbox.program("gzip").args(["-dc", "body.gz"]))
            .ok()
            .stdout,
        "tea ".repeat(256)
    );
}

#[test]
fn it_speaks_both_versions_of_tls_to_curl() {
    if !has_tool("curl") || !has_tool("openssl") {
        return;
    }
    let sandbox = built(SITE);
    write_certificate(&sandbox);
    let server = site(&sandbox, &[("CERT", "cert.pem"), ("KEY", "key.pem")]);
    drop(server.send(request("GET /echo", "")));
    for version in [["--tls-max", "1.2"], ["--tlsv1.3", "-s"]] {
        let urls = ["/long?n=2000000", "/echo"].map(|path| format!("{}{path}", server.url));
        let mut curl = direct(sandbox.program("curl"));
        let ran = Ran::of(
            curl.args(["-sS", "--cacert", "cert.pem", "-d", "x"])
                .args(version)
                .args(urls),
        )
        .ok();
        assert!(ran.stdout == "tea ".repeat(2_000_000) + "POST /echo x");
    }
    let mut without_key = sandbox.program(sandbox.path("program"));
    Ran::of(without_key.env("CERT", "cert.pem").env("KEY", "no.pem"))
        .fails(1, "http.serve: no.pem: ");
}

#[test]
fn it_logs_each_request_and_stops_after_max_requests() {
    let sandbox = built(SITE);
    let log_of = |format| {
        let server = site(
            &sandbox,
            &[("LOG", "1"), ("REQUESTS", "2"), ("SSPUR_LOG", format)],
        );
        let port = server.address().split_once(':').unwrap().1;
        Ran::of(sandbox.program(sandbox.path("program")).env("PORT", port))
            .fails(1, "cannot listen on 127.0.0.1:");
        server.ask("GET /echo?secret", "X-Request-Id: a\"b\r\n");
        assert_eq!(server.get("/teapot").header("connection"), Some("close"));
        let (code, log) = server.finish();
        assert_eq!((code, log.lines().count()), (Some(0), 3), "{log}");
        log.lines().next().unwrap().to_owned()
    };
    let plain = log_of("");
    assert!(
        plain.starts_with("info: GET /echo 200 ") && plain.ends_with(" ms a\"b"),
        "{plain}"
    );
    let json = log_of("json");
    assert!(
        json.contains(r#""level":"info","method":"GET","path":"/echo","status":200,"ms":"#),
        "{json}"
    );
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["id"],
        "a\"b"
    );
}

#[test]
fn a_signal_lets_requests_finish_and_a_second_one_does_not() {
    let sandbox = built(SITE);
    for is_patient in [true, false] {
        let mut server = site(&sandbox, &[]);
        let mut idle = server.send("");
        let [mut release, mut health] =
            ["release", "health"].map(|it| server.send(format!("GET /{it} HTTP/1.1\r\n")));
        let mut waiting = server.send(request("GET /wait", ""));
        assert_eq!(server.line(), "waiting");
        server.signal("INT");
        assert!(idle.is_closed() && TcpStream::connect(server.address()).is_err());
        if is_patient {
            health.send("Host: a\r\n\r\n");
            release.send("Host: a\r\n\r\n");
            assert_eq!(
                (health.message().status(), waiting.message().text()),
                (503, "7")
            );
            assert_eq!(server.finish(), (Some(0), "stopped\n".into()));
        } else {
            server.signal("TERM");
            assert_eq!(server.finish(), (None, String::new()));
        }
    }
}

#[test]
fn a_handler_of_log_around_the_server_gets_the_lines_of_its_threads() {
    let sandbox = built(
        r#"
fn answer(r: Request) -> Response ! log
= do
  log(r.path)
  http.text(200, "")

fn main() -> Unit ! net, log
= handle http.serve_with(http.server(0) with access_log := false, answer)
  | log(line) => do
    log("seen " + line)
    if line == "/quit" then () else resume(())
"#,
    );
    let mut server = Running::start(&mut sandbox.program(sandbox.path("program")));
    server.get("/first");
    assert_eq!(server.line(), "seen /first");
    server.get("/quit");
    assert_eq!(server.finish(), (Some(0), "seen /quit\n".into()));
}
