//! Builds and reads tuples, lists, records and variants.

use super::Lowerer;
use super::builder::{ONE, ZERO, int, is_constant};
use super::options::PAYLOAD;
use super::world::{kind, library_kind};
use crate::code::{Binary, CheckKind, Global, Op, Returns, Value};
use sspur_check::hir::{Expr, ExprKind};
use sspur_check::ty::{Name, Ty};
use sspur_library::abi::{self, layout};

/// From this length on, the refinements in a constant list are checked by a loop.
const TABLE_LENGTH: usize = 4;

impl<'a> Lowerer<'a> {
    pub fn list(&mut self, elements: &'a [Expr]) -> Value {
        if elements.len() >= TABLE_LENGTH && elements.iter().all(|element| self.is_literal(element))
        {
            return self.table(elements);
        }
        let values = self.values(elements);
        if values.iter().all(is_constant) {
            return self.constants.list(values);
        }
        let words = self.scratch(values);
        self.runtime("ss_list_of", &[int(elements.len()), words])
    }

    pub fn construct(&mut self, ty: &Ty, variant: u32, fields: &'a [(u32, Expr)]) -> Value {
        let mut words = vec![ZERO; fields.len()];
        for (position, field) in fields {
            words[*position as usize] = self.value(field);
        }
        self.check_fields(ty, variant, &words);
        self.variant(ty, variant, words)
    }

    /// A value of `ty` from the variant's fields, which are not checked.
    pub fn variant(&mut self, ty: &Ty, variant: u32, mut fields: Vec<Value>) -> Value {
        let index = Value::Int(variant.into());
        let tagged = match ty {
            _ if fields.is_empty() => return index,
            Ty::Named(name, _) if self.world.wrapped(name).is_some() => return fields[0],
            Ty::Named(name, _) => self.world.layout(name).tagged(),
            _ => library_kind(ty) == Some(abi::Kind::Res),
        };
        if tagged {
            fields.splice(0..0, layout::Tagged { tag: index }.words());
        }
        self.object(fields)
    }

    /// A field, of type `field_ty`, of an object that is known to be that variant of `ty`.
    pub fn field(
        &mut self,
        object: Value,
        ty: &Ty,
        variant: u32,
        position: u32,
        field_ty: &Ty,
    ) -> Value {
        let read = match (ty, library_kind(ty)) {
            (Ty::Named(name, _), _) if self.world.wrapped(name).is_some() => return object,
            (Ty::Named(name, _), _) => {
                let word = self.world.layout(name).word_of(position);
                let value = self.compute(kind(field_ty), Op::Field(object, word));
                self.assume_slot(&self.world.fields(name, variant)[position as usize], value);
                return value;
            }
            // An `Opt` may point into a collection that is later updated in place.
            (_, Some(abi::Kind::Opt)) => Op::Load(object, PAYLOAD),
            (_, Some(abi::Kind::Res)) => Op::Field(object, layout::OUTCOME),
            _ => Op::Field(object, position),
        };
        self.compute(kind(field_ty), read)
    }

    pub fn length(&mut self, sequence: Value) -> Value {
        self.constants
            .length(sequence)
            .unwrap_or_else(|| self.word(Op::Length(sequence)))
    }

    /// Traps through `symbol` unless `index` is inside the list or string.
    pub fn check_index(&mut self, symbol: &str, sequence: Value, index: Value) {
        let length = self.length(sequence);
        let inside = self.binary(Binary::Below, index, length);
        self.check(CheckKind::Index, inside, |this| {
            this.runtime_trap(symbol, &[index, length])
        });
    }

    pub fn index(&mut self, list: Value, index: Value, element: &Ty) -> Value {
        self.frame().reads_elements = true;
        self.check_index("ss_trap_index", list, index);
        self.compute(kind(element), Op::Element(list, index))
    }

    /// Whether `expr` can be static data as it stands.
    fn is_literal(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Bool(_)
            | ExprKind::Unit
            | ExprKind::Str(_) => true,
            ExprKind::Negate(operand) => {
                matches!(operand.kind, ExprKind::Int(0..) | ExprKind::Float(_))
            }
            ExprKind::Tuple(parts) | ExprKind::List(parts) => {
                parts.iter().all(|part| self.is_literal(part))
            }
            ExprKind::Construct { variant, fields } => {
                let needs_types =
                    !expr.ty.args().is_empty() && self.refined(&expr.ty, *variant).is_some();
                !needs_types && fields.iter().all(|(_, field)| self.is_literal(field))
            }
            _ => false,
        }
    }

    /// A constant list. Refinements in it that do not plainly hold are checked, in the order of
    /// evaluation, each time it is evaluated until once they all pass.
    fn table(&mut self, elements: &'a [Expr]) -> Value {
        let mut unchecked = Vec::new();
        let values = elements
            .iter()
            .map(|element| self.literal(element, &mut unchecked))
            .collect();
        if !unchecked.is_empty() {
            let count = int(unchecked.len());
            let (checkers, objects) = unchecked.into_iter().unzip();
            let [checkers, objects] =
                [checkers, objects].map(|words| self.constants.global(Global::Words(words)));
            let passed = self.constants.flag();
            let has_passed = self.word(Op::Load(passed, ZERO));
            let check_all = |this: &mut Self| {
                this.count(ZERO, count, |this, at, _| {
                    let (checker, object) = (
                        this.word(Op::Load(checkers, at)),
                        this.word(Op::Load(objects, at)),
                    );
                    this.call(checker, vec![object], Returns::Status);
                });
                this.store(passed, ZERO, ONE);
            };
            self.branch(has_passed, |_| {}, check_all);
        }
        self.constants.list(values)
    }

    fn literal(&mut self, expr: &'a Expr, unchecked: &mut Vec<(Value, Value)>) -> Value {
        let mut each = |this: &mut Self, parts: &'a [Expr]| {
            parts
                .iter()
                .map(|part| this.literal(part, unchecked))
                .collect()
        };
        match &expr.kind {
            ExprKind::Tuple(parts) => {
                let parts = each(self, parts);
                self.object(parts)
            }
            ExprKind::List(elements) => {
                let elements = each(self, elements);
                self.constants.list(elements)
            }
            ExprKind::Construct { variant, fields } => {
                let mut words = vec![ZERO; fields.len()];
                for (position, field) in fields {
                    words[*position as usize] = self.literal(field, unchecked);
                }
                if let Some(name) = self.refined(&expr.ty, *variant)
                    && !self.plainly_valid(&expr.ty, *variant, &words)
                {
                    let fields = self.object(words.clone());
                    unchecked.push((self.checker(name, *variant, None), fields));
                }
                self.variant(&expr.ty, *variant, words)
            }
            _ => self.value(expr),
        }
    }

    /// Whether checking these constant fields would take no code.
    fn plainly_valid(&mut self, ty: &Ty, variant: u32, fields: &[Value]) -> bool {
        let Some(name) = self.refined(ty, variant) else {
            return true;
        };
        let slots = self.world.fields(name, variant).iter().zip(fields);
        slots
            .into_iter()
            .all(|(slot, value)| self.plainly_meets(slot, *value))
    }

    /// The type's name, if this variant of it has a refined field.
    pub fn refined<'t>(&self, ty: &'t Ty, variant: u32) -> Option<&'t Name> {
        let Ty::Named(name, _) = ty else { return None };
        let fields = &self.world.variants(name).get(variant as usize)?.fields;
        fields
            .iter()
            .any(|slot| self.is_refined(slot))
            .then_some(name)
    }
}
