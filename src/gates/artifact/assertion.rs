//! What a document's data must show.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json_path::JsonPath;

use crate::document::{Corrupt, Data, Document, Format, number, word};
use crate::gates::message::WrittenRegex;

/// Queries work on a form of the data that takes several times its memory.
const MOST_QUERIED: usize = 1_000_000;

/// Every value selected must meet each test given. Selecting nothing fails, unless `absent` is true. Words ignore letter case.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    /// A JSONPath query (RFC 9535).
    select: Option<Query>,
    /// Instead of `select`: a field's name in any letter case, with dots leading into objects. Of a Markdown label that is given twice, the first counts.
    field: Option<String>,
    /// Whether the query must select nothing.
    #[serde(default)]
    absent: bool,
    /// The value that it must be.
    equals: Option<Value>,
    /// The values that it may be.
    one_of: Option<Vec<Value>>,
    /// The values that it must not be.
    none_of: Option<Vec<Value>>,
    /// The words that it may start with, whatever marks and spaces are among them.
    starts_with: Option<Vec<String>>,
    /// A regular expression that it must match.
    matches: Option<WrittenRegex>,
    /// The least number, or length of a list or text.
    min: Option<f64>,
    /// The greatest number, or length of a list or text.
    max: Option<f64>,
}

/// Keeps the text as written, since the parsed form does not print back the same.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
struct Query(String, JsonPath);

impl TryFrom<String> for Query {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let path = JsonPath::parse(&text)
            .map_err(|error| format!("not a JSONPath query such as $.status: {error}"))?;
        Ok(Self(text, path))
    }
}

impl From<Query> for String {
    fn from(query: Query) -> Self {
        query.0
    }
}

impl Assertion {
    pub fn validate(&self) -> Result<()> {
        ensure!(
            self.select.is_some() != self.field.is_some(),
            "an assertion needs either `select` or `field`"
        );
        Ok(())
    }

    /// How `file` falls short of each assertion that it does not meet.
    pub fn faults(all: &[Self], file: &Document, format: Format) -> Result<Vec<String>> {
        let data = file.parse(format)?;
        let mut queried = Value::Null;
        if all.iter().any(|assertion| assertion.select.is_some()) {
            check_size(file, &data)?;
            queried = serde_json::to_value(&data)?;
        }
        let fault = |assertion: &Self| match &assertion.select {
            Some(query) => assertion.fault_at(query, &queried),
            None => assertion.fault_in(assertion.field.as_ref()?, &data, format),
        };
        Ok(all.iter().filter_map(fault).collect())
    }

    fn fault_at(&self, Query(written, path): &Query, data: &Value) -> Option<String> {
        let selected = path.query_located(data);
        // `$..*` of an empty document names no path that could be missing.
        if selected.is_empty() && !self.absent && !written.ends_with("..*") {
            return Some(format!("has nothing at {written}"));
        }
        selected.iter().find_map(|node| {
            let objection = self.objection(node.node())?;
            Some(format!("has {:.2000} at {}, which {objection}", node.node().to_string(), node.location()))
        })
    }

    fn fault_in(&self, name: &str, data: &Data, format: Format) -> Option<String> {
        let value = match data.field(name) {
            None => return (!self.absent).then(|| format!("has no `{name}`")),
            Some(Data::List(labels)) if format == Format::Markdown => serde_json::to_value(labels.first()),
            Some(Data::Text(text)) => Ok(text.trim().into()),
            Some(value) => serde_json::to_value(value),
        };
        let value = value.ok()?;
        Some(format!("has `{name}` of {:.80}, which {}", value.to_string(), self.objection(&value)?))
    }

    fn objection(&self, value: &Value) -> Option<String> {
        let is = |wanted: &Value| match (wanted, value) {
            (Value::String(a), Value::String(b)) => a.trim().to_lowercase() == b.trim().to_lowercase(),
            (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
            _ => wanted == value,
        };
        let size = match value {
            Value::Array(items) => Some(items.len() as f64),
            Value::Object(fields) => Some(fields.len() as f64),
            Value::String(text) => Some(amount(text.trim())),
            _ => value.as_f64(),
        };
        let starts = |words: &String| {
            let text = value.as_str().unwrap_or_default();
            word(text.trim_start_matches(|c: char| !c.is_alphanumeric())).starts_with(&word(words))
        };
        let objections = [
            (self.absent || self.none_of.iter().flatten().any(is)).then(|| "is not allowed".to_owned()),
            self.equals.as_ref().filter(|wanted| !is(wanted)).map(|wanted| format!("must be {wanted}")),
            self.one_of
                .as_ref()
                .filter(|wanted| !wanted.iter().any(is))
                .map(|wanted| format!("must be one of {}", Value::from(wanted.clone()))),
            self.starts_with
                .as_ref()
                .filter(|wanted| !wanted.iter().any(starts))
                .map(|wanted| format!("must start with one of {}", Value::from(wanted.clone()))),
            self.matches
                .as_ref()
                .filter(|p| !p.0.is_match(value.as_str().unwrap_or(&value.to_string())))
                .map(|p| format!("must match `{}`", p.0)),
            self.min
                .filter(|min| !size.is_some_and(|size| size >= *min))
                .map(|min| format!("must be at least {min}")),
            self.max
                .filter(|max| !size.is_some_and(|size| size <= *max))
                .map(|max| format!("must be at most {max}")),
        ];
        objections.into_iter().flatten().next()
    }
}

/// The number that short text gives, as in `37/40` or `3 failed`; else its length, as of a sentence that starts with one.
fn amount(text: &str) -> f64 {
    let before_remark = text.split(['(', '（']).next().unwrap_or_default();
    let words = before_remark.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count();
    number(text).filter(|_| words <= 1).unwrap_or(text.chars().count() as f64)
}

fn check_size(file: &Document, data: &Data) -> Result<(), Corrupt> {
    let why = "is over the limit of a million values for assertions";
    if data.size() > MOST_QUERIED { Err(file.corrupt(None, why.to_owned())) } else { Ok(()) }
}
