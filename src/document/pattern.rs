//! Lists of path and branch patterns, checked when read and compiled when first used.

use std::borrow::Cow;
use std::sync::OnceLock;

use globset::{Candidate, Glob, GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Patterns as in `.gitignore`: one with no slash matches at any depth, and a folder covers all below it.
pub type Paths = Patterns<true>;
/// Patterns in which `*` also crosses slashes.
pub type Branches = Patterns<false>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns<const PATHS: bool> {
    written: Vec<String>,
    patterns: Vec<Pattern<PATHS>>,
}

/// Compiling a glob can cost a tenth of a hook's time, so it waits for a name that holds its literal text.
#[derive(Debug, Clone)]
struct Pattern<const PATHS: bool> {
    text: String,
    literal: String,
    compiled: OnceLock<GlobSet>,
}

impl<const PATHS: bool> Pattern<PATHS> {
    fn new(text: String) -> Result<Self, globset::Error> {
        let plain = text.split(['[', '{', '}', '\\']).next().unwrap_or_default();
        // Only those four characters can make a glob invalid.
        if plain.len() < text.len() {
            Self::parse(&text)?;
        }
        let literal = plain.split(['*', '?', '/']).max_by_key(|run| run.len()).unwrap_or_default().to_owned();
        Ok(Self { text, literal, compiled: OnceLock::new() })
    }

    fn parse(text: &str) -> Result<Glob, globset::Error> {
        GlobBuilder::new(text).literal_separator(PATHS).backslash_escape(true).build()
    }

    fn matches(&self, name: &[u8]) -> bool {
        let compile = || Self::parse(&self.text).and_then(|it| GlobSet::new([it])).expect("it was checked");
        // Unlike `contains_str`, this prepares no searcher for a short name.
        memchr::memmem::find(name, self.literal.as_bytes()).is_some()
            && self.compiled.get_or_init(compile).is_match_candidate(&Candidate::from_bytes(name))
    }
}

impl<const PATHS: bool> Patterns<PATHS> {
    pub fn new<S: Into<String>>(patterns: impl IntoIterator<Item = S>) -> anyhow::Result<Self> {
        let written: Vec<String> = patterns.into_iter().map(Into::into).collect();
        let parse = |pattern: &String| {
            anyhow::ensure!(!pattern.starts_with('!'), "`{pattern}`: patterns cannot be negated");
            let pattern = if PATHS { anchored(pattern) } else { pattern.into() };
            Ok(Pattern::new(pattern.into_owned())?)
        };
        let patterns = written.iter().map(parse).collect::<anyhow::Result<_>>()?;
        Ok(Self { written, patterns })
    }

    pub fn written(&self) -> &[String] {
        &self.written
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    /// Whether a pattern matches `name` itself, and not just a folder above it.
    pub fn names(&self, name: &[u8]) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(name))
    }

    pub fn matches(&self, name: impl AsRef<[u8]>) -> bool {
        let name = name.as_ref();
        let folders = memchr::memchr_iter(b'/', name).filter(|_| PATHS).map(|slash| &name[..slash]);
        folders.chain([name]).any(|part| self.names(part))
    }
}

impl Paths {
    /// For keys that say where a document is, whose patterns all start at the top of the repository.
    pub fn from_the_top(patterns: &[String]) -> anyhow::Result<Self> {
        Self::new(
            patterns
                .iter()
                .map(|pattern| format!("/{}", pattern.trim_start_matches("./").trim_start_matches('/'))),
        )
    }
}

/// Folders are tried one by one when matching, which keeps most patterns off the regex engine.
fn anchored(pattern: &str) -> Cow<'_, str> {
    let pattern = pattern.trim_end_matches('/');
    match pattern.strip_prefix("./").or_else(|| pattern.strip_prefix('/')) {
        Some(rooted) => rooted.into(),
        None if pattern.contains('/') => pattern.into(),
        None => format!("**/{pattern}").into(),
    }
}

impl<const PATHS: bool> TryFrom<Vec<String>> for Patterns<PATHS> {
    type Error = anyhow::Error;

    fn try_from(patterns: Vec<String>) -> anyhow::Result<Self> {
        Self::new(patterns)
    }
}

impl<const PATHS: bool> From<Patterns<PATHS>> for Vec<String> {
    fn from(patterns: Patterns<PATHS>) -> Self {
        patterns.written
    }
}

impl<const PATHS: bool> JsonSchema for Patterns<PATHS> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Patterns".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<String>::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_literal_shortcut_never_changes_a_match() {
        let mut rng = fastrand::Rng::with_seed(11);
        let mut text = |parts: &[&str]| {
            (0..rng.usize(1..5)).map(|_| parts[rng.usize(..parts.len())]).collect::<String>()
        };
        for _ in 0..500 {
            let written = text(&[
                "a", "bc", "/", "*", "**/", "?", "[ab]", "{a,bc}", ".", "\\*", "]", ",", "}", "[", "!",
            ]);
            let (pattern, glob) = (Pattern::<true>::new(written.clone()), Pattern::<true>::parse(&written));
            assert_eq!(pattern.is_ok(), glob.is_ok(), "{written}");
            let (Ok(pattern), Ok(glob)) = (pattern, glob) else { continue };
            let plain = GlobSet::new([glob]).unwrap();
            for name in (0..20).map(|_| text(&["a", "bc", "/", ".", "*"])) {
                assert_eq!(pattern.matches(name.as_bytes()), plain.is_match(&name), "{written} on {name}");
            }
        }
    }
}
