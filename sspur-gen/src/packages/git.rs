//! Runs git to get the exact bytes of one commit, whatever the user's settings are.

use crate::session::files;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

/// Variables by which a caller, such as a git hook, would point our commands at its own repository.
const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
];

/// Overrides the user's settings that would run their programs or change what is checked out.
/// The others, such as credentials and URL rewrites, still apply.
const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.symlinks=true",
    "core.useReplaceRefs=false",
];

/// Switches off every conversion between a commit's bytes and a file's. In `info/attributes` this
/// outranks `core.autocrlf` and all other files of attributes.
const ATTRIBUTES: &[u8] = b"* -text -eol -ident -filter -working-tree-encoding\n";

/// A repository as a manifest names it.
#[derive(Clone, Copy)]
pub(super) struct Remote<'a> {
    pub url: &'a str,
    /// The manifest's folder.
    pub base: &'a Path,
    /// False if the manifest was itself fetched. Git then allows only its safe protocols.
    pub from_user: bool,
}

impl Remote<'_> {
    /// What to give git: the URL, or the real path of a folder.
    pub fn address(&self) -> OsString {
        match self.base.join(self.url).canonicalize() {
            Ok(folder) if !self.url.contains("://") && folder.is_dir() => folder.into(),
            _ => self.url.into(),
        }
    }
}

/// A clone in a scratch folder.
pub(super) struct Repository {
    tree: PathBuf,
    /// What git starts this repository, and that of each submodule, from.
    template: PathBuf,
    from_user: bool,
}

impl Repository {
    pub fn prepare(scratch: &Path, from_user: bool) -> io::Result<Repository> {
        let scratch = std::path::absolute(scratch)?;
        let (tree, template) = (scratch.join("tree"), scratch.join("template"));
        fs::create_dir(&tree)?;
        files::replace(&template.join("info/attributes"), ATTRIBUTES)?;
        Ok(Repository {
            tree,
            template,
            from_user,
        })
    }

    /// A bare clone has every branch under its own name.
    pub fn copy(&self, remote: Remote) -> Result<(), String> {
        let words = [
            "-c",
            "clone.defaultRemoteName=origin",
            "clone",
            "--quiet",
            "--bare",
            "--",
        ];
        run(self.git(&words).arg(remote.address()).arg(".git"))?;
        run(&mut self.git(&["--git-dir=.git", "config", "core.bare", "false"])).map(drop)
    }

    /// The commit that `revision` names. One that no branch or tag reaches is asked for by name,
    /// and then, as a short hash cannot be, looked for under all the other refs.
    pub fn find(&self, revision: &str) -> Result<String, String> {
        let parse = |revision: &str| {
            let commit = format!("{revision}^{{commit}}");
            run(&mut self.git(&["rev-parse", "--verify", "--end-of-options", &commit]))
        };
        let fetch = |refs: &str| run(&mut self.git(&["fetch", "--quiet", "--", "origin", refs]));
        let found = "refs/sspur/wanted";
        parse(revision)
            .or_else(|_| fetch(&format!("{revision}:{found}")).and_then(|_| parse(found)))
            .or_else(|_| fetch("refs/*:refs/sspur/all/*").and_then(|_| parse(revision)))
    }

    /// Checks a commit out without its submodules.
    pub fn check_out_alone(&self, commit: &str) -> Result<(), String> {
        let words = [
            "checkout",
            "--quiet",
            "--force",
            "--no-recurse-submodules",
            "--detach",
            commit,
        ];
        run(&mut self.git(&words)).map(drop)
    }

    pub fn check_out(&self, commit: &str) -> Result<(), String> {
        self.check_out_alone(commit)?;
        if self.tree.join(".gitmodules").exists() {
            run(&mut self.git(&[
                "submodule",
                "--quiet",
                "update",
                "--init",
                "--recursive",
                "--",
                ".",
            ]))?;
        }
        Ok(())
    }

    /// The checked-out files, without git's own.
    pub fn into_tree(self) -> io::Result<PathBuf> {
        fs::remove_dir_all(self.tree.join(".git"))?;
        for entry in walkdir::WalkDir::new(&self.tree) {
            let entry = entry?;
            if entry.file_name() == ".git" {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(self.tree)
    }

    fn git(&self, words: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(words)
            .current_dir(&self.tree)
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_TEMPLATE_DIR", &self.template)
            .stdin(Stdio::null());
        if !self.from_user {
            command.env("GIT_PROTOCOL_FROM_USER", "0");
        }
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command
    }
}

/// The first line of the command's output, or of its error.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command
        .output()
        .map_err(|error| format!("cannot run git: {error}"))?;
    let (printed, errors) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    if output.status.success() {
        return Ok(printed.lines().next().unwrap_or_default().into());
    }
    let reason = errors
        .lines()
        .find(|line| !line.starts_with("warning:"))
        .unwrap_or_default();
    Err(match reason.contains("transport 'file' not allowed") {
        true => format!(
            "{reason}; a fetched package may name a local repository only if git's protocol.file.allow is 'always'"
        ),
        false => reason.into(),
    })
}
