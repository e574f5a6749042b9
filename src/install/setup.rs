//! xp-hooks' part of git's configuration.
//!
//! It is a file of its own, included at the end of git's. So the user's `core.hooksPath` is never edited,
//! and a tool that sets it again, as husky does at each `npm install`, does not switch the gates off.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::hooks_path::HooksPaths;
use super::relay::Relay;
use super::{Hook, Notes, disk, shim};
use crate::files;
use crate::git::settings::{self, SETUP_FOLDER, Worktree};

/// Always true. A plain `[include]` would be merged into one that stands earlier in the file.
pub const INCLUDE: &str = "includeIf.gitdir:**.path";

/// Who reads one of git's configuration files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConfigScope {
    Global,
    /// All worktrees of one repository.
    Shared,
    Worktree,
}

impl ConfigScope {
    pub fn folder_name(self) -> &'static str {
        match self {
            Self::Global => "xp-hooks-setup-global",
            Self::Shared => SETUP_FOLDER,
            Self::Worktree => "xp-hooks-setup-worktree",
        }
    }

    pub fn git_name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Shared => "local",
            Self::Worktree => "worktree",
        }
    }
}

/// Where git is to look for hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShimPlace {
    HooksFolder,
    Setup,
}

/// One of a repository's configuration files, with the folder that xp-hooks keeps for it.
pub struct Setup {
    pub scope: ConfigScope,
    pub git_config: PathBuf,
    pub folder: PathBuf,
}

impl Setup {
    pub fn shared(common_dir: &Path) -> Self {
        Self::new(ConfigScope::Shared, common_dir, "config")
    }

    pub fn of_worktree(git_dir: &Path) -> Self {
        Self::new(ConfigScope::Worktree, git_dir, "config.worktree")
    }

    fn new(scope: ConfigScope, git_dir: &Path, config: &str) -> Self {
        let git_dir: PathBuf = git_dir.components().collect();
        Self { scope, git_config: git_dir.join(config), folder: git_dir.join(scope.folder_name()) }
    }

    pub fn shims(&self) -> PathBuf {
        self.folder.join("hooks")
    }

    fn include(&self) -> String {
        format!("{}/config", self.scope.folder_name())
    }

    /// Writes our settings, and has git read them last.
    pub fn activate(&self, hooks: &[Hook], binary: &str, place: ShimPlace, paths: &HooksPaths) -> Result<()> {
        let mut text = String::from("# Written by `xp-hooks install`.\n");
        if self.scope == ConfigScope::Shared {
            text += &backstops(hooks, binary, shim::render_backstop)?;
        }
        if place == ShimPlace::Setup {
            text += &self.redirection(hooks)?;
        }
        files::write(&self.folder.join("config"), text)?;
        if place == ShimPlace::Setup && paths.is_overridden(self.scope) {
            settings::remove_setting(&self.git_config, INCLUDE, &self.include())?;
        }
        if !settings::values(&self.git_config, INCLUDE)?.contains(&self.include()) {
            settings::append_setting(&self.git_config, INCLUDE, &self.include())?;
        }
        Ok(())
    }

    /// An absolute path serves all worktrees while the repository is in place. Elsewhere, a relative one serves
    /// the main worktree, and the relay serves the others. Of the rules that match, the last holds.
    fn redirection(&self, hooks: &[Hook]) -> Result<String> {
        let (name, absolute) = (self.scope.folder_name(), disk::spelled(&self.shims())?);
        let git_dir = disk::spelled(self.folder.parent().unwrap_or(&self.folder))?;
        let literal: String = git_dir
            .chars()
            .flat_map(|c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c]))
            .collect();
        let relay = Relay::find(&self.folder)?.map_or(absolute.clone(), |relay| relay.name);
        let linked = ("**/worktrees/*".to_owned(), "relayed", relay.clone());
        // A bare repository runs its hooks from the git folder, which may have any name.
        let mut rules = match hooks.contains(&Hook::PreReceive) {
            true => vec![("**".to_owned(), "moved", format!("{name}/hooks")), linked],
            false => vec![
                linked,
                ("**/modules/**".to_owned(), "relayed", relay),
                ("**/.git".to_owned(), "moved", format!(".git/{name}/hooks")),
            ],
        };
        rules.extend(
            [format!("{literal}/worktrees/*"), literal].map(|own| (own, "in-place", absolute.clone())),
        );
        let mut text = hooks_path(&absolute);
        for (pattern, file, path) in rules {
            files::write(&self.folder.join(file), hooks_path(&path))?;
            writeln!(text, "[includeIf {}]\n\tpath = {file}", quoted(&format!("gitdir:{pattern}")))?;
        }
        Ok(text)
    }

    /// Returns git to the user's own settings, then removes the folder.
    pub fn remove(&self, worktrees: &[Worktree], notes: &mut Notes) -> Result<()> {
        settings::remove_setting(&self.git_config, INCLUDE, &self.include())?;
        self.remove_shims(worktrees, notes)?;
        files::remove(&self.folder)
    }
}

/// Hooks in the configuration, which git 2.54 and later run wherever `core.hooksPath` points.
pub fn backstops(hooks: &[Hook], binary: &str, command: fn(Hook, &str) -> String) -> Result<String> {
    let folder = binary.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut text = format!("[xp-hooks]\n\tfolder = {}\n", quoted(folder));
    for &hook in hooks {
        let (name, command) = (hook.name(), quoted(&command(hook, binary)));
        writeln!(text, "[hook \"xp-hooks-{name}\"]\n\tevent = {name}\n\tcommand = {command}")?;
    }
    Ok(text)
}

pub fn hooks_path(path: &str) -> String {
    format!("[core]\n\thooksPath = {}\n", quoted(path))
}

pub fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
