//! Runs one node on a cluster: sends its inputs and our own tools, and judges what comes back.

use super::action::{self, Action, Tree, is_inside};
use super::blobs::Blob;
use super::operation::{COMMAND_LIMIT, Ending};
use super::receipt::Found;
use super::server::Client;
use super::warnings::Topic;
use super::worker::{self, Order};
use super::{Input, Place, api};
use crate::tool::Identity;
use bazel_remote_apis::google::protobuf;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_graph::{Digest, FIXED_PATH, Node, Text, Tool};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use tonic::Status;

/// How often an action is sent before the cluster counts as broken.
const ATTEMPTS: usize = 3;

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
    pub afresh: bool,
}

/// What this build has learnt of the cluster.
#[derive(Default)]
struct Experience {
    useless: bool,
    /// The identities of tools that its workers lack.
    lacking: FxHashSet<Digest>,
    last_ending: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Cluster {
    experience: Mutex<Experience>,
    /// Programs that have been sent. It is held during the sending, so that each goes once.
    programs: tokio::sync::Mutex<FxHashMap<PathBuf, Blob>>,
}

impl Task<'_> {
    /// Whether a worker could be given all that the command reads, and could check its tool.
    pub fn can_travel(&self) -> bool {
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

    fn order(&self, tool_input: Option<&str>) -> Order {
        let path = match tool_input {
            Some(path) => format!("./{path}").into(),
            None => self.tool.path.to_string_lossy().into(),
        };
        let input = |input: &Input| (input.path.into(), input.content.digest);
        Order {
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
            do_not_cache: self.afresh,
            platform: Some(platform),
            ..Default::default()
        };
        client.action(action, &command, inputs)
    }
}

impl Cluster {
    fn experience(&self) -> MutexGuard<'_, Experience> {
        self.experience
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub fn may_run(&self, tool: &Identity) -> bool {
        let experience = self.experience();
        !experience.useless && !experience.lacking.contains(&tool.digest)
    }

    /// Sends no more commands. The results that the cluster holds can still be had.
    fn stop(&self, client: Client, cause: &str) {
        self.experience().useless = true;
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
        client.upload([&blob]).await?;
        programs.insert(path.into(), blob.clone());
        Ok(blob)
    }

    /// The node's result, or `None` if it is to run here. `blobs` are those of its inputs.
    pub async fn run(
        &self,
        client: Client<'_>,
        place: Place,
        task: &Task<'_>,
        mut blobs: Vec<Blob>,
    ) -> Result<Option<Found>, Status> {
        if !client.link.executes {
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
        let order = serde_json::to_vec(&task.order(tool_input.as_deref()));
        let order = client.blob(order.expect("an order is plain data"));
        tree.add(worker::ORDER, &order, false);
        let action = task.action(client, tree);
        blobs.extend(action.blobs.into_iter().chain([order]));

        let (mut attempts, mut afresh) = (0, task.afresh);
        loop {
            if !client.upload(&blobs).await?.is_empty() {
                return Ok(None);
            }
            let last_ending = || self.experience().last_ending;
            attempts += 1;
            match client.execute(&action.digest, afresh, last_ending).await? {
                Ending::Ran(result) => return self.judge(client, place, task, *result).await,
                Ending::FailedBefore if afresh => return Ok(None),
                Ending::FailedBefore => afresh = true,
                Ending::NotRun(status) if attempts >= ATTEMPTS => return Err(status),
                Ending::NotRun(_) => blobs.append(&mut programs),
                Ending::Stalled => {
                    self.stop(client, "no worker finishes our commands");
                    return Ok(None);
                }
            }
        }
    }

    async fn judge(
        &self,
        client: Client<'_>,
        place: Place,
        task: &Task<'_>,
        result: api::ActionResult,
    ) -> Result<Option<Found>, Status> {
        self.experience().last_ending = Some(Instant::now());
        match u8::try_from(result.exit_code) {
            Ok(0) => {
                let results = [(Some(result), &task.outputs[..])];
                let mut found = client.accept(place, &results).await?.pop().flatten();
                (found.iter_mut()).for_each(|found| found.result.cost.size = task.node.size);
                return Ok(found);
            }
            // Running it here either succeeds or gives an error that the user can reproduce.
            Ok(worker::COMMAND_FAILED) => {}
            Ok(worker::TOOL_DIFFERS) => {
                self.experience().lacking.insert(task.tool.digest);
                let (name, cause) = (&task.node.command[0], complaint(client, result).await?);
                let message =
                    format!("a worker's `{name}` differs from ours: {cause}; running it here");
                client.server.warn(Topic::Tool(name.clone()), &message);
            }
            _ => {
                let (code, cause) = (result.exit_code, complaint(client, result).await?);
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
async fn complaint(client: Client<'_>, result: api::ActionResult) -> Result<String, Status> {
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
