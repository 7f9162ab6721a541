//! The rows of `csv` and `config`.

use crate::builtin::{Builtin, GLOBAL, call, typed};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "csv.parse(text: Str) -> Res[List[List[Str]], Str]", "ss_csv_parse")
        .doc("The fields of every row."),
    call(GLOBAL, "csv.write(rows: List[List[Str]]) -> Str", "ss_csv_write")
        .doc("The rows as CSV, quoted where that is needed and each ended by CRLF."),
    typed(GLOBAL, "csv.decode[T](text: Str) -> Res[List[T], Str]", "ss_csv_decode", &["T"]).decodes()
        .doc("A record for each row after the header, with each field read from the column of its name."),
    typed(GLOBAL, "csv.encode[T](xs: List[T]) -> Str", "ss_csv_encode", &["T"]).decodes()
        .doc("A header of the field names, and then a row for each record."),
    typed(GLOBAL, "csv.read[T](path: Str) -> Res[List[T], Str] ! fs", "ss_csv_read", &["T"]).decodes()
        .doc("Reads a file as `csv.decode` reads text."),
    typed(GLOBAL, "csv.fold[T, A, e](path: Str, init: A, f: (A, T) -> A ! e) -> Res[A, Str] ! fs, e", "ss_csv_fold", &["T"]).decodes()
        .doc("Combines the records of a file one at a time, without holding the file in memory."),
    typed(GLOBAL, "config.load[T](defaults: T, path: Str, prefix: Str) -> Res[T, Str] ! fs, env", "ss_config_load", &["T"]).decodes()
        .doc("Fills each field from its environment variable, or else from the JSON file, or else from `defaults`."),
];
