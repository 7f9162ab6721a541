//! Whatever happens to two projects and their one store, the next build gives a clean build's bytes,
//! though no command declares what it reads.

use crate::project::*;
use crate::random_steps::damage;
use fastrand::Rng;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

const NODES: [&str; 5] = ["a", "b", "c", "d", "e"];
const FOLDERS: [&str; 3] = ["near", "far", "other"];
const NAMES: [&str; 3] = ["x", "y", "z"];

/// Follows the node's plan, and appends as it goes, so that it can be killed half-way. A file is
/// searched for as a header is, and names the next one to search for.
const SCRIPT: &str = r#"
search() { for folder in near link far; do
    if [ -f src/$folder/$1 ]; then read next text < src/$folder/$1; echo "$1 $text"; return; fi
done; next=; }
while read action word; do case $action in
    search) search $word; [ -z "$next" ] || search $next;;
    list) echo src/$word/*;;
    link) readlink src/link;;
    output) while read line; do echo "$word: $line"; done < out/$word || exit 1;;
    side) search $word > $1.side;;
    folder) . src/folder;;
esac; done < src/$1.plan >> out/$1
"#;

struct Subject {
    project: Project,
    /// Each node reads only the outputs of those before it.
    order: [&'static str; 5],
}

impl Subject {
    /// Keeps the modification time, and mostly the size.
    fn write(&self, name: &str, text: &str) {
        self.project.write(name, text);
        let file = File::open(self.project.path(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }

    /// There are few different texts, so that states come again and the store is used.
    fn edit(&self, rng: &mut Rng) {
        let text = format!("{} {}\n", rng.choice(NAMES).unwrap(), rng.u8(..2));
        self.write(&source(rng), &text);
    }

    fn plan(&self, position: usize, rng: &mut Rng) {
        let line = |_| match rng.u8(..12) {
            0 => format!("list {}\n", rng.choice(FOLDERS).unwrap()),
            1 => "link\n".into(),
            2 => format!("side {}\n", rng.choice(NAMES).unwrap()),
            3 if rng.bool() => "folder\n".into(),
            4..8 if position > 0 => format!("output {}\n", self.order[rng.usize(..position)]),
            _ => format!("search {}\n", rng.choice(NAMES).unwrap()),
        };
        self.write(
            &format!("src/{}.plan", self.order[position]),
            &String::from_iter((0..2).map(line)),
        );
    }

    fn disturb(&mut self, other: &Self, rng: &mut Rng) -> &'static str {
        let kinds =
            "edit edit vanish link plan reorder copy delete overwrite store state kill race";
        let kind = rng.choice(Vec::from_iter(kinds.split(' '))).unwrap();
        let (project, node) = (&self.project, rng.choice(NODES).unwrap());
        match kind {
            "edit" => self.edit(rng),
            "vanish" => drop(fs::remove_file(project.path(&source(rng)))),
            "link" => project.link(
                "src/link",
                rng.choice(["near", "far", "other", "none"]).unwrap(),
            ),
            "plan" => self.plan(rng.usize(..NODES.len()), rng),
            "reorder" => {
                rng.shuffle(&mut self.order);
                (0..NODES.len()).for_each(|position| self.plan(position, rng));
            }
            "copy" => {
                project
                    .shell(&format!(
                        "rm -r src; cp -a '{}' .",
                        other.project.path("src").display()
                    ))
                    .exits(0);
                self.order = other.order;
            }
            "delete" => {
                let _ = fs::remove_file(project.path(&format!("out/{node}")));
                let _ = fs::remove_file(project.path(&format!("{node}.side")));
            }
            "overwrite" => project.write(&format!("out/{node}"), "wrong\n"),
            "store" => {
                rng.choose_multiple(project.store_files(), 5)
                    .iter()
                    .for_each(|path| damage(path, rng));
                fs::remove_dir_all(project.path("out")).unwrap();
            }
            "state" => {
                let files =
                    ["state", "shortcut"].map(|name| project.path(".sspur-exec").join(name));
                files
                    .iter()
                    .filter(|file| file.exists())
                    .for_each(|file| damage(file, rng));
            }
            "kill" => {
                self.edit(rng);
                self.plan(rng.usize(..NODES.len()), rng);
                let mut build = project.start(&[]);
                std::thread::sleep(Duration::from_micros(rng.u64(..20_000)));
                build.kill().unwrap();
                build.wait().unwrap();
            }
            _ => {
                self.edit(rng);
                for build in [
                    project.start(&[]),
                    project.start(&[]),
                    other.project.start(&[]),
                ] {
                    finish(build).exits(0);
                }
            }
        }
        kind
    }

    /// The clean build is the commands alone, run in order in a folder that has only the sources.
    fn check(&self, context: &str) {
        let (project, order) = (&self.project, self.order.join(" "));
        let finished = project.run(&["--explain"]);
        assert_eq!(finished.code, Some(0), "{context}: {finished:#?}");
        // There, `pwd` is made to print the project's folder.
        let script = format!(
            "here=$PWD; pwd() {{ echo \"$here\"; }}; rm -rf ../clean; mkdir -p ../clean/out; cd ../clean; \
            ln -s \"$here/src\"; for node in {order}; do set -- $node; . \"$here/script\"; done"
        );
        project.shell(&script).exits(0);
        for name in NODES
            .iter()
            .flat_map(|node| [format!("out/{node}"), format!("{node}.side")])
        {
            if let Ok(clean) = fs::read_to_string(project.path("../clean").join(&name)) {
                assert_eq!(
                    project.read(&name),
                    clean,
                    "`{name}` {context}: {finished:#?}"
                );
            }
        }
    }
}

fn source(rng: &mut Rng) -> String {
    format!(
        "src/{}/{}",
        rng.choice(FOLDERS).unwrap(),
        rng.choice(NAMES).unwrap()
    )
}

#[test]
fn every_build_after_a_random_step_equals_a_clean_one() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (seed, steps) = (
        number("SSPUR_TEST_SEED", 1),
        number("SSPUR_TEST_STEPS", 200),
    );
    let mut rng = Rng::with_seed(seed);
    let nodes = NODES.map(|node| {
        observed(
            &format!("out/{node}"),
            &format!("set -- {node}; . ./script"),
        )
    });
    let first = Project::new(&nodes);
    let mut subjects = [first.sibling(&nodes), first].map(|project| Subject {
        project,
        order: NODES,
    });
    for subject in &subjects {
        subject.write("script", SCRIPT);
        subject.write("src/folder", "pwd | cksum");
        (0..6).for_each(|_| subject.edit(&mut rng));
        (0..NODES.len()).for_each(|position| subject.plan(position, &mut rng));
        subject.project.link("src/link", "other");
        subject.check("in the first build");
    }
    for step in 0..steps {
        rng.shuffle(&mut subjects);
        let [subject, other] = &mut subjects;
        let kind = subject.disturb(other, &mut rng);
        subject.check(&format!("after step {step} ({kind}) of seed {seed}"));
    }
    for subject in &subjects {
        subject.project.executes(&[]);
    }
}
