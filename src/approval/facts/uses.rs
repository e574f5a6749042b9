//! Which work has used an approval, and whether this change may carry it on.

use anyhow::Result;

use super::{Evidence, View};
use crate::approval::model::{Binds, Continuation, Facts, OtherWork, Requirement, Use};
use crate::approval::seal::{self, Record, Seal};
use crate::approval::store::memory::Memory;
use crate::change::{Change, HISTORY_LIMIT, Stage};
use crate::document::{Document, Place};
use crate::git::Snapshot;
use crate::policy::Mode;
use crate::shared::Shared;

impl<'a> Evidence<'a> {
    pub(super) fn add_uses(
        &self,
        facts: &mut Facts,
        requirement: &Requirement,
        approval: &Document,
        memory: &mut Memory,
    ) -> Result<()> {
        facts.used_by = match self.has_shipped(approval, requirement.other_paths, memory)? {
            true => Some(OtherWork::Shipped),
            false => self.other_branch(memory)?.map(OtherWork::Branch),
        };
        if !self.may_carry(requirement) {
            return Ok(());
        }
        let claims = self.claims()?;
        let is_sealed = claims.iter().any(|record| record.continues(approval));
        let by_policy = requirement.folder.is_some() || self.change.policy.settings.mode == Mode::Trunk;
        if is_sealed || self.is_continuing || (by_policy && facts.used_by.is_some()) {
            let continuation = if is_sealed { Continuation::Sealed } else { Continuation::Asked };
            let is_too_late = requirement.folder.is_none() && self.sprint_is_over(continuation)?;
            facts.continuation = Some(if is_too_late { Continuation::TooLate } else { continuation });
        }
        facts.was_stacked = claims.iter().any(|record| record.stacks(approval).is_some());
        if !facts.was_stacked
            && facts.used_by == Some(OtherWork::Shipped)
            && !self.change.stack_tips()?.is_empty()
        {
            let sealed = self.seals_holding(self.change.files(), approval)?;
            let path = sealed
                .first()
                .filter(|_| approval.place != Place::Tree)
                .map_or(&approval.path, |seal| &seal.path);
            facts.was_stacked = self.change.was_stacked_on(path)?;
        }
        Ok(())
    }

    /// A code review is of one change. Until its code is compared, at push, it lets commits through as any other.
    pub(super) fn may_carry(&self, requirement: &Requirement) -> bool {
        requirement.code == Binds::AnyCode || self.change.stage == Stage::Commit
    }

    /// This change's seals, less those that a squash has taken to a protected branch.
    pub(super) fn claims(&self) -> Result<Vec<&'a Record>> {
        let mut claims = Vec::new();
        for Seal { path, record } in self.own_seals()? {
            let is_claim = record.stacked.is_some() || !record.continued.is_empty();
            claims.extend((is_claim && !self.change.has_shipped(path)?).then_some(record));
        }
        Ok(claims)
    }

    /// Whether this branch's seals say all that `uses` share with a branch under it.
    pub fn records_stack<'u>(&self, uses: impl IntoIterator<Item = &'u Use>) -> Result<bool> {
        let claims = self.claims()?;
        let own = Vec::from_iter(
            claims
                .iter()
                .filter_map(|record| record.stacked.as_ref())
                .filter(|s| self.change.is_branch(&s.branch)),
        );
        Ok(uses.into_iter().all(|used| {
            !used.is_stacked
                || own.iter().any(|stacked| stacked.approvals.contains(&used.approval.digests[0]))
        }))
    }

    /// Whether one of this change's seals holds this approval.
    pub fn is_sealed(&self, approval: &Document) -> Result<bool> {
        Ok(self.own_seals()?.iter().any(|seal| seal.record.scope_of(approval).is_some()))
    }

    fn is_held_in(&self, files: &Snapshot, approval: &Document, other_paths: &[String]) -> Result<bool> {
        for path in other_paths.iter().chain([&approval.path]).filter(|_| !seal::is_seal(&approval.path)) {
            if Document::in_tree(self.change.repo, files, path)?
                .is_some_and(|held| held.says_the_same_as(approval))
            {
                return Ok(true);
            }
        }
        // Work that only carried it on has not used it up for the change that it was given to.
        let is_sealed = self.is_sealed(approval)?;
        Ok(self
            .seals_holding(files, approval)?
            .iter()
            .any(|seal| !is_sealed || !seal.record.continues(approval)))
    }

    fn has_shipped(&self, approval: &Document, other_paths: &[String], memory: &mut Memory) -> Result<bool> {
        let repo = self.change.repo;
        for files in self.change.shipped_trees()? {
            if self.is_held_in(&files, approval, other_paths)? {
                return Ok(true);
            }
        }
        // A tracked approval may have been replaced since. One that was never sealed leaves only its code behind.
        let is_tracked = approval.place == Place::Tree;
        let is_marked = memory.has_marks() && !self.is_sealed(approval)?;
        let Some(base) = self.change.base.as_ref().filter(|_| is_tracked || is_marked) else {
            return Ok(false);
        };
        let searched = memory.unused_up_to.take().and_then(|id| repo.find_commit(&id));
        let line = repo.first_parents(Some(base.commit)).take(HISTORY_LIMIT).map(|commit| Ok(commit?.id));
        let line = line.take_while(|id| !id.as_ref().is_ok_and(|id| Some(*id) == searched));
        let has_shipped = match is_tracked {
            true if searched.is_none() => approval.was_ever_in(repo, self.shared, line)?,
            // What a part of the line holds must not pass for all of it.
            true => approval.was_ever_in(repo, &Shared::default(), line)?,
            false => memory.has_marked_any(repo, line)?,
        };
        memory.unused_up_to = (!has_shipped).then(|| base.commit.to_string());
        Ok(has_shipped)
    }

    /// The branch that `memory` is about, unless this is that branch, renamed, stacked on it or merged from it.
    pub(super) fn other_branch(&self, memory: &Memory) -> Result<Option<String>> {
        let Change { repo, .. } = self.change;
        if memory.branches.is_empty()
            || memory.branches.iter().any(|name| self.change.is_branch(name))
            || memory.has_marked(repo, self.change.files())?
        {
            return Ok(None);
        }
        let (history, anchor) =
            (self.change.history()?, memory.anchor.as_deref().and_then(|id| repo.find_commit(id)));
        for branch in &memory.branches {
            let tip = repo.reference(&format!("refs/heads/{branch}"))?;
            // A branch that still stands at the anchor abandoned the commit that the approval let through.
            if tip.is_some_and(|tip| {
                history.contains(&tip) || (Some(tip) == anchor && memory.branches.len() == 1)
            }) {
                return Ok(None);
            }
        }
        let is_marked = memory.has_marked_any(repo, history.into_iter().map(Ok))?;
        Ok(memory.branches.first().cloned().filter(|_| !is_marked))
    }

    /// Whether a rejecting verdict is about this change, as far as anything tells.
    pub fn is_about_this_work(&self, rejection: &Document) -> Result<bool> {
        Ok(self.view != View::Commits
            && !self.change.inherits(&rejection.path)?
            && (rejection.place != Place::Disk || self.reads_disk()?)
            && self.other_branch(&self.recall(rejection)?)?.is_none())
    }

    /// Whether another branch of this clone, under this one, has the approval too.
    pub(super) fn shares_with_branch_below(&self, approval: &Document, memory: &Memory) -> Result<bool> {
        let change = self.change;
        match memory.branches.first() {
            _ if self.view == View::Commits || change.subject.branch.is_none() => Ok(false),
            Some(first) if change.is_branch(first) => Ok(false),
            Some(first) if change.repo.reference(&format!("refs/heads/{first}"))?.is_some() => Ok(true),
            _ if memory.branches.iter().any(|name| change.is_branch(name)) => Ok(false),
            _ => {
                let mut below = change
                    .branches_below()?
                    .iter()
                    .map(|tip| self.is_held_in(&change.repo.snapshot(*tip)?, approval, &[]));
                below.find(|is_held| !matches!(is_held, Ok(false))).unwrap_or(Ok(false))
            }
        }
    }
}
