//! `log`: what shipped and how, or what a policy would have blocked.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::output;
use crate::evaluate::{self, LogRequest, LoggedChange};
use crate::finding::Outcome;
use crate::git::Repo;
use crate::policy::Source;
use crate::report::human::{DIM, GREEN, Page, RED, YELLOW};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// A branch, or a range such as v1.0..main [default: the protected branch, since it has had a policy]
    range: Option<String>,
    /// Show what this policy file would have blocked
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Only the latest N changes
    #[arg(short = 'n', long = "max-count", value_name = "N")]
    most: Option<usize>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Layout,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Layout {
    #[default]
    Human,
    Json,
}

/// It only describes, so it exits 0 whatever was blocked.
pub fn run(args: Args) -> Result<Outcome> {
    let trial = args.policy.as_deref().map(Source::from_file).transpose()?;
    let changes = evaluate::log(&Repo::open()?, &LogRequest { range: args.range, most: args.most, trial })?;
    let count = |outcome: Outcome| changes.iter().filter(|change| change.outcome == outcome).count();
    let [passed, blocked, undecided] = [Outcome::Pass, Outcome::Blocked, Outcome::Error].map(count);
    let excepted = changes.iter().filter(|change| !change.exceptions.is_empty()).count();
    let text = if args.format == Layout::Json {
        let summary = json!({"changes": changes.len(), "passed": passed, "blocked": blocked, "undecided": undecided, "with_exceptions": excepted});
        format!("{:#}\n", json!({"version": 1, "changes": changes, "summary": summary}))
    } else {
        let mut page = Page::new(output::width(std::io::stdout()));
        changes.iter().for_each(|change| describe(change, &mut page));
        let undecided =
            if undecided > 0 { format!(", {undecided} could not be judged") } else { String::new() };
        let verb = if args.policy.is_some() { "would have been blocked" } else { "blocked" };
        page.line(format_args!(
            "xp-hooks: {}: {passed} passed, {blocked} {verb}{undecided}; {excepted} with exceptions",
            text::count(changes.len(), "change")
        ));
        page.text
    };
    output::print(&text).map(|()| if undecided > 0 { Outcome::Error } else { Outcome::Pass })
}

fn describe(change: &LoggedChange, page: &mut Page) {
    let (style, word) = [(GREEN, "passed"), (RED, "blocked"), (RED, "error")][change.outcome as usize];
    page.labelled(
        style,
        &format!("{:.7} {} {word:<8}", change.commit, change.date.strftime("%F")),
        &change.subject,
    );
    let label = |name: &str| format!("  {name:<11}");
    for (name, people) in [("reviewers", &change.reviewers), ("signers", &change.signers)] {
        if !people.is_empty() {
            page.labelled(DIM, &label(name), &people.join(", "));
        }
    }
    change.exemption.iter().for_each(|why| page.labelled(DIM, &label("no review"), why));
    for exception in &change.exceptions {
        let place = exception.path.as_ref().map(|path| format!(" ({path})")).unwrap_or_default();
        page.labelled(
            YELLOW,
            &label(exception.kind),
            &format!("{}{place}", exception.reason.replace('\n', " ")),
        );
    }
    for finding in change.findings.iter().filter(|finding| finding.blocks()).take(10) {
        let what = finding.message.lines().next().unwrap_or_default();
        page.labelled(RED, &label("error"), &format!("{}: {what}", finding.code));
    }
    change.errors.iter().for_each(|error| page.labelled(RED, &label("error"), error));
}
