//! The language server on the big package, against gopls on its twin in Go.
//!
//! Each time runs from sending a message to receiving its answer, so it includes any delay that a
//! server chooses to make.

use super::Settings;
use super::builds::package;
use super::probe::{measure, median, resident};
use super::table::{Table, memory, time};
use super::trial::Trial;
use crate::Error;
use crate::editor::{Client, position, uri};
use serde_json::json;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Of each kind, in each repetition.
const KEYSTROKES: usize = 30;

struct Language {
    name: &'static str,
    /// The package's folder in a trial.
    folder: &'static str,
    /// The file that depends on every module.
    root: &'static str,
    /// The function that is added to a module, and then edited.
    function: &'static str,
    /// The member that it selects.
    member: &'static str,
}

const SSPUR: Language = Language {
    name: "sspur",
    folder: "big",
    root: "big/lib.ssp",
    function: "\npub fn typed(t: List[Int]) -> Int\n= t.len + 1\n",
    member: "len",
};

const GO: Language = Language {
    name: "go",
    folder: "go",
    root: "go/big.go",
    function: "\nfunc Typed(t *Tree) int {\n\treturn t.Value + 1\n}\n",
    member: "Value",
};

#[derive(Default)]
struct Figures {
    opening_root: Vec<f64>,
    opening: Vec<f64>,
    breaking: Vec<f64>,
    mending: Vec<f64>,
    completing: Vec<f64>,
    resident: Vec<f64>,
}

/// A server with one file open.
struct Editing {
    client: Client,
    language: &'static Language,
    path: PathBuf,
    text: String,
    version: usize,
}

fn timed(work: impl FnOnce() -> Result<(), Error>) -> Result<f64, Error> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

/// The file of the largest module, in this language.
fn largest_module(trial: &Trial, language: &Language) -> Result<PathBuf, Error> {
    let folders = std::fs::read_dir(trial.path("big")).map_err(Error::at(trial.path("big")))?;
    let sizes = folders.flatten().filter_map(|it| {
        Some((
            it.path().join("lib.ssp").metadata().ok()?.len(),
            it.file_name(),
        ))
    });
    let name = sizes
        .max()
        .ok_or(Error::NothingToEdit)?
        .1
        .display()
        .to_string();
    Ok(match language.name {
        "go" => trial.path(&format!("go/{name}/{name}.go")),
        _ => trial.path(&format!("big/{name}/lib.ssp")),
    })
}

impl Editing {
    /// Starts a server, and gives the time until it has sent the file's diagnostics.
    fn open(
        settings: &Settings,
        trial: &Trial,
        language: &'static Language,
        path: &Path,
        added: &str,
    ) -> Result<(Editing, f64), Error> {
        let mut command = trial.sspur(language.folder, &["lsp"]);
        if language.name == "go" {
            let go = trial.go("", &[]);
            let path = std::env::var_os("PATH").unwrap_or_default();
            let folders = settings
                .go
                .parent()
                .map(PathBuf::from)
                .into_iter()
                .chain(std::env::split_paths(&path));
            command = trial.command(&settings.gopls, language.folder, &[]);
            command
                .envs(
                    go.get_envs()
                        .filter_map(|(name, value)| Some((name, value?))),
                )
                .envs(["XDG_CACHE_HOME", "XDG_CONFIG_HOME"].map(|name| (name, trial.path("gopls"))))
                .env("PATH", std::env::join_paths(folders).unwrap_or_default());
        }
        let text = std::fs::read_to_string(path).map_err(Error::at(path))? + added;
        let start = Instant::now();
        let mut editing = Editing {
            client: Client::start(&mut command, &trial.path(language.folder), json!({}))?,
            language,
            path: path.into(),
            text,
            version: 1,
        };
        editing.client.open(path, language.name, &editing.text)?;
        editing.expect_errors(false)?;
        Ok((editing, start.elapsed().as_secs_f64()))
    }

    /// Waits for the diagnostics of the latest edit: a fast wrong answer is no result.
    fn expect_errors(&mut self, expected: bool) -> Result<(), Error> {
        let found = self.client.diagnostics(&self.path, self.version)?.clone();
        match found
            .as_array()
            .into_iter()
            .flatten()
            .any(|it| it["severity"] == 1)
            == expected
        {
            true => Ok(()),
            false => Err(self.client.failure(format!("reported {found}"))),
        }
    }

    fn change(&mut self, part: Range<usize>, new: &str) -> Result<(), Error> {
        self.version += 1;
        (self.client).change(&self.path, self.version, &mut self.text, part, new)
    }

    /// Where the member's name starts in the added function.
    fn member(&self) -> usize {
        self.text.rfind(" t.").map_or(0, |at| at + " t.".len())
    }

    /// The time from a keystroke to the diagnostics that it causes.
    fn keystroke(&mut self, part: Range<usize>, new: &str, is_error: bool) -> Result<f64, Error> {
        timed(|| {
            self.change(part, new)
                .and_then(|()| self.expect_errors(is_error))
        })
    }

    /// The time from an edit that leaves `t.` half written to the list of what could follow.
    fn complete(&mut self) -> Result<f64, Error> {
        let (at, member) = (self.member(), self.language.member);
        let params = json!({ "textDocument": { "uri": uri(&self.path) }, "position": position(&self.text, at) });
        let seconds = timed(|| {
            self.change(at..at + member.len(), "")?;
            let list = self.client.request("textDocument/completion", params)?;
            let mut items = list
                .get("items")
                .unwrap_or(&list)
                .as_array()
                .into_iter()
                .flatten();
            match items.any(|it| it["label"] == member) {
                true => Ok(()),
                false => Err(self.client.failure(format!("did not offer {member}"))),
            }
        })?;
        self.keystroke(at..at, member, false)?;
        Ok(seconds)
    }

    /// The time until every module's diagnostics are there.
    fn settle(&mut self) -> Result<f64, Error> {
        timed(|| self.client.request("sspur/settle", json!(null)).map(drop))
    }
}

fn add_figures(
    settings: &Settings,
    trials: [Trial; 2],
    language: &'static Language,
    figures: &mut Figures,
) -> Result<(), Error> {
    let [first, second] = &trials;
    let (_, seconds) = Editing::open(settings, first, language, &first.path(language.root), "")?;
    figures.opening_root.push(seconds);
    let module = largest_module(second, language)?;
    let (mut editing, seconds) =
        Editing::open(settings, second, language, &module, language.function)?;
    figures.opening.push(seconds);
    let at = editing.member();
    for _ in 0..KEYSTROKES {
        figures.breaking.push(editing.keystroke(at..at, "x", true)?);
        figures
            .mending
            .push(editing.keystroke(at..at + 1, "", false)?);
        figures.completing.push(editing.complete()?);
    }
    figures.resident.push(resident(editing.client.process()));
    Ok(())
}

/// Edits of every kind, no two of which leave the same text.
fn long_session(settings: &Settings, trial: &Trial) -> Result<Table, Error> {
    let module = largest_module(trial, &SSPUR)?;
    let (mut editing, _) = Editing::open(settings, trial, &SSPUR, &module, SSPUR.function)?;
    editing.settle()?;
    let mut table = Table::figures("A long session of `sspur lsp`");
    let mut rechecks = Vec::new();
    for edit in 1..=settings.edits {
        let number = editing.text.rfind(' ').unwrap_or(0) + 1..editing.text.len() - 1;
        editing.keystroke(number, &edit.to_string(), false)?;
        if edit % 10 == 0 {
            editing.complete()?;
            let document = json!({ "textDocument": { "uri": uri(&module) } });
            editing
                .client
                .request("textDocument/semanticTokens/full", document)?;
        }
        if edit % 100 == 1 {
            let name = editing.text.rfind("(t: ").unwrap_or(0);
            rechecks.push(editing.keystroke(name..name, "s", false)? + editing.settle()?);
        }
        if [10, 2, 1].iter().any(|part| edit == settings.edits / part) {
            let bytes = resident(editing.client.process());
            table.row(&format!("memory after {edit} edits"), [memory(bytes)]);
        }
    }
    table.row(
        "from a change of the module's interface to the diagnostics of all modules",
        [time(median(rechecks))],
    );
    Ok(table)
}

pub fn against_gopls(settings: &Settings) -> Result<Vec<Table>, Error> {
    let package = package(settings.modules)?;
    let fresh = || Trial::of_package(settings, &package);
    let has_gopls = std::process::Command::new(&settings.gopls)
        .arg("version")
        .output()
        .is_ok();
    let (mut ours, mut theirs, mut checks) = (Figures::default(), Figures::default(), Vec::new());
    for _ in 0..settings.repetitions {
        let checking = fresh()?;
        checks.push(measure(&mut checking.sspur("big", &["check"]))?.seconds);
        add_figures(settings, [fresh()?, fresh()?], &SSPUR, &mut ours)?;
        if has_gopls {
            add_figures(settings, [fresh()?, fresh()?], &GO, &mut theirs)?;
        }
    }
    let mut table = Table::new("Editing the big package", &["Work", "`sspur lsp`", "gopls"]);
    table.row(
        "a cold `sspur check`, for comparison",
        [time(median(checks)), "–".into()],
    );
    let mut row = |name, series: fn(&Figures) -> &Vec<f64>, show: fn(f64) -> String| {
        let cell = |all: &Vec<f64>| {
            if all.is_empty() {
                "–".into()
            } else {
                show(median(all.clone()))
            }
        };
        table.row(name, [cell(series(&ours)), cell(series(&theirs))]);
    };
    row(
        "from starting to the diagnostics of the root, empty caches",
        |it| &it.opening_root,
        time,
    );
    row("the same for the largest module", |it| &it.opening, time);
    row(
        "from a keystroke there to its error",
        |it| &it.breaking,
        time,
    );
    row(
        "from the keystroke that mends it to the diagnostics",
        |it| &it.mending,
        time,
    );
    row(
        "from a half-written `t.` to its completions",
        |it| &it.completing,
        time,
    );
    row("memory after that", |it| &it.resident, memory);
    Ok(vec![table, long_session(settings, &fresh()?)?])
}
