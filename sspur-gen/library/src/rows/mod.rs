//! The table itself, one line a row.

mod bits;
mod bytes;
mod calendar;
mod children;
mod collections;
mod complex;
mod compression;
mod crypto;
mod db;
mod exact;
mod flat;
mod formats;
mod http;
mod lists;
mod numbers;
mod output;
mod random;
mod regex;
mod system;
mod tables;
mod tasks;
mod text;
mod time;
mod views;
mod wrappers;

pub const SECTIONS: &[&[crate::Builtin]] = &[
    bits::ROWS,
    bytes::ROWS,
    calendar::ROWS,
    children::ROWS,
    collections::ROWS,
    complex::ROWS,
    compression::ROWS,
    crypto::ROWS,
    db::ROWS,
    exact::ROWS,
    flat::ROWS,
    formats::ROWS,
    http::ROWS,
    lists::ROWS,
    numbers::ROWS,
    output::ROWS,
    random::ROWS,
    regex::ROWS,
    system::ROWS,
    tables::ROWS,
    tasks::ROWS,
    text::ROWS,
    time::ROWS,
    views::ROWS,
    wrappers::ROWS,
];
