//! Putting evidence where the gates and the workflow's own tools look for it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use super::docket::Docket;
use super::record::Record;
use crate::approval::seal;
use crate::evaluate::{self, Recording};
use crate::gates::Context;
use crate::gates::review::WRITTEN_BY;
use crate::workflows::{self, Detail};
use crate::{files, text};

/// Stages the record and writes the workflow's verdict files. Returns what the user should know of it.
pub fn file_record(docket: &Docket<'_>, record: &Record, key: Option<&Path>) -> Result<Vec<String>> {
    let (cx, repo) = (docket.cx, docket.cx.change.repo);
    let verdict = serde_json::to_value(record)?;
    let mut written = Vec::new();
    for path in evaluate::rules_served(cx, record.mode.into()).filter_map(|rule| rule.paths.first()) {
        let detail = if is_tracked(cx, path)? { Detail::SameOnEveryBranch } else { Detail::Full };
        let file = workflows::verdict_file(path, &verdict, detail);
        written.extend(file.map(|file| (path.clone(), format!("{file:#}\n").into_bytes())));
    }
    let places = written.iter().map(|(path, _)| place(cx, path)).collect::<Result<Vec<_>>>()?;
    let accepts = record.person.is_some();
    evaluate::record_review(
        cx,
        &Recording { of: record.mode.into(), verdict, files: &written, key, accepts },
    )?;
    let mut notes = vec![format!("Staged the record in {}.", seal::FOLDER)];
    for ((path, bytes), file) in written.iter().zip(places) {
        notes.extend(keep_copy(cx, path, &file)?);
        files::write(&file, bytes)?;
        if !is_tracked(cx, path)? {
            notes.extend(exclude(cx, path)?);
        } else if record.approves() {
            repo.stage_as_on_disk(&[file])?;
        }
    }
    Ok(notes)
}

/// Adds an entry to the feedback log, and stages it unless git ignores it. Returns the log's path.
pub fn add_feedback(cx: &Context<'_>, entry: &str) -> Result<String> {
    let (repo, policy) = (cx.change.repo, cx.change.policy);
    let Some(paths) = workflows::feedback_paths(cx.rules) else {
        bail!("{} has no feedback log; its `[feedback]` table would name one", policy.source.label);
    };
    let top = repo.require_workdir()?;
    let existing = cx.evidence.paths(paths)?.into_iter().find(|path| top.join(path).exists());
    let path = existing.unwrap_or_else(|| paths[0].replace('*', "feedback"));
    let file = place(cx, &path)?;
    // A sparse checkout, or a fresh clone of a sealed branch, has the log but not the file.
    let known = || {
        anyhow::Ok(
            cx.evidence.get(&path)?.map_or("# Feedback\n\n".into(), |log| log.text.clone()).into_bytes(),
        )
    };
    let log = files::read(&file)?.map_or_else(known, Ok)?;
    let when = jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M UTC");
    files::write(
        &file,
        with_line(log, &format!("- {when}: {}", Vec::from_iter(entry.trim().lines()).join("\n  "))),
    )?;
    if is_tracked(cx, &path)? || !repo.is_ignored(&path)? {
        repo.stage_as_on_disk(&[file])?;
        merge_by_union(cx, &path)?;
    }
    Ok(path)
}

/// Lets git keep both branches' entries, where it would otherwise see a conflict at the log's end.
fn merge_by_union(cx: &Context<'_>, log: &str) -> Result<()> {
    let (folder, name) = log.split_at(log.rfind('/').map_or(0, |slash| slash + 1));
    let (path, line) =
        (format!("{folder}.gitattributes"), format!("/{} merge=union", name.replace(' ', "?")));
    // An edit to code would void the review that has just been given.
    if cx.change.policy.is_code(path.as_bytes()) {
        return Ok(());
    }
    let file = place(cx, &path)?;
    let attributes = files::read(&file)?.unwrap_or_default();
    if !attributes.contains_str(&line) {
        files::write(&file, with_line(attributes, &line))?;
    }
    cx.change.repo.stage_as_on_disk(&[file])
}

/// A new file that every branch wrote differently would conflict.
fn exclude(cx: &Context<'_>, path: &str) -> Result<Option<String>> {
    let repo = cx.change.repo;
    if repo.is_ignored(path)? {
        return Ok(None);
    }
    let list = repo.common_dir().join("info/exclude");
    files::write(&list, with_line(files::read(&list)?.unwrap_or_default(), &format!("/{path}")))?;
    Ok(Some(format!("Wrote {path}, and listed it in .git/info/exclude: commits need only the record.")))
}

/// A verdict that someone else wrote may exist nowhere else.
fn keep_copy(cx: &Context<'_>, path: &str, file: &Path) -> Result<Option<String>> {
    let Some(old) = files::read(file)?.filter(|old| !old.contains_str(WRITTEN_BY)) else {
        return Ok(None);
    };
    let folder = cx.change.repo.state_dir().join(files::REPLACED_VERDICTS);
    let copy = folder.join(format!("{:.16}.json", text::sha256(&old)));
    files::write(&copy, old)?;
    Ok(Some(format!("The earlier {path} is kept as {}.", copy.display())))
}

fn is_tracked(cx: &Context<'_>, path: &str) -> Result<bool> {
    Ok(cx.change.repo.entry(cx.change.files(), path)?.is_some())
}

/// Where `path` is on disk. A link that came with the change could lead anywhere.
fn place(cx: &Context<'_>, path: &str) -> Result<PathBuf> {
    let top = cx.change.repo.require_workdir()?;
    for end in path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]) {
        let part = &path[..end];
        ensure!(
            !(top.join(part).is_symlink() && is_tracked(cx, part)?),
            "cannot write {path}: {part} is a symbolic link"
        );
    }
    Ok(top.join(path))
}

/// Keeps the file's bytes and its kind of line end. Only UTF-16 is rewritten, as UTF-8.
fn with_line(bytes: Vec<u8>, line: &str) -> Vec<u8> {
    let is_wide =
        encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(found, _)| found != encoding_rs::UTF_8);
    let bytes = if is_wide { text::decode(&bytes).into_bytes() } else { bytes };
    let start = if bytes.is_empty() || bytes.ends_with(b"\n") { "" } else { "\n" };
    let added =
        format!("{start}{line}\n").replace('\n', if bytes.contains_str("\r\n") { "\r\n" } else { "\n" });
    [bytes, added.into_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_added_in_the_files_own_way() {
        assert_eq!(with_line(b"caf\xe9\r\nb".to_vec(), "c\nd"), b"caf\xe9\r\nb\r\nc\r\nd\r\n");
        assert_eq!(with_line(b"\xff\xfea\0".to_vec(), "b"), b"a\nb\n");
    }
}
