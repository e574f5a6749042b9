//! Git's delta format, as gitformat-pack(5) gives it.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::pack::take_size;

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
            let (start, room) = (made, u64::from(size - made));
            if command & 0x80 == 0 {
                let length = usize::from(command);
                ensure!(command != 0 && length <= rest.len() && length as u64 <= room, "a delta is damaged");
                made += length as u32;
                take(Step::Insert(rest), start..made);
                rest = &rest[length..];
            } else {
                let (offset, length) = take_copy(command, &mut rest)?;
                ensure!(offset + length <= self.base_size && length <= room, "a delta is damaged");
                made += length as u32;
                take(Step::Copy(offset as u32), start..made);
            }
        }
        ensure!(made == size, "a delta is cut short");
        Ok(())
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
