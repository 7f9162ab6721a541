//! `sspur-exec` in the place of Ninja.

mod bad_input;
mod cache;
mod depfiles;
mod dirtiness;
mod features;
mod generators;
mod random_files;
mod tools;

use crate::project::{EXEC, Finished, Project, finish};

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
