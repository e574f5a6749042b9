//! What a team adds to the built-in rules: its own rules, allowlists and switches.

mod allowlist;
mod default_paths;
mod gitleaks;
pub mod gitleaks_ids;
pub mod go_pattern;
mod kind;
mod loose;
pub mod pattern;
mod rule;

use aho_corasick::AhoCorasick;
use anyhow::{Context, Result};

use self::allowlist::Allowlist;
pub use self::allowlist::Judge;
use self::kind::{IdSource, Kind};
use self::pattern::Pattern;
use self::rule::Rule;
use super::builtin::RULES;
use super::candidate::{Candidate, RuleRef};
use super::{Gitleaks, Options};
use crate::text::closest;

/// The kinds that something applies to; `None` for all.
type KindScope = Option<Vec<Kind>>;

#[derive(Default)]
pub struct Custom {
    rules: Vec<Rule>,
    /// All keywords, and the rule of each.
    keywords: Option<(AhoCorasick, Vec<usize>)>,
    allowlists: Vec<Allowlist>,
    limits: Vec<Limit>,
    disabled: Vec<Kind>,
    /// `.gitleaks.toml` says `useDefault = false`.
    replaces_builtin: bool,
    pub env_files: super::EnvFiles,
    pub warnings: Vec<String>,
}

/// Narrows built-in rules.
struct Limit {
    kinds: Vec<Kind>,
    entropy: Option<f64>,
    path: Option<Pattern>,
}

impl Custom {
    pub fn new(options: Options) -> Result<Self> {
        let mut custom = Self {
            rules: options.rules.iter().map(Rule::new).collect::<Result<_>>()?,
            env_files: options.env_files,
            ..Self::default()
        };
        if let Some(file) = options.gitleaks {
            gitleaks::load(file, &mut custom).context(".gitleaks.toml")?;
        }
        for id in options.disabled {
            let kinds = custom.resolve(id, IdSource::Policy);
            custom.disabled.extend(kinds);
        }
        let keywords = custom
            .rules
            .iter()
            .enumerate()
            .flat_map(|(index, rule)| rule.keywords.iter().map(move |word| (word, index)));
        let (words, owners): (Vec<&String>, Vec<usize>) = keywords.unzip();
        if !words.is_empty() {
            custom.keywords =
                Some((AhoCorasick::builder().ascii_case_insensitive(true).build(words)?, owners));
        }
        Ok(custom)
    }

    /// All of `file` if it can be read, and otherwise each part of it that can.
    pub fn salvage(file: Gitleaks) -> Vec<Self> {
        let load = |text: &str| {
            Self::new(Options { gitleaks: Some(Gitleaks { text, ..file }), ..Options::default() }).ok()
        };
        match load(file.text) {
            Some(whole) => vec![whole],
            None => gitleaks::fragments(file.text).filter_map(|text| load(&text)).collect(),
        }
    }

    fn reference(&self, index: usize) -> RuleRef {
        RuleRef::Custom { index, broad: self.rules[index].id.contains("generic") }
    }

    /// The kinds that `id` names, ours or gitleaks'; warns if it is unknown.
    fn resolve(&mut self, id: &str, source: IdSource) -> Vec<Kind> {
        let id = id.strip_prefix("secret/").unwrap_or(id);
        let own = (0..self.rules.len()).filter(|&index| self.rules[index].id == id);
        let mut kinds: Vec<Kind> = own.map(|index| Kind::all_of(self.reference(index))).collect();
        match Kind::built_in(id, source) {
            Some(built_in) => kinds.extend(built_in),
            None if kinds.is_empty() => {
                let nearest = closest(id, RULES.iter().map(|rule| rule.id));
                let hint =
                    nearest.map(|nearest| format!(" (the nearest is `{nearest}`)")).unwrap_or_default();
                let source = source.name();
                self.warnings
                    .push(format!("{source} names the rule `{id}`, which does not exist here{hint}"));
            }
            None => {}
        }
        kinds
    }

    pub fn describe(&self, index: usize) -> (&str, &str) {
        (&self.rules[index].id, &self.rules[index].description)
    }

    pub fn skips(&self, path: &[u8]) -> bool {
        self.allowlists.iter().any(|list| list.skips(path))
    }

    /// The rules that flag a file by its path alone.
    pub fn by_path(&self, path: &[u8]) -> impl Iterator<Item = RuleRef> {
        let flags = move |rule: &Rule| {
            rule.pattern.is_none()
                && !rule.is_silent
                && rule.path.as_ref().is_some_and(|it| it.is_match(path))
        };
        (0..self.rules.len())
            .filter(move |&index| flags(&self.rules[index]))
            .map(|index| self.reference(index))
    }

    /// For each rule: does `text` hold one of its keywords, if it has any?
    fn awake(&self, text: &[u8]) -> Vec<bool> {
        let mut awake: Vec<bool> = self.rules.iter().map(|rule| rule.keywords.is_empty()).collect();
        if let Some((automaton, owners)) = &self.keywords {
            automaton
                .find_overlapping_iter(text)
                .for_each(|seen| awake[owners[seen.pattern().as_usize()]] = true);
        }
        awake
    }

    pub fn detect(&self, path: &[u8], text: &[u8], found: &mut Vec<Candidate>) {
        let awake = self.awake(text);
        for (index, rule) in
            self.rules.iter().enumerate().filter(|(index, rule)| awake[*index] && !rule.is_silent)
        {
            let mut hits = rule.hits(path, text);
            for required in &rule.required {
                let is_needed = !hits.is_empty() && awake[required.rule];
                let others = if is_needed { self.rules[required.rule].hits(path, text) } else { Vec::new() };
                hits.retain(|hit| required.is_met(hit, &others));
            }
            found.extend(
                hits.into_iter()
                    .map(|hit| Candidate::new(self.reference(index), text, hit.secret, hit.whole)),
            );
        }
    }

    pub fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    /// Could a rule have a new match in `content`, of which only `regions` have changed?
    pub fn may_match<'a>(
        &self,
        path: &[u8],
        content: &[u8],
        regions: impl Iterator<Item = &'a [u8]>,
    ) -> bool {
        let mut anywhere: Vec<bool> = self.rules.iter().map(|rule| !rule.is_local()).collect();
        for region in regions.take_while(|_| !self.rules.is_empty()) {
            let awake = self.awake(region);
            for (index, rule) in self.rules.iter().enumerate() {
                // A new keyword can wake a match in text that has not changed.
                anywhere[index] = anywhere[index] || awake[index] && !rule.keywords.is_empty();
                if !anywhere[index] && !rule.hits(path, region).is_empty() {
                    return true;
                }
            }
        }
        anywhere.contains(&true) && {
            let awake = self.awake(content);
            self.rules
                .iter()
                .enumerate()
                .any(|(index, rule)| anywhere[index] && awake[index] && !rule.hits(path, content).is_empty())
        }
    }
}
