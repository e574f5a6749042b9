//! Arguments in, exit code out. A file per command.

mod allow;
mod approve;
mod check;
mod ci;
mod explain;
mod feedback;
mod freeze;
mod guard;
mod hook;
mod install;
mod jj_push;
mod log;
mod manual;
mod output;
mod progress;
mod review;
mod scan;
mod seal;
mod status;
mod uninstall;
mod verify;

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

pub use output::{Output, judge};

use crate::finding::Outcome;

/// Blocks a commit or push until its evidence exists.
#[derive(Parser)]
#[command(name = "xp-hooks", version, after_help = "Exit codes: 0 passed, 1 blocked, 2 could not decide.")]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

// Deferred: a hook need not build the other commands' arguments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Install the git hooks, and write a policy if there is none. Repeating it repairs
    Install(install::Args),
    /// Say whether git will really run the gates here
    Verify,
    /// Put back what was there before `install`
    Uninstall(uninstall::Args),
    /// Show each gate's state for commit and for push, and the next step
    Status(status::Args),
    /// Run the commit gates on the index, now
    Check(check::Args),
    /// Judge a range as a push of it would be judged
    Ci(ci::Args),
    /// Show what shipped and how, or what a policy would have blocked
    Log(log::Args),
    /// Look for secrets in all history, a folder or standard input
    Scan(scan::Args),
    /// Waive one secret finding
    Allow(allow::Args),
    /// Have a panel of coding agents review the staged change, and stage its verdict
    Review(review::Args),
    /// Show a person the staged change, and stage their vote
    Approve(approve::Args),
    /// Add to the feedback log, and stage or seal it
    Feedback(feedback::Args),
    /// Validate the evidence and stage a record of it for CI
    Seal(seal::Args),
    /// Copy a draft to its panel's next frozen version, and record its fingerprint
    Freeze(freeze::Args),
    /// Say what a finding means and how to clear it, with a sample of each file
    Explain(explain::Args),
    /// Print the policy's JSON Schema
    Schema,
    /// Answer a coding agent's hook on standard input
    Guard(guard::Args),
    /// Judge what `jj git push` would send, then run it; jj runs no git hooks
    JjPush(jj_push::Args),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    #[command(hide = true)]
    Hook(hook::Args),
}

impl Command {
    fn run(self) -> Result<Outcome> {
        match self {
            Self::Install(args) => args.run(),
            Self::Verify => verify::run(),
            Self::Uninstall(args) => args.run(),
            Self::Guard(args) => args.run(),
            Self::JjPush(args) => args.run(),
            Self::Completions { shell } => manual::completions(shell),
            Self::Man => manual::man(),
            Self::Hook(args) => args.run(),
            Self::Status(args) => status::run(&args),
            Self::Check(args) => check::run(&args),
            Self::Ci(args) => ci::run(args),
            Self::Log(args) => log::run(args),
            Self::Scan(args) => scan::run(&args),
            Self::Allow(args) => allow::run(args),
            Self::Review(args) => review::run(&args),
            Self::Approve(args) => approve::run(&args),
            Self::Feedback(args) => feedback::run(&args),
            Self::Seal(args) => seal::run(args),
            Self::Freeze(args) => freeze::run(&args),
            Self::Explain(args) => explain::run(&args),
            Self::Schema => explain::schema(),
        }
    }
}

pub fn main() -> ExitCode {
    let outcome = match std::panic::catch_unwind(run) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(error)) => {
            let told = crate::secrets::redact(&format!("{error:#}"))
                .lines()
                .map(crate::report::inert)
                .collect::<Vec<_>>();
            let _ = writeln!(std::io::stderr(), "xp-hooks: {}", told.join("\n  | "));
            Outcome::Error
        }
        Err(_) => Outcome::Error,
    };
    ExitCode::from(outcome.exit_code())
}

fn run() -> Result<Outcome> {
    if let Some(hook) = hook::Args::as_a_shim_gives_them() {
        return hook.run();
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // A usage error repeats the argument, which may be a secret pasted in the wrong place.
        Err(error) if let Cow::Owned(masked) = crate::secrets::redact(&error.to_string()) => {
            anyhow::bail!("{masked}")
        }
        Err(error) if error.use_stderr() => error.exit(),
        Err(help) => return help.print().map(|()| Outcome::Pass).context("cannot write the help"),
    };
    if let Some(directory) = &cli.directory {
        std::env::set_current_dir(directory)
            .with_context(|| format!("cannot enter {}", directory.display()))?;
    }
    cli.command.run()
}
