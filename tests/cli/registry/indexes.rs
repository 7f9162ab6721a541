//! Indexes in git and behind HTTPS, on loopback.

use super::app;
use crate::deps::git_in;
use crate::sandbox::{Ran, Sandbox, has_tool};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// Serves the current folder under `/new`, redirects `/old` there, and sends only half of each
/// file while one called `broken` exists.
const SERVER: &str = r#"
import http.server, os, ssl
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        open("requests", "a").write(self.path + "\n")
        path = "index" + self.path[4:]
        moved = self.path.startswith("/old")
        found = not moved and os.path.exists(path)
        body = open(path, "rb").read() if found else b""
        self.send_response(302 if moved else 200 if found else 404)
        self.send_header("Location", "/new" + self.path[4:])
        self.send_header("Content-Length", len(body))
        self.end_headers()
        breaks = os.path.exists("broken") and path.endswith(open("broken").read())
        self.wfile.write(body[:len(body) // 2] if breaks else body)
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("cert.pem", "key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
"#;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Gives the address of the index, at which every request is redirected.
fn serve(sandbox: &Sandbox) -> (Server, String) {
    let words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
        -subj /CN=index -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    Ran::of(sandbox.program("openssl").args(words.split_whitespace())).ok();
    let mut python = sandbox.program("python3");
    python
        .args(["-c", SERVER])
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let (mut server, mut port) = (Server(python.spawn().unwrap()), String::new());
    BufReader::new(server.0.stdout.take().unwrap())
        .read_line(&mut port)
        .unwrap();
    (server, format!("https://127.0.0.1:{}/old", port.trim()))
}

fn with_index(sandbox: &Sandbox, index: &str, words: &str) -> Command {
    let mut command = sandbox.command("app", words);
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "SSL_CERT_DIR"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command
        .env("SSPUR_INDEX", index)
        .env("SSL_CERT_FILE", sandbox.path("cert.pem"));
    command
}

#[test]
fn an_https_index_is_followed_through_redirects_and_a_broken_download_spoils_nothing() {
    if !has_tool("openssl") || !has_tool("python3") {
        return;
    }
    let sandbox = app("", "{units.id()}");
    let (_server, index) = serve(&sandbox);
    let publish = |version: &str| {
        sandbox.publish("units", version, &[]);
        sandbox.amend("units", |it| {
            it["snapshot"]["url"] = format!("{index}/units-{version}.tar").into()
        });
    };
    let command = |words| with_index(&sandbox, &index, words);
    let offline = |words| Ran::of(command(words).env("SSPUR_OFFLINE", "1"));
    publish("1.0.0");
    Ran::of(command("add units").env("SSL_CERT_FILE", "/dev/null"))
        .fails(1, "E_DEP cannot read https://");
    offline("add units").fails(1, "SSPUR_OFFLINE is set");
    Ran::of(&mut command("add absent")).fails(1, "no package absent");
    Ran::of(&mut command("add units")).ok();

    let (requests, pins) = (sandbox.text("requests"), sandbox.text("app/sspur.pins"));
    assert!(requests.ends_with("/old/units-1.0.0.tar\n/new/units-1.0.0.tar\n"));
    assert_eq!(Ran::of(&mut command("run")).ok().stdout, "units 1.0.0\n");
    assert_eq!(sandbox.text("requests"), requests);

    publish("1.1.0");
    sandbox.write("broken", ".json");
    Ran::of(&mut command("update")).fails(1, "E_DEP cannot read");
    assert_eq!(
        offline("update").ok().stdout,
        "up to date: 1 dependencies\n"
    );
    sandbox.write("broken", ".tar");
    Ran::of(&mut command("update")).fails(1, "E_DEP cannot fetch");
    assert_eq!(sandbox.text("app/sspur.pins"), pins);
    assert_eq!(offline("run").ok().stdout, "units 1.0.0\n");
    sandbox.write("broken", "nothing");
    Ran::of(&mut command("update")).ok();
    assert_eq!(offline("run").ok().stdout, "units 1.1.0\n");
}

#[test]
fn a_git_index_is_read_afresh_and_offline_as_it_was_last_seen() {
    if !has_tool("git") {
        return;
    }
    let sandbox = app("", "");
    let index = format!("file://{}", sandbox.path("index").display());
    let add = |offline| {
        Ran::of(with_index(&sandbox, &index, "add units").env("SSPUR_OFFLINE", offline))
            .ok()
            .stdout
    };
    let publish = |version| {
        sandbox.publish("units", version, &[]);
        for words in ["init -q", "add .", "commit -qm publish"] {
            git_in(&sandbox, "index", words);
        }
    };
    publish("1.0.0");
    assert!(add("0").starts_with("added units 1.0.0"));
    publish("1.1.0");
    assert!(add("1").starts_with("added units 1.0.0"));
    assert!(add("0").starts_with("added units 1.1.0"));
}
