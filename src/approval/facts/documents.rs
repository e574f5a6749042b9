//! Where a document comes from: the judged tree, else an ignored file on disk or its copy in a seal.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::{Evidence, View};
use crate::approval::seal::Seal;
use crate::change::{cached, cached_list};
use crate::document::{Document, Place, find};
use crate::policy::Mode;

type Read = Option<Rc<Document>>;

/// What has been read of one change, so that each file is read and parsed once for all gates.
#[derive(Default)]
pub struct Reads {
    documents: RefCell<HashMap<(Place, String), Read>>,
    own_seals: OnceCell<Vec<Seal>>,
    carried_seal: OnceCell<Option<Seal>>,
    disk_has_moved_on: OnceCell<bool>,
}

impl<'a> Evidence<'a> {
    pub fn get(&self, path: &str) -> Result<Read> {
        let (repo, files) = (self.change.repo, self.change.files());
        match self.once(Place::Tree, path, || Document::in_tree(repo, files, path))? {
            None => Ok(self.on_disk(path)?.or(self.current_seal()?.and_then(|seal| seal.document(path)))),
            tracked => Ok(tracked),
        }
    }

    /// The documents that `patterns` name, each pattern's in path order.
    pub fn find(&self, patterns: &[String]) -> Result<Vec<Rc<Document>>> {
        self.paths(patterns)?.iter().filter_map(|path| self.get(path).transpose()).collect()
    }

    /// The documents that may be this change's approval, in the order in which to ask about them.
    /// One checkout serves many branches, so what a branch has sealed comes before another version on disk.
    pub fn candidates(&self, patterns: &[String]) -> Result<Vec<Rc<Document>>> {
        let mut found = Vec::new();
        for file in self.find(patterns)?.into_iter().rev() {
            let sealed = self.own_evidence()?.and_then(|seal| seal.document(&file.path));
            match (file.place, sealed.filter(|sealed| !file.says_the_same_as(sealed))) {
                (Place::Disk, Some(sealed)) if self.view == View::Disk => found.extend([file, sealed]),
                (Place::Disk, Some(sealed)) => found.extend([sealed, file]),
                (Place::Tree, Some(sealed)) if self.change.inherits(&file.path)? => {
                    found.extend([file, sealed])
                }
                _ => found.push(file),
            }
        }
        Ok(found)
    }

    /// The paths that `patterns` may name, without reading them.
    pub fn paths(&self, patterns: &[String]) -> Result<Vec<String>> {
        find::paths(patterns, &|folder| self.names(folder))
    }

    /// The folders that `pattern` may name.
    pub fn matches(&self, pattern: &str) -> Result<BTreeSet<String>> {
        find::matches(pattern, &|folder| self.names(folder))
    }

    fn names(&self, folder: &str) -> Result<Vec<String>> {
        let mut names = find::tracked_names(self.change.repo, self.change.files(), folder)?;
        let sealed = self.current_seal()?.into_iter().flat_map(|seal| seal.documents.keys());
        names.extend(sealed.filter_map(|path| Some(find::name_in(folder, path)?.to_owned())));
        names.extend(self.workdir().map_or(Ok(Vec::new()), |top| crate::files::names(&top.join(folder)))?);
        Ok(names)
    }

    /// The file that names the sprint, where the policy has one.
    pub fn state(&self) -> Result<Read> {
        self.change.policy.settings.sprint_state.as_ref().map_or(Ok(None), |path| self.get(path))
    }

    pub fn shows_closed(&self, state: &Document) -> bool {
        state.fields().is_ok_and(self.is_closed)
    }

    /// The version that has shipped: in the base's tree, else in its latest seal.
    pub fn shipped_version(&self, path: &str) -> Result<Read> {
        let (repo, files) = (self.change.repo, &self.change.fork_files);
        match Document::in_tree(repo, files, path)? {
            None => Ok(Seal::latest(repo, files)?.and_then(|seal| seal.document(path))),
            tracked => Ok(tracked),
        }
    }

    /// The versions that this change's seals and commits have held, oldest first.
    pub fn earlier_versions(&self, path: &str) -> Result<Vec<Rc<Document>>> {
        let (change, repo) = (self.change, self.change.repo);
        let commits =
            if repo.entry(change.files(), path)?.is_some() { change.history()? } else { Vec::new() };
        let tracked = Document::versions(repo, &commits, path)?.into_iter().map(|(_, version)| version);
        Ok(self.own_seals()?.iter().filter_map(|seal| seal.document(path)).chain(tracked).collect())
    }

    /// The seals that this change adds, oldest first.
    pub fn own_seals(&self) -> Result<&'a [Seal]> {
        cached_list(&self.reads.own_seals, || {
            Seal::added(self.change.repo, &self.change.fork_files, self.change.files())
        })
    }

    fn own_evidence(&self) -> Result<Option<&'a Seal>> {
        Ok(self.own_seals()?.iter().rfind(|seal| seal.holds_evidence()))
    }

    /// The seal that documents come from. Where work is carried on, that may be a shipped one.
    pub fn current_seal(&self) -> Result<Option<&'a Seal>> {
        let (change, repo) = (self.change, self.change.repo);
        let carried = || {
            if self.is_continuing || change.policy.settings.mode == Mode::Trunk {
                return Seal::latest(repo, change.files());
            }
            for tip in
                if Seal::latest(repo, &change.fork_files)?.is_some() { change.stack_tips()? } else { &[] }
            {
                let seal = Seal::latest(repo, &repo.snapshot(*tip)?)?;
                if seal.as_ref().map_or(Ok(false), |seal| change.was_stacked_on(&seal.path))? {
                    return Ok(seal);
                }
            }
            Ok(None)
        };
        match self.own_evidence()? {
            None => Ok(cached(&self.reads.carried_seal, carried)?.as_ref()),
            own => Ok(own),
        }
    }

    /// The ignored file at `path`. A branch that has a seal leaves alone what other work has left on disk.
    pub(super) fn on_disk(&self, path: &str) -> Result<Read> {
        let (change, copy) = (self.change, self.ignored_copy(path)?);
        let Some(seal) = self.own_evidence()?.filter(|_| copy.is_some()) else { return Ok(copy) };
        let is_left_over = !change.is_checked_out()
            || (change.repo.predates_checkout(path)?
                && *cached(&self.reads.disk_has_moved_on, || self.disk_has_moved_on(seal))?);
        Ok(copy.filter(|_| !is_left_over))
    }

    /// Whether the disk has another sprint than `seal`, or other branches' approvals in place of the seal's.
    fn disk_has_moved_on(&self, seal: &Seal) -> Result<bool> {
        let (change, mut owners) = (self.change, Vec::new());
        for (path, sealed) in &seal.documents {
            let Some(copy) = self.ignored_copy(path)? else { continue };
            if seal.approvals.contains_key(&sealed.digest) && seal.scope_of(&copy).is_none() {
                owners.push(self.recall(&copy)?.other_branch(change)?);
            } else if change.policy.settings.sprint_state.as_ref() == Some(path)
                && let Some((now, then)) = copy.work_id().zip(seal.document(path).and_then(|it| it.work_id()))
                && now != then
                && change.repo.predates_checkout(path)?
            {
                return Ok(true);
            }
        }
        Ok(!owners.is_empty() && owners.iter().all(Option::is_some))
    }

    pub fn ignored_copy(&self, path: &str) -> Result<Read> {
        let Some(top) = self.workdir().filter(|top| top.join(path).is_file()) else { return Ok(None) };
        let read =
            || if self.change.repo.is_ignored(path)? { Document::on_disk(top, path) } else { Ok(None) };
        self.once(Place::Disk, path, read)
    }

    pub fn working_copy(&self, path: &str) -> Result<Read> {
        self.workdir().map_or(Ok(None), |top| Document::on_disk(top, path))
    }

    /// The top of the checkout, where this view may read it.
    pub fn workdir(&self) -> Option<&'a Path> {
        self.change.repo.workdir().filter(|_| matches!(self.view, View::Clone | View::Disk))
    }

    fn once(&self, place: Place, path: &str, read: impl FnOnce() -> Result<Read>) -> Result<Read> {
        let (key, mut known) = ((place, path.to_owned()), self.reads.documents.borrow_mut());
        let found = known.get(&key).cloned().map_or_else(read, Ok)?;
        Ok(known.entry(key).or_insert(found).clone())
    }
}
