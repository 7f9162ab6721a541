//! What lets a trap say where it happened: the sites of a function's calls, and the table of lines.

use cranelift_codegen::CompiledCode;
use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, FileFlags, SectionFlags, SectionKind, elf};
use sspur_ir::code::Site;
use sspur_library::abi::sites::LINES_SECTION;

/// One record of the section of sites for each origin in `code`. Each starts with room for the
/// function's address. The source location of a call is its place in `sites`.
pub(crate) fn records(code: &CompiledCode, sites: &[Site]) -> Vec<Vec<u8>> {
    let ranges = code.buffer.get_srclocs_sorted();
    let located = code.buffer.call_sites().filter_map(|call| {
        let range = ranges.get(ranges.partition_point(|it| it.end < call.ret_addr))?;
        let site = sites.get(range.loc.bits() as usize)?;
        (range.start < call.ret_addr).then_some((site.origin, call.ret_addr, site.number))
    });
    let mut calls: Vec<_> = located.collect();
    calls.sort_unstable();
    let record = |calls: &[(u64, u32, u32)]| {
        let mut bytes = [0, calls[0].0].map(u64::to_ne_bytes).concat();
        bytes.extend((calls.len() as u32).to_ne_bytes());
        for (_, offset, number) in calls {
            bytes.extend(offset.to_ne_bytes());
            bytes.extend(number.to_ne_bytes());
        }
        bytes
    };
    calls.chunk_by(|a, b| a.0 == b.0).map(record).collect()
}

/// An object that holds only `table`, as the program's table of lines. `None` on a processor for
/// which we cannot write one.
pub fn lines_object(table: Vec<u8>) -> Option<Vec<u8>> {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => Architecture::X86_64,
        "aarch64" => Architecture::Aarch64,
        _ => return None,
    };
    let mut file = Object::new(BinaryFormat::Elf, architecture, Endianness::default());
    let lines = file.add_section(Vec::new(), LINES_SECTION.into(), SectionKind::Debug);
    file.set_section_data(lines, table, 1);
    // GNU ld would drop the section, as nothing else of its object is used. It heeds this flag
    // only in a file for the GNU ABI.
    file.section_mut(lines).flags = SectionFlags::Elf {
        sh_flags: elf::SHF_GNU_RETAIN.into(),
    };
    file.flags = FileFlags::Elf {
        os_abi: elf::ELFOSABI_GNU,
        abi_version: 0,
        e_flags: 0,
    };
    let no_executable_stack = SectionKind::Elf(elf::SHT_PROGBITS);
    file.add_section(Vec::new(), ".note.GNU-stack".into(), no_executable_stack);
    file.write().ok()
}
