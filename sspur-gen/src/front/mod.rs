//! Checks and lowers packages in parallel, each once its dependencies' interfaces are known.

mod code;
mod declarations;
mod live;
mod package;
mod scheduler;

pub use code::Code;
pub use live::{Live, on_deep_stack};
pub use package::{Extern, Summary};
pub use scheduler::Done;

use crate::packages::{Package, PackageId, Packages, Role};
use crate::session::{Error, Notice, Notify, Session};
use declarations::locate_declarations;
use package::Cache;
use scheduler::Work;
use sspur_check::interface::Interface;
use sspur_graph::binary;
use sspur_syntax::Severity;
use std::sync::Arc;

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

/// Checks every package, and lowers it if `depth` says so. Errors in the source are in the result.
pub fn check(session: &mut Session, packages: &Packages, depth: Depth) -> Result<Front, Error> {
    let (store, sspur) = (&*session.store, session.own_tool());
    let compiler = sspur_exec::identify("sspur", &sspur, "/".as_ref(), store)?.digest;
    let cache = Cache {
        store,
        compiler,
        reuse: session.reuse,
    };
    let work = Work {
        packages,
        depth: &|id| depth.for_package(&packages[id]),
        cache: Some(&cache),
        earlier: &[],
        is_wanted: &|_| true,
    };
    let done = session.threads()?.install(|| work.run()).into_iter();
    let front = Front {
        results: done
            .map(|done| Some(Arc::into_inner(done?)?.result))
            .collect(),
    };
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
