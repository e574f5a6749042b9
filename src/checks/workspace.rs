//! Where checks run: choosing the place, making it hold the judged content, and seeing what they did to it.

use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use super::cache::Slot;
use super::process::Launch;
use super::{dependencies, excerpt, temporary_index};
use crate::gates::command::Edits;
use crate::git::{Export, Interest, Leftovers, Oid, Repo, Snapshot, WorkTree};
use crate::policy::Paths;
use crate::text;

/// What is judged.
pub(super) struct JudgedContent<'a> {
    pub repo: &'a Repo,
    pub files: &'a Snapshot,
    /// The id of `files`, which may not be stored yet.
    pub tree: Oid,
    pub head: Option<Oid>,
    pub branch: Option<&'a str>,
    /// Whether `files` came from the index, and not from a commit.
    pub is_staged: bool,
}

/// Why checks cannot run in the working tree.
#[derive(Debug, Clone)]
pub(super) struct Mismatch {
    /// Follows the word "because".
    pub reason: String,
    /// Changes when the files that differ do.
    pub digest: String,
}

impl Mismatch {
    pub fn find(content: &JudgedContent<'_>) -> Result<Option<Self>> {
        let Some(tree) = content.repo.work_tree().filter(WorkTree::is_discoverable) else {
            let reason = "there is no working tree in which tools would find this repository";
            return Ok(Some(Self { reason: reason.to_owned(), digest: String::new() }));
        };
        let mut found = tree.differences(Interest::AllFiles)?;
        if !content.is_staged {
            found.modified.extend(tree.staged_against(content.tree)?);
        }
        found.modified.sort();
        found.modified.dedup();
        found.untracked.sort();
        let judged = if content.is_staged { "what is staged" } else { "the judged commit" };
        let reason = if !found.modified.is_empty() {
            format!("the working tree differs from {judged} in {}", text::list(&found.modified))
        } else if !found.untracked.is_empty() {
            format!("the working tree has untracked files: {}", text::list(&found.untracked))
        } else {
            return Ok(None);
        };
        let stamps = stamped(&tree, [found.modified, found.untracked].concat());
        Ok(Some(Self { reason, digest: text::sha256(format!("{stamps:?}")) }))
    }
}

type Stamp = Option<(u64, SystemTime)>;

fn stamp(file: &Path) -> Stamp {
    let found = file.symlink_metadata().ok()?;
    Some((found.len(), found.modified().ok()?))
}

/// In path order.
fn stamped(tree: &WorkTree<'_>, mut paths: Vec<BString>) -> Vec<(BString, Stamp)> {
    paths.sort();
    let stamps: Vec<Stamp> =
        paths.iter().map(|path| stamp(&tree.folder.join(path.to_path_lossy()))).collect();
    paths.into_iter().zip(stamps).collect()
}

pub(super) struct Workspace<'a> {
    content: &'a JudgedContent<'a>,
    dependencies: &'a Paths,
    leftovers: Leftovers,
    mismatch: Option<Mismatch>,
    checkout: Option<PrivateCheckout<'a>>,
    /// Of the user's index, when it was last known to hold the judged content.
    index: Stamp,
}

struct PrivateCheckout<'a> {
    tree: WorkTree<'a>,
    launch: Launch,
    /// What git calls modified in any fresh checkout, as it does where a file was stored against its attributes.
    never_clean: Vec<(BString, Stamp)>,
    _slot: Slot,
}

impl<'a> Workspace<'a> {
    pub fn new(
        content: &'a JudgedContent<'a>,
        dependencies: &'a Paths,
        leftovers: Leftovers,
        mismatch: Option<Mismatch>,
    ) -> Self {
        let index = content.repo.work_tree().and_then(|tree| stamp(&tree.index));
        Self { content, dependencies, leftovers, mismatch, checkout: None, index }
    }

    /// `None` while checks run in the working tree.
    pub fn mismatch(&self) -> Option<&Mismatch> {
        self.mismatch.as_ref()
    }

    /// Makes the place ready for the next checks. What one installs or builds is there for the next, as by hand.
    pub fn prepare(&mut self) -> Result<Launch> {
        let repo = self.content.repo;
        if let (None, Some(tree)) = (&self.mismatch, repo.work_tree()) {
            let variables = Vec::from_iter(temporary_index::expose(repo, &tree)?);
            return Ok(Launch { folder: tree.folder, variables });
        }
        let checkout = self.checkout.take().map_or_else(|| self.check_out(), Ok)?;
        Ok(self.checkout.insert(checkout).launch.clone())
    }

    fn check_out(&self) -> Result<PrivateCheckout<'a>> {
        let JudgedContent { repo, files, head, branch, .. } = *self.content;
        let slot = Slot::reserve(repo, "checks")?;
        let export = Export {
            tree: repo.store_tree(files)?,
            head,
            branch: branch.map(str::to_owned),
            folder: slot.folder.join("checkout"),
            index: slot.folder.join("index"),
            leftovers: self.leftovers,
        };
        let unusable =
            || format!("cannot make a checkout in {}; it is safe to delete", slot.folder.display());
        let tree = repo.export(&export).with_context(unusable)?;
        let variables = dependencies::provide(self.content, self.dependencies, &tree.folder, &slot.folder)
            .with_context(unusable)?;
        let never_clean = stamped(&tree, tree.differences(Interest::TrackedFiles)?.modified);
        Ok(PrivateCheckout {
            never_clean,
            launch: Launch { folder: export.folder, variables },
            tree,
            _slot: slot,
        })
    }

    /// What the checks just run did to tracked files. If they did anything, later checks get a fresh checkout.
    pub fn edits(&mut self) -> Result<Option<Edits>> {
        let JudgedContent { repo, files, .. } = *self.content;
        let own = repo.work_tree();
        let tree = self.checkout.as_ref().map(|checkout| &checkout.tree).or(own.as_ref());
        let tree = tree.context("checks ran in no working tree")?;
        let mut paths = tree.differences(Interest::TrackedFiles)?.modified;
        if let Some(PrivateCheckout { never_clean, .. }) = &self.checkout {
            let edited =
                stamped(tree, paths).into_iter().filter(|file| never_clean.binary_search(file).is_err());
            paths = edited.map(|(path, _)| path).collect();
        }
        let mut restaged = Vec::new();
        if self.checkout.is_none() && stamp(&tree.index) != self.index {
            restaged = tree.staged_against(repo.store_tree(files)?)?;
            self.index = stamp(&tree.index);
        }
        paths.extend(restaged.iter().cloned());
        if paths.is_empty() {
            return Ok(None);
        }
        paths.sort();
        paths.dedup();
        let before = repo.store_tree(files)?;
        let edits = Edits {
            patch: excerpt::of_patch(&tree.patch_from(before)?),
            paths,
            before,
            are_staged: !restaged.is_empty(),
        };
        self.checkout = None;
        self.mismatch.get_or_insert_with(|| Mismatch {
            reason: "an earlier check changed the working tree".to_owned(),
            digest: text::sha256(&edits.patch),
        });
        Ok(Some(edits))
    }
}
