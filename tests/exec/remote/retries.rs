//! What is sent again after an error, how often, and how soon.

use super::mock::{Mock, error, for_call};
use super::{build, build_warned, chain, checkout, digest_of_filled, fill, filled, here_and_there};
use std::time::Duration;
use tonic::Code;

/// Far longer than the client's own first pause.
const DELAY: Duration = Duration::from_millis(700);

fn uploading(mock: &Mock) -> String {
    format!("{} --remote-upload", mock.as_cache())
}

#[test]
fn a_full_cache_is_sent_an_output_five_times_with_pauses() {
    for (method, size) in [("Write", 1 << 20), ("BatchUpdateBlobs", 100)] {
        let mock = Mock::start();
        let full = for_call(error(Code::ResourceExhausted, None));
        mock.state().faults.insert(method, Some(full));
        let project = checkout(&[filled("out", size)]);
        build_warned(&project, &uploading(&mock), "ResourceExhausted");
        let gaps = mock.state().gaps(method);
        assert_eq!(gaps.len(), 4);
        assert!(gaps.iter().all(|gap| gap.as_millis() >= 50), "{gaps:?}");
    }
}

#[test]
fn a_full_cache_is_not_sent_every_large_output() {
    let mock = Mock::start();
    let full = for_call(error(Code::ResourceExhausted, None));
    mock.state().faults.insert("Write", Some(full));
    let nodes: Vec<_> = (0..30)
        .map(|number| filled(&format!("f{number}"), 100_000 + number))
        .collect();
    build_warned(&checkout(&nodes), &uploading(&mock), "ResourceExhausted");
    // Eight are in flight at once.
    assert!(mock.state().count("Write") < 2 * 8 * 5);
}

#[test]
fn a_call_is_retried_no_sooner_than_the_server_asks() {
    for code in [
        Code::ResourceExhausted,
        Code::Unavailable,
        Code::FailedPrecondition,
    ] {
        let mock = Mock::start();
        let later = vec![for_call(error(code, Some(DELAY)))];
        mock.state().next_faults.insert("UpdateActionResult", later);
        fill(&mock.as_cache(), &chain()[..1]);
        assert!(mock.state().gaps("UpdateActionResult")[0] >= DELAY);
        assert_eq!(mock.state().results.len(), 1);
    }
}

#[test]
fn a_server_that_asks_for_a_pause_longer_than_the_timeout_is_given_up() {
    let mock = Mock::start();
    let tomorrow = error(Code::ResourceExhausted, Some(Duration::from_secs(86_400)));
    (mock.state().faults).insert("GetActionResult", Some(for_call(tomorrow)));
    build_warned(&checkout(&chain()), &mock.as_cache(), "going on without it");
    assert_eq!(mock.state().count("GetActionResult"), 1);
}

#[test]
fn only_the_blob_of_a_batch_that_failed_is_sent_again() {
    let mock = Mock::start();
    let [late, full, good] = ["late", "full", "good"].map(|name| digest_of_filled(name, 20));
    mock.state().unstated_batch_limit = Some(1 << 20);
    mock.state().blob_faults.extend([
        (
            late.clone(),
            vec![error(Code::ResourceExhausted, Some(DELAY))],
        ),
        (full.clone(), vec![error(Code::ResourceExhausted, None)]),
    ]);
    let project = checkout(&["late", "full", "good"].map(|name| filled(name, 20)));
    build_warned(&project, &uploading(&mock), "ResourceExhausted");
    let state = mock.state();
    assert_eq!(
        [late, full, good].map(|blob| state.times_received(&blob)),
        [2, 1, 1]
    );
    assert!(state.gaps("BatchUpdateBlobs")[0] >= DELAY);
    assert_eq!(state.results.len(), 2);
}

#[test]
fn a_write_that_broke_starts_again_under_a_new_name() {
    let (mock, blob) = (Mock::start(), digest_of_filled("out", 600_000));
    let breaks = vec![error(Code::Unavailable, None); 2];
    mock.state().blob_faults.insert(blob.clone(), breaks);
    fill(&mock.as_cache(), &[filled("out", 600_000)]);
    assert_eq!(mock.state().times_received(&blob), 3);
    assert_eq!(mock.state().results.len(), 1);
}

#[test]
fn an_execution_that_lacked_quota_is_retried_when_the_server_says_and_not_for_ever() {
    let (mock, project) = (Mock::start(), checkout(&chain()[..1]));
    mock.state().execution_faults = vec![error(Code::ResourceExhausted, Some(DELAY))];
    build(&project, &mock.as_cluster());
    assert_eq!(here_and_there(&project), (0, 1));
    assert!(mock.state().gaps("Execute")[0] >= DELAY);

    mock.state().calls.clear();
    mock.state().execution_faults = vec![error(Code::ResourceExhausted, None); 100];
    let second = checkout(&chain());
    build_warned(&second, &mock.as_cluster(), "ResourceExhausted");
    assert_eq!(here_and_there(&second), (3, 0));
    assert_eq!(mock.state().count("Execute"), 5);
}
