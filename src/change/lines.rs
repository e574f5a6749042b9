//! A change's own lines, apart from their line numbers: what a rebase or squash leaves the same.

use std::collections::BTreeMap;

use anyhow::Result;
use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Change, HISTORY_LIMIT};
use crate::git::{Delta, Entry, Oid, Repo, Snapshot};

/// Larger files are compared by id alone.
const DIFF_LIMIT: u64 = 32 << 20;

/// The lines that an edit removes and adds.
#[derive(Debug, Clone)]
pub struct Edit {
    pub digest: EditDigest,
    /// `None` for content that has no lines to compare.
    pub lines: Option<usize>,
}

/// An edit's lines hashed with the line above each hunk, and again with the line below.
/// The base may change one neighbour, as when two branches append to a file; a line that has moved changes both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EditDigest([String; 2]);

impl EditDigest {
    pub fn matches(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(ours, theirs)| ours == theirs)
    }

    /// For content that has no lines to compare.
    pub fn whole(identity: &str) -> Self {
        Self([0, 1].map(|_| short(Sha256::new_with_prefix(identity))))
    }
}

fn short(hasher: Sha256) -> String {
    hex::encode(&hasher.finalize()[..16])
}

impl Edit {
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let input = InternedInput::new(old, new);
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_no_heuristic(&input);
        let (mut hashers, mut lines) = ([Sha256::new(), Sha256::new()], 0);
        for hunk in diff.hunks() {
            let (start, end) = (hunk.before.start as usize, hunk.before.end as usize);
            let (removed, added) =
                (&input.before[start..end], &input.after[hunk.after.start as usize..hunk.after.end as usize]);
            let neighbours = [
                &input.before[start.saturating_sub(1)..start],
                &input.before[end..input.before.len().min(end + 1)],
            ];
            for (hasher, neighbour) in hashers.iter_mut().zip(neighbours) {
                for (sign, tokens) in [(b" ", neighbour), (b"-", removed), (b"+", added)] {
                    for line in tokens.iter().map(|token| input.interner[*token]) {
                        [sign, &(line.len() as u64).to_le_bytes()[..], line]
                            .iter()
                            .for_each(|part| hasher.update(part));
                    }
                }
            }
            lines += removed.len() + added.len();
        }
        Self { digest: EditDigest(hashers.map(short)), lines: Some(lines) }
    }

    pub fn of(repo: &Repo, old: Option<Entry>, new: Option<Entry>) -> Result<Self> {
        let content = |entry: Option<Entry>| -> Result<Option<Vec<u8>>> {
            match entry {
                None => Ok(Some(Vec::new())),
                Some(entry) if !entry.is_blob() || repo.size(entry.id)? > DIFF_LIMIT => Ok(None),
                Some(entry) => {
                    Ok(Some(repo.blob(entry.id)?).filter(|bytes| !bytes.iter().take(8000).any(|b| *b == 0)))
                }
            }
        };
        let mut edit = match (content(old)?, content(new)?) {
            (Some(old), Some(new)) => Self::between(&old, &new),
            _ => Self { digest: EditDigest::whole(&format!("{},{}", label(old), label(new))), lines: None },
        };
        let mode = |entry: Option<Entry>| entry.map_or(0, |entry| entry.mode);
        if mode(old) != mode(new) {
            edit.digest.0.iter_mut().for_each(|digest| *digest += &format!(":{:o}", mode(new)));
        }
        Ok(edit)
    }
}

/// A diff, recorded so that it can be recognised where its commits are gone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch(BTreeMap<String, FilePatch>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct FilePatch {
    before: String,
    after: String,
    edit: EditDigest,
}

impl Patch {
    pub fn record<'a>(repo: &Repo, deltas: impl IntoIterator<Item = &'a Delta>) -> Result<Self> {
        let record = |delta: &Delta| {
            let edit = Edit::of(repo, delta.old, delta.new)?.digest;
            Ok((key(&delta.path), FilePatch { before: label(delta.old), after: label(delta.new), edit }))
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
        let mut differing = Vec::new();
        for delta in change.deltas()?.iter().filter(|delta| included(delta)) {
            // A file that ends up as it was recorded is the same, whatever the base has taken of the edit.
            let is_same = |file: &FilePatch| {
                anyhow::Ok(file.after == label(delta.new) || file.is(repo, delta.old, delta.new)?)
            };
            if !unseen.remove(&key(&delta.path)).map_or(Ok(false), is_same)? {
                differing.push(delta.path.to_string());
            }
        }
        // A part that has left the change must have gone into the base, and not been dropped.
        for (name, file) in unseen {
            let path: Vec<u8> = percent_encoding::percent_decode_str(name).collect();
            if included(&Delta { path: path.clone().into(), old: None, new: None })
                && !file.has_shipped(change, &path)?
            {
                differing.push(String::from_utf8_lossy(&path).into_owned());
            }
        }
        Ok(differing)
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

    /// Whether the base has taken this edit since it was recorded, as it does from the branch below in a stack.
    fn has_shipped(&self, change: &Change<'_>, path: &[u8]) -> Result<bool> {
        let repo = change.repo;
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

fn label(entry: Option<Entry>) -> String {
    entry.map_or_else(String::new, |entry| format!("{:o} {}", entry.mode, entry.id))
}

#[cfg(test)]
mod tests {
    use super::Edit;

    fn lines(rng: &mut fastrand::Rng, tag: &str, most: usize) -> String {
        (0..rng.usize(1..most)).map(|index| format!("{tag}{index} {}\n", rng.u32(..))).collect()
    }

    #[test]
    fn an_edit_is_known_beside_others_but_not_once_moved_or_altered() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let [above, below, other, removed, added] =
                ["a", "b", "o", "r", "n"].map(|tag| lines(&mut rng, tag, 9));
            let edit = |above: &str, added: &str| {
                Edit::between(
                    format!("{above}{removed}{below}").as_bytes(),
                    format!("{above}{added}{below}").as_bytes(),
                )
            };
            assert!(edit(&above, &added).digest.matches(&edit(&format!("{above}{other}"), &added).digest));
            let insertion = |top: &str, bottom: &str| {
                Edit::between(
                    format!("{above}{other}{below}").as_bytes(),
                    format!("{above}{top}{other}{bottom}{below}").as_bytes(),
                )
            };
            assert!(!insertion(&added, "").digest.matches(&insertion("", &added).digest));
            assert_eq!(edit(&above, &added).lines, Some(removed.lines().count() + added.lines().count()));
            let mut altered = added.clone();
            altered.insert(rng.usize(..added.len()), ' ');
            assert!(!edit(&above, &added).digest.matches(&edit(&above, &altered).digest));
        }
    }
}
