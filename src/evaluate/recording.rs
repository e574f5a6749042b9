//! The staged change as a reviewer is to see it, and the record of a verdict on it.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use serde_json::Value;

use super::evaluation::Evaluation;
use super::rules::Case;
use super::{Sealed, seal_file};
use crate::approval::seal::Seal;
use crate::approval::{Approval, Binds, Lapse, Reliance, Requirement, Scope, Standing, Use};
use crate::checks::Shell;
use crate::document::{Document, Excerpt, Place};
use crate::gates::Context;
use crate::gates::review::{Review, Reviewed, VerdictRule};
use crate::gates::work::Folder;
use crate::git::Repo;
use crate::shared::Shared;
use crate::workflows;

/// Calls `look` with what a gate would see of the staged change.
pub fn with_staged<T>(repo: &Repo, look: impl FnOnce(&Context<'_>) -> Result<T>) -> Result<T> {
    let (case, shared, runner) = (Case::of_index(repo, None, None)?, Shared::default(), Shell::idle(repo));
    let change = case.change(repo, &shared)?;
    look(&Evaluation::new(&change, &case.rules, &runner, &shared).context())
}

/// The policy's rules that take a record of this kind of review.
pub fn rules_served<'a>(cx: &Context<'a>, of: Reviewed) -> impl Iterator<Item = &'a VerdictRule> + use<'a> {
    let rules = cx.rules.gate::<Review>().into_iter().flat_map(|review| review.verdicts.values());
    rules.filter(move |rule| rule.takes_records() && [of, Reviewed::Either].contains(&rule.of))
}

/// The files that say what the change is to build, in any rule's view.
pub fn specification(cx: &Context<'_>) -> Result<Vec<Rc<Document>>> {
    let mut patterns = workflows::public_paths(cx.rules);
    for rule in cx.rules.gate::<Review>().into_iter().flat_map(|review| review.verdicts.values()) {
        for folder in rule.folders(cx)? {
            patterns.extend(rule.specification_of(folder.as_ref()));
        }
    }
    cx.evidence.find(&Vec::from_iter(patterns.iter().map(|written| Excerpt::of(written).file.to_owned())))
}

pub struct Recording<'a> {
    pub of: Reviewed,
    /// Its `mode` is set here.
    pub verdict: Value,
    /// The workflow's own verdict files that say the same, each with its path. They are no approvals of their own.
    pub files: &'a [(String, Vec<u8>)],
    pub key: Option<&'a Path>,
    /// Whether the signature also accepts the change itself, as a person's does.
    pub accepts: bool,
}

/// What a review given now would be for: a scope for each piece of work that it is about.
fn scopes(cx: &Context<'_>, of: Reviewed) -> Result<Vec<Scope>> {
    let rules = Vec::from_iter(rules_served(cx, of));
    let mut folders: Vec<Option<Folder>> = Vec::new();
    for folder in rules.iter().map(|rule| rule.folders(cx)).collect::<Result<Vec<_>>>()?.into_iter().flatten()
    {
        folders.extend((!folders.contains(&folder)).then_some(folder));
    }
    folders.extend(folders.is_empty().then_some(None));
    // A rule that names no folder takes the newest record, so that must be its own.
    folders.sort_by_key(Option::is_none);

    let mut scopes = Vec::new();
    for folder in &folders {
        let mut specification = workflows::public_paths(cx.rules);
        for rule in &rules {
            specification.extend(
                rule.folders(cx)?
                    .contains(folder)
                    .then(|| rule.specification_of(folder.as_ref()))
                    .into_iter()
                    .flatten(),
            );
        }
        let code = if of == Reviewed::Code { Binds::CodeFirstSeen } else { Binds::AnyCode };
        scopes.push(cx.evidence.scope_now(&Requirement {
            folder: folder.as_ref().map(Folder::name),
            specification,
            code,
            ..Requirement::default()
        })?);
    }
    Ok(scopes)
}

/// Whether the change's own record at `path` is bound to what a new one would be, and is not spent.
pub fn is_current(cx: &Context<'_>, of: Reviewed, path: &str) -> Result<bool> {
    let Some(seal) = cx.evidence.own_seals()?.iter().find(|seal| seal.path == path) else { return Ok(false) };
    let (scopes, Some(record)) = (scopes(cx, of)?, seal.record()) else { return Ok(false) };
    let is_spent = matches!(cx.evidence.ask(&Requirement::default(), &record)?.ruling, Err(Lapse::Used(_)));
    Ok(!is_spent && seal.approvals.values().any(|scope| scopes.contains(scope)))
}

/// The digests of the verdict files that will still be there beside the record.
fn superseded(cx: &Context<'_>, recording: &Recording<'_>) -> Result<BTreeSet<String>> {
    let (mut digests, is_rewritten) =
        (BTreeSet::new(), |path: &String| recording.files.iter().any(|(to, _)| to == path));
    for rule in rules_served(cx, recording.of) {
        for folder in rule.folders(cx)? {
            for file in cx.evidence.candidates(&rule.paths_of(folder.as_ref()))? {
                let stays = file.place == Place::Seal || !is_rewritten(&file.path);
                digests.extend((stays && !cx.change.inherits(&file.path)?).then(|| file.digest().to_owned()));
            }
        }
    }
    Ok(digests)
}

/// Stages a seal of the verdict for each piece of work that it is about, bound to what `cx` shows. Returns their paths.
pub fn record_review(cx: &Context<'_>, recording: &Recording<'_>) -> Result<Vec<String>> {
    let mode = if recording.of == Reviewed::Code { "code" } else { "design" };
    let (mut paths, supersedes) = (Vec::new(), superseded(cx, recording)?);
    for scope in scopes(cx, recording.of)? {
        let mut verdict = recording.verdict.clone();
        verdict["mode"] = mode.into();
        // No two records may have the same digest.
        verdict["timestamp"] = jiff::Timestamp::now().to_string().into();

        let own = (String::new(), verdict.to_string().into_bytes());
        let mut reliance = Reliance::default();
        for (path, bytes) in recording.files.iter().cloned().chain([own]) {
            let approval = Approval::new(&Document::new(&path, Place::Disk, bytes), scope.clone());
            reliance.uses.push(Use { approval, standing: Some(Standing::Own), ..Use::default() });
        }
        let change =
            (recording.accepts && recording.key.is_some()).then(|| cx.evidence.whole_change()).transpose()?;
        let seal = Seal {
            review: Some(verdict),
            supersedes: supersedes.clone(),
            change,
            ..reliance.seal(cx.change)
        };
        if let Sealed::Staged(path) = seal_file::stage(&cx.evidence, seal, recording.key)? {
            paths.push(path);
        }
        reliance.remember(cx.change)?;
    }
    Ok(paths)
}
