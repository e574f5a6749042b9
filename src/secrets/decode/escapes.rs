//! Percent-encoding, backslash escapes and XML references, a line or part of one at a time.
//!
//! Library decoders take one whole, valid string; here the kinds mix, among other text, and each
//! decoded byte must lead back to its place.

use super::{Decoded, is_text};
use crate::secrets::bytes::{after, cut_after, cut_before, leading, line_end, line_start};
use crate::secrets::vectors::Class;

struct Escape {
    encoding: &'static str,
    byte: u8,
    length: usize,
}

/// On a long line, only this much around each escape is decoded, so that an edit changes nothing far from it.
const MARGIN: usize = 2560;

pub fn each(text: &[u8], visit: &mut dyn FnMut(Decoded)) {
    let mut from = 0;
    while let Some((at, encoding)) = next_hiding(text, from) {
        let start = cut_before(text, at, MARGIN).unwrap_or_else(|| line_start(text, at));
        let mut last = at;
        from = loop {
            let Some(end) = cut_after(text, last, MARGIN) else { break line_end(text, last) };
            let later = std::iter::successors(Some(last), |at| Some(next_hiding(&text[..end], at + 1)?.0));
            match later.last() {
                Some(further) if further > last => last = further,
                _ => break end,
            }
        };
        visit(unescape(&text[..from], start, encoding));
    }
}

/// The next escape that could hide something. Line ends and doubled backslashes alone hide nothing from the detectors.
fn next_hiding(text: &[u8], mut from: usize) -> Option<(usize, &'static str)> {
    loop {
        let at = next_sign(text, from)?;
        from = match escape(&text[at..]) {
            Some(found) if found.byte.is_ascii_graphic() && found.byte != b'\\' => {
                return Some((at, found.encoding));
            }
            Some(other) if other.byte == b'\\' && text.get(at + 2) == Some(&b'u') => at + 1,
            other => at + other.map_or(1, |escape| escape.length),
        };
    }
}

fn next_sign(text: &[u8], from: usize) -> Option<usize> {
    /// The second byte of every escape is one of these.
    static SECOND: Class = Class::alphanumeric_and(br##""/\#"##);
    SECOND.next_after(*br"%\&", text, from)
}

fn unescape(source: &[u8], mut from: usize, encoding: &'static str) -> Decoded {
    let (mut text, mut anchors) = (Vec::with_capacity(source.len() - from), vec![(0, from)]);
    while let Some(at) = next_sign(source, from) {
        text.extend_from_slice(&source[from..at]);
        let escape = escape(&source[at..]);
        text.push(escape.as_ref().map_or(source[at], |escape| escape.byte));
        from = at + escape.as_ref().map_or(1, |escape| escape.length);
        if escape.is_some() {
            anchors.push((text.len(), from));
        }
    }
    text.extend_from_slice(&source[from..]);
    Decoded { encoding, text, scale: (1, 1), anchors, whole: None }
}

/// The escape that `text` starts with, if it stands for ASCII text.
fn escape(text: &[u8]) -> Option<Escape> {
    const ENTITIES: [(&str, u8); 3] = [("&quot;", b'"'), ("&amp;", b'&'), ("&apos;", b'\'')];
    let (encoding, byte, length) = match text {
        // Some tools escape an address again each time that they save it.
        [b'%', b'2', b'5', b'2', b'5', again @ ..] => {
            ("percent-encoding", b'%', 5 + 2 * again.chunks(2).take_while(|pair| pair == b"25").count())
        }
        [b'%', ..] => ("percent-encoding", number(text.get(1..3)?, 16)?, 3),
        [b'\\', b'u', b'0', b'0', ..] => ("escapes", number(text.get(4..6)?, 16)?, 6),
        [b'\\', b'x', ..] => ("escapes", number(text.get(2..4)?, 16)?, 4),
        [b'\\', b'0' | b'1', ..] => ("escapes", number(text.get(1..4)?, 8)?, 4),
        [b'\\', byte @ (b'"' | b'/' | b'\\'), ..] => ("escapes", *byte, 2),
        [b'\\', b'n', ..] => ("escapes", b'\n', 2),
        [b'\\', b'r', ..] => ("escapes", b'\r', 2),
        [b'\\', b't', ..] => ("escapes", b'\t', 2),
        [b'&', b'#', rest @ ..] => {
            let digits = &rest[..leading(after(rest, 0, 6), |byte| byte != b';')];
            let byte =
                digits.strip_prefix(b"x").map_or_else(|| number(digits, 10), |digits| number(digits, 16))?;
            (rest.get(digits.len()) == Some(&b';')).then_some(("XML references", byte, digits.len() + 3))?
        }
        [b'&', b'q' | b'a', ..] => {
            let (entity, byte) = ENTITIES.iter().find(|(entity, _)| text.starts_with(entity.as_bytes()))?;
            ("XML references", *byte, entity.len())
        }
        _ => return None,
    };
    is_text(byte).then_some(Escape { encoding, byte, length })
}

fn number(digits: &[u8], radix: u32) -> Option<u8> {
    let value = digits
        .iter()
        .try_fold(0, |value, &digit| Some(value * radix + char::from(digit).to_digit(radix)?))?;
    value.try_into().ok()
}
