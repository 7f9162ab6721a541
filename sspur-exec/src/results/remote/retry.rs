//! Which failed calls are made again, how often, and after what pause.

use bazel_remote_apis::google::{protobuf, rpc};
use prost::Message;
use std::time::Duration;
use tonic::{Code, Status};

/// In milliseconds, one for each retry.
const PAUSES: &[u64] = &[20, 100, 400];
/// An overloaded server is given longer.
const OVERLOAD_PAUSES: &[u64] = &[50, 200, 500, 1000];

/// `google.rpc.RetryInfo`, which the protocol lets any error carry.
#[derive(Message)]
struct RetryInfo {
    #[prost(message, optional, tag = "1")]
    retry_delay: Option<protobuf::Duration>,
}

/// The status of one blob or one execution. An absent one is a success.
pub(super) fn check(status: Option<rpc::Status>) -> Result<(), Status> {
    match status {
        Some(status) if status.code != 0 => {
            let details = status.encode_to_vec().into();
            Err(Status::with_details(
                status.code.into(),
                status.message,
                details,
            ))
        }
        _ => Ok(()),
    }
}

/// How long the server asks us to wait before a retry, if it says.
pub(super) fn requested_delay(status: &Status) -> Option<Duration> {
    let details = rpc::Status::decode(status.details()).ok()?.details;
    let info = (details.iter()).find(|any| any.type_url.ends_with("/google.rpc.RetryInfo"))?;
    let delay = RetryInfo::decode(&info.value[..]).ok()?.retry_delay?;
    let seconds = Duration::from_secs(delay.seconds.try_into().ok()?);
    Some(seconds + Duration::from_nanos(delay.nanos.try_into().ok()?))
}

/// Whether the same call may well succeed later. Tonic reports a broken connection as any of these codes.
pub(super) fn is_transient(status: &Status) -> bool {
    use Code::{Aborted, Cancelled, Internal, ResourceExhausted, Unavailable, Unknown};
    matches!(
        status.code(),
        Unavailable | Unknown | Internal | Aborted | Cancelled | ResourceExhausted
    ) || requested_delay(status).is_some()
}

/// The retries of one call.
pub(super) struct Backoff {
    retries: usize,
    timeout: Duration,
}

impl Backoff {
    pub fn new(timeout: Duration) -> Self {
        Self {
            retries: 0,
            timeout,
        }
    }

    /// Pauses before a retry. Gives `status` back if the retries are used up, or if the server asks
    /// for a pause longer than the timeout.
    pub async fn pause(&mut self, status: Status) -> Result<(), Status> {
        let pauses = match status.code() {
            Code::ResourceExhausted => OVERLOAD_PAUSES,
            _ => PAUSES,
        };
        let requested = requested_delay(&status).unwrap_or_default();
        match pauses.get(self.retries) {
            Some(&pause) if requested <= self.timeout => {
                self.retries += 1;
                tokio::time::sleep(requested.max(Duration::from_millis(pause))).await;
                Ok(())
            }
            _ => Err(status),
        }
    }
}
