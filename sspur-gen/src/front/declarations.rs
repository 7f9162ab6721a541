//! Finds the declaration that an error points to, which may be in another package.

use crate::packages::Packages;
use crate::session::Notice;
use rustc_hash::FxHashMap;
use sspur_syntax::{Declarations, Excerpt, LineIndex};

/// Finds the declarations that labels name. Each package that has one is parsed again, once. Only
/// errors have such labels, so a build that succeeds pays nothing for them.
pub(crate) fn locate_declarations(packages: &Packages, notices: &mut [Notice]) {
    let mut by_package: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for notice in notices {
        if let Some(declaration) = notice.declaration() {
            by_package
                .entry(declaration.package.clone())
                .or_default()
                .push(notice);
        }
    }
    if by_package.is_empty() {
        return;
    }
    for (_, package) in packages.iter() {
        let Some(notices) = by_package.remove(&package.name) else {
            continue;
        };
        let text = String::from_utf8_lossy(&package.source);
        let Some(declarations) = declarations_in(&text) else {
            continue;
        };
        let lines = LineIndex::new(&text);
        for notice in notices {
            let span = notice
                .declaration()
                .and_then(|wanted| declarations.find(wanted));
            notice.label = span.map(|span| {
                (
                    package.path.display().to_string(),
                    Excerpt::new(&lines, span),
                )
            });
        }
    }
}

fn declarations_in(source: &str) -> Option<Declarations> {
    let parse = || {
        sspur_syntax::parse(source)
            .ok()
            .map(|file| Declarations::of(&file))
    };
    super::on_deep_stack(parse).ok()?
}
