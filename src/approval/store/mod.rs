//! Recording what gates relied on: in a seal for everyone, and in this clone's memory.

pub(super) mod memory;
pub mod seal;
pub mod signature;

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;

use super::{Approval, Use};
use crate::change::Change;
use crate::document::{Document, Place};
use crate::text::without_home_paths;
use memory::Memory;
use seal::{Record, SealedDocument};

/// What a gate's judgement rests on.
#[derive(Debug, Default)]
pub struct Reliance {
    citations: BTreeMap<String, Citation>,
    pub uses: Vec<Use>,
    /// The gate's own notes about this branch, by name.
    pub notes: BTreeMap<String, String>,
    /// Verdicts that reject this work, so that no earlier approval can be put back in their place.
    pub rejections: Vec<Rc<Document>>,
    /// Approvals that a later verdict has rejected, which this clone may never have used.
    pub(super) overruled: Vec<Rc<Document>>,
    /// Whether it rests on something that CI cannot see.
    pub rests_on_clone: bool,
}

#[derive(Debug)]
struct Citation {
    document: Rc<Document>,
    readings: BTreeMap<String, String>,
    is_withheld: bool,
}

impl Reliance {
    pub fn cite(&mut self, document: &Rc<Document>) {
        self.citation(document);
    }

    /// Keeps a document's text out of seals: it is private or bulky, and its readings are enough.
    pub fn withhold(&mut self, document: &Rc<Document>) {
        self.citation(document).is_withheld = true;
    }

    /// A value worked out from a document's exact bytes. A seal keeps it, as it does not keep the bytes.
    pub fn reading(
        &mut self,
        document: &Rc<Document>,
        name: &str,
        read: impl FnOnce() -> String,
    ) -> Option<String> {
        let readings = &mut self.citation(document).readings;
        if document.place != Place::Seal {
            readings.insert(name.to_owned(), read());
        }
        readings.get(name).cloned()
    }

    /// Of two versions at one path, the one on disk is the newer.
    fn citation(&mut self, document: &Rc<Document>) -> &mut Citation {
        self.rests_on_clone |= document.place == Place::Disk;
        let new = || Citation {
            document: document.clone(),
            readings: document.readings.clone(),
            is_withheld: false,
        };
        let citation = self.citations.entry(document.path.clone()).or_insert_with(new);
        if (citation.document.place, document.place) == (Place::Seal, Place::Disk) {
            *citation = new();
        }
        citation
    }

    pub fn absorb(&mut self, other: Self) {
        for Citation { document, readings, is_withheld } in other.citations.into_values() {
            let citation = self.citation(&document);
            citation.is_withheld |= is_withheld;
            citation
                .readings
                .extend(readings.into_iter().filter(|_| citation.document.place == document.place));
        }
        self.uses.extend(other.uses);
        self.notes.extend(other.notes);
        self.rejections.extend(other.rejections);
        self.overruled.extend(other.overruled);
        self.rests_on_clone |= other.rests_on_clone;
    }

    /// Its approvals stay bound to their scopes, but have let nothing through.
    pub fn unused(mut self) -> Self {
        self.uses.iter_mut().for_each(|used| used.standing = None);
        self
    }

    /// Whether it has another approval than `other` has at the same path, as when the sealed one was rejected since.
    pub fn supersedes(&self, other: &Self) -> bool {
        let differ = |a: &Approval, b: &Approval| a.path == b.path && !a.digests.contains(&b.digests[0]);
        self.uses.iter().any(|ours| other.uses.iter().any(|theirs| differ(&ours.approval, &theirs.approval)))
    }

    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.citations.values().map(|citation| &*citation.document)
    }

    /// A seal's record of it. Folders of this machine are left out of the text.
    pub fn record(&self, change: &Change<'_>) -> Record {
        let folders = [change.repo.workdir().map(ToOwned::to_owned), std::env::home_dir()];
        let folders =
            Vec::from_iter(folders.iter().flatten().map(|folder| folder.to_string_lossy().into_owned()));
        let mut record = Record::default();
        for (path, Citation { document, readings, is_withheld }) in &self.citations {
            if document.place != Place::Tree && !seal::is_seal(path) {
                let text = (!is_withheld).then(|| without_home_paths(&document.text, &folders));
                let lines = text.iter().flat_map(|text| text.split('\n')).map(str::to_owned).collect();
                let sealed = SealedDocument {
                    digest: document.digest().to_owned(),
                    lines,
                    readings: readings.clone(),
                };
                record.documents.insert(path.clone(), sealed);
            }
        }
        for Use { approval, is_claimed, is_stacked, .. } in &self.uses {
            let digest = &approval.digests[0];
            record.approvals.entry(digest.clone()).or_default().fill_from(&approval.scope);
            record.continued.extend(is_claimed.then(|| digest.clone()));
            if *is_stacked {
                let stacked = record.stacked.get_or_insert_default();
                stacked.branch = change.subject.branch.clone().unwrap_or_default();
                stacked.approvals.insert(digest.clone());
            }
        }
        record
    }

    /// Keeps in the clone what each approval was given for, and which work it let through.
    pub fn remember(&self, change: &Change<'_>) -> Result<()> {
        let repo = change.repo;
        let mark = if self.uses.iter().any(|used| used.standing.is_some()) {
            memory::mark_of(change)?
        } else {
            Vec::new()
        };
        for Use { approval, standing, unused_up_to, .. } in &self.uses {
            Memory::update(repo, &approval.digests, |memory| {
                memory.path.clone_from(&approval.path);
                memory.scope.get_or_insert_default().fill_from(&approval.scope);
                memory.unused_up_to.clone_from(unused_up_to);
                if standing.is_some() {
                    memory.add_use(change, &mark);
                }
            })?;
        }
        for (name, note) in &self.notes {
            Memory::update(repo, &Memory::note_key(change, name), |memory| memory.note = Some(note.clone()))?;
        }
        for (rejection, branch) in self.rejections.iter().zip(change.subject.branch.iter().cycle()) {
            let overruled = self.overruled.iter().filter(|approval| approval.path == rejection.path);
            let overruled = overruled.map(|approval| approval.digest().to_owned());
            for digest in Memory::used_by(repo, branch, &rejection.path)?.into_iter().chain(overruled) {
                if digest != rejection.digest() {
                    Memory::update(repo, &[digest], |memory| {
                        memory.rejection = Some(rejection.text.clone())
                    })?;
                }
            }
            Memory::update(repo, rejection.digests(), |memory| memory.add_branch(change))?;
        }
        Ok(())
    }
}
