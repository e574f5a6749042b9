//! Gating every clone that holds a policy, through the user's own git configuration.
//!
//! Git 2.54 and later run hooks that the configuration names, beside each repository's own. An older git has only
//! `core.hooksPath`, which replaces them, so every hook there is a script that hands over to the repository's.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::hooks_folder::HooksFolder;
use super::setup::{self, ConfigScope, INCLUDE};
use super::{Hook, Notes, disk, lasting, shim};
use crate::git::Repo;
use crate::git::settings::{self, GLOBAL_SETTING, SETUP_FOLDER, ValueType, Worktree};
use crate::{files, policy, text};

const SCRIPT: &str = include_str!("../../hooks/global.sh");
/// Lists the folders and the file that were made for the setup, deepest first.
const MADE: &str = "made";
/// Lists the git folders in which the global hooks have left an include, or what the gates remember.
const CLONES: &str = "clones";

/// Whether a hook of the global setup is to judge here. Deleting the file on a branch is no way out.
pub fn holds_policy(repo: &Repo, pushed: &[String]) -> Result<bool> {
    let branches = ["refs/remotes/*/HEAD", "refs/remotes/*/main", "refs/remotes/*/master"];
    let mut revisions =
        ["HEAD", "@{upstream}", "main", "master", "develop", "trunk"].map(String::from).to_vec();
    revisions
        .extend(repo.remotes()?.iter().flat_map(|remote| branches.map(|name| name.replace('*', remote))));
    let has_it = |revision: &String| repo.find(&format!("{revision}:{}", policy::FILE)).is_some();
    let is_on_disk = repo.workdir().is_some_and(|workdir| workdir.join(policy::FILE).exists());
    Ok(is_on_disk || pushed.iter().chain(&revisions).any(has_it))
}

/// Notes a clone in which the gates are about to remember something for the first time, for `uninstall`.
pub fn note_clone(repo: &Repo) -> Result<()> {
    let Some(folder) = repo.setting(GLOBAL_SETTING)?.filter(|_| !repo.state_dir().exists()) else {
        return Ok(());
    };
    let list = Path::new(&folder).join(CLONES);
    if !listed(&list)?.iter().any(|known| known == repo.common_dir()) {
        let line = disk::spelled(repo.common_dir())? + "\n";
        fs::File::options().create(true).append(true).open(list)?.write_all(line.as_bytes())?;
    }
    Ok(())
}

fn listed(file: &Path) -> Result<Vec<PathBuf>> {
    Ok(text::decode(&files::read(file)?.unwrap_or_default()).lines().map(PathBuf::from).collect())
}

pub fn install(notes: &mut Notes) -> Result<()> {
    let (git_config, binary) = (settings::global_file()?, lasting::binary(notes)?);
    let folder = match included(&git_config)?.pop() {
        Some(folder) => folder,
        None => {
            lasting::own_folder().context("there is no home folder")?.join(ConfigScope::Global.folder_name())
        }
    };
    if !folder.exists() {
        let made =
            folder.ancestors().skip(1).chain([git_config.as_path()]).filter(|path| !disk::exists(path));
        let made: Vec<String> = made.map(disk::spelled).collect::<Result<_>>()?;
        files::write(&folder.join(MADE), made.join("\n"))?;
    }
    let (section, key) = GLOBAL_SETTING.split_once('.').unwrap_or_default();
    let place = setup::quoted(&disk::spelled(&folder)?);
    let mut text = format!("# Written by `xp-hooks install --global`.\n[{section}]\n\t{key} = {place}\n");
    text += &setup::backstops(&Hook::CLIENT, &binary, render_backstop)?;
    let needs_shims = !settings::has_configured_hooks()?;
    if needs_shims {
        write_shims(&folder, &binary, notes)?;
        text += &setup::hooks_path(&disk::spelled(&folder.join("hooks"))?);
    }
    files::write(&folder.join("config"), text)?;
    let include = include_for(&folder)?;
    // It must come after any `core.hooksPath` that has been added since.
    if !text::decode(&files::read(&git_config)?.unwrap_or_default()).trim_end().ends_with(&include) {
        settings::remove_setting(&git_config, INCLUDE, &include)?;
        settings::append_setting(&git_config, INCLUDE, &include)?;
    }
    notes.push(format!(
        "Every repository that holds {} is now gated. Each keeps its own hooks.",
        policy::FILE
    ));
    notes.push(
        "A repository's commands and reviewers never run until you run `xp-hooks install` in it.".into(),
    );
    if needs_shims {
        notes.push(
            "This git is older than 2.54, so a clone that already sets core.hooksPath needs `xp-hooks install` too, \
             and `pre-commit install` or `lefthook install` needs GIT_CONFIG_GLOBAL=/dev/null before it."
                .into(),
        );
    }
    Ok(())
}

pub fn uninstall(notes: &mut Notes) -> Result<()> {
    let git_config = settings::global_file()?;
    for folder in included(&git_config)? {
        let made = listed(&folder.join(MADE))?;
        for git_dir in listed(&folder.join(CLONES))?.iter().filter(|git_dir| git_dir.join("HEAD").is_file()) {
            release(&git_dir.join("config"))?;
            if !git_dir.join(SETUP_FOLDER).exists() {
                super::forget(git_dir, notes)?;
            }
        }
        release(&git_config)?;
        retired_beside(&folder).clear_out(&folder.join("hooks"), notes)?;
        files::remove(&folder)?;
        // Each stays if anything has been put in it since.
        for path in made {
            let is_empty_file = path.metadata().is_ok_and(|found| found.is_file() && found.len() == 0);
            let _ = if is_empty_file { fs::remove_file(path) } else { fs::remove_dir(path) };
        }
    }
    Ok(())
}

/// Takes the global setup out of one of git's configuration files.
pub(super) fn release(git_config: &Path) -> Result<()> {
    included(git_config)?
        .iter()
        .try_for_each(|folder| settings::remove_setting(git_config, INCLUDE, &include_for(folder)?))
}

/// The folders of the global setups that a configuration file includes.
fn included(git_config: &Path) -> Result<Vec<PathBuf>> {
    let folders = settings::values(git_config, INCLUDE)?;
    let folders = folders.iter().filter_map(|file| Path::new(file).parent());
    Ok(folders
        .filter(|folder| folder.ends_with(ConfigScope::Global.folder_name()))
        .map(Path::to_owned)
        .collect())
}

fn include_for(folder: &Path) -> Result<String> {
    disk::spelled(&folder.join("config"))
}

fn retired_beside(folder: &Path) -> HooksFolder {
    HooksFolder::of(folder.parent().unwrap_or(folder))
}

fn write_shims(folder: &Path, binary: &str, notes: &mut Notes) -> Result<()> {
    let outside = Worktree { git_dir: folder.to_owned(), workdir: None };
    let redirects = outside.settings(r"^(core\.hookspath|includeif\..*)$", ValueType::Path)?;
    let own = include_for(folder)?;
    let user_redirects = redirects.iter().any(|setting| setting.value != own);
    let shims = folder.join("hooks");
    for stray in disk::names(&shims)?.iter().filter(|name| !shim::is_git_hook(name)) {
        retired_beside(folder).retire_if_theirs(&shims.join(stray), notes)?;
        files::remove(&shims.join(stray))?;
    }
    for name in Hook::ALL.map(Hook::name).into_iter().chain(shim::OTHER_HOOKS).chain(shim::WEIGHTY_HOOKS) {
        // Most git commands run these, so they do not ask git for the user's own folder unless there may be one.
        let lookup =
            if user_redirects || !shim::WEIGHTY_HOOKS.contains(&name) { Lookup::Asks } else { Lookup::Skips };
        let path = shims.join(name);
        retired_beside(folder).retire_if_theirs(&path, notes)?;
        disk::write_script(&path, &render(name, binary, lookup))?;
    }
    Ok(())
}

/// Whether a script asks git for a `core.hooksPath` of the user's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lookup {
    Asks,
    Skips,
}

fn render(name: &str, binary: &str, lookup: Lookup) -> String {
    let asks = (lookup == Lookup::Asks).to_string();
    shim::fill(SCRIPT, &[("@NAME@", name), ("@BINARY@", &text::shell_word(binary)), ("@REDIRECTED@", &asks)])
}

/// Whether `text` is what `install --global` wrote for the hook `name`.
pub(super) fn is_intact(text: &str, name: &str) -> bool {
    let is_it = |binary: String| {
        [Lookup::Asks, Lookup::Skips].iter().any(|lookup| render(name, &binary, *lookup) == text)
    };
    shim::recorded_binary(text).is_some_and(is_it)
}

/// A missing program must not block a repository that has no policy.
fn render_backstop(hook: Hook, binary: &str) -> String {
    let command =
        shim::render_backstop(hook, binary).replace(" hook --backstop ", " hook --global --backstop ");
    command.replacen("|| {\n", &format!("|| {{\n\t[ -e {} ] || exit 0\n", policy::FILE), 1)
}
