//! `Weakens: REASON`, which clears what the change had weakened by the commit that carries it.

use std::collections::HashMap;

use anyhow::Result;
use bstr::ByteSlice;

use super::codes;
use super::comparison::Comparer;
use crate::change::Change;
use crate::finding::Finding;
use crate::git::Oid;
use crate::weakening::Weakening;

/// Each trailer costs a comparison, and a later one covers all that its ancestors do.
const MOST_COMPARED: usize = 20;

pub struct Declaration {
    pub commit: Oid,
    pub reason: String,
    is_compared: bool,
}

/// The commits that give a reason, parents first.
pub fn in_change(change: &Change<'_>) -> Result<Vec<Declaration>> {
    let mut declarations = Vec::new();
    for &commit in change.own_commits()? {
        let reason = reasons(&change.repo.commit(commit)?.message.to_str_lossy()).join("; ");
        declarations.extend((!reason.is_empty()).then_some(Declaration {
            commit,
            reason,
            is_compared: false,
        }));
    }
    declarations.iter_mut().rev().take(MOST_COMPARED).for_each(|latest| latest.is_compared = true);
    Ok(declarations)
}

/// A squash leaves trailers in the middle of the body, indented or as the items of a list.
fn reasons(message: &str) -> Vec<&str> {
    let fields = message
        .lines()
        .filter_map(|line| line.trim_start_matches([' ', '\t', '*', '-', '\u{feff}']).split_once(':'));
    let ours = fields.filter(|(key, _)| key.trim_end().eq_ignore_ascii_case("Weakens"));
    ours.map(|(_, reason)| reason.trim()).filter(|reason| !reason.is_empty()).collect()
}

impl Declaration {
    /// Takes out of `found` what this covers.
    pub fn clear(
        &self,
        found: &mut Vec<Weakening>,
        change: &Change<'_>,
        comparer: &Comparer<'_>,
    ) -> Result<Vec<Weakening>> {
        if found.is_empty() || !self.is_compared {
            return Ok(Vec::new());
        }
        let files = change.repo.snapshot(self.commit)?;
        if files.tree() == change.files().tree() {
            return Ok(std::mem::take(found));
        }
        let mut covered: HashMap<_, usize> = HashMap::new();
        for then in comparer.find(&change.repo.diff(&change.fork_of(self.commit)?, &files)?, &files)? {
            then.subjects
                .into_iter()
                .for_each(|subject| *covered.entry((then.kind, subject)).or_default() += 1);
        }
        let is_covered = |now: &mut Weakening| {
            let mut take = |subject: &String| {
                let left = covered.get_mut(&(now.kind, subject.clone())).filter(|left| **left > 0);
                left.map(|left| *left -= 1).is_some()
            };
            now.subjects.iter().all(&mut take)
        };
        Ok(found.extract_if(.., is_covered).collect())
    }

    pub fn notice(&self) -> Finding {
        let message = format!("The change says that it weakens tests or checks: {}", self.reason);
        Finding::warning(codes::DECLARED.id, message, codes::DECLARED.remedy).in_commit(self.commit)
    }
}

#[cfg(test)]
mod tests {
    use super::reasons;

    #[test]
    fn a_reason_is_found_wherever_a_squash_leaves_it() {
        assert_eq!(
            reasons("Squash\n\n* One\n\nWeakens: a\r\n\n    weakens : b\n\n* Weakens: c\n\nEnd"),
            ["a", "b", "c"]
        );
        assert!(reasons("Work\n\nWeakens:\nThis weakens: nothing\nWeakens-not: x\n# Weakens: y").is_empty());
    }
}
