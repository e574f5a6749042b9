//! The piece of work that a change belongs to: a folder that it touches, an id in a state file, or else its branch.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

use super::Evidence;
use crate::approval::Reliance;
use crate::approval::model::{Continuation, Requirement, Scope};
use crate::approval::seal::{Record, Seal};
use crate::change::{Change, Destination, Stage};
use crate::document::{Document, find};
use crate::git::Oid;
use crate::text;

/// A piece of work that is a folder, or one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    /// Its table's name under `[work]`.
    pub kind: String,
    /// Stays the same when it is archived.
    pub id: String,
    pub path: String,
}

impl Folder {
    /// `patterns`, with `{work}` and `{id}` standing for this folder.
    pub fn fill(&self, patterns: &[String]) -> Vec<String> {
        let (path, id) = (find::literally(&self.path), find::literally(&self.id));
        patterns.iter().map(|pattern| pattern.replace("{work}", &path).replace("{id}", &id)).collect()
    }

    pub fn is_named_in(pattern: &str) -> bool {
        pattern.contains("{work}") || pattern.contains("{id}")
    }

    fn name(&self) -> String {
        format!("{} {}", self.kind, self.id)
    }
}

fn id_in(state: &Document) -> Option<String> {
    let fields = state.fields().ok()?;
    fields.text("id").or_else(|| fields.text("sprint_id"))
}

impl Evidence<'_> {
    /// The work folders that the change touches, less those that the base has archived.
    /// Where git ignores them, that is the sealed one, or else the one last written to.
    pub fn folders(&self) -> Result<Vec<Folder>> {
        let Change { repo, policy, fork_files, .. } = self.change;
        let mut found = BTreeMap::new();
        for (kind, places) in &policy.settings.work {
            let changed = self.change.deltas()?.iter().map(|delta| delta.path.to_string());
            let sealed = self.current_seal()?.into_iter().flat_map(|record| record.documents.keys().cloned());
            let mut paths = Vec::from_iter(changed.filter(|path| places.holding(path).is_some()));
            paths.extend(sealed.filter(|_| self.view != super::View::Disk));
            if paths.iter().all(|path| places.holding(path).is_none()) {
                paths.extend(self.last_written(&places.patterns())?);
            }
            for (path, id, is_archived) in paths.iter().filter_map(|path| places.holding(path)) {
                let has =
                    |files| anyhow::Ok(repo.has_folder(files, path)? || repo.entry(files, path)?.is_some());
                // What this change removes, or moves to the archive, is no longer there.
                if if has(fork_files)? { !is_archived && has(self.change.files())? } else { true } {
                    let folder = Folder { kind: kind.clone(), id: id.to_owned(), path: path.to_owned() };
                    found.insert(folder.name(), folder);
                }
            }
        }
        Ok(found.into_values().collect())
    }

    /// The newest of the ignored files that `patterns` name.
    fn last_written(&self, patterns: &[String]) -> Result<Option<String>> {
        let (Some(top), repo) = (self.workdir(), self.change.repo) else { return Ok(None) };
        let is_ignored =
            |pattern: &&String| repo.is_ignored(&pattern.replace(['*', '?'], "0")).unwrap_or(false);
        let paths = self.paths(&Vec::from_iter(patterns.iter().filter(is_ignored).cloned()))?.into_iter();
        let written =
            |path: &String| top.join(path).metadata().ok().filter(|file| file.is_file())?.modified().ok();
        Ok(paths.max_by_key(written))
    }

    /// The file that names the sprint, where the policy has one.
    pub fn state(&self) -> Result<Option<Rc<Document>>> {
        self.change.policy.settings.sprint_state.as_ref().map_or(Ok(None), |path| self.get(path))
    }

    /// Whether there is a sprint that `seal --continue` could carry an approval on in.
    pub fn has_open_sprint(&self) -> Result<bool> {
        Ok(self.state()?.is_some_and(|state| id_in(&state).is_some() && !self.shows_closed(&state)))
    }

    /// The verdicts that `review` and `approve` have recorded for this piece of work, oldest first.
    pub fn reviews(&self, folder: Option<&Folder>) -> Result<Vec<Rc<Document>>> {
        let is_of = |seal: &Seal, id: &String| {
            seal.record.approvals.values().any(|scope| scope.work.as_ref() == Some(id))
        };
        let id = folder.map(Folder::name).or(self.state()?.as_deref().and_then(id_in));
        let mut reviews = Vec::new();
        if let Some(id) = &id {
            let shipped = Seal::keyed(self.change.repo, &self.change.fork_files, &[text::sha256(id)])?;
            reviews.extend(shipped.iter().filter(|seal| is_of(seal, id)).filter_map(Seal::review));
        }
        let own =
            self.own_seals()?.iter().filter(|seal| folder.and(id.as_ref()).is_none_or(|id| is_of(seal, id)));
        reviews.extend(own.filter_map(Seal::review));
        Ok(reviews)
    }

    pub(super) fn present_work(&self, requirement: &Requirement, reliance: &mut Reliance) -> Result<Scope> {
        let Some(state) = self.state()?.filter(|_| requirement.folder.is_none()) else {
            return Ok(Scope { work: requirement.folder.map(Folder::name), ..Scope::default() });
        };
        state.fields()?;
        reliance.cite(&state);
        Ok(Scope {
            work: id_in(&state),
            work_is_inherited: self.change.inherits(&state.path)?,
            ..Scope::default()
        })
    }

    /// The first sprint that `commits` name.
    pub(super) fn work_along(&self, commits: &[Oid], requirement: &Requirement) -> Result<Scope> {
        let Change { repo, policy, .. } = self.change;
        for path in policy.settings.sprint_state.iter().filter(|_| requirement.folder.is_none()) {
            if let Some((commit, id)) = Document::versions(self.change.repo, commits, path)?
                .iter()
                .find_map(|(at, state)| Some((*at, id_in(state)?)))
            {
                let work_is_inherited = repo.entry(&repo.snapshot(commit)?, path)?
                    == repo.entry(&self.change.fork_of(commit)?, path)?;
                return Ok(Scope { work: Some(id), work_is_inherited, ..Scope::default() });
            }
        }
        Ok(Scope { work: requirement.folder.map(Folder::name), ..Scope::default() })
    }

    /// A closed sprint takes no more code. The change that closes it may still ship, and so may what was sealed before.
    pub(super) fn sprint_is_over(&self, continuation: Continuation) -> Result<bool> {
        let (change, is_new) = (self.change, continuation == Continuation::Asked);
        let Some(state) = self.state()?.filter(|state| self.shows_closed(state)) else { return Ok(false) };
        if change.stage == Stage::Commit {
            return Ok(is_new || change.brings_code()?);
        }
        let was_closed =
            |shipped: Rc<Document>| self.shows_closed(&shipped) && id_in(&shipped) == id_in(&state);
        Ok(is_new
            && !matches!(change.destination, Destination::Tag(_))
            && self.shipped_version(&state.path)?.is_some_and(was_closed))
    }

    fn shows_closed(&self, state: &Document) -> bool {
        state.fields().is_ok_and(self.is_closed)
    }

    /// Whether the ignored state names another sprint than `record`, and did so before this branch was checked out.
    pub(super) fn state_on_disk_is_other_work(&self, record: &Record) -> Result<bool> {
        let Some(path) = &self.change.policy.settings.sprint_state else { return Ok(false) };
        let ids = [self.ignored_copy(path)?, record.document(path)].map(|state| id_in(&*state?));
        Ok(matches!(&ids, [Some(on_disk), Some(sealed)] if on_disk != sealed)
            && self.change.repo.predates_checkout(path)?)
    }
}
