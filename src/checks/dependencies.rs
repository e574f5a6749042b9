//! Giving a private checkout the project's installed dependencies: as copies, which lead back to nothing of the user's.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::process::Variable;
use super::relocation::Relocation;
use super::workspace::Content;
use crate::files;
use crate::policy::Paths;

/// Would make the checkout build or install into a folder that the working tree uses too.
const SHARED_OUTPUTS: [&str; 3] = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"];
const PYTHON_ENVIRONMENT: &str = "pyvenv.cfg";
/// Redirects editable installs in a Python environment that is not copied.
const SITE_CUSTOMIZE: &str = include_str!("sitecustomize.py");
/// A larger file among the launchers is a program.
const LARGEST_LAUNCHER: u64 = 1 << 20;

/// Copies the dependencies into `checkout`, and returns the variables that lead tools to them.
pub(super) fn provide(
    content: &Content<'_>,
    wanted: &Paths,
    checkout: &Path,
    slot: &Path,
) -> Result<Vec<Variable>> {
    let mut variables: Vec<Variable> = vec![("GIT_CEILING_DIRECTORIES".into(), Some(slot.into()))];
    let Some(tree) = content.repo.work_tree().filter(|tree| tree.is_discoverable()) else {
        return Ok(variables);
    };
    let workdir = &tree.folder;

    let mut copies = Vec::new();
    for path in installed(content, wanted, &tree.ignored()?, workdir)? {
        // A link on the way would lead the copy out of the checkout.
        if !path.ancestors().skip(1).any(|folder| checkout.join(folder).is_symlink()) {
            copies
                .extend(workdir.join(&path).canonicalize().ok().map(|source| (source, checkout.join(&path))));
        }
    }
    let mut relocation = Relocation::default();
    relocation.add(workdir, checkout);
    let active = std::env::var_os("VIRTUAL_ENV").and_then(|folder| fs::canonicalize(folder).ok());
    if let Some(active) = active.filter(|active| active.join(PYTHON_ENVIRONMENT).exists())
        && copies.iter().all(|(source, _)| *source != active)
        && !workdir.starts_with(&active)
    {
        copies.push((active, slot.join("venv")));
    }
    copies.iter().for_each(|(source, copy)| relocation.add(source, copy));
    remove_uninstalled(&copies, content, checkout, slot)?;
    for (source, copy) in &copies {
        copy.parent().map(fs::create_dir_all).transpose()?;
        mirror(source, copy, 0, &relocation)?;
    }

    // An ignored folder that was not copied, such as a toolchain or a download cache, stays where it is.
    let has_moved = |original: &Path, copy: &Path| {
        let below = original.strip_prefix(workdir).map(Path::to_string_lossy);
        copy.exists() || !below.is_ok_and(|path| content.repo.is_ignored(&path).unwrap_or(false))
    };
    let mut python_path = OsString::new();
    for (name, value) in std::env::vars_os().filter(|(name, _)| name != "HOME") {
        let moved = relocation.value(&value, has_moved);
        if name == "PYTHONPATH" {
            python_path = moved.unwrap_or(value);
        } else if moved.is_some() && !name.as_encoded_bytes().starts_with(b"GIT_") {
            variables.push((name, moved));
        }
    }
    variables.extend(SHARED_OUTPUTS.map(|name| (name.into(), None)));
    variables.extend(python_variables(&python_path, workdir, checkout, slot)?);
    Ok(variables)
}

/// The `ignored` paths that hold dependencies, and that the judged content has no files for.
fn installed(
    content: &Content<'_>,
    wanted: &Paths,
    ignored: &[bstr::BString],
    workdir: &Path,
) -> Result<Vec<PathBuf>> {
    let is_environment = |path: &[u8]| workdir.join(path.to_path_lossy()).join(PYTHON_ENVIRONMENT).exists();
    let matching = ignored.iter().filter(|path| wanted.matches(path) || is_environment(path));
    // Git lists an ignored folder, and nothing in it.
    let inside_ignored = wanted.written().iter().map(|path| path.trim_matches('/')).filter(|path| {
        Path::new(path)
            .ancestors()
            .skip(1)
            .any(|folder| ignored.iter().any(|path| path.to_path_lossy() == folder))
    });
    let mut found = Vec::new();
    for path in matching.map(|path| path.to_str_lossy()).chain(inside_ignored.map(Into::into)) {
        if !is_judged(content, &path)? {
            found.push(PathBuf::from(path.as_ref()));
        }
    }
    Ok(found)
}

/// Whether the judged content has a file at `path`, below it, or in place of a folder above it.
fn is_judged(content: &Content<'_>, path: &str) -> Result<bool> {
    let Content { repo, files, .. } = *content;
    for end in path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]) {
        if repo.entry(files, &path[..end])?.is_some() {
            return Ok(true);
        }
    }
    Ok(!repo.files(files, path)?.is_empty())
}

/// Removes earlier copies of what the user no longer has.
fn remove_uninstalled(
    copies: &[(PathBuf, PathBuf)],
    content: &Content<'_>,
    checkout: &Path,
    slot: &Path,
) -> Result<()> {
    let record = slot.join("copied");
    let below = copies.iter().filter_map(|(_, copy)| copy.strip_prefix(checkout).ok()?.to_str());
    let current: Vec<&str> = below.collect();
    let earlier = files::read(&record)?.unwrap_or_default();
    for path in earlier.to_str_lossy().split_terminator('\0').filter(|path| !current.contains(path)) {
        if !is_judged(content, path)? {
            files::remove(&checkout.join(path))?;
        }
    }
    files::write_quickly(&record, current.join("\0"))
}

fn python_variables(
    python_path: &OsString,
    workdir: &Path,
    checkout: &Path,
    slot: &Path,
) -> Result<[Variable; 3]> {
    let folder = slot.join("python");
    files::write_quickly(&folder.join("sitecustomize.py"), SITE_CUSTOMIZE)?;
    let rest = std::env::split_paths(python_path).filter(|_| !python_path.is_empty());
    Ok([
        ("PYTHONPATH".into(), Some(std::env::join_paths(std::iter::once(folder).chain(rest))?)),
        ("XP_HOOKS_WORKING_TREE".into(), Some(workdir.into())),
        ("XP_HOOKS_CHECKOUT".into(), Some(checkout.into())),
    ])
}

/// Makes `copy` the same as `source`, which is `depth` names below the copied folder, writing only what differs.
fn mirror(source: &Path, copy: &Path, depth: usize, relocation: &Relocation) -> Result<()> {
    let unreadable = || format!("cannot copy {}", source.display());
    let original = source.symlink_metadata().with_context(unreadable)?;
    let existing = copy.symlink_metadata().ok();
    if original.is_dir() {
        if !existing.is_some_and(|existing| existing.is_dir()) {
            files::remove(copy)?;
            fs::create_dir(copy)?;
        }
        let (wanted, present) = (names(source).with_context(unreadable)?, names(copy)?);
        present.difference(&wanted).try_for_each(|name| files::remove(&copy.join(name)))?;
        wanted
            .iter()
            .try_for_each(|name| mirror(&source.join(name), &copy.join(name), depth + 1, relocation))?;
    } else if original.is_symlink() {
        let target = link_target(source, depth, relocation).with_context(unreadable)?;
        if copy.read_link().ok().as_ref() != Some(&target) {
            files::remove(copy)?;
            symlink(&target, copy, source).with_context(unreadable)?;
        }
    } else if original.is_file() && !existing.is_some_and(|existing| is_current(&existing, &original)) {
        files::remove(copy)?;
        copy_file(source, copy, &original, relocation).with_context(unreadable)?;
    }
    Ok(())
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
