//! Giving a private checkout the project's installed dependencies: as copies, which lead back to nothing of the user's.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::{BString, ByteSlice};

use super::mirror::Mirror;
use super::process::Variable;
use super::relocation::Relocation;
use super::workspace::JudgedContent;
use crate::files;
use crate::policy::Paths;

/// Would make the checkout build or install into a folder that the working tree uses too.
const SHARED_OUTPUTS: [&str; 3] = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "UV_PROJECT_ENVIRONMENT"];
const PYTHON_ENVIRONMENT: &str = "pyvenv.cfg";
/// Redirects editable installs in a Python environment that is not copied.
const SITE_CUSTOMIZE: &str = include_str!("sitecustomize.py");

/// Copies the dependencies into `checkout`, and returns the variables that lead tools to them.
pub(super) fn provide(
    content: &JudgedContent<'_>,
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
    let mut mirror = Mirror::new(&relocation);
    for (source, copy) in &copies {
        copy.parent().map(fs::create_dir_all).transpose()?;
        mirror.update(source, copy, 0)?;
    }

    // An ignored folder that was not copied, such as a toolchain or a download cache, stays where it is.
    let has_moved = |original: &Path, copy: &Path| match original.strip_prefix(workdir) {
        Ok(below) if !copy.exists() => Ok(!content.repo.is_ignored(&below.to_string_lossy())?),
        _ => Ok(true),
    };
    let mut python_path = OsString::new();
    for (name, value) in std::env::vars_os().filter(|(name, _)| name != "HOME") {
        let moved = relocation.value(&value, has_moved)?;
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
    content: &JudgedContent<'_>,
    wanted: &Paths,
    ignored: &[BString],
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
fn is_judged(content: &JudgedContent<'_>, path: &str) -> Result<bool> {
    let JudgedContent { repo, files, .. } = *content;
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
    content: &JudgedContent<'_>,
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
) -> Result<[Variable; 4]> {
    let folder = slot.join("python");
    files::write_quickly(&folder.join("sitecustomize.py"), SITE_CUSTOMIZE)?;
    let rest = std::env::split_paths(python_path).filter(|_| !python_path.is_empty());
    Ok([
        ("PYTHONPATH".into(), Some(std::env::join_paths(std::iter::once(folder).chain(rest))?)),
        // Python trusts bytecode by a file's size and second, which two branches of one push can share here.
        ("PYTHONDONTWRITEBYTECODE".into(), Some("1".into())),
        ("XP_HOOKS_WORKING_TREE".into(), Some(workdir.into())),
        ("XP_HOOKS_CHECKOUT".into(), Some(checkout.into())),
    ])
}
