//! `sspur verify`.

use crate::failure::{Failure, Outcome};
use crate::flags::SourceFlags;
use crate::output;
use sspur_exec::{PrintOptions, Printer};
use sspur_gen::run::verify::{Verification, verify};

/// How to get Z3, which is linked and not looked up by path.
pub const Z3_ADVICE: &str = "install libz3 (apt install libz3-dev), then build sspur again";

const NAMED_MODULES: usize = 3;

#[derive(clap::Args)]
#[command(mut_arg("json", |json| json.help("Print the report, and any diagnostics, as JSON")))]
pub struct Verify {
    #[command(flatten)]
    source: SourceFlags,
    /// Also verify the clauses of every module
    #[arg(long)]
    all: bool,
}

impl Verify {
    pub fn execute(self) -> Outcome {
        let mut printer = Printer::new(PrintOptions {
            output_to_stderr: true,
            ..PrintOptions::default()
        });
        let file = self.source.file.as_deref();
        let found = self.source.with_session(|session| {
            Ok(verify(
                session,
                file,
                self.all,
                &mut self.source.notify(),
                &mut printer,
            )?)
        })?;
        match self.source.json {
            true => {
                output::print(serde_json::to_string_pretty(&found).map_err(Failure::new)? + "\n")?
            }
            false => output::print(text(&found))?,
        }
        if !found.modules_left_out.is_empty() {
            output::complain(&left_out(&found.modules_left_out));
        }
        if found.counterexample > 0 {
            Err(Failure::silent(1))
        } else {
            Ok(())
        }
    }
}

fn left_out(modules: &[String]) -> String {
    let (count, plural) = (modules.len(), if modules.len() == 1 { "" } else { "s" });
    let mut names = modules[..count.min(NAMED_MODULES)].join(", ");
    if count > NAMED_MODULES {
        names += ", ...";
    }
    format!(
        "note: left out the clauses of {count} module{plural} ({names}); add --all to verify them\n"
    )
}

fn text(found: &Verification) -> String {
    let mut text = String::new();
    if !found.z3 {
        text += &format!("z3 not found: {Z3_ADVICE}; every clause is reported as unknown\n");
    }
    for findings in found.clauses.chunk_by(|a, b| a.function == b.function) {
        text += &format!("fn {}\n", findings[0].function);
        for finding in findings {
            let detail = finding.detail.as_ref().filter(|detail| !detail.is_empty());
            let detail = detail
                .map(|detail| format!(": {detail}"))
                .unwrap_or_default();
            text += &format!(
                "  {:<44} {}{detail}\n",
                finding.clause,
                <&str>::from(finding.status)
            );
        }
    }
    text + &format!(
        "{} proved, {} counterexample, {} unknown; {} of {} runtime checks proved safe\n",
        found.proved,
        found.counterexample,
        found.unknown,
        found.runtime_checks_proved,
        found.runtime_checks,
    )
}
