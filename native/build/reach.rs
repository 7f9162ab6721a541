//! Finds the core's exports that lead to a part, by following relocations as a linker does.

use crate::Result;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex};
use std::collections::{HashMap, HashSet};

/// Which sections of the core refer to what.
#[derive(Default)]
pub struct Uses<'a> {
    users: HashMap<SectionIndex, Vec<SectionIndex>>,
    /// Each use of an undefined symbol, with the section that it is in.
    imports: Vec<(&'a str, SectionIndex)>,
    exports: Vec<(&'a str, SectionIndex)>,
}

impl<'a> Uses<'a> {
    pub fn of(object: &'a [u8]) -> Result<Uses<'a>> {
        let file: ElfFile64 = ElfFile64::parse(object)?;
        let mut uses = Uses::default();
        for section in file.sections() {
            // The unwinding tables refer to every function, and keep none alive.
            if section.name()? == ".eh_frame" {
                continue;
            }
            for (_, relocation) in section.relocations() {
                let RelocationTarget::Symbol(target) = relocation.target() else {
                    continue;
                };
                let target = file.symbol_by_index(target)?;
                match target.section_index() {
                    Some(used) => uses.users.entry(used).or_default().push(section.index()),
                    None => uses.imports.push((target.name()?, section.index())),
                }
            }
        }
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            if let Some(section) = symbol.section_index() {
                uses.exports.push((symbol.name()?, section));
            }
        }
        Ok(uses)
    }

    /// The exports from which an import that starts with `prefix` can be reached, sorted.
    pub fn exports_that_reach(&self, prefix: &str) -> Vec<&'a str> {
        let imports = self.imports.iter().filter(|it| it.0.starts_with(prefix));
        let mut pending: Vec<_> = imports.map(|it| it.1).collect();
        let mut reaching = HashSet::new();
        while let Some(section) = pending.pop() {
            if reaching.insert(section) {
                pending.extend(self.users.get(&section).into_iter().flatten());
            }
        }
        let exports = self.exports.iter().filter(|it| reaching.contains(&it.1));
        let mut names: Vec<_> = exports.map(|it| it.0).collect();
        names.sort_unstable();
        names
    }
}
