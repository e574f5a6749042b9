//! The filter for any processor: one look into a table for each three bytes of the text.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{BLOCKS, Entry, LOWER_CASE, hash};
use crate::secrets::vectors::{LANES, load, padded};

/// A keyword is known by the first three and the last three of so many bytes at its start.
const WIDTH: usize = 6;
const TABLE_BITS: u32 = 14;
/// Bit `n` of a role says that the three bytes start a keyword whose last three start `n` further on.
/// Moved up by this much, it says that they are such a keyword's last three.
const LAST: u32 = 4;

/// The roles of three bytes, by their hash.
pub struct Triples(Box<[u8; 1 << TABLE_BITS]>);

impl Triples {
    pub(super) fn new<T>(entries: &[Entry<T>]) -> Self {
        let mut roles = Box::new([0; 1 << TABLE_BITS]);
        for Entry { word, head, .. } in entries {
            let further = word.len().min(WIDTH) - 3;
            roles[hash(*head as u32, TABLE_BITS)] |= 1 << further;
            roles[hash((head >> (8 * further)) as u32, TABLE_BITS)] |= 1 << further << LAST;
        }
        Self(roles)
    }

    /// Sets a bit in `possible` for each place where a keyword may start, and returns one for each block that has any.
    pub fn filter(&self, level: Level, text: &[u8], possible: &mut [u64]) -> u64 {
        let mut roles = [[0; LANES]; BLOCKS + 1];
        // This loop is left to plain instructions, since a vector's gather is slower.
        for (block, roles) in roles.iter_mut().take(text.len().div_ceil(LANES)).enumerate() {
            let rest = &text[block * LANES..];
            let mut lower: [u8; LANES + 3] = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
            lower.iter_mut().for_each(|byte| *byte |= LOWER_CASE);
            for (role, bytes) in roles.iter_mut().zip(lower.array_windows()) {
                *role = self.0[hash(u32::from_le_bytes(*bytes), TABLE_BITS)];
            }
        }
        dispatch!(level, simd => pair_up(simd, roles.as_flattened(), possible))
    }
}

#[inline(always)]
fn pair_up(simd: impl Simd, roles: &[u8], possible: &mut [u64]) -> u64 {
    let mut occupied = 0;
    for (block, possible) in possible.iter_mut().enumerate() {
        let roles = &roles[block * LANES..];
        let mut lasts = load(simd, roles) & 1 << LAST;
        for further in 1..=WIDTH - 3 {
            lasts |= load(simd, &roles[further..]) & 1 << further << LAST;
        }
        *possible = (load(simd, roles) & lasts >> LAST).simd_ne(0).to_bitmask();
        occupied |= u64::from(*possible != 0) << block;
    }
    occupied
}
