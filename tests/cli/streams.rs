//! What a running program reads from its surroundings and writes to them.

use std::fs::File;

use crate::sandbox::{Ran, Sandbox};

fn run(source: &str, input: &[u8], variables: &[(&str, &str)]) -> Ran {
    let sandbox = Sandbox::with(&[("program.ssp", source)]);
    sandbox.write("input", input);
    let mut command = sandbox.command("", "run program.ssp");
    command.stdin(File::open(sandbox.path("input")).unwrap());
    Ran::of(command.envs(variables.iter().copied()))
}

const ECHO: &str = r#"fn main() -> Unit ! log, io, proc
= do
  log("{read_line()} {read_line()} {read_lines()} {read_line()}")
  eprint("done")
  exit(3)
"#;

#[test]
fn lines_of_input_lose_their_endings_and_exit_loses_no_output() {
    let ran = run(ECHO, b"a\r\nb\n\nlast\r", &[]);
    assert_eq!(
        ran.stdout,
        "some(\"a\") some(\"b\") [\"\", \"last\"] none\n"
    );
    ran.fails(3, "done\n");
}

#[test]
fn input_that_is_not_utf8_traps() {
    run(ECHO, b"a\n\xff\n", &[]).fails(1, "runtime error: stdin is not valid UTF-8");
}

#[test]
fn the_log_can_be_filtered_and_written_as_json() {
    let source = r#"fn main() -> Unit ! log
= do
  log.debug("hidden")
  log("say \"hi\"")
  log.warn("\{\"disk\":\n1}")
  log.error("\{\"level\":1}")
"#;
    let ran = run(
        source,
        b"",
        &[("SSPUR_LOG", "json"), ("SSPUR_LOG_LEVEL", "INFO")],
    )
    .ok();
    let stamp = r#"{"ts":"2031-07-04T09:05:00.000Z","#;
    assert!(ran.stdout.lines().all(|line| line.starts_with(&stamp[..9])));
    let unstamped: Vec<_> = ran
        .stdout
        .lines()
        .map(|line| &line[stamp.len()..])
        .collect();
    let expected = [
        r#""level":"info","msg":"say \"hi\""}"#,
        r#""level":"warn","disk": 1}"#,
        r#""level":"error","msg":"{\"level\":1}"}"#,
    ];
    assert_eq!(unstamped, expected);
}
