//! Starts an action on a cluster and follows it to its end, across broken and silent streams.

use super::api::{self, execution_client::ExecutionClient, execution_stage::Value as Stage};
use super::retry::{check, is_transient};
use super::server::{Client, MAX_MESSAGE, within};
use bazel_remote_apis::google::longrunning::{Operation, operation};
use prost::Message;
use std::time::{Duration, Instant};
use tonic::transport::Channel;
use tonic::{Code, Status, Streaming};

/// The longest that a command may run on a worker.
pub(super) const COMMAND_LIMIT: Duration = Duration::from_secs(600);
/// An action may wait for a worker for this many timeouts after any other last ended.
const QUEUE_TIMEOUTS: u32 = 3;

pub(super) enum Completion {
    /// The command ran, well or not.
    Ran(Box<api::ActionResult>),
    /// The cluster remembers a failure, which may have been that of a worker since mended.
    FailedBefore,
    /// The cluster could not run it, though it may when its blobs are sent again.
    NotRun(Status),
    /// No worker took it, or the worker never finished.
    Stalled,
}

fn completion(operation: Operation) -> Result<Completion, Status> {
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
            Ok(Completion::FailedBefore)
        }
        (Ok(()), Some(result)) => Ok(Completion::Ran(Box::new(result))),
        (Ok(()), None) => Err(Status::internal("an execution ended with no result")),
        (Err(status), _) if status.code() == Code::DeadlineExceeded => Ok(Completion::Stalled),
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
        ExecutionClient::new(self.connection.channel.clone()).max_decoding_message_size(MAX_MESSAGE)
    }

    /// `last_ending` tells when the cluster last finished any action of this build.
    pub async fn execute(
        &self,
        action: &api::Digest,
        skip_cache: bool,
        last_completion: impl Fn() -> Option<Instant>,
    ) -> Result<Completion, Status> {
        let request = || api::ExecuteRequest {
            instance_name: self.instance(),
            skip_cache_lookup: skip_cache,
            action_digest: Some(action.clone()),
            digest_function: self.connection.function.number(),
            inline_stdout: true,
            inline_stderr: true,
            ..Default::default()
        };
        let send = async |request| self.executions().execute(request).await;
        let followed = match self.call(0, request, send).await {
            Ok(stream) => self.follow(stream, last_completion).await,
            // The call has had its retries.
            Err(status) if is_transient(&status) => return Err(status),
            Err(status) => Err(status),
        };
        match followed {
            // A missing blob, a forgotten operation, or a worker that failed.
            Err(status)
                if matches!(status.code(), Code::FailedPrecondition | Code::NotFound)
                    || is_transient(&status) =>
            {
                Ok(Completion::NotRun(status))
            }
            other => other,
        }
    }

    async fn follow(
        &self,
        mut stream: Streaming<Operation>,
        last_completion: impl Fn() -> Option<Instant>,
    ) -> Result<Completion, Status> {
        let timeout = self.server.config.timeout;
        let (started, mut last_queued) = (Instant::now(), Instant::now());
        let mut latest = within(timeout, stream.message())
            .await?
            .ok_or_else(|| Status::unavailable("it closed the stream of an execution"))?;
        let (mut backoff, mut opened) = (self.backoff(), started);
        while !latest.done {
            let stalled = if is_queued(&latest) {
                last_queued = Instant::now();
                let moved = last_completion().map_or(started, |completion| completion.max(started));
                moved.elapsed() > timeout * QUEUE_TIMEOUTS
            } else {
                last_queued.elapsed() > COMMAND_LIMIT + timeout
            };
            if stalled {
                return Ok(Completion::Stalled);
            }
            match tokio::time::timeout(timeout, stream.message()).await {
                Ok(Ok(Some(operation))) => latest = operation,
                Ok(Err(status)) if !is_transient(&status) => return Err(status),
                Ok(ended) => {
                    // Only streams that break soon after one another use up the retries.
                    if opened.elapsed() > timeout {
                        backoff = self.backoff();
                    }
                    let closed = || Status::unavailable("the stream of an execution keeps closing");
                    backoff.pause(ended.err().unwrap_or_else(closed)).await?;
                    opened = Instant::now();
                    stream = self.resume(&latest.name).await?;
                }
                // Any answer tells a long command from a dead cluster.
                Err(_) => drop(self.server.capabilities(&self.connection.channel).await?),
            }
        }
        completion(latest)
    }

    async fn resume(&self, name: &str) -> Result<Streaming<Operation>, Status> {
        let request = || api::WaitExecutionRequest { name: name.into() };
        let send = async |request| self.executions().wait_execution(request).await;
        self.call(0, request, send).await
    }
}
