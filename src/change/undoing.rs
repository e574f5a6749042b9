//! Which shipped commits an edit may undo. A run that judges many changes reads each commit once for this.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use bstr::BString;

use super::{Edit, EditDigest, HISTORY_LIMIT, cached};
use crate::git::{Delta, Oid, Repo};

/// Listing every file of every commit costs about as much as this many searches for one file.
const SEARCHES_BEFORE_INDEXING: usize = 8;

#[derive(Default)]
pub(super) struct Undoing {
    searches: Cell<usize>,
    indexed: RefCell<HashSet<Oid>>,
    by_path: RefCell<HashMap<BString, Vec<Reversal>>>,
}

/// The edit that would take one file back to what it was before `commit`.
struct Reversal {
    commit: Oid,
    delta: Delta,
    digest: OnceCell<EditDigest>,
}

impl Undoing {
    /// Recent commits under `fork`, among which is any whose edit to that file `delta` reverses.
    pub fn candidates(&self, repo: &Repo, fork: Oid, delta: &Delta) -> Result<Vec<Oid>> {
        if self.searches.replace(self.searches.get() + 1) < SEARCHES_BEFORE_INDEXING {
            return repo.recent(&[fork], &[], HISTORY_LIMIT);
        }
        self.index(repo, fork)?;
        let (wanted, mut found) = (Edit::of(repo, delta.old, delta.new)?.digest, Vec::new());
        for Reversal { commit, delta, digest } in self.by_path.borrow().get(&delta.path).into_iter().flatten()
        {
            let digest = cached(digest, || Ok(Edit::of(repo, delta.old, delta.new)?.digest))?;
            found.extend((digest.matches(&wanted) && repo.contains(fork, *commit)?).then_some(*commit));
        }
        Ok(found)
    }

    fn index(&self, repo: &Repo, fork: Oid) -> Result<()> {
        let (mut indexed, mut by_path) = (self.indexed.borrow_mut(), self.by_path.borrow_mut());
        let (most, mut pending) = (indexed.len() + HISTORY_LIMIT, std::collections::VecDeque::from([fork]));
        while let Some(commit) = pending.pop_front().filter(|_| indexed.len() < most) {
            let parents = if indexed.insert(commit) { repo.commit(commit)?.parents } else { continue };
            for parent in parents.first().iter() {
                for delta in repo.diff(&repo.snapshot(commit)?, &repo.snapshot(**parent)?)? {
                    by_path.entry(delta.path.clone()).or_default().push(Reversal {
                        commit,
                        delta,
                        digest: OnceCell::new(),
                    });
                }
            }
            pending.extend(parents);
        }
        Ok(())
    }
}
