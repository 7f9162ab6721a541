//! Checks the code of every definition, in source order, and completes the interface with its clauses.

use super::Checker;
use super::definition::{Clauses, FunctionBody, NO_RESULT_TYPE};
use crate::analyses::generic_calls::{self, GenericOwner};
use crate::declare::{Declared, ItemDetail};
use crate::hir::interface::{Head, Interface, Shape, Signature};
use crate::hir::{Contract, Item, ItemKind};
use crate::reporter::Reporter;
use crate::resolve::{ImportScope, Names};
use crate::types::{ERROR, Name, TypeScope};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use sspur_syntax::{Place, ast};

/// Checked clauses, and where they belong in the interface. They are stored there last, because the
/// interface is borrowed while bodies are checked.
enum PendingClauses<'f> {
    /// One entry for an alias, or one for each field of each variant.
    Type(&'f SmolStr, Vec<Option<Contract>>),
    Function(&'f SmolStr, Clauses),
    TraitMethod(&'f SmolStr, usize, Clauses),
    ImplMethod(&'f Head, &'f Name, usize, Clauses),
}

struct Definitions<'a, 'f> {
    names: Names<'a>,
    checker: Checker<'a>,
    items: Vec<Item>,
    impure_tests: Vec<SmolStr>,
    pending: Vec<PendingClauses<'f>>,
}

/// Checks that the fields of each type have the traits that it derives.
pub(crate) fn check_derives(declared: &[Declared], names: Names, report: &mut Reporter) {
    let mut checker = Checker::new("", names, report);
    for Declared { item, .. } in declared {
        let ast::ItemKind::Type(definition) = &item.kind else {
            continue;
        };
        let entry = &names.own.types[&definition.name.name];
        for derive in &entry.derives {
            let written = definition
                .derives
                .iter()
                .find(|written| written.name == *derive);
            checker.check_derive(definition, entry, written.unwrap_or(&definition.name));
        }
    }
}

/// Gives the typed items, and the names of the tests that reach outside the program.
pub(crate) fn check_all(
    source: &str,
    declared: &[Declared],
    own: &mut Interface,
    imported: &ImportScope,
    report: &mut Reporter,
) -> (Vec<Item>, Vec<SmolStr>) {
    let mut again = report.clone();
    let checked = check_each(source, declared, own, imported, report);
    // A function that forgets its result type would also give an error at each call, and calls may
    // come first. So the errors are found again, with the results of such functions left open.
    if open_forgotten_results(declared, own, report) {
        check_each(source, declared, own, imported, &mut again);
        if again.errors > 0 {
            *report = again;
        }
    }
    checked
}

/// Returns whether any function gives a value and declares no result type.
fn open_forgotten_results(declared: &[Declared], own: &mut Interface, report: &Reporter) -> bool {
    let labels = report
        .found
        .iter()
        .filter_map(|found| found.label.as_deref());
    let names: FxHashSet<_> = labels
        .filter_map(|label| match label.place {
            Place::Span(name) if label.text == NO_RESULT_TYPE => Some(name),
            _ => None,
        })
        .collect();
    for Declared { item, .. } in declared.iter().filter(|_| !names.is_empty()) {
        if let ast::ItemKind::Function(ast::Function { header, .. }) = &item.kind
            && names.contains(&header.name.span)
            && let Some(signature) = own.functions.get_mut(&header.name.name)
        {
            signature.result = ERROR;
        }
    }
    !names.is_empty()
}

fn check_each(
    source: &str,
    declared: &[Declared],
    own: &mut Interface,
    imported: &ImportScope,
    report: &mut Reporter,
) -> (Vec<Item>, Vec<SmolStr>) {
    let names = Names { own, imported };
    let mut definitions = Definitions {
        names,
        checker: Checker::new(source, names, report),
        items: Vec::new(),
        impure_tests: Vec::new(),
        pending: Vec::new(),
    };
    declared
        .iter()
        .for_each(|declared| definitions.check(declared));
    let Definitions {
        checker,
        items,
        impure_tests,
        pending,
        ..
    } = definitions;
    let uses = checker.into_generic_uses();
    generic_calls::check_recursion(&uses, names, report);
    for ((owner, index), forbidden) in generic_calls::check_json(&uses, names, report) {
        if let Some(generics) = owner.generics_mut(own) {
            generics[index as usize].forbids = forbidden;
        }
    }
    for clauses in pending {
        clauses.put_into(own);
    }
    (items, impure_tests)
}

impl<'f> Definitions<'_, 'f> {
    fn check(&mut self, Declared { item, detail }: &'f Declared) {
        let span = item.span;
        match (&item.kind, detail) {
            (ast::ItemKind::Type(definition), _) => {
                let name = &definition.name.name;
                let clauses = self
                    .checker
                    .type_clauses(definition, &self.names.own.types[name]);
                self.pending.push(PendingClauses::Type(name, clauses));
            }
            (ast::ItemKind::Function(function), _) => {
                self.function(&function.header, FunctionBody::Body(&function.body), span)
            }
            (ast::ItemKind::Rule(rule), _) => {
                self.function(&rule.header, FunctionBody::Table(&rule.rows), span)
            }
            (ast::ItemKind::Extern(function), ItemDetail::Extern(foreign)) => {
                self.items.push(Item {
                    span,
                    kind: ItemKind::Extern {
                        name: function.header.name.name.clone(),
                        foreign: foreign.clone(),
                    },
                });
            }
            (ast::ItemKind::Trait(definition), _) => self.trait_methods(definition),
            (ast::ItemKind::Impl(block), ItemDetail::Impl(head, of_trait)) => {
                self.impl_methods(block, head, of_trait)
            }
            (ast::ItemKind::Test(ast::Test { name, body }), _) => {
                let (body, impure) = self.checker.test(&name.name, body);
                self.impure_tests.extend(impure.then(|| name.name.clone()));
                self.items.push(Item {
                    span,
                    kind: ItemKind::Test {
                        name: name.name.clone(),
                        body,
                    },
                });
            }
            _ => {}
        }
    }

    fn function(&mut self, header: &'f ast::Header, code: FunctionBody, span: sspur_syntax::Span) {
        let name = &header.name.name;
        let signature = &self.names.own.functions[name];
        self.checker.enter(
            name,
            TypeScope::of(&header.generics),
            &signature.generics,
            Some(GenericOwner::Function(self.names.own.name(name))),
        );
        let clauses = self.checker.clauses(header, signature);
        let body = self
            .checker
            .function(header, signature, code, name != "main");
        self.items.push(Item {
            span,
            kind: ItemKind::Function {
                name: name.clone(),
                body,
            },
        });
        self.pending.push(PendingClauses::Function(name, clauses));
        self.examples(name, header);
    }

    fn examples(&mut self, function: &SmolStr, header: &ast::Header) {
        for (number, example) in (1..).zip(&header.examples) {
            let (body, impure) = self.checker.test(function, example);
            self.impure_tests
                .extend(impure.then(|| format!("{function}.ex{number}").into()));
            self.items.push(Item {
                span: example.span,
                kind: ItemKind::Example {
                    function: function.clone(),
                    number,
                    body,
                },
            });
        }
    }

    fn trait_methods(&mut self, definition: &'f ast::TraitDef) {
        let of_trait = &definition.name.name;
        for (at, (method, declared)) in definition
            .methods
            .iter()
            .zip(&self.names.own.traits[of_trait].methods)
            .enumerate()
        {
            let (header, signature) = (&method.header, &declared.signature);
            let full_name = SmolStr::from(format!("{of_trait}.{}", declared.name));
            self.checker.enter(
                &full_name,
                TypeScope::of_trait(&definition.generics).with(&header.generics),
                &signature.generics,
                Some(GenericOwner::TraitMethod(
                    self.names.own.name(of_trait),
                    declared.name.clone(),
                )),
            );
            self.pending.push(PendingClauses::TraitMethod(
                of_trait,
                at,
                self.checker.clauses(header, signature),
            ));
            if let Some(default) = &method.default {
                // The row of a trait's method is a limit for impls, so a default need not use it all.
                let body =
                    self.checker
                        .function(header, signature, FunctionBody::Body(default), false);
                let kind = ItemKind::DefaultMethod {
                    of_trait: of_trait.clone(),
                    name: declared.name.clone(),
                    body,
                };
                self.items.push(Item {
                    span: header.span.to(default.span),
                    kind,
                });
            } else {
                let wheres = header.params.iter().flat_map(|param| &param.refinement);
                for clause in wheres.chain(&header.pres).chain(&header.posts) {
                    self.checker.report.warning(
                        "W_CLAUSE_IGNORED",
                        clause.span,
                        "a clause on a method with no body is never checked; write it on each impl",
                    );
                }
            }
            self.examples(&full_name, header);
        }
    }

    fn impl_methods(&mut self, block: &ast::Impl, head: &'f Head, of_trait: &'f Name) {
        let Some((definition, _)) = self.names.written_impl(of_trait, head) else {
            return;
        };
        let (Head::Builtin(target) | Head::Named(Name { name: target, .. })) = head;
        let scope = TypeScope {
            this: Some(definition.target.clone()),
            ..TypeScope::of(&block.generics)
        };
        for (at, (ast::Function { header, body }, (name, signature))) in
            block.methods.iter().zip(&definition.methods).enumerate()
        {
            let full_name = SmolStr::from(format!("{target}.{name}"));
            let span = header.span.to(body.span);
            let owner = GenericOwner::ImplMethod(of_trait.clone(), head.clone(), name.clone());
            self.checker
                .note_dispatch(definition, name, signature, &owner);
            self.checker.enter(
                &full_name,
                scope.clone().with(&header.generics),
                &signature.generics,
                Some(owner),
            );
            self.pending.push(PendingClauses::ImplMethod(
                head,
                of_trait,
                at,
                self.checker.clauses(header, signature),
            ));
            let body = self
                .checker
                .function(header, signature, FunctionBody::Body(body), true);
            self.items.push(Item {
                span,
                kind: ItemKind::ImplMethod {
                    head: head.clone(),
                    of_trait: of_trait.clone(),
                    name: name.clone(),
                    body,
                },
            });
            self.examples(&full_name, header);
        }
    }
}

impl PendingClauses<'_> {
    fn put_into(self, own: &mut Interface) -> Option<()> {
        let (signature, clauses): (&mut Signature, _) = match self {
            PendingClauses::Type(name, clauses) => {
                let variants = match &mut own.types.get_mut(name)?.shape {
                    Shape::Alias { clause, .. } => {
                        return clauses.into_iter().next().map(|checked| *clause = checked);
                    }
                    Shape::Record(variant) => std::slice::from_mut(variant),
                    Shape::Sum(variants) => variants,
                    Shape::Newtype(_) => return None,
                };
                let fields = variants.iter_mut().flat_map(|variant| &mut variant.fields);
                fields
                    .zip(clauses)
                    .for_each(|(field, checked)| field.clause = checked);
                return Some(());
            }
            PendingClauses::Function(name, clauses) => (own.functions.get_mut(name)?, clauses),
            PendingClauses::TraitMethod(name, at, clauses) => (
                &mut own.traits.get_mut(name)?.methods[at].signature,
                clauses,
            ),
            PendingClauses::ImplMethod(head, of_trait, at, clauses) => {
                let impls = own.impls.get_mut(head)?;
                let found = impls
                    .binary_search_by(|other| other.implements.name.cmp(of_trait))
                    .ok()?;
                (&mut impls[found].methods[at].1, clauses)
            }
        };
        clauses.put_into(signature);
        Some(())
    }
}
