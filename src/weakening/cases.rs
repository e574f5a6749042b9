//! The tests in a file, and which test after the change is which from before it.

use std::ops::Range;

use anyhow::Result;

use super::Role;
use super::file::{File, Mark, Version};
use super::likeness::{Pairing, Phrases, plain, unformatted, words};
use super::syntax::lines_from;

/// The share of a body that must stay for a test with a new name to count as the same.
const RENAMED: f64 = 0.5;

/// Short tests share most of their words by chance.
const FEWEST_WORDS: usize = 16;

/// One test, or all of a file that lies outside its tests.
pub struct Case<'a> {
    pub version: &'a Version<'a>,
    /// `None` for what lies outside the tests.
    pub name: Option<String>,
    /// With its annotations.
    pub span: Range<usize>,
    /// What follows its name.
    pub body: Range<usize>,
    /// The indentation of its own statements.
    depth: usize,
}

/// Every test in `files`, paired with its other self. What lies outside a file's tests is always paired.
pub fn paired<'a>(files: &[&'a File<'a>]) -> Result<Pairing<Case<'a>>> {
    let mut cases = Pairing::new(Vec::new(), Vec::new());
    for file in files {
        cases.old.extend(Case::all_in(&file.old)?);
        cases.new.extend(Case::all_in(&file.new)?);
        cases.pairs.push((Case::outside(&file.old), Case::outside(&file.new)));
    }
    let body = |case: &Case<'_>| unformatted(case.code());
    let name = |case: &Case<'_>| case.name.as_deref().map(plain);
    cases
        .by(|case| Some((case.version.file, case.name.clone(), body(case))))
        .by(|case| Some((case.name.clone(), body(case))))
        .by(|case| Some((case.version.file, name(case))))
        .by(|case| Some(body(case)))
        .by(name)
        .by_likeness(RENAMED, |case| Phrases::of(case.code()))
        .by_likeness(RENAMED, |case| {
            // Within a file, a test that is rewritten as well keeps its words, if not their order.
            let words = Phrases::of_words(case.version.code(&case.span), case.version.file);
            if words.count() >= FEWEST_WORDS { words } else { Phrases::default() }
        });
    Ok(cases)
}

impl<'a> Case<'a> {
    fn all_in(version: &'a Version<'a>) -> Result<Vec<Self>> {
        let mut cases: Vec<Self> = Vec::new();
        for mark in version.marks(&[Role::Test])? {
            let taken = cases.last().map_or(0, |last| last.span.end);
            if mark.span.start >= taken {
                cases.push(Self::at(&mark, taken));
            }
        }
        Ok(cases)
    }

    /// The bytes before `taken` belong to another test.
    fn at(mark: &Mark<'a>, taken: usize) -> Self {
        let (version, lexed) = (mark.version, mark.version.lexed());
        let name = mark.name.clone().unwrap_or_else(|| mark.span.clone());
        let (first, named) = (version.line(mark.span.start), version.line(name.start));
        let indent = lexed.indent(&first).unwrap_or_default();
        let head = if lexed.indent(&named) == Some(indent) { named } else { first.clone() };
        let end = lexed.block_end(&head, version.text.len()).max(name.end).max(mark.span.end);
        let mut start = first.start;
        while start > taken + 1 && is_annotation(version, &version.line(start - 1), indent) {
            start = version.line(start - 1).start;
        }
        let inner = lines_from(&lexed.code[..end], head.end + 1).filter_map(|line| lexed.indent(&line));
        Self {
            version,
            name: Some(version.quote(&name).trim_matches(['"', '\'', '`']).to_owned()),
            span: start..end,
            body: name.end..end,
            depth: inner.filter(|depth| *depth > indent).min().unwrap_or(indent),
        }
    }

    fn outside(version: &'a Version<'a>) -> Self {
        Self { version, name: None, span: 0..version.text.len(), body: 0..0, depth: 0 }
    }

    pub fn code(&self) -> &'a [u8] {
        self.version.code(&self.body)
    }

    /// How many words the change has written into it.
    pub fn words_changed(&self) -> usize {
        let hunks = self.version.hunks[self.version.hunks_in(&self.span)].iter();
        let inside = hunks.map(|hunk| hunk.start.max(self.span.start)..hunk.end.min(self.span.end));
        inside.map(|part| words(self.version.code(&part)).count()).sum()
    }

    /// For a message.
    pub fn title(&self) -> String {
        self.name.as_ref().map_or_else(|| "this file".to_owned(), |name| format!("`{name}`"))
    }

    /// Whether `mark` stands under a condition or in a loop of the test.
    pub fn nests(&self, mark: &Mark<'_>) -> bool {
        let (line, lexed) = (mark.line(), self.version.lexed());
        let opens_with_if = |line: &Range<usize>| lexed.code[line.clone()].trim_ascii().starts_with(b"if ");
        let indent = lexed.indent(&line);
        let above = self.version.line(line.start.saturating_sub(1));
        opens_with_if(&line)
            || (opens_with_if(&above) && indent > lexed.indent(&above))
            || (self.body.contains(&mark.span.start) && indent > Some(self.depth))
    }

    /// Where the test stops running: at its end, or at a `return` that nothing guards.
    pub fn reach(&self) -> usize {
        let lexed = self.version.lexed();
        let returns = |line: &Range<usize>| {
            is_bare_return(&lexed.code[line.clone()]) && lexed.indent(line) == Some(self.depth)
        };
        lines_from(&lexed.code[..self.body.end], self.body.start)
            .find(returns)
            .map_or(self.span.end, |line| line.start)
    }
}

/// Whether `line` is a comment, or a part of an annotation, on a test that is indented by `indent`.
fn is_annotation(version: &Version<'_>, line: &Range<usize>, indent: usize) -> bool {
    let text = version.text[line.clone()].trim();
    match version.lexed().indent(line) {
        Some(own) if own == indent => text.starts_with(['@', '#', '[', ']', ')']),
        Some(own) => own > indent,
        None => !text.is_empty(),
    }
}

pub fn is_bare_return(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), b"return" | b"return;")
}

/// The marks of some roles on one side of a change, by the test that holds them.
pub struct Holdings<'a>(foldhash::HashMap<(usize, Option<usize>), Vec<Mark<'a>>>);

impl<'a> Holdings<'a> {
    /// `cases` are all that one side has.
    pub fn of<'c>(cases: impl Iterator<Item = &'c Case<'a>>, roles: &[Role]) -> Result<Self>
    where
        'a: 'c,
    {
        let mut cases: Vec<&Case<'a>> = cases.collect();
        cases.sort_by_key(|case| Self::key(case));
        let mut held = foldhash::HashMap::<_, Vec<_>>::default();
        for of_file in cases.chunk_by(|a, b| a.version.file == b.version.file) {
            let (outside, tests) = (of_file[0], &of_file[1..]);
            for mark in outside.version.marks(roles)? {
                let next = tests.get(tests.partition_point(|test| test.span.end <= mark.span.start));
                let holder = next.filter(|test| test.span.contains(&mark.span.start)).unwrap_or(&outside);
                held.entry(Self::key(holder)).or_default().push(mark);
            }
        }
        Ok(Self(held))
    }

    fn key(case: &Case<'_>) -> (usize, Option<usize>) {
        (case.version.file, case.name.as_ref().map(|_| case.span.start))
    }

    pub fn by(&self, case: &Case<'_>) -> &[Mark<'a>] {
        self.0.get(&Self::key(case)).map_or(&[], Vec::as_slice)
    }
}

/// What each side's tests hold.
pub fn holdings<'a>(cases: &Pairing<Case<'a>>, roles: &[Role]) -> Result<[Holdings<'a>; 2]> {
    Ok([
        Holdings::of(cases.pairs.iter().map(|(old, _)| old).chain(&cases.old), roles)?,
        Holdings::of(cases.pairs.iter().map(|(_, new)| new).chain(&cases.new), roles)?,
    ])
}
