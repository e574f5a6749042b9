//! A piece of work that is a folder, and the patterns that name its files.

mod touched;

use anyhow::{Result, ensure};

pub use touched::KnownFolders;

use crate::document::find;
use crate::policy::Settings;

/// A piece of work that is a folder, or one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folder {
    /// Its table's name under `[work]`.
    pub kind: String,
    /// Stays the same when it is archived.
    pub id: String,
    pub path: String,
    pub touch: Touch,
    /// Its files that are kept elsewhere.
    pub companions: Vec<String>,
}

/// What a change does to a work folder, with where the base has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Touch {
    New,
    Edited(String),
    /// To another path, with nothing in it changed.
    Moved(String),
    /// Edited where the base has archived it.
    InArchive(String),
}

impl Folder {
    /// `patterns`, with `{work}`, `{id}`, `{number}` and `{companion}` standing for this folder's.
    pub fn fill(&self, patterns: &[String]) -> Vec<String> {
        let each = |pattern: &String| match self.filled(pattern, find::literally) {
            filled if filled.contains("{companion}") => self
                .companions
                .iter()
                .map(|path| filled.replace("{companion}", &find::literally(path)))
                .collect(),
            filled => vec![filled],
        };
        patterns.iter().flat_map(each).collect()
    }

    /// A step from the policy, as it reads for this folder.
    pub fn step(&self, fix: &str) -> String {
        self.filled(fix, str::to_owned)
    }

    fn filled(&self, text: &str, quote: fn(&str) -> String) -> String {
        let number = self.id.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
        text.replace("{work}", &quote(&self.path))
            .replace("{id}", &quote(&self.id))
            .replace("{number}", number.trim_end_matches('.'))
    }

    pub fn is_named_in(pattern: &str) -> bool {
        ["{work}", "{id}", "{number}", "{companion}"].iter().any(|name| pattern.contains(name))
    }

    /// Refuses a rule whose `patterns` name a folder of a `kind` that the policy lacks, since it would never be judged.
    pub fn validate_use<'p>(
        settings: &Settings,
        patterns: impl IntoIterator<Item = &'p String>,
        kind: Option<&str>,
    ) -> Result<()> {
        ensure!(
            !patterns.into_iter().any(|pattern| Self::is_named_in(pattern))
                || settings.work.keys().any(|name| is_of(name, kind)),
            "it names a work folder, and the policy has no [work.{}] table",
            kind.unwrap_or("NAME")
        );
        Ok(())
    }

    pub fn is_of(&self, kind: Option<&str>) -> bool {
        is_of(&self.kind, kind)
    }

    /// Where the base has this file of the folder, if it has the folder.
    pub fn in_base(&self, path: &str) -> Option<String> {
        let (Touch::Edited(origin) | Touch::Moved(origin) | Touch::InArchive(origin)) = &self.touch else {
            return None;
        };
        Some(path.strip_prefix(&self.path).map_or_else(|| path.to_owned(), |rest| format!("{origin}{rest}")))
    }

    /// As a scope names it.
    pub fn name(&self) -> String {
        format!("{} {}", self.kind, self.id)
    }
}

/// Whether the table `name` is of this kind, if one is given. `a` also takes in `a-b`.
fn is_of(name: &str, kind: Option<&str>) -> bool {
    kind.is_none_or(|kind| {
        name.strip_prefix(kind).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    })
}
