//! The secret gate's codes, and the wording of its findings.

use anyhow::Result;
use bstr::ByteSlice;

use super::excuses::Listed;
use super::search::{Hit, Part, What};
use super::waivers::Waiver;
use crate::finding::{Code, Finding};
use crate::git::Repo;
use crate::git::history::Provenance;
use crate::policy::GITLEAKS_FILE;
use crate::secrets::{Match, Scanner};

const UNCHECKED: Code = Code {
    id: "secret/unchecked",
    meaning: "A file is past a limit, such as 256 MiB or an archive that expands to 512 MiB, so it was not searched in full. For a kind of packing that is never opened, such as 7z, this is a warning.",
    remedy: "Keep the file out of git or in Git LFS. If you know what it holds, waive it with `xp-hooks allow`.",
};
const UNUSED_WAIVER: Code = Code {
    id: "secret/unused-waiver",
    meaning: "A scan of every ref found nothing with this waiver's fingerprint.",
    remedy: "Delete the line, unless the finding is on a branch that this clone lacks.",
};
const SHARED_WAIVER: Code = Code {
    id: "secret/shared-waiver",
    meaning: "Version 0.1 made this waiver's fingerprint from a line that many private keys start with, so it excuses nothing.",
    remedy: "Delete the line. Run `xp-hooks scan`, since other keys may have passed under it, and waive each dead key by its own fingerprint.",
};
const GUESSABLE_WAIVER: Code = Code {
    id: "secret/guessable-waiver",
    meaning: "This waiver holds a fast hash of a short value, as version 0.1 wrote them. It still counts.",
    remedy: "Waive the finding again with `xp-hooks allow`, which replaces the line.",
};
pub const BAD_WAIVER: Code = Code {
    id: "secret/bad-waiver",
    meaning: "A line under `.xp-hooks/waivers/` or in `.gitleaksignore` cannot be read, so it excuses nothing.",
    remedy: "Correct or delete the line. `xp-hooks allow` writes a valid waiver.",
};
const UNKNOWN_RULE: Code = Code {
    id: "secret/unknown-rule",
    meaning: "The policy or `.gitleaks.toml` names a rule that xp-hooks does not have, so that entry does nothing.",
    remedy: "Tell whoever keeps that file. A rule's id is the part of its code after `secret/`.",
};
const BROKEN_CONFIG: Code = Code {
    id: "secret/broken-config",
    meaning: "The `.gitleaks.toml` in force cannot be read, and the judged tree's can. The change is judged without either.",
    remedy: "Merge the repair.",
};
const ANY_RULE: Code = Code {
    id: "secret/*",
    meaning: "A credential is in a file, a file name, a commit message or a tag. The rest of the code is the rule that found it.",
    remedy: "Rotate the credential, then take it out of every commit that holds it. If it is no live credential, waive it with `xp-hooks allow`.",
};
pub const CODES: &[Code] = &[
    ANY_RULE,
    UNCHECKED,
    UNUSED_WAIVER,
    SHARED_WAIVER,
    GUESSABLE_WAIVER,
    BAD_WAIVER,
    UNKNOWN_RULE,
    BROKEN_CONFIG,
];

pub struct Wording<'a> {
    pub repo: &'a Repo,
    pub scanner: &'a Scanner,
    /// Whether the commits are still the author's to rebase.
    pub is_unpublished: bool,
}

impl Wording<'_> {
    pub fn finding(&self, hit: &Hit, waiver: Option<&Waiver>) -> Result<Finding> {
        let is_uncommitted = matches!(hit.origin, Provenance::Index | Provenance::Outside);
        let then = if is_uncommitted { "" } else { " and commit the waiver" };
        let allow = format!("`xp-hooks allow {} --reason TEXT`{then}", hit.fingerprint());
        let (place, removal) = (place(hit), self.removal(hit)?);
        let mut finding = match &hit.what {
            What::Secret(found) => {
                let rotate = if is_uncommitted { ", and rotate it if it was ever shared" } else { "" };
                let first = if rotate.is_empty() { "Rotate the credential, then take" } else { "Take" };
                let fix =
                    format!("{first} it out{removal}{rotate}. If it is no live credential, run {allow}.");
                Finding::error(format!("secret/{}", found.rule), describe(found, &place), fix)
                    .on_line(found.line)
            }
            What::Unchecked { why, .. } => {
                let fix =
                    format!("Take the file out{removal}. If you know that it holds no secret, run {allow}.");
                Finding::error(UNCHECKED.id, format!("{place} was not checked: {why}."), fix)
            }
            What::Unopened { why, .. } => {
                let fix = format!(
                    "Unpack it and run `xp-hooks scan --dir` on the result. If it holds no secret, run {allow}."
                );
                Finding::warning(UNCHECKED.id, format!("{place} was not opened: {why}."), fix)
            }
        };
        if let Some(day) = waiver.filter(|waiver| waiver.has_expired()).and_then(|waiver| waiver.until) {
            finding.message += &format!(" Its waiver ended on {day}.");
        }
        finding.path =
            (!hit.path.is_empty()).then(|| self.scanner.redact(&hit.path.to_str_lossy()).into_owned());
        finding.commit = hit.commit().map(|id| id.to_string());
        finding.fingerprint = Some(hit.fingerprint().to_owned());
        Ok(finding)
    }

    /// Completes "take it out".
    fn removal(&self, hit: &Hit) -> Result<String> {
        let is_message = hit.part == Part::Message;
        Ok(match hit.origin {
            Provenance::Index if is_message => " of the message".to_owned(),
            Provenance::Index => " of what is staged".to_owned(),
            Provenance::Outside => String::new(),
            Provenance::Tag(id) => {
                format!(": `git for-each-ref --points-at {id:.12}` names the ref to delete and make again")
            }
            Provenance::Commit { id, .. } if self.is_unpublished => {
                let is_root = self.repo.commit(id)?.parents.is_empty();
                let start = if is_root { "--root".to_owned() } else { format!("{id:.12}^") };
                let step = if is_message { "`reword`" } else { "`edit` and amend it" };
                format!(
                    " of the history: run `git rebase -i --rebase-merges {start}`, and mark {id:.7} {step}"
                )
            }
            Provenance::Commit { .. } => {
                let option = match hit.secret() {
                    _ if is_message => "--replace-message",
                    Some(Match { line: Some(_), member: None, .. }) => "--replace-text",
                    _ => "--invert-paths --path",
                };
                format!(" of the history, for example with `git filter-repo {option} FILE`")
            }
        })
    }
}

fn place(hit: &Hit) -> String {
    match (hit.part, hit.origin) {
        (Part::Name, Provenance::Tag(id)) if hit.path.is_empty() => format!("The name of a ref to {id:.7}"),
        (Part::Name, _) => "The file's name".to_owned(),
        (Part::Message, Provenance::Index) => "The commit message".to_owned(),
        (Part::Message, Provenance::Commit { id, .. }) => format!("The message of commit {id:.7}"),
        (Part::Message, Provenance::Tag(id)) => format!("The message or name of tag {id:.7}"),
        (_, Provenance::Outside) if hit.path.is_empty() => "The input".to_owned(),
        (_, Provenance::Outside) => "This file".to_owned(),
        (_, Provenance::Index) => "The staged file".to_owned(),
        (_, Provenance::Commit { id, .. }) => format!("In commit {id:.7}, this file"),
        (_, Provenance::Tag(id)) => format!("The content under object {id:.7}"),
    }
}

fn describe(found: &Match, place: &str) -> String {
    let what =
        if found.description.is_empty() { &found.rule } else { found.description.trim_end_matches('.') };
    let member = found.member.as_ref().map(|member| format!(", inside {member}")).unwrap_or_default();
    let encoded = if found.encodings.is_empty() {
        String::new()
    } else {
        format!(", encoded as {}", found.encodings.join(" over "))
    };
    format!("{place} holds a secret: {what}{member}{encoded}.")
}

pub fn unused_waiver(listed: &Listed) -> Finding {
    // A password that was erased from history could be guessed from a plain fingerprint in a log.
    let message = "No finding has this waiver's fingerprint.";
    Finding::warning(UNUSED_WAIVER.id, message, UNUSED_WAIVER.remedy).at(&listed.path).on_line(listed.line)
}

pub fn shared_waiver(listed: &Listed) -> Finding {
    let message = "Many private keys share this waiver's fingerprint, so it excuses none.";
    Finding::warning(SHARED_WAIVER.id, message, SHARED_WAIVER.remedy).at(&listed.path).on_line(listed.line)
}

pub fn guessable_waiver(listed: &Listed, better: &str) -> Finding {
    let message = "This waiver counts, but its short value can be guessed quickly from its fingerprint.";
    let until = listed.waiver.until.map(|day| format!(" --until {day}")).unwrap_or_default();
    let fix = format!("Run `xp-hooks allow {better} --reason TEXT{until}`, which replaces the line.");
    Finding::warning(GUESSABLE_WAIVER.id, message, fix).at(&listed.path).on_line(listed.line)
}

pub fn unknown_rules(scanner: &Scanner) -> Vec<Finding> {
    scanner
        .warnings()
        .iter()
        .map(|warning| Finding::warning(UNKNOWN_RULE.id, warning, UNKNOWN_RULE.remedy))
        .collect()
}

pub fn broken_config(error: &anyhow::Error) -> Finding {
    let message =
        format!("The {GITLEAKS_FILE} in force is broken ({error:#}), so this is judged without it.");
    Finding::warning(BROKEN_CONFIG.id, message, BROKEN_CONFIG.remedy).at(GITLEAKS_FILE)
}
