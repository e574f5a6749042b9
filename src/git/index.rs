//! The index and merges. Git lists an unusual index, since libgit2 cannot load a split or sparse one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::snapshot::Overlay;
use super::{Entry, Oid, Repo, Snapshot, index_diff, program};

const LIST_STAGED: [&str; 7] = [
    "diff-index",
    "--cached",
    "--raw",
    "-z",
    "--no-renames",
    "--ita-invisible-in-index",
    "--ignore-submodules=none",
];

impl Repo {
    /// What `git commit` would record now.
    pub fn staged(&self) -> Result<Snapshot> {
        let root = self.snapshot(self.head()?)?.root;
        let read = self.index_path().and_then(|index| index_diff::against(self, &index, root));
        Ok(Snapshot { root, overlay: read.map_or_else(|| self.staged_by_git(root), Ok)? })
    }

    /// `None` if git may take a relative name to start from another folder than we would.
    fn index_path(&self) -> Option<PathBuf> {
        let is_relative =
            std::env::var_os("GIT_INDEX_FILE").is_some_and(|name| Path::new(&name).is_relative());
        let tree = self.work_tree()?;
        (!is_relative || std::env::current_dir().ok()? == tree.folder).then_some(tree.index)
    }

    pub(super) fn staged_by_git(&self, tree: Option<Oid>) -> Result<Overlay> {
        let tree = tree.map_or_else(|| self.empty_tree(), Ok)?;
        let mut command = self.git();
        // Most of git's time on a large index goes to page faults, which glibc's huge pages spare it.
        if std::env::var_os("GLIBC_TUNABLES").is_none() {
            command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        }
        let listing = program::output(command.args(LIST_STAGED).args([&tree.to_string(), "--"]))?;
        let mut overlay = Overlay::new();
        let mut fields = listing.split_str("\0");
        while let (Some(record), Some(path)) = (fields.next(), fields.next()) {
            let entry = match record.split_str(" ").collect::<Vec<_>>()[..] {
                [.., b"U"] => {
                    bail!("{} has unresolved conflicts; resolve them and `git add` it", path.as_bstr())
                }
                [.., b"D"] => None,
                [_, mode, _, id, _] => {
                    Some(Entry { id: self.parse_id(id)?, mode: u32::from_str_radix(mode.to_str()?, 8)? })
                }
                _ => bail!("git listed the index in an unknown form"),
            };
            overlay.insert(path.into(), entry);
        }
        Ok(overlay)
    }

    /// The other parents of the merge being concluded.
    pub fn merge_heads(&self) -> Result<Vec<Oid>> {
        let listed = crate::files::read(&self.git_dir().join("MERGE_HEAD"))?.unwrap_or_default();
        listed.lines().map(|line| self.parse_id(line)).collect()
    }

    /// What git makes of merging two commits, conflict markers included; `None` if it cannot say.
    pub fn automatic_merge(&self, ours: Oid, theirs: Oid) -> Option<Snapshot> {
        // Git sets no limit on the paths that a tree stands for, and a diff does.
        let fork = self.snapshot(self.merge_base(ours, &[theirs]).ok()?).ok()?;
        for side in [ours, theirs] {
            self.diff(&fork, &self.snapshot(side).ok()?).ok()?;
        }
        let mut command = self.git();
        command.args(["merge-tree", "--write-tree", "--no-messages", "--allow-unrelated-histories"]);
        let output = command.args([ours.to_string(), theirs.to_string()]).output().ok()?;
        Some(Snapshot::of_tree(self.parse_id(output.stdout.lines().next()?).ok()?))
    }

    /// Makes the index agree with the disk about `files`, even where they are ignored or outside a sparse checkout.
    pub fn stage_as_on_disk(&self, files: &[PathBuf]) -> Result<()> {
        for batch in files.chunks(200) {
            program::output(self.git().args(["update-index", "--add", "--remove", "--"]).args(batch))?;
        }
        Ok(())
    }

    /// The bytes that git would store for `file` if it were at `path`: after line-ending and clean filters.
    pub fn as_stored(&self, file: &Path, path: &Path) -> Result<Vec<u8>> {
        let id =
            program::output(self.git().args(["hash-object", "-w", "--path"]).arg(path).arg("--").arg(file))?;
        self.blob(self.parse_id(id.trim_ascii())?)
    }
}
