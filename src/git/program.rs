//! Running the git program, for what libgit2 cannot do or does slowly.

use std::ffi::OsStr;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::Repo;

pub(super) const NOT_RUNNABLE: &str = "cannot run git; put it on PATH";

pub(super) fn git() -> Command {
    let mut command = Command::new("git");
    // Replacement refs stay local, so they must not change what is judged.
    command.env("GIT_NO_REPLACE_OBJECTS", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub(super) fn output(command: &mut Command) -> Result<Vec<u8>> {
    checked(command.output().context(NOT_RUNNABLE)?)
}

pub(super) fn checked(output: Output) -> Result<Vec<u8>> {
    if !output.status.success() {
        bail!("git failed: {}", output.stderr.trim_ascii().as_bstr());
    }
    Ok(output.stdout)
}

impl Repo {
    pub(super) fn git(&self) -> Command {
        let mut command = git();
        if self.any_owner || self.workdir().is_none() {
            // A repository that is named outright is not subject to git's ownership check, or to `safe.bareRepository`.
            command.env("GIT_DIR", self.git_dir());
            if let Some(workdir) = self.workdir() {
                command.env("GIT_WORK_TREE", workdir);
            }
        }
        command
    }

    /// Runs git and returns what it printed; any failure is an error.
    pub(super) fn run<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Result<Vec<u8>> {
        output(self.git().args(args))
    }
}
