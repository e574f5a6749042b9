//! Proving with one `stat` for each file that a folder agrees with its index. In any doubt, git is asked instead.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::BString;
use git2::{ObjectFormat, ObjectType, Oid};
use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags};

use super::{Interest, WorkTree};
use crate::git::index_file::{self, IndexFile, IndexFolder, Tracked};

/// A thread takes this many files of a folder at a time.
const SHARE: usize = 512;
/// Fewer files than this do not repay starting a thread.
const FILES_PER_THREAD: usize = 1000;
const MOST_THREADS: usize = 8;
/// Git compares larger files.
const LARGEST_HASHED: u32 = 1 << 20;

struct Survey {
    top: File,
    format: ObjectFormat,
    /// A file modified as late as this may have been modified again within the same tick of the clock.
    index_written: (u32, u32),
    interest: Interest,
}

/// If every tracked file is certainly as the index has it: the untracked or ignored paths beside them.
pub(super) fn unknown_paths(tree: &WorkTree<'_>, interest: Interest) -> Option<Vec<BString>> {
    let file = File::open(&tree.index).ok()?;
    let index = index_file::map(&file)?;
    let (written, format) = (file.metadata().ok()?, tree.repo.inner.object_format());
    let folders = IndexFile::parse(&index, tree.repo.empty_tree().ok()?.as_bytes().len())?.folders()?;
    let index_written = (written.mtime() as u32, written.mtime_nsec() as u32);
    Survey { top: File::open(&tree.folder).ok()?, format, index_written, interest }.all(&folders)
}

impl Survey {
    fn all(&self, folders: &[IndexFolder<'_>]) -> Option<Vec<BString>> {
        let starts = |folder: &IndexFolder<'_>| (0..folder.files.len().max(1)).step_by(SHARE);
        let shares: Vec<_> =
            folders.iter().flat_map(|folder| starts(folder).map(move |start| (folder, start))).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            let mut unknown = Vec::new();
            while let Some((folder, start)) = shares.get(next.fetch_add(1, Ordering::Relaxed)) {
                let Some(found) = self.share(folder, *start) else {
                    next.store(shares.len(), Ordering::Relaxed);
                    return None;
                };
                unknown.extend(found);
            }
            Some(unknown)
        };
        let threads = match folders.iter().map(|folder| folder.files.len()).sum::<usize>() / FILES_PER_THREAD
        {
            0 | 1 => 1,
            useful => {
                std::thread::available_parallelism().map_or(1, usize::from).min(useful).min(MOST_THREADS)
            }
        };
        std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let mut unknown = work()?;
            for helper in helpers {
                unknown.extend(helper.join().ok()??);
            }
            Some(unknown)
        })
    }

    fn share(&self, folder: &IndexFolder<'_>, start: usize) -> Option<Vec<BString>> {
        // With a final slash, a link that stands where the folder should be would be followed.
        let path = folder.path.strip_suffix(b"/").unwrap_or(b".");
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let opened = rustix::fs::openat(&self.top, path, flags, Mode::empty()).ok()?;
        for file in folder.files[start..].iter().take(SHARE) {
            self.is_unchanged(&opened, file)?.then_some(())?;
        }
        if start == 0 && self.interest == Interest::AllFiles {
            unknown_in(opened, folder)
        } else {
            Some(Vec::new())
        }
    }

    #[allow(
        clippy::unnecessary_cast,
        reason = "the widths differ between systems; git keeps the low 32 bits"
    )]
    fn is_unchanged(&self, folder: &OwnedFd, file: &Tracked<'_>) -> Option<bool> {
        let stat = rustix::fs::statat(folder, file.name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let kind = FileType::from_raw_mode(stat.st_mode);
        let mode = match kind {
            FileType::Symlink => 0o120_000,
            FileType::RegularFile if stat.st_mode & 0o100 == 0 => 0o100_644,
            FileType::RegularFile => 0o100_755,
            _ => return None,
        };
        if mode != file.mode() || stat.st_size as u64 != u64::from(file.size()) {
            return None;
        }
        let modified = (stat.st_mtime as u32, stat.st_mtime_nsec as u32);
        let is_as_seen = modified == file.modified()
            && (stat.st_ctime as u32, stat.st_ctime_nsec as u32) == file.changed()
            && stat.st_ino as u32 == file.inode();
        // Git writes a size of zero for an entry whose times it does not trust.
        if is_as_seen && modified < self.index_written && file.size() > 0 {
            return Some(true);
        }
        let mut content = Vec::new();
        match (kind, file.size()) {
            (FileType::Symlink, _) => {
                content = rustix::fs::readlinkat(folder, file.name, []).ok()?.into_bytes()
            }
            (_, 0) => {}
            (_, ..=LARGEST_HASHED) => {
                let opened = rustix::fs::openat(folder, file.name, OFlags::CLOEXEC, Mode::empty()).ok()?;
                File::from(opened).read_to_end(&mut content).ok()?;
            }
            _ => return None,
        }
        Some(Oid::hash_object_ext(ObjectType::Blob, &content, self.format).ok()?.as_bytes() == file.id())
    }
}

fn unknown_in(opened: OwnedFd, folder: &IndexFolder<'_>) -> Option<Vec<BString>> {
    let own: &[&[u8]] = if folder.path.is_empty() { &[b".", b"..", b".git"] } else { &[b".", b".."] };
    let mut listed = Dir::new(opened).ok()?.collect::<Result<Vec<_>, _>>().ok()?;
    listed.retain(|entry| !own.contains(&entry.file_name().to_bytes()));
    // The survey fails unless each tracked name is there, so equal numbers leave room for no other.
    if listed.len() == folder.files.len() + folder.subfolders.len() {
        return Some(Vec::new());
    }
    let known: HashSet<&[u8]> =
        folder.files.iter().map(|file| file.name).chain(folder.subfolders.iter().copied()).collect();
    let unknown =
        listed.iter().map(|entry| entry.file_name().to_bytes()).filter(|name| !known.contains(name));
    Some(unknown.map(|name| [folder.path, name].concat().into()).collect())
}
