//! The requirements that a specification states, and those of them that its tasks cite.

use std::collections::{HashMap, HashSet};

use crate::document::Markdown;
use crate::policy::Requirements;

/// The ids of the requirements in `specification` that none of `tasks` cites, in order.
pub fn uncited<'t>(
    stated: &Requirements,
    specification: &str,
    tasks: impl Iterator<Item = &'t str>,
) -> Vec<String> {
    let page = Markdown::parse(specification);
    let prefix = stated.prefix.as_deref().unwrap_or_default();
    let mut ids = if prefix.is_empty() { numbered(&page, stated) } else { prefixed(&page, prefix) };
    let mut seen = HashSet::new();
    ids.retain(|id| seen.insert(id.clone()));

    let places: HashMap<&str, usize> = ids.iter().map(String::as_str).zip(0..).collect();
    // At each requirement, where the furthest range that starts there ends.
    let (mut cited, mut range_ends) = (HashSet::new(), vec![0; ids.len()]);
    for line in tasks.flat_map(str::lines) {
        let citing = if prefix.is_empty() { after_label(line) } else { line };
        let mut last = None;
        for (gap, id) in references(citing, prefix) {
            let place = places.get(id.as_str()).copied();
            if let (true, Some(from), Some(to)) = (is_range(gap), last, place) {
                range_ends[from] = to.max(range_ends[from]);
            }
            last = place;
            cited.insert(id);
        }
    }
    let mut reach = 0;
    let mut left = Vec::new();
    for (place, id) in ids.iter().enumerate() {
        let is_in_range = place < reach;
        reach = reach.max(range_ends[place]);
        let group = id.split('.').next().unwrap_or(id);
        left.extend((!is_in_range && !cited.contains(id) && !cited.contains(group)).then(|| id.clone()));
    }
    left
}

fn is_range(gap: &str) -> bool {
    ["-", "–", "—", "..", "...", "…", "~", "〜", "to", "through"].contains(&gap.trim())
}

/// Lines that start with an id, such as `- **FR-001**: ...`.
fn prefixed(page: &Markdown<'_>, prefix: &str) -> Vec<String> {
    let lines = page.lines(page.sections[0].own.start..page.sections.last().map_or(0, |last| last.own.end));
    let starts = lines.map(|(_, line)| line.trim_start_matches(|c: char| !c.is_alphanumeric()));
    starts
        .filter(|line| line.starts_with(prefix))
        .filter_map(|line| Some(references(line, prefix).into_iter().next()?.1))
        .collect()
}

/// Numbered items: those of the one section, or else each after the number of the heading that it is under.
fn numbered(page: &Markdown<'_>, stated: &Requirements) -> Vec<String> {
    let items = |section: &crate::document::markdown::Section| {
        let numbers = page.lines(section.own.clone()).filter_map(|(_, line)| Some(line.split_once(". ")?.0));
        Vec::from_iter(numbers.filter(|number| number.parse::<u32>().is_ok()).map(str::to_owned))
    };
    if let Some(name) = &stated.section {
        return page.sections_meant(name).into_iter().take(1).flat_map(items).collect();
    }
    let (mut ids, mut heading) = (Vec::new(), None);
    for section in &page.sections {
        heading = heading.filter(|(level, _)| *level < section.level);
        if let Some((_, number)) =
            references(&section.title, "").into_iter().next().filter(|_| section.level > 1)
        {
            heading = heading.or(Some((section.level, number)));
        }
        if let Some((_, number)) = &heading {
            ids.extend(items(section).iter().map(|item| format!("{number}.{item}")));
        }
    }
    ids
}

/// What follows a short label that numbers come after, as in `_Requirements: 1.2_` and `(AC: #1, #3)`.
fn after_label(line: &str) -> &str {
    let is_list =
        |rest: &&str| rest.trim_start_matches([' ', '*', '_', '#']).starts_with(|c: char| c.is_ascii_digit());
    let marks = [":", "：", "AC", "equirements", "equirement"].into_iter();
    let rests = marks.flat_map(|mark| line.match_indices(mark).map(|(at, mark)| &line[at + mark.len()..]));
    rests.filter(is_list).max_by_key(|rest| rest.len()).unwrap_or_default()
}

/// Each id in `text`, with what stands between it and the one before. In a list, later ids may leave out the prefix.
fn references<'t>(text: &'t str, prefix: &str) -> Vec<(&'t str, String)> {
    let (mut found, mut rest) = (Vec::new(), text);
    let mut follows_id = false;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, from) = rest.split_at(start);
        let end = from.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(from.len());
        let number = from[..end].split("..").next().unwrap_or_default().trim_end_matches('.');
        let continues = follows_id && (is_range(before) || [",", "/"].contains(&before.trim()));
        let gap = before
            .strip_suffix(prefix)
            .filter(|gap| prefix.is_empty() || !gap.ends_with(char::is_alphabetic));
        follows_id = gap.is_some() || continues;
        found.extend(follows_id.then(|| (gap.unwrap_or(before), format!("{prefix}{number}"))));
        rest = &from[number.len()..];
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(stated: &str, specification: &str, tasks: &[&str]) -> String {
        uncited(&toml::from_str(stated).unwrap(), specification, tasks.iter().copied()).join(" ")
    }

    #[test]
    fn ids_are_cited_alone_in_lists_and_in_ranges() {
        let page = String::from_iter((1..=9).map(|n| format!("- **FR-00{n}**: It MUST work.\n")));
        let tasks = ["T1 Build (FR-001/002)", "T2 FR-004..FR-006, NFR-003", "T008 Test FR-009"];
        assert_eq!(left("prefix = 'FR-'", &page, &tasks), "FR-003 FR-007 FR-008");
    }

    #[test]
    fn numbered_criteria_take_their_headings_number() {
        let page =
            String::from_iter((1..=3).map(|n| format!("### 要件 {n}\n#### Criteria\n1. A\n2. B\n3. C\n")));
        let tasks = ["1.1 Build\n  - _Requirements: 1.2, 2.1-2.3_", "1.3 Test\n  - _要件: 3_"];
        assert_eq!(left("", &page, &tasks), "1.1 1.3");
        let story = "# Story 1.2\n## Acceptance Criteria\n1. A\n2. B\n3. C\n## Notes\n4. D\n";
        assert_eq!(left("section = 'Acceptance Criteria'", story, &["Task 2 (AC: #1, #3)"]), "2");
    }
}
