//! A diagnostic with all that is needed to show it, so that it can be shown again without the source.

use serde::{Deserialize, Serialize};
use sspur_syntax::{Declaration, Diagnostic, Excerpt, LineIndex, Located, Place, Span};
use std::path::Path;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    /// The file, or the name of a dependency that the user does not edit.
    pub path: String,
    pub in_root: bool,
    pub diagnostic: Diagnostic,
    excerpt: Option<Excerpt>,
    /// The path and excerpt of the diagnostic's label.
    pub(crate) label: Option<(String, Excerpt)>,
}

impl Notice {
    /// Places diagnostics in `source`, the contents of the file at `path`.
    pub fn locate<'a>(
        path: &Path,
        source: &[u8],
        in_root: bool,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Vec<Notice> {
        let mut diagnostics = diagnostics.into_iter().peekable();
        if diagnostics.peek().is_none() {
            return Vec::new();
        }
        let text = String::from_utf8_lossy(source);
        let lines = LineIndex::new(&text);
        let path = path.display().to_string();
        let locate = |diagnostic: &Diagnostic| Notice {
            path: path.clone(),
            in_root,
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

    pub(crate) fn declaration(&self) -> Option<&Declaration> {
        match &self.diagnostic.label.as_ref()?.place {
            Place::Declaration(declaration) => Some(declaration),
            Place::Span(_) => None,
        }
    }
}
