//! Renders a template as the package that is compiled at one size.

use crate::Error;
use minijinja::{Environment, UndefinedBehavior, context};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

pub struct Template<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> Template<'a> {
    pub fn read(path: &'a Path) -> Result<Template<'a>, Error> {
        let text = fs::read_to_string(path).map_err(|error| Error::Read(path.into(), error))?;
        Ok(Template { path, text })
    }

    pub fn render(&self, size: u32) -> Result<String, Error> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment
            .render_str(&self.text, context!(N => size))
            .map_err(|error| Error::Template {
                path: self.path.into(),
                line: error.line().unwrap_or(1),
                problem: error.detail().map_or(error.kind().to_string(), |detail| {
                    format!("{}: {detail}", error.kind())
                }),
            })
    }

    /// Writes one source, or else modules `m1` to `mN`, each with its own number as `N`, under an empty root.
    pub fn write(&self, folder: &Path, size: u32, modules: bool) -> Result<(), Error> {
        if !modules {
            return write_package(folder, "scaled", &self.render(size)?, []);
        }
        for module in 1..=size {
            let source = self.render(module)?;
            let named: BTreeSet<u32> = modules_named(&source)
                .filter(|other| *other != module && (1..=size).contains(other))
                .collect();
            let name = format!("m{module}");
            write_package(
                &folder.join(&name),
                &name,
                &source,
                named
                    .into_iter()
                    .map(|other| format!("m{other} = \"../m{other}\"\n")),
            )?;
        }
        write_package(
            folder,
            "scaled",
            "",
            (1..=size).map(|module| format!("m{module} = \"m{module}\"\n")),
        )
    }
}

/// The numbers of the words such as `m12` in a source.
fn modules_named(source: &str) -> impl Iterator<Item = u32> {
    let words = source.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.filter_map(|word| word.strip_prefix('m')?.parse().ok())
}

fn write_package(
    folder: &Path,
    name: &str,
    source: &str,
    dependencies: impl IntoIterator<Item = String>,
) -> Result<(), Error> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("lib.ssp"), source)?;
    let manifest = format!(
        "[package]\nname = \"{name}\"\n\n[deps]\n{}",
        String::from_iter(dependencies)
    );
    Ok(fs::write(folder.join("sspur.toml"), manifest)?)
}
