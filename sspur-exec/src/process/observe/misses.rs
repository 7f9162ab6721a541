//! Spares a compile by gcc a stop for each place where it seeks a header in vain, which is most of its stops.
//!
//! The small library `misses.c` is preloaded, and logs those paths. Whatever does not go through it is
//! still stopped, so a program that ignores it is only slower.

use crate::process::variable;
use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, memfd_create};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::process::Command;
use std::sync::LazyLock;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/misses.so"));
/// A shell's redirections use the numbers below this.
const LOWEST_DESCRIPTOR: i32 = 10;

/// A file in memory that holds the library, and after it each missed path with a NUL.
pub(crate) struct MissLog(File);

/// Whether the kernel lets code run from such a file. Otherwise the loader would print an error.
static IS_LOADABLE: LazyLock<bool> = LazyLock::new(|| {
    MissLog::new().is_ok_and(|MissLog(file)| {
        let (access, flags) = (libc::PROT_READ | libc::PROT_EXEC, libc::MAP_PRIVATE);
        // SAFETY: the mapping is new, at an address of the kernel's choice, and is never used.
        unsafe {
            let page = libc::mmap(std::ptr::null_mut(), 1, access, flags, file.as_raw_fd(), 0);
            page != libc::MAP_FAILED && libc::munmap(page, 1) == 0
        }
    })
});

impl MissLog {
    fn new() -> io::Result<Self> {
        let file = memfd_create("sspur-misses", MemfdFlags::CLOEXEC)?;
        let mut file = File::from(rustix::io::fcntl_dupfd_cloexec(file, LOWEST_DESCRIPTOR)?);
        fcntl_setfl(&file, OFlags::APPEND)?;
        file.write_all(LIBRARY)?;
        Ok(Self(file))
    }

    /// Has `command` load the library, unless it preloads another or we cannot observe it.
    pub fn attach(command: &mut Command) -> Option<Self> {
        let is_free = variable(command, "LD_PRELOAD").is_none();
        let log = (is_free && super::probe().is_ok() && *IS_LOADABLE)
            .then(Self::new)?
            .ok()?;
        command.env("LD_PRELOAD", format!("/proc/self/fd/{}", log.0.as_raw_fd()));
        Some(log)
    }

    /// The command must inherit this.
    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    /// Each path that was logged, with a NUL after it.
    pub fn read(mut self) -> io::Result<Vec<u8>> {
        let mut paths = Vec::new();
        self.0.seek(SeekFrom::Start(LIBRARY.len() as u64))?;
        self.0.read_to_end(&mut paths)?;
        Ok(paths)
    }
}
