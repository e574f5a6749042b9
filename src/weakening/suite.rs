//! Tests that a change removes, skips, focuses or lets fail.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashSet;

use super::cases::{self, Case, is_bare_return};
use super::file::{File, Mark, Version};
use super::likeness::{Pairing, Phrases, unformatted, words};
use super::removed_code::RemovedCode;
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
    let rest = RestOfChange { files, removed_code: OnceCell::new(), added: OnceCell::new() };
    let mut found = removed(&cases, &rest)?;
    if adds_excuse {
        found.extend(excused(&cases)?);
    }
    if may_lose || adds_trivial {
        found.extend(assertions::weakened(&cases, &rest)?);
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

/// What else the change does that may account for a test or an assertion that is gone.
pub struct RestOfChange<'a> {
    files: &'a [File<'a>],
    removed_code: OnceCell<RemovedCode<'a>>,
    added: OnceCell<Phrases>,
}

impl<'a> RestOfChange<'a> {
    pub fn removed_code(&self) -> Result<&RemovedCode<'a>> {
        if let Some(known) = self.removed_code.get() {
            return Ok(known);
        }
        let removed = RemovedCode::of(self.files)?;
        Ok(self.removed_code.get_or_init(|| removed))
    }

    /// Whether the lines that the change adds to tests say much the same as `code`.
    pub fn rewrites(&self, code: &[u8]) -> bool {
        let added = self.added.get_or_init(|| {
            let mut added = Phrases::default();
            for File { new, .. } in
                self.files.iter().filter(|file| file.new.rules(&[Role::Test]).next().is_some())
            {
                let start = new.start_of_tests();
                let in_tests = new.hunks.iter().filter(|hunk| hunk.end > start);
                in_tests.for_each(|hunk| added.add(Phrases::of(new.code(hunk))));
            }
            added
        });
        Phrases::of(code).share_in(added) >= REWRITTEN
    }
}

fn removed(cases: &Pairing<Case<'_>>, rest: &RestOfChange<'_>) -> Result<Vec<Weakening>> {
    if cases.old.is_empty() {
        return Ok(Vec::new());
    }
    let identity = |case: &Case<'_>| (case.name.clone(), unformatted(case.code()));
    let staying: HashSet<_> = cases.pairs.iter().map(|(_, new)| identity(new)).collect();
    let called: HashSet<&[u8]> = cases.new.iter().flat_map(|case| calls(case.code())).collect();
    let mut names: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for case in &cases.old {
        let File { old, new } = &rest.files[case.version.file];
        let name = case.name.as_deref().unwrap_or_default().as_bytes();
        let is_uncollected = new.exists && new.rules(&[Role::Test]).next().is_none();
        let lives_on = staying.contains(&identity(case))
            || called.contains(name)
            || (!is_uncollected && (rest.rewrites(case.code()) || is_replaced_by_more(case, new)));
        let went_with_its_code = |removed: &RemovedCode<'_>| {
            removed.is_named_in(old.code(&case.span))
                || removed.is_described_by(name)
                || (!new.exists && removed.is_topic_of(old))
        };
        if !lives_on && !went_with_its_code(rest.removed_code()?) {
            names.entry(old.file).or_default().extend(case.name.clone());
        }
    }
    let report = |(file, subjects): (usize, Vec<String>)| {
        let listed = text::list(subjects.iter().map(|name| format!("`{name}`")));
        let message = format!("The change removes {}: {listed}.", text::count(subjects.len(), "test"));
        Weakening {
            kind: Kind::TestRemoved,
            path: rest.files[file].old.path.clone(),
            line: None,
            subjects,
            message,
        }
    };
    Ok(names.into_iter().map(report).collect())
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

/// Skips, focus and expected failures that a test, or a file outside its tests, did not have before.
fn excused(cases: &Pairing<Case<'_>>) -> Result<Vec<Weakening>> {
    let [before, after] = cases::holdings(cases, &EXCUSES)?;
    let is_conditional = |case: &Case<'_>, mark: &Mark<'_>| {
        mark.rule.only_existing || (mark.rule.role == Role::Skip && case.nests(mark))
    };
    let had_tests: HashSet<usize> =
        cases.pairs.iter().filter(|(old, _)| old.name.is_some()).map(|(_, new)| new.version.file).collect();
    let gains_tests: HashSet<usize> = cases.new.iter().map(|case| case.version.file).collect();
    // Outside the tests, a mark may have come from another file along with the group that it is on.
    let mut marks = Pairing::new(Vec::new(), Vec::new());
    let paired = cases.pairs.iter().map(|(old, new)| (Some(old), new));
    for (old, new) in paired.chain(cases.new.iter().map(|new| (None, new))) {
        // A condition outside the tests may be there for the file's new ones.
        let is_for_new_tests = new.name.is_none() && gains_tests.contains(&new.version.file);
        let existed = old.is_some() && had_tests.contains(&new.version.file) && !is_for_new_tests;
        let mut own = Pairing::new(
            old.iter().flat_map(|old| before.by(old).iter().map(|mark| (*old, mark))).collect(),
            after.by(new).iter().map(|mark| (new, mark)).collect(),
        );
        own.by(|(_, mark)| Some(unformatted(mark.raw(&mark.line()))))
            .by(|(case, mark)| Some((mark.rule.role, is_conditional(case, mark))));
        own.new.retain(|(case, mark)| !is_conditional(case, mark) || (existed && own.old.is_empty()));
        marks.old.extend(own.old);
        marks.new.extend(own.new);
    }
    marks.by(|(case, mark)| case.name.is_none().then(|| unformatted(mark.raw(&mark.line()))));
    let report = |(case, mark): &(&Case<'_>, &Mark<'_>)| {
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
