//! What a type holds: its parts, and everything that can be reached from it.

use super::convention::Convention;
use super::forms::Spot;
use crate::lower::tree;
use crate::lower::world::{World, library_kind};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_check::hir::{Expr, ExprKind, LocalId};
use sspur_check::interface::{Shape, Signature, Slot};
use sspur_check::ty::{Name, Ty};
use sspur_library::abi::Kind;
use std::cell::RefCell;
use std::rc::Rc;

/// A value has state words for at most this many parts, at most this many steps down.
pub const MOST_PARTS: usize = 8;
const LONGEST_PATH: u32 = 4;
/// A type that reaches more types than this is taken to hold anything.
const MOST_REACHED: usize = 128;

/// Positions of fields, as [`World::step`] gives them.
pub type Path = Vec<u32>;

#[derive(Clone)]
pub struct Part {
    pub path: Path,
    pub ty: Ty,
}

/// What can be reached from the values of a type.
#[derive(Default)]
pub struct Contents {
    pub library_types: Vec<Ty>,
    declared_types: Vec<Name>,
    /// A function, which may have captured anything.
    pub function: bool,
    pub type_parameter: bool,
}

/// The answers so far, which depend on declarations alone.
#[derive(Default)]
pub struct Shapes {
    parts: RefCell<FxHashMap<(Ty, u32), Parts>>,
    contents: RefCell<FxHashMap<Ty, Rc<Contents>>>,
    pub(super) conventions: RefCell<FxHashMap<*const Signature, Rc<Convention>>>,
    none: Parts,
}

pub type Parts = Rc<[Part]>;

pub fn is_collection(ty: &Ty) -> bool {
    use Kind::{HashMap, HashSet, Heap, List, Map, Set, StrBuf};
    let kind = library_kind(ty);
    matches!(
        kind,
        Some(List | Map | HashMap | Set | HashSet | Heap | StrBuf)
    )
}

impl World<'_> {
    pub fn parts(&self, ty: &Ty) -> Parts {
        self.parts_within(ty, LONGEST_PATH)
    }

    /// The parts of each element of a list, or of each value of a map.
    pub fn element_parts(&self, ty: &Ty) -> Parts {
        match (library_kind(ty), ty.args().last()) {
            (_, Some(Ty::Int | Ty::F64 | Ty::Bool | Ty::Str)) => self.shapes.none.clone(),
            (Some(Kind::List | Kind::Map | Kind::HashMap), Some(element)) => {
                self.parts(&element.unrefined())
            }
            _ => self.shapes.none.clone(),
        }
    }

    pub fn is_nested(&self, ty: &Ty) -> bool {
        !self.element_parts(ty).is_empty()
    }

    /// The step of a path to a field. The fields of a sum are numbered through all its variants,
    /// and the payload of a `some` or an `ok` is field 0.
    pub fn step(&self, ty: &Ty, variant: u32, position: u32) -> u32 {
        let Ty::Named(name, _) = ty.bare() else {
            return position;
        };
        let earlier = self.variants(name).iter().take(variant as usize);
        position + earlier.map(|it| it.fields.len() as u32).sum::<u32>()
    }

    /// Whether a value of `ty` has a part at or below `path`.
    pub fn has_part_under(&self, ty: &Ty, path: &[u32]) -> bool {
        self.parts(ty)
            .iter()
            .any(|part| part.path.starts_with(path))
    }

    fn parts_within(&self, ty: &Ty, steps: u32) -> Parts {
        if !matches!(ty, Ty::Tuple(_) | Ty::Library(..) | Ty::Named(..)) {
            return self.shapes.none.clone();
        }
        let key = (ty.clone(), steps);
        if let Some(known) = self.shapes.parts.borrow().get(&key) {
            return known.clone();
        }
        let mut parts = Vec::new();
        if is_collection(ty) {
            parts.push(Part {
                path: Path::new(),
                ty: ty.unrefined(),
            });
        } else if steps > 0 {
            for (position, field) in self.open_fields(ty) {
                let inner = self.parts_within(&field, steps - 1);
                parts.extend(inner.iter().map(|part| Part {
                    path: [&[position], &part.path[..]].concat(),
                    ty: part.ty.clone(),
                }));
            }
            parts.truncate(MOST_PARTS);
        }
        let parts = Parts::from(parts);
        self.shapes.parts.borrow_mut().insert(key, parts.clone());
        parts
    }

    /// The fields that a path may go through. None goes into a recursive sum, since states would
    /// slow every function that rewrites a tree.
    fn open_fields(&self, ty: &Ty) -> Vec<(u32, Ty)> {
        match (ty, library_kind(ty)) {
            (Ty::Tuple(fields), _) => (0..).zip(fields.iter().cloned()).collect(),
            (_, Some(Kind::Opt | Kind::Res)) => vec![(0, ty.args()[0].clone())],
            (Ty::Named(name, args), _) => {
                let slots = || self.variants(name).iter().flat_map(|it| &it.fields);
                let leads_back = |slot: &Slot| {
                    let contents = self.contents(&slot.ty);
                    contents.function || contents.declared_types.contains(name)
                };
                match &self.type_def(name).shape {
                    Shape::Newtype(inner) => vec![(0, inner.substituted(args))],
                    Shape::Alias { .. } => Vec::new(),
                    Shape::Sum(_) if slots().any(leads_back) => Vec::new(),
                    Shape::Record(_) | Shape::Sum(_) => (0..)
                        .zip(slots())
                        .filter(|(_, slot)| self.ignores_elements(slot))
                        .map(|(position, slot)| (position, slot.ty.substituted(args).unrefined()))
                        .collect(),
                }
            }
            _ => Vec::new(),
        }
    }

    /// Whether the clauses of a field see no more of its collections than their lengths. Then they
    /// keep none of them, and no store into one can break them.
    fn ignores_elements(&self, slot: &Slot) -> bool {
        let of_alias = match &slot.ty {
            Ty::Refined(refined) => match &self.type_def(&refined.alias).shape {
                Shape::Alias { clause, .. } => clause.as_ref(),
                _ => None,
            },
            _ => None,
        };
        let mut clauses = slot.clause.iter().chain(of_alias);
        clauses.all(|clause| only_measures(&clause.body.expr))
    }

    pub fn contents(&self, ty: &Ty) -> Rc<Contents> {
        if let Some(known) = self.shapes.contents.borrow().get(ty) {
            return known.clone();
        }
        let mut contents = Contents::default();
        let (mut seen, mut waiting) = (FxHashSet::default(), vec![ty.unrefined()]);
        while let Some(next) = waiting.pop() {
            if !seen.insert(next.clone()) {
                continue;
            }
            waiting.extend(next.args().iter().cloned());
            match &next {
                Ty::Function(_) => contents.function = true,
                Ty::Param(_) => contents.type_parameter = true,
                Ty::Library(name, _) if name == "View" => contents.function = true,
                Ty::Library(..) => {
                    contents.library_types.push(next.clone());
                    waiting.extend(sspur_check::library_fields(&next).map(|(_, field)| field));
                }
                Ty::Named(name, args) => {
                    contents.declared_types.push(Name::clone(name));
                    // A recursive type could double the size of its arguments at each step.
                    let nests = args.iter().any(|arg| nests_deeper(arg, 3));
                    let slots = self.variants(name).iter().flat_map(|it| &it.fields);
                    let fields = slots.map(|slot| &slot.ty).chain(self.wrapped(name));
                    contents.function |= nests;
                    waiting.extend(fields.map(|field| field.substituted(args).unrefined()));
                }
                _ => {}
            }
            contents.function |= seen.len() > MOST_REACHED;
            if contents.function {
                break;
            }
        }
        let contents = Rc::new(contents);
        let mut known = self.shapes.contents.borrow_mut();
        known.insert(ty.clone(), contents.clone());
        contents
    }

    /// Whether code that is given a value of `ty` could find a closure in it.
    pub fn may_hold_code(&self, ty: &Ty) -> bool {
        let contents = self.contents(ty);
        contents.function || contents.type_parameter
    }
}

/// Whether a clause reads nothing of its value but numbers in fields, and lengths.
fn only_measures(expr: &Expr) -> bool {
    if Spot::of(expr).is_some_and(|spot| spot.local == LocalId(0)) {
        return matches!(expr.ty, Ty::Int | Ty::F64 | Ty::Bool);
    }
    if let ExprKind::Call(call) = &expr.kind
        && tree::builtin(call).is_some_and(|row| matches!(row.name(), "len" | "is_empty"))
        && Spot::of(&call.args[0]).is_some()
    {
        return true;
    }
    let mut measures = true;
    tree::children(expr, &mut |child| measures &= only_measures(child));
    measures
}

fn nests_deeper(ty: &Ty, levels: u32) -> bool {
    let mut args = ty.args().iter();
    args.any(|arg| levels == 0 || nests_deeper(arg, levels - 1))
}
