//! An order list, its file, and the linker script that it stands for.

use crate::Error;
use std::collections::HashSet;
use std::fmt;
use std::path::Path;

const HEADER: &str = "# sspur order list, version 1";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// Demangled, for people.
    pub name: String,
    /// The symbol with `*` for whatever changes from build to build, for the linker.
    pub pattern: String,
}

/// Functions in the order of their first call, each once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct List {
    functions: Vec<Function>,
    patterns: HashSet<String>,
}

/// Whether a linker script reads this character as part of a section's name, or as a wildcard.
pub(crate) fn fits_pattern(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.$*?".contains(character)
}

impl List {
    pub fn read(path: &Path) -> Result<List, Error> {
        let text =
            std::fs::read_to_string(path).map_err(|error| Error::Read(path.into(), error))?;
        List::parse(&text, path)
    }

    /// A line is a name, a tab and a pattern, or a symbol alone. `path` is for messages.
    pub fn parse(text: &str, path: &Path) -> Result<List, Error> {
        let wrong = |line, problem| {
            Err(Error::List {
                path: path.into(),
                line,
                problem,
            })
        };
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        if lines.next() != Some((1, HEADER)) {
            return wrong(
                1,
                "an order list starts with the line '# sspur order list, version 1'",
            );
        }
        let mut list = List::default();
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let (name, pattern) = line.rsplit_once('\t').unwrap_or((line, line));
            if !pattern.chars().all(fits_pattern) {
                return wrong(
                    number,
                    "a symbol pattern may hold only letters, digits and _ . $ * ?",
                );
            }
            list.add(Function {
                name: name.into(),
                pattern: pattern.into(),
            });
        }
        Ok(list)
    }

    /// Appends a function unless the list has it, and says whether it did.
    pub fn add(&mut self, function: Function) -> bool {
        let new = self.patterns.insert(function.pattern.clone());
        self.functions.extend(new.then_some(function));
        new
    }

    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// A script for `-T` that adds to the default layout of lld and of GNU ld.
    ///
    /// The section starts on a page, so that the size of what lies before it cannot change which
    /// functions share one. Compilers name a function's section after its symbol, behind a prefix if
    /// they think it cold or run once.
    pub fn linker_script(&self) -> String {
        self.linker_script_in_runs(1)
    }

    /// The same, but each `length` functions in a row may come in any order. The linker goes through
    /// all sections once for each run, so this links a large program several times sooner.
    pub fn linker_script_in_runs(&self, length: usize) -> String {
        let mut script = String::from("SECTIONS {\n  .text.hot : ALIGN(4096) {\n");
        for run in self.functions.chunks(length) {
            script += &format!("    *({} )\n", String::from_iter(run.iter().map(sections)));
        }
        script + "  }\n} INSERT BEFORE .text;\n"
    }
}

/// The patterns of the sections that a function may be in, each after a space.
fn sections(Function { pattern, .. }: &Function) -> String {
    let suffixes: &[&str] = if pattern.ends_with('*') {
        &[""]
    } else {
        &["", ".*"]
    };
    let with_prefix =
        |prefix| (suffixes.iter()).map(move |suffix| format!(" .text{prefix}.{pattern}{suffix}"));
    String::from_iter(
        ["", ".unlikely", ".startup"]
            .into_iter()
            .flat_map(with_prefix),
    )
}

impl fmt::Display for List {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{HEADER}")?;
        self.functions
            .iter()
            .try_for_each(|Function { name, pattern }| {
                if name == pattern {
                    writeln!(out, "{name}")
                } else {
                    writeln!(out, "{name}\t{pattern}")
                }
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<List, String> {
        List::parse(text, Path::new("l")).map_err(|error| error.to_string())
    }

    #[test]
    fn a_list_reads_back_however_it_was_saved() {
        let clean = format!("{HEADER}\nmain\na::b\t_ZN1a1b17h*\n");
        let saved = format!("\u{feff}{HEADER}\r\nmain\r\n\r\n# note\r\nmain\r\na::b\t_ZN1a1b17h*");
        assert_eq!(parse(&saved).unwrap().to_string(), clean);
    }

    #[test]
    fn script_syntax_in_a_list_and_a_missing_version_are_refused_by_line() {
        assert!(
            parse(&format!("{HEADER}\nf\ng) }} INPUT(x\n"))
                .unwrap_err()
                .starts_with("l:3: ")
        );
        assert!(parse("main\n").unwrap_err().starts_with("l:1: "));
    }
}
