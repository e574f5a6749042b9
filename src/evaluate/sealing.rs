//! `seal`: validates the evidence, and stages a record of it that CI can judge.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};

use super::finish;
use super::rules::Case;
use super::run::{Results, Run};
use crate::change::{Change, Patch, Stage};
use crate::checks::Shell;
use crate::evidence::seal::{self, Record};
use crate::evidence::{Evidence, Seal, View, signature};
use crate::files;
use crate::finding::{Finding, Outcome, Report};
use crate::gates::{Kind, Rules};
use crate::git::{Repo, Staging};
use crate::policy::Purpose;

#[derive(Debug, Default)]
pub struct SealRequest {
    pub continuing: bool,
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

/// The report's warnings are what a push will still need.
pub fn seal(repo: &Repo, request: &SealRequest) -> Result<(Sealed, Report)> {
    let case = Case::of_index(repo, Staging::start(), None, None)?;
    let (change, as_push, rules) =
        (case.change(repo, Stage::Commit)?, case.change(repo, Stage::Push)?, &case.rules);
    let mut report = Report { action: "seal", ..Report::default() };
    let mut record = Record { override_reason: request.override_reason.clone(), ..Record::new() };

    let runner = Shell::idle(repo);
    let run = Run::new(&change, rules, &runner);
    let evidence = run.evidence(View::Committed);
    // A signature on an overridden change is for the override.
    if let Some(last) =
        evidence.own_seals()?.last().filter(|_| request.key.is_some() && record.override_reason.is_none())
        && evidence.covers(&last.record, Purpose::Override)?
    {
        record.override_reason.clone_from(&last.record.override_reason);
    }
    if record.override_reason.is_none() {
        let sealer = Sealer { change: &change, as_push: &as_push, rules, request };
        (record, report) = sealer.gather(true)?;
        if report.outcome() == Outcome::Blocked && !change.has_code()? {
            // With no code there is no approval to ask for, but there may be other evidence, or a signature, to record.
            let (plain, its_report) = sealer.gather(false)?;
            if request.key.is_some() || !plain.artifacts.is_empty() {
                (record, report) = (plain, its_report);
            }
        }
    } else if !rules.policy.settings.allow_override {
        let message = format!("{} does not allow overrides.", rules.policy.source.label);
        report.findings.push(Finding::error(
            "policy/override",
            message,
            "Supply the evidence that `xp-hooks status` asks for.",
        ));
    }
    if report.outcome() != Outcome::Pass {
        return Ok((Sealed::Refused, finish(report)));
    }
    if request.key.is_some() || record.override_reason.is_some() {
        record.change = Some(Patch::record(
            repo,
            change.deltas()?.iter().filter(|delta| evidence.concerns(Purpose::Override, &delta.path)),
        )?);
    }
    Ok((write(&change, &evidence, record, request.key.as_deref())?, finish(report)))
}

struct Sealer<'a> {
    change: &'a Change<'a>,
    as_push: &'a Change<'a>,
    rules: &'a Rules,
    request: &'a SealRequest,
}

impl Sealer<'_> {
    /// What a commit needs must hold. What only a push needs is recorded as it is, and reported if it falls short.
    fn gather(&self, for_code: bool) -> Result<(Record, Report)> {
        let runner = Shell::idle(self.change.repo);
        let judge = |change, view| {
            let mut run = Run::new(change, self.rules, &runner);
            (run.rehearsal, run.continuing, run.view) = (for_code, self.request.continuing, view);
            run.all_gates(|kind| kind == Kind::Evidence)
        };
        let report_of = |results: &Results<'_>| {
            let mut report = Report { action: "seal", ..Report::default() };
            results.add_to(&mut report);
            report
        };
        let (mut record, for_commit) = (Record::new(), judge(self.change, None)?);
        if report_of(&for_commit).outcome() != Outcome::Pass {
            return Ok((record, report_of(&for_commit)));
        }
        let disk_is_other_work = for_commit.gates.iter().any(|gate| gate.view == View::SealFirst);
        let mut for_push =
            judge(self.as_push, Some(if disk_is_other_work { View::SealFirst } else { View::DiskFirst }))?;
        for gate in &mut for_push.gates {
            gate.judgement
                .findings
                .retain(|finding| self.request.key.is_none() || finding.code != "review/unsigned");
            if !gate.judgement.findings.iter().any(|finding| finding.code.ends_with("/corrupt")) {
                gate.demote();
            }
        }

        let folders = [self.change.repo.workdir().map(Path::to_owned), std::env::home_dir()];
        let folders: Vec<String> =
            folders.iter().flatten().map(|folder| folder.to_string_lossy().into_owned()).collect();
        for results in for_code.then_some(&for_commit).into_iter().chain([&for_push]) {
            results.gates.iter().for_each(|gate| gate.trail.seal_into(&mut record, &folders));
            results.remember(false)?;
        }
        Ok((record, report_of(&for_push)))
    }
}

fn write(
    change: &Change<'_>,
    evidence: &Evidence<'_>,
    mut record: Record,
    key: Option<&Path>,
) -> Result<Sealed> {
    let (repo, workdir, earlier) = (change.repo, change.repo.require_workdir()?, evidence.own_seals()?);
    if record == Record::new() {
        return Ok(Sealed::Nothing);
    }
    let says_the_same =
        |last: &&Seal| Record { sealed_at: record.sealed_at, ..last.record.clone() } == record;
    if let Some(last) = earlier.last().filter(says_the_same).filter(|_| key.is_none()) {
        return Ok(Sealed::Unchanged(last.path.clone()));
    }
    // Names order seals, so a slow clock must not put this one before another.
    let latest = repo.names(change.files(), seal::FOLDER)?.iter().rev().find_map(|name| seal::stamp(name));
    let now = Timestamp::from_millisecond(Timestamp::now().as_millisecond())?;
    record.sealed_at = latest.map_or(now, |latest| now.max(latest + SignedDuration::from_millis(1)));
    record.signature = key.map(|key| sign(&record.signed_bytes()?, key)).transpose()?;

    let path = record.path()?;
    files::write(&workdir.join(&path), serde_json::to_string_pretty(&record)? + "\n")?;
    repo.stage_as_on_disk(&[workdir.join(&path)])
        .inspect_err(|_| _ = std::fs::remove_file(workdir.join(&path)))?;
    let mut parents = Vec::new();
    for tip in &change.subject.tips {
        parents.push(repo.snapshot(*tip)?);
    }
    // A plain seal that was never committed is replaced, in case it holds something that should not be.
    let is_plain = |old: &&Seal| {
        old.record.signature.is_none()
            && old.record.override_reason.is_none()
            && record.override_reason.is_none()
    };
    for old in earlier.iter().filter(is_plain) {
        if parents.iter().all(|files| repo.entry(files, &old.path).is_ok_and(|entry| entry.is_none())) {
            if workdir.join(&old.path).exists() {
                std::fs::remove_file(workdir.join(&old.path))
                    .with_context(|| format!("cannot replace {}", old.path))?;
            }
            repo.stage_as_on_disk(&[workdir.join(&old.path)])?;
        }
    }
    Ok(Sealed::Staged(path))
}

/// `ssh-keygen` knows every way of holding a key: files, passphrases, agents and security keys.
fn sign(message: &[u8], key: &Path) -> Result<String> {
    ensure!(
        key.is_file(),
        "{} is not a key file; give a private key, or the .pub file of a key in your agent",
        key.display()
    );
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(message)?;
    let mut command = Command::new("ssh-keygen");
    command
        .args(["-q", "-Y", "sign", "-n", signature::NAMESPACE, "-f"])
        .arg(key)
        .stdin(file.reopen()?)
        .stderr(Stdio::inherit());
    let output = command.output().context("cannot run ssh-keygen; install OpenSSH 8.1 or later")?;
    ensure!(output.status.success(), "ssh-keygen could not sign with {}", key.display());
    Ok(String::from_utf8(output.stdout)?)
}
