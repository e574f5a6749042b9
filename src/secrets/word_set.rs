//! A fixed set of words that turns most others away at a glance. Every path and name is looked up in several.

use super::bytes::is_one_of;

pub struct WordSet {
    words: &'static [&'static str],
    /// By a word's length: one bit for each first letter.
    starts: [u32; 32],
}

impl WordSet {
    pub const fn new(words: &'static [&'static str]) -> Self {
        let (mut starts, mut index) = ([0; 32], 0);
        while index < words.len() {
            let word = words[index].as_bytes();
            starts[word.len() % 32] |= 1 << (word[0] % 32);
            index += 1;
        }
        Self { words, starts }
    }

    /// In any letter case.
    pub fn has(&self, word: &[u8]) -> bool {
        word.first().is_some_and(|first| self.starts[word.len() % 32] >> (first % 32) & 1 == 1)
            && is_one_of(word, self.words)
    }
}
