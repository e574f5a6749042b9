//! Tells a literal from what only leads to a secret or comes from one: a reference, a hash, a public key.

use crate::secrets::bytes::{contains, ends_with, is_name, is_one_of, leading, starts_with};
use crate::secrets::decode::base64;
use crate::secrets::looks::{self, is_pattern, is_placeholder, is_random, is_template, is_wordy};
use crate::secrets::place::extension;

/// Starts of ciphertext, hashes, public keys and pointers into a vault.
const NOT_SECRET: &[&str] = &[
    "ENC[",
    "ENC(",
    "{cipher}",
    "encrypted:",
    "vault:",
    "!vault",
    "$ANSIBLE_VAULT",
    "AQICAH",
    "U2FsdGVkX1",
    "$2a$",
    "$2b$",
    "$2y$",
    "$2x$",
    "$S$",
    "$1$",
    "$5$",
    "$6$",
    "$y$",
    "$P$",
    "$apr1$",
    "$argon2",
    "$pbkdf2",
    "$scrypt",
    "pbkdf2",
    "scrypt:",
    "{SHA",
    "{SSHA",
    "{bcrypt}",
    "SCRAM-SHA",
    "sha1:",
    "sha1$",
    "sha1-",
    "sha256",
    "sha384",
    "sha512",
    "md5:",
    "h1:",
    "ssh-",
    "ecdsa-",
    "AAAAB3Nza",
    "AAAAC3Nza",
    "AAAAE2Vj",
    "MIIBIjAN",
    "MIICIjAN",
    "MIGfMA0",
    "MFkwEwYH",
    "MCowBQYD",
    "MHYwEAYH",
    "MIIBCgKC",
    "MIGJAoGB",
    "-----",
    "age1",
    "arn:",
    "urn:",
    "env:",
    "file:",
    "ref+",
    "ssm:",
    "secretref:",
    "projects/",
    "classpath:",
    "data:",
    "process.env",
    "os.environ",
    "var.",
    "local.",
    "secrets.",
    "@Microsoft.KeyVault",
    "@string/",
    "unix:",
    "npm:",
    "workspace:",
    "eyJhbGciOi",
    "eyJ0eXAiOi",
];
const FILE_TYPES: &[&str] = &[
    "pem", "key", "crt", "pub", "json", "yml", "yaml", "txt", "env", "p12", "p8", "pfx", "jks", "gpg", "asc",
    "conf", "js", "ts", "py", "rb", "go", "rs", "sh", "php", "java", "html", "xml", "md", "png", "jpg",
    "svg", "com", "org", "net", "io",
];

/// Printable, in one piece, and not something that only leads to a secret.
pub fn is_literal(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_graphic) && !is_indirect(value) && !hides_public_data(value)
}

/// A template, a pattern, a reference, a translated label or markup.
pub fn is_indirect(value: &[u8]) -> bool {
    is_template(value) || is_reference(value) || is_pattern(value) || is_label(value) || is_markup(value)
}

/// HTML, or a change of font in a manual page.
fn is_markup(value: &[u8]) -> bool {
    value.windows(3).any(|three| matches!(three, [b'\\', b'f', b'B' | b'I' | b'R' | b'P']))
        || contains(value, "&quot;")
        || contains(value, "</") && !looks::is_clearly_random(value)
}

/// Words with letters outside ASCII, which `.properties` and JSON files write as escapes.
/// One such letter beside a digit may as well be in a password.
fn is_label(value: &[u8]) -> bool {
    let (mut pieces, mut foreign) = (value.split(|&byte| byte == b'\\'), 0);
    let mut has_digit = pieces.next().is_some_and(|first| first.iter().any(u8::is_ascii_digit));
    for piece in pieces {
        let digits = match piece {
            [b'u', b'0', b'0', b'2'..=b'7', ..] => 0,
            [b'u', rest @ ..] => leading(rest, |byte| byte.is_ascii_hexdigit()).min(4),
            [b'U', rest @ ..] => leading(rest, |byte| byte.is_ascii_hexdigit()),
            _ => 0,
        };
        foreign += usize::from(digits >= 4);
        has_digit |= piece.iter().skip(1 + digits).any(u8::is_ascii_digit);
    }
    foreign > usize::from(has_digit)
}

fn is_reference(value: &[u8]) -> bool {
    let is_folder =
        |part: &&[u8]| part.len() >= 3 && part.iter().all(u8::is_ascii_alphabetic) && is_wordy(part);
    let folders = || value.split(|&byte| byte == b'/').filter(is_folder).count();
    let is_path = match value {
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\', ..] => true,
        [b'/', ..] => !is_random(value) || folders() >= 2,
        _ => value.contains(&b'/') && (is_wordy(value) || folders() >= 3),
    };
    let is_sealed = value.len() > 300 && value.starts_with(b"Ag");
    is_path
        || is_sealed
        || is_location(value)
        || ends_with(value, "4_request")
        || contains(value, "://")
        || is_one_of(extension(value), FILE_TYPES)
        || ends_with(value, "()")
        || NOT_SECRET.iter().any(|start| starts_with(value.strip_prefix(b"\"").unwrap_or(value), start))
}

/// A host with its port, or a mail address.
fn is_location(value: &[u8]) -> bool {
    let is_host = |host: &[u8]| host.iter().all(|&byte| is_name(byte) && !byte.is_ascii_uppercase());
    let Some(at) = value.iter().rposition(|byte| b":@".contains(byte)) else { return false };
    let (head, tail, ending) = (&value[..at], &value[at + 1..], extension(&value[at + 1..]));
    match value[at] {
        b':' => is_host(head) && (2..=5).contains(&tail.len()) && tail.iter().all(u8::is_ascii_digit),
        _ => is_host(tail) && ending.len() >= 2 && ending.iter().all(u8::is_ascii_lowercase),
    }
}

/// Base64 of a certificate, a public key or a placeholder.
fn hides_public_data(value: &[u8]) -> bool {
    let plain = base64(&value[..value.len().min(128)]).unwrap_or_default();
    let plain = plain.trim_ascii_end();
    let is_text = plain.len() >= 4 && plain.iter().all(|byte| (b' '..=b'~').contains(byte));
    plain.starts_with(b"-----BEGIN")
        || is_text && (is_placeholder(plain) || is_template(plain) || plain.starts_with(b"ssh-"))
}
