//! Writes a unit's IR as C.
//!
//! The text is for the C compiler's speed and not for people: it includes no header, declares
//! only what it uses, and has no nesting, so no limit of the compiler's is ever near. Names from
//! the source appear only inside symbols, which cannot clash with C's own.

mod expression;
mod function;
mod globals;
mod library;
mod literal;
mod names;
mod sites;

pub use library::Library;

use globals::{Declarations, Globals};
use rustc_hash::FxHashSet;
use sspur_ir::code::Export;
use sspur_ir::primitive::{self, Part};
use sspur_ir::{Proofs, Role, Unit};
use sspur_library::abi;
use std::fmt::Write;

const PRELUDE: &str = "\
typedef long W;typedef unsigned long U;typedef struct{W v,s;}R;typedef union{W w;double d;}B;
#define P(x) ((W*)(x))
#define D(x) ((double*)(x))
#define FLOAT(x) ((B){.w=x}).d
#define BITS(x) ((B){.d=x}).w
#define FRAME __asm__(\"\"::\"r\"(__builtin_frame_address(0)))
#ifdef __clang__
#define UNOPTIMISED __attribute__((optnone,noinline))
#else
#define UNOPTIMISED __attribute__((optimize(0),noinline))
#endif
#pragma GCC visibility push(hidden)
";

/// What the functions of a unit need to know of it.
struct UnitFacts<'a> {
    /// The symbols of the functions that the C compiler may inline.
    inlinable: FxHashSet<&'a str>,
    keeps_frames: bool,
}

/// The C for `unit`, without the checks that `proofs` lists. It recurses as deeply as the source nests.
pub fn emit(unit: &Unit, proofs: &Proofs) -> String {
    let mut declarations = Declarations::default();
    let mut definitions = String::new();
    let parts = primitive::expand(unit, proofs);
    let inlinable = parts.iter().filter(|part| part.is_worth_inlining);
    let facts = UnitFacts {
        inlinable: inlinable.map(|part| part.code.symbol.as_str()).collect(),
        keeps_frames: unit.keeps_frames,
    };
    for part in &parts {
        // Gcc inlines such a copy whatever its size, which is exponential where calls form diamonds.
        let (open, close) = match part.role {
            Role::Copy => ("#ifdef __clang__\n", "#endif\n"),
            Role::Member => ("", ""),
        };
        definitions += open;
        define(part, &facts, &mut declarations, &mut definitions);
        definitions += close;
    }
    // The prelude is a fixed text, so counting it would show how units were grouped and not the work.
    sspur_counters::count!("emit.bytes", declarations.text.len() + definitions.len());
    [PRELUDE, sites::MACROS, &declarations.text, &definitions].concat()
}

fn define(part: &Part, unit: &UnitFacts, declarations: &mut Declarations, out: &mut String) {
    let code = &part.code;
    let mut globals = Globals::new(code, declarations);
    let symbol = &code.symbol;
    match &code.export {
        Export::Function(id) | Export::Once(id) => {
            globals.local_function(*id);
        }
        Export::Main(id) => {
            globals.local_function(*id);
            let _ = writeln!(
                out,
                "int main(int count,char**words){{return {symbol}(count,(W)words);}}"
            );
        }
        Export::Data(words) => {
            let words = globals.elements(words);
            let _ = writeln!(out, "const W {symbol}[]={{{words}}};");
        }
    }
    let origin = abi::sites::origin(symbol);
    let _ = writeln!(out, "#undef H\n#define H {origin:#x}");
    while let Some(id) = globals.next_undefined() {
        function::define(part, unit, id, &mut globals, out);
    }
    globals.finish();
}
