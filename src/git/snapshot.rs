//! A set of files, from a commit or the index, read by path and compared by id.
//!
//! libgit2's own diff enters unchanged folders, so its cost follows the repository; this follows the change.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use anyhow::Result;
use bstr::{BStr, BString, ByteSlice};

use super::expansion::Meter;
use super::{Oid, Repo};

const FOLDER: u32 = 0o040_000;
const SUBMODULE: u32 = 0o160_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry {
    pub id: Oid,
    pub mode: u32,
}

impl Entry {
    /// Whether it has content in this repository, as a submodule has not.
    pub fn is_blob(&self) -> bool {
        self.mode != SUBMODULE && self.mode != FOLDER
    }

    pub fn is_executable(&self) -> bool {
        self.mode == 0o100_755
    }
}

/// One path that differs; `None` where that side lacks it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delta {
    pub path: BString,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// What each path holds instead; `None` for one that is deleted.
pub(super) type Overlay = BTreeMap<BString, Option<Entry>>;

/// A tree, with the index's differences laid over it. The default is empty.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub(super) root: Option<Oid>,
    pub(super) overlay: Overlay,
}

impl Snapshot {
    pub fn of_tree(tree: Oid) -> Self {
        Self { root: Some(tree), overlay: BTreeMap::new() }
    }

    pub fn apply(&mut self, deltas: Vec<Delta>) {
        self.overlay.extend(deltas.into_iter().map(|delta| (delta.path, delta.new)));
    }

    /// Whether the index differs from the tree at `path`.
    pub fn stages(&self, path: &str) -> bool {
        self.overlay.contains_key(BStr::new(path))
    }

    fn staged_below<'s>(
        &'s self,
        prefix: &'s BString,
    ) -> impl Iterator<Item = (&'s BString, &'s Option<Entry>)> {
        self.overlay.range::<BString, _>(prefix..).take_while(|(path, _)| path.starts_with(prefix))
    }

    /// The tree's id, unless staged entries differ from it.
    pub fn tree(&self) -> Option<Oid> {
        self.root.filter(|_| self.overlay.is_empty())
    }
}

impl Repo {
    /// A commit's files; no commit has none.
    pub fn snapshot(&self, commit: impl Into<Option<Oid>>) -> Result<Snapshot> {
        commit
            .into()
            .map_or_else(|| Ok(Snapshot::default()), |id| Ok(Snapshot::of_tree(self.commit(id)?.tree)))
    }

    /// The file at `path`.
    pub fn entry(&self, files: &Snapshot, path: impl AsRef<[u8]>) -> Result<Option<Entry>> {
        match files.overlay.get(BStr::new(&path)) {
            Some(staged) => Ok(*staged),
            None => Ok(self.descend(files.root, path.as_ref())?.filter(|entry| entry.mode != FOLDER)),
        }
    }

    /// Every file below `folder`, in path order; all files if it is empty.
    pub fn files(&self, files: &Snapshot, folder: &str) -> Result<Vec<(BString, Entry)>> {
        let deltas = self.diff_in(&Snapshot::default(), files, folder)?;
        Ok(deltas.into_iter().filter_map(|delta| Some((delta.path, delta.new?))).collect())
    }

    /// Whether `tree` holds over `most` files. It stops counting there.
    pub fn has_more_files(&self, tree: Oid, most: usize) -> Result<bool> {
        let (mut files, mut pending) = (0, vec![tree]);
        while let Some(folder) = pending.pop().filter(|_| files <= most) {
            for entry in self.tree(folder)?.iter().map(|entry| owned(&entry)) {
                if entry.mode == FOLDER { pending.push(entry.id) } else { files += 1 }
            }
        }
        Ok(files > most)
    }

    /// The names of the files and folders directly in `folder`.
    pub fn names(&self, files: &Snapshot, folder: &str) -> Result<Vec<BString>> {
        let mut names = Vec::new();
        if let Some(tree) = self.folder(files.root, folder)? {
            names.extend(self.tree(tree)?.iter().map(|entry| BString::from(entry.name_bytes())));
        }
        let prefix = prefix(folder);
        let added = files.staged_below(&prefix).filter(|(_, entry)| entry.is_some());
        let below = added.filter_map(|(path, _)| path[prefix.len()..].split_str("/").next());
        names.extend(below.map(BString::from));
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Whether there is any file below `folder`.
    pub fn has_folder(&self, files: &Snapshot, folder: &str) -> Result<bool> {
        if files.staged_below(&prefix(folder)).next().is_some() {
            return Ok(!self.files(files, folder)?.is_empty());
        }
        Ok(self.folder(files.root, folder)?.is_some())
    }

    /// The paths that differ, in path order. A rename is a deletion and an addition.
    pub fn diff(&self, old: &Snapshot, new: &Snapshot) -> Result<Vec<Delta>> {
        self.diff_in(old, new, "")
    }

    /// As [`Repo::diff`], below `folder` only.
    pub fn diff_in(&self, old: &Snapshot, new: &Snapshot, folder: &str) -> Result<Vec<Delta>> {
        let prefix = prefix(folder);
        let (mut deltas, mut meter, roots) = (Vec::new(), Meter::default(), [old.root, new.root]);
        let mut pending =
            vec![(prefix.clone(), self.folder(old.root, folder)?, self.folder(new.root, folder)?)];
        while let Some((prefix, old, new)) = pending.pop() {
            let known = deltas.len() + pending.len();
            if old != new {
                self.compare(old, new, |name, old, new| {
                    let path = [prefix.as_slice(), name].concat();
                    if old.or(new).is_some_and(|entry| entry.mode == FOLDER) {
                        pending.push((
                            [&path[..], b"/"].concat().into(),
                            old.map(|e| e.id),
                            new.map(|e| e.id),
                        ));
                    } else {
                        deltas.push(Delta { path: path.into(), old, new });
                    }
                })?;
            }
            if meter.is_due_after(&prefix, deltas.len() + pending.len() - known) {
                roots.into_iter().flatten().try_for_each(|root| self.check_expansion(root))?;
            }
        }
        deltas
            .retain(|delta| !old.overlay.contains_key(&delta.path) && !new.overlay.contains_key(&delta.path));
        let only_old = old.overlay.keys().filter(|path| !new.overlay.contains_key(*path));
        for path in new.overlay.keys().chain(only_old).filter(|path| path.starts_with(&prefix)) {
            let (old, new) = (self.entry(old, path)?, self.entry(new, path)?);
            if old != new {
                deltas.push(Delta { path: path.clone(), old, new });
            }
        }
        deltas.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(deltas)
    }

    /// Calls `differs` for each name whose entry differs. A file and a folder of one name come separately.
    fn compare(
        &self,
        old: Option<Oid>,
        new: Option<Oid>,
        mut differs: impl FnMut(&[u8], Option<Entry>, Option<Entry>),
    ) -> Result<()> {
        let (old, new) = (old.map(|id| self.tree(id)).transpose()?, new.map(|id| self.tree(id)).transpose()?);
        let (mut old, mut new) = (old.iter().flatten().peekable(), new.iter().flatten().peekable());
        loop {
            let order = match (old.peek(), new.peek()) {
                (None, None) => return Ok(()),
                (Some(a), Some(b)) => a.cmp(b),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            let (a, b) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
            let (before, after) = (a.as_ref().map(owned), b.as_ref().map(owned));
            if let (true, Some(named)) = (before != after, a.or(b)) {
                differs(named.name_bytes(), before, after);
            }
        }
    }

    fn folder(&self, root: Option<Oid>, path: &str) -> Result<Option<Oid>> {
        Ok(self.descend(root, path.as_bytes())?.filter(|entry| entry.mode == FOLDER).map(|entry| entry.id))
    }

    fn descend(&self, root: Option<Oid>, path: &[u8]) -> Result<Option<Entry>> {
        let mut current = root.map(|id| Entry { id, mode: FOLDER });
        for name in path.split_str("/").filter(|name| !name.is_empty()) {
            let Some(Entry { id, mode: FOLDER }) = current else { return Ok(None) };
            current = self.tree(id)?.get_name_bytes(name).as_ref().map(owned);
        }
        Ok(current)
    }
}

fn owned(entry: &git2::TreeEntry<'_>) -> Entry {
    Entry { id: entry.id(), mode: entry.filemode().cast_unsigned() }
}

fn prefix(folder: &str) -> BString {
    if folder.is_empty() { BString::default() } else { format!("{}/", folder.trim_end_matches('/')).into() }
}
