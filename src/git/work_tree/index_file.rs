//! Reading the usual forms of git's index in place. libgit2 would copy and hash all of it first.

use bstr::ByteSlice;

const HEADER: usize = 12;
/// Ten numbers from `stat` start each entry.
const STAT: usize = 40;
/// Marks an entry that is assumed unchanged, left out of a sparse checkout, only intended, or in conflict.
const SPECIAL: u16 = 0xf000;
const NAME_LENGTH: u16 = 0x0fff;

/// A tracked file, and what git last saw of it on disk.
pub(super) struct Tracked<'a> {
    pub name: &'a [u8],
    record: &'a [u8],
}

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

#[derive(Default)]
pub(super) struct Folder<'a> {
    /// Empty for the top, and otherwise with a final slash.
    pub path: &'a [u8],
    pub files: Vec<Tracked<'a>>,
    pub subfolders: Vec<&'a [u8]>,
}

/// Every folder that has tracked files below it; `None` for an index that only git should interpret.
pub(super) fn folders(index: &[u8], id_length: usize) -> Option<Vec<Folder<'_>>> {
    let number = |at: usize| Some(u32::from_be_bytes(*index.get(at..)?.first_chunk()?));
    if !index.starts_with(b"DIRC") || !matches!(number(4)?, 2 | 3) {
        return None;
    }
    let (mut done, mut open, mut at) = (Vec::new(), vec![Folder::default()], HEADER);
    for _ in 0..number(8)? {
        let (record, rest) = index.get(at..)?.split_at_checked(STAT + id_length)?;
        let (flags, rest) = rest.split_first_chunk()?;
        let flags = u16::from_be_bytes(*flags);
        if flags & SPECIAL != 0 || flags == NAME_LENGTH {
            return None;
        }
        let path = rest.get(..flags.into())?;
        at += (record.len() + 2 + path.len() + 1).next_multiple_of(8);

        // Entries are sorted by path, so a folder that is left is complete.
        while !path.starts_with(open.last()?.path) {
            done.extend(open.pop());
        }
        let mut start = open.last()?.path.len();
        while let Some(length) = path[start..].find_byte(b'/') {
            open.last_mut()?.subfolders.push(&path[start..start + length]);
            start += length + 1;
            open.push(Folder { path: &path[..start], ..Folder::default() });
        }
        open.last_mut()?.files.push(Tracked { name: &path[start..], record });
    }
    while at + id_length < index.len() {
        // An extension named in lower case, as a split or sparse index has, changes what the entries mean.
        if !index[at].is_ascii_uppercase() {
            return None;
        }
        at += 8 + number(at + 4)? as usize;
    }
    done.append(&mut open);
    Some(done)
}

#[cfg(test)]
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
            let read = folders(&index, 20).unwrap();
            let files = read.iter().flat_map(|folder| folder.files.iter().map(move |file| (folder, file)));
            let mut listed: Vec<String> = files
                .map(|(folder, file)| format!("{}{}", folder.path.as_bstr(), file.name.as_bstr()))
                .collect();
            listed.sort();
            assert_eq!(listed, paths);
            assert_eq!(read.iter().map(|folder| folder.subfolders.len()).sum::<usize>(), read.len() - 1);

            let place = rng.usize(..index.len());
            index[place] = rng.u8(..);
            folders(&index[..rng.usize(place..=index.len())], 20);
        }
    }
}
