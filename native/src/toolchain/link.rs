//! The command that links a program: the linker's own line, which spares starting the driver.

use super::{Compiler, Environment, Libraries, Look, Settings, ToolchainError};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Words that stand for the inputs and the output in a probe.
const INPUTS: &str = "sspur-probe-inputs";
const OUTPUT: &str = "sspur-probe-output";
/// The linker's flags that are joined to the name of a file that it reads.
const READING_FLAGS: &[&str] = &[
    "@",
    "-T",
    "--script=",
    "--version-script=",
    "--dynamic-list=",
    "--export-dynamic-symbol-list=",
    "--retain-symbols-file=",
    "--just-symbols=",
    "--symbol-ordering-file=",
    "--call-graph-ordering-file=",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinkLine {
    words: Vec<String>,
    /// Whether the program is the compiler driver, which wants linker flags wrapped.
    pub through_driver: bool,
    /// The programs that the first one starts.
    pub helpers: Vec<PathBuf>,
    /// The start files and libraries that the command reads by itself.
    pub files: Vec<PathBuf>,
    /// Where `-l` looks, in order.
    pub search: Vec<PathBuf>,
}

impl LinkLine {
    /// `inputs` are objects, archives, response files, and `-L` and `-l` flags.
    pub fn command(&self, inputs: &[String], output: &str) -> Vec<String> {
        let expand = |word: &String| match word.as_str() {
            INPUTS => inputs.to_vec(),
            OUTPUT => vec![output.into()],
            _ => vec![word.clone()],
        };
        self.words.iter().flat_map(expand).collect()
    }

    /// The words that pass one argument to the linker itself, for use among the inputs.
    pub fn linker_argument(&self, argument: &str) -> Vec<String> {
        let wrapper = self.through_driver.then_some("-Xlinker");
        wrapper
            .into_iter()
            .chain([argument])
            .map(String::from)
            .collect()
    }

    pub fn program(&self) -> &str {
        &self.words[0]
    }
}

impl Compiler {
    /// `trailing` are driver flags that come after the inputs, such as the runtime's libraries.
    pub fn link_line(
        &self,
        environment: &Environment,
        settings: Settings,
        trailing: &[&str],
        look: Look,
    ) -> Result<LinkLine, ToolchainError> {
        let lld = self.find_lld(environment, look);
        let probe = |is_clang, use_lld: bool| {
            let mut flags = settings.flags(is_clang);
            flags.extend(use_lld.then_some("-fuse-ld=lld"));
            flags.extend(["-Wl,--gc-sections", "-o", OUTPUT]);
            let arguments = self.arguments(&flags);
            let commands = self.dry_run(&arguments, &[&["-Xlinker", INPUTS], trailing].concat())?;
            Ok((
                arguments,
                commands.into_iter().next_back().unwrap_or_default(),
            ))
        };
        let is_gcc = |command: &[String]| {
            command
                .first()
                .is_some_and(|program| program.ends_with("collect2"))
        };
        let (mut arguments, mut command) =
            probe(true, lld.is_some()).or_else(|_: ToolchainError| probe(false, false))?;
        // Gcc's link-time optimisation runs in a plug-in that its driver sets up, and lld lacks it.
        let needs_gcc = is_gcc(&command) && arguments.iter().any(|flag| flag.starts_with("-flto"));
        if needs_gcc {
            (arguments, command) = probe(false, false)?;
        }
        let linker = match command.first() {
            Some(_) if is_gcc(&command) => self.gcc_linker(&command, lld, environment, look),
            Some(program) => environment.find(program, look),
            None => None,
        };
        let (files, search) = files_read(&command, look);
        let understood = [INPUTS, OUTPUT]
            .iter()
            .all(|word| command.iter().any(|other| other == word));
        match linker {
            Some(linker) if understood && !needs_gcc => {
                let words = [linker.display().to_string()]
                    .into_iter()
                    .chain(linker_words(&command))
                    .collect();
                Ok(LinkLine {
                    words,
                    through_driver: false,
                    helpers: Vec::new(),
                    files,
                    search,
                })
            }
            linker => {
                let rest = [INPUTS]
                    .into_iter()
                    .chain(trailing.iter().copied())
                    .map(String::from);
                let words = [self.program.display().to_string()]
                    .into_iter()
                    .chain(arguments)
                    .chain(rest)
                    .collect();
                Ok(LinkLine {
                    words,
                    through_driver: true,
                    helpers: linker.into_iter().collect(),
                    files,
                    search,
                })
            }
        }
    }

    fn find_lld(&self, environment: &Environment, look: Look) -> Option<PathBuf> {
        let beside = self.program.canonicalize().ok()?.with_file_name("ld.lld");
        environment
            .find("ld.lld", look)
            .or_else(|| environment.find(beside.to_str()?, look))
    }

    /// The linker that gcc's `collect2` would start.
    fn gcc_linker(
        &self,
        command: &[String],
        lld: Option<PathBuf>,
        environment: &Environment,
        look: Look,
    ) -> Option<PathBuf> {
        let name = match command
            .iter()
            .rev()
            .find_map(|word| word.strip_prefix("-fuse-ld="))
        {
            Some("lld") => return lld,
            Some(flavour) => format!("ld.{flavour}"),
            None => "ld".into(),
        };
        let mut ask = std::process::Command::new(&self.program);
        let answer = ask
            .args(&self.words)
            .arg(format!("-print-prog-name={name}"))
            .output()
            .ok()?;
        environment.find(String::from_utf8_lossy(&answer.stdout).trim(), look)
    }
}

/// The arguments of a link command, less those that only gcc's `collect2` understands or needs.
fn linker_words(command: &[String]) -> Vec<String> {
    if !command[0].ends_with("collect2") {
        return command[1..].to_vec();
    }
    let mut kept = Vec::new();
    let mut words = command[1..].iter();
    while let Some(word) = words.next() {
        if word == "-plugin" {
            words.next();
        } else if !word.starts_with("-plugin-opt=") && !word.starts_with("-fuse-ld=") {
            kept.push(word.clone());
        }
    }
    kept
}

/// The files that a link command names or finds through `-l`, and the folders that it searches.
fn files_read(command: &[String], look: Look) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let words = command.get(1..).unwrap_or_default();
    let folder = |(position, word): (usize, &String)| match word.strip_prefix("-L")? {
        "" => words.get(position + 1).map(PathBuf::from),
        joined => Some(joined.into()),
    };
    let search: Vec<PathBuf> = words.iter().enumerate().filter_map(folder).collect();
    let mut libraries = Libraries::new(search.clone());
    if words.iter().any(|word| word == "-static") {
        libraries.only_archives();
    }
    let mut files = Vec::new();
    for word in words {
        let joined = READING_FLAGS
            .iter()
            .find_map(|flag| word.strip_prefix(flag));
        let word = joined.unwrap_or(word);
        if let Some(name) = word.strip_prefix("-l") {
            files.extend(
                libraries
                    .find(name, look)
                    .into_iter()
                    .flat_map(|library| library.files),
            );
        } else if word.starts_with('/') && look(Path::new(word)) && Path::new(word).is_file() {
            files.push(word.into());
        }
    }
    files.sort();
    files.dedup();
    (files, search)
}
