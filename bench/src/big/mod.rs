//! The big package that build speed is measured on, and its twin in Go.
//!
//! Under the folder given to [`BigPackage::write`], `big/` is the library with a folder per module, `app/` is the
//! program that depends on it, and `go/` holds both in Go, where `go build ./app` builds everything.

mod draft;
mod each;
mod eval;
mod go;
mod library;
mod model;
mod number;
mod shapes;
mod sspur;
mod words;

use crate::Error;
use crate::error::write_file;
use model::{Expr, FunctionId, Kind, Library, ModuleId, Operator, Refinement, Type};
use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// At least 1. A module has 43.75 functions on average.
    pub modules: usize,
    pub seed: u64,
    /// The program calls one in this many of the root package's functions. At least 1.
    pub used_one_in: usize,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            modules: 200,
            seed: 1,
            used_one_in: 4,
        }
    }
}

pub struct BigPackage {
    library: Library,
    tested: BTreeSet<FunctionId>,
    /// What the program prints.
    printed: Expr,
    value: i64,
}

impl BigPackage {
    pub fn generate(options: Options) -> Result<BigPackage, Error> {
        let library::Assembly {
            library, tested, ..
        } = library::assemble(&options)?;
        let printed = Expr::new(
            Type::Int,
            Kind::Call(library.functions.len() - 1, vec![Expr::int(7)]),
        );
        let value = eval::evaluate(&library, &printed)?.int();
        Ok(BigPackage {
            library,
            tested,
            printed,
            value,
        })
    }

    /// What the program prints in either language, according to the model.
    pub fn expected_output(&self) -> String {
        format!("{}\n", self.value)
    }

    /// The number of functions in the library and its modules.
    pub fn functions(&self) -> usize {
        self.library.functions.len() - 1
    }

    pub fn tests(&self) -> usize {
        self.library
            .modules
            .iter()
            .map(|module| module.tests.len())
            .sum()
    }

    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        write_file(
            &folder.join("go/go.mod"),
            &format!("module {}\n\ngo 1.24\n", go::ROOT),
        )?;
        write_file(&folder.join("go/seq/seq.go"), go::SEQ)?;
        for module in 0..self.library.modules.len() {
            write_file(
                &folder
                    .join(self.source_path(module))
                    .with_file_name("sspur.toml"),
                &self.manifest(module),
            )?;
            self.write_sources(&self.library, module, folder)?;
        }
        Ok(())
    }

    /// Edits one function that tests reach, in both languages, and returns the SSPUR file's path.
    ///
    /// The function gains a special case for an argument that nothing passes, so its code changes and no result does.
    /// Each revision gives different code.
    pub fn edit(&self, folder: &Path, revision: u32) -> Result<PathBuf, Error> {
        let functions = &self.library.functions;
        let editable = self.tested.iter().filter_map(|id| {
            let function = &functions[*id];
            let open = function
                .parameters
                .iter()
                .find(|slot| slot.ty == Type::Int && slot.refinement != Refinement::Both)?;
            (function.result.ty == Type::Int && function.post.is_none()).then_some((*id, open))
        });
        let (id, parameter) = editable
            .min_by_key(|(id, _)| id.abs_diff(functions.len() / 2))
            .ok_or(Error::NothingToEdit)?;
        let unused = Expr::int(parameter.span.high + 1 + i64::from(revision));
        let special = Expr::variable(&parameter.name, Type::Int).binary(Operator::Equal, unused);
        let mut edited = self.library.clone();
        edited.functions[id].result =
            special.choose(Expr::int(revision.into()), functions[id].result.clone());
        self.write_sources(&edited, functions[id].module, folder)?;
        Ok(folder.join(self.source_path(functions[id].module)))
    }

    fn app(&self) -> ModuleId {
        self.library.modules.len() - 1
    }

    fn root(&self) -> ModuleId {
        self.app() - 1
    }

    fn source_path(&self, module: ModuleId) -> String {
        match module {
            _ if module == self.app() => "app/main.ssp".into(),
            _ if module == self.root() => "big/lib.ssp".into(),
            _ => format!("big/{}/lib.ssp", self.library.modules[module].name),
        }
    }

    fn manifest(&self, id: ModuleId) -> String {
        let module = &self.library.modules[id];
        let parent = if id == self.root() { "" } else { "../" };
        let dependencies = module.imports.iter().map(|import| {
            let name = &self.library.modules[*import].name;
            format!("{name} = {{ path = \"{parent}{name}\" }}\n")
        });
        format!(
            "[package]\nname = \"{}\"\nversion = \"1.0.0\"\n\n[deps]\n{}",
            module.name,
            dependencies.collect::<String>()
        )
    }

    fn write_sources(
        &self,
        library: &Library,
        module: ModuleId,
        folder: &Path,
    ) -> Result<(), Error> {
        let main = (module == self.app()).then_some(&self.printed);
        write_file(
            &folder.join(self.source_path(module)),
            &sspur::source(library, module, main),
        )?;
        let name = &library.modules[module].name;
        let package = if module == self.root() {
            folder.join("go")
        } else {
            folder.join("go").join(name)
        };
        write_file(
            &package.join(format!("{name}.go")),
            &go::source(library, module, main),
        )
    }
}

impl fmt::Display for BigPackage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bytes: usize = (0..self.app())
            .map(|module| sspur::source(&self.library, module, None).len())
            .sum();
        let functions = self.functions();
        let share =
            |count: usize| format!("{count} ({:.1}%)", count as f64 * 100.0 / functions as f64);
        let used = self.library.functions[functions].reach.len() - 1;
        write!(
            out,
            "{} modules, {functions} functions, {:.2} MB of source; ",
            self.root(),
            bytes as f64 / 1e6
        )?;
        write!(
            out,
            "{} tests reach {}; the program reaches {}",
            self.tests(),
            share(self.tested.len()),
            share(used)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_package_keeps_its_size_and_variety() {
        let package = BigPackage::generate(Options::default()).unwrap();
        assert_eq!(package.functions(), 8_770);
        assert!((1_240..1_290).contains(&package.tested.len()), "{package}");
        let sources: String = (0..package.app())
            .map(|module| sspur::source(&package.library, module, None))
            .collect();
        assert!((2_400_000..2_700_000).contains(&sources.len()), "{package}");
        let bodies: BTreeSet<_> = sources
            .split("\n\n")
            .filter_map(|item| Some(item.split_once("\n= ")?.1))
            .collect();
        assert_eq!(bodies.len(), package.functions());
    }

    #[test]
    fn no_function_traps_on_arguments_that_meet_its_contract() {
        for seed in 0..4 {
            let mut assembly = library::assemble(&Options {
                modules: 25,
                seed,
                used_one_in: 1,
            })
            .unwrap();
            for id in 0..assembly.library.functions.len() {
                let (call, _) = assembly.sample_call(id);
                eval::evaluate(&assembly.library, &call).unwrap();
            }
        }
    }

    #[test]
    fn each_revision_of_the_edit_gives_new_source() {
        let folder = tempfile::tempdir().unwrap();
        let package = BigPackage::generate(Options {
            modules: 4,
            ..Options::default()
        })
        .unwrap();
        let edited = |revision| {
            std::fs::read_to_string(package.edit(folder.path(), revision).unwrap()).unwrap()
        };
        assert_ne!(edited(1), edited(2));
        assert_eq!(edited(1), edited(1));
    }
}
