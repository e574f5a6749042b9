//! Suppressions that a change adds or widens, net of those that it moves.

use anyhow::Result;

use super::file::{ComparedFile, RuleMatch, Side};
use super::likeness::{Pairing, Phrases, unformatted};
use super::{Role, Weakening, WeakeningKind};

/// The share of a line that must stay for it to count as moved.
const MOVED: f64 = 0.6;

pub fn added<'a>(files: &'a [ComparedFile<'a>]) -> Result<Vec<Weakening>> {
    let new = in_changed_lines(files.iter().map(|file| &file.new))?;
    if new.is_empty() {
        return Ok(Vec::new());
    }
    let mut marks = Pairing::new(in_changed_lines(files.iter().map(|file| &file.old))?, new);
    let directive = |mark: &RuleMatch<'_>| unformatted(mark.raw(&mark.span));
    let line = |mark: &RuleMatch<'_>| unformatted(mark.raw(&mark.line()));
    marks
        .by(|mark| Some((mark.version.file, directive(mark), line(mark))))
        .by(|mark| Some((mark.version.file, directive(mark))))
        .by(|mark| Some((directive(mark), line(mark))))
        .by(|mark| Some((mark.version.file, mark.hunk())))
        .by_likeness(MOVED, |mark| Phrases::of(mark.raw(&mark.line())));
    let widened = marks.pairs.iter().filter(|(old, new)| is_wider(old, new)).map(|(_, new)| (new, "widens"));
    let report = |(mark, verb): (&RuleMatch<'_>, &str)| {
        let message = format!("The change {verb} the suppression `{}`.", mark.quote());
        mark.version.weakening(WeakeningKind::Suppression, Some(mark.span.start), mark.quote(), message)
    };
    Ok(marks.new.iter().map(|mark| (mark, "adds")).chain(widened).map(report).collect())
}

fn in_changed_lines<'a>(versions: impl Iterator<Item = &'a Side<'a>>) -> Result<Vec<RuleMatch<'a>>> {
    let mut marks = Vec::new();
    for version in versions {
        marks.extend(version.changed_marks(&[Role::Suppression])?);
    }
    Ok(marks)
}

/// A suppression that names no codes silences all.
fn is_wider(old: &RuleMatch<'_>, new: &RuleMatch<'_>) -> bool {
    let codes = |mark: &RuleMatch<'_>| {
        let listed = mark.items.as_ref().map(|items| mark.raw(items).split(|byte| *byte == b','));
        listed.map_or(usize::MAX, |codes| codes.filter(|code| !code.trim_ascii().is_empty()).count())
    };
    old.rule.id == new.rule.id && codes(new) > codes(old)
}
