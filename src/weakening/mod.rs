//! Files before and after a change in, the ways in which it weakens tests and checks out.
//!
//! What marks a test, a skip or a setting is data, in `rules/`. A rule's pattern is compiled only once one of its
//! keywords has turned up.

mod assertions;
mod cases;
mod file;
mod likeness;
mod removed_code;
mod rule;
pub mod scripts;
mod settings;
mod suite;
mod suppressions;
mod syntax;
#[cfg(test)]
mod tests;

use anyhow::Result;

pub use file::FileVersions;
pub use rule::{Role, Rulebook, WeakeningRule};

/// A way to weaken a test or a check.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum WeakeningKind {
    TestRemoved,
    TestSkipped,
    TestFocused,
    ExpectedFailure,
    AssertionRemoved,
    AssertionTrivial,
    Suppression,
    FloorLowered,
    SettingLoosened,
    ScriptEdited,
    TooLarge,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Weakening {
    pub kind: WeakeningKind,
    pub path: String,
    /// In the file as the change leaves it.
    pub line: Option<usize>,
    /// What is weakened, in a form that later edits elsewhere leave the same: test names, a directive, a setting.
    pub subjects: Vec<String>,
    pub message: String,
}

/// Larger files are not read.
pub const MOST_BYTES: usize = 16 << 20;

/// `edits` need hold only the paths that [`Rulebook::covers`].
pub fn find(rules: &Rulebook<'_>, edits: Vec<FileVersions>) -> Result<Vec<Weakening>> {
    let (large, edits): (Vec<FileVersions>, Vec<FileVersions>) = edits
        .into_iter()
        .filter(|edit| !edit.is_generated())
        .partition(|edit| [&edit.old, &edit.new].into_iter().flatten().any(|bytes| bytes.len() > MOST_BYTES));
    let files = file::compare(rules, edits);
    let mut found: Vec<Weakening> = large.into_iter().map(too_large).collect();
    found.extend(suite::weakened(&files)?);
    found.extend(suppressions::added(&files)?);
    found.extend(settings::loosened(&files)?);
    found.sort_by(|a, b| (a.kind, &a.path, a.line).cmp(&(b.kind, &b.path, b.line)));
    found.dedup();
    Ok(found)
}

fn too_large(edit: FileVersions) -> Weakening {
    let message = format!("This file is over {} MiB, so it was not compared.", MOST_BYTES >> 20);
    Weakening {
        kind: WeakeningKind::TooLarge,
        line: None,
        subjects: vec![edit.path.clone()],
        path: edit.path,
        message,
    }
}
