//! Starts an action on a cluster and follows it to its end, across broken and silent streams.

use super::api::{self, execution_client::ExecutionClient, execution_stage::Value as Stage};
use super::server::{Client, MAX_MESSAGE, check, is_transient, within};
use bazel_remote_apis::google::longrunning::{Operation, operation};
use prost::Message;
use std::time::{Duration, Instant};
use tonic::transport::Channel;
use tonic::{Code, Status, Streaming};

/// The longest that a command may run on a worker.
pub(super) const COMMAND_LIMIT: Duration = Duration::from_secs(600);
/// An action may wait for a worker for this many timeouts after any other last ended.
const QUEUE_TIMEOUTS: u32 = 3;
/// How often in a row a stream may end early without having lasted a timeout.
const MAX_BREAKS: u32 = 5;

pub(super) enum Ending {
    /// The command ran, well or not.
    Ran(Box<api::ActionResult>),
    /// The cluster remembers a failure, which may have been that of a worker since mended.
    FailedBefore,
    /// The cluster could not run it, though it may when its blobs are sent again.
    NotRun(Status),
    /// No worker took it, or the worker never finished.
    Stalled,
}

fn ending(operation: Operation) -> Result<Ending, Status> {
    let response = match operation.result {
        Some(operation::Result::Response(any)) => api::ExecuteResponse::decode(&any.value[..]).ok(),
        Some(operation::Result::Error(status)) => Some(api::ExecuteResponse {
            status: Some(status),
            ..Default::default()
        }),
        None => None,
    };
    let response = response.unwrap_or_default();
    match (check(response.status), response.result) {
        (Ok(()), Some(result)) if response.cached_result && result.exit_code != 0 => {
            Ok(Ending::FailedBefore)
        }
        (Ok(()), Some(result)) => Ok(Ending::Ran(Box::new(result))),
        (Ok(()), None) => Err(Status::internal("an execution ended with no result")),
        (Err(status), _) if status.code() == Code::DeadlineExceeded => Ok(Ending::Stalled),
        (Err(status), _) => Err(status),
    }
}

fn is_queued(operation: &Operation) -> bool {
    let metadata = operation.metadata.as_ref();
    metadata
        .and_then(|any| api::ExecuteOperationMetadata::decode(&any.value[..]).ok())
        .is_some_and(|metadata| matches!(metadata.stage(), Stage::Queued | Stage::CacheCheck))
}

impl Client<'_> {
    fn executions(&self) -> ExecutionClient<Channel> {
        ExecutionClient::new(self.link.channel.clone()).max_decoding_message_size(MAX_MESSAGE)
    }

    /// `last_ending` tells when the cluster last finished any action of this build.
    pub async fn execute(
        &self,
        action: &api::Digest,
        afresh: bool,
        last_ending: impl Fn() -> Option<Instant>,
    ) -> Result<Ending, Status> {
        let request = || api::ExecuteRequest {
            instance_name: self.instance(),
            skip_cache_lookup: afresh,
            action_digest: Some(action.clone()),
            digest_function: self.link.function.number(),
            inline_stdout: true,
            inline_stderr: true,
            ..Default::default()
        };
        let send = async |request| self.executions().execute(request).await;
        let followed = async {
            let stream = self.server.call(0, request, send).await?;
            self.follow(stream, last_ending).await
        };
        match followed.await {
            // A missing blob, a forgotten operation, or a worker that failed.
            Err(status)
                if matches!(status.code(), Code::FailedPrecondition | Code::NotFound)
                    || is_transient(&status) =>
            {
                Ok(Ending::NotRun(status))
            }
            other => other,
        }
    }

    async fn follow(
        &self,
        mut stream: Streaming<Operation>,
        last_ending: impl Fn() -> Option<Instant>,
    ) -> Result<Ending, Status> {
        let timeout = self.server.config.timeout;
        let (started, mut last_queued) = (Instant::now(), Instant::now());
        let mut latest = within(timeout, stream.message())
            .await?
            .ok_or_else(|| Status::unavailable("it closed the stream of an execution"))?;
        let (mut breaks, mut opened) = (0, started);
        while !latest.done {
            let stalled = if is_queued(&latest) {
                last_queued = Instant::now();
                let moved = last_ending().map_or(started, |ending| ending.max(started));
                moved.elapsed() > timeout * QUEUE_TIMEOUTS
            } else {
                last_queued.elapsed() > COMMAND_LIMIT + timeout
            };
            if stalled {
                return Ok(Ending::Stalled);
            }
            match tokio::time::timeout(timeout, stream.message()).await {
                Ok(Ok(Some(operation))) => latest = operation,
                Ok(Err(status)) if !is_transient(&status) => return Err(status),
                Ok(_) if breaks == MAX_BREAKS => {
                    return Err(Status::unavailable(
                        "the stream of an execution keeps breaking",
                    ));
                }
                Ok(_) => {
                    let lasted = std::mem::replace(&mut opened, Instant::now()).elapsed() > timeout;
                    breaks = if lasted { 0 } else { breaks + 1 };
                    stream = self.resume(&latest.name).await?;
                }
                // Any answer tells a long command from a dead cluster.
                Err(_) => drop(self.server.capabilities(&self.link.channel).await?),
            }
        }
        ending(latest)
    }

    async fn resume(&self, name: &str) -> Result<Streaming<Operation>, Status> {
        let request = || api::WaitExecutionRequest { name: name.into() };
        let send = async |request| self.executions().wait_execution(request).await;
        self.server.call(0, request, send).await
    }
}
