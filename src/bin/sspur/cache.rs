//! `sspur cache`: shows, trims or empties the store.

use crate::failure::{Failure, Outcome};
use crate::output;
use clap::Subcommand;
use sspur_exec::{Budget, format_size};
use sspur_gen::Session;
use sspur_syntax::counted;

#[derive(Subcommand)]
pub enum Cache {
    /// Show where the store is and how much it holds
    #[command(after_help = "Example:\n  sspur cache stats")]
    Stats,
    /// Remove the least recently used results until the store is within SSPUR_CACHE_SIZE
    #[command(after_help = "Example:\n  SSPUR_CACHE_SIZE=500M sspur cache gc")]
    Gc,
    /// Remove every stored result
    #[command(after_help = "Example:\n  sspur cache clean")]
    Clean,
}

impl Cache {
    pub fn execute(self) -> Outcome {
        let session = Session::open(Budget::default(), true)?;
        let store = &session.store;
        let (folder, before) = (store.folder().display(), store.usage());
        let limit = match self {
            Cache::Gc => store.cap(),
            Cache::Clean => 0,
            Cache::Stats => {
                let (size, cap) = (format_size(before.bytes), format_size(store.cap()));
                let (entries, packs) = (before.entries, counted(before.packs, "pack"));
                return output::print(format!(
                    "store    {folder}\nsize     {size}\ncap      {cap}\nentries  {entries} in {packs}\n"
                ));
            }
        };
        store
            .trim(limit)
            .map_err(|error| Failure::new(format!("cannot trim {folder}: {error}")))?;
        session.remove_idle_work();
        let left = store.usage().bytes;
        output::print(format!(
            "removed {}; {} left\n",
            format_size(before.bytes.saturating_sub(left)),
            format_size(left)
        ))
    }
}
