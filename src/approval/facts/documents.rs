//! Where a document comes from: the judged tree, else an ignored file on disk or its copy in a seal.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::{Evidence, View};
use crate::approval::seal::{self, Record, Seal};
use crate::change::{cached, cached_list};
use crate::document::{Document, Place, find};
use crate::git::{Oid, Snapshot};
use crate::policy::Mode;

type Found = Result<Option<Rc<Document>>>;

impl<'a> Evidence<'a> {
    pub fn get(&self, path: &str) -> Found {
        if let Some(tracked) = Document::in_tree(self.change.repo, self.change.files(), path)? {
            return Ok(Some(tracked));
        }
        let on_disk = if self.reads_disk()? { self.ignored_copy(path)? } else { None };
        Ok(on_disk.or(self.current_seal()?.and_then(|record| record.document(path))))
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
            let first = self.get(path)?;
            let sealed = self.own_evidence()?.and_then(|record| record.document(path));
            let is_tracked = first.as_ref().is_some_and(|document| document.place == Place::Tree);
            match (sealed, self.view == View::Clone && !is_tracked) {
                (Some(sealed), true) => match self.ignored_copy(path)? {
                    Some(on_disk) if !on_disk.says_the_same_as(&sealed) => found.extend([sealed, on_disk]),
                    _ => found.extend(first),
                },
                _ => found.extend(first),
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
        let mut names = Vec::from_iter(
            self.change.repo.names(self.change.files(), folder)?.iter().map(ToString::to_string),
        );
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

    /// Whether the change leaves the tracked file at `path` as the base had it.
    pub fn is_inherited(&self, path: &str) -> Result<bool> {
        let at = |files| self.change.repo.entry(files, path);
        Ok(at(self.change.files())?.is_some() && at(self.change.files())? == at(&self.change.fork_files)?)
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
                self.versions(&self.change.history()?, path)?.into_iter().map(|(_, version)| version),
            );
        }
        Ok(versions)
    }

    /// Each version of `path` among `commits`, with the first of them that has it.
    pub(super) fn versions(&self, commits: &[Oid], path: &str) -> Result<Vec<(Oid, Rc<Document>)>> {
        let (repo, mut versions, mut seen) = (self.change.repo, Vec::new(), HashSet::new());
        for commit in commits {
            let files = repo.snapshot(*commit)?;
            if seen.insert(repo.entry(&files, path)?) {
                versions.extend(Document::in_tree(repo, &files, path)?.map(|version| (*commit, version)));
            }
        }
        Ok(versions)
    }

    /// Those of `commits` that track this approval.
    pub(super) fn commits_holding(&self, commits: &[Oid], approval: &Document) -> Result<Vec<Oid>> {
        let (repo, commits) = (self.change.repo, if approval.place == Place::Tree { commits } else { &[] });
        let at = |commit: Oid| repo.entry(&repo.snapshot(commit)?, &approval.path);
        let same =
            self.versions(commits, &approval.path)?.into_iter().filter(|(_, v)| v.says_the_same_as(approval));
        let entries = same.map(|(commit, _)| at(commit)).collect::<Result<Vec<_>>>()?;
        commits
            .iter()
            .filter_map(|id| at(*id).map(|entry| entries.contains(&entry).then_some(*id)).transpose())
            .collect()
    }

    /// The seals that this change adds, oldest first.
    pub fn own_seals(&self) -> Result<&'a [Seal]> {
        let repo = self.change.repo;
        cached_list(&self.seals.own, || {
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

    pub(super) fn is_review(&self, document: &Document) -> bool {
        seal::is_seal(document.path.as_bytes())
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
            None => Ok(cached(&self.seals.carried, carried)?.as_ref().map(|seal| &seal.record)),
            own => Ok(own),
        }
    }

    /// Whether ignored files are read. They are not where the branch has a seal, and they are another branch's.
    pub(super) fn reads_disk(&self) -> Result<bool> {
        let is_other_work = || {
            let Some(record) = self.own_evidence()? else { return Ok(false) };
            for (path, _) in
                record.documents.iter().filter(|(_, sealed)| record.approvals.contains_key(&sealed.digest))
            {
                if let Some(copy) = self.ignored_copy(path)?.filter(|copy| record.scope_of(copy).is_none())
                    && self.other_branch(&self.recall(&copy)?)?.is_some()
                {
                    return Ok(true);
                }
            }
            Ok(!self.change.is_checked_out() || self.state_on_disk_is_other_work(record)?)
        };
        Ok(self.workdir().is_some() && !*cached(&self.seals.disk_is_other_work, is_other_work)?)
    }

    pub(super) fn ignored_copy(&self, path: &str) -> Found {
        match self.working_copy(path)? {
            Some(copy) if self.change.repo.is_ignored(path)? => Ok(Some(copy)),
            _ => Ok(None),
        }
    }

    pub(super) fn working_copy(&self, path: &str) -> Found {
        self.workdir().map_or(Ok(None), |top| Document::on_disk(top, path))
    }

    pub(super) fn workdir(&self) -> Option<&'a std::path::Path> {
        self.change.repo.workdir().filter(|_| matches!(self.view, View::Clone | View::Disk))
    }
}
