//! Whole changes, and what is reported of them.

mod examples;
mod languages;
mod properties;
mod scripts;
mod settings;
mod suites;

use super::{FileVersions, Rulebook, Weakening, WeakeningKind, find};

/// Each file as its path, its text before and its text after. Empty text stands for no file.
fn report(files: &[(&str, &str, &str)]) -> Vec<Weakening> {
    let side = |text: &str| (!text.is_empty()).then(|| text.as_bytes().to_vec());
    let edits = files.iter().map(|(path, old, new)| FileVersions {
        path: (*path).to_owned(),
        old: side(old),
        new: side(new),
    });
    thread_local!(static RULES: Rulebook<'static> = Rulebook::new(&[]));
    RULES.with(|rules| find(rules, edits.filter(|edit| rules.covers(&edit.path)).collect()).unwrap())
}

fn kinds(files: &[(&str, &str, &str)]) -> Vec<WeakeningKind> {
    report(files).iter().map(|found| found.kind).collect()
}

/// What is reported when the first `from` in one file becomes `to`.
#[track_caller]
fn replacing(path: &str, text: &str, from: &str, to: &str) -> Vec<WeakeningKind> {
    assert!(text.contains(from), "{path} has no {from}");
    kinds(&[(path, text, &text.replacen(from, to, 1))])
}
