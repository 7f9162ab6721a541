//! Asks gcc or clang which programs it starts, for a graph that does not say.

use sspur_graph::Text;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// What in a command decides which programs a compiler driver starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub(crate) struct Choices<'a> {
    /// The folders and name prefixes of `-B`, in order.
    prefixes: Vec<&'a str>,
    linker: Option<&'a str>,
    lto: bool,
    compiler_path: Option<&'a str>,
    exec_prefix: Option<&'a str>,
}

impl<'a> Choices<'a> {
    /// `None` for clang's own `-cc1`, which starts nothing.
    pub fn of(node: &'a sspur_graph::Node) -> Option<Self> {
        let variable = |name: &str| node.env.get(name).map(Text::as_str);
        let mut choices = Self {
            compiler_path: variable("COMPILER_PATH"),
            exec_prefix: variable("GCC_EXEC_PREFIX"),
            ..Self::default()
        };
        let mut words = node.command.iter().skip(1).map(Text::as_str);
        while let Some(word) = words.next() {
            if word == "-cc1" {
                return None;
            } else if word == "-B" {
                choices.prefixes.extend(words.next());
            } else if let Some(prefix) = word.strip_prefix("-B") {
                choices.prefixes.push(prefix);
            } else if let Some(linker) = word.strip_prefix("-fuse-ld=") {
                choices.linker = Some(linker);
            }
            choices.lto |= word.starts_with("-flto");
        }
        Some(choices)
    }

    /// The names of the programs that `program` may start; none unless it is named as a driver is.
    pub fn parts_of(&self, program: &Path) -> Vec<String> {
        const DRIVERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];
        if !DRIVERS.contains(&plain_name(program)) {
            return Vec::new();
        }
        let real = program.canonicalize().unwrap_or_default();
        let parts: &[&str] = match (plain_name(&real).starts_with("clang"), self.lto) {
            (true, _) => &["as"],
            (false, false) => &["cc1", "cc1plus", "as", "collect2"],
            (false, true) => &["cc1", "cc1plus", "as", "collect2", "lto1"],
        };
        let linker = match self.linker {
            Some(path) if path.contains('/') => path.into(),
            Some(flavour) => format!("ld.{flavour}"),
            None => "ld".into(),
        };
        let parts = parts.iter().map(|part| part.to_string());
        parts.chain([linker]).collect()
    }

    /// The places of the user's choosing at which a new `part` would take over.
    pub fn places(&self, part: &str) -> Vec<String> {
        let folders = self.compiler_path.iter().flat_map(|list| list.split(':'));
        let prefixes = self.prefixes.iter().copied().chain(folders);
        prefixes
            .filter(|prefix| !prefix.is_empty())
            .flat_map(|prefix| [format!("{prefix}{part}"), format!("{prefix}/{part}")])
            .collect()
    }

    /// The path of `part`, or its bare name if the driver leaves that to `PATH`.
    pub fn ask(&self, mut driver: Command, part: &str) -> Option<OsString> {
        driver
            .args(self.prefixes.iter().map(|prefix| format!("-B{prefix}")))
            .arg(format!("-print-prog-name={part}"))
            .envs(self.compiler_path.map(|value| ("COMPILER_PATH", value)))
            .envs(self.exec_prefix.map(|value| ("GCC_EXEC_PREFIX", value)))
            .stdin(Stdio::null());
        let answer = driver.output().ok()?;
        let path = answer.stdout.strip_suffix(b"\n")?;
        answer
            .status
            .success()
            .then(|| OsString::from_vec(path.into()))
    }
}

/// `gcc` for `/usr/bin/x86_64-linux-gnu-gcc-12`.
fn plain_name(program: &Path) -> &str {
    let name = program.file_name().and_then(|name| name.to_str());
    let mut pieces = name.unwrap_or_default().rsplit('-');
    pieces
        .find(|piece| !piece.starts_with(|first: char| first.is_ascii_digit()))
        .unwrap_or_default()
}
