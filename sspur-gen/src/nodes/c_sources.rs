//! The nodes that compile the C files which packages list under `[c]`.

use super::{MEGABYTE, NodeKind, Nodes};
use crate::plan::externs::{CPackage, Linkage};
use crate::plan::tools::{self, COMPILER};
use smol_str::format_smolstr;
use sspur_graph::{Digest, Graph, Node, Text};
use sspur_native::toolchain::CompileLine;
use std::path::Path;

/// A guess, since what a file includes decides its time.
const SIZE: u64 = 100_000;

impl Nodes<'_> {
    /// Adds an object for each file to the graph's targets.
    pub(super) fn compile_c_sources(&self, graph: &mut Graph, linkage: &Linkage) {
        for package in &linkage.c_packages {
            let tools = self.tools.c.as_ref().expect("C sources need the compiler");
            for source in &package.c.sources {
                let node = self.compile_c_source(&tools.compile, package, source);
                graph.targets.push(node.outputs[0].clone());
                graph.nodes.push(node);
            }
        }
    }

    /// Unlike generated C, such a file reads headers, which the depfile lists.
    fn compile_c_source(&self, line: &CompileLine, package: &CPackage, source: &str) -> Node {
        let CPackage { name, folder, c } = package;
        let inside = Path::new(source)
            .strip_prefix(folder)
            .unwrap_or(source.as_ref());
        let inside = inside.to_string_lossy();
        let stem = format!(
            "{}/c/{name}/{:.16}",
            self.folder,
            Digest::of(inside.as_bytes())
        );
        let (object, depfile) = (format_smolstr!("{stem}.o"), format_smolstr!("{stem}.d"));

        let mut command = vec![Text::from(COMPILER)];
        command.extend(line.for_written_c().into_iter().map(Text::from));
        // This keeps the package's place out of `__FILE__`, and so out of the program.
        command.push(format_smolstr!(
            "-fmacro-prefix-map={}={name}",
            folder.display()
        ));
        command.extend(c.include.iter().map(|it| format_smolstr!("-I{it}")));
        command.extend(c.defines.iter().map(|it| format_smolstr!("-D{it}")));
        command.extend(
            [
                "-MD", "-MF", &depfile, "-c", "-x", "c", source, "-o", &object,
            ]
            .map(Text::from),
        );
        let flag_files = line.files.iter().map(Text::from);
        Node {
            command,
            inputs: [source.into()].into_iter().chain(flag_files).collect(),
            env: tools::env(&line.variables),
            depfile: Some(depfile),
            size: SIZE,
            memory: 100 * MEGABYTE,
            memory_per_input_byte: 320,
            package: name.clone(),
            ..NodeKind::CSource.node(&format!("{name}/{inside}"), object)
        }
    }
}
