//! xp-hooks' part of git's configuration, and the shims that it points to where `core.hooksPath` is set.
//!
//! It is a file of its own, included at the end of git's. So the user's `core.hooksPath` is never edited,
//! and a tool that sets it again, as husky does at each `npm install`, does not switch the gates off.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::hooks_folder::HooksFolder;
use super::{Hook, Notes, disk, shim};
use crate::files;
use crate::git::settings::{self, SETUP_FOLDER, Setting, Worktree};

/// Always true. A plain `[include]` would be merged into one that stands earlier in the file.
const INCLUDE: &str = "includeIf.gitdir:**.path";

/// One of git's configuration files, with the folder that xp-hooks keeps for it.
pub struct Setup {
    git_config: PathBuf,
    pub folder: PathBuf,
    name: String,
}

/// The `core.hooksPath` values that a worktree sees, weakest first.
pub struct HooksPaths(Vec<Setting>);

impl HooksPaths {
    pub fn of(worktree: &Worktree) -> Result<Self> {
        worktree.settings(r"^core\.hookspath$", "path").map(Self)
    }

    /// The one that git uses.
    pub fn effective(&self) -> Option<&Setting> {
        self.0.last()
    }

    /// The strongest lasting one that is not ours, with or without the worktree's own.
    pub fn users(&self, of_worktree: bool) -> Option<&str> {
        let counts = |setting: &&Setting| {
            setting.scope != "command"
                && (setting.scope == "worktree") == of_worktree
                && !is_ours(&setting.value)
        };
        self.0.iter().rfind(counts).map(|setting| setting.value.as_str())
    }

    /// Whether the user's value comes after ours.
    fn overridden(&self, of_worktree: bool) -> bool {
        let scope = if of_worktree { "worktree" } else { "local" };
        self.0.iter().rfind(|setting| setting.scope == scope).is_some_and(|last| !is_ours(&last.value))
    }
}

pub fn is_ours(hooks_path: &str) -> bool {
    let folder = Path::new(hooks_path).parent().and_then(Path::file_name);
    folder.is_some_and(|name| name.to_string_lossy().starts_with(SETUP_FOLDER))
}

impl Setup {
    /// What all worktrees read.
    pub fn shared(common_dir: &Path) -> Self {
        Self::new(common_dir, "config", SETUP_FOLDER.to_owned())
    }

    pub fn of_worktree(git_dir: &Path) -> Self {
        Self::new(git_dir, "config.worktree", format!("{SETUP_FOLDER}-worktree"))
    }

    fn new(git_dir: &Path, config: &str, name: String) -> Self {
        let git_dir: PathBuf = git_dir.components().collect();
        Self { git_config: git_dir.join(config), folder: git_dir.join(&name), name }
    }

    fn is_shared(&self) -> bool {
        self.name == SETUP_FOLDER
    }

    pub fn shims(&self) -> PathBuf {
        self.folder.join("hooks")
    }

    fn include(&self) -> String {
        format!("{}/config", self.name)
    }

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
        for &name in &names {
            let path = self.shims().join(name);
            keep_if_theirs(&path, &worktrees[0].git_dir, notes)?;
            let script = match Hook::named(name).filter(|hook| hooks.contains(hook)) {
                Some(hook) => shim::render(hook, binary, Some(earlier)),
                None => shim::render_forwarder(name, earlier),
            };
            disk::write_script(&path, &script)?;
        }
        let unused = shim::WEIGHTY_HOOKS.into_iter().filter(|name| !names.contains(name));
        unused.map(|name| self.shims().join(name)).try_for_each(|path| disk::remove(&path))
    }

    /// Writes our settings, and has git read them last. With `redirect`, they send git to our shims.
    pub fn activate(&self, hooks: &[Hook], binary: &str, redirect: bool, paths: &HooksPaths) -> Result<()> {
        let mut text = String::from("# Written by `xp-hooks install`.\n");
        if self.is_shared() {
            text += &backstops(hooks, binary)?;
        }
        if redirect {
            text += &self.redirection(hooks.contains(&Hook::PreReceive))?;
        }
        files::write(&self.folder.join("config"), text)?;
        if redirect && paths.overridden(!self.is_shared()) {
            settings::remove_setting(&self.git_config, INCLUDE, &self.include())?;
        }
        if !settings::has_setting(&self.git_config, INCLUDE, &self.include())? {
            settings::append_setting(&self.git_config, INCLUDE, &self.include())?;
        }
        Ok(())
    }

    /// An absolute path serves all worktrees until the repository moves; a relative one then serves the main one.
    fn redirection(&self, is_server: bool) -> Result<String> {
        let hooks_path = |path: &str| format!("[core]\n\thooksPath = {}\n", quoted(path));
        let absolute = hooks_path(&disk::spelled(&self.shims())?);
        files::write(&self.folder.join("in-place"), &absolute)?;
        // A bare repository runs its hooks from the git folder, which may have any name.
        let (prefix, main) = if is_server { ("", "**") } else { (".git/", "**/.git") };
        files::write(&self.folder.join("moved"), hooks_path(&format!("{prefix}{}/hooks", self.name)))?;
        let git_dir = disk::spelled(self.folder.parent().unwrap_or(&self.folder))?;
        let literal: String = git_dir
            .chars()
            .flat_map(|c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c]))
            .collect();
        let include = |pattern: &str, file: &str| {
            format!("[includeIf {}]\n\tpath = {file}\n", quoted(&format!("gitdir:{pattern}")))
        };
        let linked = if is_server { include("**/worktrees/*", "in-place") } else { String::new() };
        Ok([absolute, include(main, "moved"), linked, include(&literal, "in-place")].concat())
    }

    /// Returns git to the user's own settings, then removes the folder.
    pub fn remove(&self, common_dir: &Path, notes: &mut Notes) -> Result<()> {
        settings::remove_setting(&self.git_config, INCLUDE, &self.include())?;
        self.remove_shims(common_dir, notes)?;
        disk::remove(&self.folder)
    }

    pub fn remove_shims(&self, common_dir: &Path, notes: &mut Notes) -> Result<()> {
        disk::sweep(&self.shims())?;
        for path in disk::names(&self.shims())?.iter().map(|name| self.shims().join(name)) {
            keep_if_theirs(&path, common_dir, notes)?;
        }
        disk::remove(&self.shims())
    }
}

/// People and tools such as git-lfs write hooks wherever git looks for them.
fn keep_if_theirs(path: &Path, common_dir: &Path, notes: &mut Notes) -> Result<()> {
    let folder = HooksFolder::of(common_dir);
    if path.is_file() && !shim::is_shim(path)? {
        folder.retire(path, notes)
    } else {
        folder.retire_if_edited(path, notes)
    }
}

/// Hooks in the configuration, which git 2.54 and later run wherever `core.hooksPath` points.
fn backstops(hooks: &[Hook], binary: &str) -> Result<String> {
    let folder = binary.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut text = format!("[xp-hooks]\n\tfolder = {}\n", quoted(folder));
    for &hook in hooks {
        let (name, command) = (hook.name(), quoted(&shim::render_backstop(hook, binary)));
        writeln!(text, "[hook \"xp-hooks-{name}\"]\n\tevent = {name}\n\tcommand = {command}")?;
    }
    Ok(text)
}

fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
