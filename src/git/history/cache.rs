//! The packed objects that were read last, which all threads share.
//!
//! Little room is needed while a path's versions are deltas on one another. Where git has chained the deltas across
//! unrelated paths, the same objects are inflated again and again, and the room grows until that stops.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::pack::Offset;
use super::rope::Rope;
use super::store::Kind;

/// Fresh memory is slow to get, so a hook that reads a few files should use the same again.
const LEAST_ROOM: usize = 64 << 10;
const MOST_ROOM: usize = 64 << 20;
const MOST_REMEMBERED: usize = 50_000;

#[derive(Clone)]
pub struct Object {
    pub kind: Kind,
    pub rope: Arc<Rope>,
}

struct Slot {
    object: Object,
    /// What the rope keeps in memory besides itself.
    base: Option<Offset>,
    last_use: u64,
}

#[derive(Default)]
pub struct Cache {
    slots: HashMap<Offset, Slot>,
    uses: u64,
    bytes: usize,
    largest: usize,
    /// Room that is granted for having had to inflate an object again.
    earned: usize,
    dropped: HashSet<Offset>,
}

impl Cache {
    pub fn get(&mut self, place: Offset) -> Option<Object> {
        let slot = self.slots.get_mut(&place)?;
        self.uses += 1;
        slot.last_use = self.uses;
        Some(slot.object.clone())
    }

    /// Takes the object at `place`, which is stored as a delta on `base` if it has one.
    pub fn insert(&mut self, place: Offset, base: Option<Offset>, object: Object) {
        let memory = object.rope.memory();
        if self.dropped.remove(&place) {
            self.earned += 2 * memory;
        }
        self.uses += 1;
        let slot = Slot { base: base.filter(|_| object.rope.has_base()), object, last_use: self.uses };
        // Two threads may have inflated it at once.
        self.bytes -= self.slots.insert(place, slot).map_or(0, |twin| twin.object.rope.memory());
        (self.bytes, self.largest) = (self.bytes + memory, self.largest.max(memory));
        let room = (LEAST_ROOM + self.earned + 2 * self.largest).min(MOST_ROOM.max(2 * self.largest));
        if self.bytes > room {
            self.keep_newest(room / 4 * 3);
        }
    }

    pub fn clear(&mut self) {
        *self = Self { earned: self.earned, ..Self::default() };
    }

    /// Keeps what was used last, with its bases, until that makes `bytes`.
    fn keep_newest(&mut self, bytes: usize) {
        let mut order: Vec<_> = self.slots.iter().map(|(place, slot)| (slot.last_use, *place)).collect();
        order.sort_unstable_by_key(|(last_use, _)| Reverse(*last_use));
        let fresh = HashMap::with_capacity_and_hasher(order.len(), Default::default());
        let mut rest = std::mem::replace(&mut self.slots, fresh);
        (self.bytes, self.largest) = (0, 0);
        for (_, newest) in order {
            let mut next = Some(newest).filter(|_| self.bytes < bytes);
            while let Some((place, slot)) = next.and_then(|place| rest.remove_entry(&place)) {
                let memory = slot.object.rope.memory();
                (self.bytes, self.largest, next) = (self.bytes + memory, self.largest.max(memory), slot.base);
                self.slots.insert(place, slot);
            }
        }
        if self.dropped.len() > MOST_REMEMBERED {
            self.dropped.clear();
        }
        self.dropped.extend(rest.into_keys());
    }
}
