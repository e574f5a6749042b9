//! The string literals that follow a point on one line, whatever the language.

use std::ops::Range;

use crate::secrets::bytes::{after, is_quote};

pub struct Quoted {
    /// Without the quotes.
    pub span: Range<usize>,
    /// The code since the previous literal, or since the start.
    pub gap: Range<usize>,
}

/// Those within `most` bytes of `from`, which lies outside any literal.
pub fn after_point(text: &[u8], from: usize, most: usize) -> impl Iterator<Item = Quoted> {
    let (window, mut at) = (after(text, from, most), 0);
    std::iter::from_fn(move || {
        let open = at + window[at..].iter().position(|&byte| is_quote(byte) || byte == b'\n')?;
        let quote = Some(window[open]).filter(|&byte| is_quote(byte))?;
        let close = open + 1 + memchr::memchr2(quote, b'\n', &window[open + 1..])?;
        let quoted = Quoted { span: from + open + 1..from + close, gap: from + at..from + open };
        at = close + 1;
        (window[close] == quote).then_some(quoted)
    })
}

/// How many more brackets `code` opens than it closes.
pub fn depth(code: &[u8]) -> isize {
    code.iter().map(|byte| isize::from(b"([{".contains(byte)) - isize::from(b")]}".contains(byte))).sum()
}
