//! The runtime that every program links, as built with this compiler.

/// The static library.
pub static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libsspur_runtime.a"));

/// The BLAKE3 digest of `ARCHIVE`, in hex.
pub const DIGEST: &str = env!("RUNTIME_DIGEST");

/// What follows the archive on a link line. All are parts of the C library.
pub const LINK_FLAGS: &[&str] = &["-lm", "-lpthread", "-ldl"];

#[cfg(test)]
mod tests {
    use super::ARCHIVE;
    use sspur_library::abi::{layout, signatures};
    use std::collections::HashSet;

    /// The names in the archive's index, which follows the magic number and a member's header.
    fn exported() -> HashSet<&'static [u8]> {
        let (count, index) = ARCHIVE[8 + 60..].split_first_chunk().unwrap();
        let count = u32::from_be_bytes(*count) as usize;
        index[4 * count..]
            .split(|&byte| byte == 0)
            .take(count)
            .collect()
    }

    #[test]
    fn the_archive_exports_exactly_what_the_abi_declares() {
        let functions = signatures().into_iter().map(|found| found.symbol);
        let declared: HashSet<_> = functions.chain([layout::DEPTH_COUNTER.into()]).collect();
        let exported = exported().into_iter().map(String::from_utf8_lossy);
        let exported: HashSet<_> = exported.map(String::from).collect();
        let differing: Vec<_> = declared.symmetric_difference(&exported).collect();
        assert!(differing.is_empty(), "{differing:?}");
    }

    #[test]
    fn the_archive_exports_nothing_that_could_clash_with_a_host() {
        assert!(exported().iter().all(|symbol| symbol.starts_with(b"ss_")));
    }
}
