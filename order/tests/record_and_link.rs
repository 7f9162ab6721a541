//! Records real C programs and links them again in the recorded order.

use sspur_order::{Error, List, record, unmatched};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const PROGRAM: &str = r#"
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int calls;
void f_never(void) { calls += 100; }
void f_handler(int signal) { calls++; }
void f_child(void) { _exit(5); }
void *f_thread(void *nothing) { __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST); return nothing; }
static void f_twice(void) { calls++; }
void f_first(void) { f_twice(); f_twice(); }
int main(int count, char **words) {
  if (count > 1) f_never();
  f_first();
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, f_thread, 0);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
  int status;
  if (fork() == 0) f_child();
  wait(&status);
  signal(SIGUSR1, f_handler);
  raise(SIGUSR1);
  return calls + WEXITSTATUS(status) + WEXITSTATUS(system("exit 30"));
}
"#;
const CALLED: [&str; 5] = ["f_first", "f_twice", "f_thread", "f_child", "f_handler"];

/// `None` if `cc` cannot link with these flags.
fn compile(flags: &[&str], script: &str) -> Option<TempDir> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("p.c"), PROGRAM).unwrap();
    std::fs::write(folder.path().join("order.ld"), script).unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(&folder)
        .args(["p.c", "-o", "p", "-pthread", "-ffunction-sections"])
        .args(flags);
    cc.output().unwrap().status.success().then_some(folder)
}

/// Adds a run to `list` and gives its exit code, or `None` where tracing is forbidden.
fn add_run(list: &mut List, folder: &TempDir, arguments: &[&str]) -> Option<i32> {
    let recording = match record(Command::new(folder.path().join("p")).args(arguments)) {
        Err(error @ Error::Forbidden(_)) => {
            sspur_skip::skip(&error.to_string());
            return None;
        }
        recording => recording.unwrap(),
    };
    for function in recording.functions {
        list.add(function);
    }
    Some(recording.status.code().unwrap())
}

fn ours<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.filter(|name| name.starts_with("f_")).collect()
}

fn names(list: &List) -> Vec<&str> {
    ours(list.functions().iter().map(|function| &*function.name))
}

#[test]
fn first_calls_are_recorded_across_threads_forks_and_signals_without_changing_the_run() {
    for flags in [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]] {
        let (folder, mut list) = (compile(&flags, "").unwrap(), List::default());
        let Some(code) = add_run(&mut list, &folder, &[]) else {
            return;
        };
        assert_eq!((code, names(&list)), (42, CALLED.to_vec()));
        assert_eq!(add_run(&mut list, &folder, &["more"]), Some(142));
        assert_eq!(names(&list), [&CALLED[..], &["f_never"]].concat());
    }
}

#[test]
fn both_linkers_put_listed_functions_first_and_ignore_unknown_names() {
    let text = format!(
        "# sspur order list, version 1\nf_gone\n{}\n",
        CALLED.join("\n")
    );
    let list = List::parse(&text, Path::new("list")).unwrap();
    for linker in ["-fuse-ld=bfd", "-fuse-ld=lld"] {
        if compile(&[linker], "").is_none() {
            sspur_skip::skip(&format!("cc cannot link with {linker}"));
            continue;
        }
        let folder = compile(&[linker, "-Wl,-T,order.ld"], &list.linker_script()).unwrap();
        let program = folder.path().join("p");
        let symbols = String::from_utf8(
            Command::new("nm")
                .arg("-n")
                .arg(&program)
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap();
        assert_eq!(
            ours(symbols.split_whitespace()),
            [&CALLED[..], &["f_never"]].concat()
        );
        let first = symbols.lines().find(|line| line.ends_with(CALLED[0]));
        assert!(first.unwrap().contains("000 "), "{first:?} starts no page");
        assert_eq!(Command::new(&program).status().unwrap().code(), Some(42));
        assert_eq!(unmatched(&list, &program).unwrap(), [&list.functions()[0]]);
    }
}

#[test]
fn a_pattern_written_by_hand_matches_as_it_does_for_the_linker() {
    let text = "# sspur order list, version 1\nf_t*\nf_ch?ld\nf_z*\n";
    let list = List::parse(text, Path::new("list")).unwrap();
    let program = compile(&[], "").unwrap();
    let missing = unmatched(&list, &program.path().join("p")).unwrap();
    assert_eq!(missing, [&list.functions()[2]]);
}

#[test]
fn a_stripped_or_missing_program_is_named() {
    let folder = compile(&["-s"], "").unwrap();
    let failure = |name| {
        record(&mut Command::new(folder.path().join(name)))
            .err()
            .unwrap()
    };
    assert!(matches!(
        failure("p"),
        Error::Stripped(_) | Error::Forbidden(_)
    ));
    assert!(matches!(
        failure("absent"),
        Error::Start(..) | Error::Forbidden(_)
    ));
}
