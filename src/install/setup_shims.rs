//! The shims in a setup's own folder, for a repository whose `core.hooksPath` is set.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::hooks_folder::HooksFolder;
use super::relay::Relay;
use super::setup::{ConfigScope, Setup};
use super::{Hook, Notes, disk, shim, wrappers};
use crate::files;
use crate::git::settings::Worktree;

/// Where a wrapper goes that another tool has put in the place of one of these shims. It is then the earlier hook.
pub fn wrappers_beside(shims: &Path) -> PathBuf {
    shims.with_file_name("wrappers")
}

impl Setup {
    /// Writes shims for `hooks` and forwarders for git's other hooks, all handing over to `earlier`.
    pub fn write_shims(
        &self,
        hooks: &[Hook],
        binary: &str,
        earlier: &str,
        worktrees: &[Worktree],
        notes: &mut Notes,
    ) -> Result<()> {
        let in_use =
            |name: &&str| worktrees.iter().any(|tree| tree.hook_cwd().join(earlier).join(name).exists());
        let weighty = shim::WEIGHTY_HOOKS.into_iter().filter(in_use);
        let names: Vec<&str> =
            Hook::ALL.map(Hook::name).into_iter().chain(shim::OTHER_HOOKS).chain(weighty).collect();
        Relay::install(self, &names, &self.readers(worktrees))?;
        let folder = HooksFolder::of(&worktrees[0].git_dir);
        for &name in &names {
            let (path, forwarder) = (self.shims().join(name), shim::render_forwarder(name, earlier));
            let hook = Hook::named(name).filter(|hook| hooks.contains(hook));
            let renamed = wrappers::renamed_shims(&self.shims(), name)?;
            let is_wrapped = !renamed.is_empty()
                && wrappers::needs_what_it_renamed(&path)?
                && !wrappers::same_job(&path, &worktrees[0].hook_cwd().join(earlier).join(name))?;
            match hook {
                // A wrapper round a forwarder can stay, since it comes before no gate.
                None if is_wrapped => {
                    renamed
                        .iter()
                        .try_for_each(|to| disk::write_script(&self.shims().join(to), &forwarder))?;
                    continue;
                }
                Some(_) if is_wrapped => {
                    let moved = wrappers_beside(&self.shims());
                    renamed.iter().try_for_each(|to| disk::write_script(&moved.join(to), &forwarder))?;
                    disk::duplicate(&path, &moved.join(name))?;
                }
                _ => folder.retire_if_theirs(&path, notes)?,
            }
            disk::write_script(
                &path,
                &hook.map_or(forwarder, |hook| shim::render(hook, binary, Some(earlier))),
            )?;
            for path in renamed.iter().map(|renamed| self.shims().join(renamed)) {
                folder.retire_if_theirs(&path, notes)?;
                files::remove(&path)?;
            }
        }
        let unused = shim::WEIGHTY_HOOKS.into_iter().filter(|name| !names.contains(name));
        unused.map(|name| self.shims().join(name)).try_for_each(|path| files::remove(&path))
    }

    pub fn remove_shims(&self, worktrees: &[Worktree], notes: &mut Notes) -> Result<()> {
        Relay::find(&self.folder)?.map_or(Ok(()), |relay| relay.remove(worktrees))?;
        let folder = HooksFolder::of(&worktrees[0].git_dir);
        folder.clear_out(&self.shims(), notes)?;
        folder.clear_out(&wrappers_beside(&self.shims()), notes)
    }

    /// The worktrees that read this setup.
    fn readers(&self, worktrees: &[Worktree]) -> Vec<Worktree> {
        let reads = |tree: &&Worktree| {
            self.scope == ConfigScope::Shared || self.folder.parent() == Some(&tree.git_dir)
        };
        worktrees.iter().filter(reads).cloned().collect()
    }
}
