//! Turns the values for a statement's `?`s into cells.

use sspur_library::abi::Kind;
use sspur_parts::db::{Cell, Error, Result};

use crate::collections::typed::{Typed, View};
use crate::formats::Notation;
use crate::values::time;

/// The cells borrow from `parameters`, which the caller must keep alive.
pub fn cells(parameters: Typed) -> Result<Vec<Cell<'static>>> {
    match parameters.view() {
        View::Unit => Ok(Vec::new()),
        View::Tuple(tuple) => tuple.parts().map(cell).collect(),
        View::Sequence(list) => list.elements().map(cell).collect(),
        _ => Err(Error::Sql("the parameters are not a list".into())),
    }
}

fn cell(value: Typed) -> Result<Cell<'static>> {
    let ty = value.ty();
    let unbindable = || Error::Sql(format!("a {} cannot be a parameter", Notation(ty)));
    Ok(match value.view() {
        View::Opt(None) => Cell::Null,
        View::Int(number) => Cell::Integer(number),
        View::Bool(truth) => Cell::Integer(truth.into()),
        View::Float(number) => Cell::Real(number),
        View::Str(text) => Cell::Text(text.as_str().into()),
        View::Bytes(bytes) => Cell::Blob(bytes.as_slice().into()),
        View::Time(instant) => Cell::Text(time::iso_with_millis(instant).into()),
        View::Dec(number) => Cell::Text(number.text().into()),
        View::Opt(Some(content)) => cell(content)?,
        View::Wrapper(content) if matches!(ty.kind(), Kind::Refined | Kind::Plain) => {
            cell(content)?
        }
        View::Record(record) => cell(record.newtype_content().ok_or_else(unbindable)?)?,
        _ => return Err(unbindable()),
    })
}
