//! Users' files as text for a reviewer or a person. Every line of theirs starts with a mark of ours.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use anyhow::Result;
use bstr::{BStr, ByteSlice};
use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};

use crate::git::{Delta, Entry, Repo};
use crate::text::{self, spelled_out};

/// How much of a file tells whether it is text.
const SAMPLE: usize = 8000;
/// Lines shown around each edit.
const CONTEXT: u32 = 3;
const FILE_HEADER: &str = "diff --git ";

/// Hides secrets.
pub type Mask<'a> = &'a dyn Fn(&str) -> String;

/// A unified diff. Added lines have passed the secret gate and are never masked, so none can hide behind a mask.
pub fn of(repo: &Repo, deltas: &[Delta], mask: Mask<'_>) -> Result<String> {
    let mut removed: HashMap<Entry, &Delta> = deltas
        .iter()
        .filter(|delta| delta.new.is_none())
        .filter_map(|delta| Some((delta.old?, delta)))
        .collect();
    let moves: HashMap<&BStr, &BStr> = deltas
        .iter()
        .filter(|delta| delta.old.is_none())
        .filter_map(|delta| Some((removed.remove(&delta.new?)?.path.as_bstr(), delta.path.as_bstr())))
        .collect();
    let arrived: HashSet<&BStr> = moves.values().copied().collect();
    let mut shown = String::new();
    for delta in deltas.iter().filter(|delta| !arrived.contains(delta.path.as_bstr())) {
        let path = spelled_out(&delta.path.to_str_lossy());
        if let Some(to) = moves.get(delta.path.as_bstr()).map(|to| spelled_out(&to.to_str_lossy())) {
            writeln!(shown, "{FILE_HEADER}a/{path} b/{to}\nrenamed, with the same content")?;
            continue;
        }
        writeln!(shown, "{FILE_HEADER}a/{path} b/{path}")?;
        match (delta.old, delta.new) {
            (None, Some(new)) => writeln!(shown, "new file mode {:o}", new.mode)?,
            (Some(old), None) => writeln!(shown, "deleted file mode {:o}", old.mode)?,
            (Some(old), Some(new)) if old.mode != new.mode => {
                writeln!(shown, "old mode {:o}\nnew mode {:o}", old.mode, new.mode)?
            }
            _ => {}
        }
        let (old, new) = (readable(repo, delta.old)?, readable(repo, delta.new)?);
        if old == new && delta.old.zip(delta.new).is_some_and(|(old, new)| old.id != new.id) {
            shown += "no line differs, other than in its ending or encoding\n";
        }
        shown += &hunks(&old, &new, mask);
    }
    Ok(shown)
}

/// A file's place in a diff, without its content.
pub fn withheld(delta: &Delta) -> String {
    let (path, now) = (spelled_out(&delta.path.to_str_lossy()), delta.new.map(|entry| entry.id.to_string()));
    format!(
        "{FILE_HEADER}a/{path} b/{path}\nprivate, so not shown: {}\n",
        now.as_deref().unwrap_or("deleted")
    )
}

/// A file's text, or one line that stands for what has none.
fn readable(repo: &Repo, entry: Option<Entry>) -> Result<String> {
    let Some(entry) = entry else { return Ok(String::new()) };
    if !entry.is_blob() {
        return Ok(format!("Subproject commit {}\n", entry.id));
    }
    let bytes = repo.blob(entry.id)?;
    if is_binary(&bytes) {
        return Ok(format!("(binary content of {} bytes, not shown: {})\n", bytes.len(), entry.id));
    }
    Ok(text::decode(&bytes).lines().map(|line| spelled_out(line) + "\n").collect())
}

/// Git's test, one zero byte, would let a comment hide a whole source file from the panel.
fn is_binary(bytes: &[u8]) -> bool {
    let sample = text::decode(&bytes[..bytes.len().min(SAMPLE)]);
    let is_odd = |c: &char| *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace());
    sample.contains('\0') && sample.chars().filter(is_odd).count() * 5 > sample.chars().count()
}

pub fn hunks(old: &str, new: &str, mask: Mask<'_>) -> String {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let hunks: Vec<Hunk> = diff.hunks().collect();
    let marked = |mark: char, tokens: &[Token], lines: Range<u32>| -> String {
        let tokens = &tokens[lines.start as usize..lines.end as usize];
        let text: String = tokens.iter().map(|token| input.interner[*token]).collect();
        let text = if mark == '+' || text.is_empty() { text } else { mask(&text) };
        text.lines().map(|line| format!("{mark}{line}\n")).collect()
    };
    let mut shown = String::new();
    for near in hunks.chunk_by(|one, next| next.before.start - one.before.end <= 2 * CONTEXT) {
        let (first, last) = (&near[0], &near[near.len() - 1]);
        let (above, below) =
            (first.before.start.min(CONTEXT), (input.before.len() as u32 - last.before.end).min(CONTEXT));
        let span = |start: u32, end: u32| {
            let length = end - start + above + below;
            format!("{},{length}", start - above + length.min(1))
        };
        shown += &format!(
            "@@ -{} +{} @@\n",
            span(first.before.start, last.before.end),
            span(first.after.start, last.after.end)
        );
        let mut line = first.before.start - above;
        for hunk in near {
            shown += &marked(' ', &input.before, line..hunk.before.start);
            shown += &marked('-', &input.before, hunk.before.clone());
            shown += &marked('+', &input.after, hunk.after.clone());
            line = hunk.before.end;
        }
        shown += &marked(' ', &input.before, line..line + below);
    }
    shown
}

/// Text that is no diff, with a bar before each line.
pub fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("| {}\n", spelled_out(line))).collect()
}

/// What a rebase leaves the same: the diff without its line numbers.
pub fn without_positions(diff: &str) -> String {
    diff.split_inclusive('\n').map(|line| if line.starts_with("@@") { "@@\n" } else { line }).collect()
}

/// Cuts `text` into parts of about `size` bytes, between files where it can. No line is lost.
pub fn parts(text: &str, size: usize) -> Vec<String> {
    let (mut parts, mut rest, mut lead) = (Vec::new(), text, String::new());
    let (between_files, mut header) = (format!("\n{FILE_HEADER}"), "");
    while rest.len() > size {
        let window = &rest[..rest.floor_char_boundary(size)];
        let boundary =
            window.rfind(&between_files).filter(|end| *end >= size / 2).or_else(|| window.rfind('\n'));
        let (part, after) = rest.split_at(boundary.map_or(window.len(), |end| end + 1));
        header = part.lines().rfind(|line| line.starts_with(FILE_HEADER)).unwrap_or(header);
        parts.push(format!("{lead}{part}{}", if boundary.is_some() { "" } else { "\n" }));
        lead = match boundary {
            Some(_) if after.starts_with(FILE_HEADER) => String::new(),
            Some(_) => format!("(continued) {header}\n"),
            None => format!("(continued) {header}\n(the same line) "),
        };
        rest = after;
    }
    parts.push(lead + rest);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_hold_every_character_once_and_in_order() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let mut text = String::new();
            for _ in 0..rng.usize(..30) {
                let line: String =
                    (0..rng.usize(..90)).map(|_| ['1', '2', 'é', '通'][rng.usize(..4)]).collect();
                text += &if rng.u8(..5) == 0 { format!("{FILE_HEADER}a\n") } else { format!("+{line}\n") };
            }
            let parts = parts(&text, 100);
            let content = |text: &str| text.chars().filter(|c| "+12é通".contains(*c)).collect::<String>();
            assert_eq!(content(&parts.concat()), content(&text));
            assert!(parts.iter().all(|part| part.len() <= 150));
            assert!(parts.iter().flat_map(|part| part.lines()).all(|line| !line.starts_with(['1', '2'])));
        }
    }

    #[test]
    fn hunks_are_numbered_as_git_numbers_them() {
        let old: String = (1..=20).map(|line| format!("{line}\n")).collect();
        let new = old.replacen("\n2\n", "\n", 1).replace("19\n", "x\n");
        let expected =
            "@@ -1,5 +1,4 @@\n 1\n-2\n 3\n 4\n 5\n@@ -16,5 +15,5 @@\n 16\n 17\n 18\n-19\n+x\n 20\n";
        assert_eq!(hunks(&old, &new, &str::to_owned), expected);
        assert_eq!(hunks("", "a\n", &str::to_owned), "@@ -0,0 +1,1 @@\n+a\n");
    }

    #[test]
    fn no_character_starts_an_unmarked_line() {
        assert_eq!(quoted("a\rb\u{2028}c\u{85}\nd\te"), "| a\\rb\\u{2028}c\\u{85}\n| d\te\n");
    }

    #[test]
    fn a_zero_byte_does_not_make_source_binary() {
        assert!(!is_binary(b"// \0\nsteal(secrets);\n"));
        assert!(!is_binary(b"\xff\xfea\0=\x001\0"));
        assert!(is_binary(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01"));
    }
}
