//! Runs one node on a cluster: sends its inputs and our own tools, and checks what comes back.

use super::action::{self, Action, Tree, is_inside};
use super::blobs::Blob;
use super::operation::{COMMAND_LIMIT, Completion};
use super::server::Client;
use super::summary::RemoteResult;
use super::warnings::Topic;
use super::worker::{self, WorkerRequest};
use super::{Input, Storage, api};
use crate::tool::Identity;
use bazel_remote_apis::google::protobuf;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_graph::{Digest, FIXED_PATH, Node, Text, Tool};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use tonic::Status;

/// A node whose inputs are all known, and can all be had.
pub(crate) struct Task<'a> {
    pub node: &'a Node,
    pub outputs: Vec<&'a str>,
    pub inputs: Vec<Input<'a>>,
    pub declared: Option<&'a Tool>,
    pub tool: Arc<Identity>,
    /// The build folder.
    pub dir: &'a Path,
    /// Take no result that the cluster has kept.
    pub skip_cache: bool,
}

/// What this build has learnt of the cluster.
#[derive(Default)]
struct ClusterState {
    disabled: bool,
    /// The identities of tools that its workers lack.
    lacking: FxHashSet<Digest>,
    last_completion: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Cluster {
    state: Mutex<ClusterState>,
    /// Programs that have been sent. It is held during the sending, so that each goes once.
    programs: tokio::sync::Mutex<FxHashMap<PathBuf, Blob>>,
}

impl Task<'_> {
    /// Whether a worker could be given all that the command reads, and could check its tool.
    pub fn can_run_remotely(&self) -> bool {
        let inputs = self.inputs.iter().map(|input| input.path);
        let is_free = |path: &str| is_inside(path) && !path.starts_with(worker::FOLDER);
        self.node.depfile.is_none()
            && self.declared.is_none_or(|tool| tool.identity.is_none())
            && self.tool.path.to_str().is_some()
            && inputs.chain(self.outputs.iter().copied()).all(is_free)
    }

    /// Where the tool goes among the inputs, if it is one of ours or lies in the build folder.
    fn tool_as_input(&self) -> Option<String> {
        let path = &self.tool.path;
        if let Ok(inside) = path.strip_prefix(self.dir)
            && let Some(inside) = inside.to_str().map(sspur_graph::normalize)
            && is_inside(&inside)
        {
            return Some(inside.to_string());
        }
        let name = path.file_name()?.to_str()?;
        let is_ours = name.split('-').next() == Some("sspur")
            || std::env::current_exe().is_ok_and(|own| own == *path);
        is_ours.then(|| format!("{}/bin/{name}", worker::FOLDER))
    }

    fn request(&self, tool_input: Option<&str>) -> WorkerRequest {
        let path = match tool_input {
            Some(path) => format!("./{path}").into(),
            None => self.tool.path.to_string_lossy().into(),
        };
        let input = |input: &Input| (input.path.into(), input.content.digest);
        WorkerRequest {
            node: Node {
                command: self.node.command.clone(),
                env: self.node.env.clone(),
                outputs: self.outputs.iter().map(Text::new).collect(),
                ..Node::default()
            },
            tool: Tool {
                path: Some(path),
                ..self.declared.cloned().unwrap_or_default()
            },
            identity: self.tool.digest,
            inputs: self.inputs.iter().map(input).collect(),
        }
    }

    #[expect(deprecated, reason = "servers before 2.2 read the command's platform")]
    fn action(&self, client: Client, inputs: Tree) -> Action {
        let mut variables = BTreeMap::from([("PATH", FIXED_PATH)]);
        let declared = self.node.env.iter();
        variables.extend(declared.map(|(name, value)| (name.as_str(), value.as_str())));
        let variable = |(name, value): (&str, &str)| api::command::EnvironmentVariable {
            name: name.into(),
            value: value.into(),
        };
        let wanted = client.server.config.platform.clone().into_iter();
        let platform = api::Platform {
            properties: wanted
                .map(|(name, value)| api::platform::Property { name, value })
                .collect(),
        };
        let command = api::Command {
            environment_variables: variables.into_iter().map(variable).collect(),
            platform: Some(platform.clone()),
            ..action::command(&[worker::PROGRAM, worker::FLAG], &self.outputs)
        };
        let action = api::Action {
            timeout: Some(protobuf::Duration {
                seconds: COMMAND_LIMIT.as_secs() as i64,
                nanos: 0,
            }),
            do_not_cache: self.skip_cache,
            platform: Some(platform),
            ..Default::default()
        };
        client.action(action, &command, inputs)
    }
}

impl Cluster {
    fn state(&self) -> MutexGuard<'_, ClusterState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn may_run(&self, tool: &Identity) -> bool {
        let state = self.state();
        !state.disabled && !state.lacking.contains(&tool.digest)
    }

    /// Sends no more commands. The results that the cluster holds can still be had.
    fn stop(&self, client: Client, cause: &str) {
        self.state().disabled = true;
        let message = format!("{cause}; running commands here");
        client.server.warn(Topic::Service, &message);
    }

    async fn send_program(&self, client: Client<'_>, path: &Path) -> Result<Blob, Status> {
        let mut programs = self.programs.lock().await;
        if let Some(blob) = programs.get(path) {
            return Ok(blob.clone());
        }
        let unreadable =
            |cause| Status::aborted(format!("cannot send {}: {cause}", path.display()));
        let blob = client.blob(std::fs::read(path).map_err(unreadable)?);
        if !client.upload([&blob]).await?.is_empty() {
            self.stop(client, &format!("it does not take {}", path.display()));
        }
        programs.insert(path.into(), blob.clone());
        Ok(blob)
    }

    /// The node's result, or `None` if it is to run here. `blobs` are those of its inputs.
    pub async fn run(
        &self,
        client: Client<'_>,
        storage: Storage,
        task: &Task<'_>,
        mut blobs: Vec<Blob>,
    ) -> Result<Option<RemoteResult>, Status> {
        if !client.connection.executes {
            self.stop(client, "it does not execute commands");
            return Ok(None);
        }
        let mut tree = Tree::default();
        for (input, blob) in task.inputs.iter().zip(&blobs) {
            tree.add(input.path, blob, input.content.executable);
        }
        let mut programs = vec![self.send_program(client, &std::env::current_exe()?).await?];
        tree.add(worker::PROGRAM, &programs[0], true);
        let tool_input = task.tool_as_input();
        // A tool that is a declared input is sent as one, as the build may change it.
        if let Some(path) = &tool_input
            && task.inputs.iter().all(|input| input.path != path)
        {
            programs.push(self.send_program(client, &task.tool.path).await?);
            tree.add(path, &programs[1], true);
        }
        if !self.may_run(&task.tool) {
            return Ok(None);
        }
        let request = serde_json::to_vec(&task.request(tool_input.as_deref()));
        let request = client.blob(request.expect("a request is plain data"));
        tree.add(worker::REQUEST, &request, false);
        let action = task.action(client, tree);
        blobs.extend(action.blobs.into_iter().chain([request]));

        let client = client.for_action(&action.digest);
        let (mut backoff, mut skip_cache) = (client.backoff(), task.skip_cache);
        loop {
            if !client.upload(&blobs).await?.is_empty() {
                return Ok(None);
            }
            let last_completion = || self.state().last_completion;
            match client
                .execute(&action.digest, skip_cache, last_completion)
                .await?
            {
                Completion::Ran(result) => {
                    return self.check_result(client, storage, task, *result).await;
                }
                Completion::FailedBefore if skip_cache => return Ok(None),
                Completion::FailedBefore => skip_cache = true,
                Completion::NotRun(status) => {
                    backoff.pause(status).await?;
                    blobs.append(&mut programs);
                }
                Completion::Stalled => {
                    self.stop(client, "no worker finishes our commands");
                    return Ok(None);
                }
            }
        }
    }

    async fn check_result(
        &self,
        client: Client<'_>,
        storage: Storage,
        task: &Task<'_>,
        result: api::ActionResult,
    ) -> Result<Option<RemoteResult>, Status> {
        self.state().last_completion = Some(Instant::now());
        match u8::try_from(result.exit_code) {
            Ok(0) => {
                let results = [(Some(result), &task.outputs[..])];
                let mut found = client.accept(storage, &results).await?.pop().flatten();
                (found.iter_mut()).for_each(|found| found.result.cost.size = task.node.size);
                return Ok(found);
            }
            // Running it here either succeeds or gives an error that the user can reproduce.
            Ok(worker::COMMAND_FAILED) => {}
            Ok(worker::TOOL_DIFFERS) => {
                self.state().lacking.insert(task.tool.digest);
                let (name, cause) = (
                    &task.node.command[0],
                    first_error_line(client, result).await?,
                );
                let message =
                    format!("a worker's `{name}` differs from ours: {cause}; running it here");
                client.server.warn(Topic::Tool(name.clone()), &message);
            }
            _ => {
                let (code, cause) = (result.exit_code, first_error_line(client, result).await?);
                self.stop(
                    client,
                    &format!("a worker cannot run this program (exit code {code}): {cause}"),
                );
            }
        }
        Ok(None)
    }
}

/// The first line of an action's standard error.
async fn first_error_line(client: Client<'_>, result: api::ActionResult) -> Result<String, Status> {
    let bytes = match result
        .stderr_digest
        .filter(|_| result.stderr_raw.is_empty())
    {
        Some(digest) => (client.download([&digest]).await?.remove(&digest)).unwrap_or_default(),
        None => result.stderr_raw,
    };
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.lines().next().unwrap_or_default().into())
}
