//! One root package and all that it reaches, with what has been worked out about each.

use super::analysis::{Analysis, Info, Symbol};
use super::outline::Outline;
use crate::source::text::Text;
use crate::source::uri::without_links;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_check::hir::trace::Trace;
use sspur_check::interface::{Interface, Interfaces};
use sspur_gen::front::Live;
use sspur_gen::packages::{self, Package, PackageId, Packages, Role};
use sspur_gen::{Error, Session};
use sspur_library::{DATA_TYPES, TOPICS};
use sspur_syntax::ast;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Project {
    /// It remembers the files that were read.
    session: Session,
    pub live: Live,
    /// Why the packages could not be loaded. The root is then the file alone.
    pub failure: Option<String>,
    /// Whether every package has been checked since the last change.
    pub is_checked: bool,
    files: Vec<FileState>,
    by_path: FxHashMap<PathBuf, PackageId>,
    by_name: FxHashMap<SmolStr, PackageId>,
}

#[derive(Default)]
struct FileState {
    /// Without links.
    path: PathBuf,
    is_fetched: bool,
    text: OnceCell<Rc<Text>>,
    outline: OnceCell<Rc<Outline>>,
    /// Kept for open files only.
    analysis: Option<Rc<Analysis>>,
    /// Stands in for the interface of a package that `check` cannot get to.
    repaired_interface: Option<Interface>,
}

/// The interfaces as one package sees them.
struct View<'a>(&'a Project, Vec<bool>);

impl Project {
    /// Loads the outermost package that has this file. If that fails, then the file's own.
    pub fn load(mut session: Session, path: &Path, source: &[u8]) -> Project {
        let mut load = |outermost| packages::load_around(&mut session, path, source, outermost);
        let has_file = |all: &Packages| all.iter().any(|(_, it)| without_links(&it.path) == path);
        let loaded = match path.is_absolute() {
            true => load(true)
                .ok()
                .filter(has_file)
                .map_or_else(|| load(false), Ok),
            false => Ok(Packages::lone(path, source)),
        };
        let (packages, failure) = match loaded {
            Ok(packages) => (packages, None),
            Err(error) => (Packages::lone(path, source), Some(error.to_string())),
        };
        let store = without_links(session.store.folder());
        let file = |(_, package): (_, &Package)| FileState {
            path: without_links(&package.path),
            is_fetched: package.folder.starts_with(&store),
            ..FileState::default()
        };
        let files: Vec<_> = packages.iter().map(file).collect();
        let paths = files.iter().map(|file| file.path.clone());
        Project {
            by_path: paths.zip((0..).map(PackageId)).collect(),
            by_name: (packages.iter().map(|(id, it)| (it.name.clone(), id))).collect(),
            session,
            live: Live::new(packages),
            failure,
            is_checked: false,
            files,
        }
    }

    /// Whether any manifest or source has changed on disk.
    pub fn is_outdated(&mut self) -> bool {
        self.session.is_outdated()
    }

    pub fn packages(&self) -> &Packages {
        self.live.packages()
    }

    pub fn ids(&self) -> impl Iterator<Item = PackageId> + use<> {
        (0..self.files.len() as u32).map(PackageId)
    }

    pub fn at_path(&self, path: &Path) -> Option<PackageId> {
        self.by_path.get(path).copied()
    }

    pub fn named(&self, name: &str) -> Option<PackageId> {
        self.by_name.get(name).copied()
    }

    pub fn path(&self, id: PackageId) -> &Path {
        &self.files[id.index()].path
    }

    /// Whether the package is a copy in the store, which the user does not edit.
    pub fn is_fetched(&self, id: PackageId) -> bool {
        self.files[id.index()].is_fetched
    }

    pub fn text(&self, id: PackageId) -> &Rc<Text> {
        let saved = || Text::saved(&self.packages()[id].source).into();
        self.files[id.index()].text.get_or_init(saved)
    }

    /// `text` is the editor's, or else `source` is the saved file's.
    pub fn set_source(&mut self, id: PackageId, source: &[u8], text: Option<Rc<Text>>) {
        for affected in self.live.set_source(id, source) {
            let file = &mut self.files[affected.index()];
            (file.analysis, file.repaired_interface) = (None, None);
            self.is_checked = false;
        }
        let file = &mut self.files[id.index()];
        file.text = text.map_or_else(OnceCell::new, OnceCell::from);
        (file.outline, file.analysis) = (OnceCell::new(), None);
    }

    /// Takes the text of an open file. Only such files are examined for conversions, which takes Z3.
    pub fn open(&mut self, path: &Path, text: &Rc<Text>) {
        if let Some(id) = self.at_path(path) {
            self.set_source(id, text.as_str().as_bytes(), Some(text.clone()));
            self.is_checked &= !self.live.ask_for_code(id);
        }
    }

    pub fn outline(&self, id: PackageId) -> &Rc<Outline> {
        let parse = || Outline::parse(self.text(id).clone()).0.into();
        self.files[id.index()].outline.get_or_init(parse)
    }

    fn has_interface(&self, id: PackageId) -> bool {
        self.live.result(id).is_some_and(|it| it.has_interface())
            || self.files[id.index()].repaired_interface.is_some()
    }

    pub fn interface(&self, id: PackageId) -> Option<&Interface> {
        let checked = self.live.result(id).and_then(|done| done.interface());
        checked.or(self.files[id.index()].repaired_interface.as_ref())
    }

    /// Sees that all that a package reaches has an interface, whatever errors there are.
    pub fn prepare(&mut self, id: PackageId, threads: &Session) -> Result<(), Error> {
        let mut reached = self.live.reached_from(id);
        reached.pop();
        let is_reached = |id: PackageId| reached.get(id.index()) == Some(&true);
        let needed = Vec::from_iter(self.ids().filter(|id| is_reached(*id)));
        if needed.iter().any(|id| !self.has_interface(*id)) {
            self.live.check(threads, &is_reached)?;
        }
        for id in needed {
            if !self.has_interface(id) {
                let (outline, file) = Outline::parse(self.text(id).clone());
                let analysis = self.analyse(id, outline, file, Trace::default());
                self.files[id.index()].repaired_interface = Some(analysis.checked.interface);
            }
        }
        Ok(())
    }

    /// Checks some version of a package's source, after [`Project::prepare`].
    pub fn analyse(
        &self,
        id: PackageId,
        outline: Outline,
        file: ast::File,
        trace: Trace,
    ) -> Analysis {
        let package = &self.packages()[id];
        let context = sspur_check::Package {
            name: &package.name,
            has_manifest: package.role != Role::LoneFile,
            dependencies: &self.packages().visible_from(id),
            interfaces: &View(self, self.live.reached_from(id)),
        };
        Analysis::new(outline, file, &context, trace)
    }

    /// With `keep`, it is not worked out again until it is affected by a change.
    pub fn analysis(
        &mut self,
        id: PackageId,
        threads: &Session,
        keep: bool,
    ) -> Result<Rc<Analysis>, Error> {
        if let Some(analysis) = &self.files[id.index()].analysis {
            return Ok(analysis.clone());
        }
        self.prepare(id, threads)?;
        let (outline, file) = Outline::parse(self.text(id).clone());
        let analysis = self.analyse(id, outline, file, Trace::default());
        let analysis = Rc::new(analysis.with_occurrences(&self.packages().visible_from(id)));
        let file = &mut self.files[id.index()];
        file.outline = analysis.outline.clone().into();
        file.analysis = keep.then(|| analysis.clone());
        Ok(analysis)
    }

    /// Describes a symbol that the analysed file mentions.
    pub fn describe(&self, analysis: &Analysis, symbol: &Symbol) -> Option<Info> {
        Some(match symbol {
            Symbol::Declared(it) if it.package.is_empty() => {
                let mut variants = DATA_TYPES.iter().flat_map(|it| it.variants);
                let (name, fields) = variants.find(|(name, _)| it.name == *name)?;
                let fields =
                    Vec::from_iter(fields.iter().map(|(name, ty)| format!("{name}: {ty}")));
                match it.slot {
                    Some(slot) => Info::new(fields.get(slot as usize)?, ""),
                    None if fields.is_empty() => Info::new(*name, ""),
                    None => Info::new(format!("{name}{{{}}}", fields.join(", ")), ""),
                }
            }
            Symbol::Declared(declaration) => {
                let outline = match declaration.package == analysis.checked.interface.package {
                    true => &analysis.outline,
                    false => self.outline(self.named(&declaration.package)?),
                };
                let found = outline.find(declaration)?;
                Info::new(&found.signature, &found.comment)
            }
            Symbol::Builtin(id) => {
                let row = sspur_library::get(*id);
                Info::new(row.header(), row.description)
            }
            Symbol::Topic(at) => Info::new(TOPICS[*at].header, TOPICS[*at].description),
            Symbol::Local(binding) => analysis.describe_local(*binding),
            Symbol::Generic(span) => match analysis.text().slice(*span) {
                name if ast::is_upper(name) => Info::new(name, "A type parameter."),
                name => Info::new(name, "A row parameter, which stands for any effects."),
            },
            Symbol::Package(name) => {
                let package = &self.packages()[self.named(name)?];
                Info::new(format!("package {name} {}", package.version), "")
            }
            Symbol::Test(name) => Info::new(format!("test {name}"), ""),
        })
    }
}

impl Interfaces for View<'_> {
    fn get(&self, package: &str) -> Option<&Interface> {
        let View(project, reached) = self;
        let id = project.named(package)?;
        project
            .interface(id)
            .filter(|_| reached.get(id.index()) == Some(&true))
    }
}
