//! The code that a change removes, whose tests may go with it.

use std::cell::OnceCell;

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::Role;
use super::file::{ComparedFile, Side};
use super::likeness::{Phrases, plain, terms, words};

/// So many phrases of the removed lines tie a test to them.
const QUOTED: usize = 3;

/// So many terms of the removed lines do too.
const DESCRIBED: usize = 2;
/// Source that loses so many lines for each that it gains mostly shrinks.
const SHRINKING: usize = 2;
/// The [`terms`] that any code has, whatever it is about.
const KEYWORDS: &str =
    "async await const else false func function none null public return self string thi true void";

pub struct RemovedCode<'a> {
    /// What is no longer defined, and the distinctive words that no longer occur.
    names: HashSet<&'a [u8]>,
    /// What no longer occurs of the removed lines, such as an error's message.
    phrases: Phrases,
    /// The [`terms`] of deleted blocks that the source now uses less.
    terms: HashSet<Vec<u8>>,
    /// The [`topic`] of each deleted source file, and those names in the same form.
    topics: HashSet<String>,
    /// Whether the source mostly shrinks, as when a feature goes or a fix is reverted.
    shrinks: bool,
}

/// Finding it reads every changed file, which waits until a test or an assertion is missing.
pub struct LazyRemovedCode<'a> {
    files: &'a [ComparedFile<'a>],
    found: OnceCell<RemovedCode<'a>>,
}

impl<'a> LazyRemovedCode<'a> {
    pub fn new(files: &'a [ComparedFile<'a>]) -> Self {
        Self { files, found: OnceCell::new() }
    }

    pub fn get(&self) -> Result<&RemovedCode<'a>> {
        if let Some(found) = self.found.get() {
            return Ok(found);
        }
        let found = RemovedCode::of(self.files)?;
        Ok(self.found.get_or_init(|| found))
    }
}

impl<'a> RemovedCode<'a> {
    fn of(files: &'a [ComparedFile<'a>]) -> Result<Self> {
        let (mut defined, mut used, mut topics) =
            (HashSet::default(), HashSet::default(), HashSet::default());
        let (mut phrases, mut lost, mut gained) = (Phrases::default(), 0, 0);
        for ComparedFile { old, new } in
            files.iter().filter(|file| file.old.is_source() || file.new.is_source())
        {
            let end = old.start_of_tests();
            for hunk in old.hunks.iter().filter(|hunk| hunk.start < end) {
                let removed = old.code(&(hunk.start..hunk.end.min(end)));
                phrases.add(Phrases::of(removed));
                used.extend(words(removed).filter(|word| is_distinctive(word)));
            }
            lost += changed_lines_of_source(old);
            gained += changed_lines_of_source(new);
            defined.extend(definitions(old)?);
            topics.extend((end > 0 && !new.exists).then(|| topic(&old.path)));
        }
        for ComparedFile { new, .. } in files {
            for name in definitions(new)? {
                defined.remove(name);
            }
            phrases.remove(&Phrases::of(&new.lexed().code));
            for word in words(&new.lexed().code) {
                used.remove(word);
            }
        }
        defined.extend(used);
        topics.extend(defined.iter().map(|name| plain(&name.to_str_lossy())));
        Ok(Self {
            names: defined,
            phrases,
            terms: dwindling_terms(files),
            topics,
            shrinks: lost >= SHRINKING * gained.max(1),
        })
    }

    /// Whether a test or an assertion is about removed code: it names or quotes some, or describes a deleted block.
    /// A fix deletes blocks too, so unless the source mostly shrinks, only its `title` counts as describing one.
    pub fn explains(&self, title: &[u8], code: &[u8]) -> bool {
        let shared = terms(if self.shrinks { code } else { title }).filter(|term| self.terms.contains(term));
        words(code).any(|word| self.names.contains(word))
            || Phrases::of(code).count_in(&self.phrases) >= QUOTED
            || shared.collect::<HashSet<_>>().len() >= DESCRIBED
    }

    /// Whether a deleted file of tests was about removed code as a whole.
    pub fn is_topic_of(&self, tests: &Side<'_>) -> bool {
        self.topics.contains(&topic(&tests.path))
    }
}

fn changed_lines_of_source(version: &Side<'_>) -> usize {
    let end = version.start_of_tests();
    let lines =
        version.hunks.iter().filter(|hunk| hunk.end <= end).flat_map(|hunk| version.code(hunk).lines());
    lines.filter(|line| words(line).next().is_some() && !is_import(line)).count()
}

fn is_import(line: &[u8]) -> bool {
    words(line)
        .next()
        .is_some_and(|first| matches!(first, b"import" | b"from" | b"use" | b"using" | b"require"))
}

fn dwindling_terms(files: &[ComparedFile<'_>]) -> HashSet<Vec<u8>> {
    let (mut balance, mut deleted) = (HashMap::<Vec<u8>, isize>::default(), HashSet::default());
    for ComparedFile { old, new } in files.iter().filter(|file| file.old.is_source() || file.new.is_source())
    {
        let ends = [old.start_of_tests(), new.start_of_tests()];
        for (before, after) in old.hunks.iter().zip(&new.hunks) {
            let [before, after] = [(old, before, ends[0]), (new, after, ends[1])]
                .map(|(version, hunk, end)| version.code(&(hunk.start.min(end)..hunk.end.min(end))));
            terms(before).for_each(|term| *balance.entry(term).or_default() -= 1);
            terms(after).for_each(|term| *balance.entry(term).or_default() += 1);
            if before.lines().count() > after.lines().count() + 1 {
                deleted.extend(terms(before));
            }
        }
    }
    deleted.retain(|term| balance[term] < 0 && !KEYWORDS.split(' ').any(|word| word.as_bytes() == term));
    deleted
}

/// The names that changed lines define, outside tests and their helpers.
fn definitions<'a>(version: &'a Side<'a>) -> Result<Vec<&'a [u8]>> {
    let end = version.start_of_tests();
    let marks = if end > 0 { version.changed_marks(&[Role::Definition])? } else { Vec::new() };
    let changed = marks.into_iter().filter(|mark| mark.span.start < end);
    Ok(changed.filter_map(|mark| Some(version.code(&mark.name?))).collect())
}

/// A long name, or one of several words, unlike `len` or `value`, is likely to mean one thing in a project.
fn is_distinctive(word: &[u8]) -> bool {
    let has_hump = word.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_constant = word.iter().all(u8::is_ascii_uppercase);
    word.len() >= 7 || (word.len() >= 5 && (has_hump || is_constant || word.contains(&b'_')))
}

/// `cart`, for `cart.py`, `test_cart.py`, `cart/index.spec.ts` and `CartTests.cs` alike.
fn topic(path: &str) -> String {
    let mut names = path.rsplit('/').map(|name| plain(name.split('.').next().unwrap_or_default()));
    let stem = names.find(|name| !matches!(name.as_str(), "index" | "mod" | "init")).unwrap_or_default();
    let stem = stem.strip_prefix("test").unwrap_or(&stem);
    ["tests", "test", "spec"].iter().find_map(|suffix| stem.strip_suffix(suffix)).unwrap_or(stem).to_owned()
}
