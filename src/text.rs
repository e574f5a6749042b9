//! Small text helpers that every layer shares.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// A user's file as text with LF line ends: UTF-8, or UTF-16 where a byte-order mark says so.
pub fn decode(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text.into_owned() }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The text with one space between its words.
pub fn words(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        words.extend([if words.is_empty() { "" } else { " " }, word]);
    }
    words
}

/// The line, from 1, that holds byte `offset`.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count() + 1
}

/// The candidate that `typed` is most likely a misspelling of.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = candidates.into_iter().map(|name| (strsim::jaro_winkler(&typed, name), name));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(3).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Whether a character could end a line early, steer a terminal, or hide or reorder the text around it.
fn is_unseen(c: char) -> bool {
    let reorders = matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (c.is_control() && c != '\t')
        || reorders
        || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{e0000}'..='\u{e007f}')
}

/// The text with each such character written as an escape.
pub fn spelled_out(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unseen(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// One word of a POSIX shell command, quoted if it needs to be.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "_-./@:+,".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}

/// A relative path without `.` or `$PWD`, and without each `..` that a name before it takes back.
pub fn normal_path(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | "." | "$PWD")) {
        if name == ".." && names.last().is_some_and(|last| *last != "..") {
            names.pop();
        } else {
            names.push(name);
        }
    }
    names.join("/")
}

/// `text` with people's home folders, and these other folders, as `~`.
pub fn without_home_paths(text: &str, folders: &[String]) -> String {
    let mut text = text.to_owned();
    for folder in
        folders.iter().map(|folder| folder.trim_end_matches(['/', '\\'])).filter(|folder| folder.len() > 5)
    {
        text = text.replace(folder, "~").replace(&folder.replace('\\', r"\\"), "~");
    }
    static HOMES: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let name = r#"[^/\\\s"'`<>]+"#;
        let unix = format!(r"(?:/mnt/[a-z]|/[a-z]|[A-Za-z]:)?\\?/(?:(?:home|Users)\\?/{name}|root\b)");
        regex::Regex::new(&format!(r#"(^|[\s"'`=:(\[<,]|\\[nt]|//)(?:{unix}|[A-Za-z]:\\+Users\\+{name})"#))
            .expect("a valid pattern")
    });
    HOMES.replace_all(&text, "${1}~").into_owned()
}
