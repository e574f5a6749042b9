//! Running the gates on one change.

use std::cell::OnceCell;

use anyhow::Result;

use super::results::{GateOutcome, Results};
use super::{NOT_IN_POLICY, notices, proof};
use crate::approval::{Evidence, Reads, Reliance, View};
use crate::change::{Action, Change, Destination, Stage, cached};
use crate::document::{Corrupt, Data, Place};
use crate::finding::Finding;
use crate::gates::command::Runner;
use crate::gates::secret::Secret;
use crate::gates::work::KnownFolders;
use crate::gates::{Configured, Context, Judgement, Kind, Rules};
use crate::policy::{Enforcement, Storage};
use crate::registry::REGISTRY;
use crate::shared::Shared;
use crate::text;

pub struct Evaluation<'a> {
    pub change: &'a Change<'a>,
    pub rules: &'a Rules,
    runner: &'a dyn Runner,
    shared: &'a Shared,
    pub view: View,
    /// Judge as if the change had code, whatever is staged.
    pub is_rehearsal: bool,
    pub is_continuing: bool,
    reads: Reads,
    known_folders: KnownFolders,
    is_closed: Box<dyn Fn(&Data) -> bool + 'a>,
    passed_before: OnceCell<Option<&'static str>>,
}

impl<'a> Evaluation<'a> {
    pub fn new(change: &'a Change<'a>, rules: &'a Rules, runner: &'a dyn Runner, shared: &'a Shared) -> Self {
        Self {
            change,
            rules,
            runner,
            shared,
            view: if change.subject.is_local() { View::Clone } else { View::Commits },
            is_rehearsal: false,
            is_continuing: false,
            reads: Reads::default(),
            known_folders: KnownFolders::default(),
            is_closed: Box::new(|state| rules.progress(state).is_closed),
            passed_before: OnceCell::new(),
        }
    }

    /// What a gate sees.
    pub fn context(&self) -> Context<'_> {
        let Self { change, rules, runner, shared, view, is_rehearsal, is_continuing, .. } = *self;
        let evidence =
            Evidence { change, reads: &self.reads, shared, view, is_continuing, is_closed: &*self.is_closed };
        Context { change, rules, evidence, known_folders: &self.known_folders, runner, shared, is_rehearsal }
    }

    /// Runs every gate that is `wanted`. One that cannot decide does not hide what the others find.
    pub fn run(&self, wanted: impl Fn(Kind) -> bool) -> Result<Results<'a>> {
        let mut gates = Vec::new();
        for registration in REGISTRY.iter().filter(|registration| wanted(registration.kind)) {
            let configured = self.rules.gates.iter().find(|gate| gate.registration.name == registration.name);
            let judged = match (configured, self.why_not_applicable(registration.kind)) {
                (None, _) => Ok(Judgement::skipped(NOT_IN_POLICY)),
                (Some(gate), _) if gate.enforcement == Enforcement::Off => {
                    Ok(Judgement::skipped("turned off by the policy"))
                }
                (_, Some(why)) => Ok(Judgement::skipped(why)),
                (Some(gate), None) => self.judge(gate),
            };
            let mut outcome = GateOutcome::new(registration, judged);
            if configured.is_some_and(|gate| gate.enforcement == Enforcement::Warn) {
                outcome.demote();
            }
            gates.push(outcome);
        }
        let mut results = Results { change: self.change, gates, notices: Vec::new() };
        if self.why_not_applicable(Kind::Evidence).is_none() {
            // The gates have reported a corrupt seal already.
            let noticed = notices::apply_override(&self.context(), &mut results)
                .and_then(|()| notices::report_carried(&self.context(), &mut results));
            noticed.or_else(|error| error.downcast::<Corrupt>().map(drop))?;
        }
        if let Some(secret) = self.rules.gate::<Secret>() {
            let found = results.gates.iter_mut().flat_map(|gate| &mut gate.judgement.findings);
            secret.mask_own_kinds(self.change, found.chain(&mut results.notices));
        }
        Ok(results)
    }

    fn why_not_applicable(&self, kind: Kind) -> Option<&'static str> {
        let subject = &self.change.subject;
        let has_no_code = matches!(self.change.destination, Destination::Other(_))
            || (subject.push.is_some() && subject.tips.is_empty());
        match kind {
            Kind::Secret => None,
            _ if has_no_code => Some("only secrets are looked for in this kind of ref"),
            Kind::Message => None,
            _ => matches!(subject.action, Action::Message(_)).then_some("judged with the commit's content"),
        }
    }

    fn judge(&self, gate: &Configured) -> Result<Judgement> {
        let mut judgement = self.check(gate, &self.context())?;
        // A push must hold for someone who has only its commits. Where a pass rests on more, CI's question is put too.
        let must_travel = self.view == View::Clone
            && self.change.stage != Stage::Commit
            && self.rules.policy.settings.evidence == Storage::Sealed;
        if must_travel && judgement.reliance.rests_on_clone && !judgement.blocks() {
            let mut cx = Context { known_folders: &KnownFolders::default(), ..self.context() };
            cx.evidence.view = View::Commits;
            let in_ci = self.check(gate, &cx)?;
            if in_ci.blocks() || judgement.reliance.supersedes(&in_ci.reliance) {
                judgement.findings.push(unsealed(gate.registration.name, &judgement.reliance));
            }
        }
        Ok(judgement)
    }

    fn check(&self, gate: &Configured, cx: &Context<'_>) -> Result<Judgement> {
        let as_finding = |corrupt: Corrupt| Judgement::of(vec![corrupt.finding(gate.registration.name)], "");
        let mut judgement = gate.check(cx).or_else(|error| error.downcast().map(as_finding))?;
        let owed = std::mem::take(&mut judgement.owed);
        // Looking for the same code in history is slow, so it is left until evidence is found lacking.
        match if owed.iter().any(Finding::blocks) { self.passed_before()? } else { None } {
            Some(why) => Ok(Judgement {
                skipped: judgement.findings.is_empty(),
                ..Judgement::of(judgement.findings, why)
            }),
            None => {
                judgement.findings.extend(owed.into_iter().map(with_a_command));
                Ok(judgement)
            }
        }
    }

    fn passed_before(&self) -> Result<Option<&'static str>> {
        let search = || {
            let change = self.change;
            let named = [&change.published[..], &change.unproven].concat();
            match if change.brings_code()? { change.passed_before(&named, self.shared)? } else { None } {
                Some(_) if !change.unproven.is_empty() => {
                    let proven = proof::proven(change, self.rules, self.shared, &change.unproven)?;
                    change.passed_before(&[&change.published[..], &proven].concat(), self.shared)
                }
                found => Ok(found),
            }
        };
        cached(&self.passed_before, search).copied()
    }
}

/// Where only the workflow can supply the evidence, the command to name is the one that shows what is expected.
fn with_a_command(finding: Finding) -> Finding {
    if finding.fix.contains('`') {
        return finding;
    }
    Finding {
        fix: format!("{} Run `xp-hooks explain {}` to see what is expected.", finding.fix, finding.code),
        ..finding
    }
}

fn unsealed(gate: &str, reliance: &Reliance) -> Finding {
    let on_disk =
        Vec::from_iter(reliance.documents().filter(|file| file.place == Place::Disk).map(|file| &file.path));
    let message = match on_disk[..] {
        [] => "The approval holds, but its commits do not show that, so CI would refuse it.".to_owned(),
        _ => format!("This evidence is only on disk, where CI cannot see it: {}.", text::list(&on_disk)),
    };
    let fix = "Run `xp-hooks seal`, commit the record that it stages, and push again.";
    Finding {
        path: on_disk.first().copied().cloned(),
        ..Finding::error(format!("{gate}/unsealed"), message, fix)
    }
}
