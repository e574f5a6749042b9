//! Reading and writing users' files so that a fault loses nothing.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

/// The folder of a clone's state that holds other tools' verdicts, which may exist nowhere else.
pub const REPLACED_VERDICTS: &str = "replaced";

/// The start of the name of a file that is still being written.
pub const TEMPORARY: &str = ".xp-hooks-tmp-";

/// The file's bytes, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_absent(path, fs::read(path))
}

/// The names in a folder that are text; none if there is no such folder.
pub fn names(folder: &Path) -> Result<Vec<String>> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    // Systems disagree on the error for listing a file.
    if listed.is_err() && folder.is_file() {
        return Ok(Vec::new());
    }
    let entries = unless_absent(folder, listed)?.unwrap_or_default();
    Ok(entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

/// Removes a file, a link, or a folder with all in it, if there is one. Links are not followed.
pub fn remove(path: &Path) -> Result<()> {
    let Some(found) = unless_absent(path, path.symlink_metadata())? else { return Ok(()) };
    match if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// Whether two paths lead to one file or folder.
pub fn is_same_place(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// Whether the file was last written longer ago than `age`.
pub fn is_older_than(file: &Path, age: Duration) -> bool {
    let written = file.metadata().and_then(|found| found.modified());
    written.is_ok_and(|written| written.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// Removes a cache's files that are older than `age`. What is left only takes up room, so no failure is reported.
pub fn remove_older_than(folder: &Path, age: Duration) {
    let files = names(folder).unwrap_or_default().into_iter().map(|name| folder.join(name));
    files.filter(|file| is_older_than(file, age)).for_each(|file| _ = remove(&file));
}

/// The program of this name on PATH. Relative entries, which depend on the current folder, are passed over.
pub fn on_path(name: &str) -> Option<std::path::PathBuf> {
    which::which_all_global(name).ok()?.find(|path| path.is_absolute())
}

fn unless_absent<T>(path: &Path, read: std::io::Result<T>) -> Result<Option<T>> {
    match read {
        Ok(content) => Ok(Some(content)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Replaces the file in one step, keeping its permissions: a crash or a full disk leaves the old one whole.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref(), Permissions::Kept, Flush::ToDisk)
}

/// As [`write`], without waiting for the disk: for what a hook remembers.
pub fn write_quickly(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref(), Permissions::Kept, Flush::Later)
}

/// As [`write`], for a file that must be runnable.
pub fn write_executable(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, bytes.as_ref(), Permissions::Executable, Flush::ToDisk)
}

#[derive(Clone, Copy, PartialEq)]
enum Permissions {
    Kept,
    Executable,
}

#[derive(Clone, Copy, PartialEq)]
enum Flush {
    ToDisk,
    Later,
}

fn replace(path: &Path, bytes: &[u8], permissions: Permissions, flush: Flush) -> Result<()> {
    let attempt = || -> std::io::Result<()> {
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(TEMPORARY);
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(match permissions {
            Permissions::Kept => 0o666,
            Permissions::Executable => 0o777,
        }));
        if flush == Flush::ToDisk {
            sweep(folder);
        }
        let mut file = builder.tempfile_in(folder)?;
        let _ = file.as_file().try_lock();
        if let (Permissions::Kept, Ok(old)) = (permissions, fs::metadata(path)) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        if flush == Flush::ToDisk {
            file.as_file().sync_data()?;
        }
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Removes what a killed run left half written, before it can be committed. A live run holds a lock on its own.
fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(TEMPORARY);
        if is_ours && fs::File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
