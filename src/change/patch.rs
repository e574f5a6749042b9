//! A recorded diff, and whether a change is still that diff after its base has moved.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::lines::{Edit, EditDigest, label};
use super::{Change, HISTORY_LIMIT};
use crate::git::{Delta, Entry, Oid, Repo, Snapshot};

/// A diff, recorded so that it can be recognised where its commits are gone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch(BTreeMap<String, FilePatch>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct FilePatch {
    before: String,
    after: String,
    edit: EditDigest,
    /// The digest of each hunk, where there are several. One line of text keeps a seal short to read.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    hunks: String,
}

impl Patch {
    pub fn record<'a>(repo: &Repo, deltas: impl IntoIterator<Item = &'a Delta>) -> Result<Self> {
        let record = |delta: &Delta| {
            let Edit { digest, hunks, .. } = Edit::of(repo, delta.old, delta.new)?;
            let hunks =
                Vec::from_iter(hunks.iter().filter(|_| hunks.len() > 1).map(EditDigest::written)).join(" ");
            let (before, after) = (label(delta.old), label(delta.new));
            Ok((key(&delta.path), FilePatch { before, after, edit: digest, hunks }))
        };
        deltas.into_iter().map(record).collect::<Result<_>>().map(Self)
    }

    /// Whether `deltas` are this change, perhaps on another base.
    pub fn is(&self, repo: &Repo, deltas: &[Delta]) -> Result<bool> {
        for delta in deltas {
            if !self.0.get(&key(&delta.path)).map_or(Ok(false), |file| file.is(repo, delta.old, delta.new))? {
                return Ok(false);
            }
        }
        Ok(deltas.len() == self.0.len())
    }

    /// The paths, among those `included`, where the change is not what was recorded.
    pub fn differences(&self, change: &Change<'_>, included: impl Fn(&Delta) -> bool) -> Result<Vec<String>> {
        let repo = change.repo;
        let mut unseen: BTreeMap<&String, &FilePatch> = self.0.iter().collect();
        let (mut differing, mut removed) = (Vec::new(), Vec::new());
        for delta in change.deltas()?.iter().filter(|delta| included(delta)) {
            let file = unseen.remove(&key(&delta.path));
            if let Some(file) = file.filter(|file| delta.new.is_none() && file.before != label(delta.old)) {
                removed.extend(labelled(repo, &file.before).zip(delta.old));
            }
            if !file.map_or(Ok(false), |file| file.is_now(repo, delta.old, delta.new))? {
                differing.push((delta, file));
            }
        }
        let (mut paths, mut gone) = (Vec::new(), Vec::new());
        // A part that has left the change must have gone into the base, and not been dropped.
        for (name, file) in unseen {
            let path: Vec<u8> = percent_encoding::percent_decode_str(name).collect();
            if included(&Delta { path: path.clone().into(), old: None, new: None })
                && !file.has_shipped(change, &path)?
            {
                let is_gone = !file.before.is_empty() && repo.entry(&change.fork_files, &path)?.is_none();
                if is_gone { &mut gone } else { &mut paths }.push((path, file));
            }
        }
        let mut changed = Vec::new();
        for (delta, file) in differing {
            let is_renamed = match file {
                Some(file) => file.is_rename_of(repo, &removed, delta)?,
                // The base has renamed a file that this change edits.
                None if gone.is_empty() || delta.old.is_none() => false,
                None => {
                    let edit = Edit::of(repo, delta.old, delta.new)?.digest;
                    gone.iter()
                        .position(|(_, file)| file.edit.matches(&edit))
                        .map(|at| gone.remove(at))
                        .is_some()
                }
            };
            changed.extend((!is_renamed).then(|| delta.path.to_string()));
        }
        changed.extend(paths.iter().chain(&gone).map(|(path, _)| String::from_utf8_lossy(path).into_owned()));
        Ok(changed)
    }
}

impl Change<'_> {
    pub fn code_patch(&self) -> Result<Patch> {
        Patch::record(self.repo, self.code()?)
    }

    /// The code that the change had at `commit`.
    pub fn code_patch_at(&self, commit: Oid) -> Result<Patch> {
        let deltas = self.repo.diff(&self.fork_of(commit)?, &self.repo.snapshot(commit)?)?;
        Patch::record(self.repo, deltas.iter().filter(|delta| self.is_code(delta)))
    }
}

impl FilePatch {
    /// In the same original, the same lines in another place are another edit.
    fn is(&self, repo: &Repo, old: Option<Entry>, new: Option<Entry>) -> Result<bool> {
        if self.before == label(old) {
            return Ok(self.after == label(new));
        }
        Ok(self.edit.matches(&Edit::of(repo, old, new)?.digest))
    }

    /// A file that ends up as it was recorded is the same, whatever the base has taken of the edit.
    fn is_now(&self, repo: &Repo, old: Option<Entry>, new: Option<Entry>) -> Result<bool> {
        Ok(self.after == label(new) || self.is(repo, old, new)? || self.is_shared(repo, old, new)?)
    }

    /// Whether each hunk is either still made here or in the base by now, and nothing else is made here.
    fn is_shared(&self, repo: &Repo, old: Option<Entry>, new: Option<Entry>) -> Result<bool> {
        let may_be = !self.hunks.is_empty() && self.before != label(old);
        let Some(before) = labelled(repo, &self.before).filter(|_| may_be) else { return Ok(false) };
        let (own, shipped) = (Edit::of(repo, old, new)?, Edit::of(repo, Some(before), old)?.hunks);
        if own.hunks.is_empty() && old != new {
            return Ok(false);
        }
        let (mut own, mut shipped) = (own.hunks.iter().peekable(), shipped.iter());
        let are_all_made = self.hunks.split(' ').filter_map(EditDigest::read).all(|hunk| {
            own.next_if(|made| made.matches(&hunk)).is_some() || shipped.any(|made| made.matches(&hunk))
        });
        Ok(are_all_made && own.next().is_none())
    }

    /// Whether this new file is one of the `removed` ones, each given as recorded and as the base has edited it since.
    fn is_rename_of(&self, repo: &Repo, removed: &[(Entry, Entry)], delta: &Delta) -> Result<bool> {
        let is_new = self.before.is_empty() && delta.old.is_none();
        let Some(after) = labelled(repo, &self.after).filter(|_| is_new) else { return Ok(false) };
        for (recorded, now) in removed {
            let edit = Edit::of(repo, Some(*recorded), Some(after))?.digest;
            if edit.matches(&Edit::of(repo, Some(*now), delta.new)?.digest) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the base has taken this edit since it was recorded, as it does from the branch below in a stack.
    fn has_shipped(&self, change: &Change<'_>, path: &[u8]) -> Result<bool> {
        let repo = change.repo;
        let shipped = repo.entry(&change.fork_files, path)?;
        if self.is_shared(repo, shipped, shipped)? {
            return Ok(true);
        }
        // A merge keeps the version that this change stood on, though the base's own line may never have held it.
        for commit in change.own_commits()? {
            for parent in repo.commit(*commit)?.parents {
                if label(repo.entry(&repo.snapshot(parent)?, path)?) == self.after
                    && !change.is_own(parent)?
                {
                    return Ok(true);
                }
            }
        }
        let mut newer = None;
        for commit in repo.first_parents(change.fork).take(HISTORY_LIMIT) {
            let entry = repo.entry(&Snapshot::of_tree(commit?.tree), path)?;
            let made_here = |newer| {
                Ok::<_, anyhow::Error>(
                    newer != entry && Edit::of(repo, entry, newer)?.digest.matches(&self.edit),
                )
            };
            if label(entry) == self.after || newer.map_or(Ok(false), made_here)? {
                return Ok(true);
            }
            if label(entry) == self.before {
                break;
            }
            newer = Some(entry);
        }
        Ok(false)
    }
}

/// Paths are bytes; a JSON key is text.
fn key(path: &[u8]) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'%');
    percent_encoding::percent_encode(path, ESCAPED).to_string()
}

/// The file that `label` names, if this repository still has it.
fn labelled(repo: &Repo, label: &str) -> Option<Entry> {
    let (mode, id) = label.split_once(' ')?;
    let entry = Entry { id: id.parse().ok()?, mode: u32::from_str_radix(mode, 8).ok()? };
    repo.size(entry.id).ok().map(|_| entry)
}
