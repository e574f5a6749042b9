//! Ancestry: ranges and merge bases.

use std::cell::RefCell;
use std::collections::{BinaryHeap, HashMap, HashSet};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::{Commit, Oid, Repo};

pub(super) const UNSHALLOW: &str =
    "this clone is shallow: run `git fetch --unshallow` (GitHub: `fetch-depth: 0`; GitLab: `GIT_DEPTH: 0`)";
const DAMAGED: &str = "cannot walk the history; run `git fsck`, then fetch what is missing or re-clone";

/// What is known of the commits that one push names, so that each question about them is not a walk of its own.
#[derive(Default)]
pub(super) struct Ancestry {
    pushed: RefCell<HashSet<Oid>>,
    /// For a branch's tip, those of `pushed` that it lacks.
    lacking: RefCell<HashMap<Oid, HashSet<Oid>>>,
}

impl Repo {
    /// Announces the commits that many questions will be about.
    pub fn expect_questions_about(&self, commits: impl IntoIterator<Item = Oid>) {
        self.ancestry.pushed.replace(commits.into_iter().collect());
        self.ancestry.lacking.take();
    }

    /// The commits that were announced.
    pub fn pushed_commits(&self) -> Vec<Oid> {
        self.ancestry.pushed.borrow().iter().copied().collect()
    }

    /// Finds out, in one walk, which of the announced commits `tip` has.
    pub fn learn_ancestry(&self, tip: Oid) -> Result<()> {
        let pushed = self.ancestry.pushed.borrow();
        if pushed.len() > 1 && !self.ancestry.lacking.borrow().contains_key(&tip) {
            let lacking = self.walk(&Vec::from_iter(pushed.iter().copied()), &[tip])?;
            self.ancestry
                .lacking
                .borrow_mut()
                .insert(tip, lacking.into_iter().filter(|id| pushed.contains(id)).collect());
        }
        Ok(())
    }

    /// Whether it is known without a walk that one of `tips` has `commit`.
    pub fn is_known_below(&self, commit: Oid, tips: &[Oid]) -> bool {
        let lacking = self.ancestry.lacking.borrow();
        let has_it = |tip: &Oid| lacking.get(tip).is_some_and(|lacking| !lacking.contains(&commit));
        tips.contains(&commit) || (self.ancestry.pushed.borrow().contains(&commit) && tips.iter().any(has_it))
    }

    /// The commits reachable from `tips` and not from `hidden`, parents first.
    /// A shallow clone that cuts the range is an error.
    pub fn range(&self, tips: &[Oid], hidden: &[Oid]) -> Result<Vec<Oid>> {
        let mut commits = self.walk(tips, hidden)?;
        if let Some(edge) = self.shallow_edges()?.into_iter().find(|edge| commits.contains(edge)) {
            bail!("the history before commit {edge:.7} is needed, but {UNSHALLOW}");
        }
        commits.reverse();
        Ok(commits)
    }

    /// Up to `most` of the newest commits reachable from `tips` and not from `hidden`.
    pub fn recent(&self, tips: &[Oid], hidden: &[Oid], most: usize) -> Result<Vec<Oid>> {
        if !hidden.is_empty() {
            return Ok(self.walk(tips, hidden)?.into_iter().take(most).collect());
        }
        // libgit2 reads a whole history before it yields the first commit in any sorted order.
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: BinaryHeap<(i64, Oid)> = tips.iter().map(|tip| (i64::MAX, *tip)).collect();
        while let Some((_, id)) = pending.pop().filter(|_| found.len() < most) {
            if seen.insert(id) {
                found.push(id);
                let commit = self.commit(id)?;
                pending.extend(commit.parents.iter().map(|parent| (commit.committed, *parent)));
            }
        }
        Ok(found)
    }

    /// `tip` and its first parents, newest first, read as they are asked for.
    pub fn first_parents(&self, tip: Option<Oid>) -> impl Iterator<Item = Result<Commit>> {
        let mut next = tip;
        std::iter::from_fn(move || {
            let commit = self.commit(next.take()?);
            next = commit.as_ref().ok().and_then(|commit| commit.parents.first().copied());
            Some(commit)
        })
    }

    /// How many commits `tip` has that `other` lacks.
    pub fn ahead(&self, tip: Oid, other: Oid) -> Result<usize> {
        Ok(self.walk(&[tip], &[other])?.len())
    }

    /// A best common ancestor of `one` and a merge of all `others`.
    pub fn merge_base(&self, one: Oid, others: &[Oid]) -> Result<Option<Oid>> {
        Ok(self.merge_bases(one, others)?.first().copied())
    }

    /// All the best common ancestors: several, where `one` has merged two of `others`.
    pub fn merge_bases(&self, one: Oid, others: &[Oid]) -> Result<Vec<Oid>> {
        if others.is_empty() || self.is_known_below(one, others) {
            return Ok(Vec::from_iter(others.first().map(|_| one)));
        }
        match self.inner.merge_bases_many(&[&[one], others].concat()) {
            Ok(ids) => Ok(ids.to_vec()),
            Err(error)
                if error.code() == git2::ErrorCode::NotFound && error.class() == git2::ErrorClass::Merge =>
            {
                Ok(Vec::new())
            }
            Err(error) => Err(error).context(DAMAGED),
        }
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Oid, commit: Oid) -> Result<bool> {
        Ok(self.merge_base(commit, &[tip])? == Some(commit))
    }

    /// The commits whose parents a shallow clone left out.
    pub fn shallow_edges(&self) -> Result<Vec<Oid>> {
        let listed = crate::files::read(&self.common_dir().join("shallow"))?.unwrap_or_default();
        let mut edges = Vec::new();
        for line in listed.lines() {
            let id = self.parse_id(line)?;
            // A clone exactly as deep as the history lists its root, though nothing is missing.
            let has_parent =
                |raw: Vec<u8>| raw.lines().nth(1).is_some_and(|line| line.starts_with(b"parent "));
            if self.blob(id).map_or(true, has_parent) {
                edges.push(id);
            }
        }
        Ok(edges)
    }

    fn walk(&self, tips: &[Oid], hidden: &[Oid]) -> Result<Vec<Oid>> {
        if tips.iter().all(|tip| self.is_known_below(*tip, hidden)) {
            return Ok(Vec::new());
        }
        let list = || -> Result<Vec<Oid>, git2::Error> {
            let mut walk = self.inner.revwalk()?;
            walk.set_sorting(git2::Sort::TOPOLOGICAL)?;
            tips.iter().try_for_each(|tip| walk.push(*tip))?;
            hidden.iter().try_for_each(|tip| walk.hide(*tip))?;
            walk.collect()
        };
        list().context(DAMAGED)
    }
}
