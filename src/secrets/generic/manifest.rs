//! The values of a Kubernetes Secret, whose names need not announce them.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::name;
use super::value::{is_generated, is_password};
use crate::secrets::builtin::KUBERNETES_SECRET;
use crate::secrets::bytes::{is_blank, is_quote, leading, trailing};
use crate::secrets::candidate::Candidate;
use crate::secrets::decode::base64;
use crate::secrets::looks::is_uuid;
use crate::secrets::place::FilePlace;

const KIND: &str = "kind: Secret";

/// Such a file is read whole: its kind can be any number of lines from a value.
pub fn may_hold_secret(text: &[u8], place: &FilePlace) -> bool {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(KIND));
    place.is_yaml && FINDER.find(text).is_some()
}

pub fn secrets(text: &[u8], place: &FilePlace, found: &mut Vec<Candidate>) {
    if !may_hold_secret(text, place) {
        return;
    }
    let (mut start, mut section, mut is_secret, mut values) = (0, &b""[..], false, Vec::new());
    for whole in text.lines_with_terminator().chain([&b"---"[..]]) {
        let line = whole.trim_ascii_end();
        let line = line.strip_prefix(b"\xEF\xBB\xBF").filter(|_| start == 0).unwrap_or(line);
        if line.starts_with(b"---") {
            found.extend(values.drain(..).filter(|_| is_secret));
            (section, is_secret) = (b"", false);
        } else if line.first().is_some_and(u8::is_ascii_alphabetic) {
            section = line;
            is_secret |= line == KIND.as_bytes();
        } else if matches!(section, b"data:" | b"stringData:")
            && let Some(span) = credential(line, section == b"data:", place)
        {
            values.push(Candidate::builtin(
                KUBERNETES_SECRET,
                text,
                start,
                start + span.start..start + span.end,
            ));
        }
        start += whole.len();
    }
}

/// The value of a `name: value` line, if it was generated.
fn credential(line: &[u8], is_encoded: bool, place: &FilePlace) -> Option<Range<usize>> {
    let colon = line.find(": ")?;
    let start = colon + 1 + leading(&line[colon + 1..], |byte| is_blank(byte) || is_quote(byte));
    let span = start..line.len() - trailing(&line[start..], is_quote);
    let written = &line[span.clone()];
    let plain = if is_encoded { base64(written)? } else { written.to_vec() };
    let plain = plain.trim_ascii_end();
    (!name::is_fact(&line[..colon]) && is_password(plain, place) && is_generated(plain) && !is_uuid(plain))
        .then_some(span)
}
