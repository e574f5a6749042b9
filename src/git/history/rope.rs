//! Packed objects as lists of pieces of their base and deltas.
//!
//! Applying a delta to such a list copies no content. So a thousand versions of a file take little more
//! room than their deltas do, and any of them is written out in one pass, however deep its chain.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::pack::{SLACK, take_byte, take_size};

/// Git makes no deltas on objects over 512 MiB.
const MOST_BYTES: u64 = 1 << 30;
/// Below this average length, pieces cost more than the bytes they stand for.
const SHORTEST_USEFUL_PIECE: usize = 48;
const SHORT_PIECE: usize = 128;

#[derive(Clone, Copy)]
struct Piece {
    /// Where its bytes start in [`Ropes::bytes`].
    source: u32,
    /// Where it ends in its object.
    end: u32,
}

/// A range of [`Ropes::pieces`].
#[derive(Clone)]
pub struct Rope(Range<usize>);

#[derive(Default)]
pub struct Ropes {
    /// Inflated bases and deltas, end to end, up to `used`. What lies beyond is kept to be written over.
    bytes: Vec<u8>,
    used: usize,
    pieces: Vec<Piece>,
}

impl Ropes {
    pub fn memory(&self) -> usize {
        self.used + size_of_val(self.pieces.as_slice())
    }

    /// Forgets every rope, and gives back the memory beyond `keep`.
    pub fn clear(&mut self, keep: usize) {
        self.used = 0;
        self.bytes.truncate(keep);
        self.bytes.shrink_to(2 * keep);
        self.pieces.clear();
        self.pieces.shrink_to(keep / size_of::<Piece>());
    }

    /// Room for `size` more bytes, and where that is. The room has [`SLACK`] more, which are not kept.
    pub fn claim(&mut self, size: u64) -> Result<(Range<usize>, &mut [u8])> {
        ensure!(size.saturating_add(self.used as u64) < MOST_BYTES, "with its deltas it is over 1 GiB");
        let room = self.used..self.used + size as usize;
        self.used = room.end;
        if let Some(more) = (room.end + SLACK).checked_sub(self.bytes.len()) {
            if room.end + SLACK > self.bytes.capacity() {
                // Doubling would set aside hundreds of megabytes for a large file's next small delta.
                self.bytes.reserve_exact(more + room.end.min(4 << 20));
            }
            self.bytes.resize(room.end + SLACK, 0);
        }
        Ok((room.clone(), &mut self.bytes[room.start..room.end + SLACK]))
    }

    pub fn len(&self, rope: &Rope) -> usize {
        self.pieces[rope.0.clone()].last().map_or(0, |piece| piece.end as usize)
    }

    /// The object whose content is `bytes[content]`.
    pub fn whole(&mut self, content: Range<usize>) -> Rope {
        self.pieces.push(Piece { source: content.start as u32, end: content.len() as u32 });
        Rope(self.pieces.len() - 1..self.pieces.len())
    }

    /// The size of what the delta at `bytes[delta]` makes.
    pub fn result_size(&self, delta: Range<usize>) -> Result<u64> {
        let mut delta = &self.bytes[delta];
        take_size(&mut delta).and_then(|_| take_size(&mut delta))
    }

    /// The object that the delta at `bytes[delta]` makes of `base`.
    pub fn apply(&mut self, base: &Rope, delta: Range<usize>) -> Result<Rope> {
        let (first, base_size) = (self.pieces.len(), self.len(base) as u64);
        let mut rest = &self.bytes[delta.clone()];
        ensure!(take_size(&mut rest)? == base_size, "a delta does not fit its base");
        let size = u64::from(u32::try_from(take_size(&mut rest)?)?);
        // An insertion holds 127 bytes at most. Moved up against the one before, a run of them is one piece.
        let (mut next, mut inserted_end, mut written) = (delta.end - rest.len(), delta.start, 0);
        let (mut after_insertion, mut cursor) = (false, 0);
        while next < delta.end {
            let (command, mut rest) = (self.bytes[next], &self.bytes[next + 1..delta.end]);
            if command & 0x80 == 0 {
                let text = next + 1..next + 1 + usize::from(command);
                written += u64::from(command);
                ensure!(command != 0 && text.end <= delta.end && written <= size, "a delta is damaged");
                match self.pieces.last_mut() {
                    Some(piece) if after_insertion => piece.end = written as u32,
                    _ => self.pieces.push(Piece { source: inserted_end as u32, end: written as u32 }),
                }
                next = text.end;
                self.bytes.copy_within(text, inserted_end);
                inserted_end += usize::from(command);
            } else {
                let (offset, length) = take_copy(command, &mut rest)?;
                ensure!(offset + length <= base_size && written + length <= size, "a delta is damaged");
                next = delta.end - rest.len();
                let span = offset as u32..(offset + length) as u32;
                cursor = copy(&mut self.pieces, base, span, written as u32, cursor);
                written += length;
            }
            after_insertion = command & 0x80 == 0;
        }
        ensure!(written == size, "a delta is cut short");
        let rope = Rope(first..self.pieces.len());
        if rope.0.len() * SHORTEST_USEFUL_PIECE <= size as usize {
            return Ok(rope);
        }
        let (room, _) = self.claim(size)?;
        let mut end = room.start;
        for span in spans(&self.pieces[first..]) {
            self.bytes.copy_within(span.clone(), end);
            end += span.len();
        }
        self.pieces.truncate(first);
        Ok(self.whole(room))
    }

    pub fn write(&self, rope: &Rope, out: &mut Vec<u8>) {
        out.reserve(self.len(rope) + SHORT_PIECE);
        for span in spans(&self.pieces[rope.0.clone()]) {
            // A copy of a fixed length takes no call and no guess at the length; the excess is dropped.
            match self.bytes[span.start..].first_chunk::<SHORT_PIECE>() {
                Some(padded) if span.len() <= SHORT_PIECE => {
                    let end = out.len() + span.len();
                    out.extend_from_slice(padded);
                    out.truncate(end);
                }
                _ => out.extend_from_slice(&self.bytes[span]),
            }
        }
    }
}

fn spans(pieces: &[Piece]) -> impl Iterator<Item = Range<usize>> {
    pieces.iter().scan(0, |start, piece| {
        let length = piece.end - std::mem::replace(start, piece.end);
        Some(piece.source as usize..(piece.source + length) as usize)
    })
}

/// Appends the pieces that make up `span` of `base`, moved to start at `to`.
/// Returns the last one's number: as `guess`, it mostly saves the next copy its search.
fn copy(pieces: &mut Vec<Piece>, base: &Rope, span: Range<u32>, to: u32, guess: usize) -> usize {
    let from = &pieces[base.0.clone()];
    let start_of = |piece: usize| piece.checked_sub(1).map_or(0, |before| from[before].end);
    let first = if start_of(guess) <= span.start {
        guess + ending_before(&from[guess..], span.start + 1)
    } else {
        from[..guess].partition_point(|piece| piece.end <= span.start)
    };
    let (last, skipped) = (first + ending_before(&from[first..], span.end), span.start - start_of(first));
    let known = pieces.len();
    pieces.extend_from_within(base.0.start + first..=base.0.start + last);
    let copied = &mut pieces[known..];
    copied.iter_mut().for_each(|piece| piece.end = piece.end.min(span.end) - span.start + to);
    copied[0].source += skipped;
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

/// A copy command's offset and length: its low seven bits say which of their bytes follow.
fn take_copy(command: u8, bytes: &mut &[u8]) -> Result<(u64, u64)> {
    let mut fields = 0;
    let mut present = command & 0x7f;
    while present != 0 {
        fields |= u64::from(take_byte(bytes)?) << (8 * present.trailing_zeros());
        present &= present - 1;
    }
    Ok((fields & 0xffff_ffff, if fields >> 32 == 0 { 0x1_0000 } else { fields >> 32 }))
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

    fn put(ropes: &mut Ropes, bytes: &[u8]) -> Range<usize> {
        let (place, room) = ropes.claim(bytes.len() as u64).unwrap();
        room[..bytes.len()].copy_from_slice(bytes);
        place
    }

    /// A random delta on `base`, and what it makes.
    fn edit(rng: &mut fastrand::Rng, base: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let (mut commands, mut result) = (Vec::new(), Vec::new());
        for _ in 0..rng.usize(0..8) {
            if base.is_empty() || rng.u8(..3) == 0 {
                let text: Vec<u8> = (0..rng.u8(1..128)).map(|_| rng.u8(..)).collect();
                commands.push(text.len() as u8);
                commands.extend(&text);
                result.extend(text);
            } else {
                let start = rng.usize(..base.len());
                let length = rng.usize(1..=(base.len() - start).min(2000));
                commands.push(0xff);
                commands.extend((start as u32).to_le_bytes().iter().chain(&length.to_le_bytes()[..3]));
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
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut ropes = Ropes::default();
            let first: Vec<u8> = (0..5000).map(|_| rng.u8(..)).collect();
            let content = put(&mut ropes, &first);
            let mut versions = vec![(first, ropes.whole(content))];
            for _ in 0..30 {
                let (plain, base) = versions[rng.usize(..versions.len())].clone();
                let (delta, expected) = edit(&mut rng, &plain);
                let (span, damaged) = (put(&mut ropes, &delta), put(&mut ropes, &delta));
                let rope = ropes.apply(&base, span).unwrap();
                ropes.bytes[rng.usize(damaged.clone())] = rng.u8(..);
                if let Ok(wrong) = ropes.apply(&base, damaged) {
                    ropes.write(&wrong, &mut Vec::new());
                }
                let mut written = Vec::new();
                ropes.write(&rope, &mut written);
                assert_eq!(written, expected, "seed {seed}");
                versions.push((expected, rope));
            }
        }
    }
}
