//! What counts as a credential, where the policy, an archive or a token's own content decides.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::*;
use crate::support::random;

fn paths(found: &[Value]) -> Vec<&str> {
    found.iter().map(|finding| finding["path"].as_str().unwrap()).collect()
}

#[test]
fn the_values_of_an_env_file_decide_unless_it_is_local() {
    let repo = gated(&[]);
    for name in [".env", ".env.development", "web/.env.production", ".env.test"] {
        repo.write(name, "VITE_PORT=5173\n");
    }
    repo.commit().ok();

    let value = random(1, 24);
    repo.write(".env.development", format!("VITE_PORT=5173\r\nVITE_THING={value}\r\n"));
    repo.commit().blocked("secret/env-value").never_says(&value);
    repo.write(".env.development", "VITE_PORT=5174\n");
    repo.write(".env.local", "VITE_PORT=5175\n");
    repo.write("web/.env.test.local", "VITE_PORT=5176\n");
    repo.commit().blocked("secret/env-file");
    assert_eq!(paths(&findings(&repo, "check")), [".env.local", "web/.env.test.local"]);
}

#[test]
fn a_policy_can_block_every_env_file_by_name() {
    for policy in ["presets = [\"juanjuan\"]\n", "presets = [\"secrets\"]\n[secret]\nenv_files = \"all\"\n"] {
        let repo = Repo::gated(policy, &[]);
        repo.write(".env.development", "VITE_PORT=5173\n");
        repo.write(".env.example", "VITE_PORT=5173\n");
        assert_eq!(paths(&findings(&repo, "scan --dir .")), [".env.development"]);
    }
}

#[test]
fn judging_env_files_by_content_again_is_a_loosening() {
    let policy = |files: &str| format!("presets = [\"secrets\"]\n[secret]\nenv_files = \"{files}\"\n");
    let check = |from: &str, to: &str| {
        Repo::gated(&policy(from), &[]).write(".xp-hooks.toml", policy(to)).sh("git add -A && xp-hooks check")
    };
    check("all", "local").ok().says("secret.env_files goes from \"all\" to \"local\"");
    check("local", "all").ok().says("policy/edited").never_says("loosens");
}

#[test]
fn only_the_anonymous_key_of_supabase_passes() {
    let repo = gated(&[]);
    let token = |claims: &str| {
        let [header, claims] =
            [r#"{"alg":"HS256","typ":"JWT"}"#, claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it));
        format!("{header}.{claims}.{}", random(2, 43))
    };
    let anonymous = token(r#"{"iss":"supabase", "role": "anon"}"#);
    repo.write("client.js", format!("createClient(url, '{anonymous}')\n"));
    repo.write(".env", format!("SUPABASE_KEY={anonymous}\n"));
    repo.commit().ok();
    for claims in [
        r#"{"iss":"supabase","role":"service_role"}"#,
        r#"{"iss":"supabase","data":{"role":"anon"},"role":"service_role"}"#,
        r#"{"iss":"the shop","role":"anon"}"#,
    ] {
        repo.write(".env", format!("SUPABASE_ANON_KEY={}\n", token(claims)));
        repo.commit().blocked("secret/jwt");
    }
}

#[test]
fn a_library_may_hold_defaults_and_symbols_but_no_token() {
    let repo = gated(&[]);
    let maker = repo.sibling("maker");
    maker.write("shop/settings.py", format!("DB_{} = 'sunshine'\n", "PASSWORD"));
    maker.write(
        "shop/core.so",
        format!("\0_Z17Hi{}_setCallbackPvPFviPKcPK20HighsCallbackDataOutS_ES_\0", "ghs"),
    );
    let pack = |name: &str| maker.sh(&format!("python3 -m zipfile -c ../work/{name} shop")).ok();
    pack("shop-1.0-py3-none-any.whl");
    maker.sh("tar czf ../work/shop-1.0.tar.gz shop").ok();
    repo.commit().ok();

    pack("backup.zip");
    maker.write("shop/client.py", line_with(&crate::support::token()));
    pack("shop-1.1-py3-none-any.whl");
    repo.commit().blocked("secret/framework-credential");
    assert_eq!(paths(&findings(&repo, "check")), ["backup.zip", "shop-1.1-py3-none-any.whl"]);
}
