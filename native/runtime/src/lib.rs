//! The library that every SSPUR program links. `docs/runtime.md` describes it and its interface.
//!
//! Each folder uses only those before it: `machine`, `memory`, `values`, `collections`, `text`,
//! `control`, `formats`, `system`.
//!
//! # Safety
//!
//! Every value is one word, `W`. Holding or storing a word is safe. Reading it as something is not,
//! and that is what `unsafe` marks here. A handle such as `Str`, `List`, `Type` or `Typed` is a word
//! that is known to be valid, so its methods are safe and `from_word` is not.
//!
//! Generated code calls each export with arguments of the types that `sspur_library::abi` declares
//! for it, and `exports.rs` holds the Rust types to those. An export is `unsafe` if it relies on
//! more than its Rust types say: that a word has the type of the descriptor beside it, say, or that
//! a closure takes the elements of the list. Its declaration in `abi` is then its contract.
//!
//! One rule is beyond the type system. The collector scans its own heap, and the stacks and
//! registers of threads inside `stack::enter`. It does not scan Rust's heap, statics or other
//! threads. A handle, or a slice that came from one, may be kept in such a place only while a
//! scanned one holds it too. So gather new values in a `list::Builder`, and never in a `Vec`.

#![deny(unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

mod machine;
mod memory;
#[macro_use]
mod values;
mod collections;
mod control;
mod exports;
mod formats;
mod system;
#[cfg(test)]
mod tests;
mod text;
