//! Builds values of a program's type from the rows of a query.

use std::fmt::{self, Display};

use sspur_library::abi::{Kind, Shape};
use sspur_parts::db::{Cell, Error, Result, Rows};

use crate::collections::list::List;
use crate::formats::{Notation, Path, Unchecked};
use crate::values::exact::Dec;
use crate::values::{Bytes, F64, NONE, Str, Type, W, time};

/// The most types that may wrap one cell. Only a newtype that wraps itself comes near it.
const MOST_WRAPPERS: usize = 1000;

pub fn decode(rows: &Rows, ty: Type) -> Result<List> {
    if rows.columns.is_empty() {
        return Ok(List::empty());
    }
    let shape = ty.bare();
    let positions = positions(&rows.columns, shape).map_err(Error::Mismatch)?;
    let row = |cells: &[Cell]| {
        let part = |(position, ty): (&Option<usize>, Type)| match *position {
            Some(at) => value(&cells[at], ty, Column::Named(&rows.columns[at])),
            None => Ok(Unchecked::of(NONE)),
        };
        let row = match shape.kind() {
            Kind::Tuple => {
                let types = shape.arguments().iter().copied();
                Unchecked::tuple(positions.len(), positions.iter().zip(types).map(part))
            }
            _ if is_record(shape) => {
                let types = shape.variant(0).fields().map(|field| field.ty);
                Unchecked::variant(shape, 0, positions.iter().zip(types).map(part))
            }
            _ => value(&cells[0], ty, Column::First),
        };
        // SAFETY: it was built as a `ty`.
        unsafe { row?.admit(ty, &Path::Root) }
    };
    let list = rows.cells.chunks(rows.columns.len()).map(row);
    list.collect::<std::result::Result<_, _>>()
        .map_err(Error::Mismatch)
}

fn is_record(ty: Type) -> bool {
    ty.kind() == Kind::Named && ty.definition().shape() == Shape::Record
}

/// The column for each part of a record or tuple. An `Opt` field may have none.
fn positions(columns: &[String], shape: Type) -> std::result::Result<Vec<Option<usize>>, String> {
    if shape.kind() == Kind::Tuple {
        return match (shape.arguments().len(), columns.len()) {
            (wanted, found) if wanted <= found => Ok((0..wanted).map(Some).collect()),
            (_, found) => Err(format!(
                "the query has no column {} for {}",
                found + 1,
                Notation(shape)
            )),
        };
    }
    if !is_record(shape) {
        return Ok(Vec::new());
    }
    let position = |name: &str| {
        let exact = columns.iter().position(|column| column == name);
        exact.or_else(|| {
            columns
                .iter()
                .position(|column| column.eq_ignore_ascii_case(name))
        })
    };
    let fields = shape
        .variant(0)
        .fields()
        .map(|field| (field.name.as_str(), field.ty));
    fields
        .map(|(name, ty)| match position(name) {
            None if ty.bare().kind() != Kind::Opt => Err(format!(
                "the query has no column '{name}' for {}.{name}",
                shape.definition().name()
            )),
            found => Ok(found),
        })
        .collect()
}

#[derive(Clone, Copy)]
enum Column<'a> {
    First,
    Named(&'a str),
}

impl Display for Column<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Column::First => f.write_str("the first column"),
            Column::Named(name) => write!(f, "column '{name}'"),
        }
    }
}

fn value(cell: &Cell, ty: Type, column: Column) -> std::result::Result<Unchecked, String> {
    let (ty, is_optional) = match ty.bare() {
        ty if ty.kind() == Kind::Opt => (ty.argument(0), true),
        ty => (ty, false),
    };
    let wanted = Notation(ty);
    let class = match cell {
        Cell::Null if is_optional => return Ok(Unchecked::of(NONE)),
        Cell::Null => {
            return Err(format!(
                "{column} is NULL; make it Opt[{wanted}] to allow NULL"
            ));
        }
        Cell::Integer(_) => "INTEGER",
        Cell::Real(_) => "REAL",
        Cell::Text(_) => "TEXT",
        Cell::Blob(_) => "BLOB",
    };
    let layers = std::iter::successors(Some(ty.bare()), |ty| Some(ty.newtype_content()?.bare()));
    let word = layers
        .take(MOST_WRAPPERS)
        .last()
        .and_then(|ty| scalar(cell, ty.kind()));
    let value =
        Unchecked::of(word.ok_or_else(|| format!("{column}: expected {wanted}, found {class}"))?);
    Ok(if is_optional { value.some() } else { value })
}

fn scalar(cell: &Cell, kind: Kind) -> Option<W> {
    match (kind, cell) {
        (Kind::Int | Kind::Time, &Cell::Integer(number)) => Some(number),
        (Kind::Bool, &Cell::Integer(number @ (0 | 1))) => Some(number),
        (Kind::F64, &Cell::Integer(number)) => Some(F64::new(number as f64).0),
        (Kind::F64, &Cell::Real(number)) => Some(F64::new(number).0),
        (Kind::Str, Cell::Text(text)) => Some(Str::new(text).word()),
        (Kind::Bytes, Cell::Blob(bytes)) => Some(Bytes::new(bytes).word()),
        (Kind::Time, Cell::Text(text)) => time::parse_displayed(text),
        (Kind::Dec, Cell::Text(text)) => Dec::parse(text).map(Dec::word),
        _ => None,
    }
}
