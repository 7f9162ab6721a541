//! Runs a command line as `sh -c` would. Like GNU Make, it saves the shell's start when it can.

use crate::folder::Stamp;
use crate::process::Attempt;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::NamedTempFile;

/// Linux refuses a longer argument.
const LONGEST_ARGUMENT: usize = (128 << 10) - 1;

/// Words that a shell handles itself, even where a program has the same name.
const OWN_WORDS: &str = ". : alias bg break case cd command continue do done echo elif else esac \
    eval exec exit export false fc fg fi for getopts hash if jobs kill local printf pwd read \
    readonly return set shift source test then time times trap true type ulimit umask unalias \
    unset until wait while";

/// Our `PWD`, if it leads to the current folder. After `-C` it does not.
pub fn inherited_pwd() -> Option<PathBuf> {
    let inherited = PathBuf::from(std::env::var_os("PWD")?);
    let leads_here = inherited.is_absolute() && Stamp::of(&inherited) == Stamp::of(Path::new("."));
    leads_here.then_some(inherited)
}

/// What a shell would set `PWD` to, if it would change it.
static NEW_PWD: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    std::env::current_dir()
        .ok()
        .filter(|_| inherited_pwd().is_none())
});

/// Runs a command to its end.
pub type Start<'a> = dyn FnMut(Command) -> io::Result<Attempt> + 'a;

/// A file that holds the line, if that is too long to be the shell's argument.
pub fn script_for(line: &[u8]) -> io::Result<Option<NamedTempFile>> {
    if line.len() <= LONGEST_ARGUMENT {
        return Ok(None);
    }
    let mut script = NamedTempFile::with_prefix("sspur-command-")?;
    script.write_all(line)?;
    Ok(Some(script))
}

/// `script` is from [`script_for`].
pub fn run(line: &[u8], script: Option<&Path>, start: &mut Start) -> io::Result<Attempt> {
    if let Some((program, arguments)) = plain_words(line).as_deref().and_then(<[_]>::split_first) {
        let mut command = Command::new(program);
        command.args(arguments);
        command.envs(NEW_PWD.iter().map(|folder| ("PWD", folder)));
        // If it does not start, the shell runs it as a script or says what is wrong.
        if let Ok(attempt) = start(command) {
            return Ok(attempt);
        }
    }
    let mut command = Command::new("/bin/sh");
    match script {
        Some(script) => command.arg(script),
        None => command.arg("-c").arg(OsStr::from_bytes(line)),
    };
    start(command)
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
