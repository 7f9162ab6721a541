//! `--deny-warnings`.

use crate::failure::{Failure, Outcome};
use crate::flags::SourceFlags;
use sspur_gen::front::{self, Depth};
use sspur_gen::{Notice, packages};
use sspur_syntax::{Severity, counted};

#[derive(clap::Args)]
pub struct Warnings {
    /// Fail if there is any warning
    #[arg(long)]
    deny_warnings: bool,
}

impl Warnings {
    /// Fails if warnings are denied and one of `notices` is a warning.
    pub fn judge<'n>(&self, notices: impl IntoIterator<Item = &'n Notice>) -> Outcome {
        let is_warning = |notice: &&Notice| notice.diagnostic.severity == Severity::Warning;
        match notices.into_iter().filter(is_warning).count() {
            count @ 1.. if self.deny_warnings => Err(Failure::new(format!(
                "{}, which --deny-warnings does not allow",
                counted(count, "warning")
            ))),
            _ => Ok(()),
        }
    }

    /// If warnings are denied, checks the source so that a warning stops the command before it
    /// builds or runs anything. With `all`, the warnings of modules count too.
    pub fn before_building(&self, source: &SourceFlags, all: bool) -> Outcome {
        if !self.deny_warnings {
            return Ok(());
        }
        source.with_session(|session| {
            let packages = packages::load(session, source.file.as_deref())?;
            let front = front::check(session, &packages, Depth::Check)?;
            let notices = front.notices(&packages, all, false);
            let verdict = self.judge(&notices);
            // Otherwise the build shows them.
            if verdict.is_err() || front.has_errors() {
                front.conclude(&notices, &mut source.notify())?;
            }
            verdict
        })
    }
}
