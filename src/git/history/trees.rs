//! Comparing raw trees: each entry is a mode, a space, a name, a zero byte and an id.

use std::cmp::Ordering;

use anyhow::{Context, Result};

use super::{Oid, Shape};
use crate::git::expansion::Listing;

pub struct TreeEntry<'a> {
    pub name: &'a [u8],
    pub shape: Shape,
    id: &'a [u8],
}

impl TreeEntry<'_> {
    pub fn id(&self) -> Result<Oid> {
        Ok(Oid::from_bytes(self.id)?)
    }

    /// Git sorts a folder as if its name ended in a slash.
    fn order(&self, other: &TreeEntry) -> Ordering {
        let slash = |entry: &TreeEntry| (entry.shape == Shape::Folder).then_some(&b'/');
        self.name.iter().chain(slash(self)).cmp(other.name.iter().chain(slash(other)))
    }
}

/// Calls `added` for each entry of `tree` that no parent has, with the parents' ids under the same name.
/// Entries out of order can only make more of them count as added. Returns whether a parent's entry may be gone.
pub fn compare<'a>(
    mut tree: &'a [u8],
    parents: &mut [&[u8]],
    id_length: usize,
    mut added: impl FnMut(TreeEntry<'a>, Vec<Oid>) -> Result<()>,
) -> Result<bool> {
    // An edited entry keeps its length, so what is not new is as long as the parent unless something is gone.
    let (mut old_length, is_merge) = (tree.len(), parents.len() > 1);
    let parent_length = parents.first().map_or(0, |parent| parent.len());
    loop {
        if let [parent] = parents {
            let same = shared_entries(tree, parent, id_length);
            (tree, *parent) = (&tree[same..], &parent[same..]);
        }
        if tree.is_empty() {
            return Ok(is_merge || old_length != parent_length);
        }
        let (raw, rest) = split(tree, id_length)?;
        tree = rest;
        let (mut earlier, mut inherited) = (Vec::new(), false);
        for parent in parents.iter_mut() {
            if let Some(rest) = parent.strip_prefix(raw) {
                (*parent, inherited) = (rest, true);
            } else if let Some(old) = advance_to(parent, &parse(raw, id_length)?)? {
                inherited |= raw.ends_with(old.id);
                earlier.push(old.id()?);
            }
        }
        if !inherited {
            earlier.dedup();
            old_length -= if earlier.is_empty() { raw.len() } else { 0 };
            added(parse(raw, id_length)?, earlier)?;
        }
    }
}

/// As far as the tree can be read.
pub fn listing(mut tree: &[u8], id_length: usize) -> Listing {
    let mut listing = Listing::default();
    while let Ok((raw, rest)) = split(tree, id_length)
        && let Ok(entry) = parse(raw, id_length)
    {
        tree = rest;
        listing.entries += 1;
        listing.folders.extend(entry.id().ok().filter(|_| entry.shape == Shape::Folder));
    }
    listing
}

/// How many bytes of whole entries both trees start with.
fn shared_entries(tree: &[u8], parent: &[u8], id_length: usize) -> usize {
    if tree == parent {
        return tree.len();
    }
    let blocks = tree.as_chunks::<32>().0.iter().zip(parent.as_chunks::<32>().0);
    let equal = &tree[..32 * blocks.take_while(|(new, old)| new == old).count()];
    let mut rest = equal;
    while let Some(after) = entry_length(rest, id_length).and_then(|length| rest.get(length..)) {
        rest = after;
    }
    equal.len() - rest.len()
}

/// Passes over the entries before `wanted`, and takes one of its name and shape if that comes next.
fn advance_to<'a>(tree: &mut &'a [u8], wanted: &TreeEntry) -> Result<Option<TreeEntry<'a>>> {
    while !tree.is_empty() {
        let (raw, rest) = split(tree, wanted.id.len())?;
        let entry = parse(raw, wanted.id.len())?;
        let order = entry.order(wanted);
        if order.is_gt() {
            break;
        }
        *tree = rest;
        if order.is_eq() {
            return Ok((entry.shape == wanted.shape).then_some(entry));
        }
    }
    Ok(None)
}

/// Names are so short that calling `memchr` would cost several times as much as this search for the zero byte.
fn entry_length(tree: &[u8], id_length: usize) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let name_end = tree.as_chunks().0.iter().enumerate().find_map(|(index, word)| {
        let word = u64::from_le_bytes(*word);
        let zeros = word.wrapping_sub(ONES) & !word & ONES << 7;
        (zeros != 0).then(|| 8 * index + zeros.trailing_zeros() as usize / 8)
    });
    // An id follows the name, so a zero in the last few bytes ends no whole entry.
    Some(name_end? + 1 + id_length)
}

fn split(tree: &[u8], id_length: usize) -> Result<(&[u8], &[u8])> {
    entry_length(tree, id_length)
        .and_then(|length| tree.split_at_checked(length))
        .context("an entry is cut short")
}

fn parse(raw: &[u8], id_length: usize) -> Result<TreeEntry<'_>> {
    let (text, id) = (&raw[..raw.len() - id_length - 1], &raw[raw.len() - id_length..]);
    let space = text.iter().position(|byte| *byte == b' ').context("an entry has no mode")?;
    let mode = text[..space].iter().fold(0_u32, |mode, digit| mode << 3 | u32::from(digit & 7));
    let shape = match mode & 0o170_000 {
        0o040_000 => Shape::Folder,
        0o160_000 => Shape::Submodule,
        _ => Shape::File,
    };
    Ok(TreeEntry { name: &text[space + 1..], shape, id })
}
