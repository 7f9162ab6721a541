//! A diagnostic with all that is needed to show it, so that it can be shown again without the source.

use crate::packages::{Package, Role};
use serde::{Deserialize, Serialize};
use sspur_syntax::{Diagnostic, LineIndex, Span};

/// How many characters of a long line are shown on each side of a diagnostic's start.
const CONTEXT: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    /// The file, or the name of a dependency that the user does not edit.
    pub path: String,
    pub in_root: bool,
    pub line: u32,
    pub column: u32,
    pub excerpt: Option<Excerpt>,
    pub diagnostic: Diagnostic,
}

/// The line on which a diagnostic starts, cut around the offending text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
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
        let locate = |diagnostic: &Diagnostic| {
            let (line, column) = lines.position(diagnostic.span.start);
            let marked = text
                .get(diagnostic.span.range())
                .map_or(1, |marked| marked.chars().take(CONTEXT).count());
            Notice {
                path: package.path.display().to_string(),
                in_root: !matches!(package.role, Role::Module | Role::Dependency),
                line,
                column,
                excerpt: (diagnostic.span != Span::default())
                    .then(|| Excerpt::cut(lines.text(line), column, marked)),
                diagnostic: diagnostic.clone(),
            }
        };
        diagnostics.map(locate).collect()
    }
}

impl Excerpt {
    fn cut(line: &str, column: u32, marked: usize) -> Excerpt {
        let start = column as usize - 1;
        let skipped = start.saturating_sub(CONTEXT);
        // A control character would move the terminal's cursor away from the marks below it.
        let mut rest = line.chars().skip(skipped).map(|c| {
            if c.is_control() && c != '\t' {
                '\u{fffd}'
            } else {
                c
            }
        });
        let mut take = |count| rest.by_ref().take(count).collect::<String>();
        let (before, marked, after) = (take(start - skipped), take(marked), take(CONTEXT - marked));
        let dots = |cut| if cut { "..." } else { "" };
        Excerpt {
            before: format!("{}{before}", dots(skipped > 0)),
            marked,
            after: after + dots(rest.next().is_some()),
        }
    }
}
