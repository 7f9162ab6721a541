//! Evaluates the model, checking every contract and overflow, to give the results that tests expect.

use super::model::*;
use crate::Error;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Int(i64),
    Bool(bool),
    /// The bits. The model neither compares nor sorts floats.
    Float(u64),
    Str(Rc<str>),
    /// A list, a record's fields, or a tree: nothing for a leaf, else left, value and right.
    Parts(Rc<Vec<Value>>),
    Tally(BTreeMap<Value, i64>),
    Parsed(Option<i64>),
}

impl Value {
    pub fn int(&self) -> i64 {
        let Value::Int(value) = self else {
            unreachable!("{self:?} is no Int")
        };
        *value
    }

    fn float(&self) -> f64 {
        let Value::Float(bits) = self else {
            unreachable!("{self:?} is no F64")
        };
        f64::from_bits(*bits)
    }

    fn str(&self) -> &str {
        let Value::Str(text) = self else {
            unreachable!("{self:?} is no Str")
        };
        text
    }

    fn parts(&self) -> &[Value] {
        let Value::Parts(parts) = self else {
            unreachable!("{self:?} has no parts")
        };
        parts
    }

    fn length(&self) -> usize {
        match self {
            Value::Str(text) => text.chars().count(),
            Value::Tally(tally) => tally.len(),
            list => list.parts().len(),
        }
    }

    fn shown(&self) -> String {
        match self {
            Value::Int(value) => value.to_string(),
            text => text.str().into(),
        }
    }
}

fn float(value: f64) -> Value {
    Value::Float(value.to_bits())
}

fn text(text: impl AsRef<str>) -> Value {
    Value::Str(text.as_ref().into())
}

fn parts(values: impl IntoIterator<Item = Value>) -> Value {
    Value::Parts(Rc::new(values.into_iter().collect()))
}

/// The value of an expression with no free variables.
pub fn evaluate(library: &Library, expr: &Expr) -> Result<Value, Error> {
    Frame {
        library,
        function: "a test",
        variables: Vec::new(),
    }
    .value(expr)
}

struct Frame<'a> {
    library: &'a Library,
    function: &'a str,
    /// Names are unique within a function, so nothing has to go out of scope.
    variables: Vec<(&'a str, Value)>,
}

impl<'a> Frame<'a> {
    fn trap(&self, cause: &'static str) -> Error {
        Error::Model {
            function: self.function.into(),
            cause,
        }
    }

    fn variable(&mut self, name: &'a str) -> &mut Value {
        let known = self.variables.iter().position(|(other, _)| *other == name);
        let index = known.unwrap_or_else(|| {
            self.variables.push((name, Value::Int(0)));
            self.variables.len() - 1
        });
        &mut self.variables[index].1
    }

    fn holds(&mut self, condition: &'a Expr) -> Result<bool, Error> {
        Ok(self.value(condition)? == Value::Bool(true))
    }

    fn values(&mut self, exprs: &'a [Expr]) -> Result<Vec<Value>, Error> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn require(&mut self, contract: &'a Option<Expr>) -> Result<(), Error> {
        match contract {
            Some(clause) if !self.holds(clause)? => Err(self.trap("contract violated")),
            _ => Ok(()),
        }
    }

    fn within(&self, span: Span, value: Value) -> Result<Value, Error> {
        match value {
            Value::Int(n) if n < span.low || n > span.high => Err(self.trap("value out of range")),
            value => Ok(value),
        }
    }

    fn call(&self, function: &'a Function, arguments: Vec<Value>) -> Result<Value, Error> {
        let mut frame = Frame {
            library: self.library,
            function: &function.name,
            variables: vec![],
        };
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            *frame.variable(&parameter.name) = frame.within(parameter.span, argument)?;
        }
        frame.require(&function.pre)?;
        frame.run(&function.body)?;
        let result = frame.value(&function.result)?;
        *frame.variable("r") = result.clone();
        frame.require(&function.post)?;
        frame.within(function.span, result)
    }

    fn run(&mut self, statements: &'a [Statement]) -> Result<(), Error> {
        for statement in statements {
            match statement {
                Statement::Let(name, expr)
                | Statement::Var(name, expr)
                | Statement::Assign(name, expr) => {
                    *self.variable(name) = self.value(expr)?;
                }
                Statement::Push(name, expr) => {
                    let element = self.value(expr)?;
                    let list = self.variable(name);
                    *list = parts(list.parts().iter().cloned().chain([element]));
                }
                Statement::Put(name, key, count) => {
                    let (key, count) = (self.value(key)?, self.value(count)?.int());
                    let Value::Tally(tally) = self.variable(name) else {
                        unreachable!("{name} is no map")
                    };
                    tally.insert(key, count);
                }
                Statement::When(condition, body) => {
                    if self.holds(condition)? {
                        self.run(body)?;
                    }
                }
                Statement::For(name, source, body) => {
                    for element in self.value(source)?.parts() {
                        *self.variable(name) = element.clone();
                        self.run(body)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn value(&mut self, expr: &'a Expr) -> Result<Value, Error> {
        Ok(match &*expr.kind {
            Kind::Int(value) => Value::Int(*value),
            Kind::Float(value) => float(*value),
            Kind::Str(value) => text(value),
            Kind::Variable(name) => self.variable(name).clone(),
            Kind::Binary(Operator::And, a, b) => Value::Bool(self.holds(a)? && self.holds(b)?),
            Kind::Binary(Operator::Or, a, b) => Value::Bool(self.holds(a)? || self.holds(b)?),
            Kind::Binary(operator, a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                binary(*operator, &a, &b)
                    .ok_or_else(|| self.trap("overflow or division by zero"))?
            }
            Kind::Builtin(name, arguments) => builtin(*name, self.values(arguments)?)
                .ok_or_else(|| self.trap("a built-in trapped"))?,
            Kind::Call(callee, arguments) => {
                let arguments = self.values(arguments)?;
                self.call(&self.library.functions[*callee], arguments)?
            }
            Kind::If(condition, then, otherwise) => {
                let taken = if self.holds(condition)? {
                    then
                } else {
                    otherwise
                };
                self.value(taken)?
            }
            Kind::Record(fields) => {
                let fields = self.values(fields)?;
                self.record(&expr.ty, fields)?
            }
            Kind::Field(record, index) => self.value(record)?.parts()[*index].clone(),
            Kind::With(record, index, value) => {
                let mut fields = self.value(record)?.parts().to_vec();
                fields[*index] = self.value(value)?;
                self.record(&expr.ty, fields)?
            }
            Kind::SortBy(list, index) => {
                let mut records = self.value(list)?.parts().to_vec();
                records.sort_by_key(|record| record.parts()[*index].clone());
                parts(records)
            }
            Kind::MatchTree { tree, leaf, node } => {
                let tree = self.value(tree)?;
                for (name, part) in ["left", "value", "right"].into_iter().zip(tree.parts()) {
                    *self.variable(name) = part.clone();
                }
                self.value(if tree.parts().is_empty() { leaf } else { node })?
            }
            Kind::MatchNumber {
                text,
                name,
                number,
                other,
            } => match self.value(text)?.str().trim().parse() {
                Ok(parsed) => {
                    *self.variable(name) = Value::Int(parsed);
                    self.value(number)?
                }
                Err(_) => self.value(other)?,
            },
            Kind::Pipeline(pipeline) => self.pipeline(pipeline, &expr.ty)?,
        })
    }

    fn record(&self, ty: &Type, fields: Vec<Value>) -> Result<Value, Error> {
        let checked = fields.into_iter().enumerate();
        let checked =
            checked.map(|(index, value)| self.within(self.library.field(ty, index).span, value));
        Ok(parts(checked.collect::<Result<Vec<_>, _>>()?))
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, ty: &Type) -> Result<Value, Error> {
        let mut elements = self.value(&pipeline.source)?.parts().to_vec();
        let mut name = &pipeline.name;
        for stage in &pipeline.stages {
            for element in std::mem::take(&mut elements) {
                *self.variable(name) = element.clone();
                match stage {
                    Stage::Filter(keep) => elements.extend(self.holds(keep)?.then_some(element)),
                    Stage::Map(mapped, _) => elements.push(self.value(mapped)?),
                }
            }
            if let Stage::Map(_, next) = stage {
                name = next;
            }
        }
        match &pipeline.end {
            End::Collect => Ok(parts(elements)),
            End::Count => Ok(Value::Int(elements.len() as i64)),
            End::Sum => {
                let zero = if *ty == Type::Float {
                    float(0.0)
                } else {
                    Value::Int(0)
                };
                let sum = elements
                    .iter()
                    .try_fold(zero, |sum, term| binary(Operator::Add, &sum, term));
                sum.ok_or_else(|| self.trap("overflow"))
            }
            End::Fold {
                name: state,
                start,
                step,
            } => {
                *self.variable(state) = self.value(start)?;
                for element in elements {
                    *self.variable(name) = element;
                    *self.variable(state) = self.value(step)?;
                }
                Ok(self.variable(state).clone())
            }
        }
    }
}

fn binary(operator: Operator, a: &Value, b: &Value) -> Option<Value> {
    let compare = |test: fn(Ordering) -> bool| Some(Value::Bool(test(a.cmp(b))));
    match (operator, a) {
        (Operator::Equal, _) => compare(Ordering::is_eq),
        (Operator::Unequal, _) => compare(Ordering::is_ne),
        (Operator::Less, _) => compare(Ordering::is_lt),
        (Operator::AtMost, _) => compare(Ordering::is_le),
        (Operator::Greater, _) => compare(Ordering::is_gt),
        (Operator::AtLeast, _) => compare(Ordering::is_ge),
        (Operator::Add, Value::Str(a)) => Some(text(format!("{a}{}", b.str()))),
        (Operator::Add, Value::Float(_)) => Some(float(a.float() + b.float())),
        (Operator::Subtract, Value::Float(_)) => Some(float(a.float() - b.float())),
        (Operator::Multiply, Value::Float(_)) => Some(float(a.float() * b.float())),
        (Operator::Divide, Value::Float(_)) => Some(float(a.float() / b.float())),
        (Operator::Add, _) => a.int().checked_add(b.int()).map(Value::Int),
        (Operator::Subtract, _) => a.int().checked_sub(b.int()).map(Value::Int),
        (Operator::Multiply, _) => a.int().checked_mul(b.int()).map(Value::Int),
        (Operator::Divide, _) => a.int().checked_div(b.int()).map(Value::Int),
        (Operator::Remainder, _) => a.int().checked_rem(b.int()).map(Value::Int),
        (Operator::And | Operator::Or, _) => unreachable!("the caller short-circuits"),
    }
}

fn builtin(builtin: Builtin, arguments: Vec<Value>) -> Option<Value> {
    Some(match (builtin, &arguments[..]) {
        (Builtin::Abs, [n]) => Value::Int(n.int().checked_abs()?),
        (Builtin::Min, [a, b]) => a.min(b).clone(),
        (Builtin::Max, [a, b]) => a.max(b).clone(),
        (Builtin::ToFloat, [n]) => float(n.int() as f64),
        (Builtin::Round, [x]) => {
            Value::Int((x.float().abs() < 9e18).then(|| x.float().round() as i64)?)
        }
        (Builtin::Sqrt, [x]) => float(x.float().sqrt()),
        (Builtin::Show | Builtin::Text, pieces) => {
            text(pieces.iter().map(Value::shown).collect::<String>())
        }
        (Builtin::Length, [value]) => Value::Int(value.length() as i64),
        (Builtin::IsEmpty, [value]) => Value::Bool(value.length() == 0),
        (Builtin::Index, [list, index]) => list
            .parts()
            .get(usize::try_from(index.int()).ok()?)?
            .clone(),
        (Builtin::Take, [list, count]) => {
            parts(list.parts().iter().take(count.int() as usize).cloned())
        }
        (Builtin::Sort, [list]) => {
            let mut elements = list.parts().to_vec();
            elements.sort();
            parts(elements)
        }
        (Builtin::Upper, [s]) => text(s.str().to_uppercase()),
        (Builtin::Trim, [s]) => text(s.str().trim()),
        (Builtin::Contains, [s, part]) => Value::Bool(s.str().contains(part.str())),
        (Builtin::StartsWith, [s, part]) => Value::Bool(s.str().starts_with(part.str())),
        (Builtin::Replace, [s, from, to]) => text(s.str().replace(from.str(), to.str())),
        (Builtin::Split, [s, separator]) => parts(s.str().split(separator.str()).map(text)),
        (Builtin::Join, [list, separator]) => text(
            list.parts()
                .iter()
                .map(Value::str)
                .collect::<Vec<_>>()
                .join(separator.str()),
        ),
        (Builtin::Keys, [Value::Tally(tally)]) => parts(tally.keys().cloned()),
        (Builtin::CountOf, [Value::Tally(tally), key]) => Value::Int(*tally.get(key).unwrap_or(&0)),
        (Builtin::OrElse, [Value::Parsed(parsed), default]) => {
            Value::Int(parsed.unwrap_or(default.int()))
        }
        (Builtin::Ok, [n]) => Value::Parsed(Some(n.int())),
        (Builtin::Blank | Builtin::NotNumber | Builtin::OutOfRange, _) => Value::Parsed(None),
        (Builtin::Leaf | Builtin::Node | Builtin::List, _) => parts(arguments),
        (Builtin::EmptyTally, []) => Value::Tally(BTreeMap::new()),
        (Builtin::Range, [from, to]) => parts((from.int()..to.int()).map(Value::Int)),
        _ => unreachable!("{builtin:?} does not take {arguments:?}"),
    })
}
