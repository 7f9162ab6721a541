//! Finds the conversions of a float to an integer that may trap.

use super::solver;
use crate::front::{Code, Front};
use crate::packages::{PackageId, Packages};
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
    let lowered = (packages.iter()).filter_map(|(id, _)| Some((id, front.code(id)?)));
    let (open, were_checked) = unproved(session, lowered)?;
    if !were_checked {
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

/// Whether [`conversion_warnings`] has anything to look at.
pub fn has_conversions(code: &Code) -> bool {
    (code.definitions.iter()).any(|each| claims(each).next().is_some())
}

/// The warnings of one package.
pub fn conversion_warnings(session: &Session, code: &Code) -> Result<Vec<Diagnostic>, Error> {
    let (open, were_checked) = unproved(session, std::iter::once((PackageId(0), code)))?;
    let warnings = open.into_values().flat_map(BTreeMap::into_values);
    Ok(warnings.filter(|_| were_checked).collect())
}

/// A warning for each conversion, by package and position.
type Unproved = BTreeMap<PackageId, BTreeMap<(u32, u32), Diagnostic>>;

/// Also says whether there was a Z3 to ask.
fn unproved<'a>(
    session: &Session,
    lowered: impl Iterator<Item = (PackageId, &'a Code)>,
) -> Result<(Unproved, bool), Error> {
    let mut converting = Vec::new();
    for (id, code) in lowered.filter(|_| !sspur_smt::switched_off()) {
        let definitions = code
            .definitions
            .iter()
            .enumerate()
            .filter(|(_, each)| claims(each).next().is_some());
        converting
            .extend(definitions.map(|(index, definition)| (id, definition, code.bytes(index))));
    }
    if converting.is_empty() {
        return Ok((Unproved::new(), true));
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
    Ok((open, worker.is_some()))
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
