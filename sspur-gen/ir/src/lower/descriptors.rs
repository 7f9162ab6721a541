//! Type descriptors: what the runtime needs to display, compare and encode a value of any type.

use super::Lowerer;
use super::builder::{ZERO, int};
use super::locals::TypeArgument;
use super::traits::is_bound_by_eq;
use super::world::{World, builtin_name, descriptor_count, library_kind};
use crate::code::{Global, Value};
use crate::symbols;
use sspur_check::hir::{Item, ItemKind};
use sspur_check::interface::{Generic, Head, Shape, Slot, TypeDef};
use sspur_check::ty::{Effect, Name, Row, Ty};
use sspur_library::abi::{self, Kind, layout};
use std::ops::Range;

/// A type's symbol holds its descriptor without arguments, and from this word on its definition.
const DEFINITION_OFFSET: u32 = abi::FIRST_ARGUMENT;

fn code(kind: Kind) -> Value {
    Value::Int(kind as i64)
}

/// The words of a descriptor that come before its arguments.
fn head(kind: Kind, arguments: usize, extra: Value) -> Vec<Value> {
    let head = layout::Descriptor {
        kind: code(kind),
        argument_count: int(arguments),
        extra,
    };
    head.words()
}

/// The parameters of `item` that an instance would know. A debug build has no instances.
pub(super) fn among_parameters(world: &World, item: &Item) -> Range<u32> {
    let signature = match &item.kind {
        _ if world.debug() => None,
        ItemKind::Function { name, .. } => world.own.functions.get(name),
        ItemKind::ImplMethod {
            head,
            of_trait,
            name,
            ..
        } => world
            .find_impl(of_trait, head)
            .and_then(|it| it.method(name)),
        ItemKind::DefaultMethod { of_trait, name, .. } => {
            Some(world.trait_method(&world.own_name(of_trait), name))
        }
        _ => None,
    };
    signature.map_or(0..0, |signature| {
        let first = signature.params.len();
        first as u32..(first + descriptor_count(signature)) as u32
    })
}

impl<'a> Lowerer<'a> {
    /// Static data if `ty` mentions no type or row parameter, and otherwise built as the code runs.
    pub fn descriptor(&mut self, ty: &Ty) -> Value {
        match ty {
            Ty::Int => code(Kind::Int),
            Ty::F64 => code(Kind::F64),
            Ty::Bool => code(Kind::Bool),
            Ty::Str => code(Kind::Str),
            Ty::Unit | Ty::Unknown(_) => code(Kind::Unit),
            Ty::Param(position) => self.reach(self.scope.types[*position as usize].descriptor),
            Ty::Named(name, args) if args.is_empty() => self.constants.global(Global::Data {
                symbol: symbols::type_descriptor(name),
                offset: 0,
            }),
            Ty::Named(_, args) | Ty::Library(_, args) | Ty::Tuple(args) => {
                let args = self.descriptors(args);
                self.applied(ty, args)
            }
            Ty::Function(function) => {
                let parts = function.params.iter().chain([&function.result]);
                let mut parts: Vec<_> = parts.map(|part| self.descriptor(part)).collect();
                parts.push(self.row(&function.row));
                self.compound(Kind::Function, ZERO, parts)
            }
            Ty::Row(row) => self.row(row),
            Ty::Refined(refined) => {
                let base = self.descriptor(&refined.base);
                let Some(clause) = self.clause_of(refined) else {
                    return base;
                };
                let clause = self.clause_data(clause, self.world.type_def(&refined.alias));
                let args = [vec![base], self.descriptors(&refined.args)].concat();
                self.compound(Kind::Refined, clause, args)
            }
        }
    }

    pub fn descriptors(&mut self, types: &[Ty]) -> Vec<Value> {
        types.iter().map(|ty| self.descriptor(ty)).collect()
    }

    /// The descriptor of a tuple, or of a type of the program or the library, given those of its arguments.
    pub fn applied(&mut self, ty: &Ty, args: Vec<Value>) -> Value {
        match (ty, library_kind(ty)) {
            (Ty::Named(name, _), _) => {
                let definition = self.definition_address(name);
                self.compound(Kind::Named, definition, args)
            }
            (Ty::Library(name, _), Some(Kind::Named)) => {
                let definition = self.definition_address(&builtin_name(name));
                self.compound(Kind::Named, definition, args)
            }
            (_, Some(kind)) if !kind.has_arguments() => code(kind),
            (_, kind) => self.compound(kind.unwrap_or(Kind::Tuple), ZERO, args),
        }
    }

    fn compound(&mut self, kind: Kind, extra: Value, args: Vec<Value>) -> Value {
        self.object([head(kind, args.len(), extra), args].concat())
    }

    fn row(&mut self, row: &Row) -> Value {
        let effects: Vec<_> = row
            .effects
            .iter()
            .map(|effect| self.effect_descriptor(effect))
            .collect();
        match row.effects[..] {
            [Effect::Param(_)] => effects[0],
            _ => self.compound(Kind::Row, ZERO, effects),
        }
    }

    fn effect_descriptor(&mut self, effect: &Effect) -> Value {
        let id = match effect {
            Effect::Log => abi::LOG,
            Effect::Yield(_) => abi::YIELD,
            Effect::Fail(_) => abi::FAIL,
            Effect::Declared(name, _) => symbols::id(&name.package, &name.name),
            Effect::System(name) => symbols::id("", name),
            Effect::Param(index) => {
                let types = &self.scope.types;
                return self.reach(types[types.len() - 1 - *index as usize].descriptor);
            }
            Effect::Unknown(_) => return self.row(&Row::default()),
        };
        let args = self.descriptors(effect.args());
        self.compound(Kind::Effect, Value::Int(id), args)
    }

    /// A descriptor within which `==` is structural.
    pub fn descriptor_hiding_eq(&mut self, ty: &Ty) -> Value {
        let descriptor = self.descriptor(ty);
        if !self.reaches_written_eq(ty) {
            return descriptor;
        }
        self.compound(Kind::Plain, ZERO, vec![descriptor])
    }

    /// The descriptors that a call passes for `generics` and then for rows. `==` on one uses written
    /// impls only where the checker has seen that they apply: by a bound, or as `written_eq` says.
    pub fn type_arguments(
        &mut self,
        generics: &[Generic],
        types: &[Ty],
        written_eq: &[bool],
    ) -> Vec<Value> {
        let descriptors = types.iter().enumerate().map(|(at, ty)| {
            if generics.get(at).is_none_or(is_bound_by_eq) || written_eq.get(at) == Some(&true) {
                self.descriptor(ty)
            } else {
                self.descriptor_hiding_eq(ty)
            }
        });
        descriptors.collect()
    }

    /// What stands for a type in a table of impls.
    pub fn impl_key(&mut self, head: &Head) -> Value {
        match head {
            Head::Named(name) => self.definition_address(name),
            Head::Builtin(name) => match Kind::of(name) {
                Some(Kind::Named) => self.definition_address(&builtin_name(name)),
                kind => kind.map_or(ZERO, code),
            },
        }
    }

    pub fn definition_address(&mut self, name: &Name) -> Value {
        self.constants.global(Global::Data {
            symbol: symbols::type_descriptor(name),
            offset: DEFINITION_OFFSET,
        })
    }

    /// Type arguments of which nothing is known but their descriptors.
    pub fn unknown_types(&self, descriptors: &[Value]) -> Vec<TypeArgument> {
        descriptors
            .iter()
            .map(|descriptor| TypeArgument {
                descriptor: self.hold(*descriptor),
                has_eq: true,
            })
            .collect()
    }

    /// The type parameters in scope.
    pub fn own_types(&self) -> Vec<Ty> {
        (0..self.scope.types.len() as u32).map(Ty::Param).collect()
    }

    /// The words of a type's symbol.
    pub fn type_definition(&mut self, name: &Name, def: &'a TypeDef) -> Vec<Value> {
        self.name = name.name.clone();
        let placeholders: Vec<Value> = (0..def.generics.len() as i64)
            .map(|n| Value::Int(abi::FIRST_PARAMETER + n))
            .collect();
        self.scope.types = self.unknown_types(&placeholders);
        let (shape, variants) = match &def.shape {
            Shape::Newtype(inner) => {
                let raw = layout::Field {
                    name: self.constants.string("raw"),
                    ty: self.descriptor(inner),
                    clause: ZERO,
                };
                (
                    abi::Shape::Newtype,
                    vec![self.variant_data(&name.name, 0, vec![raw])],
                )
            }
            Shape::Sum(_) => (abi::Shape::Sum, self.variants_data(name, def)),
            _ => (abi::Shape::Record, self.variants_data(name, def)),
        };
        let derives_eq = def.derives.iter().any(|derived| derived == "Eq");
        let head = head(Kind::Named, 0, self.definition_address(name));
        let definition = layout::Definition {
            shape: Value::Int(shape as i64),
            derives_eq: Value::Int(derives_eq.into()),
            has_refinements: Value::Int(def.has_refinements().into()),
            name: self.constants.string(&name.name),
            methods: self.method_table(name),
            variant_count: int(variants.len()),
        };
        [head, definition.words(), variants].concat()
    }

    fn variants_data(&mut self, name: &Name, def: &TypeDef) -> Vec<Value> {
        let variants = self.world.variants(name);
        let mut names: Vec<&str> = variants
            .iter()
            .map(|variant| variant.name.as_str())
            .collect();
        names.sort_unstable();
        let data = variants.iter().map(|variant| {
            let rank = names.partition_point(|other| *other < variant.name.as_str());
            let fields = variant
                .fields
                .iter()
                .map(|slot| self.field_data(slot, def))
                .collect();
            self.variant_data(&variant.name, rank, fields)
        });
        data.collect()
    }

    fn field_data(&mut self, slot: &'a Slot, owner: &TypeDef) -> layout::Field<Value> {
        let clause = slot.clause.as_ref();
        let clause = clause.map_or(ZERO, |clause| self.clause_data(clause, owner));
        layout::Field {
            name: self.constants.string(&slot.name),
            ty: self.descriptor(&slot.ty),
            clause,
        }
    }

    fn variant_data(
        &mut self,
        name: &str,
        rank: usize,
        fields: Vec<layout::Field<Value>>,
    ) -> Value {
        let variant = layout::Variant {
            name: self.constants.string(name),
            rank: int(rank),
            field_count: int(fields.len()),
        };
        let mut words = variant.words();
        words.extend(fields.into_iter().flat_map(layout::Field::words));
        self.object(words)
    }
}
