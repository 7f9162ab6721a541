//! `sspur check`.

use crate::failure::Outcome;
use crate::flags::SourceFlags;
use crate::output;
use crate::verify::Z3_ADVICE;
use crate::warnings::Warnings;
use crate::watch::Watch;
use sspur_gen::Session;
use sspur_gen::front::{self, Depth};
use sspur_gen::packages::{self, Role};

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    source: SourceFlags,
    /// Also report the warnings of every module, and count its definitions
    #[arg(long)]
    all: bool,
    /// Also report unused names, and code that is doubtful but may be meant
    #[arg(long)]
    lint: bool,
    #[command(flatten)]
    warnings: Warnings,
    #[command(flatten)]
    watch: Watch,
    /// Accepted from scripts for other compilers. This one never fills holes.
    #[arg(long, hide = true)]
    no_fill: bool,
}

impl Check {
    pub fn execute(self) -> Outcome {
        self.watch.instead_of_check(&self.source)?;
        self.source.with_session(|session| self.check(session))
    }

    fn check(&self, session: &mut Session) -> Outcome {
        session.reuse &= std::env::var_os("SSPUR_NO_CHECK_CACHE").is_none();
        let packages = packages::load(session, self.source.file.as_deref())?;
        let front = front::check(session, &packages, Depth::Conversions { all: self.all })?;
        let mut notices = front.notices(&packages, self.all, !self.source.json);
        if self.lint {
            notices.extend(front.lints(&packages, self.all));
        }
        front.conclude(&notices, &mut self.source.notify())?;
        let conversions = sspur_gen::run::verify::conversions(session, &packages, &front)?;
        self.source.notify()(&conversions.warnings);
        self.warnings
            .judge(notices.iter().chain(&conversions.warnings))?;
        if self.source.json {
            return Ok(());
        }
        if let count @ 1.. = conversions.unchecked {
            let are = if count == 1 {
                "conversion is"
            } else {
                "conversions are"
            };
            output::complain(&format!(
                "note: {count} F64 to Int {are} not checked for W_CONVERSION_MAY_TRAP: z3 not found ({Z3_ADVICE})\n"
            ));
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
