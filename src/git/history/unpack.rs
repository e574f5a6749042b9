//! Making a packed object out of its base and its chain of deltas.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::cache::Object;
use super::delta::Delta;
use super::pack::{Header, Inflater, Offset, Packs, Stored};
use super::rope::{Rope, Splicer};
use super::small::{self, Small, SmallObjects};
use super::store::{Found, Kind};

/// Git makes no chains over 8,191 long.
const LONGEST_CHAIN: usize = 10_000;
/// A larger object is cached only once it turns out to be a base.
const LARGEST_CACHED_ON_SIGHT: u64 = 2 << 20;

/// What one thread needs for it.
#[derive(Default)]
pub struct Unpacker {
    /// Room for the delta that was asked for.
    own_delta: Vec<u8>,
    bases: Bases,
}

#[derive(Default)]
struct Bases {
    inflater: Inflater,
    room: Vec<u8>,
    /// The deltas that lead down to an object that is at hand.
    chain: Vec<(Offset, Header)>,
    small: SmallObjects,
    splicer: Splicer,
}

impl Unpacker {
    /// Puts the object's content in `out`, unless it is larger than `limit`.
    pub fn read(&mut self, packs: &Packs, place: Offset, limit: u64, out: &mut Vec<u8>) -> Result<Found> {
        let (bases, header) = (&mut self.bases, packs.header(place)?);
        if header.size > limit {
            return Ok(Found::TooLarge(header.size));
        }
        bases.small.make_room();
        let is_small = header.size < small::TOO_LARGE;
        if is_small && let Some(object) = bases.small.get(place) {
            return Ok(bases.hand_over_small(&object, limit, out));
        }
        if !is_small && let Some(object) = packs.cache.get(place) {
            return Ok(hand_over(&object, limit, out));
        }
        let base = match header.stored {
            Stored::Whole(kind)
                if is_small || kind == Kind::Commit || header.size > LARGEST_CACHED_ON_SIGHT =>
            {
                packs.inflate(&header, &mut bases.inflater, out)?;
                out.truncate(header.size as usize);
                if is_small && kind != Kind::Commit {
                    bases.small.add_whole(place, kind, out);
                }
                return Ok(Found::Object(kind));
            }
            Stored::Whole(_) => return Ok(hand_over(&bases.as_rope(packs, place)?, limit, out)),
            Stored::DeltaOn(base) => base,
        };
        let delta = Delta::parse(packs.inflate(&header, &mut bases.inflater, &mut self.own_delta)?)?;
        if delta.size > limit {
            return Ok(Found::TooLarge(delta.size));
        }
        if delta.size < small::TOO_LARGE
            && let Some(base) = bases.as_small(packs, base)?
        {
            let object = bases.small.add_delta(place, &base, delta)?;
            return Ok(bases.hand_over_small(&object, limit, out));
        }
        let object = match packs.cache.get(place) {
            Some(object) => object,
            None => {
                let Object { kind, rope } = bases.as_rope(packs, base)?;
                let object = Object { kind, rope: Arc::new(bases.splicer.apply(rope, delta)?) };
                packs.cache.insert(place, Some(base), object.clone());
                object
            }
        };
        Ok(hand_over(&object, limit, out))
    }
}

impl Bases {
    /// `None` if it, or any object below it, is not small.
    fn as_small(&mut self, packs: &Packs, mut place: Offset) -> Result<Option<Small>> {
        self.chain.clear();
        let mut object = loop {
            if let Some(object) = self.small.get(place) {
                break object;
            }
            let header = packs.header(place)?;
            match header.stored {
                _ if header.size >= small::TOO_LARGE => return Ok(None),
                Stored::Whole(kind) => {
                    let content = packs.inflate(&header, &mut self.inflater, &mut self.room)?;
                    break self.small.add_whole(place, kind, content);
                }
                Stored::DeltaOn(base) => self.descend(std::mem::replace(&mut place, base), header)?,
            }
        };
        while let Some((above, header)) = self.chain.pop() {
            let delta = Delta::parse(packs.inflate(&header, &mut self.inflater, &mut self.room)?)?;
            if delta.size >= small::TOO_LARGE {
                return Ok(None);
            }
            object = self.small.add_delta(above, &object, delta)?;
        }
        Ok(Some(object))
    }

    fn as_rope(&mut self, packs: &Packs, mut place: Offset) -> Result<Object> {
        self.chain.clear();
        let mut object = loop {
            if let Some(object) = packs.cache.get(place) {
                break object;
            }
            let header = packs.header(place)?;
            match header.stored {
                Stored::Whole(kind) => {
                    let mut content = Vec::new();
                    packs.inflate(&header, &mut self.inflater, &mut content)?;
                    content.truncate(header.size as usize);
                    let object = Object { kind, rope: Arc::new(Rope::whole(content)) };
                    packs.cache.insert(place, None, object.clone());
                    break object;
                }
                Stored::DeltaOn(base) => self.descend(std::mem::replace(&mut place, base), header)?,
            }
        };
        while let Some((above, header)) = self.chain.pop() {
            let delta = Delta::parse(packs.inflate(&header, &mut self.inflater, &mut self.room)?)?;
            object.rope = Arc::new(self.splicer.apply(object.rope, delta)?);
            packs.cache.insert(above, Some(std::mem::replace(&mut place, above)), object.clone());
        }
        Ok(object)
    }

    fn descend(&mut self, delta: Offset, header: Header) -> Result<()> {
        ensure!(self.chain.len() < LONGEST_CHAIN, "its chain of deltas has no end");
        self.chain.push((delta, header));
        Ok(())
    }

    fn hand_over_small(&self, object: &Small, limit: u64, out: &mut Vec<u8>) -> Found {
        let content = self.small.content(object);
        if content.len() as u64 > limit {
            return Found::TooLarge(content.len() as u64);
        }
        out.extend_from_slice(content);
        Found::Object(object.kind)
    }
}

fn hand_over(object: &Object, limit: u64, out: &mut Vec<u8>) -> Found {
    let size = object.rope.len() as u64;
    if size > limit {
        return Found::TooLarge(size);
    }
    object.rope.write(out);
    Found::Object(object.kind)
}
