//! Runs what the solver suspects, since only a real trap makes a counterexample.
//!
//! Each suspect call becomes a test at the end of its package's source. Nothing runs that could
//! touch the world outside its process.

use super::clauses::{Clause, Site};
use crate::packages::Package;
use crate::pipeline;
use crate::run::tests;
use crate::session::{Error, Goal, Notice, Notify, Options, Request, Session};
use rustc_hash::FxHashMap;
use sspur_check::ty::Ty;
use sspur_exec::Observer;
use sspur_ir::DefinitionKind;
use sspur_smt::Verdict;
use std::path::Path;
use std::time::Duration;

/// The solver's arguments can make a function loop for years.
const PATIENCE: Duration = Duration::from_secs(5);
const TRIALS_PER_CLAUSE: usize = 8;

/// One test to run.
struct Trial {
    test: String,
    /// What the report says before the trap.
    description: String,
}

struct Trials {
    source: String,
    /// Starts the name of no definition.
    prefix: String,
    added: usize,
}

/// For each clause, a run that trapped on it at a site in `root`, if one did. `file` leads to `root`.
pub(super) fn refute(
    session: &mut Session,
    file: Option<&Path>,
    root: &Package,
    clauses: &[Clause],
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Vec<Option<String>>, Error> {
    let source = String::from_utf8_lossy(&root.source).into_owned();
    let prefix = format!("verify_{:.16}_", sspur_graph::Digest::of(&root.source));
    let mut trials = Trials {
        source,
        prefix,
        added: 0,
    };
    let plan = |clause: &Clause| {
        clause
            .sites
            .iter()
            .filter(|site| std::ptr::eq(site.within.package, root))
            .filter_map(|site| trials.add(clause, site))
            .take(TRIALS_PER_CLAUSE)
            .collect()
    };
    let planned: Vec<Vec<Trial>> = clauses.iter().map(plan).collect();
    if planned.iter().all(Vec::is_empty) {
        return Ok(vec![None; clauses.len()]);
    }

    let request = Request {
        file: file.map(Into::into),
        source: Some(trials.source),
        goal: Goal::Test { all: false },
        options: Options::default(),
    };
    // The warnings have been shown. An error is new, such as a library that cannot be found.
    let mut errors = |notices: &[Notice]| {
        notify(&Vec::from_iter(
            notices
                .iter()
                .filter(|notice| notice.diagnostic.is_error())
                .cloned(),
        ))
    };
    let built = pipeline::build(session, &request, &mut errors, observer)?;
    let wanted: rustc_hash::FxHashSet<_> = planned
        .iter()
        .flatten()
        .map(|trial| trial.test.as_str())
        .collect();
    let settings = tests::Settings {
        timeout: Some(PATIENCE),
        jobs: session.jobs(),
        ..tests::Settings::default()
    };
    let verdicts = tests::run(built, &settings, &|test| {
        test.is_pure && wanted.contains(test.name.as_str())
    })?
    .complete()?;
    let failures: FxHashMap<_, _> = verdicts
        .iter()
        .filter_map(|ran| Some((ran.test.name.as_str(), ran.failure.as_ref()?)))
        .collect();
    let refutation = |(clause, trials): (&Clause, &Vec<Trial>)| {
        trials.iter().find_map(|trial| {
            let trap = failures
                .get(trial.test.as_str())
                .filter(|trap| clause.is_cause_of(trap, root))?;
            Some(format!("{}: {trap}", trial.description))
        })
    };
    Ok(clauses.iter().zip(&planned).map(refutation).collect())
}

impl Trials {
    fn add(&mut self, clause: &Clause, site: &Site) -> Option<Trial> {
        let Verdict::Suspect { arguments, opaque } = site.verdict else {
            return None;
        };
        let name = &site.within.definition.name;
        if site.within.definition.kind == DefinitionKind::Test {
            return Some(Trial {
                test: name.to_string(),
                description: format!("test {name} fails"),
            });
        }
        // Arguments that the solver could not hold to a function's own entry condition would
        // trap on it at once, which says nothing about the recursive call.
        if *opaque && clause.is_recursive_at(site) {
            return None;
        }
        let signature = site.within.signature()?;
        if signature.params.len() != arguments.len() || !signature.generics.is_empty() {
            return None;
        }
        let (mut shown, mut written) = (Vec::new(), Vec::new());
        for (parameter, &word) in signature.params.iter().zip(arguments) {
            let value = match parameter.ty.bare() {
                Ty::Int => word.to_string(),
                Ty::Bool => (word != 0).to_string(),
                _ => return None,
            };
            shown.push(format!("{} = {value}", parameter.name));
            // The least Int has no literal.
            written.push(value.replace(&i64::MIN.to_string(), &format!("{} - 1", i64::MIN + 1)));
        }
        self.added += 1;
        let test = format!("{}{}", self.prefix, self.added);
        self.source += &format!(
            "\n\ntest {test} = do\n  _ = {name}({})\n  true\n",
            written.join(", ")
        );
        Some(Trial {
            test,
            description: format!("{name}({})", shown.join(", ")),
        })
    }
}
