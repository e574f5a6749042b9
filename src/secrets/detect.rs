//! Runs every built-in detector over one plain text.

use std::sync::LazyLock;

use super::builtin::{RULES, Trigger};
use super::bytes::NAME;
use super::candidate::Candidate;
use super::generic::{self, cookie, env, manifest, public, url};
use super::keywords::Keywords;
use super::looks;
use super::patterns::{self, Patterns};
use super::place::FilePlace;
use super::private_key;

#[derive(Clone, Copy)]
enum Detector {
    Pattern(u16),
    Name,
    Url,
    Cookie,
    PrivateKey,
}

static KEYWORDS: LazyLock<Keywords<Detector>> = LazyLock::new(|| {
    let patterns = RULES.iter().zip(0..).flat_map(|(rule, index)| {
        let words = match rule.trigger {
            Trigger::Prefix(words) | Trigger::Inner(words) => words,
            _ => &[],
        };
        words.iter().map(move |&word| (word, Detector::Pattern(index)))
    });
    let names = generic::keywords().map(|word| (word, Detector::Name));
    let keys = private_key::MARKERS.map(|word| (word, Detector::PrivateKey));
    let others = [(url::KEYWORD, Detector::Url), (cookie::KEYWORD, Detector::Cookie)];
    Keywords::new(patterns.chain(names).chain(keys).chain(others))
});

pub fn builtin(text: &[u8], place: &FilePlace, found: &mut Vec<Candidate>) {
    let mut patterns = Patterns::new(text, place);
    let (known, mut names_read, mut cookies_read, mut keys_read) = (found.len(), 0, 0, 0);
    KEYWORDS.find(text, |at, detector| match detector {
        Detector::Pattern(rule) => patterns.try_at(rule.into(), at, found),
        Detector::Name if at >= names_read && !place.is_throwaway => {
            names_read = generic::after_keyword(text, at, place, found);
        }
        Detector::Cookie if at >= cookies_read => cookies_read = cookie::sessions(text, at, place, found),
        Detector::PrivateKey if at >= keys_read => {
            let key = private_key::find(text, at);
            keys_read = key.as_ref().map_or(at, |key| key.span.end);
            found.extend(key);
        }
        Detector::Url => found.extend(url::credentials(text, at, place)),
        Detector::Name | Detector::Cookie | Detector::PrivateKey => {}
    });
    shapes(text, &mut patterns, found);
    manifest::secrets(text, place, found);
    for &rule in &place.file_rules {
        patterns::in_credential_file(rule, text, found);
    }
    env::values(text, place, found);
    found.extract_if(known.., |candidate| public::is_public(text, candidate)).for_each(drop);
}

/// Tries the rules that have no keyword, on each long random word that has a dot or a hyphen.
fn shapes(text: &[u8], patterns: &mut Patterns, found: &mut Vec<Candidate>) {
    const SHORTEST: u32 = 48;
    let mut from = 0;
    while let Some(word) = NAME.next_run::<SHORTEST>(text, from) {
        from = word.end;
        let is_joined = memchr::memchr2(b'.', b'-', &text[word.clone()]).is_some();
        if word.len() <= 2 * SHORTEST as usize && is_joined && looks::is_random(&text[word.clone()]) {
            let rules = (0..RULES.len()).filter(|&rule| matches!(RULES[rule].trigger, Trigger::Shape));
            rules.for_each(|rule| patterns.try_at(rule, word.start, found));
        }
    }
}
