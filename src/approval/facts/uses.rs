//! Which work has used an approval, and whether this change may carry it on.

use std::rc::Rc;

use anyhow::Result;

use super::{Evidence, Inquiry, View};
use crate::approval::model::{Binds, Continuation, OtherWork, Use};
use crate::approval::seal::Seal;
use crate::change::{Destination, HISTORY_LIMIT, Stage};
use crate::document::{Document, Place};
use crate::git::{Oid, Snapshot};
use crate::policy::Mode;
use crate::shared::Shared;

impl Inquiry<'_> {
    pub(super) fn add_uses(&mut self) -> Result<()> {
        self.facts.used_by = match self.has_shipped()? {
            true => Some(OtherWork::Shipped),
            false => self.memory.other_branch(self.change)?.map(OtherWork::Branch),
        };
        if self.may_carry() {
            (self.facts.continuation, self.facts.was_stacked) = (self.continuation()?, self.was_stacked()?);
        }
        Ok(())
    }

    /// A code review is of one change. Until its code is compared, at push, it lets commits through as any other.
    fn may_carry(&self) -> bool {
        self.requirement.code == Binds::AnyCode || self.change.stage == Stage::Commit
    }

    fn has_shipped(&mut self) -> Result<bool> {
        let Self { change, document, .. } = *self;
        for files in change.shipped_trees()? {
            if self.is_held_in(&files)? {
                return Ok(true);
            }
        }
        // A tracked approval may have been replaced since. One that was never sealed leaves only its code behind.
        let is_tracked = document.place == Place::Tree;
        let is_marked = self.memory.has_marks() && !self.evidence.is_sealed(document)?;
        let Some(base) = change.base.as_ref().filter(|_| is_tracked || is_marked) else { return Ok(false) };
        let searched = self.memory.unused_up_to.take().and_then(|id| change.repo.find_commit(&id));
        let line = change.repo.first_parents(Some(base.commit)).take(HISTORY_LIMIT).map(|c| Ok(c?.id));
        let line = line.take_while(|id| !id.as_ref().is_ok_and(|id| Some(*id) == searched));
        let has_shipped = match is_tracked {
            true if searched.is_none() => document.was_ever_in(change.repo, self.evidence.shared, line)?,
            // What a part of the line holds must not pass for all of it.
            true => document.was_ever_in(change.repo, &Shared::default(), line)?,
            false => self.memory.has_marked_any(change.repo, line)?,
        };
        self.memory.unused_up_to = (!has_shipped).then(|| base.commit.to_string());
        Ok(has_shipped)
    }

    fn is_held_in(&self, files: &Snapshot) -> Result<bool> {
        let Self { change, document, .. } = *self;
        for path in self.requirement.other_paths.iter().chain([&document.path]) {
            if Document::in_tree(change.repo, files, path)?.is_some_and(|it| it.says_the_same_as(document)) {
                return Ok(true);
            }
        }
        // Work that only carried it on has not used it up for the change that it was given to.
        let is_sealed = self.evidence.is_sealed(document)?;
        let seals = Seal::holding(change.repo, files, document)?;
        Ok(seals.iter().any(|seal| !is_sealed || !seal.continues(document)))
    }

    fn continuation(&self) -> Result<Option<Continuation>> {
        let Self { evidence, change, .. } = *self;
        let is_sealed = evidence.claims()?.iter().any(|seal| seal.continues(self.document));
        let is_folder = self.requirement.folder.is_some();
        let by_policy = is_folder || change.policy.settings.mode == Mode::Trunk;
        if !(is_sealed || evidence.is_continuing || (by_policy && self.facts.used_by.is_some())) {
            return Ok(None);
        }
        // A closed sprint takes no more code. The change that closes it may ship, and so may what was sealed before.
        let is_too_late = match evidence.state()?.filter(|state| !is_folder && evidence.shows_closed(state)) {
            None => false,
            Some(_) if change.stage == Stage::Commit => !is_sealed || change.brings_code()?,
            Some(_) if is_sealed || matches!(change.destination, Destination::Tag(_)) => false,
            Some(state) => (evidence.shipped_version(&state.path)?)
                .is_some_and(|old| evidence.shows_closed(&old) && old.work_id() == state.work_id()),
        };
        let granted = if is_sealed { Continuation::Sealed } else { Continuation::Asked };
        Ok(Some(if is_too_late { Continuation::TooLate } else { granted }))
    }

    /// A seal says so, or else history must show it.
    fn was_stacked(&self) -> Result<bool> {
        let Self { change, document, .. } = *self;
        let is_sealed = self.evidence.claims()?.iter().any(|seal| seal.stacks(document).is_some());
        if is_sealed || self.facts.used_by != Some(OtherWork::Shipped) || change.stack_tips()?.is_empty() {
            return Ok(is_sealed);
        }
        let seals = Seal::holding(change.repo, change.files(), document)?;
        let seal = seals.first().filter(|_| document.place != Place::Tree);
        change.was_stacked_on(seal.map_or(&document.path, |seal| &seal.path))
    }

    /// The branches that had the approval before this one, and may ship it first.
    pub(super) fn branches_below(&self) -> Result<Vec<(String, Oid)>> {
        let Self { change, memory, .. } = self;
        let is_local = self.evidence.view != View::Commits && change.subject.branch.is_some();
        if !is_local || self.facts.used_by.is_some() || !self.may_carry() {
            return Ok(Vec::new());
        }
        let earlier = Vec::from_iter(memory.branches.iter().take_while(|name| !change.is_branch(name)));
        let mut below = if earlier.is_empty() { Vec::new() } else { change.repo.branches()? };
        below.retain(|(name, _)| earlier.contains(&name));
        // At its first use here, the branch under this one may be another clone's.
        for lower in if earlier.len() == memory.branches.len() { change.branches_below()? } else { &[] } {
            below.extend(self.is_held_in(&change.repo.snapshot(lower.1)?)?.then(|| lower.clone()));
        }
        Ok(below)
    }
}

impl<'a> Evidence<'a> {
    /// This change's seals that carry an approval on, less those that a squash has taken to a protected branch.
    pub fn claims(&self) -> Result<Vec<&'a Seal>> {
        let mut claims = Vec::new();
        for seal in self.own_seals()?.iter().filter(|seal| seal.is_claim()) {
            claims.extend((!self.change.has_shipped(&seal.path)?).then_some(seal));
        }
        Ok(claims)
    }

    /// Whether this branch's seals say all that `uses` share with a branch under it.
    pub fn records_stack<'u>(&self, uses: impl IntoIterator<Item = &'u Use>) -> Result<bool> {
        let stacks = self.claims()?.into_iter().filter_map(|seal| seal.stacked.as_ref());
        let own = Vec::from_iter(stacks.filter(|stacked| self.change.is_branch(&stacked.branch)));
        let mut shared = uses.into_iter().filter(|used| used.is_stacked);
        Ok(shared.all(|used| own.iter().any(|stacked| stacked.approvals.contains(&used.approval.digests[0]))))
    }

    /// Whether one of this change's seals holds this approval.
    pub fn is_sealed(&self, approval: &Document) -> Result<bool> {
        Ok(self.own_seals()?.iter().any(|seal| seal.scope_of(approval).is_some()))
    }

    /// What has taken an approval's place since: as this clone remembers, on disk, or in later commits.
    pub fn later_versions(&self, approval: &Document) -> Result<Vec<Rc<Document>>> {
        let mut later = Vec::from_iter(self.recall(approval)?.rejection(self.change, &approval.path));
        if approval.place == Place::Tree && self.change.stage != Stage::Commit {
            later.extend(approval.successors(self.change.repo, &self.change.history()?)?);
        } else if approval.place == Place::Seal
            && let Some(copy) = self.on_disk(&approval.path)?
        {
            later.extend(self.is_news(&copy)?.then_some(copy));
        }
        Ok(later)
    }

    /// Whether a rejection is this work's, and is no copy, nor one that was dealt with before the last checkout.
    pub fn is_news(&self, rejection: &Document) -> Result<bool> {
        let (change, memory) = (self.change, self.recall(rejection)?);
        let was_seen = rejection.place == Place::Disk && !memory.branches.is_empty();
        Ok(self.view != View::Commits
            && rejection.place != Place::Seal
            && !(was_seen && change.repo.predates_checkout(&rejection.path)?)
            && !change.inherits(&rejection.path)?
            && memory.other_branch(change)?.is_none())
    }
}
