//! SQLite databases.

use std::borrow::Cow;

/// An open database. No number is used twice.
pub type Id = u64;

/// A value of one of SQLite's storage classes.
pub enum Cell<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Blob(Cow<'a, [u8]>),
}

/// The language's `DbErr`.
pub enum Error {
    Sql(String),
    Constraint(String),
    Busy(String),
    NoRow,
    Mismatch(String),
}

pub type Result<T> = std::result::Result<T, Error>;

pub enum Opened {
    /// Opening the same path again gives the same database.
    Shared(Id),
    /// Only the one who opened it can reach it.
    Private(Id),
}

pub struct Rows {
    pub columns: Vec<String>,
    /// Row after row.
    pub cells: Vec<Cell<'static>>,
}

part! {
    db, export_db;
    fn open(path: &str) -> Result<Opened>;
    fn close(db: Id);
    /// Gives the number of rows that changed. Without parameters, `sql` may be several statements.
    fn execute(db: Id, sql: &str, parameters: &[Cell]) -> Result<i64>;
    /// Gives the first rows, up to `most`.
    fn query(db: Id, sql: &str, parameters: &[Cell], most: usize) -> Result<Rows>;
    /// Begins a transaction for this thread, or a savepoint inside the one that it has.
    fn begin(db: Id) -> Result<()>;
    /// Ends what `begin` began last. If that cannot be committed, it is rolled back.
    fn commit(db: Id) -> Result<()>;
    fn roll_back(db: Id);
    /// Rolls back every transaction that this thread has left open.
    fn abandon_transactions();
    /// Gives the number of steps that it applied.
    fn migrate(db: Id, steps: &[&str]) -> Result<i64>;
}
