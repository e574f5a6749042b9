//! What kind of credential a name announces.

use crate::secrets::bytes::{ends_with, is_one_of};
use crate::secrets::looks::words;
use crate::secrets::word_set::WordSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Chosen by a person.
    Password,
    /// A password that may be several words.
    Phrase,
    /// Chosen by a person or generated: a signing secret, for one.
    Secret,
    /// Generated: an API key or a token.
    Token,
    /// The credentials of an HTTP `Authorization` header.
    Header,
    /// Often something else, so the value must be long and clearly random.
    Maybe,
    /// A key of no stated kind, which may as well be an id or a digest.
    Key,
}

const PASSWORD_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passcode",
    "requirepass",
    "masterauth",
    "storepass",
    "keypass",
    "dbpass",
    "dbpwd",
    "userpass",
    "sshpass",
    "rootpw",
    "authtok",
    "bindpw",
];
const TOKEN_ENDINGS: &[&str] =
    &["apikey", "accesskey", "appkey", "authkey", "privatekey", "masterkey", "privkey"];
/// Before `key`, these make it a credential.
const KEY_KINDS: &[&str] = &[
    "api",
    "access",
    "private",
    "priv",
    "auth",
    "app",
    "application",
    "master",
    "license",
    "licence",
    "client",
    "account",
    "subscription",
    "shared",
    "preshared",
    "admin",
    "service",
    "consumer",
    "server",
    "write",
    "deploy",
    "integration",
    "routing",
    "role",
    "sdk",
    "developer",
    "functions",
    "validation",
    "decryption",
];
const SECRET_KEY_KINDS: &[&str] =
    &["secret", "encryption", "encrypt", "signing", "sign", "hmac", "aes", "jwt", "crypto"];
/// Anywhere in a name, these make it no credential.
static HARMLESS: WordSet = WordSet::new(&[
    "public",
    "pub",
    "publishable",
    "anon",
    "example",
    "sample",
    "dummy",
    "fake",
    "mock",
    "placeholder",
    "invalid",
    "wrong",
    "bad",
    "encrypted",
    "hashed",
    "hash",
    "digest",
    "checksum",
    "md",
    "etag",
    "fingerprint",
    "csrf",
    "xsrf",
    "authenticity",
    "idempotency",
    "continuation",
    "pagination",
    "storefront",
]);
/// Just before `key` or `token`, these do.
const OTHER_KEYS: &[&str] = &[
    "cache",
    "primary",
    "foreign",
    "sort",
    "partition",
    "row",
    "object",
    "site",
    "host",
    "gpg",
    "pgp",
    "apt",
    "page",
    "next",
    "sync",
    "cancel",
    "resume",
    "lock",
    "dedup",
    "unique",
    "lookup",
    "index",
    "map",
    "message",
    "translation",
    "project",
    "issue",
    "registry",
    "reg",
    "socket",
    "websocket",
    "file",
    "item",
    "node",
    "asset",
    "build",
    "commit",
    "content",
    "query",
    "state",
    "search",
    "verification",
    "verify",
    "instrumentation",
    "change",
    "tree",
    "cursor",
    "group",
    "shard",
    "correlation",
    "trace",
    "creation",
    "action",
    "recv",
    "receive",
    "dedupe",
    "record",
    "entity",
    "resource",
    "tenant",
    "job",
    "task",
    "has",
    "contains",
    "accept",
    "tracking",
];
/// At the end of a name, these say nothing new.
static SUFFIXES: WordSet = WordSet::new(&[
    "value",
    "val",
    "str",
    "string",
    "text",
    "plain",
    "raw",
    "hex",
    "b",
    "base",
    "v",
    "prod",
    "production",
    "live",
    "staging",
    "stage",
    "dev",
    "default",
    "old",
    "new",
    "bytes",
    "data",
    "list",
]);
/// At the end of a name, these make it a fact about a credential.
static FACTS: WordSet = WordSet::new(&[
    "id",
    "ids",
    "sid",
    "uuid",
    "guid",
    "name",
    "names",
    "file",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "type",
    "arn",
    "ref",
    "version",
    "sha",
    "md",
    "address",
    "addr",
    "contract",
    "mint",
    "prefix",
    "header",
    "label",
    "field",
    "chars",
    "alphabet",
    "charset",
    "pattern",
    "regex",
    "format",
    "algorithm",
    "method",
    "mode",
    "cert",
    "certificate",
    "signature",
    "sig",
    "nonce",
    "iv",
    "etag",
    "commit",
    "rev",
    "revision",
    "tag",
    "icon",
    "image",
    "class",
    "alias",
    "user",
    "username",
    "host",
    "domain",
    "tenant",
    "identifier",
    "thumbprint",
    "iteration",
    "hint",
    "selector",
    "provider",
    "server",
    "ctx",
]);

pub fn kind(name: &[u8]) -> Option<Kind> {
    if !name.is_ascii() {
        return Some(if name.ends_with("码".as_bytes()) || name.ends_with("令".as_bytes()) {
            Kind::Password
        } else {
            Kind::Token
        });
    }
    let mut words: Vec<&[u8]> = words(name).collect();
    while words.len() > 1 && words.last().is_some_and(|last| SUFFIXES.has(last)) {
        words.pop();
    }
    let (last, earlier) = words.split_last()?;
    let kind = match ending(last, earlier.last().copied()) {
        Some(kind) => kind,
        None if ends_with(last, "key") || ends_with(last, "token") || FACTS.has(last) => return None,
        None => {
            let before = |index: usize| index.checked_sub(1).map(|index| earlier[index]);
            let kinds = (0..earlier.len())
                .filter(|&index| !is_one_of(earlier[index], &["api"]))
                .filter_map(|index| Some((ending(earlier[index], before(index))?, index)));
            // `token_for_ann` may hold a token; `key_for_ann` is as vague as `key`.
            let (is_telling, index) = kinds
                .map(|(kind, index)| (matches!(kind, Kind::Password | Kind::Secret | Kind::Token), index))
                .max()?;
            if is_telling { Kind::Maybe } else { (earlier.len() - index <= 2).then_some(Kind::Key)? }
        }
    };
    // Only the last words count, and a framework's `PUBLIC_` prefix does not make a secret harmless.
    let own = &words[words.len().saturating_sub(3)..];
    let excuses = |word: &&[u8]| is_harmless(word) && (kind != Kind::Secret || !is_one_of(word, &["public"]));
    // A variable such as `POSTMARK_KEY` names a service.
    let is_service_key = name.ends_with(b"_KEY") && !name.iter().any(u8::is_ascii_lowercase);
    let kind = if kind == Kind::Key && is_service_key { Kind::Maybe } else { kind };
    let is_idempotency = matches!(own, [client, request, _] if is_one_of(client, &["client"]) && is_one_of(request, &["request"]));
    let is_about =
        kind == Kind::Password && own.iter().any(|word| is_one_of(word, &["sha", "label", "prompt", "hint"]));
    (!own.iter().any(excuses) && !is_about && !is_idempotency).then_some(kind)
}

/// A name for several credentials.
pub fn is_plural(name: &[u8]) -> bool {
    ["keys", "tokens", "secrets", "passwords", "credentials", "creds", "list"]
        .iter()
        .any(|ending| ends_with(name, ending))
}

/// An id, a user, a host or some other fact that is kept beside a credential.
pub fn is_fact(name: &[u8]) -> bool {
    words(name).last().is_some_and(|last| FACTS.has(last)) || words(name).any(is_harmless)
}

pub fn is_session(name: &[u8]) -> bool {
    ends_with(name, "sessionid") || ends_with(name, "sessid")
}

pub fn is_harmless(word: &[u8]) -> bool {
    HARMLESS.has(word)
}

fn ending(word: &[u8], before: Option<&[u8]>) -> Option<Kind> {
    let follows = |list: &[&str]| before.is_some_and(|before| is_one_of(before, list));
    let ends = |list: &[&str]| list.iter().any(|ending| ends_with(word, ending));
    Some(match word {
        _ if ends(PASSWORD_ENDINGS) || is_one_of(word, &["pass", "pwd", "pw", "psk"]) => Kind::Password,
        _ if ends(&["passphrase", "mnemonic"]) => Kind::Phrase,
        _ if is_one_of(word, &["phrase"]) && follows(&["pass", "seed", "recovery", "secret"]) => Kind::Phrase,
        _ if ends(&["secret", "secretkey"]) => Kind::Secret,
        _ if ends(TOKEN_ENDINGS) => Kind::Token,
        // It proves who sent a webhook, while a verification key is public.
        _ if is_one_of(word, &["token"]) && follows(&["verification", "verify"]) => Kind::Maybe,
        _ if ends(&["token", "key"]) && follows(OTHER_KEYS) => return None,
        _ if is_one_of(word, &["token"]) && before.is_none() => Kind::Maybe,
        _ if ends(&["token"]) => Kind::Token,
        _ if is_one_of(word, &["key"]) && follows(SECRET_KEY_KINDS) => Kind::Secret,
        _ if is_one_of(word, &["key"]) && follows(KEY_KINDS) => Kind::Token,
        _ if is_one_of(word, &["authorization", "auth", "oauth", "bearer", "basic"]) => Kind::Header,
        _ if is_one_of(word, &["credential", "credentials", "creds", "secrets", "passwords", "sk"]) => {
            Kind::Maybe
        }
        _ if is_session(word) || is_one_of(word, &["login", "apikeys", "pat"]) => Kind::Maybe,
        _ if ends(&["keys", "tokens"]) && follows(OTHER_KEYS) => return None,
        _ if ends(&["tokens"]) || ends(&["keys"]) && (follows(KEY_KINDS) || follows(SECRET_KEY_KINDS)) => {
            Kind::Maybe
        }
        _ if ends(&["pubkey", "publickey", "sitekey", "hostkey", "cachekey", "gpgkey", "signingkey"]) => {
            return None;
        }
        _ if ends(&["key", "keys"]) || is_one_of(word, &["salt", "api"]) && before.is_some() => Kind::Key,
        _ => return None,
    })
}
