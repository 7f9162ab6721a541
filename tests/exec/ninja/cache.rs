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

#[test]
fn a_long_text_is_shown_and_restored_whole_without_being_held_in_memory() {
    let script = "yes $$(printf %0999d 0) | head -c 64000000; echo made > out";
    for deps in ["", "  deps = msvc\n"] {
        let project = project(&format!("build out: run\n  script = {script}\n{deps}"), &[]);
        for ran in [1, 0] {
            let (peak, printed) = project.peak_and_printed("--cache --quiet");
            assert!(peak < 40, "{peak} MiB");
            assert_eq!((printed, project.ran().len()), (64_000_000, ran));
            project.remove("out");
        }
    }
}
