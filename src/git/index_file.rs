//! Reading the usual forms of git's index in place. libgit2 would copy and hash all of it first.

use std::fs::File;

use bstr::ByteSlice;
use memmap2::Mmap;

const HEADER: usize = 12;
/// Ten numbers from `stat` start each entry.
const STAT: usize = 40;
/// Marks an entry that is assumed unchanged, left out of a sparse checkout, only intended, or in conflict.
const SPECIAL: u16 = 0xf000;
const NAME_LENGTH: u16 = 0x0fff;
/// Folders nested deeper than this are left to git.
pub(super) const DEEPEST: usize = 100;

/// A tracked file, and what git last saw of it on disk.
pub(super) struct Tracked<'a> {
    pub name: &'a [u8],
    record: &'a [u8],
}

#[cfg_attr(not(unix), allow(dead_code))]
impl Tracked<'_> {
    fn number(&self, field: usize) -> u32 {
        u32::from_be_bytes(self.record.as_chunks().0[field])
    }

    /// Seconds and nanoseconds.
    pub fn changed(&self) -> (u32, u32) {
        (self.number(0), self.number(1))
    }

    pub fn modified(&self) -> (u32, u32) {
        (self.number(2), self.number(3))
    }

    pub fn inode(&self) -> u32 {
        self.number(5)
    }

    pub fn mode(&self) -> u32 {
        self.number(6)
    }

    pub fn size(&self) -> u32 {
        self.number(9)
    }

    pub fn id(&self) -> &[u8] {
        &self.record[STAT..]
    }
}

#[cfg(unix)]
#[derive(Default)]
pub(super) struct IndexFolder<'a> {
    /// Empty for the top, and otherwise with a final slash.
    pub path: &'a [u8],
    pub files: Vec<Tracked<'a>>,
    pub subfolders: Vec<&'a [u8]>,
}

/// What the index's `TREE` extension holds about a folder.
pub(super) struct CachedTree<'a> {
    name: &'a [u8],
    /// How many files are below it, and the id of their tree. Staging one of them clears this.
    pub known: Option<(usize, &'a [u8])>,
    subfolders: Vec<Self>,
}

impl<'a> CachedTree<'a> {
    fn take(rest: &mut &'a [u8], id_length: usize, depth: usize) -> Option<Self> {
        let mut field = |end: u8| {
            let length = rest.iter().position(|byte| *byte == end)?;
            Some(&rest.split_off(..=length)?[..length])
        };
        let name = field(0).filter(|_| depth <= DEEPEST)?;
        let files: isize = field(b' ')?.to_str().ok()?.parse().ok()?;
        let subfolders: usize = field(b'\n')?.to_str().ok()?.parse().ok()?;
        let known = match usize::try_from(files) {
            Ok(files) => Some((files, rest.split_off(..id_length)?)),
            Err(_) => None,
        };
        let mut subfolders: Vec<Self> =
            (0..subfolders).map(|_| Self::take(rest, id_length, depth + 1)).collect::<Option<_>>()?;
        subfolders.sort_unstable_by_key(|folder| (folder.name.len(), folder.name));
        Some(Self { name, known, subfolders })
    }

    pub fn subfolder(&self, name: &[u8]) -> Option<&Self> {
        let place = self
            .subfolders
            .binary_search_by_key(&(name.len(), name), |folder| (folder.name.len(), folder.name));
        place.ok().map(|place| &self.subfolders[place])
    }
}

pub(super) fn map(index: &File) -> Option<Mmap> {
    // SAFETY: git replaces an index, and never writes into one.
    unsafe { Mmap::map(index) }.ok()
}

pub(super) struct IndexFile<'a> {
    bytes: &'a [u8],
    id_length: usize,
    /// Where each entry starts, in path order.
    pub entries: Vec<u32>,
    trees: Option<&'a [u8]>,
}

impl<'a> IndexFile<'a> {
    /// `None` for an index that only git should interpret.
    pub fn parse(bytes: &'a [u8], id_length: usize) -> Option<Self> {
        let number = |at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
        if !bytes.starts_with(b"DIRC") || !matches!(number(4)?, 2 | 3) {
            return None;
        }
        let count = number(8)? as usize;
        let (mut entries, mut at) = (Vec::with_capacity(count.min(bytes.len() / STAT)), HEADER);
        for _ in 0..count {
            let flags = u16::from_be_bytes(*bytes.get(at + STAT + id_length..)?.first_chunk()?);
            if flags & SPECIAL != 0 || flags == NAME_LENGTH {
                return None;
            }
            entries.push(u32::try_from(at).ok()?);
            at += (STAT + id_length + 2 + usize::from(flags) + 1).next_multiple_of(8);
        }
        let mut trees = None;
        while at + id_length < bytes.len() {
            // An extension named in lower case, as a split or sparse index has, changes what the entries mean.
            if !bytes[at].is_ascii_uppercase() {
                return None;
            }
            let content = bytes.get(at + 8..)?.get(..number(at + 4)? as usize)?;
            if bytes[at..].starts_with(b"TREE") {
                trees = Some(content);
            }
            at += 8 + content.len();
        }
        (at + id_length == bytes.len()).then_some(Self { bytes, id_length, entries, trees })
    }

    /// The entry that starts at `start`, named by its whole path.
    pub fn entry(&self, start: u32) -> Tracked<'a> {
        let (record, rest) = self.bytes[start as usize..].split_at(STAT + self.id_length);
        Tracked { name: &rest[2..][..u16::from_be_bytes([rest[0], rest[1]]).into()], record }
    }

    pub fn cached_tree(&self) -> Option<CachedTree<'a>> {
        CachedTree::take(&mut { self.trees? }, self.id_length, 0)
    }

    /// Every folder that has tracked files below it.
    #[cfg(unix)]
    pub fn folders(&self) -> Option<Vec<IndexFolder<'a>>> {
        let (mut done, mut open) = (Vec::new(), vec![IndexFolder::default()]);
        for Tracked { name: path, record } in self.entries.iter().map(|start| self.entry(*start)) {
            // Entries are sorted by path, so a folder that is left is complete.
            while !path.starts_with(open.last()?.path) {
                done.extend(open.pop());
            }
            let mut start = open.last()?.path.len();
            while let Some(length) = path[start..].find_byte(b'/') {
                open.last_mut()?.subfolders.push(&path[start..start + length]);
                start += length + 1;
                open.push(IndexFolder { path: &path[..start], ..IndexFolder::default() });
            }
            open.last_mut()?.files.push(Tracked { name: &path[start..], record });
        }
        done.append(&mut open);
        Some(done)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn index_of(paths: &[String]) -> Vec<u8> {
        let mut index = [*b"DIRC", 2u32.to_be_bytes(), (paths.len() as u32).to_be_bytes()].concat();
        for path in paths {
            let mut entry = [&[0; 60][..], &(path.len() as u16).to_be_bytes(), path.as_bytes()].concat();
            entry.resize((entry.len() + 1).next_multiple_of(8), 0);
            index.extend(entry);
        }
        [index, vec![0; 20]].concat()
    }

    #[test]
    fn each_path_comes_back_once_and_damage_never_panics() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let mut path = || {
                let folders = (0..rng.usize(..4)).map(|_| ["a/", "a-b/", "ab/"][rng.usize(..3)]);
                folders.collect::<String>() + ["a.c", "a0", "long-name"][rng.usize(..3)]
            };
            let paths = Vec::from_iter((0..12).map(|_| path()).collect::<std::collections::BTreeSet<_>>());
            let mut index = index_of(&paths);
            let read = IndexFile::parse(&index, 20).and_then(|index| index.folders()).unwrap();
            let files = read.iter().flat_map(|folder| folder.files.iter().map(move |file| (folder, file)));
            let mut listed: Vec<String> = files
                .map(|(folder, file)| format!("{}{}", folder.path.as_bstr(), file.name.as_bstr()))
                .collect();
            listed.sort();
            assert_eq!(listed, paths);
            assert_eq!(read.iter().map(|folder| folder.subfolders.len()).sum::<usize>(), read.len() - 1);

            let place = rng.usize(..index.len());
            index[place] = rng.u8(..);
            IndexFile::parse(&index[..rng.usize(place..=index.len())], 20).map(|index| index.folders());
        }
    }
}
