//! Record and variant literals, fields, and updates along a path.

use super::{Checker, Tail, Want, faulty, foreign, typed};
use crate::hir::{Expr, ExprKind, Step, Update};
use crate::interface::{Interface, Shape, TypeDef, Variant};
use crate::names::{Lookup, Names};
use crate::report::Report;
use crate::rewrite::{ERROR, Rewrite, Substitution};
use crate::ty::{Name, Ty};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::{Declaration, Namespace, Place, Span, ast};
use std::cell::OnceCell;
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

/// Finds records by their fields. Each part is built only if a program needs it.
#[derive(Default)]
pub(super) struct RecordIndex<'a> {
    own_and_imported: OnceCell<ByFields<'a>>,
    of_dependencies: OnceCell<ByFields<'a>>,
    /// The positions of fields, for variants too wide to search.
    wide: FxHashMap<*const Variant, FxHashMap<&'a str, u32>>,
}

type Record<'a> = (&'a Interface, &'a str);

#[derive(Default)]
struct ByFields<'a> {
    with_field: FxHashMap<&'a str, Vec<Record<'a>>>,
    /// By all their field names, sorted.
    with_exactly: FxHashMap<Vec<SmolStr>, Vec<Record<'a>>>,
}

impl<'a> ByFields<'a> {
    fn new(types: impl Iterator<Item = Record<'a>>) -> Self {
        let mut index = ByFields::default();
        for (home, name) in types {
            let Shape::Record(record) = &home.types[name].shape else {
                continue;
            };
            record.fields.iter().for_each(|field| {
                index
                    .with_field
                    .entry(&field.name)
                    .or_default()
                    .push((home, name))
            });
            index
                .with_exactly
                .entry(sorted(record.fields.iter().map(|field| &field.name)))
                .or_default()
                .push((home, name));
        }
        index
    }
}

fn sorted<'n>(names: impl Iterator<Item = &'n SmolStr>) -> Vec<SmolStr> {
    let mut names: Vec<_> = names.cloned().collect();
    names.sort();
    names.dedup();
    names
}

/// Where to look for a record by its fields.
#[derive(Clone, Copy)]
pub(super) enum Among {
    OwnAndImported,
    Dependencies,
}

impl<'a> RecordIndex<'a> {
    fn among(&self, among: Among, names: Names<'a>) -> &ByFields<'a> {
        match among {
            Among::OwnAndImported => self.own_and_imported.get_or_init(|| {
                let imported = names.outside.imports[Namespace::Type as usize]
                    .iter()
                    .map(|(name, home)| (*home, *name));
                ByFields::new(
                    names
                        .own
                        .types
                        .keys()
                        .map(|name| (names.own, name.as_str()))
                        .chain(imported),
                )
            }),
            Among::Dependencies => self.of_dependencies.get_or_init(|| {
                let homes: FxHashMap<_, _> = names
                    .outside
                    .dependencies
                    .values()
                    .map(|home| (&home.package, *home))
                    .collect();
                let public = |home: &'a Interface| {
                    home.types
                        .iter()
                        .filter(|(_, ty)| ty.public)
                        .map(move |(name, _)| (home, name.as_str()))
                };
                ByFields::new(homes.into_values().flat_map(public))
            }),
        }
    }
}

impl<'a> Checker<'a> {
    /// A declared type with unknowns for its arguments. An alias gives its target.
    pub(super) fn fresh_instance(&mut self, home: &Interface, name: &str) -> Ty {
        let TypeDef {
            generics, shape, ..
        } = &home.types[name];
        let args: Vec<_> = generics.iter().map(|_| self.unknowns.fresh()).collect();
        match shape {
            Shape::Alias { target, .. } => {
                let rows: Vec<_> = home.types[name]
                    .row_positions
                    .iter()
                    .map(|_| self.unknowns.fresh_row())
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
        match self.unknowns.head(ty) {
            Ty::Named(name, _) => Some(&self.names.type_def(name)?.shape),
            _ => None,
        }
    }

    fn record_of(&self, ty: &Ty) -> Option<Constructor<'a>> {
        match self.shape_of(ty)? {
            Shape::Record(variant) => Some(Constructor {
                ty: self.head(ty),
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
                if !foreign::refuse_name(written, span, self.report) {
                    self.report.error(
                        "E_UNKNOWN_CTOR",
                        span,
                        format!("unknown record or variant '{written}'"),
                    );
                }
                None
            }
            Lookup::Reported => None,
        }
    }

    /// The type that a constructor builds. If there is none, that is left for its pattern to report.
    pub(super) fn type_built_by(&mut self, written: &str) -> Ty {
        match self.names.find(
            written,
            &[Namespace::Variant, Namespace::Type],
            Span::default(),
            &mut Report::default(),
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
        let value = self.unknowns.fresh();
        if is_opt {
            return Some((
                Ty::library("Opt", [value.clone()]),
                variant,
                (variant == 1).then_some(value),
            ));
        }
        let args = [value, self.unknowns.fresh()];
        let payload = args[variant as usize].clone();
        Some((Ty::library("Res", args), variant, Some(payload)))
    }

    fn field_position(&mut self, variant: &'a Variant, name: &str) -> Option<u32> {
        const SEARCHED: usize = 16;
        let mut positions = variant
            .fields
            .iter()
            .map(|field| field.name.as_str())
            .zip(0..);
        if variant.fields.len() <= SEARCHED {
            return positions
                .find(|(other, _)| *other == name)
                .map(|(_, at)| at);
        }
        self.records
            .wide
            .entry(variant)
            .or_insert_with(|| positions.collect())
            .get(name)
            .copied()
    }

    /// As [`Self::field_position`], but reports a field that is not there.
    pub(super) fn known_field(
        &mut self,
        constructor: &Constructor<'a>,
        ast::Ident { name, span }: &ast::Ident,
    ) -> Option<u32> {
        let variant = constructor.variant;
        let at = self.field_position(variant, name);
        if at.is_none() {
            let diagnostic = self.report.error(
                "E_FIELD_UNKNOWN",
                *span,
                format!("{} has no field '{name}'", variant.name),
            );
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
        let at = self.field_position(record, name)?;
        Some((
            at,
            Substitution::of(self.unknowns.head(ty).args()).apply(&record.fields[at as usize].ty),
        ))
    }

    /// If `ty` is unknown and just one record has that field, `ty` becomes that record.
    pub(super) fn infer_from_field(&mut self, ty: &Ty, field: &str, among: Among) {
        if self.unknowns.is_unknown(ty)
            && let Some(&[(home, name)]) = self
                .records
                .among(among, self.names)
                .with_field
                .get(field)
                .map(Vec::as_slice)
        {
            let record = self.fresh_instance(home, name);
            self.unknowns.unify(ty, &record);
        }
    }

    fn unnamed_record(
        &mut self,
        fields: &[ast::FieldValue],
        want: Want,
        span: Span,
    ) -> Option<Constructor<'a>> {
        if let Some(expected) = self
            .expected(want)
            .filter(|ty| ty.is_error() || self.record_of(ty).is_some())
        {
            return self.record_of(&expected);
        }
        let key = sorted(fields.iter().map(|field| &field.name.name));
        let candidates = [Among::OwnAndImported, Among::Dependencies]
            .into_iter()
            .find_map(|among| self.records.among(among, self.names).with_exactly.get(&key));
        let message = match candidates.map(Vec::as_slice) {
            Some(&[(home, name)]) => {
                let ty = self.fresh_instance(home, name);
                return self.record_of(&ty);
            }
            Some(several) => {
                let mut names: Vec<_> = several
                    .iter()
                    .map(|(home, name)| {
                        self.notation()
                            .name(&Name::new(&home.package, &(*name).into()))
                    })
                    .collect();
                names.sort();
                format!(
                    "several record types have these fields: {}",
                    names.join(", ")
                )
            }
            None => "no record type has exactly these fields".to_owned(),
        };
        self.report
            .error("E_AMBIGUOUS_RECORD", span, message)
            .hint("write the name of the type before the '{'");
        None
    }

    pub(super) fn record(
        &mut self,
        name: Option<&ast::Ident>,
        fields: &[ast::FieldValue],
        want: Want,
        span: Span,
    ) -> Expr {
        let constructor = match name {
            Some(name) => self.constructor(&name.name, name.span),
            None => self.unnamed_record(fields, want, span),
        };
        let Some(constructor) = constructor else {
            fields
                .iter()
                .for_each(|field| self.skim(std::slice::from_ref(&field.value)));
            return faulty(span);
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
        if let Some(expected) = want.ty.filter(|_| !ty.args().is_empty()) {
            self.unknowns.unify_shapes(&ty, expected);
        }
        let mut written_at: Vec<Option<usize>> = vec![None; variant.fields.len()];
        for (position, field) in fields.iter().enumerate() {
            let earlier = |at: u32| written_at[at as usize].map(|other| fields[other].name.span);
            match self
                .known_field(&constructor, &field.name)
                .filter(|at| self.first_mention(earlier(*at), &field.name))
            {
                Some(at) => written_at[at as usize] = Some(position),
                None => self.skim(std::slice::from_ref(&field.value)),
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
                None => missing.push(declared.name.as_str()),
            }
        }
        if let Some(first) = written_at.iter().position(Option::is_none) {
            self.report
                .error(
                    "E_FIELD_MISSING",
                    span,
                    format!("{} needs a value for: {}", variant.name, missing.join(", ")),
                )
                .label(constructor.declaration().slot(first), "declared here");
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

    pub(super) fn with(
        &mut self,
        base: &ast::Expr,
        updates: &[ast::Update],
        want: Want,
        span: Span,
    ) -> Expr {
        let base = self.expr(
            base,
            Want {
                tail: Tail::No,
                ..want
            },
        );
        if let Some(expected) = want.ty.filter(|_| self.unknowns.is_unknown(&base.ty)) {
            self.unknowns.unify(&base.ty, expected);
        }
        let ty = base.ty.clone();
        let updates = updates
            .iter()
            .map(|update| self.update(&ty, &update.path, &update.value, None))
            .collect();
        typed(ExprKind::With(Box::new(base), updates), ty, span)
    }

    /// `variable` is where the base is declared, if this is an assignment.
    pub(super) fn update(
        &mut self,
        base: &Ty,
        path: &[ast::Step],
        value: &ast::Expr,
        variable: Option<Span>,
    ) -> Update {
        let mut record = None;
        let mut ty = base.clone();
        let mut steps = Vec::with_capacity(path.len());
        for step in path {
            ty = match step {
                ast::Step::Field(field) => {
                    let found = self.updated_field(&ty, field);
                    record = self.record_of(&ty);
                    let (at, inner) = found.unwrap_or((0, ERROR));
                    steps.push(Step::Field(at));
                    inner
                }
                ast::Step::Index(index) => {
                    steps.push(Step::Index(self.check(index, &Ty::Int)));
                    self.element_type(&ty)
                        .unwrap_or_else(|| self.bad_path(&ty, "a list", index.span))
                }
            };
        }
        let origin = || match steps.last() {
            Some(Step::Field(at)) => Some(record?.field_origin(*at)),
            _ => Some((variable?.into(), "the variable is declared here")),
        };
        let value = self.check_labelled(value, &ty, Tail::No, origin);
        Update { path: steps, value }
    }

    fn updated_field(&mut self, ty: &Ty, field: &ast::Ident) -> Option<(u32, Ty)> {
        self.infer_from_field(ty, &field.name, Among::OwnAndImported);
        self.infer_from_field(ty, &field.name, Among::Dependencies);
        let Some(record) = self.record_of(ty) else {
            self.bad_path(ty, "a record", field.span);
            return None;
        };
        self.known_field(&record, field)?;
        self.record_field(ty, &field.name)
    }

    fn bad_path(&mut self, ty: &Ty, wanted: &str, span: Span) -> Ty {
        if !self.unknowns.head(ty).is_error() {
            let message = format!(
                "this step of the update needs {wanted}, found {}",
                self.show(ty)
            );
            self.report
                .error("E_WITH_PATH", span, message)
                .hint("an update goes through record fields and list positions only");
        }
        ERROR
    }
}
