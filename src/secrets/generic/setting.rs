//! A name that announces a credential, and the judgement of each value that follows it.

use std::borrow::Cow;
use std::ops::Range;

use super::assignment::{LONGEST_VALUE, Literal};
use super::list::Item;
use super::lookalike::Pair;
use super::name::{self, Kind};
use super::value;
use crate::secrets::builtin::{self, AUTHORIZATION_HEADER, GENERIC_PASSWORD, GENERIC_SECRET, RULES, Trigger};
use crate::secrets::bytes::{after, before, contains, is_name, is_one_of, leading, line_end};
use crate::secrets::candidate::Candidate;
use crate::secrets::looks;
use crate::secrets::place::FilePlace;

const SCHEMES: &[&str] =
    &["bearer", "basic", "token", "bot", "apikey", "api-key", "key", "ssws", "splunk", "oauth"];

/// Near a bare `key`, these say that it is a credential.
const SERVICE_WORDS: &[&str] = &["api", "auth", "secret", "credentials", "license", "licence"];
const NEAR: usize = 120;
/// How the lines of a manual start that is written into the code.
const DOC_MARKS: [&[u8]; 4] = [b"* ", b">>> ", b"/// ", b"//! "];

pub struct Setting<'a> {
    text: &'a [u8],
    name: Range<usize>,
    kind: Kind,
    place: Cow<'a, FilePlace>,
}

impl<'a> Setting<'a> {
    pub fn new(text: &'a [u8], name: Range<usize>, place: &'a FilePlace) -> Option<Self> {
        let kind = name::kind(&text[name.clone()])?;
        let lead = before(text, name.start, 200).trim_ascii_start();
        let is_documentation = place.is_source && DOC_MARKS.iter().any(|mark| lead.starts_with(mark));
        let place = if is_documentation { Cow::Owned(place.as_manual()) } else { Cow::Borrowed(place) };
        Some(Self { text, name, kind, place })
    }

    pub fn judge(&self, literal: Literal) -> Option<Candidate> {
        let (text, place) = (self.text, &*self.place);
        let (kind, span) = without_scheme(text, literal.span.clone())
            .map_or((self.kind, literal.span), |span| (Kind::Header, span));
        let span = self.password_of_login(&span, kind).unwrap_or(span);
        let value = &text[span.clone()];
        let is_told = kind == Kind::Key && looks::is_uuid(value) && is_key_to_a_service(text, &self.name);
        let kind = if is_told { Kind::Maybe } else { kind };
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
        let pair = Pair { text, name: self.name.clone(), span: span.clone(), kind, place };
        (is_credential && !pair.is_lookalike()).then(|| self.candidate(span, kind))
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
}

/// Whether a UUID under `name` is more than an id: a bare `key` in an address, a command or a variable,
/// or within a line of a setting or section such as `api`.
fn is_key_to_a_service(text: &[u8], name: &Range<usize>) -> bool {
    let is_told = || {
        let above = before(text, name.start, NEAR);
        let start = name.start - above.len();
        let above = if start > 0 && text[start - 1] == b'\n' { before(text, start - 1, NEAR) } else { b"" };
        let rest = after(text, name.end, NEAR);
        let below = &rest[..line_end(rest, (line_end(rest, 0) + 1).min(rest.len()))];
        [above, &text[start..name.start], below].into_iter().any(names_a_service)
    };
    // The keys of rows and list items are attributes and fields.
    let is_variable =
        || matches!(after(text, name.end, 24).trim_ascii_start(), [b'=', b' ', ..] | [b':', b'=', b' ', ..]);
    let name_text = &text[name.clone()];
    name_text == b"--key"
        || is_one_of(name_text, &["key"])
            && (matches!(text[..name.start], [.., b'?' | b'&']) || is_variable() || is_told())
}

fn names_a_service(code: &[u8]) -> bool {
    let mut names =
        memchr::memchr3_iter(b':', b'=', b']', code).filter_map(|sign| looks::words(&code[..sign]).last());
    names.any(|word| is_one_of(word, SERVICE_WORDS))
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
