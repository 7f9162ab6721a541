//! All that is particular to x86-64.

use crate::Error;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use object::{Architecture, Endianness, elf};

/// Whether this generator can make code for the machine that it was built for.
pub const IS_SUPPORTED: bool = cfg!(target_arch = "x86_64");

pub(crate) const ARCHITECTURE: Architecture = Architecture::X86_64;
pub(crate) const BYTE_ORDER: Endianness = Endianness::Little;
pub(crate) const FUNCTION_ALIGNMENT: u64 = 16;
/// The relocation for an address in data.
pub(crate) const ABSOLUTE: u32 = elf::R_X86_64_64;
/// The relocation for a distance of 32 bits.
pub(crate) const RELATIVE: u32 = elf::R_X86_64_PC32;
/// The function that Cranelift calls for the address of a thread-local. Linkers replace the call.
pub(crate) const THREAD_LOCAL_ADDRESS: &str = "__tls_get_addr";

const SETTINGS: &[(&str, &str)] = &[
    // The optimiser costs 40% more time, and finds next to nothing in code that is full of checks.
    ("opt_level", "none"),
    // The other allocator never shares spill slots, so a million nested calls would not fit.
    ("regalloc_algorithm", "backtracking"),
    // Every symbol is hidden or called through the PLT, so addresses relative to the code serve a
    // shared library too. `is_pic` would send each through the GOT.
    ("is_pic", "false"),
    ("tls_model", "elf_gd"),
    // No frame may step over the guard below the stack.
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
    ("probestack_size_log2", "16"),
    (
        "enable_verifier",
        if cfg!(debug_assertions) {
            "true"
        } else {
            "false"
        },
    ),
];

/// The baseline instruction set. Using the features of this machine would make keys lie.
pub(crate) fn isa() -> Result<OwnedTargetIsa, Error> {
    let failed = |cause: &dyn std::fmt::Display| Error::Target(cause.to_string());
    let mut flags = settings::builder();
    for (name, value) in SETTINGS {
        flags.set(name, value).map_err(|error| failed(&error))?;
    }
    isa::lookup_by_name("x86_64-unknown-linux-gnu")
        .map_err(|error| failed(&error))?
        .finish(settings::Flags::new(flags))
        .map_err(|error| failed(&error))
}

/// The ELF relocation for one of Cranelift's, which uses the same for calls and addresses.
pub(crate) fn relocation(kind: Reloc, is_to_code: bool) -> Option<u32> {
    match kind {
        Reloc::X86CallPCRel4 | Reloc::X86CallPLTRel4 if is_to_code => Some(elf::R_X86_64_PLT32),
        Reloc::X86CallPCRel4 | Reloc::X86PCRel4 => Some(RELATIVE),
        Reloc::ElfX86_64TlsGd => Some(elf::R_X86_64_TLSGD),
        _ => None,
    }
}
