//! Compression. Each function reads all of its input, and writes as it goes.

use std::io::{self, BufRead, Write};

pub enum Failure {
    Read(io::Error),
    Write(io::Error),
    /// What is wrong with the input, in the language's words.
    Data(String),
}

pub type Outcome = Result<(), Failure>;

/// How to compress. Each format takes the level that is nearest among its own.
#[derive(Clone, Copy)]
pub struct Plan {
    pub level: i64,
    /// The length of the input, if that is certain.
    pub length: Option<u64>,
}

part! {
    compress, export_compress;
    fn gzip(input: &mut dyn BufRead, output: &mut dyn Write, plan: Plan) -> Outcome;
    fn deflate(input: &mut dyn BufRead, output: &mut dyn Write, plan: Plan) -> Outcome;
    fn zstd(input: &mut dyn BufRead, output: &mut dyn Write, plan: Plan) -> Outcome;
    fn gunzip(input: &mut dyn BufRead, output: &mut dyn Write) -> Outcome;
    fn inflate(input: &mut dyn BufRead, output: &mut dyn Write) -> Outcome;
    fn unzstd(input: &mut dyn BufRead, output: &mut dyn Write) -> Outcome;
}
