//! What the gate asks of the pipeline, and what it gets back. Gates have no effects of their own.

use std::time::Duration;

use anyhow::Result;
use bstr::BString;

use crate::git::{Oid, Snapshot};
use crate::policy::Paths;

/// The one refusal that the user can lift, and so must hear of.
pub const AWAITS_INSTALL: &str =
    "commands are not run here, because nobody has run `xp-hooks install` in this clone";

pub trait Runner {
    /// Why commands are not run here, if they are not.
    fn refusal(&self) -> Result<Option<&'static str>>;

    fn coverage(&self) -> Coverage;

    /// Runs each job once on `files`, and returns how it failed, if it did.
    fn run(&self, files: &Snapshot, dependencies: &Paths, jobs: &[Job<'_>]) -> Result<Vec<Option<Failure>>>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    /// The checks that this stage and the changed files call for.
    Changed,
    /// Every check, afresh, as if every file had changed.
    All,
}

/// A check that is due.
pub struct Job<'a> {
    pub name: &'a str,
    pub script: &'a str,
    pub arguments: Vec<BString>,
    pub timeout: Duration,
    pub parallel: bool,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub exit: Exit,
    pub output: String,
    pub edits: Option<Edits>,
    /// If not, `edits` may be another check's.
    pub ran_alone: bool,
    /// `None` if it ran in the working tree.
    pub in_checkout_because: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Exit {
    Success,
    Code(i32),
    Signal,
    /// With its name, where the output gives that.
    MissingTool(Option<String>),
    NotExecutable,
    TimedOut,
}

/// What happened to tracked files while a check ran.
#[derive(Debug, Clone)]
pub struct Edits {
    pub paths: Vec<BString>,
    pub patch: String,
    /// The stored tree of the judged content.
    pub before: Oid,
    /// Whether the user's index was changed too.
    pub are_staged: bool,
}
