//! Holds every exported function to its signature in `sspur_library::abi`, at compile time.
//!
//! `build.rs` writes one check for each signature. It fails if the function is missing, has another
//! number of parameters or another way to return, or has a Rust type that does not fit its word.

use std::ffi::c_char;
use std::sync::atomic::AtomicI64;

use sspur_library::abi::Kind;

use crate::collections::{bits::*, flat_map::*, md_span::*};
use crate::collections::{compare::*, heap::*, list::bytes::*, list::*, map::*, sort::*, view::*};
use crate::control::{handlers::*, tasks::*, traits::*};
use crate::formats::csv::*;
use crate::formats::{encodings::*, json::*};
use crate::machine::trap::*;
use crate::system::{children::*, compression::*, crypto::*, data_files::*};
use crate::system::{db::*, http::*};
use crate::system::{
    entry::*, ffi::*, file::*, harness::*, host::*, output::*, paths::*, process::*,
};
use crate::text::locale::*;
use crate::text::{methods::*, positions::*, regex::*, specifier::*, template::*};
use crate::values::{complex::*, time::zone::*};
use crate::values::{exact::*, guess::*, numbers::*, random::*, time::*, *};

/// The variants of `abi::Word`, as types.
mod word {
    pub struct Of<const KIND: u8>;
    pub struct Any;
    pub struct Type;
    pub struct State;
    pub struct Address;
}

use word::Of;

/// The Rust type can stand for such a word as a parameter or a result.
#[diagnostic::on_unimplemented(message = "`abi` declares a `{Word}` here, and `{Self}` is not one")]
trait Passes<Word> {}

/// A bare word claims nothing, so it fits anywhere.
impl<Word> Passes<Word> for W {}

impl<T> Passes<word::Address> for *const T {}
impl<T> Passes<word::Address> for *mut T {}

macro_rules! passes {
    ($($rust:ty: $($word:ty),+;)*) => {$($(impl Passes<$word> for $rust {})+)*};
}

macro_rules! values_of {
    ($($rust:ty: $($kind:ident),+;)*) => {passes!($($rust: $(Of<{ Kind::$kind as u8 }>),+;)*);};
}

values_of! {
    usize: Int;
    F64: F64;
    Str: Str, StrBuf, Regex, Secret;
    Big: BigInt;
    Dec: Dec;
    Ratio: Ratio;
    Bytes: Bytes, Secret;
    Bits: Bits;
    &Complex: Named;
    &FlatMap: Named;
    &MdSpan: Named;
    &Zone: Named;
    &Locale: Named;
    &Proc: Named;
    List: List;
    Map: Map, HashMap, Set, HashSet;
    Heap: Heap;
    Closure: Function;
    Option<Closure>: Function;
    &Rng: Rng;
    &Stage: View;
    &Guess: Guess;
    &File: File;
    &AtomicI64: Atomic;
    &Channel: Chan;
    Db: Db;
    &Request: Named;
    &mut Request: Named;
    &Response: Named;
    &Server: Named;
}

passes! {
    Type: word::Type;
    Option<Type>: word::Type;
    &mut Ownership: word::State;
    Option<&mut *mut c_char>: word::Address;
    &Frame: word::Address;
    MethodTable: word::Address;
    Main: word::Address;
    unsafe extern "C" fn(W) -> R: word::Address;
    unsafe extern "C" fn(*const W) -> W: word::Address;
}

include!(concat!(env!("OUT_DIR"), "/checks.rs"));
