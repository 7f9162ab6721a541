//! Turns the signatures of `sspur_library::abi` into checks of the runtime's definitions, and
//! compiles its one C file.

#[path = "build/definitions.rs"]
mod definitions;

use std::path::PathBuf;
use std::{env, fs, io};

use sspur_library::abi::layout::{DEPTH_COUNTER, EXACT_WORDS, MAX_FILLED_WORDS, SIZE_CLASSES};
use sspur_library::abi::{RESUME, Returns, Signature, Word, signatures};

const C_FILE: &str = "src/machine/machine.c";

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    let is_in_c = |it: &Signature| {
        matches!(&*it.symbol, "ss_alloc" | "ss_perform") || it.symbol.starts_with("ss_new")
    };
    let (in_c, in_rust): (Vec<_>, Vec<_>) = signatures().into_iter().partition(is_in_c);
    fs::write(out.join("definitions.rs"), definitions::rust())?;
    fs::write(out.join("abi.h"), c_header(&in_c))?;
    fs::write(
        out.join("checks.rs"),
        in_rust.iter().map(rust_check).collect::<String>(),
    )?;

    println!("cargo::rerun-if-changed={C_FILE}");
    cc::Build::new()
        .file(C_FILE)
        .include(&out)
        // The checked longjmp refuses to leave the stack on which an overflow is handled.
        // The allocator's fast paths are too short to pay for a frame.
        .flag_if_supported("-momit-leaf-frame-pointer")
        .flag("-U_FORTIFY_SOURCE")
        .compile("machine");
    Ok(())
}

/// With these prototypes in sight, the C compiler refuses a definition that differs.
fn c_header(functions: &[Signature]) -> String {
    let prototypes = functions.iter().map(|function| {
        let params = vec!["W"; function.params.len()].join(", ");
        let result = if matches!(function.returns, Returns::Status) {
            'R'
        } else {
            'W'
        };
        format!("{result} {}({params});\n", function.symbol)
    });
    format!(
        "#include <stdint.h>\ntypedef int64_t W;\ntypedef struct {{ W value, status; }} R;\n\
         #define RESUME {RESUME}\n#define DEPTH_COUNTER {DEPTH_COUNTER}\n\
         enum {{ EXACT_WORDS = {EXACT_WORDS}, CLASSES = {SIZE_CLASSES}, MAX_FILLED_WORDS = {MAX_FILLED_WORDS} }};\n{}",
        prototypes.collect::<String>()
    )
}

/// A constant that compiles only if the function has this signature. `src/exports.rs` includes it.
fn rust_check(function: &Signature) -> String {
    let bound = |name: &str, word: Word| match word {
        Word::Of(kind) => format!("{name}: Passes<Of<{{ Kind::{kind:?} as u8 }}>>,"),
        other => format!("{name}: Passes<word::{other:?}>,"),
    };
    let names: Vec<_> = (0..function.params.len())
        .map(|n| format!("P{n}"))
        .collect();
    let params = names.iter().zip(&function.params);
    let mut bounds: String = params.map(|(name, &word)| bound(name, word)).collect();
    let result = match function.returns {
        Returns::Word(word) => {
            bounds += &bound("T", word);
            "T"
        }
        Returns::Status => "R",
        Returns::Never => "!",
    };
    format!(
        "const _: () = {{ const fn check<{bounds}>(_: unsafe extern \"C\" fn({}) -> {result}) {{}} check({}) }};\n",
        names.join(", "),
        function.symbol
    )
}
