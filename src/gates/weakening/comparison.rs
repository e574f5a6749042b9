//! Reading both sides of a difference from git, for the rules to compare.

use anyhow::Result;
use bstr::ByteSlice;

use super::super::Rules;
use super::super::command::Commands;
use crate::git::{Delta, Entry, Repo, Snapshot};
use crate::weakening::{self, FileVersions, Rulebook, Weakening, WeakeningRule, scripts};

pub struct Comparer<'a> {
    settings: &'a super::Weakening,
    rulebook: Rulebook<'a>,
    repo: &'a Repo,
    commands: Option<&'a Commands>,
}

impl<'a> Comparer<'a> {
    pub fn new(
        settings: &'a super::Weakening,
        custom: &'a [WeakeningRule<'a>],
        repo: &'a Repo,
        rules: &'a Rules,
    ) -> Self {
        Self { settings, rulebook: Rulebook::new(custom), repo, commands: rules.gate() }
    }

    /// `files` are as `deltas` leave them.
    pub fn find(&self, deltas: &[Delta], files: &Snapshot) -> Result<Vec<Weakening>> {
        let sides = Sides { repo: self.repo, deltas, files };
        let (mut edits, mut edited_scripts) = (Vec::new(), Vec::new());
        for delta in deltas.iter().filter(|delta| !self.settings.ignore.matches(&delta.path)) {
            let path = delta.path.to_str_lossy();
            if self.rulebook.covers(&path) {
                edits.push(FileVersions {
                    path: path.to_string(),
                    old: sides.read(delta.old)?,
                    new: sides.read(delta.new)?,
                });
            }
            if delta.old.is_some() && self.settings.scripts.matches(&delta.path) {
                edited_scripts.push(scripts::listed(&path));
            }
        }
        for (name, line) in self.commands.into_iter().flat_map(Commands::lines) {
            edited_scripts.extend(scripts::edited(name, line, &sides)?);
        }
        edited_scripts.sort_by(|a, b| a.subjects.cmp(&b.subjects));
        edited_scripts.dedup_by(|a, b| a.subjects == b.subjects);
        let mut found = weakening::find(&self.rulebook, edits)?;
        found.extend(edited_scripts);
        found.retain(|found| {
            !self.settings.allow.contains(&found.kind) && !self.settings.ignore.matches(&found.path)
        });
        Ok(found)
    }
}

struct Sides<'a> {
    repo: &'a Repo,
    deltas: &'a [Delta],
    files: &'a Snapshot,
}

impl Sides<'_> {
    fn read(&self, entry: Option<Entry>) -> Result<Option<Vec<u8>>> {
        entry.filter(Entry::is_blob).map(|entry| self.repo.blob(entry.id)).transpose()
    }

    fn delta(&self, path: &str) -> Option<&Delta> {
        let place = self.deltas.binary_search_by(|delta| delta.path.as_slice().cmp(path.as_bytes()));
        place.ok().map(|index| &self.deltas[index])
    }
}

impl scripts::BothSides for Sides<'_> {
    fn before(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.delta(path).map_or_else(|| self.after(path), |delta| self.read(delta.old))
    }

    fn after(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.read(self.repo.entry(self.files, path)?)
    }

    fn is_changed(&self, path: &str) -> bool {
        self.delta(path).is_some()
    }
}
