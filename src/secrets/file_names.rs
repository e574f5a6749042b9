//! Files that are a leak by their name, unless their content shows them harmless.

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::builtin::{ENV_FILE, KEY_FILE, KEY_STORE};
use super::bytes::{contains, is_one_of, is_quote, starts_with};
use super::looks;
use super::place::{self, extension, file_name};

const SSH_KEYS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk"];
const STORES: &[&str] =
    &["keystore", "jks", "jceks", "bks", "kdbx", "kdb", "p12", "pfx", "keychain", "keytab"];
const PUBLIC_IN_KEY_FOLDERS: &[&str] = &[
    "config",
    "known_hosts",
    "authorized_keys",
    "allowed_signers",
    "pub",
    "conf",
    "kbx",
    "pubring",
    "trustdb",
    "rc",
    "sshcontrol",
    "gitignore",
    "gitkeep",
    "keep",
    "md",
    "sh",
    "readme",
];

/// Which `.env` files block by their name. In the others, the values decide.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EnvFiles {
    #[default]
    Local,
    All,
}

impl EnvFiles {
    pub(super) fn blocks(self, path: &[u8]) -> bool {
        self == Self::All || is_one_of(extension(path), &["local"])
    }
}

/// `.env` or `.env.*`, unless it is a template, a script or encrypted as a whole.
pub fn is_env(path: &[u8]) -> bool {
    const OTHERS: &[&str] = &["js", "ts", "mjs", "md", "vault", "enc", "gpg", "age", "j2", "jinja", "erb"];
    is_env_name(file_name(path)) && !place::is_template(path) && !is_one_of(extension(path), OTHERS)
}

fn is_env_name(name: &[u8]) -> bool {
    is_one_of(name, &[".env"]) || starts_with(name, ".env.")
}

/// The rule that the name alone puts a file under.
pub fn suspect(path: &[u8]) -> Option<usize> {
    let (name, extension) = (file_name(path), extension(path));
    let in_key_folder =
        path.split(|&byte| byte == b'/').rev().skip(1).any(|folder| is_one_of(folder, &[".ssh", ".gnupg"]));
    let is_public = || name.split(|&byte| byte == b'.').any(|part| is_one_of(part, PUBLIC_IN_KEY_FOLDERS));
    if is_env_name(name) {
        is_env(path).then_some(ENV_FILE)
    } else if is_one_of(extension, STORES) {
        Some(KEY_STORE)
    } else {
        let is_key = is_one_of(name, SSH_KEYS) || is_one_of(extension, &["pem", "key", "crt", "ppk", "p8"]);
        (is_key || in_key_folder && !is_public()).then_some(KEY_FILE)
    }
}

pub fn is_harmless(rule: usize, path: &[u8], content: &[u8]) -> bool {
    let content = content.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(content).trim_ascii();
    // The real content of these lives elsewhere, or is encrypted.
    let stand_ins =
        [&b"version https://git-lfs"[..], b"\0GITCRYPT", b"$ANSIBLE_VAULT", b"age-encryption.org/", b"../"];
    if content.is_empty() || stand_ins.iter().any(|start| content.starts_with(start)) {
        return true;
    }
    match rule {
        ENV_FILE => content.contains_str("sops_mac=") || content.lines().all(sets_nothing),
        KEY_STORE => {
            contains(file_name(path), "trust")
                || is_one_of(file_name(path), &["debug.keystore", "cacerts.jks"])
        }
        _ => {
            is_public(content)
                || is_stand_in(content)
                || content.starts_with(b"PK\x03\x04")
                || is_ssh_config(content)
        }
    }
}

fn sets_nothing(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let value = line.split_once_str("=").map_or(line, |(_, value)| value);
    let value = value.split_once_str(" #").map_or(value, |(value, _)| value).trim_ascii();
    let value = value.trim_with(|letter| u8::try_from(letter).is_ok_and(is_quote));
    let is_sealed = [&b"encrypted:"[..], b"op://", b"ENC["].iter().any(|start| value.starts_with(start));
    line.starts_with(b"#") || line.starts_with(b"DOTENV_PUBLIC_KEY") || is_sealed || is_stand_in(value)
}

fn is_stand_in(value: &[u8]) -> bool {
    value.len() < 200 && (looks::is_template(value) || looks::is_prompt(value))
}

/// Certificates, requests, parameters and public keys, in armour or as DER.
fn is_public(content: &[u8]) -> bool {
    let is_armoured = content.contains_str("---BEGIN ") || content.contains_str("--- BEGIN ");
    let is_secret = ["PRIVATE KEY", "Static key"].iter().any(|label| content.contains_str(label));
    let is_ssh = ["ssh-", "ecdsa-", "sk-ssh-", "sk-ecdsa-", "untrusted comment: minisign public"]
        .iter()
        .any(|start| starts_with(content, start));
    // A private key's DER sequence starts with a version number; a public one's with another sequence.
    let is_der = matches!(
        content,
        [0x30, 0x82, _, _, 0x30, 0x82 | 0x81 | 0x0D, ..]
            | [0x30, 0x59 | 0x2A, 0x30, ..]
            | [0x30, 0x81, _, 0x30, 0x0D, ..]
    );
    let is_pgp_public = matches!(content, [0x98 | 0x99, _, 4, ..] | [0x99, _, _, 4, ..]);
    is_armoured && !is_secret || is_ssh || is_der || is_pgp_public
}

fn is_ssh_config(content: &[u8]) -> bool {
    content.lines().any(|line| line.starts_with(b"Host "))
}
