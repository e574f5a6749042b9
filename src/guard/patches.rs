//! Patches name their targets in headers: unified diffs, and the `apply_patch` form.

use super::inline_allows::TextChange;
use super::paths::Alteration;
use super::session::{Checked, Session};

const ENVELOPE_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
const DIFF_HEADERS: [&str; 4] = ["--- ", "+++ ", "rename from ", "rename to "];

/// The lines of one file that a patch shows, as they are and as they will be.
#[derive(Default)]
struct ShownLines<'a> {
    path: &'a str,
    old: String,
    new: String,
}

impl Session {
    pub fn patch(&mut self, patch: &str) -> Checked {
        for ShownLines { path, old, new } in sections(patch) {
            self.touch(path, Alteration::Write)?;
            self.edit(path, &[TextChange::Replace { old, new }])?;
        }
        Ok(())
    }
}

pub fn names_a_file(patch: &str) -> bool {
    !sections(patch).is_empty()
}

fn sections(patch: &str) -> Vec<ShownLines<'_>> {
    let is_diff = !patch.contains("*** Begin Patch");
    let headers = || ENVELOPE_HEADERS.iter().chain(DIFF_HEADERS.iter().filter(|_| is_diff));
    let mut sections = Vec::new();
    for line in patch.lines() {
        if let Some(rest) = headers().find_map(|header| line.trim_start().strip_prefix(header)) {
            let path = rest.trim().split('\t').next().unwrap_or_default().trim_matches('"');
            let unprefixed = path.strip_prefix("a/").or(path.strip_prefix("b/")).filter(|_| is_diff);
            sections.push(ShownLines { path: unprefixed.unwrap_or(path), ..ShownLines::default() });
        } else if let (Some(section), Some((sign, text))) = (sections.last_mut(), line.split_at_checked(1)) {
            if matches!(sign, " " | "-") {
                section.old.extend([text, "\n"]);
            }
            if matches!(sign, " " | "+") {
                section.new.extend([text, "\n"]);
            }
        }
    }
    sections
}
