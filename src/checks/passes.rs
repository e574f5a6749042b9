//! Which checks have passed on which content, and which have failed during this run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::cache;
use super::workspace::{JudgedContent, Mismatch};
use crate::gates::command::{Failure, Job};
use crate::git::Oid;
use crate::{files, text};

/// How each check that this process ran has ended. Several refs of one push may hold the same content.
static THIS_RUN: Mutex<BTreeMap<String, Option<Failure>>> = Mutex::new(BTreeMap::new());

pub(super) struct Passes {
    tree: Oid,
    /// An empty file for each pass.
    folder: PathBuf,
    outlast_the_run: bool,
}

impl Passes {
    pub fn of_clone(content: &JudgedContent<'_>) -> Self {
        Self { tree: content.tree, folder: content.repo.state_dir().join("passes"), outlast_the_run: true }
    }

    pub fn of_this_run(content: &JudgedContent<'_>) -> Self {
        Self { outlast_the_run: false, ..Self::of_clone(content) }
    }

    /// Whether `job` has passed in the working tree or, given a `mismatch`, in a checkout made because of it.
    pub fn has(&self, job: &Job<'_>, mismatch: Option<&Mismatch>) -> bool {
        let key = self.key(job, mismatch);
        matches!(this_run().get(&key), Some(None)) || (self.outlast_the_run && self.folder.join(key).exists())
    }

    pub fn failure(&self, job: &Job<'_>) -> Option<Failure> {
        this_run().get(&self.key(job, None)).cloned().flatten()
    }

    pub fn record_pass(&self, job: &Job<'_>, mismatch: Option<&Mismatch>) -> Result<()> {
        let key = self.key(job, mismatch);
        if self.outlast_the_run {
            // Now and then is often enough.
            if key.starts_with("00") {
                files::remove_older_than(&self.folder, cache::KEPT_FOR);
            }
            files::write_quickly(&self.folder.join(&key), "")?;
        }
        this_run().insert(key, None);
        Ok(())
    }

    /// A failure outranks any earlier pass on the same content.
    pub fn record_failure(
        &self,
        job: &Job<'_>,
        mismatch: Option<&Mismatch>,
        failure: &Failure,
    ) -> Result<()> {
        this_run().insert(self.key(job, None), Some(failure.clone()));
        [None, mismatch].iter().try_for_each(|place| files::remove(&self.folder.join(self.key(job, *place))))
    }

    /// A tool in a checkout may have a way back into the working tree that nothing here knows of.
    /// So a pass there holds only while the working tree stays as it was.
    fn key(&self, job: &Job<'_>, mismatch: Option<&Mismatch>) -> String {
        let place = mismatch.map_or("working tree", |mismatch| &mismatch.digest);
        let mut facts = format!("{} {place} {:?} {:?}", self.tree, job.name, job.script).into_bytes();
        for argument in &job.arguments {
            facts.push(0);
            facts.extend_from_slice(argument);
        }
        text::sha256(facts)
    }
}

fn this_run() -> MutexGuard<'static, BTreeMap<String, Option<Failure>>> {
    THIS_RUN.lock().unwrap_or_else(PoisonError::into_inner)
}
