//! Telling code from comments and strings, and finding where a block ends, without parsing.

use std::ops::Range;

use bstr::ByteSlice;

#[derive(Debug, Default)]
pub struct Syntax {
    pub line_comments: &'static [&'static str],
    pub block_comments: &'static [(&'static str, &'static str)],
    /// Where one opening starts with another, the longer comes first.
    pub quotes: &'static [Quote],
    /// Whether `/.../` is a pattern where a value is due.
    pub slash_patterns: bool,
    /// Whether `<<~NAME` starts a string that runs to a line of `NAME`.
    pub heredocs: bool,
}

#[derive(Debug)]
pub struct Quote {
    pub open: &'static str,
    pub close: &'static str,
    pub multiline: bool,
    /// Whether a backslash is an ordinary character.
    pub raw: bool,
}

const SLASH: Quote = Quote { open: "/", close: "/", multiline: false, raw: false };

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ByteClass {
    Code,
    Comment,
    String,
}

pub struct Lexed {
    /// The text, with spaces in place of its comments.
    pub code: Vec<u8>,
    /// One for each byte. The first byte of a string counts as code.
    pub classes: Vec<ByteClass>,
}

impl Syntax {
    pub fn lex(&self, text: &[u8]) -> Lexed {
        let mut may_open = [false; 256];
        let openings = (self.line_comments.iter().copied())
            .chain(self.block_comments.iter().map(|(open, _)| *open))
            .chain(self.quotes.iter().map(|quote| quote.open))
            .chain(self.slash_patterns.then_some("/"))
            .chain(self.heredocs.then_some("<"));
        openings.for_each(|open| may_open[usize::from(open.as_bytes()[0])] = true);
        let mut lexed = Lexed { code: text.to_vec(), classes: vec![ByteClass::Code; text.len()] };
        let mut at = 0;
        while let Some(skipped) = text[at..].iter().position(|byte| may_open[usize::from(*byte)]) {
            at += skipped;
            if let Some(end) = self.comment_end(text, at) {
                lexed.classes[at..end].fill(ByteClass::Comment);
                lexed.code[at..end]
                    .iter_mut()
                    .for_each(|byte| *byte = if *byte == b'\n' { b'\n' } else { b' ' });
                at = end;
            } else if let Some(end) = self.string_end(text, at) {
                lexed.classes[at + 1..end].fill(ByteClass::String);
                at = end;
            } else {
                at += 1;
            }
        }
        lexed
    }

    /// Whether `line` starts with a comment or a string that may run over several lines.
    pub fn opens_block(&self, line: &str) -> bool {
        let quotes = self.quotes.iter().filter(|quote| quote.multiline).map(|quote| quote.open);
        let mut openings = self.block_comments.iter().map(|(open, _)| *open).chain(quotes);
        openings.any(|open| line.trim_start().starts_with(open))
    }

    fn comment_end(&self, text: &[u8], at: usize) -> Option<usize> {
        let rest = &text[at..];
        if self.line_comments.iter().any(|open| opens(rest, open)) {
            return Some(line_end(text, at));
        }
        let (open, close) = self.block_comments.iter().find(|(open, _)| opens(rest, open))?;
        Some(rest[open.len()..].find(close).map_or(text.len(), |inner| at + open.len() + inner + close.len()))
    }

    fn string_end(&self, text: &[u8], at: usize) -> Option<usize> {
        let rest = &text[at..];
        let value_is_due =
            || text[..at].trim_ascii_end().last().is_some_and(|last| b"(,=:[!&|?~".contains(last));
        if let Some(quote) = self.quotes.iter().find(|quote| opens(rest, quote.open)) {
            Some(quote.end(text, at))
        } else if self.slash_patterns && rest[0] == b'/' && value_is_due() {
            Some(SLASH.end(text, at))
        } else if self.heredocs {
            let name = rest.strip_prefix(b"<<~").or_else(|| rest.strip_prefix(b"<<-"))?;
            let name = name.strip_prefix(b"'").unwrap_or(name);
            let name = &name[..name.iter().position(|byte| !byte.is_ascii_uppercase() && *byte != b'_')?];
            let is_last = |line: &Range<usize>| text[line.clone()].trim_ascii() == name;
            (!name.is_empty()).then(|| lines_from(text, at).find(is_last).map_or(text.len(), |line| line.end))
        } else {
            None
        }
    }
}

impl Quote {
    /// A string that must close on its line ends there, so that a stray quote spoils one line at most.
    fn end(&self, text: &[u8], start: usize) -> usize {
        let mut at = start + self.open.len();
        let next_stop = |rest| memchr::memchr3(self.close.as_bytes()[0], b'\\', b'\n', rest);
        while let Some(skipped) = text.get(at..).and_then(next_stop) {
            at += skipped;
            let byte = text[at];
            if opens(&text[at..], self.close) {
                return at + self.close.len();
            } else if byte == b'\n' && !self.multiline {
                return at;
            }
            at += if byte == b'\\' && !self.raw { 2 } else { 1 };
        }
        text.len()
    }
}

impl Lexed {
    /// The indentation of a line that starts with code. A tab counts as four spaces.
    pub fn indent(&self, line: &Range<usize>) -> Option<usize> {
        let indent = self.code[line.clone()].iter().position(|byte| !byte.is_ascii_whitespace())?;
        let tabs = memchr::memchr_iter(b'\t', &self.code[line.start..][..indent]).count();
        // A compiler's directive, such as `#pragma`, stands at the margin wherever it is.
        let is_directive =
            matches!(self.code[line.start + indent..], [b'#', next, ..] if next.is_ascii_alphabetic());
        (self.classes[line.start + indent] == ByteClass::Code && !is_directive).then_some(indent + 3 * tabs)
    }

    /// The end of `line`, with the lines that are indented under it and those that close them, up to `limit`.
    pub fn block_end(&self, line: &Range<usize>, limit: usize) -> usize {
        let depth = self.indent(line).unwrap_or_default();
        let mut end = line.end;
        for next in lines_from(&self.code[..limit], line.end + 1) {
            let text = self.code[next.clone()].trim_ascii();
            let Some(first) = text.first() else { continue };
            let continues = b"{})].".contains(first) || matches!(text, b"end" | b"ensure" | b"rescue");
            match self.indent(&next) {
                Some(indent) if indent < depth || (indent == depth && !continues) => break,
                Some(indent) if indent == depth && matches!(text, b"}" | b"});" | b"end") => return next.end,
                _ => end = next.end,
            }
        }
        end
    }
}

/// For signs of a few bytes, this is quicker than a call to compare memory.
fn opens(text: &[u8], sign: &str) -> bool {
    text.len() >= sign.len() && sign.bytes().zip(text).all(|(ours, theirs)| ours == *theirs)
}

fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)
}

/// The lines from `start` on, without their ends.
pub fn lines_from(text: &[u8], mut start: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let line = (start < text.len()).then(|| start..line_end(text, start))?;
        start = line.end + 1;
        Some(line)
    })
}
