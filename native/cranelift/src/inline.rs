//! Decides which calls are replaced by the callee's code.
//!
//! The code is translated again in place. Cranelift's own inliner would mix up the two functions' symbols.

use crate::unit::PartId;
use rustc_hash::FxHashMap;
use sspur_ir::code::{Export, FunctionId, walk};
use sspur_ir::primitive::{Op, Part, Stmt};

/// A callee of at most this many statements is about as short as a call, so it is inlined anywhere.
const TINY: u32 = 4;
/// The most statements of a callee that is inlined where it may run often.
const SMALL: u32 = 60;
/// The most statements that are inlined into one function.
pub(crate) const BUDGET: u32 = 600;
/// The most calls between a function and a callee that is inlined in it.
pub(crate) const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub part: PartId,
    pub function: FunctionId,
    /// In statements.
    pub size: u32,
}

/// The functions of a unit that may be inlined, by symbol.
pub(crate) struct Candidates<'a>(FxHashMap<&'a str, Candidate>);

impl<'a> Candidates<'a> {
    pub fn among(parts: &'a [Part]) -> Self {
        let candidate = |(place, part): (PartId, &'a Part)| {
            let Export::Function(function) = part.code.export else {
                return None;
            };
            if !part.is_worth_inlining {
                return None;
            }
            let body = &part.code.functions[function.0 as usize].body;
            let mut size = 0;
            walk(body, &mut |_| size += 1);
            let candidate = Candidate {
                part: place,
                function,
                size,
            };
            (!counts_calls(body)).then_some((part.code.symbol.as_str(), candidate))
        };
        Candidates(parts.iter().enumerate().filter_map(candidate).collect())
    }

    /// What to inline for a call of `symbol`, if anything.
    pub fn choose(&self, symbol: &str, may_run_often: bool, budget: u32) -> Option<Candidate> {
        let limit = if may_run_often { SMALL } else { TINY };
        let candidate = self.0.get(symbol).copied();
        candidate.filter(|candidate| candidate.size <= limit.min(budget))
    }
}

/// Whether this is the body of a recursive function.
pub(crate) fn counts_calls(body: &[Stmt]) -> bool {
    matches!(body.first(), Some(Stmt::Let(_, Op::ThreadLocal(_))))
}
