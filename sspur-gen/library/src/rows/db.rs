//! The rows of `db`. The checker makes `P` a list of one column type, a tuple of the elements of a
//! list literal, or `Unit` for no parameters.

use crate::builtin::{Builtin, GLOBAL, call, typed};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    typed(GLOBAL, "db.open(path: Str) -> Db ! db, fail[DbErr]", "ss_db_open", &["DbErr"])
        .doc("Opens a SQLite file, which it creates if need be, or a new database in memory for `\":memory:\"`."),
    call(GLOBAL, "db.close(c: Db) -> Unit ! db", "ss_db_close")
        .doc("Closes the database for everyone who holds it."),
    typed(GLOBAL, "db.exec[P](c: Db, sql: Str, params: P) -> Int ! db, fail[DbErr]", "ss_db_exec", &["P", "DbErr"])
        .doc("Runs SQL and counts the rows that it changed; `params` is a list with a value for each `?`, and may be left out."),
    typed(GLOBAL, "db.query[T, P](c: Db, sql: Str, params: P) -> List[T] ! db, fail[DbErr]", "ss_db_query", &["T", "P", "DbErr"]).decodes()
        .doc("All the rows of a query, each as a record, a tuple or its first column; `params` is as for `db.exec`."),
    typed(GLOBAL, "db.one[T, P](c: Db, sql: Str, params: P) -> T ! db, fail[DbErr]", "ss_db_one", &["T", "P", "DbErr"]).decodes()
        .doc("The only row of a query; it raises `NoRow` for none and `Mismatch` for several."),
    typed(GLOBAL, "db.opt[T, P](c: Db, sql: Str, params: P) -> Opt[T] ! db, fail[DbErr]", "ss_db_opt", &["T", "P", "DbErr"]).decodes()
        .doc("The row of a query, if it has one; it raises `Mismatch` for several."),
    typed(GLOBAL, "db.tx[A, e](c: Db, f: () -> A ! e) -> A ! db, fail[DbErr], e", "ss_db_tx", &["DbErr"])
        .doc("Calls `f` in a transaction, which is committed if `f` returns and rolled back if it raises or traps."),
    typed(GLOBAL, "db.migrate(c: Db, steps: List[Str]) -> Int ! db, fail[DbErr]", "ss_db_migrate", &["DbErr"])
        .doc("Runs the steps of a schema that the database has not had yet, and counts them."),
];
