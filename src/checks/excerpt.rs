//! The part of a check's output, or of its edits, that a finding shows.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use anyhow::Result;
use bstr::ByteSlice;

const MOST_OUTPUT_BYTES: u64 = 256 << 10;
const MOST_PATCH_LINES: usize = 200;
/// The lines of a private key are at least this long, but for the last.
const KEY_LINE: usize = 60;

/// The end of what a check printed, as plain text.
pub(super) fn of_output(log: &mut File) -> Result<String> {
    let start = log.metadata()?.len().saturating_sub(MOST_OUTPUT_BYTES);
    log.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    log.take(MOST_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    let text = anstream::adapter::strip_str(&bytes.to_str_lossy()).to_string().replace("\r\n", "\n");
    // The cut may fall inside a secret, so the first line goes too.
    Ok(if start == 0 { text } else { without_key_lines(text.lines().skip(1)) })
}

/// The start of a patch.
pub(super) fn of_patch(patch: &[u8]) -> String {
    let patch = patch.to_str_lossy();
    let mut lines =
        patch.lines().filter(|line| !line.starts_with("diff --git ") && !line.starts_with("index "));
    let shown = without_key_lines(lines.by_ref().take(MOST_PATCH_LINES));
    match lines.count() {
        0 => shown,
        more => format!("{shown}\n({more} more lines)"),
    }
}

/// Lines from the middle of a private key could not be recognised and masked later.
fn without_key_lines<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/';
    let mut follows_key_line = false;
    let shown = lines.map(|line| {
        let is_key_line = line.split(|c| !is_base64(c)).any(|run| run.len() >= KEY_LINE);
        let is_key_end = follows_key_line && line.trim_matches([' ', '\t', '-', '=']).chars().all(is_base64);
        follows_key_line = is_key_line;
        if is_key_line || is_key_end { "[a line of encoded data]" } else { line }
    });
    shown.collect::<Vec<_>>().join("\n")
}
