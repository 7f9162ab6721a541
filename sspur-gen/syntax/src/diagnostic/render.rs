//! A diagnostic as text. Scripts read its first line and its hint, so those have a fixed form and
//! are written here. The `annotate-snippets` library draws the excerpts below them.

use super::{Diagnostic, Excerpt, Severity};
use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

/// Wider than any excerpt, so that the library does not cut one a second time.
const WIDTH: usize = 1_000;

/// A diagnostic with its place in the source.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub diagnostic: &'a Diagnostic,
    pub path: &'a str,
    /// Absent if the diagnostic has no position.
    pub excerpt: Option<&'a Excerpt>,
    /// The path and excerpt of the diagnostic's [`Label`](super::Label), if it was found.
    pub label: Option<(&'a str, &'a Excerpt)>,
}

impl Severity {
    /// The word before the code, the library's level, and that level's colour.
    fn look(self) -> (&'static str, Level<'static>, AnsiColor) {
        match self {
            Severity::Error => ("", Level::ERROR, AnsiColor::BrightRed),
            Severity::Warning => ("warning ", Level::WARNING, AnsiColor::Yellow),
            Severity::Audit => ("audit ", Level::NOTE, AnsiColor::BrightGreen),
            Severity::Hole => ("hole ", Level::NOTE, AnsiColor::BrightGreen),
        }
    }
}

impl<'a> Located<'a> {
    /// `PATH:LINE:COL CODE message`, with a word before the code unless it is an error.
    pub fn first_line(&self, colour: bool) -> String {
        let (line, column) = self.excerpt.map_or((1, 1), |at| (at.line, at.column));
        let Diagnostic {
            code,
            msg,
            severity,
            ..
        } = self.diagnostic;
        let (word, _, hue) = severity.look();
        let (tint, bold) = (bold_in(colour, Some(hue)), bold_in(colour, None));
        format!(
            "{}:{line}:{column} {tint}{word}{code}{tint:#} {bold}{msg}{bold:#}",
            self.path
        )
    }

    /// The first line, the hint and the excerpts. Every line but the first is indented.
    pub fn render(&self, colour: bool) -> String {
        let mut text = self.first_line(colour) + "\n";
        if let Some(hint) = &self.diagnostic.hint {
            let tint = bold_in(colour, Some(AnsiColor::BrightCyan));
            text += &format!("  {tint}hint{tint:#}: {hint}\n");
        }
        if let Some(excerpt) = self.excerpt {
            let (_, level, _) = self.diagnostic.severity.look();
            let renderer = if colour {
                Renderer::styled()
            } else {
                Renderer::plain()
            };
            let group = Group::with_level(level).elements(self.elements(excerpt));
            for line in renderer.term_width(WIDTH).render(&[group]).lines() {
                text.extend(["  ", line, "\n"]);
            }
        }
        text
    }

    fn elements(&self, excerpt: &'a Excerpt) -> Vec<Element<'a>> {
        let snippet = |of: &'a Excerpt| Snippet::source(&of.text).line_start(of.line as usize);
        let primary =
            snippet(excerpt).annotation(AnnotationKind::Primary.span(excerpt.marked.range()));
        let (Some(label), Some((path, other))) = (&self.diagnostic.label, self.label) else {
            return vec![primary.into()];
        };
        let mark = AnnotationKind::Context
            .span(other.marked.range())
            .label(&label.text);
        if (path, other.line, &other.text) == (self.path, excerpt.line, &excerpt.text) {
            vec![primary.annotation(mark).into()]
        } else if other.starts_its_line() {
            vec![
                primary.into(),
                snippet(other).path(path).annotation(mark).into(),
            ]
        } else {
            // The library counts a snippet's column from the start of its text, which was cut.
            let place = Origin::path(path)
                .line(other.line as usize)
                .char_column(other.column as usize);
            vec![
                primary.into(),
                place.into(),
                Level::NOTE.no_name().message(&label.text).into(),
            ]
        }
    }
}

fn bold_in(colour: bool, hue: Option<AnsiColor>) -> Style {
    if colour {
        Style::new().bold().fg_color(hue.map(Into::into))
    } else {
        Style::new()
    }
}
