//! Applies the steps of a schema that a database has not recorded yet.

use sspur_parts::db::{Cell, Error, Id, Result};

use crate::{begin, commit, execute, query, roll_back};

const TABLE: &str =
    "create table if not exists sspur_migrations (version integer primary key, sql text not null)";

pub fn migrate(db: Id, steps: &[&str]) -> Result<i64> {
    execute(db, TABLE, &[])?;
    let mut applied = 0;
    for index in recorded(db, 0, steps)?..steps.len() {
        begin(db)?;
        let is_new = apply(db, index, steps).inspect_err(|_| roll_back(db))?;
        commit(db).map_err(|error| in_step(index, error))?;
        applied += i64::from(is_new);
    }
    Ok(applied)
}

/// How many steps the database has had. Those from `first` on are compared with the list.
fn recorded(db: Id, first: usize, steps: &[&str]) -> Result<usize> {
    let sql = "select sql from sspur_migrations where version > ? order by version";
    let texts = query(db, sql, &[Cell::Integer(first as i64)], usize::MAX)?.cells;
    for (version, (text, step)) in (first + 1..).zip(texts.iter().zip(&steps[first..])) {
        if !matches!(text, Cell::Text(text) if text == step) {
            return Err(Error::Mismatch(format!(
                "migration {version} changed after it was applied; add a new step instead"
            )));
        }
    }
    match first + texts.len() {
        count if count > steps.len() => Err(Error::Mismatch(format!(
            "the database has had migration {count}, but the list ends at {}",
            steps.len()
        ))),
        count => Ok(count),
    }
}

/// Runs a step and records it, unless another process has just done so.
fn apply(db: Id, index: usize, steps: &[&str]) -> Result<bool> {
    if recorded(db, index, steps)? > index {
        return Ok(false);
    }
    let record = [
        Cell::Integer(index as i64 + 1),
        Cell::Text(steps[index].into()),
    ];
    execute(db, steps[index], &[])
        .and_then(|_| execute(db, "insert into sspur_migrations values (?, ?)", &record))
        .map_err(|error| in_step(index, error))?;
    Ok(true)
}

fn in_step(index: usize, error: Error) -> Error {
    match error {
        Error::Sql(text) | Error::Constraint(text) => {
            Error::Sql(format!("migration {}: {text}", index + 1))
        }
        other => other,
    }
}
