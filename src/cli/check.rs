//! `check`: the commit gates on the index, now.

use std::path::PathBuf;

use anyhow::Result;

use super::Output;
use crate::evaluate::{self, Occasion};
use crate::event::Event;
use crate::finding::Outcome;
use crate::gates::command::Coverage;
use crate::git::Repo;
use crate::policy::Source;

#[derive(clap::Args)]
pub struct Args {
    /// Run every check of the policy afresh, on all files and not only the changed ones
    #[arg(long)]
    all: bool,
    /// Judge by this policy file, to try it before it takes effect
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let judge = || {
        let coverage = if args.all { Coverage::All } else { Coverage::Changed };
        let occasion = args
            .policy
            .as_deref()
            .map(Source::from_file)
            .transpose()?
            .map_or(Occasion::Check(coverage), |policy| Occasion::Trial(policy, coverage));
        Ok(evaluate::judge(&Repo::open()?, &Event::Commit, &occasion))
    };
    args.output.emit("commit", judge())
}
