//! The loops that read every byte, 64 at a time, with the widest instructions that the processor has.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

pub const LANES: usize = 64;

/// The first 64 bytes of `text`, with zeros where it is shorter.
#[inline(always)]
pub fn load<S: Simd>(simd: S, text: &[u8]) -> u8x64<S> {
    match text.first_chunk::<LANES>() {
        Some(block) => u8x64::from_slice(simd, block),
        None => u8x64::from_slice(simd, &padded::<LANES>(text)),
    }
}

pub fn padded<const N: usize>(short: &[u8]) -> [u8; N] {
    let mut block = [0; N];
    block[..short.len()].copy_from_slice(short);
    block
}

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// ASCII letters and digits, and some signs.
pub struct Class {
    members: [bool; 256],
    /// By a byte's low half: a bit for each high half that makes it a member. Repeated for each 16 lanes.
    by_low_half: [u8; LANES],
}

impl Class {
    pub const fn alphanumeric_and(signs: &[u8]) -> Self {
        let mut class = Self { members: [false; 256], by_low_half: [0; LANES] };
        let mut index = 0;
        while index < signs.len() {
            class.members[signs[index] as usize] = true;
            index += 1;
        }
        index = 0;
        while index < 8 * LANES {
            let (lane, high) = (index / 8, index % 8);
            let byte = high << 4 | lane & 15;
            class.members[byte] |= (byte as u8).is_ascii_alphanumeric();
            class.by_low_half[lane] |= (class.members[byte] as u8) << high;
            index += 1;
        }
        class
    }

    pub fn has(&self, byte: u8) -> bool {
        self.members[usize::from(byte)]
    }

    /// The first run, from `from` on, of at least `SHORTEST` members, which is at most 64.
    pub fn next_run<const SHORTEST: u32>(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        dispatch!(Level::new(), simd => self.next_run_with::<_, SHORTEST>(simd, text, from))
    }

    #[inline(always)]
    fn next_run_with<S: Simd, const SHORTEST: u32>(
        &self,
        simd: S,
        text: &[u8],
        mut at: usize,
    ) -> Option<Range<usize>> {
        // How many members end the block before.
        let mut carried = 0;
        let start = loop {
            if text.len() + (carried as usize) < at + SHORTEST as usize {
                return None;
            }
            let members = self.members_in(simd, &text[at..]);
            if carried + members.trailing_ones() >= SHORTEST {
                break at - carried as usize;
            }
            let (mut starts, mut length) = (members, 1);
            while length < SHORTEST {
                let step = length.min(SHORTEST - length);
                (starts, length) = (starts & starts >> step, length + step);
            }
            if starts != 0 {
                break at + starts.trailing_zeros() as usize;
            }
            (at, carried) = (at + LANES, members.leading_ones());
        };
        let mut end = start;
        loop {
            let length = self.members_in(simd, &text[end..]).trailing_ones() as usize;
            end += length;
            if length < LANES {
                return Some(start..end);
            }
        }
    }

    /// The first of `signs`, from `from` on, that a member follows.
    pub fn next_after(&self, signs: [u8; 3], text: &[u8], from: usize) -> Option<usize> {
        dispatch!(Level::new(), simd => self.next_after_with(simd, signs, text, from))
    }

    #[inline(always)]
    fn next_after_with(&self, simd: impl Simd, signs: [u8; 3], text: &[u8], mut at: usize) -> Option<usize> {
        while at + 1 < text.len() {
            let bytes = load(simd, &text[at..]);
            let is_sign = bytes.simd_eq(signs[0]) | bytes.simd_eq(signs[1]) | bytes.simd_eq(signs[2]);
            let found = is_sign.to_bitmask() & self.members_in(simd, &text[at + 1..]);
            if found != 0 {
                return Some(at + found.trailing_zeros() as usize);
            }
            at += LANES;
        }
        None
    }

    #[inline(always)]
    fn members_in<S: Simd>(&self, simd: S, text: &[u8]) -> u64 {
        const HIGH_HALF_BITS: [u8; LANES] = {
            let (mut bits, mut high) = ([0; LANES], 0);
            while high < LANES {
                bits[high] = if high % 16 < 8 { 1 << (high % 16) } else { 0 };
                high += 1;
            }
            bits
        };
        let bytes = load(simd, text);
        let allowed = load(simd, &self.by_low_half).swizzle_dyn_within_blocks(bytes & 15);
        let actual = load(simd, &HIGH_HALF_BITS).swizzle_dyn_within_blocks(bytes >> 4);
        (allowed & actual).simd_ne(0).to_bitmask()
    }
}

/// How many bytes both start with.
#[inline(always)]
pub fn common_prefix<S: Simd>(simd: S, a: &[u8], b: &[u8]) -> usize {
    let mut same = 0;
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        let differing = load(simd, a).simd_ne(load(simd, b)).to_bitmask();
        if differing != 0 {
            return same + differing.trailing_zeros() as usize;
        }
        same += LANES;
    }
    same + a[same..].iter().zip(&b[same..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes both end with.
#[inline(always)]
pub fn common_suffix<S: Simd>(simd: S, a: &[u8], b: &[u8]) -> usize {
    let mut same = 0;
    for (a, b) in a.as_rchunks::<LANES>().1.iter().rev().zip(b.as_rchunks::<LANES>().1.iter().rev()) {
        let differing = load(simd, a).simd_ne(load(simd, b)).to_bitmask();
        if differing != 0 {
            return same + differing.leading_zeros() as usize;
        }
        same += LANES;
    }
    let (a, b) = (&a[..a.len() - same], &b[..b.len() - same]);
    same + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

/// Like `memmem`, whose set-up alone costs more than a search of a few thousand bytes.
#[inline(always)]
pub fn find<S: Simd, const N: usize>(simd: S, piece: &[u8; N], text: &[u8]) -> Option<usize> {
    // Indentation is everywhere, so the bytes that are compared first lie within the rest.
    let is_solid = |byte: &u8| !byte.is_ascii_whitespace();
    let first = piece.iter().position(is_solid).unwrap_or(0);
    let last = piece.iter().rposition(is_solid).unwrap_or(0);
    let is_at = |at: &usize| text[*at..].first_chunk() == Some(piece);
    let mut at = 0;
    while let Some(block) = text.get(at..at + LANES + N) {
        let mut possible = u64::MAX;
        for offset in [first, (first + last) / 2, last] {
            possible &= load(simd, &block[offset % N..][..LANES]).simd_eq(piece[offset % N]).to_bitmask();
        }
        if let Some(found) = set_bits(possible).map(|lane| at + lane).find(is_at) {
            return Some(found);
        }
        at += LANES;
    }
    (at..(text.len() + 1).saturating_sub(N)).find(|at| text[at + first] == piece[first] && is_at(at))
}

/// Each set of instructions that this processor has.
#[cfg(test)]
pub fn levels() -> Vec<Level> {
    let mut levels = vec![Level::new(), Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    levels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::bytes;

    #[test]
    fn each_loop_agrees_with_a_plain_one() {
        let (class, mut rng) = (Class::alphanumeric_and(b"_."), fastrand::Rng::with_seed(5));
        for level in levels().into_iter().cycle().take(1500) {
            let rarity = rng.u8(2..60);
            let mut byte = || if rng.u8(..rarity) == 0 { rng.u8(..) } else { b"aZ9_"[rng.usize(..4)] };
            let text: Vec<u8> = std::iter::repeat_with(&mut byte).take(300).collect();
            let text = &text[..rng.usize(10..300)];
            let (at, mut edited) = (rng.usize(..text.len() - 8), text.to_vec());
            edited[at] ^= 1;
            let piece: &[u8; 8] = text[at..].first_chunk().unwrap();
            let plain_run = |shortest| bytes::next_run(text, at, shortest, |byte| class.has(byte));
            let is_sign = |pair: &[u8]| b"Z\x80!".contains(&pair[0]) && class.has(pair[1]);
            let plain_sign = text[at..].windows(2).position(is_sign).map(|found| at + found);
            dispatch!(level, simd => {
                assert_eq!(class.next_run_with::<_, 16>(simd, text, at), plain_run(16));
                assert_eq!(class.next_run_with::<_, 48>(simd, text, at), plain_run(48));
                assert_eq!(class.next_after_with(simd, *b"Z\x80!", text, at), plain_sign);
                assert_eq!(common_prefix(simd, text, &edited), at);
                assert_eq!(common_suffix(simd, text, &edited), text.len() - at - 1);
                assert_eq!(find(simd, piece, &edited), memchr::memmem::find(&edited, piece));
                assert_eq!(find(simd, piece, text), memchr::memmem::find(text, piece));
            });
        }
    }
}
