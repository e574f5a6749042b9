//! `review`: has a panel of coding agents review the staged change.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::output;
use crate::evaluate::Cleared;
use crate::finding::{Outcome, Report};
use crate::git::Repo;
use crate::policy::AgentProgram;
use crate::report::human::{self, BOLD, CYAN, DIM, GREEN, Page, RED, YELLOW};
use crate::report::inert;
use crate::review::{self, Conclusion, Issue, Options, ReviewKind, Vote};
use crate::text;

// What `review` and `approve` judge. Clap would print a doc comment in place of each command's summary.
#[derive(clap::Args)]
pub struct Matter {
    /// Judge the specification instead of the code
    #[arg(long)]
    design: bool,
    /// Take the change from this protected branch instead of the nearest, as for a promotion of develop to main
    #[arg(long, value_name = "BRANCH")]
    pub base: Option<String>,
}

impl Matter {
    pub fn mode(&self) -> ReviewKind {
        if self.design { ReviewKind::Design } else { ReviewKind::Code }
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    matter: Matter,
    /// A coding agent to ask, where the policy lists no reviewers; may be repeated
    #[arg(long, value_name = "NAME")]
    agent: Vec<AgentProgram>,
    /// Answer a rejection; the text is recorded, and shown to the panel
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reply: Option<String>,
    /// Sign the verdict with this SSH private key, or with the .pub file of a key in your agent
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let options = Options {
        mode: args.matter.mode(),
        agents: &args.agent,
        base: args.matter.base.as_deref(),
        reply: args.reply.as_deref(),
        key: args.sign.as_deref(),
        tell: &|news| _ = writeln!(std::io::stderr(), "xp-hooks: {}", inert(news)),
    };
    match review::review(&Repo::open()?, &options)? {
        Cleared::Passed(conclusion) => show(&conclusion),
        Cleared::Stopped(report) => stopped(&report),
    }
}

pub(super) fn stopped(report: &Report) -> Result<Outcome> {
    output::print(&human::render(report, output::width(std::io::stdout()))).map(|()| report.outcome())
}

pub(super) fn list_issues(page: &mut Page, issues: &[Issue]) {
    for issue in issues {
        let style = if issue.blocks() { RED } else { YELLOW };
        page.line(format_args!(
            "{style}{}{style:#} {CYAN}{}{CYAN:#}",
            issue.severity.name(),
            inert(&issue.place())
        ));
        issue.text.lines().for_each(|line| page.labelled(DIM, "  | ", line));
    }
}

pub(super) fn show(
    Conclusion { record, is_repeated, calls_for_a_person, notes }: &Conclusion,
) -> Result<Outcome> {
    let mut page = Page::new(output::width(std::io::stdout()));
    list_issues(&mut page, &record.issues);
    notes.iter().for_each(|note| page.labelled(DIM, "", note));
    let (flag, already) = (record.mode.flag(), if *is_repeated { "already " } else { "" });
    let voters = record.experts.iter().filter(|expert| expert.verdict == record.verdict);
    let mut basis = Vec::from_iter(voters.map(|expert| expert.name.as_str())).join(", ");
    if record.person.is_none() {
        basis += &format!(" (level {}, {})", record.level, text::count(record.rounds, "round"));
    }
    if record.verdict == Vote::Approved {
        page.labelled(GREEN, &format!("xp-hooks: {already}approved"), &format!(" by {basis}"));
        return output::print(&page.text).map(|()| Outcome::Pass);
    }
    page.labelled(RED, &format!("xp-hooks: changes {already}asked for"), &format!(" by {basis}"));
    if *calls_for_a_person {
        let step = format!(
            "This work has been rejected three times in a row. Stop, and ask a person to decide; they can run `xp-hooks approve{flag}`."
        );
        page.labelled(BOLD, "next: ", &step);
    } else {
        let step = format!(
            "Fix the issues, stage the fix with `git add`, and run `xp-hooks review{flag}`. If the panel is wrong, say why: \
             `xp-hooks review{flag} --reply TEXT`."
        );
        page.labelled(GREEN, "next: ", &step);
    }
    output::print(&page.text).map(|()| Outcome::Blocked)
}
