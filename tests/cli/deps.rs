//! Git dependencies, their pins, and `sspur deps`, on local repositories.

use crate::sandbox::{Ran, Sandbox, has_tool};

const APP: &str = "fn main() -> Unit ! log\n= log(\"{units.cm(3)}\")\n";

/// Runs git in `units`. The same files, committed in the same order, get the same hashes.
pub fn git(sandbox: &Sandbox, words: &str) -> String {
    git_in(sandbox, "units", words)
}

pub fn git_in(sandbox: &Sandbox, folder: &str, words: &str) -> String {
    let identity = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "-C",
        folder,
    ];
    let mut git = sandbox.program("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null")
        .envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T00:00:00Z")))
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE");
    Ran::of(git.args(identity).args(words.split(' ')))
        .ok()
        .stdout
        .trim()
        .into()
}

pub fn commit(sandbox: &Sandbox, source: &str) -> String {
    sandbox.package("units", "units", "", source);
    for words in ["init -q", "add .", "commit -qm change"] {
        git(sandbox, words);
    }
    git(sandbox, "rev-parse HEAD")
}

pub fn project() -> Option<(Sandbox, String)> {
    has_tool("git").then(|| {
        let sandbox = Sandbox::with(&[]);
        sandbox.package("app", "app", "units = { git = '../units' }", APP);
        let first = commit(
            &sandbox,
            "pub fn cm(n: Int) -> Int = n * 10\npub fn mile() -> Int = 1\n",
        );
        (sandbox, first)
    })
}

#[test]
fn a_branch_that_moves_changes_nothing_until_an_update() {
    let Some((sandbox, first)) = project() else {
        return;
    };
    assert_eq!(
        sandbox.sspur_in("app", "deps fetch").ok().stdout,
        "1 dependencies verified against sspur.lock; fetched units\n"
    );
    assert!(
        sandbox.text("app/sspur.pins").contains(&first) && !sandbox.path("app/sspur.lock").exists()
    );
    assert_eq!(
        sandbox.sspur_in("app", "deps update").ok().stdout,
        "up to date: 1 dependencies\n"
    );

    commit(
        &sandbox,
        "pub fn cm(n: Int) -> Int\n  pre n >= 0\n= n * 100\npub fn inch() -> Int = 25\n",
    );
    sandbox.empty_store();
    Ran::of(sandbox.command("app", "run").env("SSPUR_OFFLINE", "1")).fails(1, "SSPUR_OFFLINE");
    assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "30\n");
    let update = sandbox.sspur_in("app", "deps update units").ok().stdout;
    let changes = "  ~ units.cm  contracts: + pre n >= 0\n  + units.inch  fn inch() -> Int\n  - units.mile\nupdated sspur.pins\n";
    assert_eq!(update.split_once('\n').unwrap().1, changes);
    assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "300\n");
    sandbox
        .sspur_in("app", "deps update other")
        .fails(1, "no dependency 'other'");
}

#[test]
fn an_update_that_breaks_the_root_is_refused_unless_forced() {
    let Some((sandbox, first)) = project() else {
        return;
    };
    sandbox.sspur_in("app", "check").ok();
    commit(&sandbox, "pub fn mile() -> Int = 1\n");
    let refused = sandbox.sspur_in("app", "deps update").fails(1, "").stdout;
    assert!(
        refused.contains("breaks app:\n") && refused.contains("\nrefused: "),
        "{refused}"
    );
    assert!(sandbox.text("app/sspur.pins").contains(&first));
    assert!(
        sandbox
            .sspur_in("app", "update --force")
            .ok()
            .stdout
            .ends_with("forced\nupdated sspur.pins\n")
    );
    sandbox.sspur_in("app", "check").fails(1, "E_PKG_NAME");
}

#[test]
fn a_locks_commit_is_honoured_and_the_lock_never_written() {
    let Some((sandbox, first)) = project() else {
        return;
    };
    commit(&sandbox, "pub fn cm(n: Int) -> Int = n * 100\n");
    git(&sandbox, "tag v2");
    let lock = format!(
        "[[dep]]\nname = \"units\"\nsource = \"git+../units\"\nrev = \"{first}\"\nhash = \"abc\"\ndeps = []\n"
    );
    sandbox.write("app/sspur.lock", &lock);
    assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "30\n");
    assert!(!sandbox.path("app/sspur.pins").exists());

    sandbox.edit("app/sspur.toml", "' }", "', tag = 'v3' }");
    sandbox.sspur_in("app", "run").fails(
        1,
        "E_DEP_STALE units: sspur.toml asks for git+../units@v3 but sspur.lock pins git+../units;",
    );
    sandbox
        .sspur_in("app", "deps update")
        .fails(1, "../units: no revision 'v3'");
    sandbox.edit("app/sspur.toml", "v3", "v2");
    sandbox.sspur_in("app", "deps update").ok();
    assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "300\n");
    assert_eq!(sandbox.text("app/sspur.lock"), lock);
}

#[test]
fn the_tree_shows_a_package_in_full_once() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("units", "units", "", "");
    sandbox.package("charts", "charts", "units = './../units'", "");
    sandbox.package(
        "plan",
        "plan",
        "units = '../units'\ncharts = '../charts'",
        "",
    );
    let tree = sandbox.sspur_in("plan", "deps tree").ok().stdout;
    let without_hashes: Vec<_> = tree
        .split(' ')
        .filter(|word| !word.starts_with('#'))
        .collect();
    let expected = "plan 0.0.0\n  charts 0.0.0 path+../charts\n    units 0.0.0 path+../units\n  units 0.0.0 path+../units (*)\n";
    assert_eq!(without_hashes.join(" "), expected);
}

#[test]
fn an_edited_or_damaged_checkout_is_fetched_again() {
    let Some((sandbox, commit)) = project() else {
        return;
    };
    let run = || sandbox.sspur_in("app", "run").ok().stdout;
    assert_eq!(run(), "30\n");
    let source = format!("../cache/sspur-store-1/git/{commit}/lib.ssp");
    sandbox.edit(&source, "n * 10", "n * 11");
    assert_eq!(run(), "30\n");
    std::fs::remove_file(sandbox.path(&source)).unwrap();
    assert_eq!(run(), "30\n");
}

#[test]
fn an_update_is_not_blamed_for_an_error_that_was_there_before() {
    let Some((sandbox, _)) = project() else {
        return;
    };
    sandbox.sspur_in("app", "deps fetch").ok();
    sandbox.write("app/lib.ssp", format!("{APP}fn own() -> Int = mistake\n"));
    let second = commit(&sandbox, "pub fn cm(n: Int) -> Int = n\n");
    let ran = sandbox
        .sspur_in("app", "deps update")
        .fails(0, "app has 1 error with or without this update");
    assert!(!ran.stdout.contains("breaks") && sandbox.text("app/sspur.pins").contains(&second));

    commit(&sandbox, "pub fn mile() -> Int = 1\n");
    let refused = sandbox.sspur_in("app", "deps update").fails(1, "").stdout;
    assert!(
        refused.contains("E_PKG_NAME") && !refused.contains("mistake"),
        "{refused}"
    );
}

#[test]
fn a_module_uses_the_pins_of_the_package_around_it() {
    let Some((sandbox, first)) = project() else {
        return;
    };
    sandbox.package(
        "app",
        "app",
        "units = { git = '../units' }\nouter = 'outer'",
        APP,
    );
    sandbox.package("app/outer", "outer", "inner = 'inner'", "");
    for name in ["inner", "stranger"] {
        sandbox.package(
            &format!("app/outer/{name}"),
            name,
            "units = { git = '../../../units' }",
            APP,
        );
    }
    let run = |folder| sandbox.sspur_in(folder, "run").ok().stdout;
    assert_eq!(run("app/outer/inner"), "30\n");
    assert!(sandbox.text("app/sspur.pins").contains(&first));

    commit(&sandbox, "pub fn cm(n: Int) -> Int = n * 100\n");
    sandbox.empty_store();
    assert_eq!([run("app"), run("app/outer/inner")], ["30\n"; 2]);
    assert_eq!(
        sandbox
            .sspur_in("app", "run outer/inner/lib.ssp")
            .ok()
            .stdout,
        "30\n"
    );
    // It lies in the package's folder, but nothing there depends on it.
    assert_eq!(run("app/outer/stranger"), "300\n");

    sandbox.sspur_in("app/outer/inner", "deps update").ok();
    assert_eq!([run("app"), run("app/outer/inner")], ["300\n"; 2]);
    assert!(!sandbox.path("app/outer/inner/sspur.pins").exists());
}

#[test]
fn an_unknown_key_is_a_warning_in_the_users_manifest_and_not_in_a_fetched_one() {
    let Some((sandbox, _)) = project() else {
        return;
    };
    sandbox.edit("units/sspur.toml", "[deps]", "edition = '1'\n[deps]");
    git(&sandbox, "commit -qam edition");
    sandbox.edit("app/sspur.toml", "[deps]", "license = 'MIT'\n[deps]");
    assert_eq!(sandbox.sspur_in("app", "check").ok().stderr, "");
    sandbox.edit("app/sspur.toml", "' }", "', branch = 'dev' }");
    for words in ["check", "run", "run", "deps fetch", "deps update"] {
        let warning = "sspur.toml:5:29 warning W_MANIFEST_KEY unknown key 'branch' is ignored";
        sandbox
            .sspur_in("app", words)
            .fails(0, warning)
            .fails(0, "write rev = ");
    }
}
