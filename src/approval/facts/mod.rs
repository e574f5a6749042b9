//! Gathering the facts: the only place that weighs the disk against seals against history.

mod documents;
mod folders;
mod scope;
mod uses;
mod work;

use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;

pub use documents::Reads;
pub use folders::{Folder, Touch};

use super::decide::decide;
use super::model::{Approval, Facts, Lapse, Requirement, Scope, Standing, Use};
use super::seal;
use super::store::Reliance;
use super::store::memory::Memory;
use crate::change::{Change, Stage};
use crate::document::{Data, Document, Excerpt, Place};
use crate::shared::Shared;

/// What may be consulted besides the judged tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// Seals and history alone, as CI and a server see it.
    Commits,
    /// This clone's memory too.
    Sealed,
    /// Ignored files too, unless they are other work's. An approval that is sealed is kept while it counts.
    Clone,
    /// As `Clone`, but what is on disk replaces what is sealed. This is what `seal` records.
    Disk,
}

/// A gate's only way to its documents and approvals. Asking changes nothing.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub change: &'a Change<'a>,
    pub reads: &'a Reads,
    pub shared: &'a Shared,
    pub view: View,
    /// Set by `seal --continue`.
    pub is_continuing: bool,
    /// Whether a state file shows its piece of work as closed.
    pub is_closed: &'a dyn Fn(&Data) -> bool,
}

pub struct Assessment {
    pub ruling: Result<Standing, Lapse>,
    /// Empty where the approval is no evidence for this change at all.
    pub reliance: Reliance,
}

impl Evidence<'_> {
    /// Whether `document` counts as an approval of this change. It is bound to its scope when first asked about.
    pub fn ask(&self, requirement: &Requirement, document: &Rc<Document>) -> Result<Assessment> {
        let (change, beside, mut reliance) = (self.change, self.beside(document), Reliance::default());
        let mut memory = self.recall(document)?;
        let mut facts = Facts::default();
        beside.add_uses(&mut facts, requirement, document, &mut memory)?;
        if let ruling @ Err(Lapse::Used(_)) = decide(&facts) {
            return Ok(Assessment { ruling, reliance });
        }
        facts.rejection = self.later_rejection(requirement, document, &memory)?;
        facts.scopes = beside.recorded_scopes(requirement, document, &facts)?;
        reliance.rests_on_clone = facts.scopes.is_empty() && memory.scope.is_some();
        facts.scopes.extend(memory.scope.clone());
        if facts.scopes.is_empty() {
            facts.scopes.extend(beside.scope_along(&change.history()?, requirement, document)?);
        }
        facts.present = beside.present(requirement, &facts.scopes, &mut reliance)?;
        facts.specification_may_grow = requirement.folder.is_none();
        for key in facts.present.specification.keys() {
            facts.inherited.extend(change.inherits(Excerpt::of(key).file)?.then(|| key.clone()));
        }
        let mut scope = beside.scope_to_record(&facts)?;
        // Fixes after a review may be committed, but a review is not committed with other code than it saw.
        let is_compared = change.stage != Stage::Commit
            || (seal::is_seal(&document.path) && change.files().stages(&document.path));
        if is_compared || scope.code.is_none() {
            facts.code_lapse = beside.code_lapse(&requirement.code, &mut scope, &facts, &mut reliance)?;
        }
        let stated = requirement
            .stated_work
            .clone()
            .filter(|_| facts.present.work.is_some() && requirement.folder.is_none());
        facts.scopes.extend(stated.map(|work| Scope { work: Some(work), ..Scope::default() }));

        let ruling = decide(&facts);
        // Sealing these would hide from CI what only this clone knows against them.
        let is_rejected = matches!(ruling, Err(Lapse::Rejected(_)));
        if is_rejected || (ruling.is_err() && facts.used_by.is_some()) {
            let mut reliance = Reliance::default();
            reliance.overruled.extend(is_rejected.then(|| document.clone()));
            return Ok(Assessment { ruling, reliance });
        }
        let is_claimed = self.is_continuing || self.claims()?.iter().any(|record| record.continues(document));
        let is_stacked = facts.was_stacked
            || (facts.used_by.is_none()
                && self.may_carry(requirement)
                && self.shares_with_branch_below(document, &memory)?);
        if !document.path.is_empty() {
            reliance.cite(document);
        }
        reliance.uses.push(Use {
            approval: Approval { path: document.path.clone(), digests: document.digests().to_vec(), scope },
            standing: ruling.as_ref().ok().copied(),
            is_claimed: is_claimed && ruling == Ok(Standing::Continued),
            is_stacked,
            unused_up_to: memory.unused_up_to,
        });
        Ok(Assessment { ruling, reliance })
    }

    /// An approval is held against the documents that came with it: a sealed one against its seal's.
    fn beside(&self, approval: &Document) -> Self {
        let view = match (approval.place, self.view) {
            (Place::Seal, View::Clone | View::Disk) if !seal::is_seal(&approval.path) => View::Sealed,
            (Place::Disk, View::Clone) => View::Disk,
            (_, view) => view,
        };
        Self { view, ..*self }
    }

    fn recall(&self, document: &Document) -> Result<Memory> {
        let kept = self.change.subject.is_local().then(|| Memory::load(self.change.repo, document.digests()));
        let kept = kept.transpose()?.unwrap_or_default();
        // How far history has been searched is a fact about commits, so the hook may use it when it asks as CI would.
        Ok(if self.view == View::Commits { kept.about_commits() } else { kept })
    }

    /// A gate's note about this branch, kept in this clone only.
    pub fn note(&self, name: &str) -> Result<Option<String>> {
        if self.view == View::Commits {
            return Ok(None);
        }
        Ok(Memory::load(self.change.repo, &Memory::note_key(self.change, name))?.note)
    }

    /// What a later version of the approval's document says, if it rejects: on disk, in later commits, or remembered.
    fn later_rejection(
        &self,
        requirement: &Requirement,
        approval: &Document,
        memory: &Memory,
    ) -> Result<Option<String>> {
        let (Some(rejects), path) = (requirement.rejects, &approval.path) else { return Ok(None) };
        let remembered =
            memory.rejection.clone().map(|text| Document::new(path, Place::Disk, text.into_bytes()));
        let mut later = Vec::from_iter(remembered.map(Rc::new));
        match approval.place {
            Place::Seal if seal::is_seal(path) => {
                later.extend(self.written_since(path, requirement.verdict_paths)?)
            }
            Place::Seal if self.reads_disk()? => later.extend(self.ignored_copy(path)?),
            Place::Tree if self.change.stage != Stage::Commit => {
                later.extend(approval.successors(self.change.repo, &self.change.history()?)?)
            }
            _ => {}
        }
        later.iter().find_map(|version| rejects(version).transpose()).transpose()
    }

    /// When `approval` was first committed or sealed; now, if it is neither yet.
    pub fn recorded_at(&self, approval: &Document) -> Result<Timestamp> {
        let sealed = self.own_seals()?.iter().filter(|seal| seal.record.scope_of(approval).is_some());
        let mut times = Vec::from_iter(sealed.map(|seal| seal.record.sealed_at));
        if let Some(commit) = approval.commits_holding(self.change.repo, &self.change.history()?)?.first() {
            times.push(Timestamp::from_second(self.change.repo.commit(*commit)?.authored)?);
        }
        Ok(times.into_iter().min().unwrap_or_else(Timestamp::now))
    }
}
