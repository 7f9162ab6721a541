//! `sspur lsp`.

use crate::failure::{Failure, Outcome};
use crate::flags::default_budget;

#[derive(clap::Args)]
pub struct Lsp {
    /// Some editors add this. Standard input and output are the only channel.
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn execute(self) -> Outcome {
        match sspur_lsp::serve(default_budget()?).map_err(Failure::new)? {
            true => Ok(()),
            false => Err(Failure::silent(1)),
        }
    }
}
