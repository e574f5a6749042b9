//! `artifact`: a file exists, parses, has content, belongs to this change, and meets assertions.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::context::at_severity;
use super::message::Pattern;
use super::{Context, Gate, Judgement, Kind};
use crate::approval::{Folder, Reliance, Requirement};
use crate::document::{Data, Document, Format, Markdown, markdown};
use crate::finding::{Code, Finding};
use crate::policy::{Branches, Enforcement, Paths, Stage};
use crate::text;

/// Any other file that a workflow must produce.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Artifacts {
    /// Each kind of file, under a name of your choice.
    files: BTreeMap<String, Rule>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Rule {
    /// Where the file is; patterns start at the top of the repository. Every file found must pass.
    paths: Vec<String>,
    /// The table under `[work]` whose folders `{work}` stands for; any, if not given.
    work: Option<String>,
    /// When it is checked.
    on: Vec<Stage>,
    /// The changed paths that call for it; any code, if empty.
    when_changed: Paths,
    /// The branches, committed on or pushed to, that call for it; all, if empty.
    branches: Branches,
    /// If false, it is checked only where it exists.
    required: bool,
    /// How to parse it, if its name does not tell.
    format: Option<Format>,
    /// Whether it must hold something beyond headings.
    content: bool,
    /// Markdown headings that it must have, each with text under it.
    sections: Vec<String>,
    /// Whether it must belong to this change: files that have shipped before are passed over.
    fresh: bool,
    /// What its data must show.
    assert: Vec<Assertion>,
    severity: Enforcement,
    /// The step that produces or corrects the file.
    fix: String,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            paths: Vec::new(),
            work: None,
            on: vec![Stage::Commit, Stage::Push],
            when_changed: Paths::default(),
            branches: Branches::default(),
            required: true,
            format: None,
            content: false,
            sections: Vec::new(),
            fresh: false,
            assert: Vec::new(),
            severity: Enforcement::Error,
            fix: "Run the workflow step that writes this file.".to_owned(),
        }
    }
}

/// Every value selected must meet each test given. Selecting nothing fails, unless `absent` is true. Words ignore letter case.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Assertion {
    /// A JSONPath query (RFC 9535).
    select: Query,
    /// Whether the query must select nothing.
    #[serde(default)]
    absent: bool,
    /// The value that it must be.
    equals: Option<Value>,
    /// The values that it may be.
    one_of: Option<Vec<Value>>,
    /// The values that it must not be.
    none_of: Option<Vec<Value>>,
    /// A regular expression that it must match.
    matches: Option<Pattern>,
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

/// Queries work on a form of the data that takes several times its memory.
const MOST_QUERIED: usize = 1_000_000;
const WRITE_IT: &str = "Follow the finding's fix, which comes from the policy.";

impl Gate for Artifacts {
    const NAME: &'static str = "artifact";
    const KIND: Kind = Kind::Evidence;
    const CODES: &'static [Code] = &[
        Code {
            id: "artifact/missing",
            meaning: "A file that the policy requires is not there. One that git would track counts only once it is staged.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/empty",
            meaning: "The file has no content, or lacks a required section with text under it.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/reused",
            meaning: "The file must belong to this change, and it came with other work.",
            remedy: WRITE_IT,
        },
        Code {
            id: "artifact/assertion",
            meaning: "The file's data does not meet one of the policy's assertions, or lacks the path that it names.",
            remedy: WRITE_IT,
        },
    ];

    fn validate(&self) -> Result<()> {
        self.files.iter().try_for_each(|(name, rule)| {
            ensure!(!rule.paths.is_empty(), "files.{name} needs `paths`");
            Ok(())
        })
    }

    fn check(&self, cx: &Context<'_>) -> Result<Judgement> {
        let (mut findings, mut checked, mut reliance) = (Vec::new(), Vec::new(), Reliance::default());
        for (name, rule) in &self.files {
            if rule.is_due(cx)? {
                checked.push(name);
                for folder in cx.folders_named_in(&rule.paths, rule.work.as_deref())? {
                    let found = rule.judge(cx, folder.as_ref(), &mut reliance);
                    findings.extend(at_severity(Self::NAME, rule.severity, found)?);
                }
            }
        }
        if checked.is_empty() {
            let rules = self
                .files
                .values()
                .filter(|rule| rule.severity == Enforcement::Error && rule.format.is_none());
            return cx.skip_unless_corrupt(
                "no file is due".to_owned(),
                &Vec::from_iter(rules.flat_map(|rule| rule.paths.clone())),
            );
        }
        Ok(Judgement::owing(findings, format!("in order: {}", text::list(checked)), reliance))
    }
}

impl Rule {
    fn is_due(&self, cx: &Context<'_>) -> Result<bool> {
        let name = cx.change.destination.name();
        let on_branch =
            self.branches.is_empty() || self.branches.matches(name) || (cx.is_rehearsal && !cx.at_commit());
        if self.severity == Enforcement::Off || !on_branch || !cx.is_at(&self.on) {
            return Ok(false);
        }
        if self.when_changed.is_empty() {
            return Ok(cx.exemption()?.is_none());
        }
        let is_changed = cx.change.brought()?.iter().any(|delta| self.when_changed.matches(&delta.path));
        Ok(is_changed && cx.exemption_by_policy()?.is_none())
    }

    fn judge(
        &self,
        cx: &Context<'_>,
        folder: Option<&Folder>,
        reliance: &mut Reliance,
    ) -> Result<Vec<Finding>> {
        let paths = folder.map_or_else(|| self.paths.clone(), |folder| folder.fill(&self.paths));
        let missing = format!("This change needs {}, which is missing.", paths.join(" or "));
        let mut lack = Some(Finding::error("artifact/missing", missing, &self.fix).at(&paths[0]))
            .filter(|_| self.required);
        let (mut findings, mut judged) = (Vec::new(), Vec::new());
        for file in if self.fresh { cx.evidence.candidates(&paths)? } else { cx.evidence.find(&paths)? } {
            if judged.contains(&file.path) {
                continue;
            }
            if self.fresh {
                let answer = cx.evidence.ask(&Requirement { folder, ..Requirement::default() }, &file)?;
                if let Err(lapse) = answer.ruling {
                    lack = lack.map(|_| {
                        Finding::error("artifact/reused", lapse.describe(&file.path), &self.fix)
                            .at(&file.path)
                    });
                    continue;
                }
                reliance.absorb(answer.reliance);
            }
            reliance.cite(&file);
            lack = None;
            judged.extend(self.fresh.then(|| file.path.clone()));
            findings.extend(self.faults(&file)?.into_iter().map(|(code, why)| {
                Finding::error(code, format!("{} {why}.", file.path), &self.fix).at(&file.path)
            }));
        }
        findings.into_iter().chain(lack).map(|finding| cx.unless_unstaged(finding, &paths)).collect()
    }

    fn faults(&self, file: &Document) -> Result<Vec<(&'static str, String)>> {
        let format = self.format.unwrap_or_else(|| Format::of(&file.path));
        let (data, mut faults) = (file.parse(format)?, Vec::new());
        let page = std::cell::LazyCell::new(|| Markdown::parse(&file.text));
        let has_content = || match &data {
            _ if format == Format::Markdown => page.has_content(),
            Data::Null => false,
            data => markdown::has_content(&data.shown()),
        };
        if self.content && !has_content() {
            faults.push(("artifact/empty", "has no content".to_owned()));
        }
        let is_empty =
            |name: &&String| !page.sections_called(name).any(|section| markdown::has_content(&section.body));
        let empty = self.sections.iter().filter(is_empty);
        faults.extend(
            empty.map(|name| ("artifact/empty", format!("has no section `{name}` with text under it"))),
        );
        if !self.assert.is_empty() {
            if data.size() > MOST_QUERIED {
                return Err(file
                    .corrupt(None, "is over the limit of a million values for assertions".to_owned())
                    .into());
            }
            let data = serde_json::to_value(data)?;
            faults.extend(
                self.assert
                    .iter()
                    .filter_map(|assertion| Some(("artifact/assertion", assertion.fault(&data)?))),
            );
        }
        Ok(faults)
    }
}

impl Assertion {
    fn fault(&self, data: &Value) -> Option<String> {
        let Query(written, path) = &self.select;
        let selected = path.query_located(data);
        // `$..*` of an empty document names no path that could be missing.
        if selected.is_empty() && !self.absent && !written.ends_with("..*") {
            return Some(format!("has nothing at {written}"));
        }
        selected.iter().find_map(|node| {
            let shown: String = node.node().to_string().chars().take(2000).collect();
            Some(format!("has {shown} at {}, which {}", node.location(), self.objection(node.node())?))
        })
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
            Value::String(text) => text.trim().parse().ok().or(Some(text.trim().chars().count() as f64)),
            _ => value.as_f64(),
        };
        let objections = [
            (self.absent || self.none_of.iter().flatten().any(is)).then(|| "is not allowed".to_owned()),
            self.equals.as_ref().filter(|wanted| !is(wanted)).map(|wanted| format!("must be {wanted}")),
            self.one_of
                .as_ref()
                .filter(|wanted| !wanted.iter().any(is))
                .map(|wanted| format!("must be one of {}", Value::from(wanted.clone()))),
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
