//! A diagnostic with all that is needed to show it, so that it can be shown again without the source.

use crate::packages::{Package, Packages, Role};
use crate::stack::Stacks;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sspur_syntax::{
    Declaration, Declarations, Diagnostic, Excerpt, LineIndex, Located, Place, Span,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    /// The file, or the name of a dependency that the user does not edit.
    pub path: String,
    pub in_root: bool,
    pub diagnostic: Diagnostic,
    excerpt: Option<Excerpt>,
    /// The path and excerpt of the diagnostic's label.
    label: Option<(String, Excerpt)>,
}

impl Notice {
    /// Places diagnostics in the source of `package`.
    pub fn locate<'a>(
        package: &Package,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Vec<Notice> {
        let mut diagnostics = diagnostics.into_iter().peekable();
        if diagnostics.peek().is_none() {
            return Vec::new();
        }
        let text = String::from_utf8_lossy(&package.source);
        let lines = LineIndex::new(&text);
        let path = package.path.display().to_string();
        let locate = |diagnostic: &Diagnostic| Notice {
            path: path.clone(),
            in_root: !matches!(package.role, Role::Module | Role::Dependency),
            diagnostic: diagnostic.clone(),
            excerpt: (diagnostic.span != Span::default())
                .then(|| Excerpt::new(&lines, diagnostic.span)),
            label: match diagnostic.label.as_ref().map(|label| &label.place) {
                Some(Place::Span(span)) => Some((path.clone(), Excerpt::new(&lines, *span))),
                _ => None,
            },
        };
        diagnostics.map(locate).collect()
    }

    pub(crate) fn with_path(self, path: String) -> Notice {
        Notice { path, ..self }
    }

    pub fn located(&self) -> Located<'_> {
        Located {
            diagnostic: &self.diagnostic,
            path: &self.path,
            excerpt: self.excerpt.as_ref(),
            label: self.label.as_ref().map(|(path, at)| (path.as_str(), at)),
        }
    }

    fn declaration(&self) -> Option<&Declaration> {
        match &self.diagnostic.label.as_ref()?.place {
            Place::Declaration(declaration) => Some(declaration),
            Place::Span(_) => None,
        }
    }
}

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
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(Stacks::for_jobs(1).bytes);
        thread.spawn_scoped(scope, parse).ok()?.join().ok()?
    })
}
