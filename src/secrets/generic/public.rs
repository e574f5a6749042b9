//! Keys that their vendors call public: they are made to be shipped to browsers and apps.

use serde::Deserialize;

use crate::secrets::builtin::{RULES, Trigger};
use crate::secrets::bytes::{after, before, contains, ends_with, is_name, starts_with, trailing};
use crate::secrets::candidate::{Candidate, RuleRef};
use crate::secrets::decode::base64;
use crate::secrets::looks::is_hex;

/// How far the other settings of the same client may be.
const NEAR: usize = 400;

/// Stripe and Clerk, Mapbox, PostHog, Supabase, RevenueCat.
const STARTS: &[&str] = &["pk_live_", "pk_test_", "pk.ey", "phc_", "sb_publishable_", "appl_", "goog_"];
/// A name that holds a vendor and ends in that vendor's word for its public key. Separators do not count.
const NAMES: &[(&str, &[&str])] = &[
    ("algolia", &["searchkey", "searchapikey", "appid", "applicationid"]),
    ("docsearch", &["apikey", "appid"]),
    ("typesense", &["searchkey", "searchapikey"]),
    ("searchonly", &["key"]),
    ("captcha", &["sitekey", "publickey"]),
    ("turnstile", &["sitekey"]),
    ("vapid", &["publickey"]),
    ("mixpanel", &["mixpaneltoken", "projecttoken"]),
    ("shopify", &["storefrontaccesstoken"]),
];

pub fn is_public(text: &[u8], candidate: &Candidate) -> bool {
    let RuleRef::Builtin(rule) = candidate.rule else { return false };
    let (value, start) = (&candidate.value[..], candidate.span.start);
    let lead = before(text, start, 200);
    let name = name_before(lead);
    let near = after(text, start.saturating_sub(NEAR), 2 * NEAR + value.len());
    let is_near = |words: &[&str]| words.iter().any(|word| contains(near, word));
    match RULES[rule].id {
        "jwt" => is_anonymous(&candidate.whole),
        _ if value.starts_with(b"AIza") => {
            let is_web = name == b"apikey" && is_near(&["authDomain", "messagingSenderId"]);
            let is_app =
                name == b"currentkey" || contains(near, "<key>API_KEY</key>") && is_near(&["GCM_SENDER_ID"]);
            is_web || is_app || name.ends_with(b"firebaseapikey")
        }
        _ if !RULES[rule].broad && !matches!(RULES[rule].trigger, Trigger::Vendor(_)) => false,
        _ => {
            let is_search = value.len() == 32 && name == b"apikey" && is_near(&["indexName", "docsearch"]);
            is_search && !is_near(&["admin", "saveObject"])
                || is_public_shape(value)
                || is_in_shared_link(lead)
                || NAMES.iter().any(|(vendor, endings)| {
                    contains(&name, vendor) && endings.iter().any(|ending| ends_with(&name, ending))
                })
        }
    }
}

/// The last name in `lead`, in small letters and without separators.
fn name_before(lead: &[u8]) -> Vec<u8> {
    let lead = &lead[..lead.len() - trailing(lead, |byte| !is_name(byte))];
    let name = &lead[lead.len() - trailing(lead, is_name)..];
    name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect()
}

fn is_public_shape(value: &[u8]) -> bool {
    let is_datadog_client =
        value.strip_prefix(b"pub").is_some_and(|digits| digits.len() == 32 && is_hex(digits));
    let is_firebase_app =
        value.starts_with(b"1:") && [":web:", ":ios:", ":android:"].iter().any(|kind| contains(value, kind));
    let is_analytics_id = value.len() == 12 && value.starts_with(b"G-");
    is_datadog_client
        || is_analytics_id
        || is_firebase_app
        || ends_with(value, ".apps.googleusercontent.com")
        || STARTS.iter().any(|start| starts_with(value, start))
}

/// In the address of a status badge, a shared document or a meeting.
fn is_in_shared_link(lead: &[u8]) -> bool {
    let address = &lead[lead.len() - trailing(lead, |byte| byte.is_ascii_graphic())..];
    let holds = |parts: &[&str]| parts.iter().any(|part| contains(address, part));
    ends_with(address, "token=") && holds(&[".svg?", ".png?", "shields.io/"])
        || ends_with(address, "key=")
            && holds(&["docs.google.com/", "spreadsheets.google.com/", "qq.com/wpa/"])
        || ends_with(address, "pwd=") && holds(&["zoom.us/"])
}

/// Supabase's `anon` key, which grants what any visitor has.
fn is_anonymous(token: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Claims {
        role: String,
        iss: Option<String>,
    }
    let claims = token.split(|&byte| byte == b'.').nth(1).and_then(base64);
    claims.and_then(|json| serde_json::from_slice::<Claims>(&json).ok()).is_some_and(|claims| {
        claims.role == "anon" && claims.iss.is_none_or(|issuer| issuer.contains("supabase"))
    })
}
