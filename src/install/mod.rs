//! Hooks and settings on disk: putting them there, checking them, and taking them out.
//!
//! Every step leaves a state in which the earlier hooks still run, so a fault at any point loses nothing.

pub mod agent;
pub mod chain;
pub mod ci;
mod disk;
pub mod global;
pub mod hooks;
mod hooks_folder;
mod hooks_path;
pub mod journal;
mod lasting;
pub mod proposal;
pub mod relay;
mod setup;
mod setup_shims;
mod shim;
pub mod verify;
mod wrappers;
mod written;

pub use lasting::own_folder;
pub use shim::Hook;
pub use written::wrote;

use std::path::Path;

use anyhow::Result;

use crate::files;
use crate::git::Repo;
use agent::Agent;
use journal::Journal;

/// What a run did or wants the user to know, a line each.
pub type Notes = Vec<String>;

/// Keeps other installs and uninstalls out until dropped, where folders can be locked.
pub fn lock(repo: &Repo) -> Option<std::fs::File> {
    std::fs::File::open(repo.common_dir()).ok().filter(|folder| folder.lock().is_ok())
}

/// Takes out the hooks, the guard, and the files that `install` wrote and nobody has since changed or added to git.
pub fn uninstall(repo: &Repo, notes: &mut Notes) -> Result<()> {
    hooks::uninstall(repo, notes)?;
    for worktree in repo.worktrees()? {
        let Some(workdir) = &worktree.workdir else { continue };
        let journal = Journal::open(&worktree.git_dir, workdir)?;
        Agent::ALL.iter().try_for_each(|agent| agent.dialect().uninstall(&journal))?;
        for name in
            journal.names().iter().filter(|name| Agent::ALL.iter().all(|agent| agent.dialect().file != *name))
        {
            if (worktree.has_staged_as_is(name)? || !journal.undo(name)?) && workdir.join(name).exists() {
                notes.push(format!("Left {name}, which has been edited or added to git."));
            }
        }
        forget(&worktree.git_dir, notes)?;
    }
    forget(repo.common_dir(), notes)
}

fn forget(git_dir: &Path, notes: &mut Notes) -> Result<()> {
    let state = git_dir.join("xp-hooks");
    let replaced = state.join(files::REPLACED_VERDICTS);
    for name in disk::names(&replaced)? {
        let kept = git_dir.join("verdicts-replaced-by-xp-hooks").join(&name);
        disk::duplicate(&replaced.join(name), &kept)?;
        notes.push(format!("A verdict that a review replaced is kept as {}.", kept.display()));
    }
    files::remove(&state)
}
