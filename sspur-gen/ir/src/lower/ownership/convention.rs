//! How states cross a call of a top-level function. It follows from the signature alone.
//!
//! Where a type of collection is both in the parameters and in the result, the function takes the
//! addresses of some state words after its descriptors. Word `k` brings in the state of input `k`,
//! and takes out that of output `k`.

use super::parts::{Part, is_grid};
use super::states::Owned;
use crate::code::{Op, Value};
use crate::lower::builder::ZERO;
use crate::lower::contracts::is_simple;
use crate::lower::world::{World, library_kind};
use crate::lower::{Lowerer, analysis};
use sspur_check::hir::{Expr, LocalId};
use sspur_check::interface::Signature;
use sspur_check::ty::Ty;
use sspur_library::abi::Kind;
use std::rc::Rc;

const MOST_WORDS: usize = 6;

#[derive(Default)]
pub struct Convention {
    /// Each with the position of its parameter.
    pub inputs: Vec<(usize, Part)>,
    pub outputs: Vec<Part>,
}

impl Convention {
    pub fn words(&self) -> usize {
        self.inputs.len().max(self.outputs.len())
    }

    pub fn takes(&self, parameter: usize) -> bool {
        self.inputs.iter().any(|(at, _)| *at == parameter)
    }
}

impl World<'_> {
    pub fn convention(&self, signature: &Signature) -> Rc<Convention> {
        let mut known = self.shapes.conventions.borrow_mut();
        let derive = || {
            let results = self.parts(&signature.result);
            let mut inputs = Vec::new();
            if !results.is_empty() {
                for (at, param) in signature.params.iter().enumerate() {
                    let parts = self.parts(&param.ty);
                    let returned = |part: &&Part| results.iter().any(|it| it.ty == part.ty);
                    inputs.extend(parts.iter().filter(returned).map(|it| (at, it.clone())));
                }
            }
            inputs.truncate(MOST_WORDS);
            let given = |part: &&Part| inputs.iter().any(|(_, it)| it.ty == part.ty);
            let outputs = results.iter().filter(given).take(MOST_WORDS).cloned();
            Rc::new(Convention {
                outputs: outputs.collect(),
                inputs,
            })
        };
        known.entry(signature).or_insert_with(derive).clone()
    }

    /// Whether the clauses leave no trace on the collections that they see. One could hand a
    /// collection to a closure, or append to the bytes of a `StrBuf`.
    fn clauses_only_read(&self, signature: &Signature) -> bool {
        let on_params = signature.params.iter().filter_map(|it| it.clause.as_ref());
        let mut clauses = on_params.chain(&signature.pre).chain(&signature.post);
        let mut types = (signature.params.iter().map(|it| &it.ty)).chain([&signature.result]);
        let is_buffer = |part: &Part| library_kind(&part.ty) == Some(Kind::StrBuf);
        clauses.all(|clause| is_simple(&clause.body.expr))
            || !types.any(|ty| self.may_hold_code(ty) || self.parts(ty).iter().any(is_buffer))
    }
}

impl<'a> Lowerer<'a> {
    /// Starts a top-level function, given the addresses of its state words. It zeroes those of
    /// the outputs, so that a way out that writes none is safe.
    pub fn receive_states(&mut self, signature: &'a Signature, body: &'a Expr, words: &[Value]) {
        let convention = self.world.convention(signature);
        let trusted = !words.is_empty() && self.world.clauses_only_read(signature);
        if trusted && !self.world.debug() {
            let paths = convention.outputs.iter().map(|part| part.path.clone());
            self.scope.ownership.outputs = paths.zip(words.iter().copied()).collect();
        }
        self.plan_moves(body, signature.generics.as_slice());
        for ((at, part), word) in convention.inputs.iter().zip(words) {
            // A `post` reads the parameter's old value once the body has run.
            let mut posts = signature.post.iter();
            let is_kept = posts.any(|post| analysis::usages(&post.body)[*at].mentioned);
            let local = LocalId(*at as u32);
            if trusted && !is_kept && self.scope.ownership.plan.is_moved(local, &part.path) {
                let state = self.word(Op::Load(*word, ZERO));
                let incoming = self.scope.ownership.incoming.entry(local).or_default();
                incoming.push((part.path.clone(), state));
            }
        }
        for word in words.iter().take(convention.outputs.len()) {
            self.store(*word, ZERO, ZERO);
        }
    }

    /// The value of `expr`, which the current function is about to return.
    pub fn result_value(&mut self, expr: &'a Expr) -> Value {
        if !self.returns_states() {
            return self.value(expr);
        }
        let result = self.take(expr);
        for (path, word) in self.scope.ownership.outputs.clone() {
            if let Some(state) = self.state_at(&result, &path) {
                self.store(word, ZERO, state);
            }
        }
        result.value
    }

    pub fn returns_states(&self) -> bool {
        self.frames.len() == 1 && !self.scope.ownership.outputs.is_empty()
    }

    /// State words for a call that passes no state and wants none back.
    pub fn idle_words(&mut self, signature: &Signature) -> Vec<Value> {
        match self.world.convention(signature).words() {
            0 => Vec::new(),
            count => vec![self.state_word(ZERO); count],
        }
    }

    /// State words for a call with these arguments.
    pub(super) fn pass_states(
        &mut self,
        convention: &Convention,
        args: &[Owned],
        written: &[Expr],
    ) -> Vec<Value> {
        let mut words = Vec::new();
        for (at, part) in &convention.inputs {
            let mut state = self.state_at(&args[*at], &part.path).unwrap_or(ZERO);
            // To a function of `List[T]` a grid is a plain list, whose rows it may give away.
            let parts = self.world.parts(&written[*at].ty);
            let actual = parts.iter().find(|it| it.path == part.path);
            if matches!(part.ty.args(), [Ty::Param(_)]) && actual.is_none_or(|it| is_grid(&it.ty)) {
                state = self.without_rows(state);
            }
            words.push(self.state_word(state));
        }
        words.resize_with(convention.words(), || self.state_word(ZERO));
        words
    }
}
