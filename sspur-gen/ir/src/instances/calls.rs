//! Replaces the calls whose descriptors are known: by instructions, by an impl, or by an instance.

use super::descriptor::{self, Descriptor, Flat};
use super::fold::{Folder, Known};
use super::natural;
use crate::code::{Call, Code, Function, Global, Kind, Stmt, Value, walk};
use serde::{Deserialize, Serialize};
use sspur_library::abi::{self, Method};
use std::rc::Rc;

/// A function of the runtime that chooses what to do by a descriptor.
#[derive(Clone, Copy, PartialEq)]
enum Dispatch {
    /// Runs the written impl if there is one.
    Builtin(Method),
    /// The structural order.
    Compare,
    FindMethod,
    Bare,
}

impl Dispatch {
    fn of(global: &Global) -> Option<Dispatch> {
        let Global::Runtime { symbol, .. } = global else {
            return None;
        };
        Some(Dispatch::Builtin(match symbol.as_str() {
            "ss_compare" => return Some(Dispatch::Compare),
            "ss_find_method" => return Some(Dispatch::FindMethod),
            "ss_type_bare" => return Some(Dispatch::Bare),
            "ss_equal" => Method::Eq,
            "ss_trait_cmp" => Method::Cmp,
            "ss_trait_add" => Method::Add,
            "ss_trait_sub" => Method::Sub,
            "ss_trait_mul" => Method::Mul,
            "ss_trait_div" => Method::Div,
            "ss_trait_neg" => Method::Neg,
            "ss_trait_index" => Method::Index,
            _ => return None,
        }))
    }
}

/// How a definition applies operators and traits' methods through descriptors.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Dispatching {
    /// Through one that is not known until it runs.
    pub by_variable: bool,
    /// Through the constant one of a tuple, or of a type of the program.
    pub on_object: bool,
}

impl Dispatching {
    pub(crate) fn of(code: &Code) -> Dispatching {
        let (mut found, globals) = (Dispatching::default(), &code.globals);
        if !globals.iter().any(|global| Dispatch::of(global).is_some()) {
            return found;
        }
        let mut note = |stmt: &Stmt| {
            let Stmt::Call(call) = stmt else { return };
            let ty = match call.target.global(globals).and_then(Dispatch::of) {
                Some(Dispatch::Builtin(_) | Dispatch::Compare) => call.args[call.args.len() - 1],
                Some(Dispatch::FindMethod | Dispatch::Bare) => call.args[0],
                None => return,
            };
            found.by_variable |= matches!(ty, Value::Var(_));
            found.on_object |= Descriptor::of(ty, globals)
                .is_some_and(|ty| ty.is(abi::Kind::Tuple) || ty.is(abi::Kind::Named));
        };
        for function in &code.functions {
            walk(&function.body, &mut note);
        }
        found
    }
}

impl Folder<'_, '_> {
    /// Emits something better for `call`, or else nothing and returns `None`.
    pub fn call(&mut self, call: &Call) -> Option<()> {
        self.editor.site = call.site;
        if let Some(Known::Method(code, thunk)) = self.fact(call.target).cloned() {
            self.splice(&code, &thunk, call);
            return Some(());
        }
        let target = call.target.global(&self.editor.globals.list)?;
        let Some(dispatch) = Dispatch::of(target) else {
            return self.call_instance(call);
        };
        let result = call.result?;
        let fact = match dispatch {
            Dispatch::Builtin(method) => return self.builtin(method, true, call),
            Dispatch::Compare => return self.builtin(Method::Cmp, false, call),
            Dispatch::FindMethod => self.find_method(&call.args)?,
            Dispatch::Bare => {
                let ty = self.descriptor(call.args[0])?;
                Known::Descriptor(ty.bare().value(&mut self.editor.globals))
            }
        };
        self.learn(result, fact).then_some(())
    }

    fn call_instance(&mut self, call: &Call) -> Option<()> {
        let Global::Function {
            symbol,
            params,
            returns,
        } = call.target.global(&self.editor.globals.list)?
        else {
            return None;
        };
        let generic = self.package.generic(symbol)?;
        let positions = self.package.descriptors(generic);
        let descriptors = positions.map(|at| self.descriptor(call.args[at as usize]));
        let descriptors = descriptors.collect::<Option<_>>()?;
        let instance = Global::Function {
            symbol: self.package.instance(generic, descriptors)?,
            params: params.clone(),
            returns: *returns,
        };
        let call = Call {
            target: self.editor.globals.add(instance),
            args: call.args.iter().map(|arg| self.resolve(*arg)).collect(),
            ..*call
        };
        self.editor.out.push(Stmt::Call(Box::new(call)));
        Some(())
    }

    /// What `ss_find_method` would give for these arguments.
    fn find_method(&mut self, args: &[Value]) -> Option<Known> {
        let &[ty, Value::Int(key), table] = args else {
            return None;
        };
        let ty = self.descriptor(ty)?;
        let known = |code: &Rc<Code>, thunk: &Function| {
            let can_splice = descriptor::can_splice(code, thunk);
            can_splice.then(|| Known::Method(code.clone(), Rc::new(thunk.clone())))
        };
        if let Some(symbol) = ty.bare().symbol() {
            let code = self.package.data(symbol)?;
            if let Some(thunk) = descriptor::own_method(&code, key) {
                return known(&code, thunk);
            }
        }
        let Global::Data { symbol, .. } = table.global(&self.editor.globals.list)? else {
            return None;
        };
        let code = self.package.data(symbol)?;
        known(&code, descriptor::foreign_method(&code, ty.bare())?)
    }

    /// A method of a built-in trait, whose descriptor is the last argument of `call`.
    fn builtin(&mut self, method: Method, uses_written: bool, call: &Call) -> Option<()> {
        let (ty, args) = call.args.split_last()?;
        let ty = self.descriptor(*ty)?;
        let hides_written = method == Method::Eq && ty.is(abi::Kind::Plain);
        let ty = ty.bare();
        let definition = match ty.symbol() {
            Some(symbol) => Some(self.package.data(symbol)?),
            None => None,
        };
        if let Some(code) = definition
            .as_ref()
            .filter(|_| uses_written && !hides_written)
            && let Some(thunk) = descriptor::own_method(code, method as i64)
        {
            let can_splice = descriptor::can_splice(code, thunk);
            return can_splice.then(|| self.call_written(code, thunk, ty, call));
        }
        let (result, editor) = (call.result?, &mut self.editor);
        let value = match (method, args) {
            (Method::Eq, &[a, b]) => ty.flat(definition.as_deref())?.equal(editor, a, b),
            (Method::Cmp, &[a, b]) => {
                let flat = ty.flat(definition.as_deref())?;
                let sign = flat.sign(editor, a, b);
                if let Flat::Scalar(scalar) = flat
                    && self.is_fixed(a)
                    && self.is_fixed(b)
                {
                    self.learn(result, Known::Sign(scalar, a, b));
                }
                sign
            }
            _ => natural::operate(editor, method, ty, args)?,
        };
        self.editor.assign(result, value);
        Some(())
    }

    /// A thunk takes the descriptor first, where the runtime's function takes it last.
    fn call_written(&mut self, code: &Code, thunk: &Function, ty: &Descriptor, call: &Call) {
        let own_type = self.editor.var(Kind::Word);
        let constant = ty.value(&mut self.editor.globals);
        self.known.insert(own_type, Known::Descriptor(constant));
        let mut call = call.clone();
        call.args.pop();
        call.args.insert(0, Value::Var(own_type));
        self.splice(code, thunk, &call);
    }

    fn splice(&mut self, code: &Code, thunk: &Function, call: &Call) {
        let body = self
            .editor
            .nested(|editor| editor.splice(code, thunk, call));
        let body = self.fresh(body);
        self.editor.out.extend(body);
    }
}
