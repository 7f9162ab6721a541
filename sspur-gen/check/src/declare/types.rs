//! Declares records, sums, newtypes and aliases, and what they derive.

use super::Declarer;
use crate::hir::interface::{Shape, Variant};
use crate::reporter::Cause;
use crate::resolve::{DERIVABLE, unchecked_clause};
use crate::types::{ERROR, TypeScope};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_syntax::ast;
use std::borrow::Cow;

/// The package's aliases, by name.
pub(super) type Aliases<'f> = FxHashMap<&'f str, Alias<'f>>;

pub(super) struct Alias<'f> {
    pub definition: &'f ast::TypeDef,
    pub target: Cow<'f, ast::Type>,
    pub refined: bool,
}

#[derive(PartialEq)]
enum Progress {
    Started,
    Done,
}

fn type_definitions<'f>(
    items: impl Iterator<Item = &'f ast::Item>,
) -> impl Iterator<Item = &'f ast::TypeDef> {
    items.filter_map(|item| match &item.kind {
        ast::ItemKind::Type(definition) => Some(definition),
        _ => None,
    })
}

/// Every name in type position within `ty`.
fn mentions<'t>(ty: &'t ast::Type, names: &mut Vec<&'t SmolStr>) {
    match &ty.kind {
        ast::TypeKind::Named(named) => {
            names.push(&named.name.name);
            named.args.iter().for_each(|arg| mentions(arg, names));
        }
        ast::TypeKind::Tuple(parts) => parts.iter().for_each(|part| mentions(part, names)),
        ast::TypeKind::Function {
            params,
            result,
            row,
        } => {
            let in_row = row.iter().flat_map(|effect| &effect.args);
            params
                .iter()
                .chain([&**result])
                .chain(in_row)
                .for_each(|part| mentions(part, names));
        }
    }
}

impl Declarer<'_> {
    pub(super) fn declare_types<'f>(&mut self, items: &[&'f ast::Item]) -> Aliases<'f> {
        let definitions = || type_definitions(items.iter().copied());
        let aliases: Aliases = definitions()
            .filter_map(|definition| {
                Some((definition.name.name.as_str(), self.as_alias(definition)?))
            })
            .collect();
        let mut progress = FxHashMap::default();
        for definition in definitions() {
            self.declare_alias(&definition.name.name, &aliases, &mut progress);
        }
        for definition in definitions() {
            self.report.def = Some(definition.name.name.clone());
            let is_alias = aliases.contains_key(definition.name.name.as_str());
            if !is_alias {
                self.declare_data(definition);
            }
            self.declare_derives(definition, is_alias);
        }
        aliases
    }

    fn as_alias<'f>(&self, definition: &'f ast::TypeDef) -> Option<Alias<'f>> {
        match &definition.body {
            ast::TypeBody::Alias { target, refinement } => Some(Alias {
                definition,
                target: Cow::Borrowed(target),
                refined: refinement.is_some(),
            }),
            ast::TypeBody::BareName(name) if self.names_a_type(definition, &name.name) => {
                let named = ast::Named {
                    name: name.clone(),
                    args: Vec::new(),
                    span: name.span,
                };
                let target = Cow::Owned(ast::Type {
                    kind: ast::TypeKind::Named(named),
                    span: name.span,
                });
                Some(Alias {
                    definition,
                    target,
                    refined: false,
                })
            }
            _ => None,
        }
    }

    fn set_shape(&mut self, name: &str, shape: Shape) {
        if let Some(definition) = self.own.types.get_mut(name) {
            definition.shape = shape;
        }
    }

    /// Declares an alias, after the aliases that it mentions, since resolving its target expands
    /// those.
    fn declare_alias<'f>(
        &mut self,
        name: &str,
        aliases: &Aliases<'f>,
        progress: &mut FxHashMap<&'f str, Progress>,
    ) {
        let Some((
            name,
            Alias {
                definition,
                target,
                refined,
            },
        )) = aliases.get_key_value(name)
        else {
            return;
        };
        if let Some(state) = progress.get_mut(name) {
            if std::mem::replace(state, Progress::Done) == Progress::Started {
                self.report.def = Some(definition.name.name.clone());
                self.report
                    .error(
                        "E_TYPE_CYCLE",
                        definition.name.span,
                        format!("the alias {name} is defined through itself"),
                    )
                    .hint("only a record or a sum can be recursive");
            }
            return;
        }
        progress.insert(name, Progress::Started);
        self.set_shape(
            name,
            Shape::Alias {
                target: ERROR,
                clause: None,
            },
        );
        let scope = TypeScope::of(&definition.generics);
        let mut mentioned = Vec::new();
        mentions(target, &mut mentioned);
        for other in mentioned
            .into_iter()
            .filter(|other| !scope.types.contains(other))
        {
            self.declare_alias(other, aliases, progress);
        }
        self.report.def = Some(definition.name.name.clone());
        let mut written = self
            .type_resolver(&scope)
            .allowing_c_widths(matches!(definition.body, ast::TypeBody::BareName(_)));
        written.generics(&definition.generics);
        let target = written.ty(target);
        self.set_shape(
            name,
            Shape::Alias {
                target,
                clause: refined.then(unchecked_clause),
            },
        );
        progress.insert(name, Progress::Done);
    }

    fn declare_data(&mut self, definition: &ast::TypeDef) {
        if let Some(row) = definition
            .generics
            .iter()
            .find(|generic| !ast::is_upper(&generic.name.name))
        {
            self.report.error(
                "E_UNSUPPORTED",
                row.name.span,
                "only a function or an alias can take a row parameter",
            );
        }
        let scope = TypeScope::of(&definition.generics);
        let mut written = self.type_resolver(&scope);
        written.generics(&definition.generics);
        let mut variant = |name: &ast::Ident, fields: &[ast::Slot]| {
            written.distinct(fields.iter().map(|field| &field.name), "field");
            Variant {
                name: name.name.clone(),
                fields: written.slots(fields),
            }
        };
        let shape = match &definition.body {
            ast::TypeBody::Record(fields) => Shape::Record(variant(&definition.name, fields)),
            ast::TypeBody::Sum(variants) => Shape::Sum(
                variants
                    .iter()
                    .map(|each| variant(&each.name, &each.fields))
                    .collect(),
            ),
            ast::TypeBody::BareName(name) => Shape::Sum(vec![variant(name, &[])]),
            ast::TypeBody::Newtype(wrapped)
            | ast::TypeBody::Alias {
                target: wrapped, ..
            } => Shape::Newtype(written.ty(wrapped)),
        };
        self.set_shape(&definition.name.name, shape);
    }

    fn declare_derives(&mut self, definition: &ast::TypeDef, is_alias: bool) {
        let mut derives = Vec::new();
        for ast::Ident { name, span } in &definition.derives {
            if is_alias {
                self.report.error(
                    "E_DERIVE_UNKNOWN",
                    *span,
                    format!("an alias cannot derive {name}: it has the traits of its target"),
                );
            } else if !DERIVABLE.contains(&name.as_str()) {
                let meant = self.report.closest(name, DERIVABLE);
                self.report
                    .error(
                        "E_DERIVE_UNKNOWN",
                        *span,
                        format!("'{name}' cannot be derived"),
                    )
                    .hint("derive accepts Eq, Ord, Show, Hash and Json")
                    .did_you_mean(meant);
                self.report
                    .explain(Cause::Impl(definition.name.name.clone()));
            } else if derives.contains(name) {
                self.report
                    .error("E_IMPL_DUP", *span, format!("{name} is derived twice"));
            } else {
                derives.push(name.clone());
            }
        }
        self.own
            .types
            .entry(definition.name.name.clone())
            .and_modify(|entry| entry.derives = derives);
    }
}
