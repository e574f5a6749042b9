//! Knowing the files that `install` writes for a team to commit, so that committing them takes no review.

use super::agent::Agent;
use super::ci;
use crate::git::{Delta, Entry, Repo};
use crate::text;

/// Whether the file's new content is exactly what `install` makes of its old content. What cannot be read is not.
pub fn wrote(repo: &Repo, delta: &Delta) -> bool {
    let read = |entry: Option<Entry>| entry.map_or(Some(Vec::new()), |entry| repo.blob(entry.id).ok());
    let made = || match Agent::ALL.into_iter().map(Agent::dialect).find(|agent| delta.path == agent.file) {
        Some(agent) => Some(text::decode(&agent.added_to(&read(delta.old)?).ok()?)),
        // Replacing a job or a pipeline may take checks away.
        None => ci::generated(&delta.path.to_string()).filter(|_| delta.old.is_none()),
    };
    delta.path.starts_with(b".")
        && delta.new.is_some_and(|entry| entry.mode == 0o100_644)
        && made().is_some_and(|made| read(delta.new).is_some_and(|new| text::decode(&new) == made))
}
