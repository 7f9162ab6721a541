//! The finer points of the protocol, against a server that insists on them.

use super::mock::{MAX_BATCH, Mock};
use super::{CHAIN_OUT, build, chain, checkout, fill, here_and_there};
use crate::project::step;
use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use prost::Message;
use serde_json::json;
use sspur_bench::servers::{Kind, Server};
use std::collections::HashSet;
use tonic::metadata::MetadataMap;

#[test]
fn batches_keep_to_the_servers_limit_and_larger_blobs_are_streamed() {
    let sizes = [0, 1, 700, 701, 702, 703, MAX_BATCH, MAX_BATCH + 1, 1 << 20];
    let nodes = sizes.map(|size| {
        step(
            &format!("s{size}"),
            &[],
            &format!("yes | head -c {size} > s{size}"),
        )
    });
    let mock = Mock::start();
    let (first, second) = (fill(&mock.as_cache(), &nodes), checkout(&nodes));
    build(&second, &mock.as_cache());
    assert_eq!(here_and_there(&second), (0, 9));
    for name in sizes.map(|size| format!("s{size}")) {
        assert!(second.read(&name) == first.read(&name), "{name}");
    }
    assert_eq!(
        ["Write", "Read"].map(|method| mock.state().count(method)),
        [3, 3]
    );
}

#[test]
fn the_servers_digest_function_is_used() {
    if !super::can_run(Kind::Casd.absence()) {
        return;
    }
    for function in ["SHA1", "SHA384", "SHA512"] {
        let server = Server::with_arguments(Kind::Casd, &[format!("--digest-function={function}")]);
        let (server, second) = (server.unwrap(), checkout(&chain()));
        fill(&server.as_cache(), &chain());
        build(&second, &server.as_cache());
        assert_eq!(here_and_there(&second), (0, 3), "{function}");
    }
}

#[test]
fn inputs_outputs_variables_and_properties_are_sorted() {
    let inputs = ["z", "d/b", "d-1", "d/a", "c/é", "B"];
    let project = checkout(&[json!({
        "name": "n", "command": ["sh", "-c", "cat z d/* d-1 c/* B > y; echo $Z$A > x"],
        "inputs": inputs, "outputs": ["y", "x"], "env": {"Z": "z", "A": "a"},
    })]);
    inputs
        .iter()
        .for_each(|name| project.write(name, format!("{name} ")));
    let mock = Mock::start();
    let platform = [
        "pool=big",
        "resources:gpu=1",
        "image=docker://x:1",
        "pool=a=b",
        "pool=big",
    ]
    .map(|property| format!("--remote-platform {property} "))
    .concat();
    build(&project, &format!("{} {platform}", mock.as_cluster()));
    assert_eq!(here_and_there(&project), (0, 1));
    assert_eq!(
        [project.read("y"), project.read("x")],
        ["z d/a d/b d-1 c/é B ", "za\n"]
    );
    let state = mock.state();
    let properties = state.platforms[0].properties.iter();
    let properties: Vec<_> = properties
        .map(|property| [&property.name, &property.value])
        .collect();
    assert_eq!(
        properties,
        [
            ["image", "docker://x:1"],
            ["pool", "a=b"],
            ["pool", "big"],
            ["resources:gpu", "1"]
        ]
    );
}

#[test]
fn a_broken_stream_is_resumed_and_evicted_inputs_are_sent_again() {
    let (mock, project) = (Mock::start(), checkout(&chain()));
    mock.state().break_streams = true;
    mock.state().evict_before_execution = true;
    build(&project, &mock.as_cluster());
    assert_eq!(project.read("out"), CHAIN_OUT);
    assert_eq!(here_and_there(&project), (0, 3));
    let calls = ["Execute", "WaitExecution", "Write"].map(|method| mock.state().count(method));
    assert_eq!(calls, [1 + 3, 3, 2]);
}

#[test]
fn every_call_names_the_tool_and_the_build_and_a_call_for_one_action_names_it() {
    let (cache, cluster) = (Mock::start(), Mock::start());
    let flags = format!(
        "{} {} --remote-upload",
        cache.as_cache(),
        cluster.as_cluster()
    );
    let mut invocations = HashSet::new();
    for builds in 1..=2 {
        *cache.state() = Default::default();
        build(&checkout(&chain()[..1]), &flags);
        let calls = [&cache, &cluster].map(|server| std::mem::take(&mut server.state().calls));
        let result = cache.state().results.keys().next().unwrap().hash.clone();
        for (method, headers) in calls.concat() {
            let headers = MetadataMap::from_headers(headers);
            let header = headers.get_bin("build.bazel.remote.execution.v2.requestmetadata-bin");
            let sent = api::RequestMetadata::decode(header.unwrap().to_bytes().unwrap()).unwrap();
            let tool = sent.tool_details.unwrap();
            assert_eq!(
                [tool.tool_name, tool.tool_version],
                ["sspur-exec", env!("CARGO_PKG_VERSION")]
            );
            match method.as_str() {
                "GetActionResult" | "UpdateActionResult" => assert_eq!(sent.action_id, result),
                "Execute" => assert_eq!(sent.action_id.len(), result.len()),
                _ => {}
            }
            invocations.insert(sent.tool_invocation_id);
        }
        assert_eq!(invocations.len(), builds);
    }
}
