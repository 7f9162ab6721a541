//! Runs a random program as the language defines it: eagerly, copying every value and making every check.

use super::print;
use super::tree::*;
use super::value::{self, Scope, Value};
use std::cell::RefCell;
use std::rc::Rc;

/// A run is given up past this many steps, or with a value larger than `MOST_SIZE`.
const MOST_STEPS: usize = 4_000;
const MOST_SIZE: usize = 300;

pub struct Run {
    pub output: String,
    /// The message, and the address of the syntax that trapped, which tells one check from another.
    pub trap: Option<(String, usize)>,
}

/// Runs the last function on `arguments`, unless that takes too long.
pub fn run(functions: &[Function], arguments: [i64; 3]) -> Option<Run> {
    let mut machine = Machine {
        functions,
        output: String::new(),
        handlers: Vec::new(),
        steps: 0,
    };
    let trap = match machine.call(
        functions.last()?,
        Scope::new(),
        arguments.map(Value::Int).into(),
    ) {
        Ok(result) => {
            machine.output += &format!("{result}\n");
            None
        }
        Err(Exit::Trap(message, site)) => Some((message, site)),
        Err(Exit::Raise(code)) => Some((format!("unhandled error: Bad{{code: {code}}}"), 0)),
        Err(_) => return None,
    };
    Some(Run {
        output: machine.output,
        trap,
    })
}

enum Exit {
    Trap(String, usize),
    Raise(i64),
    Return(i64),
    /// Ends the `handle` at this depth with an outcome, passing every `catch` on the way.
    Leave(usize, Box<Result<i64, Exit>>),
    TooLong,
}

type Outcome<'a> = Result<Value<'a>, Exit>;

fn trap_at<T>(site: &T) -> impl Fn(String) -> Exit {
    let site = std::ptr::from_ref(site).addr();
    move |message| Exit::Trap(message, site)
}

fn bind<'a>(scope: &mut Scope<'a>, name: &'a str, value: Value<'a>) {
    scope.push((name, Rc::new(RefCell::new(value))));
}

fn extended<'a>(scope: &Scope<'a>, name: &'a str, value: Value<'a>) -> Scope<'a> {
    let mut scope = scope.clone();
    bind(&mut scope, name, value);
    scope
}

fn find<'a, 's>(scope: &'s Scope<'a>, name: &str) -> Option<&'s RefCell<Value<'a>>> {
    scope
        .iter()
        .rev()
        .find(|(other, _)| *other == name)
        .map(|(_, variable)| &**variable)
}

fn variable<'a, 's>(scope: &'s Scope<'a>, name: &str) -> &'s RefCell<Value<'a>> {
    find(scope, name).unwrap_or_else(|| unreachable!("{name} is not in scope"))
}

fn check_cell(fields: &[Value]) -> Result<(), String> {
    let (field, clause, value) = match (fields[0].int(), fields[1].int()) {
        (n @ (..0 | 100..), _) => ("n", "_ >= 0 and _ < 100", n),
        (_, 0) => ("d", "_ != 0", 0),
        _ => return Ok(()),
    };
    Err(format!(
        "contract violated: field '{field}' of {PACKAGE}.Cell where {clause} (value = {value})"
    ))
}

/// Replaces the part of `base` at a path of positions.
fn replace<'a>(base: &mut Value<'a>, path: &[i64], new: Value<'a>) -> Result<(), String> {
    match (base, path) {
        (Value::List(list), [index, rest @ ..]) => {
            let position = value::position(*index, list.len())?;
            replace(&mut list[position], rest, new)
        }
        (Value::Cell(fields), [field, rest @ ..]) => {
            replace(&mut fields[*field as usize], rest, new)?;
            check_cell(fields)
        }
        (base, _) => {
            *base = new;
            Ok(())
        }
    }
}

struct Handler<'a> {
    handle: &'a Handle,
    scope: Scope<'a>,
    /// What follows each `resume` made so far.
    waiting: Vec<(&'a str, &'a Expr, Scope<'a>)>,
}

struct Machine<'a> {
    functions: &'a [Function],
    output: String,
    handlers: Vec<Handler<'a>>,
    steps: usize,
}

impl<'a> Machine<'a> {
    fn call(
        &mut self,
        function: &'a Function,
        mut scope: Scope<'a>,
        arguments: Vec<Value<'a>>,
    ) -> Outcome<'a> {
        let name = format_args!("{PACKAGE}.{}", function.name);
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
                Refinement::Where(clause)
                    if !self.holds(clause, &extended(&scope, "_", argument.clone()))? =>
                {
                    let text = print::line(clause);
                    return violated(
                        clause,
                        format!(
                            "parameter '{parameter}' of {name} where {text} (value = {argument})"
                        ),
                    );
                }
                _ => bind(&mut scope, parameter, argument),
            }
        }
        if let Some((clause, mentioned)) = &function.pre
            && !self.holds(clause, &scope)?
        {
            let values: Vec<_> = mentioned
                .iter()
                .map(|name| format!("{name} = {}", variable(&scope, name).borrow()))
                .collect();
            return violated(
                clause,
                format!(
                    "pre {} in {name} ({})",
                    print::line(clause),
                    values.join(", ")
                ),
            );
        }
        let result = match self.value(&function.body, &scope) {
            Err(Exit::Return(result)) => Value::Int(result),
            outcome => outcome?,
        };
        match &function.post {
            Some(clause) if !self.holds(clause, &extended(&scope, "r", result.clone()))? => {
                violated(
                    clause,
                    format!("post {} in {name} (r = {result})", print::line(clause)),
                )
            }
            _ => Ok(result),
        }
    }

    fn apply(&mut self, function: &Value<'a>, arguments: Vec<Value<'a>>) -> Outcome<'a> {
        match function {
            Value::Function(function, scope) => self.call(function, scope.clone(), arguments),
            Value::Lambda(parameters, body, scope) => {
                let mut scope = scope.clone();
                for (name, argument) in parameters.iter().zip(arguments) {
                    bind(&mut scope, name, argument);
                }
                self.value(body, &scope)
            }
            _ => unreachable!("{function} is no function"),
        }
    }

    fn holds(&mut self, condition: &'a Expr, scope: &Scope<'a>) -> Result<bool, Exit> {
        Ok(self.value(condition, scope)?.holds())
    }

    fn values(&mut self, exprs: &'a [Expr], scope: &Scope<'a>) -> Result<Vec<Value<'a>>, Exit> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    /// Runs statements and gives the scope at their end.
    fn block(
        &mut self,
        statements: &'a [Statement],
        mut scope: Scope<'a>,
    ) -> Result<Scope<'a>, Exit> {
        for statement in statements {
            match statement {
                Statement::Let(name, expr) | Statement::Var(name, expr) => {
                    let value = self.value(expr, &scope)?;
                    bind(&mut scope, name, value);
                }
                Statement::Assign(name, path, expr) => {
                    let base = variable(&scope, name).borrow().clone();
                    variable(&scope, name).replace(self.updated(base, path, expr, &scope)?);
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
                Statement::For(name, source, body) => {
                    for element in self.value(source, &scope)?.into_list() {
                        self.block(body, extended(&scope, name, element))?;
                    }
                }
                Statement::While(condition, body) => {
                    while self.holds(condition, &scope)? {
                        self.block(body, scope.clone())?;
                    }
                }
                Statement::Function(function) => {
                    let value = Value::Function(function, scope.clone());
                    bind(&mut scope, &function.name, value);
                }
            }
        }
        Ok(scope)
    }

    fn position(&mut self, step: &'a Step, scope: &Scope<'a>) -> Result<i64, Exit> {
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
        replace(&mut base, &positions, self.value(new, scope)?).map_err(trap_at(new))?;
        Ok(base)
    }

    fn value(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            return Err(Exit::TooLong);
        }
        let value = self.compute(expr, scope)?;
        if value.size() > MOST_SIZE {
            Err(Exit::TooLong)
        } else {
            Ok(value)
        }
    }

    fn compute(&mut self, expr: &'a Expr, scope: &Scope<'a>) -> Outcome<'a> {
        let trap = trap_at(expr);
        match expr {
            Expr::Int(value) => Ok(Value::Int(*value)),
            Expr::Str(text) => Ok(Value::Str((*text).into())),
            Expr::Name(name) => Ok(variable(scope, name).borrow().clone()),
            Expr::Negate(operand) => {
                value::checked(self.value(operand, scope)?.int().checked_neg()).map_err(trap)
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
                if *operator == ".." && b.int().saturating_sub(a.int()) > MOST_SIZE as i64 {
                    return Err(Exit::TooLong);
                }
                value::operate(a, operator, b).map_err(trap)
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
                    taken.unwrap_or_else(|| unreachable!("the last arm takes anything"));
                self.value(arm, &scope)
            }
            Expr::List(elements) => Ok(Value::List(self.values(elements, scope)?)),
            Expr::Cell(fields) => {
                let fields = self.values(&fields[..], scope)?;
                check_cell(&fields).map_err(trap)?;
                Ok(Value::Cell(fields))
            }
            Expr::Read(base, step) => {
                let (Value::List(mut parts) | Value::Cell(mut parts)) = self.value(base, scope)?
                else {
                    unreachable!("only lists and cells have parts")
                };
                let position =
                    value::position(self.position(step, scope)?, parts.len()).map_err(trap)?;
                Ok(parts.swap_remove(position))
            }
            Expr::With(base, path, new) => {
                let base = self.value(base, scope)?;
                self.updated(base, path, new, scope)
            }
            Expr::Call(name, arguments) => {
                let arguments = self.values(arguments, scope)?;
                self.call_named(name, arguments, scope)
            }
            Expr::Method(receiver, name, arguments) => {
                let (receiver, arguments) =
                    (self.value(receiver, scope)?, self.values(arguments, scope)?);
                match arguments.last() {
                    Some(Value::Lambda(..) | Value::Function(..)) => {
                        self.iterate(receiver.into_list(), name, &arguments)
                    }
                    _ => value::method(receiver, name, &arguments).map_err(trap),
                }
            }
            Expr::Lambda(parameters, body) => Ok(Value::Lambda(parameters, body, scope.clone())),
            Expr::Raise(code) => Err(Exit::Raise(self.value(code, scope)?.int())),
            Expr::Return(result) => Err(Exit::Return(self.value(result, scope)?.int())),
            Expr::Block(statements, result) => {
                let scope = self.block(statements, scope.clone())?;
                self.value(result, &scope)
            }
            Expr::Catch(catch) => self.catch(catch, scope),
            Expr::Handle(handle) => self.handle(handle, scope),
        }
    }

    fn call_named(
        &mut self,
        name: &str,
        mut arguments: Vec<Value<'a>>,
        scope: &Scope<'a>,
    ) -> Outcome<'a> {
        if let Some(local) = find(scope, name) {
            let local = local.borrow().clone();
            return self.apply(&local, arguments);
        }
        if let Some(function) = self.functions.iter().find(|function| function.name == name) {
            return self.call(function, Scope::new(), arguments);
        }
        Ok(match name {
            "empty_map" | "hash_map" => Value::Map(Default::default()),
            "min" => Value::Int(arguments[0].int().min(arguments[1].int())),
            "max" => Value::Int(arguments[0].int().max(arguments[1].int())),
            "ask" => self.ask(arguments[0].int())?,
            // A generator with no effects of its own cannot be told from its list.
            "each" => arguments.remove(0),
            "log" => {
                self.output += &format!("{}\n", arguments[0]);
                Value::Unit
            }
            "trace" => {
                self.output += &format!("trace {}\n", arguments[0]);
                arguments.remove(0)
            }
            _ => unreachable!("no function {name}"),
        })
    }

    /// A list method whose last argument is a function.
    fn iterate(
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

    fn catch(&mut self, catch: &'a Catch, scope: &Scope<'a>) -> Outcome<'a> {
        let outcome = self.value(&catch.body, scope);
        let Err(Exit::Raise(code)) = outcome else {
            return outcome;
        };
        let scope = extended(scope, &catch.code, Value::Int(code));
        match &catch.guard {
            Some(guard) if !self.holds(guard, &scope)? => outcome,
            _ => self.value(&catch.arm, &scope),
        }
    }

    fn handle(&mut self, handle: &'a Handle, scope: &Scope<'a>) -> Outcome<'a> {
        let depth = self.handlers.len();
        self.handlers.push(Handler {
            handle,
            scope: scope.clone(),
            waiting: Vec::new(),
        });
        let outcome = self.value(&handle.body, scope);
        let handler = self.handlers.remove(depth);
        let mut result = match outcome {
            Err(Exit::Leave(target, outcome)) if target == depth => Value::Int((*outcome)?),
            outcome => outcome?,
        };
        for (name, rest, scope) in handler.waiting.into_iter().rev() {
            result = self.value(rest, &extended(&scope, name, result))?;
        }
        Ok(result)
    }

    fn ask(&mut self, question: i64) -> Outcome<'a> {
        // The arm runs outside its own handler. The outermost handler is the dispatcher's.
        let Some(mut handler) = self.handlers.pop() else {
            return Ok(Value::Int(question % 5));
        };
        let depth = self.handlers.len();
        let outcome = self.arm(&mut handler, question);
        self.handlers.push(handler);
        match outcome {
            Err(Exit::Raise(code)) => Err(Exit::Leave(depth, Box::new(Err(Exit::Raise(code))))),
            outcome => outcome,
        }
    }

    fn arm(&mut self, handler: &mut Handler<'a>, question: i64) -> Outcome<'a> {
        let handle = handler.handle;
        let scope = self.block(
            &handle.before,
            extended(&handler.scope, &handle.question, Value::Int(question)),
        )?;
        if let Ending::AbandonIf(condition, result) = &handle.ending
            && self.holds(condition, &scope)?
        {
            let result = self.value(result, &scope)?.int();
            return Err(Exit::Leave(self.handlers.len(), Box::new(Ok(result))));
        }
        let answer = self.value(&handle.answer, &scope)?;
        if let Ending::After(name, rest) = &handle.ending {
            handler.waiting.push((name, rest, scope));
        }
        Ok(answer)
    }
}

fn matched<'a>(pattern: &'a Pattern, subject: &Value<'a>, scope: &Scope<'a>) -> Option<Scope<'a>> {
    match (pattern, subject) {
        (Pattern::Any, _) => Some(scope.clone()),
        (Pattern::Int(expected), _) => (subject.int() == *expected).then(|| scope.clone()),
        (Pattern::Some(name), Value::Opt(Some(payload))) => {
            Some(extended(scope, name, (**payload).clone()))
        }
        (Pattern::HeadAndTail(head, tail), Value::List(list)) => {
            let (first, rest) = list.split_first()?;
            Some(extended(
                &extended(scope, head, first.clone()),
                tail,
                Value::List(rest.to_vec()),
            ))
        }
        _ => None,
    }
}
