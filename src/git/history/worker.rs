//! One thread's work on one task.

use std::cell::Cell;
use std::collections::{HashSet, VecDeque};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use bstr::{BStr, BString};
use foldhash::HashMap;

use super::commits::{LARGEST_RECORD, in_batches};
use super::growth::Growth;
use super::store::{Found, Kind, Reader, Store};
use super::{Assignment, Faults, File, Oid, PathState, Shape, Visitor, trees, unreadable};

/// A busy file is shared among threads in runs of this many versions, or of this many bytes.
const VERSIONS_PER_TASK: usize = 32;
const BYTES_PER_TASK: usize = 8 << 20;
/// A version is mostly the next one's parent, so the last few are kept written out.
const RECENT: usize = 4;
/// Only one thread at a time holds objects larger than this.
const LARGE: u64 = 16 << 20;
static LARGE_OBJECTS: Mutex<()> = Mutex::new(());

/// What a worker could not do.
#[derive(Default)]
pub struct Left {
    pub missing: HashSet<Oid>,
    /// These wait for the missing objects.
    pub tasks: Vec<Assignment>,
    pub faults: Faults,
}

/// An object's content, or its size if it is too large. `None` if it cannot be read.
type Content<B> = Option<Result<B, u64>>;

#[derive(Default)]
pub struct Worker {
    pub reader: Reader,
    /// Last used first.
    recent: VecDeque<(Oid, Content<Vec<u8>>)>,
    recent_kind: Option<Kind>,
    growth: Growth,
    pub bytes_read: usize,
    pub left: Left,
}

impl Worker {
    /// Returns the tasks that follow from this one, the most urgent last.
    pub fn run<V: Visitor>(&mut self, store: &Store, mut task: Assignment, visitor: &V) -> Vec<Assignment> {
        if let Assignment::Path(_, _, versions) = &mut task {
            versions.retain(|version| !version.origins.iter().all(|origin| self.growth.is_refused(*origin)));
        }
        match task {
            Assignment::Messages(messages) => {
                messages.iter().for_each(|(origin, text)| visitor.message(*origin, text))
            }
            Assignment::Path(path, Shape::Folder, versions) => {
                return self.folder(store, path.as_ref(), versions, visitor);
            }
            Assignment::Path(path, ..) if !visitor.wants(path.as_ref()) => {}
            Assignment::Path(path, Shape::Submodule, versions) => {
                let added = versions.iter().filter(|version| version.earlier.is_empty());
                added
                    .flat_map(|version| &*version.origins)
                    .for_each(|origin| visitor.name(*origin, path.as_ref()));
            }
            Assignment::Path(path, Shape::File, versions) => {
                return self.file(store, path.as_ref(), versions, visitor);
            }
        }
        Vec::new()
    }

    /// Returns the versions that it has left for later, in two tasks, so that a thread with no work can take one.
    fn file<V: Visitor>(
        &mut self,
        store: &Store,
        path: &BStr,
        versions: Vec<PathState>,
        visitor: &V,
    ) -> Vec<Assignment> {
        store.expect(PathState::ids(&versions));
        let (mut rest, bytes) = (versions.into_iter(), Cell::new(0));
        let versions = std::iter::from_fn(|| (bytes.get() < BYTES_PER_TASK).then(|| rest.next())?);
        self.each(store, path, Shape::File, versions, V::LARGEST_FILE, |version, content, earlier| {
            if version.earlier.is_empty() {
                version.origins.iter().for_each(|origin| visitor.name(*origin, path));
            }
            if let Some(content) = content {
                // Large objects are read by one thread at a time anyway.
                bytes.update(|bytes| {
                    bytes + content.map(<[u8]>::len).ok().filter(|size| *size as u64 <= LARGE).unwrap_or(0)
                });
                let file = File { origins: &version.origins, path, id: version.id, content, earlier };
                crate::git::kept_blobs::keep_staged(&file, &version.earlier);
                visitor.file(&file);
            }
            Ok(())
        });
        let half = rest.len().div_ceil(2);
        let mut later: Vec<Assignment> = in_batches(rest, half)
            .map(|versions| Assignment::Path(path.into(), Shape::File, versions))
            .collect();
        later.reverse();
        later
    }

    pub fn folder(
        &mut self,
        store: &Store,
        path: &BStr,
        versions: impl IntoIterator<Item = PathState>,
        visitor: &impl Visitor,
    ) -> Vec<Assignment> {
        let mut children: HashMap<(BString, Shape), Vec<PathState>> = HashMap::default();
        let versions = in_batches(versions, VERSIONS_PER_TASK)
            .inspect(|batch| store.expect(PathState::ids(batch)))
            .flatten();
        let mut growth = std::mem::take(&mut self.growth);
        self.each(store, path, Shape::Folder, versions, LARGEST_RECORD, |version, tree, parents| {
            let Some(tree) = tree else { return Ok(()) };
            let tree = tree.map_err(|_| unreadable(version.id, "it is over 256 MiB"))?;
            let mut added = 0;
            let compared = trees::compare(tree, parents, version.id.as_bytes().len(), |entry, earlier| {
                let child = PathState { origins: version.origins.clone(), id: entry.id()?, earlier };
                children.entry((entry.name.into(), entry.shape)).or_default().push(child);
                added += 1;
                Ok(())
            });
            version.origins.iter().for_each(|origin| growth.count(*origin, path, added));
            if compared.map_err(|error| unreadable(version.id, error))? {
                version.origins.iter().for_each(|origin| visitor.removal(*origin));
            }
            Ok(())
        });
        growth.check(store, &mut self.reader).into_iter().for_each(|reason| self.left.faults.add(reason));
        self.growth = growth;
        children.values_mut().for_each(PathState::join_twins);
        // Folders bring more work, and busy files take longest. Like names have like content, so share deltas.
        let mut children: Vec<_> = children.into_iter().collect();
        children.sort_unstable_by(|((a, a_shape), a_versions), ((b, b_shape), b_versions)| {
            let urgency = |shape: &Shape, versions: &[PathState]| {
                (*shape == Shape::Folder, versions.len() / VERSIONS_PER_TASK)
            };
            (urgency(a_shape, a_versions), a).cmp(&(urgency(b_shape, b_versions), b))
        });
        let mut tasks = Vec::with_capacity(children.len());
        for ((name, shape), versions) in children {
            let (end, size) =
                if shape == Shape::Folder { ("/", usize::MAX) } else { ("", VERSIONS_PER_TASK) };
            let (child, first) =
                (BString::from([path, name.as_slice(), end.as_bytes()].concat()), tasks.len());
            tasks.extend(
                in_batches(versions, size).map(|versions| Assignment::Path(child.clone(), shape, versions)),
            );
            tasks[first..].reverse();
        }
        tasks
    }

    /// Calls `visit` with each version's content and its parents'.
    fn each(
        &mut self,
        store: &Store,
        path: &BStr,
        shape: Shape,
        versions: impl IntoIterator<Item = PathState>,
        limit: u64,
        mut visit: impl FnMut(&PathState, Content<&[u8]>, &mut [&[u8]]) -> Result<()>,
    ) {
        let kind = if shape == Shape::Folder { Kind::Tree } else { Kind::Blob };
        let (mut waiting, mut turn) = (Vec::new(), None);
        self.recent.truncate(if self.recent_kind.replace(kind) == Some(kind) { RECENT } else { 0 });
        for version in versions {
            let needed = 1 + version.earlier.len();
            let mut complete = true;
            for &id in [version.id].iter().chain(&version.earlier) {
                if let Some(slot) = self.recent.iter().position(|(held, _)| *held == id) {
                    self.recent.make_contiguous()[..=slot].rotate_right(1);
                    continue;
                }
                let full = self.recent.len() >= if turn.is_some() { needed } else { needed.max(RECENT) };
                let mut buffer =
                    self.recent.pop_back_if(|_| full).and_then(|(_, old)| old?.ok()).unwrap_or_default();
                let mut found = self.reader.read(store, id, limit.min(LARGE), &mut buffer);
                if matches!(found, Ok(Found::TooLarge(size)) if size <= limit) {
                    turn.get_or_insert_with(|| LARGE_OBJECTS.lock().unwrap_or_else(PoisonError::into_inner));
                    found = self.reader.read(store, id, limit, &mut buffer);
                }
                self.bytes_read += buffer.len();
                let content = match found {
                    Ok(Found::Object(actual)) if actual == kind => Ok(Ok(buffer)),
                    Ok(Found::Object(_)) => Err(unreadable(id, "it is of another type than its tree says")),
                    Ok(Found::TooLarge(size)) => Ok(Err(size)),
                    Ok(Found::Missing) => {
                        self.left.missing.insert(id);
                        complete = false;
                        continue;
                    }
                    Err(error) => Err(error),
                };
                self.recent.push_front((id, self.left.faults.note(content)));
            }
            if complete {
                let mut earlier: Vec<&[u8]> =
                    version.earlier.iter().filter_map(|id| self.held(*id)?.ok()).collect();
                let visited = visit(&version, self.held(version.id), &mut earlier);
                self.left.faults.note(visited);
            } else {
                waiting.push(version);
            }
        }
        if turn.is_some() {
            self.recent.clear();
            self.reader.forget(store);
        }
        if !waiting.is_empty() {
            self.left.tasks.push(Assignment::Path(path.into(), shape, waiting));
        }
    }

    fn held(&self, id: Oid) -> Content<&[u8]> {
        let (_, content) = self.recent.iter().find(|(held, _)| *held == id).expect("it was just loaded");
        Some(content.as_ref()?.as_deref().map_err(|size| *size))
    }
}
