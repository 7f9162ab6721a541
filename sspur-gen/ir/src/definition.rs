//! What lowering hands to the planner: encoded code, with just enough beside it to plan by.

use crate::code::{CheckId, Code, Global, Returns, Stmt, walk};
use crate::instances::Dispatching;
use crate::scalars::builds_small_result;
use crate::{Positions, Repetition};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use sspur_syntax::Span;
use std::ops::Range;

/// The size of the largest callee that is worth a copy just to spare the call.
const SMALL_CALLEE: u32 = 40;

/// One package, lowered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lowered {
    /// The tests and examples among them are in running order.
    pub definitions: Vec<Definition>,
    pub main: Option<Main>,
    /// The `from` of its externs, sorted, without repeats and without the C library.
    pub libraries: Vec<String>,
}

/// A package's `main`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Main {
    Runnable(Returns),
    HasParameters,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub symbol: SmolStr,
    /// As a user would write it: `total`, `total.ex1`, `Price.show`, `Price`.
    pub name: SmolStr,
    pub kind: DefinitionKind,
    /// Where it is in the source. This is no part of `code`.
    pub span: Span,
    /// Only lowering fills this in, and it is not stored.
    #[serde(skip)]
    pub positions: Positions,
    /// The symbols of the other definitions that it needs.
    pub references: Vec<SmolStr>,
    /// The functions of the runtime that it calls, traps aside.
    pub runtime_calls: Vec<SmolStr>,
    /// In IR instructions.
    pub size: u32,
    /// How many obligations it has.
    pub checks: u32,
    /// Whether a copy in a caller's unit could be inlined there.
    pub inlinable: bool,
    pub repetition: Repetition,
    /// The parameters that are descriptors, if it may have [instances](crate::instances).
    pub descriptors: Range<u32>,
    pub dispatching: Dispatching,
    /// What its obligations stand for. Only lowering for `verify` fills this in.
    pub claims: Vec<Claim>,
    /// The encoded [`Code`], for [`crate::Unit::append`].
    pub code: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DefinitionKind {
    Function,
    /// A test or an `ex` clause.
    Test,
    /// A type's descriptor, or a trait method's table of impls.
    Data,
    /// The start of a program.
    Entry,
}

/// An obligation that `verify` or `check` reports on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub check: CheckId,
    pub subject: Subject,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// A clause of a function, by its label in the report, such as `pre n >= 0`.
    Clause {
        package: SmolStr,
        function: SmolStr,
        label: String,
        place: Place,
    },
    /// A conversion of a float to an integer.
    Conversion,
}

/// Where a clause is checked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    /// On entering its own function, which may then assume it.
    Entry,
    /// At a call of its function.
    Call,
    /// On leaving its function.
    Exit,
}

impl Definition {
    pub(crate) fn new(name: SmolStr, kind: DefinitionKind, span: Span, code: &Code) -> Self {
        let mut size = 0;
        for function in &code.functions {
            walk(&function.body, &mut |stmt| {
                size += u32::from(!matches!(stmt, Stmt::Assume(_) | Stmt::Line(_)));
            });
        }
        let has_flag = code.globals.iter().any(|g| matches!(g, Global::Flag(_)));
        let simple = matches!(&code.functions[..], [only] if only.overflow.is_none()
            && (size <= SMALL_CALLEE && code.is_worth_inlining(only) || builds_small_result(code)));
        let encoded = crate::unit::encode(code);
        // A table costs the compiler next to nothing in instructions, but it is not worth copying.
        let light = encoded.len() < 4096;
        Definition {
            symbol: code.symbol.clone(),
            name,
            kind,
            span,
            positions: Positions::default(),
            references: code.references(),
            runtime_calls: code.runtime_calls(),
            size,
            checks: code.checks,
            inlinable: kind == DefinitionKind::Function && simple && light && !has_flag,
            repetition: code.repetition(),
            descriptors: 0..0,
            dispatching: Dispatching::of(code),
            claims: Vec::new(),
            code: encoded,
        }
    }
}

impl Code {
    fn runtime_calls(&self) -> Vec<SmolStr> {
        let symbols = self.globals.iter().filter_map(|global| match global {
            Global::Runtime {
                symbol, returns, ..
            } if *returns != crate::code::Returns::Never => Some(symbol.clone()),
            _ => None,
        });
        symbols.collect()
    }

    /// The symbols of the definitions that this uses, its own included if it does, sorted.
    pub(crate) fn references(&self) -> Vec<SmolStr> {
        let symbols = self.globals.iter().filter_map(|global| match global {
            Global::Function { symbol, .. } | Global::Data { symbol, .. } => Some(symbol.clone()),
            _ => None,
        });
        let mut symbols: Vec<_> = symbols.collect();
        symbols.sort();
        symbols.dedup();
        symbols
    }
}
