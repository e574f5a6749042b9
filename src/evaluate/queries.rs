//! Questions about the repository as it stands. They change and remember nothing.

use anyhow::Result;

use super::finish;
use super::rules::{self, Case};
use super::run::Run;
use crate::change::{Change, Stage, Subject};
use crate::checks::Shell;
use crate::evidence::{Evidence, SealCache, View};
use crate::finding::{Finding, Report};
use crate::gates::{Kind, Rules};
use crate::git::{Repo, Staging};
use crate::policy::{Guard, presets};

/// Where the work stands.
pub struct Standing {
    pub workflows: Vec<String>,
    pub phase: Option<String>,
    /// A commit of what is staged, taken to have code in it.
    pub commit: Report,
    /// A push that ships that commit.
    pub push: Report,
    /// Whether there is any code, staged or committed, that has not shipped.
    pub has_code: bool,
}

impl Standing {
    /// The first thing in the way of a commit, else of a push. Sealing comes last, when all the evidence is there.
    pub fn next(&self) -> Option<&Finding> {
        let blocking =
            self.commit.findings.iter().chain(&self.push.findings).filter(|finding| finding.blocks());
        blocking.min_by_key(|finding| finding.code.ends_with("/unsealed"))
    }
}

/// The rules that would judge work on what is checked out.
pub fn standing_rules(repo: &Repo) -> Result<Rules> {
    Ok(rules::in_force(repo, &Subject::head(repo, Stage::Commit)?, None)?.1)
}

pub fn guard_settings(repo: &Repo) -> Result<Guard> {
    Ok(standing_rules(repo)?.policy.settings.guard)
}

/// What stands in the way of editing `path`, given from the top of the repository: nothing, unless it is code.
pub fn may_edit(repo: &Repo, path: &str) -> Result<Vec<Finding>> {
    let case = Case::of_index(repo, Staging::start(), None, None)?;
    if !case.rules.policy.is_code(path.as_bytes()) || repo.is_ignored(path)? {
        return Ok(Vec::new());
    }
    let report = rehearse(&case.change(repo, Stage::Commit)?, &case.rules, |kind| kind == Kind::Evidence)?;
    anyhow::ensure!(report.errors.is_empty(), "{}", report.errors.join("; "));
    Ok(report.findings.into_iter().filter(Finding::blocks).collect())
}

pub fn status(repo: &Repo) -> Result<Standing> {
    let staged = Case::of_index(repo, Staging::start(), None, None)?;
    let (change, seals) = (staged.change(repo, Stage::Commit)?, SealCache::default());
    // The gates report a state that cannot be read.
    let state = Evidence::new(&change, &seals, View::DiskFirst, false).sprint_state().ok().flatten();
    Ok(Standing {
        workflows: staged
            .rules
            .policy
            .settings
            .presets
            .clone()
            .unwrap_or_else(|| vec![presets::DEFAULT.to_owned()]),
        phase: state.map(|state| crate::secrets::redact(&state.describe()).into_owned()),
        commit: rehearse(&change, &staged.rules, |_| true)?,
        push: rehearse(&staged.change(repo, Stage::Push)?, &staged.rules, |_| true)?,
        has_code: change.has_code()?,
    })
}

fn rehearse(change: &Change<'_>, rules: &Rules, wanted: fn(Kind) -> bool) -> Result<Report> {
    let mut report = Report { action: "status", ..Report::default() };
    let runner = Shell::idle(change.repo);
    let mut run = Run::new(change, rules, &runner);
    run.rehearsal = true;
    run.all_gates(wanted)?.add_to(&mut report);
    Ok(finish(report))
}
