//! What runs on a cluster's worker. The program that started the build travels there too, and runs
//! a command only if the tool and the inputs that it finds are those of the node's key.

use super::summary::{Item, Summary, shareable_text};
use crate::folder::digest_and_size;
use crate::tool::{Identity, Search, ToolQuery};
use serde::{Deserialize, Serialize};
use sspur_graph::{Content, Digest, FIXED_PATH, Node, Text, Tool};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

/// Where our own files go in an action's inputs.
pub(super) const FOLDER: &str = ".sspur-remote";
pub(super) const PROGRAM: &str = ".sspur-remote/worker";
pub(super) const REQUEST: &str = ".sspur-remote/request.json";
pub(super) const FLAG: &str = "--remote-worker";
/// Exit codes. Any other means that this program could not run there.
pub(super) const COMMAND_FAILED: u8 = 70;
pub(super) const TOOL_DIFFERS: u8 = 71;

/// What to run, and on what.
#[derive(Serialize, Deserialize)]
pub(super) struct WorkerRequest {
    /// Without its hints, which would keep equal actions apart.
    pub node: Node,
    /// With the path that it has on the worker.
    pub tool: Tool,
    pub identity: Digest,
    pub inputs: Vec<(Text, Digest)>,
}

/// If a cluster started this process, carries out its request. A program that offers remote
/// execution calls this before it reads its arguments. The cause of a failure goes to `errors`.
pub fn act_as_worker(errors: &mut dyn Write) -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|word| word == FLAG)?;
    Some(match work() {
        Ok(()) => ExitCode::SUCCESS,
        Err((code, cause)) => {
            // The exit code tells of the failure even if this is lost.
            let _ = writeln!(errors, "{cause}");
            code.into()
        }
    })
}

fn work() -> Result<(), (u8, String)> {
    let failed = |cause: io::Error| (COMMAND_FAILED, cause.to_string());
    let read = || {
        Ok((
            serde_json::from_slice(&fs::read(REQUEST)?)?,
            std::env::current_dir()?,
        ))
    };
    let (request, dir): (WorkerRequest, _) = read().map_err(failed)?;
    let tool = request
        .find_tool(&dir)
        .map_err(|cause| (TOOL_DIFFERS, cause))?;
    let summary = request.run(&tool.path).map_err(failed)?;
    if tool.observed.first_rewritten().is_some() {
        return Err((TOOL_DIFFERS, "it changed while it ran".into()));
    }
    let mut stdout = io::stdout();
    (stdout.write_all(&summary.encode()))
        .and_then(|()| stdout.flush())
        .map_err(failed)
}

fn digest(path: &str) -> io::Result<Digest> {
    Ok(digest_and_size(File::open(path)?)?.0)
}

fn describe(path: &Text) -> io::Result<Item> {
    let data = fs::symlink_metadata(path)
        .ok()
        .filter(|data| data.is_file());
    let data = data.ok_or_else(|| io::Error::other(format!("`{path}` is not a regular file")))?;
    let mode = data.permissions().mode();
    Ok(Item {
        content: Content {
            digest: digest(path)?,
            executable: mode & 0o100 != 0,
        },
        size: data.len(),
        private: mode & 0o044 == 0,
    })
}

impl WorkerRequest {
    fn find_tool(&self, dir: &Path) -> Result<Identity, String> {
        let request = ToolQuery {
            name: &self.node.command[0],
            tool: Some(&self.tool),
            search: Search::of(&self.node),
            dir,
        };
        match request.identify(None) {
            Ok(found) if found.digest == self.identity => Ok(found),
            Ok(_) => Err("it, or a library or program that it uses, has other contents".into()),
            Err(error) => Err(error.to_string()),
        }
    }

    fn run(&self, program: &Path) -> io::Result<Summary> {
        for (path, expected) in &self.inputs {
            if digest(path)? != *expected {
                return Err(io::Error::other(format!(
                    "input `{path}` has other contents"
                )));
            }
        }
        let outputs = self.node.outputs.iter();
        (outputs.clone().filter_map(|path| Path::new(path).parent()))
            .try_for_each(fs::create_dir_all)?;
        let (reader, writer) = io::pipe()?;
        let started = Instant::now();
        let mut child = Command::new(program)
            .args(&self.node.command[1..])
            .env_clear()
            .env("PATH", FIXED_PATH)
            .envs(&self.node.env)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let printed = shareable_text(reader);
        let (status, printed) = (child.wait()?, printed?);
        if !status.success() {
            let printed = String::from_utf8_lossy(&printed);
            return Err(io::Error::other(format!("{status}: {printed}")));
        }
        Ok(Summary {
            micros: started.elapsed().as_micros() as u64,
            outputs: outputs.map(describe).collect::<io::Result<_>>()?,
            printed,
            discovered: Vec::new(),
            size: 0,
            footprint: None,
        })
    }
}
