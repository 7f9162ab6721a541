//! `sspur scale-test`, and the templates that hold the compiler's work linear.

use crate::sandbox::{Ran, Sandbox, has_tool};
use std::path::Path;

const FUNCTIONS: &str = "{% for i in range(N) %}\npub fn f{{ i }}() -> Int = 1\n{% endfor %}";
const SIZES: &str = "--begin 4 --end 16 --step 4";

fn scale_test(template: &str, flags: &str) -> Ran {
    Sandbox::with(&[("t.j2", template)]).sspur(&format!("scale-test t.j2 {SIZES} {flags}"))
}

#[test]
fn the_work_of_the_fast_tier_is_linear_on_every_template() {
    is_linear("fast", "codegen.instructions");
}

#[test]
fn the_work_of_the_full_tier_is_linear_on_every_template() {
    is_linear("full", "emit.");
}

/// `counter` shows that the tier's generator ran.
fn is_linear(tier: &'static str, counter: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scale/templates");
    let templates: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(templates.len() >= 12);
    let sandbox = Sandbox::with(&[]).in_tier(tier);
    let failure = |template: &std::path::PathBuf| {
        let text = std::fs::read_to_string(template).unwrap();
        let words = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("// "))
            .unwrap();
        // Without Z3 the prover runs in the compiler's process, so that its work is counted too.
        let mut command = sandbox.command("", words);
        let ran = Ran::of(
            command
                .env("SSPUR_SMT", "off")
                .arg("--values")
                .arg(template),
        );
        (ran.code != Some(0) || !ran.stdout.contains(counter))
            .then(|| format!("{}:\n{}{}", template.display(), ran.stdout, ran.stderr))
    };
    let failures: Vec<_> = templates.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_selected_counter_is_printed_with_its_growth_and_values() {
    let printed = scale_test(FUNCTIONS, "--select functions.total --values")
        .ok()
        .stdout;
    assert_eq!(
        printed,
        "O(n^1.0) : functions.total\n           = [4, 8, 12, 16]\n"
    );
}

#[test]
fn growth_past_the_threshold_fails_and_is_named() {
    let list = |length: &str| format!("fn f() -> List[Int] = [{{{{ '1, ' * ({length}) }}}}]");
    let quadratic =
        scale_test(&list("N * N + 900"), "--check --select tokens").fails(1, "syntax.tokens");
    assert_eq!(quadratic.stdout, "O(n^2.0) : syntax.tokens\n");
    scale_test(&list("N * N"), "--parse --select tokens --threshold 2").ok();
    let exponential = scale_test(&list("2 ** N"), "--parse --select tokens --threshold 9")
        .fails(1, "syntax.tokens");
    assert_eq!(
        exponential.stdout,
        "O(2.0^n), exponential : syntax.tokens\n"
    );
}

#[test]
fn modules_are_rendered_one_for_each_value_and_summed() {
    let printed = scale_test(
        FUNCTIONS,
        "--sum-multi --check --select packages.checked --values",
    )
    .ok()
    .stdout;
    assert!(printed.ends_with("[5, 9, 13, 17]\n"), "{printed}");
    let summed =
        scale_test(FUNCTIONS, "--sum-multi --parse --select tokens").fails(1, "syntax.tokens");
    assert!(
        summed.stdout.starts_with("O(n^1.9)") || summed.stdout.starts_with("O(n^2.0)"),
        "{summed:?}"
    );
}

#[test]
fn a_phase_ends_the_work_and_its_errors_are_shown() {
    let ill_typed = "fn f() -> Int = \"{{ N }}\"";
    scale_test(ill_typed, "--parse").ok();
    scale_test(ill_typed, "--check").fails(1, "E_TYPE_MISMATCH");
    scale_test("\nfn = {{ N }}", "--parse").fails(1, "at N = 4:\nline 2");
    scale_test(FUNCTIONS, "--check --select emit.").fails(2, "no counter with 'emit.'");
}

#[test]
fn bad_templates_and_sizes_are_refused_with_their_place() {
    scale_test("\n\n{{ M + 1 }}", "").fails(1, "t.j2:3: ");
    scale_test("\n{% for %}", "").fails(1, "t.j2:2: ");
    scale_test(FUNCTIONS, "--end 8").fails(2, "at least three sizes");
    Sandbox::with(&[])
        .sspur("scale-test absent.j2")
        .fails(2, "cannot read absent.j2");
}

#[test]
fn debug_starts_gdb_on_the_first_size() {
    if has_tool("gdb") {
        let sandbox = Sandbox::with(&[
            ("t.j2", FUNCTIONS),
            ("script", "show args\nshell cat lib.ssp\n"),
        ]);
        let script = std::fs::File::open(sandbox.path("script")).unwrap();
        let printed = Ran::of(
            sandbox
                .command("", "scale-test t.j2 --debug --check --begin 3")
                .stdin(script),
        )
        .ok()
        .stdout;
        assert!(
            printed.contains("check --all")
                && printed.contains("fn f2(")
                && !printed.contains("fn f3("),
            "{printed}"
        );
    }
}
