//! What a document's text must and must not hold.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use anyhow::{Context as _, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ArtifactRule;
use crate::document::markdown::{Section, has_content, has_words};
use crate::document::{Data, Document, Format, Markdown};
use crate::text;

pub struct Fault {
    pub code: &'static str,
    /// Follows the file's name.
    pub why: String,
    pub line: Option<usize>,
}

impl Fault {
    pub fn new(code: &'static str, why: String) -> Self {
        Self { code, why, line: None }
    }
}

/// Code and comments in Markdown are passed over.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refusal {
    /// Any of these is refused, in any letter case.
    text: Vec<String>,
    /// A regular expression that narrows this to the lines that match it.
    line: Option<String>,
    /// What that shows, to follow the file's name: `has an open question`.
    means: String,
    /// Built only once the text is found, as building it takes as long as the rest of a hook.
    #[serde(skip)]
    #[schemars(skip)]
    compiled: OnceCell<regex::Regex>,
}

/// Sections that are repeated, such as requirements. Each must have a heading of its own.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    /// What each one's heading starts with.
    heading: String,
    /// The headings that they are directly under; any, if empty.
    #[serde(default)]
    under: Vec<String>,
    /// Each one's own text must hold one of these words, in this letter case.
    #[serde(default)]
    words: Vec<String>,
    /// What to call the subsection, one level down and with text in it, that each must have.
    subsection: Option<String>,
}

impl ArtifactRule {
    pub(super) fn faults_of_text(&self, file: &Document, format: Format) -> Result<Vec<Fault>> {
        let page = LazyCell::new(|| Markdown::parse(&file.text));
        let is_blank = match format {
            Format::Markdown => self.content && !page.has_content(),
            _ => match file.parse(format)? {
                Data::Null => self.content,
                data => self.content && !has_content(&data.shown()),
            },
        };
        let mut lacks = Vec::from_iter(is_blank.then(|| "has no content".to_owned()));
        for names in &self.sections {
            if !names.split('|').flat_map(|name| page.sections_called(name)).any(|s| has_content(&s.body)) {
                lacks.push(format!("has no section `{}` with text under it", names.replace('|', "` or `")));
            }
        }
        let is_written =
            |title: &str| title.split("<!--").take(1).any(|own| own.contains(char::is_alphabetic));
        if self.tasks && !page.tasks.iter().any(|task| is_written(task.title())) {
            lacks.push("has no task with a box, such as `- [ ] Add the cart`".to_owned());
        }
        let lower = LazyCell::new(|| file.text.to_ascii_lowercase());
        let absent = self.contains.iter().filter(|wanted| !lower.contains(&wanted.to_ascii_lowercase()));
        lacks.extend(absent.map(|wanted| format!("has no `{wanted}`")));

        let mut faults = Vec::from_iter(lacks.into_iter().map(|why| Fault::new("artifact/empty", why)));
        for refusal in &self.refuse {
            let meant = |line: Range<usize>| match format {
                Format::Markdown => page.unquoted(line),
                _ => file.text[line].to_owned(),
            };
            faults.extend(refusal.fault(&file.text, &lower, meant)?);
        }
        faults.extend(self.parts.iter().flat_map(|parts| parts.faults(&file.text, &page)));
        Ok(faults)
    }
}

impl Refusal {
    pub fn validate(&self) -> Result<()> {
        anyhow::ensure!(!self.text.iter().any(String::is_empty), "`refuse` has an empty text");
        if let Some(line) = &self.line {
            regex_syntax::ast::parse::Parser::new()
                .parse(line)
                .context("`line` is not a regular expression")?;
        }
        Ok(())
    }

    /// `meant` gives a line of `text` without what it only quotes.
    fn fault(
        &self,
        text: &str,
        lower: &str,
        meant: impl Fn(Range<usize>) -> String,
    ) -> Result<Option<Fault>> {
        let refused = Vec::from_iter(self.text.iter().map(|refused| refused.to_ascii_lowercase()));
        let hits = refused.iter().flat_map(|refused| memchr::memmem::find_iter(lower.as_bytes(), refused));
        let mut passed = 0;
        for at in BTreeSet::from_iter(hits) {
            if at < passed {
                continue;
            }
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            passed = text[at..].find('\n').map_or(text.len(), |end| at + end);
            let line = meant(start..passed);
            let in_lower_case = line.to_ascii_lowercase();
            if refused.iter().any(|refused| in_lower_case.contains(refused)) && self.is_about(&line)? {
                let why =
                    format!("{}: {:.120}", self.means, text[start..passed].trim().trim_end_matches('.'));
                let line = Some(text::line_at(text.as_bytes(), at));
                return Ok(Some(Fault { code: "artifact/unfinished", why, line }));
            }
        }
        Ok(None)
    }

    fn is_about(&self, line: &str) -> Result<bool> {
        let Some(pattern) = &self.line else { return Ok(true) };
        Ok(crate::change::cached(&self.compiled, || Ok(regex::Regex::new(pattern)?))?.is_match(line))
    }
}

impl Parts {
    fn faults(&self, source: &str, page: &Markdown<'_>) -> Vec<Fault> {
        let (mut faults, mut names, mut counted) = (Vec::new(), HashSet::new(), (0, 1));
        for (index, part) in self.among(page) {
            let is_below = |section: &Section| section.level == part.level + 1 && has_content(&section.body);
            let own = page.unquoted(part.own.clone());
            let lacks_word = !self.words.is_empty() && !self.words.iter().any(|word| has_words(&own, word));
            let reasons = [
                (!names.insert(part.title.trim())).then(|| "twice".to_owned()),
                lacks_word.then(|| format!("without {} in its text", self.words.join(" or "))),
                (self.subsection.as_ref())
                    .filter(|_| !page.subsections(index).iter().any(is_below))
                    .map(|name| format!("without a `{} {name}` under it", "#".repeat(part.level + 1))),
            ];
            let heading_end = part.own.start.saturating_sub(1);
            counted = (
                heading_end,
                counted.1 + text::line_at(&source.as_bytes()[counted.0..], heading_end - counted.0) - 1,
            );
            faults.extend(reasons.into_iter().flatten().map(|reason| Fault {
                code: "artifact/malformed",
                why: format!("has `{:.80}` {reason}", part.title.trim()),
                line: Some(counted.1),
            }));
        }
        faults
    }

    fn among<'p>(&self, page: &'p Markdown<'_>) -> Vec<(usize, &'p Section)> {
        let (mut found, mut above) = (Vec::new(), Vec::<&Section>::new());
        for (index, section) in page.sections.iter().enumerate() {
            above.retain(|outer| outer.level < section.level);
            let is_under = |name: &String| above.last().is_some_and(|parent| parent.is_called(name));
            if section.title.trim().to_lowercase().starts_with(&self.heading.to_lowercase())
                && (self.under.is_empty() || self.under.iter().any(is_under))
            {
                found.push((index, section));
            }
            above.push(section);
        }
        found
    }
}
