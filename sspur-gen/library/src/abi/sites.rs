//! How a program finds the source line of a return address. `docs/runtime.md` has the formats.

/// The section in which each object says which site each of its calls belongs to. Linkers take a
/// name of this form for debug information, which is not loaded and keeps no function alive.
pub const SITES_SECTION: &str = ".debug_sspur_sites";
/// The section of the table that gives each site's file and line.
pub const LINES_SECTION: &str = ".debug_sspur_lines";

/// The origin of a mark that comes before a call, and has no site.
pub const BEFORE_CALL: u64 = 0;

/// What comes between the symbol of a generic function and the digits that name an instance.
pub const INSTANCE: &str = "$at";
pub const INSTANCE_DIGITS: usize = 16;

/// The symbol of the definition as it was written: for an instance, that of its generic function.
pub fn written(symbol: &str) -> &str {
    let is_digest =
        |it: &str| it.len() == INSTANCE_DIGITS && it.bytes().all(|digit| digit.is_ascii_hexdigit());
    match symbol.rsplit_once(INSTANCE) {
        Some((generic, digest)) if is_digest(digest) => generic,
        _ => symbol,
    }
}

/// Names the definition within which sites are numbered, in the same way in every program. It is
/// the FNV-1a hash of the symbol, and never zero.
pub fn origin(symbol: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    written(symbol).bytes().fold(0xcbf2_9ce4_8422_2325, step) | 1
}
