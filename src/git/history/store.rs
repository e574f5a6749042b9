//! Reading objects by id, packed or loose, with a cache for each thread.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::Oid;
use super::allowance::{self, Allowance};
use super::pack::{Offset, Pack, PackReader, SLACK, Stored};
use super::rope::{Rope, Ropes};

/// Git makes no chains over 8,191 long.
const LONGEST_CHAIN: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Commit,
    Tree,
    Blob,
    Tag,
}

pub enum Found {
    Object(Kind),
    /// Its size. The content was not read.
    TooLarge(u64),
    Missing,
}

pub struct Store {
    folders: Vec<PathBuf>,
    /// Opened on first need: fresh commits are mostly loose.
    packs: OnceLock<Vec<Pack>>,
    /// Objects that git has been asked for. One that is still missing is lost.
    pub asked: HashSet<Oid>,
}

impl Store {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, packs: OnceLock::new(), asked: HashSet::default() }
    }

    /// The same folders, with their packs listed anew.
    pub fn reopened(&self) -> Self {
        Self { asked: self.asked.clone(), ..Self::new(self.folders.clone()) }
    }

    /// A pack that cannot be opened matters only if an object is needed from it, and is then reported.
    fn packs(&self) -> &[Pack] {
        self.packs.get_or_init(|| {
            let entries = self.folders.iter().flat_map(|folder| folder.join("pack").read_dir()).flatten();
            let files = entries.flatten().map(|entry| entry.path());
            let indexes = files.filter(|file| file.extension().is_some_and(|extension| extension == "idx"));
            let mut packs: Vec<Pack> = indexes.flat_map(|index| Pack::open(&index)).collect();
            packs.sort_by_key(|pack| Reverse(pack.length));
            packs
        })
    }

    /// Says which objects will be read next, so that their places in the largest pack are fetched side by side.
    pub fn expect(&self, ids: impl Iterator<Item = Oid>) {
        if let Some(pack) = self.packs.get().and_then(|packs| packs.first()) {
            ids.for_each(|id| pack.index.prefetch(id.as_bytes()));
        }
    }
}

/// Use each reader with one store only.
#[derive(Default)]
pub struct Reader {
    pub allowance: Allowance,
    packed: PackReader,
    last_pack: usize,
    ropes: Ropes,
    known: HashMap<Offset, (Kind, Rope)>,
    loose: Option<flate2::bufread::ZlibDecoder<BufReader<File>>>,
}

impl Reader {
    /// Puts the object's content in `out`, unless it is larger than `limit`.
    pub fn read(&mut self, store: &Store, id: Oid, limit: u64, out: &mut Vec<u8>) -> Result<Found> {
        let mut attempt = || {
            out.clear();
            if let Some(packs) = store.packs.get()
                && let Some(place) = self.locate(packs, id)
            {
                return self.read_packed(packs, place, id.as_bytes().len(), limit, out);
            }
            match self.read_loose(store, id, limit, out)? {
                Found::Missing => match self.locate(store.packs(), id) {
                    Some(place) => self.read_packed(store.packs(), place, id.as_bytes().len(), limit, out),
                    None => Ok(Found::Missing),
                },
                found => Ok(found),
            }
        };
        let found = attempt().or_else(|error| match error.downcast_ref::<std::io::Error>() {
            // A repack has removed the pack since it was listed.
            Some(cause) if cause.kind() == ErrorKind::NotFound => Ok(Found::Missing),
            _ => Err(super::unreadable(id, format!("{error:#}"))),
        })?;
        match found {
            Found::Missing if store.asked.contains(&id) => Err(super::unreadable(id, "it is missing")),
            found => Ok(found),
        }
    }

    pub fn forget(&mut self) {
        self.ropes.clear(allowance::MOST_FOR_LARGE_OBJECTS);
        self.allowance.note_emptied(self.known.drain().map(|(place, _)| place));
    }

    fn locate(&mut self, packs: &[Pack], id: Oid) -> Option<Offset> {
        let mut order = (self.last_pack..packs.len()).chain(0..self.last_pack);
        let place = order.find_map(|pack| Some((pack, packs[pack].index.find(id.as_bytes())?)))?;
        self.last_pack = place.0;
        Some(place)
    }

    fn read_packed(
        &mut self,
        packs: &[Pack],
        mut place: Offset,
        id_length: usize,
        limit: u64,
        out: &mut Vec<u8>,
    ) -> Result<Found> {
        if !self.allowance.permits(self.ropes.memory()) {
            self.forget();
        }
        let mut deltas: Vec<(Offset, Range<usize>)> = Vec::new();
        let (kind, mut rope) = loop {
            if let Some(known) = self.known.get(&place) {
                break known.clone();
            }
            let header = self.packed.header(packs, place, id_length)?;
            match header.stored {
                _ if deltas.is_empty() && header.size > limit => return Ok(Found::TooLarge(header.size)),
                Stored::Whole(kind)
                    if deltas.is_empty()
                        && (kind == Kind::Commit || header.size > allowance::LEAST as u64) =>
                {
                    out.resize(header.size as usize + SLACK, 0);
                    self.packed.inflate(packs, &header, out)?;
                    out.truncate(header.size as usize);
                    return Ok(Found::Object(kind));
                }
                _ => {}
            }
            ensure!(deltas.len() < LONGEST_CHAIN, "its chain of deltas has no end");
            let (data, room) = self.ropes.claim(header.size)?;
            self.packed.inflate(packs, &header, room)?;
            self.allowance.note_inflated(place);
            match header.stored {
                Stored::Whole(kind) => {
                    let rope = self.ropes.whole(data);
                    self.known.insert(place, (kind, rope.clone()));
                    break (kind, rope);
                }
                Stored::DeltaOn(base) => {
                    let size = self.ropes.result_size(data.clone())?;
                    if deltas.is_empty() && size > limit {
                        return Ok(Found::TooLarge(size));
                    }
                    deltas.push((std::mem::replace(&mut place, base), data));
                }
            }
        };
        for (place, delta) in deltas.into_iter().rev() {
            self.allowance.largest = self.allowance.largest.max(self.ropes.len(&rope));
            rope = self.ropes.apply(&rope, delta)?;
            self.known.insert(place, (kind, rope.clone()));
        }
        let size = self.ropes.len(&rope) as u64;
        if size > limit {
            return Ok(Found::TooLarge(size));
        }
        self.ropes.write(&rope, out);
        Ok(Found::Object(kind))
    }

    fn read_loose(&mut self, store: &Store, id: Oid, limit: u64, out: &mut Vec<u8>) -> Result<Found> {
        let Some(file) = open_loose(store, id)? else { return Ok(Found::Missing) };
        let file = BufReader::with_capacity(32 << 10, file);
        let stream = match &mut self.loose {
            Some(stream) => {
                stream.reset(file);
                stream
            }
            none => none.insert(flate2::bufread::ZlibDecoder::new(file)),
        };
        stream.take(32).read_to_end(out)?;
        let (header, _) = out.split_once_str("\0").context("its file has no header")?;
        let (kind, size) = match header.split_once_str(" ") {
            Some((b"blob", size)) => (Kind::Blob, size),
            Some((b"tree", size)) => (Kind::Tree, size),
            Some((b"commit", size)) => (Kind::Commit, size),
            Some((b"tag", size)) => (Kind::Tag, size),
            _ => bail!("its type is unknown"),
        };
        let size: u64 = size.to_str()?.parse()?;
        if size > limit {
            return Ok(Found::TooLarge(size));
        }
        out.drain(..=header.len());
        let start = out.len();
        out.resize(start.max(size as usize), 0);
        stream.read_exact(&mut out[start..])?;
        // Reading on to the end is what checks the checksum.
        ensure!(stream.read(&mut [0])? == 0 && out.len() as u64 == size, "its size is not as stated");
        Ok(Found::Object(kind))
    }
}

fn open_loose(store: &Store, id: Oid) -> Result<Option<File>> {
    let hex = id.to_string();
    for folder in &store.folders {
        match File::open(folder.join(&hex[..2]).join(&hex[2..])) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            opened => return Ok(Some(opened?)),
        }
    }
    Ok(None)
}
