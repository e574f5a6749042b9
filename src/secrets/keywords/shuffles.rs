//! The filter for AVX-512: a Bloom filter whose tables are so small that one shuffle looks up 64 places of the text.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::{Entry, LOWER_CASE, bucket};
use crate::secrets::vectors::{LANES, load, padded};

/// Which of a place's bytes each step mixes into its hash. A keyword takes part until a step is past its end.
const STEPS: [usize; 16] = [0, 1, 2, 0, 1, 2, 1, 0, 2, 0, 1, 3, 2, 4, 0, 3];
/// The hash is not looked up until it holds three bytes.
const UNTESTED_STEPS: usize = 2;
const WIDTH: usize = 5;
/// Each bit of a table's byte is a filter of its own, for a share of the keywords of 3, 4, or more bytes.
const FILTERS: [&[u8]; 3] = [&[1], &[2, 4], &[8, 16, 32, 64, 128]];

/// A table for each step.
pub struct Shuffles([[u8; 2 * LANES]; STEPS.len()]);

impl Shuffles {
    /// `None` where so wide a shuffle takes many instructions.
    pub(super) fn new<T>(level: Level, entries: &[Entry<T>]) -> Option<Box<Self>> {
        if !has_wide_shuffle(level) {
            return None;
        }
        let mut tables = [[0; 2 * LANES]; STEPS.len()];
        for Entry { word, head, .. } in entries {
            let filters = FILTERS[word.len().min(WIDTH) - 3];
            let (filter, mut hash) = (filters[bucket(*head) % filters.len()], 0_u8);
            for (table, offset) in tables.iter_mut().zip(STEPS).take_while(|(_, offset)| *offset < word.len())
            {
                hash = hash.wrapping_mul(3).wrapping_add(head.to_le_bytes()[offset]);
                table[usize::from(hash & 127)] |= filter;
            }
        }
        for (length, filters) in (3..).zip(FILTERS) {
            let past_the_end = tables.iter_mut().zip(STEPS).skip_while(|(_, offset)| *offset < length);
            past_the_end.flat_map(|(table, _)| table).for_each(|byte| *byte |= filters.iter().sum::<u8>());
        }
        Some(Box::new(Self(tables)))
    }

    /// Sets a bit in `possible` for each place where a keyword may start, and returns one for each block that has any.
    pub fn filter(&self, level: Level, text: &[u8], possible: &mut [u64]) -> u64 {
        dispatch!(level, simd => self.filter_with(simd, text, possible))
    }

    #[inline(always)]
    fn filter_with<S: Simd>(&self, simd: S, text: &[u8], possible: &mut [u64]) -> u64 {
        let mut occupied = 0;
        for (block, possible) in possible.iter_mut().enumerate() {
            let rest = &text[block * LANES..];
            let last;
            let window: &[u8; LANES + WIDTH] = match rest.first_chunk() {
                Some(window) => window,
                None => {
                    last = padded(rest);
                    &last
                }
            };
            let (mut hash, mut passed) = (u8x64::splat(simd, 0), u8x64::splat(simd, u8::MAX));
            for step in 0..STEPS.len() {
                hash = hash + hash + hash + (load(simd, &window[STEPS[step]..]) | LOWER_CASE);
                if step >= UNTESTED_STEPS {
                    let (low, high) = self.0[step].split_at(LANES);
                    passed &= load(simd, low).concat_swizzle_dyn(load(simd, high), hash & 127);
                }
            }
            *possible = passed.simd_ne(0).to_bitmask();
            occupied |= u64::from(*possible != 0) << block;
        }
        occupied
    }
}

#[cfg(target_arch = "x86_64")]
fn has_wide_shuffle(level: Level) -> bool {
    level.as_avx512().is_some()
}

#[cfg(not(target_arch = "x86_64"))]
fn has_wide_shuffle(_: Level) -> bool {
    false
}
