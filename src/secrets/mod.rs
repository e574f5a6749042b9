//! Finds credentials in bytes. Knows nothing of git or gates, and never hands a value back.

mod archive;
mod builtin;
mod bytes;
mod candidate;
mod changed;
mod custom;
mod decode;
mod detect;
mod digest;
mod file_names;
mod generic;
mod keywords;
mod looks;
mod pass;
mod patterns;
mod place;
mod private_key;
mod redact;
#[cfg(test)]
mod tests;
mod vectors;
mod word_set;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::archive::Format;
use self::custom::Custom;
pub use self::custom::gitleaks_ids;
use self::decode::wide;
pub use self::digest::Former;
pub use self::file_names::EnvFiles;
use self::pass::{Pass, Site};
use self::place::FilePlace;
pub use self::redact::Mask;

pub use self::pass::has_inline_allow;

/// The largest file that is scanned. Callers may refuse a larger one without reading it.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// A team's own kind of secret.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnRule {
    /// Findings get the code `secret/<id>`.
    pub id: String,
    /// What the credential is, for messages.
    #[serde(default)]
    pub description: String,
    /// A regular expression. The secret is its first non-empty group, or else the whole match.
    #[serde(alias = "regex")]
    pub pattern: String,
    /// The pattern is tried only on files that hold one of these, in any letter case.
    #[serde(default)]
    pub keywords: Vec<String>,
    /// A regular expression that the file's path must match.
    #[serde(default)]
    pub path: Option<String>,
    /// The secret's Shannon entropy, in bits for each character, must be above this.
    #[serde(default)]
    pub entropy: Option<f64>,
}

/// A `.gitleaks.toml`.
#[derive(Clone, Copy)]
pub struct Gitleaks<'a> {
    pub text: &'a str,
    /// Gives the text of the file that `[extend] path` names.
    pub read: &'a dyn Fn(&str) -> Result<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub rules: &'a [OwnRule],
    /// Ids of rules to switch off.
    pub disabled: &'a [String],
    pub gitleaks: Option<Gitleaks<'a>>,
    pub env_files: EnvFiles,
}

/// One credential in one place.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Match {
    /// From 1; within the member, for an archive. `None` when the file itself is the finding.
    pub line: Option<usize>,
    pub rule: String,
    pub description: String,
    /// The archive member that holds it, redacted; nested ones are joined by `!`.
    pub member: Option<String>,
    /// The encodings that hid it, outermost first.
    pub encodings: Vec<&'static str>,
    /// SHA-256 of the value, in hex.
    pub digest: String,
    /// The value may be a password, so its digest must not be shown.
    pub is_guessable: bool,
    pub former: Option<Former>,
    /// Its line says `xp-hooks:allow` or `gitleaks:allow`.
    pub inline_allowed: bool,
    /// The commits in which a gitleaks allowlist excuses it.
    pub allowed_commits: Vec<String>,
}

impl Match {
    pub fn is_allowed_in(&self, commit: &str) -> bool {
        self.allowed_commits.iter().any(|allowed| allowed.eq_ignore_ascii_case(commit))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scan {
    /// In the order of the text.
    pub matches: Vec<Match>,
    /// Why part of the content was not checked, as a clause: "it expands to more than 512 MiB".
    pub refusal: Option<String>,
    /// What is packed in a way that the scanner does not open, as a clause: "it is a 7z archive".
    pub unopened: Option<String>,
}

/// The default is the built-in rules alone.
#[derive(Default)]
pub struct Scanner {
    custom: Custom,
}

impl Scanner {
    /// Fails on a pattern or a `.gitleaks.toml` that cannot be read.
    pub fn new(options: Options) -> Result<Self> {
        Ok(Self { custom: Custom::new(options)? })
    }

    /// Ids in the options that name no rule.
    pub fn warnings(&self) -> &[String] {
        &self.custom.warnings
    }

    /// Everything in one file, including what its kind of name makes it.
    pub fn scan(&self, path: &[u8], content: &[u8]) -> Scan {
        let pass = Pass::new(&self.custom);
        let matches = pass.file(path, path, content, 0);
        pass.finish(matches)
    }

    /// What `scan` finds in `content` and in none of the `earlier` versions of the same path.
    ///
    /// A match that has lost its inline allow is new.
    pub fn scan_new(&self, path: &[u8], content: &[u8], earlier: &[&[u8]]) -> Scan {
        // Of a merge's parents, the nearest in size most likely leaves the least to read.
        let nearest = earlier.iter().min_by_key(|old| old.len().abs_diff(content.len()));
        if nearest.is_some_and(|old| self.adds_nothing(path, content, old)) {
            return Scan::default();
        }
        let mut scan = self.scan(path, content);
        for old in earlier {
            if scan.matches.is_empty() {
                break;
            }
            let old = self.scan(path, old).matches;
            let known: HashSet<_> =
                old.iter().map(|old| (&old.rule, &old.digest, old.inline_allowed)).collect();
            let is_known = |new: &Match, allowed: bool| known.contains(&(&new.rule, &new.digest, allowed));
            scan.matches.retain(|new| !is_known(new, false) && !is_known(new, new.inline_allowed));
        }
        scan
    }

    /// True only if the changed regions hold no candidate at all; the plain scans settle the rest.
    fn adds_nothing(&self, path: &[u8], content: &[u8], old: &[u8]) -> bool {
        let is_plain = |text: &[u8]| {
            text.len() <= MAX_FILE_BYTES
                && Format::of_file(path, text).is_none()
                && wide::encoding(text).is_none()
        };
        // Binary data is read whole in the end, so comparing it first would be wasted.
        let is_binary = memchr::memchr(0, bytes::after(content, 0, 256)).is_some();
        if is_binary || !is_plain(content) || !is_plain(old) || file_names::suspect(path).is_some() {
            return content == old;
        }
        let (pass, place) = (Pass::new(&self.custom), FilePlace::of(path));
        if generic::manifest::may_hold_secret(content, &place) {
            return content == old;
        }
        // These act on a whole line, however long.
        let may_cut =
            || !self.custom.has_rules() && place.file_rules.is_empty() && !pass::has_inline_allow(old);
        let regions = changed::regions(content, old, place.reach(), may_cut);
        let is_clean = |region: &Range<usize>| {
            let text = &content[region.clone()];
            !private_key::may_reach(content, region) && memchr::memchr(0, text).is_none() && {
                let found = pass.search(Site { path, place: &place, depth: 0 }, text, false);
                found.candidates.is_empty() && found.packed.is_empty() && !pass.is_refused()
            }
        };
        regions.iter().all(is_clean)
            && !self.custom.may_match(path, content, regions.iter().map(|region| &content[region.clone()]))
    }

    /// Credentials spelled out in a path itself.
    pub fn scan_name(&self, path: &[u8]) -> Scan {
        let mut scan = self.scan_text(path, path);
        scan.matches.iter_mut().for_each(|found| found.line = None);
        scan
    }

    /// Credentials in a commit or tag message.
    pub fn scan_message(&self, message: &[u8]) -> Scan {
        self.scan_text(b"", message)
    }

    fn scan_text(&self, path: &[u8], text: &[u8]) -> Scan {
        let pass = Pass::new(&self.custom);
        let matches = pass.text(Site { path, place: &FilePlace::default(), depth: 0 }, text);
        pass.finish(matches)
    }

    /// Like [`redact`], and masks what the team's own rules match too.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        redact::masked(&self.custom, text)
    }
}

/// Masks whatever a built-in rule matches, encoded forms too.
pub fn redact(text: &str) -> Cow<'_, str> {
    redact::masked(&Custom::default(), text)
}

/// The id and description of each built-in rule.
pub fn rules() -> impl Iterator<Item = (&'static str, &'static str)> {
    builtin::RULES.iter().map(|rule| (rule.id, rule.description))
}
