//! Results by key, in a server's action cache.

use super::action::{self, Action, Tree};
use super::api::{self, action_cache_client::ActionCacheClient};
use super::blobs::Blob;
use super::receipt::{Found, Receipt};
use super::server::{Client, MAX_MESSAGE, within};
use super::{Offer, Place, Question};
use futures_util::future::try_join_all;
use tonic::transport::Channel;
use tonic::{Code, Status};

/// A round of look-ups gets one more timeout for each so many, lest a slow server drag it out.
const LOOK_UPS_PER_TIMEOUT: usize = 500;

/// A result to give to the cache.
pub(super) struct Entry<'a> {
    pub question: &'a Question<'a>,
    pub receipt: Receipt,
    pub outputs: Vec<Blob>,
}

impl Client<'_> {
    fn actions(&self) -> ActionCacheClient<Channel> {
        ActionCacheClient::new(self.link.channel.clone()).max_decoding_message_size(MAX_MESSAGE)
    }

    /// The key covers the inputs already, so asking needs none of them read, let alone hashed again.
    fn action_of(&self, question: &Question) -> Action {
        let key = question.key.to_string();
        let command = action::command(&["sspur-exec-result", &key], &question.outputs);
        self.action(api::Action::default(), &command, Tree::default())
    }

    pub async fn look_up(&self, questions: &[Question<'_>]) -> Result<Vec<Option<Found>>, Status> {
        let timeouts = 1 + (questions.len() / LOOK_UPS_PER_TIMEOUT) as u32;
        let asked = try_join_all(questions.iter().map(|question| self.get(question)));
        let results = within(self.server.config.timeout * timeouts, asked).await?;
        let paths = questions.iter().map(|question| &question.outputs[..]);
        let results: Vec<_> = results.into_iter().zip(paths).collect();
        self.accept(Place::Cache, &results).await
    }

    async fn get(&self, question: &Question<'_>) -> Result<Option<api::ActionResult>, Status> {
        let digest = self.action_of(question).digest;
        let request = || api::GetActionResultRequest {
            instance_name: self.instance(),
            action_digest: Some(digest.clone()),
            inline_stdout: true,
            digest_function: self.link.function.number(),
            ..Default::default()
        };
        let send = async |request| self.actions().get_action_result(request).await;
        match self.server.call(0, request, send).await {
            Ok(result) => Ok(Some(result).filter(|result| result.exit_code == 0)),
            Err(status) if status.code() == Code::NotFound => Ok(None),
            Err(status) => Err(status),
        }
    }

    /// The offers that the cache has dropped since it had them, as one query for their actions tells.
    pub async fn forgotten<'o, 'q>(
        &self,
        offers: Vec<&'o Offer<'q>>,
    ) -> Result<Vec<&'o Offer<'q>>, Status> {
        let name = |offer: &&Offer| Blob {
            digest: self.action_of(&offer.question).digest,
            bytes: None,
        };
        let actions: Vec<_> = offers.iter().map(name).collect();
        let lacking = self.upload(&actions).await?;
        let pairs = offers.into_iter().zip(actions);
        Ok(pairs
            .filter_map(|(offer, action)| lacking.contains(&action.digest).then_some(offer))
            .collect())
    }

    /// Files each entry whose blobs the server has or takes, and returns their questions.
    pub async fn publish<'q>(
        &self,
        entries: &[Entry<'q>],
    ) -> Result<Vec<&'q Question<'q>>, Status> {
        if !self.link.accepts_results {
            return Err(Status::permission_denied("it takes no uploads"));
        }
        let describe = |entry: &Entry| {
            (
                self.action_of(entry.question),
                self.blob(entry.receipt.encode()),
            )
        };
        let described: Vec<_> = entries.iter().map(describe).collect();
        let entries = entries.iter().zip(&described);
        let blobs = entries.clone().flat_map(|(entry, (action, receipt))| {
            entry.outputs.iter().chain(&action.blobs).chain([receipt])
        });
        let lacking = self.upload(blobs).await?;
        let whole = entries.filter(|(entry, _)| {
            (entry.outputs.iter()).all(|blob| !lacking.contains(&blob.digest))
        });
        try_join_all(whole.map(|(entry, (action, receipt))| self.put(entry, action, receipt))).await
    }

    async fn put<'q>(
        &self,
        entry: &Entry<'q>,
        action: &Action,
        receipt: &Blob,
    ) -> Result<&'q Question<'q>, Status> {
        let file = |position: usize| api::OutputFile {
            path: entry.question.outputs[position].into(),
            digest: Some(entry.outputs[position].digest.clone()),
            is_executable: entry.receipt.outputs[position].content.executable,
            ..Default::default()
        };
        let request = || api::UpdateActionResultRequest {
            instance_name: self.instance(),
            action_digest: Some(action.digest.clone()),
            action_result: Some(api::ActionResult {
                output_files: (0..entry.outputs.len()).map(file).collect(),
                stdout_digest: Some(receipt.digest.clone()),
                ..Default::default()
            }),
            digest_function: self.link.function.number(),
            ..Default::default()
        };
        let send = async |request| self.actions().update_action_result(request).await;
        self.server.call(0, request, send).await?;
        Ok(entry.question)
    }
}
