//! How a linked worktree or a submodule reaches the shims once the repository has moved, or is mounted elsewhere.
//!
//! `core.hooksPath` is either absolute or relative to the top of the worktree, where `.git` is then only a file.
//! So each such worktree holds a folder of scripts, which git ignores, that ask git where the shims are.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::disk;
use super::setup::{ConfigScope, Setup};
use crate::git::settings::Worktree;
use crate::{files, text};

const SCRIPT: &str = include_str!("../../hooks/relay.sh");
const PREFIX: &str = ".xp-hooks-relay-";

/// The line of the post-checkout forwarder that gives a new worktree its relay.
pub const COPYING: &str = r#"for relay in "${0%/*}"/../.xp-hooks-relay-*; do [ ! -f .git ] || [ -d "${relay##*/}" ] || cp -R "$relay" .; done"#;

pub struct Relay {
    /// In the setup's folder.
    original: PathBuf,
    /// It ends in random digits, so that no branch can bring scripts of its own for git to run.
    pub name: String,
}

impl Relay {
    pub fn find(setup_folder: &Path) -> Result<Option<Self>> {
        let name = files::names(setup_folder)?.into_iter().find(|name| name.starts_with(PREFIX));
        Ok(name.map(|name| Self { original: setup_folder.join(&name), name }))
    }

    /// Writes a script for each of these hooks.
    pub(super) fn install(setup: &Setup, hooks: &[&str], worktrees: &[Worktree]) -> Result<()> {
        let relay = Self::find(&setup.folder)?.unwrap_or_else(|| {
            let seed = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
            let name = format!("{PREFIX}{:.8}", text::sha256(seed.to_le_bytes()));
            Self { original: setup.folder.join(&name), name }
        });
        let git_folder = if setup.scope == ConfigScope::Worktree { "--git-dir" } else { "--git-common-dir" };
        let script = SCRIPT.replace('\r', "").replace("@GIT_FOLDER@", git_folder);
        let script = script.replace("@SHIMS@", &format!("{}/hooks", setup.scope.folder_name()));
        for folder in [relay.original.clone()].into_iter().chain(relay.copies(worktrees)) {
            files::write_quickly(&folder.join(".gitignore"), "*\n")?;
            hooks.iter().try_for_each(|hook| disk::write_script(&folder.join(hook), &script))?;
            let is_stale = |name: &String| name != ".gitignore" && !hooks.contains(&name.as_str());
            let mut stale = files::names(&folder)?.into_iter().filter(is_stale);
            stale.try_for_each(|name| files::remove(&folder.join(name)))?;
        }
        Ok(())
    }

    pub(super) fn remove(&self, worktrees: &[Worktree]) -> Result<()> {
        self.copies(worktrees).try_for_each(|copy| files::remove(&copy))?;
        files::remove(&self.original)
    }

    fn copies(&self, worktrees: &[Worktree]) -> impl Iterator<Item = PathBuf> {
        let workdirs = worktrees.iter().filter_map(|worktree| worktree.workdir.as_ref());
        workdirs.filter(|workdir| workdir.join(".git").is_file()).map(|workdir| workdir.join(&self.name))
    }
}

pub fn is_relay(hooks_path: &str) -> bool {
    hooks_path.starts_with(PREFIX)
}
