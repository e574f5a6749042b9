//! What is judged: a tree, against its base. Anything costly is worked out when first asked for.

mod base;
mod lines;
pub mod message;
mod passed_before;
mod patch;
mod protected;
mod releases;
mod stack;
mod subject;
mod undoing;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::Result;

pub use base::{Base, Baseline, Destination};
pub use lines::{Edit, EditDigest};
pub use patch::Patch;
pub use protected::protected_tips;
pub use subject::{Action, Push, Subject};

pub use crate::policy::Stage;

use crate::git::{Delta, Oid, Repo, Snapshot};
use crate::policy::{Mode, Policy};
use crate::shared::Shared;
use releases::Releases;

/// How many published commits are searched for an earlier use of a verdict, or for a patch that has passed before.
pub const HISTORY_LIMIT: usize = 2000;

/// Clocks differ, but a commit made this many seconds before something does not hold it.
pub const CLOCK_SLACK: i64 = 7 * 24 * 3600;

/// Whether a file's new content is exactly what `install` makes of its old content.
pub type IsInstalled = fn(&Repo, &Delta) -> bool;

pub struct Change<'r> {
    pub repo: &'r Repo,
    pub policy: &'r Policy,
    pub subject: Subject,
    pub destination: Destination,
    pub stage: Stage,
    pub base: Option<Base>,
    /// Tips whose commits count as shipped.
    pub published: Vec<Oid>,
    /// Tips whose commits the receiving repository already has.
    pub received: Vec<Oid>,
    /// Protected branches whose commits count as shipped only once they are shown to have passed.
    pub unproven: Vec<Oid>,
    /// Tips whose commits the rules for each commit have judged already, for another ref of the push.
    pub settled: Vec<Oid>,
    /// Where the change leaves what is shipped.
    pub fork: Option<Oid>,
    pub fork_files: Snapshot,
    is_installed: IsInstalled,
    deltas: OnceCell<Vec<Delta>>,
    touched: OnceCell<Vec<Delta>>,
    own: OnceCell<Vec<Oid>>,
    new: OnceCell<Vec<Oid>>,
    is_small: OnceCell<bool>,
    below: OnceCell<Vec<(String, Oid)>>,
    stack_tips: OnceCell<Vec<Oid>>,
}

impl<'r> Change<'r> {
    pub fn new(
        repo: &'r Repo,
        policy: &'r Policy,
        subject: Subject,
        baseline: Baseline,
        shared: &Shared,
        is_installed: IsInstalled,
    ) -> Result<Self> {
        let Baseline { mut base, destination, mut published, mut received, mut unproven } = baseline;
        let stage = match (&subject.action, &destination, policy.settings.mode) {
            (Action::Commit | Action::Message(_), ..) => Stage::Commit,
            (_, Destination::Tag(_), _) | (_, Destination::Protected(_), Mode::Branches) => Stage::Ship,
            _ => Stage::Push,
        };
        if let (Mode::Trunk, Destination::Tag(_), Some(tip)) =
            (policy.settings.mode, &destination, subject.tip())
        {
            // On a trunk, work ships at a tag, so a release is judged against the one before.
            received.append(&mut published);
            unproven.clear();
            base = shared.get::<Releases>().before(repo, tip)?;
            published.extend(base.as_ref().map(|base| base.commit));
        }
        let forks = forks(repo, &subject.tips, &published)?;
        let fork = forks.first().copied();
        Ok(Self {
            fork_files: shipped_files(repo, &forks)?,
            repo,
            policy,
            subject,
            destination,
            stage,
            base,
            published,
            received,
            unproven,
            settled: Vec::new(),
            fork,
            is_installed,
            new: OnceCell::new(),
            is_small: OnceCell::new(),
            below: OnceCell::new(),
            stack_tips: OnceCell::new(),
            deltas: OnceCell::new(),
            touched: OnceCell::new(),
            own: OnceCell::new(),
        })
    }

    /// The judged tree.
    pub fn files(&self) -> &Snapshot {
        &self.subject.files
    }

    /// The whole change: the judged tree against the fork.
    pub fn deltas(&self) -> Result<&[Delta]> {
        cached_list(&self.deltas, || {
            self.require_depth().and_then(|()| self.repo.diff(&self.fork_files, self.files()))
        })
    }

    /// Fails, with the remedy, where a push is judged and its fork lies beyond a shallow clone's depth.
    fn require_depth(&self) -> Result<()> {
        let may_be_cut = self.stage != Stage::Commit && self.fork.is_none() && !self.published.is_empty();
        if may_be_cut && !self.repo.shallow_edges()?.is_empty() {
            self.own_commits()?;
        }
        Ok(())
    }

    /// What this event adds: at commit, the commit's own edits; at push, the whole change.
    pub fn touched(&self) -> Result<&[Delta]> {
        cached_list(&self.touched, || match self.subject.action {
            Action::Message(_) => Ok(Vec::new()),
            Action::Commit if self.subject.automatic_merge => Ok(Vec::new()),
            Action::Commit => self.authored(&self.subject.tips, self.files()),
            Action::Push => {
                self.require_depth()?;
                // Against the base alone, so that a promotion's commands run on all that it brings.
                let forks = forks(
                    self.repo,
                    &self.subject.tips,
                    self.base.as_ref().map(|base| base.commit).as_slice(),
                )?;
                self.repo.diff(&shipped_files(self.repo, &forks)?, self.files())
            }
        })
    }

    /// What this event brings that has not shipped: at commit, the commit's own edits; at push, the whole change.
    pub fn brought(&self) -> Result<&[Delta]> {
        if self.stage == Stage::Commit { self.touched() } else { self.deltas() }
    }

    pub fn is_code(&self, delta: &Delta) -> bool {
        let is_program =
            delta.new.is_some_and(|entry| entry.is_executable()) && self.policy.may_be_program(&delta.path);
        is_program || (self.policy.is_code(&delta.path) && !(self.is_installed)(self.repo, delta))
    }

    /// The code of the whole change.
    pub fn code(&self) -> Result<impl Iterator<Item = &Delta>> {
        Ok(self.deltas()?.iter().filter(|delta| self.is_code(delta)))
    }

    pub fn has_code(&self) -> Result<bool> {
        Ok(self.code()?.next().is_some())
    }

    /// Whether this event adds code. A commit that only backs the branch's code out again does not.
    pub fn brings_code(&self) -> Result<bool> {
        Ok(self.brought()?.iter().any(|delta| self.is_code(delta))
            && (self.fork.is_none() || self.has_code()?))
    }

    /// The code that the change's size is measured by. With no base, a commit has only itself.
    pub fn measured_code(&self) -> Result<Vec<&Delta>> {
        let deltas = if self.fork.is_some() { self.deltas()? } else { self.brought()? };
        Ok(deltas.iter().filter(|delta| self.is_code(delta)).collect())
    }

    /// Whether the policy exempts the change for its size. A file that has no lines to count is never small.
    pub fn is_small(&self) -> Result<bool> {
        let Some(most) = self.policy.settings.exempt.small else { return Ok(false) };
        let fits = |code: Vec<&Delta>| {
            let mut lines = Some(0);
            for delta in code.iter().filter(|_| code.len() <= most.files) {
                lines =
                    lines.zip(Edit::of(self.repo, delta.old, delta.new)?.lines).map(|(sum, more)| sum + more);
            }
            Ok(code.len() <= most.files && lines.is_some_and(|lines| lines <= most.lines))
        };
        let measure = || {
            if !self.is_trunk_release() {
                return fits(self.measured_code()?);
            }
            // Each commit of a release was a change of its own when it reached the trunk.
            for commit in self.own_commits()?.iter().rev() {
                let commit = self.repo.commit(*commit)?;
                let deltas = self.authored(&commit.parents, &Snapshot::of_tree(commit.tree))?;
                if !fits(deltas.iter().filter(|delta| self.is_code(delta)).collect())? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        cached(&self.is_small, measure).copied()
    }

    /// A tag in trunk mode spans many changes, each of whose code was judged when it was pushed.
    pub fn is_trunk_release(&self) -> bool {
        self.policy.settings.mode == Mode::Trunk && matches!(self.destination, Destination::Tag(_))
    }

    /// The trees of all that counts as having used its approvals.
    pub fn shipped_trees(&self) -> Result<Vec<Snapshot>> {
        let tips: BTreeSet<&Oid> = self.published.iter().chain(&self.unproven).chain(&self.fork).collect();
        tips.into_iter().map(|tip| self.repo.snapshot(*tip)).collect()
    }

    /// Whether a shipped tree has any file at `path`.
    pub fn has_shipped(&self, path: &str) -> Result<bool> {
        let copies = self.shipped_trees()?.into_iter().map(|files| self.repo.entry(&files, path));
        Ok(copies.collect::<Result<Vec<_>>>()?.iter().any(Option::is_some))
    }

    /// Whether the change leaves the tracked file at `path` as the base had it.
    pub fn inherits(&self, path: &str) -> Result<bool> {
        let judged = self.repo.entry(self.files(), path)?;
        Ok(judged.is_some() && judged == self.repo.entry(&self.fork_files, path)?)
    }

    /// Whether the files on disk are this branch's.
    pub fn is_checked_out(&self) -> bool {
        match &self.subject.branch {
            _ if self.subject.push.is_none() => true,
            Some(branch) => self.repo.current_branch().as_ref() == Some(branch),
            None => self.repo.head().is_ok_and(|head| head == self.subject.tip()),
        }
    }

    /// The change's commits, parents first. With no base that is all history, so only its recent part.
    pub fn history(&self) -> Result<Vec<Oid>> {
        if self.fork.is_some() {
            Ok(self.own_commits()?.to_vec())
        } else {
            self.recent_line(self.subject.tip())
        }
    }

    /// As [`Change::history`], after the recent commits that it stands on.
    pub fn history_with_base(&self) -> Result<Vec<Oid>> {
        Ok([self.recent_line(self.fork)?, self.history()?].concat())
    }

    fn recent_line(&self, tip: Option<Oid>) -> Result<Vec<Oid>> {
        let line = self.repo.first_parents(tip).take(HISTORY_LIMIT).map(|commit| Ok(commit?.id));
        Ok(line.collect::<Result<Vec<_>>>()?.into_iter().rev().collect())
    }

    /// The change's commits that are on no protected branch, parents first.
    pub fn own_commits(&self) -> Result<&[Oid]> {
        cached_list(&self.own, || self.repo.range(&self.subject.tips, &self.published))
    }

    pub fn is_own(&self, commit: Oid) -> Result<bool> {
        Ok(self.own_commits()?.contains(&commit))
    }

    pub fn has_commit(&self, commit: Oid) -> Result<bool> {
        Ok(self.repo.merge_base(commit, &self.subject.tips)? == Some(commit))
    }

    pub fn is_published(&self, commit: Oid) -> Result<bool> {
        Ok(self.repo.merge_base(commit, &self.published)? == Some(commit))
    }

    /// The commits that per-commit rules judge: outgoing, and not someone's published work.
    pub fn new_commits(&self) -> Result<Vec<Oid>> {
        if self.stage == Stage::Commit {
            return Ok(Vec::new());
        }
        let hidden = [&self.received[..], &self.published, &self.settled].concat();
        Ok(cached(&self.new, || self.repo.range(&self.subject.tips, &hidden))?.clone())
    }

    /// Each step that per-commit rules judge: the new commits of a push, or the commit being made.
    pub fn steps(&self) -> Result<Vec<Step>> {
        if self.stage == Stage::Commit {
            return Ok(vec![Step {
                commit: None,
                parents: self.subject.tips.clone(),
                files: self.files().clone(),
            }]);
        }
        let step = |id: Oid| {
            let commit = self.repo.commit(id)?;
            Ok(Step { commit: Some(id), parents: commit.parents, files: Snapshot::of_tree(commit.tree) })
        };
        self.new_commits()?.into_iter().map(step).collect()
    }

    /// Where `commit` leaves what is shipped.
    pub fn fork_of(&self, commit: Oid) -> Result<Snapshot> {
        shipped_files(self.repo, &self.repo.merge_bases(commit, &self.published)?)
    }

    /// What a commit's author changed; of a merge, only what differs from git's automatic result.
    pub fn authored(&self, parents: &[Oid], files: &Snapshot) -> Result<Vec<Delta>> {
        match parents {
            &[ours, theirs] if let Some(automatic) = self.repo.automatic_merge(ours, theirs) => {
                self.repo.diff(&automatic, files)
            }
            [] | [_] => novel(self.repo, parents, files, ""),
            [first, others @ ..] => {
                // Git cannot say for an octopus, so each side's own edits are laid over the first parent.
                let mut expected = self.repo.snapshot(*first)?;
                for other in others {
                    let fork = self.repo.snapshot(self.repo.merge_base(*other, &[*first])?)?;
                    expected.apply(self.repo.diff(&fork, &self.repo.snapshot(*other)?)?);
                }
                self.repo.diff(&expected, files)
            }
        }
    }
}

pub struct Step {
    /// `None` for the commit being made.
    pub commit: Option<Oid>,
    pub parents: Vec<Oid>,
    pub files: Snapshot,
}

/// The differences from the first parent, below `folder`, that no other parent has either.
pub fn novel(repo: &Repo, parents: &[Oid], files: &Snapshot, folder: &str) -> Result<Vec<Delta>> {
    let mut deltas = repo.diff_in(&repo.snapshot(parents.first().copied())?, files, folder)?;
    for parent in parents.iter().skip(1) {
        let parent = repo.snapshot(*parent)?;
        let mut kept = Vec::new();
        for delta in deltas {
            if repo.entry(&parent, &delta.path)? != delta.new {
                kept.push(delta);
            }
        }
        deltas = kept;
    }
    Ok(deltas)
}

/// The latest shipped commits under `tips`, which are several while a merge is being made.
fn forks(repo: &Repo, tips: &[Oid], published: &[Oid]) -> Result<Vec<Oid>> {
    let mut latest: Vec<Oid> = Vec::new();
    for tip in tips {
        for fork in repo.merge_bases(*tip, published)? {
            if repo.merge_base(fork, &latest)? != Some(fork) {
                let superseded = repo.merge_bases(fork, &latest)?;
                latest.retain(|other| !superseded.contains(other));
                latest.push(fork);
            }
        }
    }
    Ok(latest)
}

/// A branch that has merged both `main` and `develop` stands on the two together.
fn shipped_files(repo: &Repo, forks: &[Oid]) -> Result<Snapshot> {
    match forks {
        &[one, other, ..] if let Some(merged) = repo.automatic_merge(one, other) => Ok(merged),
        _ => repo.snapshot(forks.first().copied()),
    }
}

/// `OnceCell::get_or_try_init` is not stable yet.
pub fn cached<T>(cell: &OnceCell<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = compute()?;
    Ok(cell.get_or_init(|| value))
}

pub fn cached_list<T>(cell: &OnceCell<Vec<T>>, compute: impl FnOnce() -> Result<Vec<T>>) -> Result<&[T]> {
    cached(cell, compute).map(Vec::as_slice)
}
