//! From commits and tags to the first tasks: their messages, and the versions of the top folder.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::take;

use anyhow::{Context, Result, anyhow};
use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};

use super::store::{Found, Kind, Reader};
use super::{Assignment, Objects, Oid, PathState, Provenance, Shape, Visitor, unreadable};
use crate::git::graph::UNSHALLOW;

/// For commits, tags and trees, which cannot be excused as a file can.
pub const LARGEST_RECORD: u64 = 256 << 20;
const COMMITS_PER_BATCH: usize = 256;

/// A commit, a tag, or what a tag points at.
pub struct ParsedCommit {
    id: Oid,
    kind: Kind,
    /// A commit's tree, or a tag's target.
    pub target: Oid,
    parents: Vec<Oid>,
    time: i64,
    message: Box<[u8]>,
}

/// What a walk leaves to do.
#[derive(Default)]
pub struct Walked {
    pub tasks: Vec<Assignment>,
    pub commits: usize,
}

/// What some commits bring.
pub struct Batch {
    pub tops: Vec<PathState>,
    pub messages: Vec<(Provenance, Box<[u8]>)>,
}

struct Walk<'a, 'repo> {
    objects: &'a mut Objects<'repo>,
    reader: Reader,
    buffer: Vec<u8>,
    /// Each commit's tree.
    trees: HashMap<Oid, Oid>,
    peeled: HashSet<Oid>,
    messages: Vec<(Provenance, Box<[u8]>)>,
    walked: Walked,
}

pub fn listed(objects: &mut Objects, ids: &[Oid]) -> Walked {
    let (mut walk, mut commits, mut tops) = (Walk::new(objects), Vec::new(), Vec::new());
    for &id in ids {
        // A tag's own commit is part of the selection only if it is listed too.
        commits.extend(walk.peel(id).filter(|commit| commit.id == id));
    }
    for commit in commits.into_iter().rev() {
        tops.extend(walk.take(commit));
    }
    walk.walked.tasks.push(Assignment::Path(BString::default(), Shape::Folder, tops));
    walk.finish()
}

/// Hands the versions of the top folder and the messages to `pass_on` as it goes, newest first.
pub fn reachable(
    objects: &mut Objects,
    tips: &[Oid],
    hidden: &[Oid],
    visitor: &impl Visitor,
    mut pass_on: impl FnMut(Batch),
) -> Result<Walked> {
    let edges: HashSet<Oid> = objects.repo.shallow_edges()?.into_iter().collect();
    let (mut walk, mut tops) = (Walk::new(objects), Vec::new());
    // A commit is handed out once, so what is met here is passed over below.
    let mut pending = hidden.to_vec();
    while let Some(id) = pending.pop() {
        let commit = walk.peel(id).filter(|commit| !edges.contains(&commit.id));
        pending.extend(commit.into_iter().flat_map(|commit| commit.parents));
    }
    (walk.messages, walk.walked) = Default::default();
    // By date, which is also the order in which git packs commits.
    let (mut waiting, mut met) = (BTreeMap::new(), 0..);
    let mut queue = |waiting: &mut BTreeMap<_, _>, commit: Option<ParsedCommit>| {
        waiting.extend(commit.map(|commit| ((Reverse(commit.time), met.next()), commit)));
    };
    for &tip in tips {
        queue(&mut waiting, walk.peel(tip));
    }
    while let Some((_, mut commit)) = waiting.pop_first() {
        if edges.contains(&commit.id) {
            let cut = anyhow!("the history before commit {:.7} is needed, but {UNSHALLOW}", commit.id);
            walk.objects.faults.add(cut);
            commit.parents.clear();
        }
        for &parent in &commit.parents {
            queue(&mut waiting, walk.peel(parent));
        }
        tops.extend(walk.take(commit));
        if tops.len() == COMMITS_PER_BATCH {
            pass_on(Batch { tops: take(&mut tops), messages: take(&mut walk.messages) });
            visitor.progress(0, walk.walked.commits);
        }
    }
    pass_on(Batch { tops, messages: take(&mut walk.messages) });
    Ok(walk.finish())
}

impl<'a, 'repo> Walk<'a, 'repo> {
    fn new(objects: &'a mut Objects<'repo>) -> Self {
        Self {
            objects,
            reader: Reader::default(),
            buffer: Vec::new(),
            trees: HashMap::default(),
            peeled: HashSet::default(),
            messages: Vec::new(),
            walked: Walked::default(),
        }
    }

    /// Notes the tags from `id` on, and a tree or blob at their end. Returns a commit there, the first time.
    fn peel(&mut self, mut id: Oid) -> Option<ParsedCommit> {
        let origin = Provenance::Tag(id);
        while !self.trees.contains_key(&id) && !self.peeled.contains(&id) {
            let record = self.read(id)?;
            let version =
                |shape| Assignment::Path(BString::default(), shape, vec![PathState::new(origin, id, vec![])]);
            match record.kind {
                Kind::Commit => {
                    self.trees.insert(id, record.target);
                    return Some(record);
                }
                Kind::Tag => self.messages.push((Provenance::Tag(id), record.message)),
                Kind::Tree => self.walked.tasks.push(version(Shape::Folder)),
                Kind::Blob => self.walked.tasks.push(version(Shape::File)),
            }
            self.peeled.insert(id);
            id = record.target;
        }
        None
    }

    fn read(&mut self, id: Oid) -> Option<ParsedCommit> {
        let record = self.try_read(id);
        self.objects.faults.note(record)
    }

    fn try_read(&mut self, id: Oid) -> Result<ParsedCommit> {
        let kind = loop {
            match self.reader.read(&self.objects.store, id, LARGEST_RECORD, &mut self.buffer)? {
                Found::Object(kind) => break kind,
                Found::TooLarge(_)
                    if self.objects.repo.inner.odb()?.read_header(id)?.1 == git2::ObjectType::Blob =>
                {
                    break Kind::Blob;
                }
                Found::TooLarge(_) => return Err(unreadable(id, "it is over 256 MiB")),
                Found::Missing => {
                    self.objects.recover([id].into())?;
                    self.reader = Reader::default();
                }
            }
        };
        parse(id, kind, &self.buffer).map_err(|error| unreadable(id, error))
    }

    fn tree_of(&mut self, commit: Oid) -> Option<Oid> {
        self.trees.get(&commit).copied().or_else(|| Some(self.read(commit)?.target))
    }

    /// Notes the commit's message. Returns its top folder, unless a parent has the same.
    fn take(&mut self, commit: ParsedCommit) -> Option<PathState> {
        let origin = Provenance::Commit { id: commit.id, age: self.walked.commits as u32 };
        self.walked.commits += 1;
        self.messages.push((origin, commit.message));
        let earlier: Vec<Oid> =
            commit.parents.into_iter().filter_map(|parent| self.tree_of(parent)).collect();
        (!earlier.contains(&commit.target)).then(|| PathState::new(origin, commit.target, earlier))
    }

    fn finish(mut self) -> Walked {
        self.walked.tasks.splice(..0, in_batches(self.messages, COMMITS_PER_BATCH).map(Assignment::Messages));
        self.walked
    }
}

pub fn in_batches<T>(items: impl IntoIterator<Item = T>, size: usize) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.into_iter();
    std::iter::from_fn(move || {
        Some(Vec::from_iter(items.by_ref().take(size))).filter(|batch| !batch.is_empty())
    })
}

pub fn parse(id: Oid, kind: Kind, raw: &[u8]) -> Result<ParsedCommit> {
    let mut record =
        ParsedCommit { id, kind, target: id, parents: Vec::new(), time: 0, message: Box::default() };
    if matches!(kind, Kind::Tree | Kind::Blob) {
        return Ok(record);
    }
    let parse_id = |text: &[u8]| from_hex(text, id.as_bytes().len()).context("it names a bad id");
    let (head, message) = raw.split_once_str("\n\n").unwrap_or((raw, b""));
    let mut fields = head.lines().filter_map(|line| line.split_once_str(" "));
    record.target = parse_id(fields.next().context("it is empty")?.1)?;
    record.message = message.into();
    for (name, value) in fields {
        match name {
            b"parent" => record.parents.push(parse_id(value)?),
            // After the message, so that line numbers are the message's own.
            b"tag" => record.message = [message, b"\n", value].concat().into(),
            b"committer" => {
                let seconds = value.rsplit(|byte| *byte == b' ').nth(1);
                record.time = seconds.and_then(|text| text.to_str().ok()?.parse().ok()).unwrap_or(0);
                break;
            }
            _ => {}
        }
    }
    Ok(record)
}

/// A library's decoder branches on each digit, which is a tenth of the walk's time.
fn from_hex(text: &[u8], id_length: usize) -> Option<Oid> {
    let is_hex =
        text.iter().fold(text.len() == 2 * id_length, |so_far, digit| so_far & digit.is_ascii_hexdigit());
    let (mut bytes, value) = ([0; 32], |digit: u8| (digit & 0xF) + 9 * (digit >> 6));
    for (byte, [high, low]) in bytes.iter_mut().zip(is_hex.then_some(text)?.as_chunks().0) {
        *byte = value(*high) << 4 | value(*low);
    }
    Oid::from_bytes(&bytes[..id_length]).ok()
}
