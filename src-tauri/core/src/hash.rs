//! Hashes that are the same in every run and version, so that they can be stored.

use std::hash::Hasher;

pub fn stable_hash(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// By its JSON, which is the form that later versions must still read.
pub fn hash_of(value: &impl serde::Serialize) -> u64 {
    stable_hash(&serde_json::to_vec(value).unwrap_or_default())
}
