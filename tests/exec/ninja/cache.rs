//! Outputs come from the store only with `--cache`.

use super::project;

#[test]
fn outputs_are_restored_only_on_request() {
    let project = project("build a: cat in\nbuild b: cat a\n", &["in"]);
    project.runs(&["a", "b"]);
    assert!(project.store_files().is_empty());
    for (contents, ran) in [("one", &["a", "b"][..]), ("two", &["a", "b"]), ("one", &[])] {
        project.write("in", contents);
        project.runs_with(&["--cache"], ran);
        assert_eq!(project.read("b"), contents);
    }
    project.runs(&[]);
    project.remove("b");
    project.runs(&["b"]);
}

#[test]
fn a_restored_step_keeps_its_discovered_inputs() {
    let text = "build a: run\n  script = cp h a; echo a: h > a.d\n  depfile = a.d\n";
    let project = project(text, &[]);
    for (contents, ran) in [
        ("one", &["a"][..]),
        ("two", &["a"]),
        ("one", &[]),
        ("three", &["a"]),
    ] {
        project.write("h", contents);
        project.runs_with(&["--cache"], ran);
        assert_eq!(project.read("a"), contents);
    }
}

#[test]
fn a_stamp_is_never_restored_and_what_it_stands_for_is_in_the_key() {
    let text = "build done: run in\n  script = cp in hidden; touch done\nbuild out: run done\n  script = cp hidden out\n";
    let project = project(text, &[]);
    for (contents, ran) in [
        ("one", &["done", "out"][..]),
        ("two", &["done", "out"]),
        ("one", &["done"]),
    ] {
        project.write("in", contents);
        project.runs_with(&["--cache"], ran);
        assert_eq!([project.read("hidden"), project.read("out")], [contents; 2]);
    }
}
