//! Starts each package as soon as the interfaces of its dependencies are known.

use super::Code;
use super::Depth;
use super::package::{self, Cache, Output, Summary};
use crate::packages::{PackageId, Packages};
use rustc_hash::FxHashMap;
use sspur_check::interface::{Interface, Interfaces};
use sspur_graph::{Digest, binary};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// A finished package, as its dependents see it.
pub struct Done {
    pub(super) result: Output,
    /// Covers the interfaces of all that it reaches.
    reached: Digest,
    /// Covers those and its own.
    closure: Digest,
    /// Decoded only if a dependent has to be checked and asks for it.
    interface: OnceLock<Option<Interface>>,
}

/// One pass over the packages.
pub(super) struct Work<'a> {
    pub packages: &'a Packages,
    pub depth: &'a (dyn Fn(PackageId) -> Depth + Sync),
    pub cache: Option<&'a Cache<'a>>,
    /// By package, a result for the same source. It is used if the interfaces are the same too.
    pub earlier: &'a [Option<Arc<Done>>],
    /// Asked before a package is checked. If not, its dependents are left out as well.
    pub is_wanted: &'a (dyn Fn(PackageId) -> bool + Sync),
}

struct Scheduler<'a> {
    work: &'a Work<'a>,
    ids: FxHashMap<&'a str, PackageId>,
    dependents: Vec<Vec<PackageId>>,
    waiting_for: Vec<AtomicUsize>,
    done: Vec<OnceLock<Arc<Done>>>,
}

/// The interfaces as one package sees them.
struct View<'a> {
    scheduler: &'a Scheduler<'a>,
    from: PackageId,
}

impl Done {
    pub fn summary(&self) -> &Summary {
        &self.result.summary
    }

    /// Its code, if it was lowered.
    pub fn code(&self) -> Option<&Code> {
        self.result.code.as_ref()
    }

    /// Whether its source parses.
    pub fn has_interface(&self) -> bool {
        !self.result.interface.is_empty()
    }

    pub fn interface(&self) -> Option<&Interface> {
        let decode = || {
            sspur_counters::count!("front.interfaces_decoded");
            binary::decode(&self.result.interface).ok()
        };
        self.interface.get_or_init(decode).as_ref()
    }
}

/// For each package up to `from`, whether that one is or reaches it.
pub(super) fn reached_from(packages: &Packages, from: PackageId) -> Vec<bool> {
    let mut reached = vec![false; from.index() + 1];
    let mut pending = vec![from];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id.index()], true) {
            pending.extend(packages[id].dependencies.iter().map(|it| it.package));
        }
    }
    reached
}

impl Work<'_> {
    /// Runs on the current thread pool, whose stacks must be large.
    pub fn run(&self) -> Vec<Option<Arc<Done>>> {
        let packages = self.packages;
        let mut dependents = vec![Vec::new(); packages.iter().len()];
        for (id, package) in packages.iter() {
            for dependency in &package.dependencies {
                dependents[dependency.package.index()].push(id);
            }
        }
        let scheduler = Scheduler {
            work: self,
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
        let done = scheduler.done.into_iter();
        done.map(OnceLock::into_inner).collect()
    }
}

impl Scheduler<'_> {
    fn start<'s>(&'s self, id: PackageId, scope: &rayon::Scope<'s>) {
        scope.spawn(move |scope| {
            let Some(done) = self.finish(id) else { return };
            let done = self.done[id.index()].get_or_init(|| done);
            if done.summary().has_errors() {
                return;
            }
            for &dependent in &self.dependents[id.index()] {
                if self.waiting_for[dependent.index()].fetch_sub(1, Ordering::AcqRel) == 1 {
                    self.start(dependent, scope);
                }
            }
        });
    }

    fn finish(&self, id: PackageId) -> Option<Arc<Done>> {
        let Work { packages, .. } = *self.work;
        let dependencies = packages[id].dependencies.iter();
        let finished =
            dependencies.filter_map(|dependency| self.done[dependency.package.index()].get());
        let reached = Digest::of_parts(finished.map(|done| done.closure.0));
        if let Some(Some(earlier)) = self.work.earlier.get(id.index())
            && earlier.reached == reached
        {
            return Some(earlier.clone());
        } else if !(self.work.is_wanted)(id) {
            return None;
        }
        let view = View {
            scheduler: self,
            from: id,
        };
        let depth = (self.work.depth)(id);
        let result = package::process(packages, id, reached, depth, &view, self.work.cache);
        Some(Arc::new(Done {
            reached,
            closure: Digest::of_parts([reached.0, Digest::of(&result.interface).0]),
            result,
            interface: OnceLock::new(),
        }))
    }
}

impl Interfaces for View<'_> {
    fn get(&self, package: &str) -> Option<&Interface> {
        let id = self.scheduler.ids.get(package)?;
        self.scheduler.done[id.index()].get()?.interface()
    }

    /// A package that is not reached may or may not be done by now, which must change no message.
    fn is_reached(&self, package: &str) -> bool {
        self.scheduler.ids.get(package).is_some_and(|id| {
            let reached = reached_from(self.scheduler.work.packages, self.from);
            reached.get(id.index()) == Some(&true)
        })
    }
}
