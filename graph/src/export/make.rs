//! A graph as a Makefile for GNU Make 4.3 or later.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Export, ExportError, Regeneration, refuse};
use crate::{Digest, Node, Text, shell_quote};

const HEADER: &str = "\
# Generated from a build graph; edits are lost.
MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
equals := =

";

pub struct Makefile {
    pub text: String,
    /// Each node's command, by its path in the graph's folder. Make compares only times, so a rule
    /// depends on its script: write one only if it has changed, and before the Makefile.
    pub scripts: Vec<(String, String)>,
}

pub fn make(export: &Export) -> Result<Makefile, ExportError> {
    let mut text = String::from(HEADER);
    // The name must not be that of an output, such as a program called `all`.
    let mut goal = String::from("all");
    let outputs = || export.graph.nodes.iter().flat_map(|node| &node.outputs);
    while outputs().any(|output| export.locate(output) == goal) {
        goal.push('_');
    }
    let targets = prerequisites(export, export.targets())?;
    text += &format!(".PHONY: {goal}\n{goal}:{targets}\n\n");

    let mut scripts = Vec::new();
    for node in &export.graph.nodes {
        let name = Digest::of(node.name.as_bytes());
        let path = format!("{}/{name:.16}.sh", export.state);
        text += &rule(export, node, &path)?;
        scripts.push((path, script(export, node)));
    }
    if let Some(regeneration) = &export.regeneration {
        text += &regenerate(export, regeneration, &scripts)?;
    }
    Ok(Makefile { text, scripts })
}

fn script(export: &Export, node: &Node) -> String {
    let outputs = node.outputs.iter().map(|output| export.locate(output));
    let folders: BTreeSet<_> = outputs
        .filter_map(|output| Some(Path::new(&output).parent()?.to_str()?.to_owned()))
        .filter(|folder| !folder.is_empty())
        .collect();
    let mut text = String::new();
    for folder in folders {
        let folder = shell_quote(&folder);
        text += &format!("[ -d {folder} ] || mkdir -p -- {folder}\n");
    }
    text + &export.isolated_line(node) + "\n"
}

fn rule(export: &Export, node: &Node, script: &str) -> Result<String, ExportError> {
    let outputs = node.outputs.iter().map(|path| target(&export.locate(path)));
    let mut text = format!(
        "{} &:{}\n\t@printf '%s\\n' {}; /bin/sh {}\n",
        outputs.collect::<Result<Vec<_>, _>>()?.join(" "),
        prerequisites(export, export.prerequisites(node).chain([script]))?,
        recipe(&shell_quote(&node.name))?,
        recipe(&shell_quote(&export.locate(script)))?,
    );
    if let Some(depfile) = &node.depfile {
        text += &format!("-include{}\n", prerequisites(export, [depfile.as_str()])?);
    }
    Ok(text)
}

/// Make remakes a Makefile that is a target, and then starts again: once only, lest a source from
/// the future keep it going. The command must leave the Makefile newer than all that it writes.
fn regenerate(
    export: &Export,
    regeneration: &Regeneration,
    scripts: &[(String, String)],
) -> Result<String, ExportError> {
    let node = &regeneration.node;
    let written = (node.outputs.iter().map(Text::as_str))
        .chain(scripts.iter().map(|(path, _)| path.as_str()));
    let watched: Vec<_> = export.prerequisites(node).chain(written).collect();
    let file = export.locate(&regeneration.file);
    let names = [file.as_str()].into_iter();
    let names = names.chain(regeneration.spellings.iter().map(Text::as_str));
    let names = names.map(target).collect::<Result<Vec<_>, _>>()?.join(" ");
    let mut text = format!(
        "\nifndef MAKE_RESTARTS\n.PRECIOUS: {names}\n{names}:{}\n\
         \t@echo Regenerating the build file; {}\nendif\n\n",
        prerequisites(export, watched.iter().copied())?,
        recipe(&export.regeneration_line(regeneration))?,
    );
    // With an empty rule, a file that is gone counts as changed and not as an error.
    for path in watched {
        text += &format!("{}:\n", target(&export.locate(path))?);
    }
    Ok(text)
}

fn recipe(line: &str) -> Result<String, ExportError> {
    refuse("a Makefile", line, &['\n', '\r', '\0'])?;
    Ok(line.replace('$', "$$"))
}

/// Escapes what targets and prerequisites escape alike.
fn escape(path: &str) -> Result<String, ExportError> {
    const NO_ESCAPE: [char; 10] = ['\n', '\r', '\0', '\t', '\\', ';', '|', '*', '?', '['];
    refuse("a Makefile", path, &NO_ESCAPE)?;
    if path.starts_with('~') || path.ends_with([')', '&', ' ']) {
        // A home folder, an archive's member, a group of targets, or a blank that Make trims.
        refuse("a Makefile", path, &['~', ')', '&', ' '])?;
    }
    let mut escaped = String::with_capacity(path.len());
    for character in path.chars() {
        match character {
            '$' => escaped.push_str("$$"),
            '=' => escaped.push_str("$(equals)"),
            ' ' | ':' | '#' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    Ok(escaped)
}

fn target(path: &str) -> Result<String, ExportError> {
    Ok(escape(path)?.replace('%', r"\%"))
}

/// Paths of the graph, each after a space.
fn prerequisites<'a>(
    export: &Export,
    list: impl IntoIterator<Item = &'a str>,
) -> Result<String, ExportError> {
    let each = |path| Ok(format!(" {}", escape(&export.locate(path))?));
    list.into_iter().map(each).collect()
}
