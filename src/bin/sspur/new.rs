//! `sspur new`.

use crate::failure::{Failure, Outcome};
use crate::output;
use sspur_gen::packages::manifest;
use sspur_gen::session::{files, outputs};
use std::path::PathBuf;

const MAIN: &str = r#"fn greeting(name: Str) -> Str
  ex greeting("Ada") == "Hello, Ada!"
= "Hello, {name}!"

fn main() -> Unit ! log
= log(greeting("world"))

test greets_the_world = greeting("world").contains("world")
"#;

#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its last part is the package's name
    #[arg(value_name = "NAME")]
    folder: PathBuf,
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
        let files = [
            (
                outputs::MANIFEST,
                format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n\n[deps]\n"),
            ),
            ("main.ssp", MAIN.into()),
            (".gitignore", format!("/{name}\n")),
        ];
        for (file, text) in files {
            let path = self.folder.join(file);
            files::replace(&path, text.as_bytes()).map_err(|error| {
                Failure::new(format!("cannot write {}: {error}", path.display()))
            })?;
        }
        output::print(format!(
            "made the package {name}; try 'cd {folder}' and 'sspur run'\n"
        ))
    }
}
