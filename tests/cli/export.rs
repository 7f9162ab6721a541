//! Real Ninja and Make build an exported graph.

use crate::sandbox::{GENERATORS, Ran, Sandbox, has_tool};

const MAIN: &str = "use core\n\nfn twice(n: Int) -> Int\n= n * 2\n\n\
                    fn main() -> Unit ! log\n= log(\"{twice(core.seven())}\")\n";
const SEVEN: &str = "pub fn seven() -> Int\n= 7\n";
const CORE: &str = "core = { path = \"core\" }";

/// A package `app` with a module, in `folder`.
fn app(folder: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(folder, "app", CORE, MAIN);
    sandbox.package(&format!("{folder}/core"), "core", "", SEVEN);
    sandbox
}

/// An exported file, and how to run it.
struct Exported<'a> {
    sandbox: &'a Sandbox,
    tool: &'a str,
    program: String,
}

impl<'a> Exported<'a> {
    fn new(sandbox: &'a Sandbox, folder: &str, tool: &'a str, arguments: &[&str]) -> Self {
        let mut command = sandbox.command(folder, "graph export --format");
        let said = Ran::of(command.arg(tool).args(arguments)).ok().stderr;
        let program = said.trim_end().split_once("which builds ").unwrap().1;
        let program = format!("{folder}/{program}");
        Self {
            sandbox,
            tool,
            program,
        }
    }

    /// Runs the tool in `folder`, and returns the names of the nodes that it ran.
    #[track_caller]
    fn build(&self, folder: &str, arguments: &[&str]) -> Vec<String> {
        let mut command = self.sandbox.program(self.tool);
        command
            .current_dir(self.sandbox.path(folder))
            .args(arguments);
        let printed = Ran::of(command.env("NINJA_STATUS", "")).ok().stdout;
        // These tools go by times, so the next edit must be in a later tick.
        sspur_exec::stamp::FileTime::now().wait_until_past();
        let is_work = |line: &&str| {
            [
                "Regenerating",
                "prove:",
                "emit:",
                "compile:",
                "codegen:",
                "link:",
            ]
            .iter()
            .any(|kind| line.starts_with(kind))
        };
        printed.lines().filter(is_work).map(String::from).collect()
    }

    #[track_caller]
    fn prints(&self, expected: &str) {
        let ran = Ran::of(&mut self.sandbox.program(self.sandbox.path(&self.program)));
        assert_eq!(ran.ok().stdout, expected);
    }

    #[track_caller]
    fn matches_our_build(&self, folder: &str, flags: &str) {
        self.sandbox
            .sspur_in(folder, &format!("build -o ours {flags}"))
            .ok();
        assert!(self.sandbox.read(&self.program) == self.sandbox.read(&format!("{folder}/ours")));
    }
}

fn follows_edits(tier: &'static str, tool: &str, file: &str) {
    if !has_tool(tool) {
        return;
    }
    let sandbox = app("p").in_tier(tier);
    let exported = Exported::new(&sandbox, "p", tool, &["-o", file]);
    assert!(exported.program.starts_with("p/.sspur-build/") && exported.program.ends_with("/app"));
    let build = || exported.build("p", &[]);
    let compiled = || {
        Vec::from_iter(
            build()
                .into_iter()
                .filter(|name| name.starts_with(sandbox.object_kind())),
        )
    };
    let all = compiled();
    exported.prints("14\n");
    exported.matches_our_build("p", "");
    assert_eq!(build(), [""; 0]);

    sandbox.write(
        "p/lib.ssp",
        sandbox.text("p/lib.ssp") + "\n// This moves no line.\n",
    );
    assert_eq!(build(), ["Regenerating the build file"]);
    assert_eq!(build(), [""; 0]);

    sandbox.edit("p/lib.ssp", "\"{twice", "\"is {twice");
    let some = compiled();
    assert!(
        !some.is_empty() && some.len() < all.len(),
        "{some:?} of {all:?}"
    );
    exported.prints("is 14\n");

    sandbox.package("p/more", "more", "", "pub fn one() -> Int\n= 1\n");
    sandbox.edit(
        "p/sspur.toml",
        CORE,
        &format!("{CORE}\nmore = {{ path = \"more\" }}"),
    );
    sandbox.edit(
        "p/lib.ssp",
        "use core",
        "use core\nuse more\n\nfn added() -> Int\n= more.one()",
    );
    sandbox.edit("p/lib.ssp", "n * 2", "n * 2 + added()");
    build();
    exported.prints("is 15\n");
    sandbox.edit("p/more/lib.ssp", "1", "2");
    build();
    exported.prints("is 16\n");
    exported.matches_our_build("p", "");
    assert_eq!(build(), [""; 0]);

    sandbox.package("p", "app", CORE, MAIN);
    for gone in ["p/more", "p/.sspur-build"] {
        std::fs::remove_dir_all(sandbox.path(gone)).unwrap();
    }
    build();
    exported.prints("14\n");
}

#[test]
fn ninja_builds_the_same_program_and_follows_edits() {
    for tier in GENERATORS {
        follows_edits(tier, "ninja", "build.ninja");
    }
}

#[test]
fn make_builds_the_same_program_and_follows_edits() {
    for tier in GENERATORS {
        follows_edits(tier, "make", "Makefile");
    }
}

#[test]
fn a_file_elsewhere_works_from_any_folder_whatever_its_paths_hold() {
    let folder = "a $b: #c 'd' \"e\" 50%=é";
    let sandbox = app(folder);
    let source = format!("{folder}/lib.ssp");
    let tools = [
        ("ninja", "build.ninja", "8", "16\n"),
        ("make", "Makefile", "9", "18\n"),
    ];
    for (tool, name, number, output) in tools.into_iter().filter(|row| has_tool(row.0)) {
        let file = format!("out/{name}");
        let exported = Exported::new(&sandbox, ".", tool, &[&source, "-o", &file]);
        exported.build(".", &["-f", &file]);
        sandbox.write(
            &format!("{folder}/core/lib.ssp"),
            SEVEN.replace('7', number),
        );
        exported.build("out", &[]);
        exported.prints(output);
        exported.matches_our_build(folder, "");
        assert_eq!(exported.build(".", &["-f", &file]), [""; 0]);
    }
}

#[test]
fn exports_with_different_flags_do_not_disturb_each_other() {
    if has_tool("ninja") {
        let sandbox = app("p").in_tier("full");
        let plain = Exported::new(
            &sandbox,
            "p",
            "ninja",
            &["-o", "a.ninja", "--memory", "250M"],
        );
        let debug = Exported::new(&sandbox, "p", "ninja", &["-o", "b.ninja", "--debug"]);
        assert!(
            sandbox
                .text("p/a.ninja")
                .contains("pool compile\n  depth = 2\n")
        );
        plain.build("p", &["-f", "a.ninja"]);
        debug.build("p", &["-f", "b.ninja"]);
        plain.matches_our_build("p", "");
        debug.matches_our_build("p", "--debug");
    }
}

#[test]
fn an_export_keeps_the_tier_that_it_was_made_in_whatever_the_variable_says_later() {
    for (tool, file) in [("ninja", "build.ninja"), ("make", "Makefile")]
        .into_iter()
        .filter(|row| has_tool(row.0))
    {
        // No function here loops, so the default tier needs no C.
        for (first, later, kind) in [
            (Some("full"), None, "compile:"),
            (None, Some("full"), "codegen:"),
        ] {
            let mut sandbox = app("p");
            sandbox.tier = first;
            let program = Exported::new(&sandbox, "p", tool, &["-o", file]).program;
            sspur_exec::stamp::FileTime::now().wait_until_past();
            sandbox.tier = later;
            sandbox.edit("p/core/lib.ssp", "7", "8");
            let exported = Exported {
                sandbox: &sandbox,
                tool,
                program,
            };
            let ran = exported.build("p", &[]);
            let objects: Vec<_> = ran.iter().filter(|name| name.starts_with("co")).collect();
            assert!(
                ran[0].starts_with("Regenerating") && !objects.is_empty(),
                "{ran:?}"
            );
            assert!(objects.iter().all(|name| name.starts_with(kind)), "{ran:?}");
            exported.prints("16\n");
        }
    }
}

#[test]
fn a_path_that_a_format_cannot_express_is_refused_by_name() {
    for (format, folder, message) in [
        ("ninja", "a|b", "a Ninja file cannot express"),
        ("make", "a;b", "a Makefile cannot express"),
    ] {
        let sandbox = app(folder);
        let ran = sandbox.sspur(&format!(
            "graph export {folder}/lib.ssp --format {format} -o out"
        ));
        ran.fails(1, message).fails(1, folder);
        assert!(!sandbox.path("out").exists());
    }
    let sandbox = app("p");
    sandbox
        .sspur_in("p", "graph export --format make -o lib.ssp")
        .fails(2, "lib.ssp is an input");
    assert_eq!(sandbox.text("p/lib.ssp"), MAIN);
}

#[test]
fn each_entry_of_the_compilation_database_compiles() {
    let sandbox = app("p");
    sandbox
        .sspur_in("p", "graph export --format compdb -o db.json")
        .ok();
    let entries: Vec<serde_json::Value> =
        serde_json::from_slice(&sandbox.read("p/db.json")).unwrap();
    assert!(entries.len() > 2);
    for entry in entries {
        let field = |name: &str| entry[name].as_str().unwrap();
        let words: Vec<String> = serde_json::from_value(entry["arguments"].clone()).unwrap();
        assert!(words.iter().any(|word| word == field("file")));
        Ran::of(
            sandbox
                .program(&words[0])
                .args(&words[1..])
                .current_dir(field("directory")),
        )
        .ok();
        assert!(
            std::path::Path::new(field("directory"))
                .join(field("output"))
                .exists()
        );
    }
}
