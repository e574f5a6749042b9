//! Running the `command` gate's checks on exactly the judged content.
//!
//! They run in the working tree while it holds that content, and otherwise in a private checkout.

mod cache;
mod dependencies;
mod excerpt;
mod group;
mod mirror;
mod passes;
mod process;
mod progress;
mod relocation;
mod temporary_index;
mod workspace;

use anyhow::{Context, Result, ensure};

pub(crate) use cache::Slot;
pub use cache::remove_checkouts;
pub(crate) use group::{Ending, Interrupts, Running, nap};
pub(crate) use process::GIT_VARIABLES;
pub(crate) use progress::ProgressLine;

use crate::change::{Change, Subject};
use crate::gates::command::{AWAITS_INSTALL, Coverage, Exit, Failure, Job, Runner};
use crate::git::{Leftovers, Repo, Snapshot};
use crate::policy::Paths;
use passes::Passes;
use workspace::{JudgedContent, Mismatch, Workspace};

/// Names the repository whose checks are running, so that one of them cannot start them all again.
const RUNNING_FOR: &str = "XP_HOOKS_CHECKING";

/// Runs each check with `sh`.
pub struct Shell<'a> {
    repo: &'a Repo,
    /// `None` for a question, which starts nothing.
    subject: Option<&'a Subject>,
    coverage: Coverage,
}

impl<'a> Shell<'a> {
    pub fn for_change(change: &'a Change<'a>) -> Self {
        Self { subject: Some(&change.subject), ..Self::idle(change.repo) }
    }

    /// Starts nothing.
    pub fn idle(repo: &'a Repo) -> Self {
        Self { repo, subject: None, coverage: Coverage::Changed }
    }

    pub fn covering(self, coverage: Coverage) -> Self {
        Self { coverage, ..self }
    }
}

impl Runner for Shell<'_> {
    fn refusal(&self) -> Result<Option<&'static str>> {
        Ok(match self.subject {
            None => Some("commands run when you commit or push"),
            Some(subject) if subject.is_on_server() => Some("a server never runs a repository's commands"),
            Some(subject) if subject.is_local() && self.repo.awaits_install()? => Some(AWAITS_INSTALL),
            Some(_) => None,
        })
    }

    fn coverage(&self) -> Coverage {
        self.coverage
    }

    fn run(&self, files: &Snapshot, dependencies: &Paths, jobs: &[Job<'_>]) -> Result<Vec<Option<Failure>>> {
        let subject = self.subject.context("commands are not run here")?;
        ensure!(
            std::env::var_os(RUNNING_FOR).is_none_or(|running| running != self.repo.git_dir()),
            "a check has started this repository's checks again; take that command out of the check"
        );
        let content = JudgedContent {
            repo: self.repo,
            files,
            tree: self.repo.tree_id(files)?,
            head: subject.tip(),
            branch: subject.branch.as_deref(),
            is_staged: subject.push.is_none(),
        };
        // CI exists to run the checks again, so only a developer's clone trusts an earlier pass or build.
        let trusts_earlier = subject.is_local() && self.coverage == Coverage::Changed;
        let leftovers = if subject.is_local() { Leftovers::Keep } else { Leftovers::Remove };
        let passes = if trusts_earlier { Passes::of_clone(&content) } else { Passes::of_this_run(&content) };

        let mut failures: Vec<Option<Failure>> = jobs.iter().map(|job| passes.failure(job)).collect();
        let mut due: Vec<usize> = (0..jobs.len()).filter(|index| failures[*index].is_none()).collect();
        due.retain(|index| !passes.has(&jobs[*index], None));
        if due.is_empty() {
            return Ok(failures);
        }
        let mismatch = Mismatch::find(&content)?;
        due.retain(|index| mismatch.is_none() || !passes.has(&jobs[*index], mismatch.as_ref()));

        let mut workspace = Workspace::new(&content, dependencies, leftovers, mismatch);
        let (together, alone): (Vec<usize>, Vec<usize>) =
            due.iter().partition(|index| jobs[**index].parallel);
        for batch in std::iter::once(&together[..]).filter(|batch| !batch.is_empty()).chain(alone.chunks(1)) {
            let batch_jobs: Vec<&Job<'_>> = batch.iter().map(|index| &jobs[*index]).collect();
            let mut launch = workspace.prepare()?;
            launch.variables.push((RUNNING_FOR.into(), Some(self.repo.git_dir().into())));
            let endings = process::run_together(&batch_jobs, &launch)?;
            let mismatch = workspace.mismatch().cloned();
            let edits = workspace.edits()?;
            for (index, (exit, output)) in batch.iter().zip(endings) {
                if exit == Exit::Success && edits.is_none() {
                    passes.record_pass(&jobs[*index], mismatch.as_ref())?;
                    continue;
                }
                let in_checkout_because = mismatch.as_ref().map(|mismatch| mismatch.reason.clone());
                let failure = Failure {
                    exit,
                    output,
                    edits: edits.clone(),
                    ran_alone: batch.len() == 1,
                    in_checkout_because,
                };
                passes.record_failure(&jobs[*index], mismatch.as_ref(), &failure)?;
                failures[*index] = Some(failure);
            }
        }
        cache::prune();
        Ok(failures)
    }
}
