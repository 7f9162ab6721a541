//! A graph as a Ninja file.

use super::{Export, ExportError, LONGEST_LINE, refuse};
use crate::{Node, Text, shell_quote};

const RULES: &str = "\
rule run
  command = $line
  description = $name

rule run_script
  command = /bin/sh $script_word
  description = $name
  rspfile = $script
  rspfile_content = $line

rule regenerate
  command = $line
  description = Regenerating the build file
  generator = 1
  restat = 1

";

/// The Ninja file. Nodes of the kind `pooled` share a pool of as many as fit in `memory` bytes.
pub fn ninja(export: &Export, pooled: &str, memory: u64) -> Result<String, ExportError> {
    let state = export.locate(export.state);
    let depth = pool_depth(export, pooled, memory);
    let mut text = format!(
        "# Generated from a build graph; edits are lost.\nninja_required_version = 1.7\n\
         builddir = {}\n\npool {pooled}\n  depth = {depth}\n\n{RULES}",
        value(&state)?,
    );
    text += &regenerate(export)?;
    for node in &export.graph.nodes {
        text += &build(export, node)?;
        if node.kind == pooled {
            text += &format!("  pool = {pooled}\n");
        }
    }
    let targets = export.targets();
    let targets = paths(export, targets)?;
    Ok(text + &format!("\nbuild all: phony{targets}\ndefault all\n"))
}

/// How many of the nodes that need the most memory fit in the budget together. A node's `size` stands for its inputs' bytes.
fn pool_depth(export: &Export, pooled: &str, memory: u64) -> usize {
    let nodes = export.graph.nodes.iter().filter(|node| node.kind == pooled);
    let need = |node: &Node| {
        let growth = node.memory_per_input_byte.saturating_mul(node.size);
        node.memory.saturating_add(growth)
    };
    let mut needs: Vec<u64> = nodes.map(need).collect();
    needs.sort_unstable();
    let totals = needs.iter().rev().scan(0u64, |total, need| {
        *total = total.saturating_add(*need);
        Some(*total)
    });
    totals.take_while(|total| *total <= memory).count().max(1)
}

fn regenerate(export: &Export) -> Result<String, ExportError> {
    let regeneration = &export.regeneration;
    let file = path(&regeneration.file)?;
    let sources = regeneration.sources.iter().map(|source| path(source));
    let sources = sources.collect::<Result<Vec<_>, _>>()?;
    let mut text = format!(
        "build {file}{}: regenerate {}\n  line = {}\n",
        paths(export, regeneration.written.iter().map(Text::as_str))?,
        sources.join(" "),
        value(&regeneration.line())?,
    );
    for spelling in regeneration.spellings.iter().flat_map(|name| path(name)) {
        text += &format!("build {spelling}: phony {file}\n");
    }
    for source in sources {
        text += &format!("build {source}: phony\n");
    }
    Ok(text + "\n")
}

fn build(export: &Export, node: &Node) -> Result<String, ExportError> {
    node.command
        .iter()
        .try_for_each(|word| value(word).map(drop))?;
    let line = export.isolated_line(node);
    let is_script = line.len() > LONGEST_LINE;
    let mut text = format!(
        "build{}: {}{}\n  name = {}\n  line = {}\n",
        paths(export, node.outputs.iter().map(Text::as_str))?,
        if is_script { "run_script" } else { "run" },
        paths(export, export.prerequisites(node))?,
        value(&node.name)?,
        value(&line)?,
    );
    if is_script {
        let script = export.locate(&export.script(node));
        text += &format!("  script = {}\n", value(&script)?);
        text += &format!("  script_word = {}\n", value(&shell_quote(&script))?);
    }
    if let Some(depfile) = &node.depfile {
        text += &format!("  depfile = {}\n", value(&export.locate(depfile))?);
    }
    Ok(text)
}

fn value(text: &str) -> Result<String, ExportError> {
    refuse("a Ninja file", text, &['\n', '\r', '\0'])?;
    let guard = if text.starts_with(' ') { "$" } else { "" };
    Ok(format!("{guard}{}", text.replace('$', "$$")))
}

fn path(path: &str) -> Result<String, ExportError> {
    refuse("a Ninja file", path, &['\n', '\r', '\0', '|'])?;
    let escaped = path.replace('$', "$$").replace(' ', "$ ");
    Ok(escaped.replace(':', "$:"))
}

/// Paths of the graph, each after a space.
fn paths<'a>(
    export: &Export,
    list: impl IntoIterator<Item = &'a str>,
) -> Result<String, ExportError> {
    let each = |item| Ok(format!(" {}", path(&export.locate(item))?));
    list.into_iter().map(each).collect()
}
