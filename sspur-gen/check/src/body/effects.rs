//! Tracks what code performs, and compares that with what its function declares.

use super::Checker;
use crate::resolve::{SYSTEM_EFFECTS, closest};
use crate::types::{Effect, Row, Ty};
use sspur_syntax::{Fix, Span, ast};

/// Effects, each with the first place that performs it.
pub(super) type Performed = Vec<(Effect, Span)>;

/// The name of an effect that a signature declares and nothing defines.
pub(super) fn unknown_name(effect: &Effect) -> Option<&str> {
    match effect {
        Effect::System(name) if !SYSTEM_EFFECTS.contains(&name.as_str()) => Some(name),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn perform(&mut self, effect: Effect, span: Span) {
        self.actions += 1;
        let effect = self.table.zonk_effect(&effect);
        sspur_counters::count!("check.effects_compared", self.performed.len());
        if !self.performed.iter().any(|(other, _)| *other == effect) {
            self.performed.push((effect, span));
        }
    }

    pub(super) fn perform_row(&mut self, row: &Row, span: Span) {
        for effect in self.table.flatten(row) {
            self.perform(effect, span);
        }
    }

    pub(super) fn perform_all(&mut self, performed: Performed) {
        for (effect, span) in performed {
            self.perform(effect, span);
        }
    }

    /// Runs `check` and gives what it performs, in place of adding that to the enclosing code's effects.
    pub(super) fn collect_effects<T>(
        &mut self,
        check: impl FnOnce(&mut Self) -> T,
    ) -> (T, Performed) {
        let outer = std::mem::take(&mut self.performed);
        let result = check(self);
        (result, std::mem::replace(&mut self.performed, outer))
    }

    /// Seals the row variables among `performed`, and returns its effects without repeats. Use it
    /// before a decision that depends on knowing every effect.
    pub(super) fn sealed(&mut self, performed: Performed) -> Performed {
        let flatten = |this: &mut Self| {
            for (effect, span) in performed {
                for part in this.table.flatten(&Row {
                    effects: vec![effect],
                }) {
                    match part {
                        Effect::Unknown(_) => this.table.seal(&part),
                        known => this.perform(known, span),
                    }
                }
            }
        };
        self.collect_effects(flatten).1
    }

    /// Drops each `fail` whose error type was never inferred, as in `ok(1).get`. No error of such a
    /// type can have been made.
    pub(super) fn without_impossible_errors(
        &mut self,
        performed: Performed,
        declared: &Row,
    ) -> Performed {
        let mut performed = self.sealed(performed);
        performed.retain(|(effect, _)| {
            !matches!(effect, Effect::Fail(ty) if self.table.is_unbound(ty))
                || self.table.find_effect(effect, &declared.effects).is_some()
        });
        performed
    }

    pub(super) fn compare_row(
        &mut self,
        header: &ast::Header,
        declared: &Row,
        performed: Performed,
        warn_unused: bool,
    ) {
        let name = &header.name.name;
        let mut used = vec![false; declared.effects.len()];
        let mut performs_unknown = false;
        for (effect, span) in self.sealed(performed) {
            if let Some(at) = self.table.find_effect(&effect, &declared.effects) {
                used[at] = true;
            } else if !effect.args().iter().any(Ty::is_error) {
                let is_unknown = unknown_name(&effect).is_some();
                let effect = self.show_effect(&effect);
                let is_meant = |written: &str| {
                    effect.split('[').next().is_some_and(|full| {
                        full.rsplit('.').next() == Some(written)
                            || closest(written, [full]).is_some()
                    })
                };
                let misspelt = (0..).zip(&declared.effects).find_map(|(at, other)| {
                    Some((at, unknown_name(other).filter(|it| is_meant(it))?))
                });
                let hint = match misspelt {
                    Some((at, written)) => {
                        used[at] = true;
                        format!(
                            "'{written}' in the signature is not an effect; did you mean '{effect}'?"
                        )
                    }
                    None => format!("add '{effect}' to the effect row of {name}"),
                };
                self.report
                    .error(
                        "E_EFFECT_MISSING",
                        span,
                        format!("performs '{effect}' but the signature does not declare it"),
                    )
                    .hint(hint)
                    .label(header.span, "the signature")
                    .fix
                    .push(Fix::refine_effect(name.clone(), format!("+{effect}")));
                // The mistake is in the signature of the function that is called.
                if is_unknown {
                    self.report.make_consequence();
                    performs_unknown = true;
                }
            }
        }
        for (effect, used) in declared.effects.iter().zip(used) {
            if warn_unused
                && !performs_unknown
                && !used
                && !matches!(effect, Effect::Param(_))
                && !effect.args().iter().any(Ty::is_error)
            {
                let effect = self.show_effect(effect);
                let diagnostic = self.report.warning(
                    "W_EFFECT_UNUSED",
                    header.span,
                    format!("declares '{effect}' but never performs it"),
                );
                diagnostic
                    .fix
                    .push(Fix::refine_effect(name.clone(), format!("-{effect}")));
            }
        }
    }
}
