//! The streams of a PDF.
//!
//! Streams are found by their keywords, not through the cross-reference table as a PDF library finds them.
//! That also reads what a later revision has replaced, and lets the caller limit what a stream expands to.

use std::io::{Cursor, Read};

use bstr::ByteSlice;

use crate::secrets::bytes::leading;

pub struct Stream<'a> {
    dictionary: &'a [u8],
    pub data: &'a [u8],
}

pub fn streams(mut rest: &[u8]) -> impl Iterator<Item = Stream<'_>> {
    std::iter::from_fn(move || {
        let keyword = rest.find_iter("stream").find(|&at| rest[..at].trim_ascii_end().ends_with(b">>"))?;
        let (head, after) = (&rest[..keyword], rest[keyword + "stream".len()..].trim_ascii_start());
        let data;
        (data, rest) = after.split_once_str("endstream").unwrap_or((after, b""));
        Some(Stream { dictionary: head.rsplit_once_str("endobj").map_or(head, |(_, own)| own), data })
    })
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

    pub fn is_picture(&self) -> bool {
        self.values("/Subtype").any(|name| name == b"Image")
    }

    /// Whether it holds objects, which a reader of the pages has to parse.
    pub fn holds_objects(&self) -> bool {
        self.values("/Type").any(|name| name == b"ObjStm")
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
    fn ascii85_takes_zeros_line_ends_and_a_short_last_group() {
        assert_eq!(ascii85(b"z87cU\nRDZ~>"), b"\0\0\0\0Hello");
    }
}
