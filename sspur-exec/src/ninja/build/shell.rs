//! Runs a command line as `sh -c` would. Like GNU Make, it saves the shell's start when it can.

use crate::folder::Stamp;
use crate::process::{Attempt, Runner};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Words that a shell handles itself, even where a program has the same name.
const OWN_WORDS: &str = ". : alias bg break case cd command continue do done echo elif else esac \
    eval exec exit export false fc fg fi for getopts hash if jobs kill local printf pwd read \
    readonly return set shift source test then time times trap true type ulimit umask unalias \
    unset until wait while";

/// What a shell would set `PWD` to, if ours does not lead to the current folder, as after `-C`.
static NEW_PWD: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let inherited = std::env::var_os("PWD").map(PathBuf::from);
    let inherited = inherited.filter(|path| path.is_absolute());
    let leads_here = inherited.is_some_and(|path| Stamp::of(&path) == Stamp::of(Path::new(".")));
    std::env::current_dir().ok().filter(|_| !leads_here)
});

pub fn run(line: &[u8], runner: &Runner, console: bool) -> io::Result<Attempt> {
    if let Some((program, arguments)) = plain_words(line).as_deref().and_then(<[_]>::split_first) {
        let mut command = Command::new(program);
        command.args(arguments);
        command.envs(NEW_PWD.iter().map(|folder| ("PWD", folder)));
        // If it does not start, the shell runs it as a script or says what is wrong.
        if let Ok(attempt) = runner.run(command, console) {
            return Ok(attempt);
        }
    }
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(OsStr::from_bytes(line));
    runner.run(command, console)
}

/// The words of a line in which a shell would do nothing but split them and start a program.
fn plain_words(line: &[u8]) -> Option<Vec<&str>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" _+-./,:=@%".contains(byte);
    let line = str::from_utf8(line)
        .ok()
        .filter(|_| line.iter().all(is_plain))?;
    let words: Vec<_> = line.split_ascii_whitespace().collect();
    let program = *words.first()?;
    let is_own = program.contains('=') || OWN_WORDS.split(' ').any(|word| word == program);
    (!is_own).then_some(words)
}
