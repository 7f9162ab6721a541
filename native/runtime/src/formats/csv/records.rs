//! Reads rows of CSV as values of a program's type.

use std::io::BufRead;

use sspur_library::abi::{Kind, Shape};

use super::reader::{Failure, Reader, Row};
use crate::collections::list::Builder;
use crate::formats::json::MOST_WRAPPERS;
use crate::formats::{Notation, Path, Unchecked, cell};
use crate::values::{NONE, Type, Variant, W};

pub struct Records<'a> {
    reader: Reader<'a>,
    ty: Type,
    header: Option<Vec<String>>,
    /// The position of each field's column. They are looked for when there is a row to read.
    columns: Option<Vec<Option<usize>>>,
}

/// The fields of `ty`, if it is a record.
pub fn record_of(ty: Type) -> Option<Variant> {
    let ty = ty.bare();
    (ty.kind() == Kind::Named && ty.definition().shape() == Shape::Record).then(|| ty.variant(0))
}

/// The type inside any newtypes and refinements.
fn content(ty: Type) -> Type {
    let layers = std::iter::successors(Some(ty.bare()), |ty| Some(ty.newtype_content()?.bare()));
    layers.take(MOST_WRAPPERS).last().unwrap_or(ty)
}

/// Spreadsheets in many countries separate fields with `;`, so that cause is named.
fn missing_column(name: &str, header: &[String]) -> String {
    let holds_name = |mark| {
        let mut names = header
            .iter()
            .filter(|it| it.contains(mark))
            .flat_map(|it| it.split(mark));
        names.any(|it| it.trim_matches('"') == name)
    };
    let cause = match header.first() {
        Some(first) if first.starts_with("sep=") => {
            ": the first line is a 'sep=' line, and must be the header"
        }
        _ if holds_name(';') => ": its fields are separated by semicolons, and must be by commas",
        _ if holds_name('\t') => ": its fields are separated by tabs, and must be by commas",
        _ => "",
    };
    format!("no column '{name}' in the header{cause}")
}

fn find_columns(record: Variant, header: &[String]) -> Result<Vec<Option<usize>>, String> {
    let columns = record.fields().map(|field| {
        let name = field.name.as_str();
        match header.iter().position(|it| it == name) {
            None if field.ty.bare().kind() != Kind::Opt => Err(missing_column(name, header)),
            found => Ok(found),
        }
    });
    columns.collect()
}

fn record(row: Row, record: Variant, columns: &[Option<usize>]) -> Result<Unchecked, String> {
    let fields = record.fields().zip(columns).map(|(field, column)| {
        let (text, ty) = (column.map_or("", |at| row.field(at)), field.ty.bare());
        let is_optional = ty.kind() == Kind::Opt;
        if is_optional && text.is_empty() {
            return Ok(Unchecked::of(NONE));
        }
        let ty = content(if is_optional { ty.argument(0) } else { ty });
        let value = cell::parse(text, ty.kind())
            .map(Unchecked::of)
            .ok_or_else(|| {
                let (number, name) = (row.number, field.name.as_str());
                format!(
                    "row {number}, column {name}: expected {}, found \"{text}\"",
                    Notation(ty)
                )
            })?;
        Ok(if is_optional { value.some() } else { value })
    });
    Unchecked::variant(record.owner(), 0, fields)
}

impl<'a> Records<'a> {
    pub fn new(input: &'a mut dyn BufRead, ty: Type) -> Records<'a> {
        Records {
            reader: Reader::new(input),
            ty,
            header: None,
            columns: None,
        }
    }

    /// A list of all that are left.
    pub fn all(mut self) -> Result<W, Failure> {
        let mut records = Builder::new();
        while let Some(record) = self.read()? {
            records.push(record);
        }
        Ok(records.finish().word())
    }

    pub fn read(&mut self) -> Result<Option<W>, Failure> {
        let (ty, fields) = (self.ty.bare(), record_of(self.ty));
        if fields.is_some() && self.header.is_none() {
            self.header = self
                .reader
                .read()?
                .map(|row| row.fields().map(String::from).collect());
        }
        let Some(row) = self.reader.read()? else {
            return Ok(None);
        };
        let number = row.number;
        let value = match fields.zip(self.header.as_deref()) {
            Some((fields, header)) => {
                let columns = match &self.columns {
                    Some(columns) => columns,
                    None => self
                        .columns
                        .insert(find_columns(fields, header).map_err(Failure::Content)?),
                };
                match row.len() {
                    count if count < header.len() => Err(format!(
                        "row {number} has {count} fields, fewer than the header"
                    )),
                    _ => record(row, fields, columns),
                }
            }
            None if ty.kind() == Kind::List && ty.argument(0).bare() == Type::STR => {
                Ok(Unchecked::of(row.strings().word()))
            }
            None => Err(format!("{} cannot be a row of CSV", Notation(ty))),
        };
        // SAFETY: it was made as a `ty`.
        let admitted = unsafe { value.map_err(Failure::Content)?.admit(self.ty, &Path::Root) };
        admitted.map(Some).map_err(|broken| {
            // A broken clause of a field starts with that field's name.
            let is_of_field = fields.is_some()
                && broken
                    .split(' ')
                    .next()
                    .is_some_and(|word| word.ends_with(':'));
            let separator = if is_of_field { ", column" } else { ":" };
            Failure::Content(format!("row {number}{separator} {broken}"))
        })
    }
}
