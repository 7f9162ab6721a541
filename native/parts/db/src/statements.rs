//! Runs SQL on one connection. Values reach it only as bound parameters.

use std::borrow::Cow;

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::ValueRef;
use rusqlite::{Batch, Connection, Statement};
use sspur_parts::db::{Cell, Error, Result, Rows};

use crate::failure;

/// SQLite would take a NUL for the end of the text, and run only what comes before it.
fn refuse_nul(sql: &str) -> Result<()> {
    match sql.contains('\0') {
        true => Err(Error::Sql("the SQL contains a NUL character".into())),
        false => Ok(()),
    }
}

pub fn execute(connection: &Connection, sql: &str, parameters: &[Cell]) -> Result<i64> {
    refuse_nul(sql)?;
    if !parameters.is_empty() {
        let mut statement = connection.prepare_cached(sql).map_err(failure)?;
        return run(connection, &mut statement, parameters);
    }
    let (mut statements, mut changed) = (Batch::new(connection, sql), 0);
    while let Some(mut statement) = statements.next().map_err(failure)? {
        changed += run(connection, &mut statement, &[])?;
    }
    Ok(changed)
}

fn run(connection: &Connection, statement: &mut Statement, parameters: &[Cell]) -> Result<i64> {
    bind(statement, parameters)?;
    let before = connection.total_changes();
    let mut rows = statement.raw_query();
    while rows.next().map_err(failure)?.is_some() {}
    // `changes` leaves out the work of triggers, but only an insert, update or delete resets it.
    let has_changed = connection.total_changes() != before;
    Ok(if has_changed {
        connection.changes() as i64
    } else {
        0
    })
}

pub fn query(connection: &Connection, sql: &str, parameters: &[Cell], most: usize) -> Result<Rows> {
    refuse_nul(sql)?;
    let mut statement = connection.prepare_cached(sql).map_err(failure)?;
    bind(&mut statement, parameters)?;
    let mut cells = Vec::new();
    let mut rows = statement.raw_query();
    for _ in 0..most {
        let Some(row) = rows.next().map_err(failure)? else {
            break;
        };
        let statement: &Statement = row.as_ref();
        for column in 0..statement.column_count() {
            cells.push(cell(row.get_ref(column).map_err(failure)?));
        }
    }
    drop(rows);
    // Only now, since the first step prepares the statement again if the schema has changed.
    let columns = statement.column_names().map(String::from).collect();
    Ok(Rows { columns, cells })
}

fn bind(statement: &mut Statement, parameters: &[Cell]) -> Result<()> {
    let (wanted, given) = (statement.parameter_count(), parameters.len());
    if wanted != given {
        let noun = if wanted == 1 {
            "parameter"
        } else {
            "parameters"
        };
        let verb = if given == 1 {
            "value was"
        } else {
            "values were"
        };
        return Err(Error::Sql(format!(
            "the SQL has {wanted} {noun} but {given} {verb} given"
        )));
    }
    for (position, parameter) in (1usize..).zip(parameters) {
        let value = match parameter {
            Cell::Null => ValueRef::Null,
            Cell::Integer(number) => ValueRef::Integer(*number),
            Cell::Real(number) => ValueRef::Real(*number),
            Cell::Text(text) => ValueRef::Text(text.as_bytes()),
            Cell::Blob(bytes) => ValueRef::Blob(bytes),
        };
        statement
            .raw_bind_parameter(position, value)
            .map_err(failure)?;
    }
    Ok(())
}

fn cell(value: ValueRef) -> Cell<'static> {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) => Cell::Integer(number),
        ValueRef::Real(number) => Cell::Real(number),
        ValueRef::Text(bytes) => match String::from_utf8(bytes.into()) {
            Ok(text) => Cell::Text(Cow::Owned(text)),
            Err(error) => Cell::Blob(Cow::Owned(error.into_bytes())),
        },
        ValueRef::Blob(bytes) => Cell::Blob(Cow::Owned(bytes.into())),
    }
}
