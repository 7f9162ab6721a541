//! Gathers the verdicts on single checks under the clauses that they stand for.

use super::{Finding, Status};
use crate::front::Code;
use crate::packages::Package;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_ir::{Definition, Place, Subject};
use sspur_smt::Verdict;
use sspur_syntax::LineIndex;

const OUTSIDE: &str = "outside the encoded fragment";

pub(super) struct Clause<'a> {
    /// As a trap names it: with its package if that is a dependency.
    pub function: String,
    pub label: &'a str,
    /// Whether callers have to establish it.
    pub on_entry: bool,
    /// Whether its function is local or a method, whose calls are not looked at.
    calls_unseen: bool,
    /// The calls for an entry condition, and the ways out of the function for an exit condition.
    pub sites: Vec<Site<'a>>,
}

pub(super) struct Site<'a> {
    pub within: &'a Definition,
    pub verdict: &'a Verdict,
    offset: u32,
    line: u32,
}

/// The root's clauses in source order, then those of the dependencies that it calls.
pub(super) fn gather<'a>(
    root: &Package,
    code: &'a Code,
    verdicts: &'a [Vec<Verdict>],
) -> Vec<Clause<'a>> {
    let text = String::from_utf8_lossy(&root.source);
    let lines = LineIndex::new(&text);
    let definitions = code.definitions.iter().zip(verdicts);
    let mut claims: Vec<_> = definitions
        .flat_map(|(within, verdicts)| {
            within
                .claims
                .iter()
                .map(move |claim| (within, claim, verdicts))
        })
        .collect();
    claims.sort_by_key(|(within, claim, _)| {
        (
            matches!(
                claim.subject,
                Subject::Clause {
                    place: Place::Call,
                    ..
                }
            ),
            within.span.start,
        )
    });

    let mut clauses: Vec<Clause> = Vec::new();
    let (mut places, mut ranks) = (FxHashMap::default(), FxHashMap::default());
    for (within, claim, verdicts) in claims {
        let Subject::Clause {
            package,
            function,
            label,
            place,
        } = &claim.subject
        else {
            continue;
        };
        let inner = (*place != Place::Call && within.name != *function).then_some(&within.symbol);
        let index = *places
            .entry((package, function, label, inner))
            .or_insert_with(|| {
                let function = if *package == root.name {
                    function.to_string()
                } else {
                    format!("{package}.{function}")
                };
                ranks.entry(function.clone()).or_insert(clauses.len());
                clauses.push(Clause {
                    function,
                    label,
                    on_entry: *place != Place::Exit,
                    calls_unseen: inner.is_some(),
                    sites: Vec::new(),
                });
                clauses.len() - 1
            });
        if *place != Place::Entry {
            let (verdict, offset) = (&verdicts[claim.check.0 as usize], claim.span.start);
            clauses[index].sites.push(Site {
                within,
                verdict,
                offset,
                line: lines.line(offset),
            });
        }
    }
    clauses.sort_by_key(|clause| ranks[&clause.function]);
    clauses
}

impl Clause<'_> {
    /// The clause's line of the report. `refutation` describes a run that trapped on it.
    pub fn finding(&self, root: &Package, refutation: Option<String>) -> Finding {
        let open = self
            .sites
            .iter()
            .find(|site| *site.verdict != Verdict::Proved);
        let (status, detail) = match (refutation, open) {
            (Some(refutation), _) => (Status::Counterexample, Some(refutation)),
            (None, Some(site)) => (Status::Unknown, Some(self.doubt(root, site))),
            (None, None) if !self.on_entry => (Status::Proved, Some(String::new())),
            (None, None) if self.calls_unseen => (Status::Unknown, Some(OUTSIDE.into())),
            (None, None) => match self
                .sites
                .iter()
                .map(|site| site.offset)
                .collect::<FxHashSet<_>>()
                .len()
            {
                0 => (Status::NoCallers, None),
                1 => (Status::Proved, Some("at 1 call site".into())),
                calls => (Status::Proved, Some(format!("at {calls} call sites"))),
            },
        };
        Finding {
            function: self.function.clone(),
            clause: self.label.into(),
            status,
            detail,
        }
    }

    fn doubt(&self, root: &Package, site: &Site) -> String {
        let reason = match site.verdict {
            Verdict::Suspect { opaque: true, .. } => return OUTSIDE.into(),
            Verdict::Suspect { .. } => "possible violation not reproduced",
            Verdict::GaveUp => "solver gave up",
            Verdict::NotAsked | Verdict::Proved => return String::new(),
        };
        match self.on_entry {
            true => format!(
                "{reason} (call in {} at {}:{})",
                site.within.name,
                root.path.display(),
                site.line
            ),
            false => reason.into(),
        }
    }

    /// Whether a trap's message is that of this clause.
    pub fn is_cause_of(&self, trap: &str) -> bool {
        let subject = self
            .subject()
            .map(|subject| format!("contract violated: {subject}"));
        let rest = subject.and_then(|subject| trap.strip_prefix(&subject));
        rest.is_some_and(|values| values.is_empty() || values.starts_with(" ("))
    }

    /// How a trap words what the label stands for.
    fn subject(&self) -> Option<String> {
        let Clause {
            function, label, ..
        } = self;
        let (first, rest) = label.split_once(' ')?;
        let of_alias = |owner: &str| {
            let (alias, clause) = rest.strip_suffix(')')?.split_once(" (")?;
            Some(format!(
                "type {alias} in {owner} of {function} where {clause}"
            ))
        };
        match (first.strip_suffix(':'), rest.strip_prefix("where ")) {
            (Some(_), _) if !self.on_entry => of_alias("result"),
            (Some(parameter), _) => of_alias(&format!("parameter '{parameter}'")),
            (None, Some(clause)) => {
                Some(format!("parameter '{first}' of {function} where {clause}"))
            }
            (None, None) => Some(format!("{label} in {function}")),
        }
    }
}
