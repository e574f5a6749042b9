//! Installing and removing the git hooks of a repository, for all its worktrees.

use std::fs;

use anyhow::Result;

use super::hooks_folder::HooksFolder;
use super::hooks_path::HooksPaths;
use super::setup::{ConfigScope, Setup, ShimPlace};
use super::{Hook, Notes, disk, global, shim};
use crate::files;
use crate::git::Repo;
use crate::git::settings::Worktree;

/// Present if there was no hooks folder before.
const MADE_FOLDER: &str = "made-hooks-folder";

/// Makes git run `wanted`, and go on running every hook that it ran before. Repeating it repairs.
pub fn install(repo: &Repo, wanted: &[Hook], notes: &mut Notes) -> Result<()> {
    let binary = super::lasting::binary(notes)?;
    let worktrees = repo.worktrees()?;
    let main = &worktrees[0];
    let (folder, setup) = (HooksFolder::of(&main.git_dir), Setup::shared(&main.git_dir));
    let present = installed(main)?;
    let hooks: Vec<_> =
        Hook::ALL.into_iter().filter(|hook| wanted.contains(hook) || present.contains(hook)).collect();
    let paths = HooksPaths::of(main)?;
    if let Some(earlier) = shared_earlier(main, &paths)? {
        setup.write_shims(&hooks, &binary, &earlier, &worktrees, notes)?;
        folder.restore(notes)?;
        setup.activate(&hooks, &binary, ShimPlace::Setup, &paths)?;
        notes.push(format!("The hooks in {earlier} keep running."));
    } else {
        if !folder.hooks.exists() {
            files::write(&setup.folder.join(MADE_FOLDER), "")?;
        }
        folder.install(&hooks, &binary, notes)?;
        setup.activate(&hooks, &binary, ShimPlace::HooksFolder, &paths)?;
        setup.remove_shims(&worktrees, notes)?;
    }
    for worktree in worktrees.iter().filter(|worktree| worktree.git_dir.join("config.worktree").exists()) {
        let (setup, paths) = (Setup::of_worktree(&worktree.git_dir), HooksPaths::of(worktree)?);
        match paths.users(ConfigScope::Worktree) {
            // The shared shims already hand over to whatever was in `.git/hooks`.
            Some(earlier) if !holds_shims(worktree, earlier, &folder)? => {
                setup.write_shims(&hooks, &binary, earlier, &worktrees, notes)?;
                setup.activate(&hooks, &binary, ShimPlace::Setup, &paths)?;
            }
            _ => setup.remove(&worktrees, notes)?,
        }
    }
    global::release(&setup.git_config)
}

/// The hooks that have a shim.
pub(super) fn installed(main: &Worktree) -> Result<Vec<Hook>> {
    let mut hooks = Vec::new();
    for hook in Hook::ALL {
        let judges = |shims: &std::path::Path| -> Result<bool> {
            Ok(shim::read(&shims.join(hook.name()))?
                .is_some_and(|text| shim::recorded_binary(&text).is_some()))
        };
        if judges(&HooksFolder::of(&main.git_dir).hooks)? || judges(&Setup::shared(&main.git_dir).shims())? {
            hooks.push(hook);
        }
    }
    Ok(hooks)
}

fn holds_shims(worktree: &Worktree, hooks_path: &str, folder: &HooksFolder) -> Result<bool> {
    let named = worktree.hook_cwd().join(hooks_path);
    Ok(files::is_same_place(&named, &folder.hooks) && shim::is_shim(&named.join(Hook::PreCommit.name()))?)
}

/// The folder whose hooks git would run without xp-hooks, unless that is a `.git/hooks` that shims can go in.
pub(super) fn shared_earlier(main: &Worktree, paths: &HooksPaths) -> Result<Option<String>> {
    let hooks = HooksFolder::of(&main.git_dir).hooks;
    // A link leads to tracked files, or out of the repository.
    let writable = !hooks.is_symlink() && (hooks.is_dir() || !hooks.exists());
    Ok(match paths.users(ConfigScope::Shared) {
        Some(path) if writable && std::path::Path::new(path) == hooks => None,
        Some(path) => Some(path.to_owned()),
        None if writable => None,
        None => Some(disk::spelled(&hooks)?),
    })
}

/// Returns every worktree to the hooks that it had.
pub fn uninstall(repo: &Repo, notes: &mut Notes) -> Result<()> {
    let worktrees = repo.worktrees()?;
    let common = &worktrees[0].git_dir;
    for worktree in &worktrees {
        Setup::of_worktree(&worktree.git_dir).remove(&worktrees, notes)?;
    }
    let (folder, setup) = (HooksFolder::of(common), Setup::shared(common));
    if folder.hooks.is_dir() || folder.displaced.is_dir() {
        folder.restore(notes)?;
    }
    if setup.folder.join(MADE_FOLDER).exists() {
        // It stays if anything has been put in it since.
        let _ = fs::remove_dir(&folder.hooks);
    }
    setup.remove(&worktrees, notes)
}
