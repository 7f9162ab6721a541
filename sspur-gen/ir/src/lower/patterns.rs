//! Tests values against patterns, and binds their names.

use super::builder::{ZERO, int};
use super::locals::Place;
use super::world::{kind, library_kind};
use super::{Lowerer, tree};
use crate::code::{Binary, Kind, Label, Op, Stmt, Value};
use sspur_check::hir::{Expr, ExprKind, Pattern, PatternKind};
use sspur_check::ty::Ty;
use sspur_library::abi;

/// What is being matched.
pub(super) enum Subject {
    Whole(Value),
    /// A tuple that need not be built.
    Parts(Vec<Value>),
}

fn binds_whole(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Bind(_) => true,
        PatternKind::Or(alternatives) => alternatives.iter().any(binds_whole),
        _ => false,
    }
}

fn is_name_or_wildcard(pattern: &Pattern) -> bool {
    matches!(pattern.kind, PatternKind::Bind(_) | PatternKind::Wildcard)
}

impl<'a> Lowerer<'a> {
    /// Evaluates what `patterns` will be tried against, with `guards` run in between.
    pub fn subject(
        &mut self,
        expr: &'a Expr,
        patterns: impl IntoIterator<Item = &'a Pattern>,
        guards: impl IntoIterator<Item = &'a Expr>,
    ) -> Subject {
        let patterns: Vec<_> = patterns.into_iter().collect();
        let guards: Vec<_> = guards.into_iter().collect();
        if let Some(value) = self.take_subject(expr, &patterns, &guards) {
            return Subject::Whole(value);
        }
        if let Some(value) = self.lend_to_patterns(expr, &patterns, &guards) {
            return Subject::Whole(value);
        }
        if patterns.into_iter().any(binds_whole) || self.scope.already(expr).is_some() {
            return Subject::Whole(self.value(expr));
        }
        match &expr.kind {
            ExprKind::Tuple(parts) => Subject::Parts(self.values(parts)),
            _ => Subject::Whole(self.peek(expr, guards)),
        }
    }

    pub fn whole(&mut self, subject: &Subject) -> Value {
        match subject {
            Subject::Whole(value) => *value,
            Subject::Parts(parts) => self.object(parts.clone()),
        }
    }

    /// Binds the pattern's names, or breaks to `fail`. With no label it is known to match.
    pub fn destructure(&mut self, subject: &Subject, pattern: &'a Pattern, fail: Option<Label>) {
        match (&pattern.kind, subject) {
            (PatternKind::Wildcard, _) => {}
            (PatternKind::Or(alternatives), _) => {
                self.alternatives(subject, pattern, alternatives, fail)
            }
            (PatternKind::Tuple(patterns), Subject::Parts(parts)) => {
                parts
                    .iter()
                    .zip(patterns)
                    .for_each(|(part, pattern)| self.test_pattern(*part, pattern, fail));
            }
            _ => {
                let value = self.whole(subject);
                self.test_pattern(value, pattern, fail);
            }
        }
    }

    pub fn test_pattern(&mut self, value: Value, pattern: &'a Pattern, fail: Option<Label>) {
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Or(_) => {
                self.destructure(&Subject::Whole(value), pattern, fail)
            }
            PatternKind::Bind(local) => self.bind(*local, value),
            PatternKind::Int(n) => {
                self.demand(fail, |this| this.binary(Binary::Eq, value, Value::Int(*n)))
            }
            PatternKind::Bool(truth) => {
                self.demand(fail, |this| if *truth { value } else { this.not(value) })
            }
            PatternKind::Str(text) => self.demand(fail, |this| {
                let text = this.constants.string(text);
                this.runtime("ss_str_equal", &[value, text])
            }),
            PatternKind::Tuple(parts) => {
                self.test_fields(value, pattern, 0, (0..).zip(parts), fail)
            }
            PatternKind::Construct { variant, fields } => {
                fail.into_iter()
                    .for_each(|fail| self.test_variant(value, &pattern.ty, *variant, fail));
                self.test_fields(
                    value,
                    pattern,
                    *variant,
                    fields.iter().map(|(at, field)| (*at, field)),
                    fail,
                );
            }
            PatternKind::List {
                before,
                rest,
                after,
            } => self.test_list(value, before, rest.as_deref(), after, fail),
        }
    }

    fn demand(&mut self, fail: Option<Label>, condition: impl FnOnce(&mut Self) -> Value) {
        if let Some(fail) = fail {
            let condition = condition(self);
            self.break_on(condition, false, fail);
        }
    }

    fn test_fields(
        &mut self,
        value: Value,
        pattern: &Pattern,
        variant: u32,
        fields: impl Iterator<Item = (u32, &'a Pattern)>,
        fail: Option<Label>,
    ) {
        for (position, field) in
            fields.filter(|(_, field)| !matches!(field.kind, PatternKind::Wildcard))
        {
            let part = self.field(value, &pattern.ty, variant, position, &field.ty);
            self.test_pattern(part, field, fail);
        }
    }

    pub fn test_variant(&mut self, value: Value, ty: &Ty, variant: u32, fail: Label) {
        let Ty::Named(name, _) = ty else {
            let is_second = match library_kind(ty) {
                Some(abi::Kind::Opt) => value,
                _ => self.word(Op::Field(value, abi::layout::TAG)),
            };
            return self.break_on(is_second, variant == 0, fail);
        };
        let (layout, index) = (self.world.layout(name), Value::Int(variant.into()));
        if self.world.fields(name, variant).is_empty() {
            return self.demand(Some(fail), |this| this.binary(Binary::Eq, value, index));
        }
        if layout.boxed < layout.variants {
            let is_bare = self.binary(Binary::Below, value, Value::Int(layout.variants.into()));
            self.break_on(is_bare, true, fail);
        }
        if layout.tagged() {
            let tag = self.word(Op::Field(value, abi::layout::TAG));
            self.demand(Some(fail), |this| this.binary(Binary::Eq, tag, index));
        }
    }

    fn test_list(
        &mut self,
        list: Value,
        before: &'a [Pattern],
        rest: Option<&'a Pattern>,
        after: &'a [Pattern],
        fail: Option<Label>,
    ) {
        let length = self.length(list);
        let comparison = if rest.is_some() {
            Binary::Le
        } else {
            Binary::Eq
        };
        let fits = self.binary(comparison, int(before.len() + after.len()), length);
        match fail {
            Some(fail) => self.break_on(fits, false, fail),
            None => self.emit(Stmt::Assume(fits)),
        }
        for (position, element) in before.iter().chain(after).enumerate() {
            if !matches!(element.kind, PatternKind::Wildcard) {
                let index = match position.checked_sub(before.len()) {
                    None => int(position),
                    Some(past) => self.binary(Binary::Sub, length, int(after.len() - past)),
                };
                let value = self.compute(kind(&element.ty), Op::Element(list, index));
                self.test_pattern(value, element, fail);
            }
        }
        if let Some(Pattern {
            kind: PatternKind::Bind(local),
            ..
        }) = rest
        {
            let end = self.binary(Binary::Sub, length, int(after.len()));
            let middle = self.runtime("ss_list_slice", &[list, int(before.len()), end]);
            self.bind(*local, middle);
        }
    }

    fn alternatives(
        &mut self,
        subject: &Subject,
        pattern: &Pattern,
        alternatives: &'a [Pattern],
        fail: Option<Label>,
    ) {
        let mut shared = Vec::new();
        tree::bindings(pattern, &mut |local| {
            let var = self.var(kind(&self.scope.local(local).ty));
            shared.push((
                local,
                var,
                std::mem::replace(self.scope.place(local), Place::Alternative(var)),
            ));
        });
        self.block(|this, matched| {
            let Some((last, others)) = alternatives.split_last() else {
                return;
            };
            for alternative in others {
                this.block(|this, next| {
                    this.destructure(subject, alternative, Some(next));
                    this.emit(Stmt::Break(matched));
                });
            }
            this.destructure(subject, last, fail);
        });
        for (local, var, outer) in shared {
            *self.scope.place(local) = outer;
            self.bind(local, Value::Var(var));
        }
    }

    /// The integers or variant indexes for which `pattern` matches, if nothing else decides that.
    pub fn switch_keys(&self, pattern: &Pattern) -> Option<Vec<i64>> {
        match (&pattern.kind, &pattern.ty) {
            (PatternKind::Int(n), _) => Some(vec![*n]),
            (PatternKind::Construct { variant, fields }, Ty::Named(..)) => fields
                .iter()
                .all(|(_, field)| is_name_or_wildcard(field))
                .then(|| vec![(*variant).into()]),
            (PatternKind::Or(alternatives), _) => {
                let keys: Option<Vec<_>> = alternatives
                    .iter()
                    .map(|each| self.switch_keys(each))
                    .collect();
                keys.map(|keys| keys.concat())
            }
            _ => None,
        }
    }

    /// The number that [`Self::switch_keys`] are values of.
    pub fn switch_key(&mut self, value: Value, ty: &Ty) -> Value {
        let Ty::Named(name, _) = ty else { return value };
        let layout = self.world.layout(name);
        let Some(first_boxed) = self
            .world
            .variants(name)
            .iter()
            .position(|variant| !variant.fields.is_empty())
        else {
            return value;
        };
        let key = self.var_with(Kind::Word, value);
        let is_bare = self.binary(Binary::Below, value, Value::Int(layout.variants.into()));
        let is_boxed = self.binary(Binary::Eq, is_bare, ZERO);
        self.when(is_boxed, |this| {
            let tag = if layout.tagged() {
                Op::Field(value, abi::layout::TAG)
            } else {
                Op::Copy(int(first_boxed))
            };
            this.emit(Stmt::Let(key, tag));
        });
        Value::Var(key)
    }
}
