//! Calls: contracts, the prelude and the built-in functions, and the choice of an impl.

use super::methods;
use super::value::{Channel, Scope, Value};
use super::{Exit, Machine, Outcome, trap_at};
use crate::differential::print::Printer;
use crate::differential::tree::*;
use crate::differential::types::{Head, OPERATORS, Type};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

impl<'a> Machine<'a> {
    pub(super) fn call(
        &mut self,
        function: &'a Function,
        mut scope: Scope<'a>,
        arguments: Vec<Value<'a>>,
    ) -> Outcome<'a> {
        let name = format_args!("{PACKAGE}.{}", function.name);
        let printer = Printer::new(self.tree);
        let violated =
            |site, what: String| Err(trap_at(site)(format!("contract violated: {what}")));
        for ((parameter, _, refinement), argument) in function.parameters.iter().zip(arguments) {
            match refinement {
                Refinement::Pct if !(0..=100).contains(&argument.int()) => {
                    let place = format!("type {PACKAGE}.Pct in parameter '{parameter}' of {name}");
                    return violated(
                        &function.body,
                        format!("{place} where _ >= 0 and _ <= 100 (value = {argument})"),
                    );
                }
                Refinement::Where(clause) if !self.satisfies(&argument, clause)? => {
                    let text = printer.line(clause);
                    return violated(
                        clause,
                        format!(
                            "parameter '{parameter}' of {name} where {text} (value = {argument})"
                        ),
                    );
                }
                _ => scope = scope.with(parameter, argument),
            }
        }
        if let Some((clause, mentioned)) = &function.pre
            && !self.holds(clause, &scope)?
        {
            let values = mentioned
                .iter()
                .filter_map(|name| Some(format!("{name} = {}", scope.find(name)?.borrow())));
            let values = values.collect::<Vec<_>>().join(", ");
            return violated(
                clause,
                format!("pre {} in {name} ({values})", printer.line(clause)),
            );
        }
        let result = match self.value(&function.body, &scope) {
            Err(Exit::Return(result)) => result,
            outcome => outcome?,
        };
        match &function.post {
            Some(clause) if !self.holds(clause, &scope.with("r", result.clone()))? => violated(
                clause,
                format!("post {} in {name} (r = {result})", printer.line(clause)),
            ),
            _ => Ok(result),
        }
    }

    pub(super) fn apply(&mut self, function: &Value<'a>, arguments: Vec<Value<'a>>) -> Outcome<'a> {
        match function {
            Value::Function(local, scope) => {
                self.call(local, scope.with(&local.name, function.clone()), arguments)
            }
            Value::Lambda(parameters, body, scope) => self.value(
                body,
                &scope.with_all(parameters.iter().map(|(name, _)| name), arguments),
            ),
            _ => unreachable!("{function} is no function"),
        }
    }

    pub(super) fn call_named(
        &mut self,
        callee: &'a Callee,
        mut arguments: Vec<Value<'a>>,
        scope: &Scope<'a>,
    ) -> Outcome<'a> {
        let types = || Head::Tuple.of(&callee.types).given(scope.types).arguments;
        if let Some(function) = self
            .tree
            .functions
            .iter()
            .find(|function| function.name == callee.name)
        {
            return self.call(function, Scope::of(function, types()), arguments);
        }
        Ok(match &*callee.name {
            "json.decode" => self.decode(types()[0], &arguments[0].plain())?,
            "empty_map" | "hash_map" => Value::Map(Vec::new()),
            "some" => Value::option(arguments.pop()),
            "min" => Value::Int(arguments[0].int().min(arguments[1].int())),
            "max" => Value::Int(arguments[0].int().max(arguments[1].int())),
            "atomic" => Value::Atomic(Rc::new(Cell::new(arguments[0].int()))),
            "channel" => {
                let (closed, waiting) =
                    (arguments[1].holds(), arguments.remove(0).into_list().into());
                Value::Chan(Rc::new(RefCell::new(Channel { waiting, closed })))
            }
            // A generator with no effects of its own cannot be told from its list, nor a list from one that two
            // tasks have passed through a channel.
            "each" | "relay" => arguments.remove(0),
            // Tasks never race, so they may run one after another.
            "par" if arguments.len() == 1 => arguments.remove(0),
            "par" => Value::Tuple(arguments),
            "fingerprint" => {
                let step = |sum, byte| (sum * 31 + i64::from(byte)) % 1_000_003;
                Value::Int(arguments[0].plain().bytes().fold(0, step))
            }
            "log" => {
                self.output += &format!("{}\n", arguments[0].plain());
                Value::Unit
            }
            "trace" => {
                self.output += &format!("trace {}\n", arguments[0]);
                arguments.remove(0)
            }
            name => unreachable!("no function {name}"),
        })
    }

    /// Calls a trait's method for a type with no parameters left in it.
    pub(super) fn dispatch(
        &mut self,
        ty: Type,
        name: &str,
        arguments: Vec<Value<'a>>,
    ) -> Outcome<'a> {
        let mut impls = self.tree.impls.iter();
        if let Some(written) =
            impls.find(|each| each.target.head == ty.head && each.method.name == name)
        {
            return self.call(
                &written.method,
                Scope::of(&written.method, ty.arguments),
                arguments,
            );
        }
        let mut defaults = self.tree.traits.iter().flat_map(|each| &each.default);
        let default = defaults
            .find(|each| each.name == name)
            .ok_or(Exit::GiveUp)?;
        self.call(
            default,
            Scope::of(default, Head::Tuple.of(&[ty]).arguments),
            arguments,
        )
    }

    /// An arithmetic operator on records, which calls their impl.
    pub(super) fn written_operator(
        &mut self,
        operator: &str,
        a: Value<'a>,
        b: Value<'a>,
    ) -> Outcome<'a> {
        let mut declared = self.tree.declarations.iter();
        let index = declared
            .position(|each| matches!(a, Value::Data(_, variant, _) if variant.name == each.name));
        let method = OPERATORS.iter().find(|each| each.0 == operator);
        let (index, (.., method)) = index.zip(method).ok_or(Exit::GiveUp)?;
        self.dispatch(Head::Declared(index).alone(), method, vec![a, b])
    }

    pub(super) fn compare(
        &mut self,
        ty: Type,
        operator: &str,
        operands: Vec<Value<'a>>,
        scope: &Scope<'a>,
    ) -> Outcome<'a> {
        let sign = match (operator, ty.given(scope.types)) {
            ("==" | "!=", _) => i64::from(!self.equal(ty, operands, scope)?),
            (_, Type::INT | Type::STR) => operands[0].order(&operands[1]) as i64,
            (_, ty) => self.dispatch(ty, "cmp", operands)?.int(),
        };
        methods::operate(Value::Int(sign), operator, Value::Int(0)).map_err(|_| Exit::GiveUp)
    }

    /// `==`, which uses a written `Eq` wherever the static type leads to one.
    fn equal(
        &mut self,
        ty: Type,
        operands: Vec<Value<'a>>,
        scope: &Scope<'a>,
    ) -> Result<bool, Exit<'a>> {
        let tree = self.tree;
        let (has_eq, written) = (
            tree.implements(ty, "Eq", scope.bounds),
            tree.written(ty, "Eq"),
        );
        let derived = tree
            .declaration(ty)
            .is_some_and(|declared| declared.derives_eq);
        let types: Vec<_> = match (ty.head, &operands[..]) {
            (Head::Parameter(index), _) if has_eq => {
                return self.equal(scope.types[index], operands, &Scope::default());
            }
            _ if has_eq && written.is_some() => {
                return Ok(self
                    .dispatch(ty.given(scope.types), "eq", operands)?
                    .holds());
            }
            (Head::List | Head::Opt | Head::Tuple, _) => ty.arguments.into(),
            (_, [Value::Data(_, a, _), Value::Data(_, b, _)]) if derived && a.name == b.name => a
                .fields
                .iter()
                .map(|field| tree.bare(field.ty).given(ty.arguments))
                .collect(),
            _ => {
                return Ok(operands[0]
                    .compare(&operands[1])
                    .ok_or(Exit::GiveUp)?
                    .is_eq());
            }
        };
        let [a, b] = [0, 1].map(|side| operands[side].clone().into_list());
        let same_length = a.len() == b.len();
        for ((a, b), ty) in a.into_iter().zip(b).zip(types.iter().cycle()) {
            match self.equal(*ty, vec![a, b], scope) {
                Ok(true) => {}
                // The language does not say whether lengths or elements are compared first.
                Err(_) if !same_length => return Err(Exit::GiveUp),
                unequal => return unequal,
            }
        }
        Ok(same_length)
    }

    /// A list method whose last argument is a function.
    pub(super) fn iterate(
        &mut self,
        list: Vec<Value<'a>>,
        name: &str,
        arguments: &[Value<'a>],
    ) -> Outcome<'a> {
        if let [start, step] = arguments {
            return list.into_iter().try_fold(start.clone(), |state, element| {
                self.apply(step, vec![state, element])
            });
        }
        let (mut kept, mut keyed) = (Vec::new(), Vec::new());
        for element in list {
            let result = self.apply(&arguments[0], vec![element.clone()])?;
            match (name, result.holds()) {
                ("any", true) | ("all", false) => return Ok(result),
                ("find", true) => return Ok(Value::option(Some(element))),
                ("take_while", false) => break,
                ("filter" | "take_while", true) => kept.push(element),
                ("map", _) => kept.push(result),
                ("flat_map", _) => kept.extend(result.into_list()),
                ("sort_by", _) => keyed.push((result.int(), element)),
                _ => {}
            }
        }
        keyed.sort_by_key(|(key, _)| *key);
        kept.extend(keyed.into_iter().map(|(_, element)| element));
        Ok(match name {
            "any" | "all" => Value::Bool(name == "all"),
            "find" => Value::Opt(None),
            _ => Value::List(kept),
        })
    }
}
