//! What a hook does besides judging: running the hook that was there before, and standing in for a lost shim.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::hooks_folder::HooksFolder;
use super::{Hook, disk, shim};
use crate::git::Repo;

/// Names the shim whose earlier hook is running.
const CALLER: &str = "XP_HOOKS_CALLER";

/// The hook that git ran before the shim took its place.
pub struct Earlier {
    path: PathBuf,
    shim: PathBuf,
    folder: Option<HooksFolder>,
}

impl Earlier {
    /// `shim` is the shim's `$0`, and `hooks_path` the folder that it names, if any.
    /// With no earlier hook this costs one system call.
    pub fn find(hook: Hook, shim: &Path, hooks_path: Option<&Path>) -> Result<Option<Self>> {
        let name = shim.file_name().unwrap_or_default().to_string_lossy();
        let common_dir = shim.parent().and_then(Path::parent).unwrap_or(Path::new(""));
        let folder = hooks_path.is_none().then(|| HooksFolder::of(common_dir));
        let path = match &folder {
            Some(folder) if shim::is_git_hook(&name) => folder.displaced.join(&*name),
            Some(folder) => folder.earlier_of_renamed(hook)?,
            None => format!("{}/{}", hooks_path.unwrap_or(shim).display(), hook.name()).into(),
        };
        if !disk::is_executable(&path) {
            return Ok(None);
        }
        // An earlier hook that calls whichever hook git now runs must not start itself again.
        let shim = std::path::absolute(shim)?;
        let is_loop = caller().is_some_and(|caller| disk::same_place(&caller, &shim));
        Ok((!is_loop).then_some(Self { path, shim, folder }))
    }

    /// Runs it as git would have, and says whether it passed.
    pub fn run(&self, args: &[OsString], input: Option<&[u8]>) -> Result<bool> {
        let shims_before = self.shims()?;
        if let Some(folder) = &self.folder {
            // Only neighbours that are newer than the install are missed if `.git` is read-only.
            let _ = folder.mirror();
        }
        // As with git, a script with no `#!` line goes to the shell.
        let passed =
            passes(shell(r#"exec "$0" "$@""#).arg(&self.path).args(args).env(CALLER, &self.shim), input)
                .with_context(|| format!("cannot run {}", self.path.display()))?;
        // lefthook writes its hooks again when it finds that its configuration has changed.
        if let Some(folder) = &self.folder
            && self.shims()? != shims_before
        {
            folder.install(&shims_before, &shim::this_binary()?, &mut Vec::new())?;
        }
        Ok(passed)
    }

    fn shims(&self) -> Result<Vec<Hook>> {
        let Some(folder) = &self.folder else { return Ok(Vec::new()) };
        let mut present = Vec::new();
        for hook in Hook::ALL {
            present.extend(shim::is_shim(&folder.hooks.join(hook.name()))?.then_some(hook));
        }
        Ok(present)
    }
}

/// git-lfs adds its pre-push when first used, and silently does not if a shim is there. A push would then
/// publish pointers to files that were never uploaded, so the shim does what that hook would have done.
pub fn upload_large_files(args: &[OsString], input: Option<&[u8]>) -> Result<bool> {
    let repo = Repo::open()?;
    let storage = repo.setting("lfs.storage")?.unwrap_or_else(|| "lfs".into());
    if !repo.common_dir().join(storage).join("objects").is_dir() {
        return Ok(true);
    }
    let script = r#"command -v git-lfs >/dev/null || exit 0; exec git lfs pre-push "$@""#;
    passes(shell(script).arg("pre-push").args(args), input).context("cannot run git-lfs")
}

fn shell(script: &str) -> Command {
    let mut command = Command::new(if cfg!(unix) { "/bin/sh" } else { "sh" });
    command.args(["-c", script]);
    command
}

fn passes(hook: &mut Command, input: Option<&[u8]>) -> std::io::Result<bool> {
    let mut child = hook.stdin(if input.is_some() { Stdio::piped() } else { Stdio::inherit() }).spawn()?;
    if let (Some(mut pipe), Some(input)) = (child.stdin.take(), input) {
        // A hook need not read its input.
        let _ = pipe.write_all(input);
    }
    Ok(child.wait()?.success())
}

fn caller() -> Option<PathBuf> {
    std::env::var_os(CALLER).map(PathBuf::from)
}

/// Whether an earlier `hook` started this process, as git's sample pre-merge-commit starts pre-commit.
pub fn called_from(hook: Hook) -> bool {
    caller().is_some_and(|caller| caller.ends_with(hook.name()))
}

/// Whether git reached the shim through a link that was made to run the earlier hook at another event.
pub fn is_alias(hook: Hook, shim: &Path) -> bool {
    let name = shim.file_name().unwrap_or_default().to_string_lossy();
    name != hook.name() && shim::is_git_hook(&name) && Hook::named(&name).is_none()
}

/// What git runs from the hooks folder, after the hooks in its configuration.
#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    Shim,
    Other,
    Nothing,
}

impl Next {
    pub fn at(repo: &Repo, hook: Hook) -> Result<Self> {
        let folder = match repo.setting("core.hooksPath")? {
            Some(path) => match (path.strip_prefix("~/"), std::env::home_dir()) {
                (Some(rest), Some(home)) => home.join(rest),
                _ => PathBuf::from(format!("{path}/")),
            },
            None => repo.common_dir().join("hooks"),
        };
        let path = folder.join(hook.name());
        if !disk::is_executable(&path) {
            return Ok(Self::Nothing);
        }
        let intact = |text: String| shim::is_intact(&text, hook);
        Ok(if shim::read(&path)?.is_some_and(intact) { Self::Shim } else { Self::Other })
    }
}
