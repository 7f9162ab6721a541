//! `sspur lsp`: a server for the Language Server Protocol, on the same front stage as `check`.
//!
//! One thread answers messages in order. Whenever none is waiting it checks packages, the edited
//! one first, and it breaks that off for the next message. A module imports only from those above
//! it in this list.

#![forbid(unsafe_code)]

mod source; // Positions, URIs, tokens and the repair of half-written code.

mod model; // Open files, their packages, and what each name means.

mod features; // A file for each kind of request.

mod diagnostics; // What `check` would report, kept up to date in the editor.

mod server; // The loop, and the table of requests.

use sspur_exec::Budget;

type Error = Box<dyn std::error::Error + Send + Sync>;

/// Serves an editor on standard input and output. Returns whether it asked for a shutdown before
/// it left, which the protocol makes the exit status.
pub fn serve(budget: Budget) -> Result<bool, Error> {
    let (connection, threads) = lsp_server::Connection::stdio();
    let was_shut_down = sspur_gen::front::on_deep_stack(|| server::run(connection, budget))??;
    threads.join()?;
    Ok(was_shut_down)
}
