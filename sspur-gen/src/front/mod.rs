//! Checks and lowers packages in parallel, each once its dependencies' interfaces are known.

mod code;
mod declarations;
mod package;

pub use code::Code;
pub use package::{Extern, Summary};

use crate::packages::{Package, PackageId, Packages, Role};
use crate::session::{Error, Notice, Notify, Session};
use declarations::locate_declarations;
use package::Cache;
use rustc_hash::FxHashMap;
use sspur_check::interface::{Interface, Interfaces};
use sspur_graph::{Digest, binary};
use sspur_syntax::Severity;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many errors of a dependency outside the package are shown.
const DEPENDENCY_ERRORS: usize = 8;

/// How far to take each package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Depth {
    Check,
    Lower,
    /// Lower, with source lines.
    Debug,
    /// Lower, with what each obligation stands for.
    Claims,
    /// The same for the root and, with `all`, its modules, if they may convert a float to an integer.
    Conversions {
        all: bool,
    },
}

impl Depth {
    /// How far this takes one package.
    fn for_package(self, package: &Package) -> Depth {
        let is_root = package.is_root();
        let claims = match self {
            Depth::Conversions { all } => {
                (is_root || all && package.role == Role::Module) && may_convert(package)
            }
            _ => return self,
        };
        if claims { Depth::Claims } else { Depth::Check }
    }
}

/// Whether the source has the name of a conversion anywhere. If not, it need not be lowered.
fn may_convert(package: &Package) -> bool {
    let text = String::from_utf8_lossy(&package.source);
    ["round", "floor", "ceil", "trunc"]
        .iter()
        .any(|name| text.contains(name))
}

/// What became of each package. One whose dependency has errors is not checked.
pub struct Front {
    results: Vec<Option<package::Output>>,
}

/// A finished package, as its dependents see it.
struct Done {
    result: package::Output,
    /// Covers its interface and those of all that it reaches.
    closure: Digest,
    /// Decoded only if a dependent has to be checked and asks for it.
    interface: OnceLock<Option<Interface>>,
}

struct Scheduler<'a> {
    packages: &'a Packages,
    depth: Depth,
    cache: &'a Cache<'a>,
    ids: FxHashMap<&'a str, PackageId>,
    dependents: Vec<Vec<PackageId>>,
    waiting_for: Vec<AtomicUsize>,
    done: Vec<OnceLock<Done>>,
}

/// Checks every package, and lowers it if `depth` says so. Errors in the source are in the result.
pub fn check(session: &mut Session, packages: &Packages, depth: Depth) -> Result<Front, Error> {
    let (store, sspur) = (&*session.store, session.own_tool());
    let compiler = sspur_exec::identify("sspur", &sspur, "/".as_ref(), store)?.digest;
    let cache = Cache {
        store,
        compiler,
        reuse: session.reuse,
    };
    let front = session.threads()?.install(|| run(packages, depth, &cache));
    let checked = front.results.iter().flatten().filter(|it| !it.was_cached);
    session.count("packages.checked", checked.count());
    session.count("packages.total", packages.iter().len());
    Ok(front)
}

/// The errors in the source of `packages`.
pub fn errors(session: &mut Session, packages: &Packages) -> Result<Vec<Notice>, Error> {
    let mut notices = check(session, packages, Depth::Check)?.notices(packages, false, false);
    notices.retain(|notice| notice.diagnostic.is_error());
    Ok(notices)
}

/// Runs on the current thread pool, whose stacks must be large.
fn run(packages: &Packages, depth: Depth, cache: &Cache) -> Front {
    let mut dependents = vec![Vec::new(); packages.iter().len()];
    for (id, package) in packages.iter() {
        package
            .dependencies
            .iter()
            .for_each(|dependency| dependents[dependency.package.index()].push(id));
    }
    let scheduler = Scheduler {
        packages,
        depth,
        cache,
        ids: packages
            .iter()
            .map(|(id, package)| (package.name.as_str(), id))
            .collect(),
        dependents,
        waiting_for: packages
            .iter()
            .map(|(_, package)| package.dependencies.len().into())
            .collect(),
        done: packages.iter().map(|_| OnceLock::new()).collect(),
    };
    rayon::scope(|scope| {
        for (id, _) in packages
            .iter()
            .filter(|(_, package)| package.dependencies.is_empty())
        {
            scheduler.start(id, scope);
        }
    });
    let done = scheduler.done.into_iter().map(OnceLock::into_inner);
    Front {
        results: done.map(|done| Some(done?.result)).collect(),
    }
}

impl Scheduler<'_> {
    fn start<'s>(&'s self, id: PackageId, scope: &rayon::Scope<'s>) {
        scope.spawn(move |scope| {
            let dependencies = self.packages[id].dependencies.iter();
            let finished =
                dependencies.filter_map(|dependency| self.done[dependency.package.index()].get());
            let reached = Digest::of_parts(finished.map(|done| done.closure.0));
            let depth = self.depth.for_package(&self.packages[id]);
            let result = package::process(self.packages, id, reached, depth, self, self.cache);
            let closure = Digest::of_parts([reached.0, Digest::of(&result.interface).0]);
            let done = self.done[id.index()].get_or_init(|| Done {
                result,
                closure,
                interface: OnceLock::new(),
            });
            if done.result.summary.has_errors() {
                return;
            }
            for &dependent in &self.dependents[id.index()] {
                if self.waiting_for[dependent.index()].fetch_sub(1, Ordering::AcqRel) == 1 {
                    self.start(dependent, scope);
                }
            }
        });
    }
}

impl Interfaces for Scheduler<'_> {
    fn get(&self, package: &str) -> Option<&Interface> {
        let done = self.done[self.ids.get(package)?.index()].get()?;
        let decode = || {
            sspur_counters::count!("front.interfaces_decoded");
            binary::decode(&done.result.interface).ok()
        };
        done.interface.get_or_init(decode).as_ref()
    }
}

impl Front {
    pub fn summary(&self, id: PackageId) -> Option<&Summary> {
        self.results[id.index()]
            .as_ref()
            .map(|output| &output.summary)
    }

    pub(crate) fn interface(&self, id: PackageId) -> Option<Interface> {
        binary::decode(&self.results[id.index()].as_ref()?.interface).ok()
    }

    /// The package's code, if it was lowered.
    pub fn code(&self, id: PackageId) -> Option<&Code> {
        self.results[id.index()].as_ref()?.code.as_ref()
    }

    pub fn has_errors(&self) -> bool {
        self.results
            .iter()
            .flatten()
            .any(|output| output.summary.has_errors())
    }

    /// The root's diagnostics, after the errors of other packages. With `all`, modules count as the
    /// root does; with `audits`, the audit notes of every package are included.
    pub fn notices(&self, packages: &Packages, all: bool, audits: bool) -> Vec<Notice> {
        let mut notices = packages.warnings();
        for (id, package) in packages.iter() {
            let Some(summary) = self.summary(id) else {
                continue;
            };
            let failed = summary.has_errors();
            let diagnostics = summary.diagnostics.iter();
            match package.role {
                Role::Dependency if failed => {
                    let errors = diagnostics
                        .filter(|diagnostic| diagnostic.is_error())
                        .take(DEPENDENCY_ERRORS);
                    let named = |notice: Notice| notice.with_path(package.name.to_string());
                    notices.extend(package.locate(errors).into_iter().map(named));
                }
                Role::Module if failed || all => notices.extend(package.locate(diagnostics)),
                Role::Dependency | Role::Module => {
                    let notes = diagnostics
                        .filter(|diagnostic| audits && diagnostic.severity == Severity::Audit);
                    notices.extend(package.locate(notes));
                }
                Role::Root | Role::OtherFile | Role::LoneFile => {
                    notices.extend(package.locate(diagnostics))
                }
            }
        }
        locate_declarations(packages, &mut notices);
        notices
    }

    /// The root's lints. With `all`, those of its modules come first.
    pub fn lints(&self, packages: &Packages, all: bool) -> Vec<Notice> {
        let own = packages
            .iter()
            .filter(|(_, package)| package.is_root() || all && package.role == Role::Module);
        own.filter_map(|(id, package)| Some(package.locate(&self.summary(id)?.lints)))
            .flatten()
            .collect()
    }

    /// Passes `notices` on, and fails if any package has an error.
    pub fn conclude(&self, notices: &[Notice], notify: Notify) -> Result<(), Error> {
        notify(notices);
        if self.has_errors() {
            Err(Error::Source)
        } else {
            Ok(())
        }
    }
}
