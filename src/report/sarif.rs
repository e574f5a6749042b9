//! SARIF 2.1.0, for code scanning dashboards. It holds no source text.

use std::collections::{BTreeMap, HashMap};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Explain, by_severity, inert_lines};
use crate::finding::{Finding, Report};
use crate::text;

const IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
/// Dashboards drop a result with no location, and the policy is why it was raised.
const FALLBACK_PATH: &str = ".xp-hooks.toml";
/// GitHub refuses a whole run that has more.
const MOST_RESULTS: usize = 25_000;

pub(super) fn render(report: &Report, explain: Explain) -> Value {
    let findings = by_severity(report);
    let (shown, left_out) = findings.split_at(findings.len().min(MOST_RESULTS));
    // Errors come first, so a code's first finding is its worst.
    let mut worst = BTreeMap::new();
    for &finding in shown {
        worst.entry(&finding.code).or_insert(finding);
    }
    let rules = Vec::from_iter(worst.into_values().map(|finding| rule(finding, explain)));
    let mut seen = HashMap::new();
    let results = Vec::from_iter(shown.iter().map(|finding| result(finding, &mut seen)));

    let notification = |level: &str, text: &str| json!({"level": level, "message": {"text": plain(text)}});
    let mut notifications = Vec::from_iter(report.errors.iter().map(|error| notification("error", error)));
    if !left_out.is_empty() {
        let text = format!(
            "This file leaves out {}, since code scanning takes {MOST_RESULTS} at most. `--format json` has them all.",
            text::count(left_out.len(), "finding")
        );
        notifications.push(notification("warning", &text));
    }
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "xp-hooks", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": notifications}],
            "results": results,
        }],
    })
}

fn rule(worst: &Finding, explain: Explain) -> Value {
    let id = worst.code.as_str();
    let (meaning, remedy) = explain(id).map_or((id, id), |code| (code.meaning, code.remedy));
    let mut rule = json!({
        "id": id,
        "shortDescription": {"text": id},
        "fullDescription": {"text": meaning},
        "help": {"text": remedy},
        "defaultConfiguration": {"level": worst.severity},
        "properties": {"tags": [worst.gate()]},
    });
    // GitHub ranks security alerts by this score: from 7 they are high, and from 4 medium.
    if worst.gate() == "secret" {
        let score = if worst.blocks() { "8.0" } else { "5.0" };
        rule["properties"] = json!({"tags": ["secret", "security"], "security-severity": score});
    }
    rule
}

/// `seen` counts the results so far with each identity, so that repeats stay separate alerts.
fn result(finding: &Finding, seen: &mut HashMap<String, usize>) -> Value {
    let path = finding.path.as_deref().unwrap_or(FALLBACK_PATH);
    // The lines after a message's first are a check's output, which differs from run to run.
    let what = finding.fingerprint.as_deref().or(finding.message.lines().next()).unwrap_or_default();
    let identity = text::sha256(format!("{}\0{path}\0{what}", finding.code));
    let occurrence = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(1);
    json!({
        "ruleId": finding.code,
        "level": finding.severity,
        "message": {"text": plain(&format!("{} {}", finding.message, finding.fix))},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(path, IN_A_PATH).to_string()},
            "region": {"startLine": finding.line.unwrap_or(1)},
        }}],
        "partialFingerprints": {
            // The only one that GitHub reads. Left out, it is made from today's text of the line.
            "primaryLocationLineHash": format!("{}:{occurrence}", &identity[..16]),
            "xpHooks/v1": identity[..32],
        },
        "properties": {"commit": finding.commit, "fingerprint": finding.fingerprint},
    })
}

/// Even SARIF's plain text has links and placeholders.
fn plain(text: &str) -> String {
    inert_lines(text).replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(findings: Vec<Finding>) -> Value {
        render(&Report { findings, ..Report::default() }, |_| None)["runs"][0].take()
    }

    fn leak(line: usize) -> Finding {
        let finding = Finding::error("secret/github-token", "A token.", "Revoke it.").at("a.py");
        Finding { fingerprint: Some("1a2b".into()), ..finding.on_line(line) }
    }

    #[test]
    fn an_alert_keeps_its_identity_when_its_line_or_output_changes_and_repeats_stay_apart() {
        let failed =
            |output: &str| Finding::error("command/failed", format!("It failed.\n{output}"), "Fix it.");
        let hashes = |findings| {
            let results = run(findings)["results"].as_array().unwrap().clone();
            Vec::from_iter(
                results.iter().map(|r| r["partialFingerprints"]["primaryLocationLineHash"].clone()),
            )
        };
        let before = hashes(vec![leak(1), leak(2), failed("0.31 s")]);
        assert_eq!(before, hashes(vec![leak(8), leak(9), failed("0.52 s")]));
        assert!(before[0].is_string() && before[0] != before[1]);
    }

    #[test]
    fn only_secrets_are_ranked_as_security_alerts() {
        let run = run(vec![leak(1), Finding::error("review/missing", "No review.", "Review.")]);
        let score = |rule: usize| &run["tool"]["driver"]["rules"][rule]["properties"]["security-severity"];
        assert_eq!((score(0), score(1)), (&Value::Null, &json!("8.0")));
    }

    #[test]
    fn past_the_limit_errors_are_kept_and_the_rest_is_counted() {
        let mut findings = vec![Finding::warning("weakening/skipped", "Skipped.", "Run it."); MOST_RESULTS];
        findings.push(leak(1));
        let run = run(findings);
        assert_eq!(run["results"].as_array().unwrap().len(), MOST_RESULTS);
        assert_eq!(run["results"][0]["ruleId"], "secret/github-token");
        let notice = &run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"];
        assert!(notice.as_str().unwrap().contains("leaves out 1 finding,"));
    }
}
