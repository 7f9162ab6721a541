//! The parts of Ninja's language, and its flags.

use super::project;
use crate::project::{EXEC, finish, until};
use std::fmt::Write;

#[test]
fn subninja_opens_a_scope_and_include_does_not() {
    let text = "rule say\n  command = echo $word > $out\nword = outer\n\
                subninja sub.ninja\nbuild a: say\ninclude more.ninja\nbuild b: say\n  word = $extra\n";
    let project = project(text, &[]);
    project.write(
        "sub.ninja",
        "word = inner$word\nrule cat\n  command = echo own > $out\nbuild c: say\nbuild d: cat\n",
    );
    project.write("more.ninja", "extra = included\n");
    project.ninja(&[]).exits(0);
    let words = ["a", "b", "c", "d"].map(|name| project.read(name)).concat();
    assert_eq!(words, "outer\nincluded\ninnerouter\nown\n");
}

#[test]
fn defaults_named_targets_and_carets_choose_what_is_built() {
    let project = project(
        "build a: cat x\nbuild d/b: cat y\nbuild c: cat z\ndefault a\n",
        &["x", "y", "z"],
    );
    project.runs(&["a"]);
    project.runs_with(&["./d//b", "z^"], &["c", "d/b"]);
}

#[test]
fn commands_inherit_the_environment_and_paths_may_be_any_bytes() {
    let project = project("", &[]);
    project.write(
        "build.ninja",
        b"rule r\n  command = echo $$WORD > $out\nbuild caf\xE9: r\n",
    );
    let script = r#"WORD=hello "$EXEC" --quiet && "$EXEC" && cat caf*"#;
    assert_eq!(
        project.shell(script).exits(0).stdout,
        "ninja: no work to do.\nhello\n"
    );
}

#[test]
fn a_plain_command_behaves_as_it_does_in_a_shell() {
    let project = project("", &[]);
    project.write("script", "echo no interpreter line\n");
    project.set_mode("script", 0o755);
    let folder = project.path("").display().to_string();
    for line in [
        "printenv PWD",
        "A=1 printenv A",
        "echo --version",
        "./script",
        "no-such-program",
        "exit 3",
    ] {
        project.set_ninja(&format!("rule r\n  command = {line}\nbuild a: r\n"));
        let run = |program: &str, arguments: &[&str]| {
            let mut command = project.program(program);
            finish(command.args(arguments).env("PWD", "/").spawn().unwrap())
        };
        let (ours, shells) = (
            run(EXEC, &["--quiet", "-C", &folder]),
            run("/bin/sh", &["-c", line]),
        );
        assert_eq!(ours.code == Some(0), shells.code == Some(0), "{line}");
        assert!(
            ours.stdout.contains(&(shells.stdout + &shells.stderr)),
            "{line}: {ours:?}"
        );
    }
}

#[test]
fn a_response_file_counts_as_the_command_and_stays_only_after_a_failure() {
    let text = |flag| {
        format!(
            "rule r\n  command = echo $out >> ran; grep ok $out.rsp > $out\n  rspfile = $out.rsp\n  rspfile_content = {flag} $in\nbuild a: r in\n"
        )
    };
    let project = project(&text("ok"), &["in"]);
    project.runs(&["a"]);
    assert_eq!(
        (project.read("a"), project.has("a.rsp")),
        ("ok in\n".into(), false)
    );
    project.set_ninja(&text("bad"));
    project.ninja(&[]).exits(1);
    assert_eq!(project.read("a.rsp"), "bad in");
}

#[test]
fn a_validation_runs_with_its_step_and_may_depend_on_it() {
    let project = project(
        "build a: cat in |@ lint\nbuild lint: cat a rules\n",
        &["in", "rules"],
    );
    project.runs_with(&["a"], &["a", "lint"]);
    project.write("rules", "stricter");
    project.runs_with(&["a"], &["lint"]);
}

#[test]
fn a_pool_runs_as_many_steps_as_its_depth_and_no_more() {
    let meet = until("[ $(wc -l < ran) -ge 2 ]").replace('$', "$$");
    let mut text = format!(
        "pool two\n  depth = 2\nrule r\n  pool = two\n  command = mkdir -p busy/$out; echo >> ran; {meet}; ls busy | wc -l > $out; rmdir busy/$out\n"
    );
    (0..6).for_each(|n| writeln!(text, "build {n}: r").unwrap());
    let project = project(&text, &[]);
    project.ninja(&["-j8"]).exits(0);
    let most = (0..6).map(|n| project.read(&n.to_string())).max();
    assert_eq!(most.unwrap().trim(), "2");
}

#[test]
fn only_the_console_pool_has_our_input_and_streams() {
    let text = "build a: run\n  script = cat > a\nbuild b: run a\n  script = cat > b; echo direct >&2\n  pool = console\n";
    let project = project(text, &[]);
    project
        .shell(r#"echo typed | "$EXEC""#)
        .exits(0)
        .says("direct");
    assert_eq!(
        (project.read("a"), project.read("b")),
        ("".into(), "typed\n".into())
    );
}

#[test]
fn a_dyndep_file_orders_steps_and_adds_inputs_and_outputs() {
    let text = "build user: run || dd\n  script = cp module user\n  dyndep = dd\n\
                build maker: run in || dd\n  script = cp in module; touch maker\n  dyndep = dd\n\
                build dd: cat scan\ndefault user\n";
    let project = project(text, &["in"]);
    project.write(
        "scan",
        "ninja_dyndep_version = 1\nbuild user: dyndep | module\nbuild maker | module: dyndep\n",
    );
    project.runs(&["dd", "maker", "user"]);
    project.runs(&[]);
    project.write("in", "new");
    project.runs(&["maker", "user"]);
    project.remove("module");
    project.runs(&["maker", "user"]);
    project.ninja(&["-t", "clean"]).exits(0);
    assert!(!project.has("module"));
}

#[test]
fn a_clean_dyndep_file_may_add_a_dirty_input_to_a_step_that_already_waits() {
    let text = "build user: cat a || dd\n  dyndep = dd\nbuild a: cat in\nbuild b: cat in\n\
                build dd: cat scan\ndefault user\n";
    let project = project(text, &["in"]);
    project.write("scan", "ninja_dyndep_version = 1\nbuild user: dyndep | b\n");
    project.runs(&["a", "b", "dd", "user"]);
    project.write("in", "new");
    project.runs(&["a", "b", "user"]);
}

#[test]
fn the_longest_recorded_path_starts_first() {
    let text = "build quick: cat in\nbuild head: cat in\nbuild tail: cat head\n";
    let project = project(text, &["in"]);
    project.ninja(&["-j1"]).exits(0);
    assert_eq!(project.ran()[0], "head");
}

#[test]
fn a_dry_run_prints_steps_and_changes_nothing() {
    let project = project(
        "build a: cat in\n  description = first\nbuild b: cat a\n",
        &["in"],
    );
    let printed = project.runs_with(&["-n", "-C", "."], &[]).stdout;
    assert_eq!(
        printed,
        "ninja: Entering directory `.'\n[1/2] first\n[2/2] echo b >> ran; cat a > b\n"
    );
    assert!(!project.has("a") && !project.has(".sspur-exec"));
}

#[test]
fn a_failure_shows_its_command_and_stops_the_build_unless_told_to_keep_going() {
    let text =
        "build bad: run\n  script = echo oops; exit 3\nbuild after: cat bad\nbuild other: cat in\n";
    let project = project(text, &["in"]);
    let printed = project.ninja(&["-j1", "--quiet"]).exits(3).stdout;
    let expected = "FAILED: [code=3] bad \necho bad >> ran; echo oops; exit 3\noops\nninja: build stopped: subcommand failed.\n";
    assert_eq!(printed, expected);
    assert_eq!(project.ran(), ["bad"]);
    let printed = project.ninja(&["-j1", "-k", "-1"]).exits(3).stdout;
    assert!(printed.ends_with("cannot make progress due to previous errors.\n"));
    assert_eq!(project.ran(), ["bad", "other"]);
}

#[test]
fn statistics_count_steps_by_rule() {
    let project = project(
        "build a: cat x\nbuild b: cat y\nbuild all: phony a b\n",
        &["x", "y"],
    );
    project.runs_with(&["a"], &["a"]);
    project.runs_with(&["--stats", "stats.json"], &["b"]);
    let stats = project.stats();
    let counts = ["nodes.run", "nodes.run.cat", "nodes.cached"].map(|name| stats[name].as_u64());
    assert_eq!(counts, [Some(1); 3]);
}

#[test]
fn a_build_may_start_another_in_its_own_folder() {
    let text = "build inner: cat in\nbuild outer: run\n  script = \"$$EXEC\" inner && touch outer\ndefault outer\n";
    let project = project(text, &["in"]);
    project.shell(r#""$EXEC""#).exits(0);
    project.runs_with(&["inner", "outer"], &[]);
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let mut text = String::from("build 0: cat in\n");
    (0..50_000).for_each(|n| writeln!(text, "build {}: phony {n}", n + 1).unwrap());
    project(&text, &["in"]).runs(&["0"]);
}

#[test]
fn a_generator_runs_first_when_an_input_changes_and_not_when_its_command_does() {
    let text = |flag: &str, rest: &str| {
        format!(
            "{}build build.ninja: run plan\n  script = cp plan build.ninja # {flag}\n  generator = 1\n{rest}",
            super::RULES
        )
    };
    let project = project("", &["in"]);
    project.write("plan", text("old", "build a: cat in\n"));
    project.write("build.ninja", text("old", "build a: cat in\n"));
    project.runs(&["a"]);
    project.write("plan", text("new", "build b: cat in\n"));
    project.runs(&["b", "build.ninja"]);
    project.runs(&[]);
    project.touch("plan");
    project.runs(&["build.ninja"]);
    project.write("plan", text("by hand", "build c: cat in\n"));
    project.write("build.ninja", project.read("plan"));
    project.runs(&["c"]);
}

#[test]
fn ninjas_debugging_modes_and_warning_flags_are_taken() {
    let project = project("build a: cat in\nbuild own: phony own\n", &["in"]);
    let flags =
        "-d nostatcache -d stats -l -1 -w dupbuild=err -w phonycycle=err -w phonycycle=warn";
    let built = project
        .runs_with(&Vec::from_iter(flags.split(' ')), &["a"])
        .says("names itself");
    assert!(built.stdout.contains("\n.ninja parse    \t1 "), "{built:?}");
    project.ninja(&["-w", "phonycycle=err", "a"]).exits(0);
    (project.ninja(&["-w", "phonycycle=err"]).exits(1)).says("dependency cycle: own -> own");
    project.remove("build.ninja");
    assert!(project.ninja(&["-d", "list"]).stdout.contains("keeprsp"));
    assert!(
        project
            .ninja(&["-w", "list"])
            .stdout
            .contains("phonycycle=err")
    );
}

#[test]
fn the_predicted_share_of_time_goes_by_earlier_runs() {
    let project = project(
        "build a: run\n  script = touch a\nbuild b: run a\n  script = test -e b || sleep 1; touch b\n",
        &[],
    );
    let shares = || {
        let printed = project
            .shell(r#"rm -f a; NINJA_STATUS='%P|' "$EXEC""#)
            .exits(0)
            .stdout;
        Vec::from_iter(
            printed
                .lines()
                .map(|line| line[..3].trim().parse::<u8>().unwrap()),
        )
    };
    assert_eq!(shares(), [50, 100]);
    assert!(matches!(shares()[..], [..50, 100]));
}
