//! Finds the parts of a file that an earlier version does not hold, at about the speed of a comparison.
//!
//! This is no minimal diff: any true pairing of equal stretches will do, since what lies between
//! them is scanned.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::bytes::{cut_after, cut_before, line_end, line_start};
use super::decode::has_run;
use super::generic::call;
use super::vectors::{common_prefix, common_suffix, find};

/// The length of the piece that is looked for to get back in step.
const PROBE: usize = 32;
const NEAR: usize = 1024;
/// What is read around an edit in a long line: more than any detector or decoder reaches.
const MARGIN: usize = 4096;

/// The changed parts of `new`, each with all the lines that a detector could read along with it:
/// `reach` on each side, and the rest of any wrapped block. A long line is cut short if `may_cut` says so.
pub fn regions(new: &[u8], old: &[u8], reach: usize, may_cut: impl FnOnce() -> bool) -> Vec<Range<usize>> {
    let may_cut = std::cell::LazyCell::new(may_cut);
    let mut regions: Vec<Range<usize>> = Vec::new();
    let mut settled = 0;
    for gap in dispatch!(Level::new(), simd => gaps(simd, new, old)) {
        let floor = regions.last().map_or(0, |last| last.end);
        // Many edits on one long line need only one look for its ends.
        if gap.end < settled {
            continue;
        }
        let (above, at) = (&new[floor..], gap.start.saturating_sub(floor));
        let start = floor
            + cut_before(above, at, MARGIN)
                .filter(|_| *may_cut)
                .unwrap_or_else(|| context_above(above, at, reach));
        // The extra length covers the next few edits as well.
        let end = if let Some(cut) = cut_after(new, gap.end, MARGIN + NEAR).filter(|_| *may_cut) {
            settled = cut - MARGIN;
            cut
        } else {
            settled = line_end(new, gap.end);
            context_below(new, settled, floor, reach)
        };
        match regions.last_mut() {
            Some(last) if start <= last.end => last.end = end.max(last.end),
            _ => regions.push(start..end),
        }
    }
    regions
}

fn context_above(text: &[u8], at: usize, reach: usize) -> usize {
    let (mut start, mut lines, mut in_block) = (line_start(text, at), 0, false);
    while start > 0 && (lines < reach || in_block) {
        let above = line_start(text, start - 1);
        lines += 1;
        in_block = lines >= reach && goes_on(&text[above..start], lines);
        start = above;
    }
    start
}

/// `floor` is where the previous region ends; no block crosses it.
fn context_below(text: &[u8], line_ends: usize, floor: usize, reach: usize) -> usize {
    let (mut end, mut lines, mut in_block) = (line_ends, 0, false);
    while end < text.len() && (lines < reach || in_block) {
        let below = line_end(text, end + 1);
        lines += 1;
        if lines >= reach && below < floor {
            return floor;
        }
        in_block = lines >= reach && goes_on(&text[end..below], lines);
        end = below;
    }
    (end + 1).min(text.len())
}

/// Whether a detector can read past `line`, which is `distance` lines from the edit.
fn goes_on(line: &[u8], distance: usize) -> bool {
    distance < call::MORE_LINES && call::is_continued(line) || has_run(line)
}

/// What lies between the equal stretches; empty where text was only removed.
#[inline(always)]
fn gaps(simd: impl Simd, new: &[u8], old: &[u8]) -> Vec<Range<usize>> {
    let tail = common_suffix(simd, new, old);
    let (new, old) = (&new[..new.len() - tail], &old[..old.len() - tail]);
    let (mut gaps, mut at, mut old_at) = (Vec::new(), 0, 0);
    loop {
        let equal = common_prefix(simd, &new[at..], &old[old_at..]);
        (at, old_at) = (at + equal, old_at + equal);
        let Some((next, old_next)) = back_in_step(simd, new, old, at, old_at) else {
            gaps.push(at..new.len());
            return gaps;
        };
        gaps.push(at..next - common_suffix(simd, &new[at..next], &old[..old_next]));
        (at, old_at) = (next, old_next);
    }
}

/// Looks ever further ahead in `new` for a piece that `old` has ever further around `old_at`.
#[inline(always)]
fn back_in_step(simd: impl Simd, new: &[u8], old: &[u8], at: usize, old_at: usize) -> Option<(usize, usize)> {
    let mut skipped = 16;
    loop {
        let probe: &[u8; PROBE] = new.get(at + skipped..)?.first_chunk()?;
        let radius = NEAR + 4 * skipped;
        let (low, high) = (old_at.saturating_sub(radius / 2), (old_at + radius).min(old.len()));
        for (start, end) in [(old_at, high), (low, old_at)] {
            if let Some(found) = find(simd, probe, &old[start..end]) {
                return Some((at + skipped, start + found));
            }
        }
        skipped = 2 * skipped + PROBE;
    }
}
