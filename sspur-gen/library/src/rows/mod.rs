//! The table itself, one line a row.

mod bytes;
mod collections;
mod exact;
mod formats;
mod lists;
mod numbers;
mod output;
mod random;
mod regex;
mod system;
mod tasks;
mod text;
mod time;
mod views;
mod wrappers;

pub const SECTIONS: &[&[crate::Builtin]] = &[
    bytes::ROWS,
    collections::ROWS,
    exact::ROWS,
    formats::ROWS,
    lists::ROWS,
    numbers::ROWS,
    output::ROWS,
    random::ROWS,
    regex::ROWS,
    system::ROWS,
    tasks::ROWS,
    text::ROWS,
    time::ROWS,
    views::ROWS,
    wrappers::ROWS,
];
