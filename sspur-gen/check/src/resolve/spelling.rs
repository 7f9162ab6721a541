//! Advice on a name that was not found: one that is spelt much like it, or the import that it needs.

use crate::hir::interface::Interface;
use crate::reporter::{Cause, Reporter};
use crate::resolve::{Names, PRELUDE};
use smol_str::SmolStr;
use sspur_counters::count;
use sspur_syntax::{Diagnostic, Namespace, Span};

/// Longer names are not compared, since the work for a pair is the product of their lengths.
const LONGEST: usize = 64;
/// Each search looks at every name in scope, so only this many errors of a file get one.
const ADVISED_ERRORS: usize = 200;

/// The candidate that `written` is most likely a slip for. It may differ in case and underscores,
/// and in one letter out of three; two neighbours that are swapped count as one.
pub fn closest<'c>(
    written: &str,
    candidates: impl IntoIterator<Item = &'c str>,
) -> Option<&'c str> {
    let plain = |name: &str| name.replace('_', "").to_ascii_lowercase();
    let wanted = plain(written);
    let allowed = wanted.len() / 3;
    if wanted.is_empty() || written.len() > LONGEST {
        return None;
    }
    let is_near =
        |other: &&str| *other != written && other.len().abs_diff(written.len()) <= allowed + 3;
    let measure = |other: &'c str| {
        count!("check.spellings_compared");
        let distance = strsim::osa_distance(&wanted, &plain(other));
        (distance <= allowed).then(|| (distance, strsim::osa_distance(written, other), other))
    };
    let nearest = candidates
        .into_iter()
        .filter(is_near)
        .filter_map(measure)
        .min();
    nearest.map(|(.., name)| name)
}

impl Interface {
    /// The names that it declares as one of `kinds`.
    pub(crate) fn names_of<'s>(&'s self, kinds: &'s [Namespace]) -> impl Iterator<Item = &'s str> {
        let of_kind = |kind: &Namespace| -> Box<dyn Iterator<Item = &'s SmolStr>> {
            match kind {
                Namespace::Type => Box::new(self.types.keys()),
                Namespace::Function => Box::new(self.functions.keys()),
                Namespace::Effect => Box::new(self.effects.keys()),
                Namespace::Trait => Box::new(self.traits.keys()),
                Namespace::Variant => Box::new(self.variants.keys()),
                Namespace::Operation => Box::new(self.operations.keys()),
                Namespace::Method => Box::new(self.methods.keys()),
            }
        };
        kinds.iter().flat_map(of_kind).map(SmolStr::as_str)
    }

    pub(crate) fn exports(&self, name: &str, kinds: &[Namespace]) -> Option<Namespace> {
        let is_public = |kind: &&Namespace| self.is_public(**kind, name) == Some(true);
        kinds.iter().find(is_public).copied()
    }
}

/// A public name of a dependency that the file does not import.
pub(crate) struct Unimported<'a> {
    /// What source code writes for the dependency.
    pub path: &'a str,
    /// What to import: the name itself, or the type, effect or trait that brings it along.
    pub item: SmolStr,
}

impl Unimported<'_> {
    pub fn use_line(&self) -> String {
        format!("use {}.{{{}}}", self.path, self.item)
    }
}

/// An error about a name that nothing in scope has.
pub(crate) struct Unknown<'u> {
    pub code: &'static str,
    pub name: &'u str,
    pub span: Span,
    pub message: String,
    /// What the name would have to be.
    pub kinds: &'u [Namespace],
}

impl<'a> Names<'a> {
    /// The names of these kinds that need no qualifier, apart from those of the library.
    pub fn in_scope<'s>(
        &self,
        kinds: &'s [Namespace],
    ) -> impl Iterator<Item = &'s str> + use<'a, 's>
    where
        'a: 's,
    {
        let imports = &self.imported.imports;
        let imported = kinds.iter().flat_map(|kind| imports[*kind as usize].keys());
        let declared = self.own.names_of(kinds).chain(PRELUDE.names_of(kinds));
        declared.chain(imported.copied())
    }

    /// Of several dependencies that have the name, this takes the first by their paths.
    pub fn unimported(&self, name: &str, kinds: &[Namespace]) -> Option<Unimported<'a>> {
        let dependencies = self.imported.dependencies.iter();
        let (path, home, kind) = dependencies
            .filter_map(|(path, home)| Some((*path, *home, home.exports(name, kinds)?)))
            .min_by_key(|(path, ..)| *path)?;
        let item = match kind {
            Namespace::Variant => home.variants[name].owner.clone(),
            Namespace::Operation => home.operations[name].owner.clone(),
            Namespace::Method => home.methods[name].owner.clone(),
            _ => name.into(),
        };
        Some(Unimported { path, item })
    }

    /// Reports an unknown name, with advice if there is any. `others` are the candidates besides
    /// the declarations in scope.
    pub fn report_unknown<'r, 'c>(
        &self,
        unknown: Unknown,
        others: impl Iterator<Item = &'c str>,
        report: &'r mut Reporter,
    ) -> &'r mut Diagnostic {
        let Unknown {
            code,
            name,
            span,
            message,
            kinds,
        } = unknown;
        if let Some(found) = self.unimported(name, kinds) {
            let line = found.use_line();
            let hint = format!(
                "did you mean '{}.{name}'? Or import it with '{line}'",
                found.path
            );
            let cause = Cause::Import(line.into());
            return report.error_once(cause, code, span, message).hint(hint);
        }
        let cause = report.cause_of_unknown(name, Cause::Name(name.into()));
        // The `map` shortens the candidates' lifetime to that of the others.
        let candidates = self
            .in_scope(kinds)
            .chain(others.map(|other| -> &str { other }));
        let meant = (!report.is_explained(&cause)).then(|| report.closest(name, candidates));
        let meant = meant.flatten();
        let is_declared = |meant| {
            kinds
                .iter()
                .any(|kind| self.own.is_public(*kind, meant).is_some())
        };
        let cause = match meant.is_some_and(is_declared) {
            true => Cause::Spelling(name.into()),
            false => cause,
        };
        report
            .error_once(cause, code, span, message)
            .did_you_mean(meant)
    }
}

impl Reporter {
    /// [`closest`], for the first errors of a file.
    pub fn closest<'c>(
        &self,
        written: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Option<&'c str> {
        self.has_advice_left()
            .then(|| closest(written, candidates))?
    }

    pub fn has_advice_left(&self) -> bool {
        self.shown_errors <= ADVISED_ERRORS
    }
}
