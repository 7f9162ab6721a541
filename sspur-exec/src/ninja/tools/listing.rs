//! The tools that print parts of the graph, in the formats that scripts expect of Ninja.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use super::ToolFailure;
use crate::folder::Stamp;
use crate::ninja::error::Error;
use crate::ninja::files::{FileId, as_path, lossy};
use crate::ninja::manifest::{Manifest, Step, StepId};
use crate::ninja::native_logs::DepsLog;
use crate::ninja::variables::{Part, Variable, bound};
use rustc_hash::FxHashSet;

type Printed = Result<(), ToolFailure>;

fn line(out: &mut impl Write, parts: &[&[u8]]) -> Printed {
    parts.iter().try_for_each(|part| out.write_all(part))?;
    Ok(out.write_all(b"\n")?)
}

pub fn commands(manifest: &Manifest, steps: &[StepId], out: &mut impl Write) -> Printed {
    let steps = steps.iter().map(|&step| manifest.step(step));
    for step in steps.filter(|step| !step.is_phony()) {
        line(out, &[&manifest.value(step, Variable::COMMAND)?])?;
    }
    Ok(())
}

/// The files that the targets need, each after those that it is made from. Phony ones are left out.
pub fn inputs(manifest: &Manifest, targets: &[FileId]) -> Vec<FileId> {
    let producer = |file| manifest.files.producer(file).map(|id| manifest.step(id));
    let inputs_of = |file| producer(file).map_or(&[][..], Step::inputs).iter();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    for &target in targets {
        let mut stack = vec![(None, inputs_of(target))];
        while let Some((file, inputs)) = stack.last_mut() {
            match inputs.next() {
                Some(&input) if seen.insert(input) => stack.push((Some(input), inputs_of(input))),
                Some(_) => {}
                None => {
                    found.extend(file.filter(|&file| !producer(file).is_some_and(Step::is_phony)));
                    stack.pop();
                }
            }
        }
    }
    found
}

/// What the commands of steps with `deps` reported, from Ninja's own log.
pub fn deps(manifest: &Manifest, targets: &[FileId], out: &mut impl Write) -> Printed {
    let log = DepsLog::open(&manifest.build_folder());
    let outputs: Vec<_> = match targets {
        [] => (log.outputs().filter(|path| has_deps(manifest, path))).collect(),
        _ => (targets.iter().map(|&file| manifest.files.bytes(file))).collect(),
    };
    for output in outputs {
        out.write_all(output)?;
        let Some((time, mut inputs)) = log.get(output) else {
            writeln!(out, ": deps not found")?;
            continue;
        };
        let is_valid = Stamp::of(as_path(output)).is_some_and(|stamp| stamp.modified <= time);
        let state = if is_valid { "VALID" } else { "STALE" };
        writeln!(
            out,
            ": #deps {}, deps mtime {} ({state})",
            inputs.len(),
            time.0
        )?;
        inputs.try_for_each(|path| line(out, &[b"    ", path]))?;
        writeln!(out)?;
    }
    Ok(())
}

/// Whether the path is an output of a step with `deps`.
pub fn has_deps(manifest: &Manifest, path: &[u8]) -> bool {
    let step = (manifest.files.find(path)).and_then(|file| manifest.files.producer(file));
    step.is_some_and(|step| {
        matches!(
            manifest.is_set(manifest.step(step), Variable::DEPS),
            Ok(true)
        )
    })
}

pub fn all_targets(manifest: &Manifest, out: &mut impl Write) -> Printed {
    for step in &manifest.steps {
        let rule = manifest.rule(step).name.as_bytes();
        for &output in step.outputs() {
            line(out, &[manifest.files.bytes(output), b": ", rule])?;
        }
    }
    Ok(())
}

pub fn targets_of_rule(manifest: &Manifest, rule: &[u8], out: &mut impl Write) -> Printed {
    let steps = (manifest.steps.iter()).filter(|step| manifest.rule(step).name.as_bytes() == rule);
    let outputs = steps.flat_map(Step::outputs);
    let paths: BTreeSet<_> = outputs.map(|&file| manifest.files.bytes(file)).collect();
    paths.iter().try_for_each(|path| line(out, &[path]))
}

pub fn sources(manifest: &Manifest, out: &mut impl Write) -> Printed {
    let inputs = manifest.steps.iter().flat_map(Step::inputs);
    let mut sources = inputs.filter(|&&file| manifest.files.producer(file).is_none());
    sources.try_for_each(|&file| line(out, &[manifest.files.bytes(file)]))
}

/// The tree under each root, to `depth` levels; zero means all of them.
pub fn target_tree(manifest: &Manifest, depth: usize, out: &mut impl Write) -> Printed {
    let roots = manifest.roots();
    let mut stack = vec![roots.iter()];
    while let Some(files) = stack.last_mut() {
        let Some(&file) = files.next() else {
            stack.pop();
            continue;
        };
        let indent = "  ".repeat(stack.len() - 1);
        let (indent, path) = (indent.as_bytes(), manifest.files.bytes(file));
        let Some(step) = manifest.files.producer(file).map(|id| manifest.step(id)) else {
            line(out, &[indent, path])?;
            continue;
        };
        if stack.len() > manifest.steps.len() {
            return Err(Error::Cycle(vec![lossy(path), "...".into(), lossy(path)]).into());
        }
        let rule = manifest.rule(step).name.as_bytes();
        line(out, &[indent, path, b": ", rule])?;
        if stack.len() != depth {
            stack.push(step.inputs().iter());
        }
    }
    Ok(())
}

pub fn rules(manifest: &Manifest, descriptions: bool, out: &mut impl Write) -> Printed {
    let rules: BTreeMap<_, _> = manifest.scopes[0].rules.iter().collect();
    for (name, rule) in rules {
        out.write_all(name)?;
        let description = bound(
            &manifest.rules[rule.0 as usize].bindings,
            Variable::DESCRIPTION,
        );
        if let Some(template) = description.filter(|_| descriptions) {
            out.write_all(b": ")?;
            for part in template {
                match part {
                    Part::Text(text) => out.write_all(text)?,
                    Part::Variable(name) => write!(out, "${{{}}}", manifest.variable_name(*name))?,
                }
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

pub fn query(manifest: &Manifest, file: FileId, out: &mut impl Write) -> Printed {
    let list = |out: &mut _, mark: &str, files: &[FileId]| {
        let mut paths = files.iter().map(|&file| manifest.files.bytes(file));
        paths.try_for_each(|path| line(out, &[b"    ", mark.as_bytes(), path]))
    };
    line(out, &[manifest.files.bytes(file), b":"])?;
    if let Some(step) = manifest.files.producer(file).map(|id| manifest.step(id)) {
        writeln!(out, "  input: {}", manifest.rule(step).name)?;
        list(out, "", step.explicit_inputs())?;
        list(out, "| ", step.implicit_inputs())?;
        list(out, "|| ", step.order_only_inputs())?;
        if !step.validations().is_empty() {
            writeln!(out, "  validations:")?;
            list(out, "", step.validations())?;
        }
    }
    let outputs_of_users = |role: fn(&Step) -> &[FileId]| -> Vec<FileId> {
        let users = manifest.steps.iter().filter(|s| role(s).contains(&file));
        users.flat_map(Step::outputs).copied().collect()
    };
    writeln!(out, "  outputs:")?;
    list(out, "", &outputs_of_users(Step::inputs))?;
    let validated = outputs_of_users(Step::validations);
    if !validated.is_empty() {
        writeln!(out, "  validation for:")?;
        list(out, "", &validated)?;
    }
    Ok(())
}

/// The graph under the targets, for Graphviz.
pub fn dot(manifest: &Manifest, targets: &[FileId], out: &mut impl Write) -> Printed {
    writeln!(out, "digraph ninja {{\nrankdir=\"LR\"")?;
    writeln!(out, "node [fontsize=10, shape=box, height=0.25]")?;
    writeln!(out, "edge [fontsize=10]")?;
    let mut files: BTreeSet<FileId> = targets.iter().copied().collect();
    for id in manifest.needed_steps(targets) {
        let step = manifest.step(id);
        let rule = &manifest.rule(step).name;
        files.extend(step.inputs().iter().chain(step.outputs()));
        if let ([input], [output]) = (step.inputs(), step.outputs()) {
            let (input, output) = (input.index(), output.index());
            writeln!(out, "f{input} -> f{output} [label=\" {rule}\"]")?;
            continue;
        }
        writeln!(out, "s{} [label=\"{rule}\", shape=ellipse]", id.0)?;
        for output in step.outputs() {
            writeln!(out, "s{} -> f{}", id.0, output.index())?;
        }
        for (position, input) in step.inputs().iter().enumerate() {
            let order_only = position >= step.dirtying_inputs().len();
            let style = if order_only { " style=dotted" } else { "" };
            writeln!(
                out,
                "f{} -> s{} [arrowhead=none{style}]",
                input.index(),
                id.0
            )?;
        }
    }
    for file in files {
        let label = manifest.files.name(file).replace('\\', r"\\");
        let label = label.replace('"', "\\\"").replace('&', "&amp;");
        writeln!(out, "f{} [label=\"{label}\"]", file.index())?;
    }
    Ok(writeln!(out, "}}")?)
}

#[derive(serde::Serialize)]
struct Compilation<'a> {
    directory: &'a str,
    command: String,
    file: String,
    output: String,
}

/// A compilation database of those steps that have an input.
pub fn compdb(
    manifest: &Manifest,
    steps: &[StepId],
    expand_rspfiles: bool,
    out: &mut impl Write,
) -> Printed {
    let directory = std::env::current_dir()?;
    let directory = &directory.to_string_lossy();
    let mut entries = Vec::new();
    for step in steps.iter().map(|&step| manifest.step(step)) {
        let Some(&source) = step.inputs().first() else {
            continue;
        };
        let mut command = lossy(&manifest.value(step, Variable::COMMAND)?);
        let rspfile = lossy(&manifest.value(step, Variable::RSPFILE)?);
        if expand_rspfiles && !rspfile.is_empty() {
            let content = lossy(&manifest.value(step, Variable::RSPFILE_CONTENT)?);
            let mentions = ["@", "--option-file=", "-f "].map(|flag| format!("{flag}{rspfile}"));
            if let Some(mention) = mentions.iter().find(|mention| command.contains(*mention)) {
                command = command.replacen(mention, &content.replace('\n', " "), 1);
            }
        }
        entries.push(Compilation {
            directory,
            command,
            file: manifest.files.name(source),
            output: manifest.files.name(step.first_output()),
        });
    }
    serde_json::to_writer_pretty(&mut *out, &entries).map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}
