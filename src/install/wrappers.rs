//! Other tools that install a hook rename the one that they find, and most then call it from their own.

use std::fs;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::{disk, shim};
use crate::files;

/// Words by which lefthook's scripts, and pre-commit's or prek's, are known.
const MANAGERS: [&str; 2] = ["call_lefthook", "hook-impl"];

/// Stands in for a renamed shim that had no earlier hook.
pub const PLACEHOLDER: &str = "#!/bin/sh\n# Another hook calls this file. It has nothing to do.\n";

/// Our scripts for the hook `name` that stand under another name in `folder`, or in a folder there.
pub fn renamed_shims(folder: &Path, name: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in disk::names(folder)? {
        let path = folder.join(&entry);
        let candidates = match path.is_dir() && !path.is_symlink() {
            true => disk::names(&path)?.iter().map(|inner| format!("{entry}/{inner}")).collect(),
            false if shim::is_git_hook(&entry) || disk::is_temporary(&entry) => Vec::new(),
            false => vec![entry],
        };
        for candidate in candidates {
            if shim::read(&folder.join(&candidate))?.is_some_and(|text| shim::stands_for(&text, name)) {
                found.push(candidate);
            }
        }
    }
    found.sort();
    Ok(found)
}

/// Whether `script` is someone's own, and may fail if the file that it calls is gone. The managers' do not.
pub fn needs_what_it_renamed(script: &Path) -> Result<bool> {
    let is_wrapper = |bytes: Vec<u8>| !MANAGERS.iter().any(|word| bytes.contains_str(word));
    Ok(!shim::is_shim(script)? && files::read(script)?.is_some_and(is_wrapper))
}

/// Whether two scripts are one, or were written by the same tool.
pub fn same_job(one: &Path, other: &Path) -> Result<bool> {
    if fs::read_link(one).is_ok_and(|target| fs::read_link(other).is_ok_and(|second| second == target)) {
        return Ok(true);
    }
    let (Some(one), Some(other)) = (files::read(one)?, files::read(other)?) else { return Ok(false) };
    Ok(one == other || MANAGERS.iter().any(|word| one.contains_str(word) && other.contains_str(word)))
}
