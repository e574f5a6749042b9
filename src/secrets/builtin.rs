//! The built-in rules, which `build.rs` prepares from `rules/*.toml`.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// What makes a rule worth trying.
pub enum Trigger {
    /// Every match starts with one of these.
    Prefix(&'static [&'static str]),
    /// Every match holds one of these.
    Inner(&'static [&'static str]),
    /// A credential is assigned on a line that names this vendor; the pattern is the whole value.
    Vendor(&'static [&'static str]),
    /// No keyword: tried on each long word that has random parts joined by dots or hyphens.
    Shape,
    /// The path ends with one of these.
    Files(&'static [&'static str]),
    /// A detector written in Rust reports it.
    Code,
}

pub struct Rule {
    pub id: &'static str,
    pub description: &'static str,
    pub pattern: &'static str,
    pub trigger: Trigger,
    /// One bit for each byte that a match can hold.
    pub alphabet: [u64; 4],
    pub shortest: usize,
    /// Text that every match holds; checked before a common keyword has the pattern compiled.
    pub needs: &'static str,
    /// Distinctive enough to count in the middle of a word.
    pub glued: bool,
    /// The value is chosen by a person, so it need not look random.
    pub weak: bool,
    /// Gives way to any other rule that matches the same text.
    pub broad: bool,
    /// Not reported in tests and manuals.
    pub live: bool,
    /// The match is a private key's first line, and more may follow.
    pub wrapped: bool,
}

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

static COMPILED: [OnceLock<Box<Regex>>; COUNT] = [const { OnceLock::new() }; COUNT];

/// The pattern of rule number `index`, compiled on first use.
pub fn regex(index: usize) -> &'static Regex {
    COMPILED[index].get_or_init(|| {
        let built = RegexBuilder::new(RULES[index].pattern).unicode(false).build();
        Box::new(built.expect("build.rs has parsed every pattern"))
    })
}
