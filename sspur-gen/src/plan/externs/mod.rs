//! Resolves the `extern fn`s that a program reaches to libraries, before anything is compiled.

mod precedence;

use super::{Definitions, Project};
use crate::front::Extern;
use crate::packages::{CSources, Package, Role};
use crate::session::work_folder::BUILD_FOLDER;
use crate::session::{Error, Notice, Notify, Options, Session};
use precedence::{Conflict, Linked, Wanted};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use sspur_exec::Observed;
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
    /// The packages whose C sources are compiled with the program, by name.
    pub c_packages: Vec<CPackage>,
    /// The list's absolute path, and the linker script that it stands for.
    pub order: Option<(PathBuf, String)>,
}

pub(crate) struct CPackage {
    pub name: SmolStr,
    pub folder: PathBuf,
    pub c: CSources,
}

impl Linkage {
    /// The files of those packages, such as headers, among what a build has looked at.
    pub fn c_files(&self, observed: &Observed) -> Vec<PathBuf> {
        if self.c_packages.is_empty() {
            return Vec::new();
        }
        let is_own = |file: &PathBuf| {
            let mut inside = self
                .c_packages
                .iter()
                .filter_map(|it| file.strip_prefix(&it.folder).ok());
            inside.any(|path| !path.iter().any(|part| part == BUILD_FOLDER))
        };
        observed.files().into_iter().filter(is_own).collect()
    }
}

fn c_packages<'a>(packages: impl Iterator<Item = &'a Package>) -> Vec<CPackage> {
    let describe = |it: &Package| CPackage {
        name: it.name.clone(),
        folder: it.folder.clone(),
        c: it.c.clone(),
    };
    let mut found: Vec<_> = packages.filter(|it| it.has_c()).map(describe).collect();
    found.sort_by(|a, b| a.name.cmp(&b.name));
    found
}

struct Resolver<'a> {
    /// The folders that the linker and the loader know by themselves.
    system: &'a [PathBuf],
    search: Vec<PathBuf>,
    libraries: Libraries,
    symbols: Symbols,
    /// The files that every program links, with links resolved.
    standard: FxHashSet<PathBuf>,
    /// In the order of first use.
    linked: Vec<Linked>,
    wanted: Vec<Wanted<'a>>,
    roots: Vec<PathBuf>,
    look: Look<'a>,
}

/// What the link needs besides the plan's objects. Errors go to `notify`.
pub(crate) fn linkage(
    session: &mut Session,
    project: &Project,
    definitions: &Definitions,
    plan: &Plan,
    options: &Options,
    notify: Notify,
) -> Result<Linkage, Error> {
    if !definitions.has_entry() && definitions.library.is_none() {
        let own = project
            .packages
            .iter()
            .map(|(_, it)| it)
            .filter(|it| it.role != Role::Dependency);
        return Ok(Linkage {
            c_packages: c_packages(own),
            ..Linkage::default()
        });
    }
    let resolved = resolve(project, definitions, plan, options, &mut session.observed);
    let mut linkage = resolved
        .inspect_err(|notices| notify(notices))
        .or(Err(Error::Source))?;
    if let Some(list) = options.order.as_ref().map(Path::new) {
        let unreadable = |error| sspur_order::Error::Read(list.into(), error);
        let path = std::path::absolute(list).map_err(unreadable)?;
        let bytes = session.observed.read(&path).map_err(unreadable)?;
        let order = sspur_order::List::parse(&String::from_utf8_lossy(&bytes), list)?;
        linkage.order = Some((path, order.linker_script()));
    }
    Ok(linkage)
}

/// Fails with a diagnostic at each extern whose library or symbol is missing, or that would get
/// its symbol from another library.
fn resolve(
    project: &Project,
    definitions: &Definitions,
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
        .map(|id| (plan[id].package, &definitions.get(id).name))
        .collect();
    let link = &project.tools.link;
    let system = &link.search;
    let given = options
        .library_folders
        .iter()
        .filter_map(|folder| std::path::absolute(folder).ok());
    let search: Vec<_> = given
        .chain(system.iter().cloned())
        .chain(link.local_folders())
        .collect();
    let mut resolver = Resolver {
        system,
        libraries: Libraries::new(search.clone()).under(link.sysroot.clone()),
        symbols: Symbols::new(search.clone()),
        search,
        standard: link
            .files
            .iter()
            .filter_map(|file| file.canonicalize().ok())
            .collect(),
        linked: Vec::new(),
        wanted: Vec::new(),
        roots: Vec::new(),
        look: &mut |path| observed.note(path),
    };
    let (mut notices, mut with_c, mut in_c) = (Vec::new(), Vec::new(), FxHashMap::default());
    for (id, package) in project.packages.iter() {
        let called = externs(id)
            .iter()
            .filter(|function| reached.contains(&(id.0, &function.name)));
        // With no `from`, the linker looks in the package's own C, and then in the C library.
        let (own, called): (Vec<_>, Vec<_>) =
            called.partition(|function| package.has_c() && function.library.is_none());
        if !own.is_empty() {
            with_c.push(package);
            in_c.extend(own.iter().map(|function| (&function.symbol, package)));
            resolver.link_mathematics(package);
        }
        let failures: Vec<_> = called
            .into_iter()
            .filter_map(|function| resolver.add(package, function).err())
            .map(|failure| *failure)
            .collect();
        notices.extend(package.locate(&failures));
    }
    for Wanted {
        package,
        function,
        library,
        definer,
    } in &resolver.wanted
    {
        if let Some(rival) = in_c
            .get(&function.symbol)
            .filter(|_| !resolver.linked[*library].is_standard)
        {
            let message = format!(
                "symbol {} would come from the C sources of {}, and not from {}",
                function.symbol,
                rival.name,
                definer.display(),
            );
            notices.extend(package.locate(&[error(function, message)]));
        }
    }
    if !notices.is_empty() {
        return Err(notices);
    }
    match precedence::order(&resolver.linked, &resolver.wanted, &mut resolver.symbols) {
        Ok(order) => Ok(Linkage {
            c_packages: c_packages(with_c.into_iter()),
            ..resolver.linkage(&order)
        }),
        Err(Conflict { wanted, rival }) => {
            let message = format!(
                "symbol {} would come from {}, which this program also links, and not from {}",
                wanted.function.symbol,
                rival.display(),
                wanted.definer.display(),
            );
            let hint =
                "a program has one function for each symbol; rename it in one of the libraries";
            Err(wanted
                .package
                .locate(&[error(wanted.function, message).with_hint(hint)]))
        }
    }
}

fn error(function: &Extern, message: String) -> Diagnostic {
    Diagnostic::error("E_EXTERN", function.span, message).in_def(function.name.clone())
}

impl<'a> Resolver<'a> {
    fn add(&mut self, package: &'a Package, function: &'a Extern) -> Result<(), Box<Diagnostic>> {
        let error = |message| error(function, message);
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
        if !files.iter().any(|file| self.symbols.format(file).is_some()) {
            let message = format!(
                "cannot load library {name}: it is not a library or an object file for this machine"
            );
            let hint = "C source has to be compiled first, as with cc -shared -fPIC x.c -o libx.so";
            return Err(error(message).with_hint(hint).into());
        }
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
        let is_named = name != "c";
        if is_named {
            self.link(files.clone(), true);
            self.roots.extend(files);
        }
        // A linker does not take a symbol from a library that is only needed by another.
        let holder = self
            .linked
            .iter()
            .position(|linked| linked.files.contains(&definer));
        let library = holder.unwrap_or_else(|| self.link(vec![definer.clone()], is_named));
        self.wanted.push(Wanted {
            package,
            function,
            library,
            definer,
        });
        Ok(())
    }

    /// A package's C may call all of the C library, and has no flags with which to ask for libm.
    fn link_mathematics(&mut self, package: &Package) {
        if let Some(files) = self.library(package, "m") {
            self.link(files, true);
        }
    }

    /// The place of a library among those that are linked.
    fn link(&mut self, files: Vec<PathBuf>, is_named: bool) -> usize {
        let real = files[0].canonicalize().unwrap_or_else(|_| files[0].clone());
        let known = self.linked.iter().position(|linked| linked.real == real);
        known.unwrap_or_else(|| {
            let is_standard = !is_named || self.standard.contains(&real);
            self.linked.push(Linked {
                files,
                real,
                is_standard,
                is_named,
            });
            self.linked.len() - 1
        })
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

    fn linkage(mut self, order: &[usize]) -> Linkage {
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
        if !order.is_empty() {
            arguments.push("--start-group".into());
            arguments.extend(
                order
                    .iter()
                    .map(|&at| self.linked[at].files[0].display().to_string()),
            );
            arguments.push("--end-group".into());
        }
        Linkage {
            arguments,
            files,
            ..Linkage::default()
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
