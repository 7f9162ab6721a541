//! Finds the library that defines a symbol, among some libraries and all that they need.
//!
//! Each file is read once and each search answered once, hit or miss, however many paths lead to
//! it. Nothing outlives the [`Symbols`], so the next build sees a library that has since appeared.

use super::{Libraries, Look};
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH};
use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, Object, ObjectSymbol};
use sspur_counters::count;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub struct Symbols {
    /// Where a needed library is looked for, after the folders that its user names.
    fallback: Libraries,
    places: HashMap<PathBuf, usize>,
    files: Vec<File>,
    answers: HashMap<(Vec<usize>, String), Option<usize>>,
}

/// What a linker can take symbols from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Shared,
    /// An archive or an object.
    Static,
}

#[derive(Default)]
struct File {
    path: PathBuf,
    format: Option<Format>,
    defined: HashSet<Box<[u8]>>,
    /// The names in its `DT_NEEDED` entries, and the folders that it says they are in.
    needs: Vec<String>,
    run_path: Vec<PathBuf>,
    /// The same libraries, once a search has had to go past this one.
    needed: Option<Vec<usize>>,
}

impl Symbols {
    pub fn new(search: Vec<PathBuf>) -> Symbols {
        Symbols {
            fallback: Libraries::new(search),
            places: HashMap::new(),
            files: Vec::new(),
            answers: HashMap::new(),
        }
    }

    /// The first file that defines `symbol`, breadth first from `roots` as a loader goes.
    pub fn find(&mut self, roots: &[PathBuf], symbol: &str, look: Look) -> Option<PathBuf> {
        let key = (self.open_all(roots), symbol.to_string());
        let answer = match self.answers.get(&key) {
            Some(&answer) => answer,
            None => {
                let answer = self.walk(&key.0, look, |file| {
                    file.defined.contains(symbol.as_bytes())
                });
                *self.answers.entry(key).or_insert(answer)
            }
        };
        answer.map(|place| self.files[place].path.clone())
    }

    pub fn format(&mut self, file: &Path) -> Option<Format> {
        let place = self.open(file);
        self.files[place].format
    }

    /// Whether this very file defines `symbol`.
    pub fn defines(&mut self, file: &Path, symbol: &str) -> bool {
        let place = self.open(file);
        self.files[place].defined.contains(symbol.as_bytes())
    }

    /// `roots` and every library that they need, in the order of a search.
    pub fn closure(&mut self, roots: &[PathBuf], look: Look) -> Vec<PathBuf> {
        let (roots, mut paths) = (self.open_all(roots), Vec::new());
        self.walk(&roots, look, |file| {
            paths.push(file.path.clone());
            false
        });
        paths
    }

    fn walk(
        &mut self,
        roots: &[usize],
        look: Look,
        mut is_wanted: impl FnMut(&File) -> bool,
    ) -> Option<usize> {
        let mut seen = HashSet::new();
        let mut queue: Vec<usize> = roots
            .iter()
            .copied()
            .filter(|&root| seen.insert(root))
            .collect();
        let mut next = 0;
        while let Some(&place) = queue.get(next) {
            count!("libraries.visited");
            if is_wanted(&self.files[place]) {
                return Some(place);
            }
            queue.extend(
                self.needed(place, look)
                    .iter()
                    .filter(|&&needed| seen.insert(needed)),
            );
            next += 1;
        }
        None
    }

    fn needed(&mut self, place: usize, look: Look) -> &[usize] {
        if self.files[place].needed.is_none() {
            let file = &self.files[place];
            let folders = || {
                file.run_path
                    .iter()
                    .map(PathBuf::as_path)
                    .chain(file.path.parent())
            };
            let mut paths = Vec::new();
            for name in &file.needs {
                match folders()
                    .map(|folder| folder.join(name))
                    .find(|path| look(path))
                {
                    Some(path) => paths.push(path),
                    None => paths.extend(
                        self.fallback
                            .find(&format!(":{name}"), look)
                            .into_iter()
                            .flat_map(|found| found.files),
                    ),
                }
            }
            self.files[place].needed = Some(self.open_all(&paths));
        }
        self.files[place].needed.as_deref().unwrap_or_default()
    }

    fn open_all(&mut self, paths: &[PathBuf]) -> Vec<usize> {
        paths.iter().map(|path| self.open(path)).collect()
    }

    fn open(&mut self, path: &Path) -> usize {
        if let Some(&place) = self.places.get(path) {
            return place;
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let place = *self.places.entry(real).or_insert_with(|| {
            self.files.push(File::read(path));
            self.files.len() - 1
        });
        self.places.insert(path.into(), place);
        place
    }
}

impl File {
    /// A file that is neither ELF nor an archive, such as a linker script, defines nothing.
    fn read(path: &Path) -> File {
        count!("libraries.read");
        let mut file = File {
            path: path.into(),
            ..File::default()
        };
        let bytes = std::fs::read(path).unwrap_or_default();
        if let Ok(elf) = ElfFile64::<Endianness>::parse(&*bytes) {
            let (format, symbols) = match elf.kind() {
                object::ObjectKind::Dynamic => (Format::Shared, elf.dynamic_symbols()),
                object::ObjectKind::Relocatable => (Format::Static, elf.symbols()),
                _ => return file,
            };
            file.format = Some(format);
            let defined = symbols.filter(|symbol| symbol.is_global() && !symbol.is_undefined());
            file.defined = defined
                .filter_map(|symbol| symbol.name_bytes().ok())
                .map(Box::from)
                .collect();
            file.read_dynamic_section(&elf);
        } else if let Ok(archive) = ArchiveFile::parse(&*bytes) {
            file.format = Some(Format::Static);
            let index = archive.symbols().into_iter().flatten().flatten();
            file.defined = index.flatten().map(|symbol| symbol.name().into()).collect();
        }
        file
    }

    fn read_dynamic_section(&mut self, elf: &ElfFile64<Endianness>) -> Option<()> {
        let (endian, sections) = (elf.endian(), elf.elf_section_table());
        let (entries, strings) = sections.dynamic(endian, elf.data()).ok()??;
        let strings = sections.strings(endian, elf.data(), strings).ok()?;
        let origin = self.path.parent()?.to_string_lossy();
        for entry in entries {
            let text = || {
                entry
                    .string(endian, strings)
                    .ok()
                    .map(String::from_utf8_lossy)
            };
            match entry.tag32(endian) {
                Some(DT_NEEDED) => self.needs.push(text()?.into()),
                Some(DT_RPATH | DT_RUNPATH) => {
                    let folders = text()?
                        .replace("${ORIGIN}", &origin)
                        .replace("$ORIGIN", &origin);
                    self.run_path.extend(std::env::split_paths(&folders));
                }
                _ => {}
            }
        }
        Some(())
    }
}
