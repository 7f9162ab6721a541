//! `sspur-z3`: proves the checks of units with intervals and Z3.

use sspur_ir::Unit;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};

const USAGE: &str = "\
usage: sspur-z3 UNIT PROOFS [UNIT PROOFS ...]   write which checks of each unit cannot fail
       sspur-z3 --serve                         answer the questions of `sspur verify`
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
        [flag] if flag == "--serve" => {
            if let Err(error) = sspur_smt_z3::serve(&mut io::stdin(), &mut io::stdout()) {
                eprintln!("sspur-z3: {error}");
                return ExitCode::FAILURE;
            }
        }
        [_, _, ..] if args.len().is_multiple_of(2) && !args.iter().any(is_flag) => {
            return run(&args);
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

/// Proves each pair of an input and an output, whether or not an earlier one failed.
fn run(files: &[OsString]) -> ExitCode {
    let pairs = || {
        let results = files
            .chunks(2)
            .map(|pair| prove(pair[0].as_ref(), pair[1].as_ref()));
        results
            .filter_map(Result::err)
            .inspect(|error| eprintln!("sspur-z3: {error}"))
            .count()
    };
    let failures = sspur_smt_z3::on_large_stack(pairs)
        .inspect_err(|error| eprintln!("sspur-z3: {error}"))
        .ok();
    ExitCode::from(u8::from(failures != Some(0)))
}

fn prove(input: &Path, output: &Path) -> Result<(), String> {
    let bytes = fs::read(input).map_err(|e| format!("cannot read {}: {e}", input.display()))?;
    let unit = Unit::decode(&bytes).map_err(|e| format!("{}: {e}", input.display()))?;
    let proofs = sspur_smt_z3::prove(&unit)
        .map_err(|e| e.to_string())?
        .encode();
    fs::write(output, proofs).map_err(|e| format!("cannot write {}: {e}", output.display()))
}
