//! The `weakening` gate, through the hooks and CI. What counts as weakening is tested beside its logic.

use serde_json::Value;

use crate::support::*;

const STRICT: &str = "presets = [\"secrets\"]\n[weakening]\nseverity = \"error\"\n";
const TESTS: &str = "tests/test_cart.py";
const TOTAL: &str = "def test_total():\n    assert total([1, 2]) == 3\n\n\n";
const REFUND: &str = "def test_refund():\n    assert refund(order).state == 'paid back'\n\n\n";

fn shop(policy: &str) -> Repo {
    Repo::gated(policy, &[(TESTS, &format!("{TOTAL}{REFUND}"))])
}

fn commit(repo: &Repo, message: &str) {
    repo.feed("git add -A && git commit -q --allow-empty -F -", message).ok();
}

fn ci(repo: &Repo) -> Run {
    repo.sh("xp-hooks ci --base origin/main --head HEAD --format json")
}

fn codes(findings: &Value) -> Vec<&str> {
    findings.as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap()).collect()
}

#[test]
fn every_preset_but_secrets_warns() {
    for preset in xp_hooks::policy::presets::NAMES {
        let repo = shop(&format!("presets = [\"{preset}\"]\n"));
        let report = ci(repo.write(TESTS, TOTAL).slip_in()).json();
        let found = report["findings"].as_array().unwrap().iter();
        let ours = found.filter(|finding| finding["code"] == "weakening/test-removed");
        let severities: Vec<_> = ours.map(|finding| finding["severity"].as_str().unwrap()).collect();
        assert_eq!(severities, if *preset == "secrets" { vec![] } else { vec!["warning"] }, "{preset}");
    }
}

#[test]
fn a_commit_is_warned_once_and_the_push_is_blocked_until_the_next_step_is_followed() {
    let repo = shop(STRICT);
    repo.write(TESTS, TOTAL).commit().ok().says("warning weakening/test-removed").says("`test_refund`");
    repo.edit("src/app.py").commit().ok().never_says("weakening/");
    assert_eq!(codes(&ci(&repo).exits(1).json()["findings"]), ["weakening/test-removed"]);
    let blocked = repo.push().blocked("weakening/test-removed");
    let step = blocked.stderr.split('`').find(|part| part.starts_with("git commit")).unwrap();
    repo.sh(&step.replace("REASON", "refunds are gone")).ok();
    repo.push().ok().says("weakening/declared").says("refunds are gone");
    let report = ci(&repo).ok().json();
    assert_eq!(codes(&report["findings"]), ["weakening/declared"]);
    assert_eq!(codes(&report["waived"]), ["weakening/test-removed"]);
}

#[test]
fn a_trailer_needs_a_reason_and_covers_nothing_that_comes_after_it() {
    let repo = shop(STRICT);
    commit(repo.write(TESTS, TOTAL), "Drop a test\n\nWeakens:");
    repo.push().blocked("weakening/test-removed");
    commit(&repo, "Say why\n\nweakens: refunds are gone");
    repo.edit("src/app.py").commit().ok();
    repo.push().ok().says("refunds are gone");
    repo.write(TESTS, format!("@pytest.mark.skip\n{TOTAL}")).commit().ok();
    repo.push().blocked("weakening/test-skipped").says("refunds are gone");
}

#[test]
fn a_trailer_is_reported_even_with_nothing_to_clear() {
    let repo = shop(STRICT);
    commit(repo.edit("src/app.py"), "Work\n\nWeakens: a longer timeout");
    repo.push().ok().says("a longer timeout");
}

#[test]
fn main_stays_green_however_the_branch_is_merged() {
    for merge in [
        "git merge -q --squash feature && git commit -q --no-edit",
        "git merge -q --no-ff --no-edit feature",
        "git cherry-pick main..feature",
    ] {
        let repo = shop(STRICT);
        commit(repo.write(TESTS, TOTAL), "Drop a test\n\nWeakens: refunds are gone");
        repo.edit("src/app.py").commit().ok();
        repo.sh("git checkout -q main").ok();
        repo.edit("src/other.py").commit().ok();
        repo.push().ok();
        repo.sh(merge).ok();
        ci(&repo).ok().says("refunds are gone");
        repo.push().ok();
        repo.write(TESTS, "").commit().ok();
        repo.push().blocked("weakening/test-removed").never_says("refunds are gone");
    }
}

#[test]
fn the_whole_change_is_judged() {
    let repo = shop(STRICT);
    repo.write("tests/test_refund.py", REFUND)
        .write("tests/test_draft.py", TOTAL.replace("total", "tax"))
        .commit()
        .ok();
    repo.write(TESTS, TOTAL).sh("git rm -q tests/test_draft.py").ok();
    repo.commit().ok().never_says("weakening/");
    repo.push().ok().never_says("weakening/");
}

#[test]
fn a_change_cannot_turn_the_gate_off_for_itself() {
    let repo = shop(STRICT);
    repo.write(TESTS, TOTAL).write(POLICY, format!("{STRICT}ignore = [\"tests\"]\n")).slip_in();
    repo.push().blocked("weakening/test-removed").says("weakening.ignore gains");
}

#[test]
fn the_scripts_of_a_check_are_followed() {
    let policy = format!("{STRICT}[command.checks.test]\nrun = \"true || make check\"\n");
    let makefile = "check: unit\n\nunit:\n\tsh ci/test.sh\n\ndocs:\n\tmkdocs build\n";
    let repo =
        Repo::gated(&policy, &[("Makefile", makefile), ("ci/test.sh", "pytest\n"), ("ci/deploy.sh", "")]);
    repo.write("Makefile", makefile.replace("build", "serve")).write("ci/deploy.sh", "ship\n").commit().ok();
    repo.push().ok();
    repo.write("ci/test.sh", "exit 0\n").commit().ok();
    repo.push().blocked("weakening/script-edited").says("ci/test.sh").says("the check `test`");
}

#[test]
fn a_team_adds_rules_and_sets_paths_and_kinds_aside() {
    let own = "ignore = [\"legacy\"]\nallow = [\"test-removed\"]\nscripts = [\"/ci\"]\n\
               [weakening.rules.shellcheck]\nrole = \"suppression\"\npaths = [\"*.sh\"]\npattern = '# shellcheck disable=\\S+'\n";
    let repo = Repo::gated(&format!("{STRICT}{own}"), &[(TESTS, TOTAL), ("ci/env", "A=1\n")]);
    repo.write(TESTS, "").write("legacy/a.sh", "# shellcheck disable=SC1\n").commit().ok();
    repo.push().ok();
    repo.write("b.sh", "# shellcheck disable=SC2\n").write("ci/env", "A=2\n").commit().ok();
    assert_eq!(
        codes(&ci(&repo).exits(1).json()["findings"]),
        ["weakening/suppression", "weakening/script-edited"]
    );
}

#[test]
fn a_rule_that_cannot_work_is_refused() {
    let repo = Repo::empty("");
    for (rule, why) in [
        ("role = \"skip\"\npattern = '('", "unclosed group"),
        ("role = \"skip\"\npattern = 'a*'", "matches empty text"),
        ("role = \"floor\"\npattern = 'least \\d+'", "(?<value>...)"),
        ("role = \"skips\"\npattern = 'a'", "skips"),
    ] {
        repo.write("try.toml", format!("{STRICT}[weakening.rules.own]\npaths = [\"*.x\"]\n{rule}\n"));
        repo.sh("xp-hooks check --policy try.toml").exits(2).says(why);
    }
}

#[test]
fn a_quoted_line_shows_no_secret() {
    let (repo, token) = (shop(STRICT), token());
    let skip = format!("@pytest.mark.skip(reason='{} {token}')\n", "x".repeat(50));
    repo.write(TESTS, format!("{skip}{TOTAL}{REFUND}"))
        .commit()
        .blocked("weakening/test-skipped")
        .never_says(&token[..12]);
}
