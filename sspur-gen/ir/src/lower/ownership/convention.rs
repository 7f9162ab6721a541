//! How states cross a call. It follows from the signature alone.
//!
//! Where a type of collection is both in the parameters and in the result, the function takes the
//! addresses of some state words after its descriptors. Word `k` brings in the state of input `k`,
//! and takes out that of output `k`.

use super::parts::{MOST_PARTS, Part};
use super::states::Outputs;
use crate::code::{Op, Value};
use crate::lower::builder::ZERO;
use crate::lower::contracts::is_simple;
use crate::lower::world::{World, library_kind};
use crate::lower::{Lowerer, analysis};
use sspur_check::hir::{Callee, Expr, LocalId};
use sspur_check::interface::{Head, Signature};
use sspur_check::ty::Ty;
use sspur_library::abi::Kind;
use std::rc::Rc;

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

impl<'a> World<'a> {
    pub fn convention(&self, signature: &Signature) -> Rc<Convention> {
        let mut known = self.shapes.conventions.borrow_mut();
        let params = signature.params.iter().map(|param| &param.ty);
        let derive = || Rc::new(self.convention_of(params, &signature.result));
        known.entry(signature).or_insert_with(derive).clone()
    }

    pub fn convention_of<'t>(
        &self,
        params: impl Iterator<Item = &'t Ty>,
        result: &Ty,
    ) -> Convention {
        let results = self.parts(result);
        let mut inputs = Vec::new();
        if !results.is_empty() {
            for (at, param) in params.enumerate() {
                let parts = self.parts(param);
                let returned = |part: &&Part| results.iter().any(|it| it.ty == part.ty);
                inputs.extend(parts.iter().filter(returned).map(|it| (at, it.clone())));
            }
        }
        inputs.truncate(MOST_PARTS);
        let given = |part: &&Part| inputs.iter().any(|(_, it)| it.ty == part.ty);
        Convention {
            outputs: results.iter().filter(given).cloned().collect(),
            inputs,
        }
    }

    /// The signature of the function or the impl's method that `callee` is known to be.
    pub fn signature(&self, callee: &Callee) -> Option<&'a Signature> {
        match callee {
            Callee::Function { name, .. } => Some(self.function(name)),
            Callee::Method {
                of_trait,
                name,
                types,
            } => {
                let found = self.find_impl(of_trait, &Head::of(types[0].bare())?)?;
                let default = || self.trait_method(of_trait, name);
                Some(found.method(name).unwrap_or_else(default))
            }
            Callee::Builtin { .. } | Callee::Operation(_) => None,
        }
    }

    /// The convention of `callee`, if it takes state words.
    pub fn passing_states(&self, callee: &Callee) -> Option<Rc<Convention>> {
        Some(self.convention(self.signature(callee)?)).filter(|it| it.words() > 0)
    }

    /// Whether the clauses leave no trace on the collections that they see. One could hand a
    /// collection to a closure, or append to the bytes of a `StrBuf`.
    fn clauses_only_read(&self, signature: &Signature) -> bool {
        let on_params = signature.params.iter().filter_map(|it| it.clause.as_ref());
        let mut clauses = on_params.chain(&signature.pre).chain(&signature.post);
        let mut types = (signature.params.iter().map(|it| &it.ty)).chain([&signature.result]);
        let is_buffer = |ty: &Ty| library_kind(ty) == Some(Kind::StrBuf);
        let has_buffer = |ty| self.contents(ty).library_types.iter().any(is_buffer);
        clauses.all(|clause| is_simple(&clause.body.expr))
            || !types.any(|ty| self.may_hold_code(ty) || has_buffer(ty))
    }
}

impl<'a> Lowerer<'a> {
    /// Starts a named function, given the addresses of its state words.
    pub fn receive_states(&mut self, signature: &'a Signature, body: &'a Expr, words: &[Value]) {
        let convention = self.world.convention(signature);
        let trusted = !words.is_empty() && self.world.clauses_only_read(signature);
        if trusted && !self.world.debug() {
            self.scope.ownership.outputs = self.outputs(&convention, words);
        }
        self.plan_moves(body, signature.generics.as_slice());
        self.exchange_states(&convention, words, |at| {
            // A `post` reads the parameter's old value once the body has run.
            let mut posts = signature.post.iter();
            let is_kept = posts.any(|post| analysis::usages(&post.body)[at].mentioned);
            (trusted && !is_kept).then_some(LocalId(at as u32))
        });
    }

    /// How many state words the local function or named lambda `local` takes.
    pub fn state_words_of(&self, local: LocalId) -> usize {
        let convention = self.scope.ownership.plan.callees.get(&local);
        convention.map_or(0, |it| it.words())
    }

    /// Binds the parameters of a local function or named lambda, and builds its `body`. Any state
    /// words are the last of `args`.
    pub fn with_parameters(
        &mut self,
        local: LocalId,
        params: &[LocalId],
        args: &[Value],
        body: impl FnOnce(&mut Self),
    ) {
        let outer = self.scope.ownership.outputs.clone();
        if let Some(convention) = self.scope.ownership.plan.callees.get(&local).cloned() {
            let words = &args[params.len()..];
            self.scope.ownership.outputs = self.outputs(&convention, words);
            self.exchange_states(&convention, words, |at| Some(params[at]));
        }
        self.bind_all(params.iter().copied(), args);
        body(self);
        self.scope.ownership.outputs = outer;
    }

    fn outputs(&self, convention: &Convention, words: &[Value]) -> Outputs {
        let paths = convention.outputs.iter().map(|part| part.path.clone());
        Outputs {
            frames: self.frames.len(),
            words: paths.zip(words.iter().copied()).collect(),
        }
    }

    /// Takes the states of the parameters that `local_of` names. It zeroes those of the outputs, so
    /// that a way out that writes none is safe.
    fn exchange_states(
        &mut self,
        convention: &Convention,
        words: &[Value],
        local_of: impl Fn(usize) -> Option<LocalId>,
    ) {
        for ((at, part), word) in convention.inputs.iter().zip(words) {
            let plan = &self.scope.ownership.plan;
            if let Some(local) = local_of(*at).filter(|it| plan.is_moved(*it, &part.path)) {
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
        for (path, word) in self.scope.ownership.outputs.words.clone() {
            if let Some(state) = self.state_at(&result, &path) {
                self.store(word, ZERO, state);
            }
        }
        result.value
    }

    pub fn returns_states(&self) -> bool {
        let outputs = &self.scope.ownership.outputs;
        self.frames.len() == outputs.frames && !outputs.words.is_empty()
    }
}
