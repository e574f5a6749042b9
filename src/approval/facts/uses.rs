//! Which work has used an approval, and whether this change may carry it on.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{Evidence, View};
use crate::approval::model::{Code, Continuation, Facts, OtherWork, Requirement, Use};
use crate::approval::seal::Record;
use crate::approval::store::memory::Memory;
use crate::change::{Change, HISTORY_LIMIT, Stage};
use crate::document::{Document, Place};
use crate::git::{Oid, Snapshot};
use crate::policy::Mode;

/// For each path, the digests that it has held up to a commit, so that judging many changes reads history once.
#[derive(Default)]
struct ShippedDigests(RefCell<HashMap<String, (Oid, HashSet<String>)>>);

impl<'a> Evidence<'a> {
    pub(super) fn add_uses(
        &self,
        facts: &mut Facts,
        requirement: &Requirement<'_>,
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
    pub(super) fn may_carry(&self, requirement: &Requirement<'_>) -> bool {
        requirement.code == Code::Any || self.change.stage == Stage::Commit
    }

    /// This change's seals, less those that a squash has taken to a protected branch.
    pub(super) fn claims(&self) -> Result<Vec<&'a Record>> {
        let (repo, mut claims) = (self.change.repo, Vec::new());
        for seal in self
            .own_seals()?
            .iter()
            .filter(|seal| seal.record.stacked.is_some() || !seal.record.continued.is_empty())
        {
            let copies = self.change.shipped_trees()?.into_iter().map(|files| repo.entry(&files, &seal.path));
            claims.extend(
                copies.collect::<Result<Vec<_>>>()?.iter().all(Option::is_none).then_some(&seal.record),
            );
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
        for path in other_paths.iter().chain([&approval.path]).filter(|_| !self.is_review(approval)) {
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
        let shipped = self.shared.get::<ShippedDigests>();
        let known = shipped.0.borrow_mut().remove(&approval.path).filter(|_| is_tracked);
        let searched =
            memory.unused_up_to.replace(base.commit.to_string()).and_then(|id| repo.find_commit(&id));
        let (mut line, mut digests, mut is_whole) = (Vec::new(), HashSet::new(), true);
        for commit in repo.first_parents(Some(base.commit)).take(HISTORY_LIMIT) {
            let id = commit?.id;
            if known.as_ref().is_some_and(|(tip, _)| *tip == id) {
                digests = known.map(|(_, digests)| digests).unwrap_or_default();
                break;
            }
            is_whole = searched != Some(id);
            if !is_whole {
                break;
            }
            if !is_tracked && memory.has_marked(repo, &repo.snapshot(id)?)? {
                memory.unused_up_to = None;
                return Ok(true);
            }
            line.extend(is_tracked.then_some(id));
        }
        digests.extend(self.versions(&line, &approval.path)?.iter().map(|(_, old)| old.digest().to_owned()));
        let has_shipped = digests.contains(approval.digest());
        memory.unused_up_to.take_if(|_| has_shipped);
        shipped
            .0
            .borrow_mut()
            .extend((is_tracked && is_whole).then(|| (approval.path.clone(), (base.commit, digests))));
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
        for commit in history {
            if memory.has_marked(repo, &repo.snapshot(commit)?)? {
                return Ok(None);
            }
        }
        Ok(memory.branches.first().cloned())
    }

    /// Whether a rejecting verdict is about this change, as far as anything tells.
    pub fn is_about_this_work(&self, rejection: &Document) -> Result<bool> {
        Ok(self.view != View::Commits
            && !self.is_inherited(&rejection.path)?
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
