//! Keeping a copy of an installed dependency up to date, with what points into the working tree turned around.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::progress::ProgressLine;
use super::relocation::Relocation;
use crate::files;

/// A larger file among the launchers is a program.
const LARGEST_LAUNCHER: u64 = 1 << 20;

pub(super) struct Mirror<'a> {
    relocation: &'a Relocation,
    progress: ProgressLine,
}

impl<'a> Mirror<'a> {
    pub fn new(relocation: &'a Relocation) -> Self {
        Self { relocation, progress: ProgressLine::start() }
    }

    /// Makes `copy` the same as `source`, which is `depth` names below the copied folder, writing only what differs.
    pub fn update(&mut self, source: &Path, copy: &Path, depth: usize) -> Result<()> {
        self.progress.show(|| "copying dependencies into a private checkout".to_owned());
        let Some(original) = if_readable(source, source.symlink_metadata())? else {
            return files::remove(copy);
        };
        let existing = copy.symlink_metadata().ok();
        if original.is_dir() {
            if !existing.is_some_and(|existing| existing.is_dir()) {
                files::remove(copy)?;
                fs::create_dir(copy)?;
            }
            let wanted = if_readable(source, names(source))?.unwrap_or_default();
            names(copy)?.difference(&wanted).try_for_each(|name| files::remove(&copy.join(name)))?;
            wanted
                .iter()
                .try_for_each(|name| self.update(&source.join(name), &copy.join(name), depth + 1))?;
        } else if original.is_symlink() {
            let target = link_target(source, depth, self.relocation)?;
            if copy.read_link().ok().as_ref() != Some(&target) {
                files::remove(copy)?;
                symlink(&target, copy, source).with_context(|| format!("cannot link {}", copy.display()))?;
            }
        } else if original.is_file() && !existing.is_some_and(|existing| is_current(&existing, &original)) {
            files::remove(copy)?;
            if_readable(source, copy_file(source, copy, &original, self.relocation))?;
        }
        Ok(())
    }
}

/// What has just gone, or is closed to this user as a container's files may be, a check could not read either.
fn if_readable<T>(source: &Path, read: std::io::Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot copy {}", source.display())),
    }
}

fn names(folder: &Path) -> std::io::Result<HashSet<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

fn is_current(copy: &Metadata, original: &Metadata) -> bool {
    // Some installers give every file the same date.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if (original.ctime(), original.ctime_nsec()) >= (copy.ctime(), copy.ctime_nsec()) {
            return false;
        }
    }
    copy.is_file() && copy.len() == original.len() && copy.modified().ok() == original.modified().ok()
}

fn copy_file(
    source: &Path,
    copy: &Path,
    original: &Metadata,
    relocation: &Relocation,
) -> std::io::Result<()> {
    if is_launcher(source)
        && original.len() <= LARGEST_LAUNCHER
        && let Some(text) = relocation.text(&fs::read(source)?).filter(|text| !text.contains(&0))
    {
        fs::write(copy, text)?;
        return fs::set_permissions(copy, original.permissions());
    }
    fs::copy(source, copy)?;
    // Windows sets no time through a handle for reading, but its copies keep theirs.
    if cfg!(unix) { File::open(copy)?.set_modified(original.modified()?) } else { Ok(()) }
}

/// Whether installers write absolute paths into such a file. Elsewhere, `/app` is more likely to be a URL's path.
fn is_launcher(file: &Path) -> bool {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (folder, name) = (file.parent().map(name).unwrap_or_default(), name(file));
    ["bin", ".bin", "Scripts"].contains(&folder.as_str())
        || [".pth", ".egg-link", "direct_url.json", ".modules.yaml"].iter().any(|end| name.ends_with(end))
        || ["__editable__", "_editable_", ".pnpm-workspace-state"].iter().any(|start| name.starts_with(start))
}

/// Where the copy of a link must point: a workspace's package, for one, is now in the checkout.
fn link_target(link: &Path, depth: usize, relocation: &Relocation) -> std::io::Result<PathBuf> {
    let target = link.read_link()?;
    if target.is_absolute() {
        return Ok(relocation.path(&target).unwrap_or(target));
    }
    let leaves_copy = target.components().filter(|part| *part == Component::ParentDir).count() >= depth;
    Ok(match leaves_copy.then(|| link.canonicalize()) {
        Some(Ok(real)) => relocation.path(&real).unwrap_or(real),
        _ => target,
    })
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path, _like: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(not(unix))]
fn symlink(target: &Path, link: &Path, like: &Path) -> std::io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if like.is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}
