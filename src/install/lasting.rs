//! A path to this program that hooks can rely on. `uvx`, `pipx run` and `npx` run it from caches that get cleared.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Notes, disk, shim};
use crate::files;

/// The running program's path, or that of a copy among the user's own data if it runs from a cache.
pub fn binary(notes: &mut Notes) -> Result<String> {
    let running = shim::this_binary()?;
    let path = Path::new(&running);
    let Some(name) = path.file_name().filter(|_| path.ancestors().skip(1).any(is_cache)) else {
        return Ok(running);
    };
    let folder = own_folder()
        .context("xp-hooks runs from a cache, and has no home folder to copy itself to; install it first")?
        .join(env!("CARGO_PKG_VERSION"));
    let (copy, program) =
        (folder.join(name), std::fs::read(path).with_context(|| format!("cannot read {running}"))?);
    if !disk::is_executable(&copy) || files::read(&copy)?.is_none_or(|old| old != program) {
        files::write_executable(&copy, program)?;
    }
    notes.push(format!(
        "The hooks use a copy of xp-hooks that outlasts the cache. To run it yourself, add {} to PATH.",
        folder.display()
    ));
    disk::spelled(&copy)
}

fn is_cache(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    // The folders of npx, pnpm dlx, yarn dlx and bunx carry no tag.
    let is_for_one_run =
        matches!(&*name, "_npx" | "dlx") || name.starts_with("dlx-") || name.starts_with("bunx-");
    // Virtual environments and cargo's output are tagged too, but their owner upgrades the program in place.
    let is_tagged =
        std::fs::read_to_string(folder.join("CACHEDIR.TAG")).is_ok_and(|tag| !tag.contains("by cargo"));
    is_for_one_run || (is_tagged && !folder.join("pyvenv.cfg").exists())
}

/// Where xp-hooks keeps what belongs to the user and to no one repository.
pub fn own_folder() -> Option<PathBuf> {
    let named = std::env::var_os(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_DATA_HOME" });
    let named = named.map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".local/share")))?.join("xp-hooks"))
}
