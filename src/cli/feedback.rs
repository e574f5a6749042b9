//! `feedback`: adds to the workflow's feedback log.

use anyhow::Result;

use super::output;
use crate::finding::Outcome;
use crate::git::Repo;
use crate::report::inert;
use crate::review;

#[derive(clap::Args)]
pub struct Args {
    /// What this work taught
    #[arg(required = true, allow_hyphen_values = true)]
    text: Vec<String>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let log = review::feedback(&Repo::open()?, &args.text.join(" "))?;
    output::print(&format!("xp-hooks: added to {}, for your next commit\n", inert(&log)))
        .map(|()| Outcome::Pass)
}
