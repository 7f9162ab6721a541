//! Which version of a published package is chosen, and how it is kept.

use super::{app, manifest};
use crate::sandbox::HELLO;
use std::fs;

#[test]
fn each_form_of_requirement_takes_the_highest_version_that_it_allows() {
    let sandbox = app("", "");
    for version in [
        "1.10.0", "0.3.1", "1.4.2", "0.0.5", "2.0.0", "1.4.9", "0.3.7", "0.0.6", "3.0.0",
    ] {
        sandbox.publish("units", version, &[]);
    }
    sandbox.amend("units", |it| it["yanked"] = true.into());
    for (requirement, version) in [
        ("1.4.2", "1.10.0"),
        ("^0.3.1", "0.3.7"),
        ("^0.0.5", "0.0.5"),
        ("^0.0", "0.0.6"),
        ("~1.4.2", "1.4.9"),
        ("=1.4", "1.4.9"),
        ("<=1.4", "1.4.9"),
        ("<1.4", "0.3.7"),
        (">1.4, <2", "1.10.0"),
        ("1.4.*", "1.4.9"),
        ("*", "2.0.0"),
    ] {
        sandbox.package(
            "app",
            "app",
            &format!("units = {{ version = '{requirement}' }}"),
            HELLO,
        );
        let expected = format!("app 0.0.0\n  units {version} #hhhhhhhhhhhh registry\n");
        assert_eq!(sandbox.says("deps tree"), expected, "{requirement}");
        fs::remove_file(sandbox.path("app/sspur.pins")).unwrap();
    }
}

#[test]
fn a_version_that_gives_way_takes_its_requirements_with_it_and_is_never_fetched() {
    let sandbox = app(
        "charts = { version = '*' }\nplots = { version = '1' }\nunits = { version = '1' }",
        "",
    );
    sandbox.publish("units", "1.0.0", &[]);
    sandbox.publish("charts", "1.0.0", &[("units", "1")]);
    sandbox.publish("charts", "2.0.0", &[("units", "2")]);
    sandbox.publish("plots", "1.0.0", &[("charts", "1")]);
    fs::remove_file(sandbox.path("index/charts-2.0.0.tar")).unwrap();
    assert!(sandbox.says("deps tree").contains("charts 1.0.0"));
}

#[test]
fn a_conflict_says_who_needs_what() {
    let sandbox = app("charts = { version = '1' }\nunits = { version = '^2' }", "");
    sandbox.publish("units", "1.0.0", &[]);
    sandbox.publish("units", "2.0.0", &[]);
    sandbox.publish("charts", "1.0.0", &[("units", "~1.0")]);
    let message = "E_DEP_CONFLICT no version of units fits: app needs units ^2, charts 1.0.0 needs units ~1.0";
    sandbox.sspur_in("app", "check").fails(1, message);
    assert!(!sandbox.path("app/sspur.pins").exists());
}

#[test]
fn choices_that_never_settle_are_a_conflict() {
    let sandbox = app("aa = { version = '*' }", "");
    sandbox.publish("aa", "1.0.0", &[]);
    sandbox.publish("aa", "2.0.0", &[("bb", "1")]);
    sandbox.publish("bb", "1.0.0", &[("aa", "1")]);
    sandbox
        .sspur_in("app", "check")
        .fails(1, "E_DEP_CONFLICT each choice");
}

#[test]
fn a_pin_holds_without_the_index_until_an_update_and_outlasts_a_yank() {
    let sandbox = app("len = { package = 'units', version = '1' }", "{len.id()}");
    sandbox.publish("units", "1.0.0", &[]);
    assert_eq!(sandbox.says("run"), "units 1.0.0\n");
    let old_pins = sandbox.read("app/sspur.pins");
    sandbox.amend("units", |it| it["yanked"] = true.into());
    assert_eq!(sandbox.says("update"), "up to date: 1 dependencies\n");
    sandbox.publish("units", "1.1.0", &[]);
    let again = sandbox.stats("app", "run");
    assert_eq!(again.stdout, "units 1.0.0\n");
    assert_eq!(
        again.count("packages.index_files") + again.count("packages.snapshots"),
        0
    );
    assert_eq!(sandbox.stats("app", "run").count("shortcuts.taken"), 1);

    assert!(sandbox.says("update len").starts_with("units 1.0.0 #"));
    assert_eq!(sandbox.says("run"), "units 1.1.0\n");
    sandbox.write("app/sspur.pins", old_pins);
    assert_eq!(sandbox.says("run"), "units 1.0.0\n");
    sandbox.edit("app/sspur.toml", "'1'", "'1.1'");
    let message =
        "E_DEP_STALE units: sspur.toml asks for registry@1.1 but sspur.pins pins registry@1;";
    sandbox.sspur_in("app", "run").fails(1, message);
}

#[test]
fn a_lock_is_obeyed_with_no_index_and_never_written() {
    let sandbox = app("units = { version = '1' }", "{units.id()}");
    sandbox.publish("units", "1.0.0", &[]);
    sandbox.says("deps fetch");
    let lock = sandbox.text("app/sspur.pins").replace("version = 1\n", "");
    sandbox.write("app/sspur.lock", &lock);
    fs::remove_file(sandbox.path("app/sspur.pins")).unwrap();
    sandbox.write("app/units-1.0.0.tar", sandbox.read("index/units-1.0.0.tar"));
    fs::remove_dir_all(sandbox.path("index")).unwrap();
    sandbox.empty_store();
    assert_eq!(sandbox.says("run"), "units 1.0.0\n");
    assert!(!sandbox.path("app/sspur.pins").exists());

    sandbox.publish("units", "1.2.0", &[]);
    sandbox.says("update");
    assert_eq!(sandbox.says("run"), "units 1.2.0\n");
    assert_eq!(sandbox.text("app/sspur.lock"), lock);
}

#[test]
fn packages_and_modules_of_one_plain_name_share_a_graph() {
    let deps = "units = { version = '1' }\ncore = 'core'\n\
        north = { package = 'north/units', version = '1' }\nsouth = { package = 'south/units', version = '1' }";
    let sandbox = app(
        deps,
        "{units.id()}, {north.id()}, {north.core.id()}, {south.id()}, {core.id()}",
    );
    sandbox.package(
        "app/core",
        "core",
        "units = { version = '*' }",
        "pub fn id() -> Str = \"own\"\ntest old = units.id() == \"units 1.0.0\"\n",
    );
    sandbox.publish("units", "1.0.0", &[]);
    sandbox.publish("units", "2.0.0", &[]);
    sandbox.publish("south/units", "1.0.0", &[]);
    sandbox.publish_files(
        "north/units",
        "1.0.0",
        &[
            (
                "core/lib.ssp",
                "pub fn id() -> Str = \"over {units.id()}\"\n",
            ),
            (
                "core/sspur.toml",
                &manifest("core", "units = { version = '1' }"),
            ),
            ("lib.ssp", "pub fn id() -> Str = \"north\"\n"),
            (
                "sspur.toml",
                &manifest("north/units", "core = { path = 'core', public = true }"),
            ),
        ],
    );
    assert_eq!(
        sandbox.says("run"),
        "units 1.0.0, north, over units 1.0.0, south/units 1.0.0, own\n"
    );
    let tree = sandbox.says("deps tree");
    assert!(
        tree.contains(
            "  north/units 1.0.0 #hhhhhhhhhhhh registry (as north)\n    north/units:core 0.0.0 #"
        ),
        "{tree}"
    );
    // On its own, a module keeps to the versions of its package.
    sandbox.sspur_in("app/core", "test").ok();
}
