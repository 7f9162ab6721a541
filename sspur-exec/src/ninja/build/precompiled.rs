//! Recognises precompiled headers and modules among a step's outputs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const CLANG_MAGIC: [u8; 4] = *b"CPCH";
const GCC_MAGIC: [u8; 4] = *b"gpch";

fn magic(path: &Path) -> Option<[u8; 4]> {
    let mut magic = [0; 4];
    File::open(path).ok()?.read_exact(&mut magic).ok()?;
    Some(magic)
}

/// Of a regular file. The name counts too, since `-gmodules` wraps the contents in an object file.
pub fn is_precompiled(path: &Path) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("pch" | "gch" | "pcm") => true,
        _ => matches!(magic(path), Some(CLANG_MAGIC | GCC_MAGIC)),
    }
}

/// Whether a regular file is clang's kind, which records the times of its inputs.
pub fn is_clangs(path: &Path) -> bool {
    magic(path).map(|magic| magic == CLANG_MAGIC || magic != GCC_MAGIC && is_precompiled(path))
        == Some(true)
}
