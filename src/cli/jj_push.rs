//! `jj-push`: judges what `jj git push` would send, and then runs it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::judge;
use crate::event::jj;
use crate::finding::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Arguments for `jj git push`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<String>,
}

impl Args {
    pub fn run(mut self) -> Result<Outcome> {
        for push in jj::pushes(Path::new("."), &self.args)? {
            let outcome = judge(&push)?;
            if outcome != Outcome::Pass {
                return Ok(outcome);
            }
        }
        // Otherwise jj would take in edits that were made while the gates ran.
        const AS_JUDGED: &str = "--ignore-working-copy";
        self.args.retain(|arg| arg != AS_JUDGED);
        let pushed = Command::new("jj").args(["git", "push", AS_JUDGED]).args(&self.args).status();
        Ok(if pushed.context("cannot run jj")?.success() { Outcome::Pass } else { Outcome::Error })
    }
}
