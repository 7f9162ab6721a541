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

/// Marks the part to be traced with two calls of `getppid`.
const BUSY_HOST: &str = r#"
#include <unistd.h>
#include "one.h"

int main(void) {
  int64_t sum = 0;
  one_add(sum, 1, &sum, NULL);
  getppid();
  for (int i = 0; i < 41; i++) one_add(sum, 1, &sum, NULL);
  getppid();
  return sum;
}
"#;

#[test]
fn a_call_after_a_threads_first_makes_no_system_call() {
    if !has_tool("strace") {
        return;
    }
    let source = "pub fn add(a: Int, b: Int) -> Int\n= a + b\n";
    let sandbox = with_host(source, BUSY_HOST);
    Ran::of(sandbox.program("strace").args(["-o", "trace", "./host"])).fails(42, "");
    let trace = sandbox.text("trace");
    let mut calls = trace
        .lines()
        .skip_while(|call| !call.starts_with("getppid"));
    assert!(calls.nth(1).unwrap().starts_with("getppid"), "{trace}");
}

/// Two threads block every signal before their first call, and two after it.
const MASKING_HOST: &str = r#"
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include "one.h"

static void *churn(void *is_late) {
  sigset_t signals;
  int64_t made = 0;
  if (is_late) one_churn(1, &made, NULL);
  sigfillset(&signals);
  sigdelset(&signals, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  for (int i = 0; i < 20; i++) one_churn(50, &made, NULL);
  pthread_sigmask(SIG_BLOCK, NULL, &signals);
  return made == 50000 && sigismember(&signals, SIGURG) ? NULL : "wrong";
}

int main(void) {
  pthread_t threads[4];
  void *fault = NULL;
  alarm(600);
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, churn, i % 2 ? threads : NULL);
  for (int i = 0; i < 4 && !fault; i++) pthread_join(threads[i], &fault);
  return fault != NULL;
}
"#;

#[test]
fn threads_that_block_signals_are_collected_and_keep_their_masks() {
    let source = "pub fn churn(rounds: Int) -> Int\n\
                  = (0..rounds).map(_ => (0..1000).map(_.str).sort.len).sum\n";
    let sandbox = with_host(source, MASKING_HOST);
    Ran::of(&mut sandbox.program(sandbox.path("host"))).ok();
}

/// Two threads block every signal after their first call, and then never leave the library.
const DEAF_HOST: &str = r#"
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include "one.h"

static void *watch(void *count) {
  sigset_t signals;
  int64_t ignored;
  one_churn(1, &ignored, NULL);
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  one_watch((int64_t)count, &ignored, NULL);
  _exit(1);
}

int main(void) {
  pthread_t thread;
  int64_t made;
  alarm(600);
  pthread_create(&thread, NULL, watch, (void *)5000);
  pthread_create(&thread, NULL, watch, (void *)100000);
  usleep(50000);
  for (int i = 0; i < 20; i++) one_churn(50, &made, NULL);
  _exit(0);
}
"#;

#[test]
fn a_call_that_never_ends_with_signals_blocked_keeps_its_values_and_holds_up_no_collection() {
    let source = "pub fn churn(rounds: Int) -> Int\n\
                  = (0..rounds).map(_ => (0..1000).map(i => [-1, -i]).sort.len).sum\n\
                  pub fn watch(count: Int) -> Int ! div\n= do\n  \
                  pairs = (0..count).map(i => [i, i])\n  var at = 0\n  \
                  while pairs[at][0] == at\n    at := (at + 1) % count\n  at\n";
    let sandbox = with_host(source, DEAF_HOST);
    Ran::of(&mut sandbox.program(sandbox.path("host"))).ok();
}

/// Builds the library `one`, and the C program `host` around it.
fn with_host(library: &str, host: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("one.ssp", library), ("host.c", host)]);
    sandbox.sspur("build one.ssp --lib").ok();
    let link = [
        "host.c",
        "libone.a",
        "-lm",
        "-lpthread",
        "-ldl",
        "-o",
        "host",
    ];
    Ran::of(sandbox.program("cc").args(link)).ok();
    sandbox
}

#[test]
fn the_regex_engine_is_linked_only_where_a_pattern_is_compiled() {
    let host = "#include \"one.h\"\nint main(void) { int64_t n = 0; one_count(\"a1b22\", &n, 0); return n; }\n";
    let search = "match regex(\"[0-9]+\")\n  | ok(r) => r.find_all(s).len\n  | err(_) => 0";
    for (body, uses_engine) in [("s.split(\"b\").len", false), (search, true)] {
        let sandbox = with_host(&format!("pub fn count(s: Str) -> Int\n= {body}\n"), host);
        Ran::of(&mut sandbox.program(sandbox.path("host"))).fails(2, "");
        let has_engine = String::from_utf8_lossy(&sandbox.read("host")).contains("regex_automata");
        assert_eq!(has_engine, uses_engine);
    }
}
