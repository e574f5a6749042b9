//! Runs the scanner over all that a selection of history adds.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use bstr::{BStr, BString};

use super::{fingerprint, renames};
use crate::change::Push;
use crate::git::history::{Faults, File, Provenance, Selection, Visitor};
use crate::git::{Oid, Repo, blob_id};
use crate::policy::Paths;
use crate::secrets::{MAX_FILE_BYTES, Match, Scan, Scanner};
use crate::text;

pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Content { blob: Oid, is_new_path: bool },
    Name,
    Message,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum What {
    /// Why some content was not checked, and the digest of its id.
    Unchecked {
        why: String,
        digest: String,
    },
    /// As `Unchecked`, for a kind of packing that is never opened. It does not block.
    Unopened {
        why: String,
        digest: String,
    },
    Secret(Match),
}

/// A secret or a refusal, before any waiver is considered.
#[derive(Debug, Clone)]
pub struct Hit {
    pub origin: Provenance,
    /// Empty for a message or a ref's name.
    pub path: BString,
    pub part: Part,
    pub what: What,
    /// The fingerprint of a value that could be guessed.
    pub stretched: Option<String>,
    /// The hits for the same value in files that its commit deletes.
    pub moved_from: Arc<[Hit]>,
}

impl Hit {
    /// Made from the value alone, so that it survives moves, renames, rebases and squashes.
    pub fn fingerprint(&self) -> &str {
        self.stretched.as_deref().unwrap_or(self.plain_fingerprint())
    }

    /// Not to be shown: a password can be guessed from it.
    pub fn plain_fingerprint(&self) -> &str {
        let (What::Unchecked { digest, .. }
        | What::Unopened { digest, .. }
        | What::Secret(Match { digest, .. })) = &self.what;
        fingerprint::plain(digest)
    }

    pub fn secret(&self) -> Option<&Match> {
        match &self.what {
            What::Secret(found) => Some(found),
            What::Unchecked { .. } | What::Unopened { .. } => None,
        }
    }

    pub fn commit(&self) -> Option<Oid> {
        match self.origin {
            Provenance::Commit { id, .. } => Some(id),
            Provenance::Index | Provenance::Outside | Provenance::Tag(_) => None,
        }
    }
}

pub struct Search<'a> {
    scanner: &'a Scanner,
    excluded: &'a Paths,
    progress: Progress<'a>,
    hits: Mutex<Vec<Hit>>,
    removing: Mutex<HashSet<Provenance>>,
}

impl<'a> Search<'a> {
    pub fn new(scanner: &'a Scanner, excluded: &'a Paths, progress: Progress<'a>) -> Self {
        Self { scanner, excluded, progress, hits: Mutex::default(), removing: Mutex::default() }
    }

    /// Returns how many commits were read.
    pub fn read(&self, repo: &Repo, selection: Selection, faults: &mut Faults) -> Result<usize> {
        repo.read_history(selection, self, faults)
    }

    /// Searches content that is not in git, given whole or else by its size.
    pub fn outside(&self, path: &BStr, content: Result<&[u8], u64>) {
        let scan = content.map_or_else(too_large, |content| self.scanner.scan(path, content));
        if scan != Scan::default() {
            // By git's id where it can be, so that one waiver serves on disk and in history.
            let blob = content.map_or_else(|size| blob_id(format!("{path} {size}").as_bytes()), blob_id);
            self.note(
                Provenance::Outside,
                path,
                Part::Content { blob, is_new_path: true },
                scan,
                blob.as_bytes(),
            );
        }
    }

    /// False if a commit that was read deletes no file.
    pub fn may_delete(&self, origin: Provenance) -> bool {
        locked(&self.removing).contains(&origin)
    }

    /// Searches what a ref hands over besides commits: its name, and any tags or other objects above `tip`.
    pub fn pushed_ref(&self, repo: &Repo, push: &Push, tip: Option<Oid>, faults: &mut Faults) -> Result<()> {
        self.ref_name(push.object, push.target.as_deref().unwrap_or_default().as_bytes());
        if Some(push.object) != tip {
            self.read(repo, Selection::Listed(vec![push.object]), faults)?;
        }
        Ok(())
    }

    pub fn ref_name(&self, target: Oid, name: &[u8]) {
        self.note(Provenance::Tag(target), BStr::new(""), Part::Name, self.scanner.scan_name(name), name);
    }

    /// The hits since the last call, oldest commit first, in the same order on every run.
    pub fn take(&self) -> Vec<Hit> {
        let mut hits = std::mem::take(&mut *locked(&self.hits));
        let turn = |hit: &Hit| match hit.origin {
            Provenance::Commit { age, .. } => (u32::MAX - age, None),
            Provenance::Index | Provenance::Outside => (u32::MAX, None),
            Provenance::Tag(id) => (u32::MAX, Some(id)),
        };
        hits.sort_by(|a, b| (turn(a), &a.path, &a.what).cmp(&(turn(b), &b.path, &b.what)));
        fingerprint::stretch_guessable(&mut hits);
        hits
    }

    /// As [`Search::take`], with where each hit was moved from.
    pub fn take_traced(
        &self,
        repo: &Repo,
        staged: Option<renames::Staged>,
        faults: &mut Faults,
    ) -> Result<Vec<Hit>> {
        let mut hits = self.take();
        renames::trace(repo, self, staged, &mut hits, faults).map(|()| hits)
    }

    /// `identity` tells refused content from any other.
    fn note(&self, origin: Provenance, path: &BStr, part: Part, scan: Scan, identity: &[u8]) {
        if scan == Scan::default() {
            return;
        }
        let unchecked = scan.refusal.map(|why| What::Unchecked { why, digest: text::sha256(identity) });
        let unopened = || Some(What::Unopened { why: scan.unopened?, digest: text::sha256(identity) });
        let found = scan.matches.into_iter().map(What::Secret).chain(unchecked.or_else(unopened));
        locked(&self.hits).extend(found.map(|what| Hit {
            origin,
            path: path.into(),
            part,
            what,
            stretched: None,
            moved_from: Arc::default(),
        }));
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn too_large(size: u64) -> Scan {
    let why = format!("it is {} MiB, over the limit of {} MiB", size.div_ceil(1 << 20), MAX_FILE_BYTES >> 20);
    Scan { refusal: Some(why), ..Scan::default() }
}

impl Visitor for Search<'_> {
    const LARGEST_FILE: u64 = MAX_FILE_BYTES as u64;

    fn wants(&self, path: &BStr) -> bool {
        path.is_empty() || !self.excluded.matches(path)
    }

    fn name(&self, origin: Provenance, path: &BStr) {
        self.note(origin, path, Part::Name, self.scanner.scan_name(path), path);
    }

    fn file(&self, file: &File) {
        let scan = file
            .content
            .map_or_else(too_large, |content| self.scanner.scan_new(file.path, content, file.earlier));
        let part = Part::Content { blob: file.id, is_new_path: file.earlier.is_empty() };
        for origin in file.origins {
            self.note(*origin, file.path, part, scan.clone(), file.id.as_bytes());
        }
    }

    fn message(&self, origin: Provenance, text: &[u8]) {
        self.note(origin, BStr::new(""), Part::Message, self.scanner.scan_message(text), text);
    }

    fn removal(&self, origin: Provenance) {
        locked(&self.removing).insert(origin);
    }

    fn progress(&self, done: usize, met: usize) {
        (self.progress)(done, met);
    }
}
