//! A generated value passed by position to something that takes credentials or keys: `Client("...")`.

use std::ops::Range;

use super::name::{self, Kind};
use super::{strings, value};
use crate::secrets::bytes::{after, contains, ends_with, is_name, is_one_of, leading, line_end};
use crate::secrets::looks::words;
use crate::secrets::place::FilePlace;

/// How the names of functions end that take an account's credentials.
const CLIENTS: &[&str] = &[
    "client(",
    "credential(",
    "credentials(",
    "login(",
    "auth(",
    "authenticate(",
    "authenticator(",
    "authhandler(",
    "algoliasearch(",
    "api(",
    "ftp(",
    "client::new(",
    "client.new(",
    "client.new ",
    "redis(",
    "sequelize(",
    "cookieparser(",
    "cookiestore(",
    "wifi.begin(",
    "connect(",
    "connection(",
];
/// What the names of functions hold that encrypt or sign with a key.
const CIPHERS: &[&str] = &[
    "cipher",
    "hmac",
    "aes.",
    "aes(",
    "aes_",
    "aes128",
    "aes256",
    "aesgcm",
    "chacha20",
    "blowfish",
    "des3.",
    "fernet(",
    "keyspec(",
    "securitykey(",
    "secretbox",
    "encrypt(",
    "decrypt(",
    "encryptor",
    "encrypter",
    "messageverifier.",
    "jwt.encode ",
    "jwt.decode ",
    "sign(",
    "signer(",
    "signwith(",
    "signedstring(",
    "jwt.encode(",
    "jwt.decode(",
    "jwt::encode(",
    "jwt::decode(",
    "safeserializer(",
    "timedserializer(",
    "otp(",
    "otp.new(",
];
const LOOKUPS: &[&str] = &[
    "get", "find", "has", "is", "delete", "remove", "update", "load", "assign", "compare", "equal", "equals",
    "list", "suites",
];
const LONGEST_ARGUMENTS: usize = 400;
/// How many lines after a call's own are read.
pub const MORE_LINES: usize = 3;

pub fn keywords() -> impl Iterator<Item = &'static str> {
    CLIENTS.iter().chain(CIPHERS).copied()
}

/// The credential among the arguments of the call whose name starts with `name`.
pub fn argument(text: &[u8], name: &Range<usize>, place: &FilePlace) -> Option<Range<usize>> {
    let open = name.end + leading(after(text, name.end, 40), |byte| is_name(byte) || byte == b':');
    let call = text.get(name.start..=open)?;
    // Ruby needs no parentheses.
    let is_call =
        ["(", ".new ", ".encode ", ".decode "].iter().any(|ending| call.ends_with(ending.as_bytes()));
    is_call.then_some(())?;
    let mut arguments =
        arguments(text, open).filter(|it| is_key(&text[it.span.clone()], it.position, place)).peekable();
    arguments.peek()?;
    let method = call.rsplit(|byte| b".:".contains(byte)).next()?;
    let is_other =
        |word: &[u8]| is_one_of(word, LOOKUPS) || name::is_harmless(word) && !contains(call, "hmac");
    if words(method).any(is_other) {
        return None;
    }
    if CLIENTS.iter().any(|ending| ends_with(call, ending)) {
        // An id comes before its secret.
        return arguments.last().map(|it| it.span);
    }
    // A key comes before its IV, and after the data that a function works on at once.
    let takes_data = ["crypt(", "sign(", "code(", "code "].iter().any(|ending| ends_with(call, ending))
        || words(method).any(|word| is_one_of(word, &["encrypt", "decrypt"]));
    let key = arguments.find(|it| it.position > 0 || !takes_data)?;
    CIPHERS.iter().any(|word| contains(call, word)).then_some(key.span)
}

struct Argument {
    span: Range<usize>,
    position: usize,
}

/// The strings that are arguments by position, alone or inside a conversion such as `Buffer.from("...")`.
fn arguments(text: &[u8], open: usize) -> impl Iterator<Item = Argument> {
    let (mut depth, mut position) = (0, 0);
    let list = continued_lines(after(text, open, LONGEST_ARGUMENTS));
    let literals = strings::within(&list[1..], open + 1).map_while(move |literal| {
        let code = &text[literal.gap];
        for &byte in code {
            depth += strings::depth(&[byte]);
            position += usize::from(byte == b',' && depth == 0);
            (depth >= 0 && byte != b';').then_some(())?;
        }
        let is_positional = matches!(
            code.trim_ascii_end(),
            [] | [b'b'] | [.., b'(' | b','] | [.., b'(' | b' ' | b'\t' | b',', b'b']
        );
        Some(is_positional.then_some(Argument { span: literal.span, position }))
    });
    literals.flatten()
}

/// The first line of `text`, and those that its list of arguments goes on in.
fn continued_lines(text: &[u8]) -> &[u8] {
    let mut end = line_end(text, 0);
    for _ in 0..MORE_LINES {
        if end == text.len() || !is_continued(&text[..end]) {
            break;
        }
        end = line_end(text, end + 1);
    }
    &text[..end]
}

/// Whether a list of arguments may go on after `line`.
pub fn is_continued(line: &[u8]) -> bool {
    matches!(line.trim_ascii_end(), [.., b'(' | b','])
}

/// After a host or a user, a generated password is enough, though it is shorter than a token.
fn is_key(value: &[u8], position: usize, place: &FilePlace) -> bool {
    let is_password = || {
        value.len() >= 12
            && value::is_mixed(value)
            && value::is_generated(value)
            && value::is_password(value, place)
    };
    value::is_credential(value, Kind::Key, place) || position > 0 && is_password()
}
