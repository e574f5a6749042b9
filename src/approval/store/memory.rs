//! What this clone remembers, under `.git/xp-hooks/`: a small file per approval, shared by all worktrees.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::approval::model::{Scope, Use};
use crate::change::{Change, Stage};
use crate::document::{Document, Place};
use crate::files;
use crate::git::{Oid, Repo, Snapshot};

const PATHS_PER_MARK: usize = 8;
const MOST_MARKS: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub path: String,
    #[serde(rename = "binding")]
    pub scope: Option<Scope>,
    /// HEAD when it was first accepted: commits up to here are not its work.
    anchor: Option<String>,
    /// The branches that have used it, a lower one before those that are stacked on it.
    pub branches: Vec<String>,
    /// Samples of the commits that it let through, by which their branch is known under any name.
    marks: Vec<Mark>,
    /// The base's history up to this commit has been searched for it.
    #[serde(rename = "searched_to")]
    pub unused_up_to: Option<String>,
    /// The text of a rejecting verdict that came later.
    rejection: Option<String>,
    /// That verdict's path, and the branch that it was about.
    rejected_at: Option<(String, String)>,
    /// A gate's own note.
    pub note: Option<String>,
}

/// Some paths that one commit changed, each with its new blob id, or none if it was deleted.
pub type Mark = Vec<(String, Option<String>)>;

pub fn mark_of(change: &Change<'_>) -> Result<Mark> {
    let mut mark = Mark::new();
    for delta in change.brought()?.iter().filter(|delta| change.is_code(delta)) {
        // What the base has as well would be found on any branch.
        if mark.len() < PATHS_PER_MARK && change.repo.entry(&change.fork_files, &delta.path)? != delta.new {
            mark.push((delta.path.to_string(), delta.new.map(|entry| entry.id.to_string())));
        }
    }
    let is_telling = change.fork.is_some() || mark.iter().any(|(_, id)| id.is_some());
    Ok(if is_telling { mark } else { Mark::new() })
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("approvals-v1")
}

impl Memory {
    /// What is kept under the first of `digests` that has anything.
    pub fn load(repo: &Repo, digests: &[String]) -> Result<Self> {
        let kept = digests.iter().find_map(|digest| Self::read(&Self::file(repo, digest)).transpose());
        Ok(kept.transpose()?.unwrap_or_default())
    }

    fn read(path: &Path) -> Result<Option<Self>> {
        let parse = |bytes: Vec<u8>| {
            serde_json::from_slice(&bytes).with_context(|| {
                format!("{} is damaged, so what was approved is unknown; have the work reviewed again, or a person may delete that file", path.display())
            })
        };
        files::read(path)?.map(parse).transpose()
    }

    pub fn update(repo: &Repo, digests: &[String], edit: impl FnOnce(&mut Self)) -> Result<()> {
        let before = Self::load(repo, digests)?;
        let mut after = before.clone();
        edit(&mut after);
        if after != before {
            files::write_quickly(&Self::file(repo, &digests[0]), serde_json::to_vec(&after)?)?;
        }
        Ok(())
    }

    /// The digests of the approvals at `path` that `branch` has used. A damaged file is reported when it is needed.
    pub fn used_by(repo: &Repo, branch: &String, path: &str) -> Result<Vec<String>> {
        let names = files::names(&folder(repo))?;
        let digests = names.iter().filter_map(|name| name.strip_suffix(".json")).map(str::to_owned);
        let is_used = |memory: Self| memory.path == path && memory.branches.contains(branch);
        Ok(digests
            .filter(|digest| Self::load(repo, std::slice::from_ref(digest)).is_ok_and(is_used))
            .collect())
    }

    /// Where a gate's note about the change's branch is kept.
    pub fn note_key(change: &Change<'_>, name: &str) -> [String; 1] {
        [crate::text::sha256(format!("{}\0{name}", change.subject.branch.as_deref().unwrap_or_default()))]
    }

    /// Only what anyone with the commits could work out.
    pub fn about_commits(self) -> Self {
        Self { unused_up_to: self.unused_up_to, ..Self::default() }
    }

    pub fn has_marks(&self) -> bool {
        !self.marks.is_empty()
    }

    /// The branch that it is about, unless `change` is that branch, renamed, stacked on it or merged from it.
    pub fn other_branch(&self, change: &Change<'_>) -> Result<Option<String>> {
        let is_own = self.branches.is_empty() || self.branches.iter().any(|name| change.is_branch(name));
        if is_own || self.has_marked(change.repo, change.files())? {
            return Ok(None);
        }
        let (repo, history) = (change.repo, change.history()?);
        for branch in &self.branches {
            let Some(tip) = repo.reference(&format!("refs/heads/{branch}"))? else { continue };
            // A branch that still stands at the anchor abandoned the commit that the approval let through.
            if history.contains(&tip) || (self.anchor == Some(tip.to_string()) && self.branches.len() == 1) {
                return Ok(None);
            }
        }
        let is_marked = self.has_marked_any(repo, history.into_iter().map(Ok))?;
        Ok(self.branches.first().cloned().filter(|_| !is_marked))
    }

    /// Whether `files` hold code that the approval let through.
    fn has_marked(&self, repo: &Repo, files: &Snapshot) -> Result<bool> {
        'marks: for mark in &self.marks {
            for (path, id) in mark {
                if repo.entry(files, path)?.map(|entry| entry.id.to_string()) != *id {
                    continue 'marks;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    pub fn has_marked_any(&self, repo: &Repo, commits: impl Iterator<Item = Result<Oid>>) -> Result<bool> {
        let mut marked = commits.map(|commit| self.has_marked(repo, &repo.snapshot(commit?)?));
        marked.find(|is_marked| !matches!(is_marked, Ok(false))).unwrap_or(Ok(false))
    }

    /// The rejection of the approval at `path`, unless it was of a branch that is stacked on this one.
    pub fn rejection(self, change: &Change<'_>, path: &str) -> Option<Rc<Document>> {
        let (path, branch) = self.rejected_at.unwrap_or_else(|| (path.to_owned(), String::new()));
        let below = self.branches.iter().position(|name| *name == branch).map(|at| &self.branches[..at]);
        let is_below = below.is_some_and(|below| below.iter().any(|name| change.is_branch(name)));
        let text = self.rejection.filter(|_| !is_below || change.is_branch(&branch))?;
        Some(Document::new(&path, Place::Seal, text.into()).into())
    }

    pub fn add_rejection(&mut self, verdict: &Document, branch: &str) {
        self.rejection = Some(verdict.text.clone());
        self.rejected_at = Some((verdict.path.clone(), branch.to_owned()));
    }

    pub fn add_branch(&mut self, branch: &String) {
        self.branches.extend((!self.branches.contains(branch)).then(|| branch.clone()));
    }

    /// Adds its scope and, if it has just let code through, the branch and a sample of that code.
    pub fn add_use(&mut self, used: &Use, change: &Change<'_>, mark: &Mark) {
        (self.path, self.unused_up_to) = (used.approval.path.clone(), used.unused_up_to.clone());
        self.scope.get_or_insert_default().fill_from(&used.approval.scope);
        if used.standing.is_none() || mark.is_empty() {
            return;
        }
        if self.marks.is_empty() {
            let anchor = if change.stage == Stage::Commit { change.subject.tip() } else { change.fork };
            self.anchor = anchor.map(|id| id.to_string());
        }
        let own = change.subject.branch.clone().unwrap_or_else(|| "a detached HEAD".to_owned());
        used.below.iter().chain([&own]).for_each(|branch| self.add_branch(branch));
        self.marks.extend((!self.marks.contains(mark)).then(|| mark.clone()));
        if self.marks.len() > MOST_MARKS {
            self.marks.remove(MOST_MARKS / 4);
        }
    }

    /// A sealed digest is whatever its file says, so it must not choose the path.
    fn file(repo: &Repo, digest: &str) -> PathBuf {
        let name: String = digest.chars().filter(char::is_ascii_hexdigit).take(64).collect();
        folder(repo).join(name + ".json")
    }
}
