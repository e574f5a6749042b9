//! A name that announces a credential, and the judgement of each value that follows it.

use std::borrow::Cow;
use std::ops::Range;

use super::assignment::{LONGEST_VALUE, Literal};
use super::list::Item;
use super::name::{self, Kind};
use super::value;
use crate::secrets::builtin::{self, AUTHORIZATION_HEADER, GENERIC_PASSWORD, GENERIC_SECRET, RULES, Trigger};
use crate::secrets::bytes::{
    after, before, contains, ends_with, is_name, is_one_of, is_quote, leading, line_end, trailing,
};
use crate::secrets::candidate::Candidate;
use crate::secrets::looks::{self, is_hex};
use crate::secrets::place::FilePlace;

const SCHEMES: &[&str] =
    &["bearer", "basic", "token", "bot", "apikey", "api-key", "key", "ssws", "splunk", "oauth"];
/// Beside a hex value under a vague name, these say that it is a digest.
const DIGEST_WORDS: &[&str] =
    &["sha1", "sha2", "md5", "hash", "digest", "checksum", "etag", "cache", "fingerprint"];

/// Near a bare `key`, these say that it is a credential.
const SERVICE_WORDS: &[&str] = &["api", "auth", "secret", "credentials", "license", "licence"];
const NEAR: usize = 120;

pub struct Setting<'a> {
    text: &'a [u8],
    name: Range<usize>,
    kind: Kind,
    place: Cow<'a, FilePlace>,
}

impl<'a> Setting<'a> {
    pub fn new(text: &'a [u8], name: Range<usize>, place: &'a FilePlace) -> Option<Self> {
        let kind = name::kind(&text[name.clone()])?;
        let kind = if kind == Kind::Key && is_key_to_a_service(text, &name) { Kind::Maybe } else { kind };
        let lead = before(text, name.start, 200).trim_ascii_start();
        let is_documentation = place.is_source && (lead.starts_with(b"* ") || lead.starts_with(b">>> "));
        let place = if is_documentation { Cow::Owned(place.as_manual()) } else { Cow::Borrowed(place) };
        Some(Self { text, name, kind, place })
    }

    pub fn judge(&self, literal: Literal) -> Option<Candidate> {
        let (text, place) = (self.text, &*self.place);
        let (kind, span) = without_scheme(text, literal.span.clone())
            .map_or((self.kind, literal.span), |span| (Kind::Header, span));
        let span = self.password_of_login(&span, kind).unwrap_or(span);
        let value = &text[span.clone()];
        let is_credential = match place.file_rules.first() {
            Some(&rule) if literal.is_certain && value::is_weak_credential(value, kind, RULES[rule].weak) => {
                true
            }
            _ if text[span.start - 1] == b':' && self.is_login() && value::is_password(value, place) => {
                span.start > self.name.end + 1
            }
            _ if literal.is_certain => value::is_credential(value, kind, place) || self.is_grouped_key(value),
            _ => {
                value::is_credential(value, kind, place) && value::is_generated(value)
                    || self.is_grouped_key(value)
            }
        };
        (is_credential && !self.is_something_else(&span, kind)).then(|| self.candidate(span, kind))
    }

    /// A list of bytes, which [`super::nearby::bytes`] has found random.
    pub fn judge_bytes(&self, span: Range<usize>) -> Option<Candidate> {
        (self.kind != Kind::Header && !contains(&self.text[self.name.clone()], "salt"))
            .then(|| self.candidate(span, self.kind))
    }

    /// A part of a token that is written as JSON.
    pub fn judge_field(&self, span: Range<usize>) -> Option<Candidate> {
        (self.kind != Kind::Key).then(|| self.judge(Literal { span, is_certain: false }))?
    }

    /// A map under a vague name, such as `keys`, holds all sorts of things.
    pub fn judge_item(&self, item: Item) -> Option<Candidate> {
        let is_other = |label: Range<usize>| self.kind == Kind::Key || name::is_fact(&self.text[label]);
        (!item.label.is_some_and(is_other))
            .then(|| self.judge(Literal { span: item.span, is_certain: false }))?
    }

    fn candidate(&self, span: Range<usize>, kind: Kind) -> Candidate {
        let rule = vendor(before(self.text, span.start, 100), &self.text[span.clone()]);
        let rule = rule.or(self.place.file_rules.first().copied()).unwrap_or(match kind {
            Kind::Password | Kind::Phrase => GENERIC_PASSWORD,
            Kind::Header => AUTHORIZATION_HEADER,
            _ => GENERIC_SECRET,
        });
        Candidate::builtin(rule, self.text, self.name.start, span)
    }

    fn is_login(&self) -> bool {
        self.kind == Kind::Header || contains(&self.text[self.name.clone()], "cred")
    }

    /// The password in `auth = "user:password"`, unless the whole is a token.
    fn password_of_login(&self, span: &Range<usize>, kind: Kind) -> Option<Range<usize>> {
        let value = &self.text[span.clone()];
        let user = leading(value, |byte| is_name(byte) || byte == b'@');
        let is_pair = user > 0 && value.get(user) == Some(&b':') && !value[user + 1..].starts_with(b"/");
        (is_pair && self.is_login() && !value::is_credential(value, kind, &self.place))
            .then_some(span.start + user + 1..span.end)
            .filter(|password| {
                !self.text[password.clone()].contains(&b':') && super::literal::is_literal(value)
            })
    }

    /// A key that is shown in groups, to be easier to read.
    fn is_grouped_key(&self, value: &[u8]) -> bool {
        let width = leading(value, |byte| byte.is_ascii_alphanumeric());
        let is_group = |group: &[u8]| group.len() == width && group.iter().all(u8::is_ascii_alphanumeric);
        let groups = || value.split(|&byte| byte == b' ');
        (2..value.len()).contains(&width)
            && value.len() >= 32
            && groups().all(is_group)
            && !looks::is_wordy(value)
            && value::is_credential(&groups().collect::<Vec<_>>().concat(), Kind::Key, &self.place)
    }

    /// What has the form of a setting and is none.
    fn is_something_else(&self, span: &Range<usize>, kind: Kind) -> bool {
        let (text, place) = (self.text, &*self.place);
        let (name, link) = (&text[self.name.clone()], &text[self.name.end..span.start]);
        // `auth:5f2c` names an entry in a key-value store, and `PASS: t1` is the outcome of a test.
        let is_entry = link == b":"
            && (matches!(kind, Kind::Header | Kind::Maybe | Kind::Key)
                || text[..self.name.start].ends_with(b":"));
        let is_outcome = matches!(name, b"PASS" | b"Pass")
            && (link.starts_with(b":") || link.starts_with(b" ") && !link.contains(&b'='))
            && place.file_rules.is_empty();
        let is_verb = name == b"pass"
            && !link.contains(&b'=')
            && matches!(after(text, span.end, 3), [b'"' | b'\'' | b'`', b' ', b'a'..=b'z']);
        // As `"AWS::AppSync::ApiKey"`, which a table maps to an id.
        let is_type = text[..self.name.start].ends_with(b"::")
            && name[0].is_ascii_uppercase()
            && name.iter().any(u8::is_ascii_lowercase)
            && link.first().is_some_and(|&byte| is_quote(byte));
        // A session id that a test spells out never was one.
        let is_made_up = place.is_written_example() && name::is_session(name);
        is_entry
            || is_outcome
            || is_verb
            || is_type
            || is_made_up
            || self.is_digest(span, kind)
            || self.is_fingerprint(span, kind)
            || self.is_chance(span)
    }

    /// Helm charts annotate pods with `checksum/secret`, and a change log cites commits.
    fn is_digest(&self, span: &Range<usize>, kind: Kind) -> bool {
        let (lead, rest) = (before(self.text, span.start, 100), after(self.text, span.end, 100));
        let rest = &rest[..leading(rest, |byte| byte != b'\n')];
        let is_mentioned = || DIGEST_WORDS.iter().any(|word| contains(lead, word) || contains(rest, word));
        is_hex(&self.text[span.clone()])
            && (self.text[..self.name.start].ends_with(b"checksum/")
                || self.place.is_change_log && span.len() == 40 && matches!(kind, Kind::Maybe | Kind::Key)
                || kind == Kind::Key && is_mentioned() && !contains(lead, "hmac"))
    }

    /// OpenPGP names a key by 16 or 40 capital hex digits.
    fn is_fingerprint(&self, span: &Range<usize>, kind: Kind) -> bool {
        let (name, value) = (&self.text[self.name.clone()], &self.text[span.clone()]);
        matches!(value.len(), 16 | 40)
            && value.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'))
            && (kind == Kind::Key
                || kind == Kind::Maybe && ends_with(name, "key")
                || contains(name, "signing"))
    }

    /// Base85 and other data with many symbols spell `pwd=` sooner or later, amid more of the same.
    fn is_chance(&self, span: &Range<usize>) -> bool {
        let (lead, rest) = (before(self.text, self.name.start, 80), after(self.text, span.end, 80));
        let start = self.name.start - trailing(lead, |byte| byte.is_ascii_graphic());
        let word = &self.text[start..span.end + leading(rest, |byte| byte.is_ascii_graphic())];
        let symbols =
            word.iter().filter(|byte| byte.is_ascii_punctuation()).fold(0_u128, |set, byte| set | 1 << byte);
        let is_whole_line = || {
            self.text.get(start + word.len()..).is_some_and(|rest| {
                let next = rest.trim_ascii_start();
                leading(after(next, 0, word.len() + 1), |byte| byte.is_ascii_graphic()) == word.len()
            })
        };
        let head = &self.text[start..self.name.end];
        word.len() >= 48
            && symbols.count_ones() >= 8
            && (head.len() > self.name.len() && looks::is_noise(head)
                || is_whole_line() && looks::is_random(word))
    }
}

/// A bare `key` in an address or a command, or on the line of a word such as `api` or next to it.
fn is_key_to_a_service(text: &[u8], name: &Range<usize>) -> bool {
    let is_told = || {
        let above = before(text, name.start, NEAR);
        let start = name.start - above.len();
        let above = if start > 0 && text[start - 1] == b'\n' { before(text, start - 1, NEAR) } else { b"" };
        let rest = after(text, name.end, NEAR);
        let below = &rest[..line_end(rest, (line_end(rest, 0) + 1).min(rest.len()))];
        let mut words = [above, &text[start..name.start], below].into_iter().flat_map(looks::words);
        words.any(|word| is_one_of(word, SERVICE_WORDS))
    };
    let name_text = &text[name.clone()];
    name_text == b"--key"
        || is_one_of(name_text, &["key"]) && (matches!(text[..name.start], [.., b'?' | b'&']) || is_told())
}

/// What follows `Bearer`, `Basic` and their like, when `span` starts with one.
fn without_scheme(text: &[u8], span: Range<usize>) -> Option<Range<usize>> {
    let scheme = leading(&text[span.clone()], is_name);
    let start = span.start + scheme + 1;
    (text.get(start - 1) == Some(&b' ') && is_one_of(&text[span.start..start - 1], SCHEMES)).then(|| {
        start
            ..start
                + leading(after(text, start, LONGEST_VALUE), |byte| {
                    is_name(byte) || b"+/=~|:".contains(&byte)
                })
    })
}

/// The rule of a vendor that `lead` names and whose keys have the shape of `value`.
fn vendor(lead: &[u8], value: &[u8]) -> Option<usize> {
    (0..RULES.len()).find(|&index| match RULES[index].trigger {
        Trigger::Vendor(names) if names.iter().any(|name| contains(lead, name)) => {
            builtin::regex(index).find(value).is_some_and(|found| found.len() == value.len())
        }
        _ => false,
    })
}
