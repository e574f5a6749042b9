//! Line coverage, from a report or from the sprint's metrics.

use anyhow::Result;

use crate::approval::Reliance;
use crate::document::number;
use crate::gates::Context;

const STATED: &str = "metrics.coverage_pct";

/// The percentage, and the file that gives it: the first of `reports` that is this change's, or else the state.
pub(super) fn measured(
    cx: &Context<'_>,
    reports: &[String],
    reliance: &mut Reliance,
) -> Result<Option<(f64, String)>> {
    for report in cx.evidence.find(reports)? {
        if !cx.change.inherits(&report.path)? {
            reliance.withhold(&report);
            let read = || line_coverage(&report.text).map(|percent| percent.to_string()).unwrap_or_default();
            let percent =
                reliance.reading(&report, "coverage", read).and_then(|percent| percent.parse().ok());
            let unreadable =
                || report.corrupt(None, "is not an lcov or Cobertura report with any lines".to_owned());
            return Ok(Some((percent.ok_or_else(unreadable)?, report.path.clone())));
        }
    }
    let Some(state) = cx.evidence.state()? else { return Ok(None) };
    let stated = state.fields()?.text(STATED).unwrap_or_default();
    // A lower bound serves as well as the figure, and `120/400` is a count of lines.
    let (count, whole) = stated.split_once('/').unwrap_or((&stated, "100"));
    let read = |text: &str| number(text.trim_start_matches(['>', '≥']));
    let percent = match read(count).zip(read(whole)) {
        Some((count, whole)) if count <= whole && whole > 0.0 => Some(count * (100.0 / whole)),
        Some(_) => {
            return Err(state
                .corrupt(None, format!("has `{STATED}` of {stated:.80}, which is over 100%"))
                .into());
        }
        None => state.number(STATED)?,
    };
    Ok(percent.map(|percent| (percent, state.path.clone())))
}

fn line_coverage(report: &str) -> Option<f64> {
    if report.trim_start().starts_with('<') {
        let mut reader = quick_xml::Reader::from_str(report);
        loop {
            match reader.read_event().ok()? {
                quick_xml::events::Event::Start(root) | quick_xml::events::Event::Empty(root) => {
                    let rate: f64 = root.try_get_attribute("line-rate").ok()??.value.trim().parse().ok()?;
                    return Some((rate * 1e6).round() / 1e4);
                }
                quick_xml::events::Event::Eof => return None,
                _ => {}
            }
        }
    }
    let values = |tag: &'static str| report.lines().filter_map(move |line| line.trim().strip_prefix(tag));
    let total = |tag| values(tag).filter_map(|number| number.parse::<usize>().ok()).sum::<usize>();
    // The summary lines are optional; without them each line's own count tells.
    let (hit, found) = match total("LF:") {
        0 => {
            (values("DA:").filter(|line| line.split(',').nth(1) != Some("0")).count(), values("DA:").count())
        }
        found => (total("LH:"), found),
    };
    (found > 0).then(|| 100.0 * hit as f64 / found as f64)
}
