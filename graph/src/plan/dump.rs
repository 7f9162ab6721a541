//! Shows a plan as a graph: a node for each unit, and for each item that is in none yet.

use super::{ItemId, ItemKind, Plan};
use crate::dump::dot_string;
use serde::Serialize;
use std::io::{self, Write};

#[derive(Debug, Serialize)]
pub struct PlanNode {
    pub name: String,
    pub kind: &'static str,
    pub size: u64,
    pub huge: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<String>,
    /// The nodes that it calls or otherwise needs.
    pub uses: Vec<String>,
}

impl Plan {
    pub fn nodes(&self) -> Vec<PlanNode> {
        let mut homes = vec![None; self.items.len()];
        for unit in &self.units {
            unit.members
                .iter()
                .for_each(|member| homes[member.index()] = Some(unit));
        }
        // Once `reach` has run, an item in no unit has been dropped.
        let pruned = self.items.iter().any(|item| item.reached);
        let home = |id: ItemId| match homes[id.index()] {
            Some(unit) => Some(self.unit_label(unit)),
            None => (!pruned).then(|| self.item_label(id)),
        };
        let labels = |ids: &[ItemId]| {
            ids.iter()
                .map(|&id| self.item_label(id))
                .collect::<Vec<_>>()
        };
        let node = |name: String, kind, members: &[ItemId]| {
            let mut uses: Vec<_> = members
                .iter()
                .flat_map(|&id| &self[id].references)
                .filter_map(|&id| home(id))
                .collect();
            uses.retain(|used| *used != name);
            uses.sort();
            uses.dedup();
            let size = members.iter().map(|&id| u64::from(self[id].size)).sum();
            let huge = members.iter().any(|&id| self[id].huge);
            PlanNode {
                name,
                kind,
                size,
                huge,
                members: Vec::new(),
                copies: Vec::new(),
                uses,
            }
        };
        let units = self.units.iter().map(|unit| PlanNode {
            members: labels(&unit.members),
            copies: labels(&self.copies(unit)),
            ..node(self.unit_label(unit), "unit", &unit.members)
        });
        let loose = self
            .ids()
            .filter(|id| !pruned && homes[id.index()].is_none());
        units
            .chain(loose.map(|id| node(self.item_label(id), self[id].kind.word(), &[id])))
            .collect()
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for node in self.nodes() {
            let huge = if node.huge { ", huge" } else { "" };
            writeln!(
                out,
                "{} {} (size {}{huge})",
                node.kind, node.name, node.size
            )?;
            for (heading, names) in [
                ("members", &node.members),
                ("copies", &node.copies),
                ("uses", &node.uses),
            ] {
                if !names.is_empty() {
                    writeln!(out, "  {heading}: {}", names.join(" "))?;
                }
            }
        }
        Ok(())
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(
            &mut *out,
            &serde_json::json!({"version": 1, "nodes": self.nodes()}),
        )?;
        writeln!(out)
    }

    pub fn write_dot(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "digraph plan {{")?;
        for node in self.nodes() {
            writeln!(out, "  {};", dot_string(&node.name))?;
            for used in &node.uses {
                writeln!(out, "  {} -> {};", dot_string(&node.name), dot_string(used))?;
            }
        }
        writeln!(out, "}}")
    }
}

impl ItemKind {
    fn word(self) -> &'static str {
        match self {
            ItemKind::Function => "function",
            ItemKind::Test => "test",
            ItemKind::Data => "data",
            ItemKind::Entry => "entry",
        }
    }
}
