//! A compiled pattern. The searching is that of the `regex` crate, which chooses for each pattern
//! among searches for literals, lazy DFAs and slower engines for groups.

use std::ops::Range;

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input};

use crate::pattern::{self, TOO_LARGE};

pub struct Program {
    /// With the whole match. The automata forget a last one like `(a){0}`.
    pub group_count: usize,
    regex: Regex,
    cache: Cache,
    /// Room for the start and the end of each group.
    bounds: Vec<Option<NonMaxUsize>>,
}

impl Program {
    pub fn new(pattern: &str) -> Result<Program, &'static str> {
        let (translated, captures) = pattern::translate(pattern)?;
        let tree = regex_syntax::ParserBuilder::new()
            .nest_limit(u32::MAX)
            .utf8(false)
            .build()
            .parse(&translated)
            .map_err(|_| TOO_LARGE)?;
        // With `utf8_empty`, an empty match inside a character would restart the search at each earlier byte.
        let config = Regex::config().utf8_empty(false).nfa_size_limit(None);
        let regex = Regex::builder().configure(config).build_from_hir(&tree);
        let regex = regex.map_err(|_| TOO_LARGE)?;
        Ok(Program {
            group_count: 1 + captures,
            cache: regex.create_cache(),
            regex,
            bounds: Vec::new(),
        })
    }

    pub fn is_match(&mut self, text: &str) -> bool {
        let input = Input::new(text).earliest(true);
        let end = self.regex.search_half_with(&mut self.cache, &input);
        end.is_some_and(|end| text.is_char_boundary(end.offset()) || self.find(text, 0).is_some())
    }

    pub fn find(&mut self, text: &str, mut from: usize) -> Option<Range<usize>> {
        loop {
            let input = Input::new(text).span(from..text.len());
            match self.regex.search_with(&mut self.cache, &input)? {
                found if text.is_char_boundary(found.end()) => return Some(found.range()),
                // An empty match, as of `\B`, between the bytes of a character.
                found => from = text.ceil_char_boundary(found.end()),
            }
        }
    }

    pub fn groups(&mut self, text: &str, found: Range<usize>, groups: &mut [Range<usize>]) {
        let input = Input::new(text).span(found).anchored(Anchored::Yes);
        self.bounds.clear();
        self.bounds.resize(2 * groups.len(), None);
        (self.regex).search_slots_with(&mut self.cache, &input, &mut self.bounds);
        for (group, bounds) in groups.iter_mut().zip(self.bounds.chunks_exact(2)) {
            *group = match *bounds {
                [Some(start), Some(end)] => start.get()..end.get(),
                _ => 0..0,
            };
        }
    }
}
