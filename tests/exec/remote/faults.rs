//! Whatever a server does, the build ends correctly, with one warning at most.

use super::mock::{Mock, digest};
use super::{CHAIN_OUT, build, build_warned, chain, checkout, command, fill, here_and_there, real};
use crate::project::{Project, finish, step, until, wait_until};
use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use sspur_bench::servers::Kind;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use tonic::{Code, Status};

fn file_holding(folder: &Path, text: &str) -> Option<PathBuf> {
    let mut paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths.find_map(|path| match path.is_dir() {
        true => file_holding(&path, text),
        false => (fs::read(&path).unwrap() == text.as_bytes()).then_some(path),
    })
}

/// A second checkout of the chain, after `spoil` has had its way with the result for `out`.
fn with_spoilt_result(warning: &str, spoil: impl Fn(&mut api::ActionResult, &Project)) -> Project {
    let (mock, second) = (Mock::start(), checkout(&chain()));
    fill(&mock.as_cache(), &chain());
    for result in mock.state().results.values_mut() {
        if result.output_files[0].path == "out" {
            spoil(result, &second);
        }
    }
    mock.state().put(b"not the output".into());
    build_warned(&second, &mock.as_cache(), warning);
    assert_eq!(second.ran(), ["out"]);
    assert_eq!(
        [second.read("in"), second.read("out")],
        ["source\n", CHAIN_OUT]
    );
    second
}

#[test]
fn a_corrupt_or_evicted_blob_is_built_again() {
    let Some(server) = real(Kind::Casd) else {
        return;
    };
    fill(&server.as_cache(), &chain());
    let blob = file_holding(&server.blobs(), CHAIN_OUT).unwrap();
    fs::remove_file(&blob).unwrap();
    fs::write(&blob, CHAIN_OUT.replace('S', "X")).unwrap();
    let (second, third) = (checkout(&chain()), checkout(&chain()));
    build_warned(&second, &server.as_cache(), "building that result again");
    fs::remove_file(blob).unwrap();
    build(&third, &server.as_cache());
    for project in [second, third] {
        assert_eq!(project.ran(), ["out"]);
        assert_eq!(project.read("out"), CHAIN_OUT);
    }
}

#[test]
fn a_blob_evicted_from_under_its_result_is_a_miss_and_is_uploaded_again() {
    let mock = Mock::start();
    let nodes = [chain(), vec![step("large", &["in"], "seq 9000 > large")]].concat();
    let large = fill(&mock.as_cache(), &nodes).read("large");
    for text in [CHAIN_OUT, &large] {
        mock.state().blobs.remove(&digest(text.as_bytes())).unwrap();
    }
    let second = fill(&mock.as_cache(), &nodes);
    assert_eq!(here_and_there(&second), (2, 2));
    assert_eq!(
        [second.read("out"), second.read("large")],
        [CHAIN_OUT, &large]
    );
    assert_eq!(here_and_there(&fill(&mock.as_cache(), &nodes)), (0, 4));
}

#[test]
fn a_result_that_names_a_path_outside_its_outputs_is_refused() {
    const WARNING: &str = "its result for `out` names other files";
    for path in ["../escaped", "in", "escaped"] {
        let renamed = with_spoilt_result(WARNING, |result, _| {
            result.output_files[0].path = path.into()
        });
        assert!(!renamed.has("../escaped") && !renamed.has("escaped"));
    }
    let added = with_spoilt_result(WARNING, |result, project| {
        result.output_files.push(api::OutputFile {
            path: project.path("escaped").display().to_string(),
            ..result.output_files[0].clone()
        })
    });
    assert!(!added.has("escaped"));
    with_spoilt_result(WARNING, |result, _| {
        result.output_symlinks.push(api::OutputSymlink {
            path: "out".into(),
            target: "in".into(),
            node_properties: None,
        })
    });
}

#[test]
fn a_result_that_disagrees_with_its_summary_is_refused() {
    with_spoilt_result("names the wrong blob", |result, _| {
        result.output_files[0].digest = Some(digest(b"not the output"))
    });
    with_spoilt_result("is damaged", |result, _| result.stdout_raw = b"{}".into());
    with_spoilt_result("is damaged", |result, _| {
        result.output_files[0].digest.as_mut().unwrap().size_bytes = -1
    });
}

#[test]
fn killing_the_cache_halfway_ends_in_a_correct_build() {
    let Some(mut server) = real(Kind::Casd) else {
        return;
    };
    fill(&server.as_cache(), &chain());
    let project = checkout(
        &[
            chain(),
            vec![
                step(
                    "gate",
                    &["out"],
                    &format!("{}; cp out gate", until("[ -e go ]")),
                ),
                step("last", &["gate", "mid/a"], "cat gate mid/a > last"),
            ],
        ]
        .concat(),
    );
    let flags = format!("{} --remote-upload", server.as_cache());
    let child = command(&project, &flags).spawn().unwrap();
    wait_until(|| project.has("ran"));
    server.kill();
    project.write("go", "");
    finish(child).exits(0).warns(1).says("going on without it");
    assert_eq!(project.read("last"), format!("{CHAIN_OUT}source\nsource\n"));
    assert_eq!(project.ran(), ["gate", "mid/a", "last"]);
}

#[test]
fn a_server_that_never_answers_costs_one_warning() {
    let silent = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("grpc://{}", silent.local_addr().unwrap());
    let project = checkout(&chain());
    let flags = format!("--remote-exec {url} --remote-upload --remote-timeout 0.2");
    build_warned(&project, &flags, &format!("{url}: no answer in 0.2 s"));
    assert_eq!(project.read("out"), CHAIN_OUT);
}

#[test]
fn a_server_that_refuses_or_stalls_in_any_call_costs_one_warning() {
    let methods = [
        "GetCapabilities",
        "GetActionResult",
        "FindMissingBlobs",
        "BatchUpdateBlobs",
        "UpdateActionResult",
    ];
    let faults = [
        (
            Some(Status::permission_denied("not for you")),
            "not for you",
        ),
        (Some(Status::unavailable("too busy")), "too busy"),
        (None, "no answer"),
    ];
    for (method, (fault, warning)) in methods
        .iter()
        .flat_map(|&method| faults.clone().map(|fault| (method, fault)))
    {
        let (mock, project) = (Mock::start(), checkout(&chain()));
        let patience = if fault.is_none() {
            "--remote-timeout 0.2"
        } else {
            ""
        };
        mock.state().faults.insert(method, fault);
        build_warned(
            &project,
            &format!("{} --remote-upload {patience}", mock.as_cache()),
            warning,
        );
        assert_eq!(project.read("out"), CHAIN_OUT, "{method}");
        assert!(mock.state().count(method) <= 3 * 4, "{method}");
    }
}

#[test]
fn the_status_of_each_blob_in_a_batch_is_heeded() {
    let mock = Mock::start();
    mock.state().blob_status = Some(Code::PermissionDenied);
    let upload = format!("{} --remote-upload", mock.as_cache());
    build_warned(&checkout(&chain()), &upload, "PermissionDenied");
    assert_eq!(mock.state().count("UpdateActionResult"), 0);

    mock.state().blob_status = None;
    fill(&mock.as_cache(), &chain());
    mock.state().blob_status = Some(Code::PermissionDenied);
    let second = checkout(&chain());
    build_warned(&second, &mock.as_cache(), "PermissionDenied");
    assert_eq!(here_and_there(&second), (3, 0));
}

#[test]
fn a_cluster_with_no_workers_is_given_up() {
    let (mock, project) = (Mock::start(), checkout(&chain()));
    mock.state().has_no_workers = true;
    build_warned(
        &project,
        &format!("{} --remote-timeout 1", mock.as_cluster()),
        "grpc://",
    );
    assert_eq!(here_and_there(&project), (3, 0));
    assert!(mock.state().count("Execute") <= 1);
}
