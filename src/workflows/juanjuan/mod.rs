//! `audit`: the agents' event log only grows, shows each role at work, and shows a blind review.

mod quotes;

use std::rc::Rc;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::approval::Reliance;
use crate::document::{Data, Document, Place, word};
use crate::finding::{Code, Finding};
use crate::gates::{Context, Gate, Judgement, Kind};
use crate::policy::Settings;
use crate::text;

/// A JSON Lines log of `agent_spawn` and `agent_complete` events.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    /// Where the log is.
    log: String,
    /// The agents that must each have a spawn and a completion in this change's part of the log, at push.
    roles: Vec<String>,
    /// The agent whose prompt must not quote `private`.
    blind_role: String,
    /// The file that the blind agent must not see. Seals never hold its text.
    private: Option<String>,
    /// Files whose text anyone may quote.
    public: Vec<String>,
    /// How many consecutive characters make a quotation.
    quote_length: usize,
}

/// What no reviewer may see, under any policy: the architect's own folder, and the file that the gate guards.
pub fn private_paths(rules: &crate::gates::Rules) -> Vec<String> {
    let guarded = rules.gate::<Audit>().and_then(|audit| audit.private.clone());
    guarded.into_iter().chain([".architect/private".to_owned()]).collect()
}

/// The design and the requirements. A record is bound to them; the workflow's own verdicts are not, since a
/// `pass_with_conditions` asks for an edit.
pub fn public_paths(rules: &crate::gates::Rules) -> Vec<String> {
    rules.gate::<Audit>().map(|audit| audit.public.clone()).unwrap_or_default()
}

impl Default for Audit {
    fn default() -> Self {
        Self {
            log: String::new(),
            roles: Vec::new(),
            blind_role: String::new(),
            private: None,
            public: Vec::new(),
            quote_length: 50,
        }
    }
}

const RESTORE: &str = "Put the earlier lines back as they were; correct a mistake by appending an event.";
const REVIEW_BLIND: &str = "Start the work again on a new branch with a fresh log, and give the reviewer only the public design and requirements.";

impl Gate for Audit {
    const NAME: &'static str = "audit";
    const KIND: Kind = Kind::Evidence;
    const LOOSER_WHEN_MORE: &'static [&'static str] = &["quote_length", "public"];
    const CODES: &'static [Code] = &[
        Code {
            id: "audit/rewritten",
            meaning: "A commit edits, reorders or deletes lines that the log already had.",
            remedy: RESTORE,
        },
        Code {
            id: "audit/incomplete",
            meaning: "This change's part of the log lacks a role's spawn or successful completion.",
            remedy: "Run that agent to completion, with logging on.",
        },
        Code {
            id: "audit/not-blind",
            meaning: "A reviewer's prompt quotes the architect's private reasoning, or allows the file.",
            remedy: REVIEW_BLIND,
        },
        Code {
            id: "audit/unchecked",
            meaning: "Blindness could not be checked: a spawn has no `prompt_full`, or the private reasoning cannot be seen from here.",
            remedy: "Log each prompt in full; seal where the reasoning is git-ignored.",
        },
    ];

    fn validate(&self, _: &Settings) -> Result<()> {
        ensure!(!self.log.is_empty(), "`log` must say where the event log is");
        ensure!(self.quote_length > 0, "`quote_length` must be at least 1");
        Ok(())
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let (mut findings, mut owed, mut reliance) = (self.rewrites(cx)?, Vec::new(), Reliance::default());
        let needs_evidence = cx.exemption()?.is_none();
        let log = cx.evidence.get(&self.log)?.filter(|log| needs_evidence || log.place == Place::Tree);
        let mut events = Vec::new();
        if let Some(log) = &log
            && !cx.change.inherits(&self.log)?
        {
            reliance.cite(log);
            events = self.own_events(cx, log)?;
            findings.extend(self.rewrite_on_disk(cx, log, &mut reliance)?);
            findings.extend(self.blindness(cx, log, &events, &mut reliance)?);
        }
        for role in self.roles.iter().filter(|_| needs_evidence && !cx.at_commit()) {
            let has = |kind: &str| {
                events.iter().any(|(_, event)| is_event(event, kind, role) && !has_failed(event))
            };
            if let Some(kind) = ["agent_spawn", "agent_complete"].into_iter().find(|kind| !has(kind)) {
                let message = format!("{} shows no {kind} of the {role} for this change.", self.log);
                let fix = format!("Run the {role} to completion, with logging on.");
                let finding = Finding::error("audit/incomplete", message, fix).at(&self.log);
                owed.push(cx.unless_unstaged(finding, std::slice::from_ref(&self.log))?);
            }
        }
        if log.is_none() && findings.is_empty() && owed.is_empty() {
            return Ok(Judgement::skipped("there is no log to check"));
        }
        Ok(Judgement { findings, ..Judgement::owing(owed, format!("{} only grows", self.log), reliance) })
    }
}

fn is_event(event: &Data, kind: &str, role: &str) -> bool {
    let agent = event.text("agent").unwrap_or_default().to_lowercase();
    event.word("event") == word(kind)
        && (word(&agent) == word(role) || agent.split(|c: char| !c.is_alphabetic()).any(|part| part == role))
}

fn has_failed(event: &Data) -> bool {
    ["fail", "error", "timeout", "timedout", "abort", "cancel", "crash", "killed"]
        .iter()
        .any(|bad| event.word("status").starts_with(bad))
}

fn lines(log: &str) -> impl Iterator<Item = &str> {
    log.lines().map(str::trim_end).filter(|line| !line.is_empty())
}

fn appends(old: &str, new: &str) -> bool {
    let mut new = lines(new);
    lines(old).all(|line| new.next() == Some(line))
}

/// A merge may interleave its parents' lines.
fn interleaves(old: &str, new: &str) -> bool {
    let mut new = lines(new);
    lines(old).all(|line| new.any(|kept| kept == line))
}

/// A count of first lines and their digest, which a seal keeps although its copy drops home paths.
fn extent(log: &Document, count: usize) -> String {
    format!("{count} {}", text::sha256(lines(&log.text).take(count).collect::<Vec<_>>().join("\n")))
}

fn starts_with(log: &Document, seen: &str) -> bool {
    seen.split(' ')
        .next()
        .and_then(|count| count.parse().ok())
        .is_some_and(|count| extent(log, count) == seen)
}

impl Audit {
    fn rewritten(&self) -> Finding {
        Finding::error(
            "audit/rewritten",
            format!("{} lost or changed lines that it already had.", self.log),
            RESTORE,
        )
        .at(&self.log)
    }

    fn rewrites(&self, cx: &Context<'_>) -> Result<Vec<Finding>> {
        let (repo, mut findings) = (cx.change.repo, Vec::new());
        let text = |files: &_| {
            anyhow::Ok(
                Document::in_tree(repo, files, &self.log)?.map(|log| log.text.clone()).unwrap_or_default(),
            )
        };
        for step in cx.change.steps()? {
            for parent in &step.parents {
                let before = repo.snapshot(*parent)?;
                let keeps = if step.parents.len() > 1 { interleaves } else { appends };
                if repo.entry(&before, &self.log)? != repo.entry(&step.files, &self.log)?
                    && !keeps(&text(&before)?, &text(&step.files)?)
                {
                    let fix = step.commit.map_or(RESTORE.to_owned(), |id| {
                        format!("Edit commit {id:.7} with `git rebase -i` so that it only appends.")
                    });
                    findings.push(Finding {
                        fix,
                        commit: step.commit.map(|id| id.to_string()),
                        ..self.rewritten()
                    });
                    break;
                }
            }
        }
        Ok(findings)
    }

    /// An ignored log has no commits, so it is held against this change's seals and what this branch last saw.
    fn rewrite_on_disk(
        &self,
        cx: &Context<'_>,
        log: &Rc<Document>,
        reliance: &mut Reliance,
    ) -> Result<Option<Finding>> {
        if log.place == Place::Tree {
            return Ok(None);
        }
        let now =
            reliance.reading(log, "extent", || extent(log, lines(&log.text).count())).unwrap_or_default();
        let sealed = cx.evidence.earlier_versions(&self.log)?;
        let grew = if log.place == Place::Seal {
            sealed.windows(2).all(|pair| appends(&pair[0].text, &pair[1].text))
        } else {
            let key = format!("{} since {:?}", self.log, cx.change.fork);
            let mut seen = sealed
                .iter()
                .filter_map(|version| version.readings.get("extent").cloned())
                .chain(cx.evidence.note(&key)?);
            let grew = seen.all(|seen| starts_with(log, &seen));
            if grew {
                reliance.notes.insert(key, now);
            }
            grew
        };
        Ok((!grew).then(|| self.rewritten()))
    }

    /// The events after those that have already shipped, each with its line.
    fn own_events(&self, cx: &Context<'_>, log: &Document) -> Result<Vec<(usize, Data)>> {
        let mut events = log.records().collect::<Result<Vec<_>, _>>()?;
        let Some(shipped) = cx.evidence.shipped_version(&self.log)? else { return Ok(events) };
        if log.place == Place::Tree {
            let (mut old, numbered) = (lines(&shipped.text).peekable(), Vec::from_iter(log.text.lines()));
            events.retain(|(line, _)| old.next_if_eq(&numbered[line - 1].trim_end()).is_none());
        } else if appends(&shipped.text, &log.text)
            || shipped.readings.get("extent").is_some_and(|seen| starts_with(log, seen))
        {
            events.drain(..events.len().min(lines(&shipped.text).count()));
        }
        Ok(events)
    }

    fn blindness(
        &self,
        cx: &Context<'_>,
        log: &Rc<Document>,
        events: &[(usize, Data)],
        reliance: &mut Reliance,
    ) -> Result<Vec<Finding>> {
        let Some(path) = &self.private else { return Ok(Vec::new()) };
        let spawns: Vec<&(usize, Data)> =
            events.iter().filter(|(_, event)| is_event(event, "agent_spawn", &self.blind_role)).collect();
        let unchecked = |why: &str, fix: &str| {
            Finding::warning(
                "audit/unchecked",
                format!("Whether the review was blind could not be checked: {why}."),
                fix,
            )
            .at(&log.path)
        };
        let mut findings = Vec::new();
        if let Some((line, _)) = spawns.iter().find(|(_, event)| event.text("prompt_full").is_none()) {
            findings.push(
                unchecked(
                    &format!("a spawn of the {} has no `prompt_full`", self.blind_role),
                    "Log each prompt in full.",
                )
                .on_line(*line),
            );
        }
        let Some(private) = cx.evidence.get(path)?.filter(|_| !spawns.is_empty()) else {
            let may_be_ignored = !spawns.is_empty() && !cx.change.subject.is_local();
            findings.extend(may_be_ignored.then(|| {
                unchecked(
                    &format!("{path} is neither committed nor sealed"),
                    "Run `xp-hooks seal` where that file is.",
                )
            }));
            return Ok(findings);
        };
        reliance.withhold(&private);
        let public = cx.evidence.find(&self.public)?;
        public.iter().for_each(|file| reliance.cite(file));
        // A seal drops home paths from one text and not from another, so the answer is kept with whichever it holds.
        let keeper = if private.place == Place::Tree { log } else { &private };
        let leaks = reliance.reading(
            keeper,
            &format!("leaks in {}", log.digests().last().map_or("", String::as_str)),
            || {
                let prompts = spawns
                    .iter()
                    .map(|(_, event)| event.text("prompt_full").unwrap_or_default().replace("\r\n", "\n"));
                let public = Vec::from_iter(public.iter().map(|file| file.text.as_str()));
                let quoting =
                    quotes::quoting(&Vec::from_iter(prompts), &private.text, &public, self.quote_length);
                let is_allowed = |event: &Data| {
                    event.items("allowed_files").iter().any(|file| file.shown().ends_with(path.as_str()))
                };
                let leaks =
                    spawns.iter().zip(quoting).filter(|((_, event), quotes)| *quotes || is_allowed(event));
                leaks.map(|((line, _), _)| format!("{line} ")).collect()
            },
        );
        let Some(leaks) = leaks else {
            findings.push(unchecked(
                "the log has grown since the private reasoning was sealed",
                "Run `xp-hooks seal`.",
            ));
            return Ok(findings);
        };
        let message =
            format!("The {}'s prompt holds text from {path}, so the review was not blind.", self.blind_role);
        let leaks = leaks.split_whitespace().filter_map(|line| line.parse::<usize>().ok());
        findings.extend(leaks.map(|line| {
            Finding::error("audit/not-blind", &message, REVIEW_BLIND).at(&log.path).on_line(line)
        }));
        Ok(findings)
    }
}
