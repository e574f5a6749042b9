//! Loose objects: a file for each, which inflates to its type, a space, its size, a zero byte and its content.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use flate2::bufread::ZlibDecoder;

use super::Oid;
use super::pack::Inflater;
use super::store::{Found, Kind};

const LONGEST_HEADER: u64 = 32;
/// A smaller file is inflated in one step, if it grows no more than this many times.
const SMALL_FILE: usize = 32 << 10;
const USUAL_GROWTH: usize = 10;

#[derive(Default)]
pub struct LooseReader {
    inflater: Inflater,
}

impl LooseReader {
    /// Puts the object's content in the empty `out`, unless it is larger than `limit`.
    pub fn read(&mut self, folders: &[PathBuf], id: Oid, limit: u64, out: &mut Vec<u8>) -> Result<Found> {
        let Some(file) = open(folders, id)? else { return Ok(Found::Missing) };
        let mut file = BufReader::with_capacity(SMALL_FILE, file);
        let mut rest = (!self.inflate_small(file.fill_buf()?, out)).then(|| ZlibDecoder::new(file));
        if let Some(stream) = &mut rest {
            stream.take(LONGEST_HEADER).read_to_end(out)?;
        }
        let (header, _) = out.split_once_str("\0").context("its file has no header")?;
        let (kind, size) = parse_header(header)?;
        if size > limit {
            return Ok(Found::TooLarge(size));
        }
        out.drain(..=header.len());
        if let Some(stream) = &mut rest {
            let start = out.len();
            out.resize(start.max(size as usize), 0);
            stream.read_exact(&mut out[start..])?;
        }
        // Reading on to the end is what checks a stream's checksum.
        let excess = rest.map_or(Ok(0), |mut stream| stream.read(&mut [0]))?;
        ensure!(excess == 0 && out.len() as u64 == size, "its size is not as stated");
        Ok(Found::Object(kind))
    }

    /// Whether `start` was a whole file, which is now in `out`. That takes half the time of a stream.
    fn inflate_small(&mut self, start: &[u8], out: &mut Vec<u8>) -> bool {
        if start.len() == SMALL_FILE {
            return false;
        }
        out.resize(USUAL_GROWTH * start.len(), 0);
        let length = self.inflater.get_or_insert_default().zlib_decompress(start, out);
        out.truncate(*length.as_ref().unwrap_or(&0));
        length.is_ok()
    }
}

fn parse_header(header: &[u8]) -> Result<(Kind, u64)> {
    let (kind, size) = match header.split_once_str(" ") {
        Some((b"blob", size)) => (Kind::Blob, size),
        Some((b"tree", size)) => (Kind::Tree, size),
        Some((b"commit", size)) => (Kind::Commit, size),
        Some((b"tag", size)) => (Kind::Tag, size),
        _ => bail!("its type is unknown"),
    };
    Ok((kind, size.to_str()?.parse()?))
}

fn open(folders: &[PathBuf], id: Oid) -> Result<Option<File>> {
    let hex = id.to_string();
    for folder in folders {
        match File::open(folder.join(&hex[..2]).join(&hex[2..])) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            opened => return Ok(Some(opened?)),
        }
    }
    Ok(None)
}
