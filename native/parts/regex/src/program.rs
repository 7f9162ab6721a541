//! A compiled pattern. A lazy DFA finds where a match ends, one that runs backwards finds where it
//! starts, and only then does a slower engine look for groups.

use std::ops::Range;

use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::backtrack::{self, BoundedBacktracker};
use regex_automata::nfa::thompson::pikevm::{self, PikeVM};
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_automata::util::prefilter::Prefilter;
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::Hir;

use crate::pattern::{self, TOO_LARGE};

const NEVER_GIVES_UP: &str = "the DFA has no bytes to quit at and no limit on clearing its cache";

struct Automaton {
    dfa: DFA,
    cache: dfa::Cache,
}

pub struct Program {
    /// With the whole match. The automata forget a last one like `(a){0}`.
    pub group_count: usize,
    tree: Hir,
    forward: Automaton,
    // These are made when they are first needed.
    backward: Option<Automaton>,
    backtracker: Option<(BoundedBacktracker, backtrack::Cache)>,
    pike: Option<(PikeVM, pikevm::Cache)>,
}

/// With `utf8` on, an empty match inside a character would restart the search at each earlier byte.
fn compile(tree: &Hir, config: thompson::Config) -> Option<NFA> {
    let mut compiler = thompson::Compiler::new();
    compiler.configure(config.utf8(false));
    compiler.build_from_hir(tree).ok()
}

impl Automaton {
    fn new(nfa: NFA, config: dfa::Config) -> Option<Automaton> {
        let mut builder = DFA::builder();
        builder.configure(config.skip_cache_capacity_check(true));
        let dfa = builder.build_from_nfa(nfa).ok()?;
        let cache = dfa.create_cache();
        Some(Automaton { dfa, cache })
    }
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
        let nfa = compile(&tree, NFA::config()).ok_or(TOO_LARGE)?;
        let prefix = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &tree)
            .filter(|_| !nfa.is_always_start_anchored());
        Ok(Program {
            group_count: 1 + captures,
            forward: Automaton::new(nfa, DFA::config().prefilter(prefix)).ok_or(TOO_LARGE)?,
            tree,
            backward: None,
            backtracker: None,
            pike: None,
        })
    }

    /// Where the first match from `from` on ends, or with `earliest`, where any is first seen to.
    #[inline]
    fn end(&mut self, text: &str, from: usize, earliest: bool) -> Option<usize> {
        let Automaton { dfa, cache } = &mut self.forward;
        let input = Input::new(text).span(from..text.len()).earliest(earliest);
        let found = dfa.try_search_fwd(cache, &input).expect(NEVER_GIVES_UP);
        found.map(|found| found.offset())
    }

    pub fn is_match(&mut self, text: &str) -> bool {
        self.end(text, 0, true)
            .is_some_and(|end| text.is_char_boundary(end) || self.find(text, 0).is_some())
    }

    pub fn find(&mut self, text: &str, mut from: usize) -> Option<Range<usize>> {
        let end = loop {
            match self.end(text, from, false)? {
                end if text.is_char_boundary(end) => break end,
                // An empty match, as of `\B`, between the bytes of a character.
                end => from = text.ceil_char_boundary(end),
            }
        };
        if end == from {
            return Some(from..end);
        }
        let Automaton { dfa, cache } = self.backward.get_or_insert_with(|| {
            let config = NFA::config().which_captures(WhichCaptures::None);
            compile(&self.tree, config.reverse(true))
                .and_then(|nfa| Automaton::new(nfa, DFA::config().match_kind(MatchKind::All)))
                .expect("a pattern within the limit compiles in both directions")
        });
        let input = Input::new(text).span(from..end).anchored(Anchored::Yes);
        let start = dfa.try_search_rev(cache, &input).expect(NEVER_GIVES_UP);
        Some(start.expect("a match has a start").offset()..end)
    }

    pub fn groups(&mut self, text: &str, found: Range<usize>, groups: &mut [Range<usize>]) {
        let nfa = self.forward.dfa.get_nfa();
        let input = Input::new(text).span(found.clone()).anchored(Anchored::Yes);
        let mut slots = vec![None; 2 * groups.len()];
        let (backtracker, cache) = self.backtracker.get_or_insert_with(|| {
            let engine = BoundedBacktracker::new_from_nfa(nfa.clone()).expect("it has its groups");
            let cache = engine.create_cache();
            (engine, cache)
        });
        // The backtracker is the faster, but refuses a long match.
        if backtracker
            .try_search_slots(cache, &input, &mut slots)
            .is_err()
        {
            let (pike, cache) = self.pike.get_or_insert_with(|| {
                let engine = PikeVM::new_from_nfa(nfa.clone()).expect("it has its groups");
                let cache = engine.create_cache();
                (engine, cache)
            });
            pike.search_slots(cache, &input, &mut slots);
        }
        for (group, bounds) in groups.iter_mut().zip(slots.chunks_exact(2)) {
            *group = match *bounds {
                [Some(start), Some(end)] => start.get()..end.get(),
                _ => 0..0,
            };
        }
    }
}
