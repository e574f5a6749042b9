//! The small objects that one thread has read last. They are so many, and so quick to make, that allocating
//! each by itself would cost as much. They lie end to end instead, and are all forgotten at once.

use std::ops::Range;

use anyhow::Result;
use foldhash::HashMap;

use super::delta::{Delta, Step, append};
use super::pack::Offset;
use super::store::Kind;

/// An object of this size is no longer small.
pub const TOO_LARGE: u64 = 8 << 10;
/// Fresh memory is slow to get, so a hook that reads this few objects uses a little again and again.
const FEW_READS: usize = 32;
const ROOM_FOR_FEW: usize = 32 << 10;
const USUAL_ROOM: usize = 2 << 20;
const MOST_ROOM: usize = 32 << 20;

#[derive(Clone)]
pub struct Small {
    pub kind: Kind,
    span: Range<usize>,
}

#[derive(Default)]
pub struct SmallObjects {
    bytes: Vec<u8>,
    objects: HashMap<Offset, Small>,
    /// Room for what a delta makes.
    made: Vec<u8>,
    /// Room that is granted beyond the usual.
    earned: usize,
    all_reads: usize,
    /// Since all was last forgotten.
    reads: usize,
}

impl SmallObjects {
    /// Starts the reading of an object, which ends the life of each `Small` handed out so far.
    pub fn make_room(&mut self) {
        // Where git has chained deltas across unrelated paths, each read makes many objects that others will need.
        if self.bytes.len() > USUAL_ROOM.max(self.earned) && self.objects.len() > 3 * self.reads {
            self.earned = (2 * self.bytes.len()).min(MOST_ROOM);
        }
        let room = if self.all_reads < FEW_READS { ROOM_FOR_FEW } else { USUAL_ROOM.max(self.earned) };
        if self.bytes.len() > room {
            self.bytes.clear();
            self.objects.clear();
            self.reads = 0;
        }
        (self.all_reads, self.reads) = (self.all_reads + 1, self.reads + 1);
    }

    pub fn get(&self, place: Offset) -> Option<Small> {
        self.objects.get(&place).cloned()
    }

    pub fn content(&self, object: &Small) -> &[u8] {
        &self.bytes[object.span.clone()]
    }

    pub fn add_whole(&mut self, place: Offset, kind: Kind, content: &[u8]) -> Small {
        self.bytes.extend_from_slice(content);
        self.note_last(place, kind, content.len())
    }

    pub fn add_delta(&mut self, place: Offset, base: &Small, delta: Delta) -> Result<Small> {
        let source = &self.bytes[base.span.start..];
        self.made.clear();
        delta.follow(base.span.len(), |step, made| match step {
            Step::Insert(text) => append(&mut self.made, text, made.len()),
            Step::Copy(offset) => append(&mut self.made, &source[offset as usize..], made.len()),
        })?;
        self.bytes.extend_from_slice(&self.made);
        Ok(self.note_last(place, base.kind, self.made.len()))
    }

    fn note_last(&mut self, place: Offset, kind: Kind, size: usize) -> Small {
        let object = Small { kind, span: self.bytes.len() - size..self.bytes.len() };
        self.objects.insert(place, object.clone());
        object
    }
}
