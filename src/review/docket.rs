//! The staged change as it comes before a panel or a person: what they are shown, and what was said before.

use std::collections::HashSet;

use anyhow::{Result, bail};
use bstr::BString;
use serde::{Deserialize, Serialize};

use super::copy::Trust;
use super::diff::{self, Mask};
use super::memory::Recollection;
use super::prompt::{Dossier, Earlier};
use super::record::{Content, History, Record, ReviewKind};
use super::rounds::Seating;
use crate::approval::{Standing, seal};
use crate::document::Paths;
use crate::evaluate;
use crate::gates::review::records;
use crate::gates::weakening::Weakening;
use crate::gates::{Context, Gate};
use crate::git::{Delta, Snapshot};
use crate::policy::{Enforcement, FILE, GITLEAKS_FILE};
use crate::workflows;

pub struct Docket<'a> {
    pub cx: &'a Context<'a>,
    pub mask: Mask<'a>,
    pub dossier: Dossier,
    pub content: Content,
    /// From the level that the change needs, upward.
    pub levels: Vec<Seating>,
    pub history: History,
    /// The seal that holds the last of `history`.
    pub last_seal: Option<String>,
    memory: Recollection,
    private: Paths,
}

/// The clone's own note of a review, which outlasts an unstaged record.
#[derive(Serialize, Deserialize)]
struct Remembered {
    record: Record,
    specification: String,
}

impl<'a> Docket<'a> {
    pub fn open(cx: &'a Context<'a>, mode: ReviewKind, trust: Trust, mask: Mask<'a>) -> Result<Self> {
        let change = cx.change;
        let mut docket = Self {
            cx,
            mask,
            dossier: Dossier { mode, ..Dossier::default() },
            content: Content::default(),
            levels: levels(cx, mode)?,
            history: History::default(),
            last_seal: None,
            memory: Recollection::open(change.repo, trust),
            private: Paths::from_the_top(&workflows::private_paths(cx.rules))?,
        };
        docket.dossier.specification = docket.specification()?;
        match mode {
            ReviewKind::Code => docket.dossier.change = docket.change()?,
            ReviewKind::Design if docket.dossier.specification.is_empty() => bail!(no_specification(cx)),
            ReviewKind::Design => {}
        }
        docket.content = Content {
            id: docket.dossier.content_id(),
            tree: change.repo.store_tree(change.files())?.to_string(),
            fork: change.fork.map(|fork| fork.to_string()),
        };
        docket.read_history(trust)?;
        Ok(docket)
    }

    /// What no reviewer's copy holds: private reasoning, and what other reviewers have said.
    pub fn withheld(&self) -> Result<Paths> {
        let rules = [ReviewKind::Design, ReviewKind::Code]
            .into_iter()
            .flat_map(|mode| evaluate::rules_served(self.cx, mode.into()));
        let verdicts = rules
            .flat_map(|rule| rule.paths.clone())
            .filter(|path| path.ends_with(".json") && !path.contains('{'));
        let mut patterns = workflows::private_paths(self.cx.rules);
        patterns.extend(verdicts.chain([seal::FOLDER.to_owned()]));
        Paths::from_the_top(&patterns)
    }

    pub fn remembered(&self) -> Option<Record> {
        self.recall(&self.content).map(|remembered| remembered.record)
    }

    pub fn remember(&self, record: &Record) -> Result<()> {
        let specification = self.dossier.specification.clone();
        self.memory.keep(&self.content.id, &Remembered { record: record.clone(), specification })
    }

    fn recall(&self, content: &Content) -> Option<Remembered> {
        self.memory.recall(&content.id)
    }

    /// The whole change's findings, also those that a trailer has excused, with its reason.
    pub fn weakenings(&self) -> Result<Vec<String>> {
        let Context { change, rules, .. } = self.cx;
        let is_off = rules
            .gates
            .iter()
            .any(|gate| gate.registration.name == Weakening::NAME && gate.enforcement == Enforcement::Off);
        if is_off || self.dossier.mode == ReviewKind::Design {
            return Ok(Vec::new());
        }
        let judged = rules.gate::<Weakening>().unwrap_or(&Weakening::default()).judge(change, rules)?;
        let described = judged.findings.iter().chain(&judged.waived).map(|found| {
            let line = found.line.map(|line| format!(":{line}")).unwrap_or_default();
            (self.mask)(&format!(
                "{} {}{line}: {}",
                found.code,
                found.path.as_deref().unwrap_or_default(),
                found.message
            ))
        });
        Ok(described.collect())
    }

    /// The last review's open issues, and what has changed since.
    pub fn earlier(&self, last: &Record) -> Result<Earlier> {
        let specification = self.recall(&last.content).map(|then| {
            let hunks = diff::hunks(&then.specification, &self.dossier.specification, self.mask);
            if hunks.is_empty() { hunks } else { format!("(the specification)\n{hunks}") }
        });
        let changed_since = match self.dossier.mode {
            _ if last.content.id == self.content.id => Some(String::new()),
            ReviewKind::Design => specification,
            ReviewKind::Code => {
                self.code_since(&last.content)?.map(|code| specification.unwrap_or_default() + &code)
            }
        };
        Ok(Earlier { changed_since, issues: last.issues.clone() })
    }

    fn code_since(&self, then: &Content) -> Result<Option<String>> {
        let (change, repo) = (self.cx.change, self.cx.change.repo);
        let Some(tree) = repo.find(&format!("{}^{{tree}}", then.tree)) else { return Ok(None) };
        let own: HashSet<&BString> = change.deltas()?.iter().map(|delta| &delta.path).collect();
        let mut deltas = repo.diff(&Snapshot::of_tree(tree), change.files())?;
        // After a rebase, other people's work differs too.
        deltas.retain(|delta| {
            self.is_shown(delta) && (then.fork == self.content.fork || own.contains(&delta.path))
        });
        // Git may have pruned what was only ever staged.
        Ok(diff::of(repo, &deltas, self.mask).ok())
    }

    fn is_shown(&self, delta: &Delta) -> bool {
        let change = self.cx.change;
        let is_policy = delta.path == FILE || delta.path == GITLEAKS_FILE;
        (is_policy || change.is_code(delta) || !change.policy.is_workflow_file(&delta.path))
            && !self.private.matches(&delta.path)
    }

    fn change(&self) -> Result<String> {
        let change = self.cx.change;
        let (shown, hidden): (Vec<Delta>, Vec<Delta>) =
            change.deltas()?.iter().cloned().partition(|delta| self.is_shown(delta));
        let mut text = diff::of(change.repo, &shown, self.mask)?;
        // The approval will cover it, so the panel must at least know that it is there.
        text.extend(hidden.iter().filter(|delta| change.is_code(delta)).map(diff::withheld));
        if text.is_empty() {
            bail!(
                "nothing differs from the base, so there is nothing to review; stage the change with `git add` first"
            );
        }
        Ok(text)
    }

    fn specification(&self) -> Result<String> {
        let mut documents = evaluate::specification(self.cx)?;
        documents.sort_by(|one, other| one.path.cmp(&other.path));
        documents.dedup_by(|one, other| one.path == other.path);
        let public = documents.iter().filter(|document| !self.private.matches(&document.path));
        Ok(public
            .map(|document| {
                format!(
                    "file {}\n{}",
                    crate::text::spelled_out(&document.path),
                    diff::quoted(&(self.mask)(&document.text))
                )
            })
            .collect())
    }

    fn read_history(&mut self, trust: Trust) -> Result<()> {
        let evidence = &self.cx.evidence;
        for document in records(self.cx, None)? {
            let Ok(record) = serde_json::from_str::<Record>(&document.text) else { continue };
            let is_signed =
                || anyhow::Ok(!evidence.signatures_on(&document, Standing::Own)?.signers.is_empty());
            if record.mode == self.dossier.mode && (trust == Trust::ThisClone || is_signed()?) {
                self.history.add(record);
                self.last_seal = Some(document.path.clone());
            }
        }
        Ok(())
    }
}

fn levels(cx: &Context<'_>, mode: ReviewKind) -> Result<Vec<Seating>> {
    let fewest =
        evaluate::rules_served(cx, mode.into()).map(|rule| rule.min_experts).max().unwrap_or_default();
    let strengths = workflows::strengths(cx.rules, cx.change)?;
    Ok(Vec::from_iter(strengths.into_iter().map(|strength| Seating {
        level: strength.name.to_owned(),
        seats: strength.experts.max(fewest),
        most_rounds: strength.most_rounds,
    })))
}

fn no_specification(cx: &Context<'_>) -> String {
    let rules = evaluate::rules_served(cx, ReviewKind::Design.into());
    let named = rules.flat_map(|rule| rule.specification_of(None)).chain(workflows::public_paths(cx.rules));
    match Vec::from_iter(named).join(" or ") {
        none if none.is_empty() => {
            "the policy names no specification, so there is no design to review".to_owned()
        }
        places => format!("there is no specification to review; write {places}, and stage it with `git add`"),
    }
}
