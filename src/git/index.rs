//! The index and merges. Git lists what is staged, since libgit2 cannot load split or sparse indexes.

use std::path::{Path, PathBuf};
use std::process::Child;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::{Entry, Oid, Repo, Snapshot, program};

const LIST_STAGED: [&str; 7] = [
    "diff-index",
    "--cached",
    "--raw",
    "-z",
    "--no-renames",
    "--ita-invisible-in-index",
    "--ignore-submodules=none",
];

/// A listing of the staged entries that is under way, so that git reads the index while we start up.
pub struct Staging(std::io::Result<Child>);

impl Staging {
    pub fn start() -> Self {
        let mut command = program::git();
        // Most of git's time on a large index goes to page faults, which glibc's huge pages spare it.
        if std::env::var_os("GLIBC_TUNABLES").is_none() {
            command.env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        }
        Self(command.args(LIST_STAGED).args(["HEAD", "--"]).spawn())
    }

    /// What `git commit` would record now.
    pub fn finish(self, repo: &Repo) -> Result<Snapshot> {
        let mut files = repo.snapshot(repo.head()?)?;
        let against_head = self.0.and_then(Child::wait_with_output).context(program::NOT_RUNNABLE)?;
        let listing = match files.root {
            Some(_) => program::checked(against_head)?,
            None => {
                let empty = Oid::hash_object_ext(git2::ObjectType::Tree, b"", repo.inner.object_format())?;
                program::output(repo.git().args(LIST_STAGED).args([&empty.to_string(), "--"]))?
            }
        };
        let mut fields = listing.split_str("\0");
        while let (Some(record), Some(path)) = (fields.next(), fields.next()) {
            let entry = match record.split_str(" ").collect::<Vec<_>>()[..] {
                [.., b"U"] => {
                    bail!("{} has unresolved conflicts; resolve them and `git add` it", path.as_bstr())
                }
                [.., b"D"] => None,
                [_, mode, _, id, _] => {
                    Some(Entry { id: repo.parse_id(id)?, mode: u32::from_str_radix(mode.to_str()?, 8)? })
                }
                _ => bail!("git listed the index in an unknown form"),
            };
            files.overlay.insert(path.into(), entry);
        }
        Ok(files)
    }
}

impl Repo {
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
