//! `message`: the style of commit messages, where the policy asks for one.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Gate, Judgement, Kind};
use crate::change::Action;
use crate::finding::{Code, Finding};

/// Rules for commit messages. Subjects that git writes (merge, revert, fixup) are exempt from the style rules.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Message {
    /// Require Conventional Commits.
    conventional: bool,
    /// The Conventional Commits types to allow; any, if empty.
    types: Vec<String>,
    /// The longest subject, in characters.
    max_subject_length: Option<usize>,
    /// A regular expression that the message must match somewhere; `^` is the start of the subject.
    pattern: Option<WrittenRegex>,
    /// Trailers that each commit, other than a merge, must have.
    required_trailers: Vec<String>,
    /// Trailers that no commit may have: `Key`, or `Key: text` for values that hold the text.
    forbidden_trailers: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct WrittenRegex(pub regex::Regex);

impl TryFrom<String> for WrittenRegex {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        regex::Regex::new(&pattern).map(Self)
    }
}

impl From<WrittenRegex> for String {
    fn from(pattern: WrittenRegex) -> Self {
        pattern.0.as_str().to_owned()
    }
}

const REWORD: &str = "Reword the message; for an earlier commit, use `git rebase -i`.";

impl Gate for Message {
    const NAME: &'static str = "message";
    const KIND: Kind = Kind::Message;
    const LOOSER_WHEN_MORE: &'static [&'static str] = &["max_subject_length", "types"];
    const CODES: &'static [Code] = &[
        Code {
            id: "message/conventional",
            meaning: "The subject is not `type(scope): description`, or its type is not allowed.",
            remedy: REWORD,
        },
        Code {
            id: "message/subject-length",
            meaning: "The subject is longer than the policy allows.",
            remedy: REWORD,
        },
        Code {
            id: "message/pattern",
            meaning: "The message does not match the policy's pattern.",
            remedy: REWORD,
        },
        Code {
            id: "message/missing-trailer",
            meaning: "The message's last paragraph lacks a trailer that the policy requires.",
            remedy: REWORD,
        },
        Code {
            id: "message/forbidden-trailer",
            meaning: "The message has a trailer that the policy forbids.",
            remedy: REWORD,
        },
    ];

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let subject = &cx.change.subject;
        let mut findings = Vec::new();
        match &subject.action {
            Action::Commit => return Ok(Judgement::skipped("checked when the message is written")),
            // Git abandons the commit itself.
            Action::Message(text) if text.is_empty() => {}
            Action::Message(text) => {
                findings = self.judge(&String::from_utf8_lossy(text), subject.tips.len(), "Commit again with")
            }
            Action::Push => {
                for id in cx.change.new_commits()? {
                    let commit = cx.change.repo.commit(id)?;
                    let step =
                        format!("Reword commit {id:.7} (`git commit --amend`, or `git rebase -i`) to have");
                    let found =
                        self.judge(&String::from_utf8_lossy(&commit.message), commit.parents.len(), &step);
                    findings.extend(found.into_iter().map(|finding| finding.in_commit(id)));
                }
            }
        }
        Ok(Judgement::of(findings, "messages follow the policy"))
    }
}

impl Message {
    fn judge(&self, message: &str, parents: usize, step: &str) -> Vec<Finding> {
        let is_merge = parents > 1;
        let message = message.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let paragraphs: Vec<&str> = message.trim().split("\n\n").collect();
        let subject = paragraphs[0].lines().next().unwrap_or_default().trim_end();
        let mut findings = Vec::new();
        let mut fault = |what: &str, message: String, wanted: String| {
            findings.push(Finding::error(format!("message/{what}"), message, format!("{step} {wanted}.")));
        };
        if !is_merge && !is_written_by_git(subject) {
            if self.conventional && !self.is_conventional(subject) {
                let types = if self.types.is_empty() {
                    String::new()
                } else {
                    format!(" (types: {})", self.types.join(", "))
                };
                let wanted = format!("a subject such as `fix(parser): handle empty input`{types}");
                fault("conventional", format!("`{subject}` is not a Conventional Commits subject."), wanted);
            }
            // As in `git log --oneline`, the subject is the whole first paragraph.
            let length = without_request_number(paragraphs[0]).chars().count();
            if let Some(most) = self.max_subject_length.filter(|most| length > *most) {
                let wanted = format!("a subject of at most {most}, and the rest after a blank line");
                fault("subject-length", format!("The subject has {length} characters."), wanted);
            }
            if let Some(WrittenRegex(pattern)) = self.pattern.as_ref().filter(|p| {
                ![subject, without_request_number(subject), message.trim()]
                    .iter()
                    .any(|text| p.0.is_match(text))
            }) {
                fault(
                    "pattern",
                    format!("`{subject}` does not match the policy's pattern."),
                    format!("a message that matches `{pattern}`"),
                );
            }
        }
        let has = |paragraphs: &[&str], rule: &str| {
            paragraphs.iter().flat_map(|text| text.lines()).any(|line| is_trailer(line, rule))
        };
        let last = &paragraphs[(paragraphs.len() - 1).max(1)..];
        for rule in self.required_trailers.iter().filter(|rule| !is_merge && !has(last, rule)) {
            fault(
                "missing-trailer",
                format!("The message has no `{rule}` trailer."),
                format!("a `{rule}` line in its last paragraph"),
            );
        }
        for rule in self.forbidden_trailers.iter().filter(|rule| has(&paragraphs[1..], rule)) {
            fault(
                "forbidden-trailer",
                format!("The message has a `{rule}` trailer, which the policy forbids."),
                "no such line".to_owned(),
            );
        }
        findings
    }

    fn is_conventional(&self, subject: &str) -> bool {
        git_conventional::Commit::parse(subject).is_ok_and(|commit| {
            let kind = commit.type_();
            !commit.description().trim().is_empty()
                && (self.types.is_empty() || self.types.iter().any(|known| kind == known.as_str()))
        })
    }
}

/// A forge adds ` (#123)` or ` (!123)` to the subject of a squash, after every check has passed.
fn without_request_number(subject: &str) -> &str {
    let before = subject.strip_suffix(')').map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit()));
    before.and_then(|rest| rest.strip_suffix(" (#").or(rest.strip_suffix(" (!"))).unwrap_or(subject)
}

fn is_written_by_git(subject: &str) -> bool {
    const MERGES: [&str; 7] =
        ["branch ", "branches ", "remote-tracking branch", "tag ", "tags ", "commit ", "pull request "];
    let merges =
        subject.strip_prefix("Merge ").is_some_and(|rest| MERGES.iter().any(|what| rest.starts_with(what)));
    merges
        || ["Revert \"", "Reapply \"", "fixup! ", "squash! ", "amend! "]
            .iter()
            .any(|start| subject.starts_with(start))
}

fn is_trailer(line: &str, rule: &str) -> bool {
    let (key, text) = rule.split_once(':').unwrap_or((rule, ""));
    line.split_once(':').is_some_and(|(name, value)| {
        name.trim_end().eq_ignore_ascii_case(key.trim())
            && !value.trim().is_empty()
            && value.to_lowercase().contains(&text.trim().to_lowercase())
    })
}
