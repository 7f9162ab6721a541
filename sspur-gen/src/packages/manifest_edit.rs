//! Adds a dependency to the text of a manifest, and leaves the rest as it was.

use super::PackageError;
use super::manifest::{Manifest, ManifestError, Source};
use super::root::{package_here, read_manifest};
use crate::session::outputs::MANIFEST;
use crate::session::{Error, files};
use sspur_exec::Observed;
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, InlineTable, Item, TableLike};

/// A change to the manifest around the current folder, which has not been saved yet.
pub struct ManifestEdit {
    /// Without links.
    pub folder: PathBuf,
    pub(super) manifest: Manifest,
    text: String,
}

impl ManifestEdit {
    pub fn open() -> Result<ManifestEdit, Error> {
        let observed = &mut Observed::default();
        let folder = package_here(observed)?;
        let (manifest, bytes) = read_manifest(&folder, observed)?;
        let text = String::from_utf8_lossy(&bytes).into();
        Ok(ManifestEdit {
            folder,
            manifest,
            text,
        })
    }

    /// Lists a new module, whose `folder` is absolute and has no links.
    pub fn add_module(&mut self, name: &str, folder: &Path) -> Result<(), Error> {
        let inside = folder
            .strip_prefix(&self.folder)
            .ok()
            .and_then(Path::to_str);
        let inside = inside.filter(|path| !path.is_empty());
        let path = inside.ok_or_else(|| PackageError::NotInside(self.folder.clone()))?;
        if self.manifest.dependencies.iter().any(|it| it.key == name) {
            return Err(self.fault(ManifestError::Listed(name.into())).into());
        }
        Ok(self.set(name, &Source::Path(path.into()))?)
    }

    pub(super) fn set(&mut self, key: &str, source: &Source) -> Result<(), PackageError> {
        self.text = with_dependency(&self.text, key, source).map_err(|it| self.fault(it))?;
        self.manifest = Manifest::parse(self.text.as_bytes()).map_err(|it| self.fault(it))?;
        Ok(())
    }

    pub fn save(&self) -> Result<(), Error> {
        let path = self.folder.join(MANIFEST);
        Ok(files::rewrite(&path, self.text.as_bytes()).map_err(PackageError::writing(&path))?)
    }

    fn fault(&self, source: ManifestError) -> PackageError {
        let path = self.folder.join(MANIFEST);
        PackageError::Manifest { path, source }
    }
}

fn with_dependency(text: &str, key: &str, source: &Source) -> Result<String, ManifestError> {
    let body = text.trim_start_matches('\u{feff}');
    let document = body.parse::<DocumentMut>();
    let mut document = document.map_err(|it| ManifestError::Edit(it.message().into()))?;
    let sections = ["deps", "dependencies"].into_iter();
    let holder = sections
        .clone()
        .find(|it| document.get(it).is_some_and(|it| it.get(key).is_some()));
    let section = holder.or(sections.clone().find(|it| document.contains_key(it)));
    let section = document
        .entry(section.unwrap_or("deps"))
        .or_insert(toml_edit::table());
    let section = section.as_table_like_mut();
    let section = section.ok_or(ManifestError::Edit("[deps] is no section".into()))?;
    match section.get_mut(key) {
        Some(Item::Table(table)) => fill(table, key, source),
        Some(Item::Value(old)) => {
            let mut table = old.as_inline_table().cloned().unwrap_or_default();
            fill(&mut table, key, source);
            table.fmt();
            *table.decor_mut() = old.decor().clone();
            *old = table.into();
        }
        _ => {
            let mut table = InlineTable::new();
            fill(&mut table, key, source);
            section.insert(key, toml_edit::value(table));
        }
    }
    let mark = &text[..text.len() - body.len()];
    Ok(format!(
        "{mark}{}",
        with_endings_of(body, &document.to_string())
    ))
}

/// Makes `table` name `source`, and keeps its other keys, such as `public`.
fn fill(table: &mut dyn TableLike, key: &str, source: &Source) {
    let fields = match source {
        Source::Path(path) => [("path", Some(path)), ("rev", None)],
        Source::Git { url, rev } => [("git", Some(url)), ("rev", rev.as_ref())],
        Source::Registry { package, version } => [
            ("package", Some(package).filter(|it| *it != key)),
            ("version", Some(version)),
        ],
    };
    for name in ["path", "git", "rev", "tag", "package", "version"] {
        match fields
            .iter()
            .find_map(|(it, value)| value.filter(|_| *it == name))
        {
            Some(value) => drop(table.insert(name, toml_edit::value(value))),
            None => drop(table.remove(name)),
        }
    }
}

/// The library ends every line with LF. This gives the lines before and after the change their own
/// endings back, and the others that of the first line.
fn with_endings_of(old: &str, new: &str) -> String {
    let old: Vec<_> = old.split_inclusive('\n').collect();
    let new: Vec<_> = new.lines().collect();
    let same = |(old, new): &(&&str, &&str)| old.trim_end_matches(['\r', '\n']) == **new;
    let whole = |pair: &(&&str, &&str)| same(pair) && pair.0.ends_with('\n');
    let before = old.iter().zip(&new).take_while(whole).count();
    let rest = old[before..].iter().rev().zip(new[before..].iter().rev());
    let after = rest.take_while(same).count();
    let is_crlf = old.first().is_some_and(|line| line.ends_with("\r\n"));
    let ending = if is_crlf { "\r\n" } else { "\n" };
    let changed = new[before..new.len() - after].iter();
    let changed: String = changed.flat_map(|line| [*line, ending]).collect();
    old[..before].concat() + &changed + &old[old.len() - after..].concat()
}
