//! Whether a value is a credential of the kind that its name announces.

use super::literal::{is_indirect, is_literal};
use super::name::Kind;
use crate::secrets::bytes::{contains, ends_with, is_base64, is_name, is_one_of, trailing};
use crate::secrets::decode::base64;
use crate::secrets::looks::{self, is_clearly_random, is_placeholder, is_random, is_wordy};
use crate::secrets::place::FilePlace;

/// What a setting holds when it holds no password.
const SWITCHES: &[&str] = &[
    "true",
    "false",
    "yes",
    "no",
    "on",
    "off",
    "null",
    "nil",
    "none",
    "undefined",
    "required",
    "optional",
    "string",
    "prompt",
    "ask",
    "auto",
    "default",
    "empty",
    "enabled",
    "disabled",
    "always",
    "never",
];
/// The passwords that local databases come with.
const STOCK: &[&str] = &[
    "postgres",
    "postgresql",
    "mysql",
    "mariadb",
    "root",
    "admin",
    "guest",
    "redis",
    "mongo",
    "rabbitmq",
    "minioadmin",
    "minio123",
    "neo4j",
    "elastic",
    "docker",
    "vagrant",
    "travis",
    "homestead",
    "android",
    "tiger",
    "anonymous",
];

const DEFAULTS: &[&str] =
    &["password", "passwd", "pass", "pwd", "secret", "test", "dev", "user", "mypass", "pass@word"];

/// The base64 of a key of 2,048 bits. What is longer under a vague name is data.
const LONGEST_KEY: usize = 344;

pub fn is_credential(value: &[u8], kind: Kind, place: &FilePlace) -> bool {
    let is_long = |length: usize| value.len() >= length;
    let fits = match kind {
        _ if !is_long(6) => false,
        Kind::Password => return is_password(value, place) || is_pin(value, place),
        Kind::Phrase => return is_password(value, place) || !place.is_sample && is_word_list(value, b' '),
        Kind::Secret | Kind::Token | Kind::Key if is_escaped_key(value) => return true,
        Kind::Header | Kind::Maybe if let Some(is_credential) = judge_login(value, place) => {
            return is_credential;
        }
        Kind::Secret if !place.is_sample && is_long(10) && is_chosen(value) && !is_identifier(value) => true,
        Kind::Secret | Kind::Token if is_drawn_number(value) => true,
        Kind::Token if !is_token_text(value) && (!is_clearly_random(value) || value.contains(&b'\\')) => {
            false
        }
        Kind::Secret | Kind::Token if place.is_sample => {
            (is_long(16) && is_generated(value) || is_long(12) && is_short_draw(value)) && !is_made_up(value)
        }
        Kind::Secret | Kind::Token => {
            is_long(12) && is_generated(value) || is_long(8) && is_short_draw(value)
        }

        Kind::Header | Kind::Maybe => is_token(value),
        Kind::Key => {
            value.len() <= LONGEST_KEY
                && is_token(value)
                && !looks::is_uuid(value)
                && (is_long(24) || has_digit(value))
        }
    };
    fits && is_literal(value) && !is_placeholder(value) && !is_public_id(value, kind)
}

pub fn is_password(value: &[u8], place: &FilePlace) -> bool {
    let fits = match place.is_sample {
        true if value.len() >= 12 => is_generated(value) && !is_made_up(value),
        true => value.len() >= 8 && is_short_draw(value) && !is_made_up(value),
        false => {
            value.len() >= 7 && is_chosen(value)
                || value.len() >= 8 && is_generated(value)
                || value.len() >= 6 && is_mixed(value) && is_random(value)
                || is_word_list(value, b'-')
        }
    };
    fits && is_literal(value) && !is_placeholder(value) && !is_stock(value) && !is_hex_number(value)
        || is_app_password(value)
        || is_drawn_beyond_ascii(value, place)
}

/// Some generators add signs such as `£` and `§`. With more than a few of them, the value is a text.
fn is_drawn_beyond_ascii(value: &[u8], place: &FilePlace) -> bool {
    let has_few = |text: &str| text.chars().filter(|it| !it.is_ascii()).count() * 5 <= text.chars().count();
    !value.is_ascii() && str::from_utf8(value).is_ok_and(has_few) && {
        let ascii: Vec<u8> = value.iter().copied().filter(u8::is_ascii).collect();
        is_mixed(&ascii) && is_short_draw(&ascii) && is_password(&ascii, place)
    }
}

/// In a credential file any literal counts; `even_stock` where the file has no other use.
pub fn is_weak_credential(value: &[u8], kind: Kind, even_stock: bool) -> bool {
    let is_named = matches!(kind, Kind::Password | Kind::Phrase | Kind::Secret | Kind::Token);
    let is_padding = || match kind {
        Kind::Password => {
            let is_phrase = value.iter().any(|byte| b"_-".contains(byte)) || ends_with(value, "password");
            is_one_of(value, DEFAULTS) || is_phrase && is_placeholder(value)
        }
        _ => is_placeholder(value) || !has_digit(value) && is_wordy(value) && names_itself(value),
    };
    let is_stand_in = || is_padding() || is_stock(value) || !is_literal(value);
    is_named
        && value.len() >= 3
        && !is_one_of(value, SWITCHES)
        && !is_indirect(value)
        && !looks::is_prompt(value)
        && !contains(value, "EXAMPLE")
        && (even_stock || !is_stand_in())
}

fn names_itself(value: &[u8]) -> bool {
    ["pass", "secret", "token", "key"].iter().any(|word| contains(value, word))
}

fn is_stock(value: &[u8]) -> bool {
    is_one_of(value, STOCK)
}

/// Random as a whole, and not a dotted name or a list of short codes.
pub fn is_generated(value: &[u8]) -> bool {
    let longest_part = value.split(|byte| b"_-./:, ".contains(byte)).map(<[u8]>::len).max().unwrap_or(0);
    let is_name = value.iter().all(|&byte| is_name(byte) || b"/:".contains(&byte));
    let is_grouped =
        || value.len() >= 19 && value.split(|&byte| byte == b'-').all(|group| group.len() == longest_part);

    let is_in_pieces = is_name && longest_part < 8 && !is_grouped();
    // Abbreviations, operators and words of other languages come near to chance.
    let is_doubtful = is_in_pieces || !has_digit(value);
    (!is_in_pieces || is_mixed(value))
        && if is_doubtful { is_clearly_random(value) } else { is_random(value) }
}

/// Too short to be told by its pairs of letters alone.
fn is_short_draw(value: &[u8]) -> bool {
    let has_both_cases = value.iter().any(u8::is_ascii_lowercase) && value.iter().any(u8::is_ascii_uppercase);
    has_both_cases && is_clearly_random(value) && is_generated(value)
}

/// More digits than any integer or time has, perhaps after a prefix. The score needs letters to tell these.
fn is_drawn_number(value: &[u8]) -> bool {
    let digits: Vec<u8> = value.iter().copied().filter(u8::is_ascii_digit).collect();
    digits.len() > 20
        && value.len() - digits.len() <= 8
        && value.iter().all(|&byte| is_name(byte) && byte != b'.')
        && looks::entropy(&digits) > 2.6
}

/// Random bytes as a language prints them, such as `\x8a3\xf1`.
fn is_escaped_key(value: &[u8]) -> bool {
    let high_bytes =
        value.windows(3).filter(|it| matches!(it, [b'\\', b'x', b'8' | b'9' | b'a'..=b'f' | b'A'..=b'F']));
    (32..=256).contains(&value.len())
        && high_bytes.count() >= 4
        && is_clearly_random(value)
        && !looks::is_pattern(value)
}

fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

/// Generated beyond doubt, and written as programs write keys.
pub fn is_token(value: &[u8]) -> bool {
    value.len() >= 16
        && (is_token_text(value) || is_drawn_with_symbols(value))
        && is_clearly_random(value)
        && is_generated(value)
}

/// A generator that uses every key still gives mostly letters, of both cases. Minified code has more signs.
fn is_drawn_with_symbols(value: &[u8]) -> bool {
    let share = |test: fn(&u8) -> bool| value.iter().filter(|byte| test(byte)).count() * 100 / value.len();
    value.len() <= 128
        && share(u8::is_ascii_lowercase).min(share(u8::is_ascii_uppercase)) >= 12
        && share(u8::is_ascii_alphanumeric) >= 50
        && !value.contains(&b'\\')
}

fn is_token_text(value: &[u8]) -> bool {
    value.iter().all(|&byte| is_base64(byte) || b".=:~|!*$%@#".contains(&byte))
}

/// Holds both cases and a digit, as no digest or word does.
pub fn is_mixed(value: &[u8]) -> bool {
    [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit]
        .iter()
        .all(|kind| value.iter().any(kind))
}

/// Words spelled with digits, or escaped bytes: what manuals and tests show.
fn is_made_up(value: &[u8]) -> bool {
    let letter =
        |&byte: &u8| b"013457@$".iter().position(|&sign| sign == byte).map_or(byte, |at| b"oieastas"[at]);
    let spelled: Vec<u8> = value.iter().map(letter).collect();
    let is_spelled = !looks::is_hex(value) && !looks::is_uuid(value) && !is_random(&spelled);
    let is_percent_escape =
        |three: &[u8]| matches!(three, [b'%', b'2'..=b'4', low] if low.is_ascii_hexdigit());
    is_spelled || has_escape(value) || value.windows(3).any(is_percent_escape)
}

/// A backslash that is more than one more symbol.
fn has_escape(value: &[u8]) -> bool {
    value.ends_with(b"\\") || value.windows(2).any(|pair| pair[0] == b'\\' && pair[1].is_ascii_alphanumeric())
}

/// Letters with a digit or a symbol, as password rules demand.
fn is_chosen(value: &[u8]) -> bool {
    let is_spice = |byte: &u8| byte.is_ascii_digit() || b"!@#$%^&*+?~".contains(byte);
    let is_constant =
        value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase) && is_identifier(value);
    let is_setting = is_identifier(value) && names_itself(value);
    let is_markup = !is_random(value) && value.iter().any(|byte| b"()[]{}<>\\|=,;".contains(byte));
    value.iter().filter(|byte| byte.is_ascii_alphabetic()).count() >= 3
        && value[1..].iter().any(is_spice)
        && !is_constant
        && !is_setting
        && !is_markup
        && !looks::is_order(value)
}

/// Four or more unrelated words, as a generator of passphrases picks them.
fn is_word_list(value: &[u8], separator: u8) -> bool {
    const GRAMMAR: &[&str] =
        &["and", "for", "from", "must", "should", "are", "was", "can", "use", "used", "horse"];
    let words = || value.split(|&byte| byte == separator);
    let is_picked = |word: &[u8]| {
        let is_grammar = is_one_of(word, GRAMMAR) && separator == b' ';
        word.len() >= 3 && word.iter().all(u8::is_ascii_lowercase) && !is_placeholder(word) && !is_grammar
    };
    words().count() >= 4 && words().all(is_picked) && words().next() != words().nth(1)
}

fn is_pin(value: &[u8], place: &FilePlace) -> bool {
    let is_number = (8..=24).contains(&value.len()) && value.iter().all(u8::is_ascii_digit);
    is_number
        && !place.is_sample
        && !place.is_source
        && looks::entropy(value) > 2.0
        && !is_placeholder(value)
        && !is_error_code(value)
}

/// A flag or a code as C writes it, such as `0x0020L`.
fn is_hex_number(value: &[u8]) -> bool {
    let digits = value
        .strip_prefix(b"0x")
        .map(|rest| &rest[..rest.len() - trailing(rest, |it| b"uUlL".contains(&it))]);
    digits.is_some_and(|digits| digits.len() <= 8 && looks::is_hex(digits))
}

/// An HRESULT or NTSTATUS of Windows, in decimal.
fn is_error_code(digits: &[u8]) -> bool {
    let code = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u32>().ok());
    code.is_some_and(|code| matches!(code >> 24, 0x40 | 0x80 | 0xC0))
}

/// Google shows an app password as four groups of four letters.
fn is_app_password(value: &[u8]) -> bool {
    let is_group = |group: &[u8]| group.len() == 4 && group.iter().all(u8::is_ascii_lowercase);
    value.len() == 19
        && value.split(|&byte| byte == b' ').all(is_group)
        && !is_wordy(value)
        && !is_placeholder(value)
}

fn is_identifier(value: &[u8]) -> bool {
    let is_joined = value.iter().any(|byte| b"_-./:".contains(byte));
    let is_plain = value.iter().all(|&byte| is_name(byte) || b"/:".contains(&byte));
    is_plain
        && (is_joined && !is_generated(value)
            || is_wordy(value) && !value.ends_with(b"123") && value.len() > 20)
}

/// An Ethereum address, or under a vague name a number or the public half of a NATS key.
fn is_public_id(value: &[u8], kind: Kind) -> bool {
    match value {
        [b'0', b'x', digits @ ..] => digits.len() == 40 || kind == Kind::Key && digits.len() <= 16,
        [b'A' | b'O' | b'U' | b'N', b'A'..=b'D', ..] if value.len() == 56 => {
            kind == Kind::Key && !value.iter().any(u8::is_ascii_lowercase)
        }
        _ => false,
    }
}

/// For `user:password` in base64, whether the password counts. `None` for any other value.
fn judge_login(value: &[u8], place: &FilePlace) -> Option<bool> {
    let plain = base64(value)?;
    // Text in any character set has no control bytes, which a random token nearly always has.
    let is_text = plain.is_ascii() || str::from_utf8(&plain).is_ok() || value.ends_with(b"=");
    if !is_text || plain.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()) {
        return None;
    }
    let (user, password) = plain.trim_ascii_end().split_at(memchr::memchr(b':', &plain)?);
    // Some services take the key in the user's place.
    let (is_user_alone, password) = (password.len() <= 2, &password[1..]);
    (!plain.starts_with(b"{")).then(|| match place.file_rules.is_empty() {
        _ if is_user_alone => is_credential(user, Kind::Token, place),
        true if place.is_sample => is_password(password, place),
        true => !is_placeholder(password) && is_weak_credential(password, Kind::Password, false),
        false => is_weak_credential(password, Kind::Password, true),
    })
}
