//! The table itself, one line a row.

mod collections;
mod formats;
mod lists;
mod numbers;
mod output;
mod system;
mod tasks;
mod text;
mod wrappers;

pub const SECTIONS: &[&[crate::Builtin]] = &[
    collections::ROWS,
    formats::ROWS,
    lists::ROWS,
    numbers::ROWS,
    output::ROWS,
    system::ROWS,
    tasks::ROWS,
    text::ROWS,
    wrappers::ROWS,
];
