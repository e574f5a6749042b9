//! A committed draft never changes, except back to what it was.

use std::collections::HashMap;

use anyhow::Result;

use super::panel::{self, FOLDER};
use crate::change::{Change, Step, novel};
use crate::finding::Finding;
use crate::git::{Delta, Entry, Oid};
use crate::text;

pub(super) fn check(change: &Change<'_>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for step in change.steps()? {
        findings.extend(violations(change, &step, &novel(change.repo, &step.parents, &step.files, FOLDER)?)?);
    }
    // Removing a panel and bringing it back altered, or a merge's pick of one side, shows only against the base.
    if let (true, Some(fork)) = (findings.is_empty() && change.subject.push.is_some(), change.fork) {
        let whole = Step { commit: None, parents: vec![fork], files: change.files().clone() };
        findings =
            violations(change, &whole, &change.repo.diff_in(&change.fork_files, change.files(), FOLDER)?)?;
    }
    Ok(findings)
}

fn violations(change: &Change<'_>, step: &Step, deltas: &[Delta]) -> Result<Vec<Finding>> {
    let drafts = || {
        deltas
            .iter()
            .map(|delta| (delta.path.to_string(), delta))
            .filter(|(path, _)| panel::draft_version(path).is_some())
    };
    // A panel keeps its name when it is moved, so its drafts can be followed.
    let from_panel = |path: &str| path.rsplitn(3, '/').take(2).collect::<Vec<_>>().join("/");
    let added: HashMap<String, Option<Entry>> =
        drafts().filter(|(_, d)| d.old.is_none()).map(|(path, d)| (from_panel(&path), d.new)).collect();
    let mut findings = Vec::new();
    for (path, delta) in drafts() {
        let (Some(old), Some(folder)) = (delta.old, panel::panel_of(&path)) else { continue };
        let verb = match delta.new.or(added.get(&from_panel(&path)).copied().flatten()) {
            Some(new)
                if same_text(change, old, new)?
                    || same_text(change, original(change, &step.parents, delta)?.1, new)? =>
            {
                continue;
            }
            Some(_) => "changed",
            None if change.repo.files(&step.files, folder)?.is_empty() => continue,
            None => "removed from its panel",
        };
        let restore = format!(
            "`git checkout {:.7} -- {}`",
            original(change, &step.parents, delta)?.0,
            text::shell_word(&path)
        );
        let fix = match step.commit {
            Some(id) => format!(
                "Edit commit {id:.7} with `git rebase -i` and run {restore} there. A revision is a new version: `xp-hooks freeze FILE`."
            ),
            None => {
                format!("Put it back with {restore}. A revision is a new version: `xp-hooks freeze FILE`.")
            }
        };
        let finding =
            Finding::error("frozen/changed", format!("{path} is frozen, but was {verb}."), fix).at(&path);
        findings.push(Finding { commit: step.commit.map(|id| id.to_string()), ..finding });
    }
    Ok(findings)
}

/// The commit that brought the draft in, and the draft as it was then.
fn original(change: &Change<'_>, parents: &[Oid], delta: &Delta) -> Result<(Oid, Entry)> {
    let mut first = None;
    for commit in change.repo.first_parents(parents.first().copied()) {
        let id = commit?.id;
        let Some(entry) = change.repo.entry(&change.repo.snapshot(id)?, &delta.path)? else { break };
        first = Some((id, entry));
    }
    Ok(first.expect("the first parent has the draft"))
}

/// Normalising line ends changes nothing that was frozen.
fn same_text(change: &Change<'_>, a: Entry, b: Entry) -> Result<bool> {
    use bstr::ByteSlice;
    let read = |entry: Entry| change.repo.blob(entry.id).map(|bytes| bytes.replace("\r\n", "\n"));
    Ok(a.id == b.id || (a.is_blob() && b.is_blob() && read(a)? == read(b)?))
}
