//! What a type holds: its parts, and everything that can be reached from it.

use super::convention::Convention;
use crate::lower::world::{World, library_kind};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_check::interface::{Shape, Signature};
use sspur_check::ty::Ty;
use sspur_library::abi::Kind;
use std::cell::RefCell;
use std::rc::Rc;

/// A value has state words for at most this many parts, at most this many steps down.
const MOST_PARTS: usize = 8;
const LONGEST_PATH: u32 = 4;
/// A type that reaches more types than this is taken to hold anything.
const MOST_REACHED: usize = 128;

/// Positions of fields. The payload of a `some` or an `ok` is field 0.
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

/// Whether `ty` is a list of lists, whose rows may have state words too.
pub fn is_grid(ty: &Ty) -> bool {
    let is_list = |ty| library_kind(ty) == Some(Kind::List);
    is_list(ty) && is_list(&ty.args()[0])
}

impl World<'_> {
    pub fn parts(&self, ty: &Ty) -> Parts {
        self.parts_within(ty, LONGEST_PATH)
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
        use Kind::{HashMap, HashSet, Heap, List, Map, Set, StrBuf};
        if let Some(List | Map | HashMap | Set | HashSet | Heap | StrBuf) = library_kind(ty) {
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

    /// The fields that a path may go through. A field with a clause is none of them, since the
    /// clause must see each new version.
    fn open_fields(&self, ty: &Ty) -> Vec<(u32, Ty)> {
        match (ty, library_kind(ty)) {
            (Ty::Tuple(fields), _) => (0..).zip(fields.iter().cloned()).collect(),
            (_, Some(Kind::Opt | Kind::Res)) => vec![(0, ty.args()[0].clone())],
            (Ty::Named(name, args), _) => match &self.type_def(name).shape {
                Shape::Record(record) => (0..)
                    .zip(&record.fields)
                    .filter(|(_, slot)| slot.clause.is_none())
                    .map(|(position, slot)| (position, slot.ty.substituted(args)))
                    .collect(),
                Shape::Newtype(inner) => vec![(0, inner.substituted(args))],
                Shape::Sum(_) | Shape::Alias { .. } => Vec::new(),
            },
            _ => Vec::new(),
        }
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

fn nests_deeper(ty: &Ty, levels: u32) -> bool {
    let mut args = ty.args().iter();
    args.any(|arg| levels == 0 || nests_deeper(arg, levels - 1))
}
