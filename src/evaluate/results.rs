//! What the gates made of one change, and its place in a report.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::approval::Reliance;
use crate::change::{Action, Change};
use crate::finding::{Basis, Finding, GateResult, Report, Severity, Status};
use crate::gates::{Judgement, Registration};

pub struct GateOutcome {
    pub registration: &'static Registration,
    pub judgement: Judgement,
}

pub struct Results<'a> {
    pub change: &'a Change<'a>,
    pub gates: Vec<GateOutcome>,
    /// What the pipeline itself reports: overrides and approvals that are carried on.
    pub notices: Vec<Finding>,
}

impl GateOutcome {
    pub fn new(registration: &'static Registration, judged: Result<Judgement>) -> Self {
        let undecided = |error| Judgement { error: Some(format!("{error:#}")), ..Judgement::default() };
        Self { registration, judgement: judged.unwrap_or_else(undecided) }
    }

    pub fn demote(&mut self) {
        self.judgement.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }

    fn result(&self) -> GateResult {
        let Judgement { findings, reason, skipped, error, .. } = &self.judgement;
        let first_line = |finding: &Finding| finding.message.lines().next().unwrap_or_default().to_owned();
        let (status, reason) = match (findings.iter().find(|finding| finding.blocks()), findings.first()) {
            (Some(error), _) => (Status::Failed, first_line(error)),
            _ if error.is_some() => (Status::Failed, "could not be checked".to_owned()),
            _ if *skipped => (Status::Skipped, reason.clone()),
            (None, Some(warning)) => (Status::Passed, format!("with a warning: {}", first_line(warning))),
            (None, None) => (Status::Passed, reason.clone()),
        };
        GateResult { name: self.registration.name, status, reason }
    }
}

impl Results<'_> {
    pub fn passes(&self) -> bool {
        self.gates.iter().all(|gate| gate.judgement.error.is_none() && !gate.judgement.blocks())
    }

    /// Of several refs, each gate shows its worst result.
    pub fn add_to(&self, report: &mut Report) {
        let mut evidence = BTreeSet::new();
        for gate in &self.gates {
            let result = gate.result();
            match report.gates.iter_mut().find(|known| known.name == result.name) {
                Some(known) if known.status < result.status => *known = result,
                Some(_) => {}
                None => report.gates.push(result),
            }
            report.findings.extend(gate.judgement.findings.iter().cloned());
            report.waived.extend(gate.judgement.waived.iter().cloned());
            report.errors.extend(gate.judgement.error.clone().filter(|error| !report.errors.contains(error)));
            let places = ["tracked", "sealed", "on disk", "sealed"];
            let read = gate.judgement.reliance.documents();
            evidence.extend(
                read.map(|document| format!("{} ({})", document.path, places[document.place as usize])),
            );
        }
        report.findings.extend(self.notices.iter().cloned());
        let Change { subject, destination, base, policy, .. } = self.change;
        report.judged.push(Basis {
            subject: match subject.action {
                Action::Commit => "index".to_owned(),
                Action::Message(_) => "message".to_owned(),
                Action::Push => destination.name().to_owned(),
            },
            base: base.as_ref().map(|base| format!("{} ({:.7})", base.name, base.commit)),
            policy: policy.source.label.clone(),
            evidence: evidence.into_iter().collect(),
        });
    }

    pub fn report(&self, action: &'static str) -> Report {
        let mut report = Report { action, ..Report::default() };
        self.add_to(&mut report);
        report
    }

    /// All that the gates relied on.
    pub fn into_reliance(self) -> Reliance {
        let mut all = Reliance::default();
        self.gates.into_iter().for_each(|gate| all.absorb(gate.judgement.reliance));
        all
    }
}
