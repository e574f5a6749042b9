//! Decides which candidates a team's allowlists and switches excuse.

use std::collections::HashMap;

use super::gitleaks_ids::Sighting;
use super::pattern::Pattern;
use super::{Custom, Kind, KindScope, default_paths};
use crate::secrets::bytes::{Lines, contains};
use crate::secrets::candidate::{Candidate, RuleRef};
use crate::secrets::looks::entropy;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Secret,
    Match,
    Line,
}

#[derive(Default)]
pub struct Allowlist {
    pub scope: KindScope,
    /// Every kind of test that it has must pass, not just one.
    pub needs_all: bool,
    pub commits: Vec<String>,
    pub paths: Vec<Pattern>,
    pub has_default_paths: bool,
    pub regexes: Vec<Pattern>,
    pub target: Target,
    pub stopwords: Vec<String>,
}

impl Allowlist {
    fn has_path(&self, path: &[u8]) -> bool {
        // An archive's members are covered by its own path too.
        let outer = path.split(|&byte| byte == b'!').next().unwrap_or(path);
        let is_listed = |path: &[u8]| {
            self.has_default_paths && default_paths::has(path)
                || self.paths.iter().any(|it| it.is_match(path))
        };
        !path.is_empty() && (is_listed(path) || outer.len() < path.len() && is_listed(outer))
    }

    /// Excuses everything at this path, whatever the rule, value or commit.
    pub fn skips(&self, path: &[u8]) -> bool {
        let only_paths = self.commits.is_empty() && self.regexes.is_empty() && self.stopwords.is_empty();
        self.scope.is_none() && (!self.needs_all || only_paths) && self.has_path(path)
    }
}

/// Judges the candidates of one file.
pub struct Judge<'a> {
    custom: &'a Custom,
    path: &'a [u8],
    /// By allowlist and line: a long line may hold many candidates.
    lines: HashMap<(usize, usize), bool>,
}

impl<'a> Judge<'a> {
    pub fn new(custom: &'a Custom, path: &'a [u8]) -> Self {
        Self { custom, path, lines: HashMap::new() }
    }

    /// An excused match of a team's rule must not hide another rule's match of the same text.
    pub fn drop_excused_custom(&mut self, candidates: &mut Vec<Candidate>, text: &[u8]) {
        candidates.sort_by_key(|candidate| candidate.span.start);
        let mut lines = Lines::new(text);
        candidates.retain(|candidate| {
            let (number, line) = lines.seek(candidate.span.start);
            matches!(candidate.rule, RuleRef::Builtin(_)) && !self.custom.replaces_builtin
                || self.candidate(candidate, number, &text[line]).is_some()
        });
    }

    /// Like [`Self::candidate`], for a finding about the file as a whole.
    pub fn file(&mut self, rule: RuleRef) -> Option<Vec<String>> {
        self.candidate(&Candidate::new(rule, b"", 0..0, 0..0), 0, b"")
    }

    /// `None` if it is excused; else the commits in which it would be.
    pub fn candidate(&mut self, candidate: &Candidate, number: usize, line: &[u8]) -> Option<Vec<String>> {
        let (custom, seen) = (self.custom, Sighting { candidate, path: self.path, line });
        let mut limits = custom.limits.iter().filter(|limit| Kind::is_among(&limit.kinds, seen));
        let is_outside = limits.any(|limit| {
            limit.entropy.is_some_and(|least| entropy(&candidate.value) <= least)
                || limit.path.as_ref().is_some_and(|path| !path.is_match(self.path))
        });
        let is_replaced = custom.replaces_builtin && matches!(candidate.rule, RuleRef::Builtin(_));
        if is_outside || is_replaced || Kind::is_among(&custom.disabled, seen) {
            return None;
        }
        let mut commits = Vec::new();
        for (index, list) in custom.allowlists.iter().enumerate() {
            if list.scope.as_ref().is_some_and(|kinds| !Kind::is_among(kinds, seen)) {
                continue;
            }
            let tests = self.tests(index, candidate, number, line);
            let mut tests = tests.into_iter().flatten();
            match list.needs_all {
                true if !tests.all(|passed| passed) => {}
                true if list.commits.is_empty() => return None,
                false if tests.any(|passed| passed) => return None,
                _ => commits.extend_from_slice(&list.commits),
            }
        }
        Some(commits)
    }

    /// The outcome of each kind of test that an allowlist has, commits aside.
    fn tests(
        &mut self,
        index: usize,
        candidate: &Candidate,
        number: usize,
        line: &[u8],
    ) -> [Option<bool>; 3] {
        let list = &self.custom.allowlists[index];
        let matches = |text: &[u8]| !text.is_empty() && list.regexes.iter().any(|regex| regex.is_match(text));
        [
            (list.has_default_paths || !list.paths.is_empty()).then(|| list.has_path(self.path)),
            (!list.stopwords.is_empty())
                .then(|| list.stopwords.iter().any(|word| contains(&candidate.value, word))),
            (!list.regexes.is_empty()).then(|| match list.target {
                Target::Secret => matches(&candidate.value),
                Target::Match => matches(&candidate.whole),
                Target::Line => *self
                    .lines
                    .entry((index, number))
                    .or_insert_with(|| matches(line.strip_suffix(b"\r").unwrap_or(line))),
            }),
        ]
    }
}
