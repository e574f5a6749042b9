//! What a gate's judgement rests on, and its two records: a seal, and the clone's memory.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;

use super::memory::{self, Memory};
use super::seal::{Seal, SealedDocument};
use crate::approval::{Approval, Use};
use crate::change::Change;
use crate::document::{Document, Place};
use crate::text::without_home_paths;

#[derive(Debug, Default)]
pub struct Reliance {
    documents: BTreeMap<String, Rc<Document>>,
    /// Each is of a document, and has a name and a value.
    readings: Vec<(Rc<Document>, String, String)>,
    withheld: BTreeSet<String>,
    pub uses: Vec<Use>,
    /// The gate's own notes about this branch, by name.
    pub notes: BTreeMap<String, String>,
    /// Verdicts that reject this work, each with the approval that it overrules, which this clone may never have used.
    pub rejections: Vec<(Rc<Document>, Option<Rc<Document>>)>,
    /// Whether it rests on something that CI cannot see.
    pub rests_on_clone: bool,
}

impl Reliance {
    /// Of two versions at one path, the one on disk is the newer.
    pub fn cite(&mut self, document: &Rc<Document>) {
        self.rests_on_clone |= document.place == Place::Disk;
        let cited = self.documents.entry(document.path.clone()).or_insert_with(|| document.clone());
        if (cited.place, document.place) == (Place::Seal, Place::Disk) {
            *cited = document.clone();
        }
    }

    /// Keeps a document's text out of seals: it is private or bulky, and its readings are enough.
    pub fn withhold(&mut self, document: &Rc<Document>) {
        self.cite(document);
        self.withheld.insert(document.path.clone());
    }

    /// A value worked out from a document's exact bytes. A seal keeps it, as it does not keep the bytes.
    pub fn reading(
        &mut self,
        of: &Rc<Document>,
        name: &str,
        read: impl FnOnce() -> String,
    ) -> Option<String> {
        self.cite(of);
        let value = if of.place == Place::Seal { of.readings.get(name)?.clone() } else { read() };
        self.readings.push((of.clone(), name.to_owned(), value.clone()));
        Some(value)
    }

    pub fn absorb(&mut self, other: Self) {
        other.documents.values().for_each(|document| self.cite(document));
        self.readings.extend(other.readings);
        self.withheld.extend(other.withheld);
        self.uses.extend(other.uses);
        self.notes.extend(other.notes);
        self.rejections.extend(other.rejections);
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
        self.documents.values().map(|document| &**document).filter(|document| !document.path.is_empty())
    }

    /// A seal of it. Folders of this machine are left out of the text.
    pub fn seal(&self, change: &Change<'_>) -> Seal {
        let folders = change.repo.workdir().map(ToOwned::to_owned).into_iter().chain(std::env::home_dir());
        let folders = Vec::from_iter(folders.map(|folder| folder.to_string_lossy().into_owned()));
        let mut seal = Seal::default();
        // The base may replace a tracked approval before a change that carries it on has shipped.
        let carried = || self.uses.iter().filter(|used| used.is_claimed || used.is_stacked);
        let is_copied = |file: &&Document| match file.place {
            Place::Tree => carried().any(|used| used.approval.path == file.path),
            place => place != Place::Record,
        };
        for file in self.documents().filter(is_copied) {
            let text =
                (!self.withheld.contains(&file.path)).then(|| without_home_paths(&file.text, &folders));
            let lines = text.iter().flat_map(|text| text.split('\n')).map(str::to_owned).collect();
            let (digest, readings) = (file.digest().to_owned(), file.readings.clone());
            seal.documents.insert(file.path.clone(), SealedDocument { digest, lines, readings });
        }
        for (of, name, value) in self.readings.iter().filter(|(of, ..)| of.place == Place::Disk) {
            seal.documents
                .entry(of.path.clone())
                .and_modify(|it| _ = it.readings.insert(name.into(), value.into()));
        }
        for Use { approval: Approval { digests, scope, .. }, is_claimed, is_stacked, .. } in &self.uses {
            seal.approvals.entry(digests[0].clone()).or_default().fill_from(scope);
            seal.continued.extend(is_claimed.then(|| digests[0].clone()));
            if *is_stacked {
                let stacked = seal.stacked.get_or_insert_default();
                stacked.branch = change.subject.branch.clone().unwrap_or_default();
                stacked.approvals.insert(digests[0].clone());
            }
        }
        seal
    }

    /// Keeps in the clone what each approval was given for, which work it let through, and what was rejected.
    pub fn remember(&self, change: &Change<'_>) -> Result<()> {
        let lets_through = self.uses.iter().any(|used| used.standing.is_some());
        let (repo, mark) = (change.repo, if lets_through { memory::mark_of(change)? } else { Vec::new() });
        for used in &self.uses {
            Memory::update(repo, &used.approval.digests, |memory| memory.add_use(used, change, &mark))?;
        }
        for (name, note) in &self.notes {
            Memory::update(repo, &Memory::note_key(change, name), |memory| memory.note = Some(note.clone()))?;
        }
        for ((verdict, overruled), branch) in self.rejections.iter().zip(change.subject.branch.iter().cycle())
        {
            // No earlier approval can be put back in its place.
            let mut earlier = Memory::used_by(repo, branch, &verdict.path)?;
            earlier.extend(overruled.iter().map(|approval| approval.digest().to_owned()));
            for digest in earlier.into_iter().filter(|digest| digest != verdict.digest()) {
                Memory::update(repo, &[digest], |memory| memory.add_rejection(verdict, branch))?;
            }
            Memory::update(repo, verdict.digests(), |memory| memory.add_branch(branch))?;
        }
        Ok(())
    }
}
