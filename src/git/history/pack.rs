//! The pack format, as gitformat-pack(5) gives it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::pack_index::Index;
use super::store::Kind;

/// Packs are read, not mapped: mapped pages would make memory grow with the repository.
const WINDOW: usize = 16 << 10;
const SMALL_WINDOW: usize = 2 << 10;
const OPEN_FILES: usize = 8;
/// The inflater uses its fast loop only this far from the end of its output, which a small object never is.
pub const SLACK: usize = 320;

pub struct Pack {
    path: PathBuf,
    pub length: u64,
    pub index: Index,
}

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
    pub fn open(index: &Path) -> std::io::Result<Self> {
        let path = index.with_extension("pack");
        Ok(Self { length: path.metadata()?.len(), path, index: Index::open(index)? })
    }
}

/// One thread's access to the packs' bytes.
#[derive(Default)]
pub struct PackReader {
    files: Vec<(usize, File)>,
    /// Only its first `filled` bytes count.
    window: Vec<u8>,
    filled: usize,
    window_at: Offset,
    inflater: Option<libdeflater::Decompressor>,
}

impl PackReader {
    pub fn header(&mut self, packs: &[Pack], (pack, offset): Offset, id_length: usize) -> Result<Header> {
        let bytes = self.bytes(packs, (pack, offset), 64)?;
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
                let base = rest.split_off(..id_length).and_then(|id| packs[pack].index.find(id));
                Stored::DeltaOn((pack, base.context("a delta's base is not in its pack")?))
            }
            _ => bail!("a pack entry has an unknown type"),
        };
        let data = (pack, offset + (bytes.len() - rest.len()) as u64);
        Ok(Header { stored, size: high_bits << 4 | u64::from(first & 15), data })
    }

    /// `out` is [`SLACK`] longer than the header says.
    pub fn inflate(&mut self, packs: &[Pack], header: &Header, out: &mut [u8]) -> Result<()> {
        let size = header.size as usize;
        let mut inflater = self.inflater.take().unwrap_or_default();
        // An entry does not state its packed length. Zlib keeps to the first bound; other writers may not.
        let mut inflated = false;
        for bound in [size + size / 256 + 64, 2 * size + (64 << 10)] {
            let packed = self.bytes(packs, header.data, bound)?;
            inflated = inflater.zlib_decompress(packed, out) == Ok(size);
            if inflated {
                break;
            }
        }
        self.inflater = Some(inflater);
        if self.window.len() > 64 * WINDOW {
            (self.window, self.filled) = (Vec::new(), 0);
        }
        ensure!(inflated, "its data in {} is damaged", packs[header.data.0].path.display());
        Ok(())
    }

    /// At least `length` bytes from `offset` on, unless the pack ends first.
    fn bytes(&mut self, packs: &[Pack], (pack, offset): Offset, length: usize) -> Result<&[u8]> {
        let (held, start) = self.window_at;
        let length = packs[pack].length.saturating_sub(offset).min(length as u64) as usize;
        if held != pack || offset < start || offset + length as u64 > start + self.filled as u64 {
            // Read ahead only while moving through the pack, and a little behind, where a delta's base lies.
            let window = if offset.abs_diff(start) < 2 * WINDOW as u64 { WINDOW } else { SMALL_WINDOW };
            let start = offset.saturating_sub(if length < window { window as u64 / 4 } else { 0 });
            self.fill(packs, (pack, start), window.max((offset - start) as usize + length))
                .with_context(|| format!("cannot read {}", packs[pack].path.display()))?;
        }
        Ok(self.window.get((offset - self.window_at.1) as usize..self.filled).unwrap_or_default())
    }

    fn fill(&mut self, packs: &[Pack], (pack, start): Offset, length: usize) -> std::io::Result<()> {
        let slot = match self.files.iter().position(|(number, _)| *number == pack) {
            Some(slot) => slot,
            None => {
                self.files.truncate(OPEN_FILES - 1);
                self.files.insert(0, (pack, File::open(&packs[pack].path)?));
                0
            }
        };
        (self.window_at, self.filled) = ((pack, start), 0);
        self.window.resize(length.max(self.window.len()), 0);
        while self.filled < length {
            let unfilled = &mut self.window[self.filled..length];
            match read_at(&self.files[slot].1, unfilled, start + self.filled as u64)? {
                0 => break,
                count => self.filled += count,
            }
        }
        Ok(())
    }
}

fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> std::io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}

#[inline]
pub fn take_byte(bytes: &mut &[u8]) -> Result<u8> {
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
