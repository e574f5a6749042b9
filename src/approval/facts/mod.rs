//! Gathering the facts: the only place that weighs the disk against seals against history.

mod documents;
mod scope;
mod uses;

use std::rc::Rc;

use anyhow::Result;

pub use documents::Reads;

use super::decide::decide;
use super::model::{Approval, Continuation, Facts, Lapse, Requirement, Standing, Use};
use super::store::{Reliance, memory::Memory};
use crate::change::Change;
use crate::document::{Data, Document, Place};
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
    /// Holds no use where the approval is no evidence for this change at all.
    pub reliance: Reliance,
}

/// One approval, while its facts are gathered.
struct Inquiry<'a> {
    evidence: Evidence<'a>,
    change: &'a Change<'a>,
    requirement: &'a Requirement<'a>,
    document: &'a Rc<Document>,
    memory: Memory,
    facts: Facts,
    reliance: Reliance,
}

impl Evidence<'_> {
    /// Whether `document` counts as an approval of this change. It is bound to its scope when first asked about.
    pub fn ask(&self, requirement: &Requirement, document: &Rc<Document>) -> Result<Assessment> {
        let mut inquiry = self.inquiry(requirement, document)?;
        inquiry.add_uses()?;
        // Most old approvals end here, before their scope costs any reading.
        if let ruling @ Err(Lapse::Used(_)) = decide(&inquiry.facts) {
            return Ok(Assessment { ruling, reliance: Reliance::default() });
        }
        let approval = Approval::new(document, inquiry.add_scopes()?);
        let ruling = decide(&inquiry.facts);
        // To seal other work's approval would hide from CI what only this clone knows against it.
        let reliance = match ruling.is_err() && inquiry.facts.used_by.is_some() {
            true => Reliance::default(),
            false => inquiry.into_reliance(approval, ruling.as_ref().ok().copied())?,
        };
        Ok(Assessment { ruling, reliance })
    }

    fn inquiry<'i>(
        &'i self,
        requirement: &'i Requirement,
        document: &'i Rc<Document>,
    ) -> Result<Inquiry<'i>> {
        // An approval is held against the documents that came with it: a sealed one against its seal's.
        let view = match (document.place, self.view) {
            (Place::Seal, View::Clone | View::Disk) => View::Sealed,
            (Place::Disk, View::Clone) => View::Disk,
            (_, view) => view,
        };
        let (evidence, change, memory) = (Evidence { view, ..*self }, self.change, self.recall(document)?);
        let (facts, reliance) = Default::default();
        Ok(Inquiry { evidence, change, requirement, document, memory, facts, reliance })
    }

    fn recall(&self, document: &Document) -> Result<Memory> {
        let kept = self.change.subject.is_local().then(|| Memory::load(self.change.repo, document.digests()));
        let kept = kept.transpose()?.unwrap_or_default();
        Ok(if self.view == View::Commits { kept.about_commits() } else { kept })
    }

    /// A gate's note about this branch, kept in this clone only.
    pub fn note(&self, name: &str) -> Result<Option<String>> {
        let load = || Memory::load(self.change.repo, &Memory::note_key(self.change, name));
        Ok((self.view != View::Commits).then(load).transpose()?.and_then(|memory| memory.note))
    }
}

impl Inquiry<'_> {
    fn into_reliance(mut self, approval: Approval, standing: Option<Standing>) -> Result<Reliance> {
        let (below, mut is_stacked) = (self.branches_below()?, self.facts.was_stacked);
        // Another name for the same code, as a signer's checkout has, is no stack.
        for (_, tip) in &below {
            is_stacked = is_stacked || self.change.has_code_beyond(*tip)?;
        }
        self.reliance.cite(self.document);
        self.reliance.uses.push(Use {
            approval,
            standing,
            is_claimed: standing == Some(Standing::Continued)
                && (self.evidence.is_continuing || self.facts.continuation == Some(Continuation::Sealed)),
            is_stacked,
            below: below.into_iter().map(|(name, _)| name).collect(),
            unused_up_to: self.memory.unused_up_to.clone(),
        });
        Ok(self.reliance)
    }
}
