//! Private keys in PEM, OpenPGP, OpenVPN, SSH2 and PuTTY armour, however a program has quoted or printed them.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use super::builtin::{PRIVATE_KEY, PUTTY_PRIVATE_KEY};
use super::bytes::{after, before, contains, leading};
use super::candidate::Candidate;
use super::digest::Former;
use super::looks;

pub const MARKERS: [&str; 3] = ["PRIVATE KEY", "Private-Lines: ", "Static key V1"];
/// `openssh-key-v1` in base64.
const OPENSSH: &str = "b3BlbnNzaC1rZXktdjE";
/// How far after its marker a key's body may start, margins aside: header lines come between.
const LEAD: usize = 400;
const HEADER_LINES: usize = 5;
/// What stands before the key on each of its lines, such as a log's time or `RUN echo`.
const WIDEST_MARGIN: usize = 200;
/// All that stands between two lines of the body.
const WIDEST_GAP: usize = 400;
const GAP_LINES: usize = 8;
/// How far from its marker the part of a key that tells it from others can be.
const REACH: usize = LEAD + HEADER_LINES * WIDEST_MARGIN + 2 * WIDEST_GAP;
const SHORTEST_LINE: usize = 32;
const WIDEST_LINE: usize = 76;
const SHORTEST_BODY: usize = 40;

/// The key whose marker is at `at`. Its value is the body alone, so quoting does not change it.
pub fn find(text: &[u8], at: usize) -> Option<Candidate> {
    let marker = MARKERS.iter().find(|marker| text[at..].starts_with(marker.as_bytes()))?;
    let rule = if *marker == MARKERS[1] { PUTTY_PRIVATE_KEY } else { PRIVATE_KEY };
    if rule == PRIVATE_KEY && !contains(before(text, at, 28), "BEGIN ") {
        return None;
    }
    let from = at + marker.len();
    let first =
        first_line(text, from).filter(|first| rule != PRIVATE_KEY || !is_other_value(text, from, first))?;
    let body = Body::read(text, first);
    let is_cut_short = body.value.len() < 200 && contains(after(text, body.end, 8), "...");
    let is_key = body.value.len() >= SHORTEST_BODY
        && !is_cut_short
        && !looks::is_wordy(&body.value)
        && looks::entropy(&body.value) > 3.0;
    is_key
        .then(|| body.into_key(text, Candidate::builtin(rule, text, at, at..from), &former_value(text, from)))
}

/// Carries a key that has no armour on from its first line, which `start` is, to its last.
pub fn complete(text: &[u8], start: Candidate) -> Candidate {
    if start.value.ends_with(b"=") || start.value.len() > WIDEST_LINE {
        return start;
    }
    let body = Body::read(text, start.span.clone());
    if start.value.len() >= telling_length(&start.value) {
        return Candidate { cover: start.span.start..body.end, ..start };
    }
    let former = start.value.clone();
    body.into_key(text, start, &former)
}

/// Could a key that starts in or just above `region` depend on it?
pub fn may_reach(text: &[u8], region: &Range<usize>) -> bool {
    static FINDERS: LazyLock<Vec<Finder>> =
        LazyLock::new(|| MARKERS.into_iter().chain([OPENSSH]).map(Finder::new).collect());
    let near = &text[region.start.saturating_sub(REACH)..region.end];
    FINDERS.iter().any(|finder| finder.find(near).is_some())
}

struct Body {
    value: Vec<u8>,
    end: usize,
    /// Where the closing armour starts, if it is near.
    closed_at: Option<usize>,
}

/// What stands between two lines of a body.
#[derive(Clone, Copy)]
struct Gap {
    words: usize,
    line_ends: usize,
}

impl Body {
    /// Takes each long word from `first` on, whatever shorter words stand between them.
    fn read(text: &[u8], first: Range<usize>) -> Self {
        let (mut lines, mut gaps) = (vec![first.clone()], Vec::new());
        let mut words = Words::after(text, &first, GAP_LINES);
        while let Some((count, line)) = words.by_ref().enumerate().find(|(_, word)| is_line(text, word))
            && !text[line.clone()].starts_with(OPENSSH.as_bytes())
        {
            gaps.push(Gap { words: count, line_ends: GAP_LINES - words.line_ends });
            words = Words::after(text, &line, GAP_LINES);
            lines.push(line);
        }
        words.limit += WIDEST_GAP;
        words.by_ref().for_each(drop);
        let closed_at = words.is_at_end_of_key().then_some(words.at);
        if closed_at.is_none() {
            // With no armour to end it, a word of another width further on is something else.
            let belongs = |(gap, line): &(&Gap, &Range<usize>)| {
                line.len() == first.len() || gap.words == 0 && gap.line_ends <= 1
            };
            let kept = gaps.iter().zip(&lines[1..]).take_while(belongs).count();
            gaps.truncate(kept);
            lines.truncate(kept + 1);
        }
        lines.extend(short_last_line(text, &lines, gaps.last()));
        Self { value: joined(text, &lines), end: lines.last().map_or(first.end, |line| line.end), closed_at }
    }

    fn into_key(mut self, text: &[u8], start: Candidate, former_value: &[u8]) -> Candidate {
        // Its other lines lie too far apart to read, so all that may hold them stands for the key.
        if self.closed_at.is_none()
            && self.value.starts_with(OPENSSH.as_bytes())
            && self.value.len() <= WIDEST_LINE
        {
            let rest = after(text, self.end, REACH - LEAD).iter().filter(|byte| byte.is_ascii_alphanumeric());
            self.value.extend(rest);
        }
        let common = self.value.iter().zip(former_value).take_while(|(new, old)| new == old).count();
        let former = (self.value != former_value)
            .then(|| Former::new(former_value, common < telling_length(&self.value).min(self.value.len())));
        let (span, cover) =
            (start.span.start..self.end, start.span.start..self.closed_at.unwrap_or(self.end));
        Candidate { value: self.value, whole: text[span.clone()].to_vec(), span, cover, former, ..start }
    }
}

/// It stands where the next long line would.
fn short_last_line(text: &[u8], lines: &[Range<usize>], gap: Option<&Gap>) -> Option<Range<usize>> {
    let is_padded = |word: &Range<usize>| text.get(word.end) == Some(&b'=');
    match (lines, gap) {
        ([.., last], _) if is_padded(last) => None,
        ([.., previous, last], Some(gap)) if last.len() + 1 >= previous.len() || gap.words == 0 => {
            Words::after(text, last, gap.line_ends.max(1)).nth(gap.words)
        }
        ([only], _) => Words::after(text, only, 1).find(|word| is_padded(word) && word.len() % 4 > 1),
        _ => None,
    }
}

/// How much of its start tells a key from others. The names of the cipher and the algorithm come first.
fn telling_length(body: &[u8]) -> usize {
    const NO_CIPHER: &[u8] = b"AAAAABG5vbmU";
    const DER_SEQUENCE: &[u8] = b"M";
    match body.strip_prefix(OPENSSH.as_bytes()) {
        Some(rest) if rest.starts_with(NO_CIPHER) => 140,
        Some(_) => 70,
        // PKCS #8 spells out a curve or a group here, at any length.
        None if body.starts_with(DER_SEQUENCE) && after(body, 8, 3) == b"ADC" => usize::MAX,
        None if body.starts_with(DER_SEQUENCE) => 64,
        None => SHORTEST_LINE,
    }
}

fn first_line(text: &[u8], from: usize) -> Option<Range<usize>> {
    let margin = before(text, from, WIDEST_MARGIN).len().saturating_sub("-----BEGIN PRIVATE KEY".len());
    let line_ends = memchr::memchr_iter(b'\n', after(text, from, LEAD + margin)).take(HEADER_LINES).count();
    // The salt of `DEK-Info` and the fingerprint in a comment are long enough to pass for a body.
    let is_header_value = |word: &Range<usize>| {
        looks::is_hex(&text[word.clone()])
            && ["DEK-Info", "Comment"].iter().any(|name| contains(before(text, word.start, 80), name))
    };
    Words { text, at: from, limit: from + LEAD + line_ends * margin, line_ends: usize::MAX }
        .find(|word| is_line(text, word) && !is_header_value(word))
}

/// A program that reads keys holds their header as a constant, and any long word may come next.
fn is_other_value(text: &[u8], from: usize, word: &Range<usize>) -> bool {
    const KEY_STARTS: [&str; 7] = ["MI", "MH", "MC", "b3Bl", "lQ", "lF", "xc"];
    let (gap, lead) = (&text[from..word.start], before(text, word.start, WIDEST_MARGIN));
    let margin = before(text, from, WIDEST_MARGIN);
    let is_assigned = || {
        let name = &lead[..lead.iter().rposition(|byte| b"=:".contains(byte)).unwrap_or(0)];
        lead.len() < gap.len() && looks::words(name).any(|word| !margin.contains_str(word))
    };
    !KEY_STARTS.iter().any(|start| text[word.clone()].starts_with(start.as_bytes()))
        && (gap.contains(&0)
            || contains(gap, "...")
            || is_assigned()
            || looks::is_placeholder(&text[word.clone()]))
}

/// A path or a name in the margin can be as long as a line, but is mostly small letters.
fn is_line(text: &[u8], word: &Range<usize>) -> bool {
    let small_letters = || text[word.clone()].iter().filter(|byte| byte.is_ascii_lowercase()).count();
    word.len() >= SHORTEST_LINE && small_letters() * 4 < word.len() * 3
}

/// What version 0.1 took for the body, and so what its waivers name: it stopped at the first short word.
fn former_value(text: &[u8], from: usize) -> Vec<u8> {
    let is_header_value = |word: &Range<usize>| {
        looks::is_hex(&text[word.clone()]) && before(text, word.start, 80).contains(&b':')
    };
    let first = Words { text, at: from, limit: from + LEAD, line_ends: usize::MAX }
        .find(|word| word.len() >= SHORTEST_LINE && !is_header_value(word));
    let lines = std::iter::successors(first, |word| {
        let mut words = Words { text, at: word.end, limit: word.end + 80, line_ends: 1 };
        words.next().filter(|_| word.len() >= SHORTEST_LINE)
    });
    joined(text, &lines.collect::<Vec<_>>())
}

fn joined(text: &[u8], lines: &[Range<usize>]) -> Vec<u8> {
    lines.iter().flat_map(|line| &text[line.clone()]).copied().filter(|&byte| byte != b'\\').collect()
}

/// The runs of base64 that start before `limit`, until armour or too many line ends come.
struct Words<'a> {
    text: &'a [u8],
    at: usize,
    limit: usize,
    line_ends: usize,
}

impl<'a> Words<'a> {
    fn after(text: &'a [u8], line: &Range<usize>, line_ends: usize) -> Self {
        Self { text, at: line.end, limit: line.end + WIDEST_GAP, line_ends }
    }

    fn is_at_end_of_key(&self) -> bool {
        ["-END", "- END"].iter().any(|armour| self.text[self.at..].starts_with(armour.as_bytes()))
    }
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
        while self.at < self.limit && !self.is_at_end_of_key() {
            match &self.text[self.at..] {
                [b'-', b'B', b'E', b'G', ..] | [] => break,
                [b'\n', ..] => (self.line_ends, self.at) = (self.line_ends.checked_sub(1)?, self.at + 1),
                [b'\\', b'n' | b'r' | b't', ..] => self.at += 2,
                rest => {
                    let mut length = leading(rest, is_digit);
                    while rest[length..].starts_with(b"\\/") {
                        length += 1 + leading(&rest[length + 1..], is_digit);
                    }
                    let word = self.at..self.at + length;
                    self.at += length.max(1);
                    // A lone `+` joins strings, and `//` starts a comment.
                    if rest[..length].iter().any(u8::is_ascii_alphanumeric) {
                        return Some(word);
                    }
                }
            }
        }
        None
    }
}
