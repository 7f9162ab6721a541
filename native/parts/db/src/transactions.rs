//! Lends connections to threads. A thread keeps one for as long as a transaction is open on it,
//! whether `begin` opened that or the program's own SQL did.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::Connection;
use sspur_parts::db::{Error, Id, Result};

use crate::pool::{self, Pool, Turn};
use crate::statements::execute;

struct Loan {
    pool: Arc<Pool>,
    /// Taken only when the loan ends.
    connection: Option<Connection>,
    /// For each call of `begin` that has not ended, its turn, or none if it made a savepoint.
    levels: Vec<Option<Turn>>,
}

thread_local! {
    static LOANS: RefCell<BTreeMap<Id, Loan>> = const { RefCell::new(BTreeMap::new()) };
}

impl Loan {
    fn new(pool: Arc<Pool>) -> Result<Loan> {
        let connection = Some(pool.borrow()?);
        Ok(Loan {
            pool,
            connection,
            levels: Vec::new(),
        })
    }

    fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("the loan has not ended")
    }

    /// The connection, if a statement on it would still do what the program means.
    fn usable(&self) -> Result<&Connection> {
        if self.pool.is_closed() {
            return Err(pool::closed());
        }
        // Some errors make SQLite roll everything back. Later statements must not commit one by one.
        if !self.levels.is_empty() && self.connection().is_autocommit() {
            return Err(Error::Sql("the transaction has already ended".into()));
        }
        Ok(self.connection())
    }

    /// Keeps the connection for this thread if a transaction needs it, or else gives it back.
    fn keep_or_end(self, db: Id) {
        let is_open = !self.connection().is_autocommit() && !self.pool.is_closed();
        if is_open || !self.levels.is_empty() {
            LOANS.with_borrow_mut(|loans| loans.insert(db, self));
        }
    }

    fn undo_level(&self) {
        let sql = match self.levels.last() {
            Some(None) => "rollback to sspur; release sspur",
            _ => "rollback",
        };
        // It fails if SQLite has rolled back by itself.
        let _ = execute(self.connection(), sql, &[]);
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            if !connection.is_autocommit() {
                let _ = execute(&connection, "rollback", &[]);
            }
            self.pool.give_back(connection);
        }
    }
}

fn kept(db: Id) -> Option<Loan> {
    LOANS.with_borrow_mut(|loans| loans.remove(&db))
}

pub fn with_connection<T>(db: Id, body: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let loan = kept(db).map_or_else(|| Loan::new(Pool::of(db)?), Ok)?;
    let result = loan.usable().and_then(body);
    loan.keep_or_end(db);
    result
}

pub fn release_if_done(db: Id) {
    if let Some(loan) = kept(db) {
        loan.keep_or_end(db);
    }
}

pub fn begin(db: Id) -> Result<()> {
    let (mut loan, turn, sql) = match kept(db) {
        Some(loan) => (loan, None, "savepoint sspur"),
        None => {
            let pool = Pool::of(db)?;
            let turn = pool.take_turn()?;
            (Loan::new(pool)?, Some(turn), "begin immediate")
        }
    };
    let begun = loan.usable().and_then(|it| execute(it, sql, &[]));
    if begun.is_ok() {
        loan.levels.push(turn);
    }
    loan.keep_or_end(db);
    begun.map(drop)
}

pub fn commit(db: Id) -> Result<()> {
    let mut loan = kept(db).ok_or_else(pool::closed)?;
    let sql = match loan.levels.last() {
        Some(None) => "release sspur",
        _ => "commit",
    };
    let committed = loan.usable().and_then(|it| execute(it, sql, &[]));
    if committed.is_err() {
        loan.undo_level();
    }
    loan.levels.pop();
    loan.keep_or_end(db);
    committed.map(drop)
}

pub fn roll_back(db: Id) {
    if let Some(mut loan) = kept(db) {
        loan.undo_level();
        loan.levels.pop();
        loan.keep_or_end(db);
    }
}

pub fn abandon_transactions() {
    LOANS.take();
}
