//! The versions that a tracked document has had.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::{Document, Place};
use crate::git::{Oid, Repo};
use crate::shared::Shared;

/// For each path, the digests that it has had up to a commit, so that judging many changes reads history once.
#[derive(Default)]
struct KnownDigests(RefCell<HashMap<String, (Oid, HashSet<String>)>>);

impl Document {
    /// Each version of `path` among `commits`, with the first of them that has it.
    pub fn versions(repo: &Repo, commits: &[Oid], path: &str) -> Result<Vec<(Oid, Rc<Self>)>> {
        let (mut versions, mut seen) = (Vec::new(), HashSet::new());
        for commit in commits {
            let files = repo.snapshot(*commit)?;
            if seen.insert(repo.entry(&files, path)?) {
                versions.extend(Self::in_tree(repo, &files, path)?.map(|version| (*commit, version)));
            }
        }
        Ok(versions)
    }

    /// Those of `commits` that track it.
    pub fn commits_holding(&self, repo: &Repo, commits: &[Oid]) -> Result<Vec<Oid>> {
        let commits = if self.place == Place::Tree { commits } else { &[] };
        let entry_in = |commit: Oid| repo.entry(&repo.snapshot(commit)?, &self.path);
        let same = Self::versions(repo, commits, &self.path)?
            .into_iter()
            .filter(|(_, version)| version.says_the_same_as(self));
        let (entries, mut holding) =
            (same.map(|(commit, _)| entry_in(commit)).collect::<Result<Vec<_>>>()?, Vec::new());
        for commit in commits {
            holding.extend(entries.contains(&entry_in(*commit)?).then_some(*commit));
        }
        Ok(holding)
    }

    /// The other versions that descend from the first of `commits` to track it.
    pub fn successors(&self, repo: &Repo, commits: &[Oid]) -> Result<Vec<Rc<Self>>> {
        let mut versions = Self::versions(repo, commits, &self.path)?.into_iter();
        let Some((first, _)) = versions.find(|(_, version)| version.says_the_same_as(self)) else {
            return Ok(Vec::new());
        };
        versions
            .filter_map(|(commit, version)| {
                repo.contains(commit, first).map(|is_later| is_later.then_some(version)).transpose()
            })
            .collect()
    }

    /// Whether any commit of `line`, which runs from a tip back through its first parents, tracks it.
    pub fn was_ever_in(
        &self,
        repo: &Repo,
        shared: &Shared,
        line: impl Iterator<Item = Result<Oid>>,
    ) -> Result<bool> {
        let known = shared.get::<KnownDigests>();
        let (mut earlier, mut unread, mut digests) =
            (known.0.borrow_mut().remove(&self.path), Vec::new(), HashSet::new());
        let mut tip = None;
        for commit in line {
            let commit = commit?;
            tip.get_or_insert(commit);
            match earlier.take_if(|(earlier_tip, _)| *earlier_tip == commit) {
                Some((_, held)) => {
                    digests = held;
                    break;
                }
                None => unread.push(commit),
            }
        }
        digests.extend(
            Self::versions(repo, &unread, &self.path)?.iter().map(|(_, old)| old.digest().to_owned()),
        );
        let was_held = digests.contains(self.digest());
        known.0.borrow_mut().extend(tip.map(|tip| (self.path.clone(), (tip, digests))));
        Ok(was_held)
    }
}
