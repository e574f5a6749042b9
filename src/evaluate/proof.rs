//! Showing that another protected branch's commits have passed, by judging them as they arrived there.
//!
//! Anyone who can push may create a branch called `develop`, so its name alone must not ship anything.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::evaluation::Evaluation;
use crate::change::{Baseline, Change, Destination, HISTORY_LIMIT, Subject};
use crate::checks::Shell;
use crate::finding::Finding;
use crate::gates::{Kind, Rules};
use crate::git::Oid;
use crate::shared::Shared;

/// For a branch's tip followed by the tips that are trusted, the latest commit of the branch that has passed.
#[derive(Default)]
struct Proven(RefCell<HashMap<Vec<Oid>, Option<Oid>>>);

/// Those of the change's unproven branches that it has commits from.
pub(super) fn merged_in(change: &Change<'_>) -> Result<Vec<Oid>> {
    let mut tips = Vec::new();
    for tip in change.subject.tip().iter().filter(|tip| change.fork != Some(**tip)) {
        for other in &change.unproven {
            let shared = change.repo.merge_base(*tip, &[*other])?;
            tips.extend(shared.map_or(Ok(false), |shared| change.is_own(shared))?.then_some(*other));
        }
    }
    Ok(tips)
}

/// For each of `branches`, the latest of its commits that has passed under `rules`.
pub(super) fn proven(
    change: &Change<'_>,
    rules: &Rules,
    shared: &Shared,
    branches: &[Oid],
) -> Result<Vec<Oid>> {
    let (known, mut tips) = (shared.get::<Proven>(), Vec::new());
    for branch in branches {
        let key = [&[*branch], &change.published[..]].concat();
        if !known.0.borrow().contains_key(&key) {
            let latest = Replay { change, rules, shared }.latest_passed(*branch)?;
            known.0.borrow_mut().insert(key.clone(), latest);
        }
        tips.extend(known.0.borrow()[&key]);
    }
    Ok(tips)
}

/// The way on for a promotion that lacks evidence. A plain `review` on the other branch would find nothing to review.
pub(super) fn advice(change: &Change<'_>) -> Option<Finding> {
    let base = &change.base.as_ref()?.name;
    let message = format!(
        "This brings commits from another protected branch that lack the evidence which the policy on {base} asks for."
    );
    let fix = format!(
        "On that branch, run `xp-hooks review --base {base}` to review all that it brings, and commit the record."
    );
    Some(Finding::warning("policy/unproven", message, fix))
}

struct Replay<'a> {
    change: &'a Change<'a>,
    rules: &'a Rules,
    shared: &'a Shared,
}

impl Replay<'_> {
    /// Nothing marks where a push of several commits began, so each commit is tried as a change of its own,
    /// and then as more of the last change that brought code.
    fn latest_passed(&self, branch: Oid) -> Result<Option<Oid>> {
        let repo = self.change.repo;
        let unshipped = HashSet::<Oid>::from_iter(repo.range(&[branch], &self.change.published)?);
        let mut line = Vec::new();
        for commit in repo.first_parents(Some(branch)) {
            match commit? {
                commit if unshipped.contains(&commit.id) => line.push(commit),
                _ => break,
            }
        }
        let (mut latest, mut code_began, mut code_ended) = (None, None, None);
        for commit in line.into_iter().rev().take(HISTORY_LIMIT) {
            let mut starts = vec![latest, code_ended, code_began];
            starts.dedup();
            let mut passed = None;
            for start in starts {
                passed = self.passes(start, commit.id)?.map(|has_code| (start, has_code));
                if passed.is_some() {
                    break;
                }
            }
            let here = Some(commit.id);
            match passed {
                // A merge is a whole change.
                Some(_) if commit.parents.len() > 1 => (latest, code_began, code_ended) = (here, here, here),
                Some((start, true)) => (latest, code_began, code_ended) = (here, start, here),
                Some((_, false)) => latest = here,
                None if self.was_promoted(commit.id)? => {
                    (latest, code_began, code_ended) = (here, here, here)
                }
                None => {}
            }
        }
        Ok(latest)
    }

    /// Whether the change from `start` to `commit` has code, if it passes. Checks and the search for secrets run on the
    /// promotion as a whole, and its messages can no longer be reworded.
    fn passes(&self, start: Option<Oid>, commit: Oid) -> Result<Option<bool>> {
        let Change { repo, policy, base, published, .. } = self.change;
        let published = Vec::from_iter(published.iter().copied().chain(start));
        let destination =
            Destination::Protected(base.as_ref().map(|base| base.name.clone()).unwrap_or_default());
        let baseline = Baseline {
            base: base.clone(),
            destination,
            received: published.clone(),
            published,
            unproven: Vec::new(),
        };
        let step = Change::new(
            repo,
            policy,
            Subject::past(repo, commit)?,
            baseline,
            self.shared,
            crate::install::wrote,
        )?;
        let runner = Shell::idle(repo);
        let evaluation = Evaluation::new(&step, self.rules, &runner, self.shared);
        let passes =
            evaluation.run(|kind| !matches!(kind, Kind::Secret | Kind::Command | Kind::Message))?.passes();
        passes.then(|| step.has_code()).transpose()
    }

    /// Whether the base has all that `commit` has, as after a promotion by squash.
    fn was_promoted(&self, commit: Oid) -> Result<bool> {
        let Change { repo, base: Some(base), .. } = self.change else { return Ok(false) };
        let tree = repo.commit(base.commit)?.tree;
        Ok(repo.automatic_merge(base.commit, commit).is_some_and(|merged| merged.tree() == Some(tree)))
    }
}
