//! Says where a trap happened: in one line on a terminal, and call by call under `SSPUR_BACKTRACE=1`.

use std::ffi::{c_int, c_void};
use std::io::IsTerminal;

use super::lines::{Lines, Place};
use super::program::Function;

/// How many of the innermost frames are looked at.
const MOST_FRAMES: usize = 256;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        frames: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> u64;
}

/// Whether the user has turned on this switch in the environment.
pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// The name of the function that has called the runtime.
pub fn innermost() -> Option<String> {
    let mut found = None;
    each_return_address(&mut |address| {
        found = Function::returned_to(address).and_then(|it| source_name(it.symbol));
        found.is_some()
    });
    found
}

/// The lines that follow a trap's message, each with a line feed before it.
pub fn capture() -> String {
    let wants_all = is_set("SSPUR_BACKTRACE");
    if !(wants_all || std::io::stderr().is_terminal() && Lines::of_this_program().is_some()) {
        return String::new();
    }
    let (mut calls, mut frames, mut calls_runtime) = (Vec::new(), 0, true);
    each_return_address(&mut |address| {
        let function = Function::returned_to(address);
        match (function, Lines::of_this_program()) {
            (Some(function), Some(lines)) => {
                describe(lines, function, address, calls_runtime, &mut calls);
            }
            (Some(function), None) => {
                calls.extend(source_name(function.symbol).map(|name| format!("in {name}")));
            }
            (None, _) => {}
        }
        calls_runtime = function.is_none();
        frames += 1;
        frames == MOST_FRAMES || !wants_all && !calls.is_empty()
    });
    if !wants_all {
        calls.truncate(1);
    }
    let mut text = String::new();
    for same in calls.chunk_by(|a, b| a == b) {
        let repeated = if same.len() > 1 { " (recursively)" } else { "" };
        text.extend(["\n  ", &same[0], repeated]);
    }
    if frames == MOST_FRAMES {
        text.push_str("\n  ...");
    }
    text
}

/// Adds a line for the frame of `function`, after one for the callee that was inlined there, if any.
fn describe(
    lines: &Lines,
    function: &Function,
    address: u64,
    calls_runtime: bool,
    calls: &mut Vec<String>,
) {
    let name = |place: Place| qualified(place.symbol, place.name).unwrap_or_default();
    let start = lines.start(function);
    let call = lines.call(function, address, calls_runtime);
    let place = call.or(start.filter(|_| calls.is_empty()));
    calls.extend(place.map(|it| format!("at {}:{} in {}", it.file, it.line, name(it))));
    let outer = start.map(name);
    if outer != place.map(name) {
        calls.extend(outer.map(|name| format!("in {name}")));
    }
}

/// Walks the stack outwards, until `is_last` says to stop.
fn each_return_address(mut is_last: &mut dyn FnMut(u64) -> bool) {
    unsafe extern "C" fn visit(frame: *mut c_void, is_last: *mut c_void) -> c_int {
        // SAFETY: this is the function below.
        let is_last = unsafe { &mut *is_last.cast::<&mut dyn FnMut(u64) -> bool>() };
        // SAFETY: the unwinder passes a valid frame.
        c_int::from(is_last(unsafe { _Unwind_GetIP(frame) }))
    }
    // SAFETY: the unwinder only hands the function on to `visit`.
    unsafe { _Unwind_Backtrace(visit, (&raw mut is_last).cast()) };
}

/// `S_shop__total$2` is a part of `shop.total`.
fn source_name(symbol: &str) -> Option<String> {
    let (_, rest) = symbol.split_once("__")?;
    qualified(symbol, rest.split(['$', '.']).next()?)
}

/// `name` in the package of `symbol`. The root package is left out, as in a trap's message.
fn qualified(symbol: &str, name: &str) -> Option<String> {
    let (package, _) = symbol.strip_prefix("S_")?.split_once("__")?;
    Some(match super::is_root_package(package) {
        true => name.to_string(),
        false => format!("{package}.{name}"),
    })
}
