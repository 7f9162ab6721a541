//! `gzip`, `deflate` and `zstd`, on bytes and on files. The formats are in the part `compress`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use sspur_parts::compress::{self, Failure, Outcome, Plan};

use super::{Reason, about};
use crate::machine::trap::ss_trap_memory;
use crate::memory;
use crate::values::{Bytes, Str, W, res};

const DEFLATE_LEVEL: W = 6;
const ZSTD_LEVEL: W = 3;
const MOST_DECOMPRESSED: usize = 1 << 30;

type Compress = fn(&mut dyn BufRead, &mut dyn Write, Plan) -> Outcome;
type Decompress = fn(&mut dyn BufRead, &mut dyn Write) -> Outcome;
type Convert<'a> = &'a (dyn Fn(&mut dyn BufRead, &mut dyn Write) -> Outcome + Sync);

/// Output in memory, which refuses to grow past `most` bytes.
struct Gathered {
    bytes: Vec<u8>,
    most: usize,
}

impl Write for Gathered {
    fn write(&mut self, added: &[u8]) -> io::Result<usize> {
        if added.len() > self.most - self.bytes.len() {
            return Err(ErrorKind::FileTooLarge.into());
        }
        self.bytes.try_reserve(added.len())?;
        self.bytes.write(added)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn convert(data: Bytes, most: usize, how: Convert) -> Result<Bytes, Failure> {
    let mut output = Gathered {
        bytes: Vec::new(),
        most,
    };
    how(&mut data.as_slice(), &mut output)?;
    memory::keep_alive(data);
    Ok(Bytes::new(&output.bytes))
}

fn compressed(format: Compress, data: Bytes, level: W) -> Bytes {
    let plan = Plan {
        level,
        length: Some(data.as_slice().len() as u64),
    };
    convert(data, usize::MAX, &|input, output| {
        format(input, output, plan)
    })
    .unwrap_or_else(|_| ss_trap_memory())
}

fn decompressed(format: Decompress, data: Bytes) -> W {
    res(match convert(data, MOST_DECOMPRESSED, &format) {
        Ok(bytes) => Ok(bytes.word()),
        Err(Failure::Data(why)) => Err(why),
        Err(Failure::Write(error)) if error.kind() == ErrorKind::FileTooLarge => {
            Err("the decompressed data is larger than 1 GiB".into())
        }
        Err(_) => ss_trap_memory(),
    })
}

/// A file may grow while it is read, so its length is not promised.
fn unsized_at(level: W) -> Plan {
    Plan {
        level,
        length: None,
    }
}

/// Writes `to` by way of `to.part`, which is no more widely readable than `from`.
fn write_whole(from: &str, to: &str, how: Convert) -> Outcome {
    let input = File::open(from).map_err(Failure::Read)?;
    let (source, partial) = (
        input.metadata().map_err(Failure::Read)?,
        format!("{to}.part"),
    );
    if fs::metadata(&partial).is_ok_and(|it| (it.dev(), it.ino()) == (source.dev(), source.ino())) {
        return Err(Failure::Data("same file".into()));
    }
    // What an interrupted run left is replaced, and a link in its place is not followed.
    let _ = fs::remove_file(&partial);
    let mut options = File::options();
    let options = options
        .write(true)
        .create_new(true)
        .mode(0o600 | source.mode() & 0o066);
    let mut output = options.open(&partial).map_err(Failure::Write)?;
    let written = how(&mut BufReader::with_capacity(1 << 16, input), &mut output)
        .and_then(|()| fs::rename(&partial, to).map_err(Failure::Write));
    if written.is_err() {
        let _ = fs::remove_file(&partial);
    }
    written
}

fn convert_file(from: Str, to: Str, how: Convert) -> W {
    let paths = (from.as_str(), to.as_str());
    match memory::parked(move || write_whole(paths.0, paths.1, how)) {
        Ok(()) => res(Ok(0)),
        Err(Failure::Read(error)) => about(from, Err(Reason::Os(error))),
        Err(Failure::Write(error)) => about(to, Err(Reason::Os(error))),
        Err(Failure::Data(why)) => res(Err(format!("{}: {why}", from.as_str()))),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_gzip_compress(data: Bytes) -> Bytes {
    compressed(compress::gzip, data, DEFLATE_LEVEL)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_gzip_compress_level(data: Bytes, level: W) -> Bytes {
    compressed(compress::gzip, data, level)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_gzip_decompress(data: Bytes) -> W {
    decompressed(compress::gunzip, data)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_gzip_compress_file(from: Str, to: Str) -> W {
    convert_file(from, to, &|input, output| {
        compress::gzip(input, output, unsized_at(DEFLATE_LEVEL))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_gzip_decompress_file(from: Str, to: Str) -> W {
    convert_file(from, to, &compress::gunzip)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_deflate_compress(data: Bytes) -> Bytes {
    compressed(compress::deflate, data, DEFLATE_LEVEL)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_deflate_compress_level(data: Bytes, level: W) -> Bytes {
    compressed(compress::deflate, data, level)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_deflate_decompress(data: Bytes) -> W {
    decompressed(compress::inflate, data)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zstd_compress(data: Bytes) -> Bytes {
    compressed(compress::zstd, data, ZSTD_LEVEL)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zstd_compress_level(data: Bytes, level: W) -> Bytes {
    compressed(compress::zstd, data, level)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zstd_decompress(data: Bytes) -> W {
    decompressed(compress::unzstd, data)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zstd_compress_file(from: Str, to: Str) -> W {
    convert_file(from, to, &|input, output| {
        compress::zstd(input, output, unsized_at(ZSTD_LEVEL))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_zstd_decompress_file(from: Str, to: Str) -> W {
    convert_file(from, to, &compress::unzstd)
}
