//! Lists, maps, sets and heaps, and the order and hash of any value.
//!
//! They share a folder because they need each other: a map orders its keys, and a key may be a map.

pub mod bits;
pub mod compare;
pub mod flat_map;
mod hash;
pub mod heap;
pub mod list;
pub mod map;
pub mod md_span;
pub mod sort;
pub mod typed;
pub mod view;
