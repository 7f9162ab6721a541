//! Finds the files behind `-lNAME` as a linker does, following linker scripts.

use super::Look;
use object::read::archive::ArchiveFile;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Scripts that stand for libraries are a few lines; nothing longer is read as one.
const LONGEST_SCRIPT: u64 = 16 * 1024;

/// A search path, which remembers its hits and misses.
pub struct Libraries {
    search: Vec<PathBuf>,
    sysroot: Option<PathBuf>,
    extensions: &'static [&'static str],
    found: HashMap<String, Option<Library>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Library {
    /// The file that the name leads to, then any that it names as a linker script or a thin archive.
    pub files: Vec<PathBuf>,
}

impl Libraries {
    pub fn new(search: Vec<PathBuf>) -> Libraries {
        Libraries {
            search,
            sysroot: None,
            extensions: &["so", "a"],
            found: HashMap::new(),
        }
    }

    /// Absolute paths in the scripts inside `sysroot` start from there.
    pub fn under(self, sysroot: Option<PathBuf>) -> Libraries {
        Libraries { sysroot, ..self }
    }

    pub(super) fn only_archives(&mut self) {
        self.extensions = &["a"];
    }

    /// The library that `-l{name}` means.
    pub fn find(&mut self, name: &str, look: Look) -> Option<Library> {
        if let Some(known) = self.found.get(name) {
            return known.clone();
        }
        let library = self.locate(name, look).map(|file| self.open(file, look));
        self.found.insert(name.into(), library.clone());
        library
    }

    /// The library in `file`.
    pub fn open(&self, file: PathBuf, look: Look) -> Library {
        let mut files = vec![file];
        let mut next = 0;
        while let Some(file) = files.get(next) {
            next += 1;
            let is_inside =
                |root: &&Path| file.canonicalize().is_ok_and(|file| file.starts_with(root));
            let root = self
                .sysroot
                .as_deref()
                .filter(is_inside)
                .unwrap_or("/".as_ref());
            for word in script_inputs(file) {
                let member = match (word.strip_prefix("-l"), word.strip_prefix('/')) {
                    (Some(name), _) => self.locate(name, look),
                    (_, Some(path)) => Some(root.join(path)).filter(|path| look(path)),
                    _ => self.locate(&format!(":{word}"), look),
                };
                files.extend(member.filter(|member| !files.contains(member)));
            }
        }
        let members: Vec<_> = files.iter().flat_map(|file| thin_members(file)).collect();
        files.extend(members.into_iter().filter(|member| look(member)));
        Library { files }
    }

    fn locate(&self, name: &str, look: Look) -> Option<PathBuf> {
        let names = match name.strip_prefix(':') {
            Some(exact) => vec![exact.to_string()],
            None => self
                .extensions
                .iter()
                .map(|extension| format!("lib{name}.{extension}"))
                .collect(),
        };
        let mut candidates = self
            .search
            .iter()
            .flat_map(|folder| names.iter().map(|name| folder.join(name)));
        candidates.find(|path| look(path))
    }
}

/// A thin archive holds only the paths of its objects, so it can stay the same while they change.
fn thin_members(file: &Path) -> Vec<PathBuf> {
    let mut magic = [0; 8];
    let read = std::fs::File::open(file).and_then(|mut file| file.read_exact(&mut magic));
    if read.is_err() || magic != object::archive::THIN_MAGIC {
        return Vec::new();
    }
    let bytes = std::fs::read(file).unwrap_or_default();
    let members = ArchiveFile::parse(&*bytes).map(|archive| archive.members());
    members
        .into_iter()
        .flatten()
        .flatten()
        .map(|member| file.with_file_name(OsStr::from_bytes(member.name())))
        .collect()
}

/// The files and `-l` flags in a script's `GROUP` and `INPUT` commands. A binary has none.
fn script_inputs(file: &Path) -> Vec<String> {
    let mut text = String::new();
    let read = std::fs::File::open(file)
        .and_then(|file| file.take(LONGEST_SCRIPT).read_to_string(&mut text));
    if read.is_err() || text.starts_with("!<") || text.starts_with('\x7f') {
        return Vec::new();
    }
    let code: Vec<&str> = text
        .split("*/")
        .map(|part| part.split("/*").next().unwrap_or(part))
        .collect();
    let code = code
        .join(" ")
        .replace('(', " ( ")
        .replace(')', " ) ")
        .replace([',', '"'], " ");
    let (mut inputs, mut depth, mut listing) = (Vec::new(), 0, false);
    for word in code.split_whitespace() {
        match word {
            "(" => depth += 1,
            ")" => depth -= 1,
            _ if depth == 0 => listing = word == "GROUP" || word == "INPUT",
            _ if listing && word != "AS_NEEDED" => inputs.push(word.to_string()),
            _ => {}
        }
    }
    inputs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linker_script_leads_to_the_files_that_it_names_even_in_a_circle() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let script = "/* GROUP(no) */ OUTPUT_FORMAT(elf)\nGROUP ( liba.so.1 AS_NEEDED(-lb) -la )";
        for (name, text) in [
            ("liba.so", script),
            ("liba.so.1", "\x7fELF"),
            ("libb.a", "!<arch>"),
            ("no", ""),
        ] {
            std::fs::write(path(name), text).unwrap();
        }
        let mut libraries = Libraries::new(vec![folder.path().into()]);
        let found = libraries.find("a", &mut |path| path.exists()).unwrap();
        assert_eq!(found.files, ["liba.so", "liba.so.1", "libb.a"].map(path));
        assert_eq!(libraries.find("c", &mut |path| path.exists()), None);
    }
}
