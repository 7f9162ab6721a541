//! What observing costs on compiles: time on a real project, and room for the records of many.

use crate::Error;
use crate::error::{succeed, write_file};
use crate::measure::probe::{Series, measure};
use crate::measure::table::{Table, memory};
use crate::measure::trial::Trial;
use crate::measure::{CProject, Settings};
use serde_json::{Value, json};
use sspur_exec::budget::default_cores;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

const SHARED_HEADERS: usize = 100;

/// The steps of Ninja's default targets as nodes, with the same commands. Each declares its source or its objects.
fn as_nodes(ninja: impl Fn(&str) -> Result<String, Error>) -> Result<Vec<Value>, Error> {
    let wanted = ninja("commands")?;
    let wanted: BTreeSet<_> = wanted.lines().collect();
    let steps: Vec<Value> = serde_json::from_str(&ninja("compdb")?).unwrap_or_default();
    let steps = steps.iter().map(|step| {
        ["command", "file", "output"].map(|field| step[field].as_str().unwrap_or_default())
    });
    let steps: Vec<_> = steps
        .filter(|[command, ..]| wanted.contains(command))
        .collect();
    let outputs: BTreeSet<_> = steps.iter().map(|[.., output]| *output).collect();
    let node = |&[command, source, output]: &[&str; 3]| {
        let built = command
            .split(' ')
            .filter(|word| *word != output && outputs.contains(word));
        let inputs: BTreeSet<_> = built.chain([source]).collect();
        let depfile = command.split(' ').skip_while(|word| *word != "-MF").nth(1);
        json!({"name": output, "command": ["/bin/sh", "-c", command], "inputs": inputs, "outputs": [output], "depfile": depfile})
    };
    Ok(steps.iter().map(node).collect())
}

fn write_graph(path: &Path, nodes: &[Value]) -> Result<(), Error> {
    write_file(path, &json!({"version": 2, "nodes": nodes}).to_string())
}

/// Both tools build libgit2 from one checkout, each in a folder of its own.
pub fn libgit2(settings: &Settings, peer: &str) -> Result<Table, Error> {
    let [mut cold, mut unchanged] = <[[Series; 2]; 2]>::default();
    let (jobs, mut nodes) = (format!("-j{}", default_cores()), Vec::new());
    for _ in 0..settings.slow_repetitions {
        let trial = Trial::new(settings)?;
        CProject::Libgit2.fetch(&trial.path("source"))?;
        for folder in ["ours", "peer"] {
            let (source, build) = (trial.path("source"), trial.path(folder));
            succeed(&mut CProject::Libgit2.configure(&source, &build, &settings.ninja))?;
        }
        nodes =
            as_nodes(|tool| succeed(&mut trial.command(&settings.ninja, "ours", &["-t", tool])))?;
        write_graph(&trial.path("ours/graph.json"), &nodes)?;
        let mut commands = [
            trial.command(
                settings.binaries.join("sspur-exec"),
                "ours",
                &[&jobs, "-f", "graph.json"],
            ),
            trial.command(&settings.ninja, "peer", &[&jobs]),
        ];
        for (series, command) in cold.iter_mut().zip(&mut commands) {
            series.push(measure(command)?);
        }
        let outputs = nodes.iter().filter_map(|node| node["name"].as_str());
        for object in outputs.filter(|output| output.ends_with(".o")) {
            let [ours, theirs] = ["ours", "peer"].map(|folder| trial.path(folder).join(object));
            if fs::read(&ours).map_err(Error::at(&ours))?
                != fs::read(&theirs).map_err(Error::at(&theirs))?
            {
                return Err(wrong(&commands[0], &ours));
            }
        }
        for _ in 0..3 * settings.repetitions {
            for (series, command) in unchanged.iter_mut().zip(&mut commands) {
                series.push(measure(command)?);
            }
        }
    }
    let title = format!(
        "The executor on libgit2's {} steps, as a graph",
        nodes.len()
    );
    let mut table = Table::comparison(title, "sspur-exec", peer);
    table.compare("cold, observed, storing outputs", &cold[0], &cold[1]);
    table.compare("nothing changed", &unchanged[0], &unchanged[1]);
    Ok(table)
}

fn wrong(command: &Command, output: &Path) -> Error {
    Error::Command {
        command: format!("{command:?}"),
        problem: format!("wrote a wrong {}", output.display()),
    }
}

fn bytes_under(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flatten()
            .map(|entry| bytes_under(&entry.path()))
            .sum(),
        Err(_) => path.metadata().map_or(0, |data| data.len()),
    }
}

/// The compiler stops after preprocessing, so that the store holds little besides records.
pub fn records(settings: &Settings) -> Result<Table, Error> {
    let trial = Trial::new(settings)?;
    let mut includes = String::new();
    for header in 0..SHARED_HEADERS {
        write_file(
            &trial.path(&format!("include/shared/{header}.h")),
            &format!("#define H{header} {header}\n"),
        )?;
        includes += &format!("#include <shared/{header}.h>\n");
    }
    write_file(&trial.path("include/all.h"), &includes)?;
    let mut nodes = Vec::new();
    for number in 0..settings.steps {
        let (source, output) = (format!("src/{number}.c"), format!("out/{number}.i"));
        write_file(
            &trial.path(&source),
            &format!("#include <all.h>\n{number} H1\n"),
        )?;
        let command = [
            "cc",
            "-E",
            "-P",
            "-Isrc",
            "-Iinclude",
            &source,
            "-o",
            &output,
        ];
        nodes.push(json!({"name": output, "command": command, "outputs": [output]}));
    }
    write_graph(&trial.path("graph.json"), &nodes)?;
    let mut command = trial.command(
        settings.binaries.join("sspur-exec"),
        "",
        &["-f", "graph.json"],
    );
    succeed(command.env("SSPUR_CACHE", trial.path("store")))?;
    let first = trial.path("out/0.i");
    if fs::read_to_string(&first)
        .map_err(Error::at(&first))?
        .trim()
        != "0 1"
    {
        return Err(wrong(&command, &first));
    }
    let title = format!(
        "The records of {} compiles that share {SHARED_HEADERS} headers",
        settings.steps
    );
    let mut table = Table::new(title, &["where", "size"]);
    let [store, folder] =
        ["store", sspur_exec::STATE_DIR].map(|name| bytes_under(&trial.path(name)));
    for (name, bytes) in [
        ("the store", store),
        ("the build folder", folder),
        ("both", store + folder),
    ] {
        table.row(name, [memory(bytes as f64)]);
    }
    Ok(table)
}
