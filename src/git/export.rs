//! Checking a tree out somewhere else as a repository of its own, without touching the user's files or index.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;

use super::{Oid, Repo, Snapshot, WorkTree, program};
use crate::{files, text};

/// Settings that would leave files out, tie the private index to the user's working tree, or run the user's hooks.
const PLAIN: [&str; 8] = [
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.untrackedCache=false",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
];

pub struct Export {
    /// A stored tree, for the files and the index.
    pub tree: Oid,
    /// The commit for HEAD; `None` before the first one.
    pub head: Option<Oid>,
    /// The branch that HEAD names; `None` detaches it.
    pub branch: Option<String>,
    pub folder: PathBuf,
    /// A file outside `folder` that keeps track, so that only differences are written.
    pub index: PathBuf,
    pub leftovers: Leftovers,
}

/// What becomes of the ignored files that earlier commands left in the folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    Keep,
    Remove,
}

impl Repo {
    /// Makes a folder hold a tree, and at most ignored files besides. The caller has the folder to itself.
    pub fn export(&self, export: &Export) -> Result<WorkTree<'_>> {
        let checkout = WorkTree {
            repo: self,
            folder: export.folder.clone(),
            index: export.index.clone(),
            settings: &PLAIN,
        };
        fs::create_dir_all(&export.folder)?;
        // Any lock was left by a run that was killed.
        files::remove(&export.index.with_extension("lock"))?;
        files::remove(&export.folder.join(".git"))?;
        program::output(checkout.git().args(["read-tree", "--reset", "-u", &export.tree.to_string()]))?;
        let clean = if export.leftovers == Leftovers::Keep { "-ffdq" } else { "-ffdqx" };
        program::output(checkout.git().args(["clean", clean]))?;
        self.write_git_dir(export)?;
        self.export_submodules(export)?;
        Ok(checkout)
    }

    /// A repository that reads this one's objects and has copies of its refs, so that no write reaches the user's.
    fn write_git_dir(&self, export: &Export) -> Result<()> {
        let git_dir = export.folder.join(".git");
        let write = |name: &str, content: &[u8]| files::write_quickly(&git_dir.join(name), content);
        write("config", self.settings_for_export().as_bytes())?;
        write("objects/info/alternates", self.common_dir().join("objects").as_os_str().as_encoded_bytes())?;
        let listing =
            ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"];
        write("packed-refs", &program::output(self.git().env("GIT_DIR", self.git_dir()).args(listing))?)?;
        fs::create_dir_all(git_dir.join("refs"))?;
        let branch = format!("refs/heads/{}", export.branch.as_deref().unwrap_or("main"));
        let head = match export.head {
            Some(commit) if export.branch.is_none() => commit.to_string(),
            commit => {
                commit.map(|commit| write(&branch, format!("{commit}\n").as_bytes())).transpose()?;
                format!("ref: {branch}")
            }
        };
        write("HEAD", format!("{head}\n").as_bytes())?;
        for name in ["shallow", "info/exclude", "info/attributes"] {
            files::read(&self.common_dir().join(name))?.map(|content| write(name, &content)).transpose()?;
        }
        fs::copy(&export.index, git_dir.join("index"))?;
        Ok(())
    }

    /// The user's settings, with those overruled that would lead back to their files.
    fn settings_for_export(&self) -> String {
        let users =
            self.common_dir().join("config").to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        let mut config = format!("[include]\npath = \"{users}\"\n");
        let format: &[&str] = match self.inner.object_format() {
            git2::ObjectFormat::Sha1 => &["core.repositoryFormatVersion=0"],
            _ => &["core.repositoryFormatVersion=1", "extensions.objectFormat=sha256"],
        };
        let own = ["core.bare=false", "core.worktree=..", "gc.auto=0", "maintenance.auto=false"];
        for (section, line) in
            PLAIN.iter().chain(&own).chain(format).filter_map(|setting| setting.split_once('.'))
        {
            config += &format!("[{section}]\n{line}\n");
        }
        config
    }

    /// A submodule that the user's clone has not fetched stays empty, as it is there.
    fn export_submodules(&self, export: &Export) -> Result<()> {
        let files = Snapshot::of_tree(export.tree);
        let (Some(workdir), Some(_)) = (self.workdir(), self.entry(&files, ".gitmodules")?) else {
            return Ok(());
        };
        for (path, entry) in self.files(&files, "")?.into_iter().filter(|(_, entry)| !entry.is_blob()) {
            let folder = export.folder.join(path.to_path_lossy());
            let fetched = Self::open_submodule(&workdir.join(path.to_path_lossy()))
                .and_then(|submodule| Some((submodule.commit(entry.id).ok()?, submodule)));
            let Some((commit, submodule)) = fetched else {
                files::remove(&folder)?;
                fs::create_dir_all(&folder)?;
                continue;
            };
            let index = format!("index-{:.16}", text::sha256(folder.as_os_str().as_encoded_bytes()));
            submodule.export(&Export {
                tree: commit.tree,
                head: Some(commit.id),
                branch: None,
                folder,
                index: export.index.with_file_name(index),
                leftovers: export.leftovers,
            })?;
        }
        Ok(())
    }

    fn open_submodule(folder: &Path) -> Option<Self> {
        Some(Self::of(git2::Repository::open(folder).ok()?))
    }
}
