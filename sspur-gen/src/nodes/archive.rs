//! The nodes that make a static library of a build's objects.
//!
//! The objects and the runtime become one object, in which only the exports stay visible. So two
//! libraries never clash, whatever packages or version of the runtime each holds.

use super::link::{provide, response_file};
use super::{Inputs, MEGABYTE, NodeKind, Nodes};
use crate::plan::tools;
use crate::session::Error;
use smol_str::format_smolstr;
use sspur_exec::Observed;
use sspur_graph::plan::Plan;
use sspur_graph::{Graph, Node, Text, Tool};
use sspur_native::c::Library;
use sspur_native::toolchain::Environment;
use std::collections::BTreeMap;

impl Nodes<'_> {
    /// Makes an archive of the graph's targets its one target.
    pub fn archive(
        &self,
        graph: &mut Graph,
        inputs: &mut Inputs,
        plan: &Plan,
        library: &Library,
        observed: &mut Observed,
    ) -> Result<(), Error> {
        let environment = Environment::current();
        let mut variables = BTreeMap::new();
        for name in ["ld", "objcopy", "ar"] {
            let path = environment
                .find(name, &mut |path| observed.note(path))
                .ok_or(Error::NoBinutils(name))?;
            variables.insert(name, tools::env(&environment.needed_by(&path)));
            graph.tools.insert(
                name.into(),
                Tool {
                    path: Some(path.to_string_lossy().into()),
                    ..Tool::default()
                },
            );
        }
        let name = &library.name;
        let path = |file: &str| format_smolstr!("{}/library/{file}", self.folder);
        let (source, wrappers, list, symbols) = (
            path("exports.c"),
            path("exports.o"),
            path("objects.txt"),
            path("exports.txt"),
        );
        let (joined, hidden, archive) = (
            path("joined.o"),
            path(&format!("{name}.sspur.o")),
            path(&format!("lib{name}.a")),
        );

        let mut objects = std::mem::replace(&mut graph.targets, vec![archive.clone()]);
        objects.push(wrappers.clone());
        objects.extend(self.provide_runtime(graph, inputs, plan));
        let roots = library
            .symbols()
            .map(|symbol| format_smolstr!("--undefined={symbol}"));
        provide(
            graph,
            inputs,
            &list,
            response_file(&roots.chain(objects.clone()).collect::<Vec<_>>()),
        );
        provide(
            graph,
            inputs,
            &symbols,
            library
                .symbols()
                .map(|symbol| symbol + "\n")
                .collect::<String>(),
        );
        provide(graph, inputs, &source, library.source());

        let line = &self.tools.c.as_ref().expect("a library needs C").compile;
        let mut compile = super::unit::compile_template(line);
        compile.command.extend(
            line.file_arguments(&source, &wrappers)
                .into_iter()
                .map(Text::from),
        );
        graph.nodes.push(Node {
            name: format_smolstr!("compile:{name}.exports"),
            inputs: vec![source],
            outputs: vec![wrappers],
            ..compile
        });

        let mut step = |command: &[&str], inputs: Vec<Text>, output: &Text| {
            graph.nodes.push(Node {
                command: command.iter().map(Text::new).collect(),
                env: variables[command[0]].clone(),
                inputs,
                memory: 100 * MEGABYTE,
                ..NodeKind::Link.node(&format!("{name}.{}", command[0]), output.clone())
            });
        };
        objects.push(list.clone());
        let list = format!("@{list}");
        let join = ["ld", "-r", "--gc-sections", "--force-group-allocation"];
        step(
            &[&join[..], &["-o", &joined, &list]].concat(),
            objects,
            &joined,
        );
        // The weak imports of code that `ld` dropped are left as strong ones, which a shared library
        // would then demand of every program that links it.
        let hide = [
            "objcopy",
            "--wildcard",
            "--strip-unneeded-symbol=[a-z]*",
            "--strip-unneeded-symbol=!ss_*",
            "--keep-symbols",
            &symbols,
            "--keep-global-symbols",
            &symbols,
            &joined,
            &hidden,
        ];
        step(&hide, vec![symbols.clone(), joined.clone()], &hidden);
        step(
            &["ar", "crsD", &archive, &hidden],
            vec![hidden.clone()],
            &archive,
        );
        Ok(())
    }
}
