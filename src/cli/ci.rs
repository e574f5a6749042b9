//! `ci`: what a push of a range would be judged by.

use std::io::Write;

use anyhow::{Context, Result};

use super::{Output, output};
use crate::evaluate::{self, Occasion};
use crate::event::ci::{self, Range};
use crate::finding::{Outcome, Report};
use crate::git::Repo;
use crate::report::{Format, github};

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
    #[command(flatten)]
    output: Output,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn run(args: Args) -> Result<Outcome> {
    let Args { base, head, target, output } = args;
    let judge = || {
        Ok(evaluate::judge(
            &Repo::open_any_owner()?,
            &ci::event(Range { base, head, target }, variable)?,
            &Occasion::Real,
        ))
    };
    let report = judge().unwrap_or_else(|error| output::failed("push", &error));
    if variable("GITHUB_ACTIONS").or_else(|| variable("GITHUB_EVENT_NAME")).is_some() {
        tell_github(&report, output.format)?;
    }
    output.emit("push", Ok(report))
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
