//! What has the form of a credential's setting and is none: a digest, a key's id, a name by chance.

use std::ops::Range;

use super::name::{self, Kind};
use crate::secrets::bytes::{
    after, before, contains, ends_with, is_name, is_one_of, is_quote, leading, line_end, starts_with,
    trailing,
};
use crate::secrets::looks::{self, is_hex};
use crate::secrets::place::FilePlace;

/// Beside a hex value under a vague name, these say that it is a digest.
const DIGEST_WORDS: &[&str] =
    &["sha1", "sha2", "md5", "hash", "digest", "checksum", "etag", "cache", "fingerprint"];
/// In a property list, one of these follows each `<key>`, which holds its name.
const PROPERTY_TAGS: &[&str] =
    &["<dict", "<array", "<string", "<data", "<integer", "<real", "<true", "<false"];
/// The longest line that is read as a row of a table.
const ROW: usize = 300;

/// A name, and a value that would be a credential under it.
pub struct Pair<'a> {
    pub text: &'a [u8],
    pub name: Range<usize>,
    pub span: Range<usize>,
    pub kind: Kind,
    pub place: &'a FilePlace,
}

impl Pair<'_> {
    pub fn is_lookalike(&self) -> bool {
        // A session id that a test spells out never was one.
        self.place.is_written_example() && name::is_session(self.name())
            || self.is_other_syntax()
            || self.is_other_key()
            || self.is_digest()
            || self.is_in_table_of_digests()
            || self.is_fingerprint()
            || self.is_chance()
    }

    fn name(&self) -> &[u8] {
        &self.text[self.name.clone()]
    }

    fn value(&self) -> &[u8] {
        &self.text[self.span.clone()]
    }

    fn is_vague(&self) -> bool {
        matches!(self.kind, Kind::Maybe | Kind::Key)
    }

    fn is_other_syntax(&self) -> bool {
        let (lead, name) = (&self.text[..self.name.start], self.name());
        let (link, rest) = (&self.text[self.name.end..self.span.start], after(self.text, self.span.end, 80));
        // `auth:5f2c` names an entry in a key-value store, and `PASS: t1` is the outcome of a test.
        let is_entry = link == b":" && (self.is_vague() || self.kind == Kind::Header || lead.ends_with(b":"));
        let is_outcome = matches!(name, b"PASS" | b"Pass")
            && (link.starts_with(b":") || link.starts_with(b" ") && !link.contains(&b'='))
            && self.place.file_rules.is_empty();
        let is_verb = name == b"pass"
            && !link.contains(&b'=')
            && matches!(rest, [b'"' | b'\'' | b'`', b' ', b'a'..=b'z', ..]);
        // The detector of addresses knows where this user's password ends.
        let is_user = link == b":" && lead.ends_with(b"://") && self.value().contains(&b'@');
        // As `"AWS::AppSync::ApiKey"`, which a table maps to an id.
        let is_type = lead.ends_with(b"::")
            && name[0].is_ascii_uppercase()
            && name.iter().any(u8::is_ascii_lowercase)
            && link.first().is_some_and(|&byte| is_quote(byte));
        let is_property = rest
            .strip_prefix(b"</key>")
            .is_some_and(|next| PROPERTY_TAGS.iter().any(|tag| starts_with(next.trim_ascii_start(), tag)));
        is_entry || is_outcome || is_verb || is_user || is_type || is_property
    }

    /// Prose spells a name with a space: `public key: ...`, `cache key: ...`.
    fn is_other_key(&self) -> bool {
        let lead = before(self.text, self.name.start, 20).strip_suffix(b" ").unwrap_or_default();
        let word = &lead[lead.len() - trailing(lead, is_name)..];
        self.name().eq_ignore_ascii_case(b"key")
            && is_one_of(word, &["public", "cache", "primary", "foreign", "host"])
    }

    /// Helm charts annotate pods with `checksum/secret`, and a change log cites commits.
    fn is_digest(&self) -> bool {
        let (lead, rest) = (before(self.text, self.span.start, 100), after(self.text, self.span.end, 100));
        let rest = &rest[..line_end(rest, 0)];
        let is_mentioned = || DIGEST_WORDS.iter().any(|word| contains(lead, word) || contains(rest, word));
        is_hex(self.value())
            && (self.text[..self.name.start].ends_with(b"checksum/")
                || self.place.is_change_log && self.span.len() == 40 && self.is_vague()
                || self.kind == Kind::Key && is_mentioned() && !contains(lead, "hmac"))
    }

    /// The lines above and below give as many hex digits to names that are neither a credential's nor an id's.
    fn is_in_table_of_digests(&self) -> bool {
        let start = self.name.start - before(self.text, self.name.start, ROW).len();
        let end = self.span.end + line_end(after(self.text, self.span.end, ROW), 0);
        let is_row = |line: &[u8]| {
            let mut words = line.split(|&byte| !is_name(byte)).filter(|word| !word.is_empty()).rev();
            words.next().is_some_and(|digits| digits.len() == self.span.len() && is_hex(digits))
                && words.next().is_some_and(|name| name::kind(name).is_none() && !name::is_fact(name))
        };
        let below = after(self.text, end + 1, ROW);
        self.kind != Kind::Password
            && is_hex(self.value())
            && self.text[..start].ends_with(b"\n")
            && is_row(before(self.text, start - 1, ROW))
            && is_row(&below[..line_end(below, 0)])
    }

    /// OpenPGP names a key by 16 or 40 capital hex digits.
    fn is_fingerprint(&self) -> bool {
        matches!(self.span.len(), 16 | 40)
            && self.value().iter().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'))
            && (self.kind == Kind::Key
                || self.kind == Kind::Maybe && ends_with(self.name(), "key")
                || contains(self.name(), "signing"))
    }

    /// Base85 and other data with many symbols spell `pwd=` sooner or later, amid more of the same.
    fn is_chance(&self) -> bool {
        let (lead, rest) = (before(self.text, self.name.start, 80), after(self.text, self.span.end, 80));
        let start = self.name.start - trailing(lead, |byte| byte.is_ascii_graphic());
        let word = &self.text[start..self.span.end + leading(rest, |byte| byte.is_ascii_graphic())];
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
