//! One random program with what it has to do.

use super::generate::Generator;
use super::oracle;
use super::print::Printer;
use super::tree::{Expr, Topic, Tree};
use super::walk::{self, Node};
use crate::random::Random;
use std::collections::HashSet;

/// How many inputs are tried in the interpreter, to keep one for each check that can trap.
const CANDIDATES: usize = 96;
/// How many inputs on which the program ends normally are kept for their output alone.
const CLEAN_CASES: usize = 2;
/// How many more are kept because they make `json.decode` give something new.
const DECODING_CASES: usize = 4;

/// How many programs in a hundred are kept though they seem always to trap, as one that traps on constants does.
const KEPT_PERCENT: usize = 15;

/// What a run shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Behaviour {
    pub stdout: String,
    pub stderr: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Code(i32),
    Signal(i32),
    /// It was stopped for taking too long or printing too much.
    Never,
}

/// Inputs, with what the interpreter does on them.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub inputs: [i64; 3],
    pub expected: Behaviour,
}

#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    pub source: String,
    /// The code with which the compiler has to refuse the program, which then has no cases.
    pub refusal: Option<&'static str>,
    pub cases: Vec<Case>,
    pub(super) tree: Tree,
}

impl Program {
    /// A program that always traps leaves the rest of its code untested, so it is drawn again. So is one that is too
    /// long for the interpreter.
    pub fn generate(seed: u64) -> Program {
        let mut random = Random::new(seed);
        loop {
            let Generator {
                tree,
                edges,
                random: rest,
                ..
            } = Generator::program(seed, random);
            random = rest;
            if tree.topic == Topic::Aliasing {
                let candidates =
                    [(); CLEAN_CASES].map(|()| [(); 3].map(|()| random.between(0, 15)));
                let program = Program::of(seed, tree, candidates);
                if program
                    .cases
                    .iter()
                    .any(|case| case.expected.stderr.is_empty())
                {
                    return program;
                }
                continue;
            }
            let candidates: Vec<_> = (0..CANDIDATES)
                .map(|_| inputs(&mut random, &edges))
                .collect();
            let ends = |inputs: &[i64; 3]| {
                oracle::run(&tree, *inputs).is_some_and(|run| run.trap.is_none())
            };
            if candidates[..CANDIDATES / 8].iter().any(ends) || random.percent(KEPT_PERCENT) {
                return Program::of(seed, tree, candidates);
            }
        }
    }

    /// The program, with a case for each of the inputs that shows something new.
    pub(super) fn of(
        seed: u64,
        mut tree: Tree,
        candidates: impl IntoIterator<Item = [i64; 3]>,
    ) -> Program {
        let mut refusal = None;
        walk::tree(&mut tree, &mut |node| {
            if let Node::Expr(Expr::Refused(code, _)) = node {
                refusal = Some(*code);
            }
        });
        let cases = if refusal.is_none() {
            cases(&tree, candidates)
        } else {
            Vec::new()
        };
        Program {
            seed,
            source: Printer::new(&tree).program(),
            refusal,
            cases,
            tree,
        }
    }
}

fn cases(tree: &Tree, candidates: impl IntoIterator<Item = [i64; 3]>) -> Vec<Case> {
    let (mut trap_sites, mut clean_outputs, mut decoded) =
        (HashSet::new(), HashSet::new(), HashSet::new());
    let (mut cases, mut for_decoding) = (Vec::new(), 0);
    for inputs in candidates {
        let Some(run) = oracle::run(tree, inputs) else {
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
        let known = decoded.len();
        decoded.extend(run.decoded);
        for_decoding += usize::from(!new && decoded.len() > known);
        if new || (decoded.len() > known && for_decoding <= DECODING_CASES) {
            let ending = Ending::Code(i32::from(!stderr.is_empty()));
            cases.push(Case {
                inputs,
                expected: Behaviour {
                    stdout: run.output,
                    stderr,
                    ending,
                },
            });
        }
    }
    cases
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_end_normally_in_every_kind_of_trap_and_in_every_error_of_decoding() {
        let programs: Vec<_> = (0..400).step_by(2).map(Program::generate).collect();
        let runs: Vec<_> = programs
            .iter()
            .flat_map(|program| &program.cases)
            .map(|case| &case.expected)
            .collect();
        assert!(runs.iter().filter(|run| run.stderr.is_empty()).count() > programs.len());
        assert!(programs.iter().any(|program| program.refusal.is_some()));
        let contracts = [": pre ", ": post ", ": parameter ", ": type ", ": field "];
        for kind in contracts.iter().chain(&[
            "overflow",
            "by zero",
            "out of bounds",
            "unhandled",
            "closed channel",
        ]) {
            assert!(
                runs.iter().any(|run| run.stderr.contains(kind)),
                "no trap with {kind:?}"
            );
        }
        for kind in [
            "ok(",
            "invalid JSON",
            ", found ",
            "must satisfy",
            "expected a value where",
        ] {
            assert!(
                runs.iter().any(|run| run.stdout.contains(kind)),
                "no output with {kind:?}"
            );
        }
    }

    #[test]
    fn programs_about_aliasing_run_to_their_end_and_share_values_in_every_way() {
        let programs: Vec<_> = (1..120).step_by(2).map(Program::generate).collect();
        let runs = programs.iter().flat_map(|program| &program.cases);
        let ended = runs.filter(|case| case.expected.ending == Ending::Code(0));
        assert!(ended.count() > programs.len());
        for way in [
            ":= catch ",
            "fn risky",
            "fn recurse",
            "fn calculate",
            "-> Opt[",
            "note(",
            "yield(",
            ".send(",
            "= par(",
            "in par(",
            ".to_heap",
            ".put(",
            ".add(",
            "].m",
            "fn local",
            "fn look",
            "fn mix",
            "var taken",
            ".alter",
            ").or(",
            ": _",
        ] {
            assert!(
                programs.iter().any(|program| program.source.contains(way)),
                "no program with {way:?}"
            );
        }
    }

    #[test]
    fn a_seed_always_gives_the_same_program_and_cases() {
        let (first, second) = (Program::generate(7), Program::generate(7));
        assert_eq!((first.source, first.cases), (second.source, second.cases));
    }
}
