//! What stands for a value once the scanner has let go of it.
//!
//! Stored waivers depend on these judgements, so they share nothing with the detectors, which may change.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::builtin::{RULES, Trigger};
use super::candidate::{Candidate, RuleRef};
use crate::text::sha256;

/// The digest that version 0.1 gave a private key, where it read less or more than the key's body.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Former {
    pub digest: String,
    /// It was made from a part that other keys have too.
    pub is_shared: bool,
}

impl Former {
    pub fn new(value: &[u8], is_shared: bool) -> Self {
        Self { digest: sha256(value), is_shared }
    }
}

/// Could a person have chosen this value, or is it short enough to try every one?
pub fn is_guessable(candidate: &Candidate) -> bool {
    let is_vendors_token = matches!(candidate.rule, RuleRef::Builtin(index) if {
        let rule = &RULES[index];
        matches!(rule.trigger, Trigger::Prefix(_) | Trigger::Inner(_) | Trigger::Shape) && !rule.weak && !rule.broad
    });
    (!is_vendors_token || candidate.value.len() < 20) && is_guessable_text(&candidate.value)
}

/// As [`is_guessable`], where the whole file is the finding.
pub fn is_guessable_file(content: &[u8]) -> bool {
    is_guessable_text(content.trim_ascii())
}

fn is_guessable_text(value: &[u8]) -> bool {
    match value.len() {
        0..32 => true,
        32..=128 => is_mostly_words(value) || is_encoded_text(value),
        _ => false,
    }
}

/// A generator changes between small letters, capitals and digits far more often than words do.
fn is_mostly_words(value: &[u8]) -> bool {
    let changes = value.windows(2).filter(|pair| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    });
    changes.count() * 5 < value.len()
}

/// Basic credentials and Kubernetes Secrets hold passwords in base64.
fn is_encoded_text(value: &[u8]) -> bool {
    let whole_groups = &value[..(value.len() - 2) / 4 * 4];
    STANDARD_NO_PAD.decode(whole_groups).is_ok_and(|decoded| decoded.is_ascii())
}
