//! `db` and `http`, against real SQLite and real sockets on loopback.

mod client;
mod database;
mod example;
mod linking;
mod protocol;
mod server;

use crate::sandbox::{Ran, Sandbox};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

/// A sandbox in which `source` has been built as the program `program`.
fn built(source: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("main.ssp", source)]);
    sandbox.sspur("build main.ssp -o program --tier fast").ok();
    sandbox
}

/// Makes `command` connect directly, whatever proxy the one who runs the tests has.
fn direct(mut command: Command) -> Command {
    for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command
}

/// Writes `cert.pem` and `key.pem` for 127.0.0.1.
fn write_certificate(sandbox: &Sandbox) {
    let words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem";
    Ran::of(sandbox.program("openssl").args(words.split_whitespace())).ok();
}

/// A program that is serving. It is killed if a test ends first.
struct Running {
    child: Child,
    output: BufReader<ChildStdout>,
    url: String,
}

impl Running {
    fn start(command: &mut Command) -> Running {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut running = Running {
            child,
            output,
            url: String::new(),
        };
        let line = running.line();
        let url = line.split_once("listening on ").expect(&line).1;
        running.url = url.trim_end_matches(['"', '}']).into();
        running
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    /// Opens a connection and sends `bytes`.
    fn send(&self, bytes: impl AsRef<[u8]>) -> Peer {
        let socket = TcpStream::connect(self.address()).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(200)))
            .unwrap();
        let mut peer = Peer(BufReader::new(socket));
        peer.send(bytes);
        peer
    }

    /// `headers` are whole lines.
    fn ask(&self, method_and_target: &str, headers: &str) -> Message {
        self.send(request(method_and_target, headers)).message()
    }

    fn get(&self, target: &str) -> Message {
        self.ask(&format!("GET {target}"), "")
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        Ran::of(Command::new("sh").args(["-c", &kill])).ok();
    }

    /// Waits for the end, and gives the exit code and the rest of the output.
    fn finish(mut self) -> (Option<i32>, String) {
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        (self.child.wait().unwrap().code(), rest)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn request(method_and_target: &str, headers: &str) -> String {
    format!("{method_and_target} HTTP/1.1\r\nHost: test\r\n{headers}\r\n")
}

/// The test's end of a connection.
struct Peer(BufReader<TcpStream>);

impl Peer {
    fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    fn head(&mut self) -> Message {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(
                self.0.read_line(&mut head).unwrap(),
                0,
                "closed after {head:?}"
            );
        }
        Message {
            head,
            body: Vec::new(),
        }
    }

    fn message(&mut self) -> Message {
        let mut message = self.head();
        let length = message
            .header("content-length")
            .map_or(0, |it| it.parse().unwrap());
        message.body.resize(length, 0);
        self.0.read_exact(&mut message.body).unwrap();
        message
    }

    fn is_closed(&mut self) -> bool {
        self.0.fill_buf().unwrap().is_empty()
    }
}

/// A request or a response.
#[derive(Debug)]
struct Message {
    head: String,
    body: Vec<u8>,
}

impl Message {
    fn status(&self) -> u16 {
        self.head[9..12].parse().unwrap()
    }

    fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers
            .find(|it| it.0.eq_ignore_ascii_case(name))
            .map(|it| it.1)
    }

    fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    fn summary(&self) -> (u16, &str) {
        (self.status(), self.text())
    }
}

/// Starts `services/site.ssp`, whose settings come from these environment variables.
fn site(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Running {
    let mut command = sandbox.program(sandbox.path("program"));
    Running::start(command.envs(variables.iter().copied()))
}

const SITE: &str = include_str!("site.ssp");
