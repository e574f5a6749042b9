//! What each of gitleaks' rule ids means here. One built-in rule may find the kinds of several.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::secrets::builtin::RULES;
use crate::secrets::bytes::after;
use crate::secrets::candidate::Candidate;

/// A long line may hold many findings, and is not read whole for each.
const LINE_START: usize = 1000;

/// Read only once a team's settings name a rule.
static IDS: LazyLock<Vec<GitleaksId>> = LazyLock::new(|| {
    let rows = include_str!("../../../rules/gitleaks-ids.txt").lines();
    rows.filter(|row| !row.starts_with('#')).filter_map(GitleaksId::read).collect()
});

pub struct GitleaksId {
    pub id: &'static str,
    pub meaning: Meaning,
}

pub enum Meaning {
    /// What these rules, whose ids are joined by commas, find.
    Findings { rules: &'static str, only: Option<Condition> },
    /// Nothing, for this reason.
    Nothing(&'static str),
}

pub struct Condition {
    /// `value`, `line`, `path` or `encoding`.
    pub part: &'static str,
    pub pattern: &'static str,
    compiled: OnceLock<Regex>,
}

/// A candidate, where it stands.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub candidate: &'a Candidate,
    pub path: &'a [u8],
    pub line: &'a [u8],
}

pub fn all() -> &'static [GitleaksId] {
    &IDS
}

pub(super) fn named(id: &str) -> Option<&'static GitleaksId> {
    IDS.iter().find(|known| known.id == id)
}

/// The one id, if any, of what rule number `rule` has found.
pub(super) fn of(rule: usize, seen: Sighting) -> Option<&'static str> {
    let mut unconditional = None;
    for known in IDS.iter().filter(|known| known.rules().any(|id| id == RULES[rule].id)) {
        match &known.meaning {
            Meaning::Findings { only: Some(condition), .. } if condition.holds(seen) => {
                return Some(known.id);
            }
            Meaning::Findings { only: None, .. } => unconditional = Some(known.id),
            _ => {}
        }
    }
    unconditional
}

impl GitleaksId {
    fn read(row: &'static str) -> Option<Self> {
        let (id, rest) = row.split_once(' ')?;
        let meaning = match rest.split_once(' ').unwrap_or((rest, "")) {
            ("-", reason) => Meaning::Nothing(reason),
            (rules, condition) => {
                let only = condition.split_once(' ');
                let only = only.map(|(part, pattern)| Condition { part, pattern, compiled: OnceLock::new() });
                Meaning::Findings { rules, only }
            }
        };
        Some(Self { id, meaning })
    }

    /// The ids of the built-in rules that find this kind.
    pub fn rules(&self) -> impl Iterator<Item = &'static str> + use<> {
        match self.meaning {
            Meaning::Findings { rules, .. } => rules.split_terminator(','),
            Meaning::Nothing(_) => "".split_terminator(','),
        }
    }
}

impl Condition {
    fn holds(&self, seen: Sighting) -> bool {
        let regex = self.compiled.get_or_init(|| {
            RegexBuilder::new(self.pattern).unicode(false).build().expect("the tests compile every condition")
        });
        match self.part {
            "line" => regex.is_match(after(seen.line, 0, LINE_START)),
            "path" => regex.is_match(seen.path),
            "encoding" => seen.candidate.encodings.iter().any(|encoding| regex.is_match(encoding.as_bytes())),
            _ => regex.is_match(&seen.candidate.value),
        }
    }
}
