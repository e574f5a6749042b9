//! Fingerprints: the public names of findings, made from the value alone.
//!
//! A plain one is the start of the value's SHA-256. A value that could be guessed gets a stretched one,
//! the Argon2id of its plain one, so that each guess costs a mebibyte of memory traffic.

use std::collections::{HashMap, HashSet};

use argon2::{Algorithm, Argon2, Block, Params, Version};
use rayon::prelude::*;

use super::search::Hit;

/// Hex digits: enough that no other value will share them, and few enough to type.
pub const LENGTH: usize = 16;
/// A scan pays this once for each different password, so it is far below what a login would spend.
const MEMORY_KIB: u32 = 1024;
/// The same everywhere, since every clone and fork must arrive at the same fingerprint.
const SALT: &[u8] = b"xp-hooks fingerprint";
/// Fewer than this are not worth starting threads for.
const BATCH: usize = 16;

pub fn plain(digest: &str) -> &str {
    &digest[..LENGTH]
}

pub fn stretch_guessable(hits: &mut [Hit]) {
    let is_guessable = |hit: &Hit| hit.secret().is_some_and(|found| found.is_guessable);
    let stretched = stretched(hits.iter().filter(|hit| is_guessable(hit)).map(Hit::plain_fingerprint));
    for hit in hits {
        hit.stretched = stretched.get(hit.plain_fingerprint()).cloned();
    }
}

/// The stretched fingerprint for each of some plain ones.
pub fn stretched<'a>(plain: impl Iterator<Item = &'a str>) -> HashMap<String, String> {
    let distinct = Vec::from_iter(plain.collect::<HashSet<_>>());
    match distinct.len() {
        0 => HashMap::new(),
        1..=BATCH => stretch(&distinct).into_iter().collect(),
        _ => distinct.par_chunks(BATCH).flat_map_iter(stretch).collect(),
    }
}

fn stretch(batch: &[&str]) -> Vec<(String, String)> {
    let cost = Params::new(MEMORY_KIB, 1, 1, None).expect("the cost is within Argon2's limits");
    let mut memory = vec![Block::new(); cost.block_count()];
    let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, cost);
    let one = |plain: &&str| {
        let mut hash = [0; LENGTH / 2];
        argon2
            .hash_password_into_with_memory(plain.as_bytes(), SALT, &mut hash, &mut memory)
            .expect("the lengths are within Argon2's limits");
        ((*plain).to_owned(), hex::encode(hash))
    };
    batch.iter().map(one).collect()
}

#[test]
fn a_stretched_fingerprint_never_changes_and_is_the_same_in_any_batch() {
    let many: Vec<String> = (0..3 * BATCH).map(|number| format!("{number:016x}")).collect();
    let together = stretched(many.iter().map(String::as_str));
    assert_eq!(together.values().collect::<HashSet<_>>().len(), many.len());
    assert_eq!(together[&many[20]], stretched([many[20].as_str()].into_iter())[&many[20]]);
    assert_eq!(together[&many[0]], "062e0cc1a4cf94ec");
}
