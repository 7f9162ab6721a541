//! The symbols of externs are found at build time, through the libraries that libraries need.

use crate::sandbox::{Ran, Sandbox};

fn library(sandbox: &Sandbox, name: &str, value: i32, needs: &[&str]) {
    sandbox.write(
        "libs/x.c",
        format!("long in_{name}(void) {{ return {value}; }}"),
    );
    let output = format!("libs/lib{name}.so");
    let needs = needs.iter().map(|name| format!("-l{name}"));
    Ran::of(
        sandbox
            .program("cc")
            .args([
                "-shared",
                "-fPIC",
                "-nostdlib",
                "libs/x.c",
                "-o",
                &output,
                "-Llibs",
                "-Wl,--no-as-needed",
            ])
            .args(needs),
    )
    .ok();
}

fn layers() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    for (name, needs) in [
        ("pd", &[][..]),
        ("pc", &["pd"]),
        ("pb", &["pc"]),
        ("pa", &["pb", "pc"]),
    ] {
        library(&sandbox, name, 4, needs);
    }
    sandbox
}

fn calling(symbol: &str, from: &str) -> String {
    format!(
        "extern fn {symbol}() -> Int ! ffi from \"{from}\"\n\nfn main() -> Unit ! log, ffi\n= log(\"{{{symbol}()}}\")\n"
    )
}

#[test]
fn a_symbol_is_found_deep_in_a_closure_whose_libraries_enter_the_key() {
    let sandbox = layers();
    sandbox.write("a.ssp", calling("in_pd", "pa"));
    assert_eq!(sandbox.sspur("run -L libs a.ssp").ok().stdout, "4\n");
    library(&sandbox, "pd", 5, &[]);
    let again = sandbox.stats("", "run -L libs a.ssp");
    assert_eq!((&*again.stdout, again.count("nodes.run")), ("5\n", 1));
    sandbox.write("a.ssp", calling("in_pb", "libs/libpa.so"));
    assert_eq!(sandbox.sspur_in("libs", "run ../a.ssp").ok().stdout, "4\n");
}

#[test]
fn a_miss_reads_each_library_once_names_them_and_is_not_remembered() {
    let sandbox = layers();
    sandbox.write("a.ssp", calling("in_pe", "pa"));
    let missed = sandbox.counted(&mut sandbox.command("", "run -L libs a.ssp"));
    let missed = missed.fails(
        1,
        "a.ssp:1:1 E_EXTERN symbol in_pe not found in libpa.so, libpb.so, libpc.so, libpd.so\n",
    );
    assert_eq!(missed.count("libraries.read"), 4);
    sandbox
        .sspur("run a.ssp")
        .fails(1, "a.ssp:1:1 E_EXTERN cannot load library pa\n");
    library(&sandbox, "pe", 6, &[]);
    library(&sandbox, "pd", 4, &["pe"]);
    assert_eq!(sandbox.sspur("run -L libs a.ssp").ok().stdout, "6\n");
}

#[test]
fn the_systems_linker_scripts_are_followed_and_an_unused_extern_needs_nothing() {
    let source = "\
extern fn cbrt(x: F64) -> F64 ! ffi from \"m\"
extern fn labs(x: Int) -> Int ! ffi
extern fn absent() -> Int ! ffi from \"nowhere\"

fn main() -> Unit ! log, ffi
= log(\"{cbrt(8.0)} {labs(-3)}\")
";
    assert_eq!(
        Sandbox::with(&[("a.ssp", source)])
            .sspur("run a.ssp")
            .ok()
            .stdout,
        "2.0 3\n"
    );
}

#[test]
fn the_objects_behind_a_thin_archive_are_inputs() {
    let sandbox = Sandbox::with(&[("a.ssp", &calling("value", "thin")), ("libs/keep", "")]);
    for value in ["1", "2"] {
        sandbox.write("x.c", format!("long value(void) {{ return {value}; }}"));
        let script = "cc -c x.c && { test -e libs/libthin.a || ar rcT libs/libthin.a x.o; }";
        Ran::of(sandbox.program("sh").args(["-c", script])).ok();
        assert_eq!(sandbox.sspur("run -L libs a.ssp").ok().stdout.trim(), value);
    }
}

/// Shared libraries in `libs`, each from its name and C source.
fn from_sources(sources: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    for (name, source) in sources {
        sandbox.write("libs/x.c", source);
        let output = format!("libs/lib{name}.so");
        Ran::of(
            sandbox
                .program("cc")
                .args(["-shared", "-fPIC", "-w", "libs/x.c", "-o", &output]),
        )
        .ok();
    }
    sandbox
}

/// A program that prints what `a()` and `b(-7)` give, from the rest of each one's declaration.
fn calling_both(a: &str, b: &str) -> String {
    format!(
        "extern fn a() -> Int ! ffi {a}\nextern fn b(n: Int) -> Int ! ffi {b}\n\nfn main() -> Unit ! log, ffi\n= log(\"{{a()}} {{b(-7)}}\")\n"
    )
}

#[test]
fn each_extern_gets_its_symbol_from_its_own_library_or_is_refused() {
    let sandbox = from_sources(&[
        (
            "one",
            "long version(void) { return 1; } long only(void) { return 3; } long labs(long n) { return 0; }",
        ),
        ("two", "long version(void) { return 2; }"),
    ]);
    let run = |a, b| {
        sandbox.write("a.ssp", calling_both(a, b));
        sandbox.sspur("run -L libs a.ssp")
    };
    let (only, version) = ("from \"one\" as \"only\"", "from \"two\" as \"version\"");
    assert_eq!(run(only, version).ok().stdout, "3 2\n");
    assert_eq!(run(only, "as \"labs\"").ok().stdout, "3 7\n");
    run("from \"one\" as \"version\"", version)
        .fails(1, "a.ssp:2:1 E_EXTERN symbol version would come from ");
}

#[test]
fn a_symbol_that_two_parts_of_the_c_library_define_is_no_conflict() {
    let source = "\
extern fn ldexp(x: F64, power: I32) -> F64 ! ffi
extern fn copysign(x: F64, sign: F64) -> F64 ! ffi from \"m\"

fn main() -> Unit ! log, ffi
= log(\"{copysign(ldexp(1.0, 3), -1.0)}\")
";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    assert_eq!(sandbox.sspur("run a.ssp").ok().stdout, "-8.0\n");
}

#[test]
fn a_file_that_is_no_library_is_said_to_be_none() {
    let sandbox = Sandbox::with(&[
        ("a.ssp", &calling("twice", "./twice.c")),
        ("twice.c", "long twice(void) { return 2; }"),
    ]);
    sandbox
        .sspur("run a.ssp")
        .fails(1, "cannot load library ./twice.c: it is not a library");
}

#[test]
fn a_library_in_usr_local_lib_is_found_by_the_link_and_by_the_program() {
    let sandbox = from_sources(&[("byhand", "long value(void) { return 8; }")]);
    // A root of the test's own, which is the machine's but for /usr/local.
    let script = "mkdir -p root/usr/local && mv libs root/usr/local/lib &&
        for folder in lib lib64 usr/lib usr/lib64; do ln -s /$folder root/$folder; done";
    Ran::of(sandbox.program("sh").args(["-c", script])).ok();
    sandbox.write("a.ssp", calling("value", "byhand"));
    let flags = format!("'--sysroot={}'", sandbox.path("root").display());
    let ran = Ran::of(sandbox.command("", "run a.ssp").env("SSPUR_CFLAGS", flags));
    assert_eq!(ran.ok().stdout, "8\n");
}
