//! How generated a value looks, as evidence in bits.
//!
//! The evidence is what the value would cost to write down as ordinary code, less what it would cost as
//! draws from its own alphabet. Words and names come out below zero; random text gains two or three bits
//! with each character. `fit.py` counts the costs of ordinary code into `costs.txt`.

use super::{is_hex, is_uuid, judged};
use crate::secrets::bytes::next_run;

/// In tenths of a bit.
type Cost = i32;

const COSTS: &[u8] = include_bytes!("costs.txt");
/// By the letter before it in its word. The last row is for a word's first letter.
static LETTERS: [[u8; 26]; 27] = table(1);
/// By the classes of the two characters before it.
static CLASSES: [[u8; 4]; 16] = table(29);
const WORD_START: usize = 26;
const DIGIT: Cost = 33;
const SEPARATOR: Cost = 25;
const OTHER_SYMBOL: Cost = 50;
/// A pair of letters that costs more is rare in words.
const ODD_PAIR: u8 = 65;
/// A part of a value that is shorter can count against it, but never for it.
const SHORTEST_PART: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Lower,
    Upper,
    Digit,
    Symbol,
}

impl Class {
    fn of(byte: u8) -> Self {
        match byte {
            b'a'..=b'z' => Self::Lower,
            b'A'..=b'Z' => Self::Upper,
            b'0'..=b'9' => Self::Digit,
            _ => Self::Symbol,
        }
    }
}

/// Made by a generator, as far as a value can show that after a telling name.
pub fn is_random(value: &[u8]) -> bool {
    reaches(value, 60, 6)
}

/// So plainly generated that a weak hint around it is enough.
pub fn is_clearly_random(value: &[u8]) -> bool {
    reaches(value, 160, 10)
}

/// More like chance than like code, however slightly.
pub fn is_noise(text: &[u8]) -> bool {
    reaches(text, 1, 0)
}

/// A long name gathers evidence from its abbreviations, so the bar rises with the length.
fn reaches(value: &[u8], least: Cost, for_each_byte: Cost) -> bool {
    let value = judged(value);
    is_uuid(value) || is_varied(value) && evidence(value) >= least.max(for_each_byte * value.len() as Cost)
}

/// Odd pairs cost as much when a few keys are struck over and over, which no generator does.
fn is_varied(value: &[u8]) -> bool {
    let distinct = value.iter().fold(0_u128, |set, byte| set | 1 << (byte % 128)).count_ones() as usize;
    distinct >= (value.len() / 2).min(if is_hex(value) { 7 } else { 10 })
}

/// For one generator of the whole value, or for one of each part, as in `key-` and 32 hex digits.
fn evidence(value: &[u8]) -> Cost {
    let parts = value.split(|byte| !byte.is_ascii_alphanumeric()).flat_map(around_hex);
    let of_part = |part: &[u8]| if part.len() < SHORTEST_PART { gain(part).min(0) } else { gain(part) };
    gain(value).max(parts.map(of_part).sum())
}

/// A prefix such as `0x`, the long run of hex digits after it, and the rest.
fn around_hex(part: &[u8]) -> [&[u8]; 3] {
    let run = next_run(part, 0, 24, |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')).unwrap_or(0..0);
    [&part[..run.start], &part[run.clone()], &part[run.end..]]
}

fn gain(text: &[u8]) -> Cost {
    drawn_cost(text).map_or(0, |drawn| ordinary_cost(text) - drawn)
}

fn ordinary_cost(text: &[u8]) -> Cost {
    let (mut cost, mut earlier, mut previous) = (0, Class::Symbol, b' ');
    for &byte in text {
        let (last, class) = (Class::of(previous), Class::of(byte));
        cost += Cost::from(CLASSES[4 * earlier as usize + last as usize][class as usize]);
        cost += match (last, class) {
            (_, Class::Digit) => DIGIT,
            (_, Class::Symbol) if b"_-./: ".contains(&byte) => SEPARATOR,
            (_, Class::Symbol) => OTHER_SYMBOL,
            (Class::Upper, _) | (Class::Lower, Class::Lower) => LETTERS[index(previous)][index(byte)].into(),
            _ => LETTERS[WORD_START][index(byte)].into(),
        };
        (earlier, previous) = (last, byte);
    }
    cost
}

/// From the smallest usual alphabet that holds the text. Without a letter, it could be any number.
fn drawn_cost(text: &[u8]) -> Option<Cost> {
    let has = |class: Class| u8::from(text.iter().any(|&byte| Class::of(byte) == class));
    let cases = has(Class::Lower) + has(Class::Upper);
    let symbols = match text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/-_=".contains(byte)) {
        true => 2 * has(Class::Symbol),
        false => 32,
    };
    let size = match cases {
        0 => return None,
        1 if text.iter().all(u8::is_ascii_hexdigit) => 16,
        _ => 26 * cases + 10 * has(Class::Digit) + symbols,
    };
    Some((10.0 * libm::log2f(size.into()) * text.len() as f32) as Cost)
}

pub fn is_odd_pair(first: u8, second: u8) -> bool {
    LETTERS[index(first)][index(second)] > ODD_PAIR
}

fn index(letter: u8) -> usize {
    usize::from((letter | 0x20) - b'a')
}

/// The table whose first row is on line `first_line`, from 0. A row is a label of two bytes, then cells of four.
const fn table<const COLUMNS: usize, const ROWS: usize>(first_line: usize) -> [[u8; COLUMNS]; ROWS] {
    let (mut table, mut line, mut start, mut cell) = ([[0; COLUMNS]; ROWS], 0, 0, 0);
    while cell < ROWS * COLUMNS {
        let (row, column) = (cell / COLUMNS, cell % COLUMNS);
        while line < first_line + row {
            line += (COSTS[start] == b'\n') as usize;
            start += 1;
        }
        let digits = COSTS.split_at(start + 2 + 4 * column).1.split_at(4).0.trim_ascii_start();
        let mut digit = 0;
        while digit < digits.len() {
            table[row][column] = 10 * table[row][column] + (digits[digit] - b'0');
            digit += 1;
        }
        cell += 1;
    }
    table
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn share(alphabet: &str, length: usize, test: fn(&[u8]) -> bool) -> usize {
        let mut rng = Rng::with_seed(1);
        let mut draw = || (0..length).filter_map(|_| rng.choice(alphabet.bytes())).collect::<Vec<_>>();
        (0..1000).filter(|_| test(&draw())).count() / 10
    }

    #[test]
    fn nearly_every_random_value_is_told() {
        let lower: String = ('a'..='z').collect();
        let hex: String = ('0'..='9').chain('a'..='f').collect();
        let mixed: String = ('0'..='9').chain('a'..='z').chain('A'..='Z').collect();
        for alphabet in [lower, hex, format!("{mixed}+/"), format!("{mixed}!@#$%^&*()"), mixed] {
            assert!(share(&alphabet, 8, is_random) >= 90, "{alphabet}");
            assert!(share(&alphabet, 16, is_random) >= 98, "{alphabet}");
            assert!(share(&alphabet, 32, is_clearly_random) >= 99, "{alphabet}");
        }
    }

    #[test]
    fn names_are_not_random() {
        let names = "XMLHttpRequest2 AES/CBC/PKCS5Padding x86_64-pc-windows-msvc utf8mb4_0900_ai_ci Benutzerkennwort \
                     kSecAttrKeyTypeRSA2048 2024-01-15T10:30:00Z ._svnwc:SvnAuth jjwt-impl:0.11.2 1700000000000";
        assert_eq!(names.split(' ').find(|name| is_random(name.as_bytes())), None);
    }
}
