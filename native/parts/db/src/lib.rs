//! SQLite databases, an optional part of the runtime.

mod migrations;
mod pool;
mod statements;
mod transactions;

use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::ErrorCode;
use sspur_parts::db::{Cell, Error, Id, Result, Rows};

use migrations::migrate;
use pool::{close, open};
use transactions::{abandon_transactions, begin, commit, roll_back, with_connection};

fn execute(db: Id, sql: &str, parameters: &[Cell]) -> Result<i64> {
    with_connection(db, |it| statements::execute(it, sql, parameters))
}

fn query(db: Id, sql: &str, parameters: &[Cell], most: usize) -> Result<Rows> {
    with_connection(db, |it| statements::query(it, sql, parameters, most))
}

sspur_parts::export_db!();

/// A failure of SQLite, with its own text.
fn failure(error: rusqlite::Error) -> Error {
    let (code, text) = match error {
        rusqlite::Error::SqlInputError { error, msg, .. } => (error.code, msg),
        rusqlite::Error::SqliteFailure(error, Some(text)) => (error.code, text),
        rusqlite::Error::MultipleStatement => {
            return Error::Sql("only db.exec without parameters takes several statements".into());
        }
        other => return Error::Sql(other.to_string()),
    };
    match code {
        ErrorCode::ConstraintViolation => Error::Constraint(text),
        ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked => Error::Busy(text),
        // The library has added the path.
        ErrorCode::CannotOpen => Error::Sql("unable to open database file".into()),
        _ => Error::Sql(text),
    }
}

/// A panic ends the program, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
