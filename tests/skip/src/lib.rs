//! How a test says that this machine lacks what it needs.

use std::io::Write;

/// Whether a tool is on the `PATH`. If not, says that the test is skipped.
pub fn has_tool(name: &str) -> bool {
    let found = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(name).exists());
    if !found {
        skip(&format!("{name} is not installed"));
    }
    found
}

/// Says what the current test leaves unchecked, past the test harness's capture of output. Where
/// nothing should be missing, as in CI, it fails the test.
pub fn skip(reason: &str) {
    let is_needed = std::env::var_os("SSPUR_TESTS_NEED_EVERYTHING").is_some();
    assert!(!is_needed, "{reason}");
    let thread = std::thread::current();
    let line = format!("skipped {}: {reason}\n", thread.name().unwrap_or_default());
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
