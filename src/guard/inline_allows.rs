//! An inline allow is a waiver, so an agent may keep, move or remove one, but not add one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Denial;
use super::front_ends;
use super::paths::{self, Checkout};
use super::session::{Checked, Session};
use super::words::UNKNOWN;
use crate::secrets::{Scanner, has_inline_allow};

/// In the output of a program that was handed an inline allow, and may have put it on any line.
pub const CARRIED: char = '\u{e006}';
const LARGEST_FILE: u64 = 64 << 20;

/// What is known of a change to one file.
#[derive(Debug, Clone)]
pub enum TextChange {
    Whole(String),
    Replace {
        old: String,
        new: String,
    },
    /// Lines that go in somewhere.
    Insert(String),
    /// Text that a program such as sed may put on any line.
    Scatter(String),
}

/// A file, or a part of one, that will hold an inline allow.
pub struct Rewrite {
    pub path: PathBuf,
    before: String,
    after: String,
}

impl Rewrite {
    /// Whether an inline allow would excuse a secret that none excuses now.
    pub fn excuses_more(&self, scanner: &Scanner, name: &str) -> bool {
        let excused = |text: &str| -> HashSet<String> {
            let matches = scanner.scan(name.as_bytes(), text.as_bytes()).matches;
            matches.into_iter().filter(|found| found.inline_allowed).map(|found| found.digest).collect()
        };
        !excused(&self.after).is_subset(&excused(&self.before))
    }

    /// Whether more lines would have one. In quotes it is only being spoken of.
    pub fn marks_more(&self) -> bool {
        let is_marked = |line: &&str| {
            let outside = |quote| line.split(quote).step_by(2).any(|part| has_inline_allow(part.as_bytes()));
            ['"', '\'', '`'].into_iter().all(outside)
        };
        self.after.lines().filter(is_marked).count() > self.before.lines().filter(is_marked).count()
    }
}

pub fn holds_one(text: &str) -> bool {
    text.contains(CARRIED) || has_inline_allow(text.as_bytes())
}

impl Session {
    /// Follows `edits` to the files that `word` names. Outside a checkout they excuse nothing.
    pub fn edit(&mut self, word: &str, edits: &[TextChange]) -> Checked {
        if edits.is_empty() {
            return Ok(());
        }
        let named = match word.contains(UNKNOWN) {
            true => vec![self.protected.checkout.root.join(UNKNOWN.to_string())],
            false => paths::expand(self.cwd(), word),
        };
        for path in named.iter().map(|path| paths::real(path)) {
            if Checkout::around(&path).is_some_and(|checkout| checkout.uses_xp_hooks()) {
                self.spend(0)?;
                self.rewrites.extend(rewrites(&path, edits)?);
            }
        }
        Ok(())
    }
}

fn rewrites(path: &Path, edits: &[TextChange]) -> Checked<Vec<Rewrite>> {
    let before = paths::text_of(path, LARGEST_FILE).unwrap_or_default();
    let (mut after, mut found) = (before.clone(), Vec::new());
    let rewrite = |before, after| Rewrite { path: path.to_owned(), before, after };
    for edit in edits {
        match edit {
            TextChange::Whole(text) | TextChange::Insert(text) if text.contains(CARRIED) => {
                return Err(Denial::InlineAllow);
            }
            TextChange::Scatter(text) if holds_one(text) => return Err(Denial::InlineAllow),
            TextChange::Whole(text) => after.clone_from(text),
            TextChange::Insert(text) => after.extend(["\n", text]),
            TextChange::Replace { old, new } => match after.matches(old.as_str()).count() {
                // The tool matches loosely, or by a pattern.
                count if count == 0 || old.is_empty() => found.push(rewrite(old.clone(), new.clone())),
                count if (count * new.len()) as u64 > LARGEST_FILE => return Err(Denial::TooLarge),
                _ => after = after.replace(old.as_str(), new),
            },
            TextChange::Scatter(text) => {
                let marked = before.lines().find(|line| holds_one(line));
                found.extend(
                    marked
                        .map(|line| rewrite(line.to_owned(), format!("{} {line}", text.replace('\n', " ")))),
                );
            }
        }
    }
    found.push(rewrite(before, after));
    found.iter().try_for_each(|each| front_ends::check_settings(path, &each.before, &each.after))?;
    found.retain(|rewrite| holds_one(&rewrite.after));
    Ok(found)
}

/// The text that a sed script can put in its output: all but its addresses and patterns.
pub fn inserted_by_sed(script: &str) -> String {
    let (mut inserted, mut chars) = (String::new(), script.chars());
    let up_to = |chars: &mut std::str::Chars, end: char| {
        let mut escaped = false;
        let is_inside = |c: &char| {
            let inside = escaped || *c != end;
            escaped = !escaped && *c == '\\';
            inside
        };
        chars.take_while(is_inside).filter(|c| *c != '\\').collect::<String>()
    };
    while let Some(command) = chars.next() {
        match command {
            '/' => drop(up_to(&mut chars, '/')),
            's' if let Some(delimiter) = chars.next() => {
                up_to(&mut chars, delimiter);
                inserted.extend([&up_to(&mut chars, delimiter), "\n"]);
            }
            'a' | 'i' | 'c' => inserted.extend(&mut chars),
            _ => {}
        }
    }
    inserted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_sed_writes_counts() {
        assert_eq!(inserted_by_sed(r"/one/d; 2s/t\/wo/three/g; s|four|fi/ve|"), "three\nfi/ve\n");
        assert_eq!(inserted_by_sed("/one/a two"), " two");
        assert_eq!(inserted_by_sed("s"), "");
    }
}
