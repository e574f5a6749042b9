//! `approve`: shows a person what they are approving, and records their vote.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::output;
use super::review::{Matter, list_issues, show, stopped};
use crate::evaluate::Cleared;
use crate::finding::Outcome;
use crate::git::Repo;
use crate::report::human::{BOLD, Page, YELLOW};
use crate::report::inert;
use crate::review::{self, Proposal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    matter: Matter,
    /// Sign the vote, which then also accepts this code, with this SSH private key or the .pub file of a key in your agent
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let (mode, base) = (args.matter.mode(), args.matter.base.as_deref());
    match review::approve(&Repo::open()?, mode, base, args.sign.as_deref(), confirm)? {
        Cleared::Passed(Some(conclusion)) => show(&conclusion),
        Cleared::Passed(None) => {
            output::print("xp-hooks: not approved; nothing is recorded\n").map(|()| Outcome::Blocked)
        }
        Cleared::Stopped(report) => stopped(&report),
    }
}

fn confirm(proposal: &Proposal<'_>) -> Result<bool> {
    let mut page = Page::new(output::width(std::io::stdout()));
    for line in proposal.specification.lines().chain(proposal.change.lines()) {
        let style = match line.chars().next() {
            Some('+') => anstyle::AnsiColor::Green.on_default(),
            Some('-') => anstyle::AnsiColor::Red.on_default(),
            Some(' ' | '|' | '@') => anstyle::Style::new(),
            _ => BOLD,
        };
        page.line(format_args!("{style}{}{style:#}", inert(&line.replace('\t', "    "))));
    }
    proposal
        .weakenings
        .iter()
        .flat_map(|found| found.lines())
        .for_each(|line| page.labelled(YELLOW, "warning ", line));
    if !proposal.open_issues.is_empty() {
        page.labelled(BOLD, "The last review left these issues open:", "");
        list_issues(&mut page, proposal.open_issues);
    }
    let is_asked = std::io::stdin().is_terminal();
    if is_asked {
        page.text += &format!("Approve this as {}? [y/N] ", inert(proposal.person));
    }
    output::print(&page.text)?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).context("cannot read your answer")?;
    Ok(match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => true,
        "" => !is_asked,
        _ => false,
    })
}
