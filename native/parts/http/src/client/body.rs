//! Reads a response's body, decoded, into memory or a file.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use sspur_parts::http::{Error, Response, header};
use ureq::Body;

use super::exchange::failure;

/// The most that is read into memory, after decoding.
const LARGEST_BODY: u64 = 1 << 30;

pub fn receive(mut response: Response, body: Body, file: Option<&str>) -> Result<Response, Error> {
    let mut body = decoded(&mut response, body).map_err(unreadable)?;
    if let Some(path) = file {
        let partial = format!("{path}.part");
        save(&mut body, &partial, path).inspect_err(|_| drop(fs::remove_file(&partial)))?;
        return Ok(response);
    }
    let read = body.take(LARGEST_BODY + 1).read_to_end(&mut response.body);
    if read.map_err(unreadable)? as u64 > LARGEST_BODY {
        return Err(Error::Io(
            "the body is larger than 1 GiB; use http.download".into(),
        ));
    }
    Ok(response)
}

fn unreadable(error: io::Error) -> Error {
    failure(error.into())
}

/// Also takes out the headers that describe the encoded bytes.
fn decoded(response: &mut Response, body: Body) -> io::Result<Box<dyn Read>> {
    let mut body = BufReader::new(body.into_reader());
    let encoding = header(&response.headers, "content-encoding").map(str::to_ascii_lowercase);
    let first = body.fill_buf()?.first().copied();
    let decoder: Box<dyn Read> = match (encoding.as_deref(), first) {
        (Some("gzip" | "x-gzip"), Some(_)) => Box::new(MultiGzDecoder::new(body)),
        // `deflate` means a zlib stream, whose first byte names method 8, but servers also send it bare.
        (Some("deflate"), Some(first)) if first & 0x0f == 8 => Box::new(ZlibDecoder::new(body)),
        (Some("deflate"), Some(_)) => Box::new(DeflateDecoder::new(body)),
        _ => return Ok(Box::new(body)),
    };
    response
        .headers
        .retain(|(name, _)| name != "content-encoding" && name != "content-length");
    Ok(decoder)
}

fn save(body: &mut dyn Read, partial: &str, path: &str) -> Result<(), Error> {
    let unwritable = |error: io::Error| Error::Io(format!("{path}: {error}"));
    let mut file = File::create(partial).map_err(unwritable)?;
    let mut buffer = vec![0; 64 << 10];
    loop {
        match body.read(&mut buffer).map_err(unreadable)? {
            0 => return fs::rename(partial, path).map_err(unwritable),
            count => file.write_all(&buffer[..count]).map_err(unwritable)?,
        }
    }
}
