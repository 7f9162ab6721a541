//! What a build does for `sspur insights`: it profiles its compiles, and names its definitions.

use super::NodeKind;
use crate::packages::PackageId;
use crate::plan::tools::{COMPILER, SSPUR};
use crate::plan::{Definitions, Project};
use rustc_hash::FxHashMap;
use sspur_graph::plan::{ItemId, ItemKind, Plan};
use sspur_graph::{Graph, Text, Tool};
use sspur_insights::{Catalogue, Definition, Profiling, profile};
use sspur_native::toolchain::CompileLine;
use sspur_syntax::LineIndex;
use std::path::Path;

/// `sspur`, with the compiler that it starts as part of its identity.
const PROFILER: &str = "sspur-profile";

/// Has each compile run alone under `sspur profile`, and makes its profile a target. The store
/// then keeps the profile with the object. A compiler other than clang is left as it is.
pub(crate) fn profile_compiles(mut graph: Graph, line: &CompileLine) -> Graph {
    if !line.is_clang {
        return graph;
    }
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
    for node in graph
        .nodes
        .iter_mut()
        .filter(|node| NodeKind::Compile.is(node))
    {
        let (source, object) = (&node.inputs[0], &node.outputs[0]);
        let profile: Text = profile::path_for(Path::new(object))
            .to_string_lossy()
            .into();
        let files_start = node.command.len() - line.file_arguments(source, object).len();
        let flags: Vec<_> = node.command[line.prefix.len()..files_start]
            .iter()
            .map(Text::as_str)
            .collect();
        let wrapper = [PROFILER, "profile", object, "--"].into_iter();
        node.command = wrapper
            .chain(line.through_driver(&flags, source, object))
            .map(Text::from)
            .collect();
        node.batch = None;
        node.outputs.push(profile.clone());
        graph.targets.push(profile);
    }
    graph
}

/// The source names of the plan's definitions: all of them if `profiled`, or else the isolated ones.
pub(crate) fn catalogue(
    project: &Project,
    definitions: &Definitions,
    plan: &Plan,
    profiled: bool,
) -> Catalogue {
    let line = &project.tools.compile;
    let profiling = match (profiled, line.is_clang) {
        (false, _) => Profiling::Off,
        (true, true) => Profiling::On,
        (true, false) => Profiling::Unsupported(line.driver[0].clone()),
    };
    let mut by_package: FxHashMap<u32, Vec<ItemId>> = FxHashMap::default();
    for id in plan
        .ids()
        .filter(|&id| plan[id].reached && (plan[id].huge || profiling == Profiling::On))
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
            }
        }));
    }
    listed.sort_by_key(|definition| std::cmp::Reverse(definition.size));
    Catalogue {
        profiling,
        definitions: listed,
    }
}
