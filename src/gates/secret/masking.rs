//! Masks a team's own kinds of secret in what other gates say.

use super::Secret;
use crate::change::Change;
use crate::finding::Finding;
use crate::gates::Gate;
use crate::policy::{GITLEAKS_FILE, Origin};
use crate::secrets::{Gitleaks, Mask};

impl Secret {
    /// Other gates quote users' text too, such as a subject line or a command's output.
    pub fn mask_own_kinds<'f>(&self, change: &Change, findings: impl Iterator<Item = &'f mut Finding>) {
        let mut others = findings.filter(|finding| finding.gate() != Self::NAME).peekable();
        if others.peek().is_none() {
            return;
        }
        let mask = self.mask(change);
        for finding in others {
            for text in [&mut finding.message, &mut finding.fix].into_iter().chain(&mut finding.path) {
                *text = mask.apply(text).into_owned();
            }
        }
    }

    /// Knows the rules in force and those that the change proposes, as far as either can be read.
    pub fn mask(&self, change: &Change) -> Mask {
        let (mut mask, mut known) = (Mask::new(&self.rules), None);
        for place in [&change.policy.source.origin, &Origin::Tree(change.files().clone())] {
            // The secret gate reports a file that cannot be read.
            let text = place.read(change.repo, GITLEAKS_FILE).ok().flatten();
            if let Some(text) = text.as_ref().filter(|_| text != known) {
                mask.learn(Gitleaks { text, read: &|path| super::extended_file(change.repo, place, path) });
            }
            known = text;
        }
        mask
    }
}
