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
    #[arg(allow_hyphen_values = true)]
    text: String,
    // Were these to take hyphens too, a `-C DIR` after the text would go into the log.
    #[arg(hide = true)]
    more_words: Vec<String>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let entry = [std::slice::from_ref(&args.text), &args.more_words].concat().join(" ");
    let log = review::feedback(&Repo::open()?, &entry)?;
    output::print(&format!("xp-hooks: added to {}, for your next commit\n", inert(&log)))
        .map(|()| Outcome::Pass)
}
