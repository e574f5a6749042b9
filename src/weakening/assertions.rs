//! Assertions that a change removes from a test that stays, or replaces with ones that say next to nothing.

use std::ops::Range;

use anyhow::Result;
use foldhash::HashSet;

use super::cases::TestPart;
use super::file::RuleMatch;
use super::likeness::{Pairing, Phrases, Written, calls, unformatted, words};
use super::removed_code::LazyRemovedCode;
use super::{Role, Weakening, WeakeningKind};
use crate::text;

/// The share of its words that an edited assertion keeps.
const EDITED: f64 = 0.6;
/// The words that a test gains, for each word of its lost assertions, when it merges them into others.
const MERGED: f64 = 0.4;
/// The new words that make a test a reworked one. Logging in place of an assertion takes fewer.
const REWORKED: usize = 4;

/// How much an assertion says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// It cannot fail.
    Trivial,
    /// Only that there is a value.
    Loose,
    Exact,
}

/// An assertion, with the lines on which it continues.
struct Statement<'a> {
    mark: RuleMatch<'a>,
    span: Range<usize>,
}

pub fn weakened(cases: &Pairing<TestPart<'_>>, removed_code: &LazyRemovedCode<'_>) -> Result<Vec<Weakening>> {
    let (mut found, mut added, mut differences) = (Vec::new(), Written::default(), Vec::new());
    let mut gaining_helpers = HashSet::default();
    for new in &cases.new {
        let statements = statements(new)?;
        if statements.iter().all(|statement| statement.strength() == Claim::Trivial) {
            found.extend(statements.first().map(|statement| made_trivial(new, statement)));
        }
        statements.iter().for_each(|statement| added.add(new.version.file, statement.code()));
    }
    for (old, new) in cases.pairs.iter().filter(|(old, new)| !new.is_as(old)) {
        let mut difference = Pairing::new(statements(old)?, statements(new)?);
        difference.by(|statement| Some(unformatted(statement.code()))).pairs.clear();
        difference.new.iter().for_each(|statement| added.add(new.version.file, statement.code()));
        if new.name.is_none() && difference.new.iter().any(Statement::is_exact) {
            gaining_helpers.insert(new.version.file);
        }
        differences.push((old, new, difference));
    }
    for (old, new, difference) in &mut differences {
        difference.by_likeness(EDITED, |statement| match statement.strength() {
            Claim::Exact => Phrases::of_words(statement.code(), 0),
            Claim::Loose | Claim::Trivial => Phrases::default(),
        });
        let falls = |least| {
            let count = |all: &[Statement<'_>]| all.iter().filter(|one| one.strength() >= least).count();
            count(&difference.old) > count(&difference.new)
        };
        let gained = |strength| difference.new.iter().find(|statement| statement.strength() == strength);
        let is_loosened = falls(Claim::Exact)
            && gained(Claim::Exact).is_none()
            && difference.old.iter().all(Statement::is_exact);
        let stand_in = (gained(Claim::Trivial).filter(|_| falls(Claim::Loose)))
            .or_else(|| gained(Claim::Loose).filter(|_| is_loosened));
        if let Some(statement) = stand_in {
            found.push(made_trivial(new, statement));
        } else if falls(Claim::Loose) && !is_recast(new, difference) && !is_reworked(old, new)? {
            let has_delegated =
                new.name.is_some() && gaining_helpers.contains(&new.version.file) && calls_more(old, new);
            let gone = unexplained(old, &difference.old, &added, removed_code)?;
            found.extend((!has_delegated && gone.len() > difference.new.len()).then(|| removed(new, gone)));
        }
    }
    Ok(found)
}

/// Whether the test now says in fewer assertions what it said in more, as a snapshot or a table of cases does.
fn is_recast(case: &TestPart<'_>, difference: &Pairing<Statement<'_>>) -> bool {
    let length = |statement: &Statement<'_>| words(statement.code()).count();
    let edited: usize = difference.pairs.iter().map(|(old, _)| length(old)).sum();
    let lost: usize = difference.old.iter().map(length).sum();
    (edited > 0 || difference.new.iter().any(Statement::is_exact))
        && case.words_changed().count().saturating_sub(edited) as f64 >= MERGED * lost as f64
}

/// Whether the test still asserts something, and is so different that its assertions cannot be told one from another.
fn is_reworked(old: &TestPart<'_>, new: &TestPart<'_>) -> Result<bool> {
    let before: HashSet<&[u8]> = old.words_changed().collect();
    let is_fresh = |word: &&[u8]| !word[0].is_ascii_digit() && !before.contains(word);
    let fresh: HashSet<&[u8]> = new.words_changed().filter(is_fresh).collect();
    let least = if new.version.is_overhauled() { 1 } else { REWORKED };
    Ok(fresh.len() >= least && statements(new)?.iter().any(Statement::is_exact))
}

fn calls_more(old: &TestPart<'_>, new: &TestPart<'_>) -> bool {
    let before: HashSet<&[u8]> = calls(old.code()).collect();
    calls(new.code()).any(|name| !before.contains(name))
}

/// Of the assertions that `case` has lost, those that went neither elsewhere nor with their code or their helper.
fn unexplained(
    case: &TestPart<'_>,
    lost: &[Statement<'_>],
    added: &Written,
    removed_code: &LazyRemovedCode<'_>,
) -> Result<Vec<String>> {
    let helpers =
        if case.name.is_none() { case.version.changed_marks(&[Role::Definition])? } else { Vec::new() };
    let with_helper: HashSet<usize> = helpers.iter().filter_map(RuleMatch::hunk).collect();
    let (removed, mut quotes) = (removed_code.get()?, Vec::new());
    for statement in lost {
        let is_explained = added.restates(case.version.file, statement.code())
            || statement.mark.hunk().is_some_and(|hunk| with_helper.contains(&hunk))
            || removed.explains(statement.code(), statement.code());
        quotes.extend((!is_explained).then(|| statement.quote()));
    }
    Ok(quotes)
}

/// One for each line on which an assertion starts. Assertions in the code under test are not among them.
fn statements<'a>(case: &TestPart<'a>) -> Result<Vec<Statement<'a>>> {
    let marks = case.marks(&[Role::Assertion, Role::Trivial])?;
    let live = if case.name.is_some() {
        case.body.start..case.reach()
    } else {
        case.version.start_of_tests()..case.span.end
    };
    let mut statements: Vec<Statement<'_>> =
        (marks.into_iter().filter(|mark| live.contains(&mark.span.start)))
            .map(|mark| Statement { span: mark.line(), mark })
            .collect();
    // Of the rules that match in one statement, the one that finds the least in it counts.
    statements.sort_by_key(|statement| (statement.span.start, statement.strength()));
    statements.dedup_by(|later, earlier| later.span.start < earlier.span.end.max(earlier.mark.span.end));
    let mut next = live.end;
    for Statement { mark, span } in statements.iter_mut().rev() {
        *span = span.start.max(live.start)..mark.version.lexed().block_end(span, next);
        next = span.start;
    }
    Ok(statements)
}

impl Statement<'_> {
    fn code(&self) -> &[u8] {
        self.mark.version.code(&self.span)
    }

    fn strength(&self) -> Claim {
        match (self.mark.rule.role, self.mark.rule.only_existing) {
            (Role::Trivial, false) => Claim::Trivial,
            (Role::Trivial, true) => Claim::Loose,
            _ => Claim::Exact,
        }
    }

    fn is_exact(&self) -> bool {
        self.strength() == Claim::Exact
    }

    fn quote(&self) -> String {
        self.mark.version.quote(&self.span)
    }
}

fn made_trivial(case: &TestPart<'_>, statement: &Statement<'_>) -> Weakening {
    let message =
        format!("An assertion in {} checks next to nothing: `{}`.", case.title(), statement.quote());
    case.version.weakening(
        WeakeningKind::AssertionTrivial,
        Some(statement.span.start),
        statement.quote(),
        message,
    )
}

fn removed(case: &TestPart<'_>, subjects: Vec<String>) -> Weakening {
    let message = format!(
        "The change removes {} from {}: {}.",
        text::count(subjects.len(), "assertion"),
        case.title(),
        text::list(subjects.iter().map(|quote| format!("`{quote}`")))
    );
    let line = case.name.as_ref().map(|_| case.version.line_number(case.body.start));
    Weakening {
        kind: WeakeningKind::AssertionRemoved,
        path: case.version.path.clone(),
        line,
        subjects,
        message,
    }
}
