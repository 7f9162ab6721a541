//! The node that joins objects, the runtime and libraries into a program.

use super::host::{Inputs, Provided};
use super::{MEGABYTE, NodeKind, Nodes};
use crate::plan::externs::Linkage;
use crate::plan::tools;
use smol_str::format_smolstr;
use sspur_graph::plan::Plan;
use sspur_graph::{Digest, Graph, Node, Text};
use sspur_native::runtime;

impl Nodes<'_> {
    /// Makes the program `name`, linked from the graph's targets, the graph's one target.
    pub fn link(
        &self,
        graph: &mut Graph,
        inputs: &mut Inputs,
        plan: &Plan,
        name: &str,
        linkage: &Linkage,
    ) {
        let line = &self.tools.link;
        let program = format_smolstr!("{}/bin/{name}", self.folder);
        let mut objects = std::mem::replace(&mut graph.targets, vec![program.clone()]);
        let lines = self.definitions.lines(plan);
        if let Some(object) = lines.and_then(sspur_cranelift::lines_object) {
            let path = format_smolstr!("{}/lines.o", self.folder);
            provide(graph, inputs, &path, object);
            objects.push(path);
        }

        // Thousands of objects would not fit in a command that a shell has to take as one word.
        let list_path = format_smolstr!("{}/objects.txt", self.folder);
        provide(graph, inputs, &list_path, response_file(&objects));
        let runtime = self.provide_runtime(graph, inputs, plan);

        let mut words = vec![format!("@{list_path}")];
        words.extend(runtime.iter().map(Text::to_string));
        words.extend(
            linkage
                .arguments
                .iter()
                .flat_map(|argument| line.linker_argument(argument)),
        );
        let script_path = linkage.order.as_ref().map(|(_, script)| {
            let path = format_smolstr!("{}/order.ld", self.folder);
            provide(graph, inputs, &path, script.clone());
            words.extend(line.linker_argument(&format!("--script={path}")));
            path
        });
        let mut command: Vec<Text> = line
            .command(&words, &program)
            .into_iter()
            .map(Text::from)
            .collect();
        command[0] = self.tools.linker_name();

        let mut libraries: Vec<Text> = line
            .files
            .iter()
            .chain(&linkage.files)
            .map(|file| file.to_string_lossy().into())
            .collect();
        libraries.sort();
        libraries.dedup();
        graph.nodes.push(Node {
            command,
            size: 10_000 + 50 * objects.len() as u64,
            inputs: objects
                .into_iter()
                .chain([list_path])
                .chain(runtime)
                .chain(script_path)
                .chain(libraries)
                .collect(),
            env: tools::env(&line.variables),
            memory: 100 * MEGABYTE,
            memory_per_input_byte: 3,
            vouched: !line.is_launched,
            ..NodeKind::Link.node(name, program)
        });
    }

    /// Adds the runtime's core and the parts that the plan reaches as inputs, and gives their paths.
    pub(super) fn provide_runtime(
        &self,
        graph: &mut Graph,
        inputs: &mut Inputs,
        plan: &Plan,
    ) -> Vec<Text> {
        let reached = plan.ids().filter(|&id| plan[id].reached);
        let calls = reached.flat_map(|id| &self.definitions.get(id).runtime_calls);
        let provide = |file: &runtime::Embedded| {
            let path = format_smolstr!("{}/{}", self.folder, file.name);
            let digest = blake3::Hash::from_bytes(file.digest);
            graph.digests.insert(path.clone(), digest.into());
            inputs.add(path.clone(), Provided::Bytes(file.bytes.into()));
            path
        };
        let files = runtime::files(calls.map(|symbol| symbol.as_str()));
        files.into_iter().map(provide).collect()
    }
}

/// Words as a linker reads them from a file.
pub(super) fn response_file(words: &[Text]) -> String {
    let quoted = |word: &Text| format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\""));
    words.iter().map(quoted).collect()
}

/// Adds an input that is written only if a node has to read it.
pub(super) fn provide(
    graph: &mut Graph,
    inputs: &mut Inputs,
    path: &Text,
    contents: impl Into<Vec<u8>>,
) {
    let bytes = contents.into();
    graph.digests.insert(path.clone(), Digest::of(&bytes));
    inputs.add(path.clone(), Provided::Bytes(bytes.into()));
}
