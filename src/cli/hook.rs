//! `hook`: what the shims call. Turns git's arguments and input into an event, and runs the earlier hook in its turn.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::judge;
use crate::event::{self, Event, OldTip, Update, Via};
use crate::finding::Outcome;
use crate::git::Repo;
use crate::install::chain::{self, EarlierHook, Next};
use crate::install::{Hook, global};
use crate::policy;

#[derive(clap::Args)]
pub struct Args {
    /// The path by which git ran the shim
    #[arg(long)]
    shim: Option<PathBuf>,
    /// The folder of the hooks that git ran before
    #[arg(long, requires = "shim")]
    earlier: Option<OsString>,
    /// Judge only if the shim will not
    #[arg(long, conflicts_with = "shim")]
    backstop: bool,
    /// Called by pre-commit or prek, which describe a push in variables
    #[arg(long, conflicts_with_all = ["shim", "backstop"])]
    managed: bool,
    /// Called for any repository of the user's: judge only if it holds a policy
    #[arg(long, conflicts_with = "managed")]
    global: bool,
    name: Hook,
    /// What git passed to the hook
    args: Vec<OsString>,
}

impl Args {
    /// Spares a hook the setting up of every other command. Any other line, or a mistake, is left to the whole parser.
    pub fn as_a_shim_gives_them() -> Option<Self> {
        use clap::{Args as _, FromArgMatches};

        std::env::args_os().nth(1).filter(|command| command == "hook")?;
        let command = Self::augment_args(clap::Command::new("hook").disable_help_flag(true));
        Self::from_arg_matches(&command.try_get_matches_from(std::env::args_os().skip(1)).ok()?).ok()
    }

    pub fn run(self) -> Result<Outcome> {
        let input = self.input()?;
        let is_gated = !self.global || self.is_gated_globally(input.as_deref())?;
        if self.backstop && is_gated {
            return self.stand_in(input.as_deref());
        }
        let judge = || if is_gated { self.judge(self.name, input.as_deref()) } else { Ok(Outcome::Pass) };
        let Some(shim) = &self.shim else { return judge() };
        let earlier = EarlierHook::find(self.name, shim, self.earlier.as_ref().map(AsRef::as_ref))?;
        let hand_over = || -> Result<Outcome> {
            let passed = match &earlier {
                Some(earlier) => earlier.run(&self.args, input.as_deref())?,
                None if shim.ends_with("pre-push") => {
                    chain::upload_large_files(&self.args, input.as_deref())?
                }
                None => true,
            };
            Ok(if passed { Outcome::Pass } else { Outcome::Blocked })
        };
        match self.name {
            _ if chain::is_alias(self.name, shim) => hand_over(),
            // These can change what is committed, so they go first.
            Hook::PreCommit | Hook::CommitMsg => and_then(hand_over()?, judge),
            // What pre-merge-commit stages is not committed, and git-lfs must upload nothing for a blocked push.
            Hook::PreMergeCommit | Hook::PrePush | Hook::PreReceive => and_then(judge()?, hand_over),
        }
    }

    fn input(&self) -> Result<Option<Vec<u8>>> {
        if self.managed || !matches!(self.name, Hook::PrePush | Hook::PreReceive) {
            return Ok(None);
        }
        let mut lines = Vec::new();
        std::io::stdin().read_to_end(&mut lines).context("cannot read the refs that git listed")?;
        Ok(Some(lines))
    }

    fn is_gated_globally(&self, input: Option<&[u8]>) -> Result<bool> {
        let repo = match Repo::open() {
            Err(_) if !Path::new(policy::FILE).exists() => return Ok(false),
            opened => opened?,
        };
        let updates = event::pre_push(input.unwrap_or_default())?;
        let pushed: Vec<_> = updates.into_iter().map(|update| update.new).collect();
        if !global::holds_policy(&repo, &pushed)? {
            return Ok(false);
        }
        // The gates go by this setting in leaving the repository's commands alone.
        let is_safe = repo.is_installed() || repo.awaits_install()?;
        ensure!(is_safe, "the settings of `install --global` cannot be read here; run `xp-hooks install`");
        // A home folder that cannot be written, as in an agent's sandbox, must not block a commit.
        let _ = global::note_clone(&repo);
        Ok(true)
    }

    /// Git runs this before the hooks folder's script, which may stage more. The index then waits for commit-msg.
    fn stand_in(&self, input: Option<&[u8]>) -> Result<Outcome> {
        let repo = Repo::open()?;
        let mut outcome = Outcome::Pass;
        if self.name == Hook::CommitMsg
            && merge_parents().is_empty()
            && Next::at(&repo, Hook::PreCommit)? == Next::Other
        {
            outcome = self.judge(Hook::PreCommit, None)?;
        }
        match (self.name, Next::at(&repo, self.name)?) {
            (_, Next::Shim) | (Hook::PreCommit, Next::Other) => Ok(outcome),
            _ => and_then(outcome, || self.judge(self.name, input)),
        }
    }

    fn judge(&self, hook: Hook, input: Option<&[u8]>) -> Result<Outcome> {
        let first = || self.args.first().with_context(|| format!("git passes {} an argument", hook.name()));
        let input = input.unwrap_or_default();
        let event = match hook {
            Hook::PreCommit if !chain::called_from(Hook::PreMergeCommit) => Event::Commit,
            Hook::PreCommit | Hook::PreMergeCommit => match merge_parents() {
                parents if parents.is_empty() => Event::Commit,
                parents => Event::AutomaticMerge(parents),
            },
            Hook::CommitMsg => Event::Message {
                text: std::fs::read(first()?).context("cannot read the commit message")?,
                edited: std::env::var_os("GIT_EDITOR").is_none_or(|editor| editor != ":"),
            },
            Hook::PrePush if self.managed => managed_push()?,
            Hook::PrePush => Event::Push {
                via: Via::Hook { remote: first()?.to_string_lossy().into_owned() },
                updates: event::pre_push(input)?,
            },
            Hook::PreReceive => Event::Push { via: Via::Server, updates: event::pre_receive(input)? },
        };
        judge(&event)
    }
}

fn and_then(first: Outcome, second: impl FnOnce() -> Result<Outcome>) -> Result<Outcome> {
    if first == Outcome::Pass { second() } else { Ok(first) }
}

/// During a clean merge, git names the other parents in the names of variables.
fn merge_parents() -> Vec<String> {
    let named = |(name, _): (OsString, OsString)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.to_owned());
    std::env::vars_os().filter_map(named).collect()
}

/// pre-commit and prek describe one ref. Their "from" may be a guess, so the remote-tracking ref stands for it.
fn managed_push() -> Result<Event> {
    let variable =
        |name: &str| std::env::var(format!("PRE_COMMIT_{name}")).ok().filter(|value| !value.is_empty());
    let remote = variable("REMOTE_NAME").unwrap_or_else(|| "origin".into());
    let (target, source) = (variable("REMOTE_BRANCH"), variable("LOCAL_BRANCH"));
    let old = match target.as_deref().and_then(|target| target.strip_prefix("refs/heads/")) {
        Some(branch) => Repo::open()?.reference(&format!("refs/remotes/{remote}/{branch}"))?,
        None => None,
    };
    let new = variable("TO_REF").or(source.clone()).unwrap_or_else(|| "HEAD".into());
    let old = old.map_or(OldTip::None, |id| OldTip::Reported(id.to_string()));
    Ok(Event::Push { via: Via::Hook { remote }, updates: vec![Update { target, source, old, new }] })
}
