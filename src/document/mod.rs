//! A document: a file of evidence, seen as data.

mod data;
mod excerpt;
pub mod find;
mod history;
pub mod markdown;
mod pattern;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use data::{Data, number, time, word};
pub use excerpt::Excerpt;
pub use markdown::Markdown;
pub use pattern::{Branches, Paths};

use crate::git::{Entry, Repo, Snapshot};
use crate::{files, text};

pub const SIZE_LIMIT: u64 = 16 << 20;

/// Where a document was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Tree,
    /// A copy of a file's text, as a seal keeps of an ignored one.
    Seal,
    Disk,
    /// It is no file of its own: the verdict that a seal records, or a name.
    Record,
}

#[derive(Debug)]
pub struct Document {
    pub path: String,
    pub place: Place,
    /// With LF line ends and no byte-order mark.
    pub text: String,
    /// As stored. A seal keeps only the text, without home paths.
    pub bytes: Vec<u8>,
    /// What was worked out from the exact bytes when it was sealed, by name.
    pub readings: BTreeMap<String, String>,
    digests: OnceCell<Vec<String>>,
    data: OnceCell<Result<Data, Corrupt>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Jsonl,
    Yaml,
    Toml,
    Markdown,
    Text,
}

impl Format {
    pub fn of(path: &str) -> Self {
        match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "json" => Self::Json,
            "jsonl" | "ndjson" => Self::Jsonl,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            "md" | "markdown" => Self::Markdown,
            _ => Self::Text,
        }
    }
}

/// A document that cannot be read as what it should be. It blocks; it does not stop the run.
#[derive(Debug, Clone)]
pub struct Corrupt {
    pub path: String,
    pub line: Option<usize>,
    pub why: String,
}

impl fmt::Display for Corrupt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.path, self.why)
    }
}

impl std::error::Error for Corrupt {}

pub fn check_size(path: &str, size: u64) -> Result<(), Corrupt> {
    let why = "is over the limit of 16 MiB for a document";
    if size > SIZE_LIMIT {
        Err(Corrupt { path: path.to_owned(), line: None, why: why.into() })
    } else {
        Ok(())
    }
}

impl Document {
    pub fn new(path: &str, place: Place, bytes: Vec<u8>) -> Self {
        let (path, text, readings) = (path.to_owned(), text::decode(&bytes), BTreeMap::new());
        Self { path, place, text, bytes, readings, digests: OnceCell::new(), data: OnceCell::new() }
    }

    /// Stands for a name that outlasts edits to a document, such as a run's id. It has no path.
    pub fn of_name(name: &str) -> Self {
        Self::new("", Place::Record, Vec::new()).known_by(text::sha256(name))
    }

    /// For a copy that has lost some of its text.
    pub fn known_by(self, digest: String) -> Self {
        Self { digests: vec![digest].into(), ..self }
    }

    pub fn in_tree(repo: &Repo, files: &Snapshot, path: &str) -> Result<Option<Rc<Self>>> {
        let Some(entry) = repo.entry(files, path)?.filter(Entry::is_blob) else { return Ok(None) };
        check_size(path, repo.size(entry.id)?)?;
        Ok(Some(Self::new(path, Place::Tree, repo.blob(entry.id)?).into()))
    }

    pub fn on_disk(top: &Path, path: &str) -> Result<Option<Rc<Self>>> {
        let file = top.join(path);
        if !file.is_file() {
            return Ok(None);
        }
        check_size(path, file.metadata()?.len())?;
        Ok(files::read(&file)?.map(|bytes| Self::new(path, Place::Disk, bytes).into()))
    }

    /// Its identity: what it says, however it is laid out. Reformatting an old verdict does not make a new one.
    pub fn digest(&self) -> &str {
        &self.digests()[0]
    }

    /// Its digest and, if that differs, the digest of its words, by which stored formats of version 1 know it.
    pub fn digests(&self) -> &[String] {
        self.digests.get_or_init(|| {
            let format = Format::of(&self.path);
            let as_json = match format {
                Format::Json => self.data().ok().map(Data::digest),
                _ => self.parse(Format::Json).ok().as_ref().map(Data::digest),
            };
            if let Some(digest) = as_json {
                return vec![digest];
            }
            let (words, of_data) = match format {
                Format::Markdown => {
                    let page = Markdown::parse(&self.text);
                    let words = page.words();
                    let whole = page.front_matter.map(|fields| text::sha256(format!("{fields}{words}")));
                    (words, whole)
                }
                _ => (text::words(&self.text), self.data().ok().filter(|d| d.is_nested()).map(Data::digest)),
            };
            of_data.into_iter().chain([text::sha256(words)]).collect()
        })
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let knows = |one: &Self, other: &Self| one.digests().contains(&other.digests()[0]);
        (matches!(self.place, Place::Tree | Place::Disk) && self.text == other.text)
            || knows(self, other)
            || knows(other, self)
    }

    /// Its data, in the format that its name gives. A file of any other name holds JSON.
    pub fn data(&self) -> Result<&Data, Corrupt> {
        let format = Some(Format::of(&self.path)).filter(|format| *format != Format::Text);
        self.data.get_or_init(|| self.parse(format.unwrap_or(Format::Json))).as_ref().map_err(Clone::clone)
    }

    /// Its data, which must have named fields.
    pub fn fields(&self) -> Result<&Data, Corrupt> {
        match self.data()? {
            fields @ Data::Map(_) => Ok(fields),
            _ => Err(self.corrupt(Some(1), "does not hold an object with named fields".into())),
        }
    }

    /// The piece of work that a state file names.
    pub fn work_id(&self) -> Option<String> {
        let fields = self.fields().ok()?;
        fields.text("id").or_else(|| fields.text("sprint_id"))
    }

    /// The number at `name`, if it states one. A value that cannot be read is never taken for none.
    pub fn number(&self, name: &str) -> Result<Option<f64>, Corrupt> {
        let fields = self.fields()?;
        match (fields.field(name).filter(|value| !value.says_nothing()), fields.number(name)) {
            (Some(value), None) => Err(self
                .corrupt(None, format!("has `{name}` of {:.80}, which is not a number", value.to_string()))),
            (_, number) => Ok(number),
        }
    }

    /// JSON Lines become a list, Markdown what [`Markdown::data`] gives, and plain text one string.
    pub fn parse(&self, format: Format) -> Result<Data, Corrupt> {
        let invalid = |name: &str, line, why: &str| self.corrupt(line, format!("is not valid {name}: {why}"));
        match format {
            Format::Json => {
                serde_json::from_str(&self.text).map_err(|e| invalid("JSON", Some(e.line()), &e.to_string()))
            }
            Format::Jsonl => {
                self.records().map(|record| Ok(record?.1)).collect::<Result<_, _>>().map(Data::List)
            }
            Format::Yaml => serde_saphyr::from_str(&self.text).map_err(|error| {
                let line = error.location().map(|at| at.line() as usize);
                invalid("YAML", line, error.without_snippet().to_string().lines().next().unwrap_or_default())
            }),
            Format::Toml => toml::from_str(&self.text).map_err(|error: toml::de::Error| {
                let line = error.span().map(|span| text::line_at(self.text.as_bytes(), span.start));
                invalid("TOML", line, error.message())
            }),
            Format::Markdown => Ok(Markdown::parse(&self.text).data()),
            Format::Text => Ok(self.text.as_str().into()),
        }
    }

    /// Each JSON Lines record, with its line.
    pub fn records(&self) -> impl Iterator<Item = Result<(usize, Data), Corrupt>> {
        let parse = |(line, record): (usize, &str)| {
            serde_json::from_str(record).map(|data| (line, data)).map_err(|error| {
                let why = format!("is not valid JSON Lines: line {line}, column {}", error.column());
                self.corrupt(Some(line), why)
            })
        };
        (1..).zip(self.text.lines()).filter(|(_, line)| !line.trim().is_empty()).map(parse)
    }

    pub fn corrupt(&self, line: Option<usize>, why: String) -> Corrupt {
        Corrupt { path: self.path.clone(), line: line.filter(|line| *line > 0), why }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(path: &str, text: &str) -> String {
        Document::new(path, Place::Disk, text.into()).digest().to_owned()
    }

    #[test]
    fn a_digest_is_of_the_data_in_any_format_and_layout() {
        let json = digest("a.json", r#"{"verdict": "APPROVED", "votes": [1, 2]}"#);
        for (path, text) in [
            ("a.json", "\u{feff}{\r\n\"votes\":[1,2],\"verdict\":\"APPROVED\"}"),
            ("a.yaml", "verdict: 'APPROVED' # at last\nvotes:\n  - 1\n  - 2\n"),
            ("a.yml", "{votes: [1, 2], verdict: APPROVED}"),
            ("a.toml", "votes = [ 1, 2, ]\nverdict = 'APPROVED'\n"),
        ] {
            assert_eq!(digest(path, text), json, "{text}");
        }
        assert_ne!(digest("a.yaml", "verdict: APPROVED\nvotes: [2, 1]\n"), json);
    }

    #[test]
    fn front_matter_is_part_of_a_digest_and_headings_are_not() {
        let page = digest("a.md", "---\nverdict: APPROVED\n---\n# One\nText\n");
        assert_eq!(digest("a.md", "---\nverdict: \"APPROVED\"\n---\n\n## Two\n\n*Text*\n"), page);
        assert_ne!(digest("a.md", "---\nverdict: REJECTED\n---\n# One\nText\n"), page);
    }
}
