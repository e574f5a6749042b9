//! The one pipeline that every event goes through, and its only effects: running commands, and remembering.

mod evaluation;
mod log;
mod notices;
mod preflight;
mod proof;
mod queries;
mod recording;
mod results;
mod rules;
mod scan;
mod seal_file;
mod sealing;
mod streak;

use anyhow::Result;

pub use log::{LogRequest, LoggedChange, log};
pub use preflight::{Checks, Cleared, with_cleared};
pub use queries::{Overview, guard_settings, may_edit, standing_rules, status};
pub use recording::{Recording, is_current, record_review, rules_served, specification, with_staged};
pub use scan::{open_findings, scan, scan_disk, scan_input, waive};
pub use seal_file::ensure_key;
pub use sealing::{SealRequest, Sealed, seal, seal_as_it_stands};
pub use streak::escalate;

use crate::change::{Action, Destination, Stage, Subject, message};
use crate::event::{Event, Update, Via};
use crate::finding::{Finding, Outcome, Report};
use crate::gates::Kind;
use crate::gates::command::Coverage;
use crate::git::{Oid, Repo};
use crate::policy::Source;
use crate::secrets;
use crate::shared::Shared;
use evaluation::Evaluation;
use rules::Case;

pub const NOT_IN_POLICY: &str = "not in the policy";

/// Why an evaluation is run, which decides what it may do.
#[derive(Debug, Clone, Default)]
pub enum Occasion {
    /// A hook or CI: what passes goes through.
    #[default]
    Real,
    /// `check`: nothing is committed.
    Check(Coverage),
    /// `check --policy`: this policy judges, and nothing is remembered.
    Trial(Source, Coverage),
}

/// Judges an event. A failure to decide is part of the report, so that every format can carry it.
pub fn judge(repo: &Repo, event: &Event, occasion: &Occasion) -> Report {
    let action = match event {
        Event::Commit => "commit",
        Event::AutomaticMerge(_) => "merge",
        Event::Message { .. } => "message",
        Event::Push { .. } => "push",
    };
    let report = Report { action, ..Report::default() };
    let mut judge =
        Judge { repo, occasion, shared: Shared::default(), settled: Vec::new(), landed: Vec::new(), report };
    let index = |merged| Case::of_index(repo, merged, occasion.trial());
    match event {
        Event::Commit => judge.add(index(None)),
        Event::AutomaticMerge(others) => judge.add(index(Some(others))),
        Event::Message { text, edited } => {
            let subject = message::as_stored(repo, text, *edited)
                .and_then(|text| Subject::head(repo, Action::Message(text)));
            judge.add(subject.and_then(|subject| Case::of(repo, subject, occasion.trial())));
        }
        Event::Push { via, updates } => judge.push(via, updates),
    }
    finish(judge.report)
}

impl Occasion {
    fn trial(&self) -> Option<Source> {
        if let Self::Trial(source, _) = self { Some(source.clone()) } else { None }
    }
}

/// Judges each change of one event into one report.
struct Judge<'a> {
    repo: &'a Repo,
    occasion: &'a Occasion,
    shared: Shared,
    /// Recent tips whose commits need not be judged one by one again, each with the policy that judged them.
    settled: Vec<(String, Oid)>,
    /// The tips that this push puts on protected branches. A tag that goes with them is on shipped work.
    landed: Vec<Oid>,
    report: Report,
}

impl Judge<'_> {
    const MOST_SETTLED: usize = 32;

    /// Branches go first and then tags, each oldest first, so that little of history is walked twice.
    fn push(&mut self, via: &Via, updates: &[Update]) {
        let repo = self.repo;
        let mut subjects = Vec::from_iter(updates.iter().map(|update| Subject::pushed(repo, via, update)));
        repo.expect_questions_about(subjects.iter().flatten().filter_map(Subject::tip));
        subjects.sort_by_cached_key(|subject| {
            let subject = subject.as_ref().ok()?;
            let is_branch = subject.push.as_ref()?.target.as_ref()?.starts_with("refs/heads/");
            Some((!is_branch, repo.commit(subject.tip()?).ok().map(|commit| commit.committed)))
        });
        for subject in subjects {
            self.add(subject.and_then(|subject| Case::of(repo, subject, self.occasion.trial())));
        }
    }

    fn add(&mut self, case: Result<Case>) {
        let failure = case.and_then(|case| self.judge(case)).err();
        self.report.errors.extend(failure.map(|error| format!("{error:#}")));
    }

    fn judge(&mut self, mut case: Case) -> Result<()> {
        let (repo, policy) = (self.repo, case.rules.policy.source.text.clone());
        if matches!(case.baseline.destination, Destination::Tag(_)) {
            case.baseline.published.extend(&self.landed);
        }
        case.prove(repo, &self.shared)?;
        let mut change = case.change(repo, &self.shared)?;
        change.settled =
            self.settled.iter().filter(|(judge, _)| *judge == policy).map(|(_, tip)| *tip).collect();
        let coverage = match self.occasion {
            Occasion::Real => Coverage::Changed,
            Occasion::Check(coverage) | Occasion::Trial(_, coverage) => *coverage,
        };
        let runner = crate::checks::Shell::for_change(&change).covering(coverage);
        let evaluation = Evaluation::new(&change, &case.rules, &runner, &self.shared);
        let mut results = evaluation.run(|_| true)?;
        if case.has_unproven_commits
            && results
                .gates
                .iter()
                .any(|gate| gate.registration.kind == Kind::Evidence && gate.judgement.blocks())
        {
            results.notices.extend(proof::advice(&change));
        }
        results.add_to(&mut self.report);

        // An override belongs to its own ref, and other refs than branches and tags are only searched for secrets.
        let is_judged = results.notices.iter().all(|notice| notice.code != "policy/override")
            && !matches!(change.destination, Destination::Other(_));
        for tip in change.subject.tip().into_iter().filter(|_| is_judged && change.subject.push.is_some()) {
            // A tip that this one stands on hides nothing more, and would only lengthen each later walk.
            for commit in if self.settled.is_empty() { Vec::new() } else { change.new_commits()? } {
                let parents = repo.commit(commit)?.parents;
                self.settled.retain(|(judge, earlier)| *judge != policy || !parents.contains(earlier));
            }
            self.settled.push((policy.clone(), tip));
            if self.settled.len() > Self::MOST_SETTLED {
                self.settled.remove(Self::MOST_SETTLED / 2);
            }
            if matches!(change.destination, Destination::Protected(_))
                && evaluation.context().exempt_branch().is_none()
            {
                repo.learn_ancestry(tip)?;
                self.landed.push(tip);
            }
        }

        let goes_through = matches!(self.occasion, Occasion::Real) && self.report.outcome() == Outcome::Pass;
        let reliance = if goes_through { results.into_reliance() } else { results.into_reliance().unused() };
        let begins_stack = goes_through
            && change.stage == Stage::Commit
            && !evaluation.context().evidence.records_stack(&reliance.uses)?;
        if begins_stack
            && repo.commit_takes_additions()
            && let Some(path) = sealing::record_stack(repo, &case, &self.shared)?
        {
            let message = "This branch shares evidence with the one under it. A seal that says so is added to this commit.";
            self.report.findings.push(Finding::warning("policy/continued", message, "Nothing.").at(path));
        }
        if change.subject.is_local() && !matches!(self.occasion, Occasion::Trial(..)) {
            reliance.remember(&change)?;
        }
        Ok(())
    }
}

/// Drops repeats, as when two refs share a commit, and masks any secret that users' text has carried in.
pub fn finish(mut report: Report) -> Report {
    for findings in [&mut report.findings, &mut report.waived] {
        let mut seen = std::collections::HashSet::new();
        findings.retain(|finding: &Finding| seen.insert(finding.clone()));
    }
    report.texts_mut().for_each(|text| {
        if let std::borrow::Cow::Owned(masked) = secrets::redact(text) {
            *text = masked;
        }
    });
    report
}
