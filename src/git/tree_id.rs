//! The tree that git would write for staged files, worked out from the folders that the change touches.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::ByteSlice;
use git2::ObjectType;

use super::{Entry, Oid, Repo, Snapshot};

const FOLDER: u32 = 0o040_000;

/// A path below some folder, and what is staged there.
type Edit<'a> = (&'a [u8], Option<Entry>);

impl Repo {
    /// The id of the tree that holds `files`. The repository may not have that tree.
    pub fn tree_id(&self, files: &Snapshot) -> Result<Oid> {
        self.build_tree(files, &|tree| {
            Ok(Oid::hash_object_ext(ObjectType::Tree, tree, self.inner.object_format())?)
        })
    }

    /// As [`Repo::tree_id`], and the repository has the tree afterwards.
    pub fn store_tree(&self, files: &Snapshot) -> Result<Oid> {
        let objects = self.inner.odb()?;
        self.build_tree(files, &|tree| Ok(objects.write(ObjectType::Tree, tree)?))
    }

    fn build_tree(&self, files: &Snapshot, name: &dyn Fn(&[u8]) -> Result<Oid>) -> Result<Oid> {
        let edits: Vec<Edit<'_>> =
            files.overlay.iter().map(|(path, entry)| (path.as_slice(), *entry)).collect();
        files.tree().map_or_else(|| name(&self.edited_tree(files.root, &edits, name)?), Ok)
    }

    pub(super) fn empty_tree(&self) -> Result<Oid> {
        self.tree_id(&Snapshot::default())
    }

    /// What is directly in `tree`. A folder's name ends in a slash, which is how git sorts it.
    pub(super) fn entries(&self, tree: Option<Oid>) -> Result<BTreeMap<Vec<u8>, Entry>> {
        let named = |entry: git2::TreeEntry<'_>| {
            let mode = entry.filemode().cast_unsigned();
            let slash: &[u8] = if mode == FOLDER { b"/" } else { b"" };
            ([entry.name_bytes(), slash].concat(), Entry { id: entry.id(), mode })
        };
        Ok(tree.map(|id| self.tree(id)).transpose()?.iter().flatten().map(named).collect())
    }

    /// `tree` with `edits`, which are in path order, in the form in which git stores a tree.
    fn edited_tree(
        &self,
        tree: Option<Oid>,
        edits: &[Edit<'_>],
        name: &dyn Fn(&[u8]) -> Result<Oid>,
    ) -> Result<Vec<u8>> {
        let mut entries = self.entries(tree)?;
        for group in edits.chunk_by(|one, next| first_part(one.0) == first_part(next.0)) {
            let (key, mut new) = (first_part(group[0].0), group[0].1);
            let old = entries.remove(key);
            if key.ends_with(b"/") {
                let below: Vec<Edit<'_>> =
                    group.iter().map(|(path, entry)| (&path[key.len()..], *entry)).collect();
                let folder = self.edited_tree(old.map(|entry| entry.id), &below, name)?;
                new = if folder.is_empty() { None } else { Some(Entry { id: name(&folder)?, mode: FOLDER }) };
            }
            entries.extend(new.map(|entry| (key.to_vec(), entry)));
        }
        let mut stored = Vec::new();
        for (key, Entry { id, mode }) in &entries {
            let name = key.strip_suffix(b"/").unwrap_or(key);
            stored.extend([format!("{mode:o} ").as_bytes(), name, b"\0", id.as_bytes()].concat());
        }
        Ok(stored)
    }
}

/// Up to and with the first slash.
pub(super) fn first_part(path: &[u8]) -> &[u8] {
    path.find_byte(b'/').map_or(path, |slash| &path[..=slash])
}
