//! The packages that hold many programs, and the executable's `main` that chooses one.

use super::program::Program;
use super::tree::{PACKAGE, PRELUDE, ROW, Topic};
use crate::Error;
use crate::error::write_file;
use std::path::Path;

/// The package of the entries that stand apart from their types and helpers.
const CALLERS: &str = "callers";

/// Every other program about aliasing has its entry in another package than all else.
fn is_split(seed: u64) -> bool {
    Topic::of(seed) == Topic::Aliasing && seed % 4 == 3
}

/// Makes each definition public, and adds the names that it declares to `names`.
fn exported(definitions: &str, names: &mut Vec<String>) -> String {
    let export = |line: &str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
        match words.next() {
            Some("fn" | "type" | "trait" | "effect") => {
                names.extend(words.next().map(String::from))
            }
            Some("impl") => {}
            _ => return format!("{line}\n"),
        }
        format!("pub {line}\n")
    };
    definitions.lines().map(export).collect()
}

fn write_module(folder: &Path, name: &str, deps: &str, source: &str) -> Result<(), Error> {
    let manifest = format!("[package]\nname = \"{name}\"\n\n[deps]\n{deps}");
    write_file(&folder.join(name).join("sspur.toml"), &manifest)?;
    write_file(&folder.join(name).join("lib.ssp"), source)
}

/// Writes a program that takes a seed and three inputs as its arguments.
///
/// The programs go in modules, since only a module's functions are grouped by hash.
pub fn write_package(folder: &Path, programs: &[&Program]) -> Result<(), Error> {
    let mut names = Vec::new();
    let (mut library, mut callers) = (exported(PRELUDE, &mut names), String::new());
    let mut arms = String::new();
    for Program { seed, source, .. } in programs {
        let start = source.find(&format!("fn program{seed}(")).unwrap_or(0);
        let (helpers, entry) = source.split_at(start);
        if is_split(*seed) {
            library += &exported(helpers, &mut names);
            callers += entry;
        } else {
            library += &format!("{helpers}pub {entry}");
            names.push(format!("program{seed}"));
        }
        arms += &format!("| {seed} => program{seed}(a, b, c)\n");
    }
    let callers = format!(
        "use {PACKAGE}.{{{}}}\n\n{callers}fn choose(seed: Int, a: Int, b: Int, c: Int) -> Int {ROW}\n= match seed\n{arms}| _ => 0\n\n\
         pub fn run(ns: List[Int]) -> Int ! log, fail[Fault], div, conc\n\
         = handle choose(ns[0], ns[1], ns[2], ns[3])\n| ask(question) => resume(question % 5)\n",
        names.join(", ")
    );
    write_module(folder, PACKAGE, "", &library)?;
    write_module(
        folder,
        CALLERS,
        &format!("{PACKAGE} = \"../{PACKAGE}\"\n"),
        &callers,
    )?;
    let main = format!(
        "fn main() -> Unit ! log, env, fail[{PACKAGE}.Fault], div, conc\n= log({CALLERS}.run(args().map(_.to_int.get)).str)\n"
    );
    write_file(&folder.join("main.ssp"), &main)?;
    write_file(
        &folder.join("sspur.toml"),
        &format!(
            "[package]\nname = \"runner\"\n\n[deps]\n{PACKAGE} = \"{PACKAGE}\"\n{CALLERS} = \"{CALLERS}\"\n"
        ),
    )
}
