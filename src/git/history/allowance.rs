//! How much one reader may keep of inflated bases and deltas.
//!
//! A few megabytes do while a path's versions are deltas on one another. Where git has chained the deltas across
//! unrelated paths, the same objects are inflated again and again, and the allowance grows until that stops.

use super::pack::Offset;

/// What each of two threads starts with: more where the objects are larger.
pub const LEAST: usize = 3 << 20;
pub const MOST_FOR_LARGE_OBJECTS: usize = 16 << 20;
/// Git's own `core.deltaBaseCacheLimit`.
const MOST: usize = 96 << 20;
const FILTER_BITS: u32 = 20;

#[derive(Default)]
pub struct Allowance {
    /// How many other readers share the memory.
    pub others: usize,
    /// Of the objects that deltas were applied to since the cache was last emptied.
    pub largest: usize,
    earned: usize,
    /// A bit for the hash of each place that the cache has dropped.
    dropped: Vec<u64>,
    reads: usize,
    repeats: usize,
}

fn word_and_bit((pack, offset): Offset) -> (usize, u64) {
    let hash = (offset ^ (pack as u64) << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - FILTER_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

impl Allowance {
    /// Counts a read, and says whether a cache that holds `used` bytes may stay.
    pub fn permits(&mut self, used: usize) -> bool {
        self.reads += 1;
        if used > self.bytes() && self.repeats > 2 * self.reads {
            self.earned = (2 * used).min(MOST / (1 + self.others));
        }
        used <= self.bytes()
    }

    fn bytes(&self) -> usize {
        let usual = (40 * self.largest).clamp(LEAST, MOST_FOR_LARGE_OBJECTS) / (1 + self.others / 2);
        usual.max(3 * self.largest).max(self.earned)
    }

    pub fn note_inflated(&mut self, place: Offset) {
        let (word, bit) = word_and_bit(place);
        self.repeats += usize::from(self.dropped.get(word).is_some_and(|word| word & bit != 0));
    }

    pub fn note_emptied(&mut self, places: impl Iterator<Item = Offset>) {
        self.dropped.resize(1 << FILTER_BITS >> 6, 0);
        places.map(word_and_bit).for_each(|(word, bit)| self.dropped[word] |= bit);
        (self.largest, self.reads, self.repeats) = (0, 0, 0);
    }
}

#[cfg(test)]
#[test]
fn only_repeated_inflating_earns_more_and_never_past_the_most() {
    let (mut allowance, places) = (Allowance::default(), (0..10).map(|offset| (0, offset)));
    places.clone().for_each(|place| allowance.note_inflated(place));
    assert!(!allowance.permits(LEAST + 1));
    allowance.note_emptied(places.clone());
    places.for_each(|place| allowance.note_inflated(place));
    assert!(allowance.permits(LEAST + 1));
    assert!(!allowance.permits(MOST + 1));
}
