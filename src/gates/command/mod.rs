//! `command`: the project's own build, lint and test commands pass on exactly the judged content.

mod findings;
mod runner;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use bstr::BString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use runner::{AWAITS_INSTALL, Coverage, Edits, Exit, Failure, Job, Runner};

use super::{Context, Gate, Judgement, Kind};
use crate::finding::{Code, Finding};
use crate::git::{Delta, Snapshot};
use crate::policy::{Enforcement, Paths, Policy, Settings, Stage};
use crate::text;

const USUAL_FIX: &str = "Fix what it reports, stage the fix, and try again.";
const ADOPT: &str = "If you trust this repository, run `xp-hooks install` here.";

/// Commands that must pass on exactly the judged content, and leave it as it is.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Commands {
    /// Each command, under a name of your choice.
    checks: BTreeMap<String, Check>,
    /// Git-ignored paths, such as installed dependencies, that a private checkout gets copies of.
    #[serde(alias = "link")]
    copy: Paths,
    /// Warn if there are no checks.
    expected: bool,
}

impl Default for Commands {
    fn default() -> Self {
        Self {
            checks: BTreeMap::new(),
            copy: Paths::new(["node_modules", ".venv", "venv", "vendor"]).expect("these are valid patterns"),
            expected: false,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Check {
    /// A line for `sh`. Where it has `"$@"`, that is the changed files that still exist.
    run: String,
    /// When it runs.
    on: Vec<Stage>,
    /// The changed paths that call for it; if empty, any but prose and the workflow's own files.
    when_changed: Paths,
    /// Seconds, after which it and all that it started are ended.
    timeout: u64,
    /// Whether it may run beside other parallel checks.
    parallel: bool,
    severity: Enforcement,
    /// What to do when it fails.
    fix: String,
}

impl Default for Check {
    fn default() -> Self {
        Self {
            run: String::new(),
            on: vec![Stage::Commit, Stage::Push],
            when_changed: Paths::default(),
            timeout: 600,
            parallel: false,
            severity: Enforcement::Error,
            fix: USUAL_FIX.to_owned(),
        }
    }
}

impl Gate for Commands {
    const NAME: &'static str = "command";
    const KIND: Kind = Kind::Command;
    const CODES: &'static [Code] = &[
        Code {
            id: "command/failed",
            meaning: "A command failed on the content being committed or pushed, or could not be started. The finding has its output.",
            remedy: "Fix what it reports, or install the missing tool.",
        },
        Code {
            id: "command/modified",
            meaning: "A command changed tracked files, so it did not pass on the content as it was. The finding shows the change.",
            remedy: "Stage the change and commit it. If the command ran in a private checkout, run it by hand first.",
        },
        Code {
            id: "command/timeout",
            meaning: "A command ran past its time limit, and was ended with all that it had started.",
            remedy: "Find what hangs or has become slow.",
        },
        Code {
            id: "command/not-run",
            meaning: "Only `install --global` gates this clone, and that never runs a repository's commands.",
            remedy: ADOPT,
        },
        Code {
            id: "command/none",
            meaning: "The workflow expects deterministic checks, and the policy lists none.",
            remedy: "Ask a maintainer to list the project's build, lint and test commands.",
        },
    ];

    fn validate(&self, _: &Settings) -> Result<()> {
        for (name, check) in &self.checks {
            ensure!(!check.run.trim().is_empty(), "checks.{name} needs `run`");
            ensure!(check.timeout > 0, "checks.{name}: `timeout` must be at least 1 second");
        }
        let leaves = |path: &String| path.split('/').any(|part| part == "..");
        ensure!(!self.copy.written().iter().any(leaves), "`copy` takes paths inside the repository");
        Ok(())
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        if self.checks.is_empty() && self.expected && cx.change.brings_code()? {
            let fix = "Ask a maintainer to list the project's build, lint and test commands.";
            let finding =
                Finding::warning("command/none", "No deterministic checks are configured, so none ran.", fix);
            return Ok(Judgement {
                findings: vec![finding],
                ..Judgement::skipped("no commands are configured")
            });
        }
        let (checks, jobs): (Vec<&Check>, Vec<Job<'_>>) = self.due(cx)?.into_iter().unzip();
        if jobs.is_empty() {
            return Ok(Judgement::skipped("no command is due"));
        }
        if let Some(why) = cx.runner.refusal()? {
            let warning = || Finding::warning("command/not-run", format!("The policy's {why}."), ADOPT);
            let findings = (why == AWAITS_INSTALL).then(warning).into_iter().collect();
            return Ok(Judgement { findings, ..Judgement::skipped(why) });
        }
        let failures = cx.runner.run(cx.change.files(), &self.copy, &jobs)?;
        let findings = (checks.iter().zip(&jobs).zip(failures))
            .filter_map(|((check, job), failure)| Some(findings::describe(job.name, check, &failure?)));
        Ok(Judgement::of(
            findings.collect(),
            format!("passed: {}", text::list(jobs.iter().map(|job| job.name))),
        ))
    }
}

impl Commands {
    /// The name and the `run` line of each check that is not turned off.
    pub fn lines(&self) -> impl Iterator<Item = (&str, &str)> {
        let active = self.checks.iter().filter(|(_, check)| check.severity != Enforcement::Off);
        active.map(|(name, check)| (name.as_str(), check.run.as_str()))
    }

    /// No exemption counts here: those excuse evidence, never checks.
    fn due(&self, cx: &Context<'_>) -> Result<Vec<(&Check, Job<'_>)>> {
        let everything = match cx.runner.coverage() {
            Coverage::All => Some(cx.change.repo.diff(&Snapshot::default(), cx.change.files())?),
            Coverage::Changed => None,
        };
        let mut due = Vec::new();
        for (name, check) in self.checks.iter().filter(|(_, check)| check.severity != Enforcement::Off) {
            let changed = match &everything {
                Some(everything) => everything,
                None if cx.is_at(&check.on) => cx.change.touched()?,
                None => continue,
            };
            due.extend(check.job(name, changed, cx.change.policy).map(|job| (check, job)));
        }
        Ok(due)
    }
}

impl Check {
    fn job<'a>(&'a self, name: &'a str, changed: &[Delta], policy: &Policy) -> Option<Job<'a>> {
        let mut calling = changed.iter().filter(|delta| {
            if self.when_changed.is_empty() {
                policy.calls_for_checks(&delta.path)
            } else {
                self.when_changed.matches(&delta.path)
            }
        });
        let mut arguments = Vec::new();
        if ["$@", "${@", "$*", "${*"].iter().any(|all_arguments| self.run.contains(all_arguments)) {
            let existing = calling.filter(|delta| delta.new.is_some_and(|entry| entry.is_blob()));
            arguments.extend(existing.map(|delta| as_argument(&delta.path)));
            arguments.first()?;
        } else {
            calling.next()?;
        }
        let timeout = Duration::from_secs(self.timeout);
        Some(Job { name, script: &self.run, arguments, timeout, parallel: self.parallel })
    }
}

/// A name must not pass for an option.
fn as_argument(path: &BString) -> BString {
    if path.starts_with(b"-") { [b"./", path.as_slice()].concat().into() } else { path.clone() }
}
