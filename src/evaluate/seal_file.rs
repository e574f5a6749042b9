//! Writing a seal: its time, its signature, and its place in the index.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};

use super::Sealed;
use crate::approval::seal::{self, Seal};
use crate::approval::{Evidence, signature};
use crate::files;

pub(super) fn stage(evidence: &Evidence<'_>, mut new: Seal, key: Option<&Path>) -> Result<Sealed> {
    let (change, earlier) = (evidence.change, evidence.own_seals()?);
    let (repo, workdir) = (change.repo, change.repo.require_workdir()?);
    if new == Seal::default() {
        return Ok(Sealed::Nothing);
    }
    new.version = new.needed_version();
    let says_the_same =
        |last: &&Seal| Seal { path: String::new(), sealed_at: new.sealed_at, ..(*last).clone() } == new;
    let last = earlier.iter().rfind(|seal| seal.review.is_none());
    if let Some(last) = last.filter(says_the_same).filter(|_| key.is_none()) {
        return Ok(Sealed::Unchanged(last.path.clone()));
    }
    // Names order seals, so a slow clock must not put this one before another.
    let latest = repo.names(change.files(), seal::FOLDER)?.iter().rev().find_map(|name| seal::stamp(name));
    let now = Timestamp::from_millisecond(Timestamp::now().as_millisecond())?;
    new.sealed_at = latest.map_or(now, |latest| now.max(latest + SignedDuration::from_millis(1)));
    new.signature = key.map(|key| sign(&new.signed_bytes()?, key)).transpose()?;

    let path = new.new_path()?;
    files::write(&workdir.join(&path), serde_json::to_string_pretty(&new)? + "\n")?;
    repo.stage_as_on_disk(&[workdir.join(&path)])
        .inspect_err(|_| _ = std::fs::remove_file(workdir.join(&path)))?;
    // A plain seal that was never committed is replaced, in case it holds something that should not be.
    let parents = change.subject.tips.iter().map(|tip| repo.snapshot(*tip)).collect::<Result<Vec<_>>>()?;
    let is_plain = |old: &&Seal| old.signature.is_none() && old.holds_evidence() && new.holds_evidence();
    for old in earlier.iter().filter(is_plain) {
        if parents.iter().all(|files| repo.entry(files, &old.path).is_ok_and(|entry| entry.is_none())) {
            if workdir.join(&old.path).exists() {
                std::fs::remove_file(workdir.join(&old.path))
                    .with_context(|| format!("cannot replace {}", old.path))?;
            }
            repo.stage_as_on_disk(&[workdir.join(&old.path)])?;
        }
    }
    Ok(Sealed::Staged(path))
}

pub fn ensure_key(key: &Path) -> Result<()> {
    ensure!(
        key.is_file(),
        "{} is not a key file; give a private key, or the .pub file of a key in your agent",
        key.display()
    );
    Ok(())
}

/// `ssh-keygen` knows every way of holding a key: files, passphrases, agents and security keys.
fn sign(message: &[u8], key: &Path) -> Result<String> {
    ensure_key(key)?;
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(message)?;
    let mut command = Command::new("ssh-keygen");
    command
        .args(["-q", "-Y", "sign", "-n", signature::NAMESPACE, "-f"])
        .arg(key)
        .stdin(file.reopen()?)
        .stderr(Stdio::inherit());
    let output = command.output().context("cannot run ssh-keygen; install OpenSSH 8.1 or later")?;
    ensure!(output.status.success(), "ssh-keygen could not sign with {}", key.display());
    Ok(String::from_utf8(output.stdout)?)
}
