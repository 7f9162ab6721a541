//! `sspur doctor`.

use crate::failure::{Failure, Outcome};
use crate::{flags, output};
use sspur_exec::{PrintOptions, Printer, Store, budget};
use sspur_gen::{Session, run};
use sspur_native::runtime;
use sspur_native::toolchain::{Compiler, Environment, Look, Settings, ToolchainError};
use std::process::Command;

/// Fails only if a small program cannot be built and run.
pub fn execute() -> Outcome {
    let environment = Environment::current();
    let look: Look = &mut |path| path.exists();
    let toolchain = toolchain(&environment, look);
    let mut rows = match &toolchain {
        Ok(rows) => rows.clone(),
        Err(error) => vec![("compiler", format!("missing: {error}"))],
    };
    let git = environment
        .find("git", look)
        .map(|git| git.display().to_string());
    let store = Store::from_env().map_err(Failure::new)?;
    rows.extend([
        ("z3", solver()),
        (
            "git",
            git.unwrap_or("missing: install git to use git dependencies".into()),
        ),
        (
            "cores",
            flags::default_budget()?
                .jobs
                .unwrap_or_else(budget::default_cores)
                .to_string(),
        ),
        ("observing", observing()),
        ("memory", budget::format_size(budget::default_memory())),
        (
            "store",
            format!(
                "{}, at most {}",
                store.folder().display(),
                budget::format_size(store.cap())
            ),
        ),
    ]);
    output::print(
        rows.iter()
            .map(|(name, value)| row(name, value))
            .collect::<String>(),
    )?;
    toolchain.map_err(|_| Failure::silent(1))?;

    let mut printer = Printer::new(PrintOptions {
        output_to_stderr: true,
        ..PrintOptions::default()
    });
    let trial = run::try_tools(
        Session::open(flags::default_budget()?, false)?,
        &mut printer,
    );
    output::print(row(
        "trial",
        match trial {
            Ok(()) => "a small program builds and runs",
            Err(_) => "a small program does not build and run; the cause is on standard error",
        },
    ))?;
    Ok(trial?)
}

fn row(name: &str, value: &str) -> String {
    format!("{name:9} {value}\n")
}

fn toolchain(
    environment: &Environment,
    look: Look,
) -> Result<Vec<(&'static str, String)>, ToolchainError> {
    let compiler = Compiler::find(environment, look)?;
    let compile = compiler.compile_line(environment, Settings::default(), look)?;
    let link = compiler.link_line(environment, Settings::default(), runtime::LINK_FLAGS, look)?;
    let compiler_advice = match (compiler.stands_in, compile.batches) {
        (true, _) => "; clang is missing: install clang for faster builds",
        (false, false) => {
            "; it takes a process for each unit, where plain clang takes one for many"
        }
        (false, true) => "",
    };
    let linker_advice = match &link.against_lld {
        _ if link.uses_lld() => String::new(),
        Some(reason) => format!("; {reason}: install a newer lld for faster links"),
        None if environment.find("ld.lld", look).is_some() => String::new(),
        None => "; lld is missing: install lld for faster links".into(),
    };
    let version = compiler
        .version(environment)
        .unwrap_or("unknown version".into());
    Ok(vec![
        (
            "compiler",
            format!(
                "{} ({version}){compiler_advice}",
                compiler.program.display()
            ),
        ),
        (
            "linker",
            format!("{}{linker_advice}", link.linker().display()),
        ),
    ])
}

fn observing() -> String {
    match sspur_exec::process::observe::probe() {
        Ok(()) => "works: the executor sees what commands read".into(),
        Err(why) => format!(
            "impossible: {why}; results of a wrapper in CC, and of other graphs, go by declared inputs and are not shared"
        ),
    }
}

fn solver() -> String {
    let Some(worker) = sspur_smt::worker() else {
        return "missing: to have more run-time checks proved away, install libz3-dev and then install sspur again".into();
    };
    let state = if sspur_smt::switched_off() {
        "; switched off by SSPUR_SMT"
    } else {
        ""
    };
    match Command::new(&worker).arg("--version").output() {
        Ok(output) if output.status.success() => format!(
            "{} ({}){state}",
            worker.display(),
            String::from_utf8_lossy(&output.stdout).trim()
        ),
        _ => format!(
            "{} does not start: install libz3, or set SSPUR_SMT=off",
            worker.display()
        ),
    }
}
