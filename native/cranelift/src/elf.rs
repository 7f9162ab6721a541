//! The object file: symbols, sections, relocations and the unwind table.
//!
//! Each function has a section `.text.SYMBOL`, so that the link can drop it or order it.

use crate::{Error, sites, x86_64};
use cranelift_codegen::gimli::{self, write::EndianVec, write::RelocateWriter};
use cranelift_codegen::ir::{ExternalName, Function, LibCall};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use cranelift_codegen::{Context, FinalizedRelocTarget};
use object::write::{self, Relocation, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{BinaryFormat, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use sspur_ir::code::Site;
use sspur_library::abi::sites::SITES_SECTION;

pub(crate) const WORD_BYTES: u32 = 8;

/// A symbol's place in [`Object::symbols`]. Cranelift knows it by this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub symbol: Symbol,
    pub offset: i64,
}

impl From<Symbol> for Address {
    fn from(symbol: Symbol) -> Address {
        Address { symbol, offset: 0 }
    }
}

/// A word of static data.
pub(crate) enum Word {
    Bits(i64),
    Address(Address),
}

/// Who else may see a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Visibility {
    Local,
    /// The other objects of the program or library.
    Hidden,
    /// Shared libraries too.
    Default,
}

pub(crate) struct Object {
    file: write::Object<'static>,
    symbols: Vec<SymbolId>,
    by_name: FxHashMap<SmolStr, Symbol>,
    frames: gimli::write::FrameTable,
    common_frame: gimli::write::CieId,
    sites: Option<SectionId>,
}

/// A section of constants.
#[derive(Clone, Copy)]
pub(crate) struct Constants {
    section: SectionId,
    start: Symbol,
}

impl Object {
    pub fn new(isa: &dyn TargetIsa) -> Result<Object, Error> {
        let mut common = isa
            .create_systemv_cie()
            .ok_or_else(|| Error::Target("it has no unwind information".into()))?;
        // Absolute addresses would have to be patched when the program loads.
        common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        let mut frames = gimli::write::FrameTable::default();
        Ok(Object {
            file: write::Object::new(BinaryFormat::Elf, x86_64::ARCHITECTURE, x86_64::BYTE_ORDER),
            symbols: Vec::new(),
            by_name: FxHashMap::default(),
            common_frame: frames.add_cie(common),
            frames,
            sites: None,
        })
    }

    /// The symbol of that name, which is undefined until something defines it.
    pub fn symbol(&mut self, name: &str, kind: SymbolKind, visibility: Visibility) -> Symbol {
        if let Some(symbol) = self.by_name.get(name) {
            return *symbol;
        }
        let id = self.file.add_symbol(write::Symbol {
            name: name.into(),
            value: 0,
            size: 0,
            kind,
            scope: match visibility {
                Visibility::Local => SymbolScope::Compilation,
                Visibility::Hidden => SymbolScope::Linkage,
                Visibility::Default => SymbolScope::Dynamic,
            },
            weak: false,
            section: SymbolSection::Undefined,
            flags: SymbolFlags::None,
        });
        let symbol = self.number(id);
        self.by_name.insert(name.into(), symbol);
        symbol
    }

    pub fn name(&self, symbol: Symbol) -> SmolStr {
        self.file
            .symbol(self.id(symbol))
            .name()
            .unwrap_or_default()
            .into()
    }

    fn number(&mut self, id: SymbolId) -> Symbol {
        self.symbols.push(id);
        Symbol(self.symbols.len() as u32 - 1)
    }

    fn id(&self, symbol: Symbol) -> SymbolId {
        self.symbols[symbol.0 as usize]
    }

    fn section(&mut self, prefix: &str, name: &str, kind: SectionKind) -> SectionId {
        let name = [prefix, name].concat().into_bytes();
        self.file.add_section(Vec::new(), name, kind)
    }

    fn relocate(
        &mut self,
        section: SectionId,
        at: u64,
        to: Address,
        r_type: u32,
    ) -> Result<(), Error> {
        let relocation = Relocation {
            offset: at,
            symbol: self.id(to.symbol),
            addend: to.offset,
            flags: RelocationFlags::Elf { r_type },
        };
        Ok(self.file.add_relocation(section, relocation)?)
    }

    /// A section for the constants of the definition `owner`.
    pub fn constants(&mut self, owner: &str) -> Constants {
        let kind = SectionKind::ReadOnlyDataWithRel;
        let section = self.section(".data.rel.ro.", owner, kind);
        let start = self.file.section_symbol(section);
        Constants {
            section,
            start: self.number(start),
        }
    }

    /// Adds `bytes`, and a zero after them as C does.
    pub fn add_bytes(&mut self, to: Constants, bytes: &[u8]) -> Address {
        let offset = self.file.append_section_data(to.section, bytes, 1);
        self.file.append_section_data(to.section, &[0], 1);
        Address {
            symbol: to.start,
            offset: offset as i64,
        }
    }

    pub fn add_words(&mut self, to: Constants, words: &[Word]) -> Result<Address, Error> {
        let bits = |word: &Word| match word {
            Word::Bits(bits) => bits.to_ne_bytes(),
            Word::Address(_) => [0; WORD_BYTES as usize],
        };
        let bytes: Vec<u8> = words.iter().flat_map(bits).collect();
        let start = self
            .file
            .append_section_data(to.section, &bytes, WORD_BYTES.into());
        for (at, word) in (start..).step_by(WORD_BYTES as usize).zip(words) {
            if let Word::Address(address) = word {
                self.relocate(to.section, at, *address, x86_64::ABSOLUTE)?;
            }
        }
        Ok(Address {
            symbol: to.start,
            offset: start as i64,
        })
    }

    pub fn define_words(
        &mut self,
        symbol: Symbol,
        to: Constants,
        words: &[Word],
    ) -> Result<(), Error> {
        let start = self.add_words(to, words)?.offset as u64;
        let size = words.len() as u64 * u64::from(WORD_BYTES);
        self.file
            .set_symbol_data(self.id(symbol), to.section, start, size);
        Ok(())
    }

    /// A writable word, zero at first.
    pub fn add_flag(&mut self) -> Address {
        let section = self.file.section_id(StandardSection::UninitializedData);
        let offset = self
            .file
            .append_section_bss(section, WORD_BYTES.into(), WORD_BYTES.into());
        let start = self.file.section_symbol(section);
        Address {
            symbol: self.number(start),
            offset: offset as i64,
        }
    }

    /// Compiles the function in `context`, as `symbol`. Its source locations are places in `sites`.
    pub fn define_function(
        &mut self,
        symbol: Symbol,
        context: &mut Context,
        sites: &[Site],
        isa: &dyn TargetIsa,
    ) -> Result<(), Error> {
        let id = self.id(symbol);
        let name = self.name(symbol);
        let failed = |cause: &dyn std::fmt::Debug| Error::Function {
            symbol: name.to_string(),
            cause: format!("{cause:?}"),
        };
        sspur_counters::count!("codegen.block_parameters", block_parameters(&context.func));
        let outcome = context.compile(isa, &mut Default::default());
        outcome.map_err(|error| failed(&error.inner))?;
        let code = context.compiled_code().ok_or_else(|| failed(&"no code"))?;

        let section = self.section(".text.", &name, SectionKind::Text);
        let alignment = x86_64::FUNCTION_ALIGNMENT.max(code.buffer.alignment.into());
        self.file
            .add_symbol_data(id, section, code.code_buffer(), alignment);
        for reloc in code.buffer.relocs() {
            let target = match &reloc.target {
                FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                    Symbol(context.func.params.user_named_funcs()[*name].index)
                }
                FinalizedRelocTarget::ExternalName(ExternalName::LibCall(
                    LibCall::ElfTlsGetAddr,
                )) => self.symbol(
                    x86_64::THREAD_LOCAL_ADDRESS,
                    SymbolKind::Text,
                    Visibility::Default,
                ),
                other => return Err(failed(other)),
            };
            let is_to_code = self.file.symbol(self.id(target)).kind == SymbolKind::Text;
            let r_type = x86_64::relocation(reloc.kind, is_to_code).ok_or_else(|| failed(reloc))?;
            let target = Address {
                symbol: target,
                offset: reloc.addend,
            };
            self.relocate(section, reloc.offset.into(), target, r_type)?;
        }

        for record in sites::records(code, sites) {
            let add = || {
                self.file
                    .add_section(Vec::new(), SITES_SECTION.into(), SectionKind::Debug)
            };
            let marks = *self.sites.get_or_insert_with(add);
            let at = self.file.append_section_data(marks, &record, 1);
            self.relocate(marks, at, symbol.into(), x86_64::ABSOLUTE)?;
        }

        let unwinding = code
            .create_unwind_info(isa)
            .map_err(|error| failed(&error))?;
        if let Some(UnwindInfo::SystemV(unwinding)) = unwinding {
            let start = self.file.section_symbol(section);
            let start = gimli::write::Address::Symbol {
                symbol: self.number(start).0 as usize,
                addend: 0,
            };
            self.frames
                .add_fde(self.common_frame, unwinding.to_fde(start));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>, Error> {
        if self.frames.fde_count() > 0 {
            self.add_unwind_table()?;
        }
        // Without this note, linkers make the stack executable.
        self.section(
            ".note.GNU-stack",
            "",
            SectionKind::Elf(object::elf::SHT_PROGBITS),
        );
        Ok(self.file.write()?)
    }

    fn add_unwind_table(&mut self) -> Result<(), Error> {
        let mut table = gimli::write::EhFrame(UnwindTable {
            bytes: EndianVec::new(gimli::NativeEndian::default()),
            relocations: Vec::new(),
        });
        self.frames.write_eh_frame(&mut table)?;
        let UnwindTable { bytes, relocations } = table.0;
        let section = self.section(".eh_frame", "", SectionKind::ReadOnlyData);
        self.file
            .set_section_data(section, bytes.into_vec(), WORD_BYTES.into());
        for relocation in relocations {
            if let gimli::write::RelocationTarget::Symbol(symbol) = relocation.target {
                let function = Symbol(symbol as u32).into();
                self.relocate(
                    section,
                    relocation.offset as u64,
                    function,
                    x86_64::RELATIVE,
                )?;
            }
        }
        Ok(())
    }
}

/// How many block parameters building SSA form made, those that it removed again included. This is
/// the work that many live variables would make quadratic.
fn block_parameters(function: &Function) -> usize {
    let instructions = function
        .layout
        .blocks()
        .flat_map(|block| function.layout.block_insts(block));
    let results = instructions.map(|instruction| function.dfg.inst_results(instruction).len());
    function.dfg.num_values() - results.sum::<usize>()
}

struct UnwindTable {
    bytes: EndianVec<gimli::NativeEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for UnwindTable {
    type Writer = EndianVec<gimli::NativeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}
