//! Chooses where to break a line that is too long, or that has a comment in its middle.

use crate::comments::Placed;
use crate::lines::LEVEL;
use sspur_syntax::print::{Bracket, Gap, Level, Role, Word};
use std::collections::BTreeMap;

/// The most characters in a line, with its indent and without its comment.
const WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Broken,
    Unbroken,
}

/// The words from `start` up to `end`.
#[derive(Clone, Copy)]
pub struct Line {
    pub start: usize,
    pub end: usize,
    pub indent: usize,
}

/// A way to break a line. The earlier ones are preferred.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Variants,
    Else,
    With,
    Operator(Level),
    Chain,
    Group,
    /// Only a comment breaks these last two.
    Members,
    Pattern,
}

struct Break {
    kind: Kind,
    /// How many pairs of parentheses in the line it lies in.
    depth: usize,
    /// The words that would start new lines.
    cuts: Vec<usize>,
}

pub struct Breaker<'a> {
    words: &'a [Word],
    /// For each index, the characters of the words before it, as one line.
    columns: Vec<usize>,
    /// For each index, how many comments stand where a line could start before that word.
    pinned: Vec<usize>,
}

impl<'a> Breaker<'a> {
    pub fn new(words: &'a [Word], comments: &[Placed]) -> Self {
        let (mut columns, mut pinned) = (vec![0], vec![0]);
        let mut comments = comments.iter().peekable();
        for (at, word) in words.iter().enumerate() {
            let width = word.text.chars().count() + usize::from(word.before == Gap::Space);
            columns.push(columns[at] + if word.role.is_optional() { 0 } else { width });
            let here = std::iter::from_fn(|| comments.next_if(|it| it.before == at)).count();
            let can_start = at > 0 && cut_at(&words[at - 1], word);
            pinned.push(pinned[at] + if can_start { here } else { 0 });
        }
        Breaker {
            words,
            columns,
            pinned,
        }
    }

    /// The lines that replace `line`, unless it stays whole.
    pub fn split(&self, line: Line) -> Option<Vec<Line>> {
        let has_comment = self.has_comment(line.start + 1, line.end - 1);
        if self.fits(line) && !has_comment {
            return None;
        }
        let breaks = self.breaks(line);
        let for_width = (!self.fits(line)).then(|| self.choose(line, &breaks));
        let chosen = for_width.flatten().or_else(|| {
            breaks.iter().find(|it| match it.kind {
                Kind::Group | Kind::Pattern => self.has_comment(it.cuts[0], it.last()),
                _ => it.cuts.iter().any(|&cut| self.has_comment(cut, cut)),
            })
        })?;
        Some(self.pieces(line, chosen))
    }

    /// Whether a comment stands at a possible cut from `first` to `last`.
    fn has_comment(&self, first: usize, last: usize) -> bool {
        self.pinned[last + 1] > self.pinned[first]
    }

    fn fits(&self, line: Line) -> bool {
        let (first, last) = (&self.words[line.start], &self.words[line.end - 1]);
        let first_width = first.text.chars().count();
        let rest = self.columns[line.end] - self.columns[line.start + 1];
        line.indent + first_width + rest + usize::from(last.role == Role::TrailingComma) <= WIDTH
    }

    fn choose<'b>(&self, line: Line, breaks: &'b [Break]) -> Option<&'b Break> {
        let outer = || breaks.iter().filter(|it| it.depth == 0);
        let all_fit = |it: &&Break| self.pieces(line, it).into_iter().all(|it| self.fits(it));
        let always = outer().find(|it| match it.kind {
            Kind::Variants | Kind::With => it.cuts.len() > 1,
            kind => kind == Kind::Else,
        });
        let operator = outer().find(|it| matches!(it.kind, Kind::Operator(_)));
        let loosest = outer().filter(|it| operator.is_some_and(|first| first.kind == it.kind));
        let logical = operator.filter(|it| it.kind <= Kind::Operator(Level::And));
        let chains = || outer().filter(|it| it.kind == Kind::Chain);
        let groups = breaks.iter().filter(|it| it.kind == Kind::Group);
        let size = |it: &&Break| self.columns[it.last()] - self.columns[it.cuts[0]];
        let largest = groups.rev().max_by_key(size);
        let ends_fit = |it: &&Break| {
            let pieces = self.pieces(line, it);
            self.fits(pieces[0]) && self.fits(pieces[pieces.len() - 1])
        };
        always
            .or_else(|| loosest.clone().find(all_fit))
            .or(logical)
            .or_else(|| chains().find(all_fit))
            .or(largest.filter(ends_fit))
            .or(operator)
            .or_else(|| chains().next())
            .or(largest)
            .or_else(|| breaks.iter().find(|it| it.kind < Kind::Members))
    }

    fn pieces(&self, line: Line, chosen: &Break) -> Vec<Line> {
        let lines_up = chosen.kind == Kind::Else && self.words[line.start].role == Role::Else;
        let deeper = line.indent + if lines_up { 0 } else { LEVEL };
        let starts = [&line.start].into_iter().chain(&chosen.cuts);
        let piece = |(&start, &end): (&usize, &usize)| {
            let is_outer = start == line.start || self.words[start].role == Role::Close;
            let indent = if is_outer { line.indent } else { deeper };
            Line { start, end, indent }
        };
        let ends = chosen.cuts.iter().chain([&line.end]);
        starts.zip(ends).map(piece).collect()
    }

    /// Every break of `line` outside its groups, the outermost and most preferred first.
    fn breaks(&self, line: Line) -> Vec<Break> {
        let mut found: BTreeMap<(usize, Kind, usize), Vec<usize>> = BTreeMap::new();
        // The current part's first word, and those of the parts around its parentheses.
        let (mut part, mut outer) = (line.start, Vec::new());
        let mut with = None;
        let mut at = line.start;
        while at < line.end {
            let depth = outer.len();
            let mut add = |kind, id, cut: usize| {
                if line.start < cut && cut < line.end {
                    found.entry((depth, kind, id)).or_default().push(cut);
                }
            };
            match self.words[at].role {
                Role::Open(Bracket::Parentheses, close) if close < line.end => {
                    outer.push(std::mem::replace(&mut part, at))
                }
                Role::Open(bracket, close) if close < line.end => {
                    let kind = match bracket {
                        Bracket::Group => Kind::Group,
                        _ => Kind::Pattern,
                    };
                    (self.elements(at, close)).for_each(|cut| add(kind, at, cut));
                    at = close;
                }
                Role::Close => part = outer.pop().unwrap_or(at),
                Role::Open(..) | Role::Comma | Role::Part => part = at,
                Role::Else => {
                    add(Kind::Else, outer.last().copied().unwrap_or(0), at);
                    part = at;
                }
                Role::Operator(level) => add(Kind::Operator(level), part, at + 1),
                Role::Link(chain) => add(Kind::Chain, chain, at),
                Role::Dot(chain) => add(Kind::Members, chain, at),
                Role::With => add(Kind::With, *with.insert(at), at + 1),
                Role::UpdateComma => add(Kind::With, with.unwrap_or(0), at + 1),
                Role::Bar | Role::LeadingBar => add(Kind::Variants, 0, at),
                Role::Plain | Role::TrailingComma => {}
            }
            at += 1;
        }
        let to_break = |((depth, kind, _), cuts)| Break { kind, depth, cuts };
        found.into_iter().map(to_break).collect()
    }

    /// The first word of each element between two brackets, and then the closing bracket.
    fn elements(&self, open: usize, close: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(open + 1), move |&start| {
            let mut at = start;
            while at < close {
                match self.words[at].role {
                    Role::Comma | Role::TrailingComma => return Some(at + 1),
                    Role::Open(_, inner) => at = inner + 1,
                    _ => at += 1,
                }
            }
            None
        })
    }
}

impl Break {
    fn last(&self) -> usize {
        self.cuts[self.cuts.len() - 1]
    }
}

/// Whether some break would put `word` on the line after `previous`.
fn cut_at(previous: &Word, word: &Word) -> bool {
    use Role::*;
    matches!(word.role, Else | Link(_) | Dot(_) | Bar | LeadingBar)
        || matches!(previous.role, Open(Bracket::Group | Bracket::Pattern, _))
        || matches!(
            previous.role,
            Comma | TrailingComma | UpdateComma | With | Operator(_)
        )
}
