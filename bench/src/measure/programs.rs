//! Small programs against C: how fast they run, and what hello world costs.

use super::Settings;
use super::probe::{Series, measure, measure_expecting};
use super::table::{Table, geometric_mean};
use super::trial::Trial;
use crate::Error;
use crate::error::{succeed, write_file};

/// A program in SSPUR and in C. Each takes a size, where 100 runs for about half a second.
pub struct Twins {
    pub name: &'static str,
    pub sspur: &'static str,
    pub c: &'static str,
}

macro_rules! twins {
    ($($name:literal),*) => {
        [$(Twins {
            name: $name,
            sspur: include_str!(concat!("../../programs/", $name, ".ssp")),
            c: include_str!(concat!("../../programs/", $name, ".c")),
        }),*]
    };
}

pub const PROGRAMS: [Twins; 5] = twins!("integers", "floats", "strings", "maps", "trees");

pub fn run_time(settings: &Settings) -> Result<Vec<Table>, Error> {
    let mut table = Table::comparison("Run time against C", "sspur", "C, `clang -O2`");
    let (mut against_c, mut against_unproved) = (Vec::new(), Vec::new());
    let size = settings.program_size.to_string();
    for Twins { name, sspur, c } in PROGRAMS {
        let trial = Trial::of_source(settings, sspur)?;
        write_file(&trial.path("main.c"), c)?;
        succeed(&mut trial.command(
            "clang",
            "",
            &["-O2", "-ffp-contract=off", "main.c", "-o", "c", "-lm"],
        ))?;
        succeed(&mut trial.sspur("", &["build", "main.ssp", "-o", "proved"]))?;
        succeed(
            trial
                .sspur("", &["build", "main.ssp", "-o", "unproved"])
                .env("SSPUR_SMT", "off"),
        )?;
        let program = |name| trial.command(trial.path(name), "", &[&size]);
        let [mut in_c, mut proved, mut unproved] = <[Series; 3]>::default();
        for _ in 0..settings.repetitions {
            let reference = measure(&mut program("c"))?;
            proved.push(measure_expecting(
                &mut program("proved"),
                &reference.stdout,
            )?);
            unproved.push(measure_expecting(
                &mut program("unproved"),
                &reference.stdout,
            )?);
            in_c.push(reference);
        }
        table.compare(name, &proved, &in_c);
        against_c.push(proved.seconds() / in_c.seconds());
        against_unproved.push(proved.seconds() / unproved.seconds());
    }
    let mut means = Table::figures("Run time against C, as geometric means");
    means.figure("over C", geometric_mean(&against_c));
    means.figure(
        "over the same programs built with `SSPUR_SMT=off`",
        geometric_mean(&against_unproved),
    );
    Ok(vec![table, means])
}

pub fn hello(settings: &Settings) -> Result<Vec<Table>, Error> {
    let [mut cold, mut clang, mut cached, mut alone] = <[Series; 4]>::default();
    for _ in 0..2 * settings.repetitions {
        let trial = Trial::of_source(settings, "fn main() -> Unit ! log\n= log(\"hello\")\n")?;
        write_file(
            &trial.path("main.c"),
            "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n",
        )?;
        let run = || measure_expecting(&mut trial.sspur("", &["run", "main.ssp"]), "hello\n");
        cold.push(run()?);
        clang.push(measure(&mut trial.command(
            "clang",
            "",
            &["-O2", "main.c", "-o", "c"],
        ))?);
        succeed(&mut trial.sspur("", &["build", "main.ssp", "-o", "hello"]))?;
        for _ in 0..20 {
            cached.push(run()?);
            alone.push(measure_expecting(
                &mut trial.command(trial.path("hello"), "", &[]),
                "hello\n",
            )?);
        }
    }
    let mut table = Table::comparison("Hello world", "`sspur run`", "Peer");
    table.compare(
        "empty store, against compiling and linking it in C",
        &cold,
        &clang,
    );
    table.compare("cached, against the built program alone", &cached, &alone);
    Ok(vec![table])
}
