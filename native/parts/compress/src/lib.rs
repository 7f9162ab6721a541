//! The gzip, DEFLATE and Zstandard formats, from flate2 and libzstd, with the language's errors.

use flate2::bufread::{DeflateDecoder, DeflateEncoder, GzDecoder};
use flate2::{Compression, CrcReader};
use sspur_parts::compress::{Failure, Outcome, Plan};
use std::io::{self, BufRead, ErrorKind, Read, Write};

sspur_parts::export_compress!();

/// No name, no time, no hint of the level and no system, so that the output depends on the input alone.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const DAMAGED: &str = "the compressed data is damaged";
const NOT_GZIP: &str = "not gzip data";

fn refuse(why: &str) -> Outcome {
    Err(Failure::Data(why.into()))
}

/// Writes all that `coder` gives. `describe` words an error that is the coder's and not the system's.
fn pump(
    coder: &mut dyn Read,
    output: &mut dyn Write,
    describe: fn(&io::Error) -> String,
) -> Outcome {
    let mut buffer = [0; 1 << 15];
    loop {
        match coder.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => output.write_all(&buffer[..count]).map_err(Failure::Write)?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.raw_os_error().is_some() => return Err(Failure::Read(error)),
            Err(error) => return Err(Failure::Data(describe(&error))),
        }
    }
}

fn has_ended(input: &mut dyn BufRead) -> Result<bool, Failure> {
    Ok(input.fill_buf().map_err(Failure::Read)?.is_empty())
}

fn deflate(input: &mut dyn BufRead, output: &mut dyn Write, plan: Plan) -> Outcome {
    let level = Compression::new(plan.level.clamp(0, 9) as u32);
    pump(
        &mut DeflateEncoder::new(input, level),
        output,
        io::Error::to_string,
    )
}

fn gzip(input: &mut dyn BufRead, output: &mut dyn Write, plan: Plan) -> Outcome {
    let mut input = CrcReader::new(input);
    output.write_all(&GZIP_HEADER).map_err(Failure::Write)?;
    deflate(&mut input, output, plan)?;
    let trailer = [input.crc().sum(), input.crc().amount()].map(u32::to_le_bytes);
    output
        .write_all(trailer.as_flattened())
        .map_err(Failure::Write)
}

fn zstd(input: &mut dyn BufRead, output: &mut dyn Write, plan: Plan) -> Outcome {
    let start = || {
        let mut encoder =
            zstd::stream::read::Encoder::with_buffer(input, plan.level.clamp(1, 19) as i32)?;
        encoder.set_pledged_src_size(plan.length)?;
        encoder.include_checksum(true)?;
        Ok(encoder)
    };
    pump(
        &mut start().map_err(Failure::Read)?,
        output,
        io::Error::to_string,
    )
}

fn inflate(input: &mut dyn BufRead, output: &mut dyn Write) -> Outcome {
    pump(&mut DeflateDecoder::new(&mut *input), output, |_| {
        DAMAGED.into()
    })?;
    match has_ended(input)? {
        true => Ok(()),
        false => refuse("trailing data after the compressed stream"),
    }
}

/// flate2 tells most of its errors apart only by their texts.
fn gzip_error(error: &io::Error) -> String {
    let why = match error.to_string() {
        _ if error.kind() == ErrorKind::UnexpectedEof => "the gzip data ends early",
        text if text.contains("checksum") => "the gzip checksum does not match",
        text if text.contains("header") => NOT_GZIP,
        _ => DAMAGED,
    };
    why.into()
}

fn gunzip(input: &mut dyn BufRead, output: &mut dyn Write) -> Outcome {
    let mut if_no_member = NOT_GZIP;
    loop {
        let mut magic = Vec::new();
        input
            .take(2)
            .read_to_end(&mut magic)
            .map_err(Failure::Read)?;
        if magic != GZIP_HEADER[..2] {
            return refuse(if_no_member);
        }
        pump(
            &mut GzDecoder::new(magic.chain(&mut *input)),
            output,
            gzip_error,
        )?;
        if has_ended(input)? {
            return Ok(());
        }
        if_no_member = "trailing data after the gzip stream";
    }
}

fn unzstd(input: &mut dyn BufRead, output: &mut dyn Write) -> Outcome {
    if has_ended(input)? {
        return refuse("empty input is not zstd data");
    }
    let mut decoder = zstd::stream::read::Decoder::with_buffer(input).map_err(Failure::Read)?;
    pump(&mut decoder, output, io::Error::to_string)
}
