//! A graph as a Makefile for GNU Make 4.3 or later.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Export, ExportError, refuse};
use crate::{Node, Text, shell_quote};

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
    let targets = prerequisites(export, export.targets())?;
    text += &format!(".PHONY: all\nall:{targets}\n\n");

    let mut scripts = Vec::new();
    for node in &export.graph.nodes {
        let path = export.script(node);
        text += &rule(export, node, &path)?;
        scripts.push((path, script(export, node)));
    }
    text += &regenerate(export, &scripts)?;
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

/// Make remakes a Makefile that is a target, and then starts again. We let it do so only once, since
/// a source dated in the future would otherwise make it loop. The command must leave the Makefile newer than all that it writes.
fn regenerate(export: &Export, scripts: &[(String, String)]) -> Result<String, ExportError> {
    let regeneration = &export.regeneration;
    let written = (regeneration.written.iter().map(Text::as_str))
        .chain(scripts.iter().map(|(path, _)| path.as_str()));
    let sources = regeneration.sources.iter().map(Text::to_string);
    let watched: Vec<_> = sources
        .chain(written.map(|path| export.locate(path)))
        .collect();
    let escaped = watched.iter().map(|path| escape(path));
    let mut names = vec![target(&regeneration.file)?];
    names.extend(regeneration.spellings.iter().flat_map(|name| target(name)));
    let names = names.join(" ");
    let mut text = format!(
        "\nifndef MAKE_RESTARTS\n.PRECIOUS: {names}\n{names}: {}\n\
         \t@echo Regenerating the build file; {}\nendif\n\n",
        escaped.collect::<Result<Vec<_>, _>>()?.join(" "),
        recipe(&regeneration.line())?,
    );
    // With an empty rule, a file that is gone counts as changed and not as an error.
    for path in watched {
        text += &format!("{}:\n", target(&path)?);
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
