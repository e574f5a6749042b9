//! The folders that hold private checkouts. They are kept, so that builds stay incremental, until nobody needs them.
//!
//! They lie outside `.git`, where test runners refuse to look.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use crate::git::Repo;
use crate::{files, text};

pub(super) const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const LOCK: &str = "lock";
/// Holds the path of the git folder that a slot serves, and is written at each use.
const OWNER: &str = "owner";
const DIGITS_IN_NAME: usize = 16;

/// A folder that no other run is using.
pub(crate) struct Slot {
    pub folder: PathBuf,
    _lock: File,
}

impl Slot {
    /// Each `purpose` has folders of its own.
    pub fn reserve(repo: &Repo, purpose: &str) -> Result<Self> {
        let root = root().context("checks need a cache folder; set XDG_CACHE_HOME")?;
        // Also so that nothing is inherited from a slot that has no owner.
        prune();
        let owner = repo.git_dir().as_os_str().as_encoded_bytes();
        let name = text::sha256([owner, purpose.as_bytes()].concat());
        for number in 0.. {
            let folder = root.join(format!("{name:.DIGITS_IN_NAME$}-{number}"));
            let slot = create_private(&folder).and_then(|()| Self::lock(&folder)).with_context(|| {
                format!("cannot write {}, where checks run; set XDG_CACHE_HOME", folder.display())
            })?;
            if let Some(slot) = slot {
                files::write_quickly(&folder.join(OWNER), owner)?;
                return Ok(slot);
            }
        }
        unreachable!("some slot is free")
    }

    /// `None` if another run is using the folder, or has just removed it.
    fn lock(folder: &Path) -> std::io::Result<Option<Self>> {
        let lock = match File::create(folder.join(LOCK)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        match lock.try_lock() {
            Ok(()) if folder.join(LOCK).exists() => {
                Ok(Some(Self { folder: folder.canonicalize()?, _lock: lock }))
            }
            Ok(()) | Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

/// Removes the checkouts of this repository and its worktrees.
pub fn remove_checkouts(repo: &Repo) {
    remove_slots(|slot| owner(slot).is_none_or(|owner| owner.starts_with(repo.common_dir())));
    prune();
}

/// Removes the checkouts of repositories that are gone, and those that have not been used for long.
pub(super) fn prune() {
    remove_slots(|slot| {
        owner(slot).is_none_or(|owner| !owner.exists()) || files::is_older_than(&slot.join(OWNER), KEPT_FOR)
    });
}

/// A slot that cannot be removed now only takes up room, so no failure here is reported.
fn remove_slots(is_unwanted: impl Fn(&Path) -> bool) {
    let Some(root) = root() else { return };
    for name in files::names(&root).unwrap_or_default().iter().filter(|name| is_slot_name(name)) {
        let folder = root.join(name);
        if is_unwanted(&folder)
            && let Ok(Some(_held)) = Slot::lock(&folder)
        {
            let _ = files::remove(&folder);
        }
    }
    let _ = fs::remove_dir(root);
}

fn is_slot_name(name: &str) -> bool {
    name.split_once('-').is_some_and(|(digest, number)| {
        digest.len() == DIGITS_IN_NAME && hex::decode(digest).is_ok() && number.parse::<u32>().is_ok()
    })
}

fn owner(slot: &Path) -> Option<PathBuf> {
    Some(fs::read(slot.join(OWNER)).ok()?.to_path_lossy().into_owned())
}

fn root() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("xp-hooks"))
}

/// The repository's own folder may be closed to other users, so its copy is too.
fn create_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
