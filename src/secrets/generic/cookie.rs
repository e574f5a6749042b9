//! Session cookies in a `Cookie` or `Set-Cookie` header, as recorded HTTP sessions and copied commands hold them.

use std::ops::Range;

use super::name::{self, Kind};
use super::value;
use crate::secrets::builtin::SESSION_COOKIE;
use crate::secrets::bytes::{after, contains, ends_with, is_quote, leading, line_end};
use crate::secrets::candidate::Candidate;
use crate::secrets::looks::words;
use crate::secrets::place::FilePlace;

pub const KEYWORD: &str = "cookie";
/// Browsers keep no longer cookie; the rest of a longer header is not read.
const LONGEST_HEADER: usize = 4000;

/// The cookies after the keyword at `at`: on its line, or on the next one if this one has none.
pub fn sessions(text: &[u8], at: usize, place: &FilePlace, found: &mut Vec<Candidate>) -> usize {
    let from = at + KEYWORD.len();
    let window = after(text, from, LONGEST_HEADER);
    // A test or a manual spells out a made-up session; a recording holds a real one.

    if place.is_written_example() || !matches!(window, [b':' | b'"' | b'\'', ..] | [b' ', b'"' | b'\'', ..]) {
        return from;
    }
    let mut end = line_end(window, 0);
    if end < 8 && end < window.len() {
        end = line_end(window, end + 1);
    }
    for span in memchr::memchr_iter(b'=', &window[..end]).filter_map(|sign| session(window, sign, place)) {
        found.push(Candidate::builtin(SESSION_COOKIE, text, at, from + span.start..from + span.end));
    }
    from + end
}

/// The value of the cookie whose `=` is at `sign`, if it keeps a user signed in.
fn session(header: &[u8], sign: usize, place: &FilePlace) -> Option<Range<usize>> {
    let name = &header[super::name_at(header, sign.checked_sub(1)?).start..sign];
    let is_session = ["sess", "remember", "logged", "auth"].iter().any(|word| contains(name, word))
        || ends_with(name, "sid");
    (is_session && !words(name).any(name::is_harmless)).then_some(())?;
    let belongs = |byte: u8| byte.is_ascii_graphic() && !is_quote(byte) && !b";,\\".contains(&byte);
    let span = sign + 1..sign + 1 + leading(&header[sign + 1..], belongs);
    (span.len() >= 20 && value::is_credential(&header[span.clone()], Kind::Maybe, place)).then_some(span)
}
