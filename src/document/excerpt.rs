//! `FILE`, or `FILE.md#Heading` for one section: a part of a specification.

use std::collections::BTreeSet;

use anyhow::Result;

use super::markdown::TICK;
use super::{Format, Markdown};

#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    /// A path or a pattern.
    pub file: &'a str,
    pub section: Option<&'a str>,
}

impl<'a> Excerpt<'a> {
    pub fn of(written: &'a str) -> Self {
        let split = written.find(".md#").map(|at| (&written[..at + 3], &written[at + 4..]));
        Self { file: split.map_or(written, |(file, _)| file), section: split.map(|(_, section)| section) }
    }

    /// `written`, with each pattern replaced by the paths that `expand` finds for it.
    pub fn expand(
        written: &[String],
        expand: impl Fn(&[String]) -> Result<Vec<String>>,
    ) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for one in written {
            let pattern = Excerpt::of(one).file;
            found.extend(expand(&[pattern.to_owned()])?.into_iter().map(|path| path + &one[pattern.len()..]));
        }
        Ok(found)
    }

    /// The forms in which it can be compared, each with a name: the exact text of a whole file, and of Markdown
    /// its wording, which ticking a box leaves alone.
    pub fn forms(self, text: &str) -> Vec<(String, String)> {
        let wording = || match (Markdown::parse(text), self.section) {
            (page, Some(name)) => {
                page.sections_meant(name).iter().map(|found| found.body.replace(TICK, "")).collect()
            }
            (page, None) => page.unticked(),
        };
        let exact = self.section.is_none().then(|| ("sha256".to_owned(), text.to_owned()));
        let worded = (Format::of(self.file) == Format::Markdown)
            .then(|| (format!("wording {}", self.section.unwrap_or_default()), wording()));
        exact.into_iter().chain(worded).collect()
    }
}
