//! Orders a program's libraries so that each extern gets its symbol from the one that it names.
//!
//! The linker and the loader take a symbol from the first library that defines it.

use crate::front::Extern;
use crate::packages::Package;
use sspur_native::toolchain::{Format, Symbols};
use std::path::PathBuf;

pub(super) struct Linked {
    /// The file to name to the linker, then those that it stands for.
    pub files: Vec<PathBuf>,
    /// The first of them, with links resolved.
    pub real: PathBuf,
    /// Whether it is a part of the C library, which every link ends with.
    pub is_standard: bool,
    /// Whether a `from` asks for it. If not, it is named only where it has to come early.
    pub is_named: bool,
}

#[derive(Clone)]
pub(super) struct Wanted<'a> {
    pub package: &'a Package,
    pub function: &'a Extern,
    /// The place of its library among the linked ones, and the file of it that has the symbol.
    pub library: usize,
    pub definer: PathBuf,
}

/// No order gives this extern its own symbol.
pub(super) struct Conflict<'a> {
    pub wanted: Wanted<'a>,
    pub rival: PathBuf,
}

/// The places of the libraries to name, in order. It is that of `linked` wherever that will do.
pub(super) fn order<'a>(
    linked: &[Linked],
    wanted: &[Wanted<'a>],
    symbols: &mut Symbols,
) -> Result<Vec<usize>, Conflict<'a>> {
    let conflict = |wanted: &Wanted<'a>, rival: &PathBuf| Conflict {
        wanted: wanted.clone(),
        rival: rival.clone(),
    };
    // For each library, the externs whose symbols it would take if it came before theirs.
    let mut shadowed = vec![Vec::new(); linked.len()];
    for each in wanted {
        let own = &linked[each.library];
        for (place, other) in linked.iter().enumerate() {
            let defines = |file: &&PathBuf| symbols.defines(file, &each.function.symbol);
            let Some(rival) = other.files.iter().find(defines) else {
                continue;
            };
            if own.is_standard && other.is_standard
                || rival.canonicalize().ok() == each.definer.canonicalize().ok()
            {
                continue;
            }
            // What is linked into the program itself outranks a shared library wherever it stands.
            let formats = (symbols.format(rival), symbols.format(&each.definer));
            if formats == (Some(Format::Static), Some(Format::Shared)) {
                return Err(conflict(each, rival));
            }
            shadowed[place].push((each, rival));
        }
    }

    let mut waiting: Vec<_> = (0..linked.len()).collect();
    waiting.sort_by_key(|&place| (linked[place].is_standard, !linked[place].is_named));
    let mut order = Vec::new();
    while let Some(&first) = waiting.first() {
        let obstacle = |place: usize| {
            shadowed[place]
                .iter()
                .find(|(each, _)| !order.contains(&each.library))
        };
        let free = waiting.iter().position(|&place| obstacle(place).is_none());
        if let (None, Some((each, rival))) = (free, obstacle(first)) {
            return Err(conflict(each, rival));
        }
        order.push(waiting.remove(free.unwrap_or(0)));
    }
    while order.pop_if(|place| !linked[*place].is_named).is_some() {}
    Ok(order)
}
