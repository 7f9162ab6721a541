//! A scratch folder with its own empty store, in which `sspur` is run.

use super::Settings;
use super::probe::{Sample, measure_expecting};
use crate::Error;
use crate::big::BigPackage;
use crate::error::{succeed, write_file};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Sends every function but the huge ones through clang.
pub const FULL: &[&str] = &["--tier", "full"];

pub struct Trial<'a> {
    settings: &'a Settings,
    folder: TempDir,
}

impl<'a> Trial<'a> {
    pub fn new(settings: &'a Settings) -> Result<Trial<'a>, Error> {
        let folder =
            TempDir::with_prefix("sspur-bench-").map_err(Error::at(std::env::temp_dir()))?;
        Ok(Trial { settings, folder })
    }

    pub fn of_package(settings: &'a Settings, package: &BigPackage) -> Result<Trial<'a>, Error> {
        let trial = Trial::new(settings)?;
        package.write(trial.folder())?;
        Ok(trial)
    }

    /// A trial that holds `main.ssp`.
    pub fn of_source(settings: &'a Settings, source: &str) -> Result<Trial<'a>, Error> {
        let trial = Trial::new(settings)?;
        write_file(&trial.path("main.ssp"), source)?;
        Ok(trial)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn command(&self, program: impl AsRef<Path>, folder: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.path(folder))
            .env("SSPUR_CACHE", self.path("store"))
            .env("SSPUR_INDEX", self.path("index"))
            .env_remove("SSPUR_TIER")
            .args(arguments);
        command
    }

    pub fn sspur(&self, folder: &str, arguments: &[&str]) -> Command {
        self.command(self.settings.binaries.join("sspur"), folder, arguments)
    }

    /// Go, with a cache of this trial's own, and with no network.
    pub fn go(&self, folder: &str, arguments: &[&str]) -> Command {
        let mut command = self.command(&self.settings.go, folder, arguments);
        command.env("GOCACHE", self.path("go-cache")).envs([
            ("GOFLAGS", "-buildvcs=false"),
            ("GOTOOLCHAIN", "local"),
            ("GOPROXY", "off"),
            ("CGO_ENABLED", "0"),
        ]);
        command
    }

    pub fn go_version(&self) -> Result<String, Error> {
        Ok(succeed(&mut self.go("", &["env", "GOVERSION"]))?
            .trim()
            .into())
    }

    /// `sspur test --all` in the big package, where every test has to pass.
    pub fn test_all(&self, package: &BigPackage, flags: &[&str]) -> Result<Sample, Error> {
        measure_expecting(
            self.sspur("big", &["test", "--all"]).args(flags),
            &all_passed(package),
        )
    }

    /// `sspur run` in the dependent, which has to print the model's value.
    pub fn run_dependent(&self, package: &BigPackage, flags: &[&str]) -> Result<Sample, Error> {
        measure_expecting(
            self.sspur("app", &["run"]).args(flags),
            &package.expected_output(),
        )
    }
}

pub fn all_passed(package: &BigPackage) -> String {
    format!("{} passed, 0 failed\n", package.tests())
}

/// What `--stats` wrote.
pub struct Counters {
    path: PathBuf,
    values: serde_json::Value,
}

impl Counters {
    pub fn read(path: PathBuf) -> Result<Counters, Error> {
        let values = std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        Ok(Counters {
            values: values.map_err(Error::at(&path))?,
            path,
        })
    }

    /// The rest of each name that starts with `prefix`.
    pub fn names_after<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let names = self
            .values
            .as_object()
            .into_iter()
            .flat_map(|values| values.keys());
        names.filter_map(move |name| name.strip_prefix(prefix))
    }

    pub fn get(&self, name: &str) -> Result<f64, Error> {
        let missing = || Error::at(&self.path)(std::io::Error::other(format!("no counter {name}")));
        self.values[name].as_f64().ok_or_else(missing)
    }
}
