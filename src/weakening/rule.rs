//! Rules, and which of them apply to a file. The built-in ones are static data, made from `rules/` by the build.

use std::cell::{Cell, OnceCell};

use anyhow::{Context, Result};
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use super::syntax::{Quote, Syntax};
use crate::policy::Paths;

include!(concat!(env!("OUT_DIR"), "/weakening.rs"));

/// Other people's code, and what tools write.
const FOREIGN: [&str; 8] = [
    "node_modules/",
    "vendor/",
    "vendored/",
    "third_party/",
    "dist/",
    "testdata/",
    "*.min.js",
    "pnpm-lock.yaml",
];

/// What a rule's match is.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The start of a test, whose name is the group `name`.
    Test,
    /// What keeps a test from running.
    Skip,
    /// What keeps all other tests from running.
    Focus,
    /// What lets a test fail.
    ExpectedFailure,
    /// The start of an assertion.
    Assertion,
    /// An assertion that cannot fail. With groups `left` and `right`, only where the two are the same.
    Trivial,
    /// The definition of the group `name`, whose tests may go when it does.
    Definition,
    /// What silences a linter or a type checker, for the codes in the group `items`.
    Suppression,
    /// A number, the group `value`, that must not fall or go. The group `name` tells several apart.
    Floor,
    /// A number, the group `value`, that must not rise.
    Ceiling,
    /// A setting that must not go. Each entry of the group `items` counts by itself.
    Strict,
    /// A setting that must not appear. Each entry of the group `items` counts by itself.
    Lax,
}

impl Role {
    /// The group without which a pattern in this role would find nothing.
    pub fn required_group(self) -> Option<&'static str> {
        match self {
            Self::Floor | Self::Ceiling => Some("value"),
            Self::Definition => Some("name"),
            _ => None,
        }
    }
}

/// Where a match must start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Anchor {
    Code,
    Comment,
    CodeOrString,
    Anywhere,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Reach<'a> {
    /// Every file of the rule's language.
    Language,
    /// The files of the rule's language in which a runner looks for tests.
    Collected,
    /// Those, and the files of their helpers.
    Tests,
    /// The language's other files.
    OutsideTests,
    Named(&'static [&'static str]),
    Paths(&'a Paths),
}

#[derive(Debug)]
pub struct WeakeningRule<'a> {
    pub(super) id: &'a str,
    pub(super) role: Role,
    pub(super) scope: Reach<'a>,
    pub(super) place: Anchor,
    /// Every match holds one of these. With none, the pattern is always tried.
    pub(super) keywords: &'a [&'a str],
    pub(super) pattern: &'a str,
    /// Whether it weakens only a test or a file that was there before, as a skip with a condition does.
    pub(super) only_existing: bool,
    /// The names, and entries of its list, that do not count.
    pub(super) except: &'a [&'a str],
}

impl<'a> WeakeningRule<'a> {
    /// A team's own rule.
    pub fn custom(id: &'a str, role: Role, paths: &'a Paths, pattern: &'a str) -> Self {
        let place = match role {
            Role::Test | Role::Assertion | Role::Trivial | Role::Definition => Anchor::Code,
            Role::Floor | Role::Ceiling | Role::Strict => Anchor::CodeOrString,
            Role::Skip | Role::Focus | Role::ExpectedFailure | Role::Suppression | Role::Lax => {
                Anchor::Anywhere
            }
        };
        Self {
            id,
            role,
            scope: Reach::Paths(paths),
            place,
            keywords: &[],
            pattern,
            only_existing: false,
            except: &[],
        }
    }

    pub(super) fn has_keyword_in(&self, text: &str) -> bool {
        !text.is_empty() && (self.keywords.is_empty() || self.keywords.iter().any(|word| text.contains(word)))
    }
}

pub(super) struct Language {
    pub files: &'static [&'static str],
    /// The files in which the test runner looks for tests.
    pub collected: &'static [&'static str],
    /// The files that hold only tests and their helpers.
    pub test_files: &'static [&'static str],
    /// In other files, what follows this text is tests and their helpers.
    pub tests_follow: Option<&'static str>,
    pub syntax: Syntax,
    /// Its part of `RULES`.
    pub rules: std::ops::Range<usize>,
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| is_named(path, language.files))
    }
}

/// A rule with its pattern, compiled when first needed.
pub(super) struct Matcher<'a> {
    pub rule: &'a WeakeningRule<'a>,
    /// Quick to compile, and slow to search.
    plain: OnceCell<Regex>,
    optimised: OnceCell<Regex>,
    searched: Cell<usize>,
}

impl<'a> Matcher<'a> {
    /// Searching so many bytes with a plain pattern costs about as much as optimising it.
    const LITTLE_TEXT: usize = 3000;

    fn new(rule: &'a WeakeningRule<'a>) -> Self {
        Self { rule, plain: OnceCell::new(), optimised: OnceCell::new(), searched: Cell::new(0) }
    }

    /// The pattern, to search `length` more bytes with.
    pub fn regex(&self, length: usize) -> Result<&Regex> {
        self.searched.set(self.searched.get() + length);
        let pays = self.searched.get() > Self::LITTLE_TEXT;
        let compiled = if pays { &self.optimised } else { &self.plain };
        if let Some(regex) = compiled.get() {
            return Ok(regex);
        }
        // Unicode classes are slow to compile, and no built-in rule needs them.
        let is_custom = matches!(self.rule.scope, Reach::Paths(_));
        let regex = Regex::builder()
            .syntax(syntax::Config::new().multi_line(true).utf8(false).unicode(is_custom))
            .configure(Regex::config().utf8_empty(false).auto_prefilter(pays).hybrid(pays).onepass(pays))
            .build(self.rule.pattern)
            .with_context(|| format!("the weakening rule {}", self.rule.id))?;
        Ok(compiled.get_or_init(|| regex))
    }
}

/// The built-in rules, then a team's own.
pub struct Rulebook<'a>(Vec<Matcher<'a>>);

impl<'a> Rulebook<'a> {
    pub fn new(custom: &'a [WeakeningRule<'a>]) -> Self {
        Self(RULES.iter().chain(custom).map(Matcher::new).collect())
    }

    /// Whether any rule reads this file.
    pub fn covers(&self, path: &str) -> bool {
        self.for_path(path).next().is_some()
    }

    pub(super) fn for_path(&self, path: &str) -> impl Iterator<Item = &Matcher<'a>> {
        let (is_own, language) = (!is_named(path, &FOREIGN), Language::of(path));
        let own_rules = language.filter(|_| is_own).map_or(0..0, |language| language.rules.clone());
        let is_collected = language.is_some_and(|language| is_named(path, language.collected));
        let is_for_tests =
            is_collected || language.is_some_and(|language| is_named(path, language.test_files));
        let name = file_name(path);
        let applies = move |(index, matcher): &(usize, &Matcher<'_>)| match matcher.rule.scope {
            Reach::Language => own_rules.contains(index),
            Reach::Collected => is_collected && own_rules.contains(index),
            Reach::Tests => is_for_tests && own_rules.contains(index),
            Reach::OutsideTests => !is_for_tests && own_rules.contains(index),
            Reach::Named(names) => is_own && names.iter().any(|pattern| fits(name, pattern)),
            Reach::Paths(paths) => paths.matches(path),
        };
        self.0.iter().enumerate().filter(applies).map(|(_, matcher)| matcher)
    }
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Whether the file's name fits one of `patterns`, or a folder's name one that ends in a slash.
pub(super) fn is_named(path: &str, patterns: &[&str]) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    patterns.iter().any(|pattern| match pattern.strip_suffix('/') {
        Some(pattern) => folders.split('/').any(|folder| fits(folder, pattern)),
        None => fits(name, pattern),
    })
}

/// `*` stands for any text. Compiling these as globs would cost more than all the rest of a small change.
fn fits(name: &str, pattern: &str) -> bool {
    let agree = |ours: Option<u8>, theirs: Option<u8>| theirs == Some(b'*') || ours == theirs;
    if !agree(name.bytes().next(), pattern.bytes().next())
        || !agree(name.bytes().next_back(), pattern.bytes().next_back())
    {
        return false;
    }
    let Some((start, rest)) = pattern.split_once('*') else { return name == pattern };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)).is_some_and(|rest| rest.contains(middle))
}
