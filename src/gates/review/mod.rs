//! `review`: code needs a verdict that approves it, and that was given for this piece of work.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::context::at_severity;
use super::{Context, Gate, Judgement, Kind};
use crate::approval::Reliance;
use crate::finding::{Code, Finding};
use crate::gates::work::Folder;
use crate::policy::{Enforcement, Settings, Stage};

mod judge;
mod records;
mod severity;
mod support;
mod verdict;

pub use records::{approving_records, records};
pub use verdict::{StatedVote, Verdict, WRITTEN_BY};

/// Verdict files that must approve the work.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// Each kind of verdict, under a name of your choice.
    pub verdicts: BTreeMap<String, VerdictRule>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VerdictRule {
    /// Where the verdict is: JSON, YAML, TOML or Markdown. Of several files, one that approves this work is enough.
    pub paths: Vec<String>,
    /// What must have been reviewed. A review of code is bound to that code, from the push on.
    pub of: Reviewed,
    /// Whether a record from `review` or `approve` stands for the file. By default it does, unless `fix` names another step.
    records: Option<bool>,
    /// The table under `[work]` whose folders `{work}` stands for; any, if not given.
    work: Option<String>,
    /// When it is needed.
    on: Vec<Stage>,
    /// If false, it is judged only where this change has one.
    pub required: bool,
    /// The values of `verdict` or `final_verdict` that approve.
    approve: Vec<String>,
    /// The fewest experts, where it names any.
    pub min_experts: usize,
    /// The lowest `consensus_ratio`, where it states one.
    min_ratio: f64,
    /// Refuse a verdict that leaves its votes, its ratio or its mode unstated.
    strict: bool,
    /// The `issues[].severity` values that block, whatever the verdict says.
    blocking_issues: Vec<String>,
    /// The fields that must come with a `final_verdict`.
    layered_fields: Vec<String>,
    /// The files that say what is to be built. Editing one after the verdict voids it; ticking a box does not. `FILE.md#Heading` is one section.
    specification: Vec<String>,
    severity: Enforcement,
    /// The step that produces the verdict, where that is not `xp-hooks review`.
    fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reviewed {
    Design,
    Code,
    Either,
}

impl Default for VerdictRule {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            of: Reviewed::Either,
            records: None,
            work: None,
            on: vec![Stage::Commit, Stage::Push],
            required: true,
            approve: vec!["APPROVED".to_owned()],
            min_experts: 0,
            min_ratio: 0.0,
            strict: false,
            blocking_issues: Vec::new(),
            layered_fields: Vec::new(),
            specification: Vec::new(),
            severity: Enforcement::Error,
            fix: None,
        }
    }
}

const ASK_TO_SIGN: &str = "Ask a listed signer to check the verdict, run `xp-hooks seal --sign KEY` and commit the seal. A machine that holds a key runs `xp-hooks review --sign KEY` instead.";
const AGAIN: &str = "Address what the reviewers raised, then run `xp-hooks review` again.";
const REVIEW_CODE: &str = "Stage the change, then run `xp-hooks review`.";
const REVIEW_DESIGN: &str =
    "Run `xp-hooks review --design`, or ask a person to run `xp-hooks approve --design`.";

impl VerdictRule {
    pub fn takes_records(&self) -> bool {
        self.severity != Enforcement::Off && self.records.unwrap_or(self.fix.is_none())
    }

    pub fn folders(&self, cx: &Context<'_>) -> Result<Vec<Option<Folder>>> {
        cx.folders_named_in(self.paths.iter().chain(&self.specification), self.work.as_deref())
    }

    pub fn paths_of(&self, folder: Option<&Folder>) -> Vec<String> {
        folder.map_or_else(|| self.paths.clone(), |folder| folder.fill(&self.paths))
    }

    pub fn specification_of(&self, folder: Option<&Folder>) -> Vec<String> {
        folder.map_or_else(|| self.specification.clone(), |folder| folder.fill(&self.specification))
    }

    fn fix(&self) -> &str {
        self.fix.as_deref().unwrap_or(if self.of == Reviewed::Design { REVIEW_DESIGN } else { REVIEW_CODE })
    }

    fn again(&self) -> String {
        format!("Address what the reviewers raised. {}", self.fix())
    }
}

impl Gate for Review {
    const NAME: &'static str = "review";
    const KIND: Kind = Kind::Evidence;
    const LOOSER_WHEN_MORE: &'static [&'static str] = &["approve", "paths", "records"];
    const CODES: &'static [Code] = &[
        Code {
            id: "review/missing",
            meaning: "The change has code and no verdict. A verdict that git would track counts only once it is staged.",
            remedy: "Stage the change and run `xp-hooks review`, or ask a person to run `xp-hooks approve`. For a design, add `--design`.",
        },
        Code {
            id: "review/not-approved",
            meaning: "The verdict does not approve, has no `verdict` field, or a later one has rejected the work.",
            remedy: AGAIN,
        },
        Code {
            id: "review/unsupported",
            meaning: "The verdict approves, but what it states does not bear that out: a final vote against, too few experts, a low ratio, a blocking issue, or a review of requirements only.",
            remedy: AGAIN,
        },
        Code {
            id: "review/severity",
            meaning: "The verdict lists an issue whose severity is not a known word, so it is not known whether that issue blocks.",
            remedy: "Have the reviewer give it as critical, major or minor.",
        },
        Code {
            id: "review/reused",
            meaning: "The verdict was given for other work: it has reached a protected branch, or was accepted on an unrelated one.",
            remedy: "Run `xp-hooks review`. For more work in the same open sprint, run `xp-hooks seal --continue`.",
        },
        Code {
            id: "review/sprint-changed",
            meaning: "The verdict was given in another sprint than the sprint state now shows, or its sprint is closed.",
            remedy: "Run `xp-hooks review`, or `xp-hooks review --design` for this sprint's design.",
        },
        Code {
            id: "review/specification-changed",
            meaning: "This change edited the specification after the verdict. Edits inherited from the base do not count.",
            remedy: "Run `xp-hooks review`, or with `--design` for the specification alone. Or put the approved one back.",
        },
        Code {
            id: "review/code-changed",
            meaning: "The code is not what the code review saw, or the commit that it names cannot be found. A rebase or squash that keeps the change's lines is fine.",
            remedy: "Run `xp-hooks review`. Seal a review from another tool, so that it outlives its commit.",
        },
        Code {
            id: "review/expired",
            meaning: "The review's `expires` time had passed when it was committed or sealed.",
            remedy: "Run `xp-hooks review`; or repeat that review, and commit or seal it at once.",
        },
        Code {
            id: "review/unsigned",
            meaning: "The policy asks for signatures on the verdict, and too few valid ones are sealed.",
            remedy: ASK_TO_SIGN,
        },
    ];

    fn validate(&self, settings: &Settings) -> Result<()> {
        for (name, rule) in &self.verdicts {
            Folder::validate_use(
                settings,
                rule.paths.iter().chain(&rule.specification),
                rule.work.as_deref(),
            )
            .with_context(|| format!("verdicts.{name}"))?;
            ensure!(!rule.paths.is_empty() || rule.takes_records(), "verdicts.{name} needs `paths`");
            ensure!(
                (0.0..=1.0).contains(&rule.min_ratio),
                "verdicts.{name}: `min_ratio` is a score from 0 to 1"
            );
        }
        Ok(())
    }

    fn artifacts(&self) -> Vec<String> {
        self.verdicts
            .values()
            .flat_map(|rule| rule.paths.iter().chain(&rule.specification))
            .filter(|pattern| !Folder::is_named_in(pattern))
            .cloned()
            .collect()
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let exemption = cx.exemption()?;
        let (mut judgement, mut approving) = (Judgement::default(), Vec::new());
        for rule in self.verdicts.values().filter(|rule| rule.severity != Enforcement::Off) {
            let is_due = exemption.is_none()
                && cx.is_at(&rule.on)
                && !(rule.of == Reviewed::Code && cx.change.is_trunk_release());
            // A verdict is bound to what it approves as soon as a commit sees it, needed yet or not.
            for folder in if is_due || cx.at_commit() { rule.folders(cx)? } else { Vec::new() } {
                let mut reliance = Reliance::default();
                let found =
                    at_severity(Self::NAME, rule.severity, rule.judge(cx, folder.as_ref(), &mut reliance))?;
                if is_due {
                    approving.extend(reliance.uses.iter().map(|used| used.approval.path.clone()));
                    judgement.owed.extend(found);
                    judgement.reliance.absorb(reliance);
                } else {
                    let is_being_recorded = |path: &String| cx.is_rehearsal || cx.change.files().stages(path);
                    let is_late = |found: &Finding| {
                        found.code == "review/expired" && found.path.iter().any(is_being_recorded)
                    };
                    judgement.findings.extend(found.into_iter().filter(is_late));
                    judgement.reliance.absorb(reliance.unused());
                }
            }
        }
        approving.dedup();
        let has_findings = !judgement.findings.is_empty() || !judgement.owed.is_empty();
        let Judgement { reason, skipped, .. } = match exemption {
            Some(why) if !has_findings => {
                let verdicts = self.verdicts.values().flat_map(|rule| &rule.paths);
                cx.skip_unless_corrupt(
                    why,
                    &Vec::from_iter(verdicts.chain(&cx.change.policy.settings.sprint_state).cloned()),
                )?
            }
            None if approving.is_empty() && !has_findings => Judgement::skipped("no verdict is due"),
            _ => Judgement::of(Vec::new(), format!("approved by {}", approving.join(" and "))),
        };
        Ok(Judgement { reason, skipped, ..judgement })
    }
}
