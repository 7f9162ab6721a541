//! Turns a stopped system call into what it means for files and servers.

use super::Watcher;
use super::filter::{self, Follow, Kind};
use super::memory::{self, Busy, Unread};
use libc::seccomp_notif;
use rustix::fs::OFlags;

/// A path as a call gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place<'a> {
    /// The descriptor that a relative path starts from, unless that is the working folder.
    pub from: Option<i32>,
    /// If empty, the call is about `from` itself.
    pub path: &'a [u8],
    /// Whether a link at the end of the path is followed.
    pub follow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Access {
    /// It asks whether the file exists, for its metadata, or where a link leads.
    Look,
    Open(OFlags),
    Execute,
    List,
    /// It becomes the working folder.
    Enter,
    /// It changes the file's length, mode, owner or times.
    Modify,
    Remove,
    MakeFolder,
    /// It makes a symbolic link or a special file.
    Make,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Address<'a> {
    /// The path of a socket.
    File(Place<'a>),
    Port(u16),
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Call<'a> {
    Use(Access, Place<'a>),
    /// A hard link from the first path to the second.
    Link(Place<'a>, Place<'a>),
    /// With `true`, only if nothing is at the second path.
    Rename(Place<'a>, Place<'a>, bool),
    Exchange(Place<'a>, Place<'a>),
    /// It asks for the path of the working folder.
    AskFolder,
    Reach(Address<'a>),
    /// It uses this, through which files can be used out of our sight.
    Unseen(&'static str),
}

pub(super) enum Decoded {
    Done,
    /// The caller or its child joins this process group, or a new one.
    JoinsGroup(Option<i32>),
}

#[derive(Default)]
pub(super) struct Decoder {
    /// The buffers into which paths are read.
    paths: [Vec<u8>; 2],
    busy: Busy,
}

/// The arguments of one call.
struct Arguments<'m> {
    pid: u32,
    memory: Option<&'m std::fs::File>,
    values: [u64; 6],
    pointer_size: usize,
}

impl Decoder {
    pub fn decode(&mut self, request: &seccomp_notif, watcher: &mut Watcher) -> Decoded {
        let (pid, number) = (request.pid, request.data.nr as u32);
        let is_32_bit = request.data.arch == filter::I386;
        let kind = match filter::kind_of(is_32_bit, number) {
            Some(Kind::Setsid) => return Decoded::JoinsGroup(None),
            Some(Kind::Setpgid) => return Decoded::JoinsGroup(Some(request.data.args[1] as i32)),
            Some(kind) => kind,
            None if number & !(filter::X32 - 1) == filter::X32 => Kind::Unseen("x32 calls"),
            None => return Decoded::Done,
        };
        let cut = |value: u64| {
            if is_32_bit {
                value & 0xffff_ffff
            } else {
                value
            }
        };
        (self.busy).note_call(pid, matches!(kind, Kind::Execute { .. }));
        let arguments = Arguments {
            pid,
            memory: self.busy.file.as_ref(),
            values: request.data.args.map(cut),
            pointer_size: if is_32_bit { 4 } else { 8 },
        };
        match arguments.meaning(kind, &mut self.paths) {
            Ok(Some(call)) => watcher(pid, call),
            Ok(None) | Err(Unread::Void) => {}
            Err(Unread::Forbidden) => watcher(pid, Call::Unseen("a program that hides its memory")),
        }
        Decoded::Done
    }
}

impl Arguments<'_> {
    fn has(&self, position: usize, flag: i32) -> bool {
        self.values[position] & flag as u64 != 0
    }

    fn descriptor(&self, position: usize) -> Place<'static> {
        Place {
            from: Some(self.values[position] as i32).filter(|&fd| fd != libc::AT_FDCWD),
            path: b"",
            follow: true,
        }
    }

    /// The path at `position`, or with `at` the descriptor there and the path after it.
    fn place<'b>(
        &self,
        position: usize,
        at: bool,
        follow: Follow,
        buffer: &'b mut Vec<u8>,
    ) -> Result<Place<'b>, Unread> {
        match self.values[position + usize::from(at)] {
            // `futimens` passes no path.
            0 if at => buffer.clear(),
            address => memory::read_string(self.pid, self.memory, address, buffer)?,
        }
        if buffer.is_empty() && !at {
            return Err(Unread::Void);
        }
        Ok(Place {
            from: self.descriptor(position).from.filter(|_| at),
            path: buffer,
            follow: match follow {
                Follow::Always => true,
                Follow::Never => false,
                Follow::ByFlags(flags) => !self.has(flags, libc::AT_SYMLINK_NOFOLLOW),
            },
        })
    }

    fn meaning<'b>(
        &self,
        kind: Kind,
        [first, second]: &'b mut [Vec<u8>; 2],
    ) -> Result<Option<Call<'b>>, Unread> {
        let open = |flags: u64, at| {
            let flags = OFlags::from_bits_retain(flags as u32);
            let is_new = flags.contains(OFlags::CREATE | OFlags::EXCL);
            let follow = match is_new || flags.contains(OFlags::NOFOLLOW) {
                true => Follow::Never,
                false => Follow::Always,
            };
            (Access::Open(flags), 0, at, follow)
        };
        let (access, position, at, follow) = match kind {
            Kind::Open { at } => open(self.values[1 + usize::from(at)], at),
            Kind::Creat => open(
                (libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC) as u64,
                false,
            ),
            Kind::OpenHow => {
                let field =
                    |offset| memory::read_word(self.pid, self.values[2].wrapping_add(offset), 8);
                if field(16)? & libc::RESOLVE_IN_ROOT != 0 {
                    return Ok(Some(Call::Unseen("its own view of the file system")));
                }
                open(field(0)?, true)
            }
            Kind::Look { at, follow } => (Access::Look, 0, at, follow),
            Kind::Modify { at, follow } => (Access::Modify, 0, at, follow),
            Kind::Execute { at, follow } => (Access::Execute, 0, at, follow),
            Kind::Remove { at } => (Access::Remove, 0, at, Follow::Never),
            Kind::MakeFolder { at } => (Access::MakeFolder, 0, at, Follow::Never),
            Kind::MakeNode { at } => (Access::Make, 0, at, Follow::Never),
            Kind::Symlink { at } => (Access::Make, 1, at, Follow::Never),
            Kind::Chdir => (Access::Enter, 0, false, Follow::Always),
            Kind::Fchdir => return Ok(Some(Call::Use(Access::Enter, self.descriptor(0)))),
            Kind::List => return Ok(Some(Call::Use(Access::List, self.descriptor(0)))),
            Kind::Link { at } | Kind::Rename { at, .. } => {
                let from = self.place(0, at, Follow::Never, first)?;
                let to = self.place(1 + usize::from(at), at, Follow::Never, second)?;
                return Ok(Some(match kind {
                    Kind::Link { .. } => {
                        let follow = at && self.has(4, libc::AT_SYMLINK_FOLLOW);
                        Call::Link(Place { follow, ..from }, to)
                    }
                    Kind::Rename { has_flags, .. }
                        if has_flags && self.has(4, libc::RENAME_EXCHANGE as i32) =>
                    {
                        Call::Exchange(from, to)
                    }
                    Kind::Rename {
                        has_flags: true, ..
                    } => Call::Rename(from, to, self.has(4, libc::RENAME_NOREPLACE as i32)),
                    _ => Call::Rename(from, to, false),
                }));
            }
            Kind::Getcwd => return Ok(Some(Call::AskFolder)),
            Kind::Unseen(what) => return Ok(Some(Call::Unseen(what))),
            Kind::Reach(at) => return self.reach(self.values[at], self.values[at + 1], first),
            Kind::SendMessage => {
                let address = self.pointer(self.values[1], 0)?;
                return self.reach(address, self.pointer(self.values[1], 1)?, first);
            }
            Kind::Socketcall => return self.socketcall(first),
            Kind::Sigaction => return self.restart_calls_of_shell().map(|()| None),
            Kind::Setsid | Kind::Setpgid => return Ok(None),
        };
        Ok(Some(Call::Use(
            access,
            self.place(position, at, follow, first)?,
        )))
    }

    /// An element of the array of pointers at `address`.
    fn pointer(&self, address: u64, index: u64) -> Result<u64, Unread> {
        let address = address.wrapping_add(index * self.pointer_size as u64);
        memory::read_word(self.pid, address, self.pointer_size)
    }

    /// The one call of i386 for all that sockets do. Its second argument points to the real ones.
    fn socketcall<'b>(&self, buffer: &'b mut Vec<u8>) -> Result<Option<Call<'b>>, Unread> {
        const CONNECT: u64 = 3;
        const SEND_TO: u64 = 11;
        const SEND_MESSAGE: [u64; 2] = [16, 20];
        let (array, index) = match self.values[0] {
            CONNECT => (self.values[1], 1),
            SEND_TO => (self.values[1], 4),
            call if SEND_MESSAGE.contains(&call) => (self.pointer(self.values[1], 1)?, 0),
            _ => return Ok(None),
        };
        self.reach(
            self.pointer(array, index)?,
            self.pointer(array, index + 1)?,
            buffer,
        )
    }

    fn reach<'b>(
        &self,
        address: u64,
        length: u64,
        buffer: &'b mut Vec<u8>,
    ) -> Result<Option<Call<'b>>, Unread> {
        buffer.resize(
            (length as u32 as usize).min(size_of::<libc::sockaddr_un>()),
            0,
        );
        memory::read(self.pid, address, buffer)?;
        let Some((family, rest)) = buffer.split_first_chunk() else {
            return Ok(None);
        };
        Ok(Some(Call::Reach(
            match (i32::from(u16::from_le_bytes(*family)), rest) {
                (libc::AF_UNSPEC | libc::AF_NETLINK, _) => return Ok(None),
                (libc::AF_UNIX, [1..=255, ..]) => Address::File(Place {
                    from: None,
                    path: &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())],
                    follow: true,
                }),
                (libc::AF_INET | libc::AF_INET6, &[high, low, ..]) => {
                    Address::Port(u16::from_be_bytes([high, low]))
                }
                _ => Address::Other,
            },
        )))
    }

    /// A signal that comes before we have received a stopped call makes it fail with `EINTR`, unless
    /// the handler asked for `SA_RESTART`. dash and BusyBox do not ask for it, and would take a child's
    /// end for a missing file. Neither relies on that signal to cut a call short, so we ask for them.
    fn restart_calls_of_shell(&self) -> Result<(), Unread> {
        let flags = self.values[1].wrapping_add(8);
        let value = memory::read_word(self.pid, flags, 8)?;
        let program = std::fs::read_link(format!("/proc/{}/exe", self.pid)).unwrap_or_default();
        if program.ends_with("dash") || program.ends_with("busybox") {
            memory::write_word(self.pid, flags, value | libc::SA_RESTART as u64);
        }
        Ok(())
    }
}
