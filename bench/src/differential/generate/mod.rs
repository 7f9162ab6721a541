//! Writes random well-typed programs. This file holds what the generator knows at each point of one.

mod aliasing;
mod data;
mod declarations;
mod decoding;
mod documents;
mod expressions;
mod functions;
mod generics;
mod hazards;
mod signals;
mod statements;
mod updates;

use super::tree::*;
use super::types::{Bounds, Type};
use crate::random::Random;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub mutable: bool,
}

impl Variable {
    /// Whether it can be shown and passed around.
    fn is_data(&self) -> bool {
        !matches!(self.ty, Type::CLOSURE | Type::THUNK)
    }
}

/// What a caller needs to know of a top-level function.
#[derive(Clone)]
pub struct Signature {
    name: String,
    bounds: Bounds,
    parameters: Vec<Type>,
    result: Type,
}

pub struct Generator {
    pub random: Random,
    pub tree: Tree,
    /// The numbers at which the program's behaviour changes, from which its inputs are drawn.
    pub edges: Vec<i64>,
    seed: u64,
    scope: Vec<Variable>,
    /// Those of the function being written.
    bounds: Bounds,
    /// Whether the function being written declares effects.
    effects: bool,
    may_return: bool,
    /// The generic errors and operations that something around this point takes, at most one of each family.
    handled: Vec<Signal>,
    /// Until every impl is written, what `==` means on a type may still change.
    impls_settled: bool,
    decoders: Vec<decoding::Decoder>,
    /// The generic functions that can be called on any arguments of the right types.
    generics: Vec<String>,
    /// The functions that call their thunk under a handler, with what that handler takes.
    shields: Vec<(String, Signal)>,
    names: usize,
}

impl Generator {
    /// A generator for more of this program, with nothing in scope.
    pub fn over(tree: Tree, seed: u64) -> Generator {
        Generator {
            random: Random::new(seed),
            tree,
            edges: vec![i64::MAX, i64::MIN, 100],
            seed,
            scope: Vec::new(),
            bounds: Bounds::new(),
            effects: false,
            may_return: false,
            handled: Vec::new(),
            impls_settled: false,
            decoders: Vec::new(),
            generics: Vec::new(),
            shields: Vec::new(),
            names: 0,
        }
    }

    /// Writes a whole program, in which each definition uses only itself and earlier ones.
    pub fn program(seed: u64, random: Random) -> Generator {
        let mut this = Generator {
            random,
            ..Generator::over(Tree::default(), seed)
        };
        this.tree.topic = Topic::of(seed);
        this.add_cell();
        if this.tree.topic == Topic::Aliasing {
            this.add_aliasing_program(&format!("program{seed}"));
            return this;
        }
        this.several(2, 5, Generator::add_declaration);
        this.several(1, 2, Generator::add_trait);
        this.add_comparisons();
        this.several(1, 3, Generator::add_decoder);
        this.several(0, 2, |this| {
            let name = this.global("helper");
            this.add_helper(name);
        });
        this.several(1, 2, Generator::add_generic);
        this.several(1, 2, Generator::add_shield);
        this.add_entry(format!("program{seed}"));
        this
    }

    fn several(&mut self, least: i64, most: i64, add: impl Fn(&mut Self)) {
        for _ in 0..self.random.between(least, most) {
            add(self);
        }
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A name that no other program has.
    fn global(&mut self, stem: &str) -> String {
        format!("{}_{}", self.fresh(stem), self.seed)
    }

    fn declare(&mut self, ty: Type, mutable: bool) -> String {
        let name = self.fresh(&format!("{:?}", ty.head).to_lowercase()[..1]);
        let ty = self.tree.bare(ty);
        self.scope.push(Variable {
            name: name.clone(),
            ty,
            mutable,
        });
        name
    }

    /// Builds something whose declarations end with it.
    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let (visible, effects, may_return) = (self.scope.len(), self.effects, self.may_return);
        let (bounds, handled) = (self.bounds.clone(), self.handled.clone());
        let built = build(self);
        self.scope.truncate(visible);
        (self.effects, self.may_return, self.bounds, self.handled) =
            (effects, may_return, bounds, handled);
        built
    }

    /// A variable in scope; recent ones are likelier.
    fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let candidates: Vec<_> = self
            .scope
            .iter()
            .filter(|variable| wanted(variable))
            .collect();
        let oldest = if self.random.percent(50) {
            candidates.len().saturating_sub(2)
        } else {
            0
        };
        self.random.pick_any(&candidates[oldest..]).cloned()
    }

    fn named(&mut self, ty: Type) -> Option<Expr> {
        let variable = self.variable(|variable| variable.ty == ty)?;
        Some(Expr::Name(variable.name).typed(ty))
    }

    /// A top-level function whose effects are allowed here.
    fn function_where(&mut self, wanted: impl Fn(&Function) -> bool) -> Option<Signature> {
        let allowed = self
            .tree
            .functions
            .iter()
            .filter(|function| self.effects || !function.effects);
        let candidates: Vec<_> = allowed.filter(|function| wanted(function)).collect();
        let function = self.random.pick_any(&candidates)?;
        Some(Signature {
            name: function.name.clone(),
            bounds: function.bounds.clone(),
            parameters: function.parameters.iter().map(|(_, ty, _)| *ty).collect(),
            result: function.result,
        })
    }

    /// A function with no contracts, and with the bounds and effects in force.
    fn function(
        &self,
        name: String,
        parameters: Vec<(String, Type, Refinement)>,
        result: Type,
        body: Expr,
    ) -> Function {
        let (bounds, effects) = (self.bounds.clone(), self.effects);
        Function {
            name,
            bounds,
            parameters,
            result,
            effects,
            pre: None,
            post: None,
            body,
        }
    }

    /// Declares parameters of these types, and gives them to `body`, which gives the result and its type.
    fn define(
        &mut self,
        name: &str,
        bounds: Bounds,
        effects: bool,
        types: &[Type],
        body: impl FnOnce(&mut Self, Vec<Expr>) -> (Expr, Type),
    ) -> Function {
        self.nested(|this| {
            (this.bounds, this.effects, this.may_return) = (bounds, effects, false);
            let parameters: Vec<_> = types
                .iter()
                .map(|ty| (this.declare(*ty, false), *ty, Refinement::None))
                .collect();
            let (body, result) = body(
                this,
                parameters.iter().map(|(name, ..)| name.into()).collect(),
            );
            this.function(name.into(), parameters, result, body)
        })
    }
}
