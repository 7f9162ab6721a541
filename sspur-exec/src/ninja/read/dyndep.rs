//! Dyndep files, which add inputs and outputs to steps while a build runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Lexer, Piece};
use super::version_numbers;
use crate::ninja::error::Error;
use crate::ninja::files::{FileId, lossy};
use crate::ninja::manifest::{Manifest, StepId};

/// The dyndep files that are still to be loaded, each with the steps that name it.
pub struct Dyndeps(FxHashMap<FileId, Vec<StepId>>);

impl Dyndeps {
    pub fn of(manifest: &Manifest) -> Self {
        let mut users = FxHashMap::<_, Vec<_>>::default();
        for step in manifest.step_ids() {
            if let Some(file) = manifest.step(step).dyndep {
                users.entry(file).or_default().push(step);
            }
        }
        Self(users)
    }

    /// Applies `file` to the manifest if it is a dyndep file not yet loaded.
    pub fn load(&mut self, manifest: &mut Manifest, file: FileId) -> Result<(), Error> {
        let Some(users) = self.0.remove(&file) else {
            return Ok(());
        };
        let path = manifest.files.path(file).to_owned();
        manifest.observed.note(&path);
        let text = std::fs::read(&path).map_err(Error::io("read", &path))?;
        apply(manifest, &users, Lexer::new(&path, &text))
    }

    /// Loads what earlier builds left, for tools that want the fullest graph without building.
    pub fn load_existing(manifest: &mut Manifest) {
        let mut dyndeps = Self::of(manifest);
        for step in manifest.step_ids() {
            if let Some(file) = manifest.step(step).dyndep {
                // A missing or outdated file must not stop `clean`, which is the cure for it.
                dyndeps.load(manifest, file).ok();
            }
        }
    }
}

pub(super) fn apply(manifest: &mut Manifest, users: &[StepId], lexer: Lexer) -> Result<(), Error> {
    let mut parser = Parser {
        manifest,
        lexer,
        unmentioned: users.iter().copied().collect(),
    };
    parser.version()?;
    while let Some((at, word)) = parser.lexer.statement()? {
        if word != b"build" {
            return Err(parser.lexer.error_at(at, "expected 'build'"));
        }
        parser.build()?;
    }
    match users.iter().find(|step| parser.unmentioned.contains(step)) {
        Some(&step) => {
            let name = parser.manifest.name(step);
            let message = format!("'{name}' is not mentioned in its dyndep file");
            Err(parser.lexer.error(message))
        }
        None => Ok(()),
    }
}

struct Parser<'a, 'text> {
    manifest: &'a mut Manifest,
    lexer: Lexer<'text>,
    unmentioned: FxHashSet<StepId>,
}

/// A dyndep file has no variables, so each one is empty.
fn literal(pieces: &[Piece]) -> Vec<u8> {
    let texts = pieces.iter().flat_map(|piece| match piece {
        Piece::Text(text) => *text,
        Piece::Variable(_) => &[],
    });
    texts.copied().collect()
}

impl Parser<'_, '_> {
    fn value(&mut self) -> Result<Vec<u8>, Error> {
        let mut pieces = Vec::new();
        self.lexer.value(&mut pieces)?;
        Ok(literal(&pieces))
    }

    fn files(&mut self) -> Result<Vec<FileId>, Error> {
        let mut files = Vec::new();
        loop {
            let (at, mut pieces) = (self.lexer.at, Vec::new());
            if !self.lexer.path(&mut pieces)? {
                return Ok(files);
            }
            let path = literal(&pieces);
            if path.is_empty() {
                return Err(self.lexer.error_at(at, "empty path"));
            }
            files.push(self.manifest.files.intern(&path));
        }
    }

    fn implicit_files(&mut self) -> Result<Vec<FileId>, Error> {
        if self.lexer.take("|") {
            return self.files();
        }
        Ok(Vec::new())
    }

    fn version(&mut self) -> Result<(), Error> {
        let Some((at, b"ninja_dyndep_version")) = self.lexer.statement()? else {
            return Err(self
                .lexer
                .error_at(0, "expected 'ninja_dyndep_version = 1'"));
        };
        self.lexer.expect("=")?;
        let version = self.value()?;
        if version_numbers(&version) != (1, 0) {
            let message = format!("unsupported ninja_dyndep_version '{}'", lossy(&version));
            return Err(self.lexer.error_at(at, message));
        }
        Ok(())
    }

    fn build(&mut self) -> Result<(), Error> {
        let at = self.lexer.at;
        let [output] = self.files()?[..] else {
            return Err(self.lexer.error_at(at, "expected one explicit output"));
        };
        let producer = self.manifest.files.producer(output);
        let Some(step) = producer.filter(|step| self.unmentioned.remove(step)) else {
            let name = self.manifest.files.name(output);
            let message = format!("'{name}' is mentioned twice, or does not use this dyndep file");
            return Err(self.lexer.error_at(at, message));
        };
        let outputs = self.implicit_files()?;
        self.lexer.expect(":")?;
        let rule_at = self.lexer.at;
        if self.lexer.name("'dyndep'")? != b"dyndep" {
            return Err(self.lexer.error_at(rule_at, "expected 'dyndep'"));
        }
        let inputs = self.implicit_files()?;
        self.lexer.end_of_line()?;
        while let Some((at, name)) = self.lexer.binding()? {
            if name != b"restat" {
                return Err(self.lexer.error_at(at, "only 'restat' can be set here"));
            }
            self.manifest.steps[step.index()].dynamic_restat = !self.value()?.is_empty();
        }
        for &file in &outputs {
            if !self.manifest.files.claim(file, step) {
                let message = format!("multiple rules generate {}", self.manifest.files.name(file));
                return Err(self.lexer.error_at(at, message));
            }
        }
        self.manifest.steps[step.index()].extend(&outputs, &inputs);
        Ok(())
    }
}
