//! A seal: a committed record of evidence, bound to what it approves.
//!
//! Seals are only ever added, each under a name of its own, so branches never conflict over them. A name is
//! the time, an id, and a short key for each approval inside: that finds the latest seal, and an approval's
//! earlier use, without opening the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::approval::model::Scope;
use crate::change::Patch;
use crate::document::{Document, Place, check_size};
use crate::git::{Entry, Repo, Snapshot};
use crate::text;

pub const FOLDER: &str = ".xp-hooks/seals";
const FORMAT_VERSION: u32 = 2;
const KEY_LENGTH: usize = 6;
const MOST_KEYS: usize = 12;
/// Stands for the keys where there are too many for a name.
const ANY_KEY: &str = "any";
const REVIEW_KEY: &str = "review";
const STAMP: &str = "%Y%m%dT%H%M%S%.3f";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    #[serde(skip)]
    pub path: String,
    pub version: u32,
    pub sealed_at: Timestamp,
    /// Git-ignored evidence, by path.
    #[serde(default, rename = "artifacts", skip_serializing_if = "BTreeMap::is_empty")]
    pub documents: BTreeMap<String, SealedDocument>,
    /// What each approval, by its digest, was given for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub approvals: BTreeMap<String, Scope>,
    /// The approvals that `--continue` carries on from other work of the sprint.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub continued: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stacked: Option<Stacked>,
    /// The verdict of `review` or `approve`. Such a seal holds no other evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<serde_json::Value>,
    /// The digests of the verdict files that were there when `review` was given.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub supersedes: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub override_reason: Option<String>,
    /// The whole change, for a signature or an override to be bound to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Patch>,
    /// An armoured SSH signature over the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

/// The approvals that a branch shares with the one under it. A squash would leave no other trace of that.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stacked {
    pub branch: String,
    pub approvals: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SealedDocument {
    pub digest: String,
    /// A line each, for a readable diff. Empty where gates need only the readings.
    pub lines: Vec<String>,
    #[serde(default, rename = "facts", skip_serializing_if = "BTreeMap::is_empty")]
    pub readings: BTreeMap<String, String>,
}

impl Seal {
    /// The lowest version that can hold it, so that a team need not upgrade all at once.
    pub fn needed_version(&self) -> u32 {
        if self.stacked.is_some() || self.review.is_some() { FORMAT_VERSION } else { 1 }
    }

    /// Whether it is a copy of the evidence as it stood, as a review's or an override's is not.
    pub fn holds_evidence(&self) -> bool {
        self.review.is_none() && self.override_reason.is_none()
    }

    /// Whether it says that approvals of other work are carried on.
    pub fn is_claim(&self) -> bool {
        self.stacked.is_some() || !self.continued.is_empty()
    }

    pub fn scope_of(&self, approval: &Document) -> Option<&Scope> {
        approval.digests().iter().find_map(|digest| self.approvals.get(digest))
    }

    pub fn continues(&self, approval: &Document) -> bool {
        approval.digests().iter().any(|digest| self.continued.contains(digest))
    }

    /// The branch that shares this approval with the one under it.
    pub fn stacks(&self, approval: &Document) -> Option<&str> {
        let stacked = self.stacked.as_ref().filter(|stacked| stacked.approvals.contains(approval.digest()));
        stacked.map(|stacked| stacked.branch.as_str())
    }

    /// What a signature covers. Layout and line ends do not matter, so a checkout on Windows verifies too.
    pub fn signed_bytes(&self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&Self { signature: None, ..self.clone() })?)
    }

    /// The path that its content gives it.
    pub fn new_path(&self) -> Result<String> {
        let id = text::sha256(serde_json::to_vec(self)?);
        let mut keys: Vec<String> = match self.approvals.len() {
            ..=MOST_KEYS => self.approvals.keys().map(|digest| format!("{digest:.KEY_LENGTH$}")).collect(),
            _ => vec![ANY_KEY.to_owned()],
        };
        if self.review.is_some() {
            let work = self.approvals.values().filter_map(|scope| scope.work.as_ref());
            keys.extend(
                work.map(|id| format!("{:.KEY_LENGTH$}", text::sha256(id))).chain([REVIEW_KEY.to_owned()]),
            );
        }
        let parts = [vec![self.sealed_at.strftime(STAMP).to_string(), id[..8].to_owned()], keys].concat();
        Ok(format!("{FOLDER}/{}.json", parts.join("-")))
    }

    pub fn document(&self, path: &str) -> Option<Rc<Document>> {
        let sealed = self.documents.get(path)?;
        let mut document = Document::new(path, Place::Seal, sealed.lines.join("\n").into_bytes());
        document.readings.clone_from(&sealed.readings);
        Some(document.known_by(sealed.digest.clone()).into())
    }

    fn read(repo: &Repo, path: &str, entry: Entry) -> Result<Self> {
        // A seal holds several artifacts, each up to the limit.
        check_size(path, repo.size(entry.id)? / 4)?;
        let file = Document::new(path, Place::Tree, repo.blob(entry.id)?);
        let version = file.fields()?.number("version").unwrap_or_default();
        ensure!(
            version <= FORMAT_VERSION.into(),
            "{path} is a seal of version {version}, and this xp-hooks reads version {FORMAT_VERSION}; upgrade xp-hooks"
        );
        let damaged =
            |why| file.corrupt(None, format!("is not a seal as `xp-hooks seal` writes them: {why}"));
        Ok(Self { path: path.to_owned(), ..serde_json::from_str(&file.text).map_err(damaged)? })
    }

    /// The seals that `now` has and `before` lacks, oldest first.
    pub fn added(repo: &Repo, before: &Snapshot, now: &Snapshot) -> Result<Vec<Self>> {
        let deltas = repo.diff_in(before, now, FOLDER)?;
        let added = deltas.iter().filter(|delta| delta.old.is_none() && stamp(&delta.path).is_some());
        added.filter_map(|delta| Some(Self::read(repo, &delta.path.to_string(), delta.new?))).collect()
    }

    /// The seals among `files` that hold this approval, oldest first.
    pub fn holding(repo: &Repo, files: &Snapshot, approval: &Document) -> Result<Vec<Self>> {
        let seals = Self::keyed(repo, files, approval.digests())?;
        Ok(seals.into_iter().filter(|seal| seal.scope_of(approval).is_some()).collect())
    }

    /// The seals among `files` whose names have a key for one of `digests`, oldest first.
    pub fn keyed(repo: &Repo, files: &Snapshot, digests: &[String]) -> Result<Vec<Self>> {
        let is_wanted =
            |key: &[u8]| key == ANY_KEY.as_bytes() || digests.iter().any(|d| d.as_bytes().starts_with(key));
        Self::named(repo, files, |name| keys(name).any(is_wanted))?.collect()
    }

    /// The newest seal among `files` that holds evidence.
    pub fn latest(repo: &Repo, files: &Snapshot) -> Result<Option<Self>> {
        let mut seals = Self::named(repo, files, |name| !names_a_record(name))?;
        seals.rfind(|seal| seal.as_ref().map_or(true, |seal| seal.holds_evidence())).transpose()
    }

    fn named(
        repo: &Repo,
        files: &Snapshot,
        wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<impl DoubleEndedIterator<Item = Result<Self>>> {
        let names =
            repo.names(files, FOLDER)?.into_iter().filter(move |name| wanted(name) && stamp(name).is_some());
        Ok(names.filter_map(|name| {
            let path = format!("{FOLDER}/{name}");
            Some(repo.entry(files, &path).transpose()?.and_then(|entry| Self::read(repo, &path, entry)))
        }))
    }

    /// The verdict that it records, as a document at the seal's own path.
    pub fn record(&self) -> Option<Rc<Document>> {
        Some(Document::new(&self.path, Place::Record, self.review.as_ref()?.to_string().into()).into())
    }
}

fn keys(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.strip_suffix(b".json").unwrap_or_default().split(|byte| *byte == b'-').skip(2)
}

pub fn names_a_record(name: &[u8]) -> bool {
    keys(name).any(|key| key == REVIEW_KEY.as_bytes())
}

pub fn is_seal(path: impl AsRef<[u8]>) -> bool {
    path.as_ref().strip_prefix(FOLDER.as_bytes()).is_some_and(|name| name.starts_with(b"/"))
}

/// The time in a seal's name or path; other files in the folder have none.
pub fn stamp(name: &[u8]) -> Option<Timestamp> {
    let name = name.strip_prefix(FOLDER.as_bytes()).and_then(|rest| rest.strip_prefix(b"/")).unwrap_or(name);
    let written = name.strip_suffix(b".json")?.split(|byte| *byte == b'-').next()?;
    jiff::tz::Offset::UTC.to_timestamp(jiff::civil::DateTime::strptime(STAMP, written).ok()?).ok()
}
