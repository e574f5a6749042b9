//! Masks credentials in text that is about to be shown.

use std::borrow::Cow;
use std::ops::Range;

use super::custom::Custom;
use super::pass::{Pass, Site};
use super::place::FilePlace;
use super::{Gitleaks, Options, OwnRule};

const MASK: &str = "[redacted]";

/// Masks the built-in kinds and a team's own. Unlike a scanner, it makes do with the rules that can be read.
pub struct Mask {
    rule_sets: Vec<Custom>,
}

impl Mask {
    pub fn new(rules: &[OwnRule]) -> Self {
        Self { rule_sets: vec![Custom::new(Options { rules, ..Options::default() }).unwrap_or_default()] }
    }

    pub fn learn(&mut self, file: Gitleaks) {
        self.rule_sets.extend(Custom::salvage(file).into_iter().filter(Custom::has_rules));
    }

    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        masked_by(&self.rule_sets, text)
    }
}

/// Allowlists, inline allows and switched-off rules make no difference here.
pub fn masked<'a>(custom: &Custom, text: &'a str) -> Cow<'a, str> {
    masked_by(std::slice::from_ref(custom), text)
}

fn masked_by<'a>(rule_sets: &[Custom], text: &'a str) -> Cow<'a, str> {
    let mut covers: Vec<Range<usize>> = Vec::new();
    for custom in rule_sets {
        let pass = Pass::new(custom);
        let found =
            pass.search(Site { path: b"", place: &FilePlace::default(), depth: 0 }, text.as_bytes(), true);
        if pass.is_refused() {
            return MASK.into();
        }
        covers.extend(found.candidates.into_iter().map(|candidate| candidate.cover));
        covers.extend(found.packed.into_iter().map(|(stretch, _)| stretch));
    }
    if covers.is_empty() {
        return text.into();
    }
    covers.sort_by_key(|cover| cover.start);
    let (mut shown, mut done) = (String::new(), 0);
    for cover in covers {
        if cover.start > done || shown.is_empty() {
            shown += &text[done..text.floor_char_boundary(cover.start)];
            shown += MASK;
        }
        done = done.max(text.ceil_char_boundary(cover.end));
    }
    (shown + &text[done..]).into()
}
