//! Opens archives, compressed data and PDFs, within a budget of expanded bytes.

mod compression;
mod format;
mod pdf;

use std::cell::Cell;
use std::io::{self, Cursor, ErrorKind, Read};

use zip::{CompressionMethod, ZipArchive};

use self::compression::Frames;
pub use self::format::Format;
use super::MAX_FILE_BYTES;

pub const MAX_EXPANDED_BYTES: usize = 512 << 20;
/// What a member costs even when it is empty.
const MEMBER_COST: usize = 512;
const TAR_HEADER: usize = 512;

#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    TooLarge,
    MemberTooLarge,
    /// Encrypted, or packed by a method that has no decoder here.
    Locked,
    Damaged,
}

/// Gets each member's name, which is empty for data that has none, and its content.
pub type Visit<'a> = &'a mut dyn FnMut(&[u8], &[u8]);

/// Counts expanded bytes, across all the archives nested in one file.
pub struct Budget(Cell<usize>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(MAX_EXPANDED_BYTES))
    }
}

impl Budget {
    fn spend(&self, bytes: usize) -> io::Result<()> {
        let left = self.0.get().checked_sub(bytes);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| ErrorKind::QuotaExceeded.into())
    }

    pub fn open(&self, format: Format, content: &[u8], visit: Visit) -> Result<(), Fault> {
        let opened = match format {
            Format::Zip | Format::AppendedZip => self.zip(content, visit),
            Format::Tar => self.tar(content, visit),
            Format::Deb => self.deb(content, visit),
            Format::Pdf => pdf::open(content, self, visit),
            Format::Compressed(_) => self.compressed(content, visit),
            Format::Installer(start) => self.compressed(&content[start..], visit),
            Format::Closed(_) => return Err(Fault::Locked),
        };
        opened.map_err(|error| match error.kind() {
            _ if self.0.get() == 0 => Fault::TooLarge,
            ErrorKind::FileTooLarge => Fault::MemberTooLarge,
            ErrorKind::Unsupported => Fault::Locked,
            _ => Fault::Damaged,
        })
    }

    fn zip(&self, content: &[u8], visit: Visit) -> io::Result<()> {
        let mut archive = ZipArchive::new(Cursor::new(content))?;
        visit(b"", archive.comment());
        if archive.decompressed_size().is_some_and(|size| size > self.0.get() as u128) {
            return self.spend(usize::MAX);
        }
        let mut outcome = Ok(());
        for index in 0..archive.len() {
            self.spend(MEMBER_COST)?;
            let member = zip_member(&mut archive, index, content);
            outcome = outcome.and(member.and_then(|(name, data)| read(&name, Metered(data, self), visit)));
        }
        outcome
    }

    fn tar(&self, stream: impl Read, visit: Visit) -> io::Result<()> {
        let mut archive = tar::Archive::new(stream);
        for entry in archive.entries()? {
            let entry = entry?;
            self.spend(MEMBER_COST)?;
            if entry.size() > MAX_FILE_BYTES as u64 {
                return Err(ErrorKind::FileTooLarge.into());
            }
            // The holes of a sparse member expand without passing through the stream.
            if entry.header().entry_type().is_gnu_sparse() {
                self.spend(entry.size() as usize)?;
            }
            let name = entry.path_bytes().into_owned();
            read(&name, entry, visit)?;
        }
        read(b"", archive.into_inner(), visit)
    }

    fn deb(&self, content: &[u8], visit: Visit) -> io::Result<()> {
        let damaged = |_| io::Error::from(ErrorKind::InvalidData);
        for member in object::read::archive::ArchiveFile::parse(content).map_err(damaged)?.members() {
            let member = member.map_err(damaged)?;
            self.spend(MEMBER_COST)?;
            visit(member.name(), member.data(content).map_err(damaged)?);
        }
        Ok(())
    }

    /// Streams a compressed tar, so that memory follows its largest member.
    fn compressed(&self, content: &[u8], visit: Visit) -> io::Result<()> {
        let mut stream = Metered(Frames::new(content), self);
        let mut head = Vec::new();
        if let Err(error) = stream.by_ref().take(TAR_HEADER as u64).read_to_end(&mut head) {
            visit(b"", &head);
            return Err(error);
        }
        let whole = head.as_slice().chain(&mut stream);
        match Format::of(&head) {
            Some(Format::Tar) => self.tar(whole, visit),
            _ => read(b"", whole, visit),
        }?;
        // Other data may follow, such as a signature.
        if !stream.0.rest.is_empty() {
            visit(b"", stream.0.rest);
        }
        Ok(())
    }
}

/// A member's name and content. The zip library is built with deflate alone; other methods use the decoders here.
fn zip_member<'a>(
    archive: &'a mut ZipArchive<Cursor<&[u8]>>,
    index: usize,
    content: &'a [u8],
) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let raw = archive.by_index_raw(index)?;
    let (name, method, size) = (raw.name_raw().to_vec(), raw.compression(), raw.size());
    let packed = raw.data_start().filter(|_| !raw.encrypted()).and_then(|start| {
        content.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(raw.compressed_size()).ok()?)
    });
    let checksum = raw.crc32();
    drop(raw);
    let data: Box<dyn Read> = match (method, packed) {
        (CompressionMethod::BZIP2 | CompressionMethod::XZ | CompressionMethod::ZSTD, Some(packed))
            if matches!(Format::of(packed), Some(Format::Compressed(_))) =>
        {
            Box::new(Frames::new(packed))
        }
        (CompressionMethod::DEFLATE, Some(packed)) if let Some(whole) = inflated(packed, size, checksum) => {
            Box::new(Cursor::new(whole))
        }
        // A version, the length of the properties, the properties, and the dictionary's size.
        (CompressionMethod::LZMA, Some(&[_, _, 5, 0, properties, a, b, c, d, ref data @ ..])) => {
            let dictionary = u32::from_le_bytes([a, b, c, d]);
            Box::new(lzma_rust2::LzmaReader::new_with_props(data, size, properties, dictionary, None)?)
        }
        _ => Box::new(archive.by_index(index).map_err(|_| ErrorKind::Unsupported)?),
    };
    Ok((name, data))
}

/// A small, sound member in one step, which takes half the time of a stream. A jar holds thousands.
fn inflated(packed: &[u8], size: u64, checksum: u32) -> Option<Vec<u8>> {
    let size = usize::try_from(size).ok().filter(|size| *size <= 1 << 20)?;
    // The inflater is fast only some way from the end of its output.
    let mut whole = vec![0; size + 320];
    let length = libdeflater::Decompressor::new().deflate_decompress(packed, &mut whole).ok()?;
    whole.truncate(length);
    (length == size && libdeflater::crc32(&whole) == checksum).then_some(whole)
}

/// Visits as much of a member as can be read.
fn read(name: &[u8], member: impl Read, visit: Visit) -> io::Result<()> {
    let mut content = Vec::new();
    let outcome = member.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut content);
    if content.len() > MAX_FILE_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }
    visit(name, &content);
    outcome.map(drop)
}

struct Metered<'a, R>(R, &'a Budget);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.spend(length).map(|()| length)
    }
}
