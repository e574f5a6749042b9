//! Reading objects by id, packed or loose.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use foldhash::HashSet;

use super::Oid;
use super::loose::LooseReader;
use super::pack::Packs;
use super::unpack::Unpacker;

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
    id_length: usize,
    /// Opened on first need: fresh commits are mostly loose.
    packs: OnceLock<Packs>,
    /// Objects that git has been asked for. One that is still missing is lost.
    pub asked: HashSet<Oid>,
}

impl Store {
    pub fn new(folders: Vec<PathBuf>, id_length: usize) -> Self {
        Self { folders, id_length, packs: OnceLock::new(), asked: HashSet::default() }
    }

    /// The same folders, with their packs listed anew.
    pub fn reopened(&self) -> Self {
        Self { asked: self.asked.clone(), ..Self::new(self.folders.clone(), self.id_length) }
    }

    fn packs(&self) -> &Packs {
        self.packs.get_or_init(|| {
            let entries = self.folders.iter().flat_map(|folder| folder.join("pack").read_dir()).flatten();
            let files = entries.flatten().map(|entry| entry.path());
            let indexes = files.filter(|file| file.extension().is_some_and(|extension| extension == "idx"));
            Packs::open(indexes, self.id_length)
        })
    }

    /// Says which objects will be read next, so that their places in the largest pack are fetched side by side.
    pub fn expect<'a>(&self, ids: impl Iterator<Item = &'a Oid>) {
        if let Some(packs) = self.packs.get() {
            packs.prefetch(ids.map(Oid::as_bytes));
        }
    }
}

/// One thread's tools for reading. Use each with one store only.
#[derive(Default)]
pub struct Reader {
    last_pack: usize,
    unpacker: Unpacker,
    loose: LooseReader,
}

impl Reader {
    /// Puts the object's content in `out`, unless it is larger than `limit`.
    pub fn read(&mut self, store: &Store, id: Oid, limit: u64, out: &mut Vec<u8>) -> Result<Found> {
        let mut attempt = || {
            out.clear();
            let find = |packs: &Packs, likeliest| packs.find(id.as_bytes(), likeliest);
            let mut place = store.packs.get().and_then(|packs| find(packs, self.last_pack));
            if place.is_none() {
                match self.loose.read(&store.folders, id, limit, out)? {
                    Found::Missing => place = find(store.packs(), self.last_pack),
                    found => return Ok(found),
                }
            }
            let Some(place) = place else { return Ok(Found::Missing) };
            self.last_pack = place.0;
            self.unpacker.read(store.packs(), place, limit, out)
        };
        match attempt().map_err(|error: anyhow::Error| super::unreadable(id, format!("{error:#}")))? {
            Found::Missing if store.asked.contains(&id) => Err(super::unreadable(id, "it is missing")),
            found => Ok(found),
        }
    }

    /// Gives back the memory that large objects have taken.
    pub fn forget(&mut self, store: &Store) {
        *self = Self::default();
        store.packs.get().inspect(|packs| packs.cache.clear());
    }
}
