//! The size of batches, and blobs that a server refuses one by one.

use super::mock::{Mock, error};
use super::{build, build_warned, checkout, digest_of_filled, fill, filled, here_and_there};
use serde_json::Value;
use tonic::{Code, Status};

fn files(count: usize, size: usize) -> Vec<Value> {
    (0..count)
        .map(|number| filled(&format!("f{number}"), size))
        .collect()
}

/// Uploads `nodes` and downloads them, and returns the sizes of the batches of each build.
fn round_trip(mock: &Mock, nodes: &[Value]) -> [Vec<usize>; 2] {
    fill(&mock.as_cache(), nodes);
    let sent = std::mem::take(&mut mock.state().batches);
    let second = checkout(nodes);
    build(&second, &mock.as_cache());
    assert_eq!(here_and_there(&second), (0, nodes.len() as u64));
    [sent, mock.state().batches.clone()]
}

#[test]
fn a_server_that_states_no_limit_gets_batches_of_a_mebibyte() {
    let mock = Mock::start();
    mock.state().unstated_batch_limit = Some(2 << 20);
    for sizes in round_trip(&mock, &files(10, 300_000)) {
        let largest = sizes.into_iter().max().unwrap();
        assert!((900_000..=1 << 20).contains(&largest), "{largest}");
    }
}

#[test]
fn a_batch_that_is_refused_is_split_and_what_no_batch_holds_is_streamed() {
    let mock = Mock::start();
    mock.state().unstated_batch_limit = Some(100_000);
    let nodes = [files(20, 30_000), vec![filled("large", 300_000)]].concat();
    for sizes in round_trip(&mock, &nodes) {
        assert!(sizes.iter().any(|&size| size > 100_000), "{sizes:?}");
        assert!(sizes.iter().sum::<usize>() < 5 * 900_000, "{sizes:?}");
    }
    assert_eq!(
        ["Write", "Read"].map(|method| mock.state().count(method)),
        [1, 1]
    );
}

#[test]
fn a_server_that_refuses_every_batch_gets_streams() {
    let mock = Mock::start();
    mock.state().unstated_batch_limit = Some(0);
    let [sent, _] = round_trip(&mock, &files(3, 100));
    assert_eq!(sent.len(), 1);
}

#[test]
fn a_refused_blob_costs_only_its_own_result() {
    // The mock's limit puts the first in a batch, and the second in a stream.
    for size in [100, 5000] {
        for code in [Code::InvalidArgument, Code::ResourceExhausted] {
            let (mock, nodes) = (
                Mock::start(),
                [files(3, 100), vec![filled("bad", size)]].concat(),
            );
            let faults = vec![error(code, None); 100];
            (mock.state().blob_faults).insert(digest_of_filled("bad", size), faults);
            let flags = format!("{} --remote-upload", mock.as_cache());
            build_warned(
                &checkout(&nodes),
                &flags,
                "would not take a blob: as arranged",
            );
            let second = checkout(&nodes);
            build(&second, &mock.as_cache());
            assert_eq!(second.ran(), ["bad"]);
        }
    }
}

#[test]
fn a_refused_result_costs_no_other() {
    let mock = Mock::start();
    let refusal = vec![Status::invalid_argument("too odd")];
    mock.state()
        .next_faults
        .insert("UpdateActionResult", refusal);
    let flags = format!("{} --remote-upload", mock.as_cache());
    let project = checkout(&files(4, 100));
    build_warned(&project, &flags, "would not take a result: too odd");
    assert_eq!(mock.state().results.len(), 3);
}

#[test]
fn a_blob_that_cannot_be_read_costs_only_its_own_result() {
    let (mock, nodes) = (Mock::start(), files(4, 100));
    fill(&mock.as_cache(), &nodes);
    let faults = vec![error(Code::Internal, None); 100];
    (mock.state().blob_faults).insert(digest_of_filled("f2", 100), faults);
    let second = checkout(&nodes);
    build_warned(&second, &mock.as_cache(), "would not give a blob");
    assert_eq!(second.ran(), ["f2"]);
}
