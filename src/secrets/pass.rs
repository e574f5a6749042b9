//! One scan of one file: through its archives and encodings to matches, within the limits.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;

use super::archive::{Budget, Fault, Format, MAX_EXPANDED_BYTES};
use super::builtin::{ENV_FILE, RULES};
use super::bytes::Lines;
use super::candidate::{Candidate, RuleRef, most_specific};
use super::custom::{Custom, Judge};
use super::decode::{self, wide};
use super::place::FilePlace;
use super::{MAX_FILE_BYTES, Match, Scan, detect, digest, file_names, redact};
use crate::text::sha256;

/// The most archives and encodings that may lie around a value.
const MAX_DEPTH: usize = 10;
/// Decoded text may total this many times the text that holds it, plus `DECODED_ALLOWANCE`.
const DECODED_FACTOR: usize = 16;
const DECODED_ALLOWANCE: usize = 1 << 20;
const ALLOWING_TOOLS: [&str; 2] = ["xp-hooks", "gitleaks"];

pub struct Pass<'a> {
    custom: &'a Custom,
    budget: Budget,
    decodable: Cell<usize>,
    refusal: RefCell<Option<String>>,
    unopened: RefCell<Option<String>>,
}

/// A text, and how it was reached.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// With `!` before each archive member.
    pub path: &'a [u8],
    pub place: &'a FilePlace,
    pub depth: usize,
}

/// What one text holds.
#[derive(Default)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    /// Matches in archives that were encoded in the text, each with the encoded stretch.
    pub packed: Vec<(Range<usize>, Match)>,
}

impl<'a> Pass<'a> {
    pub fn new(custom: &'a Custom) -> Self {
        Self {
            custom,
            budget: Budget::default(),
            decodable: Cell::new(DECODED_ALLOWANCE),
            refusal: RefCell::default(),
            unopened: RefCell::default(),
        }
    }

    pub fn finish(self, matches: Vec<Match>) -> Scan {
        Scan { matches, refusal: self.refusal.into_inner(), unopened: self.unopened.into_inner() }
    }

    pub fn is_refused(&self) -> bool {
        self.refusal.borrow().is_some()
    }

    fn refuse(&self, reason: String) {
        self.refusal.borrow_mut().get_or_insert(reason);
    }

    fn is_too_deep(&self, depth: usize) -> bool {
        if depth >= MAX_DEPTH {
            self.refuse(format!("it nests more than {MAX_DEPTH} archives and encodings"));
        }
        depth >= MAX_DEPTH
    }

    /// Everything in a file or an archive member, whose own name is `name`.
    pub fn file(&self, path: &[u8], name: &[u8], content: &[u8], depth: usize) -> Vec<Match> {
        if self.custom.skips(path) {
            return Vec::new();
        }
        if content.len() > MAX_FILE_BYTES {
            self.refuse(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
            return Vec::new();
        }
        let site =
            Site { path, place: &FilePlace::inside(path.strip_suffix(name).unwrap_or(path), name), depth };
        let narrow = wide::encoding(content).map(|encoding| encoding.decode(content).0);
        let mut matches = match (Format::of_file(name, content), &narrow) {
            (Some(format), _) => self.packed_file(format, site, name, content),
            (None, Some(narrow)) => self.wide_file(site, content, narrow.as_bytes()),
            (None, None) => self.text(site, content),
        };
        let content = narrow.as_ref().map_or(content, |narrow| narrow.as_bytes());
        let by_name = self.by_name(path, name, content, matches.is_empty());
        matches.splice(0..0, by_name);
        matches
    }

    /// A file can start as UTF-16 and go on as something else, so both readings count.
    fn wide_file(&self, site: Site, content: &[u8], narrow: &[u8]) -> Vec<Match> {
        let mut matches = self.text(site, narrow);
        matches.iter_mut().for_each(|found| found.encodings.insert(0, "UTF-16"));
        with_other_values(matches, self.text(site, content))
    }

    fn by_name(&self, path: &[u8], name: &[u8], content: &[u8], is_alone: bool) -> Vec<Match> {
        // A `.env` file is one finding whatever it holds, so editing a published one adds none.
        let builtin = file_names::suspect(name)
            .filter(|&rule| rule != ENV_FILE || self.custom.env_files.blocks(name))
            .filter(|&rule| (is_alone || rule == ENV_FILE) && !file_names::is_harmless(rule, name, content))
            .map(|rule| (RuleRef::Builtin(rule), if rule == ENV_FILE { path } else { content }));
        let rules = builtin.into_iter().chain(self.custom.by_path(path).map(|rule| (rule, path)));
        let judged = rules.filter_map(|(rule, value)| {
            let allowed_commits = Judge::new(self.custom, path).file(rule)?;
            let inline_allowed = has_inline_allow(&content[..super::bytes::line_end(content, 0)]);
            let is_guessable = value != path && digest::is_guessable_file(value);
            Some(Match { inline_allowed, allowed_commits, is_guessable, ..self.new_match(rule, value) })
        });
        judged.collect()
    }

    fn packed_file(&self, format: Format, site: Site, name: &[u8], content: &[u8]) -> Vec<Match> {
        let (members, is_whole) = self.archive(format, site, name, content);
        let leave_unopened = |why: String| _ = self.unopened.borrow_mut().get_or_insert(why);
        match format {
            _ if is_whole => {}
            Format::Closed(what) if site.depth == 0 => leave_unopened(format!("it is {what}")),
            Format::Closed(what) => leave_unopened(format!("it holds {what}")),
            // Many formats, such as some for pictures, merely end in something like a zip.
            Format::AppendedZip => leave_unopened("it ends in a zip that cannot be read".into()),
            Format::Pdf => leave_unopened(
                "it holds PDF text that is encrypted, damaged, or stored in a way that is not read".into(),
            ),
            _ => self.refuse(format!("it is a damaged {} archive", format.name())),
        }
        if is_whole && !format.is_partly_plain() {
            return members;
        }
        with_other_values(self.text(site, content), members)
    }

    /// The matches in an archive's members, and whether it was read as far as the limits allow.
    fn archive(&self, format: Format, site: Site, name: &[u8], content: &[u8]) -> (Vec<Match>, bool) {
        let mut matches = Vec::new();
        if self.is_too_deep(site.depth) {
            return (matches, true);
        }
        let opened = self.budget.open(format, content, &mut |member, content| {
            let mut found = if member.is_empty() {
                let mut found = self.file(site.path, format.inner_name(name), content, site.depth + 1);
                found.iter_mut().for_each(|found| found.encodings.insert(0, format.name()));
                found
            } else {
                self.member(site, member, content)
            };
            matches.append(&mut found);
        });
        if format == Format::Pdf {
            // A stream and the text that it draws show the same values, and neither has the file's lines.
            let mut known = HashSet::new();
            matches.retain(|found| known.insert(found.digest.clone()));
            matches.iter_mut().for_each(|found| found.line = found.line.filter(|_| found.member.is_some()));
        }
        match opened {
            Ok(()) => {}
            Err(Fault::TooLarge) => {
                self.refuse(format!("it expands to more than {} MiB", MAX_EXPANDED_BYTES >> 20))
            }
            Err(Fault::MemberTooLarge) => {
                self.refuse(format!("it holds a file larger than {} MiB", MAX_FILE_BYTES >> 20))
            }
            Err(Fault::Locked) if !matches!(format, Format::Pdf | Format::Closed(_)) => {
                self.refuse("it holds a file that is encrypted, or packed by an unusual method".into())
            }
            Err(Fault::Locked | Fault::Damaged) => return (matches, false),
        }
        (matches, true)
    }

    fn member(&self, site: Site, name: &[u8], content: &[u8]) -> Vec<Match> {
        let path = [site.path, b"!", name].concat();
        let mut matches = self.file(&path, name, content, site.depth + 1);
        let in_name = self.text(Site { path: &path, place: &FilePlace::default(), ..site }, name);
        matches.extend(in_name.into_iter().map(|found| Match { line: None, ..found }));
        if !matches.is_empty() {
            let shown = redact::masked(self.custom, &name.to_str_lossy()).into_owned();
            for found in &mut matches {
                found.member = Some(
                    found.member.take().map_or_else(|| shown.clone(), |inner| format!("{shown}!{inner}")),
                );
            }
        }
        matches
    }

    /// The matches in one text, with their lines, less those that an allowlist excuses.
    pub fn text(&self, site: Site, text: &[u8]) -> Vec<Match> {
        let Found { mut candidates, packed } = self.search(site, text, true);
        if candidates.is_empty() && packed.is_empty() {
            return Vec::new();
        }
        let mut judge = Judge::new(self.custom, site.path);
        judge.drop_excused_custom(&mut candidates, text);
        let (mut lines, mut allow) = (Lines::new(text), (0, false));
        let mut matches = Vec::new();
        for candidate in most_specific(candidates) {
            let (number, line) = lines.seek(candidate.span.start);
            if allow.0 != number {
                allow = (number, has_inline_allow(&text[line.clone()]));
            }
            if let Some(allowed_commits) = judge.candidate(&candidate, number, &text[line]) {
                let found = self.new_match(candidate.rule, &candidate.value);
                matches.push(Match {
                    line: Some(number),
                    is_guessable: digest::is_guessable(&candidate),
                    former: candidate.former,
                    encodings: candidate.encodings,
                    inline_allowed: allow.1,
                    allowed_commits,
                    ..found
                });
            }
        }
        let mut packed = packed;
        packed.sort_by_key(|(stretch, _)| stretch.start);
        let mut lines = Lines::new(text);
        matches.extend(
            packed
                .into_iter()
                .map(|(stretch, found)| Match { line: Some(lines.seek(stretch.start).0), ..found }),
        );
        matches
    }

    /// Every candidate in a text and in all that it decodes to, overlapping ones too.
    pub fn search(&self, site: Site, text: &[u8], with_custom: bool) -> Found {
        self.decodable.set(self.decodable.get() + DECODED_FACTOR * text.len());
        self.layer(site, text, with_custom)
    }

    fn layer(&self, site: Site, text: &[u8], with_custom: bool) -> Found {
        let mut found = Found::default();
        detect::builtin(text, site.place, &mut found.candidates);
        if with_custom {
            self.custom.detect(site.path, text, &mut found.candidates);
        }
        decode::each(text, &mut |decoded| {
            let Some(left) = self.decodable.get().checked_sub(decoded.text.len()) else {
                return self.refuse(format!("it decodes to more than {DECODED_FACTOR} times its size"));
            };
            self.decodable.set(left);
            if self.is_too_deep(site.depth) {
                return;
            }
            let site = Site { depth: site.depth + 1, ..site };
            let mut inner = self.layer(site, &decoded.text, true);
            if let Some(format) = Format::of(&decoded.text) {
                // Damage counts only in a real file: an encoded snippet of an archive is no archive.
                let (members, _) = self.archive(format, site, b"", &decoded.text);
                inner.packed.extend(members.into_iter().map(|found| (0..decoded.text.len(), found)));
            }
            inner.candidates.iter_mut().for_each(|candidate| decoded.lift(candidate));
            found.candidates.append(&mut inner.candidates);
            for (stretch, mut packed) in inner.packed {
                packed.encodings.insert(0, decoded.encoding);
                found.packed.push((decoded.cover(&stretch), packed));
            }
        });
        found
    }

    fn new_match(&self, rule: RuleRef, value: &[u8]) -> Match {
        let (rule, description) = match rule {
            RuleRef::Builtin(index) => (RULES[index].id, RULES[index].description),
            RuleRef::Custom { index, .. } => self.custom.describe(index),
        };
        Match {
            rule: rule.into(),
            description: description.into(),
            digest: sha256(value),
            ..Match::default()
        }
    }
}

/// Joins two readings of one file, so that a value which both show is one finding.
fn with_other_values(mut matches: Vec<Match>, more: Vec<Match>) -> Vec<Match> {
    let known: HashSet<String> = matches.iter().map(|found| found.digest.clone()).collect();
    matches.extend(more.into_iter().filter(|found| !known.contains(&found.digest)));
    matches
}

pub fn has_inline_allow(text: &[u8]) -> bool {
    let follows_tool = |at: usize| ALLOWING_TOOLS.iter().any(|tool| text[..at].ends_with_str(tool));
    text.find_iter(":allow").any(follows_tool)
}
