//! Compilers and linkers other than the default ones.

use crate::sandbox::{HELLO, Ran, Sandbox, has_tool, skip};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// It starts threads, calls the C library, and traps two calls deep.
const WORKOUT: &str = "\
extern fn labs(n: Int) -> Int ! ffi

fn share(n: Int) -> Int
= 100 / n

fn main() -> Unit ! log, ffi
= do
  (a, b) = par(share(50), share(25))
  log(\"{a} {b} {labs(-3)}\")
  log(\"{share(labs(0))}\")
";

/// The `PATH` with `folder` first.
fn path_from(folder: &Path) -> OsString {
    let rest = std::env::var_os("PATH").unwrap_or_default();
    let folders = [folder.into()]
        .into_iter()
        .chain(std::env::split_paths(&rest));
    std::env::join_paths(folders).unwrap()
}

/// The `bin` folder of a toolchain that `.ci/install-toolchains` installs.
pub fn conda(name: &str) -> Option<PathBuf> {
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/toolchains");
    let all = std::env::var_os("SSPUR_TEST_TOOLCHAINS").map_or(usual, PathBuf::from);
    let folder = all.join(name).join("bin");
    if !folder.join(name).exists() {
        skip(&format!(
            "conda-forge's {name} is not installed; run .ci/install-toolchains"
        ));
        return None;
    }
    Some(folder)
}

fn programs_work_with(folder: &Path, cc: &str) {
    for sandbox in Sandbox::each_generator(&[("hello.ssp", HELLO), ("workout.ssp", WORKOUT)]) {
        let sspur = |words| {
            let mut command = sandbox.command("", words);
            command.env("PATH", path_from(folder)).env("CC", cc);
            Ran::of(command.env("SSPUR_BACKTRACE", "1"))
        };
        assert_eq!(sspur("run hello.ssp").ok().stdout, "hello\n");
        let trapped = sspur("run workout.ssp").fails(
            1,
            "division by zero\n  at workout.ssp:4 in share\n  at workout.ssp:10 in main",
        );
        assert_eq!(trapped.stdout, "2 4 3\n");
        let report = sspur("doctor").ok().stdout;
        assert!(report.contains(folder.to_str().unwrap()), "{report}");
    }
}

#[test]
fn programs_build_and_run_with_conda_forges_clang() {
    if let Some(folder) = conda("clang") {
        programs_work_with(&folder, "");
    }
}

#[test]
fn programs_build_and_run_with_conda_forges_gcc_and_the_oldest_glibc() {
    if let Some(folder) = conda("gcc") {
        programs_work_with(&folder, "gcc");
    }
}

#[test]
fn lto_with_a_clang_newer_than_every_lld_says_which_to_install() {
    if let Some(folder) = conda("clang") {
        let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
        let mut command = sandbox.command("", "run a.ssp --lto thin");
        let ran = Ran::of(command.env("PATH", path_from(&folder)));
        assert!(
            ran.stdout == "hello\n" || ran.stderr.contains("install lld "),
            "{ran:?}"
        );
    }
}

#[test]
fn a_launcher_runs_with_the_path_that_it_was_found_to_work_with() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("bin/keep", "")]);
    sandbox.script("bin/hidden-cc", "exec cc \"$@\"");
    sandbox.script("bin/launcher", "exec hidden-cc \"$@\"");
    let mut command = sandbox.command("", "run a.ssp --tier full");
    command
        .env("PATH", path_from("bin".as_ref()))
        .env("CC", "launcher");
    assert_eq!(Ran::of(&mut command).ok().stdout, "hello\n");
}

#[test]
fn a_compilers_part_gets_the_library_path_that_it_needs_and_no_other_tool_does() {
    if !has_tool("gcc") {
        return;
    }
    let assembler = "int part(void); int execv(const char *, char **);
        int main(int n, char **words) { return part() + execv(\"/usr/bin/as\", words); }";
    let sandbox = Sandbox::with(&[
        ("a.ssp", HELLO),
        ("own/as.c", assembler),
        ("own/part.c", "int part(void) { return 0; }"),
    ]);
    let script = "cd own && cc -shared -fPIC part.c -o libpart.so && cc as.c -L. -lpart -o as";
    Ran::of(sandbox.program("sh").args(["-c", script])).ok();
    let run = |cc: &str, library_path: &str| {
        let mut command = sandbox.command("", "run a.ssp --tier full");
        command.env("CC", cc).env("LD_LIBRARY_PATH", library_path);
        let ran = sandbox
            .counted(command.env("PATH", path_from(&sandbox.path("own"))))
            .ok();
        assert_eq!(ran.stdout, "hello\n");
        ran.count("nodes.run")
    };
    run("gcc", "own");
    run("clang", "own");
    assert_eq!(run("clang", ""), 0);
}

#[test]
fn gcc_links_with_lld() {
    if has_tool("gcc") && has_tool("ld.lld") {
        let sandbox = Sandbox::with(&[]);
        let report = Ran::of(sandbox.command("", "doctor").env("CC", "gcc"))
            .ok()
            .stdout;
        assert!(report.contains("ld.lld\n"), "{report}");
    }
}

#[test]
fn an_lld_that_does_not_suit_the_compiler_is_passed_over_with_the_reason() {
    if !has_tool("gcc") || !has_tool("clang") {
        return;
    }
    let sandbox = Sandbox::with(&[("old/keep", "")]);
    sandbox.script("old/ld.lld", "[ \"$1\" = --version ] && echo 'LLD 3.9.1'");
    let clang = format!("clang '-B{}'", sandbox.path("old").display());
    for (cc, reason) in [
        ("gcc", "cannot link for this compiler"),
        (&clang, "is version 3, older than clang"),
    ] {
        let mut command = sandbox.command("", "doctor");
        command
            .env("PATH", path_from(&sandbox.path("old")))
            .env("CC", cc);
        let report = Ran::of(&mut command).ok().stdout;
        assert!(report.contains(reason), "{report}");
    }
}

#[test]
fn doctor_fails_if_a_program_does_not_link_or_does_not_run() {
    let sandbox = Sandbox::with(&[]);
    for (flags, cause) in [
        ("-lnowhere", "nowhere"),
        (
            "-Wl,--dynamic-linker=/nowhere",
            "cannot run a program that was just built",
        ),
    ] {
        let ran = Ran::of(sandbox.command("", "doctor").env("SSPUR_CFLAGS", flags)).fails(1, cause);
        assert!(ran.stdout.contains("does not build and run"), "{ran:?}");
    }
}

#[test]
fn a_disk_that_fills_during_the_link_is_named() {
    let sandbox = Sandbox::with(&[("disk/keep", "")]);
    let in_own_mounts = |script| {
        let words = ["-rm", "sh", "-c", script, env!("CARGO_BIN_EXE_sspur")];
        Ran::of(sandbox.program("unshare").args(words))
    };
    if !has_tool("unshare") || in_own_mounts("mount -t tmpfs tmpfs disk").code != Some(0) {
        return skip("a file system cannot be mounted here");
    }
    // The room that is left holds everything but the new program.
    let script = r#"mount -t tmpfs -o size=16m tmpfs disk && cd disk &&
        printf '[package]\nname = "app"\n' >sspur.toml &&
        echo 'fn main() -> Unit ! log = log("1")' >main.ssp && "$0" build || exit 2
        sed -i s/1/2/ main.ssp; cat /dev/zero >fill 2>/dev/null; truncate -s -200K fill
        exec "$0" build"#;
    let ran = in_own_mounts(script).fails(1, "No space left on device");
    assert!(!ran.stderr.contains("SIGBUS"), "{ran:?}");
}

/// Builds a program through `cc` twice, with `choose` giving the link a flag that picks its answer.
fn follows_flags(sandbox: &Sandbox, cc: &str, choose: impl Fn(&str)) {
    let source = "extern fn pick() -> I32 ! ffi as \"rand\"\nfn main() -> Unit ! log, ffi = log(\"{pick()}\")\n";
    sandbox.write("a.ssp", source);
    for answer in ["1", "2"] {
        sandbox.write("pick.c", format!("int rand(void) {{ return {answer}; }}"));
        let object = sandbox.path(&format!("{answer}.o"));
        Ran::of(
            sandbox
                .program("cc")
                .args(["-c", "pick.c", "-o"])
                .arg(&object),
        )
        .ok();
        choose(&object.display().to_string());
        for _ in 0..2 {
            let ran = Ran::of(sandbox.command("", "run a.ssp").env("CC", cc)).ok();
            assert_eq!(ran.stdout.trim(), answer);
        }
    }
}

#[test]
fn a_file_that_a_wrapper_reads_counts() {
    let sandbox = Sandbox::with(&[]);
    let body = format!(
        "exec cc \"$(cat '{}')\" \"$@\"",
        sandbox.path("flags").display()
    );
    let wrapper = sandbox.script("wrapper", &body).display().to_string();
    follows_flags(&sandbox, &wrapper, |object| sandbox.write("flags", object));
}

#[test]
fn a_file_that_clangs_configuration_includes_counts() {
    if has_tool("clang") {
        let sandbox = Sandbox::with(&[("own.cfg", "@more")]);
        let cc = format!("clang --config '{}'", sandbox.path("own.cfg").display());
        follows_flags(&sandbox, &cc, |object| {
            sandbox.write("more", format!("\"-Wl,{object}\""))
        });
    }
}

#[test]
fn a_specs_file_that_gcc_finds_by_itself_counts() {
    if has_tool("gcc") {
        let sandbox = Sandbox::with(&[("prefix/keep", "")]);
        let built_in = Ran::of(sandbox.program("gcc").arg("-dumpspecs"))
            .ok()
            .stdout;
        let cc = format!("gcc '-B{}/'", sandbox.path("prefix").display());
        sandbox.write("a.ssp", HELLO);
        Ran::of(sandbox.command("", "run a.ssp").env("CC", &cc)).ok();
        follows_flags(&sandbox, &cc, |object| {
            let object = object.replace(' ', "\\ ");
            sandbox.write(
                "prefix/specs",
                format!("{built_in}*endfile:\n+ {object}\n\n"),
            );
        });
    }
}
