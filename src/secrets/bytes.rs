//! Byte classes and line arithmetic for text of any encoding.

use std::ops::Range;

use super::vectors::Class;

/// The standard and the URL-safe alphabet.
static BASE64: Class = Class::alphanumeric_and(b"+/-_");
/// What a variable's name, a dotted setting or a command's flag is made of.
pub static NAME: Class = Class::alphanumeric_and(b"_-.");

pub fn is_base64(byte: u8) -> bool {
    BASE64.has(byte)
}

pub fn is_name(byte: u8) -> bool {
    NAME.has(byte)
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// How many bytes at the start of `text` pass `test`.
pub fn leading(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !test(byte)).unwrap_or(text.len())
}

/// How many bytes at the end of `text` pass `test`.
pub fn trailing(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().position(|&byte| !test(byte)).unwrap_or(text.len())
}

/// At most `most` bytes from `at` on.
pub fn after(text: &[u8], at: usize, most: usize) -> &[u8] {
    &text[at.min(text.len())..(at + most).min(text.len())]
}

/// At most `most` bytes that end at `at`, all on its line.
pub fn before(text: &[u8], at: usize, most: usize) -> &[u8] {
    let window = &text[at.saturating_sub(most)..at];
    &window[line_start(window, window.len())..]
}

pub fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

/// Where the line that holds `at` ends, before its line feed.
pub fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline)
}

/// Where to start reading a long line for what is at `at`: after a comma or semicolon, which no token or encoding
/// holds, at least `margin` bytes before it. `None` if the line starts first.
pub fn cut_before(text: &[u8], at: usize, margin: usize) -> Option<usize> {
    let edge = at.checked_sub(margin).filter(|&edge| memchr::memrchr(b'\n', &text[edge..at]).is_none())?;
    memchr::memrchr3(b',', b';', b'\n', &text[..edge])
        .filter(|&found| text[found] != b'\n')
        .map(|found| found + 1)
}

/// As [`cut_before`], for where to stop.
pub fn cut_after(text: &[u8], at: usize, margin: usize) -> Option<usize> {
    let rest = text.get(at + margin..).filter(|_| memchr::memchr(b'\n', &text[at..at + margin]).is_none())?;
    memchr::memchr3(b',', b';', b'\n', rest)
        .filter(|&found| rest[found] != b'\n')
        .map(|found| at + margin + found + 1)
}

/// These three ignore letter case.
pub fn starts_with(text: &[u8], word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn ends_with(text: &[u8], word: &str) -> bool {
    text.len() >= word.len() && starts_with(&text[text.len() - word.len()..], word)
}

pub fn contains(text: &[u8], word: &str) -> bool {
    let word = word.as_bytes();
    text.windows(word.len())
        .any(|window| window[0] | 0x20 == word[0] | 0x20 && window.eq_ignore_ascii_case(word))
}

pub fn is_one_of(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

/// The first run, from `from` on, of at least `shortest` bytes that pass `test`.
///
/// Probes where such a run would end, so most of ordinary text is never read.
pub fn next_run(
    text: &[u8],
    mut from: usize,
    shortest: usize,
    test: impl Fn(u8) -> bool,
) -> Option<Range<usize>> {
    loop {
        let passing = trailing(text.get(from..from + shortest)?, &test);
        if passing == shortest {
            return Some(from..from + shortest + leading(&text[from + shortest..], &test));
        }
        from += shortest - passing;
    }
}

/// The first run, from `from` on, of sixteen or more base64 characters.
pub fn next_base64_run(text: &[u8], from: usize) -> Option<Range<usize>> {
    BASE64.next_run::<16>(text, from)
}

/// Finds the lines of ascending offsets in one pass, however long a line is.
pub struct Lines<'a> {
    text: &'a [u8],
    number: usize,
    current: Range<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, number: 1, current: 0..line_end(text, 0) }
    }

    /// The number, from 1, and the extent of the line that holds `at`.
    pub fn seek(&mut self, at: usize) -> (usize, Range<usize>) {
        if at > self.current.end {
            self.number += memchr::memchr_iter(b'\n', &self.text[self.current.end..at]).count();
            self.current = line_start(self.text, at)..line_end(self.text, at);
        }
        (self.number, self.current.clone())
    }
}
