//! File operations that happen whole or not at all, and that can be repeated.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};

use crate::files::{self, TEMPORARY};

/// True for a dangling link too.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// As git decides whether to run a hook.
pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok() && path.is_file();
    #[cfg(not(unix))]
    path.is_file()
}

/// A path as git's configuration and shell scripts spell it.
pub fn spelled(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r']));
    let text = text.with_context(|| format!("{path:?} must be UTF-8 and on one line; move it"))?;
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() })
}

/// The names in a folder, none if it is missing.
pub fn names(folder: &Path) -> Result<Vec<String>> {
    let listed = || -> io::Result<Vec<String>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    tolerant(listed()).with_context(|| format!("cannot read {}", folder.display()))
}

/// Leaves a file alone if it is already right.
pub fn write_script(path: &Path, text: &str) -> Result<()> {
    if is_executable(path) && files::read(path)?.is_some_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    files::write_executable(path, text)
}

/// Makes `to` the same file, or the same link, as `from`, replacing what was there.
pub fn duplicate(from: &Path, to: &Path) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let temporary = to.with_file_name(format!("{TEMPORARY}{}", std::process::id()));
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        tolerant(fs::remove_file(&temporary))?;
        match fs::read_link(from) {
            Ok(target) => link(&target, &temporary)?,
            Err(_) => fs::hard_link(from, &temporary).or_else(|_| fs::copy(from, &temporary).map(drop))?,
        }
        fs::rename(&temporary, to)?;
        // Renaming one name of a file over another does nothing.
        tolerant(fs::remove_file(&temporary))
    };
    attempt().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// A symbolic link at `at`; a hard link where those need privileges.
pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, at);
    #[cfg(not(unix))]
    fs::hard_link(at.parent().unwrap_or(at).join(target), at)
}

pub fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY)
}

/// Removes what a killed run left behind.
pub fn sweep(folder: &Path) -> Result<()> {
    names(folder)?
        .iter()
        .filter(|name| is_temporary(name))
        .try_for_each(|name| files::remove(&folder.join(name)))
}

fn tolerant<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        other => other,
    }
}
