//! `install`: the git hooks and a policy; or the server's hook, the agent guard, or a CI job.

use anyhow::{Result, bail};
use clap::builder::PossibleValuesParser;

use crate::finding::Outcome;
use crate::git::Repo;
use crate::install::agent::Agent;
use crate::install::ci::{self, EarlierJob, Service};
use crate::install::journal::Journal;
use crate::install::{self, Hook, Notes, hooks, verify};
use crate::policy::{FILE as POLICY, presets};

#[derive(clap::Args)]
pub struct Args {
    /// A workflow whose gates to enforce [default: the one whose files are here, else sprint-flow]
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(presets::NAMES))]
    preset: Vec<String>,
    /// Replace .xp-hooks.toml, or with --ci the job's file
    #[arg(long)]
    force: bool,
    /// Install pre-receive, in a bare repository
    #[arg(long, conflicts_with_all = ["agent", "ci"])]
    server: bool,
    /// Add the guard to a coding agent's settings as well
    #[arg(long, value_name = "NAME")]
    agent: Vec<Agent>,
    /// Write a CI job instead of the hooks
    #[arg(long, value_name = "SERVICE")]
    ci: Option<Service>,
    /// Gate every repository of yours that holds a policy, instead of this one
    #[arg(long, conflicts_with_all = ["preset", "force", "server", "agent", "ci"])]
    global: bool,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let mut notes = Notes::new();
        if self.global {
            let done = install::global::install(&mut notes);
            return print(&notes).and(done).map(|()| Outcome::Pass);
        }
        let repo = Repo::open()?;
        let _lock = install::lock(&repo);
        let done =
            if self.server { self.on_server(&repo, &mut notes) } else { self.in_checkout(&repo, &mut notes) };
        print(&notes)?;
        done?;
        if self.only_ci() { Ok(Outcome::Pass) } else { super::verify::report(&verify::faults(&repo)?) }
    }

    fn only_ci(&self) -> bool {
        self.ci.is_some() && self.agent.is_empty()
    }

    fn on_server(&self, repo: &Repo, notes: &mut Notes) -> Result<()> {
        if repo.workdir().is_some() {
            bail!("--server is for a bare repository; in a checkout, run `xp-hooks install`");
        }
        if !self.preset.is_empty() {
            presets::record(repo, &self.presets())?;
        }
        hooks::install(repo, &Hook::SERVER, notes)?;
        notes.insert(0, "Installed pre-receive.".into());
        Ok(())
    }

    fn in_checkout(&self, repo: &Repo, notes: &mut Notes) -> Result<()> {
        let Some(workdir) = repo.workdir() else {
            bail!(
                "this repository is bare. If you commit to it, as with dotfiles, set GIT_DIR and GIT_WORK_TREE and \
                 run this again. To judge pushes to it, run `xp-hooks install --server`"
            );
        };
        let mut journal = Journal::open(repo.git_dir(), workdir)?;
        if !self.only_ci() {
            hooks::install(repo, &Hook::CLIENT, notes)?;
            notes.insert(0, format!("Installed {}.", Hook::CLIENT.map(Hook::name).join(", ")));
        }
        notes.extend(verify::jj_fault(repo).iter().map(verify::InstallFault::as_warning));
        self.write_policy(repo, &mut journal, notes)?;
        if let Some(service) = self.ci {
            let earlier = if self.force { EarlierJob::Replace } else { EarlierJob::Keep };
            ci::install(service, earlier, &mut journal, notes)?;
        }
        self.agent.iter().try_for_each(|agent| agent.dialect().install(&mut journal, notes))
    }

    fn write_policy(&self, repo: &Repo, journal: &mut Journal, notes: &mut Notes) -> Result<()> {
        if journal.read(POLICY)?.is_some() && (!self.force || self.ci.is_some()) {
            if !self.preset.is_empty() {
                notes.push(format!("Kept {POLICY}, so --preset has no effect; --force replaces the file."));
            }
            return Ok(());
        }
        let committed =
            repo.find(&format!("HEAD:{POLICY}")).filter(|_| !self.force && self.preset.is_empty());
        if let Some(id) = committed {
            journal.write(POLICY, &repo.blob(id)?)?;
            notes.push(format!("Restored {POLICY} from HEAD."));
            return Ok(());
        }
        let mut names = self.presets();
        if names.is_empty() {
            names = presets::detect(&journal.workdir);
        }
        presets::record(repo, &names)?;
        let proposal = install::proposal::FirstPolicy::new(&journal.workdir, &names)?;
        journal.write(POLICY, proposal.policy().as_bytes())?;
        notes.push(format!("Wrote {POLICY} for {}. Commit it.", names.join(" and ")));
        notes.extend(proposal.summary());
        Ok(())
    }

    fn presets(&self) -> Vec<&str> {
        self.preset.iter().map(String::as_str).collect()
    }
}

/// Paths are the user's text, so control characters in them are shown, not obeyed.
pub(super) fn print(lines: &[String]) -> Result<()> {
    super::output::print(&lines.iter().map(|line| crate::report::inert(line) + "\n").collect::<String>())
}
