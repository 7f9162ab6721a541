//! `sspur-exec` against Ninja on many small commands, given as a graph and as a Ninja file, and on compiles.

mod observing;

use super::probe::{Series, measure};
use super::table::Table;
use super::trial::Trial;
use super::{CProject, Settings};
use crate::Error;
use crate::error::{succeed, write_file};
use serde_json::json;
use sspur_exec::STATE_DIR;
use sspur_exec::budget::default_cores;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Each folder's sources are copied, and one more step joins the copies.
const STEPS_PER_FOLDER: usize = 100;

/// Writes the same steps as `graph.json` and `build.ninja`. The graph names the shell, as Ninja always starts one.
fn write_steps(trial: &Trial, folders: usize) -> Result<(), Error> {
    let mut ninja =
        String::from("rule copy\n  command = cp $in $out\nrule join\n  command = cat $in > $out\n");
    let mut nodes = Vec::new();
    let mut step = |rule: &str, inputs: &[String], output: &str| {
        let joined = inputs.join(" ");
        let command = if rule == "copy" {
            format!("cp {joined} {output}")
        } else {
            format!("cat {joined} > {output}")
        };
        nodes.push(json!({"name": output, "command": ["/bin/sh", "-c", command], "inputs": inputs, "outputs": [output]}));
        ninja += &format!("build {output}: {rule} {joined}\n");
    };
    for folder in 0..folders {
        let mut copies = Vec::new();
        for file in 0..STEPS_PER_FOLDER {
            let (source, copy) = (
                format!("in/{folder}/{file}.txt"),
                format!("out/{folder}/{file}.txt"),
            );
            write_file(&trial.path(&source), &format!("{folder} {file}\n"))?;
            step("copy", &[source], &copy);
            copies.push(copy);
        }
        step("join", &copies, &format!("out/{folder}/all.txt"));
    }
    write_file(
        &trial.path("graph.json"),
        &json!({"version": 1, "nodes": nodes}).to_string(),
    )?;
    write_file(&trial.path("build.ninja"), &ninja)
}

fn check_outputs(trial: &Trial, command: &Command, folders: usize) -> Result<(), Error> {
    for folder in 0..folders {
        let path = trial.path(&format!("out/{folder}/all.txt"));
        let expected: String = (0..STEPS_PER_FOLDER)
            .map(|file| format!("{folder} {file}\n"))
            .collect();
        if fs::read_to_string(&path).map_err(Error::at(&path))? != expected {
            return Err(Error::Command {
                command: format!("{command:?}"),
                problem: format!("wrote a wrong {}", path.display()),
            });
        }
    }
    Ok(())
}

/// Makes the next build in `folder` work as the first one after a change does. Ninja has no such file.
pub fn forget_shortcut(folder: &Path) {
    fs::remove_file(folder.join(STATE_DIR).join("shortcut")).ok();
}

pub fn against_ninja(settings: &Settings) -> Result<Vec<Table>, Error> {
    let folders = settings.steps.div_ceil(STEPS_PER_FOLDER);
    let (ours, jobs) = (
        settings.binaries.join("sspur-exec"),
        default_cores().to_string(),
    );
    let tools = [
        (&ours, "graph.json"),
        (&settings.ninja, "build.ninja"),
        (&ours, "build.ninja"),
    ];
    let [mut cold, mut unchanged] = <[[Series; 3]; 2]>::default();
    let mut in_full = Series::default();
    for _ in 0..settings.slow_repetitions {
        let mut built = Vec::new();
        for (series, (tool, file)) in cold.iter_mut().zip(tools) {
            let trial = Trial::new(settings)?;
            write_steps(&trial, folders)?;
            let mut command = trial.command(tool, "", &["-j", &jobs, "-f", file]);
            series.push(measure(&mut command)?);
            check_outputs(&trial, &command, folders)?;
            built.push((trial, command));
        }
        for _ in 0..3 * settings.repetitions {
            for (series, (_, command)) in unchanged.iter_mut().zip(&mut built) {
                series.push(measure(command)?);
            }
            let (trial, command) = &mut built[2];
            forget_shortcut(trial.folder());
            in_full.push(measure(command)?);
        }
    }
    let version = succeed(Command::new(&settings.ninja).arg("--version"))?;
    let title = format!(
        "The executor on {} small commands",
        folders * (STEPS_PER_FOLDER + 1)
    );
    let peer = format!("ninja {}", version.trim());
    let mut table = Table::comparison(title, "sspur-exec", &peer);
    table.compare("a graph, nothing changed", &unchanged[0], &unchanged[1]);
    table.compare(
        "a graph, cold, observed, storing outputs",
        &cold[0],
        &cold[1],
    );
    table.compare(
        "a Ninja file, nothing changed",
        &unchanged[2],
        &unchanged[1],
    );
    table.compare("the same, without the shortcut", &in_full, &unchanged[1]);
    table.compare("a Ninja file, cold", &cold[2], &cold[1]);
    let mut tables = vec![table, observing::records(settings)?];
    if settings.projects.is_empty() || settings.projects.contains(&CProject::Libgit2) {
        tables.push(observing::libgit2(settings, &peer)?);
    }
    Ok(tables)
}
