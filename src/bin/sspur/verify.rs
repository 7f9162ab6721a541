//! `sspur verify`.

use crate::failure::{Failure, Outcome};
use crate::flags::SourceFlags;
use crate::output;
use sspur_exec::{PrintOptions, Printer};
use sspur_gen::verify::{Verification, verify};

/// How to get Z3, which is linked and not looked up by path.
pub const Z3_ADVICE: &str = "install libz3 (apt install libz3-dev), then build sspur again";

#[derive(clap::Args)]
#[command(mut_arg("json", |json| json.help("Print the report, and any diagnostics, as JSON")))]
pub struct Verify {
    #[command(flatten)]
    source: SourceFlags,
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
        if found.counterexample > 0 {
            Err(Failure::silent(1))
        } else {
            Ok(())
        }
    }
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
