//! `sspur-exec` in the place of Ninja.

mod bad_input;
mod cache;
mod cache_series;
mod checkouts;
mod depfiles;
mod dirtiness;
mod features;
mod generators;
mod handover;
mod processes;
mod python;
mod random_files;
mod tools;

use crate::project::{EXEC, Finished, Project, finish};
use std::path::{Path, PathBuf};

/// Rules whose commands add their first output to the file `ran`.
const RULES: &str = "\
rule cat
  command = echo $out >> ran; cat $in > $out
rule run
  command = echo $out >> ran; $script
";

/// A folder with `build.ninja`, which holds [`RULES`] and then `text`, and some source files.
fn project(text: &str, sources: &[&str]) -> Project {
    let project = Project::new(&[]);
    project.remove("graph.json");
    project.set_ninja(text);
    for source in sources {
        project.write(source, format!("{source}\n"));
    }
    project
}

/// A program that `.ci/install-python-tools` installs. If it is absent, says that the test is skipped.
fn installed(program: &str) -> Option<String> {
    let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/python");
    let path = (std::env::var_os("SSPUR_TEST_PYTHON").map_or(usual, PathBuf::from)).join(program);
    if !path.exists() {
        sspur_skip::skip(&format!(
            "{program} is not installed; run .ci/install-python-tools"
        ));
    }
    path.exists().then(|| path.display().to_string())
}

/// Ninja 1.13.
fn real_ninja() -> Option<String> {
    installed("ninja/bin/ninja")
}

impl Finished {
    /// The cache's hits, misses and declined steps must be these.
    #[track_caller]
    fn tallies(self, expected: [usize; 3]) -> Self {
        assert_eq!(self.tally(), expected, "{self:#?}");
        self
    }

    fn tally(&self) -> [usize; 3] {
        let line = (self.stdout.lines()).find_map(|line| line.strip_prefix("ninja: cache: "));
        let mut counts = line.unwrap_or("0, 0, 0").split(", ");
        [(); 3].map(|()| {
            counts
                .next()
                .unwrap()
                .split(' ')
                .next()
                .unwrap()
                .parse()
                .unwrap()
        })
    }
}

impl Project {
    fn set_ninja(&self, text: &str) {
        self.write("build.ninja", format!("{RULES}{text}"));
    }

    fn call(&self, program: &str, arguments: &[&str]) -> Finished {
        let mut command = self.program(program);
        command.env_remove("NINJA_STATUS").args(arguments);
        finish(command.spawn().unwrap())
    }

    fn ninja(&self, arguments: &[&str]) -> Finished {
        self.call(EXEC, arguments)
    }

    /// Builds, which must succeed and start exactly `steps`, in any order.
    #[track_caller]
    fn runs_with(&self, arguments: &[&str], steps: &[&str]) -> Finished {
        self.ran();
        let finished = self.ninja(&[&["--explain"], arguments].concat()).exits(0);
        let mut ran = self.ran();
        ran.sort();
        assert_eq!(ran, steps, "{finished:#?}");
        finished
    }

    #[track_caller]
    fn runs(&self, steps: &[&str]) -> Finished {
        self.runs_with(&[], steps)
    }

    /// Returns once a file written now is newer than all written before, for tools that go by times.
    fn next_tick(&self) {
        sspur_exec::stamp::FileTime::now().wait_until_past();
    }

    fn touch(&self, name: &str) {
        self.next_tick();
        self.write(name, self.read(name));
    }
}
