//! `sspur-z3`: proves the checks of units with intervals and Z3.

use sspur_ir::Unit;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, thread};

const USAGE: &str = "\
usage: sspur-z3 UNIT PROOFS [UNIT PROOFS ...]   write which checks of each unit cannot fail
       sspur-z3 --verify UNIT VERDICTS          write a verdict for every check
       sspur-z3 --version";

fn main() -> ExitCode {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let is_flag = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"--");
    match &args[..] {
        [flag] if flag == "--help" => println!("{USAGE}"),
        [flag] if flag == "--version" => {
            let z3 = sspur_smt_z3::version().map_or("without Z3".into(), |v| format!("with {v}"));
            println!("sspur-z3 {} {z3}", env!("CARGO_PKG_VERSION"));
        }
        [flag, files @ ..] if flag == "--verify" && files.len() == 2 => return run(files, verify),
        [_, _, ..] if args.len().is_multiple_of(2) && !args.iter().any(is_flag) => {
            return run(&args, prove);
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn prove(unit: &Unit) -> Vec<u8> {
    sspur_smt_z3::prove(unit).encode()
}

fn verify(unit: &Unit) -> Vec<u8> {
    let verdicts = unit
        .parts
        .iter()
        .map(|(_, code)| sspur_smt_z3::verify(code));
    sspur_ir::encode(&verdicts.collect::<Vec<_>>())
}

/// Does the work on each pair of an input and an output, whether or not an earlier one failed.
fn run(files: &[OsString], work: fn(&Unit) -> Vec<u8>) -> ExitCode {
    let pairs = || {
        let results = files
            .chunks(2)
            .map(|pair| convert(pair[0].as_ref(), pair[1].as_ref(), work));
        results
            .filter_map(Result::err)
            .inspect(|error| eprintln!("sspur-z3: {error}"))
            .count()
    };
    let failures = thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(sspur_smt::STACK_BYTES);
        let started = thread.spawn_scoped(scope, pairs);
        started
            .inspect_err(|error| eprintln!("sspur-z3: {error}"))
            .ok()?
            .join()
            .ok()
    });
    ExitCode::from(u8::from(failures != Some(0)))
}

fn convert(input: &Path, output: &Path, work: fn(&Unit) -> Vec<u8>) -> Result<(), String> {
    let bytes = fs::read(input).map_err(|e| format!("cannot read {}: {e}", input.display()))?;
    let unit = Unit::decode(&bytes).map_err(|e| format!("{}: {e}", input.display()))?;
    fs::write(output, work(&unit)).map_err(|e| format!("cannot write {}: {e}", output.display()))
}
