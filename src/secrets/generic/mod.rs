//! Credentials with no shape of their own, given away by the name or syntax around them.

mod assignment;
pub mod call;
pub mod cookie;
pub mod env;
mod list;
mod literal;
mod lookalike;
pub mod manifest;
mod name;
mod nearby;
pub mod public;
mod setting;
mod strings;
pub mod url;
pub mod value;

use std::ops::Range;

use self::assignment::Literal;
use self::setting::Setting;
use super::builtin::GENERIC_SECRET;
use super::bytes::{after, is_name, leading, trailing};
use super::candidate::Candidate;
use super::place::FilePlace;

/// Every name that [`name::kind`] accepts holds one of these.
const NAMES: &[&str] = &[
    "pass",
    "pwd",
    "_pw",
    "bindpw",
    "rootpw",
    "secret",
    "token",
    "key",
    "auth",
    "credential",
    "bearer",
    "basic ",
    "salt",
    "psk",
    "_pat",
    "_api",
    "_sk",
    "sk =",
    "sk=",
    "sk:",
    "mnemonic",
    "phrase",
    "creds",
    "_login",
    ".login=",
    "sessionid",
    "sessid",
    "密码",
    "密钥",
    "口令",
    "令牌",
];
const LONGEST_NAME: usize = 80;

pub fn keywords() -> impl Iterator<Item = &'static str> {
    NAMES.iter().copied().chain(call::keywords())
}

/// Adds the credentials that belong to the name around the keyword at `at`, and says how far it has read.
pub fn after_keyword(text: &[u8], at: usize, place: &FilePlace, found: &mut Vec<Candidate>) -> usize {
    let name = name_at(text, at);
    // The names in a lock file are those of packages, but its addresses can hold a token.
    if place.is_lock_file && !matches!(text[..name.start], [.., b'?' | b'&']) {
        return name.end;
    }
    let Some(span) = call::argument(text, &name, place) else { return assigned(text, &name, place, found) };
    found.push(Candidate::builtin(GENERIC_SECRET, text, name.start, span.clone()));
    span.end
}

fn assigned(text: &[u8], name: &Range<usize>, place: &FilePlace, found: &mut Vec<Candidate>) -> usize {
    // Most names are followed by no literal at all, which is quicker to see than what they mean.
    let setting = std::cell::LazyCell::new(|| Setting::new(text, name.clone(), place));
    let judged = |literal: Literal| setting.as_ref()?.judge(literal);
    let guessed = |span: Range<usize>| judged(Literal { span, is_certain: false });
    let first = assignment::literal(text, name, place)
        .and_then(judged)
        .or_else(|| guessed(nearby::string(text, name)?))
        .or_else(|| nearby::fields(text, name).find_map(|span| setting.as_ref()?.judge_field(span)))
        .or_else(|| nearby::bytes(text, name).and_then(|span| setting.as_ref()?.judge_bytes(span)));
    let read = first.as_ref().map_or(name.end, |candidate| candidate.span.end);
    found.extend(first);
    if name::is_plural(&text[name.clone()]) {
        let items = list::items(text, name).take_while(|_| setting.is_some());
        let items = items.filter(|item| item.span.start >= read);
        found.extend(items.filter_map(|item| setting.as_ref()?.judge_item(item)));
    }
    read
}

/// The name around the keyword at `at`.
fn name_at(text: &[u8], at: usize) -> Range<usize> {
    if !text[at].is_ascii() {
        return at..at + "密码".len();
    }
    let start = at - trailing(&text[at.saturating_sub(LONGEST_NAME)..at], is_name);
    start..at + leading(after(text, at, LONGEST_NAME), is_name)
}
