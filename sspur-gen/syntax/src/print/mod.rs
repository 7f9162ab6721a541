//! A syntax tree back to text, with the usual spellings and no spare parentheses.
//!
//! The printer gives [`Word`]s. Joined, they are the one line in which a message quotes a clause.
//! The formatter takes the words of a whole definition, and breaks the lines that are too long.

mod control;
mod expr;
mod item;
mod pattern;
mod statement;
mod types;

use crate::ast::{Expr, Ident, Item, Pattern};
pub use crate::precedence::Level;
use smol_str::SmolStr;
use std::fmt::{self, Display, Formatter};

/// A token, or a run of tokens that is never split, such as a type.
#[derive(Debug)]
pub struct Word {
    pub text: SmolStr,
    pub before: Gap,
    pub role: Role,
    /// Where it starts in the source, if the tree says.
    pub offset: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    None,
    Space,
    /// A new line, this many levels past the line of the earlier word at `anchor`.
    Line {
        anchor: usize,
        levels: usize,
    },
}

/// What a word means to the breaking of lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// With the index of the word that closes it.
    Open(Bracket, usize),
    Close,
    /// After an element that is not the last in its brackets.
    Comma,
    /// After the last element. It is written only at the end of a line.
    TrailingComma,
    Operator(Level),
    /// A `then`, or the `if` of a guard. Operators before and after it are broken apart.
    Part,
    Else,
    /// A dot of the method chain whose first word has this index.
    Link(usize),
    /// The same, where the chain has fewer than two calls or none has come yet.
    Dot(usize),
    With,
    /// Between two updates of a `with`.
    UpdateComma,
    /// The `|` before a variant that is not the first.
    Bar,
    /// The `|` before the first variant. It is written only at the start of a line.
    LeadingBar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    /// Around elements that may go one to a line.
    Group,
    /// Around the parts of a pattern, or around nothing.
    Pattern,
    /// Around one operand.
    Parentheses,
}

impl Role {
    /// Whether the word is left out in the middle of a line.
    pub fn is_optional(self) -> bool {
        matches!(self, Role::TrailingComma | Role::LeadingBar)
    }
}

/// The words of a definition that was read from `source`, one line for each statement.
pub fn item(item: &Item, source: &str) -> Vec<Word> {
    let mut printer = Printer::new(Mode::Lines, source);
    printer.item(item);
    printer.words
}

pub fn clause(expr: &Expr) -> String {
    expr.to_string()
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&one_line(Mode::Message, "", |printer| printer.expr(self)))
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&one_line(Mode::Message, "", |printer| {
            printer.pattern(self)
        }))
    }
}

fn one_line(mode: Mode, source: &str, print: impl FnOnce(&mut Printer)) -> String {
    let mut printer = Printer::new(mode, source);
    print(&mut printer);
    let mut line = String::new();
    for word in printer.words.iter().filter(|it| !it.role.is_optional()) {
        if word.before != Gap::None {
            line.push(' ');
        }
        line.push_str(&word.text);
    }
    line
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Lines,
    /// One line of source, between the braces of a string.
    Interpolation,
    /// One line that is only read by people.
    Message,
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// Line breaks do not count here, so only brackets end a list of arms.
    in_brackets: bool,
    /// The current line starts with an arm's `|`, so the arms of an inner list go deeper.
    in_arm: bool,
    /// In an index, where no line is broken.
    rigid: bool,
}

struct Printer<'a> {
    words: Vec<Word>,
    /// What goes before the next word.
    gap: Gap,
    mode: Mode,
    context: Context,
    /// Empty in a message.
    source: &'a str,
}

impl<'a> Printer<'a> {
    fn new(mode: Mode, source: &'a str) -> Self {
        Printer {
            words: Vec::new(),
            gap: Gap::None,
            mode,
            context: Context {
                in_brackets: mode != Mode::Lines,
                ..Context::default()
            },
            source,
        }
    }

    /// Adds a word, and gives its index.
    fn push(&mut self, text: impl Into<SmolStr>, role: Role, offset: Option<u32>) -> usize {
        self.words.push(Word {
            text: text.into(),
            before: std::mem::replace(&mut self.gap, Gap::None),
            role: if self.context.rigid {
                Role::Plain
            } else {
                role
            },
            offset,
        });
        self.words.len() - 1
    }

    fn word(&mut self, text: impl Into<SmolStr>) -> usize {
        self.push(text, Role::Plain, None)
    }

    fn word_at(&mut self, text: impl Into<SmolStr>, offset: u32) {
        self.push(text, Role::Plain, Some(offset));
    }

    fn ident(&mut self, ident: &Ident) {
        self.word_at(ident.name.clone(), ident.span.start);
    }

    fn space(&mut self) {
        if self.gap == Gap::None {
            self.gap = Gap::Space;
        }
    }

    /// A word with a space after it.
    fn keyword(&mut self, text: &'static str) -> usize {
        let index = self.word(text);
        self.space();
        index
    }

    /// A word with a space on each side.
    fn spaced(&mut self, text: &'static str, role: Role) -> usize {
        self.space();
        let index = self.push(text, role, None);
        self.space();
        index
    }

    fn line(&mut self, anchor: usize, levels: usize) {
        self.gap = Gap::Line { anchor, levels };
    }

    fn within(&mut self, context: Context, print: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.context, context);
        print(self);
        self.context = outer;
    }

    /// `pair` is the two brackets.
    fn brackets(&mut self, pair: &'static str, kind: Bracket, print: impl FnOnce(&mut Self)) {
        let open = self.word(&pair[..1]);
        let inside = Context {
            in_brackets: true,
            in_arm: false,
            ..self.context
        };
        self.within(inside, print);
        let is_empty = self.words.len() == open + 1;
        let kind = if is_empty { Bracket::Pattern } else { kind };
        if self.context.rigid {
            self.word(&pair[1..]);
        } else {
            let close = self.push(&pair[1..], Role::Close, None);
            self.words[open].role = Role::Open(kind, close);
        }
    }

    fn separated<T>(
        &mut self,
        elements: impl IntoIterator<Item = T>,
        comma: Role,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (position, element) in elements.into_iter().enumerate() {
            if position > 0 {
                self.push(",", comma, None);
                self.space();
            }
            print(self, element);
        }
    }

    fn list<T>(
        &mut self,
        pair: &'static str,
        kind: Bracket,
        elements: impl IntoIterator<Item = T>,
        print: impl FnMut(&mut Self, T),
    ) {
        self.brackets(pair, kind, |printer| {
            let first = printer.words.len();
            printer.separated(elements, Role::Comma, print);
            if printer.words.len() > first && !printer.context.rigid {
                printer.push(",", Role::TrailingComma, None);
            }
        });
    }

    /// A list that stays on its line.
    fn rigid_list<T>(
        &mut self,
        pair: &'static str,
        elements: impl IntoIterator<Item = T>,
        print: impl FnMut(&mut Self, T),
    ) {
        let rigid = Context {
            rigid: true,
            ..self.context
        };
        self.within(rigid, |printer| {
            printer.list(pair, Bracket::Group, elements, print)
        });
    }
}
