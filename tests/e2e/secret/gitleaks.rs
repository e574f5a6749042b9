//! A repository's gitleaks files keep working.

use super::*;
use crate::support::{random, token};

const CONFIG: &str = ".gitleaks.toml";
const IGNORE: &str = ".gitleaksignore";

#[test]
fn its_rules_and_allowlists_apply_through_an_extended_file() {
    let shared = "[extend]\nuseDefault = true\n[[rules]]\nid = 'shop-key'\nregex = 'shop~\\w{20}'\nkeywords = ['shop~']\n";
    let own =
        "\u{feff}[extend]\r\npath = './tools/shared.toml'\r\n[[allowlists]]\r\npaths = ['^vendor/']\r\n";
    let repo = gated(&[(CONFIG, own), ("tools/shared.toml", shared)]);
    repo.write("vendor/lib.py", line_with(&token())).commit().ok();
    repo.write("a.txt", format!("shop~{}\n{}", random(1, 20), line_with(&token())))
        .commit()
        .blocked("secret/shop-key");
    assert_eq!(findings(&repo, "check").len(), 2);
}

#[test]
fn a_disabled_id_lets_only_its_own_kind_through() {
    let repo = gated(&[(CONFIG, "[extend]\nuseDefault = true\ndisabledRules = ['github-oauth']\n")]);
    repo.write("oauth.py", line_with(&token().replacen("ghp", "gho", 1))).commit().ok();
    repo.write("personal.py", line_with(&token())).commit().blocked("secret/github-token");
}

#[test]
fn an_allowlisted_commit_is_excused_and_listed() {
    let repo = Repo::published(&[("old.py", &line_with(&token()))]);
    let config = format!("[extend]\nuseDefault = true\n[allowlist]\ncommits = ['{}']\n", repo.rev("HEAD"));
    repo.write(CONFIG, config).slip_in().push().ok();
    assert_eq!(repo.sh("xp-hooks scan --format json").ok().json()["waived"][0]["path"], "old.py");
}

#[test]
fn with_no_base_a_scan_takes_a_config_that_is_only_on_disk() {
    let repo = Repo::empty("");
    repo.write("old.py", line_with(&token())).slip_in().sh("xp-hooks scan").blocked("secret/");
    repo.write(CONFIG, "[allowlist]\npaths = ['old']\n").sh("xp-hooks scan").ok();
}

#[test]
fn ignore_entries_match_on_commit_file_and_line() {
    let repo = Repo::published(&[("a:b/old.py", &format!("\n{}", line_with(&token())))]);
    let commit = repo.rev("HEAD");
    for (entry, exit) in [
        ("a:b/old.py:github-pat:2".to_owned(), 0),
        (format!("\u{feff}# Rotated\r\n{commit}:a:b\\old.py:generic-api-key:2\r\n"), 0),
        ("# Rotated\ra:b/old.py:github-pat:2\r".into(), 0),
        ("a:b/old.py:github-pat:1".into(), 1),
        ("old.py:github-pat:2".into(), 1),
        (format!("{}:a:b/old.py:github-pat:2", "1".repeat(40)), 1),
    ] {
        repo.write(IGNORE, entry).sh("xp-hooks scan").exits(exit);
    }
    repo.write(IGNORE, "a:b/old.py\n").sh("xp-hooks scan").blocked("secret/bad-waiver");
}

#[test]
fn an_ignore_entry_counts_from_the_change_itself() {
    let repo = gated(&[]);
    repo.write("fixture.py", line_with(&token())).write(IGNORE, "fixture.py:github-pat:1\n").commit().ok();
    repo.push().ok();
}

#[test]
fn a_broken_config_stops_everything_but_its_repair() {
    let repo = gated(&[(CONFIG, "[[rules]]\nid = 'open'\nregex = '('\n")]);
    repo.edit("src/app.py").sh("git add -A && xp-hooks check").exits(2).says(CONFIG);
    repo.write(CONFIG, "[extend]\nuseDefault = true\n[allowlist]\npaths = ['leak']\n");
    repo.write("leak.py", line_with(&token())).commit().blocked("leak.py");
    repo.sh("git rm -qf leak.py").ok();
    repo.commit().ok();
    repo.push().ok();
}
