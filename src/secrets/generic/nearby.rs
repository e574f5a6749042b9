//! A key that follows its name closely, in syntax that no other reader knows: `setKey(pack('H*', '...'))`.

use std::ops::Range;

use super::assignment::LONGEST_VALUE;
use super::{name, strings};
use crate::secrets::bytes::{after, is_blank, is_one_of, is_quote, leading};
use crate::secrets::looks::{self, words};

/// From the name to the literal.
const WIDEST_GAP: usize = 64;
const SHORTEST_KEY: usize = 16;
/// What such a function takes is a name, a message or a ciphertext.
const CONSUMERS: &[&str] = &[
    "decrypt", "encrypt", "crypt", "sha", "find", "lookup", "load", "fetch", "read", "env", "getenv",
    "require", "import", "contains", "includes", "id",
];

/// The first long string after `name`, unless the statement, the argument or the name's turn ends before it.
pub fn string(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    let is_quoted =
        name.start > 0 && is_quote(text[name.start - 1]) && text.get(name.end) == Some(&text[name.start - 1]);
    let from = name.end + usize::from(is_quoted);
    let line = after(text, from, WIDEST_GAP);
    line.get(leading(line, |byte| !is_quote(byte) && byte != b'\n')).filter(|&&byte| byte != b'\n')?;
    let mut literals = strings::after_point(text, from, LONGEST_VALUE);
    let (mut depth, mut is_first) = (0, true);
    loop {
        let literal = literals.next().filter(|it| it.span.start <= from + WIDEST_GAP)?;
        let mut code = &text[literal.gap];
        if std::mem::take(&mut is_first) {
            code = without_link(code)?;
        }
        for &byte in code {
            depth += strings::depth(&[byte]);
            if b";=#&|<>".contains(&byte) || byte == b',' && depth <= 0 || depth < 0 {
                return None;
            }
        }
        let is_labelled = code.split(|&byte| byte != b':').any(|colons| colons.len() == 1);
        if is_labelled || words(code).any(|word| name::is_harmless(word) || is_one_of(word, CONSUMERS)) {
            return None;
        }
        match literal.span.len() >= SHORTEST_KEY {
            true => return Some(literal.span),
            false if text[literal.span.clone()].contains(&b':') => return Some(literal.span),
            false if name::is_fact(&text[literal.span]) => return None,
            false => {}
        }
    }
}

/// `code` after what ties a name to its value: an operator, a call, a test's comparison, or PHP's `;s:32:`.
fn without_link(code: &[u8]) -> Option<&[u8]> {
    let code = &code[leading(code, |byte| is_blank(byte) || b")]".contains(&byte))..];
    match code {
        [b';', b's', b':', length @ .., b':'] if length.iter().all(u8::is_ascii_digit) => Some(&[]),
        [b':', b':', ..] => None,
        [b'=' | b':', ..] => Some(&code[leading(code, |byte| b"=:>".contains(&byte))..]),
        [b'(' | b'+', ..] | [b'.', b't', b'o', ..] => Some(code),
        _ => None,
    }
}

/// A key of at least eight bytes, written as `{0x12, 0x34, ...}` on the name's line or from the next one on.
/// Only the list's first line is read.
pub fn bytes(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    let head = after(text, name.end, WIDEST_GAP);
    let length = leading(head, |byte| !b"\n;,0".contains(&byte));
    let code = &head[..length];
    (code.iter().any(|byte| b"=:".contains(byte)) && strings::depth(code) > 0).then_some(())?;
    let start = name.end
        + length
        + leading(after(text, name.end + length, WIDEST_GAP), |byte| byte.is_ascii_whitespace());
    let list = after(text, start, LONGEST_VALUE);
    let list = &list[..leading(list, |byte| byte.is_ascii_hexdigit() || b"xX, ".contains(&byte))];
    let list = list.trim_ascii_end().strip_suffix(b",").unwrap_or(list).trim_ascii_end();
    let digits = list.split(|&byte| byte == b',').map(|item| match item.trim_ascii() {
        [b'0', b'x' | b'X', high, low] => Some([*high, *low]),
        _ => None,
    });
    let digits = digits.collect::<Option<Vec<_>>>()?.concat();
    let mut distinct = digits.as_chunks::<2>().0.to_vec();
    let is_counting = distinct.is_sorted();
    distinct.sort_unstable();
    distinct.dedup();
    let is_key = distinct.len() >= 8 && distinct.len() * 8 >= digits.len() * 3 && !is_counting;
    (is_key && looks::is_random(&digits) && !looks::is_placeholder(&digits))
        .then_some(start..start + list.len())
}
