//! Names the functions on the stack, as a trap does under `SSPUR_BACKTRACE=1`.

use std::ffi::{CStr, c_int, c_void};
use std::fmt::Write;
use std::ops::Range;

use libc::{Elf64_Ehdr, Elf64_Shdr, Elf64_Sym};

/// How many of the innermost frames are looked at.
const MOST_FRAMES: usize = 256;
const SECTION_OF_SYMBOLS: u32 = 2;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        frames: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> u64;
}

/// Whether the user has turned on this switch in the environment.
pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// The addresses and name of each SSPUR function, in the order of their addresses.
pub struct Functions(Vec<(Range<u64>, String)>);

impl Functions {
    pub fn of_this_program() -> Functions {
        let program = std::fs::read("/proc/self/exe").unwrap_or_default();
        let symbols = functions(&program).unwrap_or_default().into_iter();
        let named = symbols.filter_map(|(code, symbol)| Some((code, source_name(symbol)?)));
        let mut named: Vec<_> = named.filter(|(code, _)| !code.is_empty()).collect();
        named.sort_by_key(|(code, _)| code.start);
        Functions(named)
    }

    fn returned_to(&self, address: u64) -> Option<&str> {
        // A call that never returns may be the last instruction of its function.
        let call = address.wrapping_sub(1);
        let after = self.0.partition_point(|(code, _)| code.start <= call);
        let (code, name) = self.0[..after].last()?;
        code.contains(&call).then_some(name)
    }

    /// The one that has called the runtime.
    pub fn innermost(&self) -> Option<&str> {
        let mut found = None;
        each_return_address(&mut |address| {
            found = self.returned_to(address);
            found.is_some()
        });
        found
    }
}

/// A line `  in NAME` per function on the stack, innermost first. Empty unless the user asked.
pub fn capture() -> String {
    if !is_set("SSPUR_BACKTRACE") {
        return String::new();
    }
    let functions = Functions::of_this_program();
    let mut frames = Vec::new();
    each_return_address(&mut |address| {
        frames.push(address);
        frames.len() == MOST_FRAMES
    });
    let names: Vec<&str> = frames
        .iter()
        .filter_map(|address| functions.returned_to(*address))
        .collect();
    let mut lines = String::new();
    for calls in names.chunk_by(|a, b| a == b) {
        let repeated = if calls.len() > 1 {
            " (recursively)"
        } else {
            ""
        };
        let _ = write!(lines, "\n  in {}{repeated}", calls[0]);
    }
    if frames.len() == MOST_FRAMES {
        lines.push_str("\n  ...");
    }
    lines
}

/// Walks the stack outwards, until `is_last` says to stop.
fn each_return_address(mut is_last: &mut dyn FnMut(u64) -> bool) {
    unsafe extern "C" fn visit(frame: *mut c_void, is_last: *mut c_void) -> c_int {
        // SAFETY: this is the function below.
        let is_last = unsafe { &mut *is_last.cast::<&mut dyn FnMut(u64) -> bool>() };
        // SAFETY: the unwinder passes a valid frame.
        c_int::from(is_last(unsafe { _Unwind_GetIP(frame) }))
    }
    // SAFETY: the unwinder only hands the function on to `visit`.
    unsafe { _Unwind_Backtrace(visit, (&raw mut is_last).cast()) };
}

/// `S_shop__total$2` is a part of `shop.total`. The root package is left out, as in a trap.
fn source_name(symbol: &str) -> Option<String> {
    let (package, rest) = symbol.strip_prefix("S_")?.split_once("__")?;
    let name = rest.split(['$', '.']).next()?;
    Some(match super::is_root_package(package) {
        true => name.to_string(),
        false => format!("{package}.{name}"),
    })
}

/// A record of an ELF file.
///
/// # Safety
/// Any bytes are a valid value of the type.
unsafe trait Record {}

// SAFETY: all its fields are integers.
unsafe impl Record for Elf64_Ehdr {}
// SAFETY: all its fields are integers.
unsafe impl Record for Elf64_Shdr {}
// SAFETY: all its fields are integers.
unsafe impl Record for Elf64_Sym {}

/// Entry `index` of a table of ELF records.
fn record<T: Record>(file: &[u8], table: u64, index: usize) -> Option<T> {
    let bytes = file
        .get(table as usize + index * size_of::<T>()..)?
        .get(..size_of::<T>())?;
    // SAFETY: there are enough bytes, and any bytes are a valid `Record`.
    Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}

/// The addresses and symbol of each SSPUR function in the running program's file.
fn functions(file: &[u8]) -> Option<Vec<(Range<u64>, &str)>> {
    let header: Elf64_Ehdr = record(file, 0, 0)?;
    // SAFETY: this call has no precondition.
    let loaded_at = unsafe { libc::getauxval(libc::AT_ENTRY) }.wrapping_sub(header.e_entry);
    let section = |index: usize| record::<Elf64_Shdr>(file, header.e_shoff, index);
    let symbols = (0..header.e_shnum.into())
        .filter_map(section)
        .find(|it| it.sh_type == SECTION_OF_SYMBOLS)?;
    let names = file.get(section(symbols.sh_link as usize)?.sh_offset as usize..)?;
    let function = |index| {
        let symbol: Elf64_Sym = record(file, symbols.sh_offset, index)?;
        let name = CStr::from_bytes_until_nul(names.get(symbol.st_name as usize..)?)
            .ok()?
            .to_str()
            .ok()?;
        let start = loaded_at.wrapping_add(symbol.st_value);
        name.starts_with("S_")
            .then(|| (start..start + symbol.st_size, name))
    };
    Some(
        (0..symbols.sh_size as usize / size_of::<Elf64_Sym>())
            .filter_map(function)
            .collect(),
    )
}
