//! What is fetched for a git dependency, whatever the user's git settings are.

use crate::deps::{commit, git, git_in, project};
use crate::sandbox::{Ran, Sandbox};

const ALLOW_FILES: &str = "[protocol \"file\"]\nallow = always\n";

/// Runs `sspur` in `app` for a user with these git settings.
fn with_settings(sandbox: &Sandbox, settings: &str, words: &str) -> Ran {
    sandbox.write("gitconfig", settings);
    Ran::of(
        sandbox
            .command("app", words)
            .env("GIT_CONFIG_GLOBAL", sandbox.path("gitconfig")),
    )
}

/// Commits all that is in `folder`, which becomes a repository.
fn commit_all(sandbox: &Sandbox, folder: &str) -> String {
    for words in ["init -q", "add .", "commit -qm change"] {
        git_in(sandbox, folder, words);
    }
    git_in(sandbox, folder, "rev-parse HEAD")
}

fn add_submodule(sandbox: &Sandbox, folder: &str, name: &str) {
    git_in(
        sandbox,
        folder,
        &format!("-c protocol.file.allow=always submodule -q add ../{name}"),
    );
}

#[test]
fn a_checkout_has_the_commits_own_bytes_and_runs_no_hook() {
    let Some((sandbox, _)) = project() else {
        return;
    };
    let note = "one $Id$\ntwo\n";
    sandbox.write("part/note.txt", note);
    commit_all(&sandbox, "part");
    add_submodule(&sandbox, "units", "part");
    sandbox.write("units/note.txt", note);
    let pinned = commit_all(&sandbox, "units");

    sandbox.write("attributes", "* text eol=crlf ident filter=shout\n");
    sandbox.write("template/hooks/keep", "");
    sandbox.script("template/hooks/post-checkout", "echo hooked >> note.txt");
    let (attributes, template) = (sandbox.path("attributes"), sandbox.path("template"));
    let (attributes, template) = (attributes.display(), template.display());
    let settings = format!(
        "{ALLOW_FILES}[core]\nautocrlf = true\nattributesFile = {attributes}\nhooksPath = {template}/hooks\n\
         [init]\ntemplateDir = {template}\n[filter \"shout\"]\nsmudge = tr a-z A-Z\n[clone]\ndefaultRemoteName = up\n"
    );
    with_settings(&sandbox, &settings, "deps fetch").ok();
    for file in ["note.txt", "part/note.txt"] {
        assert_eq!(
            sandbox.text(&format!("../cache/sspur-store-1/git/{pinned}/{file}")),
            note
        );
    }
}

#[test]
fn submodules_are_fetched_at_their_recorded_commits() {
    let Some((sandbox, _)) = project() else {
        return;
    };
    sandbox.package("base", "base", "", "pub fn ten() -> Int = 10\n");
    commit_all(&sandbox, "base");
    git_in(&sandbox, ".", "init -q vendor");
    add_submodule(&sandbox, "vendor", "base");
    commit_all(&sandbox, "vendor");
    add_submodule(&sandbox, "units", "vendor");
    sandbox.package(
        "units",
        "units",
        "base = 'vendor/base'",
        "pub fn cm(n: Int) -> Int = n * base.ten()\n",
    );
    commit_all(&sandbox, "units");
    sandbox.edit("base/lib.ssp", "10", "11");
    commit_all(&sandbox, "base");
    assert_eq!(
        with_settings(&sandbox, ALLOW_FILES, "run").ok().stdout,
        "30\n"
    );
}

#[test]
fn a_fetched_manifest_gets_only_the_protocols_that_git_allows_it() {
    let Some((sandbox, _)) = project() else {
        return;
    };
    sandbox.package("private", "private", "", "");
    commit_all(&sandbox, "private");
    let dependency = format!(
        "private = {{ git = '{}' }}",
        sandbox.path("private").display()
    );
    sandbox.edit("units/sspur.toml", "[deps]", "[deps]\ninner = 'inner'");
    sandbox.package("units/inner", "inner", &dependency, "");
    commit_all(&sandbox, "units");
    with_settings(&sandbox, "", "deps fetch").fails(1, "transport 'file' not allowed");
    with_settings(&sandbox, ALLOW_FILES, "deps fetch").ok();
}

#[test]
fn a_commit_that_no_branch_reaches_is_fetched() {
    let Some((sandbox, first)) = project() else {
        return;
    };
    let proposed = commit(&sandbox, "pub fn cm(n: Int) -> Int = n * 100\n");
    git(&sandbox, "update-ref refs/pull/1/head HEAD");
    let abandoned = commit(&sandbox, "pub fn cm(n: Int) -> Int = n * 1000\n");
    git(&sandbox, &format!("reset -q --hard {first}"));
    // With a plain path, git would copy every object.
    let url = format!("file://{}", sandbox.path("units").display());
    let source = sandbox.text("app/lib.ssp");
    for (revision, pinned) in [
        (&*abandoned, &abandoned),
        ("refs/pull/1/head", &proposed),
        (&proposed[..10], &proposed),
    ] {
        sandbox.package(
            "app",
            "app",
            &format!("units = {{ git = '{url}', rev = '{revision}' }}"),
            &source,
        );
        sandbox.sspur_in("app", "deps update").ok();
        assert!(sandbox.text("app/sspur.pins").contains(pinned));
    }
}
