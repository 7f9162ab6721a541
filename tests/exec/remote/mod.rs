//! Caches and clusters: the real servers where they are installed, and a mock for what they never do.

mod batches;
mod cache;
mod cluster;
mod faults;
mod flags;
mod mock;
mod observed;
mod protocol;
mod proxy;
mod retries;

use crate::project::{Finished, Project, finish, step};
use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use serde_json::Value;
use sspur_bench::servers::{self, Kind, Server};
use std::process::Command;

/// Whether a test can run. If not, says why.
fn can_run(absence: Option<String>) -> bool {
    if let Some(reason) = &absence {
        sspur_skip::skip(reason);
    }
    absence.is_none()
}

fn real(kind: Kind) -> Option<Server> {
    can_run(kind.absence()).then(|| Server::start(kind).unwrap())
}

fn real_cluster(arguments: &[String]) -> Option<Server> {
    can_run(servers::absence_of_workers())
        .then(|| Server::with_arguments(Kind::Casd, arguments).unwrap())
}

/// A folder with the source `in` and an empty store.
fn checkout(nodes: &[Value]) -> Project {
    let project = Project::new(nodes);
    project.write("in", "source\n");
    project
}

/// `in` to `mid/a` to `mid/b` to `out`.
fn chain() -> Vec<Value> {
    vec![
        step("mid/a", &["in"], "cat in in > mid/a"),
        step("mid/b", &["mid/a"], "tr a-z A-Z < mid/a > mid/b"),
        step("out", &["mid/b"], "sed s/SOURCE/RESULT/ mid/b > out"),
    ]
}

/// A node whose output is its name, `size` bytes long.
fn filled(name: &str, size: usize) -> Value {
    step(name, &[], &format!("yes {name} | head -c {size} > {name}"))
}

/// The server's name for the output of [`filled`].
fn digest_of_filled(name: &str, size: usize) -> api::Digest {
    mock::digest(&format!("{name}\n").repeat(size).as_bytes()[..size])
}

const CHAIN_OUT: &str = "RESULT\nRESULT\n";

/// A build with these space-separated flags, patient enough for a loaded machine.
fn command(project: &Project, flags: &str) -> Command {
    let mut command = project.command(&["--stats", "stats.json"]);
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("SSPUR_REMOTE") {
            command.env_remove(name);
        }
    }
    command.env("SSPUR_REMOTE_TIMEOUT", "60");
    command.args(flags.split_whitespace());
    command
}

#[track_caller]
fn succeeds(command: &mut Command) -> Finished {
    finish(command.spawn().unwrap()).exits(0)
}

/// A build that succeeds with no warning.
#[track_caller]
fn build(project: &Project, flags: &str) -> Finished {
    succeeds(&mut command(project, flags)).warns(0)
}

/// A build that succeeds with one warning, which holds `text`.
#[track_caller]
fn build_warned(project: &Project, flags: &str, text: &str) -> Finished {
    succeeds(&mut command(project, flags)).warns(1).says(text)
}

/// Builds `nodes` in a folder of their own, and uploads the results.
#[track_caller]
fn fill(cache: &str, nodes: &[Value]) -> Project {
    let project = checkout(nodes);
    build(&project, &format!("{cache} --remote-upload"));
    project
}

fn count(project: &Project, counter: &str) -> u64 {
    project.stats()[counter].as_u64().unwrap_or(0)
}

/// How many nodes ran here, and how many came from a server.
fn here_and_there(project: &Project) -> (u64, u64) {
    (count(project, "nodes.run"), count(project, "nodes.remote"))
}

impl Finished {
    #[track_caller]
    fn warns(self, times: usize) -> Self {
        assert_eq!(self.stderr.matches("warning").count(), times, "{self:#?}");
        self
    }
}
