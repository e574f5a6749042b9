//! What could not be read. A fault never stops the reading of everything else.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::text::count;

/// A lost pack makes a fault of each object in it.
const MOST_SHOWN: usize = 9;

#[derive(Debug, Default)]
pub struct Faults(BTreeSet<String>);

impl Faults {
    pub fn add(&mut self, error: anyhow::Error) {
        self.0.insert(format!("{error:#}"));
    }

    /// The value, or else a note of why there is none.
    pub fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.add(error)).ok()
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A message for each of the first few, in the same order on every run.
    pub fn messages(self) -> Vec<String> {
        let more = self.0.len().saturating_sub(MOST_SHOWN);
        let rest = (more > 0).then(|| format!("{} could not be read either", count(more, "more item")));
        self.0.into_iter().take(MOST_SHOWN).chain(rest).collect()
    }
}
