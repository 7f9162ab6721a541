//! `sspur-exec --cache` against Ninja with ccache, on real C projects.

use super::Settings;
use super::c_projects::{CProject, copy_folder};
use super::executor::forget_shortcut;
use super::probe::{Sample, Series, measure};
use super::table::Table;
use super::trial::Trial;
use crate::Error;
use crate::error::succeed;
use clap::ValueEnum;
use sspur_exec::budget::default_cores;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The other branch differs in one of this many compiled sources.
const EDITED_ONE_IN: usize = 10;
const FIRST: Place = Place("one", "out");
const NEW_FOLDER: Place = Place("one", "out-again");
const SECOND_CHECKOUT: Place = Place("another", "out");

/// A checkout, and the name of a build folder in it.
#[derive(Clone, Copy)]
struct Place(&'static str, &'static str);

/// One of the two tools, with checkouts and a cache of its own.
struct Side<'a> {
    trial: Trial<'a>,
    project: CProject,
    tool: PathBuf,
    uses_ccache: bool,
}

impl Side<'_> {
    fn folder(&self, Place(checkout, build): Place) -> PathBuf {
        self.trial.path(checkout).join(build)
    }

    fn with_cache<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command
            .env("SSPUR_CACHE", self.trial.path("cache"))
            .env_remove("SSPUR_NINJA_CACHE")
            .env("CCACHE_DIR", self.trial.path("cache"))
            .env("CCACHE_BASEDIR", self.trial.folder())
            // Otherwise ccache takes its slow way for a file that is under a second old.
            .env("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime")
    }

    /// Configures a build folder, and keeps a copy from which [`Self::renew`] puts it back.
    fn configure(&self, place: Place) -> Result<(), Error> {
        let (checkout, folder) = (self.trial.path(place.0), self.folder(place));
        let mut command = self.project.configure(&checkout, &folder, &self.tool);
        if self.uses_ccache {
            command.env("CC", "ccache cc");
        }
        let hide_checkout = format!("-ffile-prefix-map={}=.", checkout.display());
        succeed(self.with_cache(command.env("CFLAGS", hide_checkout)))?;
        copy_folder(&folder, &folder.with_extension("configured"))
    }

    fn renew(&self, place: Place) -> Result<(), Error> {
        let folder = self.folder(place);
        remove_folder(&folder)?;
        copy_folder(&folder.with_extension("configured"), &folder)
    }

    /// Builds, and then puts the cache back as it was. So a step that one repetition had to run is
    /// no hit in the next.
    fn build_and_forget(&self, place: Place) -> Result<Sample, Error> {
        let (cache, copy) = (self.trial.path("cache"), self.trial.path("cache-before"));
        copy_folder(&cache, &copy)?;
        let sample = self.build(place)?;
        remove_folder(&cache)?;
        fs::rename(&copy, &cache).map_err(Error::at(&cache))?;
        Ok(sample)
    }

    fn tool(&self, place: Place) -> Command {
        let mut command = Command::new(&self.tool);
        self.with_cache(command.current_dir(self.folder(place)));
        command
    }

    fn build(&self, place: Place) -> Result<Sample, Error> {
        let mut command = self.tool(place);
        command.arg(format!("-j{}", default_cores()));
        measure(command.args((!self.uses_ccache).then_some("--cache")))
    }

    /// A field of each entry of the compilation database that is about a C file, as a path.
    fn compiles(&self, place: Place, field: &str) -> Result<BTreeSet<PathBuf>, Error> {
        let printed = succeed(self.tool(place).args(["-t", "compdb"]))?;
        let entries: Vec<serde_json::Value> = serde_json::from_str(&printed).unwrap_or_default();
        let is_compile = |entry: &&serde_json::Value| {
            let output = entry["output"].as_str();
            output.is_some_and(|path| path.ends_with(".c.o"))
        };
        let paths = entries.iter().filter(is_compile);
        let paths = paths.filter_map(|entry| entry[field].as_str());
        Ok(paths.map(|path| self.folder(place).join(path)).collect())
    }

    fn objects(&self, place: Place) -> Result<Vec<Vec<u8>>, Error> {
        let paths = self.compiles(place, "output")?.into_iter();
        Ok(paths.filter_map(|path| fs::read(path).ok()).collect())
    }

    /// A fast wrong answer is no result.
    fn expect_objects(&self, place: Place, expected: &[Vec<u8>]) -> Result<(), Error> {
        if self.uses_ccache || !expected.is_empty() && self.objects(place)? == expected {
            return Ok(());
        }
        Err(Error::Command {
            command: format!("{:?}", self.tool(place)),
            problem: "left other objects than the cold build's".into(),
        })
    }

    /// Builds another branch and then the first again, and gives the time of both builds.
    fn switch_and_return(&self) -> Result<Sample, Error> {
        let sources = self.compiles(FIRST, "file")?;
        let mut originals = Vec::new();
        for (number, path) in sources.iter().enumerate().step_by(EDITED_ONE_IN) {
            let text = fs::read(path).map_err(Error::at(path))?;
            let added = format!("\nint added_on_the_branch_{number} = 1;\n");
            write(path, &[&text, added.as_bytes()].concat())?;
            originals.push((path, text));
        }
        let there = self.build(FIRST)?;
        (originals.iter()).try_for_each(|(path, text)| write(path, text))?;
        let back = self.build(FIRST)?;
        Ok(Sample {
            seconds: there.seconds + back.seconds,
            cpu_seconds: there.cpu_seconds + back.cpu_seconds,
            tree_peak: there.tree_peak.max(back.tree_peak),
            ..back
        })
    }
}

fn remove_folder(path: &Path) -> Result<(), Error> {
    succeed(Command::new("rm").arg("-rf").arg(path)).map(drop)
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    fs::write(path, bytes).map_err(Error::at(path))
}

/// Does one piece of work on each side in turn, and adds its row.
fn compare(
    table: &mut Table,
    name: &str,
    sides: &[Side; 2],
    repetitions: usize,
    work: impl Fn(&Side) -> Result<Sample, Error>,
) -> Result<(), Error> {
    let mut times = <[Series; 2]>::default();
    for _ in 0..repetitions {
        for (series, side) in times.iter_mut().zip(sides) {
            series.push(work(side)?);
        }
    }
    table.compare(name, &times[0], &times[1]);
    Ok(())
}

fn measure_project(settings: &Settings, project: CProject, peer: &str) -> Result<Table, Error> {
    let side = |tool, uses_ccache| {
        let side = Side {
            trial: Trial::new(settings)?,
            project,
            tool,
            uses_ccache,
        };
        let checkout = side.trial.path(FIRST.0);
        project.fetch(&checkout)?;
        copy_folder(&checkout, &side.trial.path(SECOND_CHECKOUT.0))?;
        for place in [FIRST, NEW_FOLDER, SECOND_CHECKOUT] {
            side.configure(place)?;
        }
        Ok::<_, Error>(side)
    };
    let sides = &[
        side(settings.binaries.join("sspur-exec"), false)?,
        side(settings.ninja.clone(), true)?,
    ];
    let mut table = Table::comparison(project.name(), "sspur-exec --cache", peer);
    let (slow, quick) = (settings.slow_repetitions, settings.repetitions);
    compare(&mut table, "cold, empty cache", sides, slow, |side| {
        side.renew(FIRST)?;
        remove_folder(&side.trial.path("cache"))?;
        side.build(FIRST)
    })?;
    let objects = &sides[0].objects(FIRST)?;
    for (name, place) in [
        ("a new build folder, warm cache", NEW_FOLDER),
        ("a second checkout, warm cache", SECOND_CHECKOUT),
    ] {
        compare(&mut table, name, sides, quick, |side| {
            side.renew(place)?;
            let sample = side.build_and_forget(place)?;
            side.expect_objects(place, objects).map(|()| sample)
        })?;
    }
    for side in sides {
        side.switch_and_return()?;
    }
    let name = "switching to another branch and back";
    compare(&mut table, name, sides, quick, |side| {
        let sample = side.switch_and_return()?;
        side.expect_objects(FIRST, objects).map(|()| sample)
    })?;
    compare(&mut table, "nothing changed", sides, 5 * quick, |side| {
        side.build(FIRST)
    })?;
    let name = "nothing changed, without the shortcut";
    compare(&mut table, name, sides, 5 * quick, |side| {
        forget_shortcut(&side.folder(FIRST));
        side.build(FIRST)
    })?;
    Ok(table)
}

pub fn against_ninja_and_ccache(settings: &Settings) -> Result<Vec<Table>, Error> {
    let ninja = succeed(Command::new(&settings.ninja).arg("--version"))?;
    let ninja: Vec<_> = ninja.trim().split('.').take(3).collect();
    let ccache = succeed(Command::new("ccache").arg("--version"))?;
    let ccache = ccache.lines().next().unwrap_or_default();
    let peer = format!(
        "ninja {}, {}",
        ninja.join("."),
        ccache.replace(" version", "")
    );
    let projects = match &settings.projects[..] {
        [] => CProject::value_variants(),
        chosen => chosen,
    };
    let measure = |&project| measure_project(settings, project, &peer);
    projects.iter().map(measure).collect()
}
