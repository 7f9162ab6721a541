//! Divides the blobs of a transfer into batches that the server accepts, and streams the rest.

use super::api;
use super::retry::{is_transient, requested_delay};
use super::server::Client;
use futures_util::future::{try_join, try_join_all};
use rustc_hash::FxHashSet;
use tonic::{Code, Status};

/// What a blob adds to a batch's message besides its bytes, at most.
pub(super) const FRAMING: u64 = 192;
/// A server that refuses a batch of this size is sent streams instead.
const MIN_BATCH: u64 = 16 << 10;

/// What the server said of each blob.
pub(super) type Answers<T> = Vec<(api::Digest, Result<T, Status>)>;

/// Splits `items`, in order, into groups whose sizes add up to at most `limit`, or of one item.
pub(super) fn in_groups<T>(
    items: impl IntoIterator<Item = T>,
    limit: u64,
    size: impl Fn(&T) -> u64,
) -> Vec<Vec<T>> {
    let (mut groups, mut total) = (Vec::<Vec<T>>::new(), 0u64);
    for item in items {
        total = total.saturating_add(size(&item));
        match groups.last_mut() {
            Some(group) if total <= limit => group.push(item),
            _ => {
                total = size(&item);
                groups.push(vec![item]);
            }
        }
    }
    groups
}

pub(super) fn framed(digest: &api::Digest) -> u64 {
    digest.size_bytes as u64 + FRAMING
}

/// For one blob of a batch, RESOURCE_EXHAUSTED means a full disk and not a busy server.
fn is_worth_retrying(status: &Status) -> bool {
    match status.code() {
        Code::ResourceExhausted => requested_delay(status).is_some(),
        _ => is_transient(status),
    }
}

impl Client<'_> {
    /// Moves each blob with `batch` or `stream`. A batch that is refused as too large is split.
    pub async fn transfer<T>(
        &self,
        mut digests: Vec<&api::Digest>,
        batch: impl AsyncFn(&[&api::Digest]) -> Result<Answers<T>, Status>,
        stream: impl AsyncFn(&api::Digest) -> Result<Result<T, Status>, Status>,
    ) -> Result<Answers<T>, Status> {
        let send_batch = async |digests: &Vec<&api::Digest>| match self
            .retry_blobs(digests.clone(), &batch)
            .await
        {
            Err(status) if status.code() == Code::InvalidArgument => Ok(None),
            answers => answers.map(Some),
        };
        let send_stream = async |digest: &api::Digest| Ok((digest.clone(), stream(digest).await?));
        // Smallest first, so that a full server's first refusal rules out the rest.
        digests.sort_by_key(|digest| digest.size_bytes);
        let mut answers = Vec::new();
        while !digests.is_empty() {
            let limit = self.connection.max_batch.get();
            let (small, large): (Vec<_>, Vec<_>) =
                (digests.drain(..)).partition(|digest| framed(digest) <= limit);
            let batches = in_groups(small, limit, |digest| framed(digest));
            let (batched, streamed) = try_join(
                try_join_all(batches.iter().map(&send_batch)),
                try_join_all(large.into_iter().map(&send_stream)),
            )
            .await?;
            answers.extend(streamed);
            for (batch, answered) in batches.into_iter().zip(batched) {
                if let Some(answered) = answered {
                    answers.extend(answered);
                    continue;
                }
                let size: u64 = batch.iter().map(|digest| framed(digest)).sum();
                (self.connection.max_batch).lower_to(if size > MIN_BATCH { size / 2 } else { 0 });
                digests.extend(batch);
            }
        }
        Ok(answers)
    }

    /// Sends a batch, and then only those of its blobs that met a transient error.
    async fn retry_blobs<T>(
        &self,
        mut digests: Vec<&api::Digest>,
        batch: &impl AsyncFn(&[&api::Digest]) -> Result<Answers<T>, Status>,
    ) -> Result<Answers<T>, Status> {
        let (mut answers, mut backoff) = (Vec::new(), self.backoff());
        loop {
            let (failed, settled): (Answers<T>, _) = (batch(&digests).await?.into_iter())
                .partition(|(_, answer)| answer.as_ref().is_err_and(is_worth_retrying));
            answers.extend(settled);
            let errors = failed
                .iter()
                .filter_map(|(_, answer)| answer.as_ref().err());
            let Some(slowest) = errors.max_by_key(|status| requested_delay(status)) else {
                return Ok(answers);
            };
            if backoff.pause(slowest.clone()).await.is_err() {
                answers.extend(failed);
                return Ok(answers);
            }
            let failed: FxHashSet<_> = failed.iter().map(|(digest, _)| digest).collect();
            digests.retain(|digest| failed.contains(digest));
        }
    }
}
