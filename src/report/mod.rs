//! A report in each output format. This layer knows findings and nothing else.

pub mod github;
pub mod human;
pub mod json;
mod junit;
mod sarif;

use anyhow::Result;

use crate::finding::{Code, Finding, Report};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Sarif,
    Junit,
    Github,
}

/// Finds a code's explanation.
pub type Explain = fn(&str) -> Option<&'static Code>;

/// `width` is the terminal's, if the text goes to one. Human output is styled; the stream strips that where it must.
pub fn render(report: &Report, format: Format, width: Option<usize>, explain: Explain) -> Result<String> {
    Ok(match format {
        Format::Human => human::render(report, width),
        Format::Json => format!("{:#}\n", json::render(report)),
        Format::Sarif => format!("{:#}\n", sarif::render(report, explain)),
        Format::Junit => junit::render(report)?,
        Format::Github => github::annotations(report),
    })
}

/// Users' text on one line, with anything that could steer a terminal, or a CI log, spelled out.
pub fn inert(text: &str) -> String {
    // GitHub's runner obeys this older command form anywhere in a line.
    crate::text::spelled_out(text).replace('\t', " ").replace("##[", "## [")
}

/// As [`inert`], keeping line breaks.
pub fn inert_lines(text: &str) -> String {
    text.lines().map(inert).collect::<Vec<_>>().join("\n")
}

/// `src/a.py:3, commit 1a2b3c4`, as far as it is known.
fn location(finding: &Finding) -> String {
    let line = finding
        .line
        .map(|line| if finding.path.is_some() { format!(":{line}") } else { format!("line {line}") });
    let place = format!("{}{}", finding.path.as_deref().unwrap_or_default(), line.unwrap_or_default());
    let parts = [
        Some(place).filter(|place| !place.is_empty()),
        finding.commit.as_ref().map(|id| format!("commit {id:.7}")),
    ];
    inert(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

/// Errors first; otherwise in the order found.
fn by_severity(report: &Report) -> Vec<&Finding> {
    let mut findings: Vec<&Finding> = report.findings.iter().collect();
    findings.sort_by_key(|finding| finding.severity);
    findings
}
