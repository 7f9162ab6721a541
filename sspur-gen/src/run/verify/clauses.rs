//! Gathers the verdicts on single checks under the clauses that they stand for.

use super::scope::Examined;
use super::{Finding, Status};
use crate::packages::Package;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_ir::{Claim, Place, Subject};
use sspur_smt::Verdict;
use sspur_syntax::{LineIndex, Span};

const OUTSIDE: &str = "outside the encoded fragment";
const VIOLATED: &str = "contract violated: ";

pub(super) struct Clause<'a> {
    package: &'a str,
    function: &'a str,
    label: &'a str,
    /// Whether callers have to establish it.
    on_entry: bool,
    /// Whether its function is local, a method or `main`, whose calls are not looked at.
    calls_unseen: bool,
    /// The calls for an entry condition, and the ways out of the function for an exit condition.
    pub sites: Vec<Site<'a>>,
}

pub(super) struct Site<'a> {
    pub within: &'a Examined<'a>,
    pub verdict: &'a Verdict,
    /// That of the whole definition for a call inside a clause, which has no position.
    span: Span,
}

/// The covered clauses in source order, then those of the other functions that covered code calls.
pub(super) fn gather<'a>(
    examined: &'a [Examined],
    verdicts: &'a [Vec<Verdict>],
) -> Vec<Clause<'a>> {
    let mut claims = Vec::new();
    let mut package_ranks = FxHashMap::default();
    for (within, verdicts) in examined.iter().zip(verdicts) {
        let next = package_ranks.len();
        let rank = *package_ranks.entry(&within.package.name).or_insert(next);
        for claim in &within.definition.claims {
            let is_call = matches!(
                claim.subject,
                Subject::Clause {
                    place: Place::Call,
                    ..
                }
            );
            let order = (!within.covered, is_call, rank, within.definition.span.start);
            claims.push((order, within, claim, &verdicts[claim.check.0 as usize]));
        }
    }
    claims.sort_by_key(|(order, ..)| *order);

    let mut clauses: Vec<Clause> = Vec::new();
    let (mut places, mut ranks) = (FxHashMap::default(), FxHashMap::default());
    for (_, within, Claim { subject, span, .. }, verdict) in claims {
        let Subject::Clause {
            package,
            function,
            label,
            place,
        } = subject
        else {
            continue;
        };
        let definition = within.definition;
        // A local function may have the name of the one around it, but never its position.
        let is_inner = match place {
            Place::Entry => definition.name != *function || *span != definition.span,
            Place::Exit => definition.name != *function,
            Place::Call => false,
        };
        let key = (
            package,
            function,
            label,
            is_inner.then_some(&definition.symbol),
        );
        let is_wanted = within.covered || *place == Place::Call && places.contains_key(&key);
        if !is_wanted {
            continue;
        }
        let index = *places.entry(key).or_insert_with(|| {
            ranks
                .entry((package.as_str(), function.as_str()))
                .or_insert(clauses.len());
            clauses.push(Clause {
                package,
                function,
                label,
                on_entry: *place != Place::Exit,
                calls_unseen: is_inner || function == "main",
                sites: Vec::new(),
            });
            clauses.len() - 1
        });
        if *place != Place::Entry {
            clauses[index].sites.push(Site {
                within,
                verdict,
                span: *span,
            });
        }
    }
    clauses.sort_by_key(|clause| ranks[&(clause.package, clause.function)]);
    clauses
}

/// A name as a trap words it in a program of `root`.
fn qualified(package: &str, name: &str, root: &Package) -> String {
    match package == root.name {
        true => name.into(),
        false => format!("{package}.{name}"),
    }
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
            (None, None) => match self.calls() {
                0 => (Status::NoCallers, None),
                1 => (Status::Proved, Some("at 1 call site".into())),
                calls => (Status::Proved, Some(format!("at {calls} call sites"))),
            },
        };
        Finding {
            function: qualified(self.package, self.function, root),
            clause: self.label.into(),
            status,
            detail,
        }
    }

    /// How many calls the covered source has. One may have been lowered more than once.
    fn calls(&self) -> usize {
        let mut seen = FxHashSet::default();
        let is_new = |Site { within, span, .. }: &&Site| {
            let Examined { definition, .. } = within;
            *span == definition.span
                || seen.insert((definition.symbol.clone(), span.start, span.end))
        };
        self.sites
            .iter()
            .filter(|site| site.within.covered)
            .filter(is_new)
            .count()
    }

    fn doubt(&self, root: &Package, site: &Site) -> String {
        let reason = match site.verdict {
            Verdict::Suspect { opaque: true, .. } => return OUTSIDE.into(),
            Verdict::Suspect { .. } => "possible violation not reproduced",
            Verdict::GaveUp => "solver gave up",
            Verdict::NotAsked | Verdict::Proved => return String::new(),
        };
        if !self.on_entry {
            return reason.into();
        }
        let Examined {
            package,
            definition,
            ..
        } = site.within;
        let line = LineIndex::new(&String::from_utf8_lossy(&package.source)).line(site.span.start);
        let caller = qualified(&package.name, &definition.name, root);
        format!(
            "{reason} (call in {caller} at {}:{line})",
            package.path.display()
        )
    }

    /// Whether this is an entry condition, and the site is in the very function that has it.
    pub fn is_recursive_at(&self, site: &Site) -> bool {
        let Examined {
            package,
            definition,
            ..
        } = site.within;
        self.on_entry && self.package == package.name && self.function == definition.name
    }

    /// Whether a trap's message, in a program of `root`, is that of this clause.
    pub fn is_cause_of(&self, trap: &str, root: &Package) -> bool {
        let Some(mut trap) = trap.strip_prefix(VIOLATED) else {
            return false;
        };
        // The alias may be another package's, which the label does not say.
        if let Some((_, rest)) = trap
            .strip_prefix("type ")
            .and_then(|rest| rest.split_once(' '))
        {
            trap = rest;
        }
        let rest = self
            .subject(root)
            .and_then(|subject| trap.strip_prefix(&subject));
        rest.is_some_and(|values| values.is_empty() || values.starts_with(" ("))
    }

    /// How a trap words what the label stands for, after the name of any alias.
    fn subject(&self, root: &Package) -> Option<String> {
        let (function, label) = (qualified(self.package, self.function, root), self.label);
        let (first, rest) = label.split_once(' ')?;
        let of_alias = |owner: &str| {
            let (_, clause) = rest.strip_suffix(')')?.split_once(" (")?;
            Some(format!("in {owner} of {function} where {clause}"))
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
