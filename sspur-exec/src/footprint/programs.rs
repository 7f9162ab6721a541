//! What is known of programs and of the system's own files, where system calls do not tell enough.

use super::roots::inside;

/// How a program treats the name of its working folder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// A compiler, assembler or linker. It writes the name into its outputs or not at all.
    Compiler,
    /// It asks for the name whenever it starts, and only passes paths on.
    Helper,
    /// It asks for the name whenever it starts, and its script says whether that is used.
    Interpreter,
    /// If it asks for the name, it may do anything with it.
    Other,
}

pub(crate) const COMPILERS: &str = "cc c++ gcc g++ cpp cc1 cc1plus cc1obj cc1objplus lto1 lto-wrapper collect2 \
    gfortran f951 clang clang++ flang as nasm yasm ld ld.bfd ld.gold ld.lld ld.mold lld mold";
/// These put a file's time or mode in their output, or choose files by them.
pub(super) const METADATA_USERS: &str = "tar bsdtar cpio zip ls stat find";
/// These take a compiler's output as a file, which is searched, and never through a pipe.
pub(super) const OBJECT_TOOLS: &str = "objcopy strip size";
const HELPERS: &str = "ar ranlib cmake ccache";
const INTERPRETERS: &str = "sh dash bash ash ksh zsh python perl";

/// Whether a program is one of `names`, which have spaces between them. It may have a target before
/// it and a version after it, as `x86_64-linux-gnu-gcc-12` does.
pub(crate) fn is_among(name: &str, names: &str) -> bool {
    let plain = name.trim_end_matches(|last: char| last.is_ascii_digit() || ".-".contains(last));
    names.split(' ').any(|known| {
        let before = [name, plain].map(|name| name.strip_suffix(known));
        (before.iter().flatten()).any(|before| before.is_empty() || before.ends_with('-'))
    })
}

impl Role {
    pub fn of(name: &str) -> Self {
        let lists = [
            (COMPILERS, Self::Compiler),
            (HELPERS, Self::Helper),
            (INTERPRETERS, Self::Interpreter),
        ];
        let mut lists = lists.into_iter();
        (lists.find(|(names, _)| is_among(name, names))).map_or(Self::Other, |(_, role)| role)
    }
}

fn is_in_any(path: &[u8], folders: &[&str]) -> bool {
    (folders.iter()).any(|folder| inside(path, folder.as_bytes()).is_some())
}

/// Whether reading this device, or this file of `/proc` or `/sys`, leaves a program's result as it is.
/// Most tell how many cores and how much memory there are.
pub(super) fn is_harmless(path: &[u8], reader: Role) -> bool {
    const FOR_ALL: &[&str] = &[
        "/dev/null",
        "/dev/zero",
        "/dev/full",
        "/proc/filesystems",
        "/proc/meminfo",
        "/proc/mounts",
        "/proc/stat",
        "/proc/cgroups",
        "/proc/sys/crypto",
        "/proc/sys/vm",
        "/proc/sys/kernel/ngroups_max",
        "/proc/sys/kernel/cap_last_cap",
        "/sys/devices/system/cpu",
        "/sys/devices/system/node",
        "/sys/fs/cgroup",
        "/sys/fs/selinux",
        "/sys/kernel/mm",
    ];
    is_in_any(path, FOR_ALL)
        || match reader {
            // They draw names for temporary files, count cores, and join a jobserver by its pipe.
            Role::Compiler | Role::Helper => true,
            // bash tries the terminal whenever it starts.
            Role::Interpreter => path == b"/dev/tty",
            Role::Other => false,
        }
}

/// Whether this socket is one by which the C library looks up users and hosts.
pub(super) fn is_name_service(path: &[u8]) -> bool {
    const SOCKETS: &[&str] = &[
        "/run/nscd",
        "/var/run/nscd",
        "/run/nslcd",
        "/run/systemd/userdb",
        "/run/systemd/resolve",
        "/var/lib/sss/pipes/nss",
    ];
    is_in_any(path, SOCKETS)
}

/// Whether this is in one of the system's own folders, and the build folder is not in the same one.
pub(super) fn is_system(path: &[u8], build: &[u8]) -> bool {
    let folders = [
        "/usr", "/lib", "/lib32", "/lib64", "/bin", "/sbin", "/etc", "/dev", "/run", "/var",
    ];
    folders
        .iter()
        .any(|folder| is_in_any(path, &[folder]) && !is_in_any(build, &[folder]))
}

/// Whether this is part of an interpreter's own library, which speaks of the working folder in any case.
pub(super) fn is_library(path: &[u8]) -> bool {
    is_in_any(path, &["/usr/lib", "/usr/lib64", "/usr/share", "/etc"])
        || memchr::memmem::find(path, b"/lib/python3").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_is_found_behind_a_target_and_before_a_version() {
        for name in [
            "x86_64-linux-gnu-gcc-12",
            "cc1",
            "clang-14",
            "arm-none-eabi-ld.bfd",
        ] {
            assert_eq!(Role::of(name), Role::Compiler, "{name}");
        }
        assert_eq!(Role::of("python3.11"), Role::Interpreter);
        assert_eq!(Role::of("tar"), Role::Other);
    }
}
