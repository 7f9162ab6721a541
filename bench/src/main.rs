//! `sspur-bench`: writes workloads and measures the binaries on them.

use clap::builder::RangedU64ValueParser;
use clap::{Parser, Subcommand};
use sspur_bench::Error;
use sspur_bench::big::{BigPackage, Options};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Parser)]
#[command(about = "Workload generators and benchmarks for sspur")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write the big package to FOLDER/big, its dependent to FOLDER/app and their Go twin to FOLDER/go
    Generate {
        folder: PathBuf,
        #[arg(long, default_value_t = Options::default().modules, value_parser = positive())]
        modules: usize,
        #[arg(long, default_value_t = Options::default().seed)]
        seed: u64,
        /// The dependent calls one in this many of the library's entry points
        #[arg(long, default_value_t = Options::default().used_one_in, value_parser = positive())]
        used_one_in: usize,
        /// Write only this revision of an edit to one function that tests reach
        #[arg(long, value_name = "REVISION")]
        edit: Option<u32>,
    },
}

fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

fn run(command: Command) -> Result<(), Error> {
    match command {
        Command::Generate {
            folder,
            modules,
            seed,
            used_one_in,
            edit,
        } => {
            let package = BigPackage::generate(Options {
                modules,
                seed,
                used_one_in,
            })?;
            if let Some(revision) = edit {
                println!("edited {}", package.edit(&folder, revision)?.display());
            } else {
                package.write(&folder)?;
                print!(
                    "{package}\nthe program prints {}",
                    package.expected_output()
                );
            }
            Ok(())
        }
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
