//! Who has signed what. Signatures are OpenSSH's own, checked against the keys in the base's policy.

use std::collections::BTreeSet;

use anyhow::Result;
use ssh_key::SshSig;

use super::seal::{self, Seal};
use crate::approval::{Evidence, Standing};
use crate::change::Patch;
use crate::document::{Document, Place};
use crate::git::Delta;
use crate::policy::Purpose;
use crate::text;

/// Keeps a signature made for anything else, such as a commit, from passing as a seal's.
pub const NAMESPACE: &str = "xp-hooks-seal";

/// The signatures that count for one purpose, and why others do not.
#[derive(Debug, Default)]
pub struct Signatures {
    pub needed: usize,
    pub signers: BTreeSet<String>,
    pub refused: Vec<String>,
}

impl Signatures {
    pub fn suffice(&self) -> bool {
        self.signers.len() >= self.needed
    }

    /// `has 1 of the 2 signatures it needs (…)`.
    pub fn shortfall(&self) -> String {
        let why = if self.refused.is_empty() { "".into() } else { format!(" ({})", self.refused.join("; ")) };
        format!("has {} of the {} it needs{why}", self.signers.len(), text::count(self.needed, "signature"))
    }
}

impl Evidence<'_> {
    /// The signatures on this verdict. Anyone can claim a stack, so there they must be on the seal that claims it.
    pub fn signatures_on(&self, verdict: &Document, standing: Standing) -> Result<Signatures> {
        let is_needed = self.change.policy.settings.signing.review > 0;
        let (repo, files) = (self.change.repo, self.change.files());
        let mut seals = if is_needed { Seal::holding(repo, files, verdict)? } else { Vec::new() };
        // A signed review vouches for its own verdict, and not for the shorter ones in the files that it wrote.
        seals.retain(|seal| seal.record().is_none_or(|own| own.says_the_same_as(verdict)));
        let stacked = self.own_seals()?.iter().rev().find_map(|seal| seal.stacks(verdict));
        self.count_signatures(Purpose::Review, &seals, |seal| {
            // A sealed document's digest is only its seal's word, so the text must be the one that was signed.
            let is_signed_text = || seal.document(&verdict.path).is_some_and(|it| it.text == verdict.text);
            Ok((verdict.place != Place::Seal || is_signed_text())
                && stacked.map_or(standing != Standing::Stacked, |name| seal.stacks(verdict) == Some(name)))
        })
    }

    /// The signatures on exactly the part of this change that `purpose` is about.
    pub fn signatures_for(&self, purpose: Purpose) -> Result<Signatures> {
        self.signatures_over(purpose, |delta| self.concerns(purpose, delta))
    }

    /// The signatures for `purpose` on exactly the `part` of this change.
    pub fn signatures_over(&self, purpose: Purpose, part: impl Fn(&Delta) -> bool) -> Result<Signatures> {
        let is_needed = self.change.policy.settings.signing.needed(purpose) > 0;
        let seals = if is_needed { self.own_seals()? } else { &[] };
        self.count_signatures(purpose, seals, |seal| {
            Ok((purpose != Purpose::Override || seal.override_reason.is_some())
                && self.holds_part(seal, &part)?)
        })
    }

    /// The listed people who have signed any of this change's seals.
    pub fn signers(&self) -> Result<Vec<String>> {
        let signed = self.count_signatures(Purpose::Review, self.own_seals()?, |_| Ok(true))?;
        Ok(signed.signers.into_iter().collect())
    }

    /// Whether the change that `seal` holds is this one, as far as `purpose` goes.
    pub fn covers(&self, seal: &Seal, purpose: Purpose) -> Result<bool> {
        self.holds_part(seal, |delta| self.concerns(purpose, delta))
    }

    fn holds_part(&self, seal: &Seal, part: impl Fn(&Delta) -> bool) -> Result<bool> {
        let Some(patch) = &seal.change else { return Ok(false) };
        Ok(patch.differences(self.change, part)?.is_empty())
    }

    /// The change, for a signature or an override to be bound to.
    pub fn whole_change(&self) -> Result<Patch> {
        let deltas = self.change.deltas()?.iter();
        Patch::record(self.change.repo, deltas.filter(|delta| self.concerns(Purpose::Override, delta)))
    }

    /// Whether a signature for `purpose` may be about this path.
    fn concerns(&self, purpose: Purpose, delta: &Delta) -> bool {
        match purpose {
            Purpose::Review | Purpose::Acceptance => self.change.is_code(delta),
            // An inline allow can stand in any file, and any file can be extended by `.gitleaks.toml`.
            Purpose::Policy | Purpose::Waiver | Purpose::Override => !seal::is_seal(&delta.path),
        }
    }

    fn count_signatures(
        &self,
        purpose: Purpose,
        seals: &[Seal],
        applies: impl Fn(&Seal) -> Result<bool>,
    ) -> Result<Signatures> {
        let signing = &self.change.policy.settings.signing;
        let mut found = Signatures { needed: signing.needed(purpose), ..Signatures::default() };
        for seal in seals {
            let Some(armoured) = &seal.signature else { continue };
            let Ok(signature) = SshSig::from_pem(armoured) else {
                found.refused.push("a signature is unreadable".to_owned());
                continue;
            };
            let mut keys =
                signing.signers.iter().flat_map(|(name, keys)| keys.iter().map(move |key| (name, &key.0)));
            let Some((name, key)) = keys.find(|(_, key)| key.key_data() == signature.public_key()) else {
                let key = signature.public_key().fingerprint(ssh_key::HashAlg::Sha256);
                found.refused.push(format!("the base's policy does not list the key {key}"));
                continue;
            };
            if key.verify(NAMESPACE, &seal.signed_bytes()?, &signature).is_err() {
                found.refused.push(format!("{name}'s signature is not for the seal that holds it"));
            } else if !applies(seal)? {
                found.refused.push(format!("{name} signed other content"));
            } else if signing.refuse_author && self.is_author(name)? {
                found.refused.push(format!("{name} is an author of this change"));
            } else {
                found.signers.insert(name.clone());
            }
        }
        Ok(found)
    }

    /// Committing one's own seal does not make one an author.
    fn is_author(&self, email: &str) -> Result<bool> {
        let repo = self.change.repo;
        for id in self.change.own_commits()? {
            let commit = repo.commit(*id)?;
            if commit.author_email.eq_ignore_ascii_case(email) {
                let written = self.change.authored(&commit.parents, &repo.snapshot(*id)?)?;
                if written.iter().any(|delta| self.concerns(Purpose::Override, delta)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
