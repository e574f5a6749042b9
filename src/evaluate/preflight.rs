//! What must pass before a change is shown to anyone: the secret gate, and the policy's checks.

use anyhow::Result;

use super::evaluation::Evaluation;
use super::finish;
use super::rules::Case;
use crate::change::{Change, Stage};
use crate::checks::Shell;
use crate::finding::{Outcome, Report};
use crate::gates::{Context, Kind};
use crate::git::Repo;
use crate::shared::Shared;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    Run,
    Skip,
}

pub enum Cleared<T> {
    Passed(T),
    Stopped(Box<Report>),
}

/// Calls `look` with the staged change, if all of that change passes. It sees the very index that was checked.
pub fn with_cleared<T>(
    repo: &Repo,
    base: Option<&str>,
    checks: Checks,
    look: impl FnOnce(&Context<'_>) -> Result<T>,
) -> Result<Cleared<T>> {
    let (case, shared) = (Case::of_staged(repo, base)?, Shared::default());
    let staged = case.change(repo, &shared)?;
    let whole = case.rehearsal_of(Stage::Commit, repo, &shared)?;
    let mut shipping = case.rehearsal_of(Stage::Ship, repo, &shared)?;
    // Commits that were pushed past the hooks are searched too.
    shipping.received.clone_from(&shipping.published);

    let steps: [(&Change<'_>, Kind); 4] = [
        (&staged, Kind::Secret),
        (&shipping, Kind::Secret),
        (&whole, Kind::Command),
        (&shipping, Kind::Command),
    ];
    for (change, kind) in steps.into_iter().filter(|(_, kind)| *kind == Kind::Secret || checks == Checks::Run)
    {
        let runner = Shell::for_change(change);
        let report =
            Evaluation::new(change, &case.rules, &runner, &shared).run(|gate| gate == kind)?.report("review");
        if report.outcome() != Outcome::Pass {
            return Ok(Cleared::Stopped(finish(report).into()));
        }
    }
    look(&Evaluation::new(&staged, &case.rules, &Shell::idle(repo), &shared).context()).map(Cleared::Passed)
}
