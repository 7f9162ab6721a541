//! The library that every SSPUR program links. `docs/runtime.md` describes its interface.
//!
//! Every value is one word. The exported functions take them as transparent wrappers (`Str`, `List`,
//! `Type` ...), and trust generated code to pass a word of the right type: that is the ground of
//! each `from_word`, and of the `unsafe` inside the wrappers.
//!
//! The collector sees stacks, registers and its own heap, but not Rust's. So a `Vec` may hold a
//! value only while something else keeps it alive; gather new values in a `list::Builder`.

#![allow(
    clippy::not_unsafe_ptr_arg_deref,
    reason = "only generated code calls the exports"
)]

mod backtrace;
mod bytes;
mod compare;
mod display;
mod entry;
mod exact;
mod ffi;
mod guess;
mod handlers;
mod harness;
mod hash;
mod heap;
mod host;
mod json;
mod list;
mod machine;
mod map;
mod memory;
mod numbers;
mod opaque;
mod output;
mod random;
mod regex;
mod sort;
mod specifier;
mod stack;
mod system;
mod tasks;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod time;
mod traits;
mod trap;
mod types;
mod value;
