//! Stops the walk of a commit whose tree stands for too many paths.

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::commits::{self, LARGEST_RECORD};
use super::store::{Found, Kind, Reader, Store};
use super::{Oid, Provenance, trees};
use crate::git::expansion::{self, Meter};

/// One thread's account of each commit's walk.
#[derive(Default)]
pub struct Growth {
    meters: HashMap<Provenance, Meter>,
    refused: HashSet<Provenance>,
    /// Those whose walk has grown long since the last check.
    due: Vec<Provenance>,
}

impl Growth {
    pub fn count(&mut self, origin: Provenance, folder: &[u8], paths: usize) {
        // Most commits touch one path in a folder, which multiplies nothing.
        let may_multiply = paths > 1 || folder.len() > 256;
        if may_multiply && self.meters.entry(origin).or_default().is_due_after(folder, paths) {
            self.due.push(origin);
        }
    }

    pub fn is_refused(&self, origin: Provenance) -> bool {
        self.refused.contains(&origin)
    }

    /// Checks the tree of each walk that has grown long, and gives the reason for each refusal.
    pub fn check(&mut self, store: &Store, reader: &mut Reader) -> Vec<anyhow::Error> {
        let mut reasons = Vec::new();
        for origin in std::mem::take(&mut self.due) {
            if let Provenance::Commit { id, .. } | Provenance::Tag(id) = origin
                && let Err(reason) = check_tree_of(id, store, reader)
            {
                self.refused.insert(origin);
                reasons.push(reason.context(format!("cannot search {id:.7}")));
            }
        }
        reasons
    }
}

fn check_tree_of(mut id: Oid, store: &Store, reader: &mut Reader) -> Result<()> {
    let mut raw = Vec::new();
    while let Found::Object(kind @ (Kind::Commit | Kind::Tag)) =
        reader.read(store, id, LARGEST_RECORD, &mut raw)?
    {
        id = commits::parse(id, kind, &raw)?.target;
    }
    expansion::check(id, |tree| match reader.read(store, tree, LARGEST_RECORD, &mut raw).ok()? {
        Found::Object(Kind::Tree) => Some(trees::listing(&raw, tree.as_bytes().len())),
        _ => None,
    })
}
