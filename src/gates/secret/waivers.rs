//! Waivers: lines of `FINGERPRINT LAST-DAY REASON`, in files under `.xp-hooks/waivers/`.
//!
//! Each `allow` writes a file of its own, named after its content, so no merge has to join two edits.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use jiff::civil::Date;

use super::fingerprint::{self, LENGTH};
use crate::git::Repo;
use crate::policy::Origin;
use crate::{files, text};

pub const FOLDER: &str = ".xp-hooks/waivers";
/// Files are read with CRLF already turned to LF.
const LINE_ENDS: [char; 2] = ['\n', '\r'];
const NO_END: &str = "forever";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Waiver {
    pub fingerprint: String,
    /// The last day on which it counts, in UTC.
    pub until: Option<Date>,
    pub reason: String,
}

impl Waiver {
    /// Errors do not repeat the input: a person may have pasted the secret in place of its fingerprint.
    pub fn new(fingerprint: &str, until: Option<Date>, reason: &str) -> Result<Self> {
        ensure!(
            fingerprint.len() == LENGTH && fingerprint.bytes().all(|byte| byte.is_ascii_hexdigit()),
            "a fingerprint is the {LENGTH} hex digits that a secret finding shows"
        );
        let words =
            reason.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let reason = words.collect::<Vec<_>>().join(" ");
        ensure!(!reason.is_empty(), "a waiver needs a reason: say why this is no live credential");
        Ok(Self { fingerprint: fingerprint.to_ascii_lowercase(), until, reason })
    }

    pub fn has_expired(&self) -> bool {
        self.until.is_some_and(has_passed)
    }
}

pub fn has_passed(day: Date) -> bool {
    day < jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

pub fn parse_day(text: &str) -> Result<Date> {
    text.parse().ok().context("a waiver's last day is written YYYY-MM-DD")
}

impl FromStr for Waiver {
    type Err = anyhow::Error;

    fn from_str(line: &str) -> Result<Self> {
        let mut words = line.split_whitespace();
        let (Some(fingerprint), Some(until)) = (words.next(), words.next()) else {
            bail!("a waiver is a fingerprint, its last day or `{NO_END}`, and a reason");
        };
        let until = (!until.eq_ignore_ascii_case(NO_END)).then(|| parse_day(until)).transpose()?;
        Self::new(fingerprint, until, &words.collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Display for Waiver {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let until = self.until.map_or_else(|| NO_END.to_owned(), |day| day.to_string());
        write!(out, "{} {until} {}", self.fingerprint, self.reason)
    }
}

/// The numbered lines of a list file, without blanks and comments.
pub fn entries(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.split(LINE_ENDS).map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// The path and text of each waiver file at `place`.
pub fn read_files(repo: &Repo, place: &Origin) -> Result<Vec<(String, String)>> {
    let mut names: Vec<String> = match place {
        Origin::Tree(tree) => {
            repo.names(tree, FOLDER)?.iter().map(|name| name.to_str_lossy().into_owned()).collect()
        }
        Origin::Folder(top) if top.join(FOLDER).is_dir() => {
            let listed = top.join(FOLDER).read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
            let listed = listed.with_context(|| format!("cannot list {FOLDER}"))?;
            listed.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
        }
        Origin::Folder(_) => Vec::new(),
    };
    names.retain(|name| Path::new(name).extension().is_some_and(|extension| extension == "txt"));
    names.sort();
    let read = |name: String| {
        let path = format!("{FOLDER}/{name}");
        place.read(repo, &path).map(|text| (path, text.unwrap_or_default()))
    };
    names.into_iter().map(read).collect()
}

/// Writes `waivers` below `top`, in place of any earlier ones for the same findings, and stages them if that is
/// in a repository. Returns the new file's path.
pub fn record(repo: &Repo, top: &Path, waivers: &[Waiver]) -> Result<String> {
    let content: String = waivers.iter().map(|waiver| format!("{waiver}\n")).collect();
    let path = format!("{FOLDER}/{:.12}.txt", text::sha256(&content));
    files::write(&top.join(&path), content)?;
    let mut changed = vec![top.join(&path)];

    // The new file comes first, so that an interruption loses no waiver.
    let files = read_files(repo, &Origin::Folder(top.to_owned()))?;
    let replaced = replaced_by(waivers, &files);
    let is_replaced =
        |line: &str| line.parse::<Waiver>().is_ok_and(|old| replaced.contains(&old.fingerprint));
    for (other, text) in files {
        if other != path && text.split(LINE_ENDS).any(is_replaced) {
            let kept: String = text.split_inclusive(LINE_ENDS).filter(|line| !is_replaced(line)).collect();
            changed.push(rewrite(top.join(other), &kept)?);
        }
    }
    if repo.workdir().is_some() {
        repo.stage_as_on_disk(&changed).with_context(|| format!("{path} is written, but not staged"))?;
    }
    Ok(path)
}

/// The fingerprints of `waivers`, and the plain ones in `files` that they were stretched from.
fn replaced_by(waivers: &[Waiver], files: &[(String, String)]) -> HashSet<String> {
    let mut replaced: HashSet<String> = waivers.iter().map(|waiver| waiver.fingerprint.clone()).collect();
    let stored: Vec<Waiver> =
        files.iter().flat_map(|(_, text)| entries(text)).filter_map(|(_, line)| line.parse().ok()).collect();
    let others = stored.iter().map(|old| old.fingerprint.as_str()).filter(|old| !replaced.contains(*old));
    let mut stretched = fingerprint::stretched(others);
    stretched.retain(|_, stretched| replaced.contains(stretched));
    replaced.extend(stretched.into_keys());
    replaced
}

fn rewrite(file: PathBuf, content: &str) -> Result<PathBuf> {
    if content.trim().is_empty() {
        std::fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
    } else {
        files::write(&file, content)?;
    }
    Ok(file)
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn any_waiver_is_one_line_that_reads_back(fingerprint in "[0-9a-fA-F]{16}", day in 0_i8..29, reason in "(?s).*x.*") {
        let waiver = Waiver::new(&fingerprint, Date::new(2031, 2, day).ok(), &reason).unwrap();
        let written = waiver.to_string();
        proptest::prop_assert_eq!(entries(&written).count(), 1);
        proptest::prop_assert_eq!(written.parse::<Waiver>().unwrap(), waiver);
    }
}
