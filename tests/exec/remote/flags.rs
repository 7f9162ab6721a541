//! The flags, their variables, secure connections and secrets.

use super::mock::Mock;
use super::{build, build_warned, can_run, chain, checkout, command, here_and_there, succeeds};
use crate::project::finish;
use tonic::Status;
use tonic::transport::{Identity, ServerTlsConfig};

const SECRET: &str = "hunter2-token";

#[test]
fn each_flag_has_a_variable_that_the_flag_overrides() {
    let mock = Mock::start();
    let run = |flags| {
        let project = checkout(&chain());
        succeeds(command(&project, flags).envs([
            ("SSPUR_REMOTE_CACHE", &*format!("grpc://{}/", mock.address)),
            ("SSPUR_REMOTE_UPLOAD", "1"),
            ("SSPUR_REMOTE_EXEC", ""),
            ("SSPUR_REMOTE_HEADER", "x-one=1\r\nX-Two: a=b\n"),
        ]))
        .warns(0);
        here_and_there(&project)
    };
    assert_eq!(
        [run(""), run(""), run("--remote-cache=")],
        [(3, 0), (0, 3), (3, 0)]
    );
    for (method, headers) in &mock.state().calls {
        assert!(
            headers["x-one"] == "1" && headers["x-two"] == "a=b",
            "{method}"
        );
    }
}

#[test]
fn bad_settings_are_refused_by_name_without_their_values() {
    let (mock, project) = (Mock::start(), checkout(&chain()));
    let (cache, address) = (mock.as_cache(), mock.address);
    for (flags, message) in [
        (
            format!("--remote-cache http://{address}"),
            "--remote-cache (or SSPUR_REMOTE_CACHE)",
        ),
        (
            format!("--remote-exec grpc://me:{SECRET}@{address}"),
            "grpcs://HOST:PORT",
        ),
        (format!("{cache}/path"), "grpcs://HOST:PORT"),
        (format!("{cache}99999"), "grpcs://HOST:PORT"),
        (format!("{cache} --remote-header {SECRET}"), "NAME=VALUE"),
        (format!("{cache} --remote-header é={SECRET}"), "NAME=VALUE"),
        (format!("{cache} --remote-platform pool:big"), "NAME=VALUE"),
        (format!("{cache} --remote-jobs 0"), "from 1 to 1024"),
        (
            format!("{cache} --remote-timeout inf"),
            "a number of seconds",
        ),
        (format!("{cache} --remote-ca absent.pem"), "absent.pem"),
        (format!("{cache} --remote-ca in"), "none in PEM form"),
        ("--remote-upload".into(), "needs --remote-cache"),
        (format!("{cache} -f build.ninja"), "need --cache"),
    ] {
        project.write("build.ninja", "");
        let refused = finish(command(&project, &flags).spawn().unwrap());
        assert!(!refused.exits(2).says(message).stderr.contains(SECRET));
    }
    assert!(project.ran().is_empty() && mock.state().calls.is_empty());
}

#[test]
fn a_headers_value_goes_to_the_server_and_nowhere_else() {
    let (mock, project) = (Mock::start(), checkout(&chain()));
    let echo = Status::unauthenticated(format!("{SECRET} has expired"));
    mock.state().faults.insert("UpdateActionResult", Some(echo));
    let run = |flags: &str| {
        let header = format!("authorization=Bearer {SECRET}");
        let finished = succeeds(command(&project, flags).env("SSPUR_REMOTE_HEADER", header));
        assert!(!format!("{finished:?}").contains(SECRET), "{finished:?}");
        finished
    };
    run(&format!("{} --remote-upload -v --explain", mock.as_cache())).says("*** has expired");
    run("--help");
    project.shell(&format!("grep -r {SECRET} ..")).exits(1);
    let state = mock.state();
    assert_eq!(
        state.calls[0].1["authorization"],
        format!("Bearer {SECRET}")
    );
    assert!(
        state
            .blobs
            .values()
            .all(|blob| !String::from_utf8_lossy(blob).contains(SECRET))
    );
}

#[test]
fn a_secure_server_is_trusted_only_by_its_certificate() {
    let keys = checkout(&[]);
    let made = keys.shell(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout key -out pem",
    );
    if !can_run((made.code == Some(127)).then(|| "openssl is not installed".into())) {
        return;
    }
    let identity = Identity::from_pem(keys.read("pem"), keys.read("key"));
    let mock = Mock::secure(ServerTlsConfig::new().identity(identity));
    let cache = format!("--remote-cache grpcs://{}", mock.address);
    let trusting = || {
        let project = checkout(&chain());
        project.write(
            "ca.pem",
            format!("\u{feff}{}", keys.read("pem").replace('\n', "\r\n")),
        );
        project
    };
    build_warned(&checkout(&chain()), &cache, "cert");
    assert_eq!(mock.state().calls.len(), 0);
    build(
        &trusting(),
        &format!("{cache} --remote-ca ca.pem --remote-upload"),
    );
    let second = trusting();
    let system_roots = ("SSL_CERT_FILE", keys.path("pem"));
    succeeds(command(&second, &cache).envs([system_roots])).warns(0);
    assert_eq!(here_and_there(&second), (0, 3));
}
