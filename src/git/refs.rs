//! Names: revisions, branches, remotes and settings.

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::{Oid, Repo};

impl Repo {
    /// The object that `revision` names, if it is here.
    pub fn find(&self, revision: &str) -> Option<Oid> {
        self.inner.revparse_single(revision).ok().map(|object| object.id())
    }

    /// The commit that `revision` names or tags, if it is here.
    pub fn find_commit(&self, revision: &str) -> Option<Oid> {
        Some(self.inner.revparse_single(revision).ok()?.peel_to_commit().ok()?.id())
    }

    /// As [`Repo::find_commit`], for an id or the start of one. A name such as `HEAD` moves, so it does not count.
    pub fn commit_with_id(&self, id: &str) -> Option<Oid> {
        self.find_commit(id)
            .filter(|found| id.len() >= 4 && found.to_string().starts_with(&id.to_ascii_lowercase()))
    }

    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        self.find(revision).with_context(|| {
            let remedy =
                if self.inner.is_shallow() { super::graph::UNSHALLOW } else { "check the name, or fetch it" };
            format!("`{revision}` is not a readable revision of this repository; {remedy}")
        })
    }

    /// The full name of the ref that `revision` is short for.
    pub fn full_name(&self, revision: &str) -> Option<String> {
        let reference = self.inner.resolve_reference_from_short_name(revision).ok()?;
        Some(reference.name_bytes().to_str_lossy().into_owned())
    }

    /// Where a fully named ref points. A ref that cannot be read is an error, not an absence.
    pub fn reference(&self, name: &str) -> Result<Option<Oid>> {
        match self.inner.refname_to_id(name) {
            Ok(id) => Ok(Some(id)),
            Err(error)
                if matches!(error.code(), git2::ErrorCode::NotFound | git2::ErrorCode::InvalidSpec) =>
            {
                Ok(None)
            }
            Err(error) => Err(error).with_context(|| format!("cannot read {name}; run `git fsck`")),
        }
    }

    /// The refs whose full names match `glob`, without symbolic ones.
    pub fn references(&self, glob: &str) -> Result<Vec<(String, Oid)>> {
        let mut found = Vec::new();
        for reference in self.inner.references_glob(glob)? {
            let reference = reference?;
            found.extend(
                reference.target().map(|id| (reference.name_bytes().to_str_lossy().into_owned(), id)),
            );
        }
        Ok(found)
    }

    /// The ref that a symbolic ref such as `HEAD` names.
    pub fn symbolic_target(&self, name: &str) -> Option<String> {
        Some(self.inner.find_reference(name).ok()?.symbolic_target_bytes()?.to_str_lossy().into_owned())
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<Oid>> {
        self.reference("HEAD")
    }

    /// The branch being worked on, also while a rebase has detached HEAD from it.
    pub fn current_branch(&self) -> Option<String> {
        let rebased =
            |folder: &str| std::fs::read_to_string(self.git_dir().join(folder).join("head-name")).ok();
        let name = self
            .symbolic_target("HEAD")
            .or_else(|| rebased("rebase-merge"))
            .or_else(|| rebased("rebase-apply"))?;
        name.trim_end().strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// What `branch` was called before `git branch -m`, as far as its reflog tells.
    pub fn former_names(&self, branch: &str) -> Vec<String> {
        let Ok(log) = self.inner.reflog(&format!("refs/heads/{branch}")) else { return Vec::new() };
        let renamed = |entry: git2::ReflogEntry<'_>| {
            let rest = entry.message_bytes()?.strip_prefix(b"Branch: renamed refs/heads/")?;
            Some(rest.split_once_str(" to ")?.0.to_str_lossy().into_owned())
        };
        log.iter().filter_map(renamed).collect()
    }

    /// Every branch, here and on remotes, by the name that it has where it lives.
    pub fn branches(&self) -> Result<Vec<(String, Oid)>> {
        let short = |(full, id): (String, Oid), parts| Some((full.splitn(parts, '/').last()?.to_owned(), id));
        let local = self.references("refs/heads/*")?.into_iter().filter_map(|found| short(found, 3));
        Ok(local
            .chain(self.references("refs/remotes/*")?.into_iter().filter_map(|found| short(found, 4)))
            .collect())
    }

    /// Where a local branch stood when it last came from a remote, for a clone that keeps no remote-tracking refs.
    pub fn last_fetched(&self, branch: &str) -> Result<Option<Oid>> {
        let name = format!("refs/heads/{branch}");
        let log = self.inner.reflog(&name).with_context(|| format!("cannot read the log of {name}"))?;
        let is_fetch = |entry: &git2::ReflogEntry<'_>| {
            let message = entry.message_bytes().unwrap_or_default().to_ascii_lowercase();
            message.starts_with(b"clone:")
                || message.starts_with(b"fetch")
                || (message.starts_with(b"pull") && message.ends_with(b"fast-forward"))
        };
        // A bare clone starts with no log.
        Ok(match (log.iter().find(is_fetch), log.iter().next_back()) {
            (Some(fetch), _) => Some(fetch.id_new()),
            (None, Some(oldest)) => Some(oldest.id_old()).filter(|id| !id.is_zero()),
            (None, None) => self.reference(&name)?,
        })
    }

    /// Where the branch stood before the rebase that is under way.
    pub fn rebased_tip(&self) -> Option<Oid> {
        let read = |folder: &str| std::fs::read_to_string(self.git_dir().join(folder).join("orig-head")).ok();
        self.find_commit(read("rebase-merge").or_else(|| read("rebase-apply"))?.trim())
    }

    /// Whether the file at `path` was last written before the current branch was checked out.
    pub fn predates_checkout(&self, path: &str) -> Result<bool> {
        let written = |file: std::path::PathBuf| file.metadata().and_then(|file| file.modified());
        Ok(written(self.require_workdir()?.join(path))? <= written(self.git_dir().join("HEAD"))?)
    }

    /// Whether a file that a hook stages gets into the commit and stays in the index. With `git commit PATH` git
    /// gives the hook a throwaway index, and a merge has been written down already.
    pub fn commit_takes_additions(&self) -> bool {
        let is_merge = std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"GITHEAD_"));
        !is_merge
            && std::env::var("GIT_INDEX_FILE")
                .is_ok_and(|index| index.ends_with("index") || index.ends_with("index.lock"))
    }

    /// Those that have an address, in order. libgit2's own list would have each hook compile a regular expression.
    pub fn remotes(&self) -> Result<Vec<String>> {
        let mut names = std::collections::BTreeSet::new();
        self.inner.config()?.entries(None)?.for_each(|entry| {
            let name = entry.name_bytes().strip_prefix(b"remote.").and_then(|rest| rest.rsplit_once_str("."));
            if let Some((name, b"url" | b"pushurl")) = name {
                names.insert(name.to_str_lossy().into_owned());
            }
        })?;
        Ok(names.into_iter().collect())
    }

    /// A setting as git sees it, `git -c` included, which reaches hooks only through the environment.
    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        if ["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"].iter().any(|name| std::env::var_os(name).is_some()) {
            let output = self
                .git()
                .args(["config", "-z", "--get", key])
                .output()
                .context(super::program::NOT_RUNNABLE)?;
            return Ok(output.stdout.strip_suffix(b"\0").map(|value| value.to_str_lossy().into_owned()));
        }
        Ok(self.inner.config()?.get_string(key).ok())
    }
}
