//! `sspur run`.

use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::warnings::Warnings;
use crate::watch::Watch;
use clap::Args;
use sspur_gen::Goal;
use sspur_gen::session::Program;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::Command;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    warnings: Warnings,
    #[command(flatten)]
    watch: Watch,
    /// What `args()` returns. After FILE, only a word that starts with `--` needs the `--` before it
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<OsString>,
}

impl Run {
    /// Returns only on failure: the program takes this process's place.
    pub fn execute(self) -> Outcome {
        self.watch.instead_of_build(&self.flags, Goal::Run)?;
        self.warnings.before_building(&self.flags.source, false)?;
        let built = self
            .flags
            .with_session(|session| self.flags.build(session, Goal::Run))?;
        let program = runnable(&built.product.program)?;
        let mut command = Command::new(program);
        sspur_gen::run::tests::announce_compiler(command.args(self.arguments));
        Err(Failure::new(format!(
            "cannot run {}: {}",
            program.display(),
            command.exec()
        )))
    }
}

/// The path of a program that has a `main`.
pub fn runnable(program: &Program) -> Outcome<&OsStr> {
    match program {
        Program::At(program) => Ok(program),
        Program::None => Err(Failure::new("runtime error: no 'main' function")),
        Program::MainHasParameters => Err(Failure::new(
            "runtime error: 'main' must take no parameters",
        )),
    }
}

/// Moves the program's arguments in `sspur run ...` behind a `--`. They may be mixed with our flags
/// and may start with one dash, so clap could not tell them apart.
pub fn separate_program_arguments(words: &mut Vec<OsString>) {
    let mut rest = words.split_off(2).into_iter();
    let (mut has_file, mut theirs) = (false, Vec::new());
    while let Some(word) = rest.next() {
        let text = word.as_encoded_bytes();
        if text == b"--" {
            let names_source = rest
                .as_slice()
                .first()
                .is_some_and(|next| next.as_encoded_bytes().ends_with(b".ssp"));
            if !has_file && names_source {
                words.extend(
                    rest.next()
                        .map(|file| std::path::Path::new(".").join(file).into()),
                );
            }
            theirs.extend(rest.by_ref());
        } else if text.starts_with(b"--")
            || text == b"-o"
            || text == b"-e"
            || !has_file && text.starts_with(b"-")
        {
            let value = takes_value(&word).then(|| rest.next()).flatten();
            words.extend([word].into_iter().chain(value));
        } else if std::mem::replace(&mut has_file, true) {
            theirs.push(word);
        } else {
            words.push(word);
        }
    }
    if !theirs.is_empty() {
        words.push("--".into());
        words.append(&mut theirs);
    }
}

fn takes_value(flag: &OsStr) -> bool {
    let is_named = |argument: &clap::Arg| {
        argument
            .get_long()
            .is_some_and(|long| *flag == *format!("--{long}"))
            || argument
                .get_short()
                .is_some_and(|short| *flag == *format!("-{short}"))
    };
    let command = Run::augment_args(clap::Command::new("run"));
    command
        .get_arguments()
        .any(|argument| is_named(argument) && argument.get_action().takes_values())
}
