//! A fingerprint names one value and does not give it away. Waivers that version 0.1 stored keep working.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::*;

const WAIVERS: &str = ".xp-hooks/waivers/stored.txt";
/// What `allow` of version 0.1 wrote for each of `waived_files`, with the file's name as the reason.
const STORED: &str = include_str!("waivers-0.1.txt");
/// Ways to write a key's line, which is `@`.
pub const QUOTINGS: [&str; 8] = [
    "@\n",
    "RUN echo \"@\" >> id\n",
    "key += \"@\"\r\n",
    "@<br>",
    "E       @\n",
    "2031-03-01T10:00:00Z deploy/scripts/provision/and/configure/remote/hosts.sh: @ (step 4)\n\n",
    "- lineinfile:\n    path: id\n    line: '@'\n    create: true\n",
    "<tr><td class=\"code line of the uploaded file\" data-language=\"plain text\" data-wrap=\"never\">@</td></tr>\n",
];

/// Bytes that depend on `label` alone, whatever becomes of the tests' random generator.
fn bytes(label: &str, length: usize) -> Vec<u8> {
    (0..).flat_map(|block| Sha256::digest(format!("{label} {block}"))).take(length).collect()
}

fn lines(body: &[u8], width: usize) -> Vec<String> {
    STANDARD.encode(body).as_bytes().chunks(width).map(|line| String::from_utf8_lossy(line).into()).collect()
}

fn armoured(kind: &str, body: Vec<String>) -> Vec<String> {
    let armour = |edge: &str| vec![format!("-----{edge} {kind} PRIVATE KEY-----")];
    [armour("BEGIN"), body, armour("END")].concat()
}

/// All such keys have the same first line.
fn ed25519(label: &str) -> Vec<String> {
    let header =
        b"openssh-key-v1\0\0\0\0\x04none\0\0\0\x04none\0\0\0\0\0\0\0\x01\0\0\0\x33\0\0\0\x0bssh-ed25519";
    armoured("OPENSSH", lines(&[header, bytes(label, 167).as_slice()].concat(), 70))
}

pub fn rsa(label: &str) -> Vec<String> {
    armoured("RSA", lines(&[b"\x30\x82\x04\xa3", bytes(label, 1187).as_slice()].concat(), 64))
}

pub fn quoted(lines: &[String], quoting: &str) -> String {
    lines.iter().map(|line| quoting.replace('@', line)).collect()
}

fn password() -> String {
    format!("Marmalade!{}", hex::encode(bytes("password", 1)))
}

fn waived_files() -> [(&'static str, String); 5] {
    [
        ("token.py", line_with(&format!("ghp_{}", hex::encode(bytes("token", 18))))),
        ("password.yml", format!("password: {}\n", password())),
        ("plain-key.txt", quoted(&ed25519("plain"), QUOTINGS[0])),
        ("rsa.docker", quoted(&rsa("rsa"), QUOTINGS[1])),
        ("shared.docker", quoted(&ed25519("shared"), QUOTINGS[1])),
    ]
}

fn with_stored_waivers(count: usize) -> Repo {
    let (files, stored) = (waived_files(), STORED.split_inclusive('\n').take(count).collect::<String>());
    let files = files[..count].iter().map(|(path, text)| (*path, text.as_str()));
    gated(&files.chain([(WAIVERS, stored.as_str())]).collect::<Vec<_>>())
}

fn fingerprints(repo: &Repo) -> Vec<String> {
    repo.sh("git add -A").ok();
    findings(repo, "check").iter().map(|found| found["fingerprint"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_key_has_one_fingerprint_however_it_is_quoted_and_no_other_key_has_it() {
    let repo = gated(&[]);
    for (key, lines) in [ed25519("one"), ed25519("two"), rsa("three")].iter().enumerate() {
        for (index, quoting) in QUOTINGS.iter().enumerate() {
            repo.write(&format!("{key}-{index}.txt"), quoted(lines, quoting));
        }
    }
    let mut found = fingerprints(&repo);
    assert_eq!(found.len(), 3 * QUOTINGS.len());
    found.dedup();
    assert_eq!(found.len(), 3, "{found:#?}");
}

#[test]
fn keys_with_no_armour_or_with_lines_far_apart_do_not_share_a_fingerprint() {
    let (repo, far_apart) = (gated(&[]), format!("@\n{}", "# and so on\n".repeat(20)));
    for label in ["one", "two"] {
        repo.write(&format!("bare-{label}.txt"), quoted(&ed25519(label)[1..6], QUOTINGS[1]));
        repo.write(&format!("far-{label}.txt"), quoted(&ed25519(label), &far_apart));
    }
    assert_eq!(fingerprints(&repo).into_iter().collect::<HashSet<_>>().len(), 4);
}

#[test]
fn a_key_that_replaces_a_published_one_is_new() {
    for part in [0..7, 1..6] {
        let text = |label: &str| quoted(&ed25519(label)[part.clone()], QUOTINGS[5]);
        gated(&[("setup.txt", &text("old"))]).write("setup.txt", text("new")).commit().blocked("private-key");
    }
}

#[test]
fn stored_waivers_still_count() {
    let repo = with_stored_waivers(4);
    let report = repo.sh("xp-hooks scan --format json").ok().never_says("unused").json();
    let waived = report["waived"].as_array().unwrap();
    assert!(waived.len() == 4 && waived.iter().all(|found| found["path"] == found["fix"]), "{waived:#?}");
    for (path, text) in &waived_files()[..4] {
        repo.write(&format!("copy-{path}"), text);
    }
    repo.commit().ok();
    repo.push().ok();
}

#[test]
fn a_stored_waiver_for_a_shared_fingerprint_is_reported_and_covers_no_new_key() {
    let repo = with_stored_waivers(5);
    repo.sh("xp-hooks scan").blocked("secret/shared-waiver").never_says("unused");
    repo.write("new.docker", quoted(&ed25519("new"), QUOTINGS[1]));
    repo.commit().blocked("secret/private-key").says("secret/shared-waiver");
}

#[test]
fn a_stored_waiver_for_a_curves_parameters_covers_no_key() {
    let start = [b"\x30\x82\x01\x79\x02\x01\x00\x30\x82\x01\x03", bytes("curve", 259).as_slice()].concat();
    let body = lines(&[start, bytes("key", 111)].concat(), 64);
    let stored = hex::encode(&Sha256::digest(format!("{}br", body[0]))[..8]);
    let repo = gated(&[(WAIVERS, &format!("{stored} forever another key\n"))]);
    repo.write("key.html", quoted(&armoured("EC", body), "@<br>"));
    repo.commit().blocked("secret/private-key").says("secret/shared-waiver");
}

#[test]
fn a_passwords_fingerprint_is_no_fast_hash_and_is_the_same_in_every_clone() {
    let login = STANDARD.encode(format!("deployment-robot:{}", password()));
    let phrase = "correct-horse-battery-staple-marmalade-7";
    for (value, lead) in
        [(password().as_str(), "password:"), (&login, "Authorization: Basic"), (phrase, "passphrase:")]
    {
        let repo = Repo::published(&[("a.yml", &format!("{lead} {value}\n"))]);
        for format in ["human", "json", "sarif"] {
            let fast = hex::encode(&Sha256::digest(value)[..4]);
            repo.sh(&format!("xp-hooks scan --format {format}")).exits(1).never_says(&fast);
        }
        let found = only_finding(&repo, "scan");
        let clone = repo.fresh_clone();
        allow(&clone, &found, "");
        clone.sh("xp-hooks scan").ok().never_says("waiver");
    }
}

#[test]
fn a_stored_waiver_that_gives_a_password_away_is_reported_and_replaced() {
    let (repo, fast) = (with_stored_waivers(2), hex::encode(&Sha256::digest(password())[..8]));
    let report = repo.sh("xp-hooks scan --format json").ok().never_says(&fast).json();
    assert_eq!(report["findings"][0]["code"], "secret/guessable-waiver");
    repo.sh(report["findings"][0]["fix"].as_str().unwrap().split('`').nth(1).unwrap()).ok();
    repo.sh("cat .xp-hooks/waivers/*").ok().never_says(&fast).says("token.py");
    repo.sh("xp-hooks scan").ok().never_says("-waiver");
}
