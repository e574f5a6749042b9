//! Tests that a change removes, skips, focuses or lets fail.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::cases::{self, TestPart, is_bare_return};
use super::file::{ComparedFile, RuleMatch, Side};
use super::likeness::{Pairing, Phrases, Written, calls, unformatted};
use super::removed_code::{LazyRemovedCode, RemovedCode};
use super::{Role, Weakening, WeakeningKind, assertions};
use crate::text;

const EXCUSES: [Role; 3] = [Role::Skip, Role::Focus, Role::ExpectedFailure];
const TESTING: [Role; 6] =
    [Role::Test, Role::Assertion, Role::Trivial, Role::Skip, Role::Focus, Role::ExpectedFailure];
/// The share of its words that a test keeps when it is replaced where it stood, or in an overhaul of its file.
const HALF: f64 = 0.5;

pub fn weakened<'a>(files: &'a [ComparedFile<'a>]) -> Result<Vec<Weakening>> {
    let adds = |roles| any(files, |file| Ok(!file.new.changed_marks(roles)?.is_empty()));
    let (adds_excuse, adds_trivial) = (adds(&EXCUSES[..])?, adds(&[Role::Trivial])?);
    let may_lose = any(files, may_lose_tests)?;
    if !may_lose && !adds_excuse && !adds_trivial {
        return Ok(Vec::new());
    }
    let has_tests =
        |version: &Side<'_>| version.rules(&TESTING).any(|rule| rule.has_keyword_in(&version.text));
    let tested: Vec<&ComparedFile<'_>> =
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

fn any<T>(items: impl IntoIterator<Item = T>, is_so: impl Fn(T) -> Result<bool>) -> Result<bool> {
    for item in items {
        if is_so(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A quick look at the changed lines, which spares most changes the comparing of whole tests.
fn may_lose_tests<'a>(ComparedFile { old, new }: &'a ComparedFile<'a>) -> Result<bool> {
    let starts_test = |lines: &str| old.rules(&[Role::Test]).any(|rule| rule.has_keyword_in(lines));
    if old.start_of_tests() > 0 && !starts_test(&old.text) {
        return Ok(false);
    }
    let loses_assertion = |(before, after): (&Range<usize>, &Range<usize>)| {
        let may_assert = |line: &&str| old.rules(&[Role::Assertion]).any(|rule| rule.has_keyword_in(line));
        let had = old.text[before.clone()].lines().filter(may_assert).count();
        if had == 0 || starts_test(&new.text[after.clone()]) {
            return Ok(had > 0);
        }
        let mut marks = new.marks_in(after.clone(), |rule| rule.role == Role::Assertion)?;
        marks.dedup_by_key(|mark| mark.line().start);
        Ok(marks.len() < had)
    };
    // Besides being deleted, a test can be moved to where no runner looks, wrapped in a comment, or cut short.
    let hides = |line: &str| {
        is_bare_return(line.as_bytes())
            || new.language.is_some_and(|language| language.syntax.opens_block(line))
    };
    Ok(old.path != new.path
        || old.changed().any(starts_test)
        || new.changed().flat_map(str::lines).any(hides)
        || any(old.hunks.iter().zip(&new.hunks), loses_assertion)?)
}

/// What the change adds to tests and their helpers, without the tests that it only moves.
fn written(files: &[ComparedFile<'_>], cases: &Pairing<TestPart<'_>>) -> Written {
    // Every file has an entry, since what lies outside its tests has an empty body.
    let mut moved: BTreeMap<usize, Vec<&Range<usize>>> = BTreeMap::new();
    for (_, new) in cases.pairs.iter().filter(|(old, new)| old.digest == new.digest) {
        moved.entry(new.version.file).or_default().push(&new.body);
    }
    let mut written = Written::default();
    for (file, bodies) in moved {
        let new = &files[file].new;
        let mut code = new.lexed().code.clone();
        code[..new.start_of_tests()].fill(b' ');
        bodies.into_iter().for_each(|body| code[body.clone()].fill(b' '));
        if new.rules(&[Role::Test]).next().is_some() {
            new.hunks.iter().for_each(|hunk| written.add(file, &code[hunk.clone()]));
        }
    }
    cases.new.iter().for_each(|case| written.add(case.version.file, case.version.code(&case.span)));
    written
}

fn removed(
    files: &[ComparedFile<'_>],
    cases: &Pairing<TestPart<'_>>,
    removed_code: &LazyRemovedCode<'_>,
) -> Result<Vec<Weakening>> {
    if cases.old.is_empty() {
        return Ok(Vec::new());
    }
    let staying: HashSet<u64> = cases.pairs.iter().map(|(_, new)| new.digest).collect();
    let called: HashSet<&[u8]> = cases.new.iter().flat_map(|case| calls(case.code())).collect();
    let (written, successors) = (written(files, cases), successors(cases));
    let mut names: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for case in &cases.old {
        let ComparedFile { old, new } = &files[case.version.file];
        let name = case.name.as_deref().unwrap_or_default().as_bytes();
        let lives_on = staying.contains(&case.digest)
            || called.contains(name)
            || written.restates(old.file, case.code())
            || is_replaced(case, &successors)
            || (new.is_overhauled() && written.share_of_words(old.file, case.code()) >= HALF);
        let went_with_its_code = |removed: &RemovedCode<'_>| {
            removed.explains(name, old.code(&case.span)) || (!new.exists && removed.is_topic_of(old))
        };
        if !lives_on && !went_with_its_code(removed_code.get()?) {
            names.entry(old.file).or_default().extend(case.name.clone());
        }
    }
    let report = |(file, subjects): (usize, Vec<String>)| {
        let listed = text::list(subjects.iter().map(|name| format!("`{name}`")));
        let message = format!("The change removes {}: {listed}.", text::count(subjects.len(), "test"));
        Weakening {
            kind: WeakeningKind::TestRemoved,
            path: files[file].old.path.clone(),
            line: None,
            subjects,
            message,
        }
    };
    Ok(names.into_iter().map(report).collect())
}

/// The new tests that stand in one hunk: their length, and their words.
type Successors = HashMap<(usize, usize), (usize, Phrases)>;

fn successors(cases: &Pairing<TestPart<'_>>) -> Successors {
    let mut successors = Successors::default();
    for case in &cases.new {
        let (length, words) = successors.entry(case.place()).or_default();
        *length += case.body.len();
        words.add(Phrases::of_telling_words(case.code(), 0));
    }
    successors
}

/// Whether longer tests, with half of its words, now stand in the place of `case`.
fn is_replaced(case: &TestPart<'_>, successors: &Successors) -> bool {
    successors.get(&case.place()).is_some_and(|(length, words)| {
        *length > case.body.len() && Phrases::of_telling_words(case.code(), 0).share_in(words) >= HALF
    })
}

fn excuses<'c, 'a>(case: &'c TestPart<'a>) -> Result<Vec<(&'c TestPart<'a>, RuleMatch<'a>)>> {
    Ok(case.marks(&EXCUSES)?.into_iter().map(|mark| (case, mark)).collect())
}

/// Skips, focus and expected failures that a test, or a file outside its tests, did not have before.
fn excused(cases: &Pairing<TestPart<'_>>) -> Result<Vec<Weakening>> {
    let is_conditional = |case: &TestPart<'_>, mark: &RuleMatch<'_>| {
        mark.rule.only_existing || (mark.rule.role == Role::Skip && case.nests(mark))
    };
    let had_tests: HashSet<usize> =
        cases.pairs.iter().filter(|(old, _)| old.name.is_some()).map(|(_, new)| new.version.file).collect();
    let growing: HashSet<usize> = cases.new.iter().map(|case| case.version.file).collect();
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
    let report = |(case, mark): &(&TestPart<'_>, RuleMatch<'_>)| {
        let tests =
            case.name.as_ref().map_or_else(|| "tests".to_owned(), |name| format!("the test `{name}`"));
        let (kind, what) = match mark.rule.role {
            Role::Focus => (WeakeningKind::TestFocused, format!("focuses {tests}, so that no others run")),
            Role::ExpectedFailure => (WeakeningKind::ExpectedFailure, format!("expects {tests} to fail")),
            _ => (WeakeningKind::TestSkipped, format!("skips {tests}")),
        };
        let line = mark.version.quote(&(mark.start_of_word()..mark.line().end));
        let subject = case.name.clone().unwrap_or_else(|| line.clone());
        mark.version.weakening(kind, Some(mark.span.start), subject, format!("The change {what}: `{line}`."))
    };
    Ok(marks.new.iter().map(report).collect())
}
