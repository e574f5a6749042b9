//! Searches the files on disk below a path, as a commit that adds them all would be searched.

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use bstr::{BStr, BString};

use super::search::Search;
use crate::git::history::{Faults, Provenance, Visitor, threads};
use crate::secrets::MAX_FILE_BYTES;

/// Only one thread at a time holds a file larger than this.
const LARGE: u64 = 32 << 20;

struct Entry {
    on_disk: PathBuf,
    /// As rules and findings see it.
    path: BString,
    kind: FileType,
}

/// Searches the folder or file `root`, which findings call `path`. Returns how many files that was.
pub fn search(search: &Search, root: &Path, path: BString, faults: &mut Faults) -> Result<usize> {
    let kind = fs::metadata(root).with_context(|| unreadable(root))?.file_type();
    ensure!(
        kind.is_dir() || kind.is_file(),
        "{} is no file or folder; pipe it to `scan --stdin`",
        root.display()
    );
    let files = list(search, Entry { on_disk: root.to_owned(), path, kind }, faults);
    let (next, large) = (AtomicUsize::new(0), Mutex::new(()));
    let work = || {
        let (mut buffer, mut faults) = (Vec::new(), Faults::default());
        while let done = next.fetch_add(1, Ordering::Relaxed)
            && let Some(file) = files.get(done)
        {
            search.name(Provenance::Outside, file.path.as_ref());
            faults.note(read(search, file, &mut buffer, &large).with_context(|| unreadable(&file.on_disk)));
            search.progress(done, files.len());
        }
        faults
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads().min(files.len())).map(|_| scope.spawn(work)).collect();
        faults.append(work());
        for other in others {
            faults.append(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    });
    Ok(files.len())
}

/// Files and links. A socket, a pipe or a device holds nothing, and `.git` is history.
fn list(search: &Search, root: Entry, faults: &mut Faults) -> Vec<Entry> {
    let (mut pending, mut files) = (vec![root], Vec::new());
    while let Some(entry) = pending.pop() {
        match entry.kind {
            _ if !search.wants(entry.path.as_ref()) => {}
            kind if kind.is_dir() => {
                let children = children(&entry).with_context(|| unreadable(&entry.on_disk));
                pending.extend(faults.note(children).into_iter().flatten());
            }
            kind if kind.is_file() || kind.is_symlink() => files.push(entry),
            _ => {}
        }
    }
    files
}

fn children(folder: &Entry) -> io::Result<Vec<Entry>> {
    let slash = if folder.path.is_empty() { "" } else { "/" };
    let mut children = Vec::new();
    for child in fs::read_dir(&folder.on_disk)? {
        let child = child?;
        let name = child.file_name();
        if name != ".git" {
            let path = [folder.path.as_slice(), slash.as_bytes(), name.as_encoded_bytes()].concat().into();
            children.push(Entry { on_disk: child.path(), path, kind: child.file_type()? });
        }
    }
    Ok(children)
}

fn read(search: &Search, entry: &Entry, buffer: &mut Vec<u8>, large: &Mutex<()>) -> io::Result<()> {
    let path = BStr::new(&entry.path);
    if entry.kind.is_symlink() {
        search.outside(path, Ok(fs::read_link(&entry.on_disk)?.as_os_str().as_encoded_bytes()));
        return Ok(());
    }
    let file = File::open(&entry.on_disk)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES as u64 {
        search.outside(path, Err(size));
        return Ok(());
    }
    let turn = (size > LARGE).then(|| large.lock().unwrap_or_else(PoisonError::into_inner));
    buffer.clear();
    buffer.reserve(size as usize + 1);
    // A file that grows past the limit meanwhile is refused by the scanner.
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(buffer)?;
    search.outside(path, Ok(buffer));
    if turn.is_some() {
        *buffer = Vec::new();
    }
    Ok(())
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
