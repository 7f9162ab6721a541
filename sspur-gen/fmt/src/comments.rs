//! Finds a file's comments, which are not in the syntax tree, and ties each to a printed word.

use sspur_syntax::print::{Role, Word};
use sspur_syntax::{Diagnostic, Span, ast, parse_without_layout, token_spans};

pub struct Comment<'a> {
    /// From its `//`, with no blanks at its end.
    pub text: &'a str,
    /// Whether no code comes before it on its line.
    pub alone: bool,
    pub indented: bool,
    pub blank_before: bool,
    pub blank_after: bool,
    offset: u32,
}

/// A comment, and the index of the word that it goes before.
pub struct Placed<'a> {
    pub comment: &'a Comment<'a>,
    pub before: usize,
}

pub struct Source<'a> {
    pub text: &'a str,
    tokens: Vec<Span>,
    comments: Vec<Comment<'a>>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Result<Self, Box<Diagnostic>> {
        let tokens = token_spans(text)?;
        let mut comments = Vec::new();
        let ends = [0].into_iter().chain(tokens.iter().map(|it| it.end));
        let starts = tokens.iter().map(|it| it.start).chain([text.len() as u32]);
        for (end, start) in ends.zip(starts) {
            find_comments(text, Span::new(end, start), &mut comments);
        }
        Ok(Source {
            text,
            tokens,
            comments,
        })
    }

    /// Whether `other` has the same tree, and the same comments in the same order.
    pub fn is_same_program(&self, other: &str) -> bool {
        let has_our_comments = |other: Source| {
            let ours = self.comments.iter().map(|it| it.text);
            ours.eq(other.comments.iter().map(|it| it.text))
        };
        Source::new(other).is_ok_and(has_our_comments)
            && parse_without_layout(other).ok() == parse_without_layout(self.text).ok()
    }

    /// The `profile app` line, which the tree leaves out.
    pub fn profile(&self) -> Option<Span> {
        match self.tokens[..] {
            [first, second, ..] if &self.text[first.range()] == "profile" => Some(first.to(second)),
            _ => None,
        }
    }

    /// A definition, with the comment that follows it on its last line.
    pub fn extent(&self, item: &ast::Item) -> Span {
        let rest = Span::new(item.span.end, self.text.len() as u32);
        let is_next = |it: &&Comment| {
            let between = &self.text[rest.start as usize..it.offset as usize];
            between.trim_start_matches([' ', '\t']).is_empty()
        };
        let last = self.comments_in(rest).first().filter(is_next);
        let end = last.map_or(item.span.end, |it| it.offset + it.text.len() as u32);
        Span::new(item.span.start, end)
    }

    /// The text of a definition, from the start of its line.
    pub fn with_indent(&self, span: Span) -> &'a str {
        let before = self.text[..span.start as usize].trim_end_matches([' ', '\t']);
        &self.text[before.len()..span.end as usize]
    }

    pub fn comments_in(&self, span: Span) -> &[Comment<'a>] {
        let first_from = |offset| self.comments.partition_point(|it| it.offset < offset);
        &self.comments[first_from(span.start)..first_from(span.end)]
    }

    /// The comments inside the definition at `span`, whose words are `words`.
    pub fn place_comments(&self, span: Span, words: &[Word]) -> Vec<Placed<'_>> {
        let comments = self.comments_in(span);
        if comments.is_empty() {
            return Vec::new();
        }
        let pairs = self.pair(span, words);
        let mut before = 0;
        let place = |comment| {
            let Comment {
                offset,
                alone,
                text,
                ..
            } = *(comment as &Comment);
            let next = pairs.partition_point(|&(start, _)| start < offset);
            before = before.max(match alone {
                _ if offset + text.len() as u32 == span.end => words.len(),
                true => pairs.get(next).map_or(words.len(), |&(_, word)| word),
                false => next.checked_sub(1).map_or(0, |last| pairs[last].1 + 1),
            });
            // These end a line, even where the source had them at the start of the next.
            let ends_a_line = |word: &Word| {
                use Role::*;
                matches!(word.role, Comma | TrailingComma | UpdateComma | Operator(_))
            };
            before += usize::from(words.get(before).is_some_and(ends_a_line));
            // A variant's comment goes above the bar that the source may have left out.
            let after_a_bar = before > 0 && words[before - 1].role == Role::LeadingBar;
            before -= usize::from(after_a_bar);
            Placed { comment, before }
        };
        comments.iter().map(place).collect()
    }

    /// The offsets of tokens, each with the index of the word that prints it, in rising order of both.
    /// Names and literals know their offsets. The words between two of them are found by their text.
    fn pair(&self, span: Span, words: &[Word]) -> Vec<(u32, usize)> {
        let first_from = |offset| self.tokens.partition_point(|it| it.start < offset);
        let (mut pairs, mut next, mut pending) = (Vec::new(), first_from(span.start), 0);
        let known = (words.iter().enumerate()).filter_map(|(at, word)| Some((at, word.offset?)));
        for (at, offset) in known.chain([(words.len(), span.end)]) {
            let token = first_from(offset);
            if token < next {
                continue;
            }
            for (index, word) in words.iter().enumerate().take(at).skip(pending) {
                let is_word = |token: &Span| self.text[token.range()] == *word.text;
                if let Some(found) = self.tokens[next..token].iter().position(is_word) {
                    pairs.push((self.tokens[next + found].start, index));
                    next += found + 1;
                }
            }
            pairs.push((offset, at));
            (next, pending) = (token + 1, at + 1);
        }
        pairs
    }
}

/// Adds the comments in `gap`, which lies between two tokens or at an end of the file.
fn find_comments<'a>(source: &'a str, gap: Span, comments: &mut Vec<Comment<'a>>) {
    let (mut offset, earlier) = (gap.start, comments.len());
    let mut blank_before = false;
    for (number, line) in source[gap.range()].split_inclusive('\n').enumerate() {
        let alone = number > 0 || gap.start == 0;
        if let Some(column) = line.find("//") {
            comments.push(Comment {
                text: line[column..].trim_end(),
                alone,
                indented: column > 0,
                blank_before: std::mem::take(&mut blank_before),
                blank_after: false,
                offset: offset + column as u32,
            });
        } else if alone && line.ends_with('\n') {
            blank_before = true;
            if let Some(last) = comments[earlier..].last_mut() {
                last.blank_after = true;
            }
        }
        offset += line.len() as u32;
    }
}
