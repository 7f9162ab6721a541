//! Statements and expressions.

use super::value::{Scope, Value};
use super::{Exit, MOST_DEPTH, MOST_OUTPUT, Machine, Outcome, methods, trap_at};
use crate::differential::print::Printer;
use crate::differential::tree::*;
use crate::differential::types::{FIELDS, Shape, Variant};

impl<'a> Machine<'a> {
    pub(super) fn holds(
        &mut self,
        condition: &'a Expr,
        scope: &Scope<'a>,
    ) -> Result<bool, Exit<'a>> {
        Ok(self.value(condition, scope)?.holds())
    }

    pub(super) fn satisfies(
        &mut self,
        value: &Value<'a>,
        clause: &'a Expr,
    ) -> Result<bool, Exit<'a>> {
        self.holds(clause, &Scope::default().with("_", value.clone()))
    }

    fn values(&mut self, exprs: &'a [Expr], scope: &Scope<'a>) -> Result<Vec<Value<'a>>, Exit<'a>> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    /// Runs statements and gives the scope at their end.
    pub(super) fn block(
        &mut self,
        statements: &'a [Statement],
        mut scope: Scope<'a>,
    ) -> Result<Scope<'a>, Exit<'a>> {
        for statement in statements {
            match statement {
                Statement::Let(name, expr) | Statement::Var(name, expr) => {
                    scope = scope.with(name, self.value(expr, &scope)?);
                }
                Statement::Assign(name, path, expr) => {
                    let variable = scope.find(name).ok_or(Exit::GiveUp)?;
                    let base = variable.borrow().clone();
                    variable.replace(self.updated(base, path, expr, &scope)?);
                }
                Statement::Run(expr) => drop(self.value(expr, &scope)?),
                Statement::If(condition, then, otherwise) => {
                    let taken = if self.holds(condition, &scope)? {
                        then
                    } else {
                        otherwise
                    };
                    self.block(taken, scope.clone())?;
                }
                Statement::For(name, source, body) => self.for_loop(name, source, body, &scope)?,
                Statement::Generate(each) => self.generator_loop(each, &scope)?,
                Statement::While(condition, body) => {
                    while self.holds(condition, &scope)? {
                        self.block(body, scope.clone())?;
                    }
                }
                Statement::Function(function) => {
                    scope = scope.with(&function.name, Value::Function(function, scope.clone()));
                }
            }
        }
        Ok(scope)
    }

    fn for_loop(
        &mut self,
        name: &'a str,
        source: &'a Expr,
        body: &'a [Statement],
        scope: &Scope<'a>,
    ) -> Result<(), Exit<'a>> {
        match self.value(source, scope)? {
            Value::Chan(channel) => loop {
                let received = methods::channel_method(&mut channel.borrow_mut(), "recv", &[]);
                match received.map_err(trap_at(source))?.into_list().pop() {
                    Some(element) => self.block(body, scope.with(name, element))?,
                    None => return Ok(()),
                };
            },
            list => {
                let mut elements = list.into_list().into_iter();
                elements
                    .try_for_each(|element| self.block(body, scope.with(name, element)).map(drop))
            }
        }
    }

    /// Checks the fields' own clauses, and then those of the aliases that are their whole types.
    fn check(
        &mut self,
        variant: &'a Variant,
        values: &[Value<'a>],
        site: &Expr,
    ) -> Result<(), Exit<'a>> {
        let tree = self.tree;
        let own = variant.fields.iter().map(|field| field.clause.as_ref());
        let of_aliases = variant
            .fields
            .iter()
            .map(|field| tree.alias(field.ty)?.clause.as_ref());
        for (index, clause) in own.enumerate().chain(of_aliases.enumerate()) {
            if let Some(clause) = clause
                && !self.satisfies(&values[index], clause)?
            {
                return Err(trap_at(site)(format!(
                    "contract violated: field '{}' of {PACKAGE}.{} where {} (value = {})",
                    FIELDS[index],
                    variant.name,
                    Printer::new(tree).line(clause),
                    values[index]
                )));
            }
        }
        Ok(())
    }

    /// Replaces the part of `base` at a path of positions.
    fn replace(
        &mut self,
        base: &mut Value<'a>,
        path: &[i64],
        new: Value<'a>,
        site: &Expr,
    ) -> Result<(), Exit<'a>> {
        match (base, path) {
            (Value::List(list), [index, rest @ ..]) => {
                let position = methods::position(*index, list.len()).map_err(trap_at(site))?;
                self.replace(&mut list[position], rest, new, site)
            }
            (Value::Data(_, variant, fields), [field, rest @ ..]) => {
                self.replace(&mut fields[*field as usize], rest, new, site)?;
                self.check(variant, fields, site)
            }
            (base, _) => {
                *base = new;
                Ok(())
            }
        }
    }

    fn position(&mut self, step: &'a Step, scope: &Scope<'a>) -> Result<i64, Exit<'a>> {
        match step {
            Step::Index(index) => Ok(self.value(index, scope)?.int()),
            Step::Field(field) => Ok(*field as i64),
        }
    }

    fn updated(
        &mut self,
        mut base: Value<'a>,
        path: &'a [Step],
        new: &'a Expr,
        scope: &Scope<'a>,
    ) -> Outcome<'a> {
        let positions = path
            .iter()
            .map(|step| self.position(step, scope))
            .collect::<Result<Vec<_>, _>>()?;
        let value = self.value(new, scope)?;
        self.replace(&mut base, &positions, value, new)?;
        Ok(base)
    }

    pub(super) fn value(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        if self.steps_left == 0 || self.depth > MOST_DEPTH || self.output.len() > MOST_OUTPUT {
            return Err(Exit::GiveUp);
        }
        (self.steps_left, self.depth) = (self.steps_left - 1, self.depth + 1);
        let value = self.compute(expr, scope);
        self.depth -= 1;
        match value? {
            value if value.size() > self.most_size => Err(Exit::GiveUp),
            value => Ok(value),
        }
    }

    fn compute(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        let trap = trap_at(expr);
        match expr {
            Expr::Typed(_, inner) => self.compute(inner, scope),
            // It has no meaning, and is only ever shown.
            Expr::Refused(..) => Ok(Value::Unit),
            Expr::Int(value) => Ok(Value::Int(*value)),
            Expr::Float(value) => Ok(Value::Float(*value)),
            Expr::Bool(value) => Ok(Value::Bool(*value)),
            Expr::Str(text) => Ok(Value::Str(text.clone())),
            Expr::Text(parts) => Ok(Value::Str(
                self.values(parts, scope)?
                    .iter()
                    .map(Value::plain)
                    .collect(),
            )),
            Expr::Name(name) => match scope.find(name) {
                Some(variable) => Ok(variable.borrow().clone()),
                None => {
                    let mut functions = self.tree.functions.iter();
                    let function = functions.find(|it| it.name == *name).ok_or(Exit::GiveUp)?;
                    Ok(Value::Function(function, Scope::of(function, &[])))
                }
            },
            Expr::Negate(operand) => {
                methods::checked(self.value(operand, scope)?.int().checked_neg()).map_err(trap)
            }
            Expr::Not(operand) => Ok(Value::Bool(!self.holds(operand, scope)?)),
            Expr::Binary(a, "and", b) => {
                Ok(Value::Bool(self.holds(a, scope)? && self.holds(b, scope)?))
            }
            Expr::Binary(a, "or", b) => {
                Ok(Value::Bool(self.holds(a, scope)? || self.holds(b, scope)?))
            }
            Expr::Binary(a, operator, b) => {
                let (a, b) = (self.value(a, scope)?, self.value(b, scope)?);
                if *operator == ".." && b.int().saturating_sub(a.int()) > self.most_size as i64 {
                    return Err(Exit::GiveUp);
                }
                match (a, b) {
                    (Value::Float(a), Value::Float(b)) => {
                        methods::calculate(a, operator, b).ok_or(Exit::GiveUp)
                    }
                    (a @ Value::Data(..), b) => self.written_operator(operator, a, b),
                    (a, b) => methods::operate(a, operator, b).map_err(trap),
                }
            }
            Expr::Compare(ty, operator, operands) => {
                let operands = self.values(&operands[..], scope)?;
                self.compare(*ty, operator, operands, scope)
            }
            Expr::If(parts) => {
                let taken = if self.holds(&parts[0], scope)? { 1 } else { 2 };
                self.value(&parts[taken], scope)
            }
            Expr::Match(subject, arms) => {
                let subject = self.value(subject, scope)?;
                let taken = arms
                    .iter()
                    .find_map(|(pattern, arm)| Some((arm, matched(pattern, &subject, scope)?)));
                let (arm, scope) =
                    taken.unwrap_or_else(|| unreachable!("the arms cover every value"));
                self.value(arm, &scope)
            }
            Expr::List(elements) => Ok(Value::List(self.values(elements, scope)?)),
            Expr::Tuple(parts) => Ok(Value::Tuple(self.values(parts, scope)?)),
            Expr::Construct(ty, index, fields) => {
                let declared = self.tree.declaration(*ty).ok_or(Exit::GiveUp)?;
                let (variant, fields) = (&declared.variants[*index], self.values(fields, scope)?);
                if declared.shape != Shape::Newtype {
                    self.check(variant, &fields, expr)?;
                }
                Ok(Value::Data(declared.shape, variant, fields))
            }
            Expr::Read(base, step) => {
                let mut parts = self.value(base, scope)?.into_list();
                let position =
                    methods::position(self.position(step, scope)?, parts.len()).map_err(trap)?;
                Ok(parts.swap_remove(position))
            }
            Expr::With(base, path, new) => {
                let base = self.value(base, scope)?;
                self.updated(base, path, new, scope)
            }
            Expr::Call(callee, arguments) => {
                let arguments = self.values(arguments, scope)?;
                self.call_named(callee, arguments, scope)
            }
            Expr::Apply(function, arguments) => {
                let (function, arguments) =
                    (self.value(function, scope)?, self.values(arguments, scope)?);
                self.apply(&function, arguments)
            }
            Expr::Method(receiver, name, arguments) => {
                let (receiver, arguments) =
                    (self.value(receiver, scope)?, self.values(arguments, scope)?);
                match *name {
                    "map" | "flat_map" | "filter" | "take_while" | "sort_by" | "fold" | "any"
                    | "all" | "find" => self.iterate(receiver.into_list(), name, &arguments),
                    _ => methods::method(receiver, name, &arguments).map_err(trap),
                }
            }
            Expr::Dispatch(ty, name, arguments) => {
                let arguments = self.values(arguments, scope)?;
                self.dispatch(ty.given(scope.types), name, arguments)
            }
            Expr::Lambda(parameters, body) => Ok(Value::Lambda(parameters, body, scope.clone())),
            Expr::Send(signal, carried) | Expr::Forward(signal, carried) => {
                let carried = self.value(carried, scope)?;
                self.send(*signal, carried, scope)
            }
            Expr::Return(result) => Err(Exit::Return(self.value(result, scope)?)),
            Expr::Block(statements, result) => {
                let scope = self.block(statements, scope.clone())?;
                self.value(result, &scope)
            }
            Expr::Catch(catch) => self.catch(catch, scope),
            Expr::Handle(handle) => self.handle(handle, scope),
        }
    }
}

fn matched<'a>(pattern: &'a Pattern, subject: &Value<'a>, scope: &Scope<'a>) -> Option<Scope<'a>> {
    match (pattern, subject) {
        (Pattern::Any, _) => Some(scope.clone()),
        (Pattern::Int(expected), _) => (subject.int() == *expected).then(|| scope.clone()),
        (Pattern::Some(name), Value::Opt(Some(payload)))
        | (Pattern::Ok(name), Value::Res(Ok(payload))) => {
            Some(scope.with(name, (**payload).clone()))
        }
        (Pattern::SomeTuple(names), Value::Opt(Some(parts))) => {
            Some(scope.with_all(names, parts.clone().into_list()))
        }
        (Pattern::HeadAndTail(head, tail), Value::List(list)) => {
            let (first, rest) = list.split_first()?;
            Some(
                scope
                    .with(head, first.clone())
                    .with(tail, Value::List(rest.to_vec())),
            )
        }
        (Pattern::Tuple(names), Value::Tuple(parts)) => Some(scope.with_all(names, parts.clone())),
        (Pattern::Variant(name, names), Value::Data(_, variant, fields)) => {
            (variant.name == *name).then(|| scope.with_all(names, fields.clone()))
        }
        _ => None,
    }
}
