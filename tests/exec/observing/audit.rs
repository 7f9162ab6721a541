//! `-t audit`.

use crate::project::*;
use serde_json::json;

#[test]
fn undeclared_reads_and_writes_fail_it_even_in_a_node_that_is_vouched_for() {
    let project = Project::new(&[step("out", &["used", "unused"], "cat used secret > out")]);
    ["used", "unused", "secret"]
        .iter()
        .for_each(|name| project.write(name, ""));
    project.builds(&["out"]);
    let lines = "out: read `secret` without declaring it\nout: wrote `ran` without declaring it\nout: declares `unused` and never read it\n";
    assert_eq!(project.run(&["-t", "audit"]).exits(1).stdout, lines);
}

#[test]
fn the_system_s_files_a_depfile_s_and_an_unread_input_pass_it() {
    let project = Project::new(&[
        json!({"name": "a", "command": ["cc", "-MD", "-MF", "a.d", "-c", "a.c"],
        "inputs": ["link.c", "spare"], "outputs": ["a.o"], "depfile": "a.d"}),
    ]);
    project.write("a.c", "#include <stdio.h>\n#include \"a.h\"");
    project.link("link.c", "a.c");
    ["a.h", "spare"]
        .iter()
        .for_each(|name| project.write(name, ""));
    assert_eq!(
        project.run(&["-t", "audit"]).exits(0).stdout,
        "a: declares `spare` and never read it\n"
    );
}
