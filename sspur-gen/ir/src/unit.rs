//! The two files that pass between a unit's nodes: its IR, and what was proved of it.

use crate::code::{CheckId, Code};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Bounds what a damaged file can make the decoder allocate.
const MAX_DECODED_BYTES: usize = 1 << 32;

/// A file that is not what this version wrote.
#[derive(Debug, thiserror::Error)]
#[error("damaged, or written by another version of sspur: {0}")]
pub struct Damaged(#[from] bincode::error::DecodeError);

/// Why a definition is in a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Member,
    /// Defined by another unit, and here only to be inlined.
    Copy,
}

/// A unit's definitions. Its file is their encodings one after another, each with a checksum, so
/// that it can be put together without decoding any.
#[derive(Default)]
pub struct Unit {
    pub parts: Vec<(Role, Code)>,
    /// Whether every call must stay one, so that a backtrace can name it.
    pub keeps_frames: bool,
}

impl Unit {
    /// Adds the [`crate::Definition::code`] of one definition to a unit's file.
    pub fn append(file: &mut Vec<u8>, role: Role, code: &[u8]) {
        Unit::append_entry(file, Some(role), code);
    }

    /// Sets [`Unit::keeps_frames`] in a unit's file.
    pub fn keep_frames(file: &mut Vec<u8>) {
        Unit::append_entry(file, None, &[]);
    }

    fn append_entry(file: &mut Vec<u8>, role: Option<Role>, code: &[u8]) {
        let start = file.len();
        file.extend(encode(&role));
        file.extend(code);
        file.extend(crc32fast::hash(&file[start..]).to_le_bytes());
    }

    /// Recurses as deeply as the source nests, so it wants a large stack.
    pub fn decode(mut file: &[u8]) -> Result<Unit, Damaged> {
        let mut unit = Unit::default();
        while !file.is_empty() {
            let start = file;
            match decode(&mut file)? {
                Some(role) => unit.parts.push((role, decode(&mut file)?)),
                None => unit.keeps_frames = true,
            }
            let checksum = crc32fast::hash(&start[..start.len() - file.len()]).to_le_bytes();
            let mismatch = bincode::error::DecodeError::Other("a checksum is wrong");
            file = file.strip_prefix(&checksum).ok_or(mismatch)?;
        }
        Ok(unit)
    }
}

/// The checks of a unit that cannot fail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proofs {
    /// For each part of the unit, in ascending order. Parts past the end have none.
    pub parts: Vec<Vec<CheckId>>,
}

impl Proofs {
    /// For each check of `code`, which is that part of the unit, whether it is proved.
    pub(crate) fn marks(&self, part: usize, code: &Code) -> Vec<bool> {
        let mut is_proved = vec![false; code.checks as usize];
        for check in self.parts.get(part).into_iter().flatten() {
            if let Some(mark) = is_proved.get_mut(check.0 as usize) {
                *mark = true;
            }
        }
        is_proved
    }

    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn decode(mut file: &[u8]) -> Result<Proofs, Damaged> {
        decode(&mut file)
    }
}

/// The encoding of a unit's files, for whatever else passes between its nodes.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("the IR has only sequences of known length")
}

/// Reads one value, and leaves the rest in `file`.
pub fn decode<T: DeserializeOwned>(file: &mut &[u8]) -> Result<T, Damaged> {
    let config = bincode::config::standard().with_limit::<MAX_DECODED_BYTES>();
    let (value, used) = bincode::serde::decode_from_slice(file, config)?;
    *file = &file[used..];
    Ok(value)
}
