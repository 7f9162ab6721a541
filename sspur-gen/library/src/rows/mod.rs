//! The table itself, one line a row.

mod bytes;
mod collections;
mod db;
mod exact;
mod formats;
mod http;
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
    db::ROWS,
    exact::ROWS,
    formats::ROWS,
    http::ROWS,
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
