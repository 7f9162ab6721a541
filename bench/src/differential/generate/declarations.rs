//! Random types, and the declarations that add records, sums, aliases and newtypes with clauses to them.

use super::Generator;
use crate::differential::tree::*;
use crate::differential::types::*;

/// No type has more parts than this, so that its values are short to write.
const MOST_PARTS: usize = 14;

impl Generator {
    /// A type that `draw` gives and `wanted` accepts, if a few tries find one.
    pub fn search(
        &mut self,
        draw: impl Fn(&mut Self) -> Type,
        wanted: impl Fn(&Self, Type) -> bool,
    ) -> Option<Type> {
        (0..30).find_map(|_| {
            let ty = draw(self);
            (self.tree.parts(ty).len() <= MOST_PARTS && wanted(self, ty)).then_some(ty)
        })
    }

    /// A type with no aliases in it, whose values can be made here.
    pub fn value_type(&mut self, depth: usize) -> Type {
        self.search(|this| this.bare_type(depth), Self::can_make)
            .unwrap_or(Type::INT)
    }

    pub fn bare_type(&mut self, depth: usize) -> Type {
        let ty = self.any_type(depth);
        self.tree.bare(ty)
    }

    pub fn any_type(&mut self, depth: usize) -> Type {
        let inner = depth.saturating_sub(1);
        match self.random.below(if depth == 0 { 8 } else { 16 }) {
            0 => self.random.pick(&[Type::STR, Type::STR, Type::BOOL]),
            1..=3 if !self.bounds.is_empty() => {
                Head::Parameter(self.random.below(self.bounds.len())).alone()
            }
            1 | 4 => Type::INT,
            2..=7 => self.declared_type(inner),
            8 | 9 => self.opaque_type(inner),
            _ => {
                let content = self.any_type(inner);
                self.container(content, self.is_key(content))
            }
        }
    }

    pub fn declared_type(&mut self, depth: usize) -> Type {
        let index = self.random.below(self.tree.declarations.len());
        match self.tree.declarations[index].generic {
            true => Head::Declared(index).of(&[self.any_type(depth)]),
            false => Head::Declared(index).alone(),
        }
    }

    /// A function, a channel or an atomic.
    pub fn opaque_type(&mut self, depth: usize) -> Type {
        match self.random.below(8) {
            0 => Type::ATOMIC,
            1 | 2 => Head::Chan.of(&[self.bare_type(depth)]),
            _ => {
                let count = self.random.pick(&[1, 2, 2, 2, 3]);
                Head::Function.of(&(0..count)
                    .map(|_| self.bare_type(depth))
                    .collect::<Vec<_>>())
            }
        }
    }

    /// Whether values of the type have an order, whatever the type parameters stand for.
    pub fn is_key(&self, ty: Type) -> bool {
        !self
            .tree
            .holds(ty, |head| head.is_opaque() || head.is_parameter())
    }

    /// A type that holds `content`, and orders it only if `as_key`.
    pub fn container(&mut self, content: Type, as_key: bool) -> Type {
        let (plain, map) = (
            self.random.pick(&[Type::INT, Type::STR]),
            self.random.pick(&[Head::Map, Head::HashMap]),
        );
        let generic = (0..self.tree.declarations.len())
            .filter(|index| self.tree.declarations[*index].generic);
        match (
            self.random.below(12),
            self.random.pick_any(&generic.collect::<Vec<_>>()),
        ) {
            (0 | 1, _) => Head::Opt.of(&[content]),
            (2, _) => Head::Tuple.of(&[content, plain]),
            (3, _) => Head::Tuple.of(&[plain, content, Type::BOOL]),
            (4, _) => map.of(&[plain, content]),
            (5, _) if as_key => map.of(&[content, plain]),
            (6 | 7, _) if as_key => self
                .random
                .pick(&[Head::Set, Head::HashSet, Head::Heap, Head::Heap])
                .of(&[content]),
            (8 | 9, Some(index)) => Head::Declared(index).of(&[content]),
            _ => Head::List.of(&[content]),
        }
    }

    pub fn add_cell(&mut self) {
        let name = self.global("Cell");
        let fields = vec![
            self.promising(Promise::Between(0, 99)),
            self.promising(Promise::NotZero),
            unrefined(Type::LIST),
        ];
        let variants = vec![Variant {
            name: name.clone(),
            fields,
        }];
        self.push_declaration(name, Shape::Record, false, variants);
    }

    pub fn add_declaration(&mut self) {
        let shape = self.random.weighted(&[
            (6, Shape::Record),
            (2, Shape::Sum),
            (2, Shape::Alias),
            (1, Shape::Newtype),
        ]);
        let generic = matches!(shape, Shape::Record | Shape::Sum) && self.random.percent(35);
        let name = self.global(&format!("{shape:?}"));
        // Clauses in a sum or a generic type rule out decoding it.
        let refined = if generic || shape == Shape::Sum {
            15
        } else {
            75
        };
        let mut variants = Vec::new();
        for index in 0..if shape == Shape::Sum {
            self.random.between(2, 3)
        } else {
            1
        } {
            let mut fields = match shape {
                Shape::Alias => vec![self.alias_field()],
                Shape::Newtype => vec![self.field(0)],
                _ => {
                    let count = self.random.between(
                        i64::from(index == 0),
                        3 - i64::from(generic || shape == Shape::Sum),
                    );
                    (0..count).map(|_| self.field(refined)).collect()
                }
            };
            if generic && index == 0 {
                fields[0] = unrefined(if self.random.percent(60) {
                    Type::T
                } else {
                    self.container(Type::T, false)
                });
            }
            // Variants are ordered by name, so their names must not follow their positions.
            let stem = self.random.pick(&["Up", "Left", "Down"]);
            let name = if shape == Shape::Sum {
                self.global(stem)
            } else {
                name.clone()
            };
            variants.push(Variant { name, fields });
        }
        self.push_declaration(name, shape, generic, variants);
    }

    fn push_declaration(
        &mut self,
        name: String,
        shape: Shape,
        generic: bool,
        variants: Vec<Variant>,
    ) {
        self.tree.declarations.push(Declaration {
            name,
            shape,
            generic,
            variants,
            derives_eq: false,
        });
    }

    fn alias_field(&mut self) -> Field {
        loop {
            let field = self.field(100);
            if field.clause.is_some() && self.tree.alias(field.ty).is_none() {
                return field;
            }
        }
    }

    /// A field that has a clause `refined` times in a hundred.
    fn field(&mut self, refined: usize) -> Field {
        let draw = |this: &mut Self| match this.random.below(10) {
            0..=2 => Type::INT,
            3..=5 => this.declared_type(0),
            6 | 7 => this
                .random
                .pick(&[Head::List, Head::List, Head::Opt])
                .of(&[this.declared_type(0)]),
            _ => this.any_type(1),
        };
        let small = |this: &Self, ty| this.tree.parts(ty).len() <= MOST_PARTS / 2;
        let ty = self.search(draw, small).unwrap_or(Type::INT);
        if !self.random.percent(refined) || self.tree.holds(ty, Head::is_opaque) {
            return unrefined(ty);
        }
        let clause = match (ty.head, self.random.below(10)) {
            (Head::Int, 0..=5) => {
                let least = self.random.between(-1, 2);
                let most = least + self.random.between(1, 4);
                return self.promising(Promise::Between(least, most));
            }
            (Head::Int, 6 | 7) => return self.promising(Promise::NotZero),
            // These clauses can themselves trap.
            (Head::Int, 8) => binary(binary(blank(), "*", 3), "<", 20),
            (Head::Int, _) => binary(binary(12, "/", blank()), "!=", 4),
            (Head::List, 0..=2) => {
                let clause = Some(binary(blank().get("len"), ">", 0));
                return Field {
                    ty,
                    clause,
                    promise: Promise::NotEmpty,
                };
            }
            (Head::List, 3..=7) => {
                let element = self.fresh("x");
                let test = self.test_of(Expr::from(&element), ty.arguments[0]);
                blank().method("all", [Expr::Lambda(vec![(element, None)], Box::new(test))])
            }
            _ => self.test_of(blank(), ty),
        };
        Field {
            ty,
            clause: Some(clause),
            promise: Promise::Nothing,
        }
    }

    /// A condition that usually holds, computed by code that relies on the clauses inside the value.
    fn test_of(&mut self, value: Expr, ty: Type) -> Expr {
        let record = self
            .tree
            .declaration(ty)
            .filter(|declared| declared.shape == Shape::Record);
        let promise = record.map_or(Promise::Nothing, |record| {
            record.variants[0].fields[0].promise
        });
        let measure = if matches!(promise, Promise::Between(..) | Promise::NotZero)
            && self.random.percent(50)
        {
            self.rely(value.read(Step::Field(0)), promise)
        } else {
            let name = self.global("measure");
            let function = self.define(
                &name,
                Bounds::new(),
                false,
                &[self.tree.bare(ty)],
                |this, values| (this.digest(values[0].clone(), ty), Type::INT),
            );
            self.tree.functions.push(function);
            call(&name, [value])
        };
        binary(binary(measure, "%", 11), "!=", self.random.between(1, 10))
    }

    fn promising(&mut self, promise: Promise) -> Field {
        let clause = match promise {
            Promise::Between(least, most) => self.within(&blank(), least, most, 0),
            _ => binary(blank(), "!=", 0),
        };
        Field {
            ty: Type::INT,
            clause: Some(clause),
            promise,
        }
    }
}

fn unrefined(ty: Type) -> Field {
    Field {
        ty,
        clause: None,
        promise: Promise::Nothing,
    }
}
