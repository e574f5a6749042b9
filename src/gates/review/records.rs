//! Finding the verdicts that `review` and `approve` have recorded, and what a workflow has written since.

use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;

use super::support::RECORDED_APPROVAL;
use super::{Reviewed, Verdict};
use crate::approval::seal::{self, Seal};
use crate::approval::{Binds, Requirement};
use crate::document::{Document, Place};
use crate::gates::Context;
use crate::gates::work::Folder;
use crate::text;

/// The records of this piece of work, oldest first.
pub fn records(cx: &Context<'_>, folder: Option<&Folder>) -> Result<Vec<Rc<Document>>> {
    let id = folder.map(Folder::name).or(cx.evidence.state()?.and_then(|state| state.work_id()));
    let is_of_this_work =
        |seal: &&Seal| id.is_none() || seal.approvals.values().any(|scope| scope.work == id);
    // Work without an id has no shipped records, but for those of a branch that it was stacked on.
    let keys = match &id {
        Some(id) => vec![text::sha256(id)],
        None => {
            let stacks = cx.evidence.claims()?.into_iter().flat_map(|seal| &seal.stacked);
            stacks.flat_map(|stacked| stacked.approvals.clone()).collect()
        }
    };
    let shipped = Seal::keyed(cx.change.repo, &cx.change.fork_files, &keys)?;
    let own = cx.evidence.own_seals()?.iter().filter(|seal| folder.is_none() || is_of_this_work(seal));
    let found = shipped.iter().filter(is_of_this_work).chain(own).filter_map(Seal::record);
    Ok(found.chain(staged_rejection(cx)?).collect())
}

/// A rejection that `review` has staged stops a push, just as it will once it is committed.
fn staged_rejection(cx: &Context<'_>) -> Result<Option<Rc<Document>>> {
    let (change, repo) = (cx.change, cx.change.repo);
    let top = cx.evidence.workdir().filter(|_| change.subject.push.is_some() && change.is_checked_out());
    let names = top.map_or(Ok(Vec::new()), |top| crate::files::names(&top.join(seal::FOLDER)))?;
    // Reading the index takes time, so it waits until the newest record on disk is not committed.
    match names.iter().filter(|name| seal::names_a_record(name.as_bytes())).max() {
        Some(name) if repo.entry(change.files(), format!("{}/{name}", seal::FOLDER))?.is_none() => {}
        _ => return Ok(None),
    }
    let newest = Seal::added(repo, change.files(), &repo.staged()?)?.iter().rev().find_map(Seal::record);
    Ok(newest.filter(|record| Verdict::read(record).is_ok_and(|it| !it.approves(&*RECORDED_APPROVAL))))
}

/// The latest record of a design review and of a code review, as far as `of` takes them, and any
/// earlier one that this change carries on. The newest is first.
pub(super) fn latest_records(
    cx: &Context<'_>,
    folder: Option<&Folder>,
    of: Reviewed,
) -> Result<Vec<Rc<Document>>> {
    let (mut found, mut kinds, claims) = (Vec::new(), Vec::new(), cx.evidence.claims()?);
    for record in records(cx, folder)?.into_iter().rev() {
        let kind = if Verdict::read(&record)?.is_of_code() { Reviewed::Code } else { Reviewed::Design };
        let is_carried = claims.iter().any(|seal| seal.scope_of(&record).is_some());
        if [kind, Reviewed::Either].contains(&of) && (is_carried || !kinds.contains(&kind)) {
            kinds.push(kind);
            found.push(record);
        }
    }
    Ok(found)
}

/// The latest records that approve this work and still count for it, newest first.
pub fn approving_records(cx: &Context<'_>) -> Result<Vec<Rc<Document>>> {
    let mut found = Vec::new();
    for record in latest_records(cx, None, Reviewed::Either)? {
        let verdict = Verdict::read(&record)?;
        let code = if verdict.is_of_code() { Binds::CodeFirstSeen } else { Binds::AnyCode };
        let counts = verdict.approves(&*RECORDED_APPROVAL)
            && cx.evidence.ask(&Requirement { code, ..Requirement::default() }, &record)?.ruling.is_ok();
        found.extend(counts.then_some(record));
    }
    Ok(found)
}

/// The verdict files that `patterns` name, as far as this work has written them since `record`.
pub(super) fn written_since(
    cx: &Context<'_>,
    record: &Document,
    patterns: &[String],
) -> Result<Vec<Rc<Document>>> {
    let (change, repo, mut found) = (cx.change, cx.change.repo, Vec::new());
    if record.place != Place::Record {
        return Ok(found);
    }
    let seals = Seal::holding(repo, change.files(), record)?;
    let Some(seal) = seals.iter().find(|seal| seal.path == record.path) else { return Ok(found) };
    for file in cx.evidence.find(patterns)? {
        let is_later = if file.place == Place::Disk {
            let written = repo.require_workdir()?.join(&file.path).metadata()?.modified()?;
            Timestamp::try_from(written)?.as_millisecond() > seal.sealed_at.as_millisecond()
                && !repo.predates_checkout(&file.path)?
        } else {
            !seal.supersedes.contains(file.digest()) && !change.inherits(&file.path)?
        };
        found.extend(is_later.then_some(file));
    }
    Ok(found)
}
