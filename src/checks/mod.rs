//! Running the `command` gate's jobs in a private checkout, and remembering which passed on which content.

mod process;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::change::Change;
use crate::gates::command::{Ending, Job, Runner};
use crate::git::{Oid, Repo, Snapshot};
use crate::{files, text};

pub struct Shell<'a> {
    repo: &'a Repo,
    refusal: Option<&'static str>,
    /// CI exists to run the checks again, so only a developer's clone trusts an earlier pass or build.
    remembers: bool,
}

impl<'a> Shell<'a> {
    pub fn for_change(change: &Change<'a>) -> Self {
        let refusal = change.subject.is_on_server().then_some("a server never runs a repository's commands");
        Self { repo: change.repo, refusal, remembers: change.subject.is_local() }
    }

    /// Starts nothing.
    pub fn idle(repo: &'a Repo) -> Self {
        Self { repo, refusal: Some("commands run when you commit or push"), remembers: false }
    }

    fn pass_file(&self, tree: Oid, job: &Job<'_>) -> PathBuf {
        let key = text::sha256(format!("{tree} {:?} {:?}", job.script, job.arguments));
        self.repo.state_dir().join("passes").join(key)
    }

    /// A checkout of this repository's that no other run is using. It is kept, so that builds stay incremental.
    /// It lies outside `.git`, where test runners refuse to look.
    fn reserve(&self) -> Result<(PathBuf, File)> {
        let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = cache
            .or_else(|| Some(std::env::home_dir()?.join(".cache")))
            .context("commands need a cache folder; set XDG_CACHE_HOME")?;
        let repository = text::sha256(self.repo.common_dir().as_os_str().as_encoded_bytes());
        for slot in 0.. {
            let folder = cache.join("xp-hooks").join(format!("{repository:.16}-{slot}"));
            let unwritable =
                || format!("cannot write {}, where commands run; set XDG_CACHE_HOME", folder.display());
            std::fs::create_dir_all(folder.join("checkout")).with_context(unwritable)?;
            let lock = File::create(folder.join("lock")).with_context(unwritable)?;
            match lock.try_lock() {
                Err(std::fs::TryLockError::WouldBlock) => {}
                locked => return locked.map(|()| (folder.clone(), lock)).with_context(unwritable),
            }
        }
        unreachable!("some slot is free")
    }

    fn prepare(&self, slot: &Path, tree: Oid, link: &[String], is_first: bool) -> Result<PathBuf> {
        let checkout = slot.join("checkout");
        for path in
            link.iter().map(|path| checkout.join(path.trim_end_matches('/'))).filter(|path| path.is_symlink())
        {
            std::fs::remove_file(path)?;
        }
        self.repo.export(tree, &checkout, &slot.join("index"), self.remembers || !is_first)?;
        for path in link.iter().map(|path| path.trim_end_matches('/')) {
            let Some(source) =
                self.repo.workdir().map(|workdir| workdir.join(path)).filter(|source| source.exists())
            else {
                continue;
            };
            if !checkout.join(path).exists() && self.repo.is_ignored(path)? {
                process::link(&source, &checkout.join(path))
                    .with_context(|| format!("cannot link {path} into the checkout"))?;
            }
        }
        Ok(checkout)
    }
}

impl Runner for Shell<'_> {
    fn run(&self, files: &Snapshot, link: &[String], jobs: &[Job<'_>]) -> Result<Vec<Ending>> {
        if let Some(why) = self.refusal {
            return Ok(jobs.iter().map(|_| Ending::NotRun(why)).collect());
        }
        let tree = self.repo.tree_of(files)?;
        let mut endings: Vec<Ending> = jobs.iter().map(|_| Ending::Passed).collect();
        let due =
            (0..jobs.len()).filter(|index| !(self.remembers && self.pass_file(tree, &jobs[*index]).exists()));
        let (together, alone): (Vec<usize>, Vec<usize>) = due.partition(|index| jobs[*index].parallel);
        if together.is_empty() && alone.is_empty() {
            return Ok(endings);
        }
        let (slot, _lock) = self.reserve()?;
        let batches = [&together[..]].into_iter().filter(|batch| !batch.is_empty()).chain(alone.chunks(1));
        for (number, batch) in batches.enumerate() {
            // Afresh for each batch, since the last may have rewritten files.
            let checkout = &self.prepare(&slot, tree, link, number == 0)?;
            let results: Vec<Result<Ending>> = std::thread::scope(|scope| {
                let running: Vec<_> = batch
                    .iter()
                    .map(|index| scope.spawn(move || process::run(&jobs[*index], checkout)))
                    .collect();
                running
                    .into_iter()
                    .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect()
            });
            for (index, ending) in batch.iter().zip(results) {
                endings[*index] = ending?;
                if self.remembers && matches!(endings[*index], Ending::Passed) {
                    files::write_quickly(&self.pass_file(tree, &jobs[*index]), "")?;
                }
            }
        }
        Ok(endings)
    }
}
