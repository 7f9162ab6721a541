//! Cuts the text around a span out of its source, so that it can be shown without the source.

use crate::{LineIndex, Span};
use serde::{Deserialize, Serialize};

/// How many characters of a long line are kept on each side of the span's start.
const CONTEXT: usize = 100;
const ELLIPSIS: &str = "...";

/// The line on which a span starts. Its size and its cost do not depend on that line's length.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub(super) text: String,
    /// The part of `text` that is in the span.
    pub(super) marked: Span,
}

impl Excerpt {
    pub fn new(lines: &LineIndex, span: Span) -> Excerpt {
        let (line, column) = lines.position(span.start);
        let (before, rest) = lines.split_line(span.start);
        let from = before
            .char_indices()
            .nth_back(CONTEXT - 1)
            .map_or(0, |(at, _)| at);
        let to = rest
            .char_indices()
            .nth(CONTEXT)
            .map_or(rest.len(), |(at, _)| at);
        let (marked, after) =
            rest[..to].split_at(rest.ceil_char_boundary(span.range().len().min(to)));

        let mut text = String::from(if from > 0 { ELLIPSIS } else { "" });
        let mut append = |part: &str| {
            text.extend(part.chars().map(printable));
            text.len() as u32
        };
        let marked = Span::new(append(&before[from..]), append(marked));
        append(after);
        append(if to < rest.len() { ELLIPSIS } else { "" });
        Excerpt {
            line,
            column,
            text,
            marked,
        }
    }

    /// Whether `text` starts where its line does.
    pub(super) fn starts_its_line(&self) -> bool {
        self.column as usize - 1 <= CONTEXT
    }
}

/// A control character would drive the terminal, or move its cursor away from the marks below.
fn printable(character: char) -> char {
    if character.is_control() && character != '\t' {
        char::REPLACEMENT_CHARACTER
    } else {
        character
    }
}
