//! The HTTP server under load from `wrk` on loopback, against the same handler in Go's net/http.

use super::Settings;
use super::probe::median;
use super::table::{Table, memory};
use super::trial::Trial;
use crate::Error;
use crate::error::{succeed, write_file};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

const SECONDS: usize = 3;
const CONNECTIONS: usize = 64;

struct Load {
    name: &'static str,
    target: &'static str,
    /// With one, the request is a POST.
    body: Option<&'static str>,
    keeps_alive: bool,
    expected: &'static str,
}

const TEXT: Load = Load {
    name: "GET with a query",
    target: "/hello?name=tea",
    body: None,
    keeps_alive: true,
    expected: "hello, tea",
};
const JSON: Load = Load {
    name: "POST with JSON both ways",
    target: "/order",
    body: Some(r#"{"tea":"sencha","cups":2}"#),
    keeps_alive: true,
    expected: r#"{"tea":"sencha","cups":2,"cents":500}"#,
};
const RECONNECTING: Load = Load {
    name: "GET on a new connection each",
    keeps_alive: false,
    ..TEXT
};

/// A running server, which is killed when it is dropped.
struct Server<'a> {
    trial: &'a Trial<'a>,
    process: Child,
    url: String,
}

fn wrong(command: &str, problem: String) -> Error {
    Error::Command {
        command: command.into(),
        problem,
    }
}

impl<'a> Server<'a> {
    fn start(trial: &'a Trial, program: &str) -> Result<Server<'a>, Error> {
        let mut command = trial.command(trial.path(program), "", &[]);
        let process = command
            .stdout(Stdio::piped())
            .spawn()
            .map_err(Error::at(program))?;
        let mut server = Server {
            trial,
            process,
            url: String::new(),
        };
        let mut line = String::new();
        let output = server.process.stdout.as_mut().expect("it is piped");
        BufReader::new(output)
            .read_line(&mut line)
            .map_err(Error::at(program))?;
        let url = line.trim_end().split_once("listening on ");
        server.url = url
            .ok_or_else(|| wrong(program, format!("printed {line:?}")))?
            .1
            .into();
        Ok(server)
    }

    /// Checks one answer, and then counts those of `seconds` under load. None may be an error.
    fn bear(&self, load: &Load, seconds: usize) -> Result<usize, Error> {
        let url = format!("{}{}", self.url, load.target);
        let mut curl = self
            .trial
            .command("curl", "", &["-sS", "--noproxy", "*", &url]);
        let answer = succeed(curl.args(load.body.iter().flat_map(|body| ["-d", body])))?;
        if answer != load.expected {
            return Err(wrong(&url, format!("answered {answer:?}")));
        }
        let mut script = load.body.map_or(String::new(), |body| {
            format!("wrk.method = 'POST'\nwrk.body = '{body}'\n")
        });
        if !load.keeps_alive {
            script += "wrk.headers['Connection'] = 'close'\n";
        }
        write_file(&self.trial.path("load.lua"), &script)?;
        let size = [format!("-c{CONNECTIONS}"), format!("-d{seconds}s")];
        let report = succeed(
            self.trial
                .command("wrk", "", &["-t1", "-s", "load.lua", &url])
                .args(size),
        )?;
        let count = report
            .split_once(" requests in ")
            .and_then(|it| it.0.rsplit(' ').next()?.parse().ok());
        let is_clean = !report.contains("Socket errors") && !report.contains("Non-2xx");
        count
            .filter(|&count| is_clean && count > 0)
            .ok_or_else(|| wrong("wrk", format!("reported\n{report}")))
    }

    /// The most memory that it has had so far, in bytes.
    fn peak(&self) -> Result<f64, Error> {
        let path = format!("/proc/{}/status", self.process.id());
        let status = std::fs::read_to_string(&path).map_err(Error::at(&path))?;
        let mut words = status
            .split_whitespace()
            .skip_while(|&word| word != "VmHWM:");
        let kilobytes = words.nth(1).and_then(|it| it.parse::<f64>().ok());
        Ok(1024.0 * kilobytes.ok_or_else(|| wrong(&path, "has no VmHWM".into()))?)
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn against_go(settings: &Settings) -> Result<Vec<Table>, Error> {
    let trial = Trial::of_source(settings, include_str!("../../serving/server.ssp"))?;
    write_file(
        &trial.path("server.go"),
        include_str!("../../serving/server.go"),
    )?;
    succeed(&mut trial.sspur("", &["build", "main.ssp", "-o", "ours"]))?;
    succeed(&mut trial.go("", &["build", "-o", "theirs", "server.go"]))?;
    Ok(vec![
        throughput(&trial, settings)?,
        growth(&trial, settings.requests)?,
    ])
}

fn throughput(trial: &Trial, settings: &Settings) -> Result<Table, Error> {
    let title = format!("Requests a second, from {CONNECTIONS} connections");
    let mut table = Table::new(
        title,
        &[
            "Request",
            "sspur",
            &trial.go_version()?,
            "Ratio",
            "Peak memory of each",
        ],
    );
    for load in [TEXT, JSON, RECONNECTING] {
        let servers = [
            Server::start(trial, "ours")?,
            Server::start(trial, "theirs")?,
        ];
        let mut rates = [Vec::new(), Vec::new()];
        for _ in 0..settings.repetitions {
            for (server, rates) in servers.iter().zip(&mut rates) {
                rates.push(server.bear(&load, SECONDS)? as f64 / SECONDS as f64);
            }
        }
        let [ours, theirs] = rates.map(median);
        let peaks = format!(
            "{}, {}",
            memory(servers[0].peak()?),
            memory(servers[1].peak()?)
        );
        table.row(
            load.name,
            [
                format!("{ours:.0}"),
                format!("{theirs:.0}"),
                format!("{:.2}", ours / theirs),
                peaks,
            ],
        );
    }
    Ok(table)
}

/// The peak after each quarter of the requests.
fn growth(trial: &Trial, requests: usize) -> Result<Table, Error> {
    let mut table = Table::new(
        "The server's memory as it answers JSON",
        &["Requests so far", "Peak memory"],
    );
    let (server, mut answered) = (Server::start(trial, "ours")?, 0);
    for quarter in 1..=4 {
        while answered < requests * quarter / 4 {
            answered += server.bear(&JSON, 1)?;
        }
        table.row(&answered.to_string(), [memory(server.peak()?)]);
    }
    Ok(table)
}
