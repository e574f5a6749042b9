//! What this clone remembers of reviews, so that no question is put twice.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::copy::Trust;
use crate::git::Repo;
use crate::{files, text};

const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

pub struct Recollection {
    /// `None` where nothing that the author could have written may be read.
    folder: Option<PathBuf>,
}

impl Recollection {
    pub fn open(repo: &Repo, trust: Trust) -> Self {
        Self { folder: (trust == Trust::ThisClone).then(|| repo.state_dir().join("reviews")) }
    }

    fn file(&self, key: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{}.json", text::sha256(key))))
    }

    /// What cannot be read is asked for again.
    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.file(key)?).ok()?).ok()
    }

    pub fn keep(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.file(key).map_or(Ok(()), |file| files::write_quickly(&file, serde_json::to_vec(value)?))
    }

    pub fn forget_old(&self) {
        self.folder.iter().for_each(|folder| files::remove_older_than(folder, KEPT_FOR));
    }
}
