//! Credentials in the authority of a URL or connection string.

use super::name::Kind;
use super::value;
use crate::secrets::builtin::{RULES, URL_CREDENTIALS};
use crate::secrets::bytes::{
    after, before, contains, ends_with, is_name, is_one_of, is_quote, leading, trailing,
};
use crate::secrets::candidate::Candidate;
use crate::secrets::looks;
use crate::secrets::place::FilePlace;

pub const KEYWORD: &str = "://";
const LONGEST_AUTHORITY: usize = 512;
const RESERVED_ENDINGS: &[&str] = &[".test", ".invalid", ".local", ".localhost"];

/// The password of the URL whose `://` is at `at`.
pub fn credentials(text: &[u8], at: usize, place: &FilePlace) -> Option<Candidate> {
    let start = at + KEYWORD.len();
    let rest = after(text, start, LONGEST_AUTHORITY);
    let authority = authority(rest);
    let sign = memchr::memrchr(b'@', authority)?;
    let host = &authority[sign + 1..][..leading(&authority[sign + 1..], is_name)];
    let colon = memchr::memchr(b':', &authority[..sign]);
    let (user, secret) = (&authority[..colon.unwrap_or(sign)], colon.map(|colon| colon + 1..sign));
    let span = match secret {
        Some(secret) if is_password(&authority[secret.clone()], user, host, place) => secret,
        _ if is_token(user, place) && !is_error_tracker(host, &rest[authority.len()..]) => 0..user.len(),
        _ => return None,
    };
    let from = at - trailing(before(text, at, 32), |byte| is_name(byte) || byte == b'+');
    let rule = place.file_rules.first().copied().unwrap_or(URL_CREDENTIALS);
    Some(Candidate::builtin(rule, text, from, start + span.start..start + span.end))
}

fn is_password(written: &[u8], user: &[u8], host: &[u8], place: &FilePlace) -> bool {
    let decoded: Vec<u8> = percent_encoding::percent_decode(written).collect();
    // A `%` that was pasted without escaping decodes to bytes that are no text.
    let password = if str::from_utf8(&decoded).is_ok() { decoded } else { written.to_vec() };
    // `host:8080?to=me@there` has a port and a query, not a password.
    let is_port = matches!(written.get(leading(written, |byte| byte.is_ascii_digit())), Some(b'?' | b','))
        && written[0].is_ascii_digit();
    let even_stock = place.file_rules.iter().any(|&rule| RULES[rule].weak);
    let is_live = is_remote(host)
        && !place.is_sample
        && password.len() >= 5
        && password != user
        && (!place.file_rules.is_empty() || !looks::is_placeholder(&password));
    // `user:p4ssw0rd@hostname` shows the form of an address.
    let is_shown = is_one_of(user, &["user", "username"]) && is_made_up(host) && place.file_rules.is_empty();
    let manual = is_shown.then(|| place.as_manual());
    let place = manual.as_ref().unwrap_or(place);
    !is_port
        && password != b"x-oauth-basic"
        && (value::is_password(&password, place)
            || (even_stock || is_live) && value::is_weak_credential(&password, Kind::Password, even_stock))
}

/// A token in the user's place, as code hosts accept.
fn is_token(user: &[u8], place: &FilePlace) -> bool {
    user.len() >= 32 && !user.contains(&b'%') && value::is_credential(user, Kind::Key, place)
}

/// Sentry's addresses have a public key in the user's place, and a project's number for a path.
fn is_error_tracker(host: &[u8], path: &[u8]) -> bool {
    let project =
        path.strip_prefix(b"/").map(|path| &path[..leading(path, |byte| is_name(byte) || byte == b'/')]);
    contains(host, "sentry") || project.is_some_and(|it| !it.is_empty() && it.iter().all(u8::is_ascii_digit))
}

/// A host that a manual names, where a real local one would be `localhost` or `db`.
fn is_made_up(host: &[u8]) -> bool {
    is_one_of(host, &["host", "hostname"]) || contains(host, "example.")
}

fn is_remote(host: &[u8]) -> bool {
    let is_local_or_shown = ["example", "host", "domain", "server.", "proxy", "foo", "127.0.0.1", "0.0.0.0"];
    host.contains(&b'.')
        && !is_local_or_shown.iter().any(|word| contains(host, word))
        && !RESERVED_ENDINGS.iter().any(|ending| ends_with(host, ending))
}

/// Up to the first slash, unless that lies in a base64 password that was pasted without escaping.
fn authority(rest: &[u8]) -> &[u8] {
    let until_slash = |from: usize| {
        from + leading(&rest[from..], |byte| {
            byte.is_ascii_graphic() && !is_quote(byte) && !b"/\\".contains(&byte)
        })
    };
    let user = leading(rest, is_name);
    if let Some(password) = rest[user..].strip_prefix(b":") {
        let length = leading(password, |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        let is_port = password.get(leading(password, |byte| byte.is_ascii_digit())) == Some(&b'/');
        if password.get(length) == Some(&b'@') && !is_port && looks::is_random(&password[..length]) {
            return &rest[..until_slash(user + 1 + length)];
        }
    }
    &rest[..until_slash(0)]
}
