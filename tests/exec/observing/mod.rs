//! Commands that declare nothing, and what the executor sees of them.

mod audit;
mod edges;
mod inputs;
mod limits;
mod random;
mod sharing;

use crate::project::*;

/// A project with the one node `out`, and these files.
fn project(script: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[observed("out", script)]);
    for (name, text) in files {
        project.write(name, text);
    }
    project
}

/// A copy of the project's files in another folder on the same store.
fn checkout(original: &Project) -> Project {
    let copy = original.sibling(&[]);
    let copied = original
        .program("cp")
        .args(["-a", "."])
        .arg(copy.path(""))
        .status();
    assert!(copied.unwrap().success());
    copy
}

/// Compiles the body of a `main` into the program `tool`.
fn compile_tool(project: &Project, body: &str, flags: &str) {
    let headers = "errno fcntl pthread signal stdio stdlib string sys/ptrace sys/socket sys/stat sys/syscall sys/un sys/wait unistd";
    let includes = String::from_iter(
        headers
            .split(' ')
            .map(|name| format!("#include <{name}.h>\n")),
    );
    let copy = "void *copy(void *fd) { char text[99]; write(1, text, read((long)fd, text, 99)); return 0; }";
    project.write(
        "tool.c",
        format!("#define _GNU_SOURCE\n{includes}{copy}\nint main() {{ {body} }}"),
    );
    project
        .shell(&format!("cc -w -pthread {flags} tool.c -o tool"))
        .exits(0);
}
