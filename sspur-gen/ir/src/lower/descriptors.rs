//! Type descriptors: what the runtime needs to display, compare and encode a value of any type.

use super::Lowerer;
use super::builder::{ZERO, int};
use super::locals::TypeArgument;
use super::world::library_kind;
use crate::code::{Global, Stmt, Value};
use crate::symbols;
use sspur_check::hir::Contract;
use sspur_check::interface::{Shape, Slot, TypeDef};
use sspur_check::ty::{Name, Ty};
use sspur_library::abi::{self, Kind};

/// A type's symbol holds its descriptor without arguments, and from this word on its definition.
const DEFINITION_OFFSET: u32 = 3;

fn code(kind: Kind) -> Value {
    Value::Int(kind as i64)
}

fn is_closed(ty: &Ty) -> bool {
    !matches!(ty.bare(), Ty::Param(_)) && ty.args().iter().all(is_closed)
}

impl<'a> Lowerer<'a> {
    /// Static data if `ty` mentions no type parameter, and otherwise built as the code runs.
    pub fn descriptor(&mut self, ty: &Ty) -> Value {
        let (kind, extra, args) = match ty {
            Ty::Int => return code(Kind::Int),
            Ty::F64 => return code(Kind::F64),
            Ty::Bool => return code(Kind::Bool),
            Ty::Str => return code(Kind::Str),
            Ty::Unit | Ty::Unknown(_) => return code(Kind::Unit),
            Ty::Function(_) => return code(Kind::Function),
            Ty::Param(position) => {
                return self.reach(self.scope.types[*position as usize].descriptor);
            }
            Ty::Named(name, args) if args.is_empty() => {
                return self.constants.global(Global::Data {
                    symbol: symbols::type_descriptor(name),
                    offset: 0,
                });
            }
            Ty::Named(name, args) => (Kind::Named, self.definition_address(name), &args[..]),
            Ty::Tuple(parts) => (Kind::Tuple, ZERO, &parts[..]),
            Ty::Library(_, args) => {
                match library_kind(ty).expect("the checker knows only the library's types") {
                    kind if kind.has_arguments() => (kind, ZERO, &args[..]),
                    kind => return code(kind),
                }
            }
            Ty::Refined(refined) => match self
                .clause_of(refined)
                .filter(|_| refined.args.iter().all(is_closed))
            {
                Some(clause) => (
                    Kind::Refined,
                    self.clause_data(clause, &refined.args),
                    std::slice::from_ref(&refined.base),
                ),
                None => return self.descriptor(&refined.base),
            },
        };
        let mut words = vec![code(kind), int(args.len()), extra];
        words.extend(args.iter().map(|arg| self.descriptor(arg)));
        self.object(words)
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

    /// A refinement, as JSON decoding checks and quotes it.
    fn clause_data(&mut self, clause: &'a Contract, types: &[Ty]) -> Value {
        let key = (std::ptr::from_ref(clause), types.to_vec());
        if let Some(data) = self.clauses.get(&key) {
            return *data;
        }
        let test = self.closure(1, |this, args| {
            let holds = this.holds(clause, args, types);
            this.emit(Stmt::Return(holds));
        });
        let text = self.constants.string(&clause.text);
        let data = self.object(vec![text, test.value]);
        self.clauses.insert(key, data);
        data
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
                let raw = [self.constants.string("raw"), self.descriptor(inner), ZERO];
                (
                    abi::Shape::Newtype,
                    vec![self.variant_data(&name.name, 0, vec![raw])],
                )
            }
            Shape::Sum(_) => (abi::Shape::Sum, self.variants_data(name, def)),
            _ => (abi::Shape::Record, self.variants_data(name, def)),
        };
        let derives_eq = def.derives.iter().any(|derived| derived == "Eq");
        let mut words = vec![code(Kind::Named), ZERO, self.definition_address(name)];
        words.extend([
            Value::Int(shape as i64),
            Value::Int(derives_eq.into()),
            self.constants.string(&name.name),
        ]);
        words.extend([self.method_table(name), int(variants.len())]);
        words.extend(variants);
        words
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

    fn field_data(&mut self, slot: &'a Slot, owner: &TypeDef) -> [Value; 3] {
        // A generic type with refinements cannot be decoded, so nothing would run its clauses.
        let clause = slot.clause.as_ref().filter(|_| owner.generics.is_empty());
        let clause = clause.map_or(ZERO, |clause| self.clause_data(clause, &[]));
        [
            self.constants.string(&slot.name),
            self.descriptor(&slot.ty),
            clause,
        ]
    }

    fn variant_data(&mut self, name: &str, rank: usize, fields: Vec<[Value; 3]>) -> Value {
        let head = [self.constants.string(name), int(rank), int(fields.len())];
        self.object(
            head.into_iter()
                .chain(fields.into_iter().flatten())
                .collect(),
        )
    }
}
