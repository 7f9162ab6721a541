//! Prints a random program's definitions as SSPUR, leaving out those that its entry does not reach.

mod expressions;

use super::tree::*;
use super::types::*;
use std::collections::HashSet;

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    tree: &'a Tree,
    /// The names of the type parameters.
    parameters: &'static [&'static str],
}

struct Definition<'a> {
    /// It is needed once a name from each of these groups is mentioned.
    needs: Vec<Vec<&'a str>>,
    text: String,
}

fn joined<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(", ")
}

fn bracketed(list: String) -> String {
    if list.is_empty() {
        list
    } else {
        format!("[{list}]")
    }
}

fn names(declaration: &Declaration) -> Vec<&str> {
    let variants = declaration.variants.iter().map(|variant| &*variant.name);
    variants.chain([&*declaration.name]).collect()
}

impl<'a> Printer<'a> {
    pub fn new(tree: &'a Tree) -> Printer<'a> {
        Printer {
            tree,
            parameters: &["T", "U"],
        }
    }

    pub fn program(self) -> String {
        let definitions = self.definitions();
        let mut needed = vec![false; definitions.len()];
        let mut mentioned = HashSet::new();
        let mut next = definitions.len().checked_sub(1);
        while let Some(index) = next {
            needed[index] = true;
            mentioned.extend(
                definitions[index]
                    .text
                    .split(|c: char| !c.is_alphanumeric() && c != '_'),
            );
            let met = |group: &Vec<&str>| group.iter().any(|name| mentioned.contains(name));
            next = (0..needed.len())
                .find(|&other| !needed[other] && definitions[other].needs.iter().all(met));
        }
        let kept = definitions.iter().zip(needed).filter(|(_, needed)| *needed);
        kept.map(|(definition, _)| format!("{}\n\n", definition.text))
            .collect()
    }

    fn definitions(self) -> Vec<Definition<'a>> {
        let tree = self.tree;
        let trait_names = |each: &'a Trait| {
            let methods = each.default.iter().chain([&each.required]);
            methods
                .map(|method| &*method.name)
                .chain([&*each.name])
                .collect::<Vec<_>>()
        };
        let types = tree
            .declarations
            .iter()
            .map(|each| (vec![names(each)], self.declaration(each)));
        let traits = tree
            .traits
            .iter()
            .map(|each| (vec![trait_names(each)], self.of_trait(each)));
        let impls = tree.impls.iter().map(|each| {
            let of_trait = tree.traits.iter().find(|other| other.name == each.of_trait);
            let needs = of_trait
                .map(trait_names)
                .into_iter()
                .chain(tree.declaration(each.target).map(names));
            (needs.collect(), self.implementation(each))
        });
        let functions = tree.functions.iter().map(|each| {
            (
                vec![vec![&*each.name]],
                self.function(each, &self.generics(each), ""),
            )
        });
        let all = types.chain(traits).chain(impls).chain(functions);
        all.map(|(needs, text)| Definition { needs, text })
            .collect()
    }

    pub fn ty(self, ty: Type) -> String {
        let list = |types: &[Type]| joined(types, |part| self.ty(*part));
        let name = match (ty.head, ty.arguments) {
            (Head::Tuple, parts) => return format!("({})", list(parts)),
            (Head::Function, [parameters @ .., result]) => {
                return format!("(({}) -> {})", list(parameters), self.ty(*result));
            }
            (Head::Thunk, _) => "() -> Int ! e".into(),
            (Head::Declared(index), _) => self.tree.declarations[index].name.clone(),
            (Head::Parameter(index), _) => self.parameters[index].into(),
            (head, _) => format!("{head:?}"),
        };
        name + &bracketed(list(ty.arguments))
    }

    fn slot(self, ty: Type, clause: Option<&Expr>) -> String {
        match clause {
            Some(clause) => format!("{} where {}", self.ty(ty), self.line(clause)),
            None => self.ty(ty),
        }
    }

    fn declaration(self, declaration: &Declaration) -> String {
        let slot = |field: &Field| self.slot(field.ty, field.clause.as_ref());
        let fields = |variant: &Variant| {
            let fields = FIELDS.iter().zip(&variant.fields);
            match joined(fields, |(name, field)| format!("{name}: {}", slot(field))) {
                list if list.is_empty() => list,
                list => format!("{{{list}}}"),
            }
        };
        let first = &declaration.variants[0];
        let body = match declaration.shape {
            Shape::Record => fields(first),
            Shape::Alias => slot(&first.fields[0]),
            Shape::Newtype => format!("new {}", slot(&first.fields[0])),
            Shape::Sum => {
                let variants = declaration
                    .variants
                    .iter()
                    .map(|each| each.name.clone() + &fields(each));
                variants.collect::<Vec<_>>().join(" | ")
            }
        };
        let generics = if declaration.generic { "[T]" } else { "" };
        let derive = if declaration.derives_eq {
            " derive Eq"
        } else {
            ""
        };
        format!("type {}{generics} = {body}{derive}", declaration.name)
    }

    fn of_trait(self, each: &Trait) -> String {
        let inside = Printer {
            parameters: &["Self"],
            ..self
        };
        let mut text = format!(
            "trait {}\n  {}",
            each.name,
            inside.header(&each.required, "")
        );
        if let Some(default) = &each.default {
            text += &format!("\n  {}", inside.function(default, "", "  "));
        }
        text
    }

    fn implementation(self, each: &Impl) -> String {
        let (generics, target) = (self.generics(&each.method), self.ty(each.target));
        let method = self.function(&each.method, "", "  ");
        format!("impl{generics} {} for {target}\n  {method}", each.of_trait)
    }

    fn generics(self, function: &Function) -> String {
        let types =
            self.parameters
                .iter()
                .zip(&function.bounds)
                .map(|(name, bounds)| match bounds[..] {
                    [] => name.to_string(),
                    _ => format!("{name}: {}", bounds.join(" + ")),
                });
        let row = function.takes_thunk().then(|| "e".to_string());
        bracketed(joined(types.chain(row), |generic| generic))
    }

    fn header(self, function: &Function, generics: &str) -> String {
        let parameters = joined(
            &function.parameters,
            |(name, ty, refinement)| match refinement {
                Refinement::None => format!("{name}: {}", self.ty(*ty)),
                Refinement::Pct => format!("{name}: Pct"),
                Refinement::Where(clause) => format!("{name}: {}", self.slot(*ty, Some(clause))),
            },
        );
        let mut text = format!(
            "fn {}{generics}({parameters}) -> {}",
            function.name,
            self.ty(function.result)
        );
        if function.effects {
            text += &format!(" {ROW}{}", if function.takes_thunk() { ", e" } else { "" });
        }
        text
    }

    fn function(self, function: &Function, generics: &str, indent: &str) -> String {
        let mut text = self.header(function, generics);
        if let Some((clause, _)) = &function.pre {
            text += &format!("\n  pre {}", self.line(clause));
        }
        if let Some(clause) = &function.post {
            text += &format!("\n  post {}", self.line(clause));
        }
        let gap = if indent.is_empty() { "\n" } else { " " };
        format!("{text}{gap}= {}", self.expression(&function.body, indent))
    }
}
