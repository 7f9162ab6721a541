//! What a command line says, together with the shell scripts that it names: its words and its variables.

use super::environment::Environment;
use crate::footprint::is_among;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

const LONGEST_SCRIPT: u64 = 1 << 20;
/// After one of these, the next word that is no option or assignment is a program or a script.
const BEFORE_PROGRAM: &str = "; ! { if then else elif do while until exec command . source \
    env nice ccache sh dash bash";
/// Variables to which the shell itself gives a value that no key can hold.
const VOLATILE: &str = "RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME HOSTNAME UID EUID";

#[derive(Default)]
pub struct Words {
    pub all: Vec<String>,
    /// Those that stand where a program does.
    pub programs: BTreeSet<String>,
    pub variables: BTreeSet<String>,
    /// The file names of the scripts that were read.
    pub scripts: BTreeSet<String>,
    /// The command starts with this script in Python or Perl.
    pub foreign_script: Option<String>,
}

/// The names that follow `$` or `${`, and the one for which `~` stands.
pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    let has_tilde = text.starts_with('~')
        || [" ~", "\t~", "\n~", "=~", ":~"]
            .iter()
            .any(|start| text.contains(start));
    let names = text.split('$').skip(1).filter_map(|rest| {
        let rest = rest.trim_start_matches(['{', '#', '!']);
        let mut names = rest.split(|next: char| !next.is_ascii_alphanumeric() && next != '_');
        (names.next()).filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()))
    });
    names.chain(has_tilde.then_some("HOME"))
}

pub fn read(path: &Path) -> Option<String> {
    let mut text = Vec::new();
    let file = File::open(path).ok()?;
    file.take(LONGEST_SCRIPT).read_to_end(&mut text).ok()?;
    Some(String::from_utf8_lossy(&text).into())
}

impl Words {
    fn add(&mut self, text: &str) {
        self.variables.extend(variables(text).map(String::from));
        let text = text.replace("\\\n", " ");
        for line in text.lines() {
            // Quoting is kept for paths with spaces. An operator inside quotes splits a word in vain.
            let line = line.replace([';', '&', '|', '(', ')', '`'], " ; ");
            let mut expects_program = true;
            for word in shlex::Shlex::new(&line) {
                let name = word.rsplit('/').next().unwrap_or_default();
                let is_prefix = BEFORE_PROGRAM.split(' ').any(|prefix| prefix == name);
                let is_setting = word.starts_with('-') || word.contains('=');
                if expects_program && !is_setting && word != ";" {
                    self.programs.insert(word.clone());
                    expects_program = is_prefix;
                }
                expects_program |= word == ";";
                self.all.push(word);
            }
        }
    }

    /// A variable that differs from run to run or from machine to machine.
    pub fn volatile_variable(&self) -> Option<&'static str> {
        (VOLATILE.split(' ')).find(|&name| self.variables.contains(name))
    }
}

/// Remembers, for one build, the script that a word names.
#[derive(Default)]
pub struct Scripts(Mutex<FxHashMap<String, Option<Arc<Script>>>>);

struct Script {
    /// Its file name, with links resolved.
    name: String,
    text: String,
}

impl Script {
    fn is_foreign(&self) -> bool {
        let line = self
            .text
            .lines()
            .next()
            .and_then(|it| it.strip_prefix("#!"));
        let mut names = line.into_iter().flat_map(|line| line.split([' ', '/']));
        names
            .next_back()
            .is_some_and(|last| is_among(last, "python perl"))
    }
}

impl Scripts {
    /// Reads a command line, and the scripts that it or they run by a plain name or path. One that is
    /// missed shows when the command is observed.
    pub fn words(&self, line: &str, environment: &Environment) -> Words {
        let (mut words, mut visited) = (Words::default(), BTreeSet::new());
        words.add(line);
        while let Some(program) = words.programs.difference(&visited).next().cloned() {
            if let Some(script) = self.named(&program, environment) {
                if script.is_foreign() && words.all.first() == Some(&program) {
                    words.foreign_script = Some(script.name.clone());
                    break;
                }
                words.add(&script.text);
                words.scripts.insert(script.name.clone());
            }
            visited.insert(program);
        }
        words
    }

    fn named(&self, word: &str, environment: &Environment) -> Option<Arc<Script>> {
        let load = || {
            let on_path = (environment.search_path()).filter(|_| !word.contains('/'));
            let places = on_path.map(|folder| folder.join(word));
            let path = places
                .chain([PathBuf::from(word)])
                .find(|path| path.is_file())?;
            let mut start = [0; 4];
            File::open(&path).ok()?.read_exact(&mut start).ok()?;
            let text = (start != *b"\x7fELF").then(|| read(&path))??;
            let name = path
                .canonicalize()
                .ok()?
                .file_name()?
                .to_string_lossy()
                .into();
            Some(Arc::new(Script { name, text }))
        };
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(word.into()).or_insert_with(load).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_are_found_behind_assignments_launchers_and_operators() {
        let mut words = Words::default();
        words.add(
            r#": && A=1 env -i "/my tools/cc" $B -o make ${C:-x} $1;sh -e post.sh $(which ld)"#,
        );
        let programs = ["/my tools/cc", ":", "env", "post.sh", "sh", "which"];
        assert!(words.programs.iter().eq(programs), "{:?}", words.programs);
        assert!(
            words.variables.iter().eq(["B", "C"]),
            "{:?}",
            words.variables
        );
    }
}
