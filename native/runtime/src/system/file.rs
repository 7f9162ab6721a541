//! `File`. Reads are buffered until it is closed; writes are not, so no ending can lose them.

use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use super::{Outcome, Reason, about, bytes_to_write, line, lines, on_path, text};
use crate::collections::list::{List, bytes};
use crate::machine::lock;
use crate::machine::trap::trap;
use crate::memory;
use crate::values::{Closure, R, Str, W, opt};

type Stream = BufReader<fs::File>;

/// An open file counts as this many bytes allocated, so a few hundred of them start a collection.
const COST: usize = 16 << 10;

/// Lies in collected memory. One that the program forgets is closed by the collector.
pub struct File {
    path: Str,
    readable: bool,
    writable: bool,
    /// The collector owns the stream, and drops it once this object is garbage.
    stream: *const Mutex<Option<Stream>>,
}

const CLOSED: Reason = Reason::Other("file is closed");

impl File {
    fn open(path: Str, mode: Str) -> Outcome<&'static File> {
        let (first, both) = match *mode.as_bytes() {
            [first @ (b'r' | b'w' | b'a')] => (first, false),
            [first @ (b'r' | b'w' | b'a'), b'+'] => (first, true),
            _ => trap(format_args!("bad file mode '{}'", mode.as_str())),
        };
        let (readable, writable) = (both || first == b'r', both || first != b'r');
        let mut options = OpenOptions::new();
        options
            .read(readable)
            .write(writable)
            .create(first != b'r')
            .truncate(first == b'w')
            .append(first == b'a');
        let mut file = match on_path(path, |path| options.open(path)) {
            Err(error) if error.raw_os_error() == Some(libc::EMFILE) => {
                memory::collect_now();
                on_path(path, |path| options.open(path))?
            }
            opened => opened?,
        };
        if first == b'a' && !both && file.metadata()?.is_file() {
            file.seek(SeekFrom::End(0))?;
        }
        let stream = Arc::new(Mutex::new(Some(BufReader::new(file))));
        let file = &*memory::boxed(File {
            path,
            readable,
            writable,
            stream: Arc::as_ptr(&stream),
        });
        memory::drop_with(file, Box::new(stream), COST);
        Ok(file)
    }

    fn word(&self) -> W {
        std::ptr::from_ref(self) as W
    }

    /// `call` runs parked and with the lock held, so it must make no value.
    fn locked<T: Send>(&self, mut call: impl FnMut(&mut Option<Stream>) -> T + Send) -> T {
        // SAFETY: the stream lives as long as this object, which is kept alive below.
        let stream = unsafe { &*self.stream };
        let result = memory::parked(move || call(&mut lock(stream)));
        memory::keep_alive(self);
        result
    }

    fn with<T: Send>(
        &self,
        allowed: bool,
        mut call: impl FnMut(&mut Stream) -> io::Result<T> + Send,
    ) -> Outcome<T> {
        self.locked(move |stream| match stream.as_mut().ok_or(CLOSED)? {
            stream if allowed => Ok(call(stream)?),
            _ => Err(Reason::Other("not open for this operation")),
        })
    }

    fn read(&self, most: u64) -> Outcome<Vec<u8>> {
        let mut read = Vec::new();
        self.with(self.readable, |stream| {
            stream.take(most).read_to_end(&mut read)
        })?;
        Ok(read)
    }

    fn read_line(&self) -> Outcome<Option<W>> {
        let mut read = Vec::new();
        self.with(self.readable, |stream| stream.read_until(b'\n', &mut read))?;
        line(&read)
    }

    fn write(&self, bytes: &[u8]) -> Outcome {
        self.with(self.writable, move |stream| {
            // Gives back what was read ahead, so that the bytes land where reading stopped.
            if !stream.buffer().is_empty() {
                let position = stream.stream_position()?;
                stream.seek(SeekFrom::Start(position))?;
            }
            stream.get_mut().write_all(bytes).map(|()| 0)
        })
    }

    fn close(&self) -> Outcome {
        self.locked(|stream| stream.take().map(|_| 0)).ok_or(CLOSED)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_open_file(path: Str, mode: Str) -> W {
    about(path, File::open(path, mode).map(File::word))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_with_file(path: Str, mode: Str, body: Closure) -> R {
    R::of(|| {
        let outcome = File::open(path, mode).map(|file| {
            // SAFETY: `body` takes a `File`.
            let result = unsafe { body.call1(file.word()) }.result();
            // The body may have closed it already.
            let _ = file.close();
            result
        });
        Ok(match outcome {
            Ok(result) => about(path, Ok(result?)),
            Err(reason) => about(path, Err(reason)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_read(file: &File, count: W) -> W {
    let count = u64::try_from(count).unwrap_or_else(|_| trap("read size must be >= 0"));
    about(
        file.path,
        file.read(count).map(|read| bytes::list_of(&read).word()),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_read_line(file: &File) -> W {
    about(file.path, file.read_line().map(opt))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_read_all(file: &File) -> W {
    about(file.path, file.read(u64::MAX).and_then(|read| text(&read)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_lines(file: &File) -> W {
    about(file.path, file.read(u64::MAX).and_then(|read| lines(&read)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_file_fold_lines(file: &File, mut accumulator: W, step: Closure) -> R {
    R::of(|| {
        loop {
            match file.read_line() {
                Ok(Some(line)) => {
                    // SAFETY: `step` takes the accumulator and a `Str`.
                    accumulator = unsafe { step.call2(accumulator, line) }.result()?
                }
                ended => return Ok(about(file.path, ended.map(|_| accumulator))),
            }
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_write(file: &File, text: Str) -> W {
    about(file.path, file.write(text.as_bytes()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_write_bytes(file: &File, numbers: List) -> W {
    about(
        file.path,
        bytes_to_write(numbers).and_then(|bytes| file.write(&bytes)),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_seek(file: &File, position: W) -> W {
    about(
        file.path,
        file.with(true, |stream| {
            stream.seek(SeekFrom::Start(position as u64)).map(|_| 0)
        }),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_tell(file: &File) -> W {
    about(
        file.path,
        file.with(true, |stream| Ok(stream.stream_position()? as W)),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_open_file_size(file: &File) -> W {
    about(
        file.path,
        file.with(true, |stream| Ok(stream.get_ref().metadata()?.len() as W)),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_close(file: &File) -> W {
    about(file.path, file.close())
}
