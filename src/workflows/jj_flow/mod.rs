//! `ledger`: a task's run record must have passed its own gates.

mod run;

use std::rc::Rc;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::approval::{Lapse, OtherWork, Reliance, Requirement};
use crate::document::{Corrupt, Document, Place};
use crate::finding::{Code, Finding};
use crate::gates::{Context, Gate, Judgement, Kind};
use crate::policy::Settings;
use crate::text;
use run::{Run, finished_earlier, review_fault, reviews_this_change, scope, unaccepted, was_resumed};

/// Run records with five gates: analyze, plan, deliver, accept and archive.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ledger {
    /// The folder that holds `task-*/.state/run.json` or `RALPH-*/run.json`, directly or under `tasks/` and `completed/`.
    folder: String,
    /// The most delivery loops that a lite run may budget.
    lite_loops: usize,
}

impl Default for Ledger {
    fn default() -> Self {
        Self { folder: String::new(), lite_loops: 3 }
    }
}

const PLACES: [&str; 3] = ["", "tasks/", "completed/"];
/// Today's layout, and the earlier one.
const RECORDS: [&str; 2] = ["task-*/.state/run.json", "RALPH-*/run.json"];
const PROMOTE: &str = "Promote the run to the full gate set.";
const REVIEW_AGAIN: &str = "Resolve the findings, commit, and have the run reviewed again.";

impl Gate for Ledger {
    const NAME: &'static str = "ledger";
    const KIND: Kind = Kind::Evidence;
    const LOOSER_WHEN_MORE: &'static [&'static str] = &["lite_loops"];
    const CODES: &'static [Code] = &[
        Code {
            id: "ledger/missing",
            meaning: "The change has code, and no run belongs to it. Finished and shipped runs neither block nor approve new work.",
            remedy: "Start a run for this task, and take it through analyze and plan.",
        },
        Code {
            id: "ledger/not-planned",
            meaning: "The run's analyze or plan gate is neither PASS nor N/A.",
            remedy: "Finish that phase.",
        },
        Code {
            id: "ledger/promote",
            meaning: "A lite run has a failed or blocked gate, a wider scope than it began with, or too many loops.",
            remedy: PROMOTE,
        },
        Code {
            id: "ledger/not-accepted",
            meaning: "The run is not accepted: a gate has not passed, it went back to delivery, an error is unwaived, a strict run's judgment is missing, or it is blocked or abandoned.",
            remedy: "Finish delivery and acceptance.",
        },
        Code {
            id: "ledger/review",
            meaning: "The run's latest review is missing, is for another run, does not pass, has open findings, or is of other code.",
            remedy: REVIEW_AGAIN,
        },
    ];

    fn validate(&self, _: &Settings) -> Result<()> {
        ensure!(!self.folder.is_empty(), "`folder` must say where the runs are");
        Ok(())
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let patterns = Vec::from_iter(
            RECORDS.iter().flat_map(|record| PLACES.map(|place| format!("{}/{place}{record}", self.folder))),
        );
        if let Some(why) = cx.exemption()? {
            return cx.skip_unless_corrupt(why, &patterns);
        }
        let mut runs = self.candidates(cx, &patterns)?;
        runs.sort_by_cached_key(|run| std::cmp::Reverse(run.rank()));
        // The best-ranked run that is still this work's decides; of equals, one that passes.
        let mut chosen: Option<(Run, Vec<Finding>)> = None;
        for mut run in runs {
            if chosen.as_ref().is_some_and(|(best, faults)| {
                !faults.iter().any(Finding::blocks) || best.rank() != run.rank()
            }) {
                break;
            }
            let answer = cx.evidence.ask(&Requirement::default(), &run.record)?;
            if answer.ruling.is_ok() {
                let mut reliance = answer.reliance;
                let faults = self.faults(cx, &run, &mut reliance)?;
                run.reliance.absorb(reliance);
                chosen = Some((run, faults));
            }
        }
        let Some((mut run, faults)) = chosen else {
            let message = format!("Code needs a run under {}, and none belongs to this change.", self.folder);
            let fix = "Start a run for this task, and take it through analyze and plan.";
            let finding = cx.unless_unstaged(
                Finding::error("ledger/missing", message, fix).at(&self.folder),
                &patterns,
            )?;
            return Ok(Judgement::owing(vec![finding], "", Reliance::default()));
        };
        if !faults.iter().any(Finding::blocks) && cx.evidence.note(&run.note_name)?.is_none() {
            run.reliance.notes.insert(run.note_name.clone(), serde_json::to_string(&scope(&run.fields))?);
        }
        Ok(Judgement::owing(
            faults,
            format!("run {} is in phase {}", run.id, run.fields.word("phase")),
            run.reliance,
        ))
    }
}

impl Ledger {
    /// The runs that may be this change's. Archiving rewrites a record, so a finished one must be tied to the change.
    fn candidates(&self, cx: &Context<'_>, patterns: &[String]) -> Result<Vec<Run>> {
        let (mut runs, mut unreadable) = (Vec::new(), None);
        for path in patterns
            .iter()
            .map(|pattern| cx.evidence.matches(pattern))
            .collect::<Result<Vec<_>>>()?
            .iter()
            .flatten()
        {
            let record = if cx.change.inherits(path)? { None } else { cx.evidence.get(path)? };
            let Some(record) = record else { continue };
            let is_archived = path.contains("/completed/");
            match self.read(cx, &record) {
                Ok(Some(run))
                    if run.is_tied || !(is_archived || run.has_shipped || finished_earlier(cx, &run)?) =>
                {
                    runs.push(run)
                }
                Err(error) if !is_archived || !error.is::<Corrupt>() => {
                    unreadable = Some((error, record.place))
                }
                _ => {}
            }
        }
        // A broken leftover on disk is no reason to stop work that has its own run.
        match unreadable {
            Some((error, place)) if runs.is_empty() || place != Place::Disk || !error.is::<Corrupt>() => {
                Err(error)
            }
            _ => Ok(runs),
        }
    }

    /// `None` for a run that an unrelated branch has.
    fn read(&self, cx: &Context<'_>, record: &Rc<Document>) -> Result<Option<Run>> {
        let (change, fields) = (cx.change, record.fields()?.clone());
        let below = &record.path
            [record.path.rfind("/task-").or(record.path.rfind("/RALPH-")).map_or(0, |slash| slash + 1)..];
        let id =
            fields.text("run_id").unwrap_or_else(|| below.split('/').next().unwrap_or_default().to_owned());
        let answer = cx.evidence.ask(&Requirement::default(), &Document::of_name(&id).into())?;
        let mut has_shipped = answer.ruling.is_err();
        for place in PLACES {
            let shipped = Document::in_tree(
                change.repo,
                &change.fork_files,
                &format!("{}/{place}{below}", self.folder),
            )?;
            has_shipped |= shipped.is_some_and(|old| {
                old.fields().is_ok_and(|old| old.text("run_id").is_none_or(|old| old == id))
            });
        }
        if matches!(answer.ruling, Err(Lapse::Used(OtherWork::Branch(_)))) {
            return Ok(None);
        }
        let note_name = format!("run {id}, shipped {has_shipped}");
        let mut run = Run {
            record: record.clone(),
            fields,
            id,
            note_name,
            is_tied: false,
            has_shipped,
            reliance: answer.reliance,
        };
        run.is_tied = (record.place == Place::Tree && !has_shipped)
            || cx
                .evidence
                .own_seals()?
                .iter()
                .flat_map(|seal| seal.documents.keys())
                .any(|path| path.ends_with(below))
            || cx.evidence.is_sealed(record)?
            || cx.evidence.is_sealed(&Document::of_name(&run.id))?
            || (has_shipped && was_resumed(cx, &run)?)
            || cx.evidence.note(&run.note_name)?.is_some()
            || reviews_this_change(cx, &run)?;
        Ok(Some(run))
    }

    fn faults(&self, cx: &Context<'_>, run: &Run, reliance: &mut Reliance) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        let mut fault = |code: &str, why: String, fix: &str| {
            findings.push(Finding::error(code, format!("Run {}: {why}.", run.id), fix).at(&run.record.path))
        };
        for gate in ["analyze", "plan"].into_iter().filter(|gate| !run.has_cleared(gate)) {
            fault(
                "ledger/not-planned",
                format!("its {gate} gate is {}", run.gate(gate)),
                &format!("Finish the {gate} phase before writing code."),
            );
        }
        if let Some(why) = self.promotion(cx, run)? {
            fault("ledger/promote", format!("it is lite, but {why}"), PROMOTE);
        }
        if cx.at_commit() {
            if run.fields.word("status") == "abandoned" {
                fault(
                    "ledger/missing",
                    "it is abandoned".to_owned(),
                    "Start a run for this task, or resume this one.",
                );
            }
            // A review of the working tree is bound to the code by the first commit that sees it.
            // What is wrong with it waits for the push, but a read that fails does not.
            review_fault(cx, run, reliance)
                .map(drop)
                .or_else(|error| error.downcast::<Corrupt>().map(drop))?;
            return Ok(findings);
        }
        for why in unaccepted(run) {
            fault("ledger/not-accepted", why, "Finish the run's delivery and acceptance before pushing.");
        }
        findings.extend(review_fault(cx, run, reliance)?);
        Ok(findings)
    }

    fn promotion(&self, cx: &Context<'_>, run: &Run) -> Result<Option<String>> {
        if run.fields.word("gate_set") != "lite" {
            return Ok(None);
        }
        let gates = ["analyze", "plan", "deliver", "accept", "archive"];
        if let Some(gate) =
            gates.into_iter().find(|gate| matches!(run.gate(gate).as_str(), "FAIL" | "BLOCKED"))
        {
            return Ok(Some(format!("its {gate} gate is {}", run.gate(gate))));
        }
        if let Some(loops) =
            run.fields.number("budget.max_deliver_loops").filter(|loops| *loops > self.lite_loops as f64)
        {
            return Ok(Some(format!("it budgets {loops} delivery loops, over {}", self.lite_loops)));
        }
        let noted = cx
            .evidence
            .note(&run.note_name)?
            .and_then(|note| serde_json::from_str::<Vec<String>>(&note).ok());
        let earlier = cx.evidence.earlier_versions(&run.record.path)?;
        let earlier = earlier.iter().filter_map(|version| version.fields().ok()).map(scope);
        let first = noted.into_iter().chain(earlier).find(|scope| !scope.is_empty());
        let added: Vec<String> = scope(&run.fields)
            .into_iter()
            .filter(|item| first.as_ref().is_some_and(|first| !first.contains(item)))
            .collect();
        Ok((!added.is_empty()).then(|| format!("its scope has grown by {}", text::list(added))))
    }
}
