//! `db`. SQLite is in `native/parts/db`, and this side turns values into its cells and back.

mod parameters;
mod rows;

use std::sync::OnceLock;

use sspur_parts::db::{self as sqlite, Error, Id, Opened};

use crate::collections::list::List;
use crate::collections::typed::Typed;
use crate::machine::trap;
use crate::memory;
use crate::values::{Closure, NONE, R, Str, Type, W, field, object, some};

/// The variants of `DbErr`.
const SQL: W = 0;
const CONSTRAINT: W = 1;
const BUSY: W = 2;
const NO_ROW: W = 3;
const MISMATCH: W = 4;

/// A database in memory counts as this many bytes allocated.
const COST: usize = 256 << 10;

/// Set by `db.open`, so that a server does not link SQLite merely to clean up after it.
static ABANDON: OnceLock<fn()> = OnceLock::new();

/// Rolls back the transactions that this thread has left open.
pub fn abandon_transactions() {
    ABANDON.get().inspect(|abandon| abandon());
}

/// For a database that any `db.open` may give again, the word is twice its id plus 1. For any other
/// it points to the id, and the collector closes the database once nothing holds it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Db(W);

struct Closer(Id);

impl Drop for Closer {
    fn drop(&mut self) {
        sqlite::close(self.0);
    }
}

impl Db {
    fn new(opened: Opened) -> Db {
        match opened {
            Opened::Shared(id) => Db(2 * id as W + 1),
            Opened::Private(id) => {
                let holder = &*memory::boxed(id);
                memory::drop_with(holder, Box::new(Closer(id)), COST);
                Db(std::ptr::from_ref(holder) as W)
            }
        }
    }

    /// Makes a call that may wait.
    fn with<T: Send>(self, mut call: impl FnMut(Id) -> T + Send) -> T {
        let id = match self.0 % 2 {
            1 => self.0 / 2,
            // SAFETY: an even word points to the id.
            _ => unsafe { field(self.0, 0) },
        };
        let result = memory::parked(|| call(id as Id));
        memory::keep_alive(self);
        result
    }

    /// The first rows of a query, up to `most`.
    fn query(self, sql: Str, parameters: Typed, most: usize) -> sqlite::Result<sqlite::Rows> {
        let (sql, cells) = (sql.as_str(), parameters::cells(parameters)?);
        let rows = self.with(|id| sqlite::query(id, sql, &cells, most));
        memory::keep_alive(parameters);
        rows
    }

    /// The row of a query that may have one at most. `name` is that of the call.
    fn row(self, name: &str, sql: Str, parameters: Typed, ty: Type) -> sqlite::Result<Option<W>> {
        let found = self.query(sql, parameters, 2)?;
        if found.cells.len() > found.columns.len() {
            return Err(Error::Mismatch(format!(
                "{name}: the query returned more than one row"
            )));
        }
        Ok(rows::decode(&found, ty)?.get(0).copied())
    }
}

/// Returns a value, or raises a `DbErr`, whose descriptor is `error_type`.
fn outcome(result: sqlite::Result<W>, error_type: W) -> R {
    let with_text = |variant, text: String| object([variant, Str::new(&text).word()]);
    let value = match result {
        Ok(value) => return R::normal(value),
        Err(Error::Sql(text)) => with_text(SQL, text),
        Err(Error::Constraint(text)) => with_text(CONSTRAINT, text),
        Err(Error::Busy(text)) => with_text(BUSY, text),
        Err(Error::NoRow) => NO_ROW,
        Err(Error::Mismatch(text)) => with_text(MISMATCH, text),
    };
    R {
        value,
        status: error_type,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_db_open(path: Str, error_type: W) -> R {
    ABANDON.get_or_init(|| sqlite::abandon_transactions);
    let opened = super::on_path(path, sqlite::open);
    outcome(opened.map(|opened| Db::new(opened).0), error_type)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_db_close(db: Db) -> W {
    db.with(sqlite::close);
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_db_exec(db: Db, sql: Str, parameters: W, of: Type, error_type: W) -> R {
    // SAFETY: the parameters have the type `of`.
    let (sql, parameters) = (sql.as_str(), unsafe { Typed::new(parameters, of) });
    let cells = parameters::cells(parameters);
    let changed = cells.and_then(|cells| db.with(|id| sqlite::execute(id, sql, &cells)));
    memory::keep_alive(parameters);
    outcome(changed, error_type)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_db_query(
    db: Db,
    sql: Str,
    parameters: W,
    row: Type,
    of: Type,
    error_type: W,
) -> R {
    // SAFETY: the parameters have the type `of`.
    let found = db.query(sql, unsafe { Typed::new(parameters, of) }, usize::MAX);
    outcome(
        found
            .and_then(|found| rows::decode(&found, row))
            .map(List::word),
        error_type,
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_db_one(
    db: Db,
    sql: Str,
    parameters: W,
    row: Type,
    of: Type,
    error_type: W,
) -> R {
    // SAFETY: the parameters have the type `of`.
    let found = db.row("db.one", sql, unsafe { Typed::new(parameters, of) }, row);
    outcome(
        found.and_then(|found| found.ok_or(Error::NoRow)),
        error_type,
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_db_opt(
    db: Db,
    sql: Str,
    parameters: W,
    row: Type,
    of: Type,
    error_type: W,
) -> R {
    // SAFETY: the parameters have the type `of`.
    let found = db.row("db.opt", sql, unsafe { Typed::new(parameters, of) }, row);
    outcome(found.map(|found| found.map_or(NONE, some)), error_type)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_db_tx(db: Db, body: Closure, error_type: W) -> R {
    if let Err(error) = db.with(sqlite::begin) {
        return outcome(Err(error), error_type);
    }
    // SAFETY: the body takes no argument.
    match trap::catch(|| unsafe { body.call0() }) {
        Ok(R { value, status: 0 }) => outcome(db.with(sqlite::commit).map(|()| value), error_type),
        unwinding => {
            db.with(sqlite::roll_back);
            unwinding.unwrap_or_else(|trap| trap.raise())
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_db_migrate(db: Db, steps: List, error_type: W) -> R {
    // SAFETY: the steps are strings.
    let texts = unsafe { steps.as_slice_of::<Str>() }.iter();
    let texts: Vec<_> = texts.map(|step| step.as_str()).collect();
    let applied = db.with(|id| sqlite::migrate(id, &texts));
    memory::keep_alive(steps);
    outcome(applied, error_type)
}
