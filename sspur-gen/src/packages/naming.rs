//! Gives published packages the names that symbols, diagnostics and traps know them by.
//!
//! A graph may hold `units`, `north/units` and `geo:units`, and each needs a plain name of its own.

use super::Package;
use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

/// Each takes the key under which its nearest dependent lists it, with a number if that is taken.
/// `packages` has each after its dependencies, and the others keep the names in their manifests.
pub(super) fn name_published(packages: &mut [Package]) {
    let own = packages.iter().filter(|it| it.published.is_none());
    let mut taken: FxHashSet<SmolStr> = own.map(|it| it.name.clone()).collect();
    let mut named = FxHashSet::default();
    for dependent in (0..packages.len()).rev() {
        for dependency in packages[dependent].dependencies.clone() {
            let package = &mut packages[dependency.package.index()];
            if package.published.is_some() && named.insert(dependency.package) {
                let (key, mut number) = (dependency.key, 1);
                package.name = key.clone();
                while !taken.insert(package.name.clone()) {
                    number += 1;
                    package.name = format_smolstr!("{key}_{number}");
                }
            }
        }
    }
}
