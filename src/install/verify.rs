//! Will git really run the gates here?

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::hooks_folder::HooksFolder;
use super::hooks_path::{self, HooksPaths};
use super::setup::{ConfigScope, Setup};
use super::{Hook, disk, global, hooks, shim};
use crate::event::jj;
use crate::files;
use crate::git::Repo;
use crate::git::settings::{self, ValueType, Worktree};

pub const REINSTALL: &str = "run `xp-hooks install`";
const PATH_CHANGED: &str = "core.hooksPath has changed, and the hooks that it now names do not run";

#[derive(Debug, PartialEq, Eq)]
pub struct InstallFault {
    pub what: String,
    pub fix: String,
}

impl InstallFault {
    pub fn new(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { what: what.into(), fix: fix.into() }
    }

    pub fn as_warning(&self) -> String {
        format!("warning: {}; {}.", self.what, self.fix)
    }
}

#[derive(Default)]
pub struct Health {
    pub faults: Vec<InstallFault>,
    /// What works here, and would not on a teammate's system.
    pub warnings: Vec<InstallFault>,
}

/// jj commits and pushes without git's hooks, and has none of its own.
pub fn jj_fault(repo: &Repo) -> Option<InstallFault> {
    repo.workdir().filter(|workdir| jj::is_colocated(workdir)).map(|_| {
        InstallFault::new(
            "jj shares this repository and runs no hooks, so nothing judges `jj git push`",
            "push with `xp-hooks jj-push`, which judges first and takes the same arguments",
        )
    })
}

/// Each reason why git would skip the gates, or an earlier hook, in any worktree.
pub fn faults(repo: &Repo) -> Result<Vec<InstallFault>> {
    let worktrees = repo.worktrees()?;
    let main = &worktrees[0];
    // Dotfiles, or a bare clone with worktrees, seen without its work tree.
    let is_server = repo.workdir().is_none() && hooks::installed(main)? != Hook::CLIENT;
    let is_global = relies_on_global(repo)?;
    let mut inspection = Inspection {
        main,
        hooks: if is_server { &Hook::SERVER } else { &Hook::CLIENT },
        fix: if is_server { "run `xp-hooks install --server`" } else { REINSTALL },
        faults: Vec::new(),
        binaries: Vec::new(),
    };
    for worktree in worktrees.iter().filter(|worktree| worktree.workdir.is_none() == repo.workdir().is_none())
    {
        if is_global { inspection.global(worktree) } else { inspection.folder(worktree) }?;
        inspection.switches(worktree)?;
    }
    for binary in std::mem::take(&mut inspection.binaries) {
        inspection.binary(&binary);
    }
    Ok(inspection.faults)
}

/// Whether `install --global` is all that gates this checkout.
pub fn relies_on_global(repo: &Repo) -> Result<bool> {
    Ok(repo.workdir().is_some() && repo.awaits_install()? && global::holds_policy(repo, &[])?)
}

struct Inspection<'a> {
    main: &'a Worktree,
    hooks: &'a [Hook],
    fix: &'a str,
    faults: Vec<InstallFault>,
    binaries: Vec<String>,
}

impl Inspection<'_> {
    fn add(&mut self, fault: InstallFault) {
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    /// A fault that installing again repairs.
    fn repairable(&mut self, what: String) {
        self.add(InstallFault::new(what, self.fix));
    }

    fn global(&mut self, worktree: &Worktree) -> Result<()> {
        match HooksPaths::of(worktree)?.effective().filter(|setting| hooks_path::is_global(&setting.value)) {
            Some(setting) => self.global_shims(&setting.value),
            None if settings::has_configured_hooks()? => Ok(()),
            None => self.folder(worktree),
        }
    }

    fn global_shims(&mut self, folder: &str) -> Result<()> {
        let own_fix = std::mem::replace(&mut self.fix, "run `xp-hooks install --global`");
        let checked = self.shims(Path::new(folder));
        self.fix = own_fix;
        checked
    }

    fn folder(&mut self, worktree: &Worktree) -> Result<()> {
        let paths = HooksPaths::of(worktree)?;
        let default = HooksFolder::of(&self.main.git_dir).hooks;
        let Some(setting) = paths.effective() else { return self.shims(&default) };
        let folder = worktree.hook_cwd().join(format!("{}/", setting.value));
        let homes =
            [Setup::shared(&self.main.git_dir).shims(), Setup::of_worktree(&worktree.git_dir).shims()];
        let redirected = format!(
            "core.hooksPath ({}) sends git to {:?} in {}, past the gates",
            setting.scope,
            setting.value,
            worktree.hook_cwd().display()
        );
        if files::is_same_place(&folder, &default) {
            self.shims(&default)?;
        } else if setting.scope == "command" {
            self.add(InstallFault::new(redirected, "unset GIT_CONFIG_COUNT and GIT_CONFIG_PARAMETERS"));
        } else if hooks_path::is_global(&setting.value) {
            self.global_shims(&setting.value)?;
            self.shims(&default)?;
            if hooks::shared_earlier(self.main, &paths)?.is_some() {
                self.repairable(PATH_CHANGED.into());
            }
        } else if !hooks_path::is_ours(&setting.value) {
            self.repairable(redirected);
        } else if Path::new(&setting.value).is_relative()
            || !homes.iter().any(|home| files::is_same_place(home, &folder))
        {
            self.repairable("the repository has moved, and core.hooksPath still names its old place".into());
        } else {
            self.shims(&folder)?;
            self.handover(worktree, &folder, &paths)?;
        }
        Ok(())
    }

    fn shims(&mut self, folder: &Path) -> Result<()> {
        for &hook in self.hooks {
            let path = folder.join(hook.name());
            let text = shim::read(&path)?;
            let problem = match &text {
                None if !disk::exists(&path) => "is missing",
                None => "is not xp-hooks' shim",
                Some(text) if text.contains("\r\n") => "has CRLF line endings",
                Some(text) if !shim::is_intact(text, hook) && !global::is_intact(text, hook.name()) => {
                    "has been edited"
                }
                Some(_) if !disk::is_executable(&path) => "is not executable",
                Some(text) => {
                    self.binaries
                        .extend(shim::recorded_binary(text).filter(|new| !self.binaries.contains(new)));
                    continue;
                }
            };
            self.repairable(format!("{} {problem}", path.display()));
        }
        Ok(())
    }

    /// The shims must still hand over to the folder that the user's own settings name.
    fn handover(&mut self, worktree: &Worktree, folder: &Path, paths: &HooksPaths) -> Result<()> {
        let shared = hooks::shared_earlier(self.main, paths)?;
        let wanted = paths.users(ConfigScope::Worktree).map(str::to_owned).or(shared);
        let Some(text) = shim::read(&folder.join(self.hooks[0].name()))? else { return Ok(()) };
        let Some(earlier) = wanted.filter(|wanted| shim::recorded_earlier(&text).as_ref() == Some(wanted))
        else {
            self.repairable(PATH_CHANGED.into());
            return Ok(());
        };
        for name in shim::OTHER_HOOKS.into_iter().chain(shim::WEIGHTY_HOOKS) {
            let path = worktree.hook_cwd().join(&earlier).join(name);
            if disk::is_executable(&path) && !disk::is_executable(&folder.join(name)) {
                self.repairable(format!("{} does not run", path.display()));
            }
        }
        Ok(())
    }

    /// Recent git can switch off a whole event.
    fn switches(&mut self, worktree: &Worktree) -> Result<()> {
        let settings = worktree.settings(r"^hook\..*\.enabled$", ValueType::Bool)?;
        for hook in self.hooks {
            let key = format!("hook.{}.enabled", hook.name());
            if let Some(off) =
                settings.iter().rfind(|setting| setting.key == key).filter(|last| last.value == "false")
            {
                let fix = format!("run `git config --{} --unset-all {key}`", off.scope);
                self.add(InstallFault::new(format!("{key} is false, so git runs no such hook"), fix));
            }
        }
        Ok(())
    }

    fn binary(&mut self, recorded: &str) {
        let program = if disk::is_executable(Path::new(recorded)) { recorded } else { "xp-hooks" };
        let answer = Command::new(program).arg("--version").output();
        if !answer.is_ok_and(|output| output.stdout.starts_with(b"xp-hooks ")) {
            self.repairable(format!("the shims call {recorded}, which is missing or is not xp-hooks"));
        }
    }
}
