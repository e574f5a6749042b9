//! What a rule's id selects, where a team's settings name one.

use super::gitleaks_ids::{self, GitleaksId, Sighting};
use crate::secrets::builtin::RULES;
use crate::secrets::candidate::RuleRef;

/// Where an id is written. That settles its meaning when both tools have a rule of that name.
#[derive(Clone, Copy)]
pub enum IdSource {
    Policy,
    Gitleaks,
}

impl IdSource {
    pub fn name(self) -> &'static str {
        match self {
            Self::Policy => "the policy",
            Self::Gitleaks => ".gitleaks.toml",
        }
    }
}

/// What one rule finds, or the part of it that gitleaks has one id for.
#[derive(Clone, Copy)]
pub struct Kind {
    rule: RuleRef,
    gitleaks_id: Option<&'static str>,
}

impl Kind {
    pub fn all_of(rule: RuleRef) -> Self {
        Self { rule, gitleaks_id: None }
    }

    pub fn of_gitleaks(known: &'static GitleaksId) -> Vec<Self> {
        known
            .rules()
            .filter_map(built_in_rule)
            .map(|rule| Self { rule, gitleaks_id: Some(known.id) })
            .collect()
    }

    /// `None` if neither tool has such a rule.
    pub fn built_in(id: &str, source: IdSource) -> Option<Vec<Self>> {
        let ours = || built_in_rule(id).map(|rule| vec![Self::all_of(rule)]);
        let theirs = || gitleaks_ids::named(id).map(Self::of_gitleaks);
        match source {
            IdSource::Policy => ours().or_else(theirs),
            IdSource::Gitleaks => theirs().or_else(ours),
        }
    }

    pub(super) fn is_among(kinds: &[Self], seen: Sighting) -> bool {
        kinds.iter().filter(|kind| kind.rule == seen.candidate.rule).any(|kind| {
            match (kind.rule, kind.gitleaks_id) {
                (RuleRef::Builtin(rule), id @ Some(_)) => gitleaks_ids::of(rule, seen) == id,
                _ => true,
            }
        })
    }
}

fn built_in_rule(id: &str) -> Option<RuleRef> {
    RULES.iter().position(|rule| rule.id == id).map(RuleRef::Builtin)
}
