//! A folder of checked-out files with its index, and how the two differ. Nothing here writes to either.

#[cfg(unix)]
mod survey;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use super::{Oid, Repo, program};

/// Git looks at the whole tree sooner than at more paths than this.
#[cfg(unix)]
const MOST_NAMED_PATHS: usize = 100;

/// The user's working tree, or a private checkout.
pub struct WorkTree<'r> {
    pub(super) repo: &'r Repo,
    pub folder: PathBuf,
    pub index: PathBuf,
    pub(super) settings: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    TrackedFiles,
    /// Also the files that are neither tracked nor ignored.
    AllFiles,
}

#[derive(Debug, Default)]
pub struct Differences {
    pub modified: Vec<BString>,
    pub untracked: Vec<BString>,
}

impl Repo {
    /// The user's working tree, with the index that git is using; `None` in a bare repository.
    pub fn work_tree(&self) -> Option<WorkTree<'_>> {
        let named = std::env::var_os("GIT_INDEX_FILE").and_then(|index| std::path::absolute(index).ok());
        Some(WorkTree {
            repo: self,
            folder: self.workdir()?.components().collect(),
            index: named.unwrap_or_else(|| self.git_dir().join("index")),
            settings: &["core.fsmonitor=false"],
        })
    }
}

impl WorkTree<'_> {
    /// Whether git, started in the folder with none of its variables set, finds this repository.
    pub fn is_discoverable(&self) -> bool {
        let dot_git = self.folder.join(".git");
        dot_git.is_file() || crate::files::is_same_place(&dot_git, self.repo.git_dir())
    }

    /// Whether the index is one that git made for this commit, as `commit -a` and `commit PATH` do.
    pub fn has_temporary_index(&self) -> bool {
        self.index.exists() && !crate::files::is_same_place(&self.index, &self.repo.git_dir().join("index"))
    }

    /// Where the disk differs from the index.
    pub fn differences(&self, interest: Interest) -> Result<Differences> {
        #[cfg(unix)]
        if let Some(unknown) = survey::unknown_paths(self, interest)
            && unknown.len() <= MOST_NAMED_PATHS
        {
            return Ok(Differences { modified: Vec::new(), untracked: self.not_ignored(&unknown)? });
        }
        let status = self.status(match interest {
            Interest::TrackedFiles => &["--untracked-files=no", "--ignore-submodules=untracked"],
            Interest::AllFiles => &["--untracked-files=normal", "--ignore-submodules=none"],
        })?;
        let mut found = Differences::default();
        for line in status {
            match line[1] {
                b' ' => {}
                b'?' => found.untracked.push(line[3..].into()),
                _ => found.modified.push(line[3..].into()),
            }
        }
        // Git does not look at files that are assumed unchanged or left out of a sparse checkout.
        let tagged = self.list(self.git().args(["ls-files", "-z", "-v"]))?;
        let hidden = tagged.iter().filter(|line| line[0] == b'S' || line[0].is_ascii_lowercase());
        found.modified.extend(hidden.map(|line| line[2..].into()));
        Ok(found)
    }

    /// Where the index differs from a stored tree.
    pub fn staged_against(&self, tree: Oid) -> Result<Vec<BString>> {
        let options =
            ["--cached", "--name-only", "-z", "--ita-invisible-in-index", "--ignore-submodules=none"];
        self.list(self.git().arg("diff-index").args(options).args([&tree.to_string(), "--"]))
    }

    /// The patch from a stored tree to the tracked files on disk.
    pub fn patch_from(&self, tree: Oid) -> Result<BString> {
        let options = ["--patch", "--unified=1", "--no-color"];
        Ok(program::output(self.git().arg("diff-index").args(options).args([&tree.to_string(), "--"]))?
            .into())
    }

    /// The ignored files, and the folders that hold nothing else.
    pub fn ignored(&self) -> Result<Vec<BString>> {
        let status = self.status(&["--ignored", "--untracked-files=normal", "--ignore-submodules=all"])?;
        let paths = status.iter().filter_map(|line| line.strip_prefix(b"!! "));
        Ok(paths.map(|path| path.strip_suffix(b"/").unwrap_or(path).into()).collect())
    }

    #[cfg(unix)]
    fn not_ignored(&self, paths: &[BString]) -> Result<Vec<BString>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = self.git();
        command.args(["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--"]);
        self.list(command.args(paths.iter().map(|path| path.to_os_str_lossy())))
    }

    fn status(&self, options: &[&str]) -> Result<Vec<BString>> {
        self.list(self.git().args(["status", "--porcelain", "-z", "--no-renames"]).args(options))
    }

    fn list(&self, command: &mut Command) -> Result<Vec<BString>> {
        let listing = program::output(command)?;
        Ok(listing.split_str("\0").filter(|line| !line.is_empty()).map(BString::from).collect())
    }

    /// Git with the repository's own objects and filters, whichever folder this is.
    pub(super) fn git(&self) -> Command {
        let mut command = program::git();
        command.current_dir(&self.folder).env("GIT_OPTIONAL_LOCKS", "0");
        command.env("GIT_DIR", self.repo.git_dir()).env("GIT_WORK_TREE", &self.folder);
        command.env("GIT_INDEX_FILE", &self.index);
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        command
    }
}
