//! Turns a return address into a place in the source: through the objects' marks to a site, and
//! through the linked table to that site's line.

use std::sync::LazyLock;

use sspur_library::abi::sites::{self, BEFORE_CALL, LINES_SECTION, SITES_SECTION};

use super::program::{self, Function};

static LINES: LazyLock<Option<Lines>> = LazyLock::new(Lines::read);

pub struct Lines {
    definitions: Vec<Definition>,
    /// In the order of their addresses.
    marks: Vec<Mark>,
}

struct Definition {
    origin: u64,
    file: &'static str,
    symbol: &'static str,
    /// `LINE:NAME` for each function. One that the user did not write has no name.
    functions: &'static str,
    /// `FUNCTION:LINE` for each site.
    sites: &'static str,
}

/// The call before this address belongs to this site.
struct Mark {
    address: u64,
    origin: u64,
    number: u32,
}

/// A line of a function that the user wrote.
#[derive(Clone, Copy)]
pub struct Place {
    pub file: &'static str,
    pub line: &'static str,
    /// That of the definition which holds the function.
    pub symbol: &'static str,
    pub name: &'static str,
}

impl Lines {
    /// A library has none, and nor has a stripped program.
    pub fn of_this_program() -> Option<&'static Lines> {
        LINES.as_ref()
    }

    fn read() -> Option<Lines> {
        let table = str::from_utf8(program::section(LINES_SECTION)?).ok()?;
        let (mut definitions, mut file) = (Vec::new(), "");
        for row in table.lines() {
            match row.split_once('\t')? {
                ("", path) => file = path,
                (symbol, rest) => {
                    let (functions, sites) = rest.split_once('\t')?;
                    definitions.push(Definition {
                        origin: sites::origin(symbol),
                        file,
                        symbol,
                        functions,
                        sites,
                    });
                }
            }
        }
        let mut marks = marks(program::section(SITES_SECTION).unwrap_or_default())?;
        // One call's mark may have the address of the mark before the next call.
        marks.sort_unstable_by_key(|mark| (mark.address, mark.origin == BEFORE_CALL));
        Some(Lines { definitions, marks })
    }

    fn definition(&self, origin: u64) -> Option<&Definition> {
        self.definitions.iter().find(|it| it.origin == origin)
    }

    /// Where `function` starts, if the user wrote it.
    pub fn start(&self, function: &Function) -> Option<Place> {
        // Optimisers add endings such as `.constprop.0`.
        let symbol = function.symbol.split('.').next()?;
        let inner = symbol.rsplit_once('$');
        let inner = inner.and_then(|(outer, id)| Some((outer, id.parse().ok()?)));
        let (symbol, id) = inner.unwrap_or((symbol, 0));
        self.definition(sites::origin(symbol))?.function(id)
    }

    /// Where the call in `function` that returns to `address` is. It may be in an inlined callee.
    ///
    /// The C compiler may put a few instructions between a call and its mark. So the next mark
    /// counts if the callee is the runtime, or if the call also has a mark before it.
    pub fn call(&self, function: &Function, address: u64, calls_runtime: bool) -> Option<Place> {
        let (earlier, later) = self
            .marks
            .split_at(self.marks.partition_point(|it| it.address < address));
        let mark = later.first().filter(|it| it.address <= function.code.end)?;
        let is_enclosed = earlier.last().is_some_and(|it| it.origin == BEFORE_CALL);
        if !(mark.address == address || calls_runtime || is_enclosed) {
            return None;
        }
        let definition = self.definition(mark.origin)?;
        let (id, line) = pair(definition.sites, mark.number.checked_sub(1)? as usize)?;
        Some(Place {
            line,
            ..definition.function(id.parse().ok()?)?
        })
    }
}

impl Definition {
    fn function(&self, id: usize) -> Option<Place> {
        let (line, name) = pair(self.functions, id)?;
        (!name.is_empty()).then_some(Place {
            file: self.file,
            line,
            symbol: self.symbol,
            name,
        })
    }
}

fn pair(list: &str, index: usize) -> Option<(&str, &str)> {
    list.split(' ').nth(index)?.split_once(':')
}

fn marks(mut section: &[u8]) -> Option<Vec<Mark>> {
    fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
        let (first, rest) = bytes.split_first_chunk()?;
        *bytes = rest;
        Some(*first)
    }
    let (mut marks, bias) = (Vec::new(), program::load_bias());
    while !section.is_empty() {
        let base = u64::from_ne_bytes(take(&mut section)?);
        let origin = u64::from_ne_bytes(take(&mut section)?);
        for _ in 0..u32::from_ne_bytes(take(&mut section)?) {
            let offset = u32::from_ne_bytes(take(&mut section)?);
            let mark = Mark {
                address: base.wrapping_add(bias).wrapping_add(offset.into()),
                origin,
                number: u32::from_ne_bytes(take(&mut section)?),
            };
            // Linkers write 0 or 1 for the address of a function that they have dropped.
            marks.extend((base > 1).then_some(mark));
        }
    }
    Some(marks)
}
