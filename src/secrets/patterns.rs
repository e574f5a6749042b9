//! Tries a built-in rule's pattern where its keyword was seen.

use std::ops::Range;

use super::builtin::{self, RULES, Rule, Trigger};
use super::bytes::{after, before, contains, is_base64, leading, line_end, trailing};
use super::candidate::Candidate;
use super::generic::value;
use super::looks;
use super::place::FilePlace;
use super::private_key;

pub struct Patterns<'a> {
    text: &'a [u8],
    place: &'a FilePlace,
    /// For each rule that has run: how far it has read. No rule reads a byte twice.
    read: Vec<(usize, usize)>,
}

impl<'a> Patterns<'a> {
    pub fn new(text: &'a [u8], place: &'a FilePlace) -> Self {
        Self { text, place, read: Vec::new() }
    }

    pub fn try_at(&mut self, index: usize, at: usize, found: &mut Vec<Candidate>) {
        let rule = &RULES[index];
        let slot = self.read.iter().position(|(rule, _)| *rule == index);
        if slot.is_some_and(|slot| at < self.read[slot].1) {
            return;
        }
        let Some(window) = self.window(rule, at) else { return };
        match slot {
            Some(slot) => self.read[slot].1 = window.end,
            None => self.read.push((index, window.end)),
        }
        let text = &self.text[window.clone()];
        if !rule.needs.is_empty() && memchr::memmem::find(text, rule.needs.as_bytes()).is_none() {
            return;
        }
        for (whole, secret) in matches(index, text, window.start) {
            if self.is_credential(rule, &whole, &secret) {
                let candidate = Candidate::builtin(index, self.text, whole.start, secret);
                found.push(if rule.wrapped {
                    private_key::complete(self.text, candidate)
                } else {
                    candidate
                });
            }
        }
    }

    /// The run of the rule's own bytes around `at`, if a match could fit: most keywords end here,
    /// and their pattern is never compiled.
    fn window(&self, rule: &Rule, at: usize) -> Option<Range<usize>> {
        let allowed = |byte: u8| rule.alphabet[usize::from(byte / 64)] >> (byte % 64) & 1 == 1;
        let start = match rule.trigger {
            Trigger::Inner(_) | Trigger::Shape => at - trailing(&self.text[..at], allowed),
            _ if rule.glued || starts_word(self.text, at) => at,
            _ => return None,
        };
        let end = at + leading(&self.text[at..], allowed);
        let fits = end - start >= rule.shortest;
        let run = &self.text[start..end];
        // The words of an address can outweigh a short secret in it.
        let is_identifier = || !rule.weak && run.len() <= 64 && is_name_like(run) && !contains(run, "://");
        (fits && !is_identifier()).then_some(start..end)
    }

    fn is_credential(&self, rule: &Rule, whole: &Range<usize>, secret: &Range<usize>) -> bool {
        let value = &self.text[secret.clone()];
        if rule.live && self.place.is_sample || !rule.glued && !starts_word(self.text, whole.start) {
            return false;
        }
        if rule.weak {
            return value::is_password(value, self.place);
        }
        let is_cut = self.text[whole.end - 1].is_ascii_alphanumeric()
            && self.text.get(whole.end).is_some_and(u8::is_ascii_alphanumeric);
        let is_chance = match rule.glued {
            true => !starts_word(self.text, whole.start) && !looks::is_clearly_random(value),
            false => is_in_blob(self.text, whole) || is_in_digest(self.text, whole.start),
        };
        !is_cut && !is_chance && !is_name_like(value) && !is_stand_in(value)
    }
}

/// Runs the pattern of a kind of credential file over each line.
pub fn in_credential_file(index: usize, text: &[u8], found: &mut Vec<Candidate>) {
    let mut start = 0;
    while start < text.len() && !RULES[index].pattern.is_empty() {
        let end = line_end(text, start);
        let mark = if text[start..].starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 };
        for (whole, secret) in matches(index, text[start + mark..end].trim_ascii_end(), start + mark) {
            if !looks::is_template(&text[secret.clone()]) && !looks::is_prompt(&text[secret.clone()]) {
                found.push(Candidate::builtin(index, text, whole.start, secret));
            }
        }
        start = end + 1;
    }
}

/// Each match and its secret, which is the first group that took part, moved by `offset`.
fn matches(index: usize, text: &[u8], offset: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    builtin::regex(index).captures_iter(text).map(move |groups| {
        let whole = groups.get_match();
        let secret = groups.iter().skip(1).flatten().next().unwrap_or(whole);
        (offset + whole.start()..offset + whole.end(), offset + secret.start()..offset + secret.end())
    })
}

/// Capitals with digits among them are a key id even when they happen to be easy to say.
fn is_name_like(token: &[u8]) -> bool {
    let is_key_id = token.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        && token.iter().any(u8::is_ascii_digit);
    // A line of a protein's sequence, say.
    let is_sequence = token.len() >= 48 && token.iter().all(u8::is_ascii_uppercase);
    // Manuals pad a few words with digits to a token's length.
    let words = &token[..token.len() - trailing(token, |byte| byte.is_ascii_digit())];
    let is_sentence = || words.len() >= 20 && looks::is_wordy(words);
    // A list of languages, say.
    let is_code_list =
        token.len() >= 24 && token.iter().filter(|byte| b"_-".contains(byte)).count() * 4 > token.len();
    is_sequence || is_code_list || !is_key_id && (looks::is_wordy(token) || is_sentence())
}

/// Judges a token without its prefix too, which would otherwise count as unpredictable.
fn is_stand_in(token: &[u8]) -> bool {
    let body = after(token, 0, 16).iter().rposition(|byte| b"_-".contains(byte)).map_or(4, |at| at + 1);
    looks::is_placeholder(token) || token.len() >= body + 12 && looks::is_placeholder(&token[body..])
}

fn starts_word(text: &[u8], at: usize) -> bool {
    match *before(text, at, 8) {
        _ if !text[at].is_ascii_alphanumeric() => true,
        [] | [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., last] if !last.is_ascii_alphanumeric() => true,
        // The second byte of a GBK or Shift JIS character can be an ASCII letter.
        [.., lead, _] if lead >= 0x81 => true,
        // Padding is no word.
        [a, b, c, d, e, f, g, h] => [b, c, d, e, f, g, h] == [a; 7] && a != text[at],
        _ => false,
    }
}

/// In a hash as a wheel's list of files or an `integrity` attribute writes it.
fn is_in_digest(text: &[u8], at: usize) -> bool {
    let lead = before(text, at, 96);
    let word = &lead[lead.len() - trailing(lead, |byte| is_base64(byte) || byte == b'=')..];
    ["sha256=", "sha256-", "sha384-", "sha512-"].iter().any(|label| word.starts_with(label.as_bytes()))
}

/// In the midst of base64 data, where any short prefix turns up sooner or later.
fn is_in_blob(text: &[u8], whole: &Range<usize>) -> bool {
    let has_zeros = |side: &[u8]| side.windows(4).any(|group| group == b"AAAA");
    let is_data = |side: &[u8]| {
        side.len() == 32
            && side.iter().all(|&byte| is_base64(byte))
            && (looks::is_random(side) || has_zeros(side))
    };
    let (left, right) = (before(text, whole.start, 32), after(text, whole.end, 32));
    let has_separator = after(text, whole.start, 12).iter().any(|byte| b"_-.:".contains(byte));
    let joined = &left[left.len() - trailing(left, is_base64)..];
    let follows_data = joined.len() >= 3
        && joined.iter().any(u8::is_ascii_uppercase)
        && joined.iter().any(u8::is_ascii_lowercase)
        && !looks::is_wordy(joined);
    let extra = joined.len() + leading(right, is_base64);
    let is_below_data =
        || whole.start > 0 && left.is_empty() && is_data(after(before(text, whole.start - 1, 33), 0, 32));
    let is_wrapped_line = (extra > 0 || is_below_data()) && matches!(whole.len() + extra, 60 | 64 | 76);
    !has_separator && (is_data(left) || is_data(right) || is_wrapped_line)
        || is_data(left) && is_data(right) && matches!(left.last(), Some(b'-' | b'_'))
        || whole.len() < 32 && follows_data && matches!(left.last(), Some(b'-' | b'_'))
}
