//! Files that a run has read and that its gates will ask for again: the first few, and the staged ones.
//!
//! An id names one content in any repository, so one store serves the whole process.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Oid;
use super::history::{File, Provenance};

/// Enough for the policy and the evidence.
const FIRST_FEW: usize = 32;
const LARGEST_BLOB: usize = 256 << 10;
const MOST_BYTES: usize = 24 << 20;

struct Kept {
    blobs: BTreeMap<Oid, Box<[u8]>>,
    bytes: usize,
}

impl Kept {
    fn add(&mut self, id: Oid, content: &[u8]) {
        if content.len() <= LARGEST_BLOB && self.bytes < MOST_BYTES {
            self.blobs.insert(id, content.into());
            self.bytes += size_of::<(Oid, Box<[u8]>)>() + content.len();
        }
    }
}

fn kept() -> MutexGuard<'static, Kept> {
    static KEPT: Mutex<Kept> = Mutex::new(Kept { blobs: BTreeMap::new(), bytes: 0 });
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a staged file, and its earlier versions, whose ids are `earlier`.
pub(super) fn keep_staged(file: &File, earlier: &[Oid]) {
    // A version that could not be read is left out, and then the others are not in step with their ids.
    let ([Provenance::Index], Ok(content), true) =
        (file.origins, file.content, file.earlier.len() == earlier.len())
    else {
        return;
    };
    let mut kept = kept();
    for (id, content) in earlier.iter().zip(file.earlier).chain([(&file.id, &content)]) {
        kept.add(*id, content);
    }
}

pub(super) fn keep_if_early(id: Oid, content: &[u8]) {
    let mut kept = kept();
    if kept.blobs.len() < FIRST_FEW {
        kept.add(id, content);
    }
}

pub(super) fn size(id: Oid) -> Option<u64> {
    kept().blobs.get(&id).map(|content| content.len() as u64)
}

pub(super) fn get(id: Oid) -> Option<Vec<u8>> {
    kept().blobs.get(&id).map(|content| content.to_vec())
}
