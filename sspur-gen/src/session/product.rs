//! What a build leaves behind.

use super::Notice;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use std::ffi::OsString;
use std::fs::File;

#[derive(Debug, Serialize, Deserialize)]
pub struct Product {
    /// The root package, or the stem of a file built on its own.
    pub name: String,
    /// The root package's name in symbols.
    pub root: SmolStr,
    /// The root package's folder.
    pub folder: OsString,
    pub program: Program,
    /// The program's table of tests, if the goal was to test.
    pub tests: Vec<TestCase>,
    /// The modules whose tests are not in that table, by name.
    pub untested_modules: Vec<SmolStr>,
    /// The warnings and notes that were passed on.
    pub notices: Vec<Notice>,
    /// Missing tools that the build did without.
    pub remarks: Vec<String>,
    /// The sources, manifests and libraries that went into it.
    pub sources: Vec<OsString>,
    pub packages: usize,
    pub functions: usize,
    pub nodes: usize,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Program {
    At(OsString),
    /// There is no `main`, or no test.
    None,
    MainHasParameters,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestCase {
    pub package: SmolStr,
    pub in_module: bool,
    pub name: SmolStr,
    pub path: SmolStr,
    pub line: u32,
    /// Whether it may run beside other tests.
    pub is_pure: bool,
}

pub struct Built {
    pub product: Product,
    /// Keeps other builds from replacing the program until this is dropped or the process execs.
    pub lock: File,
}

impl TestCase {
    /// As reports show it: a module's test has the module's name in front.
    pub fn label(&self) -> String {
        if self.in_module {
            format!("{}.{}", self.package, self.name)
        } else {
            self.name.to_string()
        }
    }
}
