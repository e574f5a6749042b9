//! `seal`: validates the evidence, and stages a record of it that CI can judge.

use std::path::PathBuf;

use anyhow::Result;

use super::evaluation::Evaluation;
use super::rules::Case;
use super::{finish, seal_file};
use crate::approval::seal::Seal;
use crate::approval::{Reliance, View};
use crate::change::{Change, Stage};
use crate::checks::Shell;
use crate::finding::{Finding, Outcome, Report};
use crate::gates::{Kind, Rules};
use crate::git::Repo;
use crate::policy::{Purpose, Storage};
use crate::shared::Shared;

#[derive(Debug, Default)]
pub struct SealRequest {
    pub is_continuing: bool,
    pub override_reason: Option<String>,
    /// A private key, or the public half of one that an agent holds.
    pub key: Option<PathBuf>,
}

pub enum Sealed {
    Refused,
    Nothing,
    Unchanged(String),
    Staged(String),
}

/// The staged change, as it would be committed and as it would then ship.
pub(super) struct Sealer<'a> {
    at_commit: Change<'a>,
    at_ship: Change<'a>,
    rules: &'a Rules,
    runner: Shell<'a>,
    shared: &'a Shared,
    view: View,
    is_continuing: bool,
}

/// The report's warnings are what shipping will still need.
pub fn seal(repo: &Repo, request: &SealRequest) -> Result<(Sealed, Report)> {
    let (case, shared) = (Case::of_index(repo, None, None)?, Shared::default());
    let sealer =
        Sealer { is_continuing: request.is_continuing, ..Sealer::new(repo, &case, &shared, View::Disk)? };
    let evaluation = sealer.evaluation(&sealer.at_commit);
    let evidence = evaluation.context().evidence;
    let mut override_reason = request.override_reason.clone();
    // A signature on an overridden change is for the override.
    if let Some(last) =
        evidence.own_seals()?.last().filter(|_| request.key.is_some() && override_reason.is_none())
        && evidence.covers(last, Purpose::Override)?
    {
        override_reason.clone_from(&last.override_reason);
    }

    let (mut seal, mut report) = match override_reason {
        None => sealer.gather(request)?,
        Some(_) => {
            (Seal { override_reason, ..Seal::default() }, Report { action: "seal", ..Report::default() })
        }
    };
    if seal.override_reason.is_some() && !case.rules.policy.settings.allow_override {
        let message = format!("{} does not allow overrides.", case.rules.policy.source.label);
        report.findings.push(Finding::error(
            "policy/override",
            message,
            "Supply the evidence that `xp-hooks status` asks for.",
        ));
    }
    if report.outcome() != Outcome::Pass {
        return Ok((Sealed::Refused, finish(report)));
    }
    if request.key.is_some() || seal.override_reason.is_some() {
        seal.change = Some(evidence.whole_change()?);
    }
    Ok((seal_file::stage(&evidence, seal, request.key.as_deref())?, finish(report)))
}

/// Seals whatever ignored evidence the gates rely on, if there is any, however much is still missing.
pub fn seal_as_it_stands(repo: &Repo) -> Result<Sealed> {
    let (case, shared) = (Case::of_index(repo, None, None)?, Shared::default());
    let sealer = Sealer::new(repo, &case, &shared, View::Disk)?;
    let mut reliance = sealer.rehearse(&sealer.at_commit)?;
    reliance.absorb(sealer.rehearse(&sealer.at_ship)?);
    reliance.remember(&sealer.at_ship)?;
    let seal = reliance.seal(&sealer.at_ship);
    if (seal.documents.is_empty() && seal.stacked.is_none())
        || case.rules.policy.settings.evidence == Storage::Local
    {
        return Ok(Sealed::Nothing);
    }
    seal_file::stage(&sealer.evaluation(&sealer.at_commit).context().evidence, seal, None)
}

/// Adds a seal to the commit being made, which says what its branch shares with the one under it.
/// Nothing else of a stack outlasts a squash, so without it main would turn red once both had merged.
pub(super) fn record_stack(repo: &Repo, case: &Case, shared: &Shared) -> Result<Option<String>> {
    let sealer = Sealer::new(repo, case, shared, View::Sealed)?;
    let mut reliance = sealer.rehearse(&sealer.at_commit)?;
    reliance.absorb(sealer.rehearse(&sealer.at_ship)?);
    reliance.uses.iter_mut().for_each(|used| used.is_stacked &= used.approval.scope.code.is_none());
    let evaluation = sealer.evaluation(&sealer.at_commit);
    let evidence = evaluation.context().evidence;
    if evidence.records_stack(&reliance.uses)? {
        return Ok(None);
    }
    Ok(match seal_file::stage(&evidence, reliance.seal(&sealer.at_ship), None)? {
        Sealed::Staged(path) => Some(path),
        _ => None,
    })
}

impl<'a> Sealer<'a> {
    fn new(repo: &'a Repo, case: &'a Case, shared: &'a Shared, view: View) -> Result<Self> {
        let (at_commit, at_ship) =
            (case.change(repo, shared)?, case.rehearsal_of(Stage::Ship, repo, shared)?);
        Ok(Self {
            at_commit,
            at_ship,
            rules: &case.rules,
            runner: Shell::idle(repo),
            shared,
            view,
            is_continuing: false,
        })
    }

    fn evaluation<'e>(&'e self, change: &'e Change<'e>) -> Evaluation<'e> {
        let mut evaluation = Evaluation::new(change, self.rules, &self.runner, self.shared);
        (evaluation.view, evaluation.is_continuing, evaluation.is_rehearsal) =
            (self.view, self.is_continuing, true);
        evaluation
    }

    fn rehearse(&self, change: &Change<'_>) -> Result<Reliance> {
        let evaluation = self.evaluation(change);
        let results = evaluation.run(|kind| kind == Kind::Evidence)?;
        let errors = results.report("seal").errors;
        anyhow::ensure!(errors.is_empty(), "{}", errors.join("; "));
        Ok(results.into_reliance())
    }

    /// What a commit needs must hold. What only shipping needs is recorded as it is, and reported if it falls short.
    fn gather(&self, request: &SealRequest) -> Result<(Seal, Report)> {
        let (mut for_commit, mut for_ship) =
            (self.evaluation(&self.at_commit), self.evaluation(&self.at_ship));
        let is_evidence = |kind| kind == Kind::Evidence;
        let mut committed = for_commit.run(is_evidence)?;
        let refusal = Some(committed.report("seal")).filter(|report| report.outcome() != Outcome::Pass);
        if let Some(refusal) = &refusal {
            // With no code there is no approval to ask for, but there may be other evidence, or a signature, to record.
            (for_commit.is_rehearsal, for_ship.is_rehearsal) = (false, false);
            committed = for_commit.run(is_evidence)?;
            if self.at_commit.has_code()? || !committed.passes() {
                return Ok((Seal::default(), refusal.clone()));
            }
        }
        let mut shipped = for_ship.run(is_evidence)?;
        for gate in &mut shipped.gates {
            gate.judgement
                .findings
                .retain(|finding| request.key.is_none() || finding.code != "review/unsigned");
            if !gate.judgement.findings.iter().any(|finding| finding.code.ends_with("/corrupt")) {
                gate.demote();
            }
        }
        let (report, mut reliance) = (shipped.report("seal"), shipped.into_reliance());
        if refusal.is_none() {
            reliance.absorb(committed.into_reliance());
        }
        reliance.remember(&self.at_ship)?;
        let seal = reliance.seal(&self.at_ship);
        Ok(match refusal {
            Some(refusal) if request.key.is_none() && seal.documents.is_empty() => (seal, refusal),
            _ => (seal, report),
        })
    }
}
