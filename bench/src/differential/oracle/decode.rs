//! `json.decode`: fits a document to a type, and then holds the value to the type's clauses.

use super::json::Json;
use super::value::Value;
use super::{Exit, Machine, Outcome};
use crate::differential::print::Printer;
use crate::differential::tree::{Expr, Tree};
use crate::differential::types::{Declaration, FIELDS, Field, Head, Shape, Type};
use crate::differential::walk::{self, Node};

/// A place in a document; `None` is the whole of it.
#[derive(Clone)]
struct Path(Option<String>);

impl Path {
    fn field(&self, name: &str) -> Path {
        Path(Some(
            self.0
                .as_ref()
                .map_or(name.into(), |outer| format!("{outer}.{name}")),
        ))
    }

    fn index(&self, index: usize) -> Path {
        Path(Some(format!(
            "{}[{index}]",
            self.0.as_deref().unwrap_or("")
        )))
    }

    fn misfit(&self, wanted: &str, found: &Json) -> String {
        format!(
            "{}: expected {wanted}, found {}",
            self.0.as_deref().unwrap_or("value"),
            found.description()
        )
    }
}

fn fit<'a>(tree: &'a Tree, json: &Json, ty: Type, path: &Path) -> Result<Value<'a>, String> {
    let wrong = || path.misfit(&Printer::new(tree).ty(tree.bare(ty)), json);
    if let Some(declared) = tree.declaration(ty) {
        return fit_declared(tree, json, declared, ty, path).unwrap_or_else(|| Err(wrong()));
    }
    let each = |elements: &[Json]| -> Result<Vec<_>, _> {
        let typed = elements.iter().zip(ty.arguments.iter().cycle()).enumerate();
        typed
            .map(|(index, (element, ty))| fit(tree, element, *ty, &path.index(index)))
            .collect()
    };
    let is_map = matches!(ty.head, Head::Map | Head::HashMap);
    Ok(match (ty.head, json) {
        (Head::Int, Json::Number(digits)) => Value::Int(digits.parse().map_err(|_| wrong())?),
        (Head::Bool, Json::Bool(value)) => Value::Bool(*value),
        (Head::Str, Json::String(text)) => Value::Str(text.clone()),
        (Head::Opt, Json::Null | Json::Missing) => Value::Opt(None),
        (Head::Opt, _) => Value::option(Some(fit(tree, json, ty.arguments[0], path)?)),
        (Head::List, Json::Array(elements)) => Value::List(each(elements)?),
        (Head::Set | Head::HashSet, Json::Array(elements)) => Value::set(each(elements)?),
        (Head::Heap, Json::Array(elements)) => Value::heap(each(elements)?),
        (Head::Tuple, Json::Array(parts)) if parts.len() == ty.arguments.len() => {
            Value::Tuple(each(parts)?)
        }
        (_, Json::Object(members)) if is_map && tree.is_text(ty.arguments[0]) => {
            let pairs = members.iter().map(|(key, value)| {
                let text = fit(tree, &Json::String(key.clone()), ty.arguments[0], path)?;
                Ok((text, fit(tree, value, ty.arguments[1], &path.field(key))?))
            });
            Value::map(pairs.collect::<Result<_, String>>()?)
        }
        (_, Json::Array(entries)) if is_map && !tree.is_text(ty.arguments[0]) => {
            let pairs =
                entries
                    .iter()
                    .enumerate()
                    .map(|(index, entry)| match (entry, path.index(index)) {
                        (Json::Array(pair), path) if pair.len() == 2 => {
                            let part =
                                |side: usize| fit(tree, &pair[side], ty.arguments[side], &path);
                            Ok((part(0)?, part(1)?))
                        }
                        (_, path) => Err(path.misfit("[key, value]", entry)),
                    });
            Value::map(pairs.collect::<Result<_, _>>()?)
        }
        _ => return Err(wrong()),
    })
}

/// `None` if the JSON is not even of the right kind.
fn fit_declared<'a>(
    tree: &'a Tree,
    json: &Json,
    declared: &'a Declaration,
    ty: Type,
    path: &Path,
) -> Option<Result<Value<'a>, String>> {
    let first = &declared.variants[0];
    let data = |variant, fields| Value::Data(declared.shape, variant, fields);
    let variant = match (declared.shape, json) {
        (Shape::Alias, _) => return Some(fit(tree, json, first.fields[0].ty, path)),
        (Shape::Newtype, _) => {
            return Some(
                fit(tree, json, first.fields[0].ty, path).map(|inner| data(first, vec![inner])),
            );
        }
        (Shape::Record, Json::Object(_)) => first,
        (Shape::Record, _) => return None,
        (Shape::Sum, _) => {
            let tag = if let Json::String(_) = json {
                json
            } else {
                json.member("tag")
            };
            let Json::String(name) = tag else { return None };
            let Some(variant) = declared
                .variants
                .iter()
                .find(|variant| variant.name == *name)
            else {
                let names: Vec<_> = declared
                    .variants
                    .iter()
                    .map(|variant| &*variant.name)
                    .collect();
                return Some(Err(
                    path.misfit(&format!("one of {}", names.join(", ")), tag)
                ));
            };
            variant
        }
    };
    let fields = variant.fields.iter().zip(FIELDS);
    let fields = fields.map(|(field, name)| {
        fit(
            tree,
            json.member(name),
            field.ty.given(ty.arguments),
            &path.field(name),
        )
    });
    Some(
        fields
            .collect::<Result<_, _>>()
            .map(|fields| data(variant, fields)),
    )
}

struct Broken {
    message: String,
    in_record: bool,
}

impl<'a> Machine<'a> {
    pub(super) fn decode(&mut self, ty: Type, text: &str) -> Outcome<'a> {
        let json = Json::parse(text).ok_or_else(|| "invalid JSON".to_string());
        let mut result = json.and_then(|json| fit(self.tree, &json, ty, &Path(None)));
        if let Ok(value) = &result
            && let Some(broken) = self.broken(value, ty, &Path(None))?.into_iter().next()
        {
            result = Err(broken.message);
        }
        self.decoded.push((ty, result.as_ref().err().cloned()));
        Ok(Value::Res(result.map(Box::new)))
    }

    /// Every clause that the value breaks, the one to report first. Clauses lie only in records, aliases,
    /// newtypes, lists and options.
    fn broken(
        &mut self,
        value: &Value<'a>,
        ty: Type,
        path: &Path,
    ) -> Result<Vec<Broken>, Exit<'a>> {
        if !self.tree.is_refined(ty) {
            return Ok(Vec::new());
        }
        let parts = || value.clone().into_list().into_iter();
        let of_field = |field: &'a Field, part, path| (part, field.ty, field.clause.as_ref(), path);
        let slots: Vec<_> = match (self.tree.declaration(ty), ty.head) {
            (Some(declared), _) => {
                let fields = &declared.variants[0].fields;
                match declared.shape {
                    Shape::Alias => vec![of_field(&fields[0], value.clone(), path.clone())],
                    Shape::Newtype => parts()
                        .map(|part| of_field(&fields[0], part, path.clone()))
                        .collect(),
                    _ => {
                        let named = fields.iter().zip(parts()).zip(FIELDS);
                        named
                            .map(|((field, part), name)| of_field(field, part, path.field(name)))
                            .collect()
                    }
                }
            }
            (_, Head::Opt) => parts()
                .map(|part| (part, ty.arguments[0], None, path.clone()))
                .collect(),
            _ => parts()
                .enumerate()
                .map(|(index, part)| (part, ty.arguments[0], None, path.index(index)))
                .collect(),
        };
        let (mut own, mut inner) = (Vec::new(), Vec::new());
        for (part, ty, clause, path) in slots {
            let within = self.broken(&part, ty, &path)?;
            if let Some(clause) = clause
                && self.is_to_blame(clause, &part, &within)?
            {
                let text = Printer::new(self.tree).line(clause);
                let message = match &path.0 {
                    Some(path) => format!("{path}: must satisfy {text}"),
                    None => format!("expected a value where {text}"),
                };
                own.push(Broken {
                    message,
                    in_record: false,
                });
            }
            inner.extend(within);
        }
        own.extend(inner);
        if self
            .tree
            .declaration(ty)
            .is_some_and(|declared| declared.shape == Shape::Record)
        {
            own.iter_mut().for_each(|broken| broken.in_record = true);
        }
        Ok(own)
    }

    /// A function is never called on a record that breaks a clause, and a trap counts against a clause only if
    /// nothing within the value is broken.
    fn is_to_blame(
        &mut self,
        clause: &'a Expr,
        value: &Value<'a>,
        within: &[Broken],
    ) -> Result<bool, Exit<'a>> {
        if within.iter().any(|broken| broken.in_record) && calls_function(clause) {
            return Ok(false);
        }
        match self.satisfies(value, clause) {
            Err(Exit::Trap(..)) => Ok(within.is_empty()),
            outcome => Ok(!outcome?),
        }
    }
}

fn calls_function(clause: &Expr) -> bool {
    let mut calls = false;
    walk::expr(&mut clause.clone(), &mut |node| {
        calls |= matches!(node, Node::Expr(Expr::Call(..)))
    });
    calls
}
