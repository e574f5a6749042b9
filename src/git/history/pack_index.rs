//! Both versions of the pack index format, as gitformat-pack(5) gives them.

use std::cmp::Ordering;
use std::fs::File;
use std::path::Path;

use memmap2::Mmap;

const VERSION_2: &[u8] = b"\xfftOc\0\0\0\x02";
const FAN_OUT: usize = 256 * 4;
/// How often a guess is improved.
const GUESSES: usize = 3;
/// How many neighbours of a guess are tried before the search turns to halving.
const NEIGHBOURS: usize = 6;

/// A damaged index finds nothing, so its objects are reported as missing.
pub struct Index {
    bytes: Mmap,
    is_version_2: bool,
    count: usize,
}

impl Index {
    pub fn open(path: &Path) -> std::io::Result<Self> {
        // SAFETY: git never changes an index once it has its name.
        let bytes = unsafe { Mmap::map(&File::open(path)?) }?;
        let index = Self { is_version_2: bytes.starts_with(VERSION_2), bytes, count: 0 };
        Ok(Self { count: index.count_up_to(u8::MAX).unwrap_or(0), ..index })
    }

    /// The object's offset in the pack.
    pub fn find(&self, id: &[u8]) -> Option<u64> {
        let guess = (0..GUESSES).try_fold(self.first_guess(id)?, |guess, _| self.better_guess(id, guess))?;
        self.offset(self.number(id, guess)?, id.len())
    }

    /// The object's place among the names.
    fn number(&self, id: &[u8], guess: usize) -> Option<usize> {
        let (mut low, mut high, mut number) = (0, self.count, guess);
        let mut neighbours = 0..NEIGHBOURS;
        while low < high {
            let name = self.name(number, id.len())?;
            match key(name)?.cmp(&key(id)?).then_with(|| name.cmp(id)) {
                Ordering::Less => (low, number) = (number + 1, number + 1),
                Ordering::Greater => (high, number) = (number, number.saturating_sub(1)),
                Ordering::Equal => return Some(number),
            }
            number = neighbours.next().map_or(low.midpoint(high), |_| number);
        }
        None
    }

    /// The offsets of those that it has. Each step is taken for all, so that their waits for memory overlap.
    pub fn find_many<'a>(&self, ids: impl Iterator<Item = &'a [u8]>) -> Vec<u64> {
        let mut guesses: Vec<_> = ids.filter_map(|id| Some((id, self.first_guess(id)?))).collect();
        for _ in 0..GUESSES {
            for (id, number) in &mut guesses {
                *number = self.better_guess(id, *number).unwrap_or(*number);
            }
        }
        let numbers: Vec<_> =
            guesses.into_iter().filter_map(|(id, guess)| Some((self.number(id, guess)?, id.len()))).collect();
        numbers.into_iter().filter_map(|(number, id_length)| self.offset(number, id_length)).collect()
    }

    fn first_guess(&self, id: &[u8]) -> Option<usize> {
        self.towards(key(id)?, self.count_up_to(id[0])?, key(id)? | u64::MAX >> 8)
    }

    fn better_guess(&self, id: &[u8], guess: usize) -> Option<usize> {
        self.towards(key(id)?, guess, key(self.name(guess, id.len())?)?)
    }

    /// Ids are spread evenly, so the distance between two of them says about how many lie between.
    fn towards(&self, wanted: u64, number: usize, known: u64) -> Option<usize> {
        let steps = ((i128::from(wanted) - i128::from(known)) * self.count as i128 + (1 << 63)) >> 64;
        Some(number.saturating_add_signed(steps as isize).min(self.count.checked_sub(1)?))
    }

    /// How many ids start with `byte` or a lower one.
    fn count_up_to(&self, byte: u8) -> Option<usize> {
        self.word(if self.is_version_2 { VERSION_2.len() } else { 0 } + 4 * usize::from(byte))
    }

    fn name(&self, number: usize, id_length: usize) -> Option<&[u8]> {
        let start = match self.is_version_2 {
            true => VERSION_2.len() + FAN_OUT + number * id_length,
            false => FAN_OUT + number * (4 + id_length) + 4,
        };
        self.bytes.get(start..start + id_length)
    }

    fn offset(&self, number: usize, id_length: usize) -> Option<u64> {
        if !self.is_version_2 {
            return Some(self.word(FAN_OUT + number * (4 + id_length))? as u64);
        }
        // After the names come their checksums, the offsets, and those offsets that need over 31 bits.
        let offsets = VERSION_2.len() + FAN_OUT + self.count * (id_length + 4);
        let offset = self.word(offsets + 4 * number)?;
        match offset.checked_sub(1 << 31) {
            Some(large) => key(self.bytes.get(offsets + 4 * self.count + 8 * large..)?),
            None => Some(offset as u64),
        }
    }

    fn word(&self, at: usize) -> Option<usize> {
        Some(u32::from_be_bytes(*self.bytes.get(at..)?.first_chunk()?) as usize)
    }
}

/// The first eight bytes, as a number.
fn key(bytes: &[u8]) -> Option<u64> {
    bytes.first_chunk().copied().map(u64::from_be_bytes)
}

#[cfg(test)]
#[test]
fn every_id_is_found_however_they_cluster() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (count, zeros) in [(0, 0), (1, 0), (2, 0), (3000, 0), (3000, 2), (3000, 12)] {
        let mut id = || -> [u8; 20] { std::array::from_fn(|at| if at < zeros { 0 } else { rng.u8(..) }) };
        let mut ids: Vec<_> = (0..count).map(|_| id()).collect();
        ids.sort_unstable();
        let fan_out = (0..=u8::MAX).map(|byte| ids.partition_point(|id| id[0] <= byte) as u32);
        let words = |words: Vec<u32>| Vec::from_iter(words.into_iter().flat_map(u32::to_be_bytes));
        let numbers = words((0..count).collect());
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            [VERSION_2, &words(fan_out.collect()), ids.as_flattened(), &numbers, &numbers].concat(),
        )
        .unwrap();
        let index = Index::open(file.path()).unwrap();
        assert!(ids.iter().zip(0..).all(|(id, number)| index.find(id) == Some(number)), "{count} {zeros}");
        assert_eq!(index.find_many(ids.iter().map(|id| &id[..])), Vec::from_iter(0..u64::from(count)));
        assert!((0..100).all(|_| index.find(&id()).is_none()));
    }
}
