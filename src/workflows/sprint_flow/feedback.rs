//! `feedback`: finished work comes with a log of what was learned.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SprintState, why_not_due};
use crate::approval::{Reliance, Requirement};
use crate::document::Markdown;
use crate::finding::{Code, Finding};
use crate::gates::{Context, Gate, Judgement, Kind};
use crate::policy::Settings;

/// A feedback log that shipping code needs.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Feedback {
    /// Where the log may be. One with content that has not shipped before is enough.
    pub paths: Vec<String>,
}

const WRITE_IT: &str = "Run `xp-hooks feedback TEXT` with what this work taught, and commit what it stages.";

impl Gate for Feedback {
    const NAME: &'static str = "feedback";
    const KIND: Kind = Kind::Evidence;
    const LOOSER_WHEN_MORE: &'static [&'static str] = &["paths"];
    const CODES: &'static [Code] = &[
        Code {
            id: "feedback/missing",
            meaning: "Code is shipping with no feedback log. Under `sprint-flow` it is due at every push of a branch too, unless the sprint state is before Ship.",
            remedy: WRITE_IT,
        },
        Code {
            id: "feedback/empty",
            meaning: "The feedback log has nothing but headings and comments.",
            remedy: WRITE_IT,
        },
        Code {
            id: "feedback/reused",
            meaning: "The feedback log has shipped with earlier work, or was accepted for an unrelated branch or another sprint.",
            remedy: "Run `xp-hooks feedback TEXT`. For more work in the same open sprint, run `xp-hooks seal --continue`.",
        },
    ];

    fn validate(&self, _: &Settings) -> Result<()> {
        ensure!(!self.paths.is_empty(), "`paths` must say where the feedback log is");
        Ok(())
    }

    fn artifacts(&self) -> Vec<String> {
        self.paths.clone()
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        if cx.at_commit() {
            return Ok(Judgement::skipped("checked at push"));
        }
        if let Some(why) = cx.exemption()? {
            return Ok(Judgement::skipped(why));
        }
        let mut reliance = Reliance::default();
        if let Some(why) = why_not_due(cx, &mut reliance)? {
            return Ok(Judgement { reliance, ..Judgement::skipped(why) });
        }
        let mut message =
            format!("Code needs a feedback log to ship, and there is none at {}.", self.paths[0]);
        if let Some(file) = cx.evidence.state()?
            && let state = SprintState(file.fields()?)
            && state.numberings().len() > 1
            && state.phase() == Some(5.0)
        {
            message +=
                &format!(" {} does not show its phase numbering, so phase 5 is read as Ship.", file.path);
        }
        let mut fault = Finding::error("feedback/missing", message, WRITE_IT).at(&self.paths[0]);
        for log in cx.evidence.candidates(&self.paths)? {
            if !Markdown::parse(&log.text).has_content() {
                fault = Finding::error(
                    "feedback/empty",
                    format!("{} has nothing beyond headings.", log.path),
                    WRITE_IT,
                )
                .at(&log.path);
                continue;
            }
            let answer =
                cx.evidence.ask(&Requirement { other_paths: &self.paths, ..Requirement::default() }, &log)?;
            match answer.ruling {
                Ok(_) => {
                    return Ok(Judgement::owing(
                        Vec::new(),
                        format!("{} has this work's feedback", log.path),
                        answer.reliance,
                    ));
                }
                Err(lapse) => {
                    fault =
                        Finding::error("feedback/reused", lapse.describe(&log.path), WRITE_IT).at(&log.path)
                }
            }
        }
        Ok(Judgement::owing(vec![cx.unless_unstaged(fault, &self.paths)?], "", reliance))
    }
}
