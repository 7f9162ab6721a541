//! `sspur build`.

use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::output;
use crate::warnings::Warnings;
use crate::watch::Watch;
use sspur_gen::session::{Product, Program};
use sspur_gen::{Goal, Session, deliver, pipeline};
use sspur_syntax::counted;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Build {
    /// Where to write the program [default: FILE's stem, or the package's name in its folder]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write a static library for C, and beside it a header and a pkg-config file; OUT may be a folder
    #[arg(long)]
    lib: bool,
    /// Also write the files that the program was made from to FILE, in Make's syntax
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    warnings: Warnings,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Build {
    pub fn execute(self) -> Outcome {
        self.watch.instead_of_build(&self.flags, self.goal())?;
        self.warnings.before_building(&self.flags.source, false)?;
        self.flags.with_session(|session| self.build(session))
    }

    fn goal(&self) -> Goal {
        let output = self.output.clone().map(Into::into);
        if self.lib {
            Goal::Library { output }
        } else {
            Goal::Build { output }
        }
    }

    fn build(&self, session: &mut Session) -> Outcome {
        let start = Instant::now();
        let product = self.flags.build(session, self.goal())?.product;
        if let Some(depfile) = &self.depfile {
            let Program::At(program) = &product.program else {
                return Err(Failure::usage(
                    "--depfile needs a program to be its target, and there is no 'main' function",
                ));
            };
            deliver::write_depfile(session, depfile, program, &product.sources)?;
        }
        let summary = summary(&product, session, start);
        if self.flags.source.json {
            output::complain(&summary);
            return Ok(());
        }
        output::print(summary)
    }
}

fn summary(product: &Product, session: &Session, start: Instant) -> String {
    let what = match &product.program {
        Program::At(program) => program.display().to_string(),
        _ => format!("the objects of {}", product.name),
    };
    let counters = pipeline::statistics(session);
    let remarks: String = product
        .remarks
        .iter()
        .map(|remark| format!("; {remark}"))
        .collect();
    let remote = match counters["nodes.remote"] {
        0.0 => String::new(),
        nodes => format!(", took {nodes} from a server"),
    };
    format!(
        "built {what} in {:.2} s: compiled {} of {}, ran {} of {}{remote}{remarks}\n",
        start.elapsed().as_secs_f64(),
        counters["functions.compiled"],
        counted(product.functions, "function"),
        counters["nodes.run"],
        counted(product.nodes, "node"),
    )
}
