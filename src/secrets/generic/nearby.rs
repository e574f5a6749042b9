//! A key that follows its name closely, in syntax that no other reader knows: `setKey(pack('H*', '...'))`.

use std::ops::Range;

use super::assignment::LONGEST_VALUE;
use super::{name, strings};
use crate::secrets::bytes::{
    after, ends_with, is_blank, is_one_of, is_quote, leading, line_end, next_base64_run, trailing,
};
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
    let rest = after(text, from, LONGEST_VALUE);
    let mut literals = strings::within(&rest[..line_end(rest, 0)], from);
    let (mut depth, mut is_first) = (0, true);
    loop {
        let literal = literals.next().filter(|it| it.span.start <= from + WIDEST_GAP)?;
        let mut code = &text[literal.gap];
        if std::mem::take(&mut is_first) {
            let is_pair = is_quoted
                && code.trim_ascii() == b","
                && matches!(text[..name.start - 1], [.., b'[' | b'(' | b'{']);
            code = if is_pair { &[] } else { without_link(code)? };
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

/// The long values in a string of JSON that is given to `name`, but for ids.
pub fn fields(text: &[u8], name: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let link = leading(after(text, name.end, 8), |byte| is_quote(byte) || b" :=".contains(&byte));
    let from = name.end + link;
    let is_object = link > 1 && is_quote(text[from - 1]) && matches!(text[from..], [b'{', b'"' | b'\\', ..]);
    let object = after(text, from, if is_object { LONGEST_VALUE } else { 0 });
    let object = &object[..leading(object, |byte| !b"}\n".contains(&byte))];
    let runs = std::iter::successors(next_base64_run(object, 0), |run| next_base64_run(object, run.end));
    runs.filter(|run| !words(&object[..run.start]).last().is_some_and(|label| ends_with(label, "id")))
        .map(move |run| from + run.start..from + run.end)
}

/// A key written as `{0x12, 0x34, ...}`, on the name's line or from the next one on. Only that line of it is read.
pub fn bytes(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    let head = after(text, name.end, WIDEST_GAP);
    let head = &head[..leading(head, |byte| !b"\n,".contains(&byte))];
    let opening = head.iter().rposition(|byte| b"[{(".contains(byte))?;
    head[..opening].iter().any(|byte| b"=:".contains(byte)).then_some(())?;
    let start = name.end + opening + 1;
    let start = start + leading(after(text, start, WIDEST_GAP), |byte| byte.is_ascii_whitespace());
    let list = after(text, start, LONGEST_VALUE);
    let list = &list[..leading(list, |byte| byte.is_ascii_hexdigit() || b"xX, -".contains(&byte))];
    let list = &list[..list.len() - trailing(list, |byte| b", ".contains(&byte))];
    let bytes: Vec<u8> = list.split(|&byte| byte == b',').map(byte).collect::<Option<_>>()?;
    // Lists of small numbers are mostly codes, so only a whole key counts.
    let shortest = if list.contains(&b'x') { 8 } else { 16 };
    (bytes.len() >= shortest && are_drawn(&bytes)).then_some(start..start + list.len())
}

/// Java's are signed.
fn byte(written: &[u8]) -> Option<u8> {
    let written = str::from_utf8(written).ok()?.trim();
    match written.strip_prefix("0x") {
        Some(digits) => u8::from_str_radix(digits, 16).ok(),
        None => written.parse().ok().or_else(|| written.parse().ok().map(i8::cast_unsigned)),
    }
}

/// Spread over all values, with few repeats and in no order.
fn are_drawn(bytes: &[u8]) -> bool {
    let near = bytes.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) <= 17).count();
    let high = bytes.iter().filter(|byte| !byte.is_ascii()).count();
    near * 2 < bytes.len()
        && (1..bytes.len()).contains(&high)
        && !bytes.is_sorted()
        && looks::entropy(bytes) > 2.7
}
