//! Everything that a set of commits adds: each message, and each version of a file that no parent has.
//!
//! The work is grouped by path, not by commit. Git stores a path's versions as deltas on one another, so
//! each object is inflated about once, and a small cache does for any length of history.

mod cache;
mod commits;
mod delta;
mod faults;
mod folders;
mod growth;
mod loose;
mod pack;
mod pack_index;
mod revisions;
mod rope;
mod small;
mod store;
mod trees;
mod unpack;
mod worker;
mod workers;

use std::collections::HashSet;
use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result};
use bstr::{BStr, BString};

use super::objects::Unreadable;
use super::{Entry, Oid, Repo, program};
use commits::{Batch, Walked};
pub use faults::Faults;
pub(super) use folders::with_quoted_alternates;
use store::Store;
use worker::Worker;
pub use workers::threads;

/// What to read.
pub enum Selection {
    /// These objects and all that they reach.
    Reachable(Vec<Oid>),
    /// What `tips` reach and `hidden` are not known to, where not every commit can be read.
    Broken { tips: Vec<Oid>, hidden: Vec<Oid> },
    /// These commits, parents first, then these tags with any tree or blob that they point at.
    Listed(Vec<Oid>),
    /// Files that are in no commit yet.
    Staged(Vec<StagedFile>),
}

pub struct StagedFile {
    pub path: BString,
    pub entry: Entry,
    /// What the parents have at this path.
    pub earlier: Vec<Entry>,
}

/// What brought a file or a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Provenance {
    Index,
    /// Nothing in git: a file on disk, or standard input.
    Outside,
    /// `age` is larger for a commit further back.
    Commit {
        id: Oid,
        age: u32,
    },
    /// An annotated tag, or a tree or blob that a ref names directly.
    Tag(Oid),
}

pub struct File<'a> {
    /// Each that makes this same edit, as a cherry-pick or a rebase does.
    pub origins: &'a [Provenance],
    /// Empty for a blob that is in no tree.
    pub path: &'a BStr,
    pub id: Oid,
    /// Or its size, if that is over [`Visitor::LARGEST_FILE`].
    pub content: Result<&'a [u8], u64>,
    /// The parents' versions at this path, but for any that is too large or cannot be read.
    pub earlier: &'a [&'a [u8]],
}

/// Called from several threads at once, in no set order.
pub trait Visitor: Sync {
    const LARGEST_FILE: u64;

    /// Whether to look at this file at all.
    fn wants(&self, path: &BStr) -> bool;

    /// A file or submodule has a path that no parent has.
    fn name(&self, origin: Provenance, path: &BStr);

    fn file(&self, file: &File);

    /// A commit's message, or a tag's name and message.
    fn message(&self, origin: Provenance, text: &[u8]);

    /// A commit may lack a path that a parent has. Said at least once of each commit that deletes a file.
    fn removal(&self, origin: Provenance);

    /// So many objects are read, of so many met so far.
    fn progress(&self, _done: usize, _met: usize) {}
}

/// One state of a file or folder, with the parents' states at the same path.
struct PathState {
    origins: Arc<[Provenance]>,
    id: Oid,
    earlier: Vec<Oid>,
}

impl PathState {
    fn new(origin: Provenance, id: Oid, earlier: Vec<Oid>) -> Self {
        Self { origins: [origin].into(), id, earlier }
    }

    /// The objects that these states name, less the plain repeats: one state's parent is often the next state.
    fn ids(states: &[Self]) -> impl Iterator<Item = &Oid> {
        let mut last = None;
        let all = states.iter().flat_map(|state| std::iter::once(&state.id).chain(&state.earlier));
        all.filter(move |id| last.replace(*id) != Some(id))
    }

    /// Makes one of each set of states that differ only in their origins, in the place of the first.
    fn join_twins(states: &mut Vec<Self>) {
        if states.len() < 2 {
            return;
        }
        let mut firsts = foldhash::HashMap::with_capacity_and_hasher(states.len(), Default::default());
        let mut twins: foldhash::HashMap<usize, Vec<Provenance>> = Default::default();
        let mut is_first = Vec::with_capacity(states.len());
        for state in states.iter() {
            let count = firsts.len();
            let first = *firsts.entry((&state.id, &state.earlier)).or_insert(count);
            is_first.push(first == count);
            if first != count {
                twins.entry(first).or_default().extend(&*state.origins);
            }
        }
        let mut is_first = is_first.into_iter();
        states.retain(|_| is_first.next() == Some(true));
        for (first, more) in twins {
            states[first].origins = [&states[first].origins, more.as_slice()].concat().into();
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    File,
    Submodule,
    Folder,
}

enum Assignment {
    Messages(Vec<(Provenance, Box<[u8]>)>),
    /// Versions of one path, neighbours in history next to each other. A folder's path ends in a slash.
    Path(BString, Shape, Vec<PathState>),
}

impl Assignment {
    fn len(&self) -> usize {
        match self {
            Self::Messages(messages) => messages.len(),
            Self::Path(_, _, versions) => versions.len(),
        }
    }
}

impl Repo {
    /// Shows `visitor` all that the selection adds, and returns how many commits that was.
    /// What cannot be read goes to `faults`, and what a commit has in its place counts as added.
    pub fn read_history(
        &self,
        selection: Selection,
        visitor: &impl Visitor,
        faults: &mut Faults,
    ) -> Result<usize> {
        let store = Store::new(folders::object_folders(self.common_dir())?, self.id_length());
        let mut objects = Objects { repo: self, store, faults };
        let Walked { mut tasks, commits } = match selection {
            Selection::Reachable(tips) => walk_and_compare(&mut objects, &tips, &[], visitor)?,
            Selection::Broken { tips, hidden } => walk_and_compare(&mut objects, &tips, &hidden, visitor)?,
            Selection::Listed(ids) => commits::listed(&mut objects, &ids),
            Selection::Staged(files) => {
                Walked { tasks: files.into_iter().filter_map(staged_task).collect(), commits: 0 }
            }
        };
        loop {
            let left = workers::run(&objects.store, tasks, visitor)?;
            objects.faults.append(left.faults);
            if left.missing.is_empty() {
                return Ok(commits);
            }
            objects.recover(left.missing)?;
            tasks = left.tasks;
        }
    }
}

/// The walk cannot be shared out, but another thread can compare the top folders and read the messages meanwhile.
fn walk_and_compare(
    objects: &mut Objects,
    tips: &[Oid],
    hidden: &[Oid],
    visitor: &impl Visitor,
) -> Result<Walked> {
    let (store, (sender, batches)) = (objects.store.reopened(), std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        let comparing = scope.spawn(move || {
            let mut worker = Worker::default();
            let tops = batches.into_iter().flat_map(|Batch { tops, messages }| {
                messages.iter().for_each(|(origin, text)| visitor.message(*origin, text));
                tops
            });
            (worker.folder(&store, BStr::new(""), tops, visitor), worker.left)
        });
        // If the other thread has failed, joining it tells why.
        let mut walked =
            commits::reachable(objects, tips, hidden, visitor, move |batch| drop(sender.send(batch)))?;
        let (tasks, left) = comparing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        walked.tasks.extend(tasks.into_iter().chain(left.tasks));
        objects.faults.append(left.faults);
        Ok(walked)
    })
}

fn staged_task(StagedFile { path, entry, earlier }: StagedFile) -> Option<Assignment> {
    let alike = earlier.iter().filter(|old| old.is_blob() == entry.is_blob());
    let version = PathState::new(Provenance::Index, entry.id, alike.map(|old| old.id).collect());
    let shape = if entry.is_blob() { Shape::File } else { Shape::Submodule };
    (!version.earlier.contains(&entry.id)).then(|| Assignment::Path(path, shape, vec![version]))
}

/// The store, and a second chance for objects that it lacks.
struct Objects<'a> {
    repo: &'a Repo,
    store: Store,
    faults: &'a mut Faults,
}

impl Objects<'_> {
    /// An object can be missing because a repack has just moved it, or because this is a partial clone.
    /// Asked to pack them, git gets all that such a clone lacks in one request.
    fn recover(&mut self, missing: HashSet<Oid>) -> Result<()> {
        let list: String = missing.iter().map(|id| format!("{id}\n")).collect();
        let mut command = self.repo.git();
        command.args(["pack-objects", "--stdout", "--quiet", "--window=0", "--compression=0"]);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut git = command.spawn().context(program::NOT_RUNNABLE)?;
        // If git fails, the objects stay missing, and the next attempt names them.
        let _ = git.stdin.take().map(|mut input| input.write_all(list.as_bytes()));
        git.wait()?;
        self.store = self.store.reopened();
        self.store.asked.extend(missing);
        Ok(())
    }
}

fn unreadable(id: Oid, why: impl std::fmt::Display) -> anyhow::Error {
    Unreadable { id, why: why.to_string() }.into()
}
