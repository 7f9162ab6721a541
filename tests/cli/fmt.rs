//! `sspur fmt`: the command, the public programs and random ones. The layout rules have their tests
//! in the formatter's crate.

use crate::sandbox::{HELLO, Ran, Sandbox, skip};
use sspur_bench::differential::Program;
use sspur_syntax::{parse_without_layout, token_spans};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

const UNTIDY: &str = "fn main( )->Unit ! log = log( 'hello' )";

#[test]
fn the_text_goes_to_standard_output_and_the_file_stays() {
    let sandbox = Sandbox::with(&[("a.ssp", UNTIDY)]);
    assert_eq!(sandbox.sspur("fmt a.ssp").ok().stdout, HELLO);
    assert_eq!(sandbox.text("a.ssp"), UNTIDY);
    let stdin = File::open(sandbox.path("a.ssp")).unwrap();
    let piped = Ran::of(sandbox.command("", "fmt -").stdin(stdin));
    assert_eq!(piped.ok().stdout, HELLO);
}

#[test]
fn write_replaces_the_file_behind_a_link_and_keeps_its_permissions() {
    let sandbox = Sandbox::with(&[("real.ssp", UNTIDY)]);
    fs::set_permissions(sandbox.path("real.ssp"), Permissions::from_mode(0o640)).unwrap();
    symlink("real.ssp", sandbox.path("link.ssp")).unwrap();
    let metadata = || fs::metadata(sandbox.path("real.ssp")).unwrap();
    let before = metadata().ino();
    assert_eq!(sandbox.sspur("fmt link.ssp --write").ok().stdout, "");
    assert_eq!(sandbox.text("real.ssp"), HELLO);
    assert!(sandbox.path("link.ssp").is_symlink());
    assert_eq!(metadata().mode() & 0o777, 0o640);
    let replaced = metadata().ino();
    assert_ne!(replaced, before, "the file was written in place");
    sandbox.sspur("fmt link.ssp --write").ok();
    assert_eq!(metadata().ino(), replaced, "a tidy file was replaced");
}

#[test]
fn a_write_that_fails_leaves_the_file_whole() {
    let long = format!("{}{UNTIDY}", "// a comment\n".repeat(500));
    let sandbox = Sandbox::with(&[("a.ssp", &long)]);
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" fmt --write a.ssp";
    let mut limited = sandbox.program("sh");
    Ran::of(limited.args(["-c", script, env!("CARGO_BIN_EXE_sspur")]))
        .fails(1, "cannot write a.ssp");
    assert_eq!(sandbox.text("a.ssp"), long);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn all_takes_the_modules_and_fetches_no_dependency() {
    let sandbox = Sandbox::with(&[]);
    let deps = "inner = { path = \"inner\" }\nouter = { path = \"../outer\" }\n\
                far = { git = \"../no such repository\" }";
    sandbox.package("app", "app", deps, HELLO);
    sandbox.package("app/inner", "inner", "", UNTIDY);
    sandbox.package("outer", "outer", "", UNTIDY);
    sandbox.sspur_in("app", "fmt --check").ok();
    let checked = sandbox.sspur_in("app", "fmt --all --check").fails(1, "");
    assert_eq!(checked.stdout, "inner/lib.ssp\n");
    sandbox.sspur_in("app", "fmt --all --write").ok();
    sandbox.sspur_in("app", "fmt --all --check").ok();
    assert_eq!(sandbox.text("app/inner/lib.ssp"), HELLO);
    assert_eq!(sandbox.text("outer/lib.ssp"), UNTIDY);
}

#[test]
fn a_file_that_does_not_parse_is_reported_as_by_check_and_stops_no_other() {
    let sandbox = Sandbox::with(&[("bad.ssp", "fn f( = 1\n"), ("good.ssp", UNTIDY)]);
    sandbox.write("latin.ssp", b"// caf\xe9\n");
    for file in ["bad.ssp", "latin.ssp"] {
        let (before, check) = (sandbox.read(file), sandbox.sspur(&format!("check {file}")));
        let ran = sandbox.sspur(&format!("fmt --write {file} good.ssp"));
        assert_eq!(ran.fails(1, file).stderr, check.stderr);
        assert_eq!(sandbox.read(file), before);
    }
    assert_eq!(sandbox.text("good.ssp"), HELLO);
    (sandbox.sspur("fmt absent.ssp")).fails(2, "cannot read absent.ssp");
    sandbox.sspur("fmt - --write").fails(2, "standard input");
}

#[test]
fn the_longest_chains_that_parse_are_formatted() {
    let links = sspur_syntax::MAX_CHAIN as usize - 10;
    for link in ["+1", ".f(1)", " else if a then 1"] {
        let first = if link.contains("if") {
            "if a then 1"
        } else {
            "a"
        };
        let source = format!("test t = {first}{}", link.repeat(links));
        let formatted = Sandbox::with(&[("a.ssp", &source)]).sspur("fmt a.ssp");
        assert_eq!(formatted.ok().stdout.lines().count(), links + 1, "{link}");
    }
}

#[test]
fn the_public_programs_that_are_formatted_come_back_unchanged() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/conformance");
    let Ok(programs) = fs::read_dir(suite.join("programs")) else {
        return skip("the conformance suite is absent");
    };
    let packages = ["ws/money/lib.ssp", "ws/shop/main.ssp"].map(|it| suite.join(it));
    for path in programs.map(|it| it.unwrap().path()).chain(packages) {
        if path.extension().is_some_and(|it| it == "ssp") {
            let source = fs::read_to_string(&path).unwrap();
            let is_same = sspur_fmt::format(&marked(&source)).unwrap() == source;
            assert_eq!(is_same, !path.ends_with("fmt_input.ssp"), "{path:?}");
        }
    }
}

/// With a space too many in each definition, so that one which is kept as written shows.
fn marked(source: &str) -> String {
    let keywords = ["fn", "test", "type", "pub", "rule", "impl", "trait"];
    let mark = |text: String, it: &&str| text.replace(&format!("\n{it} "), &format!("\n{it}   "));
    keywords.iter().fold(source.into(), mark)
}

fn comments(source: &str) -> Vec<&str> {
    let after_marks = source.split("// note ").skip(1);
    after_marks.map(|it| it.lines().next().unwrap()).collect()
}

/// Adds numbered comments after and between lines, and after commas in brackets.
fn with_comments(source: &str, random: &mut fastrand::Rng) -> String {
    let (mut text, mut end, mut depth) = (String::new(), 0, 0);
    for (number, token) in token_spans(source).unwrap().into_iter().enumerate() {
        let gap = &source[end..token.start as usize];
        let after_comma = depth > 0 && text.ends_with(',') && !gap.contains('\n');
        match random.u8(..12) {
            0 if gap.contains('\n') || after_comma => text += &format!(" // note {number}\n"),
            1 if gap.contains('\n') || after_comma => text += &format!("\n// note {number}\n"),
            _ => {}
        }
        if after_comma && text.ends_with('\n') {
            text += &" ".repeat(60);
        }
        end = token.end as usize;
        text.extend([gap, &source[token.range()]]);
        depth += i32::from(text.ends_with(['(', '['])) - i32::from(text.ends_with([')', ']']));
    }
    text + " // note last\n"
}

#[test]
fn random_programs_keep_their_trees_and_their_comments() {
    for seed in 0..100 {
        let plain = marked(&Program::generate(seed).source);
        let source = with_comments(&plain, &mut fastrand::Rng::with_seed(seed));
        let formatted = sspur_fmt::format(&source).unwrap_or_else(|it| panic!("{seed} {it:?}"));
        let tree = |text| parse_without_layout(text).unwrap();
        assert!(tree(&formatted) == tree(&plain), "seed {seed}");
        assert_eq!(comments(&formatted), comments(&source), "seed {seed}");
        assert_eq!(sspur_fmt::format(&formatted).unwrap(), formatted);
        assert!(!formatted.contains("fn   "), "seed {seed}:\n{formatted}");
    }
}
