//! Calls of named functions, built-ins, trait methods and operations.

use super::contracts::Invocation;
use super::world::{self, library_kind};
use super::{Lowerer, tree};
use crate::code::{Global, Kind, Returns, Value};
use crate::{Place, symbols};
use smol_str::SmolStr;
use sspur_check::hir::{Call, Callee, Expr, ExprKind};
use sspur_check::interface::Signature;
use sspur_check::ty::Ty;
use sspur_library::{Inline, Lower, abi};

impl<'a> Lowerer<'a> {
    pub fn call_expr(&mut self, expr: &'a Expr, call: &'a Call) -> Value {
        if let Some((inline, args)) = tree::inline_call(expr)
            && let Some(value) = self
                .pipeline(expr, inline, args)
                .or_else(|| self.option_method(expr, inline, args))
        {
            return value;
        }
        if let Some((inline @ (Inline::Length | Inline::IsEmpty), [list])) = tree::inline_call(expr)
            && self.has_states(list)
        {
            let value = self.borrow(list, [], &expr.ty);
            return self.inline_builtin(inline, &[value], &list.ty);
        }
        if library_kind(&expr.ty) != Some(abi::Kind::Opt) {
            return self.call_with(expr, call, Some([]));
        }
        // An `Opt` may point into its receiver, so it must be copied or the receiver shared.
        if tree::builtin(call).is_some_and(|row| row.borrows) && self.has_states(&call.args[0]) {
            let option = self.call_with(expr, call, Some([]));
            return self.copy_option(option);
        }
        self.call_with(expr, call, None::<[&Expr; 0]>)
    }

    /// The value of `expr`, of which the caller keeps at most an `Opt`'s payload, taken before or
    /// between `later`.
    pub fn peek(&mut self, expr: &'a Expr, later: impl IntoIterator<Item = &'a Expr>) -> Value {
        if let Some(value) = self.site_value(expr) {
            return value;
        }
        match &expr.kind {
            ExprKind::Call(call)
                if tree::inline_call(expr).is_none() && self.scope.already(expr).is_none() =>
            {
                self.call_with(expr, call, Some(later))
            }
            _ => self.value(expr),
        }
    }

    fn call_with(
        &mut self,
        expr: &'a Expr,
        call: &'a Call,
        borrow_until: Option<impl IntoIterator<Item = &'a Expr>>,
    ) -> Value {
        if let Some(value) = self.shortcut(expr) {
            return value;
        }
        if self.world.signature(&call.callee).is_some() {
            return self.lending_call(expr, call);
        }
        let args = match (call.args.split_first(), borrow_until) {
            (Some((receiver, others)), Some(later))
                if tree::builtin(call).is_some_and(|row| row.borrows) =>
            {
                [
                    vec![self.borrow(receiver, others.iter().chain(later), &expr.ty)],
                    self.values(others),
                ]
                .concat()
            }
            _ => self.values(&call.args),
        };
        self.mark_line(expr.span);
        self.move_to(expr);
        self.invoke(
            &call.callee,
            &args,
            call.args.first().map_or(&expr.ty, |first| &first.ty),
        )
    }

    /// Calls `callee`, whose first argument has the type `first`.
    pub fn invoke(&mut self, callee: &'a Callee, args: &[Value], first: &Ty) -> Value {
        match callee {
            Callee::Function { .. } | Callee::Method { .. } => {
                self.call_with_words(callee, args, &[])
            }
            Callee::Operation(operation) => self.perform(operation, args),
            Callee::Builtin { id, types } => {
                let row = sspur_library::get(*id);
                match row.lower {
                    Lower::Inline(inline) => self.inline_builtin(inline, args, first),
                    Lower::Call { symbol, .. } => {
                        if row.takes_handler() {
                            self.share_type_arguments();
                        }
                        let mut args = args.to_vec();
                        args.extend(types.iter().map(|ty| self.descriptor(ty)));
                        let returns = if row.unwinds() {
                            Returns::Status
                        } else {
                            Returns::Plain(Kind::Word)
                        };
                        self.runtime_call(symbol, args, returns)
                    }
                }
            }
        }
    }

    /// Calls a function or a method. `words` are the addresses of its state words, or none.
    pub fn call_with_words(
        &mut self,
        callee: &'a Callee,
        args: &[Value],
        words: &[Value],
    ) -> Value {
        let (name, types, written_eq) = match callee {
            Callee::Function {
                name,
                types,
                written_eq,
            } => (name, types, written_eq),
            Callee::Method {
                of_trait,
                name,
                types,
            } => {
                return self.call_method(of_trait, name, types, args, words);
            }
            _ => unreachable!("built-ins and operations take no state words"),
        };
        let signature = self.world.function(name);
        if self.world.options.verify && !self.scope.at_call {
            let types: Vec<Ty> = types.iter().map(Ty::unrefined).collect();
            let call = Invocation {
                function: name,
                args,
                types: &types,
                captures: &[],
            };
            self.scope.at_call = true;
            self.check_entry(signature, &call, Place::Call);
            self.scope.at_call = false;
        }
        let descriptors = self.type_arguments(&signature.generics, types, written_eq);
        let symbol = symbols::function(&name.package, &name.name);
        self.call_named(symbol, signature, args, descriptors, words)
    }

    /// Calls a function of some package. With no `words`, it is passed no states.
    pub fn call_named(
        &mut self,
        symbol: SmolStr,
        signature: &'a Signature,
        args: &[Value],
        descriptors: Vec<Value>,
        words: &[Value],
    ) -> Value {
        let idle = self.idle_words(self.world.convention(signature).words() - words.len());
        let all = [args, &descriptors, words, &idle].concat();
        let mut params = world::parameters(signature);
        params.resize(all.len(), Kind::Word);
        let returns = world::returns(signature);
        let target = self.constants.global(Global::Function {
            symbol,
            params,
            returns,
        });
        let result = self.call(target, all, returns);
        self.assume_exit(signature, args, result);
        result
    }
}
