//! Where a document comes from: the judged tree, else an ignored file on disk or its copy in a seal.

use std::cell::{OnceCell, RefCell};
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::UNIX_EPOCH;

use anyhow::Result;

use super::{Evidence, View};
use crate::approval::seal::{self, Record, Seal};
use crate::change::{cached, cached_list};
use crate::document::{Document, Place, find};
use crate::git::Snapshot;
use crate::policy::Mode;

type Read = Option<Rc<Document>>;
type Found = Result<Read>;

/// What has been read of one change, so that each file is read and parsed once for all gates.
#[derive(Default)]
pub struct Reads {
    documents: RefCell<HashMap<(Place, String), Read>>,
    own_seals: OnceCell<Vec<Seal>>,
    carried_seal: OnceCell<Option<Seal>>,
    disk_is_other_work: OnceCell<bool>,
    /// For each view, as seals and the disk may show other folders than the commits do.
    pub(super) folders: [super::folders::Known; 4],
}

impl Reads {
    fn once(&self, place: Place, path: &str, read: impl FnOnce() -> Found) -> Found {
        Ok(match self.documents.borrow_mut().entry((place, path.to_owned())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => unknown.insert(read()?).clone(),
        })
    }
}

impl<'a> Evidence<'a> {
    pub fn get(&self, path: &str) -> Found {
        if let Some(tracked) = self.tracked(path)? {
            return Ok(Some(tracked));
        }
        let (on_disk, seal) =
            (if self.reads_disk()? { self.ignored_copy(path)? } else { None }, self.current_seal()?);
        Ok(on_disk.or_else(|| seal?.document(path)))
    }

    /// The documents that `patterns` name, each pattern's in path order.
    pub fn find(&self, patterns: &[String]) -> Result<Vec<Rc<Document>>> {
        self.paths(patterns)?.iter().filter_map(|path| self.get(path).transpose()).collect()
    }

    /// The documents that may be this change's approval, in the order in which to ask about them.
    /// One checkout serves many branches, so what a branch has sealed comes before another version on disk.
    pub fn candidates(&self, patterns: &[String]) -> Result<Vec<Rc<Document>>> {
        let mut found = Vec::new();
        for path in self.paths(patterns)?.iter().rev() {
            let sealed = self.own_evidence()?.and_then(|record| record.document(path));
            match (self.tracked(path)?, sealed.zip(self.ignored_copy(path)?)) {
                (None, Some((sealed, on_disk))) if !on_disk.says_the_same_as(&sealed) => {
                    let replaces_seal = self.view == View::Disk && self.reads_disk()?;
                    found.extend(if replaces_seal { [on_disk, sealed] } else { [sealed, on_disk] });
                }
                _ => found.extend(self.get(path)?),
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
        let sealed = self.current_seal()?.into_iter().flat_map(|record| record.documents.keys());
        names.extend(sealed.filter_map(|path| Some(find::name_in(folder, path)?.to_owned())));
        names.extend(
            self.workdir().map(|top| crate::files::names(&top.join(folder))).transpose()?.unwrap_or_default(),
        );
        Ok(names)
    }

    /// Of the paths that `patterns` name, one whose copy on disk is not what was judged, and whether git ignores it.
    pub fn unjudged_copy(&self, patterns: &[String]) -> Result<Option<(String, bool)>> {
        for path in self.paths(patterns)?.into_iter().filter(|_| self.change.is_checked_out()) {
            let (Some(copy), judged) = (self.working_copy(&path)?, self.get(&path)?) else { continue };
            let is_tracked = judged.as_ref().is_some_and(|judged| judged.place == Place::Tree);
            if judged.is_none_or(|judged| {
                if is_tracked { judged.text != copy.text } else { !judged.says_the_same_as(&copy) }
            }) {
                return Ok(Some((path.clone(), !is_tracked && self.change.repo.is_ignored(&path)?)));
            }
        }
        Ok(None)
    }

    /// The version that has shipped: in the base's tree, else in its latest seal.
    pub fn shipped_version(&self, path: &str) -> Found {
        let (repo, files) = (self.change.repo, &self.change.fork_files);
        match Document::in_tree(repo, files, path)? {
            None => Ok(Seal::latest(repo, files)?.and_then(|seal| seal.record.document(path))),
            tracked => Ok(tracked),
        }
    }

    /// The versions that this change's seals and commits have held, oldest first.
    pub fn earlier_versions(&self, path: &str) -> Result<Vec<Rc<Document>>> {
        let mut versions =
            Vec::from_iter(self.own_seals()?.iter().filter_map(|seal| seal.record.document(path)));
        if self.change.repo.entry(self.change.files(), path)?.is_some() {
            versions.extend(
                Document::versions(self.change.repo, &self.change.history()?, path)?
                    .into_iter()
                    .map(|(_, version)| version),
            );
        }
        Ok(versions)
    }

    /// The documents that `patterns` name, as far as this work has written them since it made the seal at `path`.
    pub(super) fn written_since(&self, path: &str, patterns: &[String]) -> Result<Vec<Rc<Document>>> {
        let (change, repo) = (self.change, self.change.repo);
        let Some(sealed_at) = seal::stamp(&path.as_bytes()[seal::FOLDER.len() + 1..]) else {
            return Ok(Vec::new());
        };
        let mut found = Vec::new();
        for file in self.find(patterns)? {
            let is_later = match file.place {
                Place::Seal => self.current_seal()?.is_some_and(|seal| seal.sealed_at > sealed_at),
                Place::Disk => {
                    let written = repo.require_workdir()?.join(&file.path).metadata()?.modified()?;
                    written.duration_since(UNIX_EPOCH)?.as_millis() > sealed_at.as_millisecond().try_into()?
                        && !repo.predates_checkout(&file.path)?
                }
                Place::Tree if change.inherits(&file.path)? => false,
                Place::Tree => match Document::versions(repo, &change.history()?, path)?.first() {
                    Some((commit, _)) => {
                        repo.entry(&repo.snapshot(*commit)?, &file.path)?
                            != repo.entry(change.files(), &file.path)?
                    }
                    None => false,
                },
            };
            found.extend(is_later.then_some(file));
        }
        Ok(found)
    }

    /// The seals that this change adds, oldest first.
    pub fn own_seals(&self) -> Result<&'a [Seal]> {
        let repo = self.change.repo;
        cached_list(&self.reads.own_seals, || {
            let deltas = repo.diff_in(&self.change.fork_files, self.change.files(), seal::FOLDER)?;
            let added = deltas
                .iter()
                .filter(|d| d.old.is_none() && seal::stamp(&d.path[seal::FOLDER.len() + 1..]).is_some());
            added.filter_map(|delta| Some(Seal::read(repo, &delta.path.to_string(), delta.new?))).collect()
        })
    }

    /// The seals among `files` that hold this approval, oldest first.
    pub fn seals_holding(&self, files: &Snapshot, approval: &Document) -> Result<Vec<Seal>> {
        let mut seals = Seal::keyed(self.change.repo, files, approval.digests())?;
        seals.retain(|seal| seal.record.scope_of(approval).is_some());
        Ok(seals)
    }

    fn own_evidence(&self) -> Result<Option<&'a Record>> {
        Ok(self.own_seals()?.iter().map(|seal| &seal.record).rfind(|record| record.holds_evidence()))
    }

    /// The seal that documents come from. Where work is carried on, that may be a shipped one.
    pub(super) fn current_seal(&self) -> Result<Option<&'a Record>> {
        let change = self.change;
        let carried = || {
            if self.is_continuing || change.policy.settings.mode == Mode::Trunk {
                return Seal::latest(change.repo, change.files());
            }
            let has_seals = Seal::latest(change.repo, &change.fork_files)?.is_some();
            for tip in if has_seals { change.stack_tips()? } else { &[] } {
                let seal = Seal::latest(change.repo, &change.repo.snapshot(*tip)?)?;
                if seal.as_ref().map_or(Ok(false), |seal| change.was_stacked_on(&seal.path))? {
                    return Ok(seal);
                }
            }
            Ok(None)
        };
        match self.own_evidence()? {
            None => Ok(cached(&self.reads.carried_seal, carried)?.as_ref().map(|seal| &seal.record)),
            own => Ok(own),
        }
    }

    /// Whether ignored files are read. They are not where the branch has a seal, and they are another branch's.
    pub(super) fn reads_disk(&self) -> Result<bool> {
        let is_other_work = || {
            let Some(record) = self.own_evidence()? else { return Ok(false) };
            let mut owners = Vec::new();
            for (path, _) in
                record.documents.iter().filter(|(_, sealed)| record.approvals.contains_key(&sealed.digest))
            {
                if let Some(copy) = self.ignored_copy(path)?.filter(|copy| record.scope_of(copy).is_none()) {
                    owners.push(self.other_branch(&self.recall(&copy)?)?);
                }
            }
            let is_in_use_elsewhere = !owners.is_empty() && owners.iter().all(Option::is_some);
            Ok(is_in_use_elsewhere
                || !self.change.is_checked_out()
                || self.state_on_disk_is_other_work(record)?)
        };
        Ok(self.workdir().is_some() && !*cached(&self.reads.disk_is_other_work, is_other_work)?)
    }

    fn tracked(&self, path: &str) -> Found {
        self.reads.once(Place::Tree, path, || Document::in_tree(self.change.repo, self.change.files(), path))
    }

    pub(super) fn ignored_copy(&self, path: &str) -> Found {
        let Some(top) = self.workdir().filter(|top| top.join(path).is_file()) else { return Ok(None) };
        let read =
            || if self.change.repo.is_ignored(path)? { Document::on_disk(top, path) } else { Ok(None) };
        self.reads.once(Place::Disk, path, read)
    }

    pub(super) fn working_copy(&self, path: &str) -> Found {
        self.workdir().map_or(Ok(None), |top| Document::on_disk(top, path))
    }

    pub(super) fn workdir(&self) -> Option<&'a std::path::Path> {
        self.change.repo.workdir().filter(|_| matches!(self.view, View::Clone | View::Disk))
    }
}
