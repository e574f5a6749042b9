//! The job that runs `xp-hooks ci` on a CI service.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::de::IgnoredAny;

use super::Notes;
use super::journal::Journal;
use crate::text;

const GITHUB_WORKFLOW: &str = ".github/workflows/xp-hooks.yml";
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";
const GITLAB_JOB: &str = ".gitlab/xp-hooks.yml";

/// Where this program is developed and released; empty until Cargo.toml says.
const SOURCE: &str = env!("CARGO_PKG_REPOSITORY");

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Service {
    Github,
    Gitlab,
}

/// What becomes of a job's file that differs from this version's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EarlierJob {
    Keep,
    Replace,
}

/// What `install --ci` writes at `path`, if it writes there. It depends on this program's version alone.
pub fn generated(path: &str) -> Option<String> {
    let job = match path {
        GITHUB_WORKFLOW => include_str!("../../install/ci/github.yml"),
        GITLAB_PIPELINE => include_str!("../../install/ci/gitlab-pipeline.yml"),
        GITLAB_JOB => include_str!("../../install/ci/gitlab-included.yml"),
        _ => return None,
    };
    let job = fill(job, "@STEPS@", include_str!("../../install/ci/gitlab-steps.yml"));
    let prebuilt = include_str!("../../install/prebuilt.sh").trim_start_matches("# shellcheck shell=sh");
    let job = fill(&job, "@PREBUILT@", prebuilt.trim_start());
    let job = fill(&job, "@SETTINGS@", include_str!("../../install/ci/settings.yml"));
    Some(job.replace("@VERSION@", env!("CARGO_PKG_VERSION")).replace("@SOURCE@", SOURCE))
}

/// Replaces the line that holds `blank` with the lines of `block`, at the same indentation.
fn fill(template: &str, blank: &str, block: &str) -> String {
    let filled = |line: &str| match line.strip_suffix(blank) {
        Some(indent) => {
            block.lines().map(|line| format!("{indent}{line}").trim_end().to_owned() + "\n").collect()
        }
        None => format!("{line}\n"),
    };
    template.lines().map(filled).collect()
}

/// Writes the job. No file of the user's is replaced, other than the job's own.
pub fn install(
    service: Service,
    earlier: EarlierJob,
    journal: &mut Journal,
    notes: &mut Notes,
) -> Result<()> {
    let read = |name| anyhow::Ok(journal.read(name)?.map(|bytes| text::decode(&bytes)));
    let is_kept = |name, old: &str| {
        generated(name).is_some_and(|job| job == old)
            || (earlier == EarlierJob::Keep && old.contains("xp-hooks ci"))
    };
    // On GitLab the job is the whole pipeline where there is none; else it goes in a file to include.
    let pipeline = if service == Service::Gitlab { read(GITLAB_PIPELINE)? } else { None };
    let name = match (service, &pipeline) {
        (Service::Github, _) => GITHUB_WORKFLOW,
        (Service::Gitlab, Some(pipeline))
            if !is_kept(GITLAB_PIPELINE, pipeline) && !is_only_the_job(pipeline) =>
        {
            GITLAB_JOB
        }
        (Service::Gitlab, _) => GITLAB_PIPELINE,
    };
    match read(name)? {
        Some(old) if is_kept(name, &old) => notes.push(format!("{name} already runs `xp-hooks ci`.")),
        Some(_) if earlier == EarlierJob::Keep => {
            bail!("{name} exists and does not run `xp-hooks ci`; move it, or pass --force")
        }
        _ => {
            journal.write(name, generated(name).expect("each of these files has a job").as_bytes())?;
            notes.push(format!("Wrote {name}."));
            if SOURCE.is_empty() {
                notes.push(
                    "Say in it where the program comes from: set XP_HOOKS_SOURCE to a git URL of xp-hooks, \
                     or XP_HOOKS_WHEELS to the place of its wheel."
                        .into(),
                );
            }
        }
    }
    if let Some(pipeline) = pipeline.filter(|_| name == GITLAB_JOB) {
        if !pipeline.contains(GITLAB_JOB) {
            notes.push(format!("Add `- local: {GITLAB_JOB}` under `include:` in {GITLAB_PIPELINE}."));
        }
        if pipeline.contains("xp-hooks ci") {
            notes.push(format!("Take the earlier job out of {GITLAB_PIPELINE}, or it overrides this one."));
        }
    }
    Ok(())
}

/// The included jobs start no pipeline, so they cannot take the place of a project's only job.
fn is_only_the_job(pipeline: &str) -> bool {
    let keys = serde_saphyr::from_str::<BTreeMap<String, IgnoredAny>>(pipeline).unwrap_or_default();
    keys.contains_key("xp-hooks") && keys.keys().all(|key| ["xp-hooks", "workflow"].contains(&key.as_str()))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn parsed(path: &str) -> Value {
        serde_saphyr::from_str(&generated(path).unwrap()).unwrap()
    }

    #[test]
    fn every_job_is_pinned_and_has_a_place_for_the_toolchain() {
        for (path, settings) in [
            (GITHUB_WORKFLOW, "/env"),
            (GITLAB_PIPELINE, "/xp-hooks/variables"),
            (GITLAB_JOB, "/xp-hooks/variables"),
        ] {
            let job = generated(path).unwrap();
            assert_eq!(
                parsed(path).pointer(settings).unwrap()["XP_HOOKS_VERSION"],
                env!("CARGO_PKG_VERSION")
            );
            assert!(job.contains("# Set up the toolchain") && !job.contains("@\n") && !job.contains('\r'));
        }
        assert_eq!(generated(".github/workflows/test.yml"), None);
    }

    #[test]
    fn the_github_job_needs_nothing_that_a_fork_lacks() {
        let job = generated(GITHUB_WORKFLOW).unwrap();
        assert!(!job.contains("vars.") && !job.contains("secrets."));
    }

    #[test]
    fn the_required_github_check_was_judged_for_the_pull_requests_own_target() {
        let workflow = parsed(GITHUB_WORKFLOW);
        assert!(workflow["on"]["pull_request"]["types"].as_array().unwrap().contains(&"edited".into()));
        assert!(workflow["jobs"]["xp-hooks"]["name"].as_str().unwrap().contains("'xp-hooks on push'"));
    }

    #[test]
    fn the_gitlab_job_never_makes_a_pipeline_that_other_jobs_are_missing_from() {
        let (whole, included) = (parsed(GITLAB_PIPELINE), parsed(GITLAB_JOB));
        assert!(whole["workflow"]["rules"].is_array() && whole["xp-hooks"]["stage"] == "test");
        assert!(included["workflow"].is_null() && included["xp-hooks"]["stage"] == ".post");
        assert_eq!(included["xp-hooks-protected"]["stage"], ".pre");
    }
}
