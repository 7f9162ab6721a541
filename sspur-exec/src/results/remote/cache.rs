//! Results by key, in a server's action cache.

use super::action::{self, Action, Tree};
use super::api::{self, action_cache_client::ActionCacheClient};
use super::blobs::Blob;
use super::server::{Client, MAX_MESSAGE, within};
use super::summary::{RemoteResult, Summary, all_paths};
use super::{CacheQuery, Storage, Upload};
use futures_util::future::try_join_all;
use tonic::transport::Channel;
use tonic::{Code, Status};

/// A round of look-ups gets one more timeout for each so many, lest a slow server drag it out.
const LOOK_UPS_PER_TIMEOUT: usize = 500;

/// A result to give to the cache.
pub(super) struct Entry<'a> {
    pub query: &'a CacheQuery<'a>,
    pub summary: Summary,
    pub outputs: Vec<Blob>,
}

impl Entry<'_> {
    /// All that the server must have before it is given the result.
    fn blobs<'a>(
        &'a self,
        action: &'a Action,
        summary: &'a Blob,
    ) -> impl Iterator<Item = &'a Blob> {
        self.outputs.iter().chain(&action.blobs).chain([summary])
    }
}

impl Client<'_> {
    fn actions(&self) -> ActionCacheClient<Channel> {
        ActionCacheClient::new(self.connection.channel.clone())
            .max_decoding_message_size(MAX_MESSAGE)
    }

    /// The key covers the inputs already, so asking needs none of them read, let alone hashed again.
    fn action_of(&self, query: &CacheQuery) -> Action {
        let key = query.key.to_string();
        let command = action::command(&["sspur-exec-result", &key], &query.outputs);
        self.action(api::Action::default(), &command, Tree::default())
    }

    pub async fn look_up(
        &self,
        queries: &[CacheQuery<'_>],
    ) -> Result<Vec<Option<RemoteResult>>, Status> {
        let results = self.get_all(queries.iter(), true).await?;
        let paths = queries.iter().map(|query| &query.outputs[..]);
        let results: Vec<_> = results.into_iter().zip(paths).collect();
        self.accept(Storage::Cache, &results).await
    }

    async fn get_all<'q>(
        &self,
        queries: impl ExactSizeIterator<Item = &'q CacheQuery<'q>>,
        inline_stdout: bool,
    ) -> Result<Vec<Option<api::ActionResult>>, Status> {
        let timeouts = 1 + (queries.len() / LOOK_UPS_PER_TIMEOUT) as u32;
        let asked = try_join_all(queries.map(|query| self.get(query, inline_stdout)));
        within(self.server.config.timeout * timeouts, asked).await
    }

    async fn get(
        &self,
        query: &CacheQuery<'_>,
        inline_stdout: bool,
    ) -> Result<Option<api::ActionResult>, Status> {
        let digest = self.action_of(query).digest;
        let request = || api::GetActionResultRequest {
            instance_name: self.instance(),
            action_digest: Some(digest.clone()),
            inline_stdout,
            digest_function: self.connection.function.number(),
            ..Default::default()
        };
        let send = async |request| self.actions().get_action_result(request).await;
        match self.for_action(&digest).call(0, request, send).await {
            Ok(result) => Ok(Some(result).filter(|result| result.exit_code == 0)),
            Err(status) if status.code() == Code::NotFound => Ok(None),
            Err(status) => Err(status),
        }
    }

    /// The uploads whose result, or any blob of it, the cache has evicted since it had them.
    pub async fn evicted<'o, 'q>(
        &self,
        uploads: Vec<&'o Upload<'q>>,
    ) -> Result<Vec<&'o Upload<'q>>, Status> {
        let queries = uploads.iter().map(|upload| &upload.query);
        let blobs_of = |result: api::ActionResult| -> Vec<_> {
            let files = result.output_files.into_iter().map(|file| file.digest);
            let digests = files.chain([result.stdout_digest]).flatten();
            digests
                .map(|digest| Blob {
                    digest,
                    bytes: None,
                })
                .collect()
        };
        let results = self.get_all(queries, false).await?.into_iter();
        let results: Vec<_> = results.map(|result| result.map(blobs_of)).collect();
        let lacking = self.upload(results.iter().flatten().flatten()).await?;
        let is_gone = |blobs: &Vec<Blob>| blobs.iter().any(|blob| lacking.contains(&blob.digest));
        Ok((uploads.into_iter().zip(&results))
            .filter_map(|(upload, blobs)| blobs.as_ref().is_none_or(is_gone).then_some(upload))
            .collect())
    }

    /// Files each entry whose blobs the server has or takes, and returns their queries.
    pub async fn publish<'q>(
        &self,
        entries: &[Entry<'q>],
    ) -> Result<Vec<&'q CacheQuery<'q>>, Status> {
        if !self.connection.accepts_results {
            return Err(Status::permission_denied("it takes no uploads"));
        }
        let describe = |entry: &Entry| {
            (
                self.action_of(entry.query),
                self.blob(entry.summary.encode()),
            )
        };
        let described: Vec<_> = entries.iter().map(describe).collect();
        let entries = entries.iter().zip(&described);
        let blobs =
            (entries.clone()).flat_map(|(entry, (action, summary))| entry.blobs(action, summary));
        let lacking = self.upload(blobs).await?;
        let whole = entries.filter(|(entry, (action, summary))| {
            (entry.blobs(action, summary)).all(|blob| !lacking.contains(&blob.digest))
        });
        let puts = whole.map(|(entry, (action, summary))| self.put(entry, action, summary));
        Ok(try_join_all(puts).await?.into_iter().flatten().collect())
    }

    /// `None` if the server refuses this one result.
    async fn put<'q>(
        &self,
        entry: &Entry<'q>,
        action: &Action,
        summary: &Blob,
    ) -> Result<Option<&'q CacheQuery<'q>>, Status> {
        let paths = all_paths(&entry.query.outputs, entry.summary.footprint.as_ref());
        let file = |position: usize| api::OutputFile {
            path: paths[position].into(),
            digest: Some(entry.outputs[position].digest.clone()),
            is_executable: entry.summary.outputs[position].content.executable,
            ..Default::default()
        };
        let request = || api::UpdateActionResultRequest {
            instance_name: self.instance(),
            action_digest: Some(action.digest.clone()),
            action_result: Some(api::ActionResult {
                output_files: (0..entry.outputs.len()).map(file).collect(),
                stdout_digest: Some(summary.digest.clone()),
                ..Default::default()
            }),
            digest_function: self.connection.function.number(),
            ..Default::default()
        };
        let send = async |request| self.actions().update_action_result(request).await;
        match self.for_action(&action.digest).call(0, request, send).await {
            Ok(_) => Ok(Some(entry.query)),
            Err(status)
                if matches!(
                    status.code(),
                    Code::InvalidArgument | Code::FailedPrecondition
                ) =>
            {
                self.warn_of_refusal("take a result", &status);
                Ok(None)
            }
            Err(status) => Err(status),
        }
    }
}
