//! `ci`: what a push of a range would be judged by.

use std::io::Write;

use anyhow::{Context, Result};

use super::{Output, output};
use crate::evaluate::{self, Occasion};
use crate::event::ci::{self, Range};
use crate::finding::{Outcome, Report};
use crate::git::Repo;
use crate::report::{Format, github};

/// What the summary calls the run. The hook's word, "push", would be taken for the stage.
const ACTION: &str = "ci";

#[derive(clap::Args)]
pub struct Args {
    /// Where the target stood before [default: what GitHub or GitLab says, else the nearest protected branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The commit or tag to judge [default: what GitHub or GitLab says, else HEAD]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// The branch, or refs/tags/NAME, that it goes to [default: a protected branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// In a GitLab branch pipeline, ask for all that a merge request owes, also before one is open
    #[arg(long, conflicts_with_all = ["base", "head", "target"])]
    as_merge_request: bool,
    #[command(flatten)]
    output: Output,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn run(args: Args) -> Result<Outcome> {
    let Args { base, head, target, as_merge_request, output } = args;
    let judge = || {
        let repo = Repo::open_any_owner()?;
        let holds = |name: &str, commit: &str| match repo.find_commit(name) {
            Some(tip) => repo.contains(tip, repo.resolve(commit)?),
            None => Ok(false),
        };
        let event = ci::event(Range { base, head, target, as_merge_request }, variable, holds)?;
        Ok(evaluate::judge(&repo, &event, &Occasion::Real))
    };
    let report = judge()
        .map_or_else(|error| output::failed(ACTION, &error), |report| Report { action: ACTION, ..report });
    if variable("GITHUB_ACTIONS").or_else(|| variable("GITHUB_EVENT_NAME")).is_some() {
        tell_github(&report, output.format)?;
    }
    output.emit(ACTION, Ok(report))
}

fn tell_github(report: &Report, format: Format) -> Result<()> {
    // The runner reads both streams, and a machine format keeps standard output to itself.
    match format {
        Format::Github => {}
        Format::Human => std::io::stdout().write_all(github::annotations(report).as_bytes())?,
        _ => std::io::stderr().write_all(github::annotations(report).as_bytes())?,
    }
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let file = std::fs::OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(github::summary(report).as_bytes()))
        .with_context(|| format!("cannot write the step summary to {path}"))
}
