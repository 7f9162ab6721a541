//! Runs a server: its threads, the calls of the handler, and what they log.

use std::sync::Arc;

use sspur_library::abi::LOG;
use sspur_parts::http::{self as wire, Access, Settings};

use super::messages::{JSON, Pairs, Request, Response};
use super::signals::Signals;
use crate::collections::list::List;
use crate::collections::typed::Typed;
use crate::control::{handlers, stack, tasks};
use crate::formats::json;
use crate::machine::lock;
use crate::machine::trap::{self, trap};
use crate::memory;
use crate::system::output::{self, Relay};
use crate::system::{db, entry};
use crate::text::display;
use crate::values::{Closure, R, Str, Type, W};

const MOST_DEFAULT_WORKERS: usize = 8;
const MOST_WORKERS: W = 4096;

#[repr(C)]
pub struct Server {
    port: W,
    host: Str,
    workers: W,
    max_body: W,
    timeout_ms: W,
    max_requests: W,
    cors: List,
    gzip: W,
    files: Pairs,
    health: Str,
    cert: Str,
    key: Str,
    access_log: W,
}

impl Server {
    fn settings(&self) -> Settings {
        let port = self.port;
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        // SAFETY: the origins are strings.
        let cors = unsafe { self.cors.as_slice_of::<Str>() }.iter();
        Settings {
            port: port
                .try_into()
                .unwrap_or_else(|_| trap(format_args!("http.serve: there is no port {port}"))),
            host: self.host.as_str().into(),
            workers: match self.workers {
                ..=0 => cores().min(MOST_DEFAULT_WORKERS),
                count => count.min(MOST_WORKERS) as usize,
            },
            max_body: self.max_body.max(0) as usize,
            timeout: super::timeout(self.timeout_ms),
            max_requests: self.max_requests.max(0) as u64,
            cors: cors.map(|origin| origin.as_str().into()).collect(),
            gzip: self.gzip != 0,
            files: self.files.to_vec(),
            health: self.health.as_str().into(),
            cert: self.cert.as_str().into(),
            key: self.key.as_str().into(),
            access_log: (self.access_log != 0).then_some(log_access),
        }
    }
}

fn log_access(
    &Access {
        method,
        path,
        status,
        took,
        id,
    }: &Access,
) {
    let ms = took.as_micros() as f64 / 1000.0;
    if !output::logs_json() {
        return output::log_unhandled(&format!("info: {method} {path} {status} {ms:.3} ms {id}"));
    }
    let [method, path, id] = [method, path, id].map(|text| {
        let mut quoted = String::new();
        json::write_string(&mut quoted, text);
        quoted
    });
    output::log_unhandled(&format!(
        r#"info: {{"method":{method},"path":{path},"status":{status},"ms":{ms:.3},"id":{id}}}"#
    ));
}

/// What a thread needs to call the program's handler.
#[derive(Clone, Copy)]
struct Handler {
    function: Closure,
    timeout_ms: W,
    db_error: Type,
}

// SAFETY: the checker holds a handler to the rules of a task. The serving thread keeps it alive
// while requests can arrive, and a thread that calls it holds it on its own stack.
unsafe impl Send for Handler {}

impl Handler {
    /// A thread's whole life. It is parked except while it runs the handler.
    fn work(self, server: &dyn wire::Server) {
        let entered = stack::enter(|| {
            memory::settle();
            if entry::owns_process() {
                stack::trap_on_overflow();
            }
            let mut handle = |request: &wire::Request, peer: &str| {
                let response = memory::unparked(|| self.respond(request, peer));
                db::abandon_transactions();
                response
            };
            // SAFETY: values are used only while unparked, and `respond` catches every trap.
            unsafe { memory::parked_unchecked(|| server.work(&mut handle)) }
        });
        if let Err(trap) = entered {
            output::log_unhandled(&format!("error: http.serve: {}", trap.message));
            server.stop();
        }
    }

    fn respond(self, request: &wire::Request, peer: &str) -> wire::Response {
        let ended = tasks::as_first_task(|| tasks::isolated(0, || self.call(request, peer)));
        let ended = ended.unwrap_or_else(|trap| {
            Err(format!("runtime error: {}{}", trap.message, trap.backtrace))
        });
        ended.unwrap_or_else(|cause| {
            let (method, path) = (
                &request.method,
                request.url.split('?').next().unwrap_or_default(),
            );
            let id = wire::header(&request.headers, "x-request-id").unwrap_or_default();
            output::log_unhandled(&format!("error: {method} {path} {id}: {cause}"));
            error_response(500, r#""internal error""#)
        })
    }

    /// The response, or else a cause that is for the log and not for the client.
    fn call(self, request: &wire::Request, peer: &str) -> Result<wire::Response, String> {
        let request = memory::boxed(Request {
            method: Str::new(&request.method),
            url: Str::new(&request.url),
            headers: Pairs::new(&request.headers),
            body: Str::new(&request.body),
            timeout_ms: self.timeout_ms,
            retries: 0,
            redirects: 0,
            peer: Str::new(peer),
        });
        // SAFETY: the handler takes a `Request`. It gives a `Response` or raises an error, since no
        // effect handler lies outside it.
        let response = unsafe {
            match self
                .function
                .call1(std::ptr::from_ref(request) as W)
                .result()
            {
                Ok(response) => &*(response as *const Response),
                Err(error) => {
                    return self.on_error(Typed::new(error.value, Type::from_word(error.status)));
                }
            }
        };
        Ok(wire::Response {
            status: response.status,
            headers: response.headers.to_vec(),
            body: [response.body.as_bytes(), response.data.as_slice()].concat(),
        })
    }

    fn on_error(self, error: Typed) -> Result<wire::Response, String> {
        let name = error
            .as_record()
            .map_or("", |record| record.variant().name());
        let status = match (error.ty().same_as(self.db_error), name) {
            (true, "NoRow") => return Ok(error_response(404, r#""not found""#)),
            (true, "Busy") => return Ok(error_response(503, r#""the database is busy""#)),
            (true, "Constraint") | (false, "Conflict") => 409,
            (true, _) => return Err(display::plain(error)),
            (_, "NotFound") => 404,
            (_, "Forbidden") => 403,
            (_, "Unauthorized") => 401,
            (_, "Invalid" | "BadRequest") => 400,
            _ => 422,
        };
        // SAFETY: the word has its type, and encoding gives a string.
        let text = unsafe { Str::from_word(json::ss_json_encode(error.word(), error.ty())) };
        Ok(error_response(status, text.as_str()))
    }
}

fn error_response(status: W, json: &str) -> wire::Response {
    wire::Response {
        status,
        headers: vec![("content-type".into(), JSON.into())],
        body: format!(r#"{{"error":{json}}}"#).into_bytes(),
    }
}

/// Starts the server's threads, and passes on what they log until it has stopped.
fn run(server: &Arc<dyn wire::Server>, handler: Handler, signals: &Signals) -> Result<W, R> {
    // A `handle` around the call gets the lines of every thread, but can run only on this one.
    let relay = handlers::is_handled(LOG).then(Relay::default);
    memory::settle();
    memory::set_single_threaded(false);
    for _ in 0..server.threads() {
        let (server, relay) = (server.clone(), relay.clone());
        let work = move || output::relaying(relay, || handler.work(&*server));
        if let Err(error) = std::thread::Builder::new().spawn(work) {
            trap(format_args!("http.serve: cannot start a thread: {error}"));
        }
    }
    output::ss_log_info(Str::join(&["listening on ", &server.url()])).result()?;
    loop {
        output::flush();
        if signals.ask_to_stop() {
            server.stop();
        }
        let is_running = output::relaying(relay.clone(), || tasks::blocking(|| server.supervise()));
        let lines = relay
            .as_ref()
            .map(|lines| std::mem::take(&mut *lock(lines)));
        for line in lines.unwrap_or_default() {
            output::ss_log(Str::new(&line)).result()?;
        }
        if !is_running {
            return Ok(0);
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_http_serve_with(
    record: &Server,
    function: Closure,
    db_error: Type,
) -> R {
    let server = wire::listen(record.settings())
        .unwrap_or_else(|why| trap(format_args!("http.serve: {why}")));
    // SAFETY: ignoring a signal has no precondition.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    let signals = Signals::watch();
    let handler = Handler {
        function,
        timeout_ms: record.timeout_ms,
        db_error,
    };
    let ended = trap::catch(|| R::of(|| run(&server, handler, &signals)));
    // A trap, or an arm for `log` that does not resume, leaves the server running.
    server.stop();
    tasks::blocking(|| while server.supervise() {});
    memory::keep_alive(function);
    drop((server, signals));
    ended.unwrap_or_else(|trap| trap.raise())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_http_serve(port: W, function: Closure, db_error: Type) -> R {
    // SAFETY: the contract is the same.
    unsafe { ss_http_serve_with(ss_http_server(port), function, db_error) }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_http_server(port: W) -> &'static Server {
    let none = Str::new("");
    memory::boxed(Server {
        port,
        host: Str::new("127.0.0.1"),
        workers: 0,
        max_body: 1 << 20,
        timeout_ms: super::DEFAULT_TIMEOUT_MS,
        max_requests: 0,
        cors: List::empty(),
        gzip: 0,
        files: Pairs::empty(),
        health: none,
        cert: none,
        key: none,
        access_log: 1,
    })
}
