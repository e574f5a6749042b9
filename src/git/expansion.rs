//! Refuses a tree that stands for far more paths than it stores.
//!
//! Nine small trees, each naming the next ten times, make a billion paths. A walk pays nothing for this check
//! until it has grown long; the check then reads each distinct tree once.

use anyhow::{Result, ensure};
use foldhash::HashMap;

use super::{Oid, Repo};

/// How many more paths a tree may have than it stores.
const MOST_REPEATED: u64 = 1_000_000;
/// Git's own default, `core.maxTreeDepth`.
const MOST_DEPTH: usize = 2048;
/// A walk is checked once it has met this many paths.
const LONG_WALK: u32 = 20_000;

/// How far a walk of one tree has gone.
#[derive(Default)]
pub(super) struct Meter(u32);

impl Meter {
    /// Counts `paths` more in `folder`. True once, when the walk has become long.
    pub fn is_due_after(&mut self, folder: &[u8], paths: usize) -> bool {
        let was_short = self.0 < LONG_WALK;
        let cost = paths.saturating_mul(1 + folder.len() / 256);
        self.0 = self.0.saturating_add(cost.try_into().unwrap_or(u32::MAX));
        was_short && self.0 >= LONG_WALK
    }
}

/// What a tree holds directly.
#[derive(Default)]
pub(super) struct Listing {
    pub entries: u64,
    pub folders: Vec<Oid>,
}

#[derive(Clone, Copy, Default)]
struct Size {
    paths: u64,
    depth: usize,
}

/// A tree that `list` cannot read counts as empty; the walk itself reports it.
pub(super) fn check(root: Oid, mut list: impl FnMut(Oid) -> Option<Listing>) -> Result<()> {
    let (mut known, mut stored) = (HashMap::<Oid, Size>::default(), 0);
    let mut enter = |id: Oid| {
        let Listing { entries, folders } = list(id).unwrap_or_default();
        stored += entries;
        (id, folders, Size { paths: entries, depth: 0 })
    };
    let mut open = vec![enter(root)];
    loop {
        let level = open.len();
        let Some((id, folders, size)) = open.last_mut() else { break };
        ensure!(
            level + size.depth <= MOST_DEPTH,
            "tree {root:.7} nests folders past the limit of {MOST_DEPTH}; take the commit that holds it out of the history"
        );
        match folders.last().map(|folder| (*folder, known.get(folder))) {
            Some((_, Some(inner))) => {
                *size = Size {
                    paths: size.paths.saturating_add(inner.paths),
                    depth: size.depth.max(inner.depth + 1),
                };
                folders.pop();
            }
            Some((folder, None)) => open.push(enter(folder)),
            None => {
                known.insert(*id, *size);
                open.pop();
            }
        }
    }
    ensure!(
        known[&root].paths <= stored + MOST_REPEATED,
        "tree {root:.7} names the same folders so often that it is over the limit of 1,000,000 repeated paths; \
         take the commit that holds it out of the history"
    );
    Ok(())
}

impl Repo {
    pub(super) fn check_expansion(&self, tree: Oid) -> Result<()> {
        check(tree, |id| {
            let tree = self.tree(id).ok()?;
            let folders = tree.iter().filter(|entry| entry.kind() == Some(git2::ObjectType::Tree));
            Some(Listing { entries: tree.len() as u64, folders: folders.map(|entry| entry.id()).collect() })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: u32) -> Oid {
        Oid::from_bytes(&number.to_be_bytes().repeat(5)).unwrap()
    }

    /// `levels` trees, each of which names the next `width` times.
    fn nested(levels: u32, width: usize) -> Result<()> {
        check(id(levels), |tree| {
            let level = u32::from_be_bytes(*tree.as_bytes().first_chunk()?);
            let folders = if level > 1 { vec![id(level - 1); width] } else { Vec::new() };
            Some(Listing { entries: width as u64, folders })
        })
    }

    #[test]
    fn only_repetition_and_depth_are_refused() {
        assert!(nested(1, 5_000_000).is_ok());
        assert!(nested(5, 10).is_ok());
        assert!(nested(6, 10).is_err());
        assert!(nested(200, 10).is_err());
        assert!(nested(2048, 1).is_ok());
        assert!(nested(2049, 1).is_err());
    }

    #[test]
    fn a_tree_that_holds_itself_is_refused() {
        assert!(check(id(1), |tree| Some(Listing { entries: 1, folders: vec![tree] })).is_err());
    }
}
