//! The pack format, as gitformat-pack(5) gives it.

use std::cmp::Reverse;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use anyhow::{Context, Result, bail, ensure};
use libdeflater::Decompressor;
use memmap2::Mmap;

use super::cache::Cache;
use super::pack_index::Index;
use super::store::Kind;

/// Mapped pages count as the program's memory. After so many stretches of the packs, all are handed back.
const MOST_STRETCHES: usize = 768;
const STRETCH: usize = 64 << 10;
/// Git's own `core.deltaBaseCacheLimit`.
const MOST_CACHED: usize = 96 << 20;
/// The inflater uses its fast loop only this far from the end of its output, which a small object never is.
const SLACK: usize = 320;
/// Git makes no deltas on objects over 512 MiB.
pub const LARGEST_ENTRY: u64 = 1 << 30;

/// Largest first.
pub struct Packs {
    packs: Vec<Pack>,
    id_length: usize,
    stretches_read: AtomicUsize,
    pub cache: Cache,
}

struct Pack {
    path: PathBuf,
    index: Index,
    bytes: Mmap,
    /// For each stretch, whether it has been read since it was last handed back.
    was_read: Box<[AtomicBool]>,
}

/// Made on first use.
pub type Inflater = Option<Decompressor>;

/// Where an entry starts: the pack's number and the offset in it.
pub type Offset = (usize, u64);

pub enum Stored {
    Whole(Kind),
    DeltaOn(Offset),
}

pub struct Header {
    pub stored: Stored,
    /// Of the object or the delta, once inflated.
    pub size: u64,
    data: Offset,
}

impl Pack {
    fn open(index: &Path) -> std::io::Result<Self> {
        let path = index.with_extension("pack");
        // SAFETY: git never changes a pack once it has its name.
        let bytes = unsafe { Mmap::map(&File::open(&path)?) }?;
        let was_read = (0..=bytes.len() / STRETCH).map(|_| AtomicBool::new(false)).collect();
        Ok(Self { path, index: Index::open(index)?, bytes, was_read })
    }

    fn hand_back(&self) {
        self.was_read.iter().for_each(|stretch| stretch.store(false, Relaxed));
        // SAFETY: the pages are those of a file that does not change, so a thread that reads on gets the same bytes.
        #[cfg(unix)]
        let _ = unsafe { self.bytes.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

impl Packs {
    /// A pack that cannot be opened matters only if an object is needed from it, and is then reported.
    pub fn open(indexes: impl Iterator<Item = PathBuf>, id_length: usize) -> Self {
        let mut packs: Vec<Pack> = indexes.flat_map(|index| Pack::open(&index)).collect();
        packs.sort_by_key(|pack| Reverse(pack.bytes.len()));
        Self { packs, id_length, stretches_read: AtomicUsize::new(0), cache: Cache::of_at_most(MOST_CACHED) }
    }

    /// Looks in the pack `likeliest` first.
    pub fn find(&self, id: &[u8], likeliest: usize) -> Option<Offset> {
        let mut order = (likeliest..self.packs.len()).chain(0..likeliest);
        order.find_map(|pack| Some((pack, self.packs.get(pack)?.index.find(id)?)))
    }

    /// Draws the start of each object that the largest pack has into the processor's cache.
    pub fn prefetch<'a>(&self, ids: impl Iterator<Item = &'a [u8]>) {
        for offset in self.packs.first().map(|largest| largest.index.find_many(ids)).unwrap_or_default() {
            std::hint::black_box(self.bytes_from((0, offset), 0).first().copied());
        }
    }

    pub fn header(&self, (pack, offset): Offset) -> Result<Header> {
        let bytes = self.bytes_from((pack, offset), 0);
        let mut rest = bytes;
        let first = take_byte(&mut rest)?;
        let high_bits = if first & 0x80 == 0 { 0 } else { take_size(&mut rest)? };
        let stored = match first >> 4 & 7 {
            1 => Stored::Whole(Kind::Commit),
            2 => Stored::Whole(Kind::Tree),
            3 => Stored::Whole(Kind::Blob),
            4 => Stored::Whole(Kind::Tag),
            6 => {
                let base = offset.checked_sub(take_distance(&mut rest)?);
                Stored::DeltaOn((pack, base.context("a delta's base is outside its pack")?))
            }
            7 => {
                let base = rest.split_off(..self.id_length).and_then(|id| self.packs[pack].index.find(id));
                Stored::DeltaOn((pack, base.context("a delta's base is not in its pack")?))
            }
            _ => bail!("a pack entry has an unknown type"),
        };
        let data = (pack, offset + (bytes.len() - rest.len()) as u64);
        Ok(Header { stored, size: high_bits << 4 | u64::from(first & 15), data })
    }

    /// Inflates the entry into the start of `room`, which grows to hold it, and returns that part.
    pub fn inflate<'r>(
        &self,
        header: &Header,
        inflater: &mut Inflater,
        room: &'r mut Vec<u8>,
    ) -> Result<&'r [u8]> {
        ensure!(header.size < LARGEST_ENTRY, "a part of it is over 1 GiB");
        let size = header.size as usize;
        if room.len() < size + SLACK {
            room.resize(size + SLACK, 0);
        }
        // An entry does not state its packed length, which is hardly ever more than its size.
        let inflated = inflater
            .get_or_insert_default()
            .zlib_decompress(self.bytes_from(header.data, size), &mut room[..size + SLACK]);
        ensure!(inflated == Ok(size), "its data in {} is damaged", self.packs[header.data.0].path.display());
        Ok(&room[..size])
    }

    /// The rest of a pack, of which about `length` bytes will be read.
    fn bytes_from(&self, (pack, offset): Offset, length: usize) -> &[u8] {
        let (pack, offset) = (&self.packs[pack], usize::try_from(offset).unwrap_or(usize::MAX));
        for stretch in pack.was_read.iter().skip(offset / STRETCH).take(1 + length / STRETCH) {
            if !stretch.load(Relaxed) {
                if self.stretches_read.fetch_add(1, Relaxed) % MOST_STRETCHES == MOST_STRETCHES - 1 {
                    self.packs.iter().for_each(Pack::hand_back);
                }
                stretch.store(true, Relaxed);
            }
        }
        pack.bytes.get(offset..).unwrap_or_default()
    }
}

#[inline]
fn take_byte(bytes: &mut &[u8]) -> Result<u8> {
    let Some(byte) = bytes.split_off_first() else { bail!("a pack entry is cut short") };
    Ok(*byte)
}

/// Seven bits a byte, lowest first.
pub fn take_size(bytes: &mut &[u8]) -> Result<u64> {
    let mut size = 0;
    for shift in (0..56).step_by(7) {
        let byte = take_byte(bytes)?;
        size |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(size);
        }
    }
    bail!("a pack entry states an impossible size")
}

/// Seven bits a byte, highest first, each further byte adding one.
fn take_distance(bytes: &mut &[u8]) -> Result<u64> {
    let mut distance = 0;
    for _ in 0..8 {
        let byte = take_byte(bytes)?;
        distance = distance << 7 | u64::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Ok(distance);
        }
        distance += 1;
    }
    bail!("a pack entry states an impossible offset")
}
