//! `sspur check`.

use crate::failure::Outcome;
use crate::flags::SourceFlags;
use crate::output;
use crate::watch::Watch;
use sspur_gen::Session;
use sspur_gen::front::Depth;
use sspur_gen::packages::Role;

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    source: SourceFlags,
    /// Also report the warnings of every module, and count its definitions
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    watch: Watch,
    /// Holes are never filled here.
    #[arg(long, hide = true)]
    no_fill: bool,
}

impl Check {
    pub fn execute(self) -> Outcome {
        self.watch.instead(&self.source)?;
        self.source.with_session(|session| self.check(session))
    }

    fn check(&self, session: &mut Session) -> Outcome {
        session.reuse &= std::env::var_os("SSPUR_NO_CHECK_CACHE").is_none();
        let packages = session.load(self.source.file.as_deref())?;
        let front = session.check(&packages, Depth::Check)?;
        let notices = front.notices(&packages, self.all, !self.source.json);
        front.conclude(&notices, &mut self.source.notify())?;
        if self.source.json {
            return Ok(());
        }
        let covered = packages.iter().filter(|(id, package)| {
            *id == packages.root_id() || self.all && package.role == Role::Module
        });
        let definitions: usize = covered
            .filter_map(|(id, _)| front.summary(id))
            .map(|summary| summary.definitions)
            .sum();
        output::print(format!("ok {definitions} definitions\n"))
    }
}
