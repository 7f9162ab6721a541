//! `sspur debug`.

use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::run;
use clap::Args;
use sspur_gen::{Goal, pipeline};
use sspur_library::abi::Kind;
use sspur_native::toolchain::Optimisation;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Teaches gdb the language's names and values.
const EXTENSION: &str = include_str!("debug.py");

#[derive(Args)]
pub struct Debug {
    #[command(flatten)]
    flags: BuildFlags,
    /// A command for gdb to run first; may be repeated
    #[arg(long, value_name = "COMMAND")]
    ex: Vec<OsString>,
    /// End gdb after those commands
    #[arg(long)]
    batch: bool,
    /// What `args()` returns
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<OsString>,
}

impl Debug {
    /// Returns only on failure: gdb takes this process's place.
    pub fn execute(self) -> Outcome {
        let mut request = self.flags.request(Goal::Run)?;
        request.options.settings.optimisation = Optimisation::Debug;
        let built = self.flags.with_session(|session| {
            let (mut notify, mut printer) = (self.flags.source.notify(), self.flags.printer());
            Ok(pipeline::build(
                session,
                &request,
                &mut notify,
                &mut printer,
            )?)
        })?;
        let program = run::runnable(&built.product.program)?;
        let extension = Path::new(program).with_added_extension("gdb.py");
        let start = format!(
            "\nstart({}, {})\n",
            Kind::Str as i64,
            serde_json::json!(built.product.root)
        );
        std::fs::write(&extension, [EXTENSION, &start].concat()).map_err(|cause| {
            Failure::new(format!("cannot write {}: {cause}", extension.display()))
        })?;

        let mut gdb = Command::new("gdb");
        // No server has anything for the program, and gdb would ask whether to try one.
        gdb.args(["-quiet", "-iex", "set debuginfod enabled off"]);
        gdb.args(self.batch.then_some("-batch"));
        gdb.arg("-directory").arg(&built.product.folder);
        gdb.arg("-x").arg(extension);
        for command in self.ex {
            gdb.arg("-ex").arg(command);
        }
        gdb.arg("--args").arg(program).args(self.arguments);
        sspur_gen::run::tests::announce_compiler(&mut gdb);
        let cause = gdb.exec();
        Err(Failure::new(format!(
            "cannot start gdb: {cause}; 'sspur debug' needs a gdb with Python"
        )))
    }
}
