//! A file's text, and the protocol's positions in it: lines, and columns in UTF-16 units.

use lsp_types::{Position, Range, TextEdit};
use sspur_syntax::Span;

pub const BOM: char = '\u{feff}';

#[derive(Debug)]
pub struct Text {
    text: String,
    /// Where each line starts.
    starts: Vec<u32>,
    /// For each character beyond ASCII, where it ends, and by how much the bytes up to there
    /// outnumber the UTF-16 units. So a column costs the same however long its line is.
    wide: Vec<(u32, u32)>,
}

impl Text {
    /// Text that the editor sent. Every character of it has a column.
    pub fn new(text: String) -> Text {
        let (mut starts, mut wide, mut surplus) = (vec![0], Vec::new(), 0);
        for (at, character) in text.char_indices() {
            let end = at + character.len_utf8();
            if character == '\n' || character == '\r' && !text[end..].starts_with('\n') {
                starts.push(end as u32);
            } else if !character.is_ascii() {
                surplus += (character.len_utf8() - character.len_utf16()) as u32;
                wide.push((end as u32, surplus));
            }
        }
        Text { text, starts, wide }
    }

    /// A saved file. Editors do not show its byte order mark, so that has no column.
    pub fn saved(bytes: &[u8]) -> Text {
        let mut text = Text::new(String::from_utf8_lossy(bytes).into());
        if text.text.starts_with(BOM) {
            text.starts[0] = BOM.len_utf8() as u32;
        }
        text
    }

    /// Another version of the same file.
    pub fn revised(&self, text: String) -> Text {
        match self.starts[0] {
            0 => Text::new(text),
            _ => Text::saved(text.as_bytes()),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    pub fn line_ending(&self) -> &'static str {
        match self.text.split_once('\n') {
            Some((first, _)) if first.ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    pub fn line_of(&self, offset: u32) -> u32 {
        let after = self.starts.partition_point(|&start| start <= offset);
        after.saturating_sub(1) as u32
    }

    /// A line without its ending. One past the last is empty.
    pub fn line(&self, line: u32) -> Span {
        let start = |line| (self.starts.get(line).copied()).unwrap_or(self.text.len() as u32);
        let whole = Span::new(start(line as usize), start(line as usize + 1));
        let length = self.slice(whole).trim_end_matches(['\n', '\r']).len();
        Span::new(whole.start, whole.start + length as u32)
    }

    /// The blanks that start a line.
    pub fn indent(&self, line: u32) -> &str {
        let text = self.slice(self.line(line));
        &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
    }

    fn units_before(&self, offset: u32) -> u32 {
        let count = self.wide.partition_point(|&(end, _)| end <= offset);
        offset - count.checked_sub(1).map_or(0, |last| self.wide[last].1)
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize) as u32;
        let line = self.line_of(offset);
        let start = self.starts[line as usize];
        let column = self.units_before(offset.max(start)) - self.units_before(start);
        Position::new(line, column)
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> u32 {
        let line = self.line(position.line);
        let mut units = 0;
        for (at, character) in self.slice(line).char_indices() {
            units += character.len_utf16() as u32;
            if units > position.character {
                return line.start + at as u32;
            }
        }
        line.end
    }

    pub fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span::new(start.min(end), start.max(end))
    }

    pub fn edit(&self, span: Span, new_text: impl Into<String>) -> TextEdit {
        TextEdit::new(self.range(span), new_text.into())
    }

    /// The text with these spans replaced. They are in order, and do not overlap.
    pub fn replaced(&self, edits: &[(Span, impl AsRef<str>)]) -> String {
        let (mut result, mut from) = (String::with_capacity(self.text.len()), 0);
        for (span, new) in edits {
            result += &self.text[from..span.start as usize];
            result += new.as_ref();
            from = span.end as usize;
        }
        result + &self.text[from..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units_under_each_kind_of_line_ending() {
        let text = Text::new("é🦀x\r\nb\rc\n".into());
        for (offset, line, column) in [(2, 0, 1), (6, 0, 3), (9, 1, 0), (11, 2, 0), (13, 3, 0)] {
            assert_eq!(text.position(offset), Position::new(line, column));
            assert_eq!(text.offset(Position::new(line, column)), offset);
        }
    }

    #[test]
    fn a_position_outside_the_text_or_inside_a_character_is_moved_back() {
        let text = Text::new("🦀\r\nb".into());
        let offsets = [(0, 1), (0, 99), (99, 0)].map(|(l, c)| text.offset(Position::new(l, c)));
        assert_eq!(offsets, [0, 4, 7]);
        assert_eq!(text.position(99), Position::new(1, 1));
    }

    #[test]
    fn a_byte_order_mark_has_a_column_only_if_the_editor_sent_it() {
        let source = "\u{feff}fn";
        assert_eq!(Text::saved(source.as_bytes()).position(4).character, 1);
        assert_eq!(Text::new(source.into()).position(4).character, 2);
    }
}
