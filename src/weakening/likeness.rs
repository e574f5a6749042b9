//! Recognising the same thing on both sides of a change, when it may have been moved, renamed or reformatted.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

/// The names and numbers in `text`.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_')
        .filter(|word| !word.is_empty())
}

/// The words of `text` split at underscores and capitals, in lower case and the singular. Short ones are left out.
pub fn terms(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let parts = words(text).flat_map(|word| word.split(|byte| *byte == b'_'));
    let parts =
        parts.flat_map(|part| part.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())));
    parts
        .filter(|part| part.len() >= 4)
        .map(|part| part.strip_suffix(b"s").unwrap_or(part).to_ascii_lowercase())
}

/// The name before each opening parenthesis.
pub fn calls(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    let callers = code.split_inclusive(|byte| *byte == b'(').filter(|part| part.ends_with(b"("));
    callers.filter_map(|part| words(part).last())
}

/// Only the letters and digits, in lower case, so that `fail_under` and `failUnder` are one name.
pub fn plain(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A hash of `text` without what a formatter changes.
pub fn unformatted(text: &[u8]) -> u64 {
    let mut kept = text.to_vec();
    kept.retain(|byte| !matches!(byte, b' ' | b'\t' | b'\n' | b'\'' | b'"' | b',' | b';' | b'(' | b')'));
    FixedState::default().hash_one(kept)
}

/// Words that any two short tests share, whatever they test.
fn is_boilerplate(word: &[u8]) -> bool {
    const WORDS: [&str; 11] =
        ["t", "T", "testing", "self", "async", "do", "end", "to", "eq", "require", "Equal"];
    const STARTS: [&str; 7] = ["assert", "Assert", "AreEqual", "expect", "toBe", "toEqual", "isEqualTo"];
    WORDS.iter().any(|known| word == known.as_bytes())
        || STARTS.iter().any(|start| word.starts_with(start.as_bytes()))
}

/// Each two words that follow one another in a text.
#[derive(Debug, Default)]
pub struct Phrases(HashSet<u64>);

impl Phrases {
    pub fn of(text: &[u8]) -> Self {
        let telling: Vec<&[u8]> = words(text).filter(|word| !is_boilerplate(word)).collect();
        Self(telling.windows(2).map(|pair| FixedState::default().hash_one(pair)).collect())
    }

    /// Each word by itself, which matches only the same word with the same `salt`.
    pub fn of_words(text: &[u8], salt: usize) -> Self {
        Self(words(text).map(|word| FixedState::default().hash_one((word, salt))).collect())
    }

    /// The same, without the words that any test has.
    pub fn of_telling_words(text: &[u8], salt: usize) -> Self {
        let telling = words(text).filter(|word| !is_boilerplate(word));
        Self(telling.map(|word| FixedState::default().hash_one((word, salt))).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn remove(&mut self, other: &Self) {
        other.0.iter().for_each(|phrase| _ = self.0.remove(phrase));
    }

    pub fn count_in(&self, other: &Self) -> usize {
        self.0.iter().filter(|phrase| other.0.contains(phrase)).count()
    }

    pub fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The share of these that `other` has too.
    pub fn share_in(&self, other: &Self) -> f64 {
        self.count_in(other) as f64 / self.count().max(1) as f64
    }
}

/// Code that a change writes, in which what it deletes may live on.
#[derive(Default)]
pub struct Written {
    phrases: Phrases,
    /// Salted with their file.
    words: Phrases,
}

impl Written {
    const SHARE_OF_PHRASES: f64 = 0.6;
    const SHARE_OF_WORDS: f64 = 0.75;

    pub fn add(&mut self, file: usize, code: &[u8]) {
        self.phrases.add(Phrases::of(code));
        self.words.add(Phrases::of_telling_words(code, file));
    }

    /// Whether most of the phrases of `code` are written anywhere, or more of its words in its own file.
    pub fn restates(&self, file: usize, code: &[u8]) -> bool {
        Phrases::of(code).share_in(&self.phrases) >= Self::SHARE_OF_PHRASES
            || self.share_of_words(file, code) >= Self::SHARE_OF_WORDS
    }

    pub fn share_of_words(&self, file: usize, code: &[u8]) -> f64 {
        Phrases::of_telling_words(code, file).share_in(&self.words)
    }
}

/// Things from before and after a change. Each step pairs some of those that are left.
pub struct Pairing<T> {
    pub old: Vec<T>,
    pub new: Vec<T>,
    pub pairs: Vec<(T, T)>,
}

impl<T> Pairing<T> {
    /// A phrase that more things share says nothing about any, and following it would take quadratic time.
    const MOST_SHARING: usize = 64;

    pub fn new(old: Vec<T>, new: Vec<T>) -> Self {
        Self { old, new, pairs: Vec::new() }
    }

    fn is_settled(&self) -> bool {
        self.old.is_empty() || self.new.is_empty()
    }

    /// Pairs those with the same key, in order.
    pub fn by<K: Hash + Eq>(&mut self, key: impl Fn(&T) -> Option<K>) -> &mut Self {
        if self.is_settled() {
            return self;
        }
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::default();
        for (index, key) in self.new.iter().enumerate().filter_map(|(index, new)| Some((index, key(new)?))) {
            waiting.entry(key).or_default().push_back(index);
        }
        let partners = self.old.iter().map(|old| waiting.get_mut(&key(old)?)?.pop_front()).collect();
        self.join(partners)
    }

    /// Pairs those that have at least the share `least` of their phrases in common, the most alike first.
    pub fn by_likeness(&mut self, least: f64, phrases: impl Fn(&T) -> Phrases) -> &mut Self {
        if self.is_settled() {
            return self;
        }
        let new: Vec<Phrases> = self.new.iter().map(&phrases).collect();
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
        for (index, phrases) in new.iter().enumerate() {
            phrases.0.iter().for_each(|phrase| holders.entry(*phrase).or_default().push(index));
        }
        let mut scored = Vec::new();
        for (index, old) in self.old.iter().map(&phrases).enumerate() {
            let lists = old.0.iter().filter_map(|phrase| holders.get(phrase));
            let candidates: HashSet<usize> =
                lists.filter(|list| list.len() <= Self::MOST_SHARING).flatten().copied().collect();
            for other in candidates {
                let shared = old.count_in(&new[other]);
                let score = 2.0 * shared as f64 / (old.0.len() + new[other].0.len()) as f64;
                scored.extend((score >= least).then_some((score, index, other)));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        let (mut partners, mut taken) = (vec![None; self.old.len()], HashSet::default());
        for (_, old, new) in scored {
            if partners[old].is_none() && taken.insert(new) {
                partners[old] = Some(new);
            }
        }
        self.join(partners)
    }

    /// `partners` has, for each old thing, the place of its new one.
    fn join(&mut self, partners: Vec<Option<usize>>) -> &mut Self {
        let mut new: Vec<Option<T>> = self.new.drain(..).map(Some).collect();
        for (old, partner) in std::mem::take(&mut self.old).into_iter().zip(partners) {
            match partner.and_then(|index| new[index].take()) {
                Some(new) => self.pairs.push((old, new)),
                None => self.old.push(old),
            }
        }
        self.new.extend(new.into_iter().flatten());
        self
    }
}
