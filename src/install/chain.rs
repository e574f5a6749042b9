//! What a hook does besides judging: running the hook that was there before, and standing in for a lost shim.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::hooks_folder::HooksFolder;
use super::{Hook, disk, global, hooks_path, setup_shims, shim};
use crate::git::Repo;

/// Names the shim whose earlier hook is running, and where.
const CALLER: &str = "XP_HOOKS_CALLER";

/// The hook that git ran before the shim took its place.
pub struct EarlierHook {
    path: PathBuf,
    caller: PathBuf,
    folder: Option<HooksFolder>,
}

impl EarlierHook {
    /// `shim` is the shim's `$0`, and `hooks_path` the folder that it names, if any.
    /// With no earlier hook this costs a system call or two.
    pub fn find(hook: Hook, shim: &Path, hooks_path: Option<&Path>) -> Result<Option<Self>> {
        let shims =
            shim.ancestors().skip(1).take(2).find(|folder| folder.ends_with("hooks")).or(shim.parent());
        let shims = shims.unwrap_or(Path::new(""));
        let name = shim.strip_prefix(shims)?.to_string_lossy();
        let folder = hooks_path.is_none().then(|| HooksFolder::of(shims.parent().unwrap_or(Path::new(""))));
        let path = match &folder {
            Some(folder) if shim::is_git_hook(&name) => Some(folder.displaced.join(&*name)),
            Some(folder) => folder.earlier_of_renamed(hook, &name)?,
            None => Some(setup_shims::wrappers_beside(shims).join(&*name))
                .filter(|wrapper| name == hook.name() && wrapper.exists())
                .or_else(|| Some(format!("{}/{}", hooks_path?.display(), hook.name()).into())),
        };
        let Some(path) = path.filter(|path| disk::is_executable(path)) else { return Ok(None) };
        // An earlier hook that calls whichever hook git now runs must not start itself again.
        // A global shim serves many repositories, so the folder counts too.
        let caller =
            format!("{}:{}", std::env::current_dir()?.display(), shim.canonicalize()?.display()).into();
        Ok((self::caller().as_ref() != Some(&caller)).then_some(Self { path, caller, folder }))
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
            passes(shell(r#"exec "$0" "$@""#).arg(&self.path).args(args).env(CALLER, &self.caller), input)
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
    // Only the global shim gets this far with a repository that cannot be opened, and must leave it be.
    let Ok(repo) = Repo::open() else { return Ok(true) };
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
        // The global shim only hands over in a clone that has shims of its own.
        let hands_over = |path: &String| hooks_path::is_global(path) && repo.is_installed();
        let folder = match repo.setting("core.hooksPath")?.filter(|path| !hands_over(path)) {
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
        let intact = |text: String| shim::is_intact(&text, hook) || global::is_intact(&text, hook.name());
        Ok(if shim::read(&path)?.is_some_and(intact) { Self::Shim } else { Self::Other })
    }
}
