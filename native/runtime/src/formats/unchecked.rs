//! The one way from outside data to a value of a program's type.
//!
//! Compiled code trusts the `where` clauses of every record that it is given, and leaves out the
//! checks that follow from them. So a decoder builds its records here, and can get at what it has
//! built only through [`Unchecked::admit`], which checks the clauses.

use sspur_library::abi::Kind;

use super::{Path, refinements};
use crate::collections::flat_map::FlatMap;
use crate::collections::heap::ss_list_to_heap;
use crate::collections::list::Builder;
use crate::collections::map::{ss_list_to_hash_map, ss_list_to_set};
use crate::collections::typed::Typed;
use crate::memory;
use crate::values::{Type, W, some};

/// A value that has the shape of its type, but may break its refinements.
#[derive(Clone, Copy)]
pub struct Unchecked(W);

/// A part of a value, or the decoder's reason for making none.
type Part = Result<Unchecked, String>;

impl Unchecked {
    /// The value, if it meets every refinement of `ty`. `path` says where it was found.
    ///
    /// # Safety
    /// The value has the shape of `ty`.
    pub unsafe fn admit(self, ty: Type, path: &Path) -> Result<W, String> {
        // SAFETY: the caller says so.
        refinements::check(unsafe { Typed::new(self.0, ty) }, path).map(|()| self.0)
    }

    /// A value that the library or the program made, such as a number, a string or `none`.
    pub fn of(value: W) -> Unchecked {
        Unchecked(value)
    }

    pub fn some(self) -> Unchecked {
        Unchecked(some(self.0))
    }

    /// A tuple, an entry of a map, or a record of the library.
    pub fn tuple(count: usize, parts: impl Iterator<Item = Part>) -> Part {
        // Made first, so that the collector sees each part while the next is being made.
        let object = memory::alloc_zeroed(count.max(1));
        for (word, part) in object[..count].iter_mut().zip(parts) {
            *word = part?.0;
        }
        Ok(Unchecked(object.as_ptr() as W))
    }

    /// A variant of a sum, or a record, which is variant 0.
    pub fn variant(ty: Type, index: usize, fields: impl Iterator<Item = Part>) -> Part {
        let definition = ty.definition();
        if ty.is_sealed() {
            return Err(format!(
                "a {} cannot be made from outside data",
                definition.name()
            ));
        }
        let (tag, count) = (index as W, ty.variant(index).fields().len());
        if count == 0 {
            Ok(Unchecked(tag))
        } else if definition.sole_variant_with_fields().is_some() {
            Unchecked::tuple(count, fields)
        } else {
            Unchecked::tuple(1 + count, [Ok(Unchecked(tag))].into_iter().chain(fields))
        }
    }

    /// This `FlatMap`, if its keys ascend and each has a value.
    ///
    /// # Safety
    /// It has the shape of `ty`.
    pub unsafe fn sorted_flat_map(self, ty: Type) -> Option<Unchecked> {
        // SAFETY: the caller says so.
        unsafe { (*(self.0 as *const FlatMap)).is_sound(ty.argument(0)) }.then_some(self)
    }

    /// A list, set or heap of these elements, or a map of these entries.
    ///
    /// # Safety
    /// Each has the shape that an element or an entry of `ty` has.
    pub unsafe fn collection(ty: Type, elements: impl Iterator<Item = Part>) -> Part {
        let mut list = Builder::new();
        for element in elements {
            list.push(element?.0);
        }
        let (list, key) = (list.finish(), ty.argument(0));
        // SAFETY: the elements, or the keys of the entries, have the type `key`.
        Ok(Unchecked(unsafe {
            match ty.kind() {
                Kind::Heap => ss_list_to_heap(list, key).word(),
                Kind::Set | Kind::HashSet => ss_list_to_set(list, key).word(),
                Kind::Map | Kind::HashMap => ss_list_to_hash_map(list, key).word(),
                _ => list.word(),
            }
        }))
    }
}
