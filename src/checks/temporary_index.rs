//! Letting a check's git see what `git commit -a` or `git commit PATH` is about to commit.
//!
//! Git names that index in a variable. Handing the variable on would let any repository that a test makes write into it.

use anyhow::{Context, Result};

use super::process::Variable;
use crate::git::{Repo, WorkTree};
use crate::{files, text};

const STAND_IN: &str = include_str!("git.sh");

/// The variable that puts a stand-in for git first on `PATH`, if the index is a temporary one.
pub(super) fn expose(repo: &Repo, tree: &WorkTree<'_>) -> Result<Option<Variable>> {
    if !tree.has_temporary_index() {
        return Ok(None);
    }
    // Git's lock on the index keeps a second such commit out.
    let folder = repo.git_dir().join("xp-hooks/commit");
    let path = std::env::var_os("PATH").unwrap_or_default();
    let script = STAND_IN.replace("@PATH@", &text::shell_word(&path.to_string_lossy()));
    if files::read(&folder.join("git"))?.as_deref() != Some(script.as_bytes()) {
        files::write_executable(&folder.join("git"), script)?;
    }
    files::write_quickly(&folder.join("index"), files::read(&tree.index)?.unwrap_or_default())?;
    let path = std::env::join_paths(std::iter::once(folder).chain(std::env::split_paths(&path))).context(
        "this repository's path cannot go on PATH; stage the change, and run a plain `git commit`",
    )?;
    Ok(Some(("PATH".into(), Some(path))))
}
