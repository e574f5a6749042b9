//! Finds hundreds of keywords at once, in any letter case.
//!
//! An Aho-Corasick automaton takes about a millisecond to build, a fourth of a hook's whole time, and then reads
//! a byte at a time. Here a filter, built in microseconds, finds the few places where a keyword may start.

mod shuffles;
mod triples;

use std::sync::OnceLock;

use fearless_simd::Level;

use super::bytes::starts_with;
use super::vectors::{LANES, padded, set_bits};
use shuffles::Shuffles;
use triples::Triples;

const LOWER_CASE: u8 = 0x20;
const BUCKET_BITS: u32 = 11;
const NONE: u16 = u16::MAX;
/// The filter runs this many blocks ahead, so that the unpredictable work after it does not stall it.
const BLOCKS: usize = 64;
/// The faster filter takes longer to build, which a text of this length is a sign that the run will repay.
const LONG_TEXT: usize = 32 << 10;

pub struct Keywords<T> {
    triples: Triples,
    shuffles: OnceLock<Option<Box<Shuffles>>>,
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

/// A hash, of `bits` bits, of the three lowest bytes.
fn hash(bytes: u32, bits: u32) -> usize {
    (bytes.wrapping_mul(0x9E37_79B1 << 8) >> (32 - bits)) as usize
}

fn bucket(head: u64) -> usize {
    hash(head as u32, BUCKET_BITS)
}

impl<T: Copy> Keywords<T> {
    /// Each word has at least three bytes.
    pub fn new(words: impl Iterator<Item = (&'static str, T)>) -> Self {
        let (mut first, mut entries) = (Box::new([NONE; 1 << BUCKET_BITS]), Vec::with_capacity(1024));
        for (word, meaning) in words {
            let head = head(word.as_bytes());
            let next = std::mem::replace(&mut first[bucket(head)], entries.len() as u16);
            entries.push(Entry { word, head, meaning, next });
        }
        Self { triples: Triples::new(&entries), shuffles: OnceLock::new(), first, entries }
    }

    /// Calls `seen` with the offset of each keyword, in order.
    pub fn find(&self, text: &[u8], seen: impl FnMut(usize, T)) {
        self.find_with(Level::new(), text, seen);
    }

    fn find_with(&self, level: Level, text: &[u8], mut seen: impl FnMut(usize, T)) {
        if text.len() >= LONG_TEXT {
            self.shuffles.get_or_init(|| Shuffles::new(level, &self.entries));
        }
        let mut possible = [0; BLOCKS];
        for start in (0..text.len()).step_by(BLOCKS * LANES) {
            let possible = &mut possible[..(text.len() - start).div_ceil(LANES).min(BLOCKS)];
            let occupied = match self.shuffles.get() {
                Some(Some(shuffles)) => shuffles.filter(level, &text[start..], possible),
                _ => self.triples.filter(level, &text[start..], possible),
            };
            for block in set_bits(occupied) {
                for at in set_bits(possible[block]).map(|lane| start + block * LANES + lane) {
                    self.confirm(text.get(at..).unwrap_or_default(), |meaning| seen(at, meaning));
                }
            }
        }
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
    let words = ["key", "key_", "://", "token", "tokenizer", "密码", "Sk =", "keyke"];
    let (keywords, mut rng) = (Keywords::new(words.into_iter().zip(0..)), fastrand::Rng::with_seed(9));
    for (round, level) in super::vectors::levels().into_iter().cycle().take(90).enumerate() {
        if round == 45 {
            keywords.find(&[0; LONG_TEXT], |_, _| unreachable!());
        }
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
