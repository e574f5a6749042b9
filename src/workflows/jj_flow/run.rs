//! One run's record and its review: what they say, and what they lack for a push.

use std::rc::Rc;

use anyhow::Result;

use super::{Ledger, REVIEW_AGAIN};
use crate::approval::{Binds, Lapse, Reliance, Requirement};
use crate::document::{Data, Document, find, time};
use crate::finding::Finding;
use crate::gates::{Context, Gate};
use crate::git::Oid;
use crate::text;

pub(super) struct Run {
    pub record: Rc<Document>,
    pub fields: Data,
    pub id: String,
    /// Under this name the clone notes the scope that the run had when it first let code through on this branch.
    pub note_name: String,
    /// Whether something ties it to this change: a seal, an earlier commit, or its review.
    pub is_tied: bool,
    /// Whether earlier work has shipped under its id.
    pub has_shipped: bool,
    pub reliance: Reliance,
}

impl Run {
    pub fn rank(&self) -> impl Ord + use<> {
        let updated = self.updated();
        let status = self.fields.word("status");
        (
            status != "abandoned",
            self.is_tied,
            !matches!(status.as_str(), "paused" | "blocked" | "completed"),
            updated,
            self.gate("accept") != "PASS",
        )
    }

    fn updated(&self) -> Option<jiff::Timestamp> {
        time(&self.fields.text("updated_at")?)
    }

    pub fn gate(&self, name: &str) -> String {
        let status = self
            .fields
            .text(&format!("gates.{name}"))
            .or_else(|| self.fields.text(&format!("gates.{name}.status")));
        status.map_or_else(|| "PENDING".to_owned(), |status| status.to_uppercase())
    }

    pub fn has_cleared(&self, name: &str) -> bool {
        matches!(self.gate(name).as_str(), "PASS" | "N/A")
    }

    /// The path of the latest review that the record lists, or that lies beside it.
    fn review_path(&self, cx: &Context<'_>) -> Result<Option<String>> {
        let state = self.record.path.trim_end_matches("/run.json");
        let folders = [format!("{state}/reviews"), format!("{}/reviews", state.trim_end_matches("/.state"))];
        let listed = self.fields.items("review.reviews").last().and_then(|review| review.text("review_id"));
        let named = self
            .fields
            .text("review.latest_review_id")
            .into_iter()
            .chain(listed)
            .map(|id| format!("{}/{id}.json", folders[0]));
        let mut paths: Vec<String> = named.collect();
        for folder in &folders {
            paths.extend(
                cx.evidence
                    .matches(&format!("{}/REV-*", find::literally(folder)))?
                    .into_iter()
                    .filter(|path| path.ends_with(".json")),
            );
        }
        let number = |path: &String| {
            path.rsplit('-').next().and_then(|last| last.trim_end_matches(".json").parse::<u64>().ok())
        };
        Ok(paths.into_iter().filter(|path| number(path).is_some()).max_by_key(number))
    }
}

pub(super) fn scope(run: &Data) -> Vec<String> {
    run.items("scope.in").iter().map(ToString::to_string).collect()
}

fn reviewed_commit(review: &Data) -> Option<String> {
    review.text("fix_commit").or_else(|| review.text("reviewed_commit"))
}

fn is_under_way(run: &Data) -> bool {
    matches!(run.word("phase").as_str(), "analyze" | "plan" | "deliver")
}

/// Whether this change has taken a shipped run back to before its acceptance.
pub(super) fn was_resumed(cx: &Context<'_>, run: &Run) -> Result<bool> {
    let earlier = cx.evidence.earlier_versions(&run.record.path)?;
    Ok(is_under_way(&run.fields) || earlier.iter().any(|version| version.fields().is_ok_and(is_under_way)))
}

pub(super) fn reviews_this_change(cx: &Context<'_>, run: &Run) -> Result<bool> {
    last_reviewed(cx, run)?.map_or(Ok(false), |commit| cx.change.is_own(commit))
}

/// Whether a completed run shows that it was done before this change began: by its date, or by what was reviewed.
pub(super) fn finished_earlier(cx: &Context<'_>, run: &Run) -> Result<bool> {
    let (change, updated) = (cx.change, run.updated());
    if run.fields.word("status") != "completed" {
        return Ok(false);
    }
    let began = change.fork.map(|fork| change.repo.commit(fork)).transpose()?;
    let reviewed = last_reviewed(cx, run)?;
    Ok(began.zip(updated).is_some_and(|(fork, updated)| updated.as_second() < fork.committed)
        || reviewed.map_or(Ok(false), |commit| change.is_published(commit))?)
}

fn last_reviewed(cx: &Context<'_>, run: &Run) -> Result<Option<Oid>> {
    let Some(review) = run.review_path(cx)?.map(|path| cx.evidence.get(&path)).transpose()?.flatten() else {
        return Ok(None);
    };
    Ok(review.fields().ok().and_then(|review| cx.change.repo.find_commit(&reviewed_commit(review)?)))
}

pub(super) fn unaccepted(run: &Run) -> Vec<String> {
    let (value, mut whys) = (&run.fields, Vec::new());
    if run.gate("accept") != "PASS" {
        whys.push(format!("its accept gate is {}", run.gate("accept")));
    } else if !run.has_cleared("deliver") {
        whys.push(format!("its accept gate is PASS, but its deliver gate is {}", run.gate("deliver")));
    } else if is_under_way(value) {
        whys.push(format!("it is back in phase {}, so its accept gate is from before", value.word("phase")));
    }
    let is_open_error =
        |issue: &&&Data| issue.word("class") == "error" && issue.field("waived") != Some(&Data::Bool(true));
    if let errors @ 1.. = value.items("gate_issues").iter().filter(is_open_error).count() {
        whys.push(format!("it has {}", text::count(errors, "unwaived error")));
    }
    if value.word("intensity") == "strict" && value.word("accept_layers.judgment") != "pass" {
        whys.push("it is strict, and its judgment layer has not passed".to_owned());
    }
    if matches!(value.word("status").as_str(), "blocked" | "abandoned") {
        whys.push(format!("it is {}", value.word("status")));
    }
    whys
}

pub(super) fn review_fault(cx: &Context<'_>, run: &Run, reliance: &mut Reliance) -> Result<Option<Finding>> {
    let Some(path) = run.review_path(cx)? else { return Ok(None) };
    let fault = |why: String| {
        Ok(Some(
            Finding::error(
                "ledger/review",
                format!("The latest review of run {} {why}.", run.id),
                REVIEW_AGAIN,
            )
            .at(&path),
        ))
    };
    let Some(document) = cx.evidence.get(&path)? else {
        return fault("is listed, but its file is missing".to_owned());
    };
    let review = document.fields()?;
    let open = review
        .items("findings")
        .iter()
        .filter(|finding| !matches!(finding.word("status").as_str(), "resolved" | "waived"))
        .count();
    let code = match reviewed_commit(review) {
        // Of a working tree, `reviewed_commit` is only the commit beneath it.
        _ if review.word("review_scope") == "workingtree" && review.text("fix_commit").is_none() => {
            Some(Binds::CodeFirstSeen)
        }
        named => named.map(Binds::CodeAt),
    };
    let objection = if review.text("run_id").as_ref() != Some(&run.id) {
        Err("does not name that run".to_owned())
    } else if review.word("outcome") != "pass" {
        Err(format!("says {}", review.text("outcome").unwrap_or_else(|| "nothing".to_owned())))
    } else if open > 0 {
        Err(format!("has {}", text::count(open, "open finding")))
    } else {
        code.ok_or_else(|| "names no commit that it reviewed".to_owned())
    };
    // A seal must show a failing review too, or CI would see a run with none.
    reliance.cite(&document);
    let code = match objection {
        Ok(code) => {
            if cx.change.is_trunk_release() {
                Binds::AnyCode
            } else {
                code
            }
        }
        Err(why) => return fault(why),
    };
    let answer = cx.evidence.ask(&Requirement { code, ..Requirement::default() }, &document)?;
    reliance.absorb(answer.reliance);
    match answer.ruling {
        Ok(_) => cx.advice_to_seal(Ledger::NAME, &document),
        Err(Lapse::CodeChanged(files)) => {
            fault(format!("saw other code: {} changed since", text::list(files)))
        }
        Err(Lapse::UnknownCommit(commit)) => {
            fault(format!("names commit {commit}, which is not in this history"))
        }
        Err(_) => fault("was of earlier work".to_owned()),
    }
}
