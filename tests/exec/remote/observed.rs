//! Observed results in a team cache.

use super::*;
use crate::project::observed;

fn nodes() -> Vec<Value> {
    vec![observed(
        "out",
        "cat in > out; mkdir -p sub; cat in in > sub/side",
    )]
}

#[test]
fn a_result_comes_with_its_side_files_to_a_checkout_that_has_what_it_read() {
    let Some(server) = real(Kind::Casd) else {
        return;
    };
    let cache = server.as_cache();
    let first = fill(&cache, &nodes());
    first.write("in", "later\n");
    build(&first, &format!("{cache} --remote-upload"));
    for (text, counts) in [("later\n", (0, 1)), ("source\n", (0, 1)), ("new\n", (1, 0))] {
        let project = checkout(&nodes());
        project.write("in", text);
        build(&project, &cache);
        assert_eq!(here_and_there(&project), counts);
        assert_eq!(
            [project.read("out"), project.read("sub/side")],
            [text.into(), text.repeat(2)]
        );
    }
}

#[test]
fn a_result_that_depends_on_its_folder_or_would_write_over_a_source_is_not_taken() {
    let Some(server) = real(Kind::Casd) else {
        return;
    };
    let cache = server.as_cache();
    let here = [observed("out", "pwd > out")];
    fill(&cache, &here);
    fill(&cache, &nodes());
    let (other, owner, linked) = (checkout(&here), checkout(&nodes()), checkout(&nodes()));
    owner.write("sub/side", "the user's");
    linked.write("../elsewhere/x", "");
    linked.link("sub", "../elsewhere");
    for project in [other, owner, linked] {
        build(&project, &cache);
        assert_eq!(here_and_there(&project), (1, 0));
    }
}
