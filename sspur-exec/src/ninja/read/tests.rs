//! What the readers accept, what they refuse, and that no text makes them panic.

use std::path::Path;

use super::lexer::Lexer;
use super::{build_file, dyndep};
use crate::ninja::error::Error;
use crate::ninja::manifest::{Manifest, StepId};
use crate::ninja::variables::Variable;

const SAMPLE: &str = "\
# comment
flags = -a $
    -b
pool one
  depth = 1
rule cc
  command = cc $flags ${extra} $in -o $out @$rspfile
  # comment
  rspfile = $out.rsp
  rspfile_content = $in_newline
build a$ b.o | a.map: cc $dir/a$:b.c it's.c | a.h || dd |@ lint
  dir = src
  extra = $flags $$HOME
  dyndep = dd
  pool = one
default a$ b.o
";

const DYNDEP: &str =
    "ninja_dyndep_version = 1\nbuild a$ b.o | a.mod: dyndep | b.mod\n  restat = 1\n";

fn parse(text: impl AsRef<[u8]>) -> Result<Manifest, Error> {
    build_file::parse(Path::new("build.ninja"), text.as_ref())
}

fn apply(manifest: &mut Manifest, text: &[u8]) -> Result<(), Error> {
    dyndep::apply(manifest, &[StepId(0)], Lexer::new(Path::new("dd"), text))
}

fn command(text: &str) -> Result<String, Error> {
    let manifest = parse(text)?;
    let command = manifest.value(&manifest.steps[0], Variable::COMMAND)?;
    Ok(String::from_utf8(command).unwrap())
}

#[test]
fn a_command_is_expanded_and_quoted_however_the_file_was_saved() {
    let expected = r"cc -a -b -a -b $HOME 'src/a:b.c' 'it'\''s.c' -o 'a b.o' @'a b.o'.rsp";
    assert_eq!(command(SAMPLE).unwrap(), expected);
    let saved = format!("\u{feff}{}", SAMPLE.trim_end().replace('\n', "\r\n"));
    assert_eq!(command(&saved).unwrap(), expected);
}

#[test]
fn a_syntax_error_gives_file_line_and_column() {
    for (text, expected) in [
        ("a = 1\nbuild é: nope", "2:10: unknown build rule 'nope'"),
        ("a = 100$%\n", "1:8: bad $-escape"),
        ("a = ${b\n", "1:8: expected '}'"),
        ("build a\n", "1:8: expected ':'"),
        ("build : phony\n", "1:7: expected a path"),
        ("build $none: phony\n", "1:7: empty path"),
        ("build a: phony\nbuild ./a: phony", "2:7: multiple rules"),
        ("build a: phony\n  pool = p\n", "1:1: unknown pool name 'p'"),
        ("build a: phony\n  dyndep = d\n", "1:1: dyndep 'd' is not"),
        ("rule r\n\tcommand = x\n", "1:6: rule 'r' has no 'command"),
        ("rule r\n  colour = x\n", "2:3: unexpected variable"),
        ("rule phony\n  command = x\n", "1:6: duplicate rule"),
        ("pool p\n  depth = -1\n", "2:11: invalid pool depth"),
        ("a = 1\n  b = 2\n", "2:3: unexpected indent"),
        ("default a\n", "1:9: unknown target 'a'"),
        ("include no/such\n", "1:9: cannot include 'no/such'"),
        ("ninja_required_version = 1.99\n", "1:26: needs Ninja 1.99"),
    ] {
        let message = parse(text).err().expect(text).to_string();
        let expected = format!("build.ninja:{expected}");
        assert!(message.starts_with(&expected), "{text:?} gave {message}");
    }
}

#[test]
fn runaway_expansion_is_refused() {
    let cyclic = "rule r\n  command = $description\n  description = $command\nbuild a: r\n";
    let message = command(cyclic).unwrap_err().to_string();
    assert_eq!(message, "in rule 'r', 'command' refers to itself");
    let doubling = format!("a = x\n{}", "a = $a$a\n".repeat(60));
    let message = command(&doubling).unwrap_err().to_string();
    assert_eq!(message, "build.ninja:28:5: value is longer than 64 MiB");
}

#[test]
fn a_dyndep_file_adds_implicit_files_and_must_cover_its_steps() {
    let mut manifest = parse(SAMPLE).unwrap();
    let message = apply(&mut manifest, b"ninja_dyndep_version = 1\n").unwrap_err();
    assert!(message.to_string().contains("'a b.o' is not mentioned"));

    apply(&mut manifest, DYNDEP.as_bytes()).unwrap();
    let step = &manifest.steps[0];
    let names = |ids: &[_]| Vec::from_iter(ids.iter().map(|&id| manifest.files.name(id)));
    assert_eq!(names(step.outputs()), ["a b.o", "a.map", "a.mod"]);
    assert_eq!(names(step.explicit_inputs()), ["src/a:b.c", "it's.c"]);
    assert_eq!(names(step.implicit_inputs()), ["a.h", "b.mod"]);
    assert_eq!(names(step.order_only_inputs()), ["dd"]);
    assert_eq!(names(step.validations()), ["lint"]);
    assert!(step.dynamic_restat);
}

fn mutated(text: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    const BYTES: &[u8] = b"$$$  ::||@={}#./\n\n\r\t\0\xFFa";
    let mut text = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..=text.len());
        let end = text.len().min(at + random.usize(..12));
        match random.u8(..8) {
            0 => text.truncate(at),
            1 | 2 => drop(text.drain(at..end)),
            3 => text.extend_from_within(at..),
            _ => text.insert(at, BYTES[random.usize(..BYTES.len())]),
        }
    }
    text
}

#[test]
fn damaged_files_are_read_or_refused_with_a_position() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut outcomes = [0, 0];
    for _ in 0..5000 {
        let build = parse(mutated(SAMPLE, &mut random)).and_then(|manifest| {
            let mut steps = manifest.steps.iter();
            steps.try_for_each(|step| manifest.value(step, Variable::COMMAND).map(drop))
        });
        let dyndep = apply(&mut parse(SAMPLE).unwrap(), &mutated(DYNDEP, &mut random));
        for result in [build, dyndep] {
            assert!(matches!(result, Ok(()) | Err(Error::Syntax { .. })));
            outcomes[usize::from(result.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}
