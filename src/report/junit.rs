//! JUnit XML: a case for each finding, and for each gate that has none.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{inert, inert_lines, location};
use crate::finding::{Report, Status};

struct TestCase {
    class: String,
    name: String,
    /// The element that tells the result, with its message and text.
    result: Option<(&'static str, String, String)>,
}

pub(super) fn render(report: &Report) -> anyhow::Result<String> {
    let cases = cases(report);
    let tally = |tag: &str| {
        cases
            .iter()
            .filter(|case| case.result.as_ref().is_some_and(|result| result.0 == tag))
            .count()
            .to_string()
    };
    let totals = [
        ("name", "xp-hooks".to_owned()),
        ("tests", cases.len().to_string()),
        ("failures", tally("failure")),
        ("errors", tally("error")),
    ];
    let totals = || totals.iter().map(|(key, value)| (*key, value.as_str()));
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        let suite = xml
            .create_element("testsuite")
            .with_attributes(totals())
            .with_attribute(("skipped", tally("skipped").as_str()));
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(xml, case))).map(drop)
    })?;
    Ok(String::from_utf8(xml.into_inner())? + "\n")
}

fn write_case(xml: &mut Writer<Vec<u8>>, case: &TestCase) -> io::Result<()> {
    let element = xml
        .create_element("testcase")
        .with_attributes([("classname", case.class.as_str()), ("name", case.name.as_str())]);
    let Some((tag, message, text)) = &case.result else { return element.write_empty().map(drop) };
    let detail = |xml: &mut Writer<Vec<u8>>| {
        let message = Some(("message", message.as_str())).filter(|_| *tag != "system-out");
        xml.create_element(*tag).with_attributes(message).write_text_content(BytesText::new(text)).map(drop)
    };
    element.write_inner_content(detail).map(drop)
}

/// Each name is numbered, since GitLab drops cases whose names repeat.
fn cases(report: &Report) -> Vec<TestCase> {
    let class = |gate: &str| format!("xp-hooks.{}", inert(gate));
    let mut cases = Vec::new();
    for gate in report.gates.iter().filter(|gate| gate.status != Status::Failed) {
        let result =
            (gate.status == Status::Skipped).then(|| ("skipped", inert(&gate.reason), String::new()));
        cases.push(TestCase { class: class(gate.name), name: gate.name.to_owned(), result });
    }
    for (number, finding) in (1..).zip(&report.findings) {
        let headline = inert(finding.message.lines().next().unwrap_or_default());
        let result = (
            if finding.blocks() { "failure" } else { "system-out" },
            headline,
            inert_lines(&format!("{}\n{}", finding.message, finding.fix)),
        );
        cases.push(TestCase {
            class: class(finding.gate()),
            name: format!("{number}. {} {}", inert(&finding.code), location(finding)),
            result: Some(result),
        });
    }
    for (number, error) in (1..).zip(&report.errors) {
        cases.push(TestCase {
            class: class("run"),
            name: format!("error {number}"),
            result: Some(("error", inert(error), inert_lines(error))),
        });
    }
    cases
}
