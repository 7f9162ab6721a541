//! A program links an optional part of the runtime only if it reaches it.

use crate::sandbox::{HELLO, Ran, Sandbox, has_tool};

const SOURCE: &str = r#"
pub fn count() -> Int ! db
= catch db.one[Int](db.open(":memory:"), "select 6 * 7")
  | _ => 0

fn refused() -> Bool ! net
= http.get("no url").is_err

fn main() -> Unit ! log
= log("plain")

test reaches_both = count() == 42 and refused()
"#;

fn parts(sandbox: &Sandbox, file: &str) -> [bool; 2] {
    let bytes = sandbox.read(file);
    let text = String::from_utf8_lossy(&bytes);
    ["SQLite format 3", "gzip, deflate"].map(|mark| text.contains(mark))
}

#[test]
fn a_part_is_in_the_graph_and_the_program_only_if_it_is_reached() {
    for sandbox in Sandbox::each_generator(&[("main.ssp", SOURCE)]) {
        let named_parts = || {
            sandbox.sspur("build main.ssp -o program").ok();
            sandbox.sspur("graph emit main.ssp -o graph.json").ok();
            let graph = sandbox.text("graph.json");
            ["runtime-db.o", "runtime-http.o"].map(|name| graph.contains(name))
        };
        assert_eq!(
            [named_parts(), parts(&sandbox, "program")],
            [[false, false]; 2]
        );
        assert_eq!(
            sandbox.sspur("test main.ssp").ok().stdout,
            "1 passed, 0 failed\n"
        );
        sandbox.edit(
            "main.ssp",
            "! log\n= log(\"plain\")",
            "! log, db\n= log(count().str)",
        );
        assert_eq!(
            [named_parts(), parts(&sandbox, "program")],
            [[true, false]; 2]
        );
        assert_eq!(
            Ran::of(&mut sandbox.program(sandbox.path("program")))
                .ok()
                .stdout,
            "42\n"
        );
    }
}

#[test]
fn a_library_holds_its_parts_and_links_statically_or_as_a_shared_object() {
    let host =
        "#include \"main.h\"\nint main(void) { int64_t n = 0; main_count(&n, 0); return n; }\n";
    let sandbox = Sandbox::with(&[("main.ssp", SOURCE), ("host.c", host)]);
    sandbox.sspur("build main.ssp --lib").ok();
    assert_eq!(parts(&sandbox, "libmain.a"), [true, false]);
    let cc = |words: &str| {
        Ran::of(
            sandbox
                .program("cc")
                .args(words.split(' '))
                .args(["-lm", "-lpthread", "-ldl"]),
        )
        .ok()
    };
    cc("-shared -fPIC -Wl,-z,defs host.c libmain.a -o libshared.so");
    for words in ["-static host.c libmain.a -o host", "./libshared.so -o host"] {
        cc(words);
        Ran::of(&mut sandbox.program(sandbox.path("host"))).fails(42, "");
    }
}

#[test]
fn a_plain_clang_is_not_started_just_to_start_the_linker() {
    if !has_tool("clang") {
        return;
    }
    let sandbox = Sandbox::with(&[("main.ssp", HELLO)]);
    let wrapper = sandbox.script("clang", "exec clang \"$@\"");
    for (compiler, is_wrapped) in [
        ("clang".into(), false),
        (format!("'{}'", wrapper.display()), true),
    ] {
        Ran::of(
            sandbox
                .command("", "graph emit main.ssp -o graph.json")
                .env("CC", compiler),
        )
        .ok();
        assert_eq!(
            sandbox.text("graph.json").contains("-Wl,--gc-sections"),
            is_wrapped
        );
    }
}
