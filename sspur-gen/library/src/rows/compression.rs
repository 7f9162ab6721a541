//! The rows of `gzip`, `deflate` and `zstd`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "gzip.compress(data: Bytes) -> Bytes", "ss_gzip_compress")
        .doc("Compresses in the gzip format, at level 6."),
    call(GLOBAL, "gzip.compress_level(data: Bytes, n: Int) -> Bytes", "ss_gzip_compress_level")
        .doc("Compresses in the gzip format, at the nearest level from 0 to 9."),
    call(GLOBAL, "gzip.decompress(b: Bytes) -> Res[Bytes, Str]", "ss_gzip_decompress")
        .doc("The original bytes, or an error if the data is damaged or holds more than 1 GiB."),
    call(GLOBAL, "gzip.compress_file(src: Str, dst: Str) -> Res[Unit, Str] ! fs", "ss_gzip_compress_file")
        .doc("Compresses a file of any size, and makes `dst` only once it is whole."),
    call(GLOBAL, "gzip.decompress_file(src: Str, dst: Str) -> Res[Unit, Str] ! fs", "ss_gzip_decompress_file")
        .doc("Decompresses a file of any size, and makes `dst` only once it is whole."),
    call(GLOBAL, "deflate.compress(data: Bytes) -> Bytes", "ss_deflate_compress")
        .doc("Compresses as a raw DEFLATE stream, at level 6."),
    call(GLOBAL, "deflate.compress_level(data: Bytes, n: Int) -> Bytes", "ss_deflate_compress_level")
        .doc("Compresses as a raw DEFLATE stream, at the nearest level from 0 to 9."),
    call(GLOBAL, "deflate.decompress(b: Bytes) -> Res[Bytes, Str]", "ss_deflate_decompress")
        .doc("The original bytes, or an error if the data is damaged or holds more than 1 GiB."),
    call(GLOBAL, "zstd.compress(data: Bytes) -> Bytes", "ss_zstd_compress")
        .doc("Compresses in the Zstandard format, at level 3."),
    call(GLOBAL, "zstd.compress_level(data: Bytes, n: Int) -> Bytes", "ss_zstd_compress_level")
        .doc("Compresses in the Zstandard format, at the nearest level from 1 to 19."),
    call(GLOBAL, "zstd.decompress(b: Bytes) -> Res[Bytes, Str]", "ss_zstd_decompress")
        .doc("The original bytes, or an error if the data is damaged or holds more than 1 GiB."),
    call(GLOBAL, "zstd.compress_file(src: Str, dst: Str) -> Res[Unit, Str] ! fs", "ss_zstd_compress_file")
        .doc("Compresses a file of any size, and makes `dst` only once it is whole."),
    call(GLOBAL, "zstd.decompress_file(src: Str, dst: Str) -> Res[Unit, Str] ! fs", "ss_zstd_decompress_file")
        .doc("Decompresses a file of any size, and makes `dst` only once it is whole."),
];
