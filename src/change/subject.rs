//! What an event asks about, before any base or policy is known.

use anyhow::Result;

use crate::event::{OldTip, Update, Via};
use crate::git::{Oid, Repo, Snapshot, Tag};

/// What git is doing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Commit,
    /// The message as git will store it.
    Message(Vec<u8>),
    Push,
}

#[derive(Debug, Clone)]
pub struct Subject {
    pub action: Action,
    /// The judged tree.
    pub files: Snapshot,
    /// The judged commit; of the index, the parents that its commit would have.
    pub tips: Vec<Oid>,
    /// Whether `files` is git's own merge of `tips`.
    pub automatic_merge: bool,
    /// The branch that the work is on.
    pub branch: Option<String>,
    /// `None` unless a ref is really moving.
    pub push: Option<Push>,
}

#[derive(Debug, Clone)]
pub struct Push {
    pub via: Via,
    pub target: Option<String>,
    pub old: OldTip,
    /// The object pushed, which may be a tag, or even a blob.
    pub object: Oid,
    /// The annotated tags on the way from `object` to its commit.
    pub tags: Vec<Tag>,
}

impl Subject {
    /// The commit being made, with HEAD's files until the index has been read.
    /// `merged` are the other parents of a clean merge, which git has not yet written down.
    pub fn next_commit(repo: &Repo, merged: Option<&[String]>) -> Result<Self> {
        repo.require_workdir()?;
        let mut subject = Self { automatic_merge: merged.is_some(), ..Self::head(repo, Action::Commit)? };
        for other in merged.unwrap_or_default() {
            subject.tips.push(repo.resolve(other)?);
        }
        Ok(subject)
    }

    /// What is checked out, without reading the index.
    pub fn head(repo: &Repo, action: Action) -> Result<Self> {
        let head = repo.head()?;
        let tips = head.into_iter().chain(repo.merge_heads()?).collect();
        let (files, branch) = (repo.snapshot(head)?, repo.current_branch());
        Ok(Self { action, files, tips, automatic_merge: false, branch, push: None })
    }

    pub fn pushed(repo: &Repo, via: &Via, update: &Update) -> Result<Self> {
        let mut object = repo.resolve(&update.new)?;
        // A CI service names a tag's commit, but the tag has a message of its own.
        if let (Via::Ci { .. }, Some(tag)) =
            (via, update.target.as_deref().filter(|name| name.starts_with("refs/tags/")))
            && repo.find_commit(tag) == Some(object)
        {
            object = repo.resolve(tag)?;
        }
        let (tags, tip) = repo.peel(object)?;
        let branch = match update.source.as_deref() {
            Some("HEAD" | "@") => repo.current_branch(),
            source => source.or(update.target.as_deref()).and_then(branch_name).map(str::to_owned),
        };
        let push =
            Push { via: via.clone(), target: update.target.clone(), old: update.old.clone(), object, tags };
        let (files, tips) = (repo.snapshot(tip)?, tip.into_iter().collect());
        Ok(Self { action: Action::Push, files, tips, automatic_merge: false, branch, push: Some(push) })
    }

    /// A commit of a protected branch, as CI would have seen it arrive there.
    pub fn past(repo: &Repo, commit: Oid) -> Result<Self> {
        let update = Update { target: None, source: None, old: OldTip::None, new: commit.to_string() };
        Self::pushed(repo, &Via::Ci { default_branch: None }, &update)
    }

    pub fn tip(&self) -> Option<Oid> {
        self.tips.first().copied()
    }

    /// Whether this runs in a developer's own clone, where the disk and local memory can be consulted.
    pub fn is_local(&self) -> bool {
        self.push.as_ref().is_none_or(|push| matches!(push.via, Via::Hook { .. }))
    }

    pub fn is_on_server(&self) -> bool {
        self.push.as_ref().is_some_and(|push| push.via == Via::Server)
    }
}

pub(super) fn branch_name(reference: &str) -> Option<&str> {
    reference.strip_prefix("refs/heads/")
}
