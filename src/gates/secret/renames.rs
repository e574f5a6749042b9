//! A renamed file brings nothing new, unless its old path hid what the new one shows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use bstr::BString;

use super::search::{Hit, Part, Search};
use crate::git::history::{Faults, Provenance, Selection, StagedFile};
use crate::git::{Entry, Oid, Repo, Snapshot};

/// When a commit deletes more files than this, only those with a hit's content or file name are searched.
const FEW_DELETED: usize = 32;

/// The commit being made: its parents and its files.
pub type Staged<'a> = (&'a [Oid], &'a Snapshot);

/// Gives each hit in a new path the hits for the same value in the files that its commit deletes.
/// `hits` come grouped by commit.
pub fn trace(
    repo: &Repo,
    search: &Search,
    staged: Option<Staged>,
    hits: &mut [Hit],
    faults: &mut Faults,
) -> Result<()> {
    for group in hits.chunk_by_mut(|a, b| a.origin == b.origin) {
        let candidates: Vec<&Hit> = group.iter().filter(|hit| is_in_new_path(hit)).collect();
        let mut deleted = match (group[0].origin, staged) {
            _ if candidates.is_empty() => Vec::new(),
            (origin @ Provenance::Commit { id, .. }, _) if search.may_delete(origin) => {
                let deleted = repo
                    .commit(id)
                    .and_then(|commit| deleted_files(repo, &commit.parents, &Snapshot::of_tree(commit.tree)));
                faults.note(deleted).unwrap_or_default()
            }
            (Provenance::Index, Some((parents, files))) => deleted_files(repo, parents, files)?,
            _ => Vec::new(),
        };
        if deleted.len() > FEW_DELETED {
            keep_lookalikes(&mut deleted, &candidates);
        }
        let files = deleted.into_iter().map(|(path, entry)| StagedFile { path, entry, earlier: Vec::new() });
        let files: Vec<_> = files.collect();
        if files.is_empty() {
            continue;
        }
        search.read(repo, Selection::Staged(files), faults)?;
        let mut before = search.take();
        before.sort_by_cached_key(identity);
        let alike = before.chunk_by(|a, b| identity(a) == identity(b));
        let before: HashMap<_, Arc<[Hit]>> = alike.map(|alike| (identity(&alike[0]), alike.into())).collect();
        for hit in group.iter_mut().filter(|hit| is_in_new_path(hit)) {
            hit.moved_from = before.get(&identity(hit)).cloned().unwrap_or_default();
        }
    }
    Ok(())
}

fn is_in_new_path(hit: &Hit) -> bool {
    matches!(hit.part, Part::Name | Part::Content { is_new_path: true, .. })
}

fn identity(hit: &Hit) -> (String, bool) {
    (hit.plain_fingerprint().to_owned(), hit.part == Part::Name)
}

fn deleted_files(repo: &Repo, parents: &[Oid], files: &Snapshot) -> Result<Vec<(BString, Entry)>> {
    let mut deleted = HashSet::new();
    for parent in parents {
        let gone =
            repo.diff(&repo.snapshot(*parent)?, files)?.into_iter().filter(|delta| delta.new.is_none());
        deleted.extend(gone.filter_map(|delta| Some((delta.path, delta.old?))));
    }
    Ok(deleted.into_iter().collect())
}

fn keep_lookalikes(deleted: &mut Vec<(BString, Entry)>, hits: &[&Hit]) {
    fn file_name(path: &[u8]) -> Option<&[u8]> {
        path.rsplit(|byte| *byte == b'/').next()
    }
    let names: HashSet<_> = hits.iter().map(|hit| file_name(&hit.path)).collect();
    let blob = |hit: &&Hit| if let Part::Content { blob, .. } = hit.part { Some(blob) } else { None };
    let blobs: HashSet<Oid> = hits.iter().filter_map(blob).collect();
    deleted.retain(|(path, entry)| blobs.contains(&entry.id) || names.contains(&file_name(path)));
}
