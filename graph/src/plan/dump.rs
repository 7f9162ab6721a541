//! Shows a plan as a graph: a node for each unit, and for each item that is in none yet.

use super::{ItemId, ItemKind, Plan, Reason};
use crate::dump::dot_string;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Debug, Serialize)]
struct PlanNode {
    name: String,
    kind: &'static str,
    size: u64,
    huge: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    tier: Option<&'static str>,
    /// Why each member has that tier.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    reasons: BTreeMap<String, &'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    members: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    copies: Vec<String>,
    /// The nodes that it calls or otherwise needs.
    uses: Vec<String>,
}

impl Plan {
    fn nodes(&self) -> Vec<PlanNode> {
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
        let reason = |&id: &ItemId| Some((self.item_label(id), self[id].tier?.because()));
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
                tier: members
                    .iter()
                    .find_map(|&id| self[id].tier)
                    .map(Reason::tier),
                reasons: members.iter().filter_map(reason).collect(),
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

    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for node in self.nodes() {
            let huge = if node.huge { ", huge" } else { "" };
            text += &format!("{} {} (size {}{huge})\n", node.kind, node.name, node.size);
            for (heading, names) in [
                ("members", &node.members),
                ("copies", &node.copies),
                ("uses", &node.uses),
            ] {
                if !names.is_empty() {
                    text += &format!("  {heading}: {}\n", names.join(" "));
                }
            }
            let tier = node.tier.unwrap_or_default();
            for (member, because) in &node.reasons {
                text += &format!("  {member} is {tier}: {because}\n");
            }
        }
        text
    }

    pub fn to_json(&self) -> String {
        format!(
            "{:#}\n",
            serde_json::json!({"version": 1, "nodes": self.nodes()})
        )
    }

    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph plan {\n");
        for node in self.nodes() {
            let name = dot_string(&node.name);
            dot += &format!("  {name};\n");
            dot.extend(
                node.uses
                    .iter()
                    .map(|used| format!("  {name} -> {};\n", dot_string(used))),
            );
        }
        dot + "}\n"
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
