//! Git's delta format, as gitformat-pack(5) gives it.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::pack::take_size;

/// How much [`append`] may write past its end.
pub const SHORT_PIECE: usize = 64;

#[derive(Clone, Copy)]
pub struct Delta<'a> {
    base_size: u64,
    /// Of what it makes.
    pub size: u64,
    pub commands: &'a [u8],
}

pub enum Step<'a> {
    /// The rest of the delta, which starts with what to insert.
    Insert(&'a [u8]),
    /// From this offset of the base.
    Copy(u32),
}

impl<'a> Delta<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Result<Self> {
        Ok(Self { base_size: take_size(&mut bytes)?, size: take_size(&mut bytes)?, commands: bytes })
    }

    /// Calls `take` with each step, which lies within a base of `base_size`, and the part of the result that it makes.
    #[inline(always)]
    pub fn follow(self, base_size: usize, mut take: impl FnMut(Step, Range<u32>)) -> Result<()> {
        ensure!(self.base_size == base_size as u64, "a delta does not fit its base");
        let (size, mut rest, mut made) = (u32::try_from(self.size)?, self.commands, 0);
        while let Some(&command) = rest.split_off_first() {
            let (step, length) = if command & 0x80 == 0 {
                let text = rest;
                ensure!(
                    command != 0 && rest.split_off(..usize::from(command)).is_some(),
                    "a delta is damaged"
                );
                (Step::Insert(text), command.into())
            } else {
                let (offset, length) = take_copy(command, &mut rest)?;
                ensure!(offset + length <= self.base_size, "a delta is damaged");
                (Step::Copy(offset as u32), length as u32)
            };
            ensure!(length <= size - made, "a delta is damaged");
            take(step, made..made + length);
            made += length;
        }
        ensure!(made == size, "a delta is cut short");
        Ok(())
    }
}

/// Appends the first `length` bytes of `source`.
#[inline(always)]
pub fn append(out: &mut Vec<u8>, source: &[u8], length: usize) {
    // A copy of a fixed length takes no call and no guess at the length; the excess is dropped.
    match source.first_chunk::<SHORT_PIECE>() {
        Some(padded) if length <= SHORT_PIECE => {
            let end = out.len() + length;
            out.extend_from_slice(padded);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&source[..length]),
    }
}

/// A copy command's offset and length: its low seven bits say which of their bytes follow.
#[inline(always)]
fn take_copy(command: u8, bytes: &mut &[u8]) -> Result<(u64, u64)> {
    let following = bytes.first_chunk().copied().map_or_else(
        || bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
        u64::from_le_bytes,
    );
    // No branch depends on the bits, which a processor cannot foresee.
    let (mut fields, mut taken) = (0, 0);
    for field in 0..7 {
        let present = u64::from(command >> field & 1);
        fields |= (following >> (8 * taken) & 0xff & present.wrapping_neg()) << (8 * field);
        taken += present;
    }
    let Some(rest) = bytes.get(taken as usize..) else { bail!("a delta is cut short") };
    *bytes = rest;
    Ok((fields & 0xffff_ffff, if fields >> 32 == 0 { 0x1_0000 } else { fields >> 32 }))
}
