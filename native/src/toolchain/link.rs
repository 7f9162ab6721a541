//! The command that links a program: the linker's own line, which spares starting the driver.

use super::{Compiler, Environment, Libraries, Look, Settings, ToolchainError, Variables, lld};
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
    /// The program is a script or a launcher in front of the driver, and may read anything.
    pub is_launched: bool,
    /// The programs that the first one starts.
    pub helpers: Vec<PathBuf>,
    /// The start files and libraries that the command reads by itself.
    pub files: Vec<PathBuf>,
    /// The folders that the command names for `-l`, in order.
    pub search: Vec<PathBuf>,
    /// The folder that stands for `/`, in a toolchain that has a C library of its own.
    pub sysroot: Option<PathBuf>,
    pub variables: Variables,
    /// Why an lld that is installed is not used.
    pub against_lld: Option<String>,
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

    /// The linker, whether it is the program or is started by it.
    pub fn linker(&self) -> &Path {
        self.helpers
            .first()
            .map_or(self.program().as_ref(), PathBuf::as_path)
    }

    pub fn uses_lld(&self) -> bool {
        let name = self.linker().file_name().unwrap_or_default();
        name.to_string_lossy().contains("lld")
    }

    /// Where libraries that were installed by hand are. GNU ld looks there without being told.
    pub fn local_folders(&self) -> Vec<PathBuf> {
        let root = self.sysroot.as_deref().unwrap_or("/".as_ref());
        let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
        [&multiarch, "lib64", "lib"]
            .map(|folder| root.join("usr/local").join(folder))
            .into()
    }
}

/// A link line, and what the driver said on the way to it.
struct Probed {
    line: LinkLine,
    clang: Option<u32>,
    /// The plug-in that GNU ld needs for clang's link-time optimisation.
    plug_in: Option<PathBuf>,
}

const MOLD: &str = "ld.mold";

fn find_mold(environment: &Environment, settings: Settings, look: Look) -> Option<PathBuf> {
    settings
        .may_use_mold
        .then(|| environment.find(MOLD, look))?
}

impl Compiler {
    /// The linker that [`Compiler::link_line`] will most likely choose. It starts no process.
    pub fn likely_linker(&self, environment: &Environment, settings: Settings) -> Option<PathBuf> {
        let look: Look = &mut |path| path.exists();
        find_mold(environment, settings, look).or_else(|| lld::find(self, environment, look))
    }

    /// `trailing` are driver flags that come after the inputs, such as the runtime's libraries.
    pub fn link_line(
        &self,
        environment: &Environment,
        settings: Settings,
        trailing: &[&str],
        look: Look,
    ) -> Result<LinkLine, ToolchainError> {
        // With gcc or another root, the start files may be newer than mold, and only a link would tell.
        // A launcher may add flags that mold gets wrong, such as `--defsym` over a shared library's symbol.
        if find_mold(environment, settings, look).is_some()
            && let Ok(Probed {
                mut line,
                clang: Some(_),
                ..
            }) = self.probe_link(environment, settings, Some("-fuse-ld=mold"), trailing, look)
            && line.sysroot.is_none()
            && !line.is_launched
            && line.linker().ends_with(MOLD)
        {
            // Mold would otherwise leave a process running after it has written the program.
            line.words.extend(line.linker_argument("--no-fork"));
            return Ok(line);
        }
        let lld = lld::find(self, environment, look);
        let mut against_lld = None;
        if lld.is_some()
            && let Ok(Probed { line, clang, .. }) =
                self.probe_link(environment, settings, Some("-fuse-ld=lld"), trailing, look)
        {
            against_lld = lld::objection(clang, &line, environment);
            if against_lld.is_none() && line.uses_lld() {
                return Ok(line);
            }
        }
        let probed = self.probe_link(environment, settings, None, trailing, look)?;
        match probed.clang.zip(probed.plug_in) {
            Some((version, plug_in)) if !look(&plug_in) => {
                Err(ToolchainError::NoLinkerForLto(version))
            }
            _ => Ok(LinkLine {
                against_lld,
                ..probed.line
            }),
        }
    }

    fn probe_link(
        &self,
        environment: &Environment,
        settings: Settings,
        linker_flag: Option<&'static str>,
        trailing: &[&str],
        look: Look,
    ) -> Result<Probed, ToolchainError> {
        let probe = |is_clang, linker_flag: Option<&'static str>| {
            let mut flags = settings.flags(is_clang);
            flags.extend(linker_flag);
            flags.extend(["-Wl,--gc-sections", "-o", OUTPUT]);
            let arguments = self.arguments(&flags);
            let more = [&["-Xlinker", INPUTS], trailing].concat();
            let run = self.dry_run(environment, &arguments, &more)?;
            Ok((arguments, run))
        };
        let (mut arguments, mut run) =
            probe(true, linker_flag).or_else(|_: ToolchainError| probe(false, linker_flag))?;
        let is_gcc = (run.commands.last()).is_some_and(|command| command[0].ends_with("collect2"));
        // Gcc's link-time optimisation runs in a plug-in that its driver sets up, and lld lacks it.
        let needs_gcc = is_gcc && arguments.iter().any(|flag| flag.starts_with("-flto"));
        if needs_gcc {
            (arguments, run) = probe(false, None)?;
        }
        let command = run.commands.pop().unwrap_or_default();
        let linker = match command.first() {
            Some(_) if is_gcc => self.gcc_linker(&command, environment, look),
            Some(program) => environment.find(program, look),
            None => None,
        };
        let understood = [INPUTS, OUTPUT]
            .iter()
            .all(|word| command.iter().any(|other| other == word));
        // What a launcher adds to the command may change at any time, so it has to be run.
        let direct = (linker.as_ref()).filter(|_| understood && !needs_gcc && !run.is_launched);
        let (program, arguments, helpers, variables) = match direct {
            Some(linker) => (
                linker,
                linker_words(&command),
                Vec::new(),
                environment.needed_by(linker),
            ),
            None => {
                arguments.extend([&[INPUTS], trailing].concat().into_iter().map(String::from));
                let helpers = Vec::from_iter(linker.clone());
                let variables =
                    environment.needed_by_driver(&self.program, &helpers, run.is_launched);
                (&self.program, arguments, helpers, variables)
            }
        };
        let sysroot = command
            .iter()
            .rev()
            .find_map(|word| word.strip_prefix("--sysroot="));
        let sysroot = sysroot.and_then(|folder| Path::new(folder).canonicalize().ok());
        let (mut files, search) = files_read(&command, &sysroot, look);
        files.extend(run.configuration.files(look));
        let mut line = LinkLine {
            words: [vec![program.display().to_string()], arguments].concat(),
            through_driver: direct.is_none(),
            is_launched: run.is_launched,
            helpers,
            files,
            search,
            sysroot,
            variables,
            against_lld: None,
        };
        if line.uses_lld() {
            line.words.extend(line.linker_argument(lld::WRITE_PLAINLY));
        }
        let plug_in = command.iter().skip_while(|word| *word != "-plugin").nth(1);
        Ok(Probed {
            line,
            clang: run.clang,
            plug_in: plug_in.map(PathBuf::from),
        })
    }

    /// The linker that gcc's `collect2` would start.
    fn gcc_linker(
        &self,
        command: &[String],
        environment: &Environment,
        look: Look,
    ) -> Option<PathBuf> {
        let name = match command
            .iter()
            .rev()
            .find_map(|word| word.strip_prefix("-fuse-ld="))
        {
            Some("lld") => return lld::find(self, environment, look),
            Some(flavour) => format!("ld.{flavour}"),
            None => "ld".into(),
        };
        let answer = environment
            .probe(&self.program)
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
fn files_read(
    command: &[String],
    sysroot: &Option<PathBuf>,
    look: Look,
) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let words = command.get(1..).unwrap_or_default();
    let folder = |(position, word): (usize, &String)| match word.strip_prefix("-L")? {
        "" => words.get(position + 1).map(PathBuf::from),
        joined => Some(joined.into()),
    };
    let search: Vec<PathBuf> = words.iter().enumerate().filter_map(folder).collect();
    let mut libraries = Libraries::new(search.clone()).under(sysroot.clone());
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
