//! What a value looks like: random, made of words, a stand-in or a template.

mod score;
mod stand_in;
mod template;

use self::score::is_odd_pair;
pub use self::score::{is_clearly_random, is_noise, is_random};
pub use self::stand_in::{is_order, is_placeholder, is_prompt};
pub use self::template::{is_pattern, is_template};
use super::bytes::leading;

/// No judgement changes after this many bytes.
const JUDGED: usize = 256;

fn judged(value: &[u8]) -> &[u8] {
    &value[..value.len().min(JUDGED)]
}

fn count(value: &[u8], test: fn(&u8) -> bool) -> usize {
    value.iter().filter(|byte| test(byte)).count()
}

/// The runs of letters in a name, split at changes of case too: `myAPIKey2` has `my`, `API`, `Key`.
pub fn words(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        rest = &rest[leading(rest, |byte| !byte.is_ascii_alphabetic())..];
        let upper = leading(rest, |byte| byte.is_ascii_uppercase());
        let lower = leading(&rest[upper..], |byte| byte.is_ascii_lowercase());
        let word;
        (word, rest) = rest.split_at(if upper > 1 && lower > 0 { upper - 1 } else { upper + lower });
        (!word.is_empty()).then_some(word)
    })
}

/// Mostly words that could be said aloud, as identifiers and prose are.
pub fn is_wordy(value: &[u8]) -> bool {
    let value = judged(value);
    let odd_pairs = |word: &[u8]| word.windows(2).filter(|pair| is_odd_pair(pair[0], pair[1])).count();
    let spoken = words(value).filter(|word| word.len() >= 3 && odd_pairs(word) * 7 <= word.len());
    spoken.map(<[u8]>::len).sum::<usize>() * 4 >= count(value, u8::is_ascii_alphanumeric) * 3
}

pub fn is_hex(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_hexdigit)
}

pub fn is_uuid(value: &[u8]) -> bool {
    value.len() == 36 && value.split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
}

/// Shannon entropy, in bits for each byte.
pub fn entropy(value: &[u8]) -> f64 {
    let mut counts = [0_u32; 256];
    value.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares =
        counts.iter().filter(|&&count| count > 0).map(|&count| f64::from(count) / value.len() as f64);
    shares.map(|share| -share * libm::log2(share)).sum()
}
