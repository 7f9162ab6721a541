//! The C files that a manifest lists under `[c]`.

use crate::sandbox::{Ran, Sandbox, has_tool};

const SECTION: &str = r#"[c]
sources = ["c/scale.c"]
include = ["my headers"]
defines = ["TEXT=\"a $b; `c` -O0\"", "PLAIN"]"#;
const FILES: &[(&str, &str)] = &[
    ("scale/my headers/factor.h", "#define FACTOR 10\n"),
    (
        "scale/c/scale.c",
        "#include <math.h>\n#include <factor.h>\nlong scaled(long n) { return lround(cbrt(n)) * FACTOR * PLAIN + sizeof TEXT; }\n",
    ),
];
const LIBRARY: &str = "extern fn scaled(n: Int) -> Int ! ffi\npub fn of(n: Int) -> Int ! ffi = scaled(n)\ntest scales = of(8) == 34\n";

fn project(sandbox: Sandbox) -> Sandbox {
    sandbox.package("scale", "scale", SECTION, LIBRARY);
    let main = "fn main() -> Unit ! log, ffi\n= log(\"{scale.of(8)}\")\n";
    sandbox.package("app", "app", "scale = '../scale'", main);
    sandbox
}

#[test]
fn c_is_compiled_for_tests_and_dependents_and_again_when_a_header_changes() {
    for sandbox in Sandbox::each_generator(FILES).map(project) {
        sandbox.sspur_in("scale", "test").ok();
        assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "34\n");
        assert_eq!(sandbox.stats("app", "run").count("shortcuts.taken"), 1);
        sandbox.edit("scale/my headers/factor.h", "10", "20");
        let ran = sandbox.stats("app", "run");
        assert_eq!(
            (ran.count("nodes.run.cc"), ran.objects(), &*ran.stdout),
            (1, 0, "54\n")
        );
        sandbox.sspur_in("app", "build -o out --depfile out.d").ok();
        assert!(sandbox.text("app/out.d").contains("factor.h"));
    }
}

#[test]
fn a_library_holds_the_c_and_an_export_follows_its_headers() {
    let sandbox = project(Sandbox::with(FILES));
    sandbox.sspur_in("scale", "build --lib").ok();
    sandbox.write("user.c", "#include \"scale/scale.h\"\nint main(void) { int64_t n; return scale_of(8, &n, 0) ? 1 : n; }\n");
    Ran::of(
        sandbox
            .program("cc")
            .args(["user.c", "scale/libscale.a", "-lm", "-o", "user"]),
    )
    .ok();
    assert_eq!(
        Ran::of(&mut sandbox.program(sandbox.path("user"))).code,
        Some(34)
    );

    for (format, tool, file, factor, expected) in [
        ("ninja", "ninja", "build.ninja", "30", "74\n"),
        ("make", "make", "Makefile", "40", "94\n"),
    ] {
        if !has_tool(tool) {
            continue;
        }
        sandbox
            .sspur_in("app", &format!("graph export --format {format} -o {file}"))
            .ok();
        let make = || Ran::of(sandbox.program(tool).current_dir(sandbox.path("app"))).ok();
        make();
        sandbox.write(
            "scale/my headers/factor.h",
            format!("#define FACTOR {factor}\n"),
        );
        make();
        let folders = sandbox.path("app/.sspur-build").read_dir().unwrap();
        let programs = folders.map(|it| it.unwrap().path().join(".sspur-build/bin/app"));
        let mut programs = programs.filter(|it| it.exists());
        assert!(
            programs.any(|it| Ran::of(&mut sandbox.program(it)).stdout == expected),
            "{tool}"
        );
    }
}

#[test]
fn paths_stay_inside_the_package_and_defines_are_only_defines() {
    let sandbox = project(Sandbox::with(FILES));
    sandbox.write("outside.c", "");
    std::os::unix::fs::symlink("..", sandbox.path("scale/link")).unwrap();
    for (line, message) in [
        ("sources = ['../outside.c']", "stays inside the package"),
        ("sources = ['link/outside.c']", "stays inside the package"),
        ("include = ['link']", "stays inside the package"),
        ("include = ['/']", "stays inside the package"),
        ("sources = ['absent.c']", "cannot be opened"),
        ("sources = ['lib.ssp']", "is not a .c file"),
        ("sources = 'c/scale.c'", "must be a list of strings"),
        ("defines = ['-fplugin=x']", "must be NAME or NAME=VALUE"),
        (
            "defines = [\"A=1\\n#include <x>\"]",
            "must be NAME or NAME=VALUE",
        ),
        (
            "flags = ['-O0']\nsources = ['c/scale.c']",
            "unknown key 'flags' is ignored",
        ),
    ] {
        sandbox.package("scale", "scale", &format!("[c]\n{line}"), LIBRARY);
        sandbox.sspur_in("scale", "build").fails(1, message);
    }
}

#[test]
fn a_header_that_appears_earlier_on_the_path_is_used() {
    let sandbox = project(Sandbox::with(FILES));
    sandbox.write("scale/first/other.h", "");
    sandbox.edit("scale/sspur.toml", "include = [", "include = [\"first\", ");
    assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "34\n");
    assert_eq!(sandbox.stats("app", "run").count("shortcuts.taken"), 1);
    sandbox.write("scale/first/factor.h", "#define FACTOR 20\n");
    assert_eq!(sandbox.sspur_in("app", "run").ok().stdout, "54\n");
}
