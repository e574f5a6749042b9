//! `artifact`: a file exists, parses, has content, belongs to this change, and meets assertions.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::context::at_severity;
use super::{Context, Gate, Judgement, Kind};
use crate::approval::{Reliance, Requirement};
use crate::document::{Document, Format};
use crate::finding::{Code, Finding};
use crate::gates::work::Folder;
use crate::policy::{Branches, Enforcement, Paths, Settings, Stage};
use crate::text;

mod assertion;
mod page;

use assertion::Assertion;
use page::{Fault, Parts, Refusal};

/// Any other file that a workflow must produce.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Artifacts {
    /// Each kind of file, under a name of your choice.
    files: BTreeMap<String, ArtifactRule>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ArtifactRule {
    /// Where the file is; patterns start at the top of the repository. Every file found must pass.
    paths: Vec<String>,
    /// The table under `[work]` whose folders `{work}` stands for; any, if not given.
    work: Option<String>,
    /// When it is checked.
    on: Vec<Stage>,
    /// The changed paths that call for it; any code, if empty.
    when_changed: Paths,
    /// The branches, committed on or pushed to, that call for it; all, if empty.
    branches: Branches,
    /// Other documents that must show something for it to be checked.
    when: Vec<Condition>,
    /// Other documents that excuse it, if any shows what is asked.
    unless: Vec<Condition>,
    /// If false, it is checked only where it exists.
    required: bool,
    /// How to parse it, if its name does not tell.
    format: Option<Format>,
    /// Whether it must hold something beyond headings.
    content: bool,
    /// Markdown headings that it must have, each with text under it. `A|B` is either.
    sections: Vec<String>,
    /// Whether it must have a task box with words after it.
    tasks: bool,
    /// Text that it must hold, in any letter case.
    contains: Vec<String>,
    /// Text that it must not hold, such as a template's placeholders.
    refuse: Vec<Refusal>,
    parts: Option<Parts>,
    /// Files that it must not be older than, as far as this change's commits show.
    after: Vec<String>,
    /// Whether it must belong to this change: files that have shipped before are passed over.
    fresh: bool,
    /// What its data must show.
    assert: Vec<Assertion>,
    severity: Enforcement,
    /// The step that produces or corrects the file.
    fix: String,
}

impl Default for ArtifactRule {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            work: None,
            on: vec![Stage::Commit, Stage::Push],
            when_changed: Paths::default(),
            branches: Branches::default(),
            when: Vec::new(),
            unless: Vec::new(),
            required: true,
            format: None,
            content: false,
            sections: Vec::new(),
            tasks: false,
            contains: Vec::new(),
            refuse: Vec::new(),
            parts: None,
            after: Vec::new(),
            fresh: false,
            assert: Vec::new(),
            severity: Enforcement::Error,
            fix: "Run the workflow step that writes this file.".to_owned(),
        }
    }
}

/// Holds where the file is there and meets the assertions.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Condition {
    /// Where the file is.
    path: String,
    /// What its data must show.
    #[serde(default)]
    assert: Vec<Assertion>,
}

const WRITE_IT: &str = "Follow the finding's fix, which comes from the policy.";

impl Gate for Artifacts {
    const NAME: &'static str = "artifact";
    const KIND: Kind = Kind::Evidence;
    const LOOSER_WHEN_MORE: &'static [&'static str] = &["when", "unless"];
    const CODES: &'static [Code] = &[
        Code {
            id: "artifact/missing",
            meaning: "A file that the policy requires is not there. One that git would track counts only once it is staged.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/empty",
            meaning: "The file has no content, or lacks a section, a task or some text that it must have.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/unfinished",
            meaning: "The file still holds a placeholder from its template, an open question or other text that the policy refuses.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/malformed",
            meaning: "One of the file's repeated sections, such as a requirement, lacks a word or a subsection that each must have, or is there twice.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/stale",
            meaning: "The file must follow other files, and this change wrote one of those after it.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/reused",
            meaning: "The file must belong to this change, and it came with other work.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/assertion",
            meaning: "The file's data does not meet one of the policy's assertions, or lacks the path that it names.",
            remedy: WRITE_IT,
        },
    ];

    fn validate(&self, settings: &Settings) -> Result<()> {
        self.files.iter().try_for_each(|(name, rule)| {
            ensure!(!rule.paths.is_empty(), "files.{name} needs `paths`");
            let conditions = rule.when.iter().chain(&rule.unless).flat_map(|condition| &condition.assert);
            let valid = rule.assert.iter().chain(conditions).try_for_each(Assertion::validate);
            valid
                .and(rule.refuse.iter().try_for_each(Refusal::validate))
                .and(Folder::validate_use(settings, &rule.paths, rule.work.as_deref()))
                .with_context(|| format!("files.{name}"))
        })
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let (mut findings, mut checked, mut reliance) = (Vec::new(), Vec::new(), Reliance::default());
        for (name, rule) in &self.files {
            if rule.is_due(cx)? {
                let folders = cx.folders_named_in(&rule.paths, rule.work.as_deref())?;
                checked.extend((!folders.is_empty()).then_some(name));
                for folder in folders {
                    let found = rule.judge(cx, folder.as_ref(), &mut reliance);
                    findings.extend(at_severity(Self::NAME, rule.severity, found)?);
                }
            }
        }
        if checked.is_empty() {
            let rules = self
                .files
                .values()
                .filter(|rule| rule.severity == Enforcement::Error && rule.format.is_none());
            return cx.skip_unless_corrupt(
                "no file is due".to_owned(),
                &Vec::from_iter(
                    rules.flat_map(|rule| &rule.paths).filter(|path| !Folder::is_named_in(path)).cloned(),
                ),
            );
        }
        Ok(Judgement::owing(findings, format!("in order: {}", text::list(checked)), reliance))
    }
}

impl Artifacts {
    /// How many of the rules that block `folder` fails: of those that are due before code, and of the rest.
    pub fn shortfall(&self, cx: &Context<'_>, folder: &Folder) -> Result<(usize, usize)> {
        let (mut early, mut late) = (0, 0);
        for rule in self.files.values().filter(|rule| rule.severity == Enforcement::Error) {
            if folder.is_of(rule.work.as_deref()) && rule.paths.iter().any(|path| Folder::is_named_in(path)) {
                let found = rule.judge(cx, Some(folder), &mut Reliance::default());
                let fails = !at_severity(Self::NAME, rule.severity, found)?.is_empty();
                *(if rule.on.contains(&Stage::Commit) { &mut early } else { &mut late }) +=
                    usize::from(fails);
            }
        }
        Ok((early, late))
    }
}

fn fill(folder: Option<&Folder>, patterns: &[String]) -> Vec<String> {
    folder.map_or_else(|| patterns.to_vec(), |folder| folder.fill(patterns))
}

impl Condition {
    fn holds(&self, cx: &Context<'_>, folder: Option<&Folder>, reliance: &mut Reliance) -> Result<bool> {
        for file in cx.evidence.find(&fill(folder, std::slice::from_ref(&self.path)))? {
            reliance.cite(&file);
            if Assertion::faults(&self.assert, &file, Format::of(&file.path))?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl ArtifactRule {
    fn is_due(&self, cx: &Context<'_>) -> Result<bool> {
        let name = cx.change.destination.name();
        let on_branch =
            self.branches.is_empty() || self.branches.matches(name) || (cx.is_rehearsal && !cx.at_commit());
        if self.severity == Enforcement::Off || !on_branch || !cx.is_at(&self.on) {
            return Ok(false);
        }
        if self.when_changed.is_empty() {
            return Ok(cx.exemption()?.is_none());
        }
        let is_changed = cx.change.brought()?.iter().any(|delta| self.when_changed.matches(&delta.path));
        Ok(is_changed && cx.exemption_by_policy()?.is_none())
    }

    fn applies(&self, cx: &Context<'_>, folder: Option<&Folder>, reliance: &mut Reliance) -> Result<bool> {
        let wanted = self.when.iter().map(|c| (c, true)).chain(self.unless.iter().map(|c| (c, false)));
        for (condition, must_hold) in wanted {
            if condition.holds(cx, folder, reliance)? != must_hold {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn judge(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        reliance: &mut Reliance,
    ) -> Result<Vec<Finding>> {
        let found = self.findings(cx, folder, reliance)?;
        // Conditions are read only where they make a difference.
        if found.is_empty() || !self.applies(cx, folder, reliance)? {
            return Ok(Vec::new());
        }
        let paths = fill(folder, &self.paths);
        found.into_iter().map(|finding| cx.unless_unstaged(finding, &paths)).collect()
    }

    fn findings(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        reliance: &mut Reliance,
    ) -> Result<Vec<Finding>> {
        let (paths, fix) =
            (fill(folder, &self.paths), folder.map_or(self.fix.clone(), |f| f.step(&self.fix)));
        let mut lack = self.required.then(|| missing(cx, folder, &paths, &fix));
        let (mut findings, mut judged) = (Vec::new(), Vec::new());
        for file in if self.fresh { cx.evidence.candidates(&paths)? } else { cx.evidence.find(&paths)? } {
            if judged.contains(&file.path) {
                continue;
            }
            if self.fresh {
                let answer = cx.evidence.ask(
                    &Requirement { folder: folder.map(Folder::name), ..Requirement::default() },
                    &file,
                )?;
                if let Err(lapse) = answer.ruling {
                    let reused = Finding::error("artifact/reused", lapse.describe(&file.path), &fix);
                    lack = lack.and(Some(reused.at(&file.path)));
                    continue;
                }
                reliance.absorb(answer.reliance);
            }
            reliance.cite(&file);
            lack = None;
            judged.extend(self.fresh.then(|| file.path.clone()));
            let mut faults = self.faults(&file)?;
            if let Some(later) = written_after(cx, &file, &fill(folder, &self.after))? {
                faults.push(Fault::new("artifact/stale", format!("is older than {later}")));
            }
            findings.extend(faults.into_iter().map(|Fault { code, why, line }| {
                Finding::error(code, format!("{} {why}.", file.path), &fix).at(&file.path).on_line(line)
            }));
        }
        findings.extend(lack);
        Ok(findings)
    }

    fn faults(&self, file: &Document) -> Result<Vec<Fault>> {
        let format = self.format.unwrap_or_else(|| Format::of(&file.path));
        let mut faults = self.faults_of_text(file, format)?;
        if !self.assert.is_empty() {
            let unmet = Assertion::faults(&self.assert, file, format)?;
            faults.extend(unmet.into_iter().map(|why| Fault::new("artifact/assertion", why)));
        }
        Ok(faults)
    }
}

fn missing(cx: &Context<'_>, folder: Option<&Folder>, paths: &[String], fix: &str) -> Finding {
    let companions = folder.and_then(|folder| cx.change.policy.settings.work.get(&folder.kind));
    let wanted = companions.filter(|_| paths.is_empty()).map_or(paths, |kind| &kind.companions);
    let message = format!("This change needs {}, which is missing.", wanted.join(" or "));
    let path = paths.first().or(folder.map(|folder| &folder.path)).cloned();
    Finding { path, ..Finding::error("artifact/missing", message, fix) }
}

/// The first of the files that `patterns` name that the change wrote after it last wrote `file`.
fn written_after(cx: &Context<'_>, file: &Document, patterns: &[String]) -> Result<Option<String>> {
    let (change, repo) = (cx.change, cx.change.repo);
    let now = repo.entry(change.files(), &file.path)?;
    if patterns.is_empty() || now.is_none() {
        return Ok(None);
    }
    let commits = change.history()?.into_iter().map(|commit| repo.snapshot(commit));
    for files in std::iter::once(Ok(change.fork_files.clone())).chain(commits) {
        let files = files?;
        if repo.entry(&files, &file.path)? == now {
            for path in cx.evidence.paths(patterns)? {
                if repo.entry(&files, &path)? != repo.entry(change.files(), &path)? {
                    return Ok(Some(path));
                }
            }
            break;
        }
    }
    Ok(None)
}
