//! The staged files that the search for secrets has read, so that later gates need not inflate them again.
//!
//! An id names one content in any repository, so one store serves the whole process.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::Oid;
use super::history::{File, Origin};

/// Enough for an everyday commit.
const MOST_BLOBS: usize = 64;
const LARGEST_BLOB: usize = 256 << 10;

static KEPT: Mutex<BTreeMap<Oid, Vec<u8>>> = Mutex::new(BTreeMap::new());

/// Keeps a staged file, and its earlier versions, whose ids are `earlier`.
pub(super) fn keep(file: &File, earlier: &[Oid]) {
    // A version that could not be read is left out, and then the others are not in step with their ids.
    let (Origin::Index, Ok(content), true) = (file.origin, file.content, file.earlier.len() == earlier.len())
    else {
        return;
    };
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    for (id, content) in earlier.iter().zip(file.earlier).chain([(&file.id, &content)]) {
        if kept.len() < MOST_BLOBS && content.len() <= LARGEST_BLOB {
            kept.insert(*id, content.to_vec());
        }
    }
}

pub(super) fn get(id: Oid) -> Option<Vec<u8>> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner).get(&id).cloned()
}
