//! Record and variant literals, and the fields of records.

use super::record_index::{RecordScope, sorted};
use super::{Checker, Expectation, Tail, error_expr, library, typed};
use crate::hir::interface::{Interface, Shape, TypeDef, Variant};
use crate::hir::{Expr, ExprKind};
use crate::reporter::{Cause, Reporter};
use crate::resolve::{Lookup, Unknown, suggestions};
use crate::types::{ERROR, Name, Substitution, Ty, TypeFolder};
use smol_str::SmolStr;
use sspur_syntax::{Declaration, Namespace, Place, Span, ast};
use std::sync::Arc;

/// A record or one variant of a sum, with the type that it builds.
pub(super) struct Constructor<'a> {
    pub ty: Ty,
    pub index: u32,
    pub variant: &'a Variant,
    pub is_record: bool,
}

impl Constructor<'_> {
    pub fn declaration(&self) -> Declaration {
        let kind = if self.is_record {
            Namespace::Type
        } else {
            Namespace::Variant
        };
        let package = match &self.ty {
            Ty::Named(name, _) => name.package.as_str(),
            _ => "",
        };
        Declaration::new(package, kind, &self.variant.name)
    }

    /// Where the field at this position gets its type.
    pub fn field_origin(&self, position: u32) -> (Place, &'static str) {
        (
            self.declaration().slot(position as usize).into(),
            "the field is declared here",
        )
    }
}

impl<'a> Checker<'a> {
    /// A declared type with fresh variables for its arguments. For an alias, this is its target.
    pub(super) fn fresh_instance(&mut self, home: &Interface, name: &str) -> Ty {
        let TypeDef {
            generics, shape, ..
        } = &home.types[name];
        self.report.mention(name);
        let args: Vec<_> = generics.iter().map(|_| self.table.fresh()).collect();
        match shape {
            Shape::Alias { target, .. } => {
                let rows: Vec<_> = home.types[name]
                    .row_positions
                    .iter()
                    .map(|_| self.table.fresh_row())
                    .collect();
                Substitution {
                    types: &args,
                    rows: &rows,
                    keep_refined: false,
                }
                .apply(target)
            }
            _ => Ty::Named(Arc::new(home.name(name)), args.into()),
        }
    }

    pub(super) fn shape_of(&self, ty: &Ty) -> Option<&'a Shape> {
        match self.table.shallow(ty) {
            Ty::Named(name, _) => Some(&self.names.type_def(name)?.shape),
            _ => None,
        }
    }

    pub(super) fn record_of(&self, ty: &Ty) -> Option<Constructor<'a>> {
        match self.shape_of(ty)? {
            Shape::Record(variant) => Some(Constructor {
                ty: self.shallow(ty),
                index: 0,
                variant,
                is_record: true,
            }),
            _ => None,
        }
    }

    pub(super) fn variant(&mut self, home: &'a Interface, name: &str) -> Option<Constructor<'a>> {
        let member = home.variants.get(name)?;
        let variant = home
            .types
            .get(&member.owner)?
            .shape
            .variants()
            .get(member.index as usize)?;
        Some(Constructor {
            ty: self.fresh_instance(home, &member.owner),
            index: member.index,
            variant,
            is_record: false,
        })
    }

    /// The record or variant that heads a literal or a pattern. Reports why if there is none.
    pub(super) fn constructor(&mut self, written: &str, span: Span) -> Option<Constructor<'a>> {
        match self.names.find(
            written,
            &[Namespace::Variant, Namespace::Type],
            span,
            self.report,
        ) {
            Lookup::Found(home, Namespace::Variant, name) => self.variant(home, name),
            Lookup::Found(home, _, name) => {
                let ty = self.fresh_instance(home, name);
                let record = self.record_of(&ty);
                if record.is_none() && !ty.is_error() {
                    self.report.error(
                        "E_UNKNOWN_CTOR",
                        span,
                        format!("{written} is a type, but not a record or a variant"),
                    );
                }
                record
            }
            Lookup::Absent => {
                let kinds = &[Namespace::Variant, Namespace::Type];
                if self.names.unimported(written, kinds).is_some()
                    || !suggestions::refuse_name(written, span, self.report)
                {
                    let unknown = Unknown {
                        code: "E_UNKNOWN_CTOR",
                        name: written,
                        span,
                        message: format!("unknown record or variant '{written}'"),
                        kinds,
                    };
                    self.names
                        .report_unknown(unknown, std::iter::empty(), self.report);
                }
                None
            }
            Lookup::Reported => None,
        }
    }

    /// The type that a constructor builds. An unknown constructor is not reported here, since
    /// checking its pattern will report it.
    pub(super) fn type_built_by(&mut self, written: &str) -> Ty {
        match self.names.find(
            written,
            &[Namespace::Variant, Namespace::Type],
            Span::default(),
            &mut Reporter::default(),
        ) {
            Lookup::Found(home, Namespace::Variant, name) => {
                self.fresh_instance(home, &home.variants[name].owner)
            }
            Lookup::Found(home, _, name) => self.fresh_instance(home, name),
            Lookup::Absent | Lookup::Reported => ERROR,
        }
    }

    /// For `none`, `some`, `ok` and `err`: the type built, the variant's number and its payload's type.
    pub(super) fn builtin_constructor(&mut self, name: &str) -> Option<(Ty, u32, Option<Ty>)> {
        let (is_opt, variant) = match name {
            "none" => (true, 0),
            "some" => (true, 1),
            "ok" => (false, 0),
            "err" => (false, 1),
            _ => return None,
        };
        let value = self.table.fresh();
        if is_opt {
            return Some((
                Ty::library("Opt", [value.clone()]),
                variant,
                (variant == 1).then_some(value),
            ));
        }
        let args = [value, self.table.fresh()];
        let payload = args[variant as usize].clone();
        Some((Ty::library("Res", args), variant, Some(payload)))
    }

    /// The position of a field. Reports a field that is not there.
    pub(super) fn known_field(
        &mut self,
        constructor: &Constructor<'a>,
        field @ ast::Ident { name, span }: &ast::Ident,
    ) -> Option<u32> {
        let variant = constructor.variant;
        let at = self.records.field_position(variant, name);
        self.trace_field(constructor, field, at);
        if at.is_none() {
            let meant = self
                .report
                .closest(name, variant.fields.iter().map(|field| field.name.as_str()));
            let message = format!("{} has no field '{name}'", variant.name);
            let cause = match meant {
                Some(_) => Cause::Spelling(name.clone()),
                None => Cause::same_as(&message),
            };
            let diagnostic = self
                .report
                .error_once(cause, "E_FIELD_UNKNOWN", *span, message);
            diagnostic.label(constructor.declaration(), "declared here");
            if (1..=16).contains(&variant.fields.len()) {
                diagnostic.hint(format!(
                    "its fields are {}",
                    variant
                        .fields
                        .iter()
                        .map(|field| field.name.as_str())
                        .collect::<Vec<_>>()
                        .join(", ")
                ));
            }
            diagnostic.did_you_mean(meant);
            // A pattern `{raduis}` was meant to bind `radius`.
            meant
                .into_iter()
                .for_each(|name| self.report.explain(Cause::Name(name.into())));
        }
        at
    }

    pub(super) fn first_mention(&mut self, earlier: Option<Span>, field: &ast::Ident) -> bool {
        if let Some(earlier) = earlier {
            self.report
                .error(
                    "E_DUPLICATE",
                    field.span,
                    format!("the field '{}' is given twice", field.name),
                )
                .label(earlier, "already given here");
        }
        earlier.is_none()
    }

    /// The position and type of a field of a record.
    pub(super) fn record_field(&mut self, ty: &Ty, name: &str) -> Option<(u32, Ty)> {
        let Shape::Record(record) = self.shape_of(ty)? else {
            return None;
        };
        let at = self.records.field_position(record, name)?;
        Some((
            at,
            Substitution::of(self.table.shallow(ty).args()).apply(&record.fields[at as usize].ty),
        ))
    }

    /// If `ty` is unknown and just one record has that field, `ty` becomes that record.
    pub(super) fn infer_from_field(&mut self, ty: &Ty, field: &str, scope: RecordScope) {
        if self.table.is_unbound(ty)
            && let Some(&[(home, name)]) = self
                .records
                .scope(scope, self.names)
                .with_field
                .get(field)
                .map(Vec::as_slice)
        {
            let record = self.fresh_instance(home, name);
            self.table.unify(ty, &record);
        }
    }

    /// One of the sorted `fields` that keeps them from being those of a record, with the field that
    /// it resembles and the name of that record.
    fn misspelt_field<'f>(&self, fields: &'f [SmolStr]) -> Option<(&'f str, &str, &'a str)> {
        self.report.has_advice_left().then_some(())?;
        let records = &self
            .records
            .scope(RecordScope::OwnAndImported, self.names)
            .with_exactly;
        let of_that_size = records
            .iter()
            .filter(|(others, _)| others.len() == fields.len());
        of_that_size
            .filter_map(|(others, named)| {
                let mut extra = fields
                    .iter()
                    .filter(|name| others.binary_search(name).is_err());
                let (Some(written), None) = (extra.next(), extra.next()) else {
                    return None;
                };
                let lacking = others
                    .iter()
                    .find(|name| fields.binary_search(name).is_err())?;
                Some((
                    written.as_str(),
                    self.report.closest(written, [lacking.as_str()])?,
                    named.first()?.1,
                ))
            })
            .min()
    }

    fn unnamed_record(
        &mut self,
        fields: &[ast::FieldValue],
        expect: Expectation,
        span: Span,
    ) -> Option<Constructor<'a>> {
        if let Some(expected) = self
            .expected(expect)
            .filter(|ty| ty.is_error() || self.record_of(ty).is_some())
        {
            return self.record_of(&expected);
        }
        let key = sorted(fields.iter().map(|field| &field.name.name));
        let candidates = [RecordScope::OwnAndImported, RecordScope::Dependencies]
            .into_iter()
            .find_map(|scope| self.records.scope(scope, self.names).with_exactly.get(&key));
        let message = match candidates.map(Vec::as_slice) {
            Some(&[(home, name)]) => {
                let ty = self.fresh_instance(home, name);
                return self.record_of(&ty);
            }
            Some(several) => {
                let mut names: Vec<_> = several
                    .iter()
                    .map(|(home, name)| {
                        self.printer()
                            .name(&Name::new(&home.package, &(*name).into()))
                    })
                    .collect();
                names.sort();
                format!(
                    "several record types have these fields: {}",
                    names.join(", ")
                )
            }
            None if let Some(ty) = library::record_with_fields(&key) => return self.record_of(&ty),
            None => "no record type has exactly these fields".to_owned(),
        };
        let hint = match self.misspelt_field(&key) {
            Some((written, meant, record)) => {
                format!("{record} has no field '{written}'; did you mean '{meant}'?")
            }
            None => "write the name of the type before the '{'".to_owned(),
        };
        self.report
            .error("E_AMBIGUOUS_RECORD", span, message)
            .hint(hint);
        None
    }

    pub(super) fn record(
        &mut self,
        name: Option<&ast::Ident>,
        fields: &[ast::FieldValue],
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let constructor = match name {
            Some(name) => self.constructor(&name.name, name.span),
            None => self.unnamed_record(fields, expect, span),
        };
        let Some(constructor) = constructor else {
            fields
                .iter()
                .for_each(|field| self.check_for_errors(std::slice::from_ref(&field.value)));
            return error_expr(span);
        };
        let (ty, variant) = (constructor.ty.clone(), constructor.variant);
        if !constructor.is_record && variant.fields.is_empty() {
            self.report
                .error(
                    "E_CTOR_FIELDS",
                    span,
                    format!(
                        "{0} has no fields; write '{0}' without braces",
                        variant.name
                    ),
                )
                .label(constructor.declaration(), "declared here");
            return typed(ExprKind::Hole, ty, span);
        }
        if let Some(expected) = expect.ty.filter(|_| !ty.args().is_empty()) {
            self.table.unify_shapes(&ty, expected);
        }
        let mut written_at: Vec<Option<usize>> = vec![None; variant.fields.len()];
        for (position, field) in fields.iter().enumerate() {
            let earlier = |at: u32| written_at[at as usize].map(|other| fields[other].name.span);
            match self
                .known_field(&constructor, &field.name)
                .filter(|at| self.first_mention(earlier(*at), &field.name))
            {
                Some(at) => written_at[at as usize] = Some(position),
                None => self.check_for_errors(std::slice::from_ref(&field.value)),
            }
        }
        let (mut values, mut missing) = (Vec::with_capacity(fields.len()), Vec::new());
        for ((at, declared), position) in (0..).zip(&variant.fields).zip(&written_at) {
            match position {
                Some(position) => {
                    let (value, ty) = (
                        &fields[*position].value,
                        Substitution::of(ty.args()).apply(&declared.ty),
                    );
                    let origin = || Some(constructor.field_origin(at));
                    values.push((at, self.check_labelled(value, &ty, Tail::No, origin)));
                }
                None if let Some(empty) = library::omitted_field(&ty, declared, span) => {
                    values.push((at, empty))
                }
                None => missing.push(declared.name.as_str()),
            }
        }
        // Each field that is unknown or repeated was meant to be one of the missing ones.
        if let Some(first) = written_at
            .iter()
            .position(Option::is_none)
            .filter(|_| missing.len() > fields.len() - written_at.iter().flatten().count())
        {
            self.report
                .error(
                    "E_FIELD_MISSING",
                    span,
                    format!("{} needs a value for: {}", variant.name, missing.join(", ")),
                )
                .label(constructor.declaration().slot(first), "declared here");
        }
        if values.len() < variant.fields.len() {
            self.give_up_on(ty.args());
        }
        values.sort_by_key(|(at, _)| written_at[*at as usize]);
        typed(
            ExprKind::Construct {
                variant: constructor.index,
                fields: values,
            },
            ty,
            span,
        )
    }
}
