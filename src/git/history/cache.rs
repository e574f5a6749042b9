//! The packed objects that were read last, but for the small ones. All threads share them.
//!
//! Little room is needed while a path's versions are deltas on one another. Where git has chained the deltas across
//! unrelated paths, the same objects are inflated again and again, and the room grows until that stops.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};

use super::pack::Offset;
use super::rope::Rope;
use super::store::Kind;

const LEAST_ROOM: usize = 256 << 10;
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

pub struct Cache {
    most_room: usize,
    content: Mutex<Content>,
}

#[derive(Default)]
struct Content {
    slots: HashMap<Offset, Slot>,
    uses: u64,
    bytes: usize,
    largest: usize,
    /// Room that is granted for having had to inflate an object again.
    earned: usize,
    dropped: HashSet<Offset>,
}

impl Cache {
    /// It takes more bytes only to hold a single object that is over half as large.
    pub fn of_at_most(most_room: usize) -> Self {
        Self { most_room, content: Mutex::default() }
    }

    fn content(&self) -> MutexGuard<'_, Content> {
        self.content.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, place: Offset) -> Option<Object> {
        let Content { slots, uses, .. } = &mut *self.content();
        let slot = slots.get_mut(&place)?;
        *uses += 1;
        slot.last_use = *uses;
        Some(slot.object.clone())
    }

    /// Takes the object at `place`, which is stored as a delta on `base` if it has one.
    pub fn insert(&self, place: Offset, base: Option<Offset>, object: Object) {
        let (memory, mut content) = (object.rope.memory(), self.content());
        if content.dropped.remove(&place) {
            content.earned += 2 * memory;
        }
        content.uses += 1;
        let slot = Slot { base: base.filter(|_| object.rope.has_base()), object, last_use: content.uses };
        content.keep(place, slot);
        let for_largest = 2 * content.largest;
        let room = (LEAST_ROOM + content.earned + for_largest).min(self.most_room.max(for_largest));
        if content.bytes > room {
            let dropped = content.keep_newest(room / 3 * 2);
            // Freeing them need not hold up another thread.
            drop((content, dropped));
        }
    }

    pub fn clear(&self) {
        let mut content = self.content();
        *content = Content { earned: content.earned, ..Content::default() };
    }
}

impl Content {
    fn keep(&mut self, place: Offset, slot: Slot) {
        let memory = slot.object.rope.memory();
        // The same object may have been made twice.
        self.bytes -= self.slots.insert(place, slot).map_or(0, |twin| twin.object.rope.memory());
        (self.bytes, self.largest) = (self.bytes + memory, self.largest.max(memory));
    }

    /// Keeps what was used last, with its bases, until that makes `bytes`. Returns the rest.
    fn keep_newest(&mut self, bytes: usize) -> Vec<Slot> {
        let mut order: Vec<_> = self.slots.iter().map(|(place, slot)| (slot.last_use, *place)).collect();
        order.sort_unstable_by_key(|(last_use, _)| Reverse(*last_use));
        let fresh = HashMap::with_capacity_and_hasher(order.len(), Default::default());
        let (mut old, mut rest) = (std::mem::replace(&mut self.slots, fresh), Vec::new());
        (self.bytes, self.largest) = (0, 0);
        if self.dropped.len() > MOST_REMEMBERED {
            self.dropped.clear();
        }
        for (_, newest) in order {
            let mut next = Some(newest).filter(|_| self.bytes < bytes);
            while let Some((place, slot)) = next.and_then(|place| old.remove_entry(&place)) {
                next = slot.base;
                self.keep(place, slot);
            }
            rest.extend(old.remove(&newest).inspect(|_| _ = self.dropped.insert(newest)));
        }
        rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::history::delta::Delta;
    use crate::git::history::rope::Splicer;

    const SIZE: usize = 4096;

    /// Reads `count` objects in turn, `rounds` times over. Returns how many the last round had to make.
    fn misses(cache: &Cache, count: u64, rounds: usize) -> usize {
        let is_made = |offset: &u64| {
            let whole = Object { kind: Kind::Blob, rope: Arc::new(Rope::whole(vec![0; SIZE])) };
            cache.get((0, *offset)).is_none().then(|| cache.insert((0, *offset), None, whole)).is_some()
        };
        (0..rounds).fold(0, |_, _| (0..count).filter(is_made).count())
    }

    #[test]
    fn only_repeated_inflating_earns_room_and_never_past_the_most() {
        let cache = Cache::of_at_most(1 << 20);
        misses(&cache, 100, 1);
        assert!(cache.content().bytes < LEAST_ROOM + 3 * SIZE);
        assert_eq!(misses(&cache, 100, 4), 0);
        assert_eq!(misses(&cache, 1000, 4), 1000);
        assert!(cache.content().bytes <= 1 << 20);
    }

    #[test]
    fn a_base_stays_as_long_as_a_delta_on_it() {
        let (cache, base) = (Cache::of_at_most(1 << 20), Arc::new(Rope::whole(vec![0; SIZE])));
        let copy_all = [0x80, 0x20, 0x80, 0x20, 0xa0, 0x10];
        let rope =
            Arc::new(Splicer::default().apply(base.clone(), Delta::parse(&copy_all).unwrap()).unwrap());
        cache.insert((1, 0), None, Object { kind: Kind::Blob, rope: base });
        cache.insert((1, 1), Some((1, 0)), Object { kind: Kind::Blob, rope });
        for offset in 0..100 {
            cache.insert(
                (0, offset),
                None,
                Object { kind: Kind::Blob, rope: Arc::new(Rope::whole(vec![0; SIZE])) },
            );
            assert!(cache.get((1, 1)).is_some());
        }
        assert!(cache.get((1, 0)).is_some() && cache.get((0, 0)).is_none());
    }
}
