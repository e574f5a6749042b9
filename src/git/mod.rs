//! The only user of git2 and of the git program. Returns owned data, with paths as bytes.

mod expansion;
mod export;
mod graph;
pub mod history;
mod index;
mod index_diff;
mod index_file;
mod kept_blobs;
mod objects;
mod program;
mod refs;
pub mod settings;
mod snapshot;
mod tree_id;
mod work_tree;

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result};
pub use git2::Oid;

pub use export::{Export, Leftovers};
pub use objects::{Commit, Tag, blob_id, is_damage};
pub use snapshot::{Delta, Entry, Snapshot};
pub use work_tree::{Differences, Interest, WorkTree};

/// Repository extensions that libgit2 may not know, and that do not change how objects and refs are read.
const HARMLESS_EXTENSIONS: [&str; 6] = [
    "compatobjectformat",
    "noop-v1",
    "partialclone",
    "preciousobjects",
    "relativeworktrees",
    "submodulepathconfig",
];

pub struct Repo {
    inner: git2::Repository,
    any_owner: bool,
    ancestry: graph::Ancestry,
}

impl Repo {
    fn of(inner: git2::Repository) -> Self {
        Self { inner, any_owner: false, ancestry: graph::Ancestry::default() }
    }

    /// Opens the repository that git would use here. The environment matters: it names the
    /// temporary index of `commit -a` and a server's quarantine.
    pub fn open() -> Result<Self> {
        configure_libgit2();
        match git2::Repository::open_from_env() {
            Ok(inner) => Ok(Self::of(as_git_sees_it(inner)?)),
            // `git -c safe.directory=…` does not reach libgit2, so git has the last word on ownership.
            Err(error) if error.code() == git2::ErrorCode::Owner => {
                program::output(program::git().args(["rev-parse", "--git-dir"]))?;
                Self::open_any_owner()
            }
            Err(error) => Err(not_a_repository(&error)),
        }
    }

    /// For CI, whose containers often run as another user than the one who owns the checkout.
    pub fn open_any_owner() -> Result<Self> {
        configure_libgit2();
        // SAFETY: repositories are opened before any other thread uses libgit2.
        unsafe { git2::opts::set_verify_owner_validation(false) }?;
        let inner = git2::Repository::open_from_env().map_err(|error| not_a_repository(&error))?;
        Ok(Self { any_owner: true, ..Self::of(as_git_sees_it(inner)?) })
    }

    /// As [`Repo::open`], where being in no repository is no error.
    pub fn open_if_any() -> Result<Option<Self>> {
        configure_libgit2();
        match git2::Repository::open_from_env() {
            Err(error) if error.code() == git2::ErrorCode::NotFound => Ok(None),
            _ => Self::open().map(Some),
        }
    }

    /// The repository whose working tree holds `folder`, if it can be opened.
    pub fn holding(folder: &Path) -> Option<Self> {
        configure_libgit2();
        let inner = git2::Repository::open_ext(folder, git2::RepositoryOpenFlags::FROM_ENV, [""; 0]).ok()?;
        // The git program would otherwise look for a repository in the current folder.
        Some(Self { any_owner: true, ..Self::of(inner) }).filter(|repo| repo.workdir().is_some())
    }

    /// Holds nothing, for work outside any repository.
    pub fn none() -> Result<Self> {
        configure_libgit2();
        Ok(Self::of(git2::Repository::from_odb(git2::Odb::new()?)?))
    }

    /// The top of the working tree; `None` in a bare repository.
    pub fn workdir(&self) -> Option<&Path> {
        self.inner.workdir()
    }

    pub fn require_workdir(&self) -> Result<&Path> {
        self.workdir().context("this repository is bare; run the command in a checkout")
    }

    /// This worktree's own git folder.
    pub fn git_dir(&self) -> &Path {
        self.inner.path()
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        self.inner.commondir()
    }

    /// Where xp-hooks keeps what it remembers about this clone.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir().join("xp-hooks")
    }

    pub fn is_ignored(&self, path: &str) -> Result<bool> {
        Ok(self.inner.is_path_ignored(path)?)
    }
}

/// Applies the variables that libgit2 reads differently.
fn as_git_sees_it(mut inner: git2::Repository) -> Result<git2::Repository> {
    // A bare repository has a work tree if this names one, which is how people keep their dotfiles.
    if let Some(workdir) = std::env::var_os("GIT_WORK_TREE").filter(|_| inner.is_bare()) {
        let workdir = std::path::absolute(workdir).context("GIT_WORK_TREE is empty")?;
        inner.set_workdir(&workdir, false).with_context(|| format!("cannot use {}", workdir.display()))?;
    }
    history::with_quoted_alternates(inner)
}

fn not_a_repository(error: &git2::Error) -> anyhow::Error {
    match error.code() {
        git2::ErrorCode::NotFound => {
            anyhow::anyhow!("not a git repository; run this inside one, or pass -C DIR")
        }
        _ => anyhow::anyhow!("cannot open the git repository: {}", error.message()),
    }
}

fn configure_libgit2() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: runs once, before any other use of libgit2. Failure only leaves the defaults.
        unsafe {
            // Git does not re-hash what it reads either; zlib's checksum still catches damage.
            git2::opts::strict_hash_verification(false);
            let _ = git2::opts::set_extensions(&HARMLESS_EXTENSIONS);
            let _ = git2::opts::set_cache_object_limit(git2::ObjectType::Tree, 16 << 20);
            let _ = git2::opts::set_cache_max_size(32 << 20);
        }
    });
}
