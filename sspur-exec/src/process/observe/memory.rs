//! Reads the arguments of a stopped call out of its process.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

const PAGE: u64 = 4096;
/// Most paths are shorter, and a longer read costs more.
const FIRST_READ: u64 = 256;

/// Why an argument could not be read.
#[derive(Debug, PartialEq)]
pub(super) enum Unread {
    /// The address is bad or the process is gone, so the call will do nothing.
    Void,
    /// The process has forbidden it, as one that holds keys does.
    Forbidden,
}

fn vector(address: u64, length: usize) -> libc::iovec {
    libc::iovec {
        iov_base: address as *mut _,
        iov_len: length,
    }
}

pub(super) fn read(pid: u32, address: u64, buffer: &mut [u8]) -> Result<(), Unread> {
    let length = buffer.len();
    let (local, remote) = (
        vector(buffer.as_mut_ptr() as u64, length),
        vector(address, length),
    );
    // SAFETY: the kernel writes at most `length` bytes, into `buffer`.
    match unsafe { libc::process_vm_readv(pid as i32, &local, 1, &remote, 1, 0) } {
        count if count == length as isize => Ok(()),
        0.. => Err(Unread::Void),
        _ => match io::Error::last_os_error().raw_os_error() {
            Some(libc::EFAULT | libc::ESRCH) => Err(Unread::Void),
            _ => Err(Unread::Forbidden),
        },
    }
}

pub(super) fn read_word(pid: u32, address: u64, bytes: usize) -> Result<u64, Unread> {
    let mut word = [0; 8];
    read(pid, address, &mut word[..bytes])?;
    Ok(u64::from_le_bytes(word))
}

pub(super) fn write_word(pid: u32, address: u64, word: u64) {
    let (local, remote) = (vector(&raw const word as u64, 8), vector(address, 8));
    // SAFETY: of this process the kernel only reads `word`.
    unsafe { libc::process_vm_writev(pid as i32, &local, 1, &remote, 1, 0) };
}

/// The memory of a thread that makes many calls in a row, opened as a file, which is quicker to read.
#[derive(Default)]
pub(super) struct Busy {
    pid: u32,
    calls: u32,
    pub file: Option<File>,
}

impl Busy {
    const WORTH_OPENING: u32 = 48;

    /// The file would go on showing a program's memory after `exec`, if another process shares that.
    pub fn note_call(&mut self, pid: u32, is_exec: bool) {
        if pid != self.pid || is_exec {
            (self.pid, self.calls, self.file) = (pid, 0, None);
        }
        self.calls = self.calls.saturating_add(1);
        if self.calls == Self::WORTH_OPENING {
            self.file = File::open(format!("/proc/{pid}/mem")).ok();
        }
    }
}

/// Replaces `text` with the string at `address`. No read crosses a page, as the next may not be mapped.
pub(super) fn read_string(
    pid: u32,
    memory: Option<&File>,
    address: u64,
    text: &mut Vec<u8>,
) -> Result<(), Unread> {
    text.clear();
    while text.len() < libc::PATH_MAX as usize {
        let (start, at) = (text.len(), address.wrapping_add(text.len() as u64));
        let length = (PAGE - at % PAGE).min(if start == 0 { FIRST_READ } else { PAGE });
        text.resize(start + length as usize, 0);
        if memory.is_none_or(|file| file.read_exact_at(&mut text[start..], at).is_err()) {
            read(pid, at, &mut text[start..])?;
        }
        if let Some(end) = memchr::memchr(0, &text[start..]) {
            text.truncate(start + end);
            return Ok(());
        }
    }
    Err(Unread::Void)
}

/// Whether the call is allowed at all, and Yama, if the kernel has it, lets us use it on descendants.
pub(super) fn may_read_children() -> bool {
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    let is_allowed = match scope.trim() {
        "2" => rustix::process::geteuid().is_root(),
        scope => scope != "3",
    };
    let word = 1u64;
    is_allowed && read_word(std::process::id(), &raw const word as u64, 8) == Ok(word)
}
