//! Reads the files of `csv` and `config`.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read};

use super::{INVALID_UTF8, Reason, about, on_path};
use crate::collections::typed::Typed;
use crate::formats::config;
use crate::formats::csv::{Failure, Records};
use crate::machine::trap;
use crate::memory;
use crate::values::{Closure, R, Str, Type, W, res};

/// A file that is read with the thread parked.
struct Parked(File);

impl Read for Parked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        memory::parked(|| self.0.read(buffer))
    }
}

fn open(path: Str) -> Result<BufReader<Parked>, Failure> {
    let file = on_path(path, |path| File::open(path))?;
    Ok(BufReader::with_capacity(1 << 16, Parked(file)))
}

fn result(path: Str, outcome: Result<W, Failure>) -> W {
    res(outcome.map_err(|failure| match failure {
        Failure::Read(error) => format!("{}: {}", path.as_str(), Reason::Os(error)),
        Failure::Encoding(cause) => format!(
            "{}: {INVALID_UTF8} {cause}; save it as CSV in UTF-8",
            path.as_str()
        ),
        Failure::Content(message) => message,
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_csv_read(path: Str, ty: Type) -> W {
    result(
        path,
        open(path).and_then(|mut file| Records::new(&mut file, ty).all()),
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_csv_fold(path: Str, mut accumulator: W, step: Closure, ty: Type) -> R {
    let mut file = match open(path) {
        Ok(file) => file,
        Err(failure) => return R::normal(result(path, Err(failure))),
    };
    let mut records = Records::new(&mut file, ty);
    let fold = || loop {
        match records.read() {
            Ok(Some(record)) => {
                // SAFETY: `step` takes the accumulator and a record.
                accumulator = unsafe { step.call2(accumulator, record) }.result()?
            }
            ended => return Ok(result(path, ended.map(|_| accumulator))),
        }
    };
    // A trap runs no destructor, and a server goes on after one, so the file is closed here.
    let ended = trap::catch(|| R::of(fold));
    drop(records);
    drop(file);
    ended.unwrap_or_else(|trap| trap.raise())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_config_load(defaults: W, path: Str, prefix: Str, ty: Type) -> W {
    let bytes = match on_path(path, |path| fs::read(path)) {
        Ok(bytes) => Some(bytes),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return about(path, Err(error.into())),
    };
    let Ok(text) = bytes.as_deref().map(str::from_utf8).transpose() else {
        return about(path, Err(INVALID_UTF8));
    };
    let file = text.map(|text| (path.as_str(), text));
    // SAFETY: the defaults have the type `ty`.
    res(config::load(
        unsafe { Typed::new(defaults, ty) },
        file,
        prefix.as_str(),
    ))
}
