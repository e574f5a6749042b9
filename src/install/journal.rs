//! The files that `install` wrote in a checkout, with what they held before, so that `uninstall` can undo it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::disk;
use crate::{files, text};

#[derive(Default, Serialize, Deserialize)]
struct JournalFile {
    version: u32,
    files: BTreeMap<String, WrittenFile>,
}

#[derive(Clone, Serialize, Deserialize)]
struct WrittenFile {
    /// In hex; absent if there was no such file.
    before: Option<String>,
    /// SHA-256 of what was written.
    written: String,
    /// How many of the folders above it were made for it.
    folders: usize,
}

pub struct Journal {
    pub workdir: PathBuf,
    path: PathBuf,
    record: JournalFile,
}

impl Journal {
    /// A damaged journal counts as empty: the files that it named are then left as they are.
    pub fn open(git_dir: &Path, workdir: &Path) -> Result<Self> {
        let path = git_dir.join("xp-hooks/written.json");
        let record = files::read(&path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Ok(Self { workdir: workdir.to_owned(), path, record: record.unwrap_or_default() })
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        files::read(&self.workdir.join(name))
    }

    pub fn names(&self) -> Vec<String> {
        self.record.files.keys().cloned().collect()
    }

    pub fn knows(&self, name: &str) -> bool {
        self.record.files.contains_key(name)
    }

    /// Writes a file of the checkout, after noting what it held.
    pub fn write(&mut self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.inside(name)?;
        let now = files::read(&path)?;
        let folders = path.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        let fresh = WrittenFile { before: now.as_ref().map(hex::encode), written: String::new(), folders };
        let kept = self
            .record
            .files
            .get(name)
            .filter(|entry| Some(&entry.written) == now.map(text::sha256).as_ref());
        let entry = WrittenFile { written: text::sha256(content), ..kept.cloned().unwrap_or(fresh) };
        self.record.files.insert(name.to_owned(), entry);
        self.record.version = 1;
        files::write(&self.path, serde_json::to_vec(&self.record)?)?;
        files::write(&path, content)
    }

    /// Puts back what the file held, unless someone has changed it since. Says whether it did.
    pub fn undo(&self, name: &str) -> Result<bool> {
        let Some(entry) = self.record.files.get(name) else { return Ok(false) };
        let path = self.inside(name)?;
        let unchanged = files::read(&path)?.is_some_and(|now| text::sha256(now) == entry.written);
        match &entry.before {
            Some(before) if unchanged => files::write(&path, hex::decode(before)?)?,
            None if unchanged => files::remove(&path)?,
            _ => {}
        }
        for folder in path.ancestors().skip(1).take(entry.folders.max(1)) {
            disk::sweep(folder)?;
        }
        // Each stays if anything has been put in it since.
        path.ancestors().skip(1).take(entry.folders).for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(unchanged)
    }

    /// Where `name` really is. Links are followed, but never out of the checkout.
    pub fn inside(&self, name: &str) -> Result<PathBuf> {
        let path = self.workdir.join(name);
        let existing = path.ancestors().find(|part| disk::exists(part)).unwrap_or(&self.workdir);
        match existing.canonicalize() {
            Ok(real) if real.starts_with(self.workdir.canonicalize()?) => {
                Ok(real.components().chain(path.strip_prefix(existing)?.components()).collect())
            }
            _ => bail!("{name} is a link that leads out of the repository; replace it with a file"),
        }
    }
}
