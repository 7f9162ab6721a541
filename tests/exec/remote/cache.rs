//! A second checkout takes its results from the cache.

use super::mock::{Mock, State, digest};
use super::proxy::Proxy;
use super::{CHAIN_OUT, build, chain, checkout, count, fill, here_and_there, real};
use crate::project::{Project, copy, step, with};
use serde_json::{Value, json};
use sspur_bench::servers::{Kind, Server};
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// `width` chains of `depth` nodes, whose ends are targets.
fn chains(width: usize, depth: usize) -> Vec<Value> {
    let node = |chain: usize, level: usize| {
        let output = format!("f/{chain}-{level}");
        let input = match level {
            0 => "in".into(),
            _ => format!("f/{chain}-{}", level - 1),
        };
        let script = format!("read line < {input}; echo $line {chain} > {output}");
        step(&output, &[&input], &script)
    };
    (0..width * depth)
        .map(|number| node(number / depth, number % depth))
        .collect()
}

fn a_second_checkout_runs_nothing(server: &Server) {
    let mut nodes = chains(40, 2);
    nodes.extend([
        step("large", &["in"], "seq 700000 > large"),
        step("empty", &["in"], ": > empty; echo a remark"),
        step("é x/run", &["in"], "cp in 'é x/run'; chmod +x 'é x/run'"),
    ]);
    let (first, second) = (fill(&server.as_cache(), &nodes), checkout(&nodes));
    assert!(
        build(&second, &server.as_cache())
            .stdout
            .contains("a remark")
    );
    assert_eq!(here_and_there(&second), (0, 83));
    for name in ["f/0-1", "f/39-1", "large", "empty", "é x/run"] {
        assert!(second.read(name) == first.read(name), "{name}");
        let mode = |project: &Project| {
            fs::metadata(project.path(name))
                .unwrap()
                .permissions()
                .mode()
        };
        assert_eq!(mode(&second), mode(&first), "{name}");
    }
    assert_eq!(count(&second, "remote.downloads"), 42);
    assert!(!second.has("f/0-0"));
}

#[test]
fn a_second_checkout_runs_nothing_on_casd() {
    real(Kind::Casd).inspect(a_second_checkout_runs_nothing);
}

#[test]
fn a_second_checkout_runs_nothing_on_buildgrid() {
    real(Kind::BuildGrid).inspect(a_second_checkout_runs_nothing);
}

#[test]
fn round_trips_follow_the_depth_of_the_graph_and_not_its_size() {
    let Some(server) = real(Kind::Casd) else {
        return;
    };
    let round_trips = |width, depth| {
        let nodes = chains(width, depth);
        fill(&server.as_cache(), &nodes);
        let (proxy, second) = (Proxy::to(server.address), checkout(&nodes));
        build(&second, &format!("--remote-cache grpc://{}", proxy.address));
        assert_eq!(here_and_there(&second), (0, nodes.len() as u64));
        println!(
            "{width} wide, {depth} deep: {} round trips",
            proxy.round_trips()
        );
        proxy.round_trips()
    };
    // The capabilities, a result and perhaps its summary for each level, and the targets.
    assert!((5..=8).contains(&round_trips(1, 3)));
    assert!((14..=26).contains(&round_trips(1, 12)));
    // A client that is still sending when answers come is counted as if it had waited for them.
    assert!(round_trips(200, 3) < 600 / 5);
}

#[test]
fn all_the_look_ups_of_a_level_are_in_flight_together() {
    let mock = Mock::start();
    mock.state().look_ups_at_once = 150;
    let project = checkout(&chains(150, 1));
    build(&project, &mock.as_cache());
    assert_eq!(mock.state().count("GetActionResult"), 150);
}

#[test]
fn nothing_is_uploaded_unless_asked_and_then_earlier_results_are_too() {
    let (mock, project) = (Mock::start(), checkout(&chain()));
    build(&project, &mock.as_cache());
    assert!(mock.state().blobs.is_empty() && mock.state().results.is_empty());
    let upload = format!("{} --remote-upload", mock.as_cache());
    build(&project, &upload);
    assert_eq!(mock.state().results.len(), 3);
    mock.state().calls.clear();
    build(&project, &upload);
    let calls = ["GetActionResult", "FindMissingBlobs"].map(|method| mock.state().count(method));
    assert_eq!((calls, mock.state().calls.len()), ([3, 1], 5));

    *mock.state() = Default::default();
    build(&project, &upload);
    assert_eq!(
        mock.state().results.len(),
        3,
        "an emptied cache is filled again"
    );
}

#[test]
fn an_evicted_result_or_output_is_uploaded_again_though_its_action_is_still_there() {
    let mock = Mock::start();
    let project = fill(&mock.as_cache(), &chain());
    let evictions: [fn(&mut State); 2] = [
        |state| (state.results).retain(|_, result| result.output_files[0].path != "out"),
        |state| drop(state.blobs.remove(&digest(CHAIN_OUT.as_bytes()))),
    ];
    for evict in evictions {
        evict(&mut mock.state());
        build(&project, &format!("{} --remote-upload", mock.as_cache()));
        assert_eq!(count(&project, "remote.uploads"), 1);
        let second = checkout(&chain());
        build(&second, &mock.as_cache());
        assert_eq!(here_and_there(&second), (0, 3));
    }
}

#[test]
fn a_result_that_a_real_cache_still_has_is_not_uploaded_again() {
    for server in [Kind::Casd, Kind::BuildGrid].into_iter().filter_map(real) {
        let project = fill(&server.as_cache(), &chain());
        assert_eq!(count(&project, "remote.uploads"), 3);
        build(&project, &format!("{} --remote-upload", server.as_cache()));
        assert_eq!(count(&project, "remote.uploads"), 0);
    }
}

#[test]
fn an_overloaded_server_gets_fewer_look_ups_at_once() {
    let (mock, nodes) = (Mock::start(), chains(200, 1));
    fill(&mock.as_cache(), &nodes);
    mock.state().max_look_ups = Some(10);
    mock.state().calls.clear();
    let second = checkout(&nodes);
    build(&second, &mock.as_cache());
    assert_eq!(here_and_there(&second), (0, 200));
    assert!(mock.state().count("GetActionResult") <= 2 * 200);
}

#[test]
fn only_local_misses_are_looked_up() {
    let mock = Mock::start();
    fill(&mock.as_cache(), &chain());
    let second = checkout(&chain());
    build(&second, &mock.as_cache());
    mock.state().calls.clear();
    build(&second, &mock.as_cache());
    let third = second.sibling(&chain());
    third.write("in", "source\n");
    build(&third, &mock.as_cache());
    assert_eq!(third.read("out"), CHAIN_OUT);
    assert_eq!(mock.state().calls.len(), 0);
}

#[test]
fn a_new_node_fetches_the_input_that_was_left_on_the_server() {
    let mock = Mock::start();
    fill(&mock.as_cache(), &chain());
    let second = checkout(&chain());
    build(&second, &mock.as_cache());
    second.set_nodes(&[chain(), vec![copy("extra", "mid/a")]].concat());
    build(&second, &mock.as_cache());
    assert_eq!(second.ran(), ["extra"]);
    assert_eq!(second.read("extra"), "source\nsource\n");
    assert!(!second.has("mid/b"));
}

#[test]
fn an_input_left_on_the_server_is_built_again_without_it() {
    let mock = Mock::start();
    fill(&mock.as_cache(), &chain());
    let second = checkout(&chain());
    build(&second, &mock.as_cache());
    second.set_nodes(&[chain(), vec![copy("extra", "mid/a")]].concat());
    second.builds(&["extra", "mid/a"]);
}

#[test]
fn a_result_serves_only_where_its_discovered_inputs_are_the_same() {
    let mock = Mock::start();
    let script = "cat header > out; echo 'out: header' > out.d";
    let nodes = [with(
        step("out", &["in"], script),
        "depfile",
        json!("out.d"),
    )];
    let build_with = |header: &str, flags: &str| {
        let project = checkout(&nodes);
        project.write("header", header);
        build(&project, &format!("{} {flags}", mock.as_cache()));
        assert_eq!(project.read("out"), header);
        project
    };
    build_with("one", "--remote-upload");
    assert_eq!(here_and_there(&build_with("two", "")), (1, 0));
    let same = build_with("one", "");
    assert_eq!(here_and_there(&same), (0, 1));
    same.write("header", "three");
    same.builds(&["out"]);
}

#[test]
fn a_failure_or_a_result_in_doubt_is_not_shared() {
    let mock = Mock::start();
    let project = checkout(&[
        step("bad", &["in"], "echo half > bad; exit 1"),
        step("raced", &["other"], "cat other > raced; echo more >> other"),
    ]);
    project.write("other", "text\n");
    let flags = format!("{} --remote-upload -k 0", mock.as_cache());
    crate::project::finish(super::command(&project, &flags).spawn().unwrap()).exits(1);
    assert!(project.has("raced") && mock.state().results.is_empty());
}

#[test]
fn a_dry_run_and_no_cache_leave_the_cache_alone() {
    let mock = Mock::start();
    for flag in ["-n", "--no-cache"] {
        let flags = format!("{} --remote-upload {flag}", mock.as_cache());
        build(&checkout(&chain()), &flags);
    }
    assert_eq!(mock.state().calls.len(), 0);
}
