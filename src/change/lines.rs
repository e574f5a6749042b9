//! A change's own lines, apart from their line numbers: what a rebase or squash leaves the same.

use anyhow::Result;
use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::git::{Entry, Repo};

/// Larger files are compared by id alone.
const DIFF_LIMIT: u64 = 32 << 20;

/// The lines that an edit removes and adds.
#[derive(Debug, Clone)]
pub struct Edit {
    pub digest: EditDigest,
    /// `None` for content that has no lines to compare.
    pub lines: Option<usize>,
    /// Each hunk on its own, for when the base has taken some of them.
    pub hunks: Vec<EditDigest>,
}

/// An edit's lines hashed with the line above each hunk, and again with the line below.
/// The base may change one neighbour, as when two branches append to a file; a line that has moved changes both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EditDigest([String; 2]);

impl EditDigest {
    pub fn matches(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(ours, theirs)| ours == theirs)
    }

    /// As one word.
    pub(super) fn written(&self) -> String {
        self.0.join("-")
    }

    pub(super) fn read(written: &str) -> Option<Self> {
        written.split_once('-').map(|(above, below)| Self([above, below].map(str::to_owned)))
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
        let (mut hashers, mut lines, mut hunks) = ([Sha256::new(), Sha256::new()], 0, Vec::new());
        for hunk in diff.hunks() {
            let (start, end) = (hunk.before.start as usize, hunk.before.end as usize);
            let (removed, added) =
                (&input.before[start..end], &input.after[hunk.after.start as usize..hunk.after.end as usize]);
            let neighbours = [
                &input.before[start.saturating_sub(1)..start],
                &input.before[end..input.before.len().min(end + 1)],
            ];
            let texts = neighbours.map(|neighbour| {
                let mut text = Vec::new();
                for (sign, tokens) in [(b" ", neighbour), (b"-", removed), (b"+", added)] {
                    for line in tokens.iter().map(|token| input.interner[*token]) {
                        text.extend([sign, &(line.len() as u64).to_le_bytes()[..], line].concat());
                    }
                }
                text
            });
            hashers.iter_mut().zip(&texts).for_each(|(hasher, text)| hasher.update(text));
            hunks.push(EditDigest(texts.map(|text| short(Sha256::new_with_prefix(text)))));
            lines += removed.len() + added.len();
        }
        Self { digest: EditDigest(hashers.map(short)), lines: Some(lines), hunks }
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
            _ => {
                let digest = EditDigest::whole(&format!("{},{}", label(old), label(new)));
                Self { digest, lines: None, hunks: Vec::new() }
            }
        };
        let mode = |entry: Option<Entry>| entry.map_or(0, |entry| entry.mode);
        if mode(old) != mode(new) {
            edit.digest.0.iter_mut().for_each(|digest| *digest += &format!(":{:o}", mode(new)));
            edit.hunks.clear();
        }
        Ok(edit)
    }
}

pub(super) fn label(entry: Option<Entry>) -> String {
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
