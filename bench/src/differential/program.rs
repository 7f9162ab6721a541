//! One random program with the inputs worth running it on, and the package that holds many of them.

use super::expressions::Generator;
use super::tree::{PACKAGE, PRELUDE, ROW};
use super::{interpret, print};
use crate::Error;
use crate::error::write_file;
use crate::random::Random;
use std::collections::BTreeSet;
use std::path::Path;

/// How many inputs are tried in the interpreter, to keep one for each check that can trap.
const CANDIDATES: usize = 96;
/// How many inputs on which the program ends normally are kept.
const CLEAN_CASES: usize = 2;

/// What a run shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Behaviour {
    pub stdout: String,
    pub stderr: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
}

pub struct Program {
    pub seed: u64,
    pub source: String,
    /// Inputs, with what the interpreter does on them.
    pub cases: Vec<([i64; 3], Behaviour)>,
}

impl Program {
    pub fn generate(seed: u64) -> Program {
        let mut generator = Generator::new(Random::new(seed));
        for helper in 0..generator.random.below(3) {
            generator.add_helper(format!("helper{seed}_{helper}"));
        }
        generator.add_entry(format!("program{seed}"));
        let Generator {
            functions,
            edges,
            mut random,
            ..
        } = generator;
        let (mut cases, mut trap_sites, mut clean_outputs) =
            (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for _ in 0..CANDIDATES {
            let inputs = inputs(&mut random, &edges);
            let Some(run) = interpret::run(&functions, inputs) else {
                continue;
            };
            let (new, stderr) = match run.trap {
                Some((message, site)) => (
                    trap_sites.insert(site),
                    format!("runtime error: {message}\n"),
                ),
                None => (
                    clean_outputs.len() < CLEAN_CASES && clean_outputs.insert(run.output.clone()),
                    String::new(),
                ),
            };
            if new {
                let code = Some(i32::from(!stderr.is_empty()));
                cases.push((
                    inputs,
                    Behaviour {
                        stdout: run.output,
                        stderr,
                        code,
                    },
                ));
            }
        }
        let source = functions
            .iter()
            .map(|function| print::function(function, "") + "\n\n")
            .collect();
        Program {
            seed,
            source,
            cases,
        }
    }
}

fn inputs(random: &mut Random, edges: &[i64]) -> [i64; 3] {
    let inputs = [(); 3].map(|()| match random.below(3) {
        0 => random
            .pick(edges)
            .saturating_add(random.pick(&[0, 0, 0, 1, -1])),
        _ => random.between(-2, 5),
    });
    if random.percent(15) {
        [inputs[0]; 3]
    } else {
        inputs
    }
}

/// Writes a program that takes a seed and three inputs as its arguments.
///
/// The programs go in a module, since only a module's functions are grouped by hash.
pub fn write_package(folder: &Path, programs: &[Program]) -> Result<(), Error> {
    let sources: String = programs.iter().map(|program| &*program.source).collect();
    let arms: String = programs
        .iter()
        .map(|Program { seed, .. }| format!("| {seed} => program{seed}(a, b, c)\n"))
        .collect();
    let library = format!(
        "{PRELUDE}\n{sources}fn choose(seed: Int, a: Int, b: Int, c: Int) -> Int {ROW}\n= match seed\n{arms}| _ => 0\n\n\
         pub fn run(ns: List[Int]) -> Int ! log, fail[Fault], div\n\
         = handle choose(ns[0], ns[1], ns[2], ns[3])\n| ask(question) => resume(question % 5)\n"
    );
    let main = format!(
        "fn main() -> Unit ! log, env, fail[{PACKAGE}.Fault], div\n= log({PACKAGE}.run(args().map(_.to_int.get)).str)\n"
    );
    write_file(&folder.join(PACKAGE).join("lib.ssp"), &library)?;
    write_file(
        &folder.join(PACKAGE).join("sspur.toml"),
        &format!("[package]\nname = \"{PACKAGE}\"\n"),
    )?;
    write_file(&folder.join("main.ssp"), &main)?;
    write_file(
        &folder.join("sspur.toml"),
        &format!("[package]\nname = \"runner\"\n\n[deps]\n{PACKAGE} = \"{PACKAGE}\"\n"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_end_normally_and_in_every_kind_of_trap() {
        let programs: Vec<_> = (0..150).map(Program::generate).collect();
        let endings: Vec<_> = programs
            .iter()
            .flat_map(|program| &program.cases)
            .map(|(_, run)| &run.stderr)
            .collect();
        assert!(endings.iter().filter(|ending| ending.is_empty()).count() > programs.len());
        for kind in [
            "overflow",
            "by zero",
            "out of bounds",
            ": pre ",
            ": post ",
            ": parameter ",
            ": type ",
            ": field ",
            "unhandled",
        ] {
            assert!(
                endings.iter().any(|ending| ending.contains(kind)),
                "no trap with {kind:?}"
            );
        }
    }

    #[test]
    fn a_seed_always_gives_the_same_program_and_cases() {
        let (first, second) = (Program::generate(7), Program::generate(7));
        assert_eq!((first.source, first.cases), (second.source, second.cases));
    }
}
