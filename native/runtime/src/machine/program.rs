//! Reads the running program's own file: its sections, and the addresses of its functions.

use std::ffi::CStr;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::LazyLock;

use libc::{Elf64_Ehdr, Elf64_Shdr, Elf64_Sym};

static FILE: LazyLock<&[u8]> = LazyLock::new(|| map().unwrap_or_default());
static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| functions().unwrap_or_default());

/// Code that was generated from SSPUR.
pub struct Function {
    pub code: Range<u64>,
    pub symbol: &'static str,
}

impl Function {
    /// The function that holds the call which returns to `address`.
    pub fn returned_to(address: u64) -> Option<&'static Function> {
        // A call that never returns may be the last instruction of its function.
        let call = address.wrapping_sub(1);
        let after = FUNCTIONS.partition_point(|it| it.code.start <= call);
        let function = FUNCTIONS[..after].last()?;
        function.code.contains(&call).then_some(function)
    }
}

/// The contents of the section of that name.
pub fn section(name: &str) -> Option<&'static [u8]> {
    let header: Elf64_Ehdr = record(&FILE, 0)?;
    let sections = FILE.get(header.e_shoff as usize..)?;
    let contents = |it: Elf64_Shdr| {
        FILE.get(it.sh_offset as usize..)?
            .get(..it.sh_size as usize)
    };
    let names = contents(record(sections, header.e_shstrndx.into())?)?;
    let mut all = (0..header.e_shnum.into()).filter_map(|index| record(sections, index));
    contents(all.find(|it: &Elf64_Shdr| string(names, it.sh_name) == Some(name))?)
}

/// What to add to an address in the file, to get the one in memory.
pub fn load_bias() -> u64 {
    let entry = record(&FILE, 0).map_or(0, |header: Elf64_Ehdr| header.e_entry);
    // SAFETY: this call has no precondition.
    unsafe { libc::getauxval(libc::AT_ENTRY) }.wrapping_sub(entry)
}

fn map() -> Option<&'static [u8]> {
    let file = std::fs::File::open("/proc/self/exe").ok()?;
    let (size, anywhere) = (file.metadata().ok()?.len() as usize, std::ptr::null_mut());
    let (access, flags) = (libc::PROT_READ, libc::MAP_PRIVATE);
    // SAFETY: the mapping is new and is never removed, and nothing can write to a running program.
    unsafe {
        let start = libc::mmap(anywhere, size, access, flags, file.as_raw_fd(), 0);
        (start != libc::MAP_FAILED).then(|| std::slice::from_raw_parts(start.cast(), size))
    }
}

/// In the order of their addresses.
fn functions() -> Option<Vec<Function>> {
    let (symbols, names, bias) = (section(".symtab")?, section(".strtab")?, load_bias());
    let function = |index| {
        let entry: Elf64_Sym = record(symbols, index)?;
        let (symbol, start) = (
            string(names, entry.st_name)?,
            bias.wrapping_add(entry.st_value),
        );
        let code = start..start + entry.st_size;
        (symbol.starts_with("S_") && !code.is_empty()).then_some(Function { code, symbol })
    };
    let count = symbols.len() / size_of::<Elf64_Sym>();
    let mut functions: Vec<_> = (0..count).filter_map(function).collect();
    functions.sort_unstable_by_key(|it| it.code.start);
    Some(functions)
}

fn string(table: &[u8], offset: u32) -> Option<&str> {
    let text = CStr::from_bytes_until_nul(table.get(offset as usize..)?);
    text.ok()?.to_str().ok()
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

fn record<T: Record>(table: &[u8], index: usize) -> Option<T> {
    let bytes = table.get(index * size_of::<T>()..)?.get(..size_of::<T>())?;
    // SAFETY: there are enough bytes, and any bytes are a valid `Record`.
    Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}
