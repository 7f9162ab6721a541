//! Positions in source text: byte ranges, and their lines and columns.

use serde::{Deserialize, Serialize};
use sspur_counters::count;
use std::ops::Range;
use std::sync::OnceLock;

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

/// [`LineIndex`] keeps a count of characters for each block of this many bytes.
const BLOCK: usize = 512;

/// Finds the line and column of an offset, at a cost that does not depend on the line's length.
pub struct LineIndex<'a> {
    source: &'a str,
    starts: Vec<usize>,
    /// How many characters start before each block. Built when a column is first asked for.
    characters: OnceLock<Vec<usize>>,
}

fn count_characters(bytes: &[u8]) -> usize {
    count!("diagnostics.bytes_scanned", bytes.len());
    let continues_a_character = |byte: u8| byte & 0xc0 == 0x80;
    bytes
        .iter()
        .filter(|&&byte| !continues_a_character(byte))
        .count()
}

impl<'a> LineIndex<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut starts = vec![text_start(source)];
        starts.extend(source.match_indices('\n').map(|(at, _)| at + 1));
        Self {
            source,
            starts,
            characters: OnceLock::new(),
        }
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
        (
            line,
            (self.characters_before(end) - self.characters_before(start)) as u32 + 1,
        )
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.source.as_bytes();
        let totals = self.characters.get_or_init(|| {
            let mut totals = vec![0];
            for block in bytes.chunks(BLOCK) {
                totals.push(totals[totals.len() - 1] + count_characters(block));
            }
            totals
        });
        totals[offset / BLOCK] + count_characters(&bytes[offset - offset % BLOCK..offset])
    }

    /// The line that holds `offset`, split there, without its line ending.
    pub(crate) fn split_line(&self, offset: u32) -> (&'a str, &'a str) {
        let line = self.line(offset) as usize;
        let start = self.starts[line - 1];
        let end = self
            .starts
            .get(line)
            .map_or(self.source.len(), |next| next - 1);
        let text = &self.source[start..end];
        let text = text.strip_suffix('\r').unwrap_or(text);
        text.split_at(text.floor_char_boundary((offset as usize).saturating_sub(start)))
    }
}
