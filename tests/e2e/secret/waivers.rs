//! Living with the gate: waivers, inline allows, exclusions and a team's own rules.

use super::*;
use crate::support::{random, token};

const FOLDER: &str = ".xp-hooks/waivers";

/// Stages a secret at `path`, and waives it.
fn stage_waived(repo: &Repo, path: &str, more: &str) -> String {
    let token = token();
    repo.write(path, line_with(&token)).sh("git add -A").ok();
    allow(repo, &only_finding(repo, "check"), more);
    token
}

fn waiver_lines(repo: &Repo) -> Vec<String> {
    repo.sh(&format!("cat {FOLDER}/*")).ok().stdout.lines().map(str::to_owned).collect()
}

#[test]
fn a_waiver_follows_its_value_through_moves_and_a_squash() {
    let repo = gated(&[]);
    let waived = stage_waived(&repo, "fixture.py", "");
    repo.sh("git commit -qm Fixture").ok();
    assert!(matches!(&waiver_lines(&repo)[..], [line] if !line.contains(&waived[8..])));
    repo.write("fixture.py", format!("\n\n{}", line_with(&waived))).commit().ok();
    repo.sh("git reset -q --soft main && git commit -qm Squashed").ok();
    repo.push().ok();

    let report =
        repo.fresh_clone().sh("xp-hooks ci --base main --head origin/feature --format json").ok().json();
    assert_eq!(
        (&report["waived"][0]["line"], &report["waived"][0]["fix"]),
        (&3.into(), &"made up for a test".into())
    );
    repo.write("fixture.py", format!("\n\n{}", line_with(&token()))).commit().blocked("secret/");
}

#[test]
fn a_waiver_counts_only_once_it_travels_with_the_change() {
    let repo = gated(&[]);
    repo.write("fixture.py", line_with(&token())).slip_in();
    allow(&repo, &only_finding(&repo, "scan"), "");
    repo.push().blocked("secret/");
    repo.sh("git commit -qm Waive").ok();
    repo.push().ok();
}

#[test]
fn a_staged_waiver_covers_the_message_of_its_own_commit() {
    let (repo, token) = (gated(&[]), token());
    let commit = format!("git commit -q --allow-empty -m 'Revoked {token}'");
    let refusal = repo.sh(&commit).blocked("secret/").output();
    let mut words = refusal.split_whitespace().skip_while(|word| *word != "allow");
    allow(&repo, &serde_json::json!({"fingerprint": words.nth(1)}), "");
    repo.sh(&commit).ok();
}

#[test]
fn a_waiver_ends_after_its_last_day_and_can_be_renewed() {
    let repo = gated(&[]);
    stage_waived(&repo, "fixture.py", "--until 2020-02-29");
    repo.sh("git commit -qm Fixture").blocked("secret/").says("ended on 2020-02-29");
    allow(&repo, &only_finding(&repo, "check"), "--until 2999-01-01");
    repo.sh("git commit -qm Fixture").ok();
    assert_eq!(waiver_lines(&repo).len(), 1);
    assert_eq!(repo.sh("git status --porcelain").ok().stdout, "");
}

#[test]
fn two_branches_that_add_waivers_merge_even_for_one_finding() {
    let repo = gated(&[("old.py", &line_with(&token()))]);
    let old = only_finding(&repo, "scan");
    for (branch, until) in [("one", "--until 2020-01-01"), ("two", "")] {
        repo.sh(&format!("git checkout -qb {branch} main")).ok();
        stage_waived(&repo, &format!("{branch}.py"), "");
        allow(&repo, &old, until);
        repo.commit().ok();
    }
    // A forge merges with no attributes or drivers.
    repo.sh("git merge -q --no-edit one && test ! -e .gitattributes && xp-hooks scan").ok();
    assert_eq!(waiver_lines(&repo).len(), 4);
}

#[test]
fn one_command_adopts_old_findings_and_no_later_one() {
    let repo = Repo::published(&[("a.py", &line_with(&token())), ("b.py", &line_with(&token()))]);
    repo.sh("xp-hooks install --preset secrets && xp-hooks allow --all --reason 'rotated in March'")
        .ok()
        .says("2 findings");
    repo.commit().ok();
    assert_eq!(repo.sh("xp-hooks scan --format json").ok().json()["waived"].as_array().unwrap().len(), 2);
    repo.sh("xp-hooks allow --all --reason again").ok().says("Nothing to waive");
    repo.write("c.py", line_with(&token())).commit().blocked("secret/");
}

#[test]
fn a_whole_scan_reports_unused_and_unreadable_waivers() {
    let repo = gated(&[]);
    stage_waived(&repo, "fixture.py", "");
    repo.sh("git rm -qf fixture.py && git commit -qm Waiver").ok();
    repo.write(&format!("{FOLDER}/typed.txt"), "# By hand\n0123456789abcdef someday later\n");
    repo.sh("xp-hooks scan").ok().says("secret/unused-waiver").says("secret/bad-waiver").says("YYYY-MM-DD");
    repo.sh("xp-hooks scan main..feature").ok().never_says("unused");
}

#[test]
fn a_waiver_file_saved_on_windows_still_counts() {
    let repo = Repo::published(&[("old.py", &line_with(&token()))]);
    let fingerprint = only_finding(&repo, "scan")["fingerprint"].as_str().unwrap().to_uppercase();
    let text = format!("\u{feff}{fingerprint}\tForever\trotated\r\n\r\n");
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        repo.write(&format!("{FOLDER}/typed.txt"), bytes).sh("xp-hooks scan").ok();
    }
}

#[test]
fn allow_refuses_bad_input_without_repeating_it() {
    let (repo, token) = (gated(&[]), token());
    for arguments in [
        format!("{token} --reason fine"),
        format!("0123456789abcdef --reason 'it is {token}'"),
        "0123456789abcdef --reason ' '".into(),
        "0123456789abcdef --reason fine --until 01/02/2999".into(),
        "0123456789abcdef".into(),
        "--reason fine".into(),
    ] {
        repo.sh(&format!("xp-hooks allow {arguments}")).exits(2).never_says(&token);
    }
    assert!(!repo.path(FOLDER).exists());
}

#[test]
fn an_inline_allow_covers_its_own_line_and_is_listed() {
    let repo = gated(&[]);
    let allowed = format!("a = '{}'  # xp-hooks:allow\nb = '{}'  # gitleaks:allow\n", token(), token());
    repo.write("fixture.py", allowed.clone() + &line_with(&token())).sh("git add -A").ok();
    assert_eq!(only_finding(&repo, "check")["line"], 3);
    repo.write("fixture.py", &allowed).sh("git add -A").ok();
    assert_eq!(repo.sh("xp-hooks check --format json").ok().json()["waived"].as_array().unwrap().len(), 2);
    repo.commit().ok();
    repo.sh("git mv fixture.py real.py").ok();
    repo.write("real.py", allowed.replace("xp-hooks:allow", "")).commit().blocked("real.py");
}

#[test]
fn a_policy_can_count_only_the_bases_waivers() {
    let repo = gated_with("waivers = \"base\"", &[]);
    repo.write("inline.py", format!("a = '{}'  # xp-hooks:allow\n", token()))
        .commit()
        .blocked("is on the base");
    repo.sh("git rm -qf inline.py").ok();
    stage_waived(&repo, "fixture.py", "");
    repo.sh("git commit -qm Fixture").blocked("is on the base");
    repo.sh("git commit -qm Waiver .xp-hooks && git push -q origin HEAD:main && git commit -qm Fixture").ok();
    repo.push().ok();
}

#[test]
fn a_policy_can_ask_for_a_signature_on_a_changes_waivers() {
    let keys = Repo::empty("");
    let public = keys.sh("ssh-keygen -q -t ed25519 -N '' -f ann && cat ann.pub").ok();
    let signing =
        format!("[signing]\nwaiver = 1\nsigners.\"ann@example.com\" = [\"{}\"]", public.stdout.trim());
    let repo = gated_with(&signing, &[]);
    stage_waived(&repo, "fixture.py", "");
    repo.commit().ok();
    repo.try_to_ship().blocked("secret/").says("0 of the 1");
    repo.sh(&format!("xp-hooks seal --sign '{}' && git commit -qm Sign", keys.path("ann").display())).ok();
    repo.ship().ok();
    repo.write("inline.py", format!("a = '{}'  # xp-hooks:allow\n", token())).commit().ok();
    repo.try_to_ship().blocked("inline.py");
}

#[test]
fn edits_that_let_more_through_are_reported_as_loosening() {
    let repo = gated_with("waivers = \"base\"", &[]);
    let looser = format!("{SECRETS_ONLY}[secret]\nexclude = [\"src\"]\ndisabled = [\"private-key\"]\n");
    let warned = repo.write(crate::support::POLICY, looser).commit().ok().says("loosens");
    warned.says("secret.exclude").says("secret.disabled").says("secret.waivers");
}

#[test]
fn an_excluded_fixture_is_found_once_it_is_renamed_or_copied_out() {
    for verb in ["git mv", "cp"] {
        let repo = gated_with("exclude = [\"fixtures/\"]", &[]);
        repo.write("fixtures/key.py", line_with(&token())).commit().ok();
        repo.sh(&format!("{verb} fixtures/key.py src/key.py")).ok();
        repo.commit().blocked("src/key.py");
        repo.slip_in().push().blocked("src/key.py");
        assert_eq!(only_finding(&repo, "scan")["path"], "src/key.py");
    }
}

#[test]
fn a_team_can_add_rules_and_switch_rules_off() {
    let trial = Repo::published(&[("a.py", &line_with(&token()))]);
    let code = only_finding(&trial, "scan")["code"].as_str().unwrap().replace("secret/", "");
    let own = "[[secret.rules]]\nid = \"shop-key\"\npattern = 'shop~[0-9A-Za-z]{20}'";
    let repo = gated_with(&format!("disabled = [\"{code}\", \"no-such-rule\"]\n{own}"), &[]);
    repo.write("a.txt", token()).commit().ok().says("no-such-rule");
    let key = format!("shop~{}", random(1, 20));
    repo.write("b.txt", &key).commit().blocked("secret/shop-key").never_says(&key);
}

#[test]
fn a_teams_own_kind_of_secret_is_masked_in_other_gates_findings() {
    let own = "[[secret.rules]]\nid = \"shop-key\"\npattern = 'shop~[0-9A-Za-z]{20}'";
    let repo = gated_with(&format!("{own}\n[command.checks.show]\nrun = 'cat ~/key; exit 1'"), &[]);
    let key = format!("shop~{}", random(1, 20));
    repo.write("../home/key", format!("the key is {key}\n")).edit("src/app.py").slip_in();
    repo.push().blocked("command/").says("the key is").never_says(&key);
}

#[test]
fn a_token_in_our_own_files_or_a_feedback_log_is_still_found() {
    for path in [".xp-hooks/waivers/typed.txt", crate::support::FEEDBACK] {
        gated(&[]).write(path, format!("Used {}\n", token())).commit().blocked("secret/");
    }
}
