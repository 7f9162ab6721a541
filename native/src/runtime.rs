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
    use sspur_library::Lower;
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
    fn the_archive_defines_the_symbol_of_every_built_in() {
        let exported = exported();
        for (_, row) in sspur_library::all() {
            if let Lower::Call { symbol, .. } = row.lower {
                assert!(exported.contains(symbol.as_bytes()), "{symbol}");
                assert!(
                    !row.owned || exported.contains(format!("{symbol}_owned").as_bytes()),
                    "{symbol}_owned"
                );
            }
        }
    }

    #[test]
    fn the_archive_exports_nothing_that_could_clash_with_a_host() {
        assert!(exported().iter().all(|symbol| symbol.starts_with(b"ss_")));
    }
}
