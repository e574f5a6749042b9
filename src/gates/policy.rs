//! `policy`: a change cannot loosen the gates that judge it, and some changes need a person's signature.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::secret::Secret;
use super::{Context, Gate, Judgement, Kind, Rules, loosening};
use crate::change::Stage;
use crate::finding::{Code, Finding};
use crate::git::Delta;
use crate::policy::{FILE, GITLEAKS_FILE, Origin, Purpose, Source};

/// Reports edits to the policy, and checks the signatures that `[signing]` asks for.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyGate {}

const ASK_TO_SIGN: &str =
    "Ask a listed signer to look at the change, run `xp-hooks seal --sign KEY` and commit the seal.";

impl Gate for PolicyGate {
    const NAME: &'static str = "policy";
    const KIND: Kind = Kind::Policy;
    const CODES: &'static [Code] = &[
        Code {
            id: "policy/edited",
            meaning: "The change edits the policy or `.gitleaks.toml`. The base's version judges it; the finding lists what the edit loosens.",
            remedy: "Nothing, if the edit is meant: it takes effect once it is on the base. `xp-hooks check --policy FILE` tries it now.",
        },
        Code {
            id: "policy/broken",
            meaning: "The policy that should judge does not parse, and this change repairs it. The last one that did parse judges instead.",
            remedy: "Merge the repair.",
        },
        Code {
            id: "policy/unsigned",
            meaning: "The policy asks for signatures on a policy edit, a waiver or an override, and too few valid ones cover exactly this change.",
            remedy: ASK_TO_SIGN,
        },
        Code {
            id: "policy/unaccepted",
            meaning: "The policy asks a person to accept the code before it ships, and too few valid signatures cover exactly this code.",
            remedy: ASK_TO_SIGN,
        },
        Code {
            id: "policy/override",
            meaning: "An emergency override is sealed in this change. Where it counts, it turns findings into warnings, except those about secrets and the policy.",
            remedy: "Supply the missing evidence afterwards. An override that no longer fits the change must be sealed again by a person.",
        },
        Code {
            id: "policy/continued",
            meaning: "An approval is carried on from other work: by `seal --continue` within an open sprint, or from the branch that this one is stacked on.",
            remedy: "Nothing: this is a report.",
        },
        Code {
            id: "policy/unproven",
            meaning: "The change brings commits from another protected branch, such as `develop`, that lack the evidence which the target's policy asks for.",
            remedy: "On that branch, run `xp-hooks review --base origin/main` to review all that it brings, and commit the record.",
        },
    ];

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let files = files(cx)?;
        let mut findings = edits(cx, &files)?;
        if let Some(why) = &cx.rules.stands_in_for {
            let message = format!(
                "The policy in force is broken ({why}), so this repair is judged by {}.",
                cx.change.policy.source.label
            );
            findings.push(Finding::warning("policy/broken", message, "Merge the repair.").at(FILE));
        }
        findings.extend(unsigned_edit(cx, &files)?);
        let owed = Vec::from_iter(unaccepted(cx)?);
        Ok(Judgement {
            owed,
            ..Judgement::of(findings, format!("judged by {}", cx.change.policy.source.label))
        })
    }
}

/// The files that make up the rules in force.
fn files(cx: &Context<'_>) -> Result<Vec<String>> {
    let has_gitleaks = cx.change.policy.source.origin.read(cx.change.repo, GITLEAKS_FILE)?.is_some();
    let extended = cx.rules.gate::<Secret>().filter(|_| has_gitleaks).map(|secret| secret.extended_files(cx));
    Ok([FILE, GITLEAKS_FILE].map(str::to_owned).into_iter().chain(extended.into_iter().flatten()).collect())
}

/// A broken edit is an error and no mere finding: once on the base it would stop everyone.
fn edits(cx: &Context<'_>, files: &[String]) -> Result<Vec<Finding>> {
    let (change, repo) = (cx.change, cx.change.repo);
    let in_force = &change.policy.source;
    let judged = Origin::Tree(change.files().clone());
    let mut findings = Vec::new();
    for file in files.iter().filter(|_| matches!(in_force.origin, Origin::Tree(_))) {
        let at_fork = Origin::Tree(change.fork_files.clone()).read(repo, file)?;
        let current = in_force.origin.read(repo, file)?;
        let is_edit = |text: &Option<String>| *text != current && (change.fork.is_none() || *text != at_fork);
        let on_disk =
            repo.workdir().filter(|_| cx.at_commit()).map(|workdir| Origin::Folder(workdir.to_owned()));
        let (edited, is_judged) =
            match (judged.read(repo, file)?, on_disk.map(|disk| disk.read(repo, file)).transpose()?) {
                (text, _) if is_edit(&text) => (text, true),
                (_, Some(text @ Some(_))) if is_edit(&text) => (text, false),
                _ => continue,
            };
        let effect = match edited {
            _ if file != FILE => String::new(),
            None => loosened(cx.rules, &Rules::parse(Source::fallback(repo, change.files().clone())?)?)?,
            Some(text) => match Rules::parse(Source { label: FILE.to_owned(), text, origin: judged.clone() })
            {
                Ok(proposed) => loosened(cx.rules, &proposed)?,
                Err(error) if is_judged => return Err(error),
                Err(error) => format!(" It does not parse: {error:#}."),
            },
        };
        let message =
            format!("The edit to {file} is not in force yet; this is judged by {}.{effect}", in_force.label);
        findings.push(
            Finding::warning("policy/edited", message, "It takes effect once it is on the base.").at(file),
        );
    }
    Ok(findings)
}

fn loosened(old: &Rules, new: &Rules) -> Result<String> {
    let ways = loosening::between(old, new)?;
    Ok(if ways.is_empty() { String::new() } else { format!(" It loosens the gates: {}.", ways.join("; ")) })
}

fn unsigned_edit(cx: &Context<'_>, files: &[String]) -> Result<Option<Finding>> {
    let is_needed = cx.is_landing() && cx.change.policy.settings.signing.policy > 0;
    let is_policy = |delta: &Delta| files.iter().any(|file| delta.path == *file);
    if !is_needed || !cx.change.deltas()?.iter().any(is_policy) {
        return Ok(None);
    }
    let signed = cx.evidence.signatures_over(Purpose::Policy, is_policy)?;
    let message = format!("The edit to the policy {}.", signed.shortfall());
    Ok((!signed.suffice()).then(|| Finding::error("policy/unsigned", message, ASK_TO_SIGN).at(FILE)))
}

fn unaccepted(cx: &Context<'_>) -> Result<Option<Finding>> {
    let is_needed = cx.change.stage == Stage::Ship && cx.change.policy.settings.signing.acceptance > 0;
    if !is_needed || cx.exemption()?.is_some() {
        return Ok(None);
    }
    let signed = cx.evidence.signatures_for(Purpose::Acceptance)?;
    let message = format!("A person must accept this code before it ships. It {}.", signed.shortfall());
    Ok((!signed.suffice()).then(|| Finding::error("policy/unaccepted", message, ASK_TO_SIGN)))
}
