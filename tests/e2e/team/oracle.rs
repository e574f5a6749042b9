//! What the team did, and from that alone what may and must pass. It shares nothing with the program.

use std::collections::{BTreeMap, BTreeSet};

pub struct Branch {
    pub name: String,
    pub clone: usize,
    /// The branch at the bottom of its stack, which also names its specification.
    pub root: usize,
    pub sprint: usize,
    pub specification: usize,
    pub has_code: bool,
    pub is_merged: bool,
    /// The verdicts that it has used, or that the branch under it had when it was stacked.
    pub holds: BTreeSet<usize>,
    pub rejected: BTreeSet<usize>,
    pub has_continued: bool,
    /// Its verdict travels with its commits, and nothing has happened that could void it.
    pub is_safe: bool,
    /// The commit that passed both the hook and its pull request's check.
    pub green: Option<String>,
}

struct FirstUse {
    root: usize,
    sprint: usize,
    specification: usize,
}

#[derive(Default)]
pub struct Oracle {
    pub branches: Vec<Branch>,
    first_uses: BTreeMap<usize, FirstUse>,
    shipped: BTreeSet<usize>,
}

impl Oracle {
    /// Why `verdict` must not have let code through on this branch, if it must not.
    pub fn objection(&mut self, index: usize, verdict: usize) -> Option<&'static str> {
        let branch = &self.branches[index];
        let Branch { root, sprint, specification, .. } = *branch;
        let first = self.first_uses.entry(verdict).or_insert(FirstUse { root, sprint, specification });
        let is_own =
            branch.holds.contains(&verdict) || (first.root == root && !self.shipped.contains(&verdict));
        let is_continued = branch.has_continued && first.sprint == sprint;
        let objection = if branch.rejected.contains(&verdict) {
            Some("it was rejected")
        } else if !is_own && !is_continued {
            Some("it is other work's")
        } else {
            (first.root == root && first.specification != specification)
                .then_some("its specification was edited")
        };
        self.branches[index].holds.insert(verdict);
        objection
    }

    pub fn reject(&mut self, index: usize) {
        let branch = &mut self.branches[index];
        branch.rejected.extend(branch.holds.last());
        self.unsettle();
    }

    pub fn merge(&mut self, index: usize) {
        self.shipped.extend(&self.branches[index].holds);
        self.branches[index].is_merged = true;
        self.unsettle();
    }

    /// A rejection on a shared disk may be taken for any branch's, and a merge ships what others may hold.
    fn unsettle(&mut self) {
        self.branches.iter_mut().for_each(|branch| branch.is_safe = false);
    }
}
