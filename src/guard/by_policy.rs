//! What the guard can decide only with the repository's policy at hand.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Denial;
use super::front_ends::JjPush;
use super::inline_allows::Rewrite;
use super::paths::Checkout;
use super::session::Session;
use crate::evaluate::{self, Occasion};
use crate::event::{Event, OldTip, Update, Via, jj};
use crate::finding::Finding;
use crate::gates::command::Commands;
use crate::gates::secret::Secret;
use crate::git::Repo;

/// Enough to act on, and short enough for an agent's context.
const MOST_FINDINGS: usize = 10;

/// Why a tool call that is sound in itself may not go ahead.
pub fn objection(session: &Session) -> Result<Option<String>> {
    for rewrite in &session.rewrites {
        if adds_inline_allow(rewrite)? {
            return Ok(Some(Denial::InlineAllow.to_string()));
        }
    }
    for push in &session.jj_pushes {
        if let Some(reason) = blocked_push(push)? {
            return Ok(Some(reason));
        }
    }
    premature_edit(&session.edited)
}

/// In prose an inline allow may be an example, so there it counts only beside a secret.
fn adds_inline_allow(rewrite: &Rewrite) -> Result<bool> {
    let Some(checkout) = Checkout::around(&rewrite.path) else { return Ok(false) };
    let (repo, name) = (enter(&checkout.root)?, checkout.name_of(&rewrite.path)?);
    let rules = evaluate::standing_rules(&repo)?;
    let Some(gate) = rules.gate::<Secret>() else { return Ok(false) };
    let is_code = !name.starts_with(".git/") && rules.policy.is_code(name.as_bytes());
    Ok((is_code && rewrite.marks_more())
        || rewrite.excuses_more(&gate.scanner(&repo, &rules.policy.source.origin)?, &name))
}

fn blocked_push(push: &JjPush) -> Result<Option<String>> {
    let Some(checkout) = Checkout::around(&push.folder).filter(Checkout::uses_xp_hooks) else {
        return Ok(None);
    };
    let repo = enter(&checkout.root)?;
    // The team's checks may outlast the agent's patience with a hook, and it then goes ahead.
    if evaluate::standing_rules(&repo)?.gate::<Commands>().is_some() {
        return Ok(Some(Denial::UnjudgedPush.to_string()));
    }
    let events = match jj::pushes(&checkout.root, &push.args) {
        // The agent's shell may have a PATH that its hooks lack.
        Err(error) if error.is::<std::io::Error>() => vec![push_of_every_branch(&repo)?],
        events => events?,
    };
    let mut findings = Vec::new();
    for event in &events {
        let report = evaluate::judge(&repo, event, &Occasion::Real);
        anyhow::ensure!(report.errors.is_empty(), "{}", report.errors.join("; "));
        findings.extend(report.findings);
    }
    Ok(listed(&findings).map(|list| format!("jj runs no git hooks, and they would block this push.\n{list}")))
}

/// jj keeps its bookmarks as git's branches.
fn push_of_every_branch(repo: &Repo) -> Result<Event> {
    let mut updates = Vec::new();
    for (name, tip) in repo.references("refs/heads/*")? {
        let pushed = repo.reference(&name.replacen("refs/heads/", "refs/remotes/origin/", 1))?;
        if pushed != Some(tip) {
            let old = pushed.map_or(OldTip::None, |id| OldTip::Reported(id.to_string()));
            updates.push(Update {
                target: Some(name.clone()),
                source: Some(name),
                old,
                new: tip.to_string(),
            });
        }
    }
    Ok(Event::Push { via: Via::Hook { remote: "origin".into() }, updates })
}

/// Why these files may not be edited yet, if any is code and the design is not approved.
fn premature_edit(edited: &[PathBuf]) -> Result<Option<String>> {
    let mut by_checkout = std::collections::BTreeMap::<PathBuf, Vec<String>>::new();
    for path in edited {
        let Some(checkout) = Checkout::around(path) else { continue };
        let name = checkout.name_of(path)?;
        if !Path::new(&name).starts_with(".git") && checkout.uses_xp_hooks() {
            by_checkout.entry(checkout.root).or_default().push(name);
        }
    }
    for (root, paths) in by_checkout {
        let repo = enter(&root)?;
        let policy = evaluate::standing_rules(&repo)?.policy;
        if !policy.settings.guard.design_first {
            continue;
        }
        // The answer is the same for all code, so one file is asked about.
        let is_code =
            |path: &&String| policy.is_code(path.as_bytes()) && !repo.is_ignored(path).unwrap_or(false);
        let Some(path) = paths.iter().find(is_code) else { continue };
        if let Some(list) = listed(&evaluate::may_edit(&repo, path)?) {
            return Ok(Some(format!("code is edited only once its design is approved.\n{list}")));
        }
    }
    Ok(None)
}

/// What a commit and a push still lack.
pub fn unfinished(cwd: &Path) -> Result<Option<String>> {
    let Some(checkout) = Checkout::around(cwd).filter(Checkout::uses_xp_hooks) else { return Ok(None) };
    let repo = enter(&checkout.root)?;
    if !evaluate::guard_settings(&repo)?.report_on_stop {
        return Ok(None);
    }
    let standing = evaluate::status(&repo)?;
    let errors = [standing.commit.errors, standing.push.errors].concat();
    anyhow::ensure!(errors.is_empty(), "{}", errors.join("; "));
    // A commit is rehearsed as if it had code in it; without any, evidence for it is not missing.
    let mut findings = [standing.commit.findings, standing.push.findings].concat();
    findings.retain(|finding| standing.has_code || ["secret", "frozen", "policy"].contains(&finding.gate()));
    Ok(listed(&findings).map(|list| {
        format!("xp-hooks: this work cannot be committed or pushed yet. Supply what it lacks, or tell the user.\n{list}")
    }))
}

/// The evaluation runs git where this process stands.
fn enter(root: &Path) -> Result<Repo> {
    std::env::set_current_dir(root)?;
    Repo::open_at(root)
}

fn listed(findings: &[Finding]) -> Option<String> {
    let mut lines = Vec::new();
    for finding in findings.iter().filter(|finding| finding.blocks()) {
        let place = finding.path.as_ref().map(|path| format!(" ({path})")).unwrap_or_default();
        let line = format!("- {}{place}: {} Next: {}", finding.code, finding.message, finding.fix);
        if lines.len() < MOST_FINDINGS && !lines.contains(&line) {
            lines.push(line);
        }
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}
