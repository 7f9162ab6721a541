//! What a build does for `sspur insights`: it times the making of objects, and names its definitions.

use super::NodeKind;
use crate::packages::PackageId;
use crate::plan::tools::{COMPILER, SSPUR, Tools};
use crate::plan::{Definitions, Project};
use rustc_hash::FxHashMap;
use sspur_graph::plan::{ItemId, ItemKind, Plan};
use sspur_graph::{Graph, Node, Text, Tool};
use sspur_insights::{Catalogue, Definition, Profiling, Tiered, profile};
use sspur_native::toolchain::CompileLine;
use sspur_syntax::LineIndex;
use std::path::Path;

/// `sspur`, with the compiler that it starts as part of its identity.
const PROFILER: &str = "sspur-profile";

/// Has a `codegen` node write its profile.
pub(super) const PROFILE_FLAG: &str = "--profile";

/// Has each node that makes an object write a profile too, and makes that a target. The store then
/// keeps the profile with the object. A C compiler other than clang is left as it is.
pub(crate) fn profile(mut graph: Graph, tools: &Tools) -> Graph {
    let clang = tools
        .c
        .as_ref()
        .map(|c| &c.compile)
        .filter(|line| line.is_clang);
    if clang.is_some() {
        add_profiler(&mut graph);
    }
    for node in &mut graph.nodes {
        match (NodeKind::of(node), clang) {
            (Some(NodeKind::Codegen), _) => node.command.push(PROFILE_FLAG.into()),
            (Some(NodeKind::Compile), Some(line)) => run_alone_under_profiler(node, line),
            _ => continue,
        }
        let profile = profile::path_for(Path::new(&node.outputs[0]));
        let profile = Text::from(profile.to_string_lossy());
        node.outputs.push(profile.clone());
        graph.targets.push(profile);
    }
    graph
}

fn add_profiler(graph: &mut Graph) {
    let compiler = graph.tools[COMPILER].clone();
    let helpers = compiler.path.into_iter().chain(compiler.helpers).collect();
    graph.tools.insert(
        PROFILER.into(),
        Tool {
            helpers,
            target: compiler.target,
            ..graph.tools[SSPUR].clone()
        },
    );
}

fn run_alone_under_profiler(node: &mut Node, line: &CompileLine) {
    let (source, object) = (&node.inputs[0], &node.outputs[0]);
    let wrapper = [PROFILER, "profile", object, "--"].into_iter();
    let command = wrapper.chain(line.through_driver(source, object));
    node.command = command.map(Text::from).collect();
    node.batch = None;
}

/// Each function's tier, and the places of all definitions if `profiled`, or else of the isolated ones.
pub(crate) fn catalogue(
    project: &Project,
    definitions: &Definitions,
    plan: &Plan,
    profiled: bool,
) -> Catalogue {
    let profiling = match project.tools.c.as_ref().map(|c| &c.compile) {
        _ if !profiled => Profiling::Off,
        Some(line) if !line.is_clang => Profiling::WithoutC(line.driver[0].clone()),
        _ => Profiling::On,
    };
    let mut by_package: FxHashMap<u32, Vec<ItemId>> = FxHashMap::default();
    for id in plan
        .ids()
        .filter(|&id| plan[id].reached && (plan[id].huge || profiled))
    {
        by_package.entry(plan[id].package).or_default().push(id);
    }
    let mut listed = Vec::new();
    for (package, ids) in by_package {
        let package = &project.packages[PackageId(package)];
        let text = String::from_utf8_lossy(&package.source);
        let lines = LineIndex::new(&text);
        let path = package
            .path
            .strip_prefix(&project.packages.root().folder)
            .unwrap_or(&package.path);
        listed.extend(ids.into_iter().map(|id| {
            let definition = definitions.get(id);
            let in_source = plan[id].kind != ItemKind::Entry;
            Definition {
                symbol: definition.symbol.clone(),
                name: definition.name.clone(),
                package: package.name.clone(),
                source: if in_source {
                    format!("{}:{}", path.display(), lines.line(definition.span.start))
                } else {
                    String::new()
                },
                size: definition.size,
                isolated: plan[id].huge,
                tier: plan[id].tier.map_or(String::new(), |it| it.to_string()),
            }
        }));
    }
    listed.sort_by_key(|definition| std::cmp::Reverse(definition.size));
    let tiered = |&id: &ItemId| {
        let item = &plan[id];
        let is_code = matches!(item.kind, ItemKind::Function | ItemKind::Test);
        Some(Tiered {
            reason: item.tier.filter(|_| is_code)?,
            package: plan.packages[item.package as usize].name.clone(),
            name: definitions.get(id).name.clone(),
        })
    };
    let members = plan.units.iter().flat_map(|unit| &unit.members);
    Catalogue {
        tiers: members.filter_map(tiered).collect(),
        profiling,
        definitions: listed,
    }
}
