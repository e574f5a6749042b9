//! `seal`: stages a record of the evidence, bound to what it approves.

use std::path::PathBuf;

use anyhow::Result;

use super::{Output, output};
use crate::evaluate::{self, SealRequest, Sealed};
use crate::finding::Outcome;
use crate::git::Repo;
use crate::report::Format;
use crate::report::human::{GREEN, Page, YELLOW};

#[derive(clap::Args)]
pub struct Args {
    /// Carry the verdict and feedback on to more work of the same open sprint
    #[arg(long = "continue")]
    continuing: bool,
    /// In an emergency, let exactly this change through, where the base's policy allows that
    #[arg(long = "override", requires = "reason", conflicts_with = "continuing")]
    overriding: bool,
    /// Why the override is needed; it is reported wherever the change is judged
    #[arg(long, value_name = "TEXT", requires = "overriding")]
    reason: Option<String>,
    /// Sign with this SSH private key, or with the .pub file of a key in your agent
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Outcome> {
    let request =
        SealRequest { is_continuing: args.continuing, override_reason: args.reason, key: args.sign };
    let seal = || {
        anyhow::ensure!(
            request.override_reason.as_ref().is_none_or(|reason| !reason.trim().is_empty()),
            "--reason must say why"
        );
        evaluate::seal(&Repo::open()?, &request)
    };
    let (news, report) = match seal() {
        Ok((Sealed::Staged(path), report)) => (format!("sealed and staged; commit it: {path}"), report),
        Ok((Sealed::Unchanged(path), report)) => (format!("already sealed in {path}"), report),
        Ok((Sealed::Nothing, report)) => ("there is nothing to seal".to_owned(), report),
        refused => return args.output.emit("seal", refused.map(|(_, report)| report)),
    };
    if args.output.format != Format::Human {
        return args.output.emit("seal", Ok(report));
    }
    args.output.write_files(&report)?;
    let mut page = Page::new(output::width(std::io::stdout()));
    for finding in report.findings.iter().take(10) {
        page.labelled(YELLOW, "before shipping: ", &format!("{} ({})", finding.message, finding.code));
    }
    page.labelled(GREEN, "xp-hooks: ", &news);
    output::print(&page.text).map(|()| Outcome::Pass)
}
