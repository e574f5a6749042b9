//! Tests that a change removes, skips, focuses or lets fail.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use foldhash::HashSet;

use super::cases::{self, Case, is_bare_return};
use super::file::{File, Mark, Version};
use super::likeness::{Pairing, Phrases, unformatted, words};
use super::removed_code::{LazyRemovedCode, RemovedCode};
use super::{Kind, Role, Weakening, assertions};
use crate::text;

const EXCUSES: [Role; 3] = [Role::Skip, Role::Focus, Role::ExpectedFailure];
const TESTING: [Role; 6] =
    [Role::Test, Role::Assertion, Role::Trivial, Role::Skip, Role::Focus, Role::ExpectedFailure];
/// The share of a removed test or assertion that the added lines must hold for it to count as rewritten.
pub const REWRITTEN: f64 = 0.6;

pub fn weakened<'a>(files: &'a [File<'a>]) -> Result<Vec<Weakening>> {
    let may_lose = files.iter().any(may_lose_tests);
    let (adds_excuse, adds_trivial) = (adds(files, &EXCUSES)?, adds(files, &[Role::Trivial])?);
    if !may_lose && !adds_excuse && !adds_trivial {
        return Ok(Vec::new());
    }
    let has_tests =
        |version: &Version<'_>| version.rules(&TESTING).any(|rule| rule.has_keyword_in(&version.text));
    let tested: Vec<&File<'_>> =
        files.iter().filter(|file| has_tests(&file.old) || has_tests(&file.new)).collect();
    let cases = cases::paired(&tested)?;
    let removed_code = LazyRemovedCode::new(files);
    let mut found = removed(files, &cases, &removed_code)?;
    if adds_excuse {
        found.extend(excused(&cases)?);
    }
    if may_lose || adds_trivial {
        found.extend(assertions::weakened(&cases, &removed_code)?);
    }
    Ok(found)
}

fn adds<'a>(files: &'a [File<'a>], roles: &[Role]) -> Result<bool> {
    for file in files {
        if !file.new.changed_marks(roles)?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn changes_keyword(version: &Version<'_>, roles: &[Role]) -> bool {
    version.rules(roles).any(|rule| version.changes_keyword_of(rule))
}

/// Besides being deleted, a test can be wrapped in a comment, cut short, or moved to where no runner looks.
fn may_lose_tests(File { old, new }: &File<'_>) -> bool {
    let hides = |lines: &str| {
        let is_opening = |line: &str| {
            let Some(syntax) = new.language.map(|language| &language.syntax) else { return false };
            let quotes = syntax.quotes.iter().filter(|quote| quote.multiline).map(|quote| quote.open);
            syntax
                .block_comments
                .iter()
                .map(|(open, _)| open.trim())
                .chain(quotes)
                .any(|open| line.starts_with(open))
        };
        lines.lines().any(|line| is_bare_return(line.as_bytes()) || is_opening(line.trim_start()))
    };
    changes_keyword(old, &[Role::Test])
        || (old.rules(&[Role::Test]).any(|rule| rule.has_keyword_in(&old.text)) || old.start_of_tests() == 0)
            && (changes_keyword(old, &[Role::Assertion]) || old.path != new.path || new.changed().any(hides))
}

/// The phrases that the change adds to tests and their helpers, without those of tests that it only moves.
fn written(files: &[File<'_>], cases: &Pairing<Case<'_>>) -> Phrases {
    // Every file has an entry, since what lies outside its tests has an empty body.
    let mut moved: BTreeMap<usize, Vec<&Range<usize>>> = BTreeMap::new();
    for (_, new) in cases.pairs.iter().filter(|(old, new)| old.digest == new.digest) {
        moved.entry(new.version.file).or_default().push(&new.body);
    }
    let mut phrases = Phrases::default();
    for (file, bodies) in moved {
        let new = &files[file].new;
        let mut code = new.lexed().code.clone();
        code[..new.start_of_tests()].fill(b' ');
        bodies.into_iter().for_each(|body| code[body.clone()].fill(b' '));
        if new.rules(&[Role::Test]).next().is_some() {
            new.hunks.iter().for_each(|hunk| phrases.add(Phrases::of(&code[hunk.clone()])));
        }
    }
    cases.new.iter().for_each(|case| phrases.add(Phrases::of(case.version.code(&case.span))));
    phrases
}

fn removed(
    files: &[File<'_>],
    cases: &Pairing<Case<'_>>,
    removed_code: &LazyRemovedCode<'_>,
) -> Result<Vec<Weakening>> {
    if cases.old.is_empty() {
        return Ok(Vec::new());
    }
    let identity = |case: &Case<'_>| (case.name.clone(), case.digest);
    let staying: HashSet<_> = cases.pairs.iter().map(|(_, new)| identity(new)).collect();
    let called: HashSet<&[u8]> = cases.new.iter().flat_map(|case| calls(case.code())).collect();
    let (written, growing) = (written(files, cases), files_gaining_tests(cases));
    let mut names: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for case in &cases.old {
        let File { old, new } = &files[case.version.file];
        let name = case.name.as_deref().unwrap_or_default().as_bytes();

        let lives_on = staying.contains(&identity(case))
            || called.contains(name)
            || Phrases::of(case.code()).share_in(&written) >= REWRITTEN
            || (growing.contains(&old.file) && is_replaced_by_more(case, new));
        let went_with_its_code = |removed: &RemovedCode<'_>| {
            removed.is_named_in(old.code(&case.span))
                || removed.is_described_by(name)
                || (!new.exists && removed.is_topic_of(old))
        };
        if !lives_on && !went_with_its_code(removed_code.get()?) {
            names.entry(old.file).or_default().extend(case.name.clone());
        }
    }
    if !names.is_empty() {
        let removed = removed_code.get()?;
        names.retain(|file, names| names.len() > removed.allowance_for(&files[*file].old));
    }
    let report = |(file, subjects): (usize, Vec<String>)| {
        let listed = text::list(subjects.iter().map(|name| format!("`{name}`")));
        let message = format!("The change removes {}: {listed}.", text::count(subjects.len(), "test"));
        Weakening {
            kind: Kind::TestRemoved,
            path: files[file].old.path.clone(),
            line: None,
            subjects,
            message,
        }
    };
    Ok(names.into_iter().map(report).collect())
}

fn files_gaining_tests(cases: &Pairing<Case<'_>>) -> HashSet<usize> {
    cases.new.iter().map(|case| case.version.file).collect()
}

/// Whether text a few times as long, with most of the test's words, now stands in its place.
fn is_replaced_by_more(case: &Case<'_>, new: &Version<'_>) -> bool {
    let hunks = &new.hunks[case.version.hunks_in(&case.span)];
    let length: usize = hunks.iter().map(ExactSizeIterator::len).sum();
    (2 * case.body.len()..20 * case.body.len()).contains(&length) && {
        let in_its_place: Vec<u8> = hunks.iter().flat_map(|hunk| new.code(hunk)).copied().collect();
        Phrases::of_words(case.code(), 0).share_in(&Phrases::of_words(&in_its_place, 0)) >= REWRITTEN
    }
}

/// The name before each opening parenthesis. A test that others call has become their helper.
fn calls(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    let callers = code.split_inclusive(|byte| *byte == b'(').filter(|part| part.ends_with(b"("));
    callers.filter_map(|part| words(part).last())
}

fn excuses<'c, 'a>(case: &'c Case<'a>) -> Result<Vec<(&'c Case<'a>, Mark<'a>)>> {
    Ok(case.marks(&EXCUSES)?.into_iter().map(|mark| (case, mark)).collect())
}

/// Skips, focus and expected failures that a test, or a file outside its tests, did not have before.
fn excused(cases: &Pairing<Case<'_>>) -> Result<Vec<Weakening>> {
    let is_conditional = |case: &Case<'_>, mark: &Mark<'_>| {
        mark.rule.only_existing || (mark.rule.role == Role::Skip && case.nests(mark))
    };
    let had_tests: HashSet<usize> =
        cases.pairs.iter().filter(|(old, _)| old.name.is_some()).map(|(_, new)| new.version.file).collect();
    let growing = files_gaining_tests(cases);
    // Outside the tests, a mark may have come from another file along with the group that it is on.
    let mut marks = Pairing::new(Vec::new(), Vec::new());
    let paired = cases.pairs.iter().map(|(old, new)| (Some(old), new));
    for (old, new) in paired.chain(cases.new.iter().map(|new| (None, new))) {
        // A condition outside the tests may be there for the file's new ones.
        let is_for_new_tests = new.name.is_none() && growing.contains(&new.version.file);
        let existed = old.is_some() && had_tests.contains(&new.version.file) && !is_for_new_tests;
        let mut own = Pairing::new(old.map_or(Ok(Vec::new()), excuses)?, excuses(new)?);
        own.by(|(_, mark)| Some(unformatted(mark.raw(&mark.line()))))
            .by(|(case, mark)| Some((mark.rule.role, is_conditional(case, mark))));
        own.new.retain(|(case, mark)| !is_conditional(case, mark) || (existed && own.old.is_empty()));
        marks.old.extend(own.old);
        marks.new.extend(own.new);
    }
    marks.by(|(case, mark)| case.name.is_none().then(|| unformatted(mark.raw(&mark.line()))));
    let report = |(case, mark): &(&Case<'_>, Mark<'_>)| {
        let tests =
            case.name.as_ref().map_or_else(|| "tests".to_owned(), |name| format!("the test `{name}`"));
        let (kind, what) = match mark.rule.role {
            Role::Focus => (Kind::TestFocused, format!("focuses {tests}, so that no others run")),
            Role::ExpectedFailure => (Kind::ExpectedFailure, format!("expects {tests} to fail")),
            _ => (Kind::TestSkipped, format!("skips {tests}")),
        };
        let line = mark.version.quote(&(mark.start_of_word()..mark.line().end));
        let subject = case.name.clone().unwrap_or_else(|| line.clone());
        mark.version.weakening(kind, Some(mark.span.start), subject, format!("The change {what}: `{line}`."))
    };
    Ok(marks.new.iter().map(report).collect())
}
