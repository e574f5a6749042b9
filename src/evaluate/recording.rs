//! The staged change as a reviewer is to see it, and the record of a verdict on it.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use serde_json::Value;

use super::evaluation::Evaluation;
use super::rules::Case;
use super::{Sealed, seal_file};
use crate::approval::seal::Record;
use crate::approval::{Approval, Binds, Folder, Reliance, Requirement, Scope, Standing, Use};
use crate::checks::Shell;
use crate::document::{Document, Excerpt, Place};
use crate::gates::Context;
use crate::gates::review::{Review, Reviewed, Rule};
use crate::git::Repo;
use crate::shared::Shared;
use crate::workflows::juanjuan;

/// Calls `look` with what a gate would see of the staged change.
pub fn with_staged<T>(repo: &Repo, look: impl FnOnce(&Context<'_>) -> Result<T>) -> Result<T> {
    let (case, shared, runner) = (Case::of_index(repo, None, None)?, Shared::default(), Shell::idle(repo));
    let change = case.change(repo, &shared)?;
    look(&Evaluation::new(&change, &case.rules, &runner, &shared).context())
}

/// The policy's rules that take a record of this kind of review.
pub fn rules_served<'a>(cx: &Context<'a>, of: Reviewed) -> impl Iterator<Item = &'a Rule> + use<'a> {
    let rules = cx.rules.gate::<Review>().into_iter().flat_map(|review| review.verdicts.values());
    rules.filter(move |rule| rule.takes_records() && [of, Reviewed::Either].contains(&rule.of))
}

/// The files that say what the change is to build, in any rule's view.
pub fn specification(cx: &Context<'_>) -> Result<Vec<Rc<Document>>> {
    let mut patterns = juanjuan::public_paths(cx.rules);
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

    let mut scopes = Vec::new();
    for folder in &folders {
        let mut specification = juanjuan::public_paths(cx.rules);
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
            folder: folder.as_ref(),
            specification,
            code,
            ..Requirement::default()
        })?);
    }
    Ok(scopes)
}

/// Whether the change's own seal at `path` is bound to what a new record would be.
pub fn is_current(cx: &Context<'_>, of: Reviewed, path: &str) -> Result<bool> {
    let (scopes, seal) = (scopes(cx, of)?, cx.evidence.own_seals()?.iter().find(|seal| seal.path == path));
    Ok(seal.is_some_and(|seal| seal.record.approvals.values().any(|scope| scopes.contains(scope))))
}

/// Stages a seal of the verdict for each piece of work that it is about, bound to what `cx` shows. Returns their paths.
pub fn record_review(cx: &Context<'_>, recording: &Recording<'_>) -> Result<Vec<String>> {
    let mode = if recording.of == Reviewed::Code { "code" } else { "design" };
    let mut paths = Vec::new();
    for scope in scopes(cx, recording.of)? {
        let mut verdict = recording.verdict.clone();
        verdict["mode"] = mode.into();
        // No two records may have the same digest.
        verdict["timestamp"] = jiff::Timestamp::now().to_string().into();

        let own = (String::new(), verdict.to_string().into_bytes());
        let mut reliance = Reliance::default();
        for (path, bytes) in recording.files.iter().cloned().chain([own]) {
            let digests = Document::new(&path, Place::Disk, bytes).digests().to_vec();
            let approval = Approval { path, digests, scope: scope.clone() };
            reliance.uses.push(Use {
                approval,
                standing: Some(Standing::Own),
                is_claimed: false,
                is_stacked: false,
                unused_up_to: None,
            });
        }
        let change =
            (recording.accepts && recording.key.is_some()).then(|| cx.evidence.whole_change()).transpose()?;
        let record = Record { review: Some(verdict), change, ..reliance.record(cx.change) };
        if let Sealed::Staged(path) = seal_file::stage(&cx.evidence, record, recording.key)? {
            paths.push(path);
        }
        reliance.remember(cx.change)?;
    }
    Ok(paths)
}
