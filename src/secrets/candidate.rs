//! A possible finding, while it still holds its value.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::builtin::{RULES, Trigger};
use super::digest::Former;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleRef {
    Builtin(usize),
    Custom { index: usize, broad: bool },
}

impl RuleRef {
    /// Lower is more specific.
    fn rank(self) -> u8 {
        match self {
            Self::Custom { broad: false, .. } => 0,
            Self::Custom { broad: true, .. } => 5,
            Self::Builtin(index) => match (&RULES[index].trigger, RULES[index].broad) {
                (Trigger::Vendor(_), _) => 2,
                (Trigger::Files(_), _) => 4,
                (Trigger::Code, true) => 6,
                (_, true) => 3,
                (_, false) => 1,
            },
        }
    }
}

pub struct Candidate {
    pub rule: RuleRef,
    pub value: Vec<u8>,
    /// The value with the name or pattern that gave it away, for allowlists.
    pub whole: Vec<u8>,
    /// Where the value is in the text, as nearly as its encodings allow.
    pub span: Range<usize>,
    /// What to mask so that no part of it can be decoded.
    pub cover: Range<usize>,
    /// Outermost first.
    pub encodings: Vec<&'static str>,
    pub former: Option<Former>,
}

impl Candidate {
    pub fn new(rule: RuleRef, text: &[u8], span: Range<usize>, whole: Range<usize>) -> Self {
        let (value, whole) = (text[span.clone()].to_vec(), text[whole].to_vec());
        Self { rule, value, whole, cover: span.clone(), span, encodings: Vec::new(), former: None }
    }

    /// A built-in rule's candidate, given away by the text from `from` on.
    pub fn builtin(rule: usize, text: &[u8], from: usize, span: Range<usize>) -> Self {
        Self::new(RuleRef::Builtin(rule), text, span.clone(), from..span.end)
    }
}

/// Of candidates that overlap, keeps the most specific and least encoded. Sorts by position.
pub fn most_specific(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by_key(|it| (it.rule.rank(), it.encodings.len(), it.span.start, Reverse(it.span.end)));
    let mut kept: BTreeMap<usize, Candidate> = BTreeMap::new();
    for candidate in candidates {
        let nearest = kept.range(..candidate.span.end).next_back();
        if nearest.is_none_or(|(_, other)| other.span.end <= candidate.span.start) {
            kept.insert(candidate.span.start, candidate);
        }
    }
    kept.into_values().collect()
}
