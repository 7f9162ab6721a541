//! Searches trees and tables for a key of a type that is known only at run time.
//!
//! # Safety
//! In every `unsafe fn` here, `key` and all stored keys have the type of `order`.

use super::Entry;
use super::table::{Table, TableMut};
use super::tree::Tree;
use crate::collections::compare::Order;
use crate::collections::list::{Builder, List};
use crate::values::{Type, W};

impl Tree {
    #[inline]
    pub unsafe fn get(self, key: W, order: Order) -> Option<&'static Entry> {
        // SAFETY: both keys have the type of `order`.
        self.find(move |stored| unsafe { order.compare(key, stored) })
    }

    /// Where the key is there already, the stored one stays and `is_new` is cleared.
    pub unsafe fn put(self, key: W, value: W, order: Order, is_new: &mut bool) -> Tree {
        // SAFETY: both keys have the type of `order`.
        self.insert(
            [key, value],
            move |stored| unsafe { order.compare(key, stored) },
            is_new,
        )
    }

    pub unsafe fn without(self, key: W, order: Order) -> Tree {
        // SAFETY: both keys have the type of `order`.
        self.remove(move |stored| unsafe { order.compare(key, stored) })
    }
}

impl Table {
    #[inline(always)]
    pub unsafe fn get(self, key: W, order: Order) -> Option<&'static Entry> {
        // SAFETY: both keys have the type of `order`.
        unsafe {
            self.find(
                #[inline(always)]
                || order.hash(key),
                #[inline(always)]
                |stored| order.same(stored, key),
            )
        }
    }
}

impl TableMut {
    /// The value for `key`, which is added with the value 0 if it is not there.
    #[inline(always)]
    pub unsafe fn get_or_add(&mut self, key: W, order: Order) -> &mut W {
        // SAFETY: both keys have the type of `order`.
        unsafe {
            self.value_mut(
                key,
                order.hash(key),
                #[inline(always)]
                |stored| order.same(stored, key),
            )
        }
    }

    /// `moved` is as for [`TableMut::remove`].
    pub unsafe fn delete(&mut self, key: W, order: Order, moved: impl FnMut(Option<usize>, usize)) {
        // SAFETY: both keys have the type of `order`.
        unsafe { self.remove(order.hash(key), |stored| order.same(stored, key), moved) }
    }
}

/// Numbers distinct values from 0, in the order of their first appearance.
pub struct Interner {
    /// Holds each number plus one, so that a key that was just added has 0.
    numbers: TableMut,
    keys: Builder,
    order: Order,
}

impl Interner {
    pub fn new(key_type: Type) -> Interner {
        Interner {
            numbers: TableMut::default(),
            keys: Builder::new(),
            order: Order::of(key_type),
        }
    }

    /// # Safety
    /// `key` has the type that `new` was given.
    pub unsafe fn number_of(&mut self, key: W) -> usize {
        let next = self.numbers.len();
        // SAFETY: this key and all earlier ones have that type.
        let number = unsafe { self.numbers.get_or_add(key, self.order) };
        if *number == 0 {
            *number = next as W + 1;
            self.keys.push(key);
        }
        *number as usize - 1
    }

    pub fn keys(self) -> List {
        self.keys.finish()
    }
}
