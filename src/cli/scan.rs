//! `scan`: secrets in all history, a folder or standard input.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Output;
use super::progress::with_progress;
use crate::evaluate;
use crate::finding::Outcome;
use crate::git::Repo;
use crate::policy::Source;
use crate::secrets::MAX_FILE_BYTES;

#[derive(clap::Args)]
pub struct Args {
    /// Revisions and ranges as `git log` takes them, such as main or v1.0..HEAD [default: every ref]
    #[arg(value_name = "REV")]
    revisions: Vec<String>,
    /// Search this folder or file instead, ignored files too; links are not followed
    #[arg(long, value_name = "PATH", conflicts_with_all = ["revisions", "stdin"])]
    dir: Option<PathBuf>,
    /// Search standard input instead
    #[arg(long, conflicts_with = "revisions")]
    stdin: bool,
    /// Use this policy file and the .gitleaks.toml beside it, to try them before they take effect
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let report = with_progress(|progress| {
        let trial = args.policy.as_deref().map(Source::from_file).transpose()?;
        match &args.dir {
            Some(path) => evaluate::scan_disk(path, trial, progress),
            None if args.stdin => evaluate::scan_input(&standard_input()?, trial),
            None => evaluate::scan(&Repo::open()?, &args.revisions, trial, progress),
        }
    });
    args.output.emit("scan", report)
}

fn standard_input() -> Result<Vec<u8>> {
    let (mut input, mut content) = (std::io::stdin().lock().take(MAX_FILE_BYTES as u64 + 1), Vec::new());
    input.read_to_end(&mut content).context("cannot read standard input")?;
    ensure!(
        content.len() <= MAX_FILE_BYTES,
        "standard input is over the limit of {} MiB; search it in parts",
        MAX_FILE_BYTES >> 20
    );
    Ok(content)
}
