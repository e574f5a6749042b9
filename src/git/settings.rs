//! Git's configuration files, as git itself reads and edits them, for each worktree.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::{Repo, program};

/// The folder that `install` makes in a clone's git folder.
pub const SETUP_FOLDER: &str = "xp-hooks-setup";
/// The setting by which `install --global` names its folder.
pub const GLOBAL_SETTING: &str = "xp-hooks.global";

/// The main checkout, a linked one, or a bare repository itself.
#[derive(Debug, Clone)]
pub struct Worktree {
    pub git_dir: PathBuf,
    pub workdir: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting {
    /// `system`, `global`, `local`, `worktree` or `command`.
    pub scope: String,
    pub key: String,
    pub value: String,
}

/// How git is to read a setting's value.
#[derive(Debug, Clone, Copy)]
pub enum ValueType {
    Path,
    Bool,
}

impl Worktree {
    /// Where git starts this worktree's hooks, and so what a relative `core.hooksPath` is relative to.
    pub fn hook_cwd(&self) -> &Path {
        self.workdir.as_deref().unwrap_or(&self.git_dir)
    }

    /// Each value of each key that matches `pattern`, weakest first.
    pub fn settings(&self, pattern: &str, read_as: ValueType) -> Result<Vec<Setting>> {
        let kind = match read_as {
            ValueType::Path => "path",
            ValueType::Bool => "bool",
        };
        let mut command = program::git();
        command.env_remove("GIT_WORK_TREE").env_remove("GIT_CONFIG").arg("--git-dir").arg(&self.git_dir);
        command.args(["config", "-z", "--show-scope", "--type", kind, "--get-regexp", pattern]);
        let output = command.output().context(program::NOT_RUNNABLE)?;
        if output.status.code() == Some(1) {
            return Ok(Vec::new());
        }
        let listing = program::checked(output)?;
        let mut fields = listing.split_str("\0").map(|field| field.to_str_lossy());
        let mut settings = Vec::new();
        while let (Some(scope), Some(entry)) = (fields.next(), fields.next()) {
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, ""));
            settings.push(Setting { scope: scope.into(), key: key.into(), value: value.into() });
        }
        Ok(settings)
    }

    /// Whether the index holds `path` as it is on disk.
    pub fn has_staged_as_is(&self, path: &str) -> Result<bool> {
        let listed = |which: &str| {
            let mut command = program::git();
            command.current_dir(self.hook_cwd()).arg("--git-dir").arg(&self.git_dir).arg("--work-tree=.");
            program::output(command.args(["ls-files", which, "--", path])).map(|names| !names.is_empty())
        };
        Ok(listed("--cached")? && !listed("--modified")?)
    }
}

impl Repo {
    /// Opens the repository at `root`, whatever the environment names.
    pub fn open_at(root: &Path) -> Result<Self> {
        super::configure_libgit2();
        Ok(Self::of(git2::Repository::open(root)?))
    }

    /// Whether someone has run `install` in this clone.
    pub fn is_installed(&self) -> bool {
        self.common_dir().join(SETUP_FOLDER).exists()
    }

    /// Whether only `install --global` gates this clone. Nobody has then agreed to run the programs that its
    /// policy names, and cloning a repository must not be enough to have them run.
    pub fn awaits_install(&self) -> Result<bool> {
        Ok(!self.is_installed() && self.setting(GLOBAL_SETTING)?.is_some())
    }

    /// The main worktree, then each linked one that still exists.
    pub fn worktrees(&self) -> Result<Vec<Worktree>> {
        let common: PathBuf = self.common_dir().components().collect();
        let workdir = match self.inner.is_worktree() {
            true => git2::Repository::open(&common)?.workdir().map(Path::to_path_buf),
            false => self.workdir().map(Path::to_path_buf),
        };
        let mut found = vec![Worktree { git_dir: common.clone(), workdir }];
        for name in self.inner.worktrees()?.iter_bytes() {
            let name = name.to_str_lossy();
            let Ok(linked) = self.inner.find_worktree(&name) else { continue };
            if linked.path().is_dir() {
                let git_dir = common.join("worktrees").join(&*name);
                found.push(Worktree { git_dir, workdir: Some(linked.path().to_path_buf()) });
            }
        }
        Ok(found)
    }
}

/// Makes `key = value` the last line of its section, which is added at the end of the file if it is new.
pub fn append_setting(file: &Path, key: &str, value: &str) -> Result<()> {
    program::output(program::git().args(["config", "--file"]).arg(file).args(["--add", key, value])).map(drop)
}

/// Removes each `key = value`, and the section if that empties it.
pub fn remove_setting(file: &Path, key: &str, value: &str) -> Result<()> {
    if values(file, key)?.iter().any(|held| held == value) {
        let unset = ["--fixed-value", "--unset-all", key, value];
        program::output(program::git().args(["config", "--file"]).arg(file).args(unset))?;
    }
    Ok(())
}

/// The values that the file itself holds for `key`.
pub fn values(file: &Path, key: &str) -> Result<Vec<String>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let mut command = program::git();
    command.args(["config", "-z", "--file"]).arg(file).args(["--get-all", key]);
    let output = command.output().context(program::NOT_RUNNABLE)?;
    let listing = if output.status.code() == Some(1) { Vec::new() } else { program::checked(output)? };
    Ok(listing.to_str_lossy().split_terminator('\0').map(str::to_owned).collect())
}

/// The file that `git config --global` writes.
pub fn global_file() -> Result<PathBuf> {
    let named = |variable| std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    if let Some(file) = named("GIT_CONFIG_GLOBAL") {
        return Ok(std::path::absolute(file)?);
    }
    let home = named("HOME").or_else(std::env::home_dir).context("there is no home folder; set HOME")?;
    let (usual, xdg) = (
        home.join(".gitconfig"),
        named("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("git/config"),
    );
    Ok(if !usual.exists() && xdg.exists() { xdg } else { usual })
}

/// Whether git runs the hooks that its configuration names, as it has since 2.54.
pub fn has_configured_hooks() -> Result<bool> {
    let version = program::output(program::git().arg("--version"))?;
    let numbers =
        version.to_str_lossy().split(['.', ' ']).filter_map(|part| part.parse().ok()).collect::<Vec<u32>>();
    Ok(numbers >= vec![2, 54])
}
