//! Finds hundreds of keywords at once, in any letter case.
//!
//! An Aho-Corasick automaton takes about a millisecond to build, a fifth of a hook's whole time, and then reads
//! a byte at a time. This is a Bloom filter of the keywords' first bytes, built in microseconds. Its tables
//! are small enough for a vector shuffle to look up 64 places of the text at once.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::bytes::starts_with;
use super::vectors::{LANES, load, padded, set_bits};

/// Which of a place's bytes each step mixes into its hash. A keyword takes part until a step is past its end.
const STEPS: [usize; 16] = [0, 1, 2, 0, 1, 2, 1, 0, 2, 0, 1, 3, 2, 4, 0, 3];
/// The hash is not looked up until it holds three bytes.
const UNTESTED_STEPS: usize = 2;
const WIDTH: usize = 5;
/// Each bit of a table's byte is a filter of its own, for a share of the keywords of 3, 4, or more bytes.
const FILTERS: [&[u8]; 3] = [&[1], &[2, 4], &[8, 16, 32, 64, 128]];
const LOWER_CASE: u8 = 0x20;
const BUCKET_BITS: u32 = 11;
const NONE: u16 = u16::MAX;

pub struct Keywords<T> {
    tables: [[u8; 2 * LANES]; STEPS.len()],
    /// By the hash of three bytes: the start of a chain of entries.
    first: Box<[u16; 1 << BUCKET_BITS]>,
    entries: Vec<Entry<T>>,
}

struct Entry<T> {
    word: &'static str,
    head: u64,
    meaning: T,
    next: u16,
}

/// Up to eight bytes as one number, with the bit for lower case set in each.
fn head(text: &[u8]) -> u64 {
    let bytes = text.first_chunk().copied().unwrap_or_else(|| padded(text));
    u64::from_le_bytes(bytes) | u64::from_le_bytes([LOWER_CASE; 8])
}

fn bucket(head: u64) -> usize {
    (((head as u32) << 8).wrapping_mul(0x9E37_79B1) >> (32 - BUCKET_BITS)) as usize
}

impl<T: Copy> Keywords<T> {
    /// Each word has at least three bytes.
    pub fn new(words: impl Iterator<Item = (&'static str, T)>) -> Self {
        let (mut tables, mut first) = ([[0; 2 * LANES]; STEPS.len()], Box::new([NONE; 1 << BUCKET_BITS]));
        let mut entries = Vec::with_capacity(1024);
        for (word, meaning) in words {
            let (head, filters) = (head(word.as_bytes()), FILTERS[word.len().min(WIDTH) - 3]);
            let (filter, mut hash) = (filters[bucket(head) % filters.len()], 0_u8);
            for (table, offset) in tables.iter_mut().zip(STEPS).take_while(|(_, offset)| *offset < word.len())
            {
                hash = hash.wrapping_mul(3).wrapping_add(head.to_le_bytes()[offset]);
                table[usize::from(hash & 127)] |= filter;
            }
            let next = std::mem::replace(&mut first[bucket(head)], entries.len() as u16);
            entries.push(Entry { word, head, meaning, next });
        }
        for (length, filters) in (3..).zip(FILTERS) {
            let past_the_end = tables.iter_mut().zip(STEPS).skip_while(|(_, offset)| *offset < length);
            past_the_end.flat_map(|(table, _)| table).for_each(|byte| *byte |= filters.iter().sum::<u8>());
        }
        Self { tables, first, entries }
    }

    /// Calls `seen` with the offset of each keyword, in order.
    pub fn find(&self, text: &[u8], seen: impl FnMut(usize, T)) {
        self.find_with(Level::new(), text, seen);
    }

    fn find_with(&self, level: Level, text: &[u8], mut seen: impl FnMut(usize, T)) {
        // The filter runs well ahead, so that the unpredictable work below does not stall it.
        const BLOCKS: usize = 64;
        let mut possible = [0; BLOCKS];
        for start in (0..text.len()).step_by(BLOCKS * LANES) {
            let possible = &mut possible[..(text.len() - start).div_ceil(LANES).min(BLOCKS)];
            let occupied = dispatch!(level, simd => self.filter(simd, &text[start..], possible));
            for block in set_bits(occupied) {
                for at in set_bits(possible[block]).map(|lane| start + block * LANES + lane) {
                    self.confirm(text.get(at..).unwrap_or_default(), |meaning| seen(at, meaning));
                }
            }
        }
    }

    /// Sets a bit in `possible` for each place where a keyword may start, and returns one for each block that has any.
    #[inline(always)]
    fn filter<S: Simd>(&self, simd: S, text: &[u8], possible: &mut [u64]) -> u64 {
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
                    let (low, high) = self.tables[step].split_at(LANES);
                    passed &= load(simd, low).concat_swizzle_dyn(load(simd, high), hash & 127);
                }
            }
            *possible = passed.simd_ne(0).to_bitmask();
            occupied |= u64::from(*possible != 0) << block;
        }
        occupied
    }

    #[inline(always)]
    fn confirm(&self, text: &[u8], mut seen: impl FnMut(T)) {
        let head = head(text);
        let mut next = self.first[bucket(head)];
        while let Some(entry) = self.entries.get(usize::from(next)) {
            let is_alike = (head ^ entry.head) << (64 - 8 * entry.word.len().min(8)) == 0;
            if is_alike && starts_with(text, entry.word) {
                seen(entry.meaning);
            }
            next = entry.next;
        }
    }
}

#[cfg(test)]
#[test]
fn every_place_is_found_with_each_set_of_instructions() {
    let words = ["key", "key_", "://", "token", "tokenizer", "密码", "Sk ="];
    let (keywords, mut rng) = (Keywords::new(words.into_iter().zip(0..)), fastrand::Rng::with_seed(9));
    for level in super::vectors::levels().into_iter().cycle().take(90) {
        let parts = ["KEY", "ke", "y_", ":/", "/", "Token", "izer", "密", "码", "sk =", "\0", "       "];
        let text: Vec<u8> = (0..rng.usize(..1500)).flat_map(|_| rng.choice(parts).unwrap().bytes()).collect();
        let mut found = Vec::new();
        keywords.find_with(level, &text, |at, word| found.push((at, word)));
        found.sort_unstable();
        let places = (0..text.len()).flat_map(|at| (0..words.len()).map(move |word| (at, word)));
        assert_eq!(
            found,
            places.filter(|&(at, word)| starts_with(&text[at..], words[word])).collect::<Vec<_>>()
        );
    }
}
