//! Resolves the `extern fn`s that a program reaches to libraries, before anything is compiled.

use crate::blueprint::Blueprint;
use crate::front::Extern;
use crate::observed::Observed;
use crate::packages::Package;
use crate::project::Project;
use crate::{Notice, Options};
use rustc_hash::FxHashSet;
use sspur_graph::plan::{ItemKind, Plan};
use sspur_native::toolchain::{Libraries, Look, Symbols};
use sspur_syntax::Diagnostic;
use std::path::{Path, PathBuf};

/// What externs and an order list add to the link.
#[derive(Default)]
pub(crate) struct Linkage {
    /// For the linker itself, after the objects.
    pub arguments: Vec<String>,
    pub files: Vec<PathBuf>,
    /// The list's absolute path, and the linker script that it stands for.
    pub order: Option<(PathBuf, String)>,
}

struct Resolver<'a> {
    /// The folders that the linker and the loader know by themselves.
    system: &'a [PathBuf],
    search: Vec<PathBuf>,
    libraries: Libraries,
    symbols: Symbols,
    /// The first file of each library that is linked, in the order of first use.
    linked: Vec<PathBuf>,
    roots: Vec<PathBuf>,
    look: Look<'a>,
}

/// Fails with a diagnostic at each extern whose library or symbol is missing.
pub(crate) fn resolve(
    project: &Project,
    blueprint: &Blueprint,
    plan: &Plan,
    options: &Options,
    observed: &mut Observed,
) -> Result<Linkage, Vec<Notice>> {
    let externs = |id| {
        project
            .front
            .summary(id)
            .map_or(&[][..], |summary| &summary.externs)
    };
    if project
        .packages
        .iter()
        .all(|(id, _)| externs(id).is_empty())
    {
        return Ok(Linkage::default());
    }
    let is_called = |&id: &_| plan[id].reached && plan[id].kind == ItemKind::Function;
    let reached: FxHashSet<_> = plan
        .ids()
        .filter(is_called)
        .map(|id| (plan[id].package, &blueprint.definition(id).name))
        .collect();
    let system = &project.tools.link.search;
    let given = options
        .library_folders
        .iter()
        .filter_map(|folder| std::path::absolute(folder).ok());
    let search: Vec<_> = given.chain(system.iter().cloned()).collect();
    let mut resolver = Resolver {
        system,
        libraries: Libraries::new(search.clone()),
        symbols: Symbols::new(search.clone()),
        search,
        linked: Vec::new(),
        roots: Vec::new(),
        look: &mut |path| observed.note(path),
    };
    let mut notices = Vec::new();
    for (id, package) in project.packages.iter() {
        let called = externs(id)
            .iter()
            .filter(|function| reached.contains(&(id.0, &function.name)));
        let failures: Vec<_> = called
            .filter_map(|function| resolver.add(package, function).err())
            .map(|failure| *failure)
            .collect();
        notices.extend(Notice::locate(package, &failures));
    }
    if notices.is_empty() {
        Ok(resolver.linkage())
    } else {
        Err(notices)
    }
}

impl Resolver<'_> {
    fn add(&mut self, package: &Package, function: &Extern) -> Result<(), Box<Diagnostic>> {
        let error = |message: String| {
            Diagnostic::error("E_EXTERN", function.span, message).in_def(function.name.clone())
        };
        let name = function.library.as_deref().unwrap_or("c");
        let Some(files) = self.library(package, name) else {
            let hint = match name.contains('/') {
                true => format!("a relative path starts from {}", package.folder.display()),
                false => format!(
                    "looked in {}; add its folder with -L DIR",
                    list(&self.search, |folder| Some(folder.as_os_str()))
                ),
            };
            return Err(error(format!("cannot load library {name}"))
                .with_hint(hint)
                .into());
        };
        // Every program links the C library, of which libm is a part in all but its file.
        let mut roots = files.clone();
        if name == "c" {
            roots.extend(self.library(package, "m").into_iter().flatten());
        }
        let Some(definer) = self.symbols.find(&roots, &function.symbol, self.look) else {
            let searched = list(&self.symbols.closure(&roots, self.look), Path::file_name);
            return Err(error(format!(
                "symbol {} not found in {searched}",
                function.symbol
            ))
            .into());
        };
        if name != "c" {
            // A linker does not take a symbol from a library that is only needed by another.
            let indirect = (!files.contains(&definer)).then_some(definer);
            for file in files.first().cloned().into_iter().chain(indirect) {
                if !self.linked.contains(&file) {
                    self.linked.push(file);
                }
            }
            self.roots.extend(files);
        }
        Ok(())
    }

    /// The files behind what `from` says: a path, a file's name, or a name as `-l` takes it.
    fn library(&mut self, package: &Package, name: &str) -> Option<Vec<PathBuf>> {
        let library = if name.contains('/') {
            let path = std::path::absolute(package.folder.join(name))
                .ok()
                .filter(|path| (self.look)(path))?;
            self.libraries.open(path, self.look)
        } else {
            let by_name = self.libraries.find(name, self.look);
            by_name.or_else(|| self.libraries.find(&format!(":{name}"), self.look))?
        };
        Some(library.files)
    }

    fn linkage(mut self) -> Linkage {
        let files = self.symbols.closure(&self.roots, self.look);
        let system: FxHashSet<_> = self
            .system
            .iter()
            .filter_map(|folder| folder.canonicalize().ok())
            .collect();
        let is_shared = |file: &&PathBuf| {
            file.extension()
                .is_none_or(|extension| extension != "a" && extension != "o")
        };
        let mut seen = FxHashSet::default();
        let folders = files
            .iter()
            .filter(is_shared)
            .filter_map(|file| file.parent()?.canonicalize().ok());
        let mut arguments = Vec::new();
        for folder in
            folders.filter(|folder| !system.contains(folder) && seen.insert(folder.clone()))
        {
            // The older kind of run path also serves the libraries that these ones need.
            arguments.extend([
                "--disable-new-dtags".into(),
                format!("-rpath={}", folder.display()),
            ]);
        }
        if !self.linked.is_empty() {
            arguments.push("--start-group".into());
            arguments.extend(self.linked.iter().map(|file| file.display().to_string()));
            arguments.push("--end-group".into());
        }
        Linkage {
            arguments,
            files,
            order: None,
        }
    }
}

fn list(paths: &[PathBuf], part: impl Fn(&Path) -> Option<&std::ffi::OsStr>) -> String {
    let names: Vec<_> = paths
        .iter()
        .filter_map(|path| part(path))
        .map(|name| name.to_string_lossy())
        .collect();
    names.join(", ")
}
