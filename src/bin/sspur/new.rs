//! `sspur new` and `sspur init`.

use crate::failure::{Failure, Outcome};
use crate::output;
use sspur_gen::packages::{ManifestEdit, manifest};
use sspur_gen::session::{files, outputs};
use std::path::{Path, PathBuf};

const MAIN: &str = r#"fn greeting(name: Str) -> Str
  ex greeting("Ada") == "Hello, Ada!"
= "Hello, {name}!"

fn main() -> Unit ! log
= log(greeting("world"))

test greets_the_world = greeting("world").contains("world")
"#;

const LIBRARY: &str = r#"// What to say to `name`.
pub fn greeting(name: Str) -> Str
  ex greeting("Ada") == "Hello, Ada!"
= "Hello, {name}!"

test greets_the_world = greeting("world").contains("world")
"#;

#[derive(clap::Args)]
pub struct Init {
    /// The package's name
    #[arg(long, value_name = "NAME")]
    pkg: String,
}

#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its last part is the package's name
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Make a package for others to use, with no `main`
    #[arg(long)]
    lib: bool,
    /// Make a module of the package around the current folder, and list it in that manifest
    #[arg(long, conflicts_with = "lib")]
    module: bool,
}

fn manifest_of(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n\n[deps]\n")
}

fn write(path: &Path, text: &str) -> Outcome {
    files::replace(path, text.as_bytes())
        .map_err(|error| Failure::new(format!("cannot write {}: {error}", path.display())))
}

impl Init {
    pub fn execute(self) -> Outcome {
        let (name, path) = (self.pkg, Path::new(outputs::MANIFEST));
        manifest::check_name(&name).map_err(Failure::new)?;
        if path.symlink_metadata().is_ok() {
            return Err(Failure::new("this folder has an sspur.toml already"));
        }
        write(path, &manifest_of(&name))?;
        output::print(format!(
            "wrote sspur.toml for {name}; its code goes in lib.ssp or main.ssp\n"
        ))
    }
}

impl New {
    pub fn execute(self) -> Outcome {
        let folder = self.folder.display();
        let name = self
            .folder
            .file_name()
            .unwrap_or(self.folder.as_os_str())
            .to_string_lossy();
        manifest::check_plain_name(&name).map_err(Failure::usage)?;
        if self.folder.exists()
            && self
                .folder
                .read_dir()
                .map_or(true, |mut entries| entries.next().is_some())
        {
            return Err(Failure::new(format!(
                "{folder} exists already; choose another name"
            )));
        }
        let mut parent = self.module.then(ManifestEdit::open).transpose()?;
        if let Some(parent) = &mut parent {
            let place = files::destination(&self.folder)
                .map_err(|error| Failure::new(format!("cannot write {folder}: {error}")))?;
            parent.add_module(&name, &place)?;
        }
        let write = |file: &str, text: &str| write(&self.folder.join(file), text);
        write(outputs::MANIFEST, &manifest_of(&name))?;
        output::print(if let Some(parent) = parent {
            write("lib.ssp", LIBRARY)?;
            parent.save()?;
            format!(
                "made the module {name} and listed it in sspur.toml; call it as {name}.greeting(\"Ada\")\n"
            )
        } else if self.lib {
            write("lib.ssp", LIBRARY)?;
            write(
                ".gitignore",
                &format!("/lib{name}.a\n/{name}.h\n/{name}.pc\n"),
            )?;
            format!("made the package {name}; try 'cd {folder}' and 'sspur test'\n")
        } else {
            write("main.ssp", MAIN)?;
            write(".gitignore", &format!("/{name}\n"))?;
            format!("made the package {name}; try 'cd {folder}' and 'sspur run'\n")
        })
    }
}
