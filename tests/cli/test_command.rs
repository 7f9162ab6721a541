//! `sspur test` and its flags.

use crate::sandbox::Sandbox;

fn package() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("outside", "outside", "", "test never_run = false\n");
    sandbox.package(
        "app/core",
        "core",
        "",
        "pub fn two() -> Int\n  ex two() == 2\n= 2\n\ntest wrong = \"<&>\" == \"\"\n",
    );
    let source = "fn noisy() -> Bool ! log\n= do\n  log(\"hi\")\n  true\n\ntest talks = noisy()\ntest sums = core.two() + 1 == 3\n";
    sandbox.package(
        "app",
        "app",
        "core = 'core'\noutside = '../outside'",
        source,
    );
    sandbox
}

#[test]
fn all_adds_the_tests_of_modules_and_says_where_a_failure_is() {
    let sandbox = package();
    assert_eq!(
        sandbox.sspur_in("app", "test --full").ok().stdout,
        "pass  talks\npass  sums\n2 passed, 0 failed\n"
    );
    let module = sandbox.path("app/core/lib.ssp").canonicalize().unwrap();
    let expected = format!(
        "pass  talks\npass  sums\npass  core.two.ex1\nFAIL  core.wrong: left \"<&>\", right \"\"\n      at {}:5\n3 passed, 1 failed\n",
        module.display()
    );
    for jobs in [1, 2] {
        assert_eq!(
            sandbox
                .sspur_in("app", &format!("test --all --full -j {jobs} --junit r.xml"))
                .fails(1, "")
                .stdout,
            expected
        );
    }
    let xml = sandbox.text("app/r.xml");
    assert!(
        xml.contains(r#"<testsuite name="core" tests="2" failures="1">"#)
            && xml.contains("left &quot;&lt;&amp;&gt;&quot;"),
        "{xml}"
    );
}

#[test]
fn filter_chooses_by_test_or_module_and_show_logs_shows_them() {
    let sandbox = package();
    assert_eq!(
        sandbox
            .sspur_in("app", "test --all --filter talk --show-logs")
            .ok()
            .stdout,
        "pass  talks\n      | hi\n1 passed, 0 failed\n"
    );
    let by_module = sandbox.counted(&mut sandbox.command("app", "test --all --filter core"));
    assert!(
        by_module.stdout.ends_with("\n1 passed, 1 failed\n") && by_module.count("nodes.run") == 0
    );
}

#[test]
fn a_test_that_exits_or_never_ends_fails_alone() {
    let source = "\
fn leave() -> Bool ! proc
= do
  exit(0)
  true

fn spin() -> Bool ! div
= do
  var n = 0
  while n >= 0
    n := (n + 1) % 7
  true

test a_leaves = leave()
test a_stays = true
test spins = spin()
";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    assert_eq!(
        sandbox
            .sspur("test a.ssp -j 1 --filter a_")
            .fails(1, "")
            .stdout,
        "FAIL  a_leaves: exited with code 0\n1 passed, 1 failed\n"
    );
    assert_eq!(
        sandbox
            .sspur("test a.ssp --filter spins --timeout 100ms")
            .fails(1, "")
            .stdout,
        "FAIL  spins: timed out after 0.1 s\n0 passed, 1 failed\n"
    );
    assert_eq!(
        sandbox
            .sspur("test a.ssp --filter stays --timeout 2m")
            .ok()
            .stdout,
        "1 passed, 0 failed\n"
    );
}
