//! The few types that one program uses. Each is made of earlier ones, so that a value fits in many places.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::*;

impl Generator {
    /// Gives the types of the entry's first variables.
    pub(super) fn add_shapes(&mut self) -> Vec<Type> {
        let mut types = vec![self.flat_collection()];
        if self.random.percent(25) {
            let vector = self.add_vector();
            types.extend([vector, Head::List.of(&[vector])]);
        } else if self.random.percent(40) {
            types.push(self.flat_collection());
        }
        for _ in 0..self.random.weighted(&[(4, 1), (5, 2), (1, 3)]) {
            let around = self.shape_around(&types);
            types.push(around);
        }
        types
    }

    fn flat_collection(&mut self) -> Type {
        self.random.weighted(&[
            (8, Type::LIST),
            (1, Head::List.of(&[Type::F64])),
            (3, Type::STR),
            (2, Type::MAP),
            (2, Type::HASH_MAP),
            (1, Head::Set.of(&[Type::INT])),
            (1, Head::HashSet.of(&[Type::INT])),
            (2, Head::Heap.of(&[Type::INT])),
        ])
    }

    fn shape_around(&mut self, types: &[Type]) -> Type {
        let (last, other) = (types[types.len() - 1], self.random.pick(types));
        match self.random.below(19) {
            0..=2 | 14 | 15 => Head::List.of(&[last]),
            3 | 16 | 17 => self
                .random
                .pick(&[Head::Map, Head::HashMap])
                .of(&[Type::INT, last]),
            4 => Head::Tuple.of(&[last, other]),
            5 => Head::Opt.of(&[last]),
            6 | 18 => self
                .add_type(Shape::Sum, &[&[last], &[last, Type::INT]])
                .alone(),
            7 | 8 => self
                .add_type(Shape::Record, &[&[Type::T, Type::INT]])
                .of(&[last]),
            9 => self.add_type(Shape::Record, &[&[last]]).alone(),
            _ => self
                .add_type(Shape::Record, &[&[last, Type::INT, other]])
                .alone(),
        }
    }

    /// Declares a record or a sum with fields of these types. Some lists get a clause, which updates have to check.
    pub(super) fn add_type(&mut self, shape: Shape, variants: &[&[Type]]) -> Head {
        let name = self.global("Shape");
        let generic = variants[0].contains(&Type::T);
        let variants = variants.iter().map(|types| {
            let fields = types.iter().map(|&ty| Field {
                ty,
                clause: (ty.head == Head::List && self.random.percent(20))
                    .then(|| binary(blank().get("len"), ">", 0)),
                promise: Promise::Nothing,
            });
            Variant {
                fields: fields.collect(),
                name: if shape == Shape::Sum {
                    self.global("Case")
                } else {
                    name.clone()
                },
            }
        });
        let variants = variants.collect();
        self.tree.declarations.push(Declaration {
            name,
            shape,
            generic,
            variants,
            derives_eq: false,
        });
        Head::Declared(self.tree.declarations.len() - 1)
    }

    /// The types of the parts that can be read from any value of this type. A sum's variants share their first field.
    pub(super) fn readable(&self, ty: Type) -> Vec<Type> {
        match (ty.head, self.tree.declaration(ty)) {
            (_, Some(declared)) => {
                let fields = declared.variants[0].fields.iter();
                fields.map(|field| field.ty.given(ty.arguments)).collect()
            }
            (Head::List | Head::Opt | Head::Tuple, _) => ty.arguments.to_vec(),
            (Head::Map | Head::HashMap, _) => ty.arguments[1..].to_vec(),
            _ => Vec::new(),
        }
    }

    pub(super) fn leads_to(&self, ty: Type, wanted: Type) -> bool {
        ty == wanted
            || self
                .readable(ty)
                .into_iter()
                .any(|part| self.leads_to(part, wanted))
    }

    pub(super) fn is_record(&self, ty: Type) -> bool {
        self.tree
            .declaration(ty)
            .is_some_and(|declared| declared.shape == Shape::Record)
    }
}
