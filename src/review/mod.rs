//! Producing evidence: a panel's review, a person's vote, and feedback. Hooks and CI use none of this.
//!
//! A `docket` gathers what is to be judged. The `panel` puts a `prompt` to each reviewer, which is a `process` in a
//! `copy` of the project, and reads its `answer`, for as many `rounds` as it takes. `filing` stages the `record`.

mod answer;
mod copy;
mod diff;
mod docket;
mod filing;
mod memory;
mod panel;
mod process;
mod profile;
mod prompt;
mod record;
mod rounds;
mod view;

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};

pub use answer::{Issue, Vote};
pub use record::{Record, ReviewKind};

use crate::evaluate::{self, Checks, Cleared};
use crate::gates::Context;
use crate::gates::secret::Secret;
use crate::git::{Interest, Repo};
use crate::policy::{AgentProgram, FILE, Origin, Reviewer};
use crate::{secrets, text};
use copy::Trust;
use docket::Docket;
use panel::Panel;
use record::Request;
use view::Exhibit;

pub struct Options<'a> {
    pub mode: ReviewKind,
    /// The panel, where the policy lists none.
    pub agents: &'a [AgentProgram],
    /// The protected branch to measure the change from, where that is not the nearest.
    pub base: Option<&'a str>,
    pub reply: Option<&'a str>,
    pub key: Option<&'a Path>,
    /// Told what is happening.
    pub tell: &'a dyn Fn(&str),
}

pub struct Conclusion {
    pub record: Record,
    /// Whether it was given before, so that nobody was asked.
    pub is_repeated: bool,
    pub calls_for_a_person: bool,
    pub notes: Vec<String>,
}

/// What a person is asked to approve.
pub struct Proposal<'a> {
    pub specification: &'a str,
    pub change: &'a str,
    pub weakenings: Vec<String>,
    pub open_issues: &'a [Issue],
    pub person: &'a str,
}

pub fn review(repo: &Repo, options: &Options<'_>) -> Result<Cleared<Conclusion>> {
    ensure_may_vote(options.key)?;
    ensure!(
        !repo.awaits_install()?,
        "reviewers do not run in a clone until `xp-hooks install` has been run in it"
    );
    ensure!(options.reply.is_none_or(|reply| !reply.trim().is_empty()), "--reply must say something");
    let (trust, checks) = match options.key {
        None => (Trust::ThisClone, Checks::Run),
        Some(_) => {
            (options.tell)(
                "with --sign, the checks are left to CI: they would run the change's code beside the key",
            );
            (Trust::Nothing, Checks::Skip)
        }
    };
    let cleared = evaluate::with_cleared(repo, options.base, checks, |cx| {
        with_docket(cx, options.mode, trust, |docket| conclude(docket, trust, options))
    })?;
    if matches!(&cleared, Cleared::Passed(conclusion) if conclusion.record.approves()) {
        evaluate::seal_as_it_stands(repo)?;
    }
    Ok(cleared)
}

/// Records the vote if `confirm` says yes. Gives `None` if it does not.
pub fn approve(
    repo: &Repo,
    mode: ReviewKind,
    base: Option<&str>,
    key: Option<&Path>,
    confirm: impl FnOnce(&Proposal<'_>) -> Result<bool>,
) -> Result<Cleared<Option<Conclusion>>> {
    ensure_may_vote(key)?;
    let person = std::env::var("GIT_AUTHOR_EMAIL").ok().or(repo.setting("user.email")?);
    let person = person.context("a vote needs a name; run `git config user.email ADDRESS`")?;
    let vote = |docket: Docket<'_>| {
        let last = docket.history.0.last().cloned().or_else(|| docket.remembered());
        let proposal = Proposal {
            specification: &docket.dossier.specification,
            change: &docket.dossier.change,
            weakenings: docket.weakenings()?,
            open_issues: last.as_ref().map_or(&[], |last| &last.issues),
            person: &person,
        };
        if !confirm(&proposal)? {
            return Ok(None);
        }
        let record = Record::of_person(mode, docket.content.clone(), &docket.levels[0].level, &person);
        let notes = filing::file_record(&docket, &record, key)?;
        docket.remember(&record)?;
        Ok(Some(Conclusion { record, is_repeated: false, calls_for_a_person: false, notes }))
    };
    let cleared =
        evaluate::with_cleared(repo, base, Checks::Skip, |cx| with_docket(cx, mode, Trust::ThisClone, vote))?;
    if matches!(cleared, Cleared::Passed(Some(_))) {
        evaluate::seal_as_it_stands(repo)?;
    }
    Ok(cleared)
}

/// Returns the log's path.
pub fn feedback(repo: &Repo, entry: &str) -> Result<String> {
    ensure!(!entry.trim().is_empty(), "the feedback must say something");
    let log = evaluate::with_staged(repo, |cx| {
        ensure!(scanner(cx)?.redact(entry) == entry, "that text holds a secret; say it without");
        filing::add_feedback(cx, entry)
    })?;
    evaluate::seal_as_it_stands(repo).map(|_| log)
}

/// Fails before anyone's time is spent.
fn ensure_may_vote(key: Option<&Path>) -> Result<()> {
    ensure!(
        std::env::var_os(process::REVIEWING).is_none(),
        "a reviewer gives its vote by printing its answer"
    );
    key.map_or(Ok(()), evaluate::ensure_key)
}

fn scanner(cx: &Context<'_>) -> Result<secrets::Scanner> {
    let origin = &cx.change.policy.source.origin;
    cx.rules.gate::<Secret>().unwrap_or(&Secret::default()).scanner(cx.change.repo, origin)
}

fn with_docket<T>(
    cx: &Context<'_>,
    mode: ReviewKind,
    trust: Trust,
    act: impl FnOnce(Docket<'_>) -> Result<T>,
) -> Result<T> {
    let scanner = scanner(cx)?;
    act(Docket::open(cx, mode, trust, &|text| scanner.redact(text).into_owned())?)
}

fn conclude(mut docket: Docket<'_>, trust: Trust, options: &Options<'_>) -> Result<Conclusion> {
    let reply = options.reply.map(|reply| (docket.mask)(reply.trim()));
    let request = Request { content: &docket.content.id, reply: reply.as_deref(), levels: &docket.levels };
    let remembered = docket.remembered();
    let precedent = docket.history.precedent(remembered.as_ref(), &request).cloned();
    let is_repeated = precedent.is_some();
    let record = match precedent {
        Some(record) => record,
        None => {
            let last = remembered.as_ref().or(docket.history.0.last());
            docket.dossier.earlier = last.map(|last| docket.earlier(last)).transpose()?;
            docket.dossier.weakenings = docket.weakenings()?;
            docket.dossier.reply.clone_from(&reply);
            Record { reply, ..hear(&docket, trust, options)? }
        }
    };
    docket.remember(&record)?;
    let is_filed = match docket.last_seal.as_ref().filter(|_| docket.history.0.last() == Some(&record)) {
        Some(seal) => evaluate::is_current(docket.cx, record.mode.into(), seal)?,
        None => false,
    };
    let mut notes = if is_filed { Vec::new() } else { filing::file_record(&docket, &record, options.key)? };
    if is_repeated {
        notes.extend(unstaged(docket.cx)?);
    }
    docket.history.add(record.clone());
    Ok(Conclusion { record, is_repeated, calls_for_a_person: docket.history.calls_for_a_person(), notes })
}

/// Whoever asks again about the same content has often forgotten to stage an edit.
fn unstaged(cx: &Context<'_>) -> Result<Option<String>> {
    let Some(work_tree) = cx.change.repo.work_tree() else { return Ok(None) };
    let mut edited = work_tree.differences(Interest::TrackedFiles)?.modified;
    edited.retain(|path| cx.change.policy.is_code(path));
    Ok((!edited.is_empty())
        .then(|| format!("Edits that are not staged are not reviewed: {}.", text::list(edited))))
}

fn hear(docket: &Docket<'_>, trust: Trust, options: &Options<'_>) -> Result<Record> {
    let (change, repo) = (docket.cx.change, docket.cx.change.repo);
    let reviewers = reviewers(docket.cx, options)?;
    let base = repo.snapshot(change.base.as_ref().map(|base| base.commit))?;
    let is_from_base =
        repo.entry(&base, FILE)?.is_some() && matches!(change.policy.source.origin, Origin::Tree(_));
    ensure!(
        is_from_base || trust == Trust::ThisClone,
        "with --sign the reviewers must come from the base's policy, and this clone has none; fetch the protected branch"
    );
    if change.fork.is_none() && options.mode == ReviewKind::Code {
        (options.tell)("nothing has shipped yet, so the whole project is under review");
    }
    let view = Exhibit {
        repo,
        judged: change.files(),
        base: &base,
        withheld: &docket.withheld()?,
        reviewers: reviewers.iter().map(|(_, reviewer)| reviewer).filter(|_| is_from_base).collect(),
    };
    let announce = |round: usize, names: &[String]| {
        (options.tell)(&format!("round {round}: asking {}", names.join(", ")))
    };
    let panel = Panel { reviewers: &reviewers, view: &view, trust, mask: docket.mask, announce: &announce };
    let held = panel.hear(&docket.dossier, &docket.levels)?;
    Ok(Record::of_panel(options.mode, docket.content.clone(), &held, |seat| panel.name(seat)))
}

fn reviewers(cx: &Context<'_>, options: &Options<'_>) -> Result<Vec<(String, Reviewer)>> {
    let (policy, flag) = (cx.change.policy, options.mode.flag());
    let mut reviewers = Vec::from_iter(policy.settings.reviewers.clone());
    if !reviewers.is_empty() {
        if !options.agents.is_empty() {
            (options.tell)(&format!("--agent has no effect: {} lists the reviewers", policy.source.label));
        }
        return Ok(reviewers);
    }
    for agent in options.agents {
        if reviewers.iter().all(|(name, _)| name != agent.name()) {
            reviewers.push((agent.name().to_owned(), (*agent).into()));
        }
    }
    if reviewers.is_empty() {
        let step = match AgentProgram::installed().first() {
            Some(agent) => format!("Run `xp-hooks review{flag} --agent {}`", agent.name()),
            None => {
                let names = AgentProgram::ALL.map(AgentProgram::name).join(", ");
                format!("Install one of {names} and run `xp-hooks review{flag} --agent NAME`")
            }
        };
        bail!(
            "{} lists no reviewers\nnext: {step}, or ask a person to run `xp-hooks approve{flag}`.",
            policy.source.label
        );
    }
    Ok(reviewers)
}
