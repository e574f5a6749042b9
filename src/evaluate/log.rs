//! `log`: each change that reached a branch, judged again as CI saw it arrive. It runs nothing and remembers nothing.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;

use super::evaluation::Evaluation;
use super::finish;
use super::results::Results;
use super::rules::{self, Case};
use crate::approval::Standing;
use crate::change::{Action, Base, Baseline, Destination, Subject, protected_tips};
use crate::checks::Shell;
use crate::finding::{Finding, Outcome, Report, Status};
use crate::gates::review::{Review, Verdict};
use crate::gates::secret::Secret;
use crate::gates::{Gate, Kind};
use crate::git::history::Selection;
use crate::git::{Commit, Oid, Repo};
use crate::policy::{FILE, Source};
use crate::shared::Shared;

#[derive(Debug, Default)]
pub struct LogRequest {
    /// As `git log` takes it. The default is the protected branch, from when it got a policy.
    pub range: Option<String>,
    pub most: Option<usize>,
    /// Judges every change in place of the policy of its day.
    pub trial: Option<Source>,
}

#[derive(Debug, Serialize)]
pub struct LoggedChange {
    pub commit: String,
    pub outcome: Outcome,
    pub subject: String,
    pub date: jiff::Timestamp,
    pub reviewers: Vec<String>,
    pub signers: Vec<String>,
    /// Why it needed no review, where it needed none.
    pub exemption: Option<String>,
    pub exceptions: Vec<Exception>,
    pub findings: Vec<Finding>,
    pub errors: Vec<String>,
}

/// A way in which a change passed other than by its own evidence.
#[derive(Debug, Serialize)]
pub struct Exception {
    /// `override`, `waiver`, `continued` or `weakening`.
    pub kind: &'static str,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// Newest first.
pub fn log(repo: &Repo, request: &LogRequest) -> Result<Vec<LoggedChange>> {
    let head = Subject::head(repo, Action::Commit)?;
    let (baseline, rules) = rules::in_force(repo, &head, request.trial.clone())?;
    let branches = protected_tips(repo, &head, &rules.policy.settings.protected)?;
    let main_line = baseline
        .base
        .map(|base| base.commit)
        .filter(|_| !matches!(baseline.destination, Destination::Protected(_)));
    let main_line = main_line.or(head.tip()).context("this repository has no commits yet")?;
    let line = first_parents(repo, request, main_line)?;

    // What stands on another protected branch's own line came by a promotion.
    let on_line = HashSet::<Oid>::from_iter(line.iter().map(|commit| commit.id));
    let mut promotable = HashSet::new();
    for tip in branches {
        for commit in repo.first_parents(Some(tip)) {
            let id = commit?.id;
            if on_line.contains(&id) || !promotable.insert(id) {
                break;
            }
        }
    }
    let logger = Logger { repo, trial: &request.trial, shared: Shared::default(), promotable };
    let mut changes = Vec::from_iter(line.iter().rev().map(|commit| logger.entry(commit)));
    changes.reverse();
    Ok(changes)
}

fn first_parents(repo: &Repo, request: &LogRequest, main_line: Oid) -> Result<Vec<Commit>> {
    let (tip, within) =
        match request.range.as_ref().map(|range| repo.select(std::slice::from_ref(range))).transpose()? {
            None => (Some(main_line), None),
            Some(Selection::Listed(ids)) => {
                (ids.iter().rev().find_map(|id| repo.peel(*id).ok()?.1), Some(HashSet::<Oid>::from_iter(ids)))
            }
            Some(Selection::Reachable(tips)) if tips.len() == 1 => (repo.peel(tips[0])?.1, None),
            Some(_) => anyhow::bail!("give one branch, or a range such as v1.0..main"),
        };
    let has_policy =
        |commit: Option<&Oid>| anyhow::Ok(repo.entry(&repo.snapshot(commit.copied())?, FILE)?.is_some());
    let only_gated = request.range.is_none() && request.trial.is_none() && has_policy(tip.as_ref())?;
    let (mut line, edges) = (Vec::new(), repo.shallow_edges()?);
    for commit in repo.first_parents(tip).take(request.most.unwrap_or(usize::MAX)) {
        let commit = commit?;
        if within.as_ref().is_some_and(|within| !within.contains(&commit.id)) {
            break;
        }
        ensure!(
            !edges.contains(&commit.id),
            "this clone is shallow; give a range that it holds, or run `git fetch --unshallow`"
        );
        line.push(commit);
    }
    while only_gated
        && line.last().map_or(Ok(false), |oldest| has_policy(oldest.parents.first()).map(|has| !has))?
    {
        line.pop();
    }
    Ok(line)
}

struct Logger<'a> {
    repo: &'a Repo,
    trial: &'a Option<Source>,
    shared: Shared,
    promotable: HashSet<Oid>,
}

impl Logger<'_> {
    fn entry(&self, commit: &Commit) -> LoggedChange {
        let mut entry = LoggedChange {
            commit: commit.id.to_string(),
            outcome: Outcome::Error,
            subject: String::from_utf8_lossy(&commit.message).lines().next().unwrap_or_default().to_owned(),
            date: jiff::Timestamp::from_second(commit.committed).unwrap_or_default(),
            reviewers: Vec::new(),
            signers: Vec::new(),
            exemption: None,
            exceptions: Vec::new(),
            findings: Vec::new(),
            errors: Vec::new(),
        };
        let failed = |error| Report { errors: vec![format!("{error:#}")], ..Report::default() };
        let report = finish(self.judge(commit, &mut entry).unwrap_or_else(failed));
        entry.exceptions.splice(..0, exceptions(&report));
        entry.texts().for_each(|text| *text = crate::secrets::redact(text).into_owned());
        let review =
            report.gates.iter().find(|gate| gate.name == Review::NAME && gate.status == Status::Skipped);
        let exemption = review.map(|gate| gate.reason.clone()).filter(|why| why != super::NOT_IN_POLICY);
        LoggedChange {
            outcome: report.outcome(),
            exemption,
            findings: report.findings,
            errors: report.errors,
            ..entry
        }
    }

    fn judge(&self, commit: &Commit, entry: &mut LoggedChange) -> Result<Report> {
        let (repo, parent) = (self.repo, commit.parents.first().copied());
        let baseline = Baseline {
            base: parent.map(|commit| Base { name: format!("{commit:.7}"), commit }),
            destination: Destination::Protected(String::new()),
            published: Vec::from_iter(parent),
            received: Vec::from_iter(parent),
            unproven: commit
                .parents
                .iter()
                .skip(1)
                .copied()
                .filter(|id| self.promotable.contains(id))
                .collect(),
        };
        let mut case = Case::on(repo, Subject::past(repo, commit.id)?, baseline, self.trial.clone())?;
        case.prove(repo, &self.shared)?;
        let (change, runner) = (case.change(repo, &self.shared)?, Shell::idle(repo));
        let evaluation = Evaluation::new(&change, &case.rules, &runner, &self.shared);
        let results = evaluation.run(|kind| kind != Kind::Command)?;
        entry.signers = evaluation.context().evidence.signers().unwrap_or_default();
        entry.add_approvals(&results);
        if let Some(mask) = case.rules.gate::<Secret>().map(|secret| secret.mask(&change)) {
            entry.texts().for_each(|text| *text = mask.apply(text).into_owned());
        }
        Ok(results.report("log"))
    }
}

impl LoggedChange {
    fn add_approvals(&mut self, results: &Results<'_>) {
        let (mut reviewers, mut carried) = (BTreeSet::new(), BTreeSet::new());
        for gate in &results.gates {
            let reliance = &gate.judgement.reliance;
            for used in reliance.uses.iter().filter(|used| used.standing.is_some()) {
                let verdict = reliance.documents().find(|document| document.path == used.approval.path);
                let verdict = verdict
                    .filter(|_| gate.registration.name == Review::NAME)
                    .and_then(|file| Verdict::read(file).ok());
                reviewers.extend(verdict.iter().flat_map(Verdict::reviewers));
                let why = match (used.standing, &used.approval.scope.work) {
                    (Some(Standing::Stacked), _) => "from the branch that this one was stacked on".to_owned(),
                    (Some(Standing::Continued), Some(work)) => format!("within {work}"),
                    _ => continue,
                };
                carried.insert((used.approval.path.clone(), format!("carried on {why}")));
            }
        }
        self.reviewers = reviewers.into_iter().collect();
        self.exceptions.extend(carried.into_iter().map(|(path, reason)| Exception {
            kind: "continued",
            reason,
            path: Some(path),
        }));
    }

    /// Users' text that is no part of a report.
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let reasons = self
            .exceptions
            .iter_mut()
            .flat_map(|exception| [&mut exception.reason].into_iter().chain(&mut exception.path));
        self.reviewers.iter_mut().chain([&mut self.subject]).chain(reasons)
    }
}

fn exceptions(report: &Report) -> Vec<Exception> {
    let reported = report.findings.iter().filter(|finding| !finding.blocks()).filter_map(|finding| {
        match finding.gate() {
            _ if finding.code == "policy/override" => Some(("override", finding.message.clone(), finding)),
            "weakening" => Some(("weakening", finding.message.clone(), finding)),
            _ => None,
        }
    });
    let waived = report.waived.iter().map(|finding| {
        (
            if finding.gate() == Secret::NAME { "waiver" } else { "weakening" },
            format!("{}: {}", finding.code, finding.fix),
            finding,
        )
    });
    reported
        .chain(waived)
        .map(|(kind, reason, finding)| Exception { kind, reason, path: finding.path.clone() })
        .collect()
}
