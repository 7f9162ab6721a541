//! Calls trait methods: directly where the type is known, and through its descriptor where it is not.

use super::Lowerer;
use super::builder::int;
use super::locals::Scope;
use super::world::{Impl, builtin_name, descriptor_count};
use crate::code::{Global, Kind, Op, Returns, Stmt, Value};
use crate::symbols;
use sspur_check::hir::BinaryOp;
use sspur_check::interface::{Generic, Head, ImplDef, TraitRef};
use sspur_check::ty::{Name, Ty};
use sspur_library::abi::{FIRST_ARGUMENT, Method, layout};

/// The methods of the built-in traits: name, key in a type's table, and number of parameters.
const BUILTIN_METHODS: [(&str, Method, usize); 11] = [
    ("eq", Method::Eq, 2),
    ("cmp", Method::Cmp, 2),
    ("show", Method::Show, 1),
    ("hash", Method::Hash, 1),
    ("to_json", Method::ToJson, 1),
    ("add", Method::Add, 2),
    ("sub", Method::Sub, 2),
    ("mul", Method::Mul, 2),
    ("div", Method::Div, 2),
    ("neg", Method::Neg, 1),
    ("index", Method::Index, 2),
];

fn is_eq(bound: &TraitRef) -> bool {
    bound.name.package.is_empty() && bound.name.name == "Eq"
}

pub(super) fn is_bound_by_eq(generic: &Generic) -> bool {
    generic.bounds.iter().any(is_eq)
}

/// An impl's type parameters, in the order of its type's arguments.
fn parameters_of(def: &ImplDef) -> impl Iterator<Item = &Generic> {
    def.target.args().iter().filter_map(|arg| match arg {
        Ty::Param(position) => def.generics.get(*position as usize),
        _ => None,
    })
}

impl<'a> Lowerer<'a> {
    /// `types` is `Self`, the trait's arguments, then the method's own.
    pub fn call_method(
        &mut self,
        of_trait: &Name,
        name: &str,
        types: &[Ty],
        args: &[Value],
        words: &[Value],
    ) -> Value {
        let ty = types[0].bare();
        if let Some(head) = Head::of(ty)
            && let Some(found) = self.world.find_impl(of_trait, &head)
        {
            return self.call_impl(found, &head, name, types, args, words);
        }
        if of_trait.package.is_empty() {
            return self.natural_method(name, ty, args);
        }
        let descriptor = self.descriptor(ty);
        let table = self.constants.global(Global::Data {
            symbol: symbols::impl_table(&of_trait.package, name),
            offset: 0,
        });
        let code = self.runtime(
            "ss_find_method",
            &[
                descriptor,
                Value::Int(symbols::id(&of_trait.package, name)),
                table,
            ],
        );
        let bare = self.runtime("ss_type_bare", &[descriptor]);
        let own_types = &types[1 + self.world.trait_arity(of_trait)..];
        let mut all = [&[bare], args].concat();
        all.extend(own_types.iter().map(|ty| self.descriptor(ty)));
        self.call(code, all, Returns::Status)
    }

    fn call_impl(
        &mut self,
        found: Impl<'a>,
        head: &Head,
        name: &str,
        types: &[Ty],
        args: &[Value],
        words: &[Value],
    ) -> Value {
        let of_trait = &found.def.implements.name;
        let Some(signature) = found.method(name) else {
            let symbol = symbols::default_method(&of_trait.package, name);
            let signature = self.world.trait_method(of_trait, name);
            let mut descriptors = vec![self.self_of_default(found.def, &types[0])];
            descriptors.extend(self.type_arguments(&signature.generics[1..], &types[1..], &[]));
            return self.call_named(symbol, signature, args, descriptors, words);
        };
        let mut impl_types = vec![Ty::Unit; found.def.generics.len()];
        for (written, actual) in found.def.target.args().iter().zip(types[0].args()) {
            if let Ty::Param(position) = written {
                impl_types[*position as usize] = actual.clone();
            }
        }
        let own = descriptor_count(signature) - impl_types.len();
        impl_types.extend_from_slice(&types[types.len() - own..]);
        let descriptors = self.type_arguments(&signature.generics, &impl_types, &[]);
        let symbol = symbols::impl_method(found.package, name, head, of_trait);
        self.call_named(symbol, signature, args, descriptors, words)
    }

    /// The descriptor of `Self` for a default method that `def` leaves in place. `==` on it uses
    /// the written impls that it could use in a method of `def`.
    fn self_of_default(&mut self, def: &ImplDef, ty: &Ty) -> Value {
        if ty.args().is_empty() || !self.reaches_written_eq(ty) {
            return self.descriptor(ty);
        }
        let implies = |(given, wanted): (&Generic, &Generic)| {
            let is_given = |bound: &TraitRef| bound.args.is_empty() && given.bounds.contains(bound);
            wanted
                .bounds
                .iter()
                .all(|bound| is_eq(bound) || is_given(bound))
        };
        if let Some(eq) = self.world.builtin_impl("Eq", ty)
            && !parameters_of(def).zip(parameters_of(eq.def)).all(implies)
        {
            return self.descriptor_hiding_eq(ty);
        }
        let generics: Vec<Generic> = parameters_of(def).cloned().collect();
        let args = self.type_arguments(&generics, ty.args(), &[]);
        self.applied(ty.bare(), args)
    }

    /// A method of a built-in trait, for a type that its operator has no instruction for.
    pub fn builtin_method(&mut self, of_trait: &str, name: &str, ty: &Ty, args: &[Value]) -> Value {
        self.call_method(
            &builtin_name(of_trait),
            name,
            std::slice::from_ref(ty),
            args,
            &[],
        )
    }

    /// A method of a built-in trait, where no written impl is known to apply.
    fn natural_method(&mut self, name: &str, ty: &Ty, args: &[Value]) -> Value {
        let operator = match (name, ty) {
            ("eq", _) => BinaryOp::Eq,
            ("add", Ty::Int | Ty::F64 | Ty::Str) => BinaryOp::Add,
            ("sub", Ty::Int | Ty::F64) => BinaryOp::Sub,
            ("mul", Ty::Int | Ty::F64) => BinaryOp::Mul,
            ("div", Ty::Int | Ty::F64) => BinaryOp::Div,
            _ => {
                let args = [args, &[self.descriptor(ty)]].concat();
                return self.runtime(&format!("ss_trait_{name}"), &args);
            }
        };
        self.operate(operator, ty, args[0], args[1])
    }

    /// Whether `==` on this type might come to a written impl.
    pub fn reaches_written_eq(&self, ty: &Ty) -> bool {
        match ty.bare() {
            Ty::Param(position) => self.scope.types[*position as usize].has_eq,
            Ty::Named(name, _) => {
                self.world.builtin_impl("Eq", ty).is_some()
                    || self
                        .world
                        .type_def(name)
                        .derives
                        .iter()
                        .any(|derived| derived == "Eq")
            }
            other => other
                .args()
                .iter()
                .any(|part| self.reaches_written_eq(part)),
        }
    }

    /// The table of the methods that this package implements for its type `name`.
    pub fn method_table(&mut self, name: &Name) -> Value {
        let mut entries = Vec::new();
        for def in self
            .world
            .own
            .impls
            .get(&Head::Named(name.clone()))
            .into_iter()
            .flatten()
        {
            let of_trait = &def.implements.name;
            if of_trait.package.is_empty() {
                let is_written =
                    |name: &str| def.methods.iter().any(|(written, _)| written == name);
                for (method, key, arity) in BUILTIN_METHODS
                    .into_iter()
                    .filter(|(method, ..)| is_written(method))
                {
                    entries.push([Value::Int(key as i64), self.thunk(def, method, arity, 0)]);
                }
                continue;
            }
            for (method, _) in self.world.trait_methods(of_trait) {
                entries.push([
                    Value::Int(symbols::id(&of_trait.package, method)),
                    self.declared_thunk(def, method),
                ]);
            }
        }
        self.constants.global(Global::Words(table(entries)))
    }

    /// The impls of one of this package's methods for types that have no table of ours.
    pub fn impl_table(&mut self, of_trait: &Name, method: &str) -> Vec<Value> {
        let mut entries = Vec::new();
        for (head, def) in self.world.foreign_impls(of_trait) {
            let key = self.impl_key(head);
            entries.push([key, self.declared_thunk(def, method)]);
        }
        table(entries)
    }

    fn declared_thunk(&mut self, def: &'a ImplDef, method: &str) -> Value {
        let signature = self.world.trait_method(&def.implements.name, method);
        self.thunk(
            def,
            method,
            signature.params.len(),
            descriptor_count(signature) - 1 - def.implements.args.len(),
        )
    }

    /// Code that takes `Self`'s descriptor, the arguments and the method's own types, and calls the impl.
    fn thunk(&mut self, def: &'a ImplDef, method: &str, arity: usize, own_types: usize) -> Value {
        let id = self.reserve_function();
        let params = vec![Kind::Word; 1 + arity + own_types];
        let built = self.build_function(id, params, Returns::Status, |this, params| {
            let (args, own) = params[1..].split_at(arity);
            let mut descriptors = vec![params[0]; def.generics.len()];
            for (word, written) in (FIRST_ARGUMENT..).zip(def.target.args()) {
                if let Ty::Param(position) = written {
                    descriptors[*position as usize] = this.word(Op::Field(params[0], word));
                }
            }
            descriptors.extend(own);
            let scope = Scope {
                types: this.unknown_types(&descriptors),
                ..Scope::default()
            };
            this.within(scope, |this| {
                let in_scope = this.own_types();
                let of_impl = [&def.target]
                    .into_iter()
                    .chain(&def.implements.args)
                    .cloned();
                let types: Vec<Ty> = of_impl
                    .chain(in_scope[def.generics.len()..].iter().cloned())
                    .collect();
                let result = this.call_method(&def.implements.name, method, &types, args, &[]);
                this.emit(Stmt::Return(result));
            });
        });
        built.code
    }
}

fn table(entries: Vec<[Value; 2]>) -> Vec<Value> {
    let head = layout::MethodTable {
        count: int(entries.len()),
    };
    let entries = entries
        .into_iter()
        .flat_map(|[key, code]| layout::MethodEntry { key, code }.words());
    head.words().into_iter().chain(entries).collect()
}
