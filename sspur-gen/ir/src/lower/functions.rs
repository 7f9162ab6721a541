//! Named functions and tests: their parameters, contracts and bodies.

use super::builder::Exit;
use super::contracts::Invocation;
use super::expr::Dest;
use super::locals::{Scope, TypeArgument};
use super::world::{self, kind};
use super::{Lowerer, tree};
use crate::Place;
use crate::code::{FunctionId, Kind, Returns, Stmt, Value};
use smol_str::SmolStr;
use sspur_check::hir::{Body, Expr, ExprKind, LocalId};
use sspur_check::interface::Signature;

impl<'a> Lowerer<'a> {
    /// A top-level function, or a method of an impl or a trait.
    pub fn named_function(
        &mut self,
        name: &SmolStr,
        signature: &'a Signature,
        body: &'a Body,
    ) -> FunctionId {
        let state_words = self.world.convention(signature).words();
        self.name = name.clone();
        let id = self.reserve_function();
        let mut kinds = world::parameters(signature);
        kinds.extend(std::iter::repeat_n(Kind::Word, state_words));
        self.build_named(
            id,
            Some(name),
            kinds,
            world::returns(signature),
            |this, params| {
                let (args, hidden) = params.split_at(signature.params.len());
                let (descriptors, words) = hidden.split_at(hidden.len() - state_words);
                let types = descriptors
                    .iter()
                    .enumerate()
                    .map(|(at, descriptor)| TypeArgument {
                        descriptor: this.hold(*descriptor),
                        has_eq: signature
                            .generics
                            .get(at)
                            .is_some_and(super::traits::is_bound_by_eq),
                    });
                this.scope = Scope::new(body, types.collect());
                this.receive_states(signature, &body.expr, words);
                this.bind_all((0..).map(LocalId), args);
                this.guarded_body(signature, args, &[], &body.expr);
            },
        );
        id
    }

    /// The body of the current function, between its entry and exit conditions.
    pub fn guarded_body(
        &mut self,
        signature: &'a Signature,
        args: &[Value],
        captures: &[LocalId],
        body: &'a Expr,
    ) {
        let (function, types) = (self.world.own_name(&self.name), self.own_types());
        let call = Invocation {
            function: &function,
            args,
            types: &types,
            captures,
        };
        self.check_entry(signature, &call, Place::Entry);
        if signature.post.is_empty() && self.alias_clause(&signature.result).is_none() {
            return self.put(body, Dest::Return);
        }
        let result = self.var(kind(&signature.result));
        self.block(|this, finished| {
            this.frame().exit = Exit::Through(result, finished);
            if !this.returns_states() {
                return this.put(body, Dest::Var(result));
            }
            let value = this.result_value(body);
            this.assign(result, value);
        });
        self.check_exit(signature, &call, Value::Var(result));
        self.emit(Stmt::Return(Value::Var(result)));
    }

    /// A function that returns the test's verdict.
    pub fn test(&mut self, name: &SmolStr, body: &'a Body) -> FunctionId {
        self.name = name.clone();
        self.scope = Scope::new(body, Vec::new());
        self.plan_moves(&body.expr, &[]);
        let id = self.reserve_function();
        self.build_named(id, Some(name), Vec::new(), Returns::Status, |this, _| {
            let (verdict, returned) = (this.var(Kind::Word), this.var(Kind::Word));
            this.block(|this, early| {
                this.frame().exit = Exit::Through(returned, early);
                this.put(&body.expr, Dest::Verdict(verdict));
                this.emit(Stmt::Return(Value::Var(verdict)));
            });
            if tree::contains(&body.expr, &|part| matches!(part.kind, ExprKind::Return(_))) {
                this.deliver(Value::Var(returned), Dest::Verdict(verdict));
                this.emit(Stmt::Return(Value::Var(verdict)));
            }
        });
        id
    }
}
