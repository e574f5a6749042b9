//! Values that stand in for a credential in manuals, templates and tests.

use super::{count, entropy, is_hex, is_wordy, judged, words};
use crate::secrets::bytes::{contains, is_one_of, starts_with};

/// Words that ask the reader to fill something in. Longer words come before their starts.
const PROMPTS: &[&str] = &[
    "placeholder",
    "changeme",
    "change",
    "replace",
    "redacted",
    "removed",
    "example",
    "insert",
    "enter",
    "your",
    "here",
    "goes",
    "todo",
    "fixme",
    "dummy",
    "sample",
    "fake",
    "hidden",
    "masked",
];

/// Words that stand-ins are padded with.
const FILLERS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "pass",
    "word",
    "pwd",
    "secret",
    "token",
    "api",
    "access",
    "private",
    "client",
    "auth",
    "key",
    "testing",
    "test",
    "mock",
    "demo",
    "default",
    "invalid",
    "wrong",
    "incorrect",
    "valid",
    "some",
    "this",
    "that",
    "the",
    "not",
    "real",
    "value",
    "string",
    "random",
    "username",
    "user",
    "name",
    "foo",
    "bar",
    "baz",
    "development",
    "dev",
    "local",
    "new",
    "old",
    "with",
    "please",
    "put",
    "none",
    "null",
    "empty",
    "unset",
    "deadbeef",
    "qwerty",
    "asdf",
    "abc",
    "xyz",
    "my",
    "me",
    "it",
];

/// Fragments of the keys that vendors and standards print in their documentation.
const DOCUMENTED: &[&str] = &[
    "EXAMPLE",
    "4eC39HqLyjWD",
    "BQokikJOvBiI",
    "SflKxwRJSMeK",
    "TJVA95OrM7E2",
    "KMUFsIDTnFmy",
    "dBjftJeZ4CVP",
    "Eby8vdM02xNO",
    "C2y6yDjf5/R+",
    "16C7e42F292c",
    "2YotnFZFEjr1",
    "tGzv3JOkF0XG",
    "mF_9.B5f-4",
    "7Fjfp0ZBr1Kt",
    "gX1fBat3bV",
    "dGhlIHNhbXBs",
    "6LeIxAcTAAAA",
    "ac0974bec39a",
    "dozjgNryP4J3",
    "4twFt5NiznN8",
    "JBSWY3DPEHPK",
    "9djdj82h48dj",
    "kkk9d7dh3k39",
    "0685bd9184jf",
    "ad180jjd733k",
    "h480djs93hd8",
    "xxj31ZMTZzkV",
    "c2547eb74507",
    "192b9bdd22ab",
    "5f352379324c",
    "xvz1evFS4wEE",
    "kAcSOqF21Fu8",
    "GmHxMAgYyLbN",
    "LswwdoUaIvS8",
    "bAqhcVzrhy5c",
    "A1bC2dE3fH4i",
    "26PHem9AhJZv",
    "tR3PYbcVNZZ7",
    "AAHdqTcvCH1v",
    "AAFD39kkdpWt",
    "DaGmWKa4JsXZ",
    "57dce771-afad",
    "e8e1bd300d86",
];

/// A stand-in: mostly filler words, repeats and counting, or a key from a vendor's manual.
pub fn is_placeholder(value: &[u8]) -> bool {
    let documented = |fragment: &&str| memchr::memmem::find(value, fragment.as_bytes()).is_some();
    // Such as the mappings of a source map.
    let is_monotonous = || {
        value.len() >= 64
            && !is_hex(value)
            && count(value, u8::is_ascii_digit) < 8
            && entropy(judged(value)) < 3.3
    };
    let prompts = || words(judged(value)).filter(|word| is_one_of(word, PROMPTS)).count();
    is_mostly(judged(value), &[PROMPTS, FILLERS])
        || prompts() >= 2
        || is_monotonous()
        || DOCUMENTED.iter().any(documented)
}

/// A stand-in that nobody would use even as a weak password.
pub fn is_prompt(value: &[u8]) -> bool {
    let value = judged(value);
    let masked = value.iter().all(|byte| b"xX*.#?-_".contains(byte));
    let prompts = words(value).any(|word| is_one_of(word, PROMPTS)) && is_wordy(value);
    masked || prompts || is_placeholder(value) && PROMPTS.iter().any(|word| contains(value, word))
}

/// A sentence that tells the reader what to do, such as `!ChangeThisHubKey!`.
pub fn is_order(value: &[u8]) -> bool {
    let mut words = words(judged(value));
    words.next().is_some_and(|verb| is_one_of(verb, &["change", "replace", "insert", "put", "set"]))
        && words.next().is_some_and(|object| is_one_of(object, &["me", "this", "it", "your", "with"]))
}

fn is_mostly(value: &[u8], lists: &[&[&str]]) -> bool {
    let (mut at, mut covered, mut other_letters, mut has_word) = (0, 0, 0, false);
    while at < value.len() {
        let rest = &value[at..];
        let word = lists
            .iter()
            .copied()
            .flatten()
            .find(|word| word.as_bytes()[0] == rest[0] | 0x20 && starts_with(rest, word))
            .map_or(0, |word| word.len());
        let length = word.max(predictable(rest));
        has_word |= word > 2;
        covered += count(&rest[..length], u8::is_ascii_alphanumeric);
        other_letters += usize::from(length == 0 && rest[0].is_ascii_alphabetic());
        at += length.max(1);
    }
    covered * 3 >= count(value, u8::is_ascii_alphanumeric) * 2 || has_word && other_letters == 0
}

/// The length of the repeat or count (`xxxx`, `abcd`, `7890`) that `text` starts with, if any.
fn predictable(text: &[u8]) -> usize {
    let repeats = text.windows(2).take_while(|pair| pair[0] == pair[1]).count();
    let counts = text
        .windows(2)
        .take_while(|pair| (pair[0] | 0x20).wrapping_add(1) == pair[1] | 0x20 || *pair == b"90")
        .count();
    Some(repeats.max(counts) + 1).filter(|&length| length >= 4).unwrap_or(0)
}
