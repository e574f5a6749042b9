//! Questions about the repository as it stands. They change and remember nothing.

use anyhow::Result;

use super::evaluation::Evaluation;
use super::finish;
use super::rules::{self, Case};
use crate::change::{Action, Change, Destination, Stage, Subject};
use crate::checks::Shell;
use crate::finding::{Finding, Report};
use crate::gates::{Kind, Rules, plan};
use crate::git::Repo;
use crate::policy::Guard;
use crate::shared::Shared;

/// Where the work stands.
pub struct Overview {
    pub workflows: Vec<String>,
    pub phase: Option<String>,
    /// The work folders that the change implements.
    pub work: Vec<plan::Summary>,
    /// A commit of what is staged, taken to have code in it.
    pub commit: Report,
    /// A push that ships that commit.
    pub push: Report,
    /// Whether there is any code, staged or committed, that has not shipped.
    pub has_code: bool,
    /// On a protected branch with no work on it: what the next change will need. The reports then show no lack.
    pub needs: Option<Vec<Finding>>,
}

impl Overview {
    /// The first thing in the way of a commit, else of a push. Sealing comes last, when all the evidence is there.
    pub fn next(&self) -> Option<&Finding> {
        let blocking =
            self.commit.findings.iter().chain(&self.push.findings).filter(|finding| finding.blocks());
        blocking.min_by_key(|finding| finding.code.ends_with("/unsealed"))
    }
}

/// The rules that would judge work on what is checked out.
pub fn standing_rules(repo: &Repo) -> Result<Rules> {
    Ok(rules::in_force(repo, &Subject::head(repo, Action::Commit)?, None)?.1)
}

pub fn guard_settings(repo: &Repo) -> Result<Guard> {
    Ok(standing_rules(repo)?.policy.settings.guard)
}

/// What stands in the way of editing `path`, given from the top of the repository: nothing, unless it is code.
pub fn may_edit(repo: &Repo, path: &str) -> Result<Vec<Finding>> {
    let case = Case::of_index(repo, None, None)?;
    let shared = Shared::default();
    let change = case.change(repo, &shared)?;
    if !case.rules.policy.is_code(path.as_bytes()) || repo.is_ignored(path)? || change.is_small()? {
        return Ok(Vec::new());
    }
    let report = rehearse(&change, &case.rules, &shared, |kind| kind == Kind::Evidence)?;
    anyhow::ensure!(report.errors.is_empty(), "{}", report.errors.join("; "));
    Ok(report.findings.into_iter().filter(Finding::blocks).collect())
}

pub fn status(repo: &Repo) -> Result<Overview> {
    let (case, shared, runner) = (Case::of_index(repo, None, None)?, Shared::default(), Shell::idle(repo));
    let (change, shipped, rules) =
        (case.change(repo, &shared)?, case.rehearsal_of(Stage::Ship, repo, &shared)?, &case.rules);
    let as_it_is = |change| Evaluation::new(change, rules, &runner, &shared);
    // The gates report a state or a folder that cannot be read.
    let state = as_it_is(&change).context().evidence.state().ok().flatten();
    let phase = state.and_then(|state| Some(rules.progress(state.fields().ok()?).description));
    let mut overview = Overview {
        workflows: rules.policy.presets(),
        phase: phase.map(|phase| crate::secrets::redact(&phase).into_owned()),
        work: plan::summaries(&as_it_is(&change).context()).unwrap_or_default(),
        commit: rehearse(&change, rules, &shared, |_| true)?,
        push: rehearse(&shipped, rules, &shared, |_| true)?,
        has_code: change.has_code()?,
        needs: None,
    };
    if matches!(change.destination, Destination::Protected(_)) && !overview.has_code {
        let [commit, push] = [&change, &shipped]
            .map(|change| anyhow::Ok(finish(as_it_is(change).run(|_| true)?.report("status"))));
        let lacks =
            [std::mem::replace(&mut overview.commit, commit?), std::mem::replace(&mut overview.push, push?)];
        let mut needs =
            Vec::from_iter(lacks.into_iter().flat_map(|report| report.findings).filter(Finding::blocks));
        let mut seen = std::collections::HashSet::new();
        needs.retain(|finding| seen.insert(finding.gate().to_owned()));
        overview.needs = Some(needs);
    }
    Ok(overview)
}

fn rehearse(change: &Change<'_>, rules: &Rules, shared: &Shared, wanted: fn(Kind) -> bool) -> Result<Report> {
    let runner = Shell::idle(change.repo);
    let mut evaluation = Evaluation::new(change, rules, &runner, shared);
    evaluation.is_rehearsal = true;
    Ok(finish(evaluation.run(wanted)?.report("status")))
}
