//! `sspur build --lib`, and calls of its libraries from C and from Rust.

use crate::sandbox::{Ran, Sandbox, has_tool};

const SHAPES: &str = r#"
use common.{label}

pub type Bad = Negative{side: F64} | Flat

pub fn area(w: F64, h: F64) -> F64 ! fail[Bad]
= if w < 0.0 then raise Negative{side: w} else w * h

pub fn share(total: Int, int: Int) -> Int
  pre total >= 0
= total / int

pub fn greet(name: Str, loud: Bool) -> Str
= if loud then "{label()} {name.upper}" else name + "\u{0}"

pub fn depth(n: Int) -> Int
= if n == 0 then 0 else depth(n - 1) + 1

pub fn churn(rounds: Int) -> Int
= do
  kept = (0..1000).map(_.str)
  made = (0..rounds).map(round => (0..1000).map(_.str).len).sum
  made + kept.map(_.to_int.get).sum

pub type Corner = Int where _ >= 0 and _ < 3

pub fn angle(corner: Corner) -> Int
= [30, 60, 90][corner]

pub fn sides() -> List[Int]
= [3, 4]
"#;

const WORDS: &str = r#"
use common.{label}

pub fn say() -> Unit ! log
= log(label())

pub fn churn(rounds: Int) -> Int
= (0..rounds).map(round => (0..1000).map(_.str).len).sum
"#;

const HOST: &str = r#"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include "shapes.h"
#include "words.h"

static char *message;

static void report(sspur_status status) {
  printf("%d %s\n", (int)status, message ? message : "-");
  free(message);
}

static void *churn(void *total) {
  for (int i = 0; i < 10; i++) {
    int64_t a = 0, b = 0;
    shapes_churn(50, &a, NULL);
    words_churn(50, &b, NULL);
    *(int64_t *)total += a + b;
  }
  return NULL;
}

int main(void) {
  double area; int64_t number; char *text;
  report(shapes_area(1.5, 2.0, &area, &message));
  report(shapes_area(-1.0, 2.0, &area, &message));
  report(shapes_share(1, 0, &number, &message));
  report(shapes_share(-1, 1, NULL, &message));
  report(shapes_angle(400000000000, &number, &message));
  report(shapes_greet("é", true, &text, &message));
  report(shapes_greet("a", false, &text, &message));
  report(shapes_greet("\xff", true, &text, &message));
  report(shapes_greet(NULL, true, &text, &message));
  report(shapes_depth(2000000, &number, &message));
  report(shapes_depth(900000, &number, &message));
  report(words_say(&message));
  printf("%g %ld %s\n", area, (long)number, text);

  pthread_t threads[3];
  int64_t totals[3] = {0};
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, churn, &totals[i]);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  printf("%ld\n", (long)(totals[0] + totals[1] + totals[2]));
}
"#;

const HOST_OUTPUT: &str = "\
0 -
1 Negative{side: -1.0}
2 division by zero
2 contract violated: pre total >= 0 in share (total = -1)
2 contract violated: type Corner in parameter 'corner' of angle where _ >= 0 and _ < 3 (value = 400000000000)
0 -
2 ffi: result of greet contains a NUL byte
2 ffi: argument name of greet is not valid UTF-8
2 ffi: argument name of greet is a null string
2 stack overflow in depth
0 -
second
0 -
3 900000 first É
17985000
";

const RUST_HOST: &str = r#"
unsafe extern "C" {
    safe fn shapes_share(total: i64, parts: i64, result: &mut i64, message: usize) -> i32;
}

fn main() {
    let mut share = 0;
    let statuses = [shapes_share(6, 0, &mut share, 0), shapes_share(6, 2, &mut share, 0)];
    let unwinds = std::panic::catch_unwind(|| panic!()).is_err();
    println!("{statuses:?} {share} {unwinds}");
}
"#;

#[test]
fn two_libraries_with_different_copies_of_a_package_serve_one_program() {
    for sandbox in Sandbox::each_generator(&[("host.c", HOST), ("host.rs", RUST_HOST)]) {
        for (name, source, label) in [("shapes", SHAPES, "first"), ("words", WORDS, "second")] {
            sandbox.package(
                label,
                "common",
                "",
                &format!("pub fn label() -> Str\n= \"{label}\"\n"),
            );
            sandbox.package(
                name,
                name,
                &format!("common = {{ path = \"../{label}\" }}"),
                source,
            );
            sandbox.sspur_in(name, "build --lib -o ../out/").ok();
        }
        assert!(
            sandbox
                .text("out/shapes.h")
                .contains("sides is left out: its result")
        );

        let flags = "-Wall -Werror host.c -Iout -Lout -lshapes -lwords -lm -lpthread -o host";
        Ran::of(sandbox.program("cc").args(flags.split(' '))).ok();
        assert_eq!(
            Ran::of(&mut sandbox.program(sandbox.path("host")))
                .ok()
                .stdout,
            HOST_OUTPUT
        );

        // The same host as a shared library, which must need no text relocations.
        let script = "cc -shared -fPIC -Wl,-z,text host.c -Iout -Lout -lshapes -lwords -lm -lpthread -o libhost.so &&
            cc -L. -lhost -o host && LD_LIBRARY_PATH=. ./host";
        assert_eq!(
            Ran::of(sandbox.program("sh").args(["-c", script]))
                .ok()
                .stdout,
            HOST_OUTPUT
        );

        Ran::of(
            sandbox
                .program("rustc")
                .args("--edition=2024 host.rs -Lout -lstatic=shapes".split(' ')),
        )
        .ok();
        assert_eq!(
            Ran::of(&mut sandbox.program(sandbox.path("host")))
                .ok()
                .stdout,
            "[2, 0] 3 true\n"
        );
    }
}

#[test]
fn pkg_config_gives_the_flags_for_a_library_and_its_externs() {
    if !has_tool("pkg-config") {
        return;
    }
    let source =
        "extern fn seven() -> Int ! ffi from \"seven\"\n\npub fn lucky() -> Int ! ffi\n= seven()\n";
    let host =
        "#include <my_lib.h>\nint main(void) { int64_t n = 0; my_lib_lucky(&n, 0); return n; }\n";
    let sandbox = Sandbox::with(&[
        ("my-lib.ssp", source),
        ("host.c", host),
        ("c #1/seven.c", "long seven(void) { return 7; }\n"),
    ]);
    Ran::of(sandbox.program("cc").args([
        "-shared",
        "-fPIC",
        "c #1/seven.c",
        "-o",
        "c #1/libseven.so",
    ]))
    .ok();
    Ran::of(
        sandbox
            .command("", "build my-lib.ssp --lib -o out/")
            .args(["-L", "c #1"]),
    )
    .ok();

    let script = "eval \"cc host.c $(pkg-config --cflags --libs out/my_lib.pc) -o host\" && ./host";
    Ran::of(sandbox.program("sh").args(["-c", script])).fails(7, "");
}

#[test]
fn an_edited_body_changes_the_archive_and_leaves_the_header_untouched() {
    for sandbox in Sandbox::each_generator(&[("one.ssp", "pub fn get() -> Int\n= 1\n")]) {
        sandbox.sspur("build one.ssp --lib --depfile one.d").ok();
        assert!(sandbox.text("one.d").starts_with("libone.a:"));
        let header_time = || {
            sandbox
                .path("one.h")
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        };
        let (archive, before) = (sandbox.read("libone.a"), header_time());

        sandbox.edit("one.ssp", "= 1", "= 2");
        sandbox.sspur("build one.ssp --lib").ok();
        assert!(sandbox.read("libone.a") != archive && header_time() == before);

        std::fs::remove_file(sandbox.path("one.h")).unwrap();
        assert_eq!(
            sandbox.stats("", "build one.ssp --lib").count("nodes.run"),
            0
        );
        assert!(
            sandbox
                .text("one.h")
                .contains("sspur_status one_get(int64_t *result, char **message);")
        );
    }
}

#[test]
fn a_library_is_refused_if_it_would_be_empty_or_replace_a_file_of_the_users() {
    let sandbox = Sandbox::with(&[
        ("none.ssp", "pub fn same[T](x: T) -> T\n= x\n"),
        ("one.ssp", "pub fn get() -> Int\n= 1\n"),
        ("one.h", "int mine;\n"),
    ]);
    sandbox
        .sspur("build none.ssp --lib")
        .fails(1, "same is left out: it is generic");
    sandbox
        .sspur("build one.ssp --lib")
        .fails(2, "one.h is in the way");
    assert_eq!(sandbox.text("one.h"), "int mine;\n");
}
