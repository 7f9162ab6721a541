//! Finds the two folders whose names differ between checkouts. A Ninja file states neither.
//!
//! A poor guess costs only hits: a path outside both stays in the key as it is.

use crate::ninja::build::shell;
use crate::ninja::manifest::Manifest;
use crate::ninja::variables::Variable;
use std::fs;
use std::path::{Component, Path, PathBuf};

pub struct Checkout {
    /// As commands spell it, which may be through a link.
    pub build: PathBuf,
    pub source: Option<PathBuf>,
}

impl Checkout {
    pub fn find(manifest: &Manifest, real_build: &Path) -> Self {
        let build = shell::inherited_pwd().unwrap_or_else(|| real_build.into());
        let folders = source_folders(manifest, real_build);
        let stated = cmake_source().or_else(meson_source);
        let first = stated.as_ref().or(folders.first());
        let source = repository(first.unwrap_or(&build)).or_else(|| {
            Some((folders.iter()).fold(first?.clone(), |root, other| widened(root, other)))
        });
        Self {
            source: source.filter(|source| *source != build && source != real_build),
            build,
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.build].into_iter().chain(&self.source)
    }
}

fn cmake_source() -> Option<PathBuf> {
    let settings = fs::read_to_string("CMakeCache.txt").ok()?;
    let mut lines = settings.lines();
    lines.find_map(|line| Some(line.strip_prefix("CMAKE_HOME_DIRECTORY:INTERNAL=")?.into()))
}

fn meson_source() -> Option<PathBuf> {
    let text = fs::read("meson-info/meson-info.json").ok()?;
    let info: serde_json::Value = serde_json::from_slice(&text).ok()?;
    Some(info["directories"]["source"].as_str()?.into())
}

/// The top of the working copy that holds `folder`. One in the home folder is for settings.
fn repository(folder: &Path) -> Option<PathBuf> {
    let is_top = |top: &&Path| {
        [".git", ".hg", ".jj"]
            .iter()
            .any(|name| top.join(name).exists())
    };
    let top = folder.ancestors().find(is_top)?;
    (Some(top) != std::env::home_dir().as_deref()).then(|| top.into())
}

/// A folder for each source outside the build folder: its own, or the one that its `..`s lead to.
fn source_folders(manifest: &Manifest, build: &Path) -> Vec<PathBuf> {
    let steps = manifest.steps.iter().filter(|step| {
        !step.is_phony() && matches!(manifest.is_set(step, Variable::GENERATOR), Ok(false))
    });
    let inputs = steps.flat_map(|step| step.explicit_inputs());
    let sources = inputs.filter(|&&file| manifest.files.producer(file).is_none());
    let folder = |path: &Path| {
        let climbs = path
            .components()
            .take_while(|part| *part == Component::ParentDir);
        let folder = match path.is_absolute() {
            true => path.parent(),
            false => build.ancestors().nth(climbs.count()),
        };
        (folder.filter(|folder| !folder.starts_with(build))).map(PathBuf::from)
    };
    let mut folders: Vec<_> =
        (sources.filter_map(|&file| folder(manifest.files.path(file)))).collect();
    folders.dedup();
    folders
}

/// The folder that holds both, unless that is as high as `/home`: then `other` is not the project's.
fn widened(root: PathBuf, other: &Path) -> PathBuf {
    let common = root.ancestors().find(|above| other.starts_with(above));
    let common = common.filter(|common| common.components().count() > 2);
    common.map(PathBuf::from).unwrap_or(root)
}
