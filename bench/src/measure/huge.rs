//! The two usual causes of a slow build: one huge function, and a long table of records.

use super::Settings;
use super::probe::{Sample, Series, measure, measure_expecting};
use super::table::Table;
use super::trial::{FULL, Trial};
use crate::Error;
use crate::random::Random;

/// No function reaches this size, so nothing is isolated.
const NO_ISOLATE: &[&str] = &["--huge-threshold", "1000000000"];

/// A program and what it has to print.
struct Workload {
    source: String,
    output: String,
}

/// A `match` of checked arithmetic among ordinary functions, called often enough to time.
fn huge_match(arms: usize) -> Workload {
    const HELPERS: usize = 20;
    const MODULUS: i64 = 1_000_003;
    let mut random = Random::new(1);
    let constants: Vec<_> = (0..arms)
        .map(|_| [(); 3].map(|()| random.between(2, 9_999)))
        .collect();
    let mut source = String::from("fn step(code: Int, x: Int) -> Int\n= match code\n");
    for (code, [a, b, c]) in constants.iter().enumerate() {
        source += &format!("| {code} => (x * {a} + {b}) * {c} - x\n");
    }
    source += "| _ => x\n";
    for helper in 0..HELPERS {
        source += &format!(
            "\nfn start{helper}(n: Int) -> Int\n= (0..n).map(i => i * {helper} % 7).sum\n"
        );
    }
    let (start, calls) = (
        (0..HELPERS)
            .map(|helper| format!("start{helper}(9)"))
            .collect::<Vec<_>>()
            .join(" + "),
        arms * 2_500,
    );
    source += &format!(
        "\nfn main() -> Unit ! log\n= do\n  var x = {start}\n  for i in 0..{calls}\n    x := step(i % {arms}, x) % {MODULUS}\n  log(x.str)\n"
    );
    let start: i64 = (0..HELPERS as i64)
        .flat_map(|helper| (0..9).map(move |i| i * helper % 7))
        .sum();
    let result = constants
        .iter()
        .cycle()
        .take(calls)
        .fold(start, |x, [a, b, c]| ((x * a + b) * c - x) % MODULUS);
    Workload {
        source,
        output: format!("{result}\n"),
    }
}

/// A list of refined records. Unless it is `constant`, one field of each is a parameter, so code has to build it.
fn record_table(records: usize, constant: bool) -> Workload {
    let mut random = Random::new(1);
    let prices: Vec<_> = (0..records).map(|_| random.between(1, 9_999)).collect();
    let shelf = if constant { "0" } else { "shelf" };
    let rows = prices.iter().enumerate().map(|(id, price)| {
        format!("  Part{{id: {id}, name: \"part {id}\", price: {price}, shelf: {shelf}}},\n")
    });
    let source = format!(
        "type Part = {{id: Int, name: Str, price: Int where _ > 0, shelf: Int}}\n\n\
         fn parts(shelf: Int) -> List[Part]\n= [\n{}]\n\n\
         fn main() -> Unit ! log, env\n= log(parts(args().len).map(_.price + _.shelf).sum.str)\n",
        rows.collect::<String>()
    );
    Workload {
        source,
        output: format!("{}\n", prices.iter().sum::<i64>()),
    }
}

/// Builds from an empty store, then runs. The tier is `full`, since only clang is slow on a huge function.
fn build_and_run(
    settings: &Settings,
    workload: &Workload,
    flags: &[&str],
) -> Result<(Sample, Sample), Error> {
    let trial = Trial::of_source(settings, &workload.source)?;
    let build = measure(
        trial
            .sspur("", &["build", "main.ssp", "-o", "program"])
            .args(FULL)
            .args(flags),
    )?;
    Ok((
        build,
        measure_expecting(
            &mut trial.command(trial.path("program"), "", &[]),
            &workload.output,
        )?,
    ))
}

pub fn isolate(settings: &Settings) -> Result<Vec<Table>, Error> {
    let workload = huge_match(settings.arms);
    let [mut builds, mut runs] = <[[Series; 2]; 2]>::default();
    for _ in 0..settings.slow_repetitions {
        for (side, flags) in [&[], NO_ISOLATE].into_iter().enumerate() {
            let (build, run) = build_and_run(settings, &workload, flags)?;
            builds[side].push(build);
            runs[side].push(run);
        }
    }
    let mut table = Table::comparison(
        format!("A `match` of {} arms, under `--tier full`", settings.arms),
        "With `isolate`",
        "Without",
    );
    table.compare("`sspur build`, empty store", &builds[0], &builds[1]);
    table.compare(
        "running it, nearly all in that function",
        &runs[0],
        &runs[1],
    );
    Ok(vec![table])
}

pub fn constant_table(settings: &Settings) -> Result<Vec<Table>, Error> {
    let records = settings.records;
    let [mut constant, mut larger, mut by_code, mut optimised] = <[Series; 4]>::default();
    let build = |records, constant, flags| {
        Ok::<_, Error>(build_and_run(settings, &record_table(records, constant), flags)?.0)
    };
    for _ in 0..settings.repetitions {
        constant.push(build(records, true, &[])?);
        larger.push(build(4 * records, true, &[])?);
    }
    for _ in 0..settings.slow_repetitions {
        by_code.push(build(records, false, &[])?);
        optimised.push(build(records, false, NO_ISOLATE)?);
    }
    let mut table = Table::comparison(
        format!("Building a table of {records} records under `--tier full`, empty store"),
        "First",
        "Second",
    );
    table.compare(
        "constant, against built by code at `-O2`",
        &constant,
        &optimised,
    );
    table.compare(
        "constant, against built by code under `isolate`",
        &constant,
        &by_code,
    );
    table.compare(
        "constant and four times as long, against constant",
        &larger,
        &constant,
    );
    Ok(vec![table])
}
