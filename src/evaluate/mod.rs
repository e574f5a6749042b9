//! The one pipeline that every event goes through, and its only effects: running commands, and remembering.

mod queries;
mod rules;
mod run;
mod scan;
mod sealing;
mod streak;

use anyhow::Result;

pub use queries::{Standing, guard_settings, may_edit, standing_rules, status};
pub use scan::{open_findings, scan, scan_disk, scan_input, waive};
pub use sealing::{SealRequest, Sealed, seal};
pub use streak::escalate;

use crate::change::{Base, Destination, Stage, Subject, message};
use crate::event::Event;
use crate::finding::{Finding, Outcome, Report};
use crate::gates::command::Coverage;
use crate::git::{Oid, Repo, Staging};
use crate::policy::Source;
use crate::secrets;
use rules::Case;
use run::Run;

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
pub fn judge(repo: &Repo, event: &Event, staging: Option<Staging>, occasion: &Occasion) -> Report {
    let action = match event {
        Event::Commit => "commit",
        Event::AutomaticMerge(_) => "merge",
        Event::Message { .. } => "message",
        Event::Push { .. } => "push",
    };
    let mut report = Report { action, ..Report::default() };
    let trial = || if let Occasion::Trial(source, _) = occasion { Some(source.clone()) } else { None };
    let mut clean = CleanRefs::default();
    let mut judge = |case: Result<Case>| {
        let judged = case.and_then(|mut case| {
            clean.hide_from(&mut case);
            let reported = report.findings.len() + report.waived.len();
            judge_case(repo, &case, occasion, &mut report)?;
            if report.findings.len() + report.waived.len() == reported {
                clean.add(&case);
            }
            Ok(())
        });
        report.errors.extend(judged.err().map(|error| format!("{error:#}")));
    };
    let index = |merged| Case::of_index(repo, staging.unwrap_or_else(Staging::start), merged, trial());
    let case = |subject: Result<Subject>| Case::of(repo, subject?, trial());
    match event {
        Event::Commit => judge(index(None)),
        Event::AutomaticMerge(others) => judge(index(Some(others))),
        Event::Message { text, edited } => {
            judge(case(
                message::as_stored(repo, text, *edited)
                    .and_then(|stored| Subject::head(repo, Stage::Message(stored))),
            ));
        }
        Event::Push { via, updates } => {
            for update in updates {
                judge(case(Subject::pushed(repo, via, update)));
            }
        }
    }
    finish(report)
}

/// The refs of a push in which nothing was found or waived. Their commits are not read again for another ref
/// with the same base and policy; a waiver, though, belongs to the ref that holds it.
#[derive(Default)]
struct CleanRefs(Vec<(Option<Base>, String, Oid)>);

impl CleanRefs {
    const MOST_KEPT: usize = 32;

    fn hide_from(&self, case: &mut Case) {
        let alike = self.0.iter().filter(|(base, policy, _)| {
            *base == case.footing.base && *policy == case.rules.policy.source.text
        });
        case.footing.received.extend(alike.map(|(.., tip)| *tip));
    }

    fn add(&mut self, case: &Case) {
        let tip = case.subject.tip().filter(|_| !matches!(case.footing.destination, Destination::Other(_)));
        self.0.extend(tip.map(|tip| (case.footing.base.clone(), case.rules.policy.source.text.clone(), tip)));
        if self.0.len() > Self::MOST_KEPT {
            self.0.remove(Self::MOST_KEPT / 2);
        }
    }
}

fn judge_case(repo: &Repo, case: &Case, occasion: &Occasion, report: &mut Report) -> Result<()> {
    let (change, rules) = (case.change(repo, case.subject.stage.clone())?, &case.rules);
    let coverage = match occasion {
        Occasion::Real => Coverage::Changed,
        Occasion::Check(coverage) | Occasion::Trial(_, coverage) => *coverage,
    };
    let runner = crate::checks::Shell::for_change(&change).covering(coverage);
    let outcome = Run::new(&change, rules, &runner).all_gates(|_| true)?;
    outcome.add_to(report);
    match occasion {
        Occasion::Trial(..) => Ok(()),
        Occasion::Check(_) => outcome.remember(false),
        Occasion::Real => outcome.remember(report.outcome() == Outcome::Pass),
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
