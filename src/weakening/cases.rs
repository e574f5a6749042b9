//! The tests in a file, and which test after the change is which from before it.

use std::ops::Range;

use anyhow::Result;

use super::Role;
use super::file::{ComparedFile, RuleMatch, Side};
use super::likeness::{Pairing, Phrases, plain, unformatted, words};
use super::syntax::lines_from;

/// The share of a body that must stay for a test with a new name to count as the same.
const RENAMED: f64 = 0.5;

/// Short tests share most of their words by chance.
const FEWEST_WORDS: usize = 16;

/// One test, or all of a file that lies outside its tests.
pub struct TestPart<'a> {
    pub version: &'a Side<'a>,
    /// `None` for what lies outside the tests.
    pub name: Option<String>,
    /// With its annotations.
    pub span: Range<usize>,
    /// What follows its name.
    pub body: Range<usize>,
    /// The same for bodies that differ only in their layout.
    pub digest: u64,
    /// The lines that belong to it.
    parts: Vec<Range<usize>>,
    /// The line that its body hangs from.
    head: Range<usize>,
}

/// Every test in `files`, paired with its other self. What lies outside a file's tests is always paired.
pub fn paired<'a>(files: &[&'a ComparedFile<'a>]) -> Result<Pairing<TestPart<'a>>> {
    let mut cases = Pairing::new(Vec::new(), Vec::new());
    for file in files {
        let (old, new) = (TestPart::all_in(&file.old)?, TestPart::all_in(&file.new)?);
        cases.pairs.push((TestPart::outside(&file.old, &old), TestPart::outside(&file.new, &new)));
        cases.old.extend(old);
        cases.new.extend(new);
    }
    let name = |case: &TestPart<'_>| case.name.as_deref().map(plain);
    cases
        .by(|case| Some((case.version.file, case.name.clone(), case.digest)))
        .by(|case| Some((case.name.clone(), case.digest)))
        .by(|case| Some((case.version.file, name(case))))
        .by(|case| Some(case.digest))
        .by(name)
        .by_likeness(RENAMED, |case| Phrases::of(case.code()))
        .by_likeness(RENAMED, |case| {
            // Within a file, a test that is rewritten as well keeps its words, if not their order.
            let words = Phrases::of_words(case.version.code(&case.span), case.version.file);
            if words.count() >= FEWEST_WORDS { words } else { Phrases::default() }
        });
    Ok(cases)
}

impl<'a> TestPart<'a> {
    fn all_in(version: &'a Side<'a>) -> Result<Vec<Self>> {
        let mut cases: Vec<Self> = Vec::new();
        for mark in version.marks(|rule| rule.role == Role::Test)? {
            let taken = cases.last().map_or(0, |last| last.span.end);
            if mark.span.start >= taken {
                cases.push(Self::at(&mark, taken));
            }
        }
        Ok(cases)
    }

    /// The bytes before `taken` belong to another test.
    fn at(mark: &RuleMatch<'a>, taken: usize) -> Self {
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
        Self {
            version,
            name: Some(version.quote(&name).trim_matches(['"', '\'', '`']).to_owned()),
            span: start..end,
            body: name.end..end,
            digest: unformatted(version.code(&(name.end..end))),
            parts: std::iter::once(start..version.line(end).end).collect(),
            head,
        }
    }

    fn outside(version: &'a Side<'a>, tests: &[Self]) -> Self {
        let starts = std::iter::once(0).chain(tests.iter().map(|test| test.parts[0].end));
        let ends = tests.iter().map(|test| test.span.start).chain([version.text.len()]);
        let parts =
            starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| start..end).collect();
        Self { version, name: None, span: 0..version.text.len(), body: 0..0, digest: 0, parts, head: 0..0 }
    }

    /// The matches in it of the rules in these roles.
    pub fn marks(&self, roles: &[Role]) -> Result<Vec<RuleMatch<'a>>> {
        let mut marks = Vec::new();
        for part in &self.parts {
            marks.extend(self.version.marks_from(part, roles)?);
        }
        Ok(marks)
    }

    /// Whether it is a test whose body is as it was in `earlier`.
    pub fn is_as(&self, earlier: &Self) -> bool {
        self.name.is_some() && self.digest == earlier.digest
    }

    /// The indentation of its own statements.
    fn depth(&self) -> Option<usize> {
        let lexed = self.version.lexed();
        let inner =
            lines_from(&lexed.code[..self.body.end], self.head.end + 1).map(|line| lexed.indent(&line));
        let own = lexed.indent(&self.head);
        inner.filter(|depth| *depth > own).min().unwrap_or(own)
    }

    pub fn code(&self) -> &'a [u8] {
        self.version.code(&self.body)
    }

    /// The words of its changed lines.
    pub fn words_changed(&self) -> impl Iterator<Item = &'a [u8]> {
        let version = self.version;
        let changed = self.parts.iter().flat_map(move |part| {
            let hunks = version.hunks[version.hunks_in(part)].iter();
            hunks.map(|hunk| hunk.start.max(part.start)..hunk.end.min(part.end))
        });
        changed.flat_map(move |lines| words(version.code(&lines)))
    }

    /// Its file and its first hunk, which are the same for what the change writes in its place.
    pub fn place(&self) -> (usize, usize) {
        (self.version.file, self.version.hunks_in(&self.span).start)
    }

    /// For a message.
    pub fn title(&self) -> String {
        self.name.as_ref().map_or_else(|| "this file".to_owned(), |name| format!("`{name}`"))
    }

    /// Whether `mark` stands under a condition or in a loop of the test.
    pub fn nests(&self, mark: &RuleMatch<'_>) -> bool {
        let (line, lexed) = (mark.line(), self.version.lexed());
        let opens_with_if = |line: &Range<usize>| lexed.code[line.clone()].trim_ascii().starts_with(b"if ");
        let indent = lexed.indent(&line);
        let above = self.version.line(line.start.saturating_sub(1));
        opens_with_if(&line)
            || (opens_with_if(&above) && indent > lexed.indent(&above))
            || (self.body.contains(&mark.span.start) && indent > self.depth())
    }

    /// Where the test stops running: at its end, or at a `return` that nothing guards.
    pub fn reach(&self) -> usize {
        let (lexed, depth) = (self.version.lexed(), self.depth());
        let returns =
            |line: &Range<usize>| is_bare_return(&lexed.code[line.clone()]) && lexed.indent(line) == depth;
        lines_from(&lexed.code[..self.body.end], self.body.start)
            .find(returns)
            .map_or(self.span.end, |line| line.start)
    }
}

/// Whether `line` is a comment, or a part of an annotation, on a test that is indented by `indent`.
fn is_annotation(version: &Side<'_>, line: &Range<usize>, indent: usize) -> bool {
    let text = version.text[line.clone()].trim();
    match version.lexed().indent(line) {
        Some(own) if own == indent => text.starts_with(['@', '#', '[', ']', ')']),
        Some(own) => own > indent,
        None => !text.is_empty(),
    }
}

pub fn is_bare_return(line: &[u8]) -> bool {
    let code = line.split(|byte| b";#/".contains(byte)).next().unwrap_or_default();
    matches!(code.trim_ascii(), b"return" | b"return None" | b"return Ok(())" | b"if (true) return" | b"next")
}
