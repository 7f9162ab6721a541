//! Where a definition's functions and sites are in the source. This is kept apart from its code,
//! so that moving a definition changes no object.

use crate::code::FunctionId;
use smol_str::SmolStr;
use sspur_syntax::LineIndex;
use std::io::Write;

#[derive(Clone, Debug, Default)]
pub struct Positions {
    /// By their ids. One that the user did not write has no name.
    pub(crate) functions: Vec<Start>,
    /// The lambdas that were lowered in place.
    pub(crate) inlined: Vec<Start>,
    /// The offset of each site, from number 1 on.
    pub(crate) sites: Vec<(Owner, u32)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Start {
    pub name: SmolStr,
    pub offset: u32,
}

/// The innermost function or lambda around a site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    Function(FunctionId),
    Inlined(usize),
}

impl Positions {
    pub(crate) fn start(&self, owner: Owner) -> &Start {
        match owner {
            Owner::Function(id) => &self.functions[id.0 as usize],
            Owner::Inlined(at) => &self.inlined[at],
        }
    }

    /// Appends the definition's row of the table of lines. `lines` is the index of `source`.
    pub fn write_row(&self, symbol: &str, source: &str, lines: &LineIndex, out: &mut Vec<u8>) {
        if self.functions.is_empty() {
            return;
        }
        let line = |offset| lines.line(next_token(source, offset));
        let _ = write!(out, "{symbol}\t");
        for Start { name, offset } in self.functions.iter().chain(&self.inlined) {
            let _ = write!(out, "{}:{name} ", line(*offset));
        }
        out.push(b'\t');
        for &(owner, offset) in &self.sites {
            let owner = match owner {
                Owner::Function(id) => id.0 as usize,
                Owner::Inlined(at) => self.functions.len() + at,
            };
            let _ = write!(out, "{owner}:{} ", line(offset));
        }
        out.push(b'\n');
    }
}

/// The first offset from `offset` on that is in no space, comment or closing parenthesis.
fn next_token(source: &str, offset: u32) -> u32 {
    let Some(rest) = source.get(offset as usize..) else {
        return offset;
    };
    let is_skipped = |it: char| it == ')' || it.is_ascii_whitespace();
    let mut rest = rest.trim_start_matches(is_skipped);
    while rest.starts_with("//") {
        rest = rest
            .split_once('\n')
            .map_or("", |it| it.1.trim_start_matches(is_skipped));
    }
    (source.len() - rest.len()) as u32
}
