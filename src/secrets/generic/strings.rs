//! The string literals in a stretch of code, whatever the language.

use std::ops::Range;

use crate::secrets::bytes::is_quote;

pub struct Quoted {
    /// Without the quotes.
    pub span: Range<usize>,
    /// The code since the previous literal, or since the start.
    pub gap: Range<usize>,
}

/// Those in `code`, which starts at the offset `from`, outside any literal.
pub fn within(code: &[u8], from: usize) -> impl Iterator<Item = Quoted> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let open = at + code[at..].iter().position(|&byte| is_quote(byte))?;
        let quote = code[open];
        let close = open + 1 + memchr::memchr2(quote, b'\n', &code[open + 1..])?;
        let quoted = Quoted { span: from + open + 1..from + close, gap: from + at..from + open };
        at = close + 1;
        (code[close] == quote).then_some(quoted)
    })
}

/// How many more brackets `code` opens than it closes.
pub fn depth(code: &[u8]) -> isize {
    code.iter().map(|byte| isize::from(b"([{".contains(byte)) - isize::from(b")]}".contains(byte))).sum()
}
