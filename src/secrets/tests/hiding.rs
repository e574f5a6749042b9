//! One token in every kind of hiding place, the limits, and redaction.

use std::io::{Cursor, Write};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{fill, ids, scan, token, utf16, wrap};
use crate::secrets::{Scanner, redact};
use crate::text::sha256;

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(name: &str, content: &[u8]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    writer.write_all(content).unwrap();
    writer.finish().unwrap().into_inner()
}

pub fn tar(name: &str, content: &[u8]) -> Vec<u8> {
    let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(content.len() as u64);
    builder.append_data(&mut header, name, content).unwrap();
    builder.into_inner().unwrap()
}

fn each_byte(text: &str, write: fn(u8) -> String) -> String {
    text.bytes().map(write).collect()
}

/// The token, encoded as one or more lines of text.
pub fn encoded_forms() -> Vec<String> {
    let (token, padded) =
        (token(), format!("region = eu-west\nname = shop\nauth = {}\nport = 80\n", token()));
    vec![
        STANDARD.encode(&token),
        STANDARD.encode(STANDARD.encode(&token)),
        STANDARD.encode(format!("ann:{token}")),
        STANDARD.encode(utf16(&token, u16::to_le_bytes)),
        STANDARD.encode(gzip(token.as_bytes())),
        format!("https://acme.io/a/bc/{}", URL_SAFE_NO_PAD.encode(format!("??>{token}"))),
        wrap(&STANDARD.encode(&token), 20, "\n"),
        wrap(&STANDARD.encode(&token), 32, "\r\n    "),
        wrap(&STANDARD.encode(&padded), 64, "\\n"),
        hex::encode(&token),
        format!("0x{}", hex::encode_upper(&token)),
        wrap(&hex::encode(&token), 60, "\n"),
        each_byte(&token, |byte| format!("%{byte:02X}")),
        each_byte(&token, |byte| format!("%25{byte:02x}")),
        format!("next=%2Fa%3Ft%3D{token}%26b"),
        each_byte(&token, |byte| format!("\\u{byte:04x}")),
        each_byte(&token, |byte| format!("\\\\u{byte:04x}")),
        each_byte(&token, |byte| format!("\\x{byte:02x}")),
        each_byte(&token, |byte| format!("&#{byte};")),
        token.replace('_', "\\u005f"),
        format!("first\\n{token}\\nlast"),
    ]
}

#[track_caller]
fn assert_found(content: impl AsRef<[u8]>, line: usize) {
    let found = scan("data", &content);
    let shown = String::from_utf8_lossy(&content.as_ref()[..content.as_ref().len().min(300)]).into_owned();
    assert_eq!(ids(&found), ["github-token"], "{shown}");
    assert_eq!((found[0].line, &found[0].digest), (Some(line), &sha256(token())), "{shown}");
}

#[test]
fn encodings_give_the_same_value_at_the_right_line() {
    for form in encoded_forms() {
        assert_found(format!("one\ntwo\nblob: \"{form}\"\nfour\n"), 3);
    }
}

#[test]
fn character_sets_and_binary_data() {
    let text = format!("上海\r\n上\r\n说明{}\r\n", token());
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_found(utf16(&text, unit), 3);
        assert_found(utf16(&format!("\u{feff}{text}"), unit), 3);
    }
    assert_found(encoding_rs::GBK.encode(&text).0, 3);
    assert_found([b"plain\n", &utf16(&token(), u16::to_le_bytes)[..], &[0; 9]].concat(), 2);
    assert_found([&utf16("\u{feff}wide start\n", u16::to_le_bytes), token().as_bytes()].concat(), 2);
    assert_found(token().chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect::<Vec<_>>(), 1);
    assert_found([b"\x7fELF\0\0\0\xff\n\x01", token().as_bytes(), b"\0\xfe"].concat(), 2);
    let after_trail_byte = [b"\x81\x61", fill("AKIA{base32:16}").as_bytes()].concat();
    assert_eq!(ids(&scan("data", after_trail_byte)), ["aws-access-key"]);
}

#[test]
fn any_offset_in_a_long_line() {
    for length in (0..40).chain([4095, 65_530, 2 << 20]) {
        assert_found("a".repeat(length) + &token(), 1);
    }
}

#[test]
fn nested_archives_name_the_member() {
    let inner = zip("conf/app.ini", format!("a\nb={}\n", token()).as_bytes());
    let outer = gzip(&tar("lib/app.jar", &inner));
    assert_found(&outer, 2);
    assert_eq!(scan("data", &outer)[0].member.as_deref(), Some("lib/app.jar!conf/app.ini"));
    assert_eq!(ids(&scan("data", zip("app/.env.local", b"PORT=1"))), ["env-file"]);
    assert_eq!(scan("data", zip(&token(), b""))[0].member.as_deref(), Some("[redacted]"));
}

#[test]
fn past_a_limit_is_a_refusal() {
    let refusal = |content: &[u8]| Scanner::default().scan(b"data", content).refusal.unwrap_or_default();
    assert!(refusal(&(0..11).fold(token().into_bytes(), |inner, _| gzip(&inner))).contains("nests"));
    assert!(refusal((0..11).fold(token(), |inner, _| STANDARD.encode(inner)).as_bytes()).contains("nests"));
    let archive = zip("a", token().as_bytes());
    assert!(refusal(&archive[..archive.len() - 30]).contains("damaged"));
    let directory = memchr::memmem::find(&archive, b"PK\x01\x02").unwrap();
    let edited = |offset: usize, bytes: &[u8]| {
        let mut archive = archive.clone();
        archive[directory + offset..][..bytes.len()].copy_from_slice(bytes);
        archive
    };
    assert!(refusal(&edited(8, &[1])).contains("encrypted"));
    assert!(refusal(&edited(24, &(600_u32 << 20).to_le_bytes())).contains("512 MiB"));
}

#[test]
fn lock_file_hashes_pass_and_a_token_in_its_url_does_not() {
    let entry = fill("\"node_modules/js-tokens\": {\n\"integrity\": \"sha512-{b64:86}==\",\n");
    assert_eq!(scan("package-lock.json", &entry), []);
    let with_token = format!("{entry}\"resolved\": \"https://ci:{}@git.acme.io/a.git\"", token());
    assert_eq!(ids(&scan("package-lock.json", with_token)), ["github-token"]);
}

#[test]
fn an_inline_allow_covers_its_own_line() {
    let found = scan("a", format!("{0} # xp-hooks:allow\n{0}\n{0} gitleaks:allow", token()));
    assert_eq!(found.iter().map(|found| found.inline_allowed).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn names_and_messages() {
    let scanner = Scanner::default();
    assert_eq!(ids(&scanner.scan_name(format!("a/{}.txt", token()).as_bytes()).matches), ["github-token"]);
    assert_eq!(scanner.scan_message(format!("Fix\n\n# {}", token()).as_bytes()).matches[0].line, Some(3));
}

#[test]
fn redaction_leaves_nothing_to_find() {
    let two = format!("é {} and password={} é", token(), fill("{pass}"));
    assert_eq!(redact(&two), "é [redacted] and password=[redacted] é");
    for form in encoded_forms() {
        let shown = redact(&format!("see \"{form}\" there")).into_owned();
        assert!(shown.contains("[redacted]") && shown.len() < 60 && shown.ends_with("there"), "{shown}");
    }
    let harmless = fill("secret/github-token src/token.rs:3 xp-hooks allow {hex:32} in {hex:40}");
    assert_eq!(redact(&harmless), harmless);
}
