//! The layouts that generated code and the runtime share. `docs/runtime.md` explains each.
//!
//! A struct here lists the words of an object in order. The compiler fills one in and calls
//! `words`, and the runtime asserts at compile time that its own struct has the same offsets.

use std::mem::offset_of;

/// The word that holds the length of a list, or of a string in bytes.
pub const LENGTH: u32 = offset_of!(List<u8>, len) as u32;
/// The word that holds the address of a list's elements or a string's bytes.
pub const DATA: u32 = offset_of!(List<u8>, data) as u32;

const _: () = assert!(
    offset_of!(Text<u8>, len) as u32 == LENGTH && offset_of!(Text<u8>, data) as u32 == DATA
);

/// The `Opt` that is not an object.
pub const NONE: i64 = 0;
/// The word that holds the payload of a `some`.
pub const PAYLOAD: u32 = offset_of!(Present<u8>, payload) as u32;

/// The word that holds the index of a `Res`'s or a sum's variant.
pub const TAG: u32 = offset_of!(Tagged<u8>, tag) as u32;
/// How many words come before the fields of a variant that has a tag.
pub const TAG_WORDS: u32 = size_of::<Tagged<u8>>() as u32;
/// The tags of a `Res`. Generated code tests for `ERR` by testing for a word that is not 0.
pub const OK: i64 = 0;
pub const ERR: i64 = 1;
/// The word that holds the payload of an `ok` or an `err`.
pub const OUTCOME: u32 = offset_of!(Outcome<u8>, payload) as u32;

const _: () = assert!(offset_of!(Outcome<u8>, tag) as u32 == TAG && OUTCOME == TAG_WORDS);

/// The word that holds the address of a closure's code.
pub const CODE: u32 = offset_of!(Closure<u8>, code) as u32;
/// The word that holds the first thing that a closure has captured.
pub const FIRST_CAPTURE: u32 = size_of::<Closure<u8>>() as u32;

/// `ss_new1` to `ss_new6` allocate an object and fill it. A larger one comes from `ss_alloc`.
pub const MAX_FILLED_WORDS: usize = 6;
/// Up to this many words, each size of object is a size class of its own.
pub const EXACT_WORDS: usize = 16;
/// How many size classes the allocator has.
pub const SIZE_CLASSES: usize = 40;

/// The thread-local word that counts the recursive calls under way.
pub const DEPTH_COUNTER: &str = "ss_depth";

macro_rules! layouts {
    ($($(#[$doc:meta])* $name:ident { $($(#[$word_doc:meta])* $word:ident,)* })*) => {$(
        $(#[$doc])*
        #[repr(C)]
        pub struct $name<W> {
            $($(#[$word_doc])* pub $word: W,)*
        }

        impl<W> $name<W> {
            pub fn words(self) -> Vec<W> {
                vec![$(self.$word),*]
            }
        }
    )*};
}

layouts! {
    /// A `Str` or a `StrBuf`.
    Text {
        /// In bytes.
        len,
        data,
        /// How many characters there are, or -1 if they have not been counted.
        characters,
        /// The runtime's own. It is 0 in a literal.
        buffer,
    }

    List {
        len,
        /// It is 0 in a list that is a trie.
        data,
        /// The runtime's own. It is 0 in a literal.
        form,
    }

    /// A `some`. It may lie inside a list or a map.
    Present {
        payload,
    }

    /// A `Res`.
    Outcome {
        /// `OK` or `ERR`.
        tag,
        payload,
    }

    /// A value of a sum in which several variants have fields. Its fields follow.
    Tagged {
        /// The position of its variant in the declaration.
        tag,
    }

    /// A function value. What it has captured follows.
    Closure {
        code,
    }

    /// The impls of a type or of a method. That many entries follow.
    MethodTable {
        count,
    }

    MethodEntry {
        key,
        code,
    }

    /// The descriptor of a type with arguments. Their descriptors follow.
    Descriptor {
        kind,
        argument_count,
        /// The definition of a `Named` type, the clause of a `Refined` one, or the id of an `Effect`.
        extra,
    }

    /// A record, sum or newtype. The addresses of its variants follow.
    Definition {
        shape,
        derives_eq,
        has_refinements,
        name,
        methods,
        variant_count,
    }

    /// A variant of a sum, or the only one of a record or newtype. Its fields follow.
    Variant {
        name,
        /// The position of its name when the names of its sum are sorted.
        rank,
        field_count,
    }

    Field {
        name,
        ty,
        /// The address of a `Clause`, or 0.
        clause,
    }

    /// A `where` clause.
    Clause {
        text,
        code,
        trusts_records,
    }

    /// An arm of a handler.
    Arm {
        operation,
        /// The type argument of a generic effect, or 0.
        instance,
        code,
    }

    /// A test, in the table that `ss_test_main` takes.
    Test {
        package,
        name,
        code,
    }
}
