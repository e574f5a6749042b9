//! The folders that reviewers work in. They hold plain files only: no link to follow, and no repository to ask.
//!
//! A small project is copied for each reviewer and round. A large one is copied once and kept, so that a review
//! costs what the change does; whatever a reviewer has altered in it is put right.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use tempfile::TempDir;

use super::view::Exhibit;
use crate::checks::Slot;
use crate::files;
use crate::git::{Entry, Repo, Snapshot};
use crate::text;

/// Three copies of this many files take a small part of the time that a round may add.
const MOST_FILES_COPIED_AFRESH: usize = 200;
/// Every file and folder gets this time, so that any other shows a write.
const UNTOUCHED: Duration = Duration::from_secs(1_000_000_000);
const FOLDER_NAME: &str = "project";

/// Whether a copy from an earlier run, which the author could have altered, may serve.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    ThisClone,
    Nothing,
}

pub struct Copies<'a> {
    view: &'a Exhibit<'a>,
    files: Snapshot,
    kept: Option<Slot>,
}

impl<'a> Copies<'a> {
    pub fn new(view: &'a Exhibit<'a>, trust: Trust) -> Result<Self> {
        let tree = view.repo.store_tree(&view.files()?)?;
        let mut copies = Self { view, files: Snapshot::of_tree(tree), kept: None };
        if !view.repo.has_more_files(tree, MOST_FILES_COPIED_AFRESH)? {
            return Ok(copies);
        }
        let slot = Slot::reserve(view.repo, "review")?;
        let (folder, note) = (slot.folder.join(FOLDER_NAME), slot.folder.join("holds"));
        let rules = text::sha256(view.withheld.written().join("\0"));
        let held = files::read(&note)?.filter(|_| trust == Trust::ThisClone && folder.is_dir());
        let held = held.and_then(|note| view.repo.find(note.to_str().ok()?.strip_prefix(&rules)?.trim()));
        // While the note is gone, a run that is killed leaves nothing that the next one would trust.
        files::remove(&note)?;
        let updated = held.map(|held| copies.update(&folder, &Snapshot::of_tree(held)));
        if !matches!(updated, Some(Ok(()))) {
            files::remove(&folder)?;
            copies.update(&folder, &Snapshot::default())?;
        }
        files::write_quickly(&note, format!("{rules} {tree}^{{tree}}"))?;
        copies.kept = Some(slot);
        Ok(copies)
    }

    /// Runs `work` with a folder for each of `count` reviewers.
    pub fn lend<T>(&self, count: usize, work: impl Fn(&[PathBuf]) -> T) -> Result<T> {
        let Some(slot) = &self.kept else {
            let fresh = (0..count).map(|_| self.fresh()).collect::<Result<Vec<_>>>()?;
            return Ok(work(&Vec::from_iter(fresh.iter().map(|parent| parent.path().join(FOLDER_NAME)))));
        };
        let folder = slot.folder.join(FOLDER_NAME);
        let folders = vec![folder.clone(); count];
        // Programs leave their notes at the top. The rest is looked over while the reviewers think.
        self.repair(&folder, &[PathBuf::new()])?;
        let started = SystemTime::now();
        let (done, altered) = std::thread::scope(|scope| {
            let search = scope.spawn(|| altered(&folder, started));
            (work(&folders), search.join().expect("the search does not panic"))
        });
        if altered.is_empty() {
            return Ok(done);
        }
        self.repair(&folder, &altered)?;
        Ok(work(&folders))
    }

    fn fresh(&self) -> Result<TempDir> {
        let parent = tempfile::Builder::new().prefix("xp-hooks-review-").tempdir();
        let parent = parent.context("cannot make a temporary folder for a reviewer")?;
        self.update(&parent.path().join(FOLDER_NAME), &Snapshot::default())?;
        Ok(parent)
    }

    /// Writes what differs from `held`.
    fn update(&self, folder: &Path, held: &Snapshot) -> Result<()> {
        let deltas = self.view.repo.diff(held, &self.files)?;
        let gone = deltas.iter().filter(|delta| delta.old.is_some()).map(|delta| &delta.path);
        let new = deltas.iter().filter_map(|delta| Some((&delta.path, delta.new?)));
        self.replace(folder, gone, new)
    }

    /// Makes each of these files, and the list of names in each of these folders, what it should be.
    fn repair(&self, folder: &Path, altered: &[PathBuf]) -> Result<()> {
        let (mut gone, mut new) = (Vec::new(), Vec::new());
        for place in altered {
            let path = place.to_string_lossy().replace('\\', "/");
            let mut wrong = vec![path.clone()];
            if folder.join(place).symlink_metadata().is_ok_and(|found| found.is_dir()) {
                let present = files::names(&folder.join(place))?;
                let due: Vec<String> =
                    self.view.repo.names(&self.files, &path)?.iter().map(BString::to_string).collect();
                let strays = present.iter().filter(|name| due.binary_search(name).is_err());
                let missing =
                    due.iter().filter(|name| folder.join(place).join(name).symlink_metadata().is_err());
                wrong = strays
                    .chain(missing)
                    .map(|name| format!("{path}/{name}").trim_start_matches('/').into())
                    .collect();
            }
            for path in wrong {
                new.extend(
                    self.view.repo.entry(&self.files, &path)?.map(|entry| (path.as_str().into(), entry)),
                );
                new.extend(self.view.repo.files(&self.files, &path)?);
                gone.push(BString::from(path));
            }
        }
        self.replace(folder, gone.iter(), new.iter().map(|(path, entry)| (path, *entry)))?;
        altered.iter().for_each(|place| mark_untouched(&folder.join(place)));
        Ok(())
    }

    fn replace<'p>(
        &self,
        folder: &Path,
        gone: impl Iterator<Item = &'p BString>,
        new: impl Iterator<Item = (&'p BString, Entry)>,
    ) -> Result<()> {
        let gone = Vec::from_iter(gone.filter_map(|path| place(folder, path)));
        let new = new.filter(|(path, entry)| entry.is_blob() && !self.view.withholds(path));
        let new = Vec::from_iter(new.filter_map(|(path, entry)| Some((place(folder, path)?, entry))));
        let paths = gone.iter().chain(new.iter().map(|(path, _)| path));
        let mut parents = HashSet::<&Path>::from_iter(paths.flat_map(|path| parents_below(folder, path)));
        // Our writes must not cover up a reviewer's.
        parents.retain(|parent| {
            parent.symlink_metadata().ok().is_none_or(|found| !found.is_dir() || is_untouched(&found))
        });

        fs::create_dir_all(folder)?;
        for path in &gone {
            files::remove(path)?;
            parents_below(folder, path).for_each(|parent| _ = fs::remove_dir(parent));
        }
        for (path, entry) in &new {
            write(self.view.repo, path, *entry)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        parents.into_iter().for_each(mark_untouched);
        Ok(())
    }
}

fn parents_below<'p>(folder: &'p Path, path: &'p Path) -> impl Iterator<Item = &'p Path> {
    path.ancestors().skip(1).take_while(move |parent| *parent != folder)
}

fn is_untouched(found: &fs::Metadata) -> bool {
    found.modified().is_ok_and(|time| time == SystemTime::UNIX_EPOCH + UNTOUCHED)
}

/// `None` for a path that would leave the folder, or make it a repository.
fn place(folder: &Path, path: &[u8]) -> Option<PathBuf> {
    let path = path.to_path_lossy();
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    path.components().all(is_plain).then(|| folder.join(&path))
}

/// A symbolic link becomes a file that holds its target.
fn write(repo: &Repo, path: &Path, entry: Entry) -> Result<()> {
    let mut options = File::options();
    options.write(true).create(true).truncate(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if entry.is_executable() { 0o700 } else { 0o600 });
    let mut file = options.open(path).or_else(|_| {
        path.parent().map(fs::create_dir_all).transpose()?;
        options.open(path)
    })?;
    file.write_all(&repo.blob(entry.id)?)?;
    Ok(file.set_modified(SystemTime::UNIX_EPOCH + UNTOUCHED)?)
}

/// A failure only makes the next search look closer.
fn mark_untouched(path: &Path) {
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH + UNTOUCHED));
}

/// The files and folders below `root` that were written to before `started`, relative to it.
fn altered(root: &Path, started: SystemTime) -> Vec<PathBuf> {
    let (mut altered, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
            let Ok(found) = entry.metadata() else { continue };
            if !is_untouched(&found) && found.modified().is_ok_and(|time| time < started) {
                altered.push(folder.join(entry.file_name()));
            }
            pending.extend(found.is_dir().then(|| folder.join(entry.file_name())));
        }
    }
    altered
}
