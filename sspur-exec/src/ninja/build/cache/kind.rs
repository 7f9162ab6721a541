//! Which steps may be restored.
//!
//! A program can read the clock, its variables and the machine's name without a call that observing
//! sees. So a step is restored only if every program that it ran is known to use none of them, apart
//! from the variables in the key.

use super::scripts::Words;
use crate::footprint::{COMPILERS, Findings, is_among};
use crate::ninja::build::job::Job;

const ARCHIVERS: &str = "ar ranlib";
const BINUTILS: &str = "objcopy objdump strip size nm readelf dwp dsymutil scan-deps";
/// What compile and link lines run besides.
const UTILITIES: &str = "ccache sh dash bash env nice rm mv cp ln mkdir touch chmod cat echo printf \
    true false test [ expr dirname basename readlink realpath sed grep tr cut head tail tee wc cmp \
    dd truncate od xxd mktemp cksum md5sum sha1sum sha256sum";
/// A build that one of these starts can use the cache only if nothing observes it already, and
/// `sudo` does not work when it is observed.
const NEVER_OBSERVED: &str = "make gmake ninja sspur-exec sspur cargo ctest sudo doas pkexec su";
/// What `cmake -E` does that depends on times or variables.
const UNSAFE_CMAKE_COMMANDS: [&str; 4] = ["tar", "time", "environment", "__run_co_compile"];

fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Whether a step that is restored may have run a program of this name.
pub fn is_known_tool(name: &str) -> bool {
    let is_utility = UTILITIES.split(' ').any(|utility| utility == name);
    is_utility
        || [COMPILERS, ARCHIVERS, BINUTILS]
            .iter()
            .any(|names| is_among(name, names))
}

/// Why a step runs without being observed, if it does.
pub fn refusal(job: &Job, words: &Words) -> Option<String> {
    if job.is_generator {
        return Some("it is a generator".into());
    } else if job.console {
        return Some("it uses the console".into());
    } else if let Some(name) = &words.foreign_script {
        return Some(may_use_anything(name));
    }
    let mut programs = words.programs.iter().map(|word| file_name(word));
    if let Some(name) = programs.find(|name| NEVER_OBSERVED.split(' ').any(|other| other == *name))
    {
        return Some(format!("it runs `{name}`"));
    }
    words
        .programs
        .iter()
        .filter(|word| file_name(word) == "cmake")
        .find_map(|program| {
            let mut uses = words.all.windows(3).filter(|three| three[0] == *program);
            let is_plain = |three: &[String]| {
                three[1] == "-E" && !UNSAFE_CMAKE_COMMANDS.contains(&three[2].as_str())
            };
            (!uses.all(is_plain)).then(|| "it runs CMake for more than a file operation".into())
        })
}

/// Why what a command ran keeps its result out of the cache, if it does.
pub fn objection(findings: &Findings, words: &Words, outputs: &[&str]) -> Option<String> {
    let builds = |name: &str| is_among(name, COMPILERS) || is_among(name, ARCHIVERS);
    if !findings.programs.iter().any(|name| builds(name)) {
        return Some("it does not compile, assemble, archive or link".into());
    }
    // The key does not say where on the `PATH` any other script would be found.
    let is_script = |name: &str| {
        words.scripts.contains(name) && findings.scripts.iter().any(|path| path.ends_with(name))
    };
    let is_checked_cmake =
        |name: &str| name == "cmake" && words.programs.iter().any(|word| file_name(word) == name);
    let is_own = |name: &str| outputs.iter().any(|path| file_name(path) == name);
    let is_known = |name: &str| is_known_tool(name) || is_script(name) || is_checked_cmake(name);
    let unknown = (findings.programs.iter()).find(|name| !is_known(name) || is_own(name))?;
    Some(may_use_anything(unknown))
}

fn may_use_anything(program: &str) -> String {
    format!("it runs `{program}`, which may use the time or any variable")
}
