//! `sprint`: where a sprint state exists, only a finished sprint ships.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SprintState, why_not_due};
use crate::approval::Reliance;
use crate::change::Stage;
use crate::document::{Data, Document, Format, Markdown, find, markdown, word};
use crate::finding::{Code, Finding};
use crate::gates::review::Verdict;
use crate::gates::{Context, Gate, Judgement, Kind, WorkStatus};
use crate::text;

/// What a sprint must have done before it ships. Reads the file that `sprint_state` names.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sprint {
    /// Where the specification may be. It should list requirements and acceptance criteria.
    specification: Vec<String>,
    /// A verdict whose `specification_path` may name another place.
    verdict: Option<String>,
    /// Where the list of emergent issues may be. Open ones under Critical warn.
    emergent_issues: Vec<String>,
}

const TESTS_FAILED: &str = "metrics.tests_failed";

impl Gate for Sprint {
    const NAME: &'static str = "sprint";
    const KIND: Kind = Kind::Evidence;
    const CODES: &'static [Code] = &[
        Code {
            id: "sprint/not-shipping",
            meaning: "The sprint has not reached its Ship phase. Where the state does not show its numbering, the stricter one is used.",
            remedy: "Finish the sprint's phases. Until then, push to a branch that is not protected.",
        },
        Code {
            id: "sprint/waiting",
            meaning: "The sprint is paused until a person answers.",
            remedy: "Ask the person, and let the workflow record the answer.",
        },
        Code {
            id: "sprint/tests-failed",
            meaning: "The sprint's metrics count failed tests.",
            remedy: "Fix the tests and run the verification again.",
        },
        Code {
            id: "sprint/specification",
            meaning: "There is no specification with anything in it. One that does not show its requirements and acceptance criteria only warns.",
            remedy: "Finish the design phase, which writes it.",
        },
        Code {
            id: "sprint/phase-skipped",
            meaning: "Acceptance by a person, or feedback, is marked skipped.",
            remedy: "Go back and do that phase.",
        },
        Code {
            id: "sprint/critical-issue",
            meaning: "A Critical emergent issue is still open.",
            remedy: "Resolve it, or tell the person who accepts the work.",
        },
    ];

    fn progress(&self, state: &Data) -> Option<WorkStatus> {
        Some(WorkStatus {
            is_closed: SprintState(state).is_closed(),
            description: SprintState(state).describe(),
        })
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        if let Some(why) = cx.exemption()? {
            return Ok(Judgement::skipped(why));
        }
        let Some(file) = cx.evidence.state()? else {
            return Ok(Judgement::skipped("there is no sprint state"));
        };
        let (state, mut reliance) = (SprintState(file.fields()?), Reliance::default());
        reliance.cite(&file);
        if let Some(why) = why_not_due(cx, &mut reliance)? {
            return Ok(Judgement { reliance, ..Judgement::skipped(why) });
        }
        let at_state =
            |finding: Finding| cx.unless_unstaged(finding.at(&file.path), std::slice::from_ref(&file.path));
        let mut findings = unfinished(cx, &file)?.into_iter().map(at_state).collect::<Result<Vec<_>>>()?;
        findings.extend(self.specification_fault(cx, &mut reliance)?);
        findings.extend(self.critical_issues(cx, &mut reliance)?);
        Ok(Judgement::owing(findings, format!("{}: ready to ship", state.describe()), reliance))
    }
}

fn unfinished(cx: &Context<'_>, file: &Document) -> Result<Vec<Finding>> {
    let (state, mut findings) = (SprintState(file.fields()?), Vec::new());
    // On an unprotected branch, a sprint that has not reached Ship is work in progress.
    if !state.has_reached_ship() && cx.change.stage == Stage::Ship {
        let unclear = state.phase().is_some() && !state.is_before_ship();
        let note = if unclear {
            " The state does not show its phase numbering, so the stricter one, with Ship at 6, is used."
        } else {
            ""
        };
        let fix =
            "Finish the sprint's phases up to Ship. Until then, push to a branch that is not protected.";
        findings.push(Finding::error(
            "sprint/not-shipping",
            format!("The sprint has not reached Ship ({}).{note}", state.describe()),
            fix,
        ));
    }
    if let Some(reason) =
        state.0.text("pause_reason").filter(|reason| !matches!(word(reason).as_str(), "none" | "null"))
    {
        let fix = "Ask the person, and let the workflow record the answer.";
        findings.push(Finding::error(
            "sprint/waiting",
            format!("The sprint is waiting on a person ({reason})."),
            fix,
        ));
    }
    let failed = match state.0.field(TESTS_FAILED) {
        Some(names) if names.is_nested() => names.children().count(),
        Some(Data::Bool(any)) => usize::from(*any),
        _ => file.number(TESTS_FAILED)?.map_or(0, |count| count.ceil() as usize),
    };
    if failed > 0 {
        let message = format!("The sprint's metrics show {}.", text::count(failed, "failed test"));
        findings.push(Finding::error(
            "sprint/tests-failed",
            message,
            "Fix the tests and run the verification again.",
        ));
    }
    for phase in state.skipped_mandatory_phases() {
        let message = format!("Phase {phase} is marked skipped, but acceptance and feedback cannot be.");
        findings.push(Finding::error("sprint/phase-skipped", message, "Go back and do that phase."));
    }
    Ok(findings)
}

impl Sprint {
    /// Models write it freely, and repairing it would void its review, so only its absence blocks.
    fn specification_fault(&self, cx: &Context<'_>, reliance: &mut Reliance) -> Result<Option<Finding>> {
        const FIX: &str = "Finish the design phase, which writes the specification.";
        let Some(first) = self.specification.first() else { return Ok(None) };
        let mut patterns = self.specification.clone();
        for verdict in cx.evidence.find(self.verdict.as_slice())? {
            let named = Verdict::read(&verdict).ok().and_then(|verdict| verdict.specification_path());
            patterns.extend(
                named.filter(|path| Format::of(path) != Format::Text).map(|path| find::literally(&path)),
            );
        }
        let mut fault = Finding::error(
            "sprint/specification",
            format!("The sprint has no specification at {first}."),
            FIX,
        )
        .at(first);
        for file in cx.evidence.find(&patterns)? {
            reliance.cite(&file);
            let (path, data) = (&file.path, file.data());
            let lacks = |names: &[&str]| !data.as_ref().is_ok_and(|data| lists(data, names));
            fault = match &data {
                Ok(data) if !has_text(data) => {
                    Finding::error("sprint/specification", format!("{path} is empty."), FIX)
                }
                Err(corrupt) => Finding::warning(
                    "sprint/specification",
                    format!("{corrupt}, so it was not checked."),
                    LATER,
                ),
                _ if lacks(&REQUIREMENTS) => {
                    Finding::warning("sprint/specification", format!("{path} lists no requirements."), LATER)
                }
                _ if lacks(&CRITERIA) => Finding::warning(
                    "sprint/specification",
                    format!("{path} lists no acceptance criteria."),
                    LATER,
                ),
                _ => return Ok(None),
            }
            .at(path);
        }
        cx.unless_unstaged(fault, &self.specification).map(Some)
    }

    fn critical_issues(&self, cx: &Context<'_>, reliance: &mut Reliance) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for list in cx.evidence.find(&self.emergent_issues)? {
            reliance.cite(&list);
            let page = Markdown::parse(&list.text);
            let open = page
                .sections_called("critical")
                .flat_map(|section| section.body.lines())
                .find(|line| is_open_issue(line));
            if let (Some(open), false) = (open, cx.change.inherits(&list.path)?) {
                let message = format!("A Critical issue is open: {}", open.trim());
                let fix = "Resolve it, or tell the person who accepts the work.";
                findings.push(Finding::warning("sprint/critical-issue", message, fix).at(&list.path));
            }
        }
        Ok(findings)
    }
}

const LATER: &str = "Nothing for this sprint, since an edit would void its review.";
const REQUIREMENTS: [&str; 3] = ["requirement", "reqs", "userstories"];
const CRITERIA: [&str; 3] = ["acceptance", "acs", "criteria"];

/// Whether something is listed, at any depth, under a key that holds one of `names`.
fn lists(data: &Data, names: &[&str]) -> bool {
    let is_named = |key: &str| names.iter().any(|name| word(key).contains(name));
    data.entries().iter().any(|(key, value)| is_named(key) && has_text(value))
        || data.children().any(|inner| lists(inner, names))
}

fn has_text(data: &Data) -> bool {
    matches!(data, Data::Number(_))
        || data.as_str().is_some_and(markdown::has_content)
        || data.children().any(has_text)
}

fn is_open_issue(line: &str) -> bool {
    let line = line.to_lowercase();
    let words: Vec<&str> =
        line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let says_none = matches!(
        words[..],
        [] | ["none" | "无" | "暂无" | "empty" | "nil", ..]
            | ["n", "a"]
            | ["no", "critical" | "issues" | "open", ..]
    );
    let is_closed = line.trim_start().starts_with(markdown::TICK)
        || ["已解决", "已修复"].iter().any(|done| line.contains(done))
        || (words.iter().any(|word| ["resolved", "fixed"].contains(word)) && !words.contains(&"not"));
    !says_none && !is_closed
}
