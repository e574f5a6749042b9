//! What the commits of one push bring. Each is read once, however many refs hold it.
//!
//! Hits are kept as they were found, so that every ref that holds one judges it by its own waivers.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::search::{Hit, Search};
use crate::change::Change;
use crate::git::history::{Faults, Selection};
use crate::git::{Oid, Repo};

/// After this many refs have each had a walk of their own, one walk and one reading serve all the rest.
const SEPARATE_WALKS: usize = 4;

#[derive(Default)]
pub struct Outgoing {
    /// Each commit that was read, with its entry in `hits` if it has one.
    read: HashMap<Oid, Option<usize>>,
    /// Each commit's hits.
    hits: Vec<Vec<Hit>>,
    /// By the tips that the receiver has, which decide what a ref hands over.
    walks: HashMap<Vec<Oid>, Walks>,
}

#[derive(Default)]
struct Walks {
    separate: usize,
    /// From the one walk of all refs: for each commit, what it and its ancestors bring.
    held: Option<HashMap<Oid, Entries>>,
}

/// A bit for each entry of `Outgoing::hits`. Most commits share their parent's.
#[derive(Clone, Default)]
struct Entries(Rc<Vec<u64>>);

impl Outgoing {
    /// The hits in the commits that `change` hands over, and how many commits of the push have been read.
    pub fn hits(
        &mut self,
        change: &Change,
        search: &Search,
        faults: &mut Faults,
    ) -> Result<(Vec<&Hit>, usize)> {
        let (repo, tips, received) = (change.repo, &change.subject.tips, &change.received);
        let mut walks = self.walks.remove(received).unwrap_or_default();
        if walks.separate == SEPARATE_WALKS && walks.held.is_none() {
            let commits = repo.range(&repo.pushed_commits(), received)?;
            self.read(repo, search, &commits, faults)?;
            walks.held = Some(self.held_by_each(repo, &commits)?);
        }
        let known = match (&walks.held, tips.as_slice()) {
            (Some(held), [tip]) => held.get(tip),
            _ => None,
        };
        let entries: Vec<usize> = match known {
            Some(entries) => entries.iter().collect(),
            None => {
                let commits = repo.range(tips, received)?;
                walks.separate += usize::from(!commits.is_empty());
                self.read(repo, search, &commits, faults)?;
                commits.iter().filter_map(|commit| self.read[commit]).collect()
            }
        };
        self.walks.insert(received.clone(), walks);
        Ok((entries.into_iter().flat_map(|entry| &self.hits[entry]).collect(), self.read.len()))
    }

    fn read(&mut self, repo: &Repo, search: &Search, commits: &[Oid], faults: &mut Faults) -> Result<()> {
        let unread: Vec<Oid> = commits.iter().copied().filter(|id| !self.read.contains_key(id)).collect();
        if unread.is_empty() {
            return Ok(());
        }
        search.read(repo, Selection::Listed(unread.clone()), faults)?;
        let hits = search.take_traced(repo, None, faults)?;
        self.read.extend(unread.into_iter().map(|commit| (commit, None)));
        for of_one_commit in hits.chunk_by(|a, b| a.origin == b.origin) {
            self.read.extend(of_one_commit[0].commit().map(|commit| (commit, Some(self.hits.len()))));
            self.hits.push(of_one_commit.to_vec());
        }
        Ok(())
    }

    /// `commits` have been read, and come parents first.
    fn held_by_each(&self, repo: &Repo, commits: &[Oid]) -> Result<HashMap<Oid, Entries>> {
        let (mut held, none, mut any_so_far) = (HashMap::new(), Entries::default(), false);
        for &commit in commits {
            let mut entries = self.read[&commit].map_or_else(|| none.clone(), Entries::only);
            if any_so_far {
                let parents = repo.commit(commit)?.parents;
                entries = parents.iter().filter_map(|parent| held.get(parent)).fold(entries, Entries::with);
            }
            any_so_far |= self.read[&commit].is_some();
            held.insert(commit, entries);
        }
        Ok(held)
    }
}

impl Entries {
    fn only(entry: usize) -> Self {
        let mut words = vec![0; entry / 64];
        words.push(1 << (entry % 64));
        Self(words.into())
    }

    fn with(self, other: &Self) -> Self {
        let word = |entries: &Self, at: usize| entries.0.get(at).copied().unwrap_or(0);
        let length = self.0.len().max(other.0.len());
        let both: Vec<u64> = (0..length).map(|at| word(&self, at) | word(other, at)).collect();
        [&self, other].into_iter().find(|part| *part.0 == both).cloned().unwrap_or_else(|| Self(both.into()))
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        (0..64 * self.0.len()).filter(|entry| self.0[entry / 64] >> (entry % 64) & 1 == 1)
    }
}
