//! Positions in source text: byte ranges, and their lines and columns.

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Byte offsets into the source as given, a byte order mark included. Serialised as a pair.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(from = "(u32, u32)", into = "(u32, u32)")]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    /// From the start of this span to the end of `last`.
    pub const fn to(self, last: Span) -> Self {
        Self::new(self.start, last.end)
    }

    pub const fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<(u32, u32)> for Span {
    fn from((start, end): (u32, u32)) -> Self {
        Self { start, end }
    }
}

impl From<Span> for (u32, u32) {
    fn from(span: Span) -> Self {
        (span.start, span.end)
    }
}

/// Where the first line starts: after the byte order mark, if there is one.
pub(crate) fn text_start(source: &str) -> usize {
    source.len() - source.strip_prefix('\u{feff}').unwrap_or(source).len()
}

/// Finds the line and column of an offset.
pub struct LineIndex<'a> {
    source: &'a str,
    starts: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut starts = vec![text_start(source)];
        starts.extend(source.match_indices('\n').map(|(at, _)| at + 1));
        Self { source, starts }
    }

    /// The line that holds `offset`, from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.starts
            .partition_point(|&start| start <= offset as usize)
            .max(1) as u32
    }

    /// The line and the column in characters, both from 1.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let line = self.line(offset);
        let start = self.starts[line as usize - 1];
        let end = self.source.floor_char_boundary(offset as usize).max(start);
        (line, self.source[start..end].chars().count() as u32 + 1)
    }

    /// The text of a line, counted from 1, without its line ending.
    pub fn text(&self, line: u32) -> &'a str {
        let start = self.starts.get(line.saturating_sub(1) as usize);
        start
            .and_then(|&start| self.source[start..].lines().next())
            .unwrap_or("")
    }
}
