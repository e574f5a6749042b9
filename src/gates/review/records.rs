//! Finding the verdicts that `review` and `approve` have recorded, and what a workflow has written since.

use std::rc::Rc;
use std::time::SystemTime;

use anyhow::Result;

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
    Ok(shipped.iter().filter(is_of_this_work).chain(own).filter_map(Seal::record).collect())
}

/// The latest record of a design review and of a code review, as far as `of` takes them, newest first.
pub(super) fn latest_records(
    cx: &Context<'_>,
    folder: Option<&Folder>,
    of: Reviewed,
) -> Result<Vec<Rc<Document>>> {
    let (mut found, mut kinds) = (Vec::new(), Vec::new());
    for record in records(cx, folder)?.into_iter().rev() {
        let kind = if Verdict::read(&record)?.is_of_code() { Reviewed::Code } else { Reviewed::Design };
        if [kind, Reviewed::Either].contains(&of) && !kinds.contains(&kind) {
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
    let Some(sealed_at) = seal::stamp(record.path.as_bytes()) else { return Ok(found) };
    for file in cx.evidence.find(patterns)? {
        let is_later = match file.place {
            Place::Disk => {
                let written: SystemTime = repo.require_workdir()?.join(&file.path).metadata()?.modified()?;
                jiff::Timestamp::try_from(written)?.as_millisecond() > sealed_at.as_millisecond()
                    && !repo.predates_checkout(&file.path)?
            }
            Place::Tree if change.inherits(&file.path)? => false,
            Place::Tree => match Document::versions(repo, &change.history()?, &record.path)?.first() {
                Some((commit, _)) => {
                    repo.entry(&repo.snapshot(*commit)?, &file.path)?
                        != repo.entry(change.files(), &file.path)?
                }
                None => false,
            },
            _ => cx.evidence.current_seal()?.is_some_and(|seal| seal.sealed_at > sealed_at),
        };
        found.extend(is_later.then_some(file));
    }
    Ok(found)
}
