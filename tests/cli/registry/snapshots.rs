//! What is refused in a snapshot, and how a missing one is made again.

use super::{app, archive, manifest};
use crate::deps::commit;
use crate::sandbox::{Ran, Sandbox, has_tool};
use std::fs;
use std::path::PathBuf;

/// All that the store has of published packages.
fn cached(sandbox: &Sandbox) -> Vec<PathBuf> {
    let words = ["../cache", "-path", "*/pkgs/*", "-prune"];
    let found = Ran::of(sandbox.program("find").args(words)).stdout;
    found.lines().map(|path| sandbox.path(path)).collect()
}

#[test]
fn a_bad_archive_is_refused_with_nothing_unpacked() {
    let megabyte = vec![b'x'; (1 << 20) + 1];
    let names: Vec<_> = (0..2001).map(|number| format!("f{number}")).collect();
    let many = |count: usize, contents: &[u8]| {
        let entries = names[..count]
            .iter()
            .map(|name| (name.as_str(), b'0', contents));
        archive(&entries.collect::<Vec<_>>())
    };
    let sandbox = app("", "");
    let absolute = sandbox.path("escaped");
    let with = |path: &str, kind| archive(&[("a", b'0', b"fine"), (path, kind, b"")]);
    for (number, (bytes, message)) in [
        (with("link", b'2'), "is a link"),
        (with("hard", b'1'), "is a link"),
        (with("x/../../../escaped", b'0'), "leads out of the package"),
        (
            with(absolute.to_str().unwrap(), b'0'),
            "leads out of the package",
        ),
        (with(".git/config", b'0'), "belongs to git"),
        (with("a", b'0'), "is there twice"),
        (many(1, &megabyte), "is over 1 MiB"),
        (many(1, &megabyte[1..])[..2000].to_vec(), "is cut short"),
        (many(2001, b""), "over 2000 files"),
        (many(21, &megabyte[1..]), "over 20 MiB"),
        (many(25, &megabyte[1..]), "over 24 MiB"),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.publish_archive("units", &format!("1.0.{number}"), &bytes);
        sandbox.sspur_in("app", "add units").fails(1, message);
    }
    sandbox
        .sspur("source units@1.0.0 out")
        .fails(1, "is a link");
    assert!(cached(&sandbox).is_empty());
    for path in ["out", "escaped", "app/sspur.pins"] {
        assert!(!sandbox.path(path).exists(), "{path}");
    }
}

#[test]
fn a_published_manifest_names_nothing_outside_its_snapshot() {
    let sandbox = app("", "");
    sandbox.package("other", "other", "", "");
    let outside = format!("other = '{}'", sandbox.path("other").display());
    for (number, (text, message)) in [
        (manifest("units", &outside), "which is not in its snapshot"),
        (
            format!(
                "src = '{}'\nname = 'units'",
                sandbox.path("other/lib.ssp").display()
            ),
            "which is not in its snapshot",
        ),
        (
            manifest("units", "other = { git = '../other' }"),
            "which a published package may not",
        ),
        (manifest("other", ""), "holds a package named other"),
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.publish_files(
            "units",
            &format!("1.0.{number}"),
            &[("lib.ssp", ""), ("sspur.toml", &text)],
        );
        sandbox.sspur_in("app", "add units").fails(1, message);
    }
}

#[test]
fn a_wrong_digest_is_final_and_only_a_missing_snapshot_is_made_again_from_git() {
    if !has_tool("git") {
        return;
    }
    let sandbox = app("units = { version = '1' }", "{units.id()}");
    let source = "pub fn id() -> Str = \"from git\"\n";
    sandbox.write("units/lib/note", "sorted after lib.ssp");
    let published = commit(&sandbox, source);
    commit(&sandbox, "later");
    let manifest = manifest("units", "");
    sandbox.publish_files(
        "units",
        "1.0.0",
        &[
            ("lib.ssp", source),
            ("lib/note", "sorted after lib.ssp"),
            ("sspur.toml", &manifest),
        ],
    );
    sandbox.amend("units", |it| it["commit"] = published.into());
    sandbox.write("index/units-1.0.0.tar", archive(&[]));
    let refused = sandbox.sspur_in("app", "run").fails(1, "E_DEP_HASH");
    let message = refused
        .stderr
        .replace(sandbox.path("").to_str().unwrap(), "");
    insta::with_settings!({ snapshot_path => "../snapshots" }, {
        insta::assert_snapshot!("wrong_digest", message);
    });
    assert!(cached(&sandbox).is_empty());

    fs::remove_file(sandbox.path("index/units-1.0.0.tar")).unwrap();
    assert_eq!(sandbox.says("run"), "from git\n");
    sandbox.amend("units", |it| it["snapshot"] = ().into());
    sandbox.sspur("source units").ok();
    assert_eq!(sandbox.text("units-1.0.0/lib.ssp"), source);
}

#[test]
fn a_package_that_was_altered_in_the_cache_is_fetched_again() {
    let sandbox = app("units = { version = '1' }", "{units.id()}");
    sandbox.publish("units", "1.0.0", &[]);
    sandbox.says("run");
    for folder in cached(&sandbox).iter().filter(|it| it.is_dir()) {
        fs::write(folder.join("lib.ssp"), "pub fn id() -> Str = \"altered\"\n").unwrap();
    }
    let ran = sandbox.stats("app", "run");
    assert_eq!(
        (ran.count("packages.snapshots"), &*ran.stdout),
        (1, "units 1.0.0\n")
    );
}

#[test]
fn installing_runs_no_code_of_the_package() {
    let sandbox = app("", "");
    let source = "pub fn id() -> Int = 1\nfn main() -> Unit ! log = log(\"ran\")\ntest traps = [1][5] == 1\n";
    let text = manifest("units", "[c]\nsources = ['broken.c']");
    sandbox.publish_files(
        "units",
        "1.0.0",
        &[
            ("broken.c", "#error compiled"),
            ("lib.ssp", source),
            ("sspur.toml", &text),
        ],
    );
    let ran = sandbox.sspur_in("app", "add units").ok();
    assert_eq!(
        ran.stdout + &ran.stderr,
        "added units 1.0.0 #hhhhhhhhhhhh (registry ^1.0.0): id\n"
    );
}
