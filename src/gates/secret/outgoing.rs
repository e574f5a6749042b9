//! What the commits of one push bring. Each is read once, however many refs hold it.
//!
//! Hits are kept as they were found, so that every ref that holds one judges it by its own waivers.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::search::{Hit, Search};
use crate::change::Change;
use crate::git::history::{Faults, Selection};
use crate::git::{Oid, Repo};

/// Hiding more tips from a walk would cost more than walking some commits again.
const MOST_HIDDEN: usize = 32;
/// After this many refs have each brought commits, those of all other refs are read in one go,
/// which is several times faster: git stores a file's versions as deltas on one another.
const READ_AHEAD_AFTER: usize = 8;

#[derive(Default)]
pub struct Outgoing {
    /// Each commit that was read, with its entry in `hits` if it has one.
    read: HashMap<Oid, Option<usize>>,
    /// Each commit's hits, older commits first.
    hits: Vec<Vec<Hit>>,
    /// By the tips that the receiver has, which decide what a ref hands over.
    walks: HashMap<Vec<Oid>, Walk>,
}

/// What some refs hand over.
#[derive(Default)]
struct Walk {
    commits: HashSet<Oid>,
    /// The tips that added to `commits`, latest last.
    tips: Vec<Oid>,
    /// For each ref's tip, the entries of `Outgoing::hits` that lie at or below it.
    held: HashMap<Oid, BTreeSet<usize>>,
    has_hits: bool,
}

impl Outgoing {
    /// The hits in the commits that `change` hands over, and how many commits it and refs like it have handed over.
    pub fn hits(
        &mut self,
        change: &Change,
        search: &Search,
        faults: &mut Faults,
    ) -> Result<(Vec<&Hit>, usize)> {
        let (repo, tips, received) =
            (change.repo, change.subject.tips.as_slice(), change.received.as_slice());
        let mut walk = self.walks.remove(received).unwrap_or_default();
        let new = walk.extend(repo, tips, received)?;
        let commits = match walk.tips.len() {
            READ_AHEAD_AFTER if !new.is_empty() => {
                repo.range(&[tips, &repo.pushed_commits()].concat(), received)?
            }
            _ => new.clone(),
        };
        self.read(repo, search, commits, faults)?;

        let brought = |commit: &Oid| self.read.get(commit).copied().flatten();
        // Until an earlier ref has had a hit, this one can hold only those of its new commits.
        let held = if walk.has_hits {
            walk.below(repo, tips, brought)?
        } else {
            new.iter().filter_map(brought).collect()
        };
        walk.has_hits |= !held.is_empty();
        let (hits, count) = (held.iter().flat_map(|index| &self.hits[*index]).collect(), walk.commits.len());
        if let [tip] = tips {
            walk.held.insert(*tip, held);
        }
        self.walks.insert(received.to_vec(), walk);
        Ok((hits, count))
    }

    fn read(
        &mut self,
        repo: &Repo,
        search: &Search,
        mut commits: Vec<Oid>,
        faults: &mut Faults,
    ) -> Result<()> {
        commits.retain(|commit| !self.read.contains_key(commit));
        if commits.is_empty() {
            return Ok(());
        }
        search.read(repo, Selection::Listed(commits.clone()), faults)?;
        let hits = search.take_traced(repo, None, faults)?;
        self.read.extend(commits.into_iter().map(|commit| (commit, None)));
        for of_one_commit in hits.chunk_by(|a, b| a.origin == b.origin) {
            self.read.extend(of_one_commit[0].commit().map(|commit| (commit, Some(self.hits.len()))));
            self.hits.push(of_one_commit.to_vec());
        }
        Ok(())
    }
}

impl Walk {
    /// Adds what `tips` hand over, and returns the commits that are new, parents first.
    fn extend(&mut self, repo: &Repo, tips: &[Oid], received: &[Oid]) -> Result<Vec<Oid>> {
        let unknown: Vec<Oid> = tips.iter().copied().filter(|tip| !self.commits.contains(tip)).collect();
        if unknown.is_empty() {
            return Ok(Vec::new());
        }
        let latest = &self.tips[self.tips.len().saturating_sub(MOST_HIDDEN)..];
        let mut new = repo.range(&unknown, &[received, latest].concat())?;
        new.retain(|commit| self.commits.insert(*commit));
        self.tips.extend(unknown.into_iter().filter(|_| !new.is_empty()));
        Ok(new)
    }

    /// What the commits at and below `tips` have brought. The walk stops at the tips of earlier refs.
    fn below(
        &self,
        repo: &Repo,
        tips: &[Oid],
        brought: impl Fn(&Oid) -> Option<usize>,
    ) -> Result<BTreeSet<usize>> {
        let (mut held, mut pending, mut seen) = (BTreeSet::new(), tips.to_vec(), HashSet::new());
        while let Some(commit) = pending.pop() {
            match self.held.get(&commit) {
                _ if !self.commits.contains(&commit) || !seen.insert(commit) => {}
                Some(known) => held.extend(known),
                None => {
                    held.extend(brought(&commit));
                    pending.extend(repo.commit(commit)?.parents);
                }
            }
        }
        Ok(held)
    }
}
