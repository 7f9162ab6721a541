//! `examples/notes`, built with its dependency from a folder index and driven by curl.

use super::{Running, direct};
use crate::sandbox::{Ran, Sandbox, has_tool};
use std::path::Path;

#[test]
fn the_notes_service_keeps_each_users_notes_across_a_restart() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::with(&[]);
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/notes");
    Ran::of(sandbox.program("cp").arg("-R").arg(example).arg(".")).ok();
    Ran::of(sandbox.program("sh").arg("notes/make-index")).ok();
    for words in ["test", "build -o ../service"] {
        Ran::of(sandbox.command("notes", words).env("SSPUR_INDEX", "index")).ok();
    }
    let start = || Running::start(sandbox.program(sandbox.path("service")).env("PORT", "0"));
    // Gives the status and the body.
    let curl = |server: &Running, path: &str, token: &str, body: &str| {
        let mut curl = direct(sandbox.program("curl"));
        curl.args([
            "-sS",
            "-w",
            "%{http_code}",
            "-H",
            &format!("Authorization: Bearer {token}"),
        ]);
        if !body.is_empty() {
            curl.args(["-d", body]);
        }
        let printed = Ran::of(curl.arg(format!("{}{path}", server.url)))
            .ok()
            .stdout;
        let (body, status) = printed.split_at(printed.len() - 3);
        format!("{status} {body}")
    };
    let account = |name, password| format!(r#"{{"name":"{name}","password":"{password}"}}"#);
    let token = |answer: String| {
        answer
            .strip_prefix(r#"201 {"token":""#)
            .expect(&answer)
            .replace("\"}", "")
    };

    let server = start();
    let [ann, bob] =
        ["ann", "bob"].map(|name| token(curl(&server, "/users", "", &account(name, "green tea"))));
    assert_eq!(
        curl(&server, "/users", "", &account("ann", "black tea")),
        r#"409 {"error":"Conflict"}"#
    );
    assert!(
        curl(&server, "/users", "", &account("cat", "short")).contains("password: must satisfy")
    );
    let note = r#"{"slug":"tea-for-2","title":"Tea, for 2!","text":"'); drop table notes; --"}"#;
    assert_eq!(curl(&server, "/notes", &ann, note), format!("201 {note}"));
    assert_eq!(curl(&server, "/notes", &bob, ""), "200 []");
    assert_eq!(
        curl(&server, "/notes/tea-for-2", &bob, ""),
        r#"404 {"error":"not found"}"#
    );
    assert!(curl(&server, "/notes", "guess", "").starts_with("401"));
    server.signal("TERM");
    assert_eq!(server.finish().0, Some(0));
    assert!(!String::from_utf8_lossy(&sandbox.read("notes.db")).contains("green tea"));

    let server = start();
    assert!(curl(&server, "/sessions", "", &account("ann", "black tea")).starts_with("401"));
    let ann = token(curl(&server, "/sessions", "", &account("ann", "green tea")));
    assert_eq!(
        curl(&server, "/notes/tea-for-2", &ann, ""),
        format!("200 {note}")
    );
}
