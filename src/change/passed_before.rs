//! Code that has passed the gates before: promotions, backports and exact reverts.

use anyhow::Result;
use bstr::ByteSlice;

use super::undoing::Undoing;
use super::{Change, HISTORY_LIMIT, Patch, Stage};
use crate::git::{Delta, Oid, Snapshot};
use crate::shared::Shared;

impl Change<'_> {
    /// Why this change's code needs no new evidence, given that the commits under `tips` have passed.
    /// It searches history, so ask late.
    pub fn passed_before(&self, tips: &[Oid], shared: &Shared) -> Result<Option<&'static str>> {
        if tips.is_empty() {
            return Ok(None);
        }
        let mut search = HistorySearch { change: self, tips, undoing: &shared.get(), elsewhere: None };
        let mut patches = Vec::new();
        if self.stage == Stage::Commit {
            patches.push(self.touched()?.to_vec());
        } else {
            patches = self.own_commits()?.iter().map(|id| self.authored_in(*id)).collect::<Result<_>>()?;
            // `seal` judges a push of what is only staged as yet.
            if self.files().tree().is_none() {
                patches.push(self.authored(&self.subject.tips, self.files())?);
            }
        }
        let mut reason = None;
        for patch in patches.iter().map(|patch| self.code_of(patch)).filter(|patch| !patch.is_empty()) {
            match search.find(&patch)? {
                found @ Some(_) => reason = found,
                // Commit by commit it is new, but a squash of it may have shipped.
                None if self.stage != Stage::Commit => {
                    return search.find(&self.code_of(self.deltas()?));
                }
                None => return Ok(None),
            }
        }
        Ok(reason)
    }

    fn authored_in(&self, commit: Oid) -> Result<Vec<Delta>> {
        let commit = self.repo.commit(commit)?;
        self.authored(&commit.parents, &self.repo.snapshot(commit.id)?)
    }

    fn code_of(&self, deltas: &[Delta]) -> Vec<Delta> {
        deltas.iter().filter(|delta| self.is_code(delta)).cloned().collect()
    }
}

struct HistorySearch<'a, 'r> {
    change: &'a Change<'r>,
    tips: &'a [Oid],
    undoing: &'a Undoing,
    /// Published commits that this change does not contain.
    elsewhere: Option<Vec<Oid>>,
}

impl HistorySearch<'_, '_> {
    fn find(&mut self, patch: &[Delta]) -> Result<Option<&'static str>> {
        let Change { repo, subject, fork, fork_files, .. } = self.change;
        if patch.is_empty() {
            return Ok(None);
        }
        if self.elsewhere.is_none() {
            self.elsewhere = Some(repo.recent(self.tips, &subject.tips, HISTORY_LIMIT)?);
        }
        for id in self.elsewhere.iter().flatten() {
            let mut starts = Vec::from_iter(
                repo.commit(*id)?.parents.first().map(|parent| repo.snapshot(*parent)).transpose()?,
            );
            // A promotion by squash brings all that a protected branch has.
            if self.tips.contains(id) {
                starts.extend([fork_files.clone(), repo.snapshot(repo.merge_base(*id, &subject.tips)?)?]);
            }
            for before in starts {
                if self.leads(&before, &repo.snapshot(*id)?, patch)? {
                    return Ok(Some("the same patch is already on a protected branch"));
                }
            }
        }
        for id in
            fork.map(|fork| self.undoing.candidates(repo, fork, &patch[0])).transpose()?.unwrap_or_default()
        {
            // Undoing a root commit is deleting the project.
            let Some(parent) = repo.commit(id)?.parents.first().copied() else { continue };
            let (shipped, before) = (repo.snapshot(id)?, repo.snapshot(parent)?);
            if self.leads(&shipped, &before, patch)? && self.is_meant_as_revert(&shipped, &before, patch)? {
                return Ok(Some("it exactly reverts a shipped commit"));
            }
        }
        Ok(None)
    }

    /// Whether the code that differs from `before` to `after` is `patch`.
    fn leads(&self, before: &Snapshot, after: &Snapshot, patch: &[Delta]) -> Result<bool> {
        let repo = self.change.repo;
        if repo.entry(before, &patch[0].path)? == repo.entry(after, &patch[0].path)? {
            return Ok(false);
        }
        let theirs = self.change.code_of(&repo.diff(before, after)?);
        let has_same_paths = theirs.iter().map(|delta| &delta.path).eq(patch.iter().map(|delta| &delta.path));
        Ok(has_same_paths && (theirs == patch || Patch::record(repo, &theirs)?.is(repo, patch)?))
    }

    /// Deleting a file undoes whichever commit once added it alone. That is a revert only if it is called one,
    /// or takes that commit's other files along.
    fn is_meant_as_revert(&self, shipped: &Snapshot, before: &Snapshot, patch: &[Delta]) -> Result<bool> {
        let Change { repo, stage, .. } = self.change;
        if patch.iter().any(|delta| delta.new.is_some())
            || (*stage == Stage::Commit && repo.find("REVERT_HEAD").is_some())
        {
            return Ok(true);
        }
        for id in self.change.own_commits()?.iter().filter(|_| *stage != Stage::Commit) {
            if repo.commit(*id)?.message.to_ascii_lowercase().contains_str("revert") {
                return Ok(true);
            }
        }
        let undone = repo.diff(shipped, before)?;
        let goes_along = |other: &Delta| undone.iter().any(|delta| delta.path == other.path);
        Ok(self.change.brought()?.iter().any(|other| !self.change.is_code(other) && goes_along(other)))
    }
}
