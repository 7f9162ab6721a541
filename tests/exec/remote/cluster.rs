//! Nodes run on a cluster's workers.

use super::mock::Mock;
use super::{
    CHAIN_OUT, build, build_warned, chain, checkout, command, count, fill, here_and_there, real,
    real_cluster, succeeds,
};
use crate::project::{Project, finish, step, until, wait_until, with};
use serde_json::json;
use sspur_bench::servers::Kind;

#[test]
fn a_cluster_gives_the_same_bytes_and_only_what_is_needed_here_comes_back() {
    let Some(server) = real_cluster(&[]) else {
        return;
    };
    let mut nodes = chain();
    nodes.extend([
        json!({"name": "own", "command": ["./make"], "outputs": ["own"], "env": {"B": "b", "A": "a"}}),
        // An input outside the folder keeps a node here.
        step("both", &["out", "own", "/etc/passwd"], "cat out own > both"),
    ]);
    let project = checkout(&nodes);
    project.write_script("make", "echo $A$B > own; echo a remark");
    assert!(
        build(&project, &server.as_cluster())
            .stdout
            .contains("a remark")
    );
    assert_eq!(project.read("both"), format!("{CHAIN_OUT}ab\n"));
    assert_eq!(project.ran(), ["both"]);
    assert_eq!(here_and_there(&project), (1, 4));
    assert_eq!(count(&project, "remote.executed"), 4);
    assert!(!project.has("mid/a") && !project.has("mid/b"));
    project.builds(&[]);
}

#[test]
fn a_worker_with_another_tool_yields_no_result() {
    let (ours, theirs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let scripts = Project::new(&[]);
    for (folder, word) in [(&ours, "ours"), (&theirs, "theirs")] {
        scripts.write_script("tool", &format!("echo {word} > $1"));
        let copy = format!("cp tool '{}'", folder.path().display());
        scripts.shell(&copy).exits(0);
    }
    let (at, from) = (ours.path().display(), theirs.path().display());
    let Some(server) = real_cluster(&[format!("--runner-arg=--bind-mount={from}:{at}")]) else {
        return;
    };
    let node =
        |name| json!({"name": name, "command": [format!("{at}/tool"), name], "outputs": [name]});
    let nodes = [node("a"), node("b"), step("c", &["in"], "cp in c")];
    let project = checkout(&nodes);
    let flags = format!("{} --remote-upload", server.as_cluster());
    build_warned(&project, &flags, "has other contents");
    assert_eq!(here_and_there(&project), (2, 1));

    let second = checkout(&nodes);
    build(&second, &server.as_cache());
    assert_eq!(here_and_there(&second), (0, 3));
    assert_eq!([project.read("a"), second.read("b")], ["ours\n", "ours\n"]);
}

#[test]
fn killing_the_cluster_halfway_ends_in_a_correct_build() {
    let Some(mut server) = real_cluster(&[]) else {
        return;
    };
    let mut nodes = chain();
    nodes.extend([
        step(
            "gate",
            &["out", "/etc/passwd"],
            &format!("{}; cp out gate", until("[ -e go ]")),
        ),
        step("last", &["gate", "mid/a"], "cat gate mid/a > last"),
    ]);
    let project = checkout(&nodes);
    let child = command(&project, &server.as_cluster()).spawn().unwrap();
    wait_until(|| project.has("ran"));
    server.kill();
    project.write("go", "");
    finish(child).exits(0).warns(1);
    assert_eq!(project.read("last"), format!("{CHAIN_OUT}source\nsource\n"));
    assert_eq!(project.ran(), ["gate", "mid/a", "last"]);
}

#[test]
fn a_command_that_fails_there_runs_here_and_its_error_is_shown() {
    let mock = Mock::start();
    let project = checkout(&[step("out", &[], "cat undeclared > out")]);
    let failed = finish(command(&project, &mock.as_cluster()).spawn().unwrap()).exits(1);
    assert!((failed.stdout + &failed.stderr).contains("No such file"));
    project.write("undeclared", "here");
    build(&project, &mock.as_cluster());
    assert_eq!(project.read("out"), "here");
    assert_eq!(mock.state().count("Execute"), 2);
}

#[test]
fn a_node_with_a_depfile_stays_here() {
    let mock = Mock::start();
    let node = step("out", &["in"], "cp in out; echo 'out: in' > out.d");
    let project = checkout(&[with(node, "depfile", json!("out.d"))]);
    build(&project, &mock.as_cluster());
    assert_eq!(here_and_there(&project), (1, 0));
    assert_eq!(mock.state().count("Execute"), 0);
}

#[test]
fn the_cache_and_the_cluster_may_be_different_servers() {
    let Some(cache) = real(Kind::Casd) else {
        return;
    };
    let cluster = Mock::start();
    let flags = format!(
        "{} {} --remote-upload",
        cache.as_cache(),
        cluster.as_cluster()
    );
    build(&checkout(&chain()[..1]), &flags);
    cluster
        .state()
        .blobs
        .retain(|digest, _| digest.size_bytes > 1 << 20);
    build(&checkout(&chain()), &flags);
    assert_eq!(cluster.state().count("Execute"), 3);

    let reader = checkout(&chain());
    build(&reader, &format!("{} mid/b out", cache.as_cache()));
    assert_eq!(here_and_there(&reader), (0, 3));
    assert_eq!(
        [reader.read("mid/b"), reader.read("out")],
        ["SOURCE\nSOURCE\n", CHAIN_OUT]
    );
}

#[test]
fn a_server_that_only_executes_uses_the_storage_of_the_cache() {
    let cache = Mock::start();
    let cluster = Mock::only_executing(&cache);
    fill(&cache.as_cache(), &chain()[..1]);
    let project = checkout(&chain());
    let flags = format!(
        "{} {} --remote-upload",
        cache.as_cache(),
        cluster.as_cluster()
    );
    build(&project, &flags);
    assert_eq!(project.read("out"), CHAIN_OUT);
    assert_eq!(here_and_there(&project), (0, 3));
    let executions = [&cluster, &cache].map(|server| server.state().count("Execute"));
    assert_eq!(executions, [2, 0]);
    assert_eq!(cache.state().results.len(), 3);
    // The summary of `mid/a` and the target: no intermediate file passes through this machine.
    assert_eq!(cache.state().count("BatchReadBlobs"), 2);

    let alone = checkout(&chain());
    build_warned(
        &alone,
        &cluster.as_cluster(),
        "no storage, so --remote-cache must",
    );
    assert_eq!(here_and_there(&alone), (3, 0));
}

#[test]
fn remote_jobs_is_a_budget_apart_from_the_local_one() {
    let mock = Mock::start();
    mock.state().faults.insert("Execute", None);
    let nodes = ["a", "b", "c", "d", "e"].map(|name| step(name, &["in"], &format!("cp in {name}")));
    let project = checkout(&nodes);
    let flags = format!("{} -j 1 --remote-jobs 3 -v", mock.as_cluster());
    let child = command(&project, &flags).spawn().unwrap();
    wait_until(|| mock.state().count("Execute") == 3);
    succeeds(project.program("kill").arg(child.id().to_string()));
    let stopped = finish(child).exits(143);
    assert_eq!(
        (stopped.stdout + &stopped.stderr).matches("cp in").count(),
        3
    );
}
