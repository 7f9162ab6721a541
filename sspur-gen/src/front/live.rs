//! The front stage for an editor. Results stay in memory, and an edit rechecks only what it affects.

use super::scheduler::{Done, Work, reached_from};
use super::{Depth, may_convert};
use crate::packages::{PackageId, Packages, Role};
use crate::session::stack::Stacks;
use crate::session::{Error, Session};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Packages whose sources can be replaced, with what checking has found of them so far.
pub struct Live {
    packages: Packages,
    /// The latest result for each package's present source. Interfaces may have changed since.
    earlier: Vec<Option<Arc<Done>>>,
    /// Those of them that are known to hold.
    current: Vec<Option<Arc<Done>>>,
    /// The packages that are lowered too, if they may convert a float to an integer.
    lowered: Vec<bool>,
}

impl Live {
    pub fn new(packages: Packages) -> Live {
        let none = vec![None; packages.iter().len()];
        Live {
            lowered: vec![false; none.len()],
            packages,
            earlier: none.clone(),
            current: none,
        }
    }

    /// Takes over the results of packages that are the same in `other`.
    pub fn inherit(&mut self, other: &Live) {
        let by_name: FxHashMap<_, _> = (other.packages.iter())
            .map(|(id, package)| (&package.name, id))
            .collect();
        for (id, package) in self.packages.iter() {
            let Some(&other_id) = by_name.get(&package.name) else {
                continue;
            };
            let same = &other.packages[other_id];
            if self.earlier[id.index()].is_none()
                && (other.lowered[other_id.index()] || !self.lowered[id.index()])
                && package.source == same.source
                && (package.role == Role::LoneFile) == (same.role == Role::LoneFile)
                && self.packages.visible_from(id) == other.packages.visible_from(other_id)
            {
                self.earlier[id.index()] = other.earlier[other_id.index()].clone();
            }
        }
    }

    pub fn packages(&self) -> &Packages {
        &self.packages
    }

    /// The package's result. It has none before [`Live::check`], or if a dependency has errors.
    pub fn result(&self, id: PackageId) -> Option<&Arc<Done>> {
        self.current[id.index()].as_ref()
    }

    /// For each package up to `from`, whether that one is or reaches it.
    pub fn reached_from(&self, from: PackageId) -> Vec<bool> {
        reached_from(&self.packages, from)
    }

    /// The package and all that reach it, each after its dependencies.
    pub fn reaching(&self, target: PackageId) -> Vec<PackageId> {
        let mut reaches = vec![false; self.current.len()];
        let mut found = Vec::new();
        for (id, package) in self.packages.iter().skip(target.index()) {
            let mut dependencies = package.dependencies.iter();
            if id == target || dependencies.any(|it| reaches[it.package.index()]) {
                reaches[id.index()] = true;
                found.push(id);
            }
        }
        found
    }

    /// Returns the packages that this may affect.
    pub fn set_source(&mut self, id: PackageId, source: &[u8]) -> Vec<PackageId> {
        if self.packages[id].source == source {
            return Vec::new();
        }
        self.packages.replace_source(id, source);
        self.earlier[id.index()] = None;
        let affected = self.reaching(id);
        for id in &affected {
            self.current[id.index()] = None;
        }
        affected
    }

    /// From now on, the package's result has the code in which to look for conversions that may
    /// trap. Returns whether it has to be checked again for that.
    pub fn ask_for_code(&mut self, id: PackageId) -> bool {
        let is_new = !std::mem::replace(&mut self.lowered[id.index()], true);
        if is_new {
            (self.earlier[id.index()], self.current[id.index()]) = (None, None);
        }
        is_new
    }

    /// Checks what needs it, as far as `is_wanted` allows, on the threads of `session`. What it
    /// finds is kept, so work that was cut short can be taken up again.
    pub fn check(
        &mut self,
        session: &Session,
        is_wanted: &(dyn Fn(PackageId) -> bool + Sync),
    ) -> Result<(), Error> {
        let depth =
            |id: PackageId| match self.lowered[id.index()] && may_convert(&self.packages[id]) {
                true => Depth::Claims,
                false => Depth::Check,
            };
        // The store is left alone: each keystroke would add an entry that nothing asks for again.
        let work = Work {
            packages: &self.packages,
            depth: &depth,
            cache: None,
            earlier: &self.earlier,
            is_wanted,
        };
        self.current = session.threads()?.install(|| work.run());
        for (earlier, current) in self.earlier.iter_mut().zip(&self.current) {
            if current.is_some() {
                earlier.clone_from(current);
            }
        }
        Ok(())
    }
}

/// Runs `work` on a thread whose stack is large enough to parse and check any source.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(Stacks::for_jobs(1).bytes);
        let ended = thread.spawn_scoped(scope, work)?.join();
        Ok(ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
