//! Argon2 hashes of passwords, as PHC strings.

use argon2::{Algorithm, Argon2, Block, Params, Version};
use base64ct::{Base64Unpadded, Encoding};

/// What a hash takes to compute: KiB of memory, passes and lanes.
type Cost = [u32; 3];

const COST: Cost = [19_456, 2, 1];
/// A stored hash may come from anywhere, so it cannot ask for more than this.
const MOST_COST: Cost = [1 << 20, 100, 64];
const HASH_BYTES: usize = 32;

fn derive(
    algorithm: Algorithm,
    [m, t, p]: Cost,
    password: &[u8],
    salt: &[u8],
    length: usize,
) -> Option<Vec<u8>> {
    let params = Params::new(m, t, p, Some(length)).ok()?;
    let mut blocks = Vec::new();
    blocks.try_reserve_exact(params.block_count()).ok()?;
    blocks.resize(params.block_count(), Block::default());
    let mut hash = vec![0; length];
    Argon2::new(algorithm, Version::V0x13, params)
        .hash_password_into_with_memory(password, salt, &mut hash, blocks)
        .ok()?;
    Some(hash)
}

pub fn hash_password(password: &[u8], salt: &[u8; 16]) -> Option<String> {
    let hash = derive(Algorithm::Argon2id, COST, password, salt, HASH_BYTES)?;
    let ([m, t, p], [salt, hash]) = (COST, [salt, &hash[..]].map(Base64Unpadded::encode_string));
    Some(format!("$argon2id$v=19$m={m},t={t},p={p}${salt}${hash}"))
}

fn cost(text: &str) -> Option<Cost> {
    let (mut settings, mut cost) = (text.split(','), Cost::default());
    for (at, name) in ["m=", "t=", "p="].into_iter().enumerate() {
        let digits = settings
            .next()?
            .strip_prefix(name)
            .filter(|it| !it.starts_with('+'))?;
        cost[at] = digits.parse().ok().filter(|it| *it <= MOST_COST[at])?;
    }
    settings.next().is_none().then_some(cost)
}

pub fn verify_password(password: &[u8], stored: &str) -> bool {
    let matches = || {
        let ["", algorithm, "v=19", settings, salt, hash] =
            stored.splitn(7, '$').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let [salt, hash] = [salt, hash].map(|part| Base64Unpadded::decode_vec(part).ok());
        let (salt, hash) = (salt?, hash?);
        let computed = derive(
            algorithm.parse().ok()?,
            cost(settings)?,
            password,
            &salt,
            hash.len(),
        )?;
        Some(crate::equal(&computed, &hash))
    };
    matches().unwrap_or(false)
}
