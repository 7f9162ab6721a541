//! The variables that can affect a compile or a link.

use super::kind::is_known_tool;
use super::scripts::Words;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Those that the manuals of gcc, clang, the linkers, the loader and the shells name. docs/ninja.md
/// has the same list.
const KEYED: &str = "CPATH *_INCLUDE_PATH LIBRARY_PATH COMPILER_PATH INCLUDE LIB CL _CL_ SDKROOT \
    *_DEPLOYMENT_TARGET GCC_* COLLECT_* CCC_* CC_PRINT_* CLANG_* RC_DEBUG_* LLD_* MOLD_* LD_* \
    LDEMULATION GNUTARGET NASMENV NIX_* DEPENDENCIES_OUTPUT SUNPRO_DEPENDENCIES SOURCE_DATE_EPOCH \
    ZERO_AR_DATE LANG LANGUAGE LC_* POSIXLY_CORRECT BASH_ENV CCACHE_CC CCACHE_COMPILER CCACHE_PATH";

fn is_keyed(name: &str) -> bool {
    KEYED
        .split(' ')
        .any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == pattern,
        })
}

/// A folder of `PATH`.
struct SearchFolder {
    path: PathBuf,
    /// The names in it, or `None` if it bears on every step.
    names: Option<FxHashSet<OsString>>,
}

impl SearchFolder {
    fn new(path: PathBuf, build: &Path) -> Self {
        let entries = fs::read_dir(&path).into_iter().flatten().flatten();
        let unless_tool =
            |name: OsString| (!is_known_tool(&name.to_string_lossy())).then_some(name);
        let names: Option<_> = entries
            .map(|entry| unless_tool(entry.file_name()))
            .collect();
        // The build may yet put a program there.
        let names = names.filter(|_| path.is_absolute() && !path.starts_with(build));
        Self { path, names }
    }
}

pub struct Environment {
    values: BTreeMap<String, OsString>,
    keyed: Vec<String>,
    search: Vec<SearchFolder>,
    /// Where ccache keeps its results and settings.
    pub launcher_folders: Vec<PathBuf>,
    /// The lines of those settings by which it chooses the compiler.
    launcher_settings: String,
}

impl Environment {
    pub fn current(build: &Path) -> Self {
        let values = env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value));
        let values: BTreeMap<String, _> = values.collect();
        let search = values.get("PATH").into_iter().flat_map(env::split_paths);
        let places = [
            ("CCACHE_DIR", ""),
            ("CCACHE_TEMPDIR", ""),
            ("HOME", ".ccache"),
            ("HOME", ".cache/ccache"),
            ("HOME", ".config/ccache"),
            ("XDG_CACHE_HOME", "ccache"),
            ("XDG_CONFIG_HOME", "ccache"),
            ("XDG_RUNTIME_DIR", "ccache-tmp"),
        ];
        let place = |(name, rest)| Some(Path::new(values.get(name)?).join(rest));
        let launcher_folders = places.into_iter().filter_map(place);
        // Nothing in these folders counts, so none may hold the build.
        let launcher_folders: Vec<_> = launcher_folders
            .filter(|folder| folder.is_absolute() && !build.starts_with(folder))
            .collect();
        let settings = (launcher_folders.iter())
            .filter_map(|folder| fs::read_to_string(folder.join("ccache.conf")).ok());
        let settings = settings.collect::<Vec<_>>().join("\n");
        let chooses_compiler = |line: &&str| {
            matches!(
                line.split('=').next().map(str::trim),
                Some("compiler" | "path")
            )
        };
        Self {
            keyed: values
                .keys()
                .filter(|name| is_keyed(name))
                .cloned()
                .collect(),
            search: search.map(|path| SearchFolder::new(path, build)).collect(),
            launcher_settings: settings.lines().filter(chooses_compiler).collect(),
            launcher_folders,
            values,
        }
    }

    pub fn search_path(&self) -> impl Iterator<Item = &Path> {
        self.search.iter().map(|folder| &*folder.path)
    }

    /// What a key holds of the variables, for a command with these words.
    ///
    /// `PATH` differs between any two people. Only those of its folders count that have a program
    /// which the command could run.
    pub fn for_key(&self, words: &Words) -> Vec<u8> {
        let mut text = self.launcher_settings.clone().into_bytes();
        let mut add = |name: &str, value: &OsStr| {
            text.extend([b"\0", name.as_bytes(), b"=", value.as_encoded_bytes()].concat())
        };
        for name in self.keyed.iter().chain(&words.variables) {
            self.values.get(name).inspect(|value| add(name, value));
        }
        for folder in &self.search {
            let has_program = |names: &FxHashSet<OsString>| {
                (words.programs.iter()).any(|word| names.contains(OsStr::new(word)))
            };
            if folder.names.as_ref().is_none_or(has_program) {
                add("PATH", folder.path.as_os_str());
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_docs_list_every_variable_of_the_key() {
        let docs = include_str!("../../../../../docs/ninja.md");
        for name in super::KEYED.split(' ') {
            assert!(docs.contains(&format!("`{name}`")), "{name}");
        }
    }
}
