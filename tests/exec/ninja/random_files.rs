//! Seeded random Ninja files run the same commands and leave the same files as under real Ninja.

use super::project;
use crate::project::{EXEC, Project, has_tool};
use fastrand::Rng;
use std::collections::BTreeMap;
use std::fmt::Write;

const SOURCES: [&str; 5] = ["s0", "s1", "s 2", "s3", "s'4"];

/// Each rule logs its output and flags. What `first` writes depends on little, so it often stays.
const RULES: &str = r#"
pool narrow
  depth = 1
log = echo >> ran
rule sum
  command = $log $out $flags; { echo $flags; cat $in /dev/null; } | cksum | tee $extra > $out
rule first
  command = $log $out $flags; [ -e $out ] && [ $$(cat $in /dev/null | cksum | cut -c1) -gt 3 ] || cat $in /dev/null | cksum > $out
  restat = 1
rule stamp
  command = $log $out $flags; touch $out
  pool = narrow
rule never
  command = $log $out $flags
rule listed
  command = $log $out $flags; cat $in $header | cksum > $out; echo "$name: $header" > $name.d
  depfile = $name.d
rule response
  command = $log $out; cksum < $out.rsp > $out
  rspfile = $out.rsp
  rspfile_content = $flags $in_newline
"#;

fn escaped(path: &str) -> String {
    path.replace(' ', "$ ")
}

struct Generator {
    random: Rng,
    /// Files that exist once built, and so can be read.
    readable: Vec<String>,
    /// Those, and the names of phony targets and of outputs that are never written.
    named: Vec<String>,
}

impl Generator {
    fn some(&mut self, readable: bool, most: usize) -> String {
        let from = if readable {
            &self.readable
        } else {
            &self.named
        };
        let picks = (0..self.random.usize(..=most)).map(|_| &from[self.random.usize(..from.len())]);
        picks.map(|path| format!(" {}", escaped(path))).collect()
    }

    fn step(&mut self, number: usize, project: &mut BTreeMap<String, String>) -> String {
        let name = format!("out/{}/o{number}", number % 3);
        let mut inputs = format!(
            "{} |{} ||{}",
            self.some(true, 3),
            self.some(false, 1),
            self.some(false, 1)
        );
        let (mut outputs, mut bindings, mut before) = (name.clone(), String::new(), String::new());
        let kinds = [
            "sum", "sum", "two", "first", "first", "stamp", "never", "listed", "response", "phony",
            "dyndep",
        ];
        let kind = kinds[self.random.usize(..kinds.len())];
        match kind {
            "two" => {
                write!(outputs, " | {name}.x").unwrap();
                writeln!(bindings, "  extra = {name}.x").unwrap();
                self.readable.push(format!("{name}.x"));
            }
            "listed" => {
                let header = ["s0", "s1", "s3"][self.random.usize(..3)];
                let deps = if self.random.bool() { "gcc" } else { "" };
                writeln!(
                    bindings,
                    "  name = {name}\n  header = {header}\n  deps = {deps}"
                )
                .unwrap();
            }
            "dyndep" => {
                let text = format!(
                    "ninja_dyndep_version = 1\nbuild {name} | {name}.y: dyndep |{}\n",
                    self.some(true, 2)
                );
                project.insert(format!("scan{number}"), text);
                writeln!(before, "build {name}.dd: cat scan{number}").unwrap();
                write!(inputs, " {name}.dd").unwrap();
                writeln!(bindings, "  dyndep = {name}.dd\n  extra = {name}.y").unwrap();
            }
            _ => {}
        }
        if kind != "phony" && self.random.u8(..6) == 0 {
            write!(inputs, " |@ {name}.ok").unwrap();
            writeln!(before, "build {name}.ok: stamp {name}").unwrap();
        }
        if self.random.u8(..3) == 0 {
            writeln!(bindings, "  flags = ${{flags}}-$\n    own{number}").unwrap();
        }
        if !matches!(kind, "phony" | "never") {
            self.readable.push(name.clone());
        }
        self.named.push(name);
        let rule = if matches!(kind, "two" | "dyndep") {
            "sum"
        } else {
            kind
        };
        format!("{before}build {outputs}: {rule}{inputs}\n{bindings}")
    }
}

fn built_files(project: &Project) -> String {
    project
        .shell("find out -type f | sort | xargs -r cksum")
        .stdout
}

fn compare(seed: u64) -> usize {
    let sources = SOURCES.map(String::from).to_vec();
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        readable: sources.clone(),
        named: sources,
    };
    let mut files = BTreeMap::new();
    let mut parts = [String::new(), "flags = $flags-sub\ninclude inner\n".into()];
    for number in 0..14 {
        let step = generator.step(number, &mut files);
        parts[generator.random.usize(..2)] += &step;
    }
    let [main, sub] = parts;
    files.insert("sub.ninja".into(), sub);
    files.insert("outer".into(), "flags = plain\n".into());
    files.insert("inner".into(), String::new());
    let text = format!("{RULES}include outer\n{main}subninja sub.ninja\n");
    let both = [EXEC, "ninja"].map(|program| (project(&text, &SOURCES), program));
    let write = |name: &str, contents: &str| {
        both.iter()
            .for_each(|(project, _)| project.write(name, contents))
    };
    files
        .iter()
        .for_each(|(name, contents)| write(name, contents));

    let Generator {
        mut random,
        readable,
        named,
    } = generator;
    let mut commands = 0;
    for round in 0..7 {
        let target = &named[random.usize(SOURCES.len()..named.len())];
        let arguments = if random.u8(..3) == 0 {
            vec![target.as_str()]
        } else {
            vec![]
        };
        let results = both.each_ref().map(|(project, program)| {
            let finished = project
                .call(program, &[&["-d", "explain"], &arguments[..]].concat())
                .exits(0);
            let mut ran = project.ran();
            ran.sort();
            ((ran, built_files(project)), finished.stderr)
        });
        let [(ours, our_reasons), (theirs, their_reasons)] = results;
        assert_eq!(
            ours, theirs,
            "seed {seed}, round {round}, {arguments:?}\n{main}{files:#?}\n{our_reasons}\n{their_reasons}"
        );
        commands += ours.0.len();

        both[0].0.next_tick();
        match random.u8(..6) {
            0 => write("outer", &format!("flags = f{round}\n")),
            1 => write("inner", &format!("flags = i{round}\n")),
            2 => {
                let output = &readable[random.usize(SOURCES.len()..readable.len())];
                both.iter()
                    .for_each(|(project, _)| drop(std::fs::remove_file(project.path(output))));
            }
            _ => write(
                SOURCES[random.usize(..SOURCES.len())],
                &format!("edit {round}\n"),
            ),
        }
    }
    commands
}

#[test]
fn random_files_build_as_under_ninja() {
    if has_tool("ninja") {
        let seeds = std::env::var("SSPUR_NINJA_SEEDS").map_or(6, |count| count.parse().unwrap());
        let commands: usize = (0..seeds).map(compare).sum();
        assert!(commands > 20 * seeds as usize);
    }
}
