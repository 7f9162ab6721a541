//! Patterns, and the names that they bind.

use super::Checker;
use super::local_function::Renumber;
use crate::analyses::coverage::{self, Constructors, Coverage, MAX_PATTERN_STEPS};
use crate::hir::visit::Visitor;
use crate::hir::{Expr, ExprKind, LocalId, Pattern, PatternKind};
use crate::reporter::Cause;
use crate::types::{ERROR, Substitution, Ty, TypeFolder};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::{Span, ast, counted};
use std::collections::BTreeMap;

/// The locals that a pattern has bound so far.
struct Bindings {
    locals: Vec<LocalId>,
    mutable: bool,
}

fn is_plainly_total(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Wildcard | PatternKind::Bind(_) => true,
        PatternKind::Tuple(parts) => parts.iter().all(is_plainly_total),
        _ => false,
    }
}

/// Whether the subject is a literal constructor, and the pattern names a different one.
fn never_matches(pattern: &Pattern, subject: &Expr) -> bool {
    match (&pattern.kind, &subject.kind) {
        (
            PatternKind::Construct { variant, .. },
            ExprKind::Construct {
                variant: written, ..
            },
        ) => variant != written,
        (PatternKind::Or(alternatives), _) => alternatives
            .iter()
            .all(|alternative| never_matches(alternative, subject)),
        _ => false,
    }
}

impl<'a> Checker<'a> {
    /// Checks a pattern against `ty`, and brings its names into scope.
    pub(super) fn pattern(&mut self, pattern: &ast::Pattern, ty: &Ty, mutable: bool) -> Pattern {
        let mut bindings = Bindings {
            locals: Vec::new(),
            mutable,
        };
        let pattern = self.subpattern(pattern, ty, &mut bindings);
        for local in bindings.locals {
            self.bring_into_scope(local);
            self.usage(local).noun = Some("variable");
        }
        pattern
    }

    /// Checks a pattern that has to match every value. Also returns whether it can fail to.
    pub(super) fn irrefutable(
        &mut self,
        pattern: &ast::Pattern,
        ty: &Ty,
        mutable: bool,
    ) -> (Pattern, bool) {
        let errors = self.report.errors;
        let pattern = self.pattern(pattern, ty, mutable);
        let can_fail = self.report.errors == errors && self.can_fail(&pattern);
        (pattern, can_fail)
    }

    /// The pattern of an `is` test or a guard, which is pointless unless it can both match and fail.
    pub(super) fn refutable(
        &mut self,
        pattern: &ast::Pattern,
        subject: &Expr,
        noun: &str,
    ) -> Pattern {
        let errors = self.report.errors;
        let pattern = self.pattern(pattern, &subject.ty, false);
        if self.report.errors > errors {
            return pattern;
        }
        if !self.can_fail(&pattern) {
            self.report.warning(
                "W_ARM_UNREACHABLE",
                pattern.span,
                format!("this {noun} cannot fail"),
            );
        } else if never_matches(&pattern, subject) {
            self.report.warning(
                "W_NEVER_MATCHES",
                pattern.span,
                format!("this {noun} cannot succeed on the value written"),
            );
        }
        pattern
    }

    fn can_fail(&mut self, pattern: &Pattern) -> bool {
        !is_plainly_total(pattern)
            && self
                .coverage(&[(pattern, false)], pattern.span)
                .is_none_or(|coverage| !coverage.missing.is_empty())
    }

    pub(super) fn constructors(&self, ty: &Ty) -> Option<Constructors<'a>> {
        match self.table.shallow(ty) {
            Ty::Library(name, _) if name == "Opt" => Some(Constructors::Opt),
            Ty::Library(name, _) if name == "Res" => Some(Constructors::Res),
            Ty::Named(name, _) => Some(self.names.type_def(name)?.shape.variants())
                .filter(|all| !all.is_empty())
                .map(Constructors::Declared),
            _ => None,
        }
    }

    /// Returns `None` if an error, which has been reported, prevents the analysis.
    pub(super) fn coverage(&mut self, arms: &[(&Pattern, bool)], span: Span) -> Option<Coverage> {
        // If the subject has an error, the patterns may be of different types.
        let (first, _) = arms.first()?;
        if self.table.zonk(&first.ty).any(&mut Ty::is_error) {
            return None;
        }
        let coverage = coverage::analyse(arms, &|ty| {
            self.constructors(ty).unwrap_or(Constructors::Declared(&[]))
        });
        if coverage.is_none() {
            self.report
                .error("E_LIMIT", span, format!("these patterns take more than {MAX_PATTERN_STEPS} steps to analyse, which is the limit"))
                .hint("end with '| _ => ...', or split the match into nested ones");
        }
        coverage
    }

    /// Whether a pattern for values of type `own` suits a subject of type `ty`.
    fn pattern_fits(&mut self, own: &Ty, ty: &Ty, span: Span) -> bool {
        let pattern_fits = self.table.unify(own, ty);
        if !pattern_fits {
            let message = format!(
                "this pattern is for {}, but the value is {}",
                self.show(own),
                self.show(ty)
            );
            self.report
                .error_once(Cause::same_as(&message), "E_PATTERN_TYPE", span, message);
        }
        pattern_fits
    }

    /// Unifies `ty` with `own`, whose type arguments are fresh variables, and returns those
    /// arguments.
    fn arguments_as(&mut self, own: Ty, ty: &Ty, span: Span) -> Vec<Ty> {
        if self.pattern_fits(&own, ty, span) {
            own.args().to_vec()
        } else {
            vec![ERROR; own.args().len()]
        }
    }

    fn subpattern(&mut self, pattern: &ast::Pattern, ty: &Ty, bindings: &mut Bindings) -> Pattern {
        let span = pattern.span;
        let mut literal = |own: Ty, kind| {
            self.pattern_fits(&own, ty, span);
            kind
        };
        let kind = match &pattern.kind {
            ast::PatternKind::Wildcard => PatternKind::Wildcard,
            ast::PatternKind::Int(value) => literal(Ty::Int, PatternKind::Int(*value)),
            ast::PatternKind::Str(text) => literal(Ty::Str, PatternKind::Str(text.clone())),
            ast::PatternKind::Bool(value) => literal(Ty::Bool, PatternKind::Bool(*value)),
            ast::PatternKind::Tuple(parts) if parts.is_empty() => {
                literal(Ty::Unit, PatternKind::Wildcard)
            }
            ast::PatternKind::Bind(name) => PatternKind::Bind(
                *bindings
                    .locals
                    .push_mut(self.new_local(name, ty.clone(), bindings.mutable, span)),
            ),
            ast::PatternKind::None => self.positional("none", &[], ty, bindings, span),
            ast::PatternKind::Positional { name, args } => {
                self.positional(name, args, ty, bindings, span)
            }
            ast::PatternKind::Constructor { name, fields } => {
                self.constructor_pattern(name, fields, ty, bindings, span)
            }
            ast::PatternKind::Tuple(parts) => self.tuple_pattern(parts, ty, bindings, span),
            ast::PatternKind::List {
                before,
                rest,
                after,
            } => {
                let own = Ty::list(self.table.fresh());
                let element = self.arguments_as(own, ty, span).remove(0);
                PatternKind::List {
                    before: before
                        .iter()
                        .map(|part| self.subpattern(part, &element, bindings))
                        .collect(),
                    rest: rest.as_ref().map(|rest| {
                        Box::new(self.subpattern(rest, &Ty::list(element.clone()), bindings))
                    }),
                    after: after
                        .iter()
                        .map(|part| self.subpattern(part, &element, bindings))
                        .collect(),
                }
            }
            ast::PatternKind::Or(alternatives) => {
                PatternKind::Or(self.alternatives(alternatives, ty, bindings))
            }
        };
        Pattern {
            kind,
            ty: ty.clone(),
            span,
        }
    }

    /// Binds the names inside a pattern that has an error, so that their uses cause no further
    /// errors.
    fn recover<'p>(
        &mut self,
        parts: impl IntoIterator<Item = &'p ast::Pattern>,
        bindings: &mut Bindings,
    ) -> PatternKind {
        for part in parts {
            self.subpattern(part, &ERROR, bindings);
        }
        PatternKind::Wildcard
    }

    fn tuple_pattern(
        &mut self,
        parts: &[ast::Pattern],
        ty: &Ty,
        bindings: &mut Bindings,
        span: Span,
    ) -> PatternKind {
        let types = match self.shallow(ty) {
            Ty::Tuple(types) if types.len() == parts.len() => types.to_vec(),
            Ty::Tuple(types) => {
                self.report.error(
                    "E_PATTERN_ARITY",
                    span,
                    format!(
                        "this pattern has {}, but the tuple has {}",
                        counted(parts.len(), "part"),
                        types.len()
                    ),
                );
                return self.recover(parts, bindings);
            }
            _ => {
                let own = Ty::Tuple(parts.iter().map(|_| self.table.fresh()).collect());
                self.arguments_as(own, ty, span)
            }
        };
        PatternKind::Tuple(
            parts
                .iter()
                .zip(&types)
                .map(|(part, ty)| self.subpattern(part, ty, bindings))
                .collect(),
        )
    }

    fn positional(
        &mut self,
        name: &str,
        args: &[ast::Pattern],
        ty: &Ty,
        bindings: &mut Bindings,
        span: Span,
    ) -> PatternKind {
        let Some((own, variant, payload)) = self.builtin_constructor(name) else {
            if ast::is_upper(name)
                && let Some(found) = self.constructor(name, span)
            {
                self.report
                    .error(
                        "E_PATTERN_ARITY",
                        span,
                        format!("{name} has no positional parts"),
                    )
                    .label(found.declaration(), "declared here")
                    .hint(format!("match its fields by name, as in '{name}{{field}}'"));
            } else if !ast::is_upper(name) {
                let meant = self.report.closest(name, ["some", "ok", "err"]);
                self.report
                    .error(
                        "E_UNKNOWN_CTOR",
                        span,
                        format!("unknown constructor '{name}'"),
                    )
                    .did_you_mean(meant);
            }
            return self.recover(args, bindings);
        };
        let count = usize::from(payload.is_some());
        if args.len() != count {
            self.report.error(
                "E_PATTERN_ARITY",
                span,
                format!(
                    "'{name}' takes {}, found {}",
                    counted(count, "pattern"),
                    args.len()
                ),
            );
        }
        if !self.pattern_fits(&own, ty, span) || args.len() != count {
            return self.recover(args, bindings);
        }
        PatternKind::Construct {
            variant,
            fields: args
                .iter()
                .zip(payload)
                .map(|(arg, ty)| (0, self.subpattern(arg, &ty, bindings)))
                .collect(),
        }
    }

    fn constructor_pattern(
        &mut self,
        name: &str,
        fields: &[ast::FieldPattern],
        ty: &Ty,
        bindings: &mut Bindings,
        span: Span,
    ) -> PatternKind {
        let Some(constructor) = self
            .constructor(name, span)
            .filter(|found| self.pattern_fits(&found.ty, ty, span))
        else {
            return self.recover(fields.iter().map(|field| &field.pattern), bindings);
        };
        let mut seen = FxHashMap::default();
        let mut checked = Vec::with_capacity(fields.len());
        for ast::FieldPattern { name, pattern } in fields {
            match self
                .known_field(&constructor, name)
                .filter(|at| self.first_mention(seen.insert(*at, name.span), name))
            {
                Some(at) => {
                    let ty = Substitution::of(constructor.ty.args())
                        .apply(&constructor.variant.fields[at as usize].ty);
                    checked.push((at, self.subpattern(pattern, &ty, bindings)));
                }
                None => drop(self.recover([pattern], bindings)),
            }
        }
        PatternKind::Construct {
            variant: constructor.index,
            fields: checked,
        }
    }

    fn by_name(&self, locals: &[LocalId]) -> BTreeMap<SmolStr, LocalId> {
        locals
            .iter()
            .map(|local| (self.locals[local.0 as usize].name.clone(), *local))
            .collect()
    }

    /// Later alternatives are made to bind the locals of the first.
    fn alternatives(
        &mut self,
        alternatives: &[ast::Pattern],
        ty: &Ty,
        bindings: &mut Bindings,
    ) -> Vec<Pattern> {
        let start = bindings.locals.len();
        let mut checked: Vec<_> = alternatives
            .iter()
            .take(1)
            .map(|first| self.subpattern(first, ty, bindings))
            .collect();
        let shared = self.by_name(&bindings.locals[start..]);
        for alternative in alternatives.iter().skip(1) {
            let start = bindings.locals.len();
            let mut pattern = self.subpattern(alternative, ty, bindings);
            let own = self.by_name(&bindings.locals[start..]);
            let mut differing = shared
                .keys()
                .filter(|name| !own.contains_key(*name))
                .chain(own.keys().filter(|name| !shared.contains_key(*name)));
            if let Some(name) = differing.next() {
                self.report.error(
                    "E_PATTERN_OR_BINDS",
                    pattern.span,
                    format!("'{name}' is bound by only some of these alternatives"),
                );
                checked.push(pattern);
                continue;
            }
            bindings.locals.truncate(start);
            for (name, local) in &own {
                let [first, later] =
                    [shared[name], *local].map(|local| self.locals[local.0 as usize].ty.clone());
                if !self.table.unify(&first, &later) {
                    let message = format!(
                        "'{name}' is {} here, but {} in the first alternative",
                        self.show(&later),
                        self.show(&first)
                    );
                    self.report
                        .error("E_PATTERN_OR_BINDS", pattern.span, message);
                }
            }
            let renamed: FxHashMap<_, _> = own
                .iter()
                .map(|(name, local)| (*local, shared[name]))
                .collect();
            Renumber(|local| renamed.get(&local).copied().unwrap_or(local)).pattern(&mut pattern);
            checked.push(pattern);
        }
        checked
    }
}
