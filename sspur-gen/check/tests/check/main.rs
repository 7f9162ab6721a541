//! Source in, diagnostics out.

mod cases;
mod completeness;
mod coverage;
mod details;
mod layers;
mod scale;

use smol_str::SmolStr;
use sspur_check::interface::{Interface, Interfaces};
use sspur_check::{Checked, Package};
use std::collections::HashMap;

/// The packages checked so far.
#[derive(Default)]
struct Graph {
    interfaces: HashMap<SmolStr, Interface>,
    dependencies: Vec<(SmolStr, SmolStr)>,
}

impl Interfaces for Graph {
    fn get(&self, package: &str) -> Option<&Interface> {
        self.interfaces.get(package)
    }
}

impl Graph {
    fn check(&self, name: &str, source: &str) -> Checked {
        let file =
            sspur_syntax::parse(source).unwrap_or_else(|error| panic!("{error:?} in\n{source}"));
        let package = Package {
            name,
            has_manifest: !self.interfaces.is_empty(),
            dependencies: &self.dependencies,
            interfaces: self,
        };
        sspur_check::check(source, &file, &package)
    }

    /// Adds a package that later ones name as `path`. With a leading `(`, they cannot name it.
    /// Gives the package's own name.
    fn add<'a>(&mut self, path: &'a str, source: &str) -> &'a str {
        let name = path.trim_matches(['(', ')']).rsplit('.').next().unwrap();
        let checked = self.check(name, source);
        assert_eq!(codes(&checked), "", "in the package {name}:\n{source}");
        self.interfaces.insert(name.into(), checked.interface);
        if !path.starts_with('(') {
            self.dependencies.push((path.into(), name.into()));
        }
        name
    }
}

fn check(source: &str) -> Checked {
    Graph::default().check("main", source)
}

fn codes(checked: &Checked) -> String {
    checked
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.code.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}
