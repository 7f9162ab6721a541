//! Reads the functions of an ELF program.

use crate::{Error, Function, List};
use object::{Object, ObjectSymbol, SymbolKind};
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use wildmatch::WildMatch;

pub(crate) struct Symbols {
    pub entry: u64,
    /// Identical functions may have been merged, so an address can have several symbols.
    pub functions: BTreeMap<u64, Vec<String>>,
}

impl Symbols {
    pub fn read(path: &Path) -> Result<Symbols, Error> {
        let bytes = std::fs::read(path).map_err(|error| Error::Read(path.into(), error))?;
        let file = object::File::parse(&*bytes)
            .map_err(|error| Error::NotElf(path.into(), error.to_string()))?;
        let mut functions = BTreeMap::<_, Vec<_>>::new();
        for symbol in file
            .symbols()
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.section_index().is_some())
        {
            functions
                .entry(symbol.address())
                .or_default()
                .extend(symbol.name().map(String::from));
        }
        if functions.is_empty() {
            return Err(Error::Stripped(path.into()));
        }
        Ok(Symbols {
            entry: file.entry(),
            functions,
        })
    }
}

/// The functions of `list` that `binary` no longer has.
pub fn unmatched<'a>(list: &'a List, binary: &Path) -> Result<Vec<&'a Function>, Error> {
    let functions = Symbols::read(binary)?.functions;
    let symbols = || functions.values().flatten();
    let recorded: HashSet<_> = symbols()
        .map(|symbol| Function::of_symbol(symbol).pattern)
        .collect();
    // A pattern that recording would write is found at once. Others are tried as the linker tries them.
    let matches = |pattern: &str| {
        recorded.contains(pattern)
            || pattern.contains(['*', '?']) && {
                let pattern = WildMatch::new(pattern);
                symbols().any(|symbol| pattern.matches(symbol))
            }
    };
    let functions = list.functions().iter();
    Ok(functions
        .filter(|function| !matches(&function.pattern))
        .collect())
}
