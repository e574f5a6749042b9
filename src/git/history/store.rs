//! Reading objects by id, packed or loose.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use foldhash::HashSet;

use super::Oid;
use super::cache::{Cache, Object};
use super::pack::{Header, Offset, Packs, Stored};
use super::rope::{self, Rope, Splicer};

/// A larger object is cached only once it turns out to be a base.
const LARGEST_CACHED_ON_SIGHT: u64 = 256 << 10;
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
    packs: OnceLock<Packs>,
    cache: Mutex<Cache>,
    /// Objects that git has been asked for. One that is still missing is lost.
    pub asked: HashSet<Oid>,
}

impl Store {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, packs: OnceLock::new(), cache: Mutex::default(), asked: HashSet::default() }
    }

    /// The same folders, with their packs listed anew.
    pub fn reopened(&self) -> Self {
        Self { asked: self.asked.clone(), ..Self::new(self.folders.clone()) }
    }

    fn packs(&self) -> &Packs {
        self.packs.get_or_init(|| {
            let entries = self.folders.iter().flat_map(|folder| folder.join("pack").read_dir()).flatten();
            let files = entries.flatten().map(|entry| entry.path());
            Packs::open(files.filter(|file| file.extension().is_some_and(|extension| extension == "idx")))
        })
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says which objects will be read next, so that their places in the largest pack are fetched side by side.
    pub fn expect<'a>(&self, ids: impl Iterator<Item = &'a Oid> + Clone) {
        if let Some(packs) = self.packs.get() {
            packs.prefetch(ids.map(Oid::as_bytes));
        }
    }
}

/// One thread's tools for reading.
#[derive(Default)]
pub struct Reader {
    last_pack: usize,
    inflater: Option<libdeflater::Decompressor>,
    /// Room for the delta that was asked for, and for those below it.
    deltas: [Vec<u8>; 2],
    /// The deltas that lead from the object that was asked for down to one that is at hand.
    chain: Vec<(Offset, Header)>,
    splicer: Splicer,
    loose: Option<flate2::bufread::ZlibDecoder<BufReader<File>>>,
}

impl Reader {
    /// Puts the object's content in `out`, unless it is larger than `limit`.
    pub fn read(&mut self, store: &Store, id: Oid, limit: u64, out: &mut Vec<u8>) -> Result<Found> {
        let mut attempt = || {
            out.clear();
            let find = |packs: &Packs, likeliest| packs.find(id.as_bytes(), likeliest);
            let mut place = store.packs.get().and_then(|packs| find(packs, self.last_pack));
            if place.is_none() {
                match self.read_loose(store, id, limit, out)? {
                    Found::Missing => place = find(store.packs(), self.last_pack),
                    found => return Ok(found),
                }
            }
            place.map_or(Ok(Found::Missing), |place| {
                self.read_packed(store, place, id.as_bytes().len(), limit, out)
            })
        };
        match attempt().map_err(|error: anyhow::Error| super::unreadable(id, format!("{error:#}")))? {
            Found::Missing if store.asked.contains(&id) => Err(super::unreadable(id, "it is missing")),
            found => Ok(found),
        }
    }

    /// Gives back the memory that large objects have taken.
    pub fn forget(&mut self, store: &Store) {
        *self = Self::default();
        store.cache().clear();
    }

    fn read_packed(
        &mut self,
        store: &Store,
        mut place: Offset,
        id_length: usize,
        limit: u64,
        out: &mut Vec<u8>,
    ) -> Result<Found> {
        let (packs, inflater) = (store.packs(), self.inflater.get_or_insert_default());
        let [own_delta, lower_delta] = &mut self.deltas;
        let chain = &mut self.chain;
        chain.clear();
        self.last_pack = place.0;
        let mut object = loop {
            if let Some(cached) = store.cache().get(place) {
                break cached;
            }
            let (header, is_wanted) = (packs.header(place, id_length)?, chain.is_empty());
            match header.stored {
                _ if is_wanted && header.size > limit => return Ok(Found::TooLarge(header.size)),
                Stored::Whole(kind)
                    if is_wanted && (kind == Kind::Commit || header.size > LARGEST_CACHED_ON_SIGHT) =>
                {
                    let size = packs.inflate(&header, inflater, out)?.len();
                    out.truncate(size);
                    return Ok(Found::Object(kind));
                }
                Stored::Whole(kind) => {
                    let mut content = Vec::new();
                    let size = packs.inflate(&header, inflater, &mut content)?.len();
                    content.truncate(size);
                    let object = Object { kind, rope: Arc::new(Rope::whole(content)) };
                    store.cache().insert(place, None, object.clone());
                    break object;
                }
                Stored::DeltaOn(base) => {
                    ensure!(chain.len() < LONGEST_CHAIN, "its chain of deltas has no end");
                    if is_wanted {
                        // What is too large is refused before its base is read.
                        let (_, size) = rope::sizes(&mut packs.inflate(&header, inflater, own_delta)?)?;
                        if size > limit {
                            return Ok(Found::TooLarge(size));
                        }
                    }
                    chain.push((std::mem::replace(&mut place, base), header));
                }
            }
        };
        while let Some((above, header)) = chain.pop() {
            let delta = match chain.is_empty() {
                true => &own_delta[..header.size as usize],
                false => packs.inflate(&header, inflater, lower_delta)?,
            };
            object.rope = Arc::new(self.splicer.apply(object.rope, delta)?);
            store.cache().insert(above, Some(std::mem::replace(&mut place, above)), object.clone());
        }
        if object.rope.len() as u64 > limit {
            return Ok(Found::TooLarge(object.rope.len() as u64));
        }
        object.rope.write(out);
        Ok(Found::Object(object.kind))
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
