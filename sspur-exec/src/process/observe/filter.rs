//! The system calls that are stopped, and the seccomp program that picks them out.

use super::Stops;
use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};
use std::sync::LazyLock;

pub(super) const X86_64: u32 = 0xc000_003e;
pub(super) const I386: u32 = 0x4000_0003;
/// Calls from this number on are those of the x32 interface.
pub(super) const X32: u32 = 0x4000_0000;

/// As the fourth argument of `execve` or `faccessat`, which take three, this lets the call through.
pub(super) const UNSTOPPED: u64 = include!("mark.in");

/// Whether a call follows a link at the end of its path.
#[derive(Clone, Copy)]
pub(super) enum Follow {
    Always,
    Never,
    /// Unless the argument at this position has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

/// What a call does. `at` says that each of its paths comes after a folder's descriptor.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Open {
        at: bool,
    },
    OpenHow,
    Creat,
    Look {
        at: bool,
        follow: Follow,
    },
    Modify {
        at: bool,
        follow: Follow,
    },
    Execute {
        at: bool,
        follow: Follow,
    },
    Remove {
        at: bool,
    },
    MakeFolder {
        at: bool,
    },
    MakeNode {
        at: bool,
    },
    Symlink {
        at: bool,
    },
    Link {
        at: bool,
    },
    Rename {
        at: bool,
        has_flags: bool,
    },
    List,
    Chdir,
    Fchdir,
    Getcwd,
    /// The argument at this position is the address of a server, or null.
    Reach(usize),
    SendMessage,
    Socketcall,
    Setpgid,
    Setsid,
    Sigaction,
    /// It lets files be used out of our sight.
    Unseen(&'static str),
}

/// Each kind with its numbers on x86-64, and on i386.
#[rustfmt::skip]
const CALLS: &[(Kind, &[u32], &[u32])] = {
    use {Follow::*, Kind::*};
    &[
        (Open { at: false }, &[2], &[5]),
        (Open { at: true }, &[257], &[295]),
        (OpenHow, &[437], &[437]),
        (Creat, &[85], &[8]),
        // stat, access; lstat, readlink; faccessat; readlinkat; fstatat, faccessat2; statx
        (Look { at: false, follow: Always }, &[4, 21], &[18, 106, 195, 33]),
        (Look { at: false, follow: Never }, &[6, 89], &[84, 107, 196, 85]),
        (Look { at: true, follow: Always }, &[269], &[307]),
        (Look { at: true, follow: Never }, &[267], &[305]),
        (Look { at: true, follow: ByFlags(3) }, &[262, 439], &[300, 439]),
        (Look { at: true, follow: ByFlags(2) }, &[332], &[383]),
        // truncate, chmod, chown, utime, utimes, setxattr, removexattr; the forms for links; those with `at`
        (Modify { at: false, follow: Always }, &[76, 90, 92, 132, 235, 188, 197], &[92, 193, 15, 182, 212, 30, 271, 226, 235]),
        (Modify { at: false, follow: Never }, &[94, 189, 198], &[16, 198, 227, 236]),
        (Modify { at: true, follow: Always }, &[268, 261], &[306, 299]),
        (Modify { at: true, follow: ByFlags(2) }, &[463, 466], &[463, 466]),
        (Modify { at: true, follow: ByFlags(3) }, &[280, 452], &[320, 412, 452]),
        (Modify { at: true, follow: ByFlags(4) }, &[260], &[298]),
        (Execute { at: false, follow: Always }, &[59], &[11]),
        (Execute { at: true, follow: ByFlags(4) }, &[322], &[358]),
        // unlink, rmdir; unlinkat
        (Remove { at: false }, &[87, 84], &[10, 40]),
        (Remove { at: true }, &[263], &[301]),
        (MakeFolder { at: false }, &[83], &[39]),
        (MakeFolder { at: true }, &[258], &[296]),
        (MakeNode { at: false }, &[133], &[14]),
        (MakeNode { at: true }, &[259], &[297]),
        (Symlink { at: false }, &[88], &[83]),
        (Symlink { at: true }, &[266], &[304]),
        (Link { at: false }, &[86], &[9]),
        (Link { at: true }, &[265], &[303]),
        (Rename { at: false, has_flags: false }, &[82], &[38]),
        (Rename { at: true, has_flags: false }, &[264], &[302]),
        (Rename { at: true, has_flags: true }, &[316], &[353]),
        (List, &[78, 217], &[89, 141, 220]),
        (Chdir, &[80], &[12]),
        (Fchdir, &[81], &[133]),
        (Getcwd, &[79], &[183]),
        // connect; sendto; sendmsg, sendmmsg
        (Reach(1), &[42], &[362]),
        (Reach(4), &[44], &[369]),
        (SendMessage, &[46, 307], &[370, 345]),
        (Socketcall, &[], &[102]),
        (Setpgid, &[109], &[57]),
        (Setsid, &[112], &[66]),
        (Sigaction, &[13], &[]),
        (Unseen("io_uring"), &[425], &[425]),
        (Unseen("a file handle"), &[304], &[342]),
        // chroot, pivot_root, mount, move_mount, setns
        (Unseen("its own view of the file system"), &[161, 155, 165, 429, 308], &[61, 217, 21, 429, 346]),
    ]
};

/// For x86-64 and for i386, the kind of each number.
static KINDS: LazyLock<[Vec<Option<Kind>>; 2]> = LazyLock::new(|| {
    let mut tables = [vec![None; 512], vec![None; 512]];
    for &(kind, wide, narrow) in CALLS {
        for (table, numbers) in tables.iter_mut().zip([wide, narrow]) {
            for &number in numbers {
                table[number as usize] = Some(kind);
            }
        }
    }
    tables
});

pub(super) fn kind_of(is_32_bit: bool, number: u32) -> Option<Kind> {
    *KINDS[usize::from(is_32_bit)].get(number as usize)?
}

const fn instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}

const STOP: sock_filter = instruction(BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0);
const ALLOW: sock_filter = instruction(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);

/// Loads the word at this offset of `seccomp_data`.
fn load(offset: usize) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0)
}

fn jump(test: u32, value: u32, if_true: usize, if_false: usize) -> sock_filter {
    let short = |length| u8::try_from(length).expect("the filter is short");
    instruction(BPF_JMP | test, value, short(if_true), short(if_false))
}

/// The further test for a kind of call that is stopped only with some arguments.
fn condition(kind: Kind) -> Option<Vec<sock_filter>> {
    let argument = |position: usize| load(16 + 8 * position);
    match kind {
        // This is how `fstat` is made. The file was seen when it was opened.
        Kind::Look {
            follow: Follow::ByFlags(flags),
            ..
        } => {
            let test = jump(BPF_JSET, libc::AT_EMPTY_PATH as u32, 0, 1);
            Some(vec![argument(flags), test, ALLOW, STOP])
        }
        // The length of the address, which is 0 for `send`.
        Kind::Reach(address) => Some(vec![
            argument(address + 1),
            jump(BPF_JEQ, 0, 0, 1),
            ALLOW,
            STOP,
        ]),
        Kind::Sigaction => {
            let test = jump(BPF_JEQ, libc::SIGCHLD as u32, 0, 1);
            Some(vec![argument(0), test, STOP, ALLOW])
        }
        Kind::Execute { at: false, .. }
        | Kind::Look {
            at: true,
            follow: Follow::Always,
        } => Some(vec![
            argument(3),
            jump(BPF_JEQ, UNSTOPPED as u32, 0, 3),
            load(16 + 8 * 3 + 4),
            jump(BPF_JEQ, (UNSTOPPED >> 32) as u32, 0, 1),
            ALLOW,
            STOP,
        ]),
        _ => None,
    }
}

/// A binary search, since the kernel tries the program on every number each time it is installed.
fn search(numbers: &[u32]) -> Vec<sock_filter> {
    if numbers.len() <= 8 {
        let tests = numbers.iter().enumerate();
        let tests = tests.map(|(done, &number)| jump(BPF_JEQ, number, numbers.len() - done, 0));
        return tests.chain([ALLOW, STOP]).collect();
    }
    let (low, high) = numbers.split_at(numbers.len() / 2);
    let low = search(low);
    [
        vec![jump(BPF_JGE, high[0], low.len(), 0)],
        low,
        search(high),
    ]
    .concat()
}

/// All calls of a 32-bit program are stopped, which is slow for it and keeps the program short for the rest.
fn compile(stops: Stops) -> Vec<sock_filter> {
    let mut program = vec![load(4), jump(BPF_JEQ, X86_64, 1, 0), STOP];
    program.extend([load(0), jump(BPF_JGE, X32, 0, 1), STOP]);
    if stops == Stops::ButRealpath {
        const READLINK: u32 = 89;
        // The size of its buffer tells `realpath` from other callers.
        let (size, is_realpath) = (load(16 + 8 * 2), jump(BPF_JEQ, 1023, 0, 1));
        program.extend([
            jump(BPF_JEQ, READLINK, 0, 4),
            size,
            is_realpath,
            ALLOW,
            STOP,
        ]);
    }
    let mut plain = Vec::new();
    for (number, kind) in (0..).zip(&KINDS[0]) {
        match kind.map(condition) {
            None => {}
            Some(None) => plain.push(number),
            Some(Some(test)) => {
                program.push(jump(BPF_JEQ, number, 0, test.len()));
                program.extend(test);
            }
        }
    }
    program.extend(search(&plain));
    program
}

pub(super) fn program(stops: Stops) -> &'static [sock_filter] {
    static PROGRAMS: LazyLock<[Vec<sock_filter>; 2]> =
        LazyLock::new(|| [Stops::All, Stops::ButRealpath].map(compile));
    &PROGRAMS[stops as usize]
}
