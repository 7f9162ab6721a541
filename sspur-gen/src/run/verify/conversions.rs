//! Finds the conversions of a float to an integer that may trap.

use super::solver;
use crate::front::Front;
use crate::packages::Packages;
use crate::session::{Error, Notice, Session};
use sspur_ir::{Claim, Definition, Subject};
use sspur_syntax::Diagnostic;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Conversions {
    pub warnings: Vec<Notice>,
    /// How many were not looked at for want of Z3.
    pub unchecked: usize,
}

/// Looks at the packages that [`crate::front::Depth::Conversions`] lowered.
pub fn conversions(
    session: &Session,
    packages: &Packages,
    front: &Front,
) -> Result<Conversions, Error> {
    let mut converting = Vec::new();
    for (id, _) in packages.iter().filter(|_| !sspur_smt::switched_off()) {
        let Some(code) = front.code(id) else { continue };
        let definitions = code
            .definitions
            .iter()
            .enumerate()
            .filter(|(_, each)| claims(each).next().is_some());
        converting
            .extend(definitions.map(|(index, definition)| (id, definition, code.bytes(index))));
    }
    if converting.is_empty() {
        return Ok(Conversions::default());
    }
    let worker = sspur_smt::worker();
    let proofs = match &worker {
        Some(worker) => {
            solver::proofs(session, worker, converting.iter().map(|(.., bytes)| *bytes))?
        }
        None => Default::default(),
    };

    // One conversion in the source may have been lowered more than once.
    let mut open = BTreeMap::new();
    for (index, &(id, definition, _)) in converting.iter().enumerate() {
        let is_proved = |claim: &Claim| {
            proofs.parts.get(index).is_some_and(|proved| {
                proved
                    .binary_search_by_key(&claim.check.0, |check| check.0)
                    .is_ok()
            })
        };
        for claim in claims(definition).filter(|claim| !is_proved(claim)) {
            let spans: &mut BTreeMap<_, _> = open.entry(id).or_default();
            spans.insert(
                (claim.span.start, claim.span.end),
                warning(definition, claim),
            );
        }
    }
    if worker.is_none() {
        return Ok(Conversions {
            warnings: Vec::new(),
            unchecked: open.values().map(BTreeMap::len).sum(),
        });
    }
    let warnings = open
        .iter()
        .flat_map(|(&id, warnings)| packages[id].locate(warnings.values()))
        .collect();
    Ok(Conversions {
        warnings,
        unchecked: 0,
    })
}

fn claims(definition: &Definition) -> impl Iterator<Item = &Claim> {
    definition
        .claims
        .iter()
        .filter(|claim| claim.subject == Subject::Conversion)
}

fn warning(definition: &Definition, claim: &Claim) -> Diagnostic {
    Diagnostic::warning(
        "W_CONVERSION_MAY_TRAP",
        claim.span,
        "this conversion traps if the F64 is NaN, infinite or beyond Int",
    )
    .in_def(definition.name.clone())
    .with_hint(
        "bound the value first, or use checked_round, checked_floor, checked_ceil or checked_trunc",
    )
}
