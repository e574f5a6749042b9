//! The values of a `.env` file, where any password counts, and a generated value under any name.

use std::ops::Range;

use bstr::ByteSlice;

use super::literal::is_literal;
use super::name::{self, Kind};
use super::{url, value};
use crate::secrets::builtin::ENV_VALUE;
use crate::secrets::bytes::{is_base64, is_blank, is_name, is_quote, leading, next_run, starts_with};
use crate::secrets::candidate::Candidate;
use crate::secrets::looks::{is_clearly_random, is_placeholder, is_template};
use crate::secrets::place::FilePlace;

/// What tools that encrypt such files keep in them.
const TOOL_NAMES: [&str; 2] = ["sops_", "DOTENV_PUBLIC_KEY"];

pub fn values(text: &[u8], place: &FilePlace, found: &mut Vec<Candidate>) {
    if !place.is_env {
        return;
    }
    let (mut start, mut in_armour) = (0, false);
    for line in text.lines_with_terminator() {
        // Certificates and keys run over many lines, and have a detector of their own.
        in_armour = (in_armour || line.contains_str("-----BEGIN ")) && !line.contains_str("-----END ");
        if let Some(span) = in_line(line).filter(|_| !in_armour) {
            found.push(Candidate::builtin(ENV_VALUE, text, start, start + span.start..start + span.end));
        }

        start += line.len();
    }
}

fn in_line(line: &[u8]) -> Option<Range<usize>> {
    let marks = leading(line, |byte| byte == b'#' || is_blank(byte));
    let Some((name, written)) = setting(&line[marks..]) else {
        let word = marks..line.trim_ascii_end().len().max(marks);
        return is_generated(&line[word.clone()]).then_some(word);
    };
    let (start, value) = (marks + written.start, &line[marks..][written]);
    let span = match line[..marks].contains(&b'#') {
        _ if TOOL_NAMES.iter().any(|tool| starts_with(name, tool)) => None,
        // A comment may show what to fill in, but a generated value is as exposed there as anywhere.
        true => is_generated(value).then_some(0..value.len()),
        false => credential(name, value),
    }?;
    Some(start + span.start..start + span.end)
}

/// The name, and the place of the value without its quotes and comment.
fn setting(line: &[u8]) -> Option<(&[u8], Range<usize>)> {
    let rest = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line).trim_ascii_start();
    let rest = rest.strip_prefix(b"export ").unwrap_or(rest).trim_ascii_start();
    let (name, rest) = rest.split_at(leading(rest, is_name));
    let [b'=' | b':', rest @ ..] = rest.trim_ascii_start() else { return None };
    let rest = &rest[leading(rest, is_blank)..];
    let start = line.len() - rest.len();
    let span = match *rest {
        [quote, ref inner @ ..] if is_quote(quote) => {
            start + 1..start + 1 + inner.find_byte(quote).unwrap_or(inner.trim_ascii_end().len())
        }
        [b'#', b' ', ..] => return None,
        _ => start..start + rest[..rest.find(" #").unwrap_or(rest.len())].trim_ascii_end().len(),
    };
    Some((name, span))
}

fn credential(name: &[u8], value: &[u8]) -> Option<Range<usize>> {
    if let Some(scheme) = value.find(url::KEYWORD) {
        return in_url(value, scheme + url::KEYWORD.len());
    }
    let is_named = match name::kind(name) {
        Some(kind @ (Kind::Password | Kind::Phrase)) => {
            // `db_password` says what to put there.
            value::is_weak_credential(value, kind, !value.iter().any(|byte| b"_-".contains(byte)))
        }
        Some(kind) => value::is_weak_credential(value, kind, false),
        None => false,
    };
    if is_named || is_generated(value) {
        return Some(0..value.len());
    }
    value
        .iter()
        .any(|byte| b" ,;".contains(byte))
        .then(|| in_connection_string(value).or_else(|| generated_part(value, 0)))?
}

/// `Server=db;Password=...`.
fn in_connection_string(value: &[u8]) -> Option<Range<usize>> {
    let mut start = 0;
    value.split(|&byte| byte == b';').find_map(|part| {
        start += part.len() + 1;
        let (name, password) = part.split_once_str("=")?;
        let is_password = name::kind(name) == Some(Kind::Password)
            && value::is_weak_credential(password, Kind::Password, false);
        is_password.then_some(start - 1 - password.len()..start - 1)
    })
}

/// The password, or a generated part after the host. A generated host name is no secret.
fn in_url(value: &[u8], start: usize) -> Option<Range<usize>> {
    let end = start + leading(&value[start..], |byte| !b"/?;".contains(&byte));
    let password = value[start..end].rfind_byte(b'@').and_then(|sign| {
        let span = start + value[start..start + sign].find_byte(b':')? + 1..start + sign;
        value::is_weak_credential(&value[span.clone()], Kind::Password, false).then_some(span)
    });
    password.or_else(|| generated_part(value, end))
}

fn generated_part(value: &[u8], mut from: usize) -> Option<Range<usize>> {
    loop {
        let part = next_run(value, from, 16, |byte| byte != b'/' && (is_base64(byte) || byte == b'.'))?;
        if is_generated(&value[part.clone()]) && !is_template(value) {
            return Some(part);
        }
        from = part.end;
    }
}

fn is_generated(value: &[u8]) -> bool {
    let is_long_enough = value.len() >= 12 || value.len() >= 8 && value::is_mixed(value);
    is_long_enough
        && is_clearly_random(value)
        && value::is_generated(value)
        && is_literal(value)
        && !is_placeholder(value)
}
