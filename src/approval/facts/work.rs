//! The piece of work that a change belongs to: a folder that it touches, an id in a state file, or else its branch.

use std::rc::Rc;

use anyhow::Result;

use super::{Evidence, Folder};
use crate::approval::Reliance;
use crate::approval::model::{Continuation, Requirement, Scope};
use crate::approval::seal::{Record, Seal};
use crate::change::{Change, Destination, Stage};
use crate::document::Document;
use crate::git::Oid;
use crate::text;

fn id_in(state: &Document) -> Option<String> {
    let fields = state.fields().ok()?;
    fields.text("id").or_else(|| fields.text("sprint_id"))
}

impl Evidence<'_> {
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
        // Work without an id has no shipped reviews, but for those of a branch that it was stacked on.
        let keys = match &id {
            Some(id) => vec![text::sha256(id)],
            None => self
                .claims()?
                .iter()
                .flat_map(|own| &own.stacked)
                .flat_map(|on| on.approvals.clone())
                .collect(),
        };
        let mut reviews = Vec::new();
        if !keys.is_empty() {
            let shipped = Seal::keyed(self.change.repo, &self.change.fork_files, &keys)?;
            let of_this_work = shipped.iter().filter(|seal| id.as_ref().is_none_or(|id| is_of(seal, id)));
            reviews.extend(of_this_work.filter_map(Seal::review));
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
