//! The streams of a PDF, and the text that they draw.
//!
//! Streams are found by their keywords, not through the cross-reference table as a PDF library finds them.
//! That also reads what a later revision has replaced, and lets the caller limit what a stream expands to.

use std::io::{Cursor, Read};

use bstr::ByteSlice;

use crate::secrets::bytes::leading;

/// A gap in a line of text that is this wide, in thousandths of the font's size, is a space.
const WORD_GAP: f32 = 150.0;

pub struct Stream<'a> {
    dictionary: &'a [u8],
    data: &'a [u8],
}

/// Every stream but pictures, which hold no text.
pub fn streams(mut rest: &[u8]) -> impl Iterator<Item = Stream<'_>> {
    let all = std::iter::from_fn(move || {
        let keyword = rest.find_iter("stream").find(|&at| rest[..at].trim_ascii_end().ends_with(b">>"))?;
        let (head, after) = (&rest[..keyword], rest[keyword + "stream".len()..].trim_ascii_start());
        let data;
        (data, rest) = after.split_once_str("endstream").unwrap_or((after, b""));
        Some(Stream { dictionary: head.rsplit_once_str("endobj").map_or(head, |(_, own)| own), data })
    });
    all.filter(|stream| !stream.values("/Subtype").any(|name| name == b"Image"))
}

impl<'a> Stream<'a> {
    /// `None` if it is packed by a method that has no decoder here.
    pub fn reader(&self) -> Option<Box<dyn Read + 'a>> {
        let mut filters = self.values("/Filter").peekable();
        let mut reader: Box<dyn Read> = match filters.next_if(|name| name.starts_with(b"ASCII")) {
            Some(b"ASCII85Decode") => Box::new(Cursor::new(ascii85(self.data))),
            Some(_) => Box::new(Cursor::new(hex_string(self.data))),
            None => Box::new(self.data),
        };
        if filters.next_if_eq(&&b"FlateDecode"[..]).is_some() && !self.data.is_empty() {
            reader = Box::new(flate2::read::ZlibDecoder::new(reader));
        }
        filters.next().is_none().then_some(reader)
    }

    /// The name after `key`, or the names in the array there.
    fn values(&self, key: &str) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let after =
            self.dictionary.split_once_str(key).map_or(&b""[..], |(_, after)| after.trim_ascii_start());
        let (names, most) = match after.strip_prefix(b"[") {
            Some(array) => (&array[..leading(array, |byte| byte != b']')], usize::MAX),
            None => (after, usize::from(after.starts_with(b"/"))),
        };
        let names = names.split(|byte| *byte == b'/').skip(1).take(most);
        names.map(|name| &name[..leading(name, |byte| byte.is_ascii_alphanumeric())])
    }
}

/// The strings that a page's stream draws, a line for each command. Kerning cuts words up, so an array's are joined.
pub fn drawn_text(mut page: &[u8]) -> Vec<u8> {
    let (mut text, mut in_array) = (Vec::new(), false);
    if !page.contains_str("TJ") && !page.contains_str("Tj") {
        return text;
    }
    while let Some(&first) = page.first() {
        let mut length = 1;
        match first {
            b'(' => length = literal_string(page, &mut text),
            b'<' if page.get(1) == Some(&b'<') => length = 2,
            b'<' => {
                length = leading(page, |byte| byte != b'>');
                text.extend(hex_string(&page[..length]));
            }
            b'[' | b']' => in_array = first == b'[',
            b'-' if in_array => {
                length += leading(&page[1..], |byte| byte.is_ascii_digit() || byte == b'.');
                let gap = page[1..length].to_str().ok().and_then(|number| number.parse::<f32>().ok());
                text.extend(gap.filter(|gap| *gap >= WORD_GAP).map(|_| b' '));
            }
            b'T' | b'\'' | b'"' if text.last().is_some_and(|last| *last != b'\n') => text.push(b'\n'),
            _ => {}
        }
        page = page.get(length..).unwrap_or_default();
    }
    text
}

/// Appends the string in parentheses that `source` starts with, and returns its length as written.
fn literal_string(source: &[u8], text: &mut Vec<u8>) -> usize {
    let (mut at, mut depth) = (1, 1);
    while let Some(&byte) = source.get(at) {
        at += 1;
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        match (byte, &source[at..]) {
            _ if depth == 0 => break,
            (b'\\', rest @ [b'0'..=b'7', ..]) => {
                let digits = &rest[..leading(&rest[..rest.len().min(3)], |byte| matches!(byte, b'0'..=b'7'))];
                text.push(digits.iter().fold(0, |value, digit| value << 3 | digit & 7));
                at += digits.len();
            }
            (b'\\', [escaped, ..]) => {
                match escaped {
                    b'\n' | b'\r' => {}
                    b'n' | b'r' | b't' => text.push(b' '),
                    _ => text.push(*escaped),
                }
                at += 1;
            }
            _ => text.push(byte),
        }
    }
    at
}

fn hex_string(source: &[u8]) -> Vec<u8> {
    let digits: Vec<u8> = source.iter().copied().filter(u8::is_ascii_hexdigit).collect();
    hex::decode(&digits[..digits.len() & !1]).unwrap_or_default()
}

/// Five digits from `!` to `u` stand for four bytes, `z` for four zeros, and `~` ends the data.
fn ascii85(source: &[u8]) -> Vec<u8> {
    let source = source.strip_prefix(b"<~").unwrap_or(source);
    let digits = source.iter().take_while(|byte| **byte != b'~').flat_map(|&byte| match byte {
        b'z' => std::iter::repeat_n(0, 5),
        b'!'..=b'u' => std::iter::repeat_n(byte - b'!', 1),
        _ => std::iter::repeat_n(0, 0),
    });
    let group = |digits: &[u8]| {
        let padded = digits.iter().chain(&[84; 4]).take(5);
        let value = padded.fold(0_u32, |value, digit| value.wrapping_mul(85).wrapping_add((*digit).into()));
        value.to_be_bytes().into_iter().take(digits.len() - 1)
    };
    digits.collect::<Vec<u8>>().chunks(5).flat_map(group).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kerned_words_are_joined_and_wide_gaps_are_spaces() {
        let page = br"BT /F1 9 Tf [(ke) 20 (y) -333 (\(a\137) -12.5 <6263> (\))] TJ 0 -9 Td (x(y)) Tj ET";
        assert_eq!(drawn_text(page), b"key (a_bc)\nx(y)\n");
    }

    #[test]
    fn ascii85_takes_zeros_line_ends_and_a_short_last_group() {
        assert_eq!(ascii85(b"z87cU\nRDZ~>"), b"\0\0\0\0Hello");
    }
}
