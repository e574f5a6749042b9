//! Stacks: a branch that was begun on top of another before that one shipped.

use anyhow::Result;

use super::{Change, Destination, HISTORY_LIMIT, Stage, cached_list};
use crate::git::{Commit, Oid, Snapshot};

impl Change<'_> {
    /// Whether the work is on the branch `name`, or on one that was called that.
    pub fn is_branch(&self, name: &str) -> bool {
        let was_called = |branch: &str| self.repo.former_names(branch).iter().any(|former| former == name);
        self.subject.branch.as_deref().is_some_and(|branch| branch == name || was_called(branch))
    }

    /// The other branches that end on one of this change's commits, each with its tip.
    pub fn branches_below(&self) -> Result<&[(String, Oid)]> {
        cached_list(&self.below, || {
            let own = std::collections::HashSet::<Oid>::from_iter(self.history()?);
            let mut branches = if own.is_empty() { Vec::new() } else { self.repo.branches()? };
            branches.retain(|(name, tip)| own.contains(tip) && !self.is_branch(name));
            Ok(branches)
        })
    }

    pub fn has_code_beyond(&self, commit: Oid) -> Result<bool> {
        Ok(self
            .repo
            .diff(&self.repo.snapshot(commit)?, self.files())?
            .iter()
            .any(|delta| self.is_code(delta)))
    }

    /// The last commits of this work that were made before the base's tip, and lack it. A forge's squash or rebase
    /// hides that, so there the branch that was merged stands in, if it still exists.
    pub fn stack_tips(&self) -> Result<&[Oid]> {
        cached_list(&self.stack_tips, || {
            let Some(base) = self.base.as_ref().filter(|_| self.fork.is_some()) else {
                return Ok(Vec::new());
            };
            let (repo, base) = (self.repo, self.repo.commit(base.commit)?);
            let is_older = |tip: &Commit| {
                anyhow::Ok(tip.committed <= base.committed && !repo.contains(tip.id, base.id)?)
            };
            for id in self.own_commits()?.iter().rev() {
                match repo.commit(*id)? {
                    merge if merge.parents.len() > 1 => {}
                    tip if is_older(&tip)? => return Ok(vec![tip.id]),
                    _ => break,
                }
            }
            let is_merged =
                matches!(self.destination, Destination::Protected(_)) && self.stage != Stage::Commit;
            let Some(sample) = self.code()?.next().filter(|_| is_merged) else { return Ok(Vec::new()) };
            let mut tips = Vec::new();
            for (_, id) in repo.branches()? {
                let tip = repo.commit(id)?;
                if repo.entry(&Snapshot::of_tree(tip.tree), &sample.path)? == sample.new
                    && is_older(&tip)?
                    && !repo.contains(base.id, id)?
                    && repo
                        .automatic_merge(base.id, id)
                        .is_some_and(|merged| merged.tree() == self.files().tree())
                {
                    tips.push(id);
                }
            }
            Ok(tips)
        })
    }

    /// Whether history shows that this work was built on the change that brought `path` to the base, before it did.
    pub fn was_stacked_on(&self, path: &str) -> Result<bool> {
        let (repo, base) = (self.repo, self.base.as_ref().map(|base| base.commit));
        let entry_in = |commit: &Commit| repo.entry(&Snapshot::of_tree(commit.tree), path);
        for tip in self.stack_tips()? {
            let tip = repo.commit(*tip)?;
            let Some(held) = entry_in(&tip)? else { continue };
            let mut arrival = None;
            for commit in repo.first_parents(base).take(HISTORY_LIMIT) {
                match commit? {
                    commit if entry_in(&commit)? == Some(held) => arrival = Some(commit),
                    commit if arrival.is_some() || commit.committed < tip.committed => break,
                    _ => {}
                }
            }
            let Some(arrival) = arrival.filter(|arrival| arrival.committed >= tip.committed) else {
                continue;
            };
            if repo.contains(tip.id, arrival.id)? || self.has_landed(tip.id, arrival.id)? {
                continue;
            }
            for below in repo.first_parents(Some(tip.id)).skip(1) {
                match below? {
                    below if entry_in(&below)? != Some(held) => break,
                    below if self.has_landed(below.id, arrival.id)? => return Ok(true),
                    _ => {}
                }
            }
        }
        Ok(false)
    }

    /// Whether the base has `commit`, or has had all its code since `arrival`, as after a squash or rebase.
    fn has_landed(&self, commit: Oid, arrival: Oid) -> Result<bool> {
        let repo = self.repo;
        let mut code = repo.diff(&self.fork_of(commit)?, &repo.snapshot(commit)?)?;
        code.retain(|delta| self.is_code(delta));
        let shipped = [repo.snapshot(arrival)?, repo.snapshot(self.base.as_ref().map(|base| base.commit))?];
        for delta in &code {
            if repo.entry(&shipped[0], &delta.path)? != delta.new
                && repo.entry(&shipped[1], &delta.path)? != delta.new
            {
                return Ok(false);
            }
        }
        Ok(!code.is_empty() || self.is_published(commit)?)
    }
}
