//! Errors and operations. Each goes to the innermost `catch` or handler for its family and its exact type.

use super::value::{Scope, Value};
use super::{Exit, Machine, Outcome};
use crate::differential::tree::*;

pub struct Handler<'a> {
    signal: Signal,
    arm: Arm<'a>,
    scope: Scope<'a>,
    /// What follows each `resume` made so far.
    waiting: Vec<(&'a str, &'a Expr, Scope<'a>)>,
}

#[derive(Clone, Copy)]
enum Arm<'a> {
    Handle(&'a Handle),
    Loop(&'a GeneratorLoop),
}

fn in_scope(signal: Signal, scope: &Scope) -> Signal {
    signal.family.of(signal.ty.given(scope.types))
}

impl<'a> Machine<'a> {
    pub(super) fn catch(&mut self, catch: &'a Catch, scope: &Scope<'a>) -> Outcome<'a> {
        let outcome = self.value(&catch.body, scope);
        let scope = match &outcome {
            Err(Exit::Raise(signal, carried)) if *signal == in_scope(catch.signal, scope) => {
                scope.with(&catch.carried, carried.clone())
            }
            _ => return outcome,
        };
        match &catch.guard {
            Some(guard) if !self.holds(guard, &scope)? => outcome,
            _ => self.value(&catch.arm, &scope),
        }
    }

    pub(super) fn handle(&mut self, handle: &'a Handle, scope: &Scope<'a>) -> Outcome<'a> {
        self.under(handle.signal, Arm::Handle(handle), scope, |this| {
            this.value(&handle.body, scope)
        })
    }

    pub(super) fn generator_loop(
        &mut self,
        each: &'a GeneratorLoop,
        scope: &Scope<'a>,
    ) -> Result<(), Exit<'a>> {
        let source = |this: &mut Self| this.block(&each.source, scope.clone()).map(|_| Value::Unit);
        self.under(each.signal, Arm::Loop(each), scope, source)
            .map(drop)
    }

    fn under(
        &mut self,
        signal: Signal,
        arm: Arm<'a>,
        scope: &Scope<'a>,
        body: impl FnOnce(&mut Self) -> Outcome<'a>,
    ) -> Outcome<'a> {
        let depth = self.handlers.len();
        self.handlers.push(Handler {
            signal: in_scope(signal, scope),
            arm,
            scope: scope.clone(),
            waiting: Vec::new(),
        });
        let outcome = body(self);
        let handler = self.handlers.remove(depth);
        let mut result = match outcome {
            Err(Exit::Leave(target, outcome)) if target == depth => (*outcome)?,
            outcome => outcome?,
        };
        for (name, rest, scope) in handler.waiting.into_iter().rev() {
            result = self.value(rest, &scope.with(name, result))?;
        }
        Ok(result)
    }

    pub(super) fn send(
        &mut self,
        signal: Signal,
        carried: Value<'a>,
        scope: &Scope<'a>,
    ) -> Outcome<'a> {
        let signal = in_scope(signal, scope);
        let depth = match (
            signal.family,
            self.handlers
                .iter()
                .rposition(|handler| handler.signal == signal),
        ) {
            (Family::Bad | Family::Oops, _) => return Err(Exit::Raise(signal, carried)),
            (_, Some(depth)) => depth,
            // The outermost handler is that of the package's `run`.
            (Family::Ask, None) => return Ok(Value::Int(carried.int() % 5)),
            (_, None) => return Err(Exit::GiveUp),
        };
        // The arm runs outside its own handler.
        let mut inner = self.handlers.split_off(depth);
        let outcome = self.arm(&mut inner[0], carried);
        self.handlers.append(&mut inner);
        match outcome {
            Err(Exit::Raise(..) | Exit::Return(_)) => Err(Exit::Leave(depth, Box::new(outcome))),
            outcome => outcome,
        }
    }

    /// Gives what the operation returns, which for `yield` is the 0 of the prelude's `emit`.
    fn arm(&mut self, handler: &mut Handler<'a>, carried: Value<'a>) -> Outcome<'a> {
        let handle = match handler.arm {
            Arm::Handle(handle) => handle,
            Arm::Loop(each) => {
                self.block(&each.body, handler.scope.with(&each.element, carried))?;
                return Ok(Value::Int(0));
            }
        };
        let scope = self.block(
            &handle.before,
            handler.scope.with(&handle.question, carried),
        )?;
        if let Ending::AbandonIf(condition, result) = &handle.ending
            && self.holds(condition, &scope)?
        {
            let result = self.value(result, &scope)?;
            return Err(Exit::Leave(self.handlers.len(), Box::new(Ok(result))));
        }
        let answer = match &handle.answer {
            Some(answer) => self.value(answer, &scope)?,
            None => Value::Int(0),
        };
        if let Ending::After(name, rest) = &handle.ending {
            handler.waiting.push((name, rest, scope));
        }
        Ok(answer)
    }
}
