//! Packed objects as lists of pieces of their base and deltas.
//!
//! Applying a delta to such a list copies no content. So a thousand versions of a file take little more
//! room than their deltas do, and any of them is written out in one pass, however deep its chain.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::delta::{Delta, SHORT_PIECE, Step, append};
use super::pack::LARGEST_ENTRY;

/// A rope with as many bases below it is written out. Git's chains have 50 by default.
const DEEPEST: u32 = 64;

#[derive(Clone, Copy)]
struct Piece {
    /// Of the rope whose bytes it is.
    depth: u32,
    /// Where it starts in those bytes.
    source: u32,
    /// Where it ends in its object.
    end: u32,
}

pub struct Rope {
    base: Option<Arc<Rope>>,
    /// How many bases lie below it.
    depth: u32,
    /// What its delta inserts, or with no base its whole content.
    bytes: Vec<u8>,
    pieces: Box<[Piece]>,
}

/// Where one thread puts ropes together.
#[derive(Default)]
pub struct Splicer {
    bytes: Vec<u8>,
    pieces: Vec<Piece>,
}

impl Rope {
    /// `content` is under 4 GiB.
    pub fn whole(content: Vec<u8>) -> Self {
        let pieces = [Piece { depth: 0, source: 0, end: content.len() as u32 }].into();
        Self { base: None, depth: 0, bytes: content, pieces }
    }

    pub fn len(&self) -> usize {
        self.pieces.last().map_or(0, |piece| piece.end as usize)
    }

    pub fn has_base(&self) -> bool {
        self.base.is_some()
    }

    /// Without its base's.
    pub fn memory(&self) -> usize {
        2 * size_of::<Self>() + self.bytes.capacity() + size_of_val(&*self.pieces)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        if !self.has_base() {
            return out.extend_from_slice(&self.bytes);
        }
        let mut sources = [&[][..]; DEEPEST as usize];
        for rope in std::iter::successors(Some(self), |rope| rope.base.as_deref()) {
            sources[rope.depth as usize] = &rope.bytes;
        }
        out.reserve(self.len() + SHORT_PIECE);
        let mut start = 0;
        for piece in &self.pieces {
            append(
                out,
                &sources[piece.depth as usize][piece.source as usize..],
                (piece.end - start) as usize,
            );
            start = piece.end;
        }
    }
}

impl Splicer {
    /// The object that `delta` makes of `base`.
    pub fn apply(&mut self, base: Arc<Rope>, delta: Delta) -> Result<Rope> {
        ensure!(delta.size < LARGEST_ENTRY, "a part of it is over 1 GiB");
        let (size, depth) = (delta.size as usize, base.depth + 1);
        let Self { bytes, pieces } = self;
        bytes.clear();
        // Pieces pay only where they save most of the room.
        if depth == DEEPEST || 3 * delta.commands.len() + 2 * size_of_val(&*base.pieces) >= size {
            if base.has_base() {
                base.write(bytes);
            }
            let source = if base.has_base() { &*bytes } else { &base.bytes };
            let mut content = Vec::with_capacity(size + SHORT_PIECE);
            delta.follow(base.len(), |step, made| match step {
                Step::Insert(text) => append(&mut content, text, made.len()),
                Step::Copy(offset) => append(&mut content, &source[offset as usize..], made.len()),
            })?;
            return Ok(Rope::whole(content));
        }
        pieces.clear();
        let mut cursor = 0;
        delta.follow(base.len(), |step, made| match step {
            Step::Insert(text) => {
                match pieces.last_mut() {
                    Some(piece) if piece.depth == depth => piece.end = made.end,
                    _ => pieces.push(Piece { depth, source: bytes.len() as u32, end: made.end }),
                }
                append(bytes, text, made.len());
            }
            Step::Copy(offset) => {
                cursor = copy(pieces, &base.pieces, offset..offset + made.len() as u32, made.start, cursor);
            }
        })?;
        Ok(Rope { base: Some(base), depth, bytes: bytes.clone(), pieces: pieces.as_slice().into() })
    }
}

/// Appends the pieces that make up `span` of `base`, moved to start at `to`.
/// Returns the last one's number: as `guess`, it mostly saves the next copy its search.
#[inline(always)]
fn copy(pieces: &mut Vec<Piece>, base: &[Piece], span: Range<u32>, to: u32, guess: usize) -> usize {
    let start_of = |piece: usize| piece.checked_sub(1).map_or(0, |before| base[before].end);
    let first = match start_of(guess) <= span.start {
        true if span.start < base[guess].end => guess,
        true => guess + ending_before(&base[guess..], span.start + 1),
        false => base[..guess].partition_point(|piece| piece.end <= span.start),
    };
    let moved = |piece: &Piece| Piece { end: piece.end.min(span.end) - span.start + to, ..*piece };
    pieces.push(Piece { source: base[first].source + (span.start - start_of(first)), ..moved(&base[first]) });
    if span.end <= base[first].end {
        return first;
    }
    let last = first + ending_before(&base[first..], span.end);
    pieces.extend(base[first + 1..=last].iter().map(moved));
    last
}

/// How many of `pieces` end before `offset`. That is mostly few, which are counted without a branch.
fn ending_before(pieces: &[Piece], offset: u32) -> usize {
    const NEAR: usize = 8;
    match pieces.first_chunk::<NEAR>() {
        Some(near) if near[NEAR - 1].end >= offset => near.iter().filter(|piece| piece.end < offset).count(),
        _ => pieces.partition_point(|piece| piece.end < offset),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(mut value: usize, out: &mut Vec<u8>) {
        while value >= 0x80 {
            out.push(value as u8 | 0x80);
            value >>= 7;
        }
        out.push(value as u8);
    }

    /// A random delta on `base`, and what it makes.
    fn edit(rng: &mut fastrand::Rng, base: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let (mut commands, mut result) = (Vec::new(), Vec::new());
        for _ in 0..rng.usize(1..8) {
            if base.is_empty() || rng.u8(..3) == 0 {
                let text: Vec<u8> = (0..rng.u8(1..128)).map(|_| rng.u8(..)).collect();
                commands.push(text.len() as u8);
                commands.extend(&text);
                result.extend(text);
            } else {
                let start = rng.usize(..base.len());
                let length = rng.usize(1..=(base.len() - start).min(2000));
                let fields = (start as u64 | (length as u64) << 32).to_le_bytes();
                let present = (0..7).filter(|&field| fields[field] != 0);
                commands.push(present.clone().fold(0x80, |command, field| command | 1 << field));
                commands.extend(present.map(|field| fields[field]));
                result.extend(&base[start..start + length]);
            }
        }
        let mut delta = Vec::new();
        size(base.len(), &mut delta);
        size(result.len(), &mut delta);
        ([delta, commands].concat(), result)
    }

    #[test]
    fn chains_give_what_plain_copying_gives_and_damage_never_panics() {
        for seed in 0..200 {
            let (mut rng, mut splicer) = (fastrand::Rng::with_seed(seed), Splicer::default());
            let first: Vec<u8> = (0..5000).map(|_| rng.u8(..)).collect();
            let mut versions = vec![(first.clone(), Arc::new(Rope::whole(first)))];
            for _ in 0..2 * DEEPEST {
                // Every other seed makes one long chain.
                let earliest = if seed % 2 == 0 { 0 } else { versions.len() - 1 };
                let (plain, base) = versions[rng.usize(earliest..versions.len())].clone();
                let (mut delta, expected) = edit(&mut rng, &plain);
                let rope = splicer.apply(base.clone(), Delta::parse(&delta).unwrap()).unwrap();
                let damaged = rng.usize(..delta.len());
                delta[damaged] = rng.u8(..);
                if let Ok(wrong) = Delta::parse(&delta).and_then(|delta| splicer.apply(base, delta)) {
                    wrong.write(&mut Vec::new());
                }
                let mut written = Vec::new();
                rope.write(&mut written);
                assert_eq!(written, expected, "seed {seed}");
                versions.push((expected, Arc::new(rope)));
            }
        }
    }
}
