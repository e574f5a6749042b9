//! The range that a CI service is asking about, from its variables.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Event, OldTip, Update, Via, is_null};

/// What was typed on the command line. It overrides the service.
#[derive(Debug, Default)]
pub struct Range {
    pub base: Option<String>,
    pub head: Option<String>,
    pub target: Option<String>,
    /// Whether a GitLab branch is judged as if it had a merge request, also before one is open.
    pub as_merge_request: bool,
}

struct Detected {
    update: Update,
    default_branch: Option<String>,
}

/// `variable` gives an environment variable that is set and not empty. `holds` says whether a ref holds a commit.
pub fn event(
    typed: Range,
    variable: impl Fn(&str) -> Option<String>,
    holds: impl Fn(&str, &str) -> Result<bool>,
) -> Result<Event> {
    let is_explicit = typed.base.is_some() || typed.head.is_some();
    let detected = match (variable("GITHUB_EVENT_NAME"), variable("CI_COMMIT_SHA")) {
        _ if is_explicit => None,
        (Some(name), _) => Some(github(&name, &variable)?),
        (None, Some(commit)) => {
            // A branch with no commit of its own proposes nothing.
            let is_proposed = awaits_merge(&typed, &variable) && !holds(&default_ref(&variable), &commit)?;
            Some(if is_proposed { gitlab_proposal(commit, &variable) } else { gitlab(commit, &variable) })
        }
        (None, None) => None,
    };
    let Detected { mut update, default_branch } = detected.unwrap_or_else(|| {
        let old = typed.base.map_or(OldTip::None, |base| {
            if is_null(&base) && base.len() >= 40 { OldTip::None } else { OldTip::Required(base) }
        });
        Detected {
            update: Update {
                target: None,
                source: None,
                old,
                new: typed.head.unwrap_or_else(|| "HEAD".to_owned()),
            },
            default_branch: None,
        }
    });
    update.target = typed.target.map(|name| full_name(&name)).or(update.target);
    let updates = if is_null(&update.new) && update.new.len() >= 40 { Vec::new() } else { vec![update] };
    Ok(Event::Push { via: Via::Ci { default_branch }, updates })
}

fn full_name(branch: &str) -> String {
    if branch.starts_with("refs/") { branch.to_owned() } else { format!("refs/heads/{branch}") }
}

fn github(name: &str, variable: &impl Fn(&str) -> Option<String>) -> Result<Detected> {
    const REMEDY: &str = "pass --base and --head instead";
    let path =
        variable("GITHUB_EVENT_PATH").with_context(|| format!("GITHUB_EVENT_PATH is not set; {REMEDY}"))?;
    let read =
        || Ok::<Value, anyhow::Error>(serde_json::from_str(&crate::text::decode(&std::fs::read(&path)?))?);
    let payload = read().with_context(|| format!("cannot read GitHub's event at {path}; {REMEDY}"))?;
    let optional = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    let field = |pointer: &str| {
        optional(pointer).with_context(|| format!("GitHub's {name} event has no {pointer}; {REMEDY}"))
    };
    let (target, old, new) = match name {
        "push" => (
            optional("/ref").or_else(|| variable("GITHUB_REF")),
            OldTip::reported(&optional("/before").unwrap_or_default()),
            field("/after")?,
        ),
        "merge_group" => (
            optional("/merge_group/base_ref"),
            OldTip::Required(field("/merge_group/base_sha")?),
            field("/merge_group/head_sha")?,
        ),
        // GITHUB_SHA is a merge that GitHub made up.
        _ if name.starts_with("pull_request") => {
            let target = optional("/pull_request/base/ref").or_else(|| variable("GITHUB_BASE_REF"));
            (target, OldTip::Proposed(field("/pull_request/base/sha")?), field("/pull_request/head/sha")?)
        }
        _ => (
            variable("GITHUB_REF"),
            OldTip::None,
            variable("GITHUB_SHA").unwrap_or_else(|| "HEAD".to_owned()),
        ),
    };
    let update = Update { target: target.as_deref().map(full_name), source: None, old, new };
    Ok(Detected { update, default_branch: optional("/repository/default_branch") })
}

fn gitlab(commit: String, variable: &impl Fn(&str) -> Option<String>) -> Detected {
    let (target, old, new) = match (variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"), variable("CI_COMMIT_TAG")) {
        (Some(base), _) => {
            let target =
                variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").or_else(|| variable("CI_DEFAULT_BRANCH"));
            (target, OldTip::Proposed(base), variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").unwrap_or(commit))
        }
        (None, Some(tag)) => (Some(format!("refs/tags/{tag}")), OldTip::None, commit),
        (None, None) => {
            let target = variable("CI_COMMIT_BRANCH").or_else(|| variable("CI_COMMIT_REF_NAME"));
            (target, OldTip::reported(&variable("CI_COMMIT_BEFORE_SHA").unwrap_or_default()), commit)
        }
    };
    Detected {
        update: Update { target: target.as_deref().map(full_name), source: None, old, new },
        default_branch: variable("CI_DEFAULT_BRANCH"),
    }
}

/// Where there are only branch pipelines, a branch's decides its merge. GitLab does not say into what.
fn gitlab_proposal(commit: String, variable: &impl Fn(&str) -> Option<String>) -> Detected {
    Detected {
        update: Update { target: None, source: None, old: OldTip::None, new: commit },
        default_branch: variable("CI_DEFAULT_BRANCH"),
    }
}

/// A protected branch may be proposed too, but a push to it is judged as such.
fn awaits_merge(typed: &Range, variable: &impl Fn(&str) -> Option<String>) -> bool {
    (typed.as_merge_request || variable("CI_OPEN_MERGE_REQUESTS").is_some())
        && ["CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_COMMIT_TAG"].iter().all(|name| variable(name).is_none())
        && variable("CI_COMMIT_REF_PROTECTED").is_none_or(|protected| protected != "true")
        && variable("CI_COMMIT_BRANCH") != variable("CI_DEFAULT_BRANCH")
}

fn default_ref(variable: &impl Fn(&str) -> Option<String>) -> String {
    format!("refs/remotes/origin/{}", variable("CI_DEFAULT_BRANCH").unwrap_or_else(|| "HEAD".to_owned()))
}
