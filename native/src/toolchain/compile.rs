//! The command that compiles a unit: clang's own `-cc1` line where that is possible, since it
//! takes many files in one process, and otherwise the driver.

use super::{Compiler, Environment, Look, ToolchainError, Variables};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What generated C needs of any compiler. Results must not depend on the optimiser, and objects
/// have a section per function so that the link can drop what is unused. Profilers find callers
/// through frame pointers.
const FLAGS: &[&str] = &[
    "-fPIC",
    "-fvisibility=hidden",
    "-ffunction-sections",
    "-fdata-sections",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-fno-builtin",
    "-fno-stack-protector",
    "-fno-omit-frame-pointer",
    "-w",
];
/// What a `-cc1` command calls each of its files, and how to have the driver do the same.
const MAIN_FILE_NAME: &str = "unit.c";
const SAME_FILE_NAME: [&str; 4] = ["-Xclang", "-main-file-name", "-Xclang", MAIN_FILE_NAME];
/// Work of clang's that checked code seldom gains from: a loop with an overflow test in it is not
/// vectorised, and every variable lives as long as its function. `--O3` keeps it.
const QUICKER: &[&str] = &[
    "-fno-unroll-loops",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-Xclang",
    "-disable-lifetime-markers",
];
/// These versions of clang repeat a pass until it changes nothing. Later ones run it once, as this asks.
const REPEATING: std::ops::RangeInclusive<u32> = 13..=16;
const ONE_ROUND: [&str; 2] = ["-mllvm", "-instcombine-max-iterations=1"];
const PROBE_OUTPUT: &str = "sspur-probe.o";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Optimisation {
    #[default]
    Standard,
    Hard,
    Debug,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lto {
    #[default]
    Off,
    Thin,
    Full,
}

/// How to compile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub optimisation: Optimisation,
    pub lto: Lto,
    /// Keeps a frame for every call, so that a backtrace can name it.
    pub keep_frames: bool,
    /// Mold starts sooner than lld, but cannot read the script of an order list.
    pub may_use_mold: bool,
    /// A script or launcher in front of the compiler is not to be observed.
    pub is_unobserved: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompileLine {
    /// The program and its flags, without input or output.
    pub prefix: Vec<String>,
    /// Whether the prefix takes many `.c` files, and writes each one's `.o` beside it.
    pub batches: bool,
    /// The programs that the first one starts, such as `cc1` and `as`.
    pub helpers: Vec<PathBuf>,
    /// The driver's configuration, and the files that the user's flags name, such as a profile or a header.
    pub files: Vec<String>,
    pub variables: Variables,
    pub is_clang: bool,
    /// The program is a script or a launcher in front of the driver, and may read anything.
    pub is_launched: bool,
    /// The driver and flags that, given `-c SOURCE -o OBJECT`, make the same object as the prefix.
    pub driver: Vec<String>,
}

impl CompileLine {
    /// A driver command that makes the same object as the prefix.
    pub fn through_driver<'a>(&'a self, source: &'a str, object: &'a str) -> Vec<&'a str> {
        let driver = self.driver.iter().map(String::as_str);
        driver.chain(["-c", source, "-o", object]).collect()
    }

    /// The driver's flags for C that a person wrote, which gains from warnings and the whole optimiser.
    pub fn for_written_c(&self) -> Vec<&str> {
        let mut flags: Vec<_> = self.driver[1..].iter().map(String::as_str).collect();
        for run in [
            QUICKER,
            &ONE_ROUND,
            &SAME_FILE_NAME,
            &["-fno-builtin"],
            &["-fno-stack-protector"],
            &["-w"],
        ] {
            if let Some(at) = flags.windows(run.len()).position(|words| words == run) {
                flags.drain(at..at + run.len());
            }
        }
        flags
    }

    /// What follows the prefix. `object` must be `source` with the extension `.o`.
    pub fn file_arguments<'a>(&self, source: &'a str, object: &'a str) -> Vec<&'a str> {
        if self.batches {
            vec![source]
        } else {
            vec!["-c", source, "-o", object]
        }
    }
}

impl Settings {
    pub(super) fn flags(self, is_clang: bool) -> Vec<&'static str> {
        let mut flags = match self.optimisation {
            Optimisation::Standard if is_clang => [&["-O2"], QUICKER].concat(),
            Optimisation::Standard => vec!["-O2"],
            Optimisation::Hard => vec!["-O3"],
            Optimisation::Debug => vec!["-O0", "-g"],
        };
        match self.lto {
            Lto::Off => {}
            Lto::Thin if is_clang => flags.push("-flto=thin"),
            Lto::Thin | Lto::Full => flags.push("-flto"),
        }
        if self.keep_frames {
            flags.extend(["-fno-inline", "-fno-optimize-sibling-calls"]);
        }
        flags
    }
}

impl Compiler {
    pub fn compile_line(
        &self,
        environment: &Environment,
        settings: Settings,
        look: Look,
    ) -> Result<CompileLine, ToolchainError> {
        let probe = |is_clang| {
            let mut flags = [&settings.flags(is_clang), FLAGS].concat();
            // These keep the folder and a random number out of the object.
            flags.push(if is_clang {
                "-ffile-compilation-dir=."
            } else {
                "-frandom-seed=0"
            });
            let arguments = self.arguments(&flags);
            let run = self.dry_run(
                environment,
                &arguments,
                &["-c", "-x", "c", "/dev/null", "-o", PROBE_OUTPUT],
            )?;
            Ok((arguments, run))
        };
        let (mut arguments, mut run) = probe(true).or_else(|_: ToolchainError| probe(false))?;
        if settings.optimisation == Optimisation::Standard
            && run.clang.is_some_and(|major| REPEATING.contains(&major))
            && !arguments.iter().any(|word| word == "-mllvm")
        {
            for words in run.commands.first_mut().into_iter().chain([&mut arguments]) {
                words.extend(ONE_ROUND.map(String::from));
            }
        }
        let commands = &run.commands;
        let is_clang = commands
            .iter()
            .any(|command| command.get(1).is_some_and(|word| word == "-cc1"));
        let driver: Vec<String> = [self.program.display().to_string()]
            .into_iter()
            .chain(arguments)
            .collect();
        let mut files = self.files_in_flags(look);
        for file in run.configuration.files(look) {
            let file = file.display().to_string();
            files.extend((!files.contains(&file)).then_some(file));
        }
        // A wrapper or launcher is there to be run, so only clang itself is asked to skip its driver.
        if let [command] = &commands[..]
            && !run.is_launched
            && let Some(prefix) = batch_prefix(command)
        {
            return Ok(CompileLine {
                prefix,
                batches: true,
                helpers: Vec::new(),
                variables: environment.needed_by(&self.program),
                files,
                is_clang,
                is_launched: false,
                driver: [driver, SAME_FILE_NAME.map(String::from).into()].concat(),
            });
        }
        let helpers: Vec<_> = commands
            .iter()
            .filter_map(|command| environment.find(&command[0], look))
            .collect();
        Ok(CompileLine {
            prefix: driver.clone(),
            driver,
            batches: false,
            files,
            variables: environment.needed_by_driver(&self.program, &helpers, run.is_launched),
            helpers,
            is_clang,
            is_launched: run.is_launched,
        })
    }

    /// The Make rule that lists what the user's flags have the preprocessor read. Generated C
    /// includes nothing by itself, so an empty file reads the same headers as any unit.
    /// Its paths are from the root folder, and it is empty if the preprocessor fails.
    /// There is none if no header can be read, or if the compiles are observed.
    pub fn included_by_flags(
        &self,
        environment: &Environment,
        line: &CompileLine,
    ) -> Option<Vec<u8>> {
        if self.words.is_empty() && self.cflags.is_empty() && line.files.is_empty()
            || line.is_launched
        {
            return None;
        }
        let output = environment
            .probe(&self.program)
            .args(&line.driver[1..])
            .args(["-M", "-MF", "-", "-o", "/dev/null", "-x", "c", "/dev/null"])
            .current_dir("/")
            .output();
        let output = output.ok().filter(|output| output.status.success());
        Some(output.map_or(Vec::new(), |output| output.stdout))
    }

    fn files_in_flags(&self, look: Look) -> Vec<String> {
        let flags = self.words.iter().chain(&self.cflags);
        let paths = flags
            .filter_map(|flag| flag.rsplit(['=', '@']).next())
            .filter(|path| path.starts_with('/'));
        paths
            .filter(|path| look(Path::new(path)) && Path::new(path).is_file())
            .map(String::from)
            .collect()
    }
}

/// A `-cc1` command without what is particular to one file, unless it writes more than an object.
fn batch_prefix(command: &[String]) -> Option<Vec<String>> {
    let mut prefix = Vec::new();
    let mut words = command.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word {
            // Without `-disable-free`, one file's memory is returned before the next is read.
            "-disable-free" | "/dev/null" => {}
            "-o" => drop(words.next()),
            "-main-file-name" => {
                words.next();
                prefix.extend([word, MAIN_FILE_NAME]);
            }
            _ => prefix.push(word),
        }
    }
    let names_output = prefix.iter().any(|word| word.contains("sspur-probe"));
    (prefix.get(1) == Some(&"-cc1") && prefix.contains(&"-emit-obj") && !names_output)
        .then(|| prefix.into_iter().map(String::from).collect())
}
